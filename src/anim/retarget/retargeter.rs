//! The study of one pair of rigs, and the phases that a clip goes through.

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::model::{Clip, NodeId, Scene, Track};
use sinew_core::parallel::{Parallel, join};
use sinew_rig::matching::{BoneMap, Correspondence, JointMap, Purpose};

use sinew_rig::matching::anatomy::up_axis::UpAxis;
use sinew_rig::verdict::{Fault, SkinGraph, body_faults, stray_surfaces};

use super::bake::Baker;
use super::biped_solver::{BipedSolver, Calibration, Seam};
use super::chain_ik::{self, ChainIk, ChainIkInput};
use super::helpers::HelperBones;
use super::metrics::Metrics;
use super::plan::RotationDrive;
use super::plan::{Drive, Plan};
use super::quality::ClipQuality;
use super::rig_pair::RigPair;
use super::source_clip::SourceClip;
use super::source_to_target::SourceToTarget;
use super::{RetargetOptions, RetargetReport, Retargeted, morphs, partial, report, scale_keys, verdict};
use crate::kinematics::body::Body;
use crate::kinematics::frame::Frame;
use crate::kinematics::timeline::Timeline;
use sinew_rig::matching::humanoid::TrunkChain;

pub(crate) struct Retargeter<'a> {
    pub(super) source: Body<'a>,
    pub(super) target: Body<'a>,
    pub(super) map: JointMap,
    pub(super) rig_pair: RigPair,
    pub(super) plan: Plan,
    pub(super) options: &'a RetargetOptions,
    /// The subtree of the target's hips.
    pub(super) body_nodes: Vec<NodeId>,
    /// `None` unless both are whole humanoids.
    pub(super) biped_solver: Option<BipedSolver>,
    ik_chains: Vec<ChainIk>,
    /// `None` if the source's clips plainly have Y up.
    pub(super) up_axis: Option<UpAxis>,
    /// What is wrong with the two rigs, and what had to be assumed of them.
    faults: Vec<Fault>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Retargeter<'a> {
    pub(crate) fn new(
        source: &'a Scene,
        target: &'a Scene,
        map: Option<&BoneMap>,
        options: &'a RetargetOptions,
    ) -> Result<Self> {
        options.validate()?;
        let mut found = Correspondence::corrected(source, target, Purpose::Retarget, map)?;
        let mut warnings = Vec::new();
        for (rig, which) in [(&mut found.source, "source"), (&mut found.target, "target")] {
            warnings.extend(rig.skeleton.others.choice(which)?);
            warnings.extend(report::reading_warnings(rig, which));
            rig.add_stand_ins();
        }
        let rig_pair = RigPair::between(&found)?;
        let mut is_matched = vec![false; found.target.skeleton.parent.len()];
        found.map.matches.iter().for_each(|pair| is_matched[pair.to] = true);
        // Between two skeletons, what carries the hips has no motion that it must keep.
        let above_hips = found.target.skeleton.ancestors(rig_pair.hips[1]);
        above_hips.filter(|_| !rig_pair.same_skeleton).for_each(|above| is_matched[above] = false);
        found.target.attach_followers(rig_pair.hips[1], &is_matched);
        let judged =
            [(&found.source, "source"), (&found.target, "target")].into_iter().filter(|_| !rig_pair.same_skeleton);
        let faults = judged
            .flat_map(|(rig, which)| body_faults(rig).into_iter().map(move |fault| fault.of_rig(which)))
            .chain(stray_surfaces(&found.target, &is_matched))
            .collect();
        let up_axis = UpAxis::of(&found.source);
        let Correspondence { source, target, map, chains, left_out, rest_rotations, .. } = found;
        let (source, mut target) = (Body::new(source, rig_pair.facing), Body::new(target, DQuat::IDENTITY));
        let body_nodes = target.subtree(rig_pair.hips[1]);

        let mut plan = Plan::new(&source, &target, &map, &rig_pair);
        chains.iter().for_each(|chain| plan.drive_chain(&source, &target, chain));
        plan.apply_bone_map(&target, &map, &chains, &left_out);
        plan.apply_rest_corrections([&source, &target], &rest_rotations);
        if options.no_rotation {
            plan.rest(body_nodes[1..].iter().copied());
        }

        let helpers = rig_pair.bipeds.map(|[_, biped]| HelperBones::of(&target, &biped, &plan));
        let chained = chains.iter().flat_map(|chain| chain.joints[1].iter().copied());
        let moved = helpers.iter().flat_map(|helpers| helpers.nodes(&target)).chain(chained).chain([rig_pair.hips[1]]);
        target.leave_riders_out(moving_nodes(&target, &plan, moved.collect()));
        let biped_solver = rig_pair
            .bipeds
            .zip(helpers)
            .map(|(bipeds, helpers)| BipedSolver::new([&source, &target], bipeds, helpers, &chains, options));
        let is_creature = rig_pair.bipeds.or(rig_pair.partial).is_none();
        let with_ik = chains.iter().filter(|chain| {
            let is_solved = rig_pair.bipeds.is_some_and(|[_, biped]| biped.starts_limb(chain.joints[1][0]));
            !options.no_ik && !is_solved && chain.settings.ik.unwrap_or(is_creature && chain.is_leg())
        });
        let ik_chains = with_ik.filter_map(|chain| ChainIk::new(&source, &target, chain)).collect();
        Ok(Self {
            body_nodes,
            source,
            target,
            map,
            rig_pair,
            plan,
            options,
            biped_solver,
            ik_chains,
            up_axis,
            faults,
            warnings,
        })
    }

    /// Retargets every clip of the source.
    pub(crate) fn run(&self) -> Result<Warned<Retargeted>> {
        let mut report = RetargetReport::of(self);
        report.faults = self.faults.iter().cloned().chain(verdict::undriven(self)).collect();
        if let Some(UpAxis::Other(axis)) = self.up_axis {
            report.faults.push(verdict::lying(self, axis));
        }
        verdict::require_unbroken(self, &report.faults)?;
        let skin = SkinGraph::of(&self.target.skeleton);
        let results: Vec<_> = self.source.skeleton.scene.clips.iter().par_map(|clip| self.apply(clip, &skin));
        let mut warnings = self.warnings.clone();
        warnings.extend(self.up_axis.filter(|it| matches!(it, UpAxis::Doubtful(_))).map(UpAxis::warning));
        warnings.extend(report::rig_warnings(self));
        let mut clips = Vec::new();
        for result in results {
            let (clip, quality, mut faults) = result?.drain_into(&mut warnings);
            let is_known = |new: &Fault| {
                report.faults.iter().any(|it| (it.code, &it.bone) == (new.code, &new.bone) && it.broken >= new.broken)
            };
            faults.retain(|fault| !is_known(fault));
            report.faults.extend(faults);
            clips.push(clip);
            report.clips.push(quality);
        }
        verdict::require_unbroken(self, &report.faults)?;
        warnings.extend(report.faults.iter().map(Fault::warning));
        warnings.extend(report::dropped_motion(self));
        Ok(Warned { value: Retargeted { clips, report }, warnings })
    }

    /// Finds the source's floor and how its feet lie.
    pub(super) fn calibrate(&self, source_frames: &[Frame], timeline: &Timeline) -> Calibration {
        match &self.biped_solver {
            Some(biped_solver) => biped_solver.calibrate(self, source_frames, timeline),
            None => Calibration::new(self.plan.clone(), self.source_to_target(source_frames)),
        }
    }

    fn apply(&self, clip: &Clip, skin: &SkinGraph) -> Result<Warned<(Clip, ClipQuality, Vec<Fault>)>> {
        let mut source_clip = SourceClip::of(self, clip)?;
        let is_capture =
            self.source.skeleton.scene.source_space.is_capture && !self.copies_exactly() && !self.options.no_ik;
        let mut warnings = Vec::from_iter(is_capture.then(|| source_clip.remove_drift()).flatten());
        let (tracks, metrics) = self.solve(&source_clip);
        let mut quality = ClipQuality::new(clip, report::unmapped(self, clip));
        metrics.write_to(&mut quality);
        quality.flag_excesses(self.options);

        let timeline = &source_clip.timeline;
        let mut result = clip.blank_at_rate(timeline.rate).with_tracks(tracks);
        let faults = verdict::judge(self, skin, &source_clip, &result);
        for (_, scale) in scale_keys::tracks(self, clip) {
            result.tracks.retain(|track| (track.node, track.property) != (scale.node, scale.property));
            result.tracks.push(scale);
        }
        let [source, target] = [&self.source, &self.target].map(|body| body.skeleton.scene);
        result.tracks.extend(morphs::tracks(source, clip, target, &timeline.times, &mut warnings));
        (result.curves, result.events, result.extras) = (clip.curves.clone(), clip.events.clone(), clip.extras.clone());
        Ok(Warned { value: (result, quality, faults), warnings })
    }

    fn solve(&self, source_clip: &SourceClip) -> (Vec<Track>, Metrics) {
        let calibration = {
            let (source_frames, timeline) = source_clip.excerpts();
            self.calibrate(&source_frames, &timeline)
        };
        let mut baker = Baker::new(&self.target, self.rig_pair.hips[1], source_clip.timeline.len());
        let (mut metrics, mut last_frame) = (Metrics::default(), None);
        for window in source_clip.windows() {
            let (source_frames, timeline) =
                (source_clip.frames(window.solved.clone()), source_clip.timeline.part(window.solved.clone()));
            let own = window.local(&window.own);
            let mut frames = self.transfer(&calibration.plan, &calibration.to_target, &source_frames);
            // Goals are smoothed over time, so a calibration frame is solved apart from the motion that follows it.
            let start = source_clip.start.saturating_sub(window.solved.start);
            for part in [0..start, start..frames.len()].into_iter().filter(|part| !part.is_empty()) {
                let (source_frames, timeline) = (&source_frames[part.clone()], timeline.part(part.clone()));
                let seam = last_frame.as_ref().map(|frame| Seam { index: own.start, frame });
                match &self.biped_solver {
                    Some(it) => it.apply(self, &calibration, (source_frames, &timeline), seam, &mut frames[part]),
                    None => {
                        self.solve_without_foot_ik(&calibration.to_target, source_frames, &timeline, &mut frames[part])
                    }
                }
            }
            last_frame = frames.get(own.end).cloned();
            if self.options.no_root {
                let root_nodes: Vec<_> =
                    self.root_nodes().filter(|&node| self.target.slots.carrier(node) == node).collect();
                frames.iter_mut().for_each(|frame| self.reset_root(&root_nodes, frame));
            }
            let (measured, timeline) = ([&source_frames[own.clone()], &frames[own.clone()]], timeline.part(own));
            let measure = || match &self.biped_solver {
                Some(biped_solver) => metrics.add(biped_solver, &calibration, measured, &timeline),
                None => metrics.added_slide.add(chain_ik::added_slide(
                    &self.ik_chains,
                    measured,
                    self.rig_pair.scale,
                    &timeline,
                )),
            };
            join(measure, || baker.add(window.baked.start, &frames[window.local(&window.baked)]));
        }
        (baker.into_tracks(&source_clip.timeline.times), metrics)
    }

    /// How much longer the steps are to be than the legs would make them.
    pub(super) fn stride(&self) -> f64 {
        self.options.stride.unwrap_or(1.0) / if self.options.keep_distance { self.rig_pair.scale } else { 1.0 }
    }

    /// Whether the target is the source's skeleton and is to repeat its motion, with no foot IK or helper bones.
    pub(super) fn copies_exactly(&self) -> bool {
        self.rig_pair.same_skeleton && !self.options.changes_steps()
    }

    /// For each rig, the two joints whose midpoint the body travels by: the thighs, or else the hips twice.
    pub(super) fn pivots(&self) -> [[NodeId; 2]; 2] {
        self.rig_pair
            .bipeds
            .map_or(self.rig_pair.hips.map(|hips| [hips; 2]), |bipeds| bipeds.map(|biped| biped.thighs()))
    }

    /// The topmost node above the target's hips that copies a translation.
    pub(super) fn moving_root(&self) -> Option<NodeId> {
        let above_hips = self.target.skeleton.ancestors(self.rig_pair.hips[1]);
        above_hips.filter(|&node| self.plan.drives[node].translation_source.is_some()).last()
    }

    /// The rotation and root phases.
    fn transfer(&self, plan: &Plan, to_target: &SourceToTarget, source_frames: &[Frame]) -> Vec<Frame> {
        let pivots = self.pivots();
        let root_subtree =
            self.moving_root().filter(|_| to_target.stride != 1.0).map(|root| (root, self.target.subtree(root)));
        let frames = source_frames.iter().map(|from| {
            let mut to = plan.transfer(&self.source, &self.target, to_target.scale, from);
            if let Some((root, subtree)) = &root_subtree {
                let travel = (to.positions[*root] - self.target.positions[*root]).with_y(0.0);
                to.translate(subtree, travel * (to_target.stride - 1.0));
            }
            to.translate(
                &self.body_nodes,
                to_target.transform_point(from.midpoint(pivots[0])) - to.midpoint(pivots[1]),
            );
            to
        });
        frames.collect()
    }

    /// The IK phase for named chains.
    pub(super) fn solve_chains(
        &self,
        to_target: &SourceToTarget,
        source_frames: &[Frame],
        timeline: &Timeline,
        frames: &mut [Frame],
    ) {
        let input = ChainIkInput {
            source_frames,
            hips: self.rig_pair.hips[0],
            to_target,
            timeline,
            locks_feet: self.options.lock_feet,
        };
        chain_ik::solve(&self.ik_chains, &input, frames);
    }

    /// For creatures and partial humanoids.
    fn source_to_target(&self, source_frames: &[Frame]) -> SourceToTarget {
        let (bodies, [from, to]) = ([&self.source, &self.target], self.rig_pair.hips);
        let mut to_target = match self.rig_pair.partial {
            Some(bipeds) => partial::source_to_target(bodies, bipeds, self.rig_pair.scale, source_frames),
            None => SourceToTarget::new(self.source.positions[from], self.target.positions[to], self.rig_pair.scale),
        };
        to_target.stride = self.stride();
        to_target
    }

    fn solve_without_foot_ik(
        &self,
        to_target: &SourceToTarget,
        source_frames: &[Frame],
        timeline: &Timeline,
        frames: &mut [Frame],
    ) {
        if let Some(bipeds) = self.rig_pair.partial {
            partial::position_floating_hands([&self.source, &self.target], bipeds, source_frames, frames);
        }
        self.solve_chains(to_target, source_frames, timeline, frames);
    }

    /// Moves the hips and all above them back to their reference positions.
    fn reset_root(&self, root_nodes: &[NodeId], frame: &mut Frame) {
        let hips = self.rig_pair.hips[1];
        let back: DVec3 = self.target.positions[hips] - frame.positions[hips];
        frame.translate_all(back);
        for &node in root_nodes {
            (frame.positions[node], frame.rotations[node]) = (self.target.positions[node], DQuat::IDENTITY);
        }
    }

    /// The nodes outside the body that rest if the root does: all but the helper bones, which go with the body.
    pub(super) fn root_nodes(&self) -> impl Iterator<Item = NodeId> {
        let (skeleton, hips) = (&self.target.skeleton, self.rig_pair.hips[1]);
        let mut is_in_body = vec![false; self.target.positions.len()];
        self.body_nodes.iter().for_each(|&node| is_in_body[node] = true);
        let is_helper = move |node: NodeId| skeleton.is_bone(node) && !skeleton.is_ancestor(node, hips);
        (0..is_in_body.len()).filter(move |&node| !is_in_body[node] && !is_helper(node))
    }
}

/// Per node of the target, whether the plan drives it or IK may move it. `others` are to count too.
fn moving_nodes(target: &Body, plan: &Plan, others: Vec<NodeId>) -> Vec<bool> {
    let is_driven = |(node, drive): (NodeId, &Drive)| {
        !matches!(drive.rotation, RotationDrive::Rest)
            || drive.translation_source.or(drive.position_parent).is_some()
            || target.skeleton.is_stand_in(node)
    };
    let mut is_moving: Vec<_> = plan.drives.iter().enumerate().map(is_driven).collect();
    target.humanoid.roles().map(|(_, joint)| joint).chain(others).for_each(|node| is_moving[node] = true);
    [TrunkChain::Spine, TrunkChain::Neck]
        .iter()
        .flat_map(|&it| target.humanoid.chain(it))
        .for_each(|&node| is_moving[node] = true);
    is_moving
}
