//! Turns as users write them.

use glam::{DQuat, EulerRot};

/// Degrees about x, then y, then z.
pub(crate) fn from_xyz_degrees(degrees: [f64; 3]) -> DQuat {
    let [x, y, z] = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, z, y, x)
}
