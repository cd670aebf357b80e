//! Plants the feet of a body that has been moved over the ground.

use std::f64::consts::PI;
use std::ops::Range;
use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::geometry::numbers::ease;
use sinew_formats::pair::Placement;

use super::performer::Performer;
use crate::retarget::contacts::Gait;
use crate::retarget::slide;
use crate::retarget::timeline::Timeline;

/// In seconds. A foot that is down for longer is standing, and has to take steps of its own to get anywhere.
const LONGEST_STANCE: f64 = 0.9;
/// In leg lengths: the least move that is worth such a step, the longest step, and how high the foot is lifted.
const SHORTEST_STEP: f64 = 0.12;
const LONGEST_STEP: f64 = 0.4;
const STEP_HEIGHT: f64 = 0.05;
/// In seconds. A foot that has left the ground for this long has caught up with the body.
const CATCHING_UP: f64 = 0.5;
/// The share of its length to which a leg may straighten, and the share by which the hips may sink for it.
const STRAIGHTEST: f64 = 0.99;
const MOST_SINKING: f64 = 0.2;

/// Why a body has been carried, which decides what its feet do about it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moved {
    /// To get somewhere. One that stands takes steps, and the feet go up and down with the body.
    ForGood,
    /// To reach something. The feet stay on their floor, and take no steps of their own.
    ForAWhile,
}

/// Frames in which a foot stays where the correction of one frame puts it.
struct Footprint {
    frames: Range<usize>,
    correction: Placement,
    /// Whether the foot gets here by a step that the clip does not have.
    is_added: bool,
}

/// `corrections` are what each frame has been carried by. A foot keeps one of them for as long as it is down.
pub(super) fn replant(performer: &mut Performer, corrections: &[Placement], moved: Moved, timeline: &Timeline) {
    let physique = Rc::clone(&performer.physique);
    let is_moved = corrections.iter().any(|it| it.position.length() + it.yaw.abs() > 1e-5);
    let Some(biped) = physique.biped.as_ref().filter(|_| is_moved && timeline.len() > 1) else { return };
    let leg = biped.figure.leg_length;
    let uncorrected = |node| {
        let places = performer.path_of(node).into_iter().zip(corrections);
        places.map(|(place, correction)| correction.inverse().transform_point(place)).collect::<Vec<_>>()
    };
    let ankles = biped.figure.legs.map(|joints| uncorrected(joints[2]));
    let gaits = [&ankles, &biped.toes.map(uncorrected)].map(|paths| Gait::of_all(paths, leg, false, timeline));
    let goals = [0, 1].map(|side| {
        let foot = Foot { side, ankles: &ankles[side], corrections, moved, leg, timeline };
        let prints = foot.footprints([&gaits[0][side], &gaits[1][side]]);
        for pair in prints.windows(2).filter(|pair| pair[1].is_added) {
            performer.is_stepping[side][pair[0].frames.end - 1..=pair[1].frames.start].fill(true);
        }
        foot.goals(&prints)
    });

    let sinking = |frame: usize| {
        let needs = biped.legs.iter().zip(&goals).map(|(limb, goals)| {
            let (reach, way) =
                (performer.reach_of(frame, limb, STRAIGHTEST), performer.at(frame, limb.joints[0]) - goals[frame].0);
            way.y - (reach * reach - way.with_y(0.0).length_squared()).max(0.0).sqrt()
        });
        needs.fold(0.0, f64::max).min(MOST_SINKING * leg)
    };
    let needs: Vec<_> = (0..timeline.len()).map(sinking).collect();
    for (frame, sinking) in timeline.envelope(&needs, 0.15).into_iter().enumerate() {
        performer.transform(frame, &biped.body, DAffine3::from_translation(-sinking * DVec3::Y));
        for (limb, goals) in biped.legs.iter().zip(&goals) {
            performer.bend(frame, limb, goals[frame].0, DQuat::from_rotation_y(goals[frame].1));
        }
    }
}

struct Foot<'a> {
    side: usize,
    /// Before the corrections.
    ankles: &'a [DVec3],
    corrections: &'a [Placement],
    moved: Moved,
    leg: f64,
    timeline: &'a Timeline,
}

impl Foot<'_> {
    /// The foot is down while its heel or its toe is.
    fn footprints(&self, heel_and_toe: [&Gait; 2]) -> Vec<Footprint> {
        let mut is_down = vec![false; self.timeline.len()];
        heel_and_toe.iter().flat_map(|gait| &gait.runs).for_each(|run| is_down[run.clone()].fill(true));
        let (mut prints, mut start) = (Vec::new(), 0);
        for run in is_down.chunk_by(|a, b| a == b) {
            if run[0] {
                self.stand(start..start + run.len(), &mut prints);
            }
            start += run.len();
        }
        prints
    }

    /// How far the foot would be dragged, or its toe swung, between two frames. In leg lengths.
    fn drag(&self, from: usize, to: usize) -> f64 {
        let [before, after] = [from, to].map(|frame| self.corrections[frame]);
        let moved = before.transform_point(self.ankles[from]).distance(after.transform_point(self.ankles[from]));
        moved / self.leg + 0.3 * before.turn_to(after).abs()
    }

    fn stand(&self, frames: Range<usize>, prints: &mut Vec<Footprint>) {
        let (first, last) = (frames.start, frames.end - 1);
        let drags = frames.clone().scan(0.0, |sum, frame| {
            *sum += self.drag(frame.saturating_sub(1).max(first), frame);
            Some(*sum)
        });
        let drags: Vec<_> = drags.collect();
        let total = drags[last - first];
        let frame_at = |share: f64| first + drags.partition_point(|&drag| drag < share * total).min(last - first);
        let (from, to) = (frame_at(0.01), frame_at(0.99));
        let is_short = self.timeline.times[last] - self.timeline.times[first] < LONGEST_STANCE;
        // The feet take turns, in slots of at least a sixth of a second.
        let steps =
            ((total / LONGEST_STEP).ceil() as usize).min((to - from) / (2 * self.timeline.frames_in(1.0 / 6.0)));
        let print = |frames, at: usize, is_added| Footprint { frames, correction: self.corrections[at], is_added };
        if is_short || self.moved == Moved::ForAWhile || total < SHORTEST_STEP || steps == 0 {
            // The clip's first and last poses are what a game blends with.
            let at = if first == 0 {
                0
            } else if frames.end == self.timeline.len() {
                last
            } else {
                first.midpoint(last)
            };
            return prints.push(print(frames, at, false));
        }
        let slot = |slot: usize| from + (to - from) * slot / (2 * steps);
        for step in 0..=steps {
            let lands = if step == 0 { first } else { slot(2 * step - 1 + self.side) };
            let lifts = if step == steps { last } else { slot(2 * step + self.side) };
            let at = if step == 0 {
                first
            } else if step == steps {
                last
            } else {
                lands.midpoint(lifts)
            };
            prints.push(print(lands..lifts + 1, at, step > 0));
        }
    }

    /// Per frame, where the ankle goes, and how far the foot turns back from where the body has carried it.
    fn goals(&self, prints: &[Footprint]) -> Vec<(DVec3, f64)> {
        let times = &self.timeline.times;
        let goal = |frame: usize| {
            let next = prints.partition_point(|print| print.frames.end <= frame);
            let (left, coming) = (prints.get(next.wrapping_sub(1)), prints.get(next));
            let since = left.map_or(f64::MAX, |print| times[frame] - times[print.frames.end - 1]);
            let until = coming.map_or(f64::MAX, |print| (times[print.frames.start] - times[frame]).max(0.0));
            let gap = match (left, coming) {
                (Some(_), Some(_)) => since + until,
                (Some(_), None) => since + times[times.len() - 1] - times[frame],
                (None, _) => times[frame] + until,
            };
            let is_added = coming.is_some_and(|print| print.is_added) && until > 0.0;
            let span = if is_added { gap } else { gap.min(CATCHING_UP) };
            let shares =
                if until == 0.0 { [0.0, 1.0] } else { [since, until].map(|seconds| 1.0 - ease(seconds / span)) };
            let (own, ankle) = (self.corrections[frame], self.ankles[frame]);
            let (mut place, mut turn) = (own.transform_point(ankle), 0.0);
            for (print, share) in
                [left, coming].into_iter().zip(shares).filter_map(|(print, share)| print.zip(Some(share)))
            {
                place += share * (print.correction.transform_point(ankle) - own.transform_point(ankle));
                turn += share * own.turn_to(print.correction);
            }
            if self.moved == Moved::ForAWhile {
                place.y = ankle.y;
            }
            let lift = if is_added { STEP_HEIGHT * self.leg * (PI * since / gap).sin() } else { 0.0 };
            (place + lift * DVec3::Y, turn)
        };
        (0..times.len()).map(goal).collect()
    }
}

/// The slide of a humanoid's ankles, apart from the steps that it has been given.
pub(super) fn added_slide(source: &Performer, result: &Performer, timeline: &Timeline) -> Option<f64> {
    let figures = [source.biped()?.figure, result.biped()?.figure];
    let steps = (0..2).flat_map(|side| {
        let [before, after] = [(source, figures[0]), (result, figures[1])].map(|(performer, figure)| {
            slide::speeds(&performer.path_of(figure.legs[side][2]), figure.leg_length, timeline)
        });
        let steps = before.into_iter().zip(after).zip(&result.is_stepping[side]);
        steps.filter_map(|(speeds, &is_stepping)| (!is_stepping).then_some(speeds))
    });
    Some(slide::added(steps).unwrap_or(0.0))
}
