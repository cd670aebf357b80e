//! Runs a manifest: import, rebind, retarget, export and pack, for each character in it.

mod character;
mod clips;
mod dress;
mod look;
mod packed;
mod report;

use std::path::Path;

use rayon::prelude::*;
pub use report::{BuildReport, CharacterReport, ClipSourceReport, LookReport};

use super::{Written, manifest};
use crate::diagnostic::{Result, Warned};
use crate::files;

/// Builds every character of a `sinew.toml`, into its output folder or into `output`.
///
/// Nothing is written unless all of them can be built.
pub fn build(manifest: &Path, output: Option<&Path>) -> Result<Warned<Written<BuildReport>>> {
    let jobs = manifest::read(manifest, output)?;
    let built: Vec<_> = jobs.par_iter().map(character::build).collect();

    let (mut report, mut warnings) = (BuildReport::default(), Vec::new());
    let (mut outputs, mut sources) = (Vec::new(), vec![manifest.to_owned()]);
    for (character, job) in built.into_iter().zip(&jobs) {
        let character = character.map_err(|error| error.at(format!("character `{}`", job.name)).in_file(manifest))?;
        let character = character.in_file(manifest).drain_into(&mut warnings);
        report.characters.push(character.report);
        outputs.extend(character.outputs);
        sources.extend(character.sources);
    }
    files::write_all(&outputs, &sources)?;
    let files = outputs.into_iter().map(|file| file.path).collect();
    Ok(Warned { value: Written { report, files }, warnings })
}
