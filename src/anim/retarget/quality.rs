//! How well a clip came out, and whether that is good enough.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{listed, printable};
use sinew_core::geometry::numbers::{mean, quantile};
use sinew_core::model::{Clip, NodeId};

use super::RetargetOptions;
use super::bipeds::Bipeds;
use super::frame::{Frame, angle_between, path_of};
use super::slide::{self, STILL_SPEED};
use super::timeline::Timeline;

/// The floor is looked at this often, and judged over this many looks, so that a brief touch does not count.
const SECONDS_PER_LOOK: f64 = 0.1;
const LOOKS_PER_SPELL: usize = 12;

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
    /// How far the lowest vertex stays above or below the floor while a foot is planted, as a share of the height.
    pub off_floor: Option<f64>,
    /// How far a foot gets below the floor at worst, as a share of the height.
    pub floor_penetration: Option<f64>,
    /// The source's bones that move in the clip, but drive nothing in the target.
    pub unmapped: Vec<String>,
    /// The figures that are over their limits.
    pub flags: Vec<QualityFlag>,
}

/// A figure that is over its limit.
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
    pub(super) fn measure(&mut self, bipeds: &Bipeds, frames: [&[Frame]; 2], timeline: &Timeline) {
        let (figures, outline) = (bipeds.figures, &bipeds.outlines[1]);
        self.arm_error = direction_error(frames, figures.map(|figure| figure.arms));
        self.leg_error = direction_error(frames, figures.map(|figure| figure.legs));

        let [from, to] = [0, 1].map(|rig| {
            figures[rig].legs.map(|leg| slide::speeds(&path_of(frames[rig], leg[2]), figures[rig].leg_length, timeline))
        });
        self.added_slide = slide::added(from.concat().into_iter().zip(to.concat()));

        let extent = outline.surface.extent.filter(|[low, high]| high - low > figures[1].leg_length);
        let height = extent.map_or(2.0 * figures[1].leg_length, |[low, high]| high - low);
        let sunk = |frame: &Frame| {
            outline
                .feet
                .each_ref()
                .map(|foot| outline.floor + foot.depth(foot.pose_in(frame)) - frame.places[foot.ankle].y)
        };
        self.floor_penetration = Some(frames[1].iter().flat_map(sunk).fold(0.0, f64::max) / height);

        let planted = (0..from[0].len()).filter(|&step| from[0][step].min(from[1][step]) < STILL_SPEED);
        let looks = planted.step_by(timeline.frames_in(SECONDS_PER_LOOK)).map(|step| &frames[1][step]);
        self.off_floor = extent.and_then(|[floor, _]| {
            let gaps: Vec<_> = looks.map(|frame| (outline.surface.lowest(frame) - floor) / height).collect();
            let spells = gaps.windows(gaps.len().clamp(1, LOOKS_PER_SPELL));
            spells.filter_map(|spell| quantile(spell.iter().map(|gap| gap.abs()), 0.5)).reduce(f64::max)
        });
    }

    pub(super) fn judge(&mut self, options: &RetargetOptions) {
        // Hand goals and other steps move the limbs on purpose.
        let unless = |is_meant: bool, limit: f64| if is_meant { f64::INFINITY } else { limit };
        let figures = [
            ("max-arm-error", self.arm_error, options.max_arm_error, unless(options.hand_goals, 3.0)),
            ("max-leg-error", self.leg_error, options.max_leg_error, unless(options.changes_steps(), 20.0)),
            ("max-slide", self.added_slide, options.max_slide, 0.01),
            ("max-off-floor", self.off_floor, options.max_off_floor, 0.015),
            ("max-penetration", self.floor_penetration, options.max_penetration, 0.05),
            ("max-unmapped", Some(self.unmapped.len() as f64), options.max_unmapped.map(f64::from), f64::INFINITY),
        ];
        let flags = figures.into_iter().filter_map(|(option, value, given, usual)| {
            let (value, limit) = (value?, given.unwrap_or(usual));
            (value > limit).then_some(QualityFlag { option, value, limit, fails: given.is_some() })
        });
        self.flags = flags.collect();
    }
}

fn direction_error([motion, frames]: [&[Frame]; 2], [from, to]: [[[NodeId; 3]; 2]; 2]) -> Option<f64> {
    let bone = |frame: &Frame, limb: [NodeId; 3], link: usize| frame.places[limb[link + 1]] - frame.places[limb[link]];
    mean(motion.iter().zip(frames).flat_map(|(a, b)| {
        [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(side, link)| angle_between(bone(a, from[side], link), bone(b, to[side], link)).to_degrees())
    }))
}

impl fmt::Display for ClipQuality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clip `{}`: {:.2} s", printable(&self.name), self.duration)?;
        let figures = [
            self.arm_error.zip(self.leg_error).map(|(arms, legs)| format!("arms {arms:.1}° and legs {legs:.1}° off")),
            self.added_slide.map(|slide| format!("added slide {:.3}", slide.max(0.0))),
            self.off_floor.map(|gap| format!("off floor {gap:.3}")),
            self.floor_penetration.map(|depth| format!("penetration {depth:.3}")),
            (!self.unmapped.is_empty()).then(|| format!("{} moving bones unmapped", self.unmapped.len())),
        ];
        figures.iter().flatten().try_for_each(|figure| write!(out, ", {figure}"))?;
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
