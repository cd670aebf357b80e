//! Bones of the target that follow its own limbs: twist bones, and IK goals and poles.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::vocabulary::Part;

use super::body::{Body, Figure};
use super::frame::Frame;
use super::plan::{Plan, Turn};

/// A bone that takes a share of the roll between two joints.
struct Twist {
    node: NodeId,
    /// The limb bone that it lies along, and that bone's direction.
    bone: NodeId,
    axis: DVec3,
    /// The joint whose roll against the bone it takes a share of.
    neighbour: NodeId,
    share: f64,
}

/// A bone outside the limbs that keeps its place on one of their joints.
struct Follower {
    node: NodeId,
    leader: NodeId,
    subtree: Vec<NodeId>,
}

pub(super) struct Helpers {
    twists: Vec<Twist>,
    followers: Vec<Follower>,
}

impl Helpers {
    pub(super) fn of(body: &Body, figure: &Figure, plan: &Plan) -> Self {
        let limbs = [figure.arms, figure.legs].concat();
        let twists = limbs.iter().flat_map(|&limb| twists_of(body, limb));
        let in_limb =
            |node: NodeId| limbs.iter().flatten().any(|&joint| joint == node || body.skeleton.is_above(joint, node));
        let loose = body.skeleton.bones().filter(|&node| !in_limb(node) && !body.skeleton.is_above(node, figure.hips));
        let follower =
            |node| Some(Follower { node, leader: leader_of(body, figure, node)?, subtree: body.subtree(node) });
        Self {
            twists: twists.filter(|twist| matches!(plan.drives[twist.node].turn, Turn::Rest)).collect(),
            followers: loose.filter(|&node| !body.skeleton.is_weighted(node)).filter_map(follower).collect(),
        }
    }

    pub(super) fn apply(&self, body: &Body, frame: &mut Frame) {
        for twist in &self.twists {
            let relative = frame.turns[twist.bone].inverse() * frame.turns[twist.neighbour];
            let roll = 2.0 * (relative.xyz().dot(twist.axis) * relative.w.signum()).atan2(relative.w.abs());
            frame.turns[twist.node] = frame.turns[twist.bone] * DQuat::from_axis_angle(twist.axis, twist.share * roll);
        }
        for &Follower { node, leader, ref subtree } in &self.followers {
            frame.turn_to(subtree, frame.turns[leader]);
            frame.shift(
                subtree,
                frame.places[leader] + frame.turns[leader] * body.offset(leader, node) - frame.places[node],
            );
        }
    }
}

/// The lower bone's twist bones take up the roll of the hand or foot. The upper bone's hold back its own roll.
fn twists_of(body: &Body, [upper, lower, end]: [NodeId; 3]) -> Vec<Twist> {
    let skeleton = &body.skeleton;
    let mut twists = Vec::new();
    for (bone, next) in [(upper, lower), (lower, end)] {
        let (line, in_line) = (body.offset(bone, next), skeleton.between(bone, next));
        let (Some(axis), Some(above)) = (line.try_normalize(), skeleton.parent[bone]) else { continue };
        let beside = skeleton.subtree(bone).into_iter().filter(|&node| {
            skeleton.names[node].part == Some(Part::Twist) && !skeleton.is_above(next, node) && !in_line.contains(&node)
        });
        let is_on_line =
            |node: &NodeId| bone == lower && body.offset(bone, *node).cross(axis).length() < 0.02 * line.length();
        for node in beside.chain(in_line.iter().copied().filter(is_on_line)) {
            let along = (body.offset(bone, node).dot(axis) / line.length()).clamp(0.0, 1.0);
            let (neighbour, share) = if bone == lower { (end, along) } else { (above, (1.0 - along).min(0.7)) };
            twists.push(Twist { node, bone, axis, neighbour, share });
        }
    }
    twists
}

/// The joint that an unweighted bone marks: one that it coincides with, or the nearest that its name allows.
fn leader_of(body: &Body, figure: &Figure, node: NodeId) -> Option<NodeId> {
    let name = &body.skeleton.names[node];
    let text = body.skeleton.name(node).to_lowercase();
    let is_control = name.part == Some(Part::Control);
    let is_pole = is_control && ["knee", "elbow", "pole"].iter().any(|word| text.contains(word));
    let sides = Side::BOTH.into_iter().filter(|&side| name.side.is_none_or(|own| own == side));
    let limbs = sides.flat_map(|side| [figure.arms[side as usize], figure.legs[side as usize]]);
    let gap = |joint: &NodeId| body.offset(node, *joint).length();
    let nearest = limbs.map(|limb| limb[if is_pole { 1 } else { 2 }]).min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    (is_control && name.side.is_some() || gap(&nearest) < 0.01 * figure.leg_length).then_some(nearest)
}
