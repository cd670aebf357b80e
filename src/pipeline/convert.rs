//! From any format to any other.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::diagnostic::{Result, Warned};
use crate::import::{self, ImportOptions};
use crate::{export, files};

/// What [`convert`] wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConvertReport {
    /// The output, and any files beside it.
    pub files: Vec<PathBuf>,
}

impl fmt::Display for ConvertReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.iter().try_for_each(|file| writeln!(out, "wrote {}", file.display()))
    }
}

/// Reads the inputs and writes them as one file.
pub fn convert(inputs: &[PathBuf], output: &Path, options: &ImportOptions) -> Result<Warned<ConvertReport>> {
    let mut warnings = Vec::new();
    let native = files::extension_of(&inputs[0]) == "rig";
    let scene =
        if native { import::unpack(inputs) } else { import::read(&inputs[0], options) }?.drain_into(&mut warnings);
    let files = export::write_sparing(&scene, output, inputs)?.drain_into(&mut warnings);
    Ok(Warned { value: ConvertReport { files }, warnings })
}
