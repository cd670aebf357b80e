//! Writes a [`Scene`] to files.

mod fbx;
mod gltf;

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Error, Result, Warned};
use crate::files::{self, OutputFile};
use crate::model::Scene;

type Encoder = fn(&Scene, &Path) -> Result<Warned<Vec<OutputFile>>>;

/// Writes a scene in the format that the path's extension names, and returns the files written.
///
/// Nothing is written unless everything can be.
pub fn write(scene: &Scene, path: impl AsRef<Path>) -> Result<Warned<Vec<PathBuf>>> {
    write_except(scene, path.as_ref(), &[])
}

/// [`write`], refusing to replace the scene's sources.
pub(crate) fn write_sparing(scene: &Scene, path: &Path) -> Result<Warned<Vec<PathBuf>>> {
    write_except(scene, path, &scene.sources)
}

fn write_except(scene: &Scene, path: &Path, inputs: &[PathBuf]) -> Result<Warned<Vec<PathBuf>>> {
    let Warned { value: outputs, warnings } = encode(scene, path)?;
    files::write_all(&outputs, inputs)?;
    Ok(Warned { value: outputs.into_iter().map(|file| file.path).collect(), warnings })
}

/// The file at `path` and any that go beside it, in memory.
pub(crate) fn encode(scene: &Scene, path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    let encoder = encoder_for(path)?;
    let mut outputs = scene.validate().and_then(|()| encoder(scene, path)).map_err(|error| error.in_file(path))?;
    if scene.avatar.is_some() && !files::extension_of(path).starts_with("vrm") {
        let message = "the VRM data is left out: licence, humanoid table, expressions, spring bones and constraints";
        outputs.warnings.push(Diagnostic::new("dropped-vrm-data", message).help("write a `.vrm` file to keep it"));
    }
    Ok(outputs.in_file(path))
}

fn encoder_for(path: &Path) -> Result<Encoder> {
    match &*files::extension_of(path) {
        "glb" | "gltf" | "vrm" | "vrma" => Ok(gltf::encode),
        "fbx" => Ok(fbx::encode),
        _ => Err(Error::new("unknown-output-format", "the output's extension names no format that sinew writes")
            .help("end the name in `.glb`, `.gltf`, `.vrm` or `.fbx`; `sinew pack` writes `.rig`, `.skin` and `.clip` files")
            .in_file(path)),
    }
}
