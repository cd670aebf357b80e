use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Scene;
use sinew_rig::matching::BoneMap;

use crate::rebind::OutfitOptions;

/// What to do to an outfit once it is on the skeleton. By default, nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct FitOptions {
    /// Correct the automatic bone matching with this map, which `sinew map --outfit` drafts
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub map: Option<PathBuf>,
    /// A bone map that is in memory, which is used in place of the file that `map` names.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub bone_map: Option<BoneMap>,
    /// Give the weights of a bone that the body lacks to its nearest ancestor, instead of grafting it on
    #[cfg_attr(feature = "cli", arg(long))]
    pub fold_bones: bool,
    /// Take the skin weights from the body, for a garment that has none or unusable ones
    #[cfg_attr(feature = "cli", arg(long))]
    pub transfer_weights: bool,
    /// Reshape an outfit that was made for another body: scale it along and across each bone, and push it out of the skin
    #[cfg_attr(feature = "cli", arg(long))]
    pub refit: bool,
    /// Refit by the difference between the body and this one, which the outfit was made for
    #[cfg_attr(feature = "cli", arg(long, value_name = "BODY"))]
    pub refit_from: Option<PathBuf>,
    /// The contents of `refit_from`. The pipeline reads the file; a caller of [`dress`](super::dress) sets this.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub made_for: Option<Arc<Scene>>,
    /// Push the outfit out until it clears the skin by this much, such as 4mm
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub push_out: Option<Length>,
    /// Wear the outfits in the order given, innermost first: keep each outside those under it, and hide what it covers
    #[cfg_attr(feature = "cli", arg(long))]
    pub stack: bool,
    /// Its layer among outfits that are stacked later, once it is known which are worn together.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    #[doc(hidden)]
    pub layer: Option<i32>,
    /// The springs that it is going to get. Cloth that swings hides nothing.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    #[doc(hidden)]
    pub springs: Vec<crate::springs::SpringOptions>,
    /// Whether a refit is left to the looks that show it, so that its proportions do not matter here.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub(super) is_refit_deferred: bool,
    /// Outfits of one set are refitted and pushed out as one, which keeps a shirt over its trousers.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub set: Option<String>,
    /// Give the outfit the body's shape sliders, where it has none of the same name
    #[cfg_attr(feature = "cli", arg(long))]
    pub follow_sliders: bool,
    /// Hide the triangles of the body that the outfit covers in every pose
    #[cfg_attr(feature = "cli", arg(long))]
    pub hide_body: bool,
}

impl FitOptions {
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.push_out.is_some_and(|margin| margin.metres() < 0.0 || margin.metres().is_nan()) {
            return Err(Error::new("invalid-option", "`push-out` is negative, or not a number")
                .about("push-out")
                .help("give a margin such as `4mm`"));
        }
        match (&self.refit_from, &self.made_for) {
            (Some(file), None) => Err(Error::new("invalid-option", "the body to refit from has not been read")
                .in_file(file)
                .help("import it, and put the scene in `made_for`")),
            _ => Ok(()),
        }
    }

    /// For an outfit that is there for its bones and sliders alone: leaves out the steps that only move its vertices.
    #[doc(hidden)]
    pub fn defer_reshaping(&mut self) {
        self.is_refit_deferred = self.refit || self.refit_from.is_some();
        (self.push_out, self.layer, self.refit, self.refit_from) = (None, None, false, None);
    }

    pub(super) fn rebind_options(&self) -> Result<OutfitOptions<'_>> {
        Ok(OutfitOptions {
            map: BoneMap::given(self.map.as_deref(), self.bone_map.as_ref())?,
            fold_bones: self.fold_bones || self.transfer_weights,
            allow_unskinned: self.transfer_weights,
            proportions: None,
            allow_other_proportions: self.is_refit_deferred,
        })
    }

    pub(super) fn is_refitted(&self) -> bool {
        self.refit || self.made_for.is_some()
    }

    pub(super) fn is_pushed_out(&self) -> bool {
        self.push_out.is_some() || self.stack || self.layer.is_some() || self.is_refitted()
    }

    /// Layers do without, since a character may be made of parts alone.
    pub(super) fn needs_skin(&self) -> bool {
        self.push_out.is_some() || self.is_refitted() || self.transfer_weights || self.follow_sliders || self.hide_body
    }

    pub(super) fn is_fitted(&self) -> bool {
        self.needs_skin() || self.is_pushed_out()
    }
}

/// What to measure a finished look on, and what it has to meet.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct FitCheckOptions {
    /// Measure the fit, and fail a look that is wrecked; any limit below implies this
    #[cfg_attr(feature = "cli", arg(long))]
    pub fit_report: bool,
    /// Measure over this clip of the body (may be repeated) [default: all, or built-in poses if there are none]
    #[cfg_attr(feature = "cli", arg(long = "fit-clip", value_name = "NAME"))]
    pub fit_clips: Vec<String>,
    /// Fail if more of the covered skin than this pokes through, on average over any one clip
    #[cfg_attr(feature = "cli", arg(long, value_name = "PERCENT"))]
    pub max_poke_through: Option<f64>,
    /// Fail if hiding opens holes in more of the character's pixels than this, over any one clip
    #[cfg_attr(feature = "cli", arg(long, value_name = "PERCENT"))]
    pub max_holes: Option<f64>,
    /// Fail if cloth comes through more of an outfit than this, on average over any one clip [default: 20]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PERCENT"))]
    pub max_cloth_through: Option<f64>,
    /// Fail if an outfit reaches farther below the floor than this [default: 5% of the body's size]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub max_below_floor: Option<Length>,
    /// Fail if the nearest tenth of an outfit is farther from the body than this [default: 10% of the body's size]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub max_gap: Option<Length>,
    /// Fail if more of an outfit's edges than this are over twice or under half their length [default: 40]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PERCENT"))]
    pub max_stretched: Option<f64>,
    /// Fail if refitting by the surfaces, pushing out or stacking moves any cloth farther than this
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub max_move: Option<Length>,
    /// Fail if bones that the body lacks carry more of an outfit's weight than this
    #[cfg_attr(feature = "cli", arg(long, value_name = "PERCENT"))]
    pub max_unmatched_weight: Option<f64>,
    /// Fail if the result takes more draw calls than this
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_draw_calls: Option<usize>,
}

impl FitCheckOptions {
    /// Whether any measure or limit is asked for.
    #[doc(hidden)]
    pub fn is_wanted(&self) -> bool {
        *self != Self::default()
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let mut lengths = [self.max_below_floor, self.max_gap, self.max_move].into_iter().flatten();
        if lengths.any(|limit| limit.metres() < 0.0 || limit.metres().is_nan()) {
            return Err(Error::new("invalid-option", "a limit is negative, or not a number")
                .help("give a length such as `2cm`"));
        }
        let limits = [
            self.max_poke_through,
            self.max_holes,
            self.max_cloth_through,
            self.max_stretched,
            self.max_unmatched_weight,
        ];
        match limits.into_iter().flatten().find(|limit| !(0.0..=100.0).contains(limit)) {
            Some(limit) => Err(Error::new("invalid-option", format!("the limit {limit} is not a percentage"))
                .help("give a number from 0 to 100")),
            None => Ok(()),
        }
    }
}
