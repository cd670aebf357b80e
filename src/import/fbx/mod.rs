//! Reads fbx files.

use super::Context;
use crate::diagnostic::{Error, Result};
use crate::model::Scene;

pub(super) fn recognises(_bytes: &[u8]) -> bool {
    false
}

pub(super) fn read(_bytes: &[u8], _context: &mut Context) -> Result<Scene> {
    Err(Error::new("unknown-format", "this format cannot be read yet"))
}
