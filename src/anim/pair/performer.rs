//! A body that plays a clip in the scene, with every frame laid out so that it can be changed.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::diagnostic::Result;
use sinew_core::geometry::two_bone;
use sinew_core::model::{Clip, NodeId, Scene};
use sinew_formats::pair::{Placement, RootPath};

use super::physique::{Biped, Limb, Physique};
use super::reference::placement_of;
use crate::motion::{self, tracks};
use crate::retarget::timeline::Timeline;

/// Keys a second in a root path, whose steps are smooth.
const PATH_RATE: f64 = 30.0;

#[derive(Clone)]
pub(super) struct Performer<'a> {
    pub(super) scene: &'a Scene,
    pub(super) physique: Rc<Physique>,
    /// As it was before any change.
    clip: Clip,
    pub(super) clip_to_scene: Placement,
    /// Per frame and node, the matrix to the scene.
    pub(super) frames: Vec<Vec<DAffine3>>,
    /// Per foot and frame, whether it takes a step that the clip does not have.
    pub(super) is_stepping: [Vec<bool>; 2],
}

impl<'a> Performer<'a> {
    /// With its clip's space at the scene's origin. A clip that is shorter than the timeline holds its last pose.
    pub(super) fn new(scene: &'a Scene, physique: Rc<Physique>, clip: Clip, timeline: &Timeline) -> Self {
        let mut pose = scene.rest_pose();
        let frames = timeline.times.iter().map(|&seconds| {
            pose.apply(&clip, seconds);
            scene.node_to_world(&pose)
        });
        let (frames, is_stepping) = (frames.collect(), [0, 1].map(|_| vec![false; timeline.len()]));
        Self { scene, physique, clip, clip_to_scene: Placement::IDENTITY, frames, is_stepping }
    }

    pub(super) fn biped(&self) -> Option<&Biped> {
        self.physique.biped.as_ref()
    }

    pub(super) fn at(&self, frame: usize, node: NodeId) -> DVec3 {
        self.frames[frame][node].translation
    }

    pub(super) fn path_of(&self, node: NodeId) -> Vec<DVec3> {
        self.frames.iter().map(|frame| frame[node].translation).collect()
    }

    /// The point that retargeting moves a humanoid by, or the middle of the joints of anything else.
    pub(super) fn centre(&self, frame: usize) -> DVec3 {
        let thighs = self.biped().map(|biped| biped.figure.thighs());
        let nodes = thighs.as_ref().map_or(&self.physique.carried[..], |thighs| thighs);
        nodes.iter().map(|&node| self.at(frame, node)).sum::<DVec3>() / nodes.len().max(1) as f64
    }

    /// Moves the clip's space, and so the whole performance. The clip itself does not change.
    pub(super) fn relocate(&mut self, by: Placement) {
        let matrix = by.to_daffine();
        self.clip_to_scene = by * self.clip_to_scene;
        self.frames.iter_mut().flatten().for_each(|node_to_scene| *node_to_scene = matrix * *node_to_scene);
    }

    /// Moves the body within its clip, feet and all.
    pub(super) fn carry(&mut self, frame: usize, by: Placement) {
        let physique = Rc::clone(&self.physique);
        self.transform(frame, &physique.carried, by.to_daffine());
    }

    pub(super) fn transform(&mut self, frame: usize, nodes: &[NodeId], by: DAffine3) {
        let node_to_scene = &mut self.frames[frame];
        nodes.iter().for_each(|&node| node_to_scene[node] = by * node_to_scene[node]);
    }

    /// How far a limb may be asked to reach: a share of its length, or as far as it does already.
    pub(super) fn reach_of(&self, frame: usize, limb: &Limb, share: f64) -> f64 {
        let [top, middle, end] = limb.joints.map(|joint| self.at(frame, joint));
        top.distance(end).max(share * (top.distance(middle) + middle.distance(end)))
    }

    /// Brings a limb's end to a goal, or as near as it gets, and turns the end by `turn` from how it was.
    pub(super) fn bend(&mut self, frame: usize, limb: &Limb, goal: DVec3, turn: DQuat) {
        let places @ [top, middle, end] = limb.joints.map(|joint| self.at(frame, joint));
        if end.distance(goal) < 1e-6 && turn.is_near_identity() {
            return;
        }
        // A limb that is clearly bent keeps its plane, whatever the reference pose suggests.
        let natural = self.frames[frame][limb.joints[0]].transform_vector3(limb.bend).normalize_or_zero();
        let bent = (middle - top).reject_from_normalized((end - top).normalize_or_zero()) / limb.length;
        let turns = two_bone::reach(places, goal, natural + 50.0 * bent);
        let restore = turn * (turns.lower * turns.upper).inverse();
        for ((joint, nodes), turn) in
            limb.joints.into_iter().zip(&limb.subtrees).zip([turns.upper, turns.lower, restore])
        {
            self.rotate(frame, nodes, joint, turn);
        }
    }

    pub(super) fn rotate(&mut self, frame: usize, nodes: &[NodeId], about: NodeId, turn: DQuat) {
        let pivot = self.at(frame, about);
        self.transform(frame, nodes, DAffine3::from_rotation_translation(turn, pivot - turn * pivot));
    }

    /// The clip, with new tracks for the nodes that have been moved on their parents.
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
                *is_changed = now.is_finite() && !now.abs_diff_eq(pose.node_to_parent[node].to_daffine(), 1e-5);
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

    /// The way that the root takes through the space of a clip for this body, up to a time.
    pub(super) fn root_path(&self, clip: &Clip, duration: f64) -> Result<RootPath> {
        let steps = (duration * PATH_RATE - 0.01).ceil().max(f64::from(duration > 0.0));
        let times: Vec<_> = (0..=steps as usize).map(|key| duration * key as f64 / steps.max(1.0)).collect();
        let matrices = (!self.physique.is_prop).then(|| motion::root_to_world(self.scene, clip, &times));
        let facing = Placement { position: DVec3::ZERO, yaw: self.physique.heading };
        let keys =
            matrices.flatten().unwrap_or(vec![DAffine3::IDENTITY]).into_iter().map(|it| placement_of(it) * facing);
        Ok(RootPath::new(duration, keys.collect())?)
    }
}
