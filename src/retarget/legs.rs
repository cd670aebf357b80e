//! The IK phase: each foot does what the source's does, scaled to the legs and kept on the floor.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::align::Stance;
use super::body::{Body, Figure};
use super::foot::{Foot, FootPose};
use super::frame::Frame;
use super::timeline::{Timeline, ease, quantile};
use crate::geometry::two_bone;
use crate::model::{NodeId, Side};

/// In leg lengths. A planted foot that is lower than this is meant to be on the floor.
const TOUCHING: f64 = 0.06;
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
    pub(super) runs: &'a [Range<usize>],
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
        // Wider hips mean a wider stance. That offset turns with the pelvis, so it must not while the foot stands.
        let stance: Vec<_> =
            frames.iter().zip(&work.thighs).map(|(f, &at)| (f.places[self.joints[0]] - at).with_y(0.0)).collect();
        let stance = timeline.hold(&stance, work.runs, |run| run.iter().sum::<DVec3>() / run.len() as f64);
        let poses: Vec<_> = frames.iter().map(|frame| self.foot.pose_in(frame)).collect();
        let lifts = self.lifts(work, &poses, floor, timeline);
        let freedom = freedom(work.runs, timeline);

        let goals = (0..frames.len()).map(|frame| {
            let mut ankle = work.ankles[frame] + stance[frame] + DVec3::Y * lifts[frame];
            let pose = self.foot.fitted(poses[frame], ankle.y - floor);
            ankle.y += freedom[frame] * (floor + self.foot.depth(pose) - ankle.y).max(0.0);
            let extension = work.extensions[frame];
            Goal {
                ankle,
                pose,
                reach: self.length * (extension + SPARE_REACH * (1.0 - extension)),
                is_grounded: work.clearances[frame] < TOUCHING * self.length,
                is_held: freedom[frame] == 0.0,
            }
        });
        goals.collect()
    }

    /// How far to raise or lower the ankle so that a standing sole meets the floor: one constant per contact,
    /// since a change during one would be a slide.
    fn lifts(&self, work: &Footwork, poses: &[FootPose], floor: f64, timeline: &Timeline) -> Vec<f64> {
        let mut needs = vec![0.0; poses.len()];
        for run in work.runs {
            let height = quantile(work.clearances[run.clone()].iter().copied(), 0.5).unwrap_or(0.0);
            let wanted = height * ease(height / (TOUCHING * self.length) - 1.0);
            let need = run.clone().map(|frame| {
                let room = work.ankles[frame].y - floor - wanted;
                self.foot.depth(self.foot.fitted(poses[frame], room)) - room
            });
            let need = quantile(need, 0.5).unwrap_or(0.0);
            needs[run.clone()].fill(need);
        }
        timeline.hold(&needs, work.runs, |run| run[0])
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

/// Per frame, 0 while the foot stands, easing to 1 as it leaves.
fn freedom(runs: &[Range<usize>], timeline: &Timeline) -> Vec<f64> {
    let fade = timeline.frames_in(0.06);
    let mut freedom = vec![1.0; timeline.len()];
    for run in runs {
        let near = run.start.saturating_sub(fade)..(run.end + fade).min(timeline.len());
        for frame in near {
            let away = run.start.saturating_sub(frame).max(frame.saturating_sub(run.end - 1));
            freedom[frame] = ease(away as f64 / fade as f64).min(freedom[frame]);
        }
    }
    freedom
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
