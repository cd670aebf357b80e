//! Two-bone inverse kinematics.

use glam::{DQuat, DVec3};

/// The turns that bring a limb's end to a goal, about the axes of the space that the points are in.
pub struct LimbTurns {
    /// Of the whole limb, about its first joint.
    pub upper: DQuat,
    /// After that, of the lower bone about the middle joint.
    pub lower: DQuat,
}

/// How much the natural direction of bending counts, as an offset of the middle joint in limb lengths.
const PULL_OF_NATURAL_BEND: f64 = 0.03;

/// Reaches for `goal` without stretching: one that is too far or too near is approached along its direction.
///
/// The middle joint stays on the side where it is. As the limb straightens and that side loses its
/// meaning, `bends_towards` takes over, so a knee never flips or bends backwards.
pub fn reach([root, middle, end]: [DVec3; 3], goal: DVec3, bends_towards: DVec3) -> LimbTurns {
    let (upper, lower) = (middle - root, end - middle);
    let (a, b) = (upper.length(), lower.length());
    let directions = ((end - root).try_normalize(), (goal - root).try_normalize());
    let ((Some(line), Some(aim)), true) = (directions, a * b > 0.0) else {
        return LimbTurns { upper: DQuat::IDENTITY, lower: DQuat::IDENTITY };
    };
    let natural = bends_towards.reject_from_normalized(line).normalize_or_zero();
    let offset = upper.reject_from_normalized(line) / (a + b);
    let pole = offset + natural * (PULL_OF_NATURAL_BEND - offset.dot(natural)).max(0.0);
    let whole = swing(line, aim);
    let pole = whole * pole.normalize_or(line.any_orthonormal_vector());

    let span = goal.distance(root).clamp((a - b).abs(), a + b).max(f64::MIN_POSITIVE);
    let along = (a * a - b * b + span * span) / (2.0 * span);
    let new_upper = aim * along + pole * (a * a - along * along).max(0.0).sqrt();
    let upper = swing(whole * upper, new_upper) * whole;
    LimbTurns { upper, lower: swing(upper * lower, aim * span - new_upper) }
}

/// The shortest turn from one direction to another, or none if either has no length.
pub fn swing(from: DVec3, to: DVec3) -> DQuat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => DQuat::from_rotation_arc(from, to),
        _ => DQuat::IDENTITY,
    }
}
