//! Moves clips from one rig to another.
//!
//! A pair of rigs is studied once, which gives a plan: what drives each of the target's nodes. A clip
//! then goes through the phases frame by frame: rotations, root and hips, IK, and last the twist
//! and IK helper bones. All of that works on turns away from each rig's reference pose, about the
//! world's axes, so bone axes play no part until the result is baked into tracks.

mod align;
mod arms;
mod bake;
mod bipeds;
pub(crate) mod body;
mod bulk;
pub(crate) mod contacts;
mod foot;
mod frame;
mod helpers;
mod hull;
mod kinship;
mod legs;
mod limb;
mod morphs;
mod options;
mod partial;
mod plan;
mod quality;
mod reaching;
mod report;
mod retargeter;
pub(crate) mod slide;
mod staging;
mod surface;
pub(crate) mod timeline;
mod tuning;

pub(crate) use options::FACTORS;
pub use options::RetargetOptions;
pub use quality::{ClipQuality, QualityFlag};
pub use report::{MatchedBone, RetargetReport};
use retargeter::Retargeter;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Clip, Scene};
use sinew_core::parallel::Parallel;
use sinew_rig::matching::BoneMap;

/// What [`retarget`] makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Retargeted {
    /// One per clip of the source, with its name and timing, for the target's nodes.
    pub clips: Vec<Clip>,
    /// How the bones were matched, and how well each clip came out.
    pub report: RetargetReport,
}

/// Makes every clip of `source` play on the rig of `target`.
///
/// Fails unless both are humanoids, or creatures with much the same skeleton or the same legs and wings.
pub fn retarget(source: &Scene, target: &Scene, options: &RetargetOptions) -> Result<Warned<Retargeted>> {
    retarget_with_map(source, target, options.given_map()?, options)
}

/// [`retarget`], with a map that has been read already in place of the one that the options name.
#[doc(hidden)]
pub fn retarget_with_map(
    source: &Scene,
    target: &Scene,
    map: Option<&BoneMap>,
    options: &RetargetOptions,
) -> Result<Warned<Retargeted>> {
    let retargeter = Retargeter::new(source, target, map, options)?;
    let results: Vec<_> = source.clips.iter().par_map(|clip| retargeter.apply(clip));
    let mut warnings = report::doubts(&retargeter);
    let mut report = RetargetReport::of(&retargeter);
    let mut clips = Vec::new();
    for result in results {
        let (clip, quality) = result?.drain_into(&mut warnings);
        clips.push(clip);
        report.clips.push(quality);
    }
    warnings.extend(report::dropped_motion(&retargeter));
    Ok(Warned { value: Retargeted { clips, report }, warnings })
}
