//! The phases that only humanoids have, for one pair of them.

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::ease;
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::chains::ChainPair;

use super::RetargetOptions;
use super::arms::{self, Arm};
use super::body::{Body, Figure};
use super::bulk::{self, Bulk};
use super::contacts::{Contacts, Gait};
use super::foot::{Foot, FootPose};
use super::frame::Frame;
use super::helpers::Helpers;
use super::legs::{self, Footwork, Leg};
use super::plan::Plan;
use super::retargeter::Retargeter;
use super::staging::Staging;
use super::surface::Surface;
use super::timeline::Timeline;

/// What of one rig can touch the floor.
pub(super) struct Outline {
    pub(super) feet: [Foot; 2],
    bulk: Bulk,
    pub(super) surface: Surface,
    /// The height of the soles in the reference pose.
    pub(super) floor: f64,
}

impl Outline {
    fn of(body: &Body, figure: &Figure) -> Self {
        let surface = Surface::of(body);
        let feet = Side::BOTH.map(|side| Foot::of(body, figure, side, &surface.vertices));
        let sole = |foot: &Foot| body.places[foot.ankle].y - foot.depth(FootPose::rigid(DQuat::IDENTITY));
        Self {
            floor: sole(&feet[0]).min(sole(&feet[1])),
            bulk: Bulk::of(body, figure, &surface.vertices),
            feet,
            surface,
        }
    }
}

/// Pairs are the source's, then the target's, except for the target's left and right limbs.
pub(super) struct Bipeds {
    pub(super) figures: [Figure; 2],
    pub(super) outlines: [Outline; 2],
    legs: [Leg; 2],
    arms: [Arm; 2],
    hems: Bulk,
    /// Whether IK may move each leg and each arm, and whether each hand has a goal.
    solves_legs: [bool; 2],
    solves_arms: [bool; 2],
    joins_hands: [bool; 2],
    helpers: Helpers,
    /// Whether the source's reference pose shows where the floor is and how a flat foot lies.
    stands_at_rest: bool,
}

impl Bipeds {
    pub(super) fn new(
        [source, target]: [&Body; 2],
        figures @ [from, to]: [Figure; 2],
        plan: &Plan,
        chains: &[ChainPair],
        options: &RetargetOptions,
    ) -> Self {
        let solves = |tops: [NodeId; 2], usually: bool| {
            let setting = |top: NodeId| chains.iter().find(|chain| chain.joints[1][0] == top)?.settings.ik;
            tops.map(|top| !options.no_ik && setting(top).unwrap_or(usually))
        };
        let outlines = [Outline::of(source, &from), Outline::of(target, &to)];
        Self {
            figures,
            legs: Side::BOTH.map(|side| {
                Leg::new(target, &to, side, outlines[1].feet[side as usize].clone(), &outlines[1].surface.vertices)
            }),
            arms: Side::BOTH.map(|side| Arm::new(target, &to, side, &outlines[1].surface.vertices)),
            hems: Bulk::of_hems(target, &to, &outlines[1].surface.vertices, outlines[1].floor),
            solves_legs: solves(to.thighs(), true),
            solves_arms: solves(to.upper_arms(), true),
            joins_hands: solves(to.upper_arms(), options.hand_goals),
            helpers: Helpers::of(target, &to, plan),
            stands_at_rest: outlines[0].feet.iter().all(|foot| foot.is_modelled) && !from.is_posed,
            outlines,
        }
    }

    pub(super) fn apply(&self, pair: &Retargeter, motion: &[Frame], timeline: &Timeline) -> Vec<Frame> {
        let ([from, to], options) = (self.figures, pair.options);
        let contacts = Contacts::find(&from, motion, options.lock_feet, timeline);
        let mut staging = Staging::at_rest([&pair.source, &pair.target], self.figures, pair.kinship.scale);
        if !self.stands_at_rest {
            staging.ground(&from, &contacts, motion, pair.kinship.is_congruent);
        }
        staging.stride = pair.stride();
        let pivots = [from.thighs(), to.thighs()];
        if pair.kinship.is_congruent && !options.changes_steps() {
            let mut frames = pair.transfer(&pair.plan, &staging, pivots, motion);
            pair.reach(&staging, motion, timeline, &mut frames);
            return frames;
        }

        let mut plan = pair.plan.clone();
        let mut footwork = Side::BOTH.map(|side| {
            let (mut foot, mut flat) = (self.outlines[0].feet[side as usize].clone(), DQuat::IDENTITY);
            if !self.stands_at_rest {
                flat = contacts.flattening(&from, side as usize, motion).unwrap_or(flat);
                foot = Foot::guessed(&pair.source, &from, side, flat);
                if !pair.kinship.is_congruent {
                    plan.lay_foot(&pair.source, &pair.target, self.figures, side, flat);
                }
            }
            let mut work = self.footwork(side, (&foot, flat), &contacts.0[side as usize], &staging, motion);
            work.stance = options.stance.unwrap_or(1.0);
            if options.lock_feet {
                work.lock(to.leg_length, &staging, timeline);
            }
            work
        });
        let mut frames = pair.transfer(&plan, &staging, pivots, motion);
        if !options.no_ik {
            let rises = self.rises(motion, &frames, staging.scale, timeline);
            frames.iter_mut().zip(&rises).for_each(|(frame, &rise)| frame.shift(&pair.body_nodes, DVec3::Y * rise));
            footwork.iter_mut().for_each(|work| work.raise_if_lying(&rises, to.leg_length, timeline));
            let easings: Vec<_> = frames.iter().map(|frame| self.easing(frame)).collect();
            for (frame, easing) in frames.iter_mut().zip(timeline.envelope(&easings, 0.15)) {
                frame.shift(&pair.body_nodes, DVec3::Y * easing);
            }
            let solved = (0..2).filter(|&side| self.solves_legs[side]).map(|side| (&self.legs[side], &footwork[side]));
            legs::solve(&solved.collect::<Vec<_>>(), &pair.body_nodes, self.outlines[1].floor, timeline, &mut frames);
            self.solve_arms(motion, timeline, &mut frames);
            pair.reach(&staging, motion, timeline, &mut frames);
        }
        frames.iter_mut().for_each(|frame| self.helpers.apply(&pair.target, frame));
        frames
    }

    /// How much less a body on its feet crouches, so that a cape or long arms stay out of the floor.
    fn easing(&self, frame: &Frame) -> f64 {
        let (leg, floor) = (self.figures[1].leg_length, self.outlines[1].floor);
        let legs = self.figures[1].legs.map(|joints| joints.map(|joint| frame.places[joint]));
        let lowest = legs.iter().map(|[thigh, knee, ankle]| thigh.y.min(knee.y) - ankle.y).fold(f64::MAX, f64::min);
        let longest = legs.iter().map(|[thigh, _, ankle]| thigh.distance(*ankle)).fold(0.0, f64::max);
        let (standing, squatting) = (ease(lowest / (0.15 * leg)), ease((0.9 - longest / leg) / 0.2));
        let arms = (0..2).filter(|&side| self.solves_arms[side] && standing * squatting > 0.0);
        let hands = arms.map(|side| self.arms[side].overreach(frame, floor)).fold(0.0, f64::max);
        let hems = (floor - self.hems.lowest(frame)).clamp(0.0, 0.12 * leg);
        standing * hems.max((0.7 * squatting * hands).min(0.3 * leg))
    }

    fn solve_arms(&self, motion: &[Frame], timeline: &Timeline, frames: &mut [Frame]) {
        for (from, to) in motion.iter().zip(frames.iter_mut()) {
            arms::join_hands(&self.arms, self.joins_hands, &self.figures[0], from, to);
        }
        for side in (0..2).filter(|&side| self.solves_arms[side]) {
            self.arms[side].clear_floor(self.outlines[1].floor, timeline, frames);
        }
    }

    /// `foot` is the source's, with the turn that lays it flat.
    fn footwork<'a>(
        &self,
        side: Side,
        (foot, flat): (&Foot, DQuat),
        gait: &'a Gait,
        staging: &Staging,
        motion: &[Frame],
    ) -> Footwork<'a> {
        let leg = self.figures[0].legs[side as usize];
        let floor = staging.source_origin.y - foot.depth(FootPose::rigid(flat));
        let clearance = |frame: &Frame| frame.places[foot.ankle].y - foot.depth(foot.pose_in(frame)) - floor;
        let extension = |frame: &Frame| {
            let [thigh, knee, ankle] = leg.map(|joint| frame.places[joint]);
            (thigh.distance(ankle) / (thigh.distance(knee) + knee.distance(ankle))).min(1.0)
        };
        let stretch = |frame: &Frame, joint: NodeId| {
            staging.stretch(frame.places[joint] - frame.midpoint(self.figures[0].thighs()))
        };
        Footwork {
            stretches: motion.iter().map(|frame| stretch(frame, leg[2])).collect(),
            stance: 1.0,
            gait,
            ankles: motion.iter().map(|frame| staging.place(frame.places[leg[2]])).collect(),
            thighs: motion.iter().map(|frame| staging.place(frame.places[leg[0]]) - stretch(frame, leg[0])).collect(),
            clearances: motion.iter().map(|frame| staging.scale * clearance(frame)).collect(),
            extensions: motion.iter().map(extension).collect(),
        }
    }

    /// Per frame, how far the body goes up or down to rest on the floor where the source's does.
    fn rises(&self, motion: &[Frame], frames: &[Frame], scale: f64, timeline: &Timeline) -> Vec<f64> {
        let clearance = |rig: usize, frame: &Frame| self.outlines[rig].bulk.lowest(frame) - self.outlines[rig].floor;
        let rises = motion.iter().zip(frames).map(|(from, to)| {
            let source = if self.stands_at_rest { scale * clearance(0, from) } else { f64::INFINITY };
            bulk::rise(clearance(1, to), source, self.figures[1].leg_length)
        });
        timeline.envelope(&rises.collect::<Vec<_>>(), 0.06)
    }
}
