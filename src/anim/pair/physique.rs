//! What pairing needs to know of one body.

use glam::{DAffine3, DVec3};
use sinew_core::model::{NodeId, Role, Scene, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::Skeleton;

use crate::retarget::body::Figure;

pub(super) struct Physique {
    /// A prop is never moved to suit the others, and has no root motion.
    pub(super) is_prop: bool,
    /// The way that it faces at rest, in radians from +Z.
    pub(super) heading: f64,
    /// The nodes that go along when the whole body is moved, parents first.
    pub(super) carried: Vec<NodeId>,
    pub(super) biped: Option<Biped>,
}

/// A whole humanoid. Pairs are left, then right.
pub(super) struct Biped {
    pub(super) figure: Figure,
    pub(super) arms: [Limb; 2],
    pub(super) legs: [Limb; 2],
    /// The ankle stands in for one that is missing.
    pub(super) toes: [NodeId; 2],
    /// Each clavicle that there is, and then what moves with it.
    pub(super) shoulders: [Vec<NodeId>; 2],
    /// The hips and all that they hold, with the limbs' IK helpers.
    pub(super) body: Vec<NodeId>,
    /// From the ankles to the head, along the legs and the trunk.
    pub(super) size: f64,
    /// Whether its reference pose stands on the floor at height 0.
    pub(super) is_grounded: bool,
}

pub(super) struct Limb {
    /// Where it starts, bends and ends.
    pub(super) joints: [NodeId; 3],
    /// What moves with each of those.
    pub(super) subtrees: [Vec<NodeId>; 3],
    pub(super) length: f64,
    /// Where the knee or the elbow points, along the first joint's axes.
    pub(super) bend: DVec3,
}

impl Physique {
    pub(super) fn of(rig: &Rig, is_prop: bool) -> Self {
        let scene = rig.skeleton.scene;
        let biped = Figure::of(rig).filter(|it| !is_prop && it.leg_length > 0.0).map(|figure| Biped::of(rig, figure));
        let forward = biped.as_ref().map(|biped| biped.figure.left.cross(DVec3::Y));
        let forward = forward.or(scene.declared_forward.map(|it| it.as_dvec3())).unwrap_or(DVec3::Z);
        let is_mover = |node: NodeId| {
            scene.nodes[node].skin.is_none()
                && (is_prop || rig.skeleton.is_bone(node) || scene.nodes[node].mesh.is_some())
        };
        Self { is_prop, heading: forward.x.atan2(forward.z), carried: below(scene, is_mover), biped }
    }
}

impl Biped {
    fn of(Rig { skeleton, humanoid }: &Rig, figure: Figure) -> Self {
        let (scene, forward) = (skeleton.scene, figure.left.cross(DVec3::Y));
        let holds_limb = |node: NodeId| [figure.arms, figure.legs].as_flattened().as_flattened().contains(&node);
        let body = below(scene, |node| node == figure.hips || holds_limb(node));
        let limb = |joints: [NodeId; 3], bend: DVec3| Limb::of(skeleton, joints, bend, &body);
        let ankle_height = skeleton.position(figure.legs[0][2]).y / figure.leg_length;
        let arms = figure.arms.map(|joints| limb(joints, -forward));
        let shoulder = |side: Side| {
            let arm = &arms[side as usize].subtrees[0];
            let clavicle = humanoid.get(Role::Shoulder(side)).filter(|&bone| skeleton.is_above(bone, arm[0]));
            let mut nodes = below(scene, |node| Some(node) == clavicle);
            let others: Vec<_> = arm.iter().filter(|node| clavicle.is_some() && !nodes.contains(node)).collect();
            nodes.extend(others);
            nodes
        };
        let legs = figure.legs.map(|joints| limb(joints, forward));
        let mut body: Vec<_> =
            body.iter().chain(arms.iter().chain(&legs).flat_map(|limb| &limb.subtrees[2])).copied().collect();
        body.sort_unstable();
        body.dedup();
        Self {
            shoulders: Side::BOTH.map(shoulder),
            arms,
            legs,
            toes: Side::BOTH.map(|side| humanoid.get(Role::Toes(side)).unwrap_or(figure.legs[side as usize][2])),
            size: figure.leg_length + skeleton.midpoint(figure.thighs()).distance(skeleton.position(figure.head)),
            is_grounded: (0.0..0.45).contains(&ankle_height),
            body,
            figure,
        }
    }

    /// The lines that a hand can rest on, in the same order on every humanoid.
    pub(super) fn segments(&self) -> Vec<[NodeId; 2]> {
        let Figure { hips, head, arms: [left_arm, right_arm], legs: [left_leg, right_leg], .. } = self.figure;
        let trunk =
            [[hips, head], [left_arm[0], right_arm[0]], [left_leg[0], left_arm[0]], [right_leg[0], right_arm[0]]];
        let limbs = [left_arm, right_arm, left_leg, right_leg].map(|[top, middle, end]| [[top, middle], [middle, end]]);
        [&trunk, limbs.as_flattened()].concat()
    }
}

impl Limb {
    fn of(skeleton: &Skeleton, joints @ [top, middle, end]: [NodeId; 3], bend: DVec3, body: &[NodeId]) -> Self {
        let length = skeleton.distance(top, middle) + skeleton.distance(middle, end);
        // An IK helper hangs outside the body and sits on the hand or the foot. Its own children may mark others.
        let is_helper = |&bone: &NodeId| {
            body.binary_search(&bone).is_err()
                && !skeleton.is_above(bone, top)
                && skeleton.distance(bone, end) < 0.02 * length
        };
        let helpers: Vec<_> = skeleton.bones().filter(is_helper).collect();
        // A foot may hang on the root rather than on its leg.
        let subtree =
            |from: usize| [below(skeleton.scene, |node| joints[from..].contains(&node)), helpers.clone()].concat();
        let world_to_top: DAffine3 = skeleton.reference_to_world[top].inverse();
        Self { joints, subtrees: [0, 1, 2].map(subtree), length, bend: world_to_top.transform_vector3(bend) }
    }
}

/// The nodes that pass a test, and all below them, in order.
fn below(scene: &Scene, is_top: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
    let mut is_inside = vec![false; scene.nodes.len()];
    for (id, node) in scene.nodes.iter().enumerate() {
        is_inside[id] = is_top(id) || node.parent.is_some_and(|parent| is_inside[parent]);
    }
    (0..is_inside.len()).filter(|&node| is_inside[node]).collect()
}
