//! The commands' steps on scenes that have been read already, for bindings to other languages.
//!
//! Each leaves the scenes that it is given as they are.

use std::path::{Path, PathBuf};

use sinew_anim::motion::{self, MotionOptions};
use sinew_anim::retarget::{RetargetOptions, stand_up_capture};
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files;
use sinew_core::model::Scene;
use sinew_dress::fitting::DressReport;
use sinew_io::export::ExportOptions;
use sinew_io::import;
use sinew_pack::{PackOptions, PackReport};
use sinew_preview::{InputModel, Medium, PreviewOptions};
pub use sinew_report::check::CODES as CHECK_CODES;
use sinew_rig::matching::anatomy::armatures::require_armatures;

use super::RebindOptions;
use super::clips::{ClipSource, MotionReport, RepeatedName, add_to_target, file_of, put_first};
use crate::{exporting, maps};

/// What the commands do to a model after importing it: they stand a capture up, and look for the named armatures.
pub fn finish_import(mut read: Warned<Scene>) -> Result<Warned<Scene>> {
    read.warnings.extend(stand_up_capture(&mut read.value));
    require_armatures(&read.value.armatures, [&read.value]).map_err(|error| error.in_source_of(&read.value))?;
    Ok(read)
}

/// As [`rebind`](super::rebind).
pub fn rebind(body: &Scene, outfits: &[Scene], options: &RebindOptions) -> Result<Warned<(Scene, DressReport)>> {
    let mut dressed = body.clone();
    Ok(super::rebind::wear(&mut dressed, outfits, options)?.map(|report| (dressed, report)))
}

/// As [`retarget`](super::retarget), for one source and at most one target.
pub fn retarget(
    source: &Scene,
    target: Option<&Scene>,
    retarget: &RetargetOptions,
    motion: &MotionOptions,
) -> Result<Warned<(Scene, MotionReport)>> {
    let shares_clips = !motion.translation_modes.is_empty();
    if *retarget != RetargetOptions::default() && (target.is_none() || shares_clips) {
        return Err(Error::new("invalid-option", "maps, IK and quality limits apply only between matched rigs")
            .help("leave them out, or give a target and no translation modes"));
    }
    source.require_clips()?;
    let Some(target) = target else {
        if shares_clips {
            return Err(Error::new("no-target", "translation modes need a target").help("give the character too"));
        }
        let mut moved = source.clone();
        let travel = motion::apply(&mut moved, motion).map_err(|error| error.in_source_of(source))?;
        return Ok(travel.in_source_of(source).map(|travel| (moved, MotionReport { travel, ..Default::default() })));
    };
    let map = maps::load_for_retargeting(retarget)?.bone_map;
    let Warned { value: clips, mut warnings } =
        ClipSource { scene: source, map: map.as_ref(), retarget, motion }.retarget_onto(target)?;
    let mut animated = target.clone();
    let added = add_to_target(&mut animated, vec![clips], &MotionOptions::default(), RepeatedName::Kept)?;
    let report = added.drain_into(&mut warnings).pop().map(|added| added.report).unwrap_or_default();
    let clips = animated.clips.split_off(target.clips.len());
    warnings.extend(put_first(&mut animated, clips));
    Ok(Warned { value: (animated, report), warnings })
}

/// Where [`pack`] gets its rig.
pub enum RigSource<'a> {
    /// It makes one with this name, or else that of the scene's file.
    New(Option<&'a str>),
    /// A `.rig` file.
    Existing(&'a Path),
}

/// As [`pack`](super::pack). Refuses to replace any of `inputs`.
pub fn pack(
    scene: &Scene,
    rig: RigSource,
    folder: &Path,
    options: &PackOptions,
    inputs: &[PathBuf],
) -> Result<Warned<PackReport>> {
    options.check()?;
    let packed = match rig {
        RigSource::New(name) => sinew_pack::pack(scene, &name.map_or_else(|| name_of(scene), str::to_owned), options),
        RigSource::Existing(file) => {
            sinew_pack::pack_for_rig(scene, &import::read_rig(file, &Default::default())?, options)
        }
    };
    let Warned { value, warnings } = packed.map_err(|error| error.in_source_of(scene))?.in_source_of(scene);
    Ok(Warned { value: super::pack::write(value, folder, inputs)?, warnings })
}

/// Refuses to replace any of `inputs`.
pub fn export(scene: &Scene, path: &Path, options: &ExportOptions, inputs: &[PathBuf]) -> Result<Warned<Vec<PathBuf>>> {
    exporting::write_sparing(scene, path, options, inputs)
}

/// The web page that [`preview`](super::preview) makes.
pub fn page(scene: &Scene) -> Result<Warned<String>> {
    let model = InputModel { name: name_of(scene), scene: scene.clone(), ..InputModel::default() };
    let made = sinew_preview::make(vec![model], Vec::new(), Medium::Page, &PreviewOptions::default())?;
    Ok(made.map(|(bytes, _)| String::from_utf8_lossy(&bytes).into_owned()))
}

fn name_of(scene: &Scene) -> String {
    if scene.sources.is_empty() { "scene".to_owned() } else { files::stem_of(file_of(scene)) }
}
