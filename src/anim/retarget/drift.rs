//! Removes the changes of floor height that an inertial suit records while neither foot stands.

use std::ops::Range;

use glam::DVec3;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{NodeId, Role};

use crate::kinematics::body::{Biped, Body};
use crate::kinematics::foot_contacts::FootContacts;

use crate::kinematics::timeline::Timeline;

/// In seconds either way. The feet touch down where they are lowest within this, which is half of a quick hop.
const TOUCHDOWN_WINDOW: f64 = 0.2;
/// In leg lengths. Less drift than this is a capture's usual noise, and more is a real climb or flight.
const DRIFTS: Range<f64> = 0.1..0.3;
/// In leg lengths: the lowest ledge that a body is taken to leap onto, rather than drift up to.
const MIN_LEDGE_HEIGHT: f64 = 0.2;

/// The ankles, and then the toes.
pub(super) fn foot_joints(body: &Body, biped: &Biped) -> Vec<NodeId> {
    let ankles = biped.legs.map(|leg| leg[2]);
    [ankles, body.humanoid.both(Role::Toes).unwrap_or(ankles)].concat()
}

/// Between two touchdowns, the floor's height changes only by a step, in which one foot stays planted, or by a leap
/// onto a ledge. Any other change is drift, which this gives per frame. `paths` are those of the [`foot_joints`].
pub(super) fn find(paths: &[Vec<DVec3>], leg_length: f64, timeline: &Timeline) -> Option<(Vec<f64>, Diagnostic)> {
    let lowest = |frame: usize| paths.iter().map(|path| path[frame].y).fold(f64::MAX, f64::min);
    let (heights, window): (Vec<_>, _) =
        ((0..timeline.len()).map(lowest).collect(), timeline.frames_in(TOUCHDOWN_WINDOW));
    let mut is_supported = vec![false; heights.len()];
    let runs = FootContacts::detect(&paths[..2], leg_length, false, timeline).into_iter().flat_map(|foot| foot.runs);
    runs.for_each(|run| is_supported[run].fill(true));
    let is_touchdown = |&frame: &usize| {
        heights[frame.saturating_sub(window)..heights.len().min(frame + window + 1)]
            .iter()
            .all(|&it| it >= heights[frame])
    };
    let touchdowns: Vec<_> = (0..heights.len()).filter(is_touchdown).collect();

    let mut drifts = vec![0.0; heights.len()];
    for pair in touchdowns.windows(2) {
        let (first, last) = (pair[0], pair[1]);
        let (before, change) = (drifts[first], heights[last] - heights[first]);
        let is_real = !is_supported[first..last].contains(&false) || change.abs() > MIN_LEDGE_HEIGHT * leg_length;
        // It builds up only while the feet are in the air, so that a planted foot stays still.
        let in_air = is_supported[first..last].iter().filter(|&&it| !it).count();
        let step = if is_real { 0.0 } else { change / in_air as f64 };
        (first..last).fold(before, |drift, frame| {
            drifts[frame + 1] = drift + if is_supported[frame] { 0.0 } else { step };
            drifts[frame + 1]
        });
    }
    let last = *touchdowns.last()?;
    let final_drift = drifts[last];
    drifts[last..].fill(final_drift);
    let [least, most] = [f64::min, f64::max].map(|pick| drifts.iter().copied().fold(0.0, pick));
    let range = Some((most - least) / leg_length).filter(|range| DRIFTS.contains(range))?;
    drifts.iter_mut().for_each(|drift| *drift -= least);
    let message = format!("the capture's floor drifts by {range:.2} leg lengths while no foot stands, and is levelled");
    Some((drifts, Diagnostic::new("floor-drift", message)))
}
