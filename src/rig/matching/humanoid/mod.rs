//! Finds the humanoid roles in one rig: from what the file declares, then from names, then from shape.

mod fingers;
mod named;
mod segments;
mod shape;
mod trunk;

use std::collections::BTreeMap;

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};

use super::MatchRule;
use super::skeleton::Skeleton;
use super::vocabulary::BodyPart;

/// A rig with this many leg tips and no human legs is an insect or a spider.
const MIN_ARTHROPOD_LEGS: usize = 6;
/// The cosine of 60°. A trunk that leans further than that from the line of the legs is horizontal.
const HORIZONTAL_TRUNK_COSINE: f64 = 0.5;
/// In leg lengths above the feet. Under a horizontal trunk, hands lower than this are front feet.
const MAX_FOREFOOT_HEIGHT: f64 = 0.3;

/// A rig with no hands or feet has few chains, and each end that is tried slows the search.
const MAX_SIMPLE_RIG_ENDS: usize = 32;

/// A joint with a role, and how that is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assignment {
    pub(super) joint: NodeId,
    pub(super) rule: MatchRule,
}

/// The chains whose length differs from rig to rig.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrunkChain {
    /// From above the hips to the bone that carries the arms.
    Spine,
    /// From there to below the head.
    Neck,
}

/// The role of one joint of a limb, on either side.
pub type SidedRole = fn(Side) -> Role;

pub const ARM: [SidedRole; 3] = [Role::UpperArm, Role::LowerArm, Role::Hand];
pub const LEG: [SidedRole; 3] = [Role::UpperLeg, Role::LowerLeg, Role::Foot];

/// The humanoid roles that a rig has. An animal has none.
#[derive(Clone, Debug, Default)]
pub struct Humanoid {
    pub(super) found: BTreeMap<Role, Assignment>,
    spine: Vec<NodeId>,
    neck: Vec<NodeId>,
    /// The bone that carries the thighs, if that is below the hips.
    pelvis: Option<NodeId>,
}

impl Humanoid {
    /// `is_outfit` is for a rig that may have any part of a body, and bones of its own where the rest would be.
    ///
    /// Limbs that hang on the wrong joint are moved to the right one.
    pub(super) fn find(skeleton: &mut Skeleton, given: &[(Role, NodeId)], is_outfit: bool) -> Self {
        let mut humanoid = Self::default();
        given.iter().for_each(|&(role, joint)| humanoid.assign(role, joint, MatchRule::DeclaredRole));
        for &joint in &skeleton.joints {
            if let Some(role) = skeleton.scene.nodes[joint].role {
                humanoid.assign(role, joint, MatchRule::DeclaredRole);
            }
        }
        let declared = humanoid.clone();
        named::find_limbs(skeleton, is_outfit, &mut humanoid);
        // Once names identify part of an outfit, shape is ignored: it would take a hood for a head.
        let may_use_shape = !is_outfit || humanoid.found.is_empty() && !trunk::is_named(skeleton);
        if may_use_shape && !humanoid.has_all(&[ARM[0], ARM[1], LEG[0], LEG[1]]) {
            humanoid = declared.with_limbs_by_shape(skeleton).unwrap_or(humanoid);
        }
        humanoid.join_limbs(skeleton);
        trunk::find(skeleton, may_use_shape, &mut humanoid);
        for side in Side::BOTH {
            fingers::find(skeleton, side, may_use_shape, &mut humanoid);
        }
        humanoid
    }

    fn with_limbs_by_shape(&self, skeleton: &mut Skeleton) -> Option<Self> {
        let attempt = |skeleton: &Skeleton| {
            let mut shaped = self.clone();
            shape::find_limbs(skeleton, &mut shaped);
            shaped.found.retain(|_, found| !skeleton.is_stand_in(found.joint));
            shaped.has_all(&[ARM[0], ARM[1], LEG[0], LEG[1]]).then_some(shaped)
        };
        attempt(skeleton).or_else(|| {
            // A limb with no hand or foot has a second bone only if the end of its skin counts as a joint.
            let leaves = skeleton.bones().filter(|&bone| skeleton.children[bone].is_empty());
            let ends: Vec<_> = leaves.filter_map(|bone| Some((bone, skeleton.far_end(bone)?))).collect();
            ends.into_iter().take(MAX_SIMPLE_RIG_ENDS).for_each(|(bone, end)| _ = skeleton.add_stand_in(bone, end));
            let shaped = attempt(skeleton);
            skeleton.remove_stand_ins();
            shaped
        })
    }

    /// Hangs each joint of a limb below the one before it.
    fn join_limbs(&self, skeleton: &mut Skeleton) {
        let limbs = [[Role::Shoulder, ARM[0], ARM[1], ARM[2]], [LEG[0], LEG[1], LEG[2], Role::Toes]];
        for (roles, side) in limbs.into_iter().flat_map(|roles| Side::BOTH.map(|side| (roles, side))) {
            let joints: Vec<_> = roles.into_iter().filter_map(|role| self.get(role(side))).collect();
            for pair in joints.windows(2) {
                if !skeleton.is_ancestor(pair[0], pair[1]) {
                    skeleton.reattach(pair[1], pair[0]);
                }
            }
        }
    }

    pub(super) fn swap_sides(&mut self) {
        let opposite = |role: Role| {
            let mut all = Role::all().filter(|other| other.side() == role.side().map(Side::opposite));
            let index = Role::all().filter(|other| other.side() == role.side()).position(|other| other == role);
            index.and_then(|index| all.nth(index)).unwrap_or(role)
        };
        self.found = self.found.iter().map(|(&role, &found)| (opposite(role), found)).collect();
    }

    pub(crate) fn rule_of(&self, role: Role) -> Option<MatchRule> {
        self.found.get(&role).map(|found| found.rule)
    }

    /// The bone that carries the thighs: the hips, or in Daz's and Character Creator's rigs a child of them.
    pub fn pelvis(&self) -> Option<NodeId> {
        self.pelvis.or(self.get(Role::Hips))
    }

    /// Unit vectors from the ends of the legs to the thighs, and from there to the shoulders.
    pub fn up_directions(&self, position: impl Fn(NodeId) -> DVec3) -> Option<[DVec3; 2]> {
        let middle = |role| self.both(role).map(|[left, right]| position(left).midpoint(position(right)));
        let (thighs, feet) = (middle(Role::UpperLeg)?, middle(Role::Foot).or(middle(Role::LowerLeg))?);
        Some([(thighs - feet).try_normalize()?, (middle(Role::UpperArm)? - thighs).try_normalize()?])
    }

    pub fn get(&self, role: Role) -> Option<NodeId> {
        self.found.get(&role).map(|found| found.joint)
    }

    /// Left, then right.
    pub fn both(&self, role: SidedRole) -> Option<[NodeId; 2]> {
        Some([self.get(role(Side::Left))?, self.get(role(Side::Right))?])
    }

    pub fn limb(&self, roles: [SidedRole; 3], side: Side) -> Option<[NodeId; 3]> {
        let [upper, lower, end] = roles.map(|role| self.get(role(side)));
        Some([upper?, lower?, end?])
    }

    pub fn roles(&self) -> impl Iterator<Item = (Role, NodeId)> + '_ {
        self.found.iter().map(|(&role, found)| (role, found.joint))
    }

    pub fn chain(&self, trunk: TrunkChain) -> &[NodeId] {
        if trunk == TrunkChain::Spine { &self.spine } else { &self.neck }
    }

    /// The roles that a whole humanoid needs and this rig lacks.
    pub fn missing(&self) -> Vec<Role> {
        Self::required().filter(|&role| self.get(role).is_none()).collect()
    }

    pub(super) fn required() -> impl Iterator<Item = Role> {
        let limbs = Side::BOTH.into_iter().flat_map(|side| ARM.into_iter().chain(LEG).map(move |role| role(side)));
        [Role::Hips, Role::Spine, Role::Head].into_iter().chain(limbs)
    }

    /// Whether the rig has nothing of a humanoid.
    pub fn is_animal(&self) -> bool {
        self.found.is_empty()
    }

    /// The joints that make up the body, which leaves out the root.
    pub(crate) fn joints(&self) -> impl Iterator<Item = NodeId> + '_ {
        let body = self.roles().filter(|&(role, _)| role != Role::Root).map(|(_, joint)| joint);
        body.chain(self.spine.iter().chain(&self.neck).copied())
    }

    /// Whether the rig has what follows a chain, so that the chain cannot have been cut short.
    pub(super) fn is_whole(&self, trunk: TrunkChain) -> bool {
        let arms = self.found.keys().any(|role| matches!(role, Role::Shoulder(_) | Role::UpperArm(_)));
        self.get(Role::Head).is_some() || trunk == TrunkChain::Spine && (arms || !self.neck.is_empty())
    }

    /// Whether the limbs are known from more than their shape.
    pub(super) fn has_named_limbs(&self) -> bool {
        self.found.get(&Role::UpperLeg(Side::Left)).is_some_and(|found| found.rule != MatchRule::RoleFromShape)
    }

    pub(super) fn has_named_role(&self) -> bool {
        self.found.iter().any(|(&role, found)| role != Role::Root && found.rule != MatchRule::RoleFromShape)
    }

    /// Gives a joint a role, unless the joint has a role or the role has a joint.
    pub(super) fn assign(&mut self, role: Role, joint: NodeId, rule: MatchRule) {
        if self.found.values().all(|found| found.joint != joint) {
            self.found.entry(role).or_insert(Assignment { joint, rule });
        }
    }

    fn has_all(&self, roles: &[SidedRole]) -> bool {
        roles.iter().all(|&role| self.both(role).is_some())
    }

    /// Whether it has at least the first bone of each limb.
    pub fn has_limb_roots(&self) -> bool {
        self.has_all(&[ARM[0], LEG[0]])
    }

    /// Animal rigs often use human bone names, so this looks for a horizontal trunk, or for names of many legs.
    pub(super) fn has_animal_posture(&self, skeleton: &Skeleton) -> bool {
        if self.found.values().any(|found| found.rule == MatchRule::DeclaredRole) {
            return false;
        }
        let middle = |role| self.both(role).map(|pair| skeleton.midpoint(pair));
        let (Some(thighs), Some(feet)) = (middle(Role::UpperLeg), middle(Role::Foot).or(middle(Role::LowerLeg))) else {
            let ends_leg =
                |&bone: &NodeId| skeleton.children[bone].is_empty() && skeleton.names[bone].plain.contains("leg");
            return skeleton.bones().filter(ends_leg).count() >= MIN_ARTHROPOD_LEGS
                || skeleton.bones().any(|bone| skeleton.names[bone].part == Some(BodyPart::AnimalLeg));
        };
        let top = middle(Role::UpperArm).or(self.get(Role::Head).map(|head| skeleton.position(head)));
        let up = (thighs - feet).normalize_or(DVec3::Y);
        let is_trunk_horizontal =
            top.is_some_and(|top| (top - thighs).normalize_or(up).dot(up) < HORIZONTAL_TRUNK_COSINE);
        is_trunk_horizontal
            && middle(Role::Hand)
                .is_none_or(|hands| (hands - feet).dot(up) < MAX_FOREFOOT_HEIGHT * thighs.distance(feet))
    }
}
