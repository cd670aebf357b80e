//! Foot IK: each foot does what the source's does, scaled to the legs and kept on the floor.

use glam::DVec3;
use sinew_core::geometry::numbers::{quantile, smoothstep};
use sinew_core::model::{NodeId, Side};

use super::align::ReferencePose;
use super::body::{Biped, Body};
use super::collision;
use super::contacts::FootContacts;
use super::foot::{Foot, FootPose, bisect_clearance};
use super::frame::Frame;
use super::hull::Hull;
use super::limb::Limb;
use super::source_to_target::SourceToTarget;
use super::timeline::Timeline;

/// In leg lengths. A planted foot that is lower than this is meant to be on the floor.
const GROUNDED_HEIGHT: f64 = 0.06;
/// In leg lengths. A foot that is higher than this has no more to do with the floor.
const AIRBORNE_HEIGHT: f64 = 0.4;
/// In leg lengths. A foot that needs the hips any lower falls short of its goal, or a stride would become a squat.
const MAX_HIP_DROP: f64 = 0.15;
/// In leg lengths: the most that the hips rise to keep a knee out of the floor.
const MAX_HIP_RISE: f64 = 0.3;
/// The fraction of the way from the source's extension to a locked knee a leg may go. The last of it would pop.
const EXTRA_EXTENSION: f64 = 0.6;
/// In leg lengths. As the thigh joint comes closer than this to the ankle's height, the leg counts as lying.
const LYING_HEIGHT: f64 = 0.3;
/// In leg lengths. With the thigh joint this far above its goal, lowering the hips helps the leg in full.
const STEEP_LEG_HEIGHT: f64 = 0.5;
/// The quantile of a contact's lifts that stands for the largest, without its outliers.
const HIGH_LIFT_QUANTILE: f64 = 0.9;
/// In leg lengths: how far lowering a whole contact may push its deepest frames into the floor.
const MAX_HEEL_PENETRATION: f64 = 0.01;
/// In seconds either way, so that the hips do not jerk down at each heel strike.
const HIP_DROP_SMOOTHING: f64 = 0.1;
/// In seconds either way. It is short, since a knee must meet the floor on time.
const HIP_RISE_SMOOTHING: f64 = 0.06;

/// One leg of the target.
pub(super) struct Leg {
    limb: Limb,
    toe_subtree: Vec<NodeId>,
    foot: Foot,
    kneecap: Hull,
    /// The other leg's first joint.
    other_thigh: NodeId,
}

/// What one foot of the source does, in the target's space. Lists are per frame.
pub(super) struct FootMotion<'a> {
    pub(super) foot_contacts: &'a FootContacts,
    pub(super) ankles: Vec<DVec3>,
    pub(super) thighs: Vec<DVec3>,
    /// The height of the sole above the floor.
    pub(super) clearances: Vec<f64>,
    /// The distance from thigh to ankle, as a fraction of the leg's length.
    pub(super) extensions: Vec<f64>,
    /// What a changed stride has added to the offset from the hips to the ankle.
    pub(super) stride_offsets: Vec<DVec3>,
    /// The factor for the ankle's sideways distance from the hips.
    pub(super) stance: f64,
}

/// The IK goal of one foot in one frame.
#[derive(Clone, Copy)]
struct FootGoal {
    ankle: DVec3,
    pose: FootPose,
    /// How far from the thigh joint the ankle may get.
    reach: f64,
    is_grounded: bool,
    is_planted: bool,
}

impl FootMotion<'_> {
    /// Removes the source's own slide.
    pub(super) fn lock(&mut self, leg_length: f64, to_target: &SourceToTarget, timeline: &Timeline) {
        self.foot_contacts
            .lock(&mut self.ankles, to_target, timeline, |frame| self.clearances[frame] < AIRBORNE_HEIGHT * leg_length);
    }

    /// Raises a leg that lies on the floor along with a body that has to rise. A standing foot stays where it is.
    pub(super) fn raise_if_lying(&mut self, rises: &[f64], leg_length: f64, timeline: &Timeline) {
        let lying = |frame: usize| {
            smoothstep(1.0 - (self.thighs[frame].y - self.ankles[frame].y) / (LYING_HEIGHT * leg_length))
        };
        let raises: Vec<_> = rises.iter().enumerate().map(|(frame, rise)| rise.max(0.0) * lying(frame)).collect();
        let raises =
            timeline.hold_runs(&raises, &self.foot_contacts.runs, |run| run.iter().sum::<f64>() / run.len() as f64);
        for (frame, raise) in raises.into_iter().enumerate() {
            self.ankles[frame].y += raise;
            self.clearances[frame] += raise;
        }
    }
}

impl Leg {
    pub(super) fn new(body: &Body, biped: &Biped, side: Side, foot: Foot, vertices: &[Vec<DVec3>]) -> Self {
        Self {
            limb: Limb::new(body, biped.legs[side as usize], ReferencePose::of(body, *biped).knee_hinge(side)),
            toe_subtree: foot.toes.map_or(Vec::new(), |toes| body.subtree(toes)),
            foot,
            kneecap: collision::kneecap(body, biped.legs[side as usize], vertices),
            other_thigh: biped.thighs()[side.opposite() as usize],
        }
    }

    fn goals(&self, foot_motion: &FootMotion, frames: &[Frame], floor: f64, timeline: &Timeline) -> Vec<FootGoal> {
        let offsets = self.offsets(foot_motion, frames, timeline);
        let poses: Vec<_> = frames.iter().map(|frame| self.foot.pose_in(frame)).collect();
        let ankles: Vec<_> = foot_motion.ankles.iter().zip(offsets).map(|(ankle, offset)| *ankle + offset).collect();
        let lifts = self.lifts(foot_motion, &ankles, &poses, floor, timeline);

        let goals = (0..frames.len()).map(|frame| {
            let swing_weight = foot_motion.foot_contacts.swing_weight(frame);
            let mut ankle = ankles[frame] + DVec3::Y * lifts[frame];
            let pose = self.foot.tilted_to_clear(poses[frame], ankle.y - floor);
            ankle.y += swing_weight * (floor + self.foot.depth(pose) - ankle.y).max(0.0);
            let extension = foot_motion.extensions[frame];
            FootGoal {
                ankle,
                pose,
                reach: self.limb.length * (extension + EXTRA_EXTENSION * (1.0 - extension)),
                is_grounded: foot_motion.clearances[frame] < GROUNDED_HEIGHT * self.limb.length,
                is_planted: swing_weight == 0.0,
            }
        });
        goals.collect()
    }

    /// From the source's scaled ankle to the target's goal. Near the floor that is the difference in hip width. In the
    /// air it fades to the forward kinematics result, since the leg's shape then matters more than the foot's position.
    fn offsets(&self, foot_motion: &FootMotion, frames: &[Frame], timeline: &Timeline) -> Vec<DVec3> {
        let [thigh, _, ankle] = self.limb.joints;
        let outwards =
            |index: usize| (frames[index].positions[thigh] - frames[index].positions[self.other_thigh]).with_y(0.0);
        let stance = |index: usize| (frames[index].positions[thigh] - foot_motion.thighs[index]).with_y(0.0);
        // A longer stride must not widen the stance too.
        let widening = (0..frames.len()).map(|index| {
            let stretched =
                foot_motion.ankles[index] + stance(index) - frames[index].midpoint([thigh, self.other_thigh]);
            ((stretched - foot_motion.stride_offsets[index]) * foot_motion.stance - stretched)
                .dot(outwards(index).normalize_or_zero())
        });
        let widening = widening.sum::<f64>() / frames.len() as f64;
        let offsets = frames.iter().enumerate().map(|(index, frame)| {
            let fk_offset = frame.positions[ankle] + foot_motion.stride_offsets[index] - foot_motion.ankles[index];
            let airborne = smoothstep(foot_motion.clearances[index] / (AIRBORNE_HEIGHT * self.limb.length));
            stance(index).lerp(fk_offset, airborne) + outwards(index).normalize_or_zero() * widening
        });
        // The offset rotates with the pelvis, which would drag a planted foot along.
        foot_motion.foot_contacts.hold_while_planted(&offsets.collect::<Vec<_>>(), timeline)
    }

    /// How far to raise or lower the ankle so that a standing sole meets the floor: one constant per contact,
    /// since a change during one would be a slide.
    fn lifts(
        &self,
        foot_motion: &FootMotion,
        ankles: &[DVec3],
        poses: &[FootPose],
        floor: f64,
        timeline: &Timeline,
    ) -> Vec<f64> {
        let mut needs = vec![0.0; poses.len()];
        for run in &foot_motion.foot_contacts.runs {
            let height = quantile(foot_motion.clearances[run.clone()].iter().copied(), 0.5).unwrap_or(0.0);
            let wanted = height * smoothstep(height / (GROUNDED_HEIGHT * self.limb.length) - 1.0);
            let need = run.clone().map(|frame| {
                let max_depth = ankles[frame].y - floor - wanted;
                self.foot.depth(self.foot.tilted_to_clear(poses[frame], max_depth)) - max_depth
            });
            let need: Vec<_> = need.collect();
            let [usual, most] =
                [0.5, HIGH_LIFT_QUANTILE].map(|fraction| quantile(need.iter().copied(), fraction).unwrap_or(0.0));
            // A heel that rises for most of a contact must not be lowered so far that it sinks for the rest.
            needs[run.clone()].fill(usual.max(most.min(0.0) - MAX_HEEL_PENETRATION * self.limb.length));
        }
        timeline.blend_between_runs(&needs, &foot_motion.foot_contacts.runs)
    }

    /// The offset from the goal to the thigh joint, and the greatest height at which the leg would still reach.
    fn span(&self, goal: &FootGoal, frame: &Frame) -> (DVec3, f64) {
        let span = frame.positions[self.limb.joints[0]] - goal.ankle;
        (span, (goal.reach.powi(2) - span.with_y(0.0).length_squared()).max(0.0).sqrt())
    }

    /// How far the hips must come down for this leg to reach.
    fn hip_drop(&self, goal: &FootGoal, frame: &Frame) -> f64 {
        let (span, highest) = self.span(goal, frame);
        let bears_weight = (goal.is_planted || goal.is_grounded) && span.y > 0.0;
        // The flatter a leg lies, the less a drop helps it.
        let steepness = smoothstep(span.y / (STEEP_LEG_HEIGHT * self.limb.length));
        if bears_weight { steepness * (span.y - highest).clamp(0.0, MAX_HIP_DROP * self.limb.length) } else { 0.0 }
    }

    /// Where the ankle can get to from a thigh joint that is `rise` above where it is.
    fn within_reach(&self, goal: &FootGoal, frame: &Frame, rise: f64) -> DVec3 {
        let thigh = frame.positions[self.limb.joints[0]] + DVec3::Y * rise;
        let reach = if goal.is_planted { self.limb.length } else { goal.reach };
        thigh + (goal.ankle - thigh).clamp_length_max(reach)
    }

    /// How far the hips must go up for the knee to stay out of the floor once the leg is bent to its goal.
    fn kneeling_rise(&self, goal: &FootGoal, frame: &Frame, floor: f64) -> f64 {
        let most = MAX_HIP_RISE * self.limb.length;
        let penetration = |amount: f64| {
            let goal = self.within_reach(goal, frame, amount * most) - DVec3::Y * amount * most;
            let (knee, rotation) = self.limb.solved_middle(frame, goal);
            floor + self.kneecap.depth(rotation) - knee.y - amount * most
        };
        if frame.positions[self.limb.joints[1]].y - floor > most { 0.0 } else { most * bisect_clearance(penetration) }
    }

    /// How far the hips can go up before they pull a planted foot from its position.
    fn headroom(&self, goal: &FootGoal, frame: &Frame) -> f64 {
        let (span, highest) = self.span(goal, frame);
        if goal.is_planted { (highest - span.y).max(0.0) } else { f64::INFINITY }
    }

    fn solve(&self, goal: &FootGoal, frame: &mut Frame) {
        self.limb.solve(frame, self.within_reach(goal, frame, 0.0));
        frame.set_rotation(&self.limb.subtrees[2], goal.pose.foot);
        frame.set_rotation(&self.toe_subtree, goal.pose.toes);
    }
}

/// Solves the legs for their goals, lowering the hips where they would not reach and raising them where a knee would be
/// in the floor. `body` is the hips' subtree.
pub(super) fn solve(
    legs: &[(&Leg, &FootMotion)],
    body: &[NodeId],
    floor: f64,
    timeline: &Timeline,
    frames: &mut [Frame],
) {
    let goals: Vec<_> =
        legs.iter().map(|(leg, foot_motion)| (leg, leg.goals(foot_motion, frames, floor, timeline))).collect();
    let hip_drop =
        |(index, frame)| goals.iter().map(|(leg, goals)| leg.hip_drop(&goals[index], frame)).fold(0.0, f64::max);
    let hip_drops: Vec<_> = frames.iter().enumerate().map(|pair: (usize, &Frame)| hip_drop(pair)).collect();
    for (frame, drop) in frames.iter_mut().zip(timeline.envelope(&hip_drops, HIP_DROP_SMOOTHING)) {
        frame.translate(body, DVec3::NEG_Y * drop);
    }
    let rises = frames.iter().enumerate().map(|(index, frame)| {
        let wanted =
            goals.iter().map(|(leg, goals)| leg.kneeling_rise(&goals[index], frame, floor)).fold(0.0, f64::max);
        goals.iter().map(|(leg, goals)| leg.headroom(&goals[index], frame)).fold(wanted, f64::min)
    });
    let rises = timeline.envelope(&rises.collect::<Vec<_>>(), HIP_RISE_SMOOTHING);
    for (index, (frame, rise)) in frames.iter_mut().zip(rises).enumerate() {
        frame.translate(body, DVec3::Y * rise);
        goals.iter().for_each(|(leg, goals)| leg.solve(&goals[index], frame));
    }
}
