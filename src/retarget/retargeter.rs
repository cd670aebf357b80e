//! All that is known about one pair of rigs, and the order of the phases.

use glam::{DQuat, DVec3};

use super::body::{Body, Figure};
use super::contacts::Contacts;
use super::foot::{Foot, FootPose};
use super::frame::Frame;
use super::helpers::Helpers;
use super::kinship::Kinship;
use super::legs::{self, Footwork, Leg};
use super::plan::Plan;
use super::report::ClipQuality;
use super::timeline::{Timeline, quantile};
use super::{RetargetOptions, bake, morphs};
use crate::diagnostic::{Result, Warned};
use crate::matching::{self, JointMap, Purpose, Rig};
use crate::model::{Clip, NodeId, Scene, Side};

pub(super) struct Retargeter<'a> {
    pub(super) source: Body<'a>,
    pub(super) target: Body<'a>,
    pub(super) map: JointMap,
    pub(super) kinship: Kinship,
    pub(super) plan: Plan,
    /// The target's hips and all that hangs on them.
    body_nodes: Vec<NodeId>,
    /// `None` for creatures.
    bipeds: Option<Bipeds>,
}

/// What only humanoids have.
struct Bipeds {
    figures: [Figure; 2],
    source_feet: [Foot; 2],
    legs: [Leg; 2],
    helpers: Helpers,
    /// The height of the target's soles.
    floor: f64,
}

/// Takes places in the source's world to the target's.
struct Staging {
    source_origin: DVec3,
    target_origin: DVec3,
    scale: f64,
}

impl Staging {
    fn place(&self, in_source: DVec3) -> DVec3 {
        self.target_origin + self.scale * (in_source - self.source_origin)
    }
}

impl<'a> Retargeter<'a> {
    pub(super) fn new(source: &'a Scene, target: &'a Scene) -> Result<Self> {
        let (source, target) = (Rig::of(source), Rig::of(target));
        let map = matching::match_rigs(&source, &target, Purpose::Retarget);
        let kinship = Kinship::between(&source, &target, &map)?;
        let (source, target) = (Body::new(source, kinship.facing), Body::new(target, DQuat::IDENTITY));
        let plan = Plan::new(&source, &target, &map, &kinship);
        let bipeds = kinship.figures.map(|figures @ [from, to]| {
            let [left, right] = Foot::both(&target, &to);
            let sole = |foot: &Foot| target.places[foot.ankle].y - foot.depth(FootPose::rigid(DQuat::IDENTITY));
            Bipeds {
                figures,
                source_feet: Foot::both(&source, &from),
                floor: sole(&left).min(sole(&right)),
                legs: [Leg::new(&target, &to, Side::Left, left), Leg::new(&target, &to, Side::Right, right)],
                helpers: if kinship.is_congruent { Helpers::default() } else { Helpers::of(&target, &to, &plan) },
            }
        });
        Ok(Self { body_nodes: target.subtree(kinship.hips[1]), source, target, map, kinship, plan, bipeds })
    }

    pub(super) fn apply(&self, clip: &Clip, options: &RetargetOptions) -> Result<Warned<(Clip, ClipQuality)>> {
        let mut timeline = Timeline::of(clip, self.source.places.len() + self.target.places.len())?;
        let motion = self.source.sample(clip, &timeline.times);
        timeline.is_loop = self.is_loop(&motion);
        let mut quality = ClipQuality::new(clip);
        let frames = match &self.bipeds {
            Some(bipeds) => {
                let frames = self.move_humanoid(bipeds, &motion, &timeline, options);
                let feet = bipeds.legs.each_ref().map(|leg| &leg.foot);
                quality.measure(bipeds.figures, [&motion, &frames], feet, bipeds.floor, &timeline);
                frames
            }
            None => self.move_creature(&motion),
        };

        let mut warnings = Vec::new();
        let mut result = Clip::new(&clip.name, timeline.rate, clip.start, clip.duration);
        result.tracks = bake::tracks(&self.target, self.kinship.hips[1], &timeline.times, &frames);
        let scenes = [&self.source, &self.target].map(|body| body.skeleton.scene);
        result.tracks.extend(morphs::tracks(scenes[0], clip, scenes[1], &timeline.times, &mut warnings));
        (result.curves, result.events, result.extras) = (clip.curves.clone(), clip.events.clone(), clip.extras.clone());
        Ok(Warned { value: (result, quality), warnings })
    }

    fn is_loop(&self, motion: &[Frame]) -> bool {
        let [first, .., last] = motion else { return false };
        self.map.matches.iter().all(|pair| first.turns[pair.from].angle_between(last.turns[pair.from]) < 0.05)
    }

    /// The rotation and root phases. `pivots` are the two joints of each rig whose midpoint the body moves by.
    fn transfer(&self, plan: &Plan, staging: &Staging, pivots: [[NodeId; 2]; 2], motion: &[Frame]) -> Vec<Frame> {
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

    fn move_humanoid(
        &self,
        bipeds: &Bipeds,
        motion: &[Frame],
        timeline: &Timeline,
        options: &RetargetOptions,
    ) -> Vec<Frame> {
        let [from, to] = bipeds.figures;
        let contacts = Contacts::find(&from, motion, timeline);
        let staging = self.stage(bipeds, &contacts, motion);
        let pivots = [from.thighs(), to.thighs()];
        if self.kinship.is_congruent {
            return self.transfer(&self.plan, &staging, pivots, motion);
        }

        // Without a mesh, only the clip shows how the source's feet lie when they are flat.
        let mut plan = self.plan.clone();
        let footwork = Side::BOTH.map(|side| {
            let mut foot = bipeds.source_feet[side as usize].clone();
            let mut flat = DQuat::IDENTITY;
            if !self.stands_at_rest(bipeds) {
                flat = contacts.flattening(&from, side as usize, motion).unwrap_or(flat);
                plan.lay_foot(&self.source, &self.target, bipeds.figures, side, flat);
                foot = Foot::guessed(&self.source, &from, side, flat);
            }
            let flat_depth = foot.depth(FootPose::rigid(flat));
            let leg = from.legs[side as usize];
            let sole = |frame: &Frame| frame.places[foot.ankle].y - foot.depth(foot.pose_in(frame));
            let extension = |frame: &Frame| {
                let [thigh, knee, ankle] = leg.map(|joint| frame.places[joint]);
                (thigh.distance(ankle) / (thigh.distance(knee) + knee.distance(ankle))).min(1.0)
            };
            Footwork {
                runs: &contacts.runs[side as usize],
                ankles: motion.iter().map(|frame| staging.place(frame.places[leg[2]])).collect(),
                thighs: motion.iter().map(|frame| staging.place(frame.places[leg[0]])).collect(),
                clearances: motion
                    .iter()
                    .map(|f| staging.scale * (sole(f) + flat_depth - staging.source_origin.y))
                    .collect(),
                extensions: motion.iter().map(extension).collect(),
            }
        });
        let mut frames = self.transfer(&plan, &staging, pivots, motion);
        if !options.no_ik {
            legs::solve(&bipeds.legs, &footwork, &self.body_nodes, bipeds.floor, timeline, &mut frames);
        }
        frames.iter_mut().for_each(|frame| bipeds.helpers.apply(&self.target, frame));
        frames
    }

    /// Whether the source's reference pose shows where the floor is and how a flat foot lies.
    fn stands_at_rest(&self, bipeds: &Bipeds) -> bool {
        bipeds.source_feet.iter().all(|foot| foot.is_modelled) && !bipeds.figures[0].is_posed
    }

    /// Each origin is under the rig's hips, at the height of a planted ankle.
    fn stage(&self, bipeds: &Bipeds, contacts: &Contacts, motion: &[Frame]) -> Staging {
        let ([from, to], scale) = (bipeds.figures, self.kinship.scale);
        let origin = |body: &Body, figure: &Figure| {
            let [left, right] = figure.legs.map(|leg| body.places[leg[2]].y);
            body.midpoint(figure.thighs()).with_y(left.min(right))
        };
        let (mut source_origin, target_origin) = (origin(&self.source, &from), origin(&self.target, &to));
        if !self.stands_at_rest(bipeds) {
            let is_on_stage = (0.0..0.45).contains(&(source_origin.y / from.leg_length)) && !from.is_posed;
            let ankles = motion.iter().flat_map(|frame| from.legs.map(|leg| frame.places[leg[2]].y));
            let seen = contacts.ankle_floor(&from, motion).or(quantile(ankles, 0.02)).unwrap_or(source_origin.y);
            let is_off_ground = is_on_stage && seen > source_origin.y + 0.2 * from.leg_length;
            let is_near = |height: f64| (seen - height).abs() < 0.1 * from.leg_length;
            source_origin.y = match target_origin.y / scale {
                same_floor if self.kinship.is_congruent && is_near(same_floor) => same_floor,
                _ if is_off_ground => source_origin.y,
                _ => seen,
            };
            // A capture's rest pose stands wherever the actor did, which is no place to measure from.
            if from.is_posed || source_origin.with_y(0.0).length() > 0.2 * from.leg_length {
                source_origin = DVec3::Y * source_origin.y;
            }
        }
        Staging { source_origin, target_origin, scale }
    }
}
