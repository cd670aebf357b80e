//! Writes a [`Scene`] to files.

mod bvh;
mod clusters;
mod euler;
mod fbx;
mod gltf;
mod losses;

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::Scene;

type Encoder = fn(&Scene, &Path) -> Result<Warned<Vec<OutputFile>>>;

/// Writes a scene in the format that the path's extension names, and returns the files written.
///
/// Nothing is written unless everything can be.
pub fn write(scene: &Scene, path: impl AsRef<Path>) -> Result<Warned<Vec<PathBuf>>> {
    write_except(scene, path.as_ref(), &[])
}

/// [`write`], refusing to replace the scene's sources.
#[doc(hidden)]
pub fn write_sparing(scene: &Scene, path: &Path) -> Result<Warned<Vec<PathBuf>>> {
    write_except(scene, path, &scene.sources)
}

fn write_except(scene: &Scene, path: &Path, inputs: &[PathBuf]) -> Result<Warned<Vec<PathBuf>>> {
    let Warned { value: outputs, warnings } = encode(scene, path)?;
    files::write_all(&outputs, inputs)?;
    Ok(Warned { value: outputs.into_iter().map(|file| file.path).collect(), warnings })
}

/// The file at `path` and any that go beside it, in memory.
#[doc(hidden)]
pub fn encode(scene: &Scene, path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    let encoder = encoder_for(path)?;
    let mut outputs = scene.validate().and_then(|()| encoder(scene, path)).map_err(|error| error.in_file(path))?;
    if scene.avatar.is_some() && !files::extension_of(path).starts_with("vrm") {
        let message = "the VRM data is left out: licence, humanoid table, expressions, spring bones and constraints";
        outputs.warnings.push(Diagnostic::new("dropped-vrm-data", message).help("write a `.vrm` file to keep it"));
    }
    Ok(outputs.in_file(path))
}

/// Baking goes back to the source's units, which would undo a `scale` that was given on import. This prevents that.
#[doc(hidden)]
pub fn keep_scale_when_baked(scene: &mut Scene, output: &Path, scale: Option<f64>) {
    let Some(factor) = scale.filter(|_| is_baked(output)) else { return };
    let shrink = glam::DAffine3::from_scale(glam::DVec3::splat(factor.recip()));
    for mesh in &mut scene.meshes {
        (mesh.source_to_mesh, mesh.source_to_node) = (mesh.source_to_mesh * shrink, mesh.source_to_node * shrink);
    }
}

/// Whether the path names one of the files of baked cluster matrices, which keep the source's units.
fn is_baked(path: &Path) -> bool {
    ["skeleton_anim", "mesh", "weight", "json", "ktx2"].contains(&&*files::extension_of(path))
}

/// Names the files of a format that holds one mesh or clip each: `OUT.ext`, or `OUT.PART.ext` where there are several.
struct Siblings<'a> {
    path: &'a Path,
    names: FileNames,
}

impl<'a> Siblings<'a> {
    fn of(path: &'a Path) -> Self {
        Self { path, names: FileNames::default() }
    }

    /// Each of `parts` is a name, and how many there are of its kind.
    fn file(&mut self, parts: &[(&str, usize)], extension: &str, bytes: Vec<u8>) -> OutputFile {
        let parts: Vec<_> = parts.iter().filter(|&&(_, count)| count > 1).map(|&(name, _)| name).collect();
        let path = if !parts.is_empty() {
            self.path.with_extension(self.names.claim(&parts.join("."), extension))
        } else if files::extension_of(self.path) == extension {
            self.path.to_owned()
        } else {
            self.path.with_extension(extension)
        };
        OutputFile { path, bytes }
    }
}

fn encoder_for(path: &Path) -> Result<Encoder> {
    match &*files::extension_of(path) {
        "glb" | "gltf" | "vrm" | "vrma" => Ok(gltf::encode),
        "fbx" => Ok(fbx::encode),
        "bvh" => Ok(bvh::encode),
        _ if is_baked(path) => Ok(clusters::encode),
        _ => Err(Error::new("unknown-output-format", "the output's extension names no format that sinew writes")
            .help("end the name in `.glb`, `.gltf`, `.vrm`, `.fbx` or `.bvh`, or for baked matrices in `.skeleton_anim`, `.json` or `.ktx2`; `sinew pack` writes `.rig`, `.skin` and `.clip` files")
            .in_file(path)),
    }
}
