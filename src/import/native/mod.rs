//! Reads `.rig`, `.skin` and `.clip` files back into a scene.

use std::path::PathBuf;

use crate::diagnostic::{Error, Result, Warned};
use crate::model::Scene;

/// Reads one `.rig` file with any number of `.skin` and `.clip` files that were packed for it.
pub fn unpack(_paths: &[PathBuf]) -> Result<Warned<Scene>> {
    Err(Error::new("unknown-format", "this format cannot be read yet"))
}
