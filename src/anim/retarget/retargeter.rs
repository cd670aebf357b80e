//! All that is known about one pair of rigs, and the way of a clip through it.

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Clip, NodeId, Scene};
use sinew_rig::matching::{BoneMap, Correspondence, JointMap, Purpose};

use super::bipeds::Bipeds;
use super::body::Body;
use super::frame::Frame;
use super::kinship::Kinship;
use super::plan::Plan;
use super::quality::ClipQuality;
use super::reaching::{self, Reacher, Stage};
use super::staging::Staging;
use super::timeline::Timeline;
use super::{RetargetOptions, bake, morphs, partial, report};

pub(super) struct Retargeter<'a> {
    pub(super) source: Body<'a>,
    pub(super) target: Body<'a>,
    pub(super) map: JointMap,
    pub(super) kinship: Kinship,
    pub(super) plan: Plan,
    pub(super) options: &'a RetargetOptions,
    /// The target's hips and all that hangs on them.
    pub(super) body_nodes: Vec<NodeId>,
    /// `None` unless both are whole humanoids.
    bipeds: Option<Bipeds>,
    reachers: Vec<Reacher>,
}

impl<'a> Retargeter<'a> {
    pub(super) fn new(
        source: &'a Scene,
        target: &'a Scene,
        map: Option<&BoneMap>,
        options: &'a RetargetOptions,
    ) -> Result<Self> {
        options.validate()?;
        let found = Correspondence::corrected(source, target, Purpose::Retarget, map)?;
        let kinship = Kinship::between(&found)?;
        let Correspondence { source, target, map, chains, left_out, rest_turns, .. } = found;
        let (source, target) = (Body::new(source, kinship.facing), Body::new(target, DQuat::IDENTITY));
        let body_nodes = target.subtree(kinship.hips[1]);

        let mut plan = Plan::new(&source, &target, &map, &kinship);
        chains.iter().for_each(|chain| plan.drive_chain(&source, &target, chain));
        plan.obey_map(&target, &map, &chains, &left_out);
        plan.turn_rests([&source, &target], &rest_turns);
        if options.no_rotation {
            plan.rest(body_nodes[1..].iter().copied());
        }

        let bipeds = kinship.figures.map(|figures| Bipeds::new([&source, &target], figures, &plan, &chains, options));
        let is_creature = kinship.figures.or(kinship.partial).is_none();
        let reaching = chains.iter().filter(|chain| {
            let is_solved = kinship.figures.is_some_and(|[_, figure]| figure.starts_limb(chain.joints[1][0]));
            !options.no_ik && !is_solved && chain.settings.ik.unwrap_or(is_creature && chain.is_leg())
        });
        let reachers = reaching.filter_map(|chain| Reacher::new(&source, &target, chain)).collect();
        Ok(Self { body_nodes, source, target, map, kinship, plan, options, bipeds, reachers })
    }

    pub(super) fn apply(&self, clip: &Clip) -> Result<Warned<(Clip, ClipQuality)>> {
        let mut timeline = Timeline::of(clip, self.source.places.len() + self.target.places.len())?;
        let motion = self.source.sample(clip, &timeline.times);
        timeline.is_loop = self.is_loop(&motion);
        let mut frames = match &self.bipeds {
            Some(bipeds) => bipeds.apply(self, &motion, &timeline),
            None => self.move_without_footwork(&motion, &timeline),
        };
        if self.options.no_root {
            frames.iter_mut().for_each(|frame| self.hold_root(frame));
        }
        let mut quality = ClipQuality::new(clip, report::unmapped(self, clip));
        match &self.bipeds {
            Some(bipeds) => quality.measure(bipeds, [&motion, &frames], &timeline),
            None => {
                quality.added_slide =
                    reaching::added_slide(&self.reachers, [&motion, &frames], self.kinship.scale, &timeline)
            }
        }
        quality.judge(self.options);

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

    /// How much longer the steps are to be than the legs would make them.
    pub(super) fn stride(&self) -> f64 {
        self.options.stride.unwrap_or(1.0) / if self.options.keep_distance { self.kinship.scale } else { 1.0 }
    }

    /// The rotation and root phases. `pivots` are the two joints of each rig whose midpoint the body moves by.
    pub(super) fn transfer(
        &self,
        plan: &Plan,
        staging: &Staging,
        pivots: [[NodeId; 2]; 2],
        motion: &[Frame],
    ) -> Vec<Frame> {
        let above_hips = self.target.skeleton.ancestors(self.kinship.hips[1]);
        let root = above_hips.filter(|&node| plan.drives[node].slides_like.is_some()).last();
        let rooted = root.filter(|_| staging.stride != 1.0).map(|root| (root, self.target.subtree(root)));
        let frames = motion.iter().map(|from| {
            let mut to = plan.transfer(&self.source, &self.target, staging.scale, from);
            if let Some((root, subtree)) = &rooted {
                let travel = (to.places[*root] - self.target.places[*root]).with_y(0.0);
                to.shift(subtree, travel * (staging.stride - 1.0));
            }
            to.shift(&self.body_nodes, staging.place(from.midpoint(pivots[0])) - to.midpoint(pivots[1]));
            to
        });
        frames.collect()
    }

    /// The IK phase for named chains.
    pub(super) fn reach(&self, staging: &Staging, motion: &[Frame], timeline: &Timeline, frames: &mut [Frame]) {
        let stage = Stage { motion, hips: self.kinship.hips[0], staging, timeline, locks_feet: self.options.lock_feet };
        reaching::solve(&self.reachers, &stage, frames);
    }

    fn move_without_footwork(&self, motion: &[Frame], timeline: &Timeline) -> Vec<Frame> {
        let (bodies, [from, to]) = ([&self.source, &self.target], self.kinship.hips);
        let mut staging = match self.kinship.partial {
            Some(figures) => partial::staging(bodies, figures, self.kinship.scale, motion),
            None => Staging::new(self.source.places[from], self.target.places[to], self.kinship.scale),
        };
        staging.stride = self.stride();
        let mut frames = self.transfer(&self.plan, &staging, [[from; 2], [to; 2]], motion);
        if let Some(figures) = self.kinship.partial {
            partial::float_hands(bodies, figures, motion, &mut frames);
        }
        self.reach(&staging, motion, timeline, &mut frames);
        frames
    }

    /// Takes the hips and all above them back to where they rest.
    fn hold_root(&self, frame: &mut Frame) {
        let hips = self.kinship.hips[1];
        let back: DVec3 = self.target.places[hips] - frame.places[hips];
        frame.places.iter_mut().for_each(|place| *place += back);
        let mut is_carried = vec![false; frame.places.len()];
        self.body_nodes.iter().for_each(|&node| is_carried[node] = true);
        let is_helper = |node: NodeId| self.target.skeleton.is_bone(node) && !self.target.skeleton.is_above(node, hips);
        for node in (0..is_carried.len()).filter(|&node| !is_carried[node] && !is_helper(node)) {
            (frame.places[node], frame.turns[node]) = (self.target.places[node], DQuat::IDENTITY);
        }
    }
}
