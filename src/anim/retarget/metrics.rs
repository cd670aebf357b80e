//! Measures a retargeted clip against its source, a window at a time.

use glam::DQuat;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Side};

use super::biped_solver::{BipedSolver, Calibration};
use super::quality::ClipQuality;
use super::touches::{stand_in, touchable};
use super::trunk::standing;
use crate::kinematics::frame::{Frame, angle_between, path_of};
use crate::kinematics::slide::{self, STILL_SPEED};
use crate::kinematics::timeline::Timeline;
use crate::surface::figure::Region;
use crate::surface::hull::lowest_of;

/// In seconds. What needs the skin is not measured on every frame.
const SAMPLE_INTERVAL: f64 = 0.1;
/// The distance from the floor is a median over this many samples, so that a brief touch does not count.
const FLOOR_WINDOW_SAMPLES: usize = 12;
/// The same for hovering, so that a bounce does not.
const HOVER_WINDOW_SAMPLES: usize = 5;
/// In frames a second. Jerk is stated for this rate, whatever the clip's.
const JERK_RATE: f64 = 30.0;
// These are fractions of the height.
/// A trunk this near the floor rests on it.
const RESTING_GAP: f64 = 0.02;
/// A hand this near the source's body touches it, and its contact is kept if it is within the second on the target.
const CONTACT_GAPS: [f64; 2] = [0.015, 0.025];
/// Skin that is deeper than this in the body shows as sunk.
const SUNK_DEPTH: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    pub(super) fn add(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().for_each(|value| (self.sum, self.count) = (self.sum + value, self.count + 1));
    }

    fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// The fields are those of [`ClipQuality`] so far.
#[derive(Default)]
pub(super) struct Metrics {
    arm_error: Mean,
    leg_error: Mean,
    pub(super) added_slide: Mean,
    floor_penetration: Option<f64>,
    added_jerk: Option<f64>,
    self_penetration: Mean,
    contacts_lost: Mean,
    /// Per sample that has one.
    floor_gaps: Vec<f64>,
    hovering_gaps: Vec<f64>,
}

impl Metrics {
    /// `frames` are the source's, then the target's.
    pub(super) fn add(
        &mut self,
        solver: &BipedSolver,
        calibration: &Calibration,
        frames: [&[Frame]; 2],
        timeline: &Timeline,
    ) {
        let (bipeds, shapes, height) = (solver.bipeds, &solver.shapes[1], solver.figures[1].height);
        self.arm_error.add(direction_errors(frames, bipeds.map(|biped| biped.arms)));
        self.leg_error.add(direction_errors(frames, bipeds.map(|biped| biped.legs)));
        let [from, to] = [0, 1].map(|rig| {
            bipeds[rig].legs.map(|leg| slide::speeds(&path_of(frames[rig], leg[2]), bipeds[rig].leg_length, timeline))
        });
        self.added_slide.add(slide::added(from.concat().into_iter().zip(to.concat())));
        let depths = frames[1]
            .iter()
            .flat_map(|frame| shapes.feet.each_ref().map(|foot| (shapes.floor - foot.lowest(frame)) / height));
        self.floor_penetration = Some(depths.fold(self.floor_penetration.unwrap_or(0.0), f64::max));
        let joints = bipeds
            .map(|biped| [biped.legs.map(|leg| leg[2]), biped.legs.map(|leg| leg[1]), biped.arms.map(|arm| arm[1])]);
        let jerks = joints[0]
            .concat()
            .into_iter()
            .zip(joints[1].concat())
            .map(|pair| added_jerk(frames, pair.into(), timeline));
        self.added_jerk = Some(jerks.fold(self.added_jerk.unwrap_or(0.0), f64::max));

        let stride = timeline.frames_in(SAMPLE_INTERVAL);
        let source_rests = |index: usize| {
            let from = &frames[0][index];
            let gap = (standing(&bipeds[0], from) < 0.5).then(|| solver.source_clearance(calibration, from) / height);
            gap.filter(|&gap| gap < RESTING_GAP)
        };
        for index in (0..timeline.len()).step_by(stride) {
            self.add_contacts(solver, frames.map(|own| &own[index]));
            let gap = || (lowest_of(&shapes.trunk, &frames[1][index]) - shapes.floor) / height;
            self.hovering_gaps
                .extend(source_rests(index).map(|own| (gap() - own.max(0.0)).max(0.0)).filter(|it| it.is_finite()));
        }
        if let Some([floor, _]) = solver.skin.extent.filter(|[low, high]| high - low > bipeds[1].leg_length) {
            let planted = (0..from[0].len()).filter(|&step| from[0][step].min(from[1][step]) < STILL_SPEED);
            let gap = |index: usize| (solver.skin.lowest(&frames[1][index]) - floor).abs() / height;
            self.floor_gaps.extend(planted.step_by(stride).map(gap));
        }
    }

    fn add_contacts(&mut self, solver: &BipedSolver, frames: [&Frame; 2]) {
        let [source, target] = &solver.figures;
        for side in Side::BOTH {
            let is_touching = |rig: usize, region: Region| {
                let figure = &solver.figures[rig];
                figure.gap(frames[rig], Region::Hand(side), region, CONTACT_GAPS[rig] * figure.height).is_some()
            };
            let touched = touchable(side).filter(|&region| is_touching(0, region));
            self.contacts_lost.add(touched.map(|it| f64::from(!is_touching(1, it) && !is_touching(1, stand_in(it)))));
            self.self_penetration.add([Region::Forearm(side), Region::Hand(side)].map(|region| {
                let own = target.sunk_fraction(frames[1], region, SUNK_DEPTH * target.height);
                if own > 0.0 {
                    (own - source.sunk_fraction(frames[0], region, SUNK_DEPTH * source.height)).max(0.0)
                } else {
                    0.0
                }
            }));
        }
    }

    pub(super) fn write_to(self, quality: &mut ClipQuality) {
        (quality.arm_error, quality.leg_error) = (self.arm_error.get(), self.leg_error.get());
        (quality.added_slide, quality.added_jerk) = (self.added_slide.get(), self.added_jerk);
        quality.floor_penetration = self.floor_penetration;
        quality.off_floor = worst_median(&self.floor_gaps, FLOOR_WINDOW_SAMPLES);
        quality.hovering = worst_median(&self.hovering_gaps, HOVER_WINDOW_SAMPLES);
        (quality.self_penetration, quality.contacts_lost) = (self.self_penetration.get(), self.contacts_lost.get());
    }
}

fn worst_median(values: &[f64], window: usize) -> Option<f64> {
    values
        .windows(values.len().clamp(1, window))
        .filter_map(|window| quantile(window.iter().copied(), 0.5))
        .reduce(f64::max)
}

fn direction_errors(
    [source_frames, frames]: [&[Frame]; 2],
    [from, to]: [[[NodeId; 3]; 2]; 2],
) -> impl Iterator<Item = f64> {
    let bone = |frame: &Frame, limb: [NodeId; 3], index: usize| {
        frame.positions[limb[index + 1]] - frame.positions[limb[index]]
    };
    source_frames.iter().zip(frames).flat_map(move |(a, b)| {
        [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(side, index)| angle_between(bone(a, from[side], index), bone(b, to[side], index)).to_degrees())
    })
}

/// The most by which a joint's angular acceleration exceeds that of the source's at about the same time.
fn added_jerk(frames: [&[Frame]; 2], joints: [NodeId; 2], timeline: &Timeline) -> f64 {
    let stride = timeline.frames_in(1.0 / JERK_RATE);
    let [source, own] = [0, 1].map(|rig| {
        let rotations: Vec<DQuat> =
            frames[rig].iter().step_by(stride).map(|frame| frame.rotations[joints[rig]]).collect();
        let change = |it: &[DQuat]| (it[2] * it[1].inverse() * it[0] * it[1].inverse()).xyz().length();
        rotations.windows(3).map(|it| 2.0 * change(it).min(1.0).asin()).collect::<Vec<_>>()
    });
    let nearby = |at: usize| source[at.saturating_sub(1)..source.len().min(at + 2)].iter().copied().fold(0.0, f64::max);
    let most = own.iter().enumerate().map(|(at, own)| own - nearby(at)).fold(0.0, f64::max);
    most.to_degrees() * (timeline.rate / stride as f64 / JERK_RATE).powi(2)
}
