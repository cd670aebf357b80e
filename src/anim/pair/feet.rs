//! Plants the feet of a body that has been moved over the ground.

use std::f64::consts::PI;
use std::ops::Range;
use std::rc::Rc;

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::{mean, smoothstep};
use sinew_formats::pair::Placement;

use super::posed_clip::PosedClip;
use crate::kinematics::foot_contacts::FootContacts;
use crate::kinematics::slide;
use crate::kinematics::timeline::Timeline;
use crate::solver::planting::FootGoal;

/// In seconds. A foot that is down for longer is standing, and has to take steps of its own to get anywhere.
const MAX_STANCE_TIME: f64 = 0.9;
/// In leg lengths. A smaller correction is not worth such a step.
const MIN_STEP: f64 = 0.12;
/// In leg lengths. A larger correction is split into several steps.
const MAX_STEP: f64 = 0.4;
/// In leg lengths: how high such a step lifts the foot, which makes it a shuffle.
const STEP_HEIGHT: f64 = 0.05;
/// In seconds. A foot that has left the ground for this long has caught up with the body.
const CATCH_UP_TIME: f64 = 0.5;

/// In seconds. A quicker step would look like a twitch.
const MIN_STEP_TIME: f64 = 1.0 / 6.0;
/// In leg lengths, about a foot's length: how far a radian of yaw drags the toe.
const TOE_SWING_RADIUS: f64 = 0.3;
/// Steps are taken between these fractions of the total drag, which leaves out the frames before and after the warp.
const DRAG_SPAN: [f64; 2] = [0.01, 0.99];
/// In metres plus radians. A smaller correction is rounding.
const MIN_CORRECTION: f64 = 1e-5;

/// Frames in which a foot stays where the correction of one frame puts it.
struct FootPlant {
    frames: Range<usize>,
    correction: Placement,
    /// Whether the foot gets here by a step that the clip does not have.
    is_added: bool,
}

/// `corrections` are what each frame has been moved by. A foot keeps one of them for as long as it is planted, and one
/// that stands takes steps.
pub(super) fn replant(posed: &mut PosedClip, corrections: &[Placement], timeline: &Timeline) {
    let body_info = Rc::clone(&posed.body_info);
    let is_moved = corrections.iter().any(|it| it.position.length() + it.yaw.abs() > MIN_CORRECTION);
    let Some(limbs) = body_info.limbs.as_ref().filter(|_| is_moved && timeline.len() > 1) else { return };
    let leg_length = limbs.biped.leg_length;
    let uncorrected = |node| {
        let positions = posed.path_of(node).into_iter().zip(corrections);
        positions.map(|(position, correction)| correction.inverse().transform_point(position)).collect::<Vec<_>>()
    };
    let ankles = limbs.biped.legs.map(|joints| uncorrected(joints[2]));
    let contacts =
        [&ankles, &limbs.toes.map(uncorrected)].map(|paths| FootContacts::detect(paths, leg_length, false, timeline));
    let goals = [0, 1].map(|side| {
        let foot = FootPath { side, ankles: &ankles[side], corrections, leg_length, timeline };
        let plants = foot.plants([&contacts[0][side], &contacts[1][side]]);
        for pair in plants.windows(2).filter(|pair| pair[1].is_added) {
            posed.is_stepping[side][pair[0].frames.end - 1..=pair[1].frames.start].fill(true);
        }
        foot.goals(&plants)
    });

    limbs.legs.plant(&goals, timeline, &mut posed.frames);
}

struct FootPath<'a> {
    side: usize,
    /// Before the corrections.
    ankles: &'a [DVec3],
    corrections: &'a [Placement],

    leg_length: f64,
    timeline: &'a Timeline,
}

impl FootPath<'_> {
    /// The foot is down while its heel or its toe is.
    fn plants(&self, heel_and_toe: [&FootContacts; 2]) -> Vec<FootPlant> {
        let mut is_down = vec![false; self.timeline.len()];
        heel_and_toe.iter().flat_map(|contacts| &contacts.runs).for_each(|run| is_down[run.clone()].fill(true));
        let (mut plants, mut start) = (Vec::new(), 0);
        for run in is_down.chunk_by(|a, b| a == b) {
            if run[0] {
                self.add_plants(start..start + run.len(), &mut plants);
            }
            start += run.len();
        }
        plants
    }

    /// How far the foot would be dragged, or its toe swung, between two frames. In leg lengths.
    fn drag(&self, from: usize, to: usize) -> f64 {
        let [before, after] = [from, to].map(|frame| self.corrections[frame]);
        let distance = before.transform_point(self.ankles[from]).distance(after.transform_point(self.ankles[from]));
        distance / self.leg_length + TOE_SWING_RADIUS * before.turn_to(after).abs()
    }

    fn add_plants(&self, frames: Range<usize>, plants: &mut Vec<FootPlant>) {
        let (first, last) = (frames.start, frames.end - 1);
        let drags = frames.clone().scan(0.0, |sum, frame| {
            *sum += self.drag(frame.saturating_sub(1).max(first), frame);
            Some(*sum)
        });
        let drags: Vec<_> = drags.collect();
        let total = drags[last - first];
        let frame_at = |fraction: f64| first + drags.partition_point(|&drag| drag < fraction * total).min(last - first);
        let (from, to) = (frame_at(DRAG_SPAN[0]), frame_at(DRAG_SPAN[1]));
        let is_short = self.timeline.times[last] - self.timeline.times[first] < MAX_STANCE_TIME;
        // The feet alternate, in equal slots of time.
        let steps =
            ((total / MAX_STEP).ceil() as usize).min((to - from) / (2 * self.timeline.frames_in(MIN_STEP_TIME)));
        let plant = |frames, key_frame: usize, is_added| FootPlant {
            frames,
            correction: self.corrections[key_frame],
            is_added,
        };
        if is_short || total < MIN_STEP || steps == 0 {
            // The clip's first and last poses are what a game blends with.
            let key_frame = if first == 0 {
                0
            } else if frames.end == self.timeline.len() {
                last
            } else {
                first.midpoint(last)
            };
            return plants.push(plant(frames, key_frame, false));
        }
        let slot = |slot: usize| from + (to - from) * slot / (2 * steps);
        for step in 0..=steps {
            let lands = if step == 0 { first } else { slot(2 * step - 1 + self.side) };
            let lifts = if step == steps { last } else { slot(2 * step + self.side) };
            let key_frame = if step == 0 {
                first
            } else if step == steps {
                last
            } else {
                lands.midpoint(lifts)
            };
            plants.push(plant(lands..lifts + 1, key_frame, step > 0));
        }
    }

    /// Per frame, the ankle's goal, and the yaw that undoes the body's correction for the foot.
    fn goals(&self, plants: &[FootPlant]) -> Vec<FootGoal> {
        let times = &self.timeline.times;
        let goal = |frame: usize| {
            let next = plants.partition_point(|plant| plant.frames.end <= frame);
            let (previous, upcoming) = (plants.get(next.wrapping_sub(1)), plants.get(next));
            let since = previous.map_or(f64::MAX, |plant| times[frame] - times[plant.frames.end - 1]);
            let until = upcoming.map_or(f64::MAX, |plant| (times[plant.frames.start] - times[frame]).max(0.0));
            let gap = match (previous, upcoming) {
                (Some(_), Some(_)) => since + until,
                (Some(_), None) => since + times[times.len() - 1] - times[frame],
                (None, _) => times[frame] + until,
            };
            let is_added = upcoming.is_some_and(|plant| plant.is_added) && until > 0.0;
            let span = if is_added { gap } else { gap.min(CATCH_UP_TIME) };
            let weights =
                if until == 0.0 { [0.0, 1.0] } else { [since, until].map(|seconds| 1.0 - smoothstep(seconds / span)) };
            let (own, ankle) = (self.corrections[frame], self.ankles[frame]);
            let (mut position, mut yaw) = (own.transform_point(ankle), 0.0);
            for (plant, weight) in
                [previous, upcoming].into_iter().zip(weights).filter_map(|(plant, weight)| plant.zip(Some(weight)))
            {
                position += weight * (plant.correction.transform_point(ankle) - own.transform_point(ankle));
                yaw += weight * own.turn_to(plant.correction);
            }

            let lift = if is_added { STEP_HEIGHT * self.leg_length * (PI * since / gap).sin() } else { 0.0 };
            (position + lift * DVec3::Y, DQuat::from_rotation_y(yaw))
        };
        (0..times.len()).map(goal).collect()
    }
}

/// The slide of a humanoid's ankles, apart from the steps that it has been given.
pub(super) fn added_slide(source: &PosedClip, result: &PosedClip, timeline: &Timeline) -> Option<f64> {
    let bipeds = [source.limbs()?.biped, result.limbs()?.biped];
    let steps = (0..2).flat_map(|side| {
        let [before, after] = [(source, bipeds[0]), (result, bipeds[1])]
            .map(|(posed, biped)| slide::speeds(&posed.path_of(biped.legs[side][2]), biped.leg_length, timeline));
        let steps = before.into_iter().zip(after).zip(&result.is_stepping[side]);
        steps.filter_map(|(speeds, &is_stepping)| (!is_stepping).then_some(speeds))
    });
    Some(mean(slide::added(steps)).unwrap_or(0.0))
}
