//! Moves clips from one rig to another.
//!
//! ```no_run
//! let read = |path| sinew::import::read(path, &Default::default()).map(|read| read.value);
//! let (walk, mut hero) = (read("walk.fbx")?, read("hero.glb")?);
//! let mut options = sinew::retarget::RetargetOptions::default();
//! options.lock_feet = true;
//! hero.clips = sinew::retarget::retarget(&walk, &hero, &options)?.value.clips;
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_anim::retarget::{
    ClipQuality, Fault, MatchedBone, QualityFlag, RetargetOptions, RetargetReport, Retargeted,
};

use crate::{Result, Scene, Warned, maps};

/// Makes every clip of `source` play on the rig of `target`.
///
/// Fails unless both are humanoids, or creatures with much the same skeleton or the same legs, and if the result is
/// plainly broken.
pub fn retarget(source: &Scene, target: &Scene, options: &RetargetOptions) -> Result<Warned<Retargeted>> {
    sinew_anim::retarget::retarget(source, target, &maps::load_for_retargeting(options)?)
}
