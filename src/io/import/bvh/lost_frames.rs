//! Finds the rows that capture software writes where tracking was lost: all zeros, or a root that is far away.

use glam::DVec3;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Node, Property};

use super::hierarchy::Channel;

/// In lengths of the longest bone. A body that is further from the origin in one frame cannot be at it in the next.
const MIN_JUMP_TO_ZERO: f64 = 1.0;
/// In the same unit, about 10 m for a person. Nothing goes this far and comes back within a few frames.
const MIN_SPIKE: f64 = 25.0;
/// The most frames that such a spike lasts.
const MAX_SPIKE_FRAMES: usize = 8;

/// The frames that are to have keys, so that the others are interpolated.
pub(super) fn tracked_frames(
    numbers: &[f64],
    nodes: &[Node],
    channels: &[Channel],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<usize> {
    let rows: Vec<_> = numbers.chunks_exact(channels.len()).collect();
    let bones = nodes.iter().filter(|node| node.parent.is_some());
    let bone = bones.map(|node| f64::from(node.rest.translation.length())).fold(0.0, f64::max);
    let position_of = |row: &&[f64]| {
        let positions = row.iter().zip(channels).filter(|(_, channel)| channel.property == Property::Translation);
        // The body's position may be in its root or in the joint below.
        positions.take(6).map(|(&value, channel)| DVec3::AXES[channel.axis] * value).sum()
    };
    let (positions, frames): (Vec<DVec3>, Vec<_>) = (rows.iter().map(position_of).collect(), (0..rows.len()).collect());

    let mut is_lost = vec![false; rows.len()];
    let is_zero = |&frame: &usize| rows[frame].iter().all(|&value| value == 0.0);
    for run in frames.chunk_by(|a, b| is_zero(a) == is_zero(b)).filter(|run| is_zero(&run[0])) {
        let neighbours = [run[0].checked_sub(1), Some(run[0] + run.len())].map(|frame| positions.get(frame?));
        let is_jump = neighbours.into_iter().flatten().all(|position| position.length() > MIN_JUMP_TO_ZERO * bone);
        // A first frame alone is a calibration pose.
        is_lost[run[0]..][..run.len()].fill(is_jump && run != [0] && run.len() < rows.len());
    }
    let is_near = |a: usize, b: usize| positions[a].distance(positions[b]) <= MIN_SPIKE * bone;
    let mut last_good = 0;
    for frame in (1..rows.len()).filter(|_| bone > 0.0) {
        let comes_back =
            || (frame + 1..rows.len().min(last_good + MAX_SPIKE_FRAMES + 2)).any(|later| is_near(last_good, later));
        is_lost[frame] |= !is_near(last_good, frame) && comes_back();
        last_good = if is_lost[frame] { last_good } else { frame };
    }
    if let Some(first) = is_lost.iter().position(|&is_lost| is_lost) {
        let count = is_lost.iter().filter(|&&is_lost| is_lost).count();
        let message = format!(
            "{count} frames are all zeros or far away, as when tracking is lost, and are filled from their neighbours"
        );
        warnings.push(Diagnostic::new("lost-frames", message).at(format!("frame {first}")));
    }
    frames.into_iter().filter(|&frame| !is_lost[frame]).collect()
}
