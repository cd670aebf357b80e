//! Foot sliding: how much more a result's planted feet move than its source's. Speeds are in leg lengths a second.

use glam::DVec3;

use super::timeline::Timeline;

/// A foot counts as planted while the source's ankle is slower than this.
pub(crate) const STILL_SPEED: f64 = 0.15;

/// From each frame to the next.
pub(crate) fn speeds(path: &[DVec3], leg_length: f64, timeline: &Timeline) -> Vec<f64> {
    timeline.velocities(path).into_iter().map(|velocity| velocity.length() / leg_length).collect()
}

/// Each step is the source's speed and the result's. It gives the difference in those where the foot is planted.
pub(crate) fn added(steps: impl Iterator<Item = (f64, f64)>) -> impl Iterator<Item = f64> {
    steps.filter(|&(source, _)| source < STILL_SPEED).map(|(source, result)| result - source)
}
