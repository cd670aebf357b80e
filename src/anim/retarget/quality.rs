//! How well a clip came out, and whether that is good enough.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{listed, printable};
use sinew_core::model::Clip;

use super::RetargetOptions;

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

/// In degrees a frame squared. A limb that changes its pace by this much in one frame snaps.
const DEFAULT_MAX_JERK: f64 = 20.0;
/// As a fraction of the height: 7 cm on an adult.
const DEFAULT_MAX_HOVERING: f64 = 0.04;
/// A fraction of the forearms and hands. These two are flagged only where contacts are to be kept.
const DEFAULT_MAX_SELF_PENETRATION: f64 = 0.05;
/// A fraction of the time in contact.
const DEFAULT_MAX_CONTACTS_LOST: f64 = 0.15;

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
    /// The most that a foot, shin or forearm turns more abruptly than the source's, in degrees a frame squared at 30
    /// frames a second.
    pub added_jerk: Option<f64>,
    /// The mean fraction of the forearms and hands that is inside the trunk, head or thighs, beyond the source's.
    pub self_penetration: Option<f64>,
    /// The fraction of the time that a hand touches the source's body in which it misses the target's. `None` if none does.
    pub contacts_lost: Option<f64>,
    /// How far the trunk and thighs stay above the floor while the source's rest on it, as a fraction of the height.
    pub hovering: Option<f64>,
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
            ("max-jerk", self.added_jerk, options.max_jerk, DEFAULT_MAX_JERK),
            (
                "max-self-penetration",
                self.self_penetration,
                options.max_self_penetration,
                unless(!options.keep_contacts, DEFAULT_MAX_SELF_PENETRATION),
            ),
            (
                "max-contacts-lost",
                self.contacts_lost,
                options.max_contacts_lost,
                unless(!options.keep_contacts, DEFAULT_MAX_CONTACTS_LOST),
            ),
            ("max-hovering", self.hovering, options.max_hovering, DEFAULT_MAX_HOVERING),
            ("max-unmapped", Some(self.unmapped.len() as f64), options.max_unmapped.map(f64::from), f64::INFINITY),
        ];
        let flags = metrics.into_iter().filter_map(|(option, value, given, usual)| {
            let (value, limit) = (value?, given.unwrap_or(usual));
            (value > limit).then_some(QualityFlag { option, value, limit, fails: given.is_some() })
        });
        self.flags = flags.collect();
    }
}

impl fmt::Display for ClipQuality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clip `{}`: {:.2} s", printable(&self.name), self.duration)?;
        let metrics = [
            self.arm_error.zip(self.leg_error).map(|(arms, legs)| format!("arms {arms:.1}° and legs {legs:.1}° off")),
            self.added_slide.map(|slide| format!("added slide {:.3}", slide.max(0.0))),
            self.off_floor.map(|gap| format!("off floor {gap:.3}")),
            self.floor_penetration.map(|depth| format!("penetration {depth:.3}")),
            self.added_jerk.map(|jerk| format!("added jerk {jerk:.1}°")),
            self.self_penetration.map(|sunk| format!("{:.0}% of the arms sunk", 100.0 * sunk)),
            self.contacts_lost.map(|lost| format!("{:.0}% of contacts lost", 100.0 * lost)),
            self.hovering.map(|gap| format!("hovering {gap:.3}")),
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
