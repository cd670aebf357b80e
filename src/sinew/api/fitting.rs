//! Fits rebound outfits to the body: weight transfer, refitting, push-out, sliders, layers and hiding the skin under
//! them. Also measures the fit.
//!
//! ```no_run
//! use sinew::fitting::{self, FitOptions};
//! use sinew::{Length, import, wardrobe};
//!
//! # fn main() -> sinew::Result<()> {
//! let mut hero = import::read("body.fbx", &Default::default())?.value;
//! let jacket = import::read("jacket.glb", &Default::default())?.value;
//! let mut fit = FitOptions::default();
//! (fit.push_out, fit.hide_body) = (Some(Length::from_metres(0.004)), true);
//! let report = fitting::dress(&mut hero, &[jacket], &[fit])?.value;
//! print!("{}", fitting::check_fit(&hero, &report, &Default::default())?);
//! wardrobe::remove_covered(&mut hero);
//! # Ok(()) }
//! ```

pub use sinew_dress::fitting::{
    DressReport, DressedOutfit, FitCheckOptions, FitOptions, FitReport, MissedLimit, MotionFit, OutfitFit,
    UnmatchedBone, WorstPoke, check_fit, cover_together,
};

use crate::{Result, Scene, Warned, maps};

/// [Rebinds](crate::rebind::rebind) the outfits, and then does what the options of each ask. On an error, `body` is
/// unchanged.
///
/// The outfits need not be worn together: each is fitted to the body alone, unless it is of a
/// [set](FitOptions::set) or is [stacked](FitOptions::stack). Hiding removes nothing, and only fills [`Node::covers`](crate::model::Node::covers) on
/// each outfit's first part, for all its parts together.
pub fn dress(body: &mut Scene, outfits: &[Scene], options: &[FitOptions]) -> Result<Warned<DressReport>> {
    let options: Vec<_> = options.iter().map(maps::load_for_fitting).collect::<Result<_>>()?;
    sinew_dress::fitting::dress(body, outfits, &options)
}
