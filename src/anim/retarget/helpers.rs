//! Helper bones, which follow the target's own limbs: twist bones, IK goals and pole targets.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::vocabulary::BodyPart;

use super::plan::{Plan, RotationDrive};
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::frame::{Frame, twist_angle};

/// In bone lengths. A joint inside a forearm or a shin can twist only if it is this close to the axis, or it would bend
/// it.
const MAX_AXIS_DISTANCE: f64 = 0.02;
/// The largest fraction of an upper bone's twist that is undone, so that the skin at the shoulder or hip still follows
/// a little.
const MAX_COUNTER_TWIST: f64 = 0.7;
/// In leg lengths. An unweighted bone this close to a hand or a foot is its IK goal, whatever its name.
const MAX_GOAL_DISTANCE: f64 = 0.01;

/// A bone that takes a fraction of the twist between two joints.
pub(super) struct TwistBone {
    pub(super) node: NodeId,
    /// The limb bone that it lies along, and that bone's direction.
    pub(super) bone: NodeId,
    pub(super) axis: DVec3,
    /// It takes the fraction `weight` of this joint's twist relative to the bone.
    pub(super) neighbour: NodeId,
    pub(super) weight: f64,
}

/// An IK goal or a pole target: a bone outside the limbs that is rigidly attached to one of their joints.
pub(super) struct IkHelper {
    pub(super) node: NodeId,
    pub(super) joint: NodeId,
    pub(super) subtree: Vec<NodeId>,
}

pub(super) struct HelperBones {
    pub(super) twist_bones: Vec<TwistBone>,
    pub(super) ik_helpers: Vec<IkHelper>,
}

impl HelperBones {
    pub(super) fn of(body: &Body, biped: &Biped, plan: &Plan) -> Self {
        let limbs = [biped.arms, biped.legs].concat();
        let twist_bones = limbs.iter().flat_map(|&limb| twist_bones_of(body, limb));
        let in_limb =
            |node: NodeId| limbs.iter().flatten().any(|&joint| joint == node || body.skeleton.is_ancestor(joint, node));
        let outside_limbs =
            body.skeleton.bones().filter(|&node| !in_limb(node) && !body.skeleton.is_ancestor(node, biped.hips));
        let ik_helper =
            |node| Some(IkHelper { node, joint: followed_joint(body, biped, node)?, subtree: body.subtree(node) });
        Self {
            twist_bones: twist_bones
                .filter(|twist| matches!(plan.drives[twist.node].rotation, RotationDrive::Rest))
                .collect(),
            ik_helpers: outside_limbs.filter(|&node| !body.skeleton.is_weighted(node)).filter_map(ik_helper).collect(),
        }
    }

    /// Those that [`Self::apply`] moves, and the children of twist bones, which stay where they are.
    pub(super) fn nodes(&self, body: &Body) -> Vec<NodeId> {
        let is_twist = |node: NodeId| self.twist_bones.iter().any(|twist| twist.node == node);
        let twists = body
            .order
            .iter()
            .copied()
            .filter(|&node| is_twist(node) || body.logical_parents[node].is_some_and(is_twist));
        let neighbours = self.twist_bones.iter().map(|twist| twist.neighbour);
        twists.chain(neighbours).chain(self.ik_helpers.iter().map(|helper| helper.node)).collect()
    }

    pub(super) fn apply(&self, body: &Body, frame: &mut Frame) {
        for twist in &self.twist_bones {
            let relative = frame.rotations[twist.bone].inverse() * frame.rotations[twist.neighbour];
            let angle = twist_angle(relative, twist.axis);
            frame.rotations[twist.node] =
                frame.rotations[twist.bone] * DQuat::from_axis_angle(twist.axis, twist.weight * angle);
        }
        for &IkHelper { node, joint, ref subtree } in &self.ik_helpers {
            frame.set_rotation(subtree, frame.rotations[joint]);
            frame.translate(
                subtree,
                frame.positions[joint] + frame.rotations[joint] * body.offset(joint, node) - frame.positions[node],
            );
        }
    }
}

/// The lower bone's twist bones follow the twist of the hand or foot. The upper bone's counter its own twist.
fn twist_bones_of(body: &Body, [upper, lower, end]: [NodeId; 3]) -> Vec<TwistBone> {
    let skeleton = &body.skeleton;
    let mut twist_bones = Vec::new();
    for (bone, next) in [(upper, lower), (lower, end)] {
        let (line, in_line) = (body.offset(bone, next), skeleton.between(bone, next));
        let (Some(axis), Some(above)) = (line.try_normalize(), skeleton.parent[bone]) else { continue };
        let beside = skeleton.subtree(bone).into_iter().filter(|&node| {
            skeleton.names[node].part == Some(BodyPart::Twist)
                && !skeleton.is_ancestor(next, node)
                && !in_line.contains(&node)
        });
        let is_on_line = |node: &NodeId| {
            bone == lower && body.offset(bone, *node).cross(axis).length() < MAX_AXIS_DISTANCE * line.length()
        };
        for node in beside.chain(in_line.iter().copied().filter(is_on_line)) {
            let along = (body.offset(bone, node).dot(axis) / line.length()).clamp(0.0, 1.0);
            let (neighbour, weight) =
                if bone == lower { (end, along) } else { (above, (1.0 - along).min(MAX_COUNTER_TWIST)) };
            twist_bones.push(TwistBone { node, bone, axis, neighbour, weight });
        }
    }
    twist_bones
}

/// The joint that an unweighted bone marks: one that it coincides with, or the nearest that its name allows.
fn followed_joint(body: &Body, biped: &Biped, node: NodeId) -> Option<NodeId> {
    let name = &body.skeleton.names[node];
    let text = body.skeleton.name(node).to_lowercase();
    let is_control = name.part == Some(BodyPart::Control);
    let is_pole = is_control && ["knee", "elbow", "pole"].iter().any(|word| text.contains(word));
    let sides = Side::BOTH.into_iter().filter(|&side| name.side.is_none_or(|own| own == side));
    let limbs = sides.flat_map(|side| [biped.arms[side as usize], biped.legs[side as usize]]);
    let gap = |joint: &NodeId| body.offset(node, *joint).length();
    let nearest = limbs.map(|limb| limb[if is_pole { 1 } else { 2 }]).min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    (is_control && name.side.is_some() || gap(&nearest) < MAX_GOAL_DISTANCE * biped.leg_length).then_some(nearest)
}
