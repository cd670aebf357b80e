//! Moves clips from one rig to another.
//!
//! A pair of rigs is studied once, which gives a plan: what drives each of the target's nodes. A clip
//! then goes through the phases frame by frame: rotations, root and hips, IK, and last the twist
//! and IK helper bones. All of that works on rotations away from each rig's reference pose, about the
//! world's axes, so bone axes play no part until the result is baked into tracks.

mod align;
mod arms;
mod bake;
mod biped_solver;
pub(crate) mod body;
mod chain_ik;
mod collision;
pub(crate) mod contacts;
mod foot;
mod frame;
mod helpers;
mod hull;
mod legs;
mod limb;
mod morphs;
mod options;
mod overrides;
mod partial;
mod plan;
mod quality;
mod report;
mod retargeter;
mod rig_pair;
mod runtime_map;
mod skinned_vertices;
pub(crate) mod slide;
mod source_to_target;
mod symbolic;
pub(crate) mod timeline;

pub use options::RetargetOptions;
pub(crate) use options::STEP_FACTORS;
pub use quality::{ClipQuality, QualityFlag};
pub use report::{MatchedBone, RetargetReport};
pub(crate) use retargeter::Retargeter;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Clip, Scene};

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
    Retargeter::new(source, target, map, options)?.run()
}
