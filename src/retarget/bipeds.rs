//! The phases that only humanoids have, for one pair of them.

use glam::{DQuat, DVec3};

use super::RetargetOptions;
use super::body::{Body, Figure};
use super::bulk::{self, Bulk};
use super::contacts::{Contacts, Gait};
use super::foot::{Foot, FootPose};
use super::frame::Frame;
use super::helpers::Helpers;
use super::hull::vertices_by_node;
use super::legs::{self, Footwork, Leg};
use super::plan::Plan;
use super::retargeter::Retargeter;
use super::staging::Staging;
use super::timeline::Timeline;
use crate::model::Side;

/// What of one rig can touch the floor.
pub(super) struct Outline {
    pub(super) feet: [Foot; 2],
    bulk: Bulk,
    /// The height of the soles in the reference pose.
    pub(super) floor: f64,
}

impl Outline {
    fn of(body: &Body, figure: &Figure) -> Self {
        let vertices = vertices_by_node(body);
        let feet = Side::BOTH.map(|side| Foot::of(body, figure, side, &vertices));
        let sole = |foot: &Foot| body.places[foot.ankle].y - foot.depth(FootPose::rigid(DQuat::IDENTITY));
        Self { floor: sole(&feet[0]).min(sole(&feet[1])), bulk: Bulk::of(body, figure, &vertices), feet }
    }
}

/// Pairs are the source's, then the target's, except for the target's two `legs`.
pub(super) struct Bipeds {
    pub(super) figures: [Figure; 2],
    pub(super) outlines: [Outline; 2],
    legs: [Leg; 2],
    helpers: Helpers,
    /// Whether the source's reference pose shows where the floor is and how a flat foot lies.
    stands_at_rest: bool,
}

impl Bipeds {
    pub(super) fn new(source: &Body, target: &Body, figures @ [from, to]: [Figure; 2], plan: &Plan) -> Self {
        let outlines = [Outline::of(source, &from), Outline::of(target, &to)];
        Self {
            figures,
            legs: Side::BOTH.map(|side| Leg::new(target, &to, side, outlines[1].feet[side as usize].clone())),
            helpers: Helpers::of(target, &to, plan),
            stands_at_rest: outlines[0].feet.iter().all(|foot| foot.is_modelled) && !from.is_posed,
            outlines,
        }
    }

    pub(super) fn apply(
        &self,
        pair: &Retargeter,
        motion: &[Frame],
        timeline: &Timeline,
        options: &RetargetOptions,
    ) -> Vec<Frame> {
        let [from, to] = self.figures;
        let contacts = Contacts::find(&from, motion, timeline);
        let mut staging = Staging::at_rest([&pair.source, &pair.target], self.figures, pair.kinship.scale);
        if !self.stands_at_rest {
            staging.ground(&from, &contacts, motion, pair.kinship.is_congruent);
        }
        let pivots = [from.thighs(), to.thighs()];
        if pair.kinship.is_congruent {
            return pair.transfer(&pair.plan, &staging, pivots, motion);
        }

        let mut plan = pair.plan.clone();
        let mut footwork = Side::BOTH.map(|side| {
            let (mut foot, mut flat) = (self.outlines[0].feet[side as usize].clone(), DQuat::IDENTITY);
            if !self.stands_at_rest {
                flat = contacts.flattening(&from, side as usize, motion).unwrap_or(flat);
                foot = Foot::guessed(&pair.source, &from, side, flat);
                plan.lay_foot(&pair.source, &pair.target, self.figures, side, flat);
            }
            self.footwork(side, (&foot, flat), &contacts.0[side as usize], &staging, motion)
        });
        let mut frames = pair.transfer(&plan, &staging, pivots, motion);
        if !options.no_ik {
            let rises = self.rises(motion, &frames, staging.scale, timeline);
            frames.iter_mut().zip(&rises).for_each(|(frame, &rise)| frame.shift(&pair.body_nodes, DVec3::Y * rise));
            footwork.iter_mut().for_each(|work| work.raise_if_lying(&rises, to.leg_length, timeline));
            legs::solve(&self.legs, &footwork, &pair.body_nodes, self.outlines[1].floor, timeline, &mut frames);
        }
        frames.iter_mut().for_each(|frame| self.helpers.apply(&pair.target, frame));
        frames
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
        Footwork {
            gait,
            ankles: motion.iter().map(|frame| staging.place(frame.places[leg[2]])).collect(),
            thighs: motion.iter().map(|frame| staging.place(frame.places[leg[0]])).collect(),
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
