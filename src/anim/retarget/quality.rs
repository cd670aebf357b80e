//! How well a clip came out, and whether that is good enough.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{listed, printable};
use sinew_core::geometry::numbers::{mean, quantile};
use sinew_core::model::{Clip, NodeId};

use super::RetargetOptions;
use super::biped_solver::BipedSolver;
use crate::kinematics::frame::{Frame, angle_between, path_of};
use crate::kinematics::slide::{self, STILL_SPEED};
use crate::kinematics::timeline::Timeline;

/// In seconds. Finding the lowest vertex means skinning the mesh, so it is not done on every frame.
const FLOOR_SAMPLE_INTERVAL: f64 = 0.1;
/// The distance from the floor is a median over this many samples, so that a brief touch does not count.
const FLOOR_WINDOW_SAMPLES: usize = 12;

/// In degrees. Arms copy the source's directions, so any more shows a wrong match or much floor avoidance.
const DEFAULT_MAX_ARM_ERROR: f64 = 3.0;
/// In degrees. Foot IK bends legs of other proportions differently by design.
const DEFAULT_MAX_LEG_ERROR: f64 = 20.0;
/// In leg lengths a second: about a centimetre a second on an adult.
const DEFAULT_MAX_SLIDE: f64 = 0.01;
/// As a fraction of the height: under 3 cm on an adult.
const DEFAULT_MAX_OFF_FLOOR: f64 = 0.015;
/// As a fraction of the height: about a foot sunk to the ankle.
const DEFAULT_MAX_PENETRATION: f64 = 0.05;

/// Measurements of one retargeted clip. Only two whole humanoids have them all.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ClipQuality {
    /// The clip's name.
    pub name: String,
    /// In seconds.
    pub duration: f64,
    /// The mean angle between the two rigs' upper arms and forearms, in degrees.
    pub arm_error: Option<f64>,
    /// The same for thighs and shins.
    pub leg_error: Option<f64>,
    /// How much faster than the source's a planted ankle moves, in leg lengths a second. `None` if no foot plants.
    pub added_slide: Option<f64>,
    /// How far the lowest vertex stays above or below the floor while a foot is planted, as a fraction of the height.
    pub off_floor: Option<f64>,
    /// How far a foot gets below the floor at worst, as a fraction of the height.
    pub floor_penetration: Option<f64>,
    /// The source's bones that move in the clip, but drive nothing in the target.
    pub unmapped: Vec<String>,
    /// The metrics that are over their limits.
    pub flags: Vec<QualityFlag>,
}

/// A metric that is over its limit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct QualityFlag {
    /// The option that sets the limit, such as `max-slide`.
    pub option: &'static str,
    /// What was measured.
    pub value: f64,
    /// The user's limit, or else the one beyond which a clip usually looks wrong.
    pub limit: f64,
    /// Whether the limit is the user's, so that the run fails.
    pub fails: bool,
}

impl ClipQuality {
    pub(super) fn new(clip: &Clip, unmapped: Vec<String>) -> Self {
        Self { name: clip.name.clone(), duration: clip.duration, unmapped, ..Self::default() }
    }

    /// Whether the clip keeps every limit that the options set.
    pub fn passed(&self) -> bool {
        self.flags.iter().all(|flag| !flag.fails)
    }

    /// `frames` are the source's, then the target's.
    pub(super) fn measure(&mut self, biped_solver: &BipedSolver, frames: [&[Frame]; 2], timeline: &Timeline) {
        let (bipeds, shapes) = (biped_solver.bipeds, &biped_solver.shapes[1]);
        self.arm_error = direction_error(frames, bipeds.map(|biped| biped.arms));
        self.leg_error = direction_error(frames, bipeds.map(|biped| biped.legs));

        let [from, to] = [0, 1].map(|rig| {
            bipeds[rig].legs.map(|leg| slide::speeds(&path_of(frames[rig], leg[2]), bipeds[rig].leg_length, timeline))
        });
        self.added_slide = slide::added(from.concat().into_iter().zip(to.concat()));

        let extent = biped_solver.skin.extent.filter(|[low, high]| high - low > bipeds[1].leg_length);
        let height = biped_solver.figures[1].height;
        let penetration = |frame: &Frame| shapes.feet.each_ref().map(|foot| shapes.floor - foot.lowest(frame));
        self.floor_penetration = Some(frames[1].iter().flat_map(penetration).fold(0.0, f64::max) / height);

        let planted = (0..from[0].len()).filter(|&step| from[0][step].min(from[1][step]) < STILL_SPEED);
        let samples = planted.step_by(timeline.frames_in(FLOOR_SAMPLE_INTERVAL)).map(|step| &frames[1][step]);
        self.off_floor = extent.and_then(|[floor, _]| {
            let gaps: Vec<_> = samples.map(|frame| (biped_solver.skin.lowest(frame) - floor) / height).collect();
            let windows = gaps.windows(gaps.len().clamp(1, FLOOR_WINDOW_SAMPLES));
            windows.filter_map(|window| quantile(window.iter().map(|gap| gap.abs()), 0.5)).reduce(f64::max)
        });
    }

    pub(super) fn flag_excesses(&mut self, options: &RetargetOptions) {
        // Hand goals and other steps move the limbs on purpose.
        let unless = |is_meant: bool, limit: f64| if is_meant { f64::INFINITY } else { limit };
        let metrics = [
            (
                "max-arm-error",
                self.arm_error,
                options.max_arm_error,
                unless(options.hand_goals || options.keep_contacts, DEFAULT_MAX_ARM_ERROR),
            ),
            (
                "max-leg-error",
                self.leg_error,
                options.max_leg_error,
                unless(options.changes_steps(), DEFAULT_MAX_LEG_ERROR),
            ),
            ("max-slide", self.added_slide, options.max_slide, DEFAULT_MAX_SLIDE),
            ("max-off-floor", self.off_floor, options.max_off_floor, DEFAULT_MAX_OFF_FLOOR),
            ("max-penetration", self.floor_penetration, options.max_penetration, DEFAULT_MAX_PENETRATION),
            ("max-unmapped", Some(self.unmapped.len() as f64), options.max_unmapped.map(f64::from), f64::INFINITY),
        ];
        let flags = metrics.into_iter().filter_map(|(option, value, given, usual)| {
            let (value, limit) = (value?, given.unwrap_or(usual));
            (value > limit).then_some(QualityFlag { option, value, limit, fails: given.is_some() })
        });
        self.flags = flags.collect();
    }
}

fn direction_error([source_frames, frames]: [&[Frame]; 2], [from, to]: [[[NodeId; 3]; 2]; 2]) -> Option<f64> {
    let bone = |frame: &Frame, limb: [NodeId; 3], index: usize| {
        frame.positions[limb[index + 1]] - frame.positions[limb[index]]
    };
    mean(source_frames.iter().zip(frames).flat_map(|(a, b)| {
        [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(side, index)| angle_between(bone(a, from[side], index), bone(b, to[side], index)).to_degrees())
    }))
}

impl fmt::Display for ClipQuality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clip `{}`: {:.2} s", printable(&self.name), self.duration)?;
        let metrics = [
            self.arm_error.zip(self.leg_error).map(|(arms, legs)| format!("arms {arms:.1}° and legs {legs:.1}° off")),
            self.added_slide.map(|slide| format!("added slide {:.3}", slide.max(0.0))),
            self.off_floor.map(|gap| format!("off floor {gap:.3}")),
            self.floor_penetration.map(|depth| format!("penetration {depth:.3}")),
            (!self.unmapped.is_empty()).then(|| format!("{} moving bones unmapped", self.unmapped.len())),
        ];
        metrics.iter().flatten().try_for_each(|metric| write!(out, ", {metric}"))?;
        for QualityFlag { option, value, limit, fails } in &self.flags {
            let verdict = if *fails { "FAILED" } else { "look at it" };
            write!(out, "\n  {verdict}: {value:.3} is over the `{option}` of {limit}")?;
            if *option == "max-unmapped" {
                write!(out, ": {}", printable(&listed(&self.unmapped)))?;
            }
        }
        Ok(())
    }
}
