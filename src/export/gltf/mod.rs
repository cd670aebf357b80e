//! Writes gltf files.

use std::path::Path;

use crate::diagnostic::{Error, Result, Warned};
use crate::files::OutputFile;
use crate::model::Scene;

pub(super) fn encode(_scene: &Scene, _path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    Err(Error::new("unknown-format", "this format cannot be written yet"))
}
