//! One rig's measurements in its reference pose.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Clip, NodeId, Pose, Role, Side};

use sinew_rig::matching::Rig;
use sinew_rig::matching::humanoid::{ARM, Humanoid, LEG};
use sinew_rig::matching::skeleton::{Skeleton, parents_first};

use super::frame::{Frame, angle_between, rotation_of};
use super::per_node::Slots;
use super::tracks;

/// In leg lengths. A reference pose that is more lopsided than this is a frame of an action.
const POSED_ASYMMETRY: f64 = 0.1;
/// In leg lengths. A modelled rig is symmetric, so more than this comes from an actor.
const CAPTURED_ASYMMETRY: f64 = 0.005;
/// A neutral pose may bend the knees to hint at the pole vector, but not this far.
const POSED_KNEE_DEGREES: f64 = 40.0;
/// A torso that slopes more than this is not in a neutral pose.
const POSED_LEAN_DEGREES: f64 = 20.0;
/// A measured facing this close to a world axis is meant to lie along it.
pub(crate) const FACING_SNAP_DEGREES: f64 = 20.0;
/// In leg lengths. A reference pose whose ankles are this high stands on a floor at height 0.
pub(crate) const GROUNDED_ANKLE_HEIGHTS: Range<f64> = 0.0..0.45;

/// A rig in its reference pose, rotated about the vertical so that source and target face the same way.
pub(crate) struct Body<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    pub(crate) humanoid: Humanoid,
    /// From the file's world space to the target's, in which everything here is.
    pub(crate) facing: DQuat,
    /// Per node, in the reference pose.
    pub(crate) positions: Vec<DVec3>,
    /// Per node, the rotation from its own axes to the world's in the reference pose.
    pub(crate) axes: Vec<DQuat>,
    /// Per node, its anatomical parent: the one in the file, or the joint that it belongs on.
    pub(crate) logical_parents: Vec<Option<NodeId>>,
    /// Every node, after its logical parent.
    pub(crate) order: Vec<NodeId>,
    /// The nodes that a solved frame holds.
    pub(crate) slots: Arc<Slots>,
}

impl<'a> Body<'a> {
    pub(crate) fn new(Rig { skeleton, humanoid }: Rig<'a>, facing: DQuat) -> Self {
        let positions = skeleton.reference_to_world.iter().map(|matrix| facing * matrix.translation).collect();
        let axes = skeleton.reference_to_world.iter().map(|&matrix| facing * rotation_of(matrix)).collect();
        let logical_parents = skeleton.carriers();
        let order = parents_first(&logical_parents);
        let slots = Arc::new(Slots::new(&order, |_| None));
        Self { skeleton, humanoid, facing, positions, axes, logical_parents, order, slots }
    }

    /// Makes a rider of every node that is not marked, and has nothing below it that is.
    pub(crate) fn leave_riders_out(&mut self, mut is_moving: Vec<bool>) {
        (0..is_moving.len()).for_each(|node| is_moving[node] |= self.parent(node) != self.logical_parents[node]);
        for node in (0..is_moving.len()).filter(|&node| is_moving[node]).collect::<Vec<_>>() {
            let mut above = vec![node];
            while let Some(node) = above.pop() {
                let parents = [self.parent(node), self.logical_parents[node]].into_iter().flatten();
                above.extend(parents.filter(|&parent| !std::mem::replace(&mut is_moving[parent], true)));
            }
        }
        self.slots = Arc::new(Slots::new(&self.order, |node| self.logical_parents[node].filter(|_| !is_moving[node])));
    }

    /// In the reference pose, the point that a solved frame has as the node's position.
    pub(crate) fn anchor(&self, node: NodeId) -> DVec3 {
        self.positions[self.slots.carrier(node)]
    }

    /// In the file.
    pub(crate) fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.skeleton.scene.nodes.get(node).map_or(Some(self.skeleton.real(node)), |node| node.parent)
    }

    pub(crate) fn parent_axes(&self, node: NodeId) -> DQuat {
        self.parent(node).map_or(self.facing, |parent| self.axes[parent])
    }

    pub(crate) fn parent_to_world(&self, node: NodeId) -> DAffine3 {
        self.parent(node).map_or(DAffine3::IDENTITY, |parent| self.skeleton.reference_to_world[parent])
    }

    pub(crate) fn offset(&self, from: NodeId, to: NodeId) -> DVec3 {
        self.positions[to] - self.positions[from]
    }

    pub(crate) fn midpoint(&self, [a, b]: [NodeId; 2]) -> DVec3 {
        self.positions[a].midpoint(self.positions[b])
    }

    /// A node and its logical descendants, helpers and meshes included.
    pub(crate) fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let mut is_inside = vec![false; self.positions.len()];
        for &node in &self.order {
            is_inside[node] =
                node == top || self.logical_parents[node].is_some_and(|logical_parent| is_inside[logical_parent]);
        }
        self.order.iter().copied().filter(|&node| is_inside[node]).collect()
    }

    /// The rig's frames at some times of one of its clips.
    /// The scale of the nodes in `unscaled` is left as it is in the reference pose.
    pub(crate) fn sample(&self, clip: &Clip, times: &[f64], unscaled: &[NodeId]) -> Vec<Frame> {
        let mut pose = self.skeleton.scene.rest_pose();
        let frames = times.iter().map(|&seconds| {
            pose.apply(clip, seconds);
            for &node in unscaled {
                pose.node_to_parent[node].scale = self.skeleton.reference.node_to_parent[node].scale;
            }
            self.frame_of(&pose)
        });
        frames.collect()
    }

    /// Only some nodes' positions at those times, which is much quicker than their frames.
    pub(crate) fn paths(&self, clip: &Clip, times: &[f64], nodes: &[NodeId]) -> Vec<Vec<DVec3>> {
        let real: Vec<_> = nodes.iter().map(|&node| self.skeleton.real(node)).collect();
        let world_to_node = |node: NodeId| self.skeleton.reference_to_world[node].inverse();
        let points = nodes.iter().zip(&real).map(|(&node, &real)| {
            if node == real { DVec3::ZERO } else { world_to_node(real).transform_point3(self.skeleton.position(node)) }
        });
        let paths = tracks::sample_world(self.skeleton.scene, clip, times, &real).into_iter().zip(points);
        paths
            .map(|(path, point)| path.iter().map(|to_world| self.facing * to_world.transform_point3(point)).collect())
            .collect()
    }

    /// The reference pose as a solved frame has it.
    pub(crate) fn anchored_frame(&self) -> Frame {
        Frame::of(
            vec![DQuat::IDENTITY; self.positions.len()],
            (0..self.positions.len()).map(|node| self.anchor(node)).collect(),
        )
    }

    pub(crate) fn reference_frame(&self) -> Frame {
        self.frame_of(&self.skeleton.reference)
    }

    pub(super) fn frame_of(&self, pose: &Pose) -> Frame {
        let mut rotations = Vec::<DQuat>::with_capacity(self.positions.len());
        for (node, local) in pose.node_to_parent.iter().enumerate() {
            let local_delta =
                local.rotation.as_dquat() * self.skeleton.reference.node_to_parent[node].rotation.as_dquat().inverse();
            let (parent_rotation, axes) =
                (self.parent(node).map_or(DQuat::IDENTITY, |p| rotations[p]), self.parent_axes(node));
            rotations.push((parent_rotation * axes * local_delta * axes.inverse()).normalize());
        }
        let node_to_world = self.skeleton.scene.node_to_world(pose);
        let mut positions: Vec<_> = node_to_world.iter().map(|matrix| self.facing * matrix.translation).collect();
        for stand_in in positions.len()..self.positions.len() {
            let joint = self.skeleton.real(stand_in);
            positions.push(positions[joint] + rotations[joint] * self.offset(joint, stand_in));
            rotations.push(rotations[joint]);
        }
        Frame::of(rotations, positions)
    }
}

/// The joints and measures that every whole humanoid has. Pairs are left, then right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Biped {
    pub(crate) hips: NodeId,
    pub(crate) head: NodeId,
    pub(crate) arms: [[NodeId; 3]; 2],
    pub(crate) legs: [[NodeId; 3]; 2],
    /// Thigh and shin, as a mean of both sides.
    pub(crate) leg_length: f64,
    /// In the file's world, and horizontal.
    pub(crate) left: DVec3,
    /// Whether the reference pose is a frame of some action rather than a neutral stance.
    pub(crate) is_posed: bool,
}

impl Biped {
    pub(crate) fn of(Rig { skeleton, humanoid }: &Rig) -> Option<Self> {
        let both = |roles| Some([humanoid.limb(roles, Side::Left)?, humanoid.limb(roles, Side::Right)?]);
        let (arms, legs) = (both(ARM)?, both(LEG)?);
        let length = |[a, b, c]: [NodeId; 3]| skeleton.distance(a, b) + skeleton.distance(b, c);
        let across = |limbs: [[NodeId; 3]; 2]| skeleton.position(limbs[0][0]) - skeleton.position(limbs[1][0]);
        let mut biped = Self {
            hips: humanoid.get(Role::Hips)?,
            head: humanoid.get(Role::Head)?,
            arms,
            legs,
            leg_length: (length(legs[0]) + length(legs[1])) / 2.0,
            left: (across(arms) + across(legs)).with_y(0.0).normalize_or(DVec3::X),
            is_posed: false,
        };
        let asymmetry = biped.asymmetry(skeleton);
        // The ends of stiff legs are estimates, and tell nothing of the pose.
        biped.is_posed =
            !skeleton.is_stand_in(legs[0][1]) && (asymmetry > POSED_ASYMMETRY || biped.is_hunched(skeleton));
        // An actor never stands quite square, but a capture is meant to face along an axis.
        let is_captured = biped.is_posed || asymmetry > CAPTURED_ASYMMETRY;
        let heading =
            snap_to_right_angle(biped.left.z.atan2(biped.left.x), if is_captured { FACING_SNAP_DEGREES } else { 0.0 });
        biped.left = DVec3::new(heading.cos(), 0.0, heading.sin());
        Some(biped)
    }

    pub(crate) fn thighs(&self) -> [NodeId; 2] {
        self.legs.map(|leg| leg[0])
    }

    pub(crate) fn starts_limb(&self, joint: NodeId) -> bool {
        self.thighs().contains(&joint) || self.upper_arms().contains(&joint)
    }

    pub(crate) fn upper_arms(&self) -> [NodeId; 2] {
        self.arms.map(|arm| arm[0])
    }

    /// The largest distance of a limb joint from the mirror image of its opposite, in leg lengths.
    fn asymmetry(&self, skeleton: &Skeleton) -> f64 {
        let centre = skeleton.midpoint(self.thighs());
        let at = |joint: NodeId| skeleton.position(joint) - centre;
        let pairs = [self.arms, self.legs].into_iter().flat_map(|[left, right]| left.into_iter().zip(right));
        pairs.map(|(left, right)| at(left).reflect(self.left).distance(at(right))).fold(0.0, f64::max) / self.leg_length
    }

    fn is_hunched(&self, skeleton: &Skeleton) -> bool {
        let [thigh, knee, ankle] = self.legs[0].map(|joint| skeleton.position(joint));
        let torso = skeleton.midpoint(self.upper_arms()) - skeleton.midpoint(self.thighs());
        angle_between(knee - thigh, ankle - knee) > POSED_KNEE_DEGREES.to_radians()
            || angle_between(torso, DVec3::Y) > POSED_LEAN_DEGREES.to_radians()
    }
}

/// The nearest multiple of a right angle, if that is within some degrees.
pub(crate) fn snap_to_right_angle(radians: f64, within_degrees: f64) -> f64 {
    let quarter = (radians / FRAC_PI_2).round() * FRAC_PI_2;
    if (radians - quarter).abs() <= within_degrees.to_radians() { quarter } else { radians }
}
