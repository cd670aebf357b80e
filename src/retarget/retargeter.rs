//! All that is known about one pair of rigs, and the way of a clip through it.

use glam::DQuat;

use super::bipeds::Bipeds;
use super::body::Body;
use super::frame::Frame;
use super::kinship::Kinship;
use super::plan::Plan;
use super::report::ClipQuality;
use super::staging::Staging;
use super::timeline::Timeline;
use super::{RetargetOptions, bake, morphs};
use crate::diagnostic::{Result, Warned};
use crate::matching::{self, JointMap, Purpose, Rig};
use crate::model::{Clip, NodeId, Scene};

pub(super) struct Retargeter<'a> {
    pub(super) source: Body<'a>,
    pub(super) target: Body<'a>,
    pub(super) map: JointMap,
    pub(super) kinship: Kinship,
    pub(super) plan: Plan,
    /// The target's hips and all that hangs on them.
    pub(super) body_nodes: Vec<NodeId>,
    /// `None` for creatures.
    bipeds: Option<Bipeds>,
}

impl<'a> Retargeter<'a> {
    pub(super) fn new(source: &'a Scene, target: &'a Scene) -> Result<Self> {
        let (source, target) = (Rig::of(source), Rig::of(target));
        let map = matching::match_rigs(&source, &target, Purpose::Retarget);
        let kinship = Kinship::between(&source, &target, &map)?;
        let (source, target) = (Body::new(source, kinship.facing), Body::new(target, DQuat::IDENTITY));
        let plan = Plan::new(&source, &target, &map, &kinship);
        let bipeds = kinship.figures.map(|figures| Bipeds::new(&source, &target, figures, &plan));
        Ok(Self { body_nodes: target.subtree(kinship.hips[1]), source, target, map, kinship, plan, bipeds })
    }

    pub(super) fn apply(&self, clip: &Clip, options: &RetargetOptions) -> Result<Warned<(Clip, ClipQuality)>> {
        let mut timeline = Timeline::of(clip, self.source.places.len() + self.target.places.len())?;
        let motion = self.source.sample(clip, &timeline.times);
        timeline.is_loop = self.is_loop(&motion);
        let frames = match &self.bipeds {
            Some(bipeds) => bipeds.apply(self, &motion, &timeline, options),
            None => self.move_creature(&motion),
        };
        let mut quality = ClipQuality::new(clip);
        if let Some(bipeds) = &self.bipeds {
            quality.measure(bipeds, [&motion, &frames], &timeline);
        }

        let mut warnings = Vec::new();
        let mut result = Clip::new(&clip.name, timeline.rate, clip.start, clip.duration);
        result.tracks = bake::tracks(&self.target, self.kinship.hips[1], &timeline.times, &frames);
        let [source, target] = [&self.source, &self.target].map(|body| body.skeleton.scene);
        result.tracks.extend(morphs::tracks(source, clip, target, &timeline.times, &mut warnings));
        (result.curves, result.events, result.extras) = (clip.curves.clone(), clip.events.clone(), clip.extras.clone());
        Ok(Warned { value: (result, quality), warnings })
    }

    fn is_loop(&self, motion: &[Frame]) -> bool {
        let [first, .., last] = motion else { return false };
        self.map.matches.iter().all(|pair| first.turns[pair.from].angle_between(last.turns[pair.from]) < 0.05)
    }

    /// The rotation and root phases. `pivots` are the two joints of each rig whose midpoint the body moves by.
    pub(super) fn transfer(
        &self,
        plan: &Plan,
        staging: &Staging,
        pivots: [[NodeId; 2]; 2],
        motion: &[Frame],
    ) -> Vec<Frame> {
        let frames = motion.iter().map(|from| {
            let mut to = plan.transfer(&self.source, &self.target, staging.scale, from);
            to.shift(&self.body_nodes, staging.place(from.midpoint(pivots[0])) - to.midpoint(pivots[1]));
            to
        });
        frames.collect()
    }

    fn move_creature(&self, motion: &[Frame]) -> Vec<Frame> {
        let [from, to] = self.kinship.hips;
        let (source_origin, target_origin) = (self.source.places[from], self.target.places[to]);
        let staging = Staging { source_origin, target_origin, scale: self.kinship.scale };
        self.transfer(&self.plan, &staging, [[from; 2], [to; 2]], motion)
    }
}
