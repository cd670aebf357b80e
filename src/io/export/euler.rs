//! Rotations as Euler angles: degrees about x, then y, then z.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DQuat, DVec3};

/// Below this cosine of the middle angle, single-precision input no longer tells the outer two apart.
const GIMBAL_LOCK: f64 = 1e-6;

/// Of all the angles that make a rotation, those nearest to `previous`.
pub(super) fn nearest_angles(rotation: DQuat, previous: DVec3) -> DVec3 {
    let (matrix, previous) = (DMat3::from_quat(rotation), previous.map(f64::to_radians));
    let (sine, cosine) = (matrix.y_axis.z, matrix.z_axis.z);
    let x = if sine.hypot(cosine) < GIMBAL_LOCK { previous.x } else { sine.atan2(cosine) };
    // Taking the first rotation out before finding the others keeps them accurate near the lock.
    let remaining = matrix * DMat3::from_rotation_x(-x);
    let (y, z) = ((-remaining.x_axis.z).atan2(remaining.z_axis.z), (-remaining.y_axis.x).atan2(remaining.y_axis.y));
    let [first, second] = [DVec3::new(x, y, z), DVec3::new(x + PI, PI - y, z + PI)]
        .map(|angles| angles + ((previous - angles) / TAU).round() * TAU);
    let nearest = if first.distance_squared(previous) <= second.distance_squared(previous) { first } else { second };
    nearest.map(f64::to_degrees)
}
