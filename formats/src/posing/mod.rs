//! Corrections to a sampled pose: two-bone IK, aiming, and feet on the ground.
//!
//! Humanoid chains are found by the rig's roles, so they need no bone names. Only the `new` calls allocate. A goal that
//! is not finite, or a limb with no length, leaves the pose as it is.
//!
//! ```no_run
//! use sinew_formats::posing::{Limb, Poser, Reach, Side};
//! use sinew_formats::{Pose, Rig, glam::Affine3A, glam::Vec3};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let rig = Rig::parse(&std::fs::read("hero.rig")?)?;
//! let arm = Limb::arm(&rig, Side::Right).ok_or("the rig has no arm")?;
//! let (mut pose, mut joint_to_model) = (Pose::new(&rig), vec![Affine3A::IDENTITY; rig.joints().len()]);
//!
//! rig.local_to_model(&pose, &mut joint_to_model);
//! arm.reach(&mut Poser::new(&rig, &mut pose, &mut joint_to_model), &Reach::to(Vec3::new(-0.2, 1.2, 0.4)));
//! # Ok(()) }
//! ```

mod aim;
mod feet;
mod foot;
mod limb;
mod poser;

pub use aim::Aim;
pub use feet::Feet;
pub use foot::Ground;
use glam::{Affine3A, Vec3};
pub use limb::{Limb, Reach};
pub use poser::Poser;

use crate::Rig;

/// The character's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// Left, then right.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The joint whose role is `part` on this side.
    fn joint(self, rig: &Rig, part: &str) -> Option<usize> {
        let side = ["left", "right"][self as usize];
        rig.joints().iter().position(|joint| joint.role.strip_prefix(side) == Some(part))
    }
}

/// The way that a humanoid faces at rest, by its hips or shoulders; otherwise +Z.
fn facing(rig: &Rig, joint_to_model: &[Affine3A]) -> Vec3 {
    let across = |part| {
        let [left, right] = Side::BOTH.map(|side| side.joint(rig, part).map(|joint| joint_to_model[joint].translation));
        Vec3::from(left? - right?).cross(Vec3::Y).try_normalize()
    };
    across("UpperLeg").or_else(|| across("UpperArm")).unwrap_or(Vec3::Z)
}
