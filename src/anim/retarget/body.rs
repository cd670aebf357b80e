//! One rig's measurements in its reference pose.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Clip, NodeId, Pose, Role, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::humanoid::{ARM, Humanoid, LEG};
use sinew_rig::matching::skeleton::Skeleton;

use super::frame::{Frame, angle_between, axes_of};

/// A rig, turned about the vertical so that source and target face the same way.
pub(super) struct Body<'a> {
    pub(super) skeleton: Skeleton<'a>,
    pub(super) humanoid: Humanoid,
    /// From the file's world to the one that everything here is in.
    pub(super) facing: DQuat,
    /// Per node, in the reference pose.
    pub(super) places: Vec<DVec3>,
    /// Per node, the rotation from its own axes to the world's in the reference pose.
    pub(super) axes: Vec<DQuat>,
    /// Per node, what holds it as a part of the body: its parent, or the limb of a foot or hand that hangs elsewhere.
    pub(super) holders: Vec<Option<NodeId>>,
    /// Every node, after its parent and its holder.
    pub(super) order: Vec<NodeId>,
}

impl<'a> Body<'a> {
    pub(super) fn new(Rig { skeleton, humanoid }: Rig<'a>, facing: DQuat) -> Self {
        let places = skeleton.reference_to_world.iter().map(|matrix| facing * matrix.translation).collect();
        let axes = skeleton.reference_to_world.iter().map(|&matrix| facing * axes_of(matrix)).collect();
        let mut holders: Vec<_> = skeleton.scene.nodes.iter().map(|node| node.parent).collect();
        let mut is_loose = vec![false; holders.len()];
        let limbs = [ARM, LEG].into_iter().flat_map(|roles| Side::BOTH.map(|side| humanoid.limb(roles, side)));
        let limbs: Vec<_> = limbs.flatten().collect();
        for &[_, lower, end] in &limbs {
            if !skeleton.is_above(lower, end) && limbs.iter().all(|limb| !skeleton.is_above(end, limb[1])) {
                (holders[end], is_loose[end]) = (Some(lower), true);
            }
        }
        for (id, node) in skeleton.scene.nodes.iter().enumerate() {
            is_loose[id] |= node.parent.is_some_and(|parent| is_loose[parent]);
        }
        let mut order: Vec<_> = (0..holders.len()).collect();
        order.sort_by_key(|&node| is_loose[node]);
        Self { skeleton, humanoid, facing, places, axes, holders, order }
    }

    pub(super) fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.skeleton.scene.nodes[node].parent
    }

    pub(super) fn parent_axes(&self, node: NodeId) -> DQuat {
        self.parent(node).map_or(self.facing, |parent| self.axes[parent])
    }

    pub(super) fn parent_to_world(&self, node: NodeId) -> DAffine3 {
        self.parent(node).map_or(DAffine3::IDENTITY, |parent| self.skeleton.reference_to_world[parent])
    }

    pub(super) fn offset(&self, from: NodeId, to: NodeId) -> DVec3 {
        self.places[to] - self.places[from]
    }

    pub(super) fn midpoint(&self, [a, b]: [NodeId; 2]) -> DVec3 {
        self.places[a].midpoint(self.places[b])
    }

    /// A node and all that it holds, helpers and meshes included.
    pub(super) fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let mut is_inside = vec![false; self.places.len()];
        for &node in &self.order {
            is_inside[node] = node == top || self.holders[node].is_some_and(|holder| is_inside[holder]);
        }
        self.order.iter().copied().filter(|&node| is_inside[node]).collect()
    }

    /// The rig's frames at some times of one of its clips.
    pub(super) fn sample(&self, clip: &Clip, times: &[f64]) -> Vec<Frame> {
        let mut pose = self.skeleton.scene.rest_pose();
        let frames = times.iter().map(|&seconds| {
            pose.apply(clip, seconds);
            self.frame_of(&pose)
        });
        frames.collect()
    }

    fn frame_of(&self, pose: &Pose) -> Frame {
        let mut turns = Vec::<DQuat>::with_capacity(self.places.len());
        for (node, now) in pose.node_to_parent.iter().enumerate() {
            let own =
                now.rotation.as_dquat() * self.skeleton.reference.node_to_parent[node].rotation.as_dquat().inverse();
            let (above, axes) = (self.parent(node).map_or(DQuat::IDENTITY, |p| turns[p]), self.parent_axes(node));
            turns.push((above * axes * own * axes.inverse()).normalize());
        }
        let node_to_world = self.skeleton.scene.node_to_world(pose);
        Frame { turns, places: node_to_world.iter().map(|matrix| self.facing * matrix.translation).collect() }
    }
}

/// The joints and measures that every whole humanoid has. Pairs are left, then right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Figure {
    pub(crate) hips: NodeId,
    pub(crate) head: NodeId,
    pub(crate) arms: [[NodeId; 3]; 2],
    pub(crate) legs: [[NodeId; 3]; 2],
    /// Thigh and shin, as a mean of both sides.
    pub(crate) leg_length: f64,
    /// In the file's world, and horizontal.
    pub(crate) left: DVec3,
    /// Whether the reference pose is a frame of some action rather than a neutral stance.
    pub(super) is_posed: bool,
}

impl Figure {
    pub fn of(Rig { skeleton, humanoid }: &Rig) -> Option<Self> {
        let both = |roles| Some([humanoid.limb(roles, Side::Left)?, humanoid.limb(roles, Side::Right)?]);
        let (arms, legs) = (both(ARM)?, both(LEG)?);
        let length = |[a, b, c]: [NodeId; 3]| skeleton.distance(a, b) + skeleton.distance(b, c);
        let across = |limbs: [[NodeId; 3]; 2]| skeleton.position(limbs[0][0]) - skeleton.position(limbs[1][0]);
        let mut figure = Self {
            hips: humanoid.get(Role::Hips).filter(|_| humanoid.missing().is_empty())?,
            head: humanoid.get(Role::Head)?,
            arms,
            legs,
            leg_length: (length(legs[0]) + length(legs[1])) / 2.0,
            left: (across(arms) + across(legs)).with_y(0.0).normalize_or(DVec3::X),
            is_posed: false,
        };
        let asymmetry = figure.asymmetry(skeleton);
        figure.is_posed = asymmetry > 0.1 || figure.is_hunched(skeleton);
        // An actor never stands quite square, but the stage is meant to be.
        let is_captured = figure.is_posed || asymmetry > 0.005;
        let heading = snap_to_quarter(figure.left.z.atan2(figure.left.x), if is_captured { 20.0 } else { 0.0 });
        figure.left = DVec3::new(heading.cos(), 0.0, heading.sin());
        Some(figure)
    }

    pub(crate) fn thighs(&self) -> [NodeId; 2] {
        self.legs.map(|leg| leg[0])
    }

    pub(super) fn starts_limb(&self, joint: NodeId) -> bool {
        self.thighs().contains(&joint) || self.upper_arms().contains(&joint)
    }

    pub(super) fn upper_arms(&self) -> [NodeId; 2] {
        self.arms.map(|arm| arm[0])
    }

    /// How far a limb joint is from its twin's mirror image at most, in leg lengths.
    fn asymmetry(&self, skeleton: &Skeleton) -> f64 {
        let centre = skeleton.midpoint(self.thighs());
        let at = |joint: NodeId| skeleton.position(joint) - centre;
        let twins = [self.arms, self.legs].into_iter().flat_map(|[left, right]| left.into_iter().zip(right));
        twins.map(|(left, right)| at(left).reflect(self.left).distance(at(right))).fold(0.0, f64::max) / self.leg_length
    }

    fn is_hunched(&self, skeleton: &Skeleton) -> bool {
        let [thigh, knee, ankle] = self.legs[0].map(|joint| skeleton.position(joint));
        let trunk = skeleton.midpoint(self.upper_arms()) - skeleton.midpoint(self.thighs());
        angle_between(knee - thigh, ankle - knee) > 40f64.to_radians()
            || angle_between(trunk, DVec3::Y) > 20f64.to_radians()
    }
}

/// The nearest multiple of a right angle, if that is within some degrees.
pub(super) fn snap_to_quarter(radians: f64, within_degrees: f64) -> f64 {
    let quarter = (radians / FRAC_PI_2).round() * FRAC_PI_2;
    if (radians - quarter).abs() <= within_degrees.to_radians() { quarter } else { radians }
}
