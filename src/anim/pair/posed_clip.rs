//! A clip sampled to frames in the scene's space, so that it can be edited and baked again.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::diagnostic::Result;

use sinew_core::model::{Clip, NodeId};
use sinew_formats::pair::{Placement, RootPath};

use super::body_info::{BipedLimbs, BodyInfo};
use super::reference::placement_of;
use crate::kinematics::frame::Frame;
use crate::kinematics::rebake::rebake;
use crate::kinematics::timeline::Timeline;
use crate::motion;

/// In keys a second. A root path is smooth, so it needs no more, whatever the clip's rate.
const ROOT_PATH_RATE: f64 = 30.0;
/// In keys. A duration that is this little over a whole number of them is so by rounding, and gets no more.
const KEY_TOLERANCE: f64 = 0.01;

#[derive(Clone)]
pub(super) struct PosedClip<'a> {
    pub(super) body_info: Rc<BodyInfo<'a>>,
    /// As it was before any change.
    clip: Clip,
    pub(super) clip_to_scene: Placement,
    pub(super) frames: Vec<Frame>,
    /// Per foot and frame, whether it takes a step that the clip does not have.
    pub(super) is_stepping: [Vec<bool>; 2],
}

impl<'a> PosedClip<'a> {
    /// With its clip's space at the scene's origin. A clip that is shorter than the timeline holds its last pose.
    pub(super) fn new(body_info: Rc<BodyInfo<'a>>, clip: Clip, timeline: &Timeline) -> Self {
        let (frames, is_stepping) =
            (body_info.body.sample(&clip, &timeline.times, &[]), [0, 1].map(|_| vec![false; timeline.len()]));
        Self { body_info, clip, clip_to_scene: Placement::IDENTITY, frames, is_stepping }
    }

    pub(super) fn limbs(&self) -> Option<&BipedLimbs> {
        self.body_info.limbs.as_ref()
    }

    pub(super) fn position(&self, frame: usize, node: NodeId) -> DVec3 {
        self.frames[frame].positions[node]
    }

    pub(super) fn path_of(&self, node: NodeId) -> Vec<DVec3> {
        self.frames.iter().map(|frame| frame.positions[node]).collect()
    }

    /// The point that retargeting moves a humanoid by, or the middle of the joints of anything else.
    pub(super) fn centre(&self, frame: usize) -> DVec3 {
        let thighs = self.limbs().map(|limbs| limbs.biped.thighs());
        let nodes = thighs.as_ref().map_or(&self.body_info.movable_nodes[..], |thighs| thighs);
        nodes.iter().map(|&node| self.position(frame, node)).sum::<DVec3>() / nodes.len().max(1) as f64
    }

    /// Moves the clip's space, and so every frame. The clip itself does not change.
    pub(super) fn relocate(&mut self, by: Placement) {
        self.clip_to_scene = by * self.clip_to_scene;
        let nodes = 0..self.body_info.body.positions.len();
        self.frames
            .iter_mut()
            .for_each(|frame| frame.transform(nodes.clone(), DQuat::from_rotation_y(by.yaw), by.position));
    }

    /// Moves the body within its clip, feet and all.
    pub(super) fn transform_body(&mut self, frame: usize, by: Placement) {
        self.frames[frame].transform(
            self.body_info.movable_nodes.iter().copied(),
            DQuat::from_rotation_y(by.yaw),
            by.position,
        );
    }

    pub(super) fn bake(&self, timeline: &Timeline) -> Clip {
        rebake(&self.body_info.body, &self.clip, (&self.frames, self.clip_to_scene.inverse().to_daffine()), timeline)
    }

    /// The root's trajectory in the space of a clip for this body, up to a time.
    pub(super) fn root_path(&self, clip: &Clip, duration: f64) -> Result<RootPath> {
        let steps = (duration * ROOT_PATH_RATE - KEY_TOLERANCE).ceil().max(f64::from(duration > 0.0));
        let times: Vec<_> = (0..=steps as usize).map(|key| duration * key as f64 / steps.max(1.0)).collect();
        let matrices =
            (!self.body_info.is_prop).then(|| motion::root_to_world(self.body_info.body.skeleton.scene, clip, &times));
        let facing = Placement { position: DVec3::ZERO, yaw: self.body_info.heading };
        let keys =
            matrices.flatten().unwrap_or(vec![DAffine3::IDENTITY]).into_iter().map(|it| placement_of(it) * facing);
        Ok(RootPath::new(duration, keys.collect())?)
    }
}
