//! The IK phase: each foot does what the source's does, scaled to the legs and kept on the floor.

use glam::DVec3;
use sinew_core::geometry::numbers::{ease, quantile};
use sinew_core::model::{NodeId, Side};

use super::align::Stance;
use super::body::{Body, Figure};
use super::bulk;
use super::contacts::Gait;
use super::foot::{Foot, FootPose, least_that_clears};
use super::frame::Frame;
use super::hull::Hull;
use super::limb::Limb;
use super::staging::Staging;
use super::timeline::Timeline;

/// In leg lengths. A planted foot that is lower than this is meant to be on the floor.
const TOUCHING: f64 = 0.06;
/// In leg lengths. A foot that is higher than this has no more to do with the floor.
const AIRBORNE: f64 = 0.4;
/// In leg lengths.
const MOST_HIP_DROP: f64 = 0.15;
const MOST_HIP_RISE: f64 = 0.3;
/// How much of the way from the source's extension to a locked knee a leg may go. The last of it would pop.
const SPARE_REACH: f64 = 0.6;

/// One leg of the target.
pub(super) struct Leg {
    limb: Limb,
    toe_subtree: Vec<NodeId>,
    foot: Foot,
    kneecap: Hull,
    /// The other leg's first joint.
    other_thigh: NodeId,
}

/// What one foot of the source does, in the target's size and place. Lists are per frame.
pub(super) struct Footwork<'a> {
    pub(super) gait: &'a Gait,
    pub(super) ankles: Vec<DVec3>,
    pub(super) thighs: Vec<DVec3>,
    /// The height of the sole above the floor.
    pub(super) clearances: Vec<f64>,
    /// The distance from thigh to ankle, as a fraction of the leg's length.
    pub(super) extensions: Vec<f64>,
    /// What a changed stride has added to the way from the hips to the ankle.
    pub(super) stretches: Vec<DVec3>,
    /// The factor for the ankle's sideways distance from the hips.
    pub(super) stance: f64,
}

/// Where one foot has to be in one frame.
#[derive(Clone, Copy)]
struct Goal {
    ankle: DVec3,
    pose: FootPose,
    /// How far from the thigh joint the ankle may get.
    reach: f64,
    is_grounded: bool,
    is_held: bool,
}

impl Footwork<'_> {
    /// Removes the source's own slide.
    pub(super) fn lock(&mut self, leg_length: f64, staging: &Staging, timeline: &Timeline) {
        self.gait.lock(&mut self.ankles, staging, timeline, |frame| self.clearances[frame] < AIRBORNE * leg_length);
    }

    /// Takes a leg that lies on the floor up with a body that has to rise. One that stands stays behind.
    pub(super) fn raise_if_lying(&mut self, rises: &[f64], leg_length: f64, timeline: &Timeline) {
        let lying = |frame: usize| ease(1.0 - (self.thighs[frame].y - self.ankles[frame].y) / (0.3 * leg_length));
        let raises: Vec<_> = rises.iter().enumerate().map(|(frame, rise)| rise.max(0.0) * lying(frame)).collect();
        let raises = timeline.hold(&raises, &self.gait.runs, |run| run.iter().sum::<f64>() / run.len() as f64);
        for (frame, raise) in raises.into_iter().enumerate() {
            self.ankles[frame].y += raise;
            self.clearances[frame] += raise;
        }
    }
}

impl Leg {
    pub(super) fn new(body: &Body, figure: &Figure, side: Side, foot: Foot, vertices: &[Vec<DVec3>]) -> Self {
        Self {
            limb: Limb::new(body, figure.legs[side as usize], Stance::of(body, *figure).knee_hinge(side)),
            toe_subtree: foot.toes.map_or(Vec::new(), |toes| body.subtree(toes)),
            foot,
            kneecap: bulk::kneecap(body, figure.legs[side as usize], vertices),
            other_thigh: figure.thighs()[side.opposite() as usize],
        }
    }

    fn goals(&self, work: &Footwork, frames: &[Frame], floor: f64, timeline: &Timeline) -> Vec<Goal> {
        let offsets = self.offsets(work, frames, timeline);
        let poses: Vec<_> = frames.iter().map(|frame| self.foot.pose_in(frame)).collect();
        let ankles: Vec<_> = work.ankles.iter().zip(offsets).map(|(ankle, offset)| *ankle + offset).collect();
        let lifts = self.lifts(work, &ankles, &poses, floor, timeline);

        let goals = (0..frames.len()).map(|frame| {
            let freedom = work.gait.freedom(frame);
            let mut ankle = ankles[frame] + DVec3::Y * lifts[frame];
            let pose = self.foot.fitted(poses[frame], ankle.y - floor);
            ankle.y += freedom * (floor + self.foot.depth(pose) - ankle.y).max(0.0);
            let extension = work.extensions[frame];
            Goal {
                ankle,
                pose,
                reach: self.limb.length * (extension + SPARE_REACH * (1.0 - extension)),
                is_grounded: work.clearances[frame] < TOUCHING * self.limb.length,
                is_held: freedom == 0.0,
            }
        });
        goals.collect()
    }

    /// From where the source's ankle lands to where the target's belongs. Near the floor that is the wider or
    /// narrower stance of its hips. In the air the leg's own shape matters more than the foot's place.
    fn offsets(&self, work: &Footwork, frames: &[Frame], timeline: &Timeline) -> Vec<DVec3> {
        let [thigh, _, ankle] = self.limb.joints;
        let outwards = |at: usize| (frames[at].places[thigh] - frames[at].places[self.other_thigh]).with_y(0.0);
        let stance = |at: usize| (frames[at].places[thigh] - work.thighs[at]).with_y(0.0);
        // A longer stride must not widen the stance too.
        let widening = (0..frames.len()).map(|at| {
            let stretched = work.ankles[at] + stance(at) - frames[at].midpoint([thigh, self.other_thigh]);
            ((stretched - work.stretches[at]) * work.stance - stretched).dot(outwards(at).normalize_or_zero())
        });
        let widening = widening.sum::<f64>() / frames.len() as f64;
        let offsets = frames.iter().enumerate().map(|(at, frame)| {
            let unsolved = frame.places[ankle] + work.stretches[at] - work.ankles[at];
            let airborne = ease(work.clearances[at] / (AIRBORNE * self.limb.length));
            stance(at).lerp(unsolved, airborne) + outwards(at).normalize_or_zero() * widening
        });
        // The offset turns with the pelvis, which would drag a standing foot along.
        work.gait.steady(&offsets.collect::<Vec<_>>(), timeline)
    }

    /// How far to raise or lower the ankle so that a standing sole meets the floor: one constant per contact,
    /// since a change during one would be a slide.
    fn lifts(
        &self,
        work: &Footwork,
        ankles: &[DVec3],
        poses: &[FootPose],
        floor: f64,
        timeline: &Timeline,
    ) -> Vec<f64> {
        let mut needs = vec![0.0; poses.len()];
        for run in &work.gait.runs {
            let height = quantile(work.clearances[run.clone()].iter().copied(), 0.5).unwrap_or(0.0);
            let wanted = height * ease(height / (TOUCHING * self.limb.length) - 1.0);
            let need = run.clone().map(|frame| {
                let room = ankles[frame].y - floor - wanted;
                self.foot.depth(self.foot.fitted(poses[frame], room)) - room
            });
            let need: Vec<_> = need.collect();
            let [usual, most] = [0.5, 0.9].map(|share| quantile(need.iter().copied(), share).unwrap_or(0.0));
            // A heel that rises for most of a contact must not be lowered so far that it sinks for the rest.
            needs[run.clone()].fill(usual.max(most.min(0.0) - 0.01 * self.limb.length));
        }
        timeline.bridge(&needs, &work.gait.runs)
    }

    /// From the goal to the thigh joint, and the most of that which can be height.
    fn span(&self, goal: &Goal, frame: &Frame) -> (DVec3, f64) {
        let span = frame.places[self.limb.joints[0]] - goal.ankle;
        (span, (goal.reach.powi(2) - span.with_y(0.0).length_squared()).max(0.0).sqrt())
    }

    /// How far the hips must come down for this leg to reach.
    fn shortfall(&self, goal: &Goal, frame: &Frame) -> f64 {
        let (span, highest) = self.span(goal, frame);
        let bears_weight = (goal.is_held || goal.is_grounded) && span.y > 0.0;
        // The flatter a leg lies, the less a drop helps it.
        let steepness = ease(span.y / (0.5 * self.limb.length));
        if bears_weight { steepness * (span.y - highest).clamp(0.0, MOST_HIP_DROP * self.limb.length) } else { 0.0 }
    }

    /// Where the ankle can get to from a thigh joint that is `rise` above where it is.
    fn within_reach(&self, goal: &Goal, frame: &Frame, rise: f64) -> DVec3 {
        let thigh = frame.places[self.limb.joints[0]] + DVec3::Y * rise;
        let reach = if goal.is_held { self.limb.length } else { goal.reach };
        thigh + (goal.ankle - thigh).clamp_length_max(reach)
    }

    /// How far the hips must go up for the knee to stay out of the floor once the leg is bent to its goal.
    fn kneeling_rise(&self, goal: &Goal, frame: &Frame, floor: f64) -> f64 {
        let most = MOST_HIP_RISE * self.limb.length;
        let sunk = |amount: f64| {
            let goal = self.within_reach(goal, frame, amount * most) - DVec3::Y * amount * most;
            let (knee, turn) = self.limb.middle_for(frame, goal);
            floor + self.kneecap.depth(turn) - knee.y - amount * most
        };
        if frame.places[self.limb.joints[1]].y - floor > most { 0.0 } else { most * least_that_clears(sunk) }
    }

    /// How far the hips can go up before they pull a standing foot from its place.
    fn headroom(&self, goal: &Goal, frame: &Frame) -> f64 {
        let (span, highest) = self.span(goal, frame);
        if goal.is_held { (highest - span.y).max(0.0) } else { f64::INFINITY }
    }

    fn solve(&self, goal: &Goal, frame: &mut Frame) {
        self.limb.reach(frame, self.within_reach(goal, frame, 0.0));
        frame.turn_to(&self.limb.subtrees[2], goal.pose.foot);
        frame.turn_to(&self.toe_subtree, goal.pose.toes);
    }
}

/// Bends the legs to their goals, lowering the hips where they would not reach and raising them where a knee would
/// be in the floor. `body` is all that hangs on the hips.
pub(super) fn solve(
    legs: &[(&Leg, &Footwork)],
    body: &[NodeId],
    floor: f64,
    timeline: &Timeline,
    frames: &mut [Frame],
) {
    let goals: Vec<_> = legs.iter().map(|(leg, work)| (leg, leg.goals(work, frames, floor, timeline))).collect();
    let shortfall = |(at, frame)| goals.iter().map(|(leg, goals)| leg.shortfall(&goals[at], frame)).fold(0.0, f64::max);
    let shortfalls: Vec<_> = frames.iter().enumerate().map(|pair: (usize, &Frame)| shortfall(pair)).collect();
    for (frame, drop) in frames.iter_mut().zip(timeline.envelope(&shortfalls, 0.1)) {
        frame.shift(body, DVec3::NEG_Y * drop);
    }
    let rises = frames.iter().enumerate().map(|(at, frame)| {
        let wanted = goals.iter().map(|(leg, goals)| leg.kneeling_rise(&goals[at], frame, floor)).fold(0.0, f64::max);
        goals.iter().map(|(leg, goals)| leg.headroom(&goals[at], frame)).fold(wanted, f64::min)
    });
    let rises = timeline.envelope(&rises.collect::<Vec<_>>(), 0.06);
    for (at, (frame, rise)) in frames.iter_mut().zip(rises).enumerate() {
        frame.shift(body, DVec3::Y * rise);
        goals.iter().for_each(|(leg, goals)| leg.solve(&goals[at], frame));
    }
}
