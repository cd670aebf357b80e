//! Turns a chain of joints so that its last one points at a target.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};

use super::poser::{angle_about, arc};
use super::{Poser, facing};
use crate::Rig;
use crate::simd::finite_or_zero;

/// The roles that turn as a humanoid looks round, with their shares.
const LOOK_SHARES: [(&str, f32); 5] =
    [("spine", 0.1), ("chest", 0.1), ("upperChest", 0.1), ("neck", 0.3), ("head", 0.4)];
/// In radians to either side, and up or down: about what a neck and a back allow.
const LOOK_LIMITS: [f32; 2] = [1.5, 1.0];

/// A chain that aims: a head on its spine, or a weapon on its arm. It turns about the vertical and then tilts, so a
/// head stays upright.
#[derive(Clone, Debug, PartialEq)]
pub struct Aim {
    /// From the top, each with the fraction that it takes of the rotation that is still needed.
    chain: Vec<(usize, f32)>,
    /// In the last joint's space.
    forward: Vec3,
    /// In radians.
    limits: [f32; 2],
}

impl Aim {
    /// `chain` has each joint with its share of the rotation. `forward` is the direction that is to point at the target,
    /// in the model's space at rest. `None` unless each joint is below the one before it, and has a share above 0.
    pub fn new(rig: &Rig, chain: &[(usize, f32)], forward: Vec3) -> Option<Self> {
        let is_chain = chain.windows(2).all(|two| rig.hierarchy.is_below(two[1].0, two[0].0));
        let last = *rig.rest_to_model().get(chain.last()?.0)?;
        let forward = (last.matrix3.inverse() * forward).try_normalize()?;
        let fraction = |at: usize| (chain[at].0, chain[at].1 / chain[at..].iter().map(|it| it.1).sum::<f32>());
        (is_chain && chain.iter().all(|it| finite_or_zero(it.1) > 0.0)).then(|| Self {
            chain: (0..chain.len()).map(fraction).collect(),
            forward,
            limits: [PI; 2],
        })
    }

    /// A humanoid's head, with its neck and spine, within a person's limits. `None` if the rig has no head.
    pub fn look(rig: &Rig) -> Option<Self> {
        let head = rig.joint_with_role("head")?;
        let chain = LOOK_SHARES.iter().filter_map(|&(role, share)| Some((rig.joint_with_role(role)?, share)));
        let chain: Vec<_> = chain.filter(|&(joint, _)| joint == head || rig.hierarchy.is_below(head, joint)).collect();
        Some(Self::new(rig, &chain, facing(rig, &rig.rest_to_model()))?.with_limits(LOOK_LIMITS[0], LOOK_LIMITS[1]))
    }

    /// The most that it turns from the pose to either side, and tilts up or down, in radians. As a target goes on round
    /// to the back, the chain lets go of it, so that it never snaps from one side to the other.
    pub fn with_limits(self, yaw: f32, pitch: f32) -> Self {
        Self { limits: [yaw, pitch].map(|limit| if limit.is_nan() { PI } else { limit.clamp(0.0, PI) }), ..self }
    }

    /// Aims at a point in the model's space. A weight of 0 changes nothing, and 1 aims as far as the limits allow.
    ///
    /// # Panics
    /// If the poser is for a smaller rig.
    pub fn at(&self, poser: &mut Poser, target: Vec3, weight: f32) {
        let last = self.chain[self.chain.len() - 1].0;
        let forward = |poser: &Poser| poser.joint_to_model()[last].transform_vector3(self.forward);
        let (posed, weight) = (forward(poser), finite_or_zero(weight).clamp(0.0, 1.0));
        for &(joint, fraction) in self.chain.iter().filter(|_| weight > 0.0) {
            // Each joint moves the last, so the direction to the target changes as the chain turns.
            let Some(wanted) = (target - poser.position(last)).try_normalize() else { return };
            let allowed = turn(posed, self.within_limits(angles(posed, wanted)).map(|it| it * weight), wanted) * posed;
            let now = forward(poser);
            poser.rotate(joint, turn(now, angles(now, allowed).map(|it| it * fraction), allowed));
        }
    }

    fn within_limits(&self, [yaw, pitch]: [f32; 2]) -> [f32; 2] {
        let [most_yaw, most_pitch] = self.limits;
        // It holds the limit for half of the way from there to the back.
        let held = if most_yaw < PI { (2.0 * (PI - yaw.abs()) / (PI - most_yaw)).clamp(0.0, 1.0) } else { 1.0 };
        [yaw.clamp(-most_yaw, most_yaw) * held, pitch.clamp(-most_pitch, most_pitch) * held]
    }
}

/// The yaw, and then the change of elevation, from one direction to another.
fn angles(from: Vec3, to: Vec3) -> [f32; 2] {
    let elevation = |it: Vec3| it.y.atan2(it.x.hypot(it.z));
    [angle_about(Vec3::Y, from, to), elevation(to) - elevation(from)]
}

/// The rotation that gives a direction those two angles. One that is vertical tilts `towards` another.
fn turn(from: Vec3, [yaw, pitch]: [f32; 2], towards: Vec3) -> Quat {
    let yaw = Quat::from_rotation_y(yaw);
    let level = (yaw * from).with_y(0.0).try_normalize().or(towards.with_y(0.0).try_normalize()).unwrap_or(Vec3::Z);
    let elevation = (from.y.atan2(from.x.hypot(from.z)) + pitch).clamp(-FRAC_PI_2, FRAC_PI_2);
    arc(yaw * from, level * elevation.cos() + Vec3::Y * elevation.sin()) * yaw
}
