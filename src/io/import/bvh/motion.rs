//! The `MOTION` section: one row of numbers per frame.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::{Clip, Node, NodeId, Property, Track};
use sinew_core::parallel::Parallel;

use super::hierarchy::Channel;
use super::lost_frames::tracked_frames;
use super::tokens::Tokens;
use crate::import::PLAUSIBLE_FRAME_RATES;

/// The relative distance within which a frame rate is taken as a whole number. Frame times are written to a few
/// digits: 0.008333 means 1/120, but 0.033367, which is 0.1% off, is not 1/30.
const WHOLE_RATE_TOLERANCE: f64 = 5e-4;

/// `None` for a file that is only a skeleton.
pub(super) fn read(
    tokens: &mut Tokens,
    nodes: &[Node],
    channels: &[Channel],
    name: String,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Clip>> {
    if tokens.peek().is_none() {
        return Ok(None);
    }
    tokens.expect("MOTION")?;
    let stated_frames = tokens.accept("Frames").then(|| tokens.number()).transpose()?;
    let rate = frame_rate(tokens)?;
    let numbers = read_rows(tokens, channels.len(), warnings)?;
    let frames = numbers.len() / channels.len().max(1);
    if let Some(stated) = stated_frames.filter(|&stated| stated != frames as f64) {
        let message = format!("the header says {stated} frames, and the file has {frames}; those are used");
        warnings.push(Diagnostic::new("wrong-frame-count", message));
    }
    if frames == 0 {
        return Ok(None);
    }

    let mut columns = BTreeMap::<(NodeId, Property), Vec<(usize, usize)>>::new();
    for (column, channel) in channels.iter().enumerate() {
        columns.entry((channel.node, channel.property)).or_default().push((column, channel.axis));
    }
    let kept = tracked_frames(&numbers, nodes, channels, warnings);
    let times: Arc<[f32]> = kept.iter().map(|&frame| (frame as f64 / rate) as f32).collect();
    let mut clip = Clip::new(name, rate, 0.0, (frames - 1) as f64 / rate);
    clip.tracks = columns.into_iter().par_map(|((node, property), columns)| {
        let rows = kept.iter().map(|frame| &numbers[frame * channels.len()..][..channels.len()]);
        let values = match property {
            Property::Translation => vectors(rows, &columns, nodes[node].rest.translation.as_dvec3()),
            Property::Scale => vectors(rows, &columns, DVec3::ONE),
            _ => rotations(rows, &columns),
        };
        let mut track = Track::linear(node, property, times.clone(), values);
        if (1..kept.len()).all(|key| track.key(key) == track.key(0)) {
            (track.values, track.times) = (track.key(0).to_vec(), times[..1].into());
        }
        track
    });

    Ok(Some(clip))
}

fn frame_rate(tokens: &mut Tokens) -> Result<f64> {
    if !tokens.accept("FrameTime") {
        tokens.expect("Frame")?;
        tokens.expect("Time")?;
    }
    let before = tokens.clone();
    let rate = tokens.number()?.recip();
    if !PLAUSIBLE_FRAME_RATES.contains(&rate) {
        return Err(before.unexpected("the seconds that a frame lasts, such as 0.033333,"));
    }
    Ok(if (rate / rate.round() - 1.0).abs() < WHOLE_RATE_TOLERANCE { rate.round() } else { rate })
}

/// Rows may wrap over lines. If the first ends its line, though, every row must, or a lost number would shift the rest.
fn read_rows(tokens: &mut Tokens, width: usize, warnings: &mut Vec<Diagnostic>) -> Result<Vec<f64>> {
    let (mut numbers, mut rows_end_lines, mut last_line) = (Vec::new(), true, tokens.line);
    while width > 0 && tokens.peek().is_some() {
        let number = match tokens.number() {
            Ok(number) => number,
            // A file that was cut off may end in half a number.
            Err(_) if tokens.peek().is_none() && !numbers.is_empty() => break,
            Err(error) => return Err(error),
        };
        if !numbers.is_empty() && numbers.len() % width == 0 && tokens.line == last_line {
            if rows_end_lines && numbers.len() > width {
                return Err(Error::new(
                    "malformed-bvh",
                    format!("a frame near here does not have the {width} numbers that the channels need"),
                )
                .at(format!("line {}", tokens.line))
                .help("correct the row, or export the file again"));
            }
            rows_end_lines = false;
        }
        numbers.push(number);
        last_line = tokens.line;
    }
    if let extra @ 1.. = numbers.len() % width.max(1) {
        let message = format!("the last frame has {extra} of its {width} numbers, and is left out");
        warnings.push(Diagnostic::new("partial-frame", message).at(format!("line {last_line}")));
        numbers.truncate(numbers.len() - extra);
    }
    Ok(numbers)
}

/// Position channels replace the joint's offset rather than add to it.
fn vectors<'a>(rows: impl Iterator<Item = &'a [f64]>, columns: &[(usize, usize)], at_rest: DVec3) -> Vec<f32> {
    rows.flat_map(|row| {
        let mut vector = at_rest;
        columns.iter().for_each(|&(column, axis)| vector[axis] = row[column]);
        vector.as_vec3().to_array()
    })
    .collect()
}

/// The Euler rotations multiply in the order in which their channels are listed.
fn rotations<'a>(rows: impl Iterator<Item = &'a [f64]>, columns: &[(usize, usize)]) -> Vec<f32> {
    let mut previous = DQuat::IDENTITY;
    rows.flat_map(|row| {
        let axis_rotations =
            columns.iter().map(|&(column, axis)| DQuat::from_axis_angle(DVec3::AXES[axis], row[column].to_radians()));
        let rotation: DQuat = axis_rotations.product();
        previous = if rotation.dot(previous) < 0.0 { -rotation } else { rotation };
        previous.as_quat().to_array()
    })
    .collect()
}
