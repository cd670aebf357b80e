//! Foot IK: each foot does what the source's does, scaled to the legs and kept on the floor.

use glam::DVec3;
use sinew_core::geometry::numbers::{quantile, smoothstep};
use sinew_core::model::{NodeId, Side};

use crate::kinematics::reference_pose::ReferencePose;

use super::floor_shapes::cap;
use super::foot::{Foot, FootPath};
use super::source_to_target::SourceToTarget;
use crate::kinematics::foot_contacts::FootContacts;
use crate::kinematics::frame::Frame;
use crate::kinematics::limb::Limb;
use crate::kinematics::timeline::{Knots, Timeline};
use crate::solver::{FIRM, Goal, Goals, HARD, Point};
use crate::surface::hull::Hull;
use crate::surface::skin::Skin;

/// In leg lengths. A planted foot that is lower than this is meant to be on the floor.
const GROUNDED_HEIGHT: f64 = 0.06;
/// In leg lengths. A foot that is higher than this has no more to do with the floor.
const AIRBORNE_HEIGHT: f64 = 0.4;
/// In leg lengths. A foot that needs the hips any nearer falls short of its goal, or a stride would become a squat.
const MAX_HIP_SHIFT: f64 = 0.25;
/// In leg lengths: the most that the hips rise to keep a knee out of the floor.
const MAX_HIP_RISE: f64 = 0.3;
/// The fraction of the way from the source's extension to a locked knee a leg may go. The last of it would pop.
const EXTRA_EXTENSION: f64 = 0.6;
/// In leg lengths. A leg lies if its thigh joint is less than this above its ankle, and stands at twice this.
const LYING_HEIGHT: f64 = 0.2;
/// In leg lengths. A stout body's legs slant down to the floor by this much, and beyond that its heels stay up.
const MAX_LYING_SLANT: f64 = 0.15;
/// In seconds either way.
const RAISE_SMOOTHING: f64 = 0.1;
/// In seconds. A foot that is still in the air for less is turning round in its swing, and stands on nothing.
const MIN_STEP_TIME: f64 = 0.2;
/// The weight with which a foot that skims the floor draws the hips after it.
const SKIMMING_WEIGHT: f64 = 1e3;
/// These find the hips' rise to a ten-thousandth of a leg.
const BISECTIONS: usize = 12;

/// One leg of the target.
pub(super) struct Leg {
    pub(super) limb: Limb,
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
    /// How far the ankle has been raised along with a body that lies.
    pub(super) raises: Vec<f64>,
}

/// A leg, and where its foot is to be.
pub(super) struct LegGoals<'a> {
    leg: &'a Leg,
    foot_motion: &'a FootMotion<'a>,
    /// Per frame, the ankle and the toes.
    feet: Vec<Frame>,
}

impl FootMotion<'_> {
    /// Removes the source's own slide.
    pub(super) fn lock(&mut self, leg_length: f64, to_target: &SourceToTarget, timeline: &Timeline) {
        self.foot_contacts.lock(
            &mut self.ankles,
            |it| to_target.transform_vector(it),
            timeline,
            |frame| self.clearances[frame] < AIRBORNE_HEIGHT * leg_length,
        );
    }

    /// Raises a leg that lies on the floor along with a body that has to rise, which `rise_in` gives for a frame.
    pub(super) fn raise_if_lying(&mut self, rise_in: impl Fn(usize) -> f64, leg_length: f64, timeline: &Timeline) {
        let raises = (0..timeline.len()).map(|frame| {
            let lying = smoothstep(2.0 - (self.thighs[frame].y - self.ankles[frame].y) / (LYING_HEIGHT * leg_length));
            if lying > 0.0 { lying * (rise_in(frame) - MAX_LYING_SLANT * leg_length).max(0.0) } else { 0.0 }
        });
        let raises: Vec<_> = raises.collect();
        if raises.iter().any(|&raise| raise > 0.0) {
            let mean = |run: &[f64]| run.iter().sum::<f64>() / run.len() as f64;
            let raises =
                timeline.hold_runs(&timeline.smoothed(&raises, RAISE_SMOOTHING), &self.foot_contacts.runs, mean);
            self.clearances.iter_mut().zip(&raises).for_each(|(clearance, raise)| *clearance += raise);
            self.raises = raises;
        }
    }

    /// Per frame, how high a planted sole stands: on the floor if it nearly does, and otherwise on a step.
    fn standing_heights(&self, leg_length: f64, timeline: &Timeline) -> Vec<Option<f64>> {
        let mut heights = vec![None; self.clearances.len()];
        for run in &self.foot_contacts.runs {
            let height = quantile(self.clearances[run.clone()].iter().copied(), 0.5).unwrap_or(0.0);
            let raised = smoothstep(height / (GROUNDED_HEIGHT * leg_length) - 1.0);
            let stands = raised < 1.0 || run.len() >= timeline.frames_in(MIN_STEP_TIME);
            heights[run.clone()].fill(stands.then_some(height * raised));
        }
        heights
    }
}

impl Leg {
    pub(super) fn new(pose: &ReferencePose, side: Side, foot: Foot, skin: &Skin) -> Self {
        let (body, biped) = (pose.body, &pose.biped);
        let [_, knee, ankle] = biped.legs[side as usize];
        Self {
            limb: Limb::new(body, biped.legs[side as usize], pose.knee_hinge(side)),
            toe_subtree: foot.toes.map_or(Vec::new(), |toes| body.subtree(toes)),
            foot,
            kneecap: cap(body, [knee, ankle], skin),
            other_thigh: biped.thighs()[side.opposite() as usize],
        }
    }

    pub(super) fn goals<'a>(
        &'a self,
        foot_motion: &'a FootMotion,
        frames: &[Frame],
        floor: f64,
        (timeline, knots): (&Timeline, &Knots),
    ) -> LegGoals<'a> {
        let offsets = self.offsets(foot_motion, frames, timeline);
        let ankles =
            (0..frames.len()).map(|at| foot_motion.ankles[at] + offsets[at] + DVec3::Y * foot_motion.raises[at]);
        let path = FootPath {
            frames: frames.iter().zip(ankles).map(|(frame, ankle)| self.foot.detached(frame, ankle)).collect(),
            foot_contacts: foot_motion.foot_contacts,
            standing_heights: foot_motion.standing_heights(self.limb.length, timeline),
        };
        LegGoals { leg: self, foot_motion, feet: self.foot.roll(path, floor, self.limb.length, knots) }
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
}

impl LegGoals<'_> {
    /// Keeps a foot that is planted in a frame where an earlier solution has it, until it next steps.
    pub(super) fn continue_from(&mut self, index: usize, earlier: &Frame, timeline: &Timeline) {
        let offset = earlier.positions[self.leg.limb.joints[2]] - self.feet[index].positions[0];
        let runs = &self.foot_motion.foot_contacts.runs;
        let offsets = timeline
            .hold_runs_with(&vec![DVec3::ZERO; self.feet.len()], runs, |run| offset * f64::from(run.contains(&index)));
        self.feet.iter_mut().zip(offsets).for_each(|(foot, offset)| foot.translate_all(offset));
    }

    /// Has a foot that is in the air go up with the hips, or a body that rolls over a big head would fold its legs.
    pub(super) fn follow_hips(&mut self, rises: &[f64], timeline: &Timeline) {
        let FootMotion { clearances, raises, foot_contacts, .. } = self.foot_motion;
        let lift = |(index, rise): (usize, &f64)| {
            let airborne = smoothstep(clearances[index] / (AIRBORNE_HEIGHT * self.leg.limb.length));
            airborne * (rise - raises[index]).max(0.0)
        };
        let lifts: Vec<_> = rises.iter().enumerate().map(lift).collect();
        let lifts = timeline.hold_runs(&lifts, &foot_contacts.runs, |run| run.iter().copied().fold(f64::MAX, f64::min));
        self.feet.iter_mut().zip(lifts).for_each(|(foot, lift)| foot.translate_all(DVec3::Y * lift.max(0.0)));
    }

    /// How far from the thigh joint the ankle should get in a frame.
    fn reach(&self, index: usize) -> f64 {
        let extension = self.foot_motion.extensions[index];
        self.leg.limb.length * (extension + EXTRA_EXTENSION * (1.0 - extension))
    }

    /// Where the ankle can get to from a thigh joint. A planted foot stays put even if its knee has to lock.
    fn within_reach(&self, index: usize, thigh: DVec3) -> DVec3 {
        let (length, swing) = (self.leg.limb.length, self.foot_motion.foot_contacts.swing_weight(index));
        thigh + (self.feet[index].positions[0] - thigh).clamp_length_max(length + swing * (self.reach(index) - length))
    }

    /// What the leg asks of the hips: to reach its foot, and to keep its knee out of the floor. `rise` is their height.
    pub(super) fn add_hip_goals(&self, index: usize, frame: &Frame, (floor, rise): (f64, usize), goals: &mut Goals) {
        let (limb, centre) = (&self.leg.limb, self.feet[index].positions[0]);
        let point = Point::joint(0, frame, limb.joints[0]);
        let skimming = smoothstep(2.0 - self.foot_motion.clearances[index] / (GROUNDED_HEIGHT * limb.length));
        let weight =
            (HARD * (1.0 - self.foot_motion.foot_contacts.swing_weight(index)).powi(2)).max(SKIMMING_WEIGHT * skimming);
        let distance = self.reach(index).max(point.position.distance(centre) - MAX_HIP_SHIFT * limb.length);
        goals.add(weight, Goal::Reach { point, centre, distance });
        if let Some(least) = self.kneeling_rise(index, frame, floor) {
            goals.add(FIRM, Goal::Within { variable: rise, least, most: f64::INFINITY });
        }
    }

    /// In leg lengths, the least rise of the hips at which the knee is out of the floor once the leg is bent to its goal.
    fn kneeling_rise(&self, index: usize, frame: &Frame, floor: f64) -> Option<f64> {
        let Leg { limb, kneecap, .. } = self.leg;
        let penetration = |rise: f64| {
            let up = DVec3::Y * rise * limb.length;
            let (knee, rotation) =
                limb.solved_middle(frame, self.within_reach(index, frame.positions[limb.joints[0]] + up) - up);
            floor + kneecap.depth(rotation) - knee.y - up.y
        };
        let (mut low, mut high) = (-MAX_HIP_SHIFT, MAX_HIP_RISE);
        let is_near = frame.positions[limb.joints[1]].y - floor < MAX_HIP_RISE * limb.length;
        (is_near && penetration(low) > penetration(high).max(0.0)).then_some(())?;
        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            if penetration(middle) > 0.0 { low = middle } else { high = middle }
        }
        Some(high)
    }

    pub(super) fn solve(&self, index: usize, frame: &mut Frame) {
        let (Leg { limb, toe_subtree, .. }, rotations) = (self.leg, &self.feet[index].rotations);
        limb.solve(frame, self.within_reach(index, frame.positions[limb.joints[0]]));
        frame.set_rotation(&limb.subtrees[2], rotations[0]);
        frame.set_rotation(toe_subtree, rotations[1]);
    }
}
