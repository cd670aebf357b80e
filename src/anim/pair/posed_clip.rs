//! A clip sampled to scene-space matrices on every frame, so that it can be edited and baked again.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::diagnostic::Result;
use sinew_core::geometry::two_bone;
use sinew_core::model::{Clip, NodeId, Scene};
use sinew_formats::pair::{Placement, RootPath};

use super::body_info::{BipedLimbs, BodyInfo, IkLimb};
use super::reference::placement_of;
use crate::kinematics::timeline::Timeline;
use crate::motion::{self, tracks};

/// In keys a second. A root path is smooth, so it needs no more, whatever the clip's rate.
const ROOT_PATH_RATE: f64 = 30.0;
/// In keys. A duration that is this little over a whole number of them is so by rounding, and gets no more.
const KEY_TOLERANCE: f64 = 0.01;
/// In metres. A limb this close to its goal is left alone, and keeps its original keys.
const GOAL_TOLERANCE: f64 = 1e-6;
/// A local matrix that is this close to the clip's in every element has changed only by rounding.
const CHANGE_TOLERANCE: f64 = 1e-5;
/// The weight of a limb's present bend in its pole vector. An offset of 2% of its length equals the reference pose's
/// pole.
const BEND_POLE_WEIGHT: f64 = 50.0;

#[derive(Clone)]
pub(super) struct PosedClip<'a> {
    pub(super) scene: &'a Scene,
    pub(super) body_info: Rc<BodyInfo>,
    /// As it was before any change.
    clip: Clip,
    pub(super) clip_to_scene: Placement,
    /// Per frame and node, `node_to_scene`.
    pub(super) frames: Vec<Vec<DAffine3>>,
    /// Per foot and frame, whether it takes a step that the clip does not have.
    pub(super) is_stepping: [Vec<bool>; 2],
}

impl<'a> PosedClip<'a> {
    /// With its clip's space at the scene's origin. A clip that is shorter than the timeline holds its last pose.
    pub(super) fn new(scene: &'a Scene, body_info: Rc<BodyInfo>, clip: Clip, timeline: &Timeline) -> Self {
        let mut pose = scene.rest_pose();
        let frames = timeline.times.iter().map(|&seconds| {
            pose.apply(&clip, seconds);
            scene.node_to_world(&pose)
        });
        let (frames, is_stepping) = (frames.collect(), [0, 1].map(|_| vec![false; timeline.len()]));
        Self { scene, body_info, clip, clip_to_scene: Placement::IDENTITY, frames, is_stepping }
    }

    pub(super) fn limbs(&self) -> Option<&BipedLimbs> {
        self.body_info.limbs.as_ref()
    }

    pub(super) fn position(&self, frame: usize, node: NodeId) -> DVec3 {
        self.frames[frame][node].translation
    }

    pub(super) fn path_of(&self, node: NodeId) -> Vec<DVec3> {
        self.frames.iter().map(|frame| frame[node].translation).collect()
    }

    /// The point that retargeting moves a humanoid by, or the middle of the joints of anything else.
    pub(super) fn centre(&self, frame: usize) -> DVec3 {
        let thighs = self.limbs().map(|limbs| limbs.biped.thighs());
        let nodes = thighs.as_ref().map_or(&self.body_info.movable_nodes[..], |thighs| thighs);
        nodes.iter().map(|&node| self.position(frame, node)).sum::<DVec3>() / nodes.len().max(1) as f64
    }

    /// Moves the clip's space, and so every frame. The clip itself does not change.
    pub(super) fn relocate(&mut self, by: Placement) {
        let matrix = by.to_daffine();
        self.clip_to_scene = by * self.clip_to_scene;
        self.frames.iter_mut().flatten().for_each(|node_to_scene| *node_to_scene = matrix * *node_to_scene);
    }

    /// Moves the body within its clip, feet and all.
    pub(super) fn transform_body(&mut self, frame: usize, by: Placement) {
        let body_info = Rc::clone(&self.body_info);
        self.transform(frame, &body_info.movable_nodes, by.to_daffine());
    }

    pub(super) fn transform(&mut self, frame: usize, nodes: &[NodeId], by: DAffine3) {
        let node_to_scene = &mut self.frames[frame];
        nodes.iter().for_each(|&node| node_to_scene[node] = by * node_to_scene[node]);
    }

    /// How far a limb may be asked to reach: a fraction of its length, or as far as it does already.
    pub(super) fn max_reach(&self, frame: usize, limb: &IkLimb, max_extension: f64) -> f64 {
        let [top, middle, end] = limb.joints.map(|joint| self.position(frame, joint));
        top.distance(end).max(max_extension * (top.distance(middle) + middle.distance(end)))
    }

    /// Two-bone IK: brings a limb's end to a goal, or as near as it gets, and changes its world rotation by `rotation`.
    pub(super) fn solve_limb(&mut self, frame: usize, limb: &IkLimb, goal: DVec3, rotation: DQuat) {
        let positions @ [top, middle, end] = limb.joints.map(|joint| self.position(frame, joint));
        if end.distance(goal) < GOAL_TOLERANCE && rotation.is_near_identity() {
            return;
        }
        // A limb that is clearly bent keeps its plane, whatever the reference pose suggests.
        let reference_pole = self.frames[frame][limb.joints[0]].transform_vector3(limb.pole).normalize_or_zero();
        let bent = (middle - top).reject_from_normalized((end - top).normalize_or_zero()) / limb.length;
        let rotations = two_bone::solve(positions, goal, reference_pole + BEND_POLE_WEIGHT * bent);
        let restore = rotation * (rotations.lower * rotations.upper).inverse();
        for ((joint, nodes), rotation) in
            limb.joints.into_iter().zip(&limb.subtrees).zip([rotations.upper, rotations.lower, restore])
        {
            self.rotate(frame, nodes, joint, rotation);
        }
    }

    pub(super) fn rotate(&mut self, frame: usize, nodes: &[NodeId], pivot_node: NodeId, rotation: DQuat) {
        let pivot = self.position(frame, pivot_node);
        self.transform(frame, nodes, DAffine3::from_rotation_translation(rotation, pivot - rotation * pivot));
    }

    /// The clip, with new tracks for the nodes whose local transforms have changed.
    pub(super) fn bake(&self, timeline: &Timeline) -> Clip {
        let (nodes, scene_to_clip) = (&self.scene.nodes, self.clip_to_scene.inverse().to_daffine());
        let node_to_parent = |frame: &[DAffine3], node: NodeId| {
            nodes[node].parent.map_or(scene_to_clip, |parent| frame[parent].inverse()) * frame[node]
        };
        let (mut pose, mut is_changed) = (self.scene.rest_pose(), vec![false; nodes.len()]);
        for (frame, &seconds) in self.frames.iter().zip(&timeline.times) {
            pose.apply(&self.clip, seconds);
            for (node, is_changed) in is_changed.iter_mut().enumerate().filter(|(_, is_changed)| !**is_changed) {
                let now = node_to_parent(frame, node);
                *is_changed =
                    now.is_finite() && !now.abs_diff_eq(pose.node_to_parent[node].to_daffine(), CHANGE_TOLERANCE);
            }
        }
        let mut clip = self.clip.clone();
        for node in (0..nodes.len()).filter(|&node| is_changed[node]) {
            let samples = self.frames.iter().map(|frame| node_to_parent(frame, node));
            tracks::set_samples(self.scene, &mut clip, node, &timeline.times, samples);
            (clip.frame_rate, clip.duration) = (timeline.rate, timeline.times[timeline.len() - 1]);
        }
        clip
    }

    /// The root's trajectory in the space of a clip for this body, up to a time.
    pub(super) fn root_path(&self, clip: &Clip, duration: f64) -> Result<RootPath> {
        let steps = (duration * ROOT_PATH_RATE - KEY_TOLERANCE).ceil().max(f64::from(duration > 0.0));
        let times: Vec<_> = (0..=steps as usize).map(|key| duration * key as f64 / steps.max(1.0)).collect();
        let matrices = (!self.body_info.is_prop).then(|| motion::root_to_world(self.scene, clip, &times));
        let facing = Placement { position: DVec3::ZERO, yaw: self.body_info.heading };
        let keys =
            matrices.flatten().unwrap_or(vec![DAffine3::IDENTITY]).into_iter().map(|it| placement_of(it) * facing);
        Ok(RootPath::new(duration, keys.collect())?)
    }
}
