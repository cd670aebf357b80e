//! From a body and outfit files to one dressed character.

use std::path::{Path, PathBuf};

use super::Written;
use crate::diagnostic::{Result, Warned};
use crate::import::{self, ImportOptions};
use crate::rebind::{self, RebindReport};

/// Dresses the body in the outfits and writes the result.
pub fn rebind(
    body: &Path,
    outfits: &[PathBuf],
    output: &Path,
    options: &ImportOptions,
) -> Result<Warned<Written<RebindReport>>> {
    let mut warnings = Vec::new();
    let paths = [&[body.to_owned()], outfits].concat();
    let mut outfits = import::read_all(&paths, options)?.drain_into(&mut warnings);
    let mut body = outfits.remove(0);
    let report = rebind::rebind(&mut body, &outfits)?.drain_into(&mut warnings);
    Written::export(&body, output, report, warnings)
}
