//! Removes the twist that a solver which fits only joint positions leaves in a source's clavicles.
//!
//! It moves no joint of the source. But a target's clavicle points another way, and would swing round that axis.

use glam::DQuat;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{Role, Side};

use crate::kinematics::body::Body;
use crate::kinematics::frame::{Frame, twist_angle};

/// In radians, about 45°. A clavicle rolls this far under a raised arm, and any more fades to none.
const MAX_REAL_TWIST: f64 = 0.8;

pub(super) fn untwist(body: &Body, frames: &mut [Frame]) {
    let joints = |side: Side| {
        let (clavicle, arm) = (body.humanoid.get(Role::Shoulder(side))?, body.humanoid.get(Role::UpperArm(side))?);
        Some((body.logical_parents[clavicle]?, clavicle, body.offset(clavicle, arm).try_normalize()?))
    };
    for (chest, clavicle, axis) in Side::BOTH.into_iter().filter_map(joints) {
        for frame in frames.iter_mut() {
            let twist = twist_angle(frame.rotations[chest].inverse() * frame.rotations[clavicle], axis);
            frame.rotations[clavicle] *=
                DQuat::from_axis_angle(axis, -twist * smoothstep(twist.abs() / MAX_REAL_TWIST - 1.0));
        }
    }
}
