//! What pairing needs to know of one body.

use glam::{DAffine3, DVec3};
use sinew_core::model::{NodeId, Role, Side};
use sinew_core::sort::sort_indices;
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::{Skeleton, parents_first};

use crate::kinematics::body::{Biped, GROUNDED_ANKLE_HEIGHTS};

/// In limb lengths. A bone outside the body that is this close to a hand or a foot is its IK goal.
const MAX_HELPER_DISTANCE: f64 = 0.02;

pub(super) struct BodyInfo {
    /// A prop is never moved to suit the others, and has no root motion.
    pub(super) is_prop: bool,
    /// Its yaw at rest, in radians from +Z.
    pub(super) heading: f64,
    /// The nodes that go along when the whole body is moved, parents first.
    pub(super) movable_nodes: Vec<NodeId>,
    pub(super) limbs: Option<BipedLimbs>,
}

/// A whole humanoid. Pairs are left, then right.
pub(super) struct BipedLimbs {
    pub(super) biped: Biped,
    pub(super) arms: [IkLimb; 2],
    pub(super) legs: [IkLimb; 2],
    /// The ankle stands in for one that is missing.
    pub(super) toes: [NodeId; 2],
    /// Each clavicle that there is, and then what moves with it.
    pub(super) shoulders: [Vec<NodeId>; 2],
    /// The subtrees of the hips and the limbs, with the limbs' IK helpers.
    pub(super) body: Vec<NodeId>,
    /// The length from the ankles to the head, along the legs and the torso.
    pub(super) size: f64,
    /// Whether its reference pose stands on the floor at height 0.
    pub(super) is_grounded: bool,
}

pub(super) struct IkLimb {
    /// The start, middle and end joints.
    pub(super) joints: [NodeId; 3],
    /// The subtree of each of those.
    pub(super) subtrees: [Vec<NodeId>; 3],
    pub(super) length: f64,
    /// The pole vector: where the knee or the elbow points, in the start joint's space.
    pub(super) pole: DVec3,
}

impl BodyInfo {
    pub(super) fn of(rig: &Rig, is_prop: bool) -> Self {
        let scene = rig.skeleton.scene;
        let limbs = Biped::of(rig).filter(|it| !is_prop && it.leg_length > 0.0).map(|biped| BipedLimbs::of(rig, biped));
        let forward = limbs.as_ref().map(|limbs| limbs.biped.left.cross(DVec3::Y));
        let forward = forward.or(scene.declared_forward.map(|it| it.as_dvec3())).unwrap_or(DVec3::Z);
        let is_movable = |node: NodeId| {
            scene.nodes[node].skin.is_none()
                && (is_prop || rig.skeleton.is_bone(node) || scene.nodes[node].mesh.is_some())
        };
        Self {
            is_prop,
            heading: forward.x.atan2(forward.z),
            movable_nodes: subtrees_of(&rig.skeleton, is_movable),
            limbs,
        }
    }
}

impl BipedLimbs {
    fn of(Rig { skeleton, humanoid }: &Rig, biped: Biped) -> Self {
        let forward = biped.left.cross(DVec3::Y);
        let is_limb_joint = |node: NodeId| [biped.arms, biped.legs].as_flattened().as_flattened().contains(&node);
        let body = subtrees_of(skeleton, |node| node == biped.hips || is_limb_joint(node));
        let limb = |joints: [NodeId; 3], pole: DVec3| IkLimb::of(skeleton, joints, pole, &body);
        let ankle_height = skeleton.position(biped.legs[0][2]).y / biped.leg_length;
        let arms = biped.arms.map(|joints| limb(joints, -forward));
        let shoulder = |side: Side| {
            let arm = &arms[side as usize].subtrees[0];
            let clavicle = humanoid.get(Role::Shoulder(side)).filter(|&bone| skeleton.is_ancestor(bone, arm[0]));
            let mut nodes = subtrees_of(skeleton, |node| Some(node) == clavicle);
            let others: Vec<_> = arm.iter().filter(|node| clavicle.is_some() && !nodes.contains(node)).collect();
            nodes.extend(others);
            nodes
        };
        let legs = biped.legs.map(|joints| limb(joints, forward));
        let mut body: Vec<_> =
            body.iter().chain(arms.iter().chain(&legs).flat_map(|limb| &limb.subtrees[2])).copied().collect();
        sort_indices(&mut body);
        body.dedup();
        Self {
            shoulders: Side::BOTH.map(shoulder),
            arms,
            legs,
            toes: Side::BOTH.map(|side| humanoid.get(Role::Toes(side)).unwrap_or(biped.legs[side as usize][2])),
            size: biped.leg_length + skeleton.midpoint(biped.thighs()).distance(skeleton.position(biped.head)),
            is_grounded: GROUNDED_ANKLE_HEIGHTS.contains(&ankle_height),
            body,
            biped,
        }
    }

    /// The segments that a hand can rest on, in the same order on every humanoid.
    pub(super) fn segments(&self) -> Vec<[NodeId; 2]> {
        let Biped { hips, head, arms: [left_arm, right_arm], legs: [left_leg, right_leg], .. } = self.biped;
        let torso =
            [[hips, head], [left_arm[0], right_arm[0]], [left_leg[0], left_arm[0]], [right_leg[0], right_arm[0]]];
        let bones = [left_arm, right_arm, left_leg, right_leg].map(|[top, middle, end]| [[top, middle], [middle, end]]);
        [&torso, bones.as_flattened()].concat()
    }
}

impl IkLimb {
    fn of(skeleton: &Skeleton, joints @ [top, middle, end]: [NodeId; 3], pole: DVec3, body: &[NodeId]) -> Self {
        let length = skeleton.distance(top, middle) + skeleton.distance(middle, end);
        // An IK helper is parented outside the body and lies on the hand or the foot. Its own children may mark others.
        let is_helper = |&bone: &NodeId| {
            body.binary_search(&bone).is_err()
                && !skeleton.is_ancestor(bone, top)
                && skeleton.distance(bone, end) < MAX_HELPER_DISTANCE * length
        };
        let helpers: Vec<_> = skeleton.bones().filter(is_helper).collect();
        let subtree = |from: usize| [subtrees_of(skeleton, |node| node == joints[from]), helpers.clone()].concat();
        let world_to_top: DAffine3 = skeleton.reference_to_world[top].inverse();
        Self { joints, subtrees: [0, 1, 2].map(subtree), length, pole: world_to_top.transform_vector3(pole) }
    }
}

/// The nodes that pass a test, and all that they carry, in order.
fn subtrees_of(skeleton: &Skeleton, is_top: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
    let carriers = skeleton.carriers();
    let mut is_inside = vec![false; carriers.len()];
    for node in parents_first(&carriers) {
        is_inside[node] = is_top(node) || carriers[node].is_some_and(|carrier| is_inside[carrier]);
    }
    (0..is_inside.len()).filter(|&node| is_inside[node]).collect()
}
