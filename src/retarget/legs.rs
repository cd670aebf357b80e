//! The IK phase: each foot does what the source's does, scaled to the legs and kept on the floor.

use glam::{DQuat, DVec3};

use super::align::Stance;
use super::body::{Body, Figure};
use super::contacts::Gait;
use super::foot::{Foot, FootPose};
use super::frame::Frame;
use super::timeline::{Timeline, ease, quantile};
use crate::geometry::two_bone;
use crate::model::{NodeId, Side};

/// In leg lengths. A planted foot that is lower than this is meant to be on the floor.
const TOUCHING: f64 = 0.06;
/// In leg lengths. A foot that is higher than this has no more to do with the floor.
const AIRBORNE: f64 = 0.4;
/// In leg lengths.
const MOST_HIP_DROP: f64 = 0.15;
/// How much of the way from the source's extension to a locked knee a leg may go. The last of it would pop.
const SPARE_REACH: f64 = 0.6;

/// One leg of the target.
pub(super) struct Leg {
    joints: [NodeId; 3],
    /// What moves with the thigh, the shin and the foot.
    subtrees: [Vec<NodeId>; 3],
    toe_subtree: Vec<NodeId>,
    foot: Foot,
    length: f64,
    /// Where the knee points in the reference pose.
    kneecap: DVec3,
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
    pub(super) fn new(body: &Body, figure: &Figure, side: Side, foot: Foot) -> Self {
        let joints @ [thigh, knee, ankle] = figure.legs[side as usize];
        Self {
            joints,
            subtrees: joints.map(|joint| body.subtree(joint)),
            toe_subtree: foot.toes.map_or(Vec::new(), |toes| body.subtree(toes)),
            foot,
            length: body.offset(thigh, knee).length() + body.offset(knee, ankle).length(),
            kneecap: body.offset(thigh, knee).cross(Stance::of(body, *figure).knee_hinge(side)).normalize_or_zero(),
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
                reach: self.length * (extension + SPARE_REACH * (1.0 - extension)),
                is_grounded: work.clearances[frame] < TOUCHING * self.length,
                is_held: freedom == 0.0,
            }
        });
        goals.collect()
    }

    /// From where the source's ankle lands to where the target's belongs. Near the floor that is the wider or
    /// narrower stance of its hips. In the air the leg's own shape matters more than the foot's place.
    fn offsets(&self, work: &Footwork, frames: &[Frame], timeline: &Timeline) -> Vec<DVec3> {
        let offsets = frames.iter().enumerate().map(|(at, frame)| {
            let stance = (frame.places[self.joints[0]] - work.thighs[at]).with_y(0.0);
            let unsolved = frame.places[self.joints[2]] - work.ankles[at];
            stance.lerp(unsolved, ease(work.clearances[at] / (AIRBORNE * self.length)))
        });
        // The offset turns with the pelvis, which would drag a standing foot along.
        let offsets = timeline.trail(&offsets.collect::<Vec<_>>(), &work.gait.speeds, 0.1);
        timeline.hold(&offsets, &work.gait.runs, |run| run.iter().sum::<DVec3>() / run.len() as f64)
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
            let wanted = height * ease(height / (TOUCHING * self.length) - 1.0);
            let need = run.clone().map(|frame| {
                let room = ankles[frame].y - floor - wanted;
                self.foot.depth(self.foot.fitted(poses[frame], room)) - room
            });
            let need: Vec<_> = need.collect();
            let [usual, most] = [0.5, 0.9].map(|share| quantile(need.iter().copied(), share).unwrap_or(0.0));
            // A heel that rises for most of a contact must not be lowered so far that it sinks for the rest.
            needs[run.clone()].fill(usual.max(most.min(0.0) - 0.01 * self.length));
        }
        timeline.hold(&needs, &work.gait.runs, |run| run[0])
    }

    /// How far the hips must come down for this leg to reach.
    fn shortfall(&self, goal: &Goal, frame: &Frame) -> f64 {
        let span = frame.places[self.joints[0]] - goal.ankle;
        let highest = (goal.reach.powi(2) - span.with_y(0.0).length_squared()).max(0.0).sqrt();
        let bears_weight = (goal.is_held || goal.is_grounded) && span.y > 0.0;
        // The flatter a leg lies, the less a drop helps it.
        let steepness = ease(span.y / (0.5 * self.length));
        if bears_weight { steepness * (span.y - highest).clamp(0.0, MOST_HIP_DROP * self.length) } else { 0.0 }
    }

    fn solve(&self, goal: &Goal, frame: &mut Frame) {
        let points = self.joints.map(|joint| frame.places[joint]);
        let reach = if goal.is_held { self.length } else { goal.reach };
        let ankle = points[0] + (goal.ankle - points[0]).clamp_length_max(reach);
        let turns = two_bone::reach(points, ankle, frame.turns[self.joints[0]] * self.kneecap);
        frame.rotate(&self.subtrees[0], turns.upper);
        frame.rotate(&self.subtrees[1], turns.lower);
        let mut turn_to = |subtree: &[NodeId], turn: DQuat| {
            if let Some(&top) = subtree.first() {
                frame.rotate(subtree, turn * frame.turns[top].inverse());
            }
        };
        turn_to(&self.subtrees[2], goal.pose.foot);
        turn_to(&self.toe_subtree, goal.pose.toes);
    }
}

/// Bends the legs to their goals, lowering the hips where they would not reach. `body` is all that hangs on the hips.
pub(super) fn solve(
    legs: &[Leg; 2],
    footwork: &[Footwork; 2],
    body: &[NodeId],
    floor: f64,
    timeline: &Timeline,
    frames: &mut [Frame],
) {
    let goals = [0, 1].map(|side| legs[side].goals(&footwork[side], frames, floor, timeline));
    let shortfall = |(at, frame)| legs[0].shortfall(&goals[0][at], frame).max(legs[1].shortfall(&goals[1][at], frame));
    let shortfalls: Vec<_> = frames.iter().enumerate().map(|pair: (usize, &Frame)| shortfall(pair)).collect();
    for (at, (frame, drop)) in frames.iter_mut().zip(timeline.envelope(&shortfalls, 0.1)).enumerate() {
        frame.shift(body, DVec3::NEG_Y * drop);
        legs.iter().zip(&goals).for_each(|(leg, goals)| leg.solve(&goals[at], frame));
    }
}
