//! Finds the humanoid roles in one rig: from what the file declares, then from names, then from shape.

mod fingers;
mod named;
mod shape;
mod trunk;

use std::collections::BTreeMap;

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};

use super::MatchRule;
use super::skeleton::Skeleton;
use super::vocabulary::Part;

/// A joint with a role, and how that is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub(super) joint: NodeId,
    pub(super) rule: MatchRule,
}

/// The chains whose length differs from rig to rig.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trunk {
    /// From above the hips to the bone that carries the arms.
    Spine,
    /// From there to below the head.
    Neck,
}

/// The role of one joint of a limb, on either side.
pub type Sided = fn(Side) -> Role;

pub const ARM: [Sided; 3] = [Role::UpperArm, Role::LowerArm, Role::Hand];
pub const LEG: [Sided; 3] = [Role::UpperLeg, Role::LowerLeg, Role::Foot];

/// As much of a humanoid as a rig has, which for an animal is nothing.
#[derive(Clone, Debug, Default)]
pub struct Humanoid {
    pub(super) found: BTreeMap<Role, Found>,
    spine: Vec<NodeId>,
    neck: Vec<NodeId>,
}

impl Humanoid {
    /// `is_outfit` is for a rig that may have any part of a body, and bones of its own where the rest would be.
    pub(super) fn find(skeleton: &Skeleton, given: &[(Role, NodeId)], is_outfit: bool) -> Self {
        let mut humanoid = Self::default();
        given.iter().for_each(|&(role, joint)| humanoid.assign(role, joint, MatchRule::DeclaredRole));
        for &joint in &skeleton.joints {
            if let Some(role) = skeleton.scene.nodes[joint].role {
                humanoid.assign(role, joint, MatchRule::DeclaredRole);
            }
        }
        let declared = humanoid.clone();
        named::find_limbs(skeleton, &mut humanoid);
        // Among bones that names explain, a hood is no head and a skirt no pair of legs.
        let trusts_shape = !is_outfit || humanoid.found.is_empty() && !trunk::is_named(skeleton);
        if trusts_shape && !humanoid.has_limbs() {
            let mut shaped = declared.clone();
            shape::find_limbs(skeleton, &mut shaped);
            if shaped.has_limbs() {
                humanoid = shaped;
            }
        }
        trunk::find(skeleton, trusts_shape, &mut humanoid);
        for side in Side::BOTH {
            fingers::find(skeleton, side, trusts_shape, &mut humanoid);
        }
        if declared.found.is_empty() && humanoid.has_animal_build(skeleton) { Self::default() } else { humanoid }
    }

    pub fn get(&self, role: Role) -> Option<NodeId> {
        self.found.get(&role).map(|found| found.joint)
    }

    /// Left, then right.
    pub fn both(&self, role: Sided) -> Option<[NodeId; 2]> {
        Some([self.get(role(Side::Left))?, self.get(role(Side::Right))?])
    }

    pub fn limb(&self, roles: [Sided; 3], side: Side) -> Option<[NodeId; 3]> {
        let [upper, lower, end] = roles.map(|role| self.get(role(side)));
        Some([upper?, lower?, end?])
    }

    pub fn roles(&self) -> impl Iterator<Item = (Role, NodeId)> + '_ {
        self.found.iter().map(|(&role, found)| (role, found.joint))
    }

    pub fn chain(&self, trunk: Trunk) -> &[NodeId] {
        if trunk == Trunk::Spine { &self.spine } else { &self.neck }
    }

    /// The roles that a whole humanoid needs and this rig lacks.
    pub fn missing(&self) -> Vec<Role> {
        let limbs = Side::BOTH.into_iter().flat_map(|side| ARM.into_iter().chain(LEG).map(move |role| role(side)));
        [Role::Hips, Role::Spine, Role::Head]
            .into_iter()
            .chain(limbs)
            .filter(|&role| self.get(role).is_none())
            .collect()
    }

    /// Whether the rig has nothing of a humanoid.
    pub fn is_animal(&self) -> bool {
        self.found.is_empty()
    }

    /// The joints that make up the body, which leaves out the root.
    pub(super) fn joints(&self) -> impl Iterator<Item = NodeId> + '_ {
        let body = self.roles().filter(|&(role, _)| role != Role::Root).map(|(_, joint)| joint);
        body.chain(self.spine.iter().chain(&self.neck).copied())
    }

    /// Whether the rig has what follows a chain, so that the chain cannot have been cut short.
    pub(super) fn is_whole(&self, trunk: Trunk) -> bool {
        let arms = self.found.keys().any(|role| matches!(role, Role::Shoulder(_) | Role::UpperArm(_)));
        self.get(Role::Head).is_some() || trunk == Trunk::Spine && (arms || !self.neck.is_empty())
    }

    /// Whether the limbs are known from more than their shape.
    pub(super) fn is_labelled(&self) -> bool {
        self.found.get(&Role::UpperLeg(Side::Left)).is_some_and(|found| found.rule != MatchRule::RoleFromShape)
    }

    pub(super) fn has_named_role(&self) -> bool {
        self.found.iter().any(|(&role, found)| role != Role::Root && found.rule != MatchRule::RoleFromShape)
    }

    /// Gives a joint a role, unless either is spoken for.
    fn assign(&mut self, role: Role, joint: NodeId, rule: MatchRule) {
        if self.found.values().all(|found| found.joint != joint) {
            self.found.entry(role).or_insert(Found { joint, rule });
        }
    }

    fn has_limbs(&self) -> bool {
        ARM.into_iter().chain(LEG).all(|role| self.both(role).is_some())
    }

    /// Riggers give foxes arms and birds thighs, but their backs lie across their legs.
    fn has_animal_build(&self, skeleton: &Skeleton) -> bool {
        let middle = |role| self.both(role).map(|pair| skeleton.midpoint(pair));
        let (Some(thighs), Some(feet)) = (middle(Role::UpperLeg), middle(Role::Foot)) else {
            let ends_leg =
                |&bone: &NodeId| skeleton.children[bone].is_empty() && skeleton.names[bone].plain.contains("leg");
            return skeleton.bones().filter(ends_leg).count() >= 6
                || skeleton.bones().any(|bone| skeleton.names[bone].part == Some(Part::AnimalLeg));
        };
        let top = middle(Role::UpperArm).or(self.get(Role::Head).map(|head| skeleton.position(head)));
        let up = (thighs - feet).normalize_or(DVec3::Y);
        let is_level = top.is_some_and(|top| (top - thighs).normalize_or(up).dot(up) < 0.5);
        is_level && middle(Role::Hand).is_none_or(|hands| (hands - feet).dot(up) < 0.3 * thighs.distance(feet))
    }
}
