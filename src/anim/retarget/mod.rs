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

mod chain_ik;
mod clavicles;
mod floor_shapes;

mod drift;
mod foot;

mod helpers;

mod legs;

mod metrics;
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
mod scale_keys;

mod source_clip;
mod source_to_target;
mod symbolic;
mod touches;
mod trunk;
mod verdict;

pub use options::RetargetOptions;
pub(crate) use options::STEP_FACTORS;
pub use quality::{ClipQuality, QualityFlag};
pub use report::{MatchedBone, RetargetReport};
pub(crate) use retargeter::Retargeter;
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::model::{Clip, Scene};

use sinew_rig::matching::anatomy::up_axis::UpAxis;
use sinew_rig::matching::{BoneMap, Rig};
pub use sinew_rig::verdict::Fault;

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
/// Fails unless both are humanoids, or creatures with much the same skeleton or the same legs, and if the result is
/// plainly broken.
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
    let Some(UpAxis::Other(axis)) = retargeter.up_axis else { return retargeter.run() };
    let mut upright = source.clone();
    upright.rotate_to_up(axis);
    upright.source_space.is_up_given = true;
    let mut result = Retargeter::new(&upright, target, map, options)?.run()?;
    result.warnings.insert(0, UpAxis::Other(axis).warning());
    Ok(result)
}

/// Rotates a capture whose clips have another axis up than Y. Other formats state their axis, and are left alone.
#[doc(hidden)]
pub fn stand_up_capture(scene: &mut Scene) -> Option<Diagnostic> {
    scene.source_space.is_capture.then(|| stand_up(scene))?
}

/// Rotates a source whose clips have another axis up than Y, as [`retarget`] does with a copy of it.
#[doc(hidden)]
pub fn stand_up(source: &mut Scene) -> Option<Diagnostic> {
    let found = UpAxis::of(&Rig::of(source))?;
    if let UpAxis::Other(axis) = found {
        source.rotate_to_up(axis);
    }
    source.source_space.is_up_given = true;
    Some(source.sources.iter().take(1).fold(found.warning(), |warning, file| warning.in_file(file)))
}
