//! From any format to any other.

use std::path::{Path, PathBuf};

use sinew_anim::gather::{add_clips, name_takes_after_file};
use sinew_anim::retarget::stand_up_capture;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::model::Scene;
use sinew_io::export::ExportOptions;
use sinew_io::import::{self, ImportOptions};
use sinew_rig::edit::{self, EditOptions, EditReport};

use super::Written;

/// Reads the first input, adds the clips of the others to its skeleton, and writes the result.
///
/// `.rig`, `.skin` and `.clip` inputs count as one model, which then comes first.
///
/// ```no_run
/// let inputs = ["hero.fbx".into(), "walk.fbx".into()];
/// let written = sinew::pipeline::convert(&inputs, "hero.glb".as_ref(), &Default::default(), &Default::default())?;
/// written.warnings.iter().for_each(|warning| eprintln!("{warning}"));
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn convert(
    inputs: &[PathBuf],
    output: &Path,
    import: &ImportOptions,
    edit: &EditOptions,
) -> Result<Warned<Written<EditReport>>> {
    convert_with_options(inputs, output, import, edit, &ExportOptions::default())
}

/// [`convert`], with options for the output.
pub fn convert_with_options(
    inputs: &[PathBuf],
    output: &Path,
    import: &ImportOptions,
    edit: &EditOptions,
    export: &ExportOptions,
) -> Result<Warned<Written<EditReport>>> {
    let mut import = import.clone();
    import.parts.polygons |= export.like_source;
    import.parts.textures &= !edit.drop_meshes;
    import.parts.clips &= !edit.drop_clips;
    let mut warnings = Vec::new();
    let mut scene = gather(import::read_models(inputs, &import)?.drain_into(&mut warnings), &mut warnings)?;
    warnings.extend(stand_up_capture(&mut scene));
    let report = edit::edit(&mut scene, edit)?.drain_into(&mut warnings);
    Written::export(&scene, output, export, report, warnings)
}

fn gather(mut scenes: Vec<Scene>, warnings: &mut Vec<Diagnostic>) -> Result<Scene> {
    if scenes.len() > 1 {
        scenes.iter_mut().for_each(name_takes_after_file);
    }
    let mut scenes = scenes.into_iter();
    let mut model = scenes.next().ok_or_else(|| Error::new("no-input", "there is no input").help("name a file"))?;
    for further in scenes {
        warnings.extend(add_clips(&mut model, &further)?);
    }
    Ok(model)
}
