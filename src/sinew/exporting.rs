//! Stands a character as its output needs, bakes its springs if asked to, and then encodes it.

use std::borrow::Cow;
use std::path::Path;
#[cfg(feature = "fs")]
use std::path::PathBuf;

use sinew_anim::{posture, springs};
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::model::Scene;
use sinew_io::export::{self, ExportOptions, Format, OutputFile};

/// Encodes a scene as the file `name` and any that go beside it, in memory.
///
/// The extension of `name` picks the format, unless `options` does. GLB and VRM give exactly one file, and so does
/// FBX unless its engine wants one for each clip. A `.gltf` comes after its images and buffer. BVH and baked matrices
/// give a file for each clip or mesh, named after it.
pub fn to_bytes(scene: &Scene, name: impl AsRef<Path>, options: &ExportOptions) -> Result<Warned<Vec<OutputFile>>> {
    let (path, mut warnings) = (name.as_ref(), Vec::new());
    let mut scene = stand(scene, path, options, &mut warnings).map_err(|error| error.in_file(path))?;
    if options.bake_springs && scene.springs.swing() {
        let baked = scene.validate().and_then(|()| springs::bake(scene.to_mut()));
        warnings.extend(baked.map_err(|error| error.in_file(path))?);
    }
    let mut warnings = Warned { value: (), warnings }.in_file(path).warnings;
    let mut remaining = options.clone();
    (remaining.face, remaining.bake_springs) = (None, false);
    let value = export::to_bytes(&scene, path, &remaining)?.drain_into(&mut warnings);
    Ok(Warned { value, warnings })
}

fn stand<'a>(
    scene: &'a Scene,
    path: &Path,
    options: &ExportOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Cow<'a, Scene>> {
    let format = options.format.map_or_else(|| Format::named_by(path), Ok)?;
    options.check_for(format)?;
    let has = |name: &str| scene.avatar.as_ref().is_some_and(|avatar| avatar.has_extension(name));
    let is_ready = match format {
        Format::Vrm => has("VRM") || has("VRMC_vrm"),
        Format::Vrma => has("VRMC_vrm_animation") && posture::moves_roles_alone(scene),
        _ => options.face.is_none(),
    };
    if is_ready {
        return Ok(Cow::Borrowed(scene));
    }
    scene.validate()?;
    if format == Format::Vrma {
        return posture::as_animation(scene, warnings).map(Cow::Owned);
    }
    let mut scene = scene.clone();
    warnings.extend(match options.face {
        Some(facing) => Vec::from_iter(posture::face(&mut scene, facing.yaw())),
        None => posture::as_avatar(&mut scene)?,
    });
    Ok(Cow::Owned(scene))
}

/// Writes a scene in the format that the path's extension names, and returns the files written.
///
/// Nothing is written unless everything can be.
#[cfg(feature = "fs")]
pub fn write(scene: &Scene, path: impl AsRef<Path>) -> Result<Warned<Vec<PathBuf>>> {
    write_with_options(scene, path, &ExportOptions::default())
}

/// [`write()`], with options.
#[cfg(feature = "fs")]
pub fn write_with_options(
    scene: &Scene,
    path: impl AsRef<Path>,
    options: &ExportOptions,
) -> Result<Warned<Vec<PathBuf>>> {
    write_sparing(scene, path.as_ref(), options, &[])
}

/// Refuses to replace any of `inputs`.
#[cfg(feature = "fs")]
pub(crate) fn write_sparing(
    scene: &Scene,
    path: &Path,
    options: &ExportOptions,
    inputs: &[PathBuf],
) -> Result<Warned<Vec<PathBuf>>> {
    let Warned { value: mut files, mut warnings } = to_bytes(scene, path, options)?;
    let written = files.iter().map(|file| file.path.clone()).collect();
    // Beside an output that is new, a file in the way is not left from an earlier run, and nobody asked to replace it.
    if !path.exists() && files.iter().any(|file| file.path == path) {
        let copies = Vec::from_iter(files.iter().filter_map(|file| copy_of_replaced(file, &mut warnings)));
        files.splice(..0, copies);
    }
    sinew_core::files::write_all(&files, inputs)?;
    Ok(Warned { value: written, warnings })
}

#[cfg(feature = "fs")]
fn copy_of_replaced(file: &OutputFile, warnings: &mut Vec<Diagnostic>) -> Option<OutputFile> {
    let bytes = Some(&file.path).filter(|path| path.is_file()).and_then(|path| std::fs::read(path).ok());
    let bytes = bytes.filter(|bytes| *bytes != file.bytes)?;
    let mut names = (1..).map(|number| file.path.with_added_extension(format!("{number}.bak")));
    let path = names.find(|path| path.symlink_metadata().is_err())?;
    let warning =
        Diagnostic::new("replaced-file", "a file that goes beside the output has replaced another of its name");
    warnings.push(warning.help(format!("the old one is kept as {}", path.display())).in_file(&file.path));
    Some(OutputFile { path, bytes })
}
