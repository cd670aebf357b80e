//! What pairing needs to know of one body.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::Rig;

use crate::kinematics::body::{Biped, Body, GROUNDED_ANKLE_HEIGHTS};
use crate::kinematics::reference_pose::ReferencePose;
use crate::solver::joints::{Arm, Spine};
use crate::solver::planting::Legs;
use crate::surface::figure::Figure;
use crate::surface::skin::Skin;

pub(super) struct BodyInfo<'a> {
    pub(super) body: Body<'a>,
    /// A prop is never moved to suit the others, and has no root motion.
    pub(super) is_prop: bool,
    /// Its yaw at rest, in radians from +Z.
    pub(super) heading: f64,
    /// The nodes that go along when the whole body is moved.
    pub(super) movable_nodes: Vec<NodeId>,
    pub(super) limbs: Option<BipedLimbs>,
}

/// A whole humanoid. Pairs are left, then right.
pub(super) struct BipedLimbs {
    pub(super) biped: Biped,
    pub(super) spine: Spine,
    pub(super) arms: [Arm; 2],
    pub(super) legs: Legs,
    /// The ankle stands in for one that is missing.
    pub(super) toes: [NodeId; 2],
    /// Its surface, if bodies are to be kept out of each other.
    pub(super) figure: Option<Figure>,
    /// The length from the ankles to the head, along the legs and the torso.
    pub(super) size: f64,
    /// Whether its reference pose stands on the floor at height 0.
    pub(super) is_grounded: bool,
}

impl<'a> BodyInfo<'a> {
    pub(super) fn of(rig: Rig<'a>, is_prop: bool, has_figure: bool) -> Self {
        let (scene, biped) = (rig.skeleton.scene, Biped::of(&rig).filter(|it| !is_prop && it.leg_length > 0.0));
        let body = Body::new(rig, DQuat::IDENTITY);
        let forward = biped.map(|biped| biped.left.cross(DVec3::Y));
        let forward = forward.or(scene.declared_forward.map(|it| it.as_dvec3())).unwrap_or(DVec3::Z);
        let mut is_movable = vec![false; scene.nodes.len()];
        for &node in &body.order {
            let is_own = is_prop || body.skeleton.is_bone(node) || scene.nodes[node].mesh.is_some();
            is_movable[node] = is_own && scene.nodes[node].skin.is_none()
                || body.logical_parents[node].is_some_and(|it| is_movable[it]);
        }
        Self {
            is_prop,
            heading: forward.x.atan2(forward.z),
            movable_nodes: (0..is_movable.len()).filter(|&node| is_movable[node]).collect(),
            limbs: biped.map(|biped| BipedLimbs::of(&body, biped, has_figure)),
            body,
        }
    }
}

impl BipedLimbs {
    fn of(body: &Body, biped: Biped, has_figure: bool) -> Self {
        let pose = ReferencePose::of(body, biped);
        let arm = |side: Side| {
            let mut arm = Arm::of(&pose, side);
            arm.carry(&pose.ik_helpers(biped.arms[side as usize]));
            arm
        };
        Self {
            spine: Spine::of(&pose),
            arms: Side::BOTH.map(arm),
            legs: Legs::of(&pose),
            toes: Side::BOTH.map(|side| body.humanoid.get(Role::Toes(side)).unwrap_or(biped.legs[side as usize][2])),
            figure: has_figure.then(|| Figure::of(body, &biped, &Skin::of(body, biped.hips))),
            size: biped.leg_length + body.midpoint(biped.thighs()).distance(body.positions[biped.head]),
            is_grounded: GROUNDED_ANKLE_HEIGHTS.contains(&(body.positions[biped.legs[0][2]].y / biped.leg_length)),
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
