//! Analytic two-bone inverse kinematics.

use glam::{DMat3, DQuat, DVec3};

/// The rotations that bring a limb's end to a goal, about the axes of the space that the points are in.
pub struct Solution {
    /// Applied first, to the whole limb, about the start joint.
    pub upper: DQuat,
    /// Applied second, to the lower bone, about the middle joint.
    pub lower: DQuat,
}

/// In limb lengths. A middle joint that is less far than this towards the pole vector is treated as if it were that
/// far, so the pole vector decides only for a limb that is nearly straight or bent backwards.
const MIN_POLE_OFFSET: f64 = 0.03;

/// Solves a limb for a goal, by the law of cosines. All arguments are in one space and one unit of length.
/// - `start`, `middle`, `end`: the joints' positions, such as hip, knee and ankle.
/// - `goal`: the position for `end`. Bones never stretch, so the limb points at a goal that is too far or too near.
/// - `pole`: the pole vector, a direction of any length in which the middle joint should point. A bent limb keeps its
///   plane, and the pole vector takes over as it straightens, so a knee never flips. Zero leaves the plane alone.
///
/// Both rotations are the identity if a bone has no length, or if `end` or `goal` is at `start`.
pub fn solve([start, middle, end]: [DVec3; 3], goal: DVec3, pole: DVec3) -> Solution {
    let (upper, lower) = (middle - start, end - middle);
    let (a, b) = (upper.length(), lower.length());
    let directions = ((end - start).try_normalize(), (goal - start).try_normalize());
    let ((Some(line), Some(aim)), true) = (directions, a * b > 0.0) else {
        return Solution { upper: DQuat::IDENTITY, lower: DQuat::IDENTITY };
    };
    let pole_direction = pole.reject_from_normalized(line).normalize_or_zero();
    let offset = upper.reject_from_normalized(line) / (a + b);
    let bend = offset + pole_direction * (MIN_POLE_OFFSET - offset.dot(pole_direction)).max(0.0);
    let aim_rotation = swing(line, aim);
    let bend = aim_rotation * bend.normalize_or(line.any_orthonormal_vector());

    let span = goal.distance(start).clamp((a - b).abs(), a + b).max(f64::MIN_POSITIVE);
    let along = (a * a - b * b + span * span) / (2.0 * span);
    let new_upper = aim * along + bend * (a * a - along * along).max(0.0).sqrt();
    let upper = swing(aim_rotation * upper, new_upper) * aim_rotation;
    Solution { upper, lower: swing(upper * lower, aim * span - new_upper) }
}

/// The shortest-arc rotation from one direction to another, or the identity if either has no length.
pub fn swing(from: DVec3, to: DVec3) -> DQuat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => DQuat::from_rotation_arc(from, to),
        _ => DQuat::IDENTITY,
    }
}

/// The orthonormal basis with X along one direction, and Y as near as possible to another.
pub fn basis(along: DVec3, towards: DVec3) -> DQuat {
    let x = along.normalize_or(DVec3::X);
    let y = towards.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize()
}
