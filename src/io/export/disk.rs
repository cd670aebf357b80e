//! Exporting to the file system.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files;
use sinew_core::model::Scene;

use super::{ExportOptions, to_bytes};

/// Writes a scene in the format that the path's extension names, and returns the files written.
///
/// Nothing is written unless everything can be.
pub fn write(scene: &Scene, path: impl AsRef<Path>) -> Result<Warned<Vec<PathBuf>>> {
    write_with_options(scene, path, &ExportOptions::default())
}

/// [`write()`], with options.
pub fn write_with_options(
    scene: &Scene,
    path: impl AsRef<Path>,
    options: &ExportOptions,
) -> Result<Warned<Vec<PathBuf>>> {
    let outputs = to_bytes(scene, path, options)?;
    files::write_all(&outputs.value, &[])?;
    Ok(outputs.map(|files| files.into_iter().map(|file| file.path).collect()))
}
