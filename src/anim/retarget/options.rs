//! What users can ask of retargeting.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Deserialize;
use sinew_core::diagnostic::{Error, Result};
use sinew_rig::matching::BoneMap;

/// What a stride or a stance may be multiplied by.
pub(crate) const STEP_FACTORS: RangeInclusive<f64> = 0.1..=10.0;

/// How to move clips to another rig.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct RetargetOptions {
    /// Correct the matching, the chains or the rest poses with a file from `sinew map`
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub map: Option<PathBuf>,
    /// A bone map that is in memory, which is used in place of the file that `map` names.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub bone_map: Option<BoneMap>,
    /// Leave the root and the hips where they rest
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_root: bool,
    /// Transfer no rotation but that of the root and the hips
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_rotation: bool,
    /// Keep the limbs' rotations as transferred, instead of solving them for the feet, the hands and the floor
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_ik: bool,
    /// Pin each planted foot, which removes the source's own slide
    #[cfg_attr(feature = "cli", arg(long))]
    pub lock_feet: bool,
    /// Multiply the length of the steps, and so the travel, by N
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub stride: Option<f64>,
    /// Multiply the sideways distance between the feet by N
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub stance: Option<f64>,
    /// Travel as far as the source does, with longer or shorter steps
    #[cfg_attr(feature = "cli", arg(long))]
    pub keep_distance: bool,
    /// Keep the hands together where the source's are, for claps and two-handed grips
    #[cfg_attr(feature = "cli", arg(long))]
    pub hand_goals: bool,
    /// Keep the arms out of the body, and the hands on what they touch of it in the source
    #[cfg_attr(feature = "cli", arg(long))]
    pub keep_contacts: bool,
    /// Write a result that is plainly broken, such as one whose skin tears, instead of failing
    #[cfg_attr(feature = "cli", arg(long))]
    pub allow_broken: bool,
    /// Fail if the arms point further than this from the source's, on average
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES"))]
    pub max_arm_error: Option<f64>,
    /// The same for the legs
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES"))]
    pub max_leg_error: Option<f64>,
    /// Fail if planted feet slide more than the source's by this many leg lengths a second
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_slide: Option<f64>,
    /// Fail if the standing character is further above or below the floor than this fraction of its height
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_off_floor: Option<f64>,
    /// Fail if a foot ever gets deeper into the floor than this fraction of the character's height
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_penetration: Option<f64>,
    /// Fail if a foot, shin or forearm turns more abruptly than the source's by this much, per frame squared at 30 fps
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES"))]
    pub max_jerk: Option<f64>,
    /// Fail if more than this fraction of the forearms and hands is sunk in the body, on average
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_self_penetration: Option<f64>,
    /// Fail if the hands miss more than this fraction of their contacts with the body
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_contacts_lost: Option<f64>,
    /// Fail if a body that should rest on the floor is further above it than this fraction of its height
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_hovering: Option<f64>,
    /// Fail if more bones than this move in a clip but drive nothing
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    pub max_unmapped: Option<u32>,
}

impl RetargetOptions {
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let factors = [("stride", self.stride), ("stance", self.stance)].map(|(key, value)| (key, value, STEP_FACTORS));
        for (key, value, range) in
            factors.into_iter().chain(self.limits().map(|(key, value)| (key, value, 0.0..=180.0)))
        {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(Error::new("invalid-option", format!("`{key}` cannot be {value}"))
                    .about(key)
                    .help(format!("give a number from {} to {}", range.start(), range.end())));
            }
        }
        Ok(())
    }

    /// The limits on quality metrics, with their keys.
    fn limits(&self) -> [(&'static str, Option<f64>); 9] {
        [
            ("max-arm-error", self.max_arm_error),
            ("max-leg-error", self.max_leg_error),
            ("max-slide", self.max_slide),
            ("max-off-floor", self.max_off_floor),
            ("max-penetration", self.max_penetration),
            ("max-jerk", self.max_jerk),
            ("max-self-penetration", self.max_self_penetration),
            ("max-contacts-lost", self.max_contacts_lost),
            ("max-hovering", self.max_hovering),
        ]
    }

    /// The first option that is set and means something only for a whole clip, not for one pose at a time.
    #[doc(hidden)]
    pub fn key_for_clips(&self) -> Option<&'static str> {
        let limits = self.limits().map(|(key, value)| (key, value.is_some()));
        let others = [
            ("max-unmapped", self.max_unmapped.is_some()),
            ("lock-feet", self.lock_feet),
            ("hand-goals", self.hand_goals),
            ("keep-contacts", self.keep_contacts),
        ];
        limits.into_iter().chain(others).find_map(|(key, is_set)| is_set.then_some(key))
    }

    #[doc(hidden)]
    pub fn given_map(&self) -> Result<Option<&BoneMap>> {
        BoneMap::given(self.map.as_deref(), self.bone_map.as_ref())
    }

    /// Those that are set, and cannot place the feet because `no_ik` is.
    pub(super) fn keys_that_lack_ik(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("lock-feet", self.lock_feet),
            ("stride", self.stride.is_some()),
            ("stance", self.stance.is_some()),
            ("keep-distance", self.keep_distance),
        ];
        keys.into_iter().filter_map(|(key, is_set)| (is_set && self.no_ik).then_some(key))
    }

    /// Whether even a copy of the source's skeleton is to move otherwise than the source.
    pub(super) fn changes_steps(&self) -> bool {
        self.lock_feet || self.keep_distance || self.no_rotation || self.stride.is_some() || self.stance.is_some()
    }
}
