//! From two files to a bone map for them.

use std::path::Path;

use super::Written;
use crate::diagnostic::{Error, Result, Warned};
use crate::files::{self, OutputFile};
use crate::import::{self, ImportOptions, Limit};
use crate::matching::{MapDraft, Purpose, draft_map};

/// Drafts a bone map, and writes it if there is an `output`.
///
/// A file that is there already may hold edits, so it is replaced only with `force`.
pub fn map(
    source: &Path,
    target: &Path,
    output: Option<&Path>,
    purpose: Purpose,
    force: bool,
    limits: &[Limit],
) -> Result<Warned<Written<MapDraft>>> {
    let mut options = ImportOptions { limits: limits.into(), ..ImportOptions::default() };
    options.parts.textures = false;
    let (inputs, mut warnings) = ([source.to_owned(), target.to_owned()], Vec::new());
    let scenes = import::read_all(&inputs, &options)?.drain_into(&mut warnings);
    let report = draft_map(&scenes[0], &scenes[1], purpose);
    if let Some(path) = output {
        if !force && path.is_file() && *files::read(path)? != *report.toml.as_bytes() {
            let error = Error::new("output-exists", "the file is there already, and may hold edits");
            return Err(error.help("give another name, or replace it with `--force`").in_file(path));
        }
        files::write_all(&[OutputFile { path: path.to_owned(), bytes: report.toml.clone().into_bytes() }], &inputs)?;
    }
    Ok(Warned { value: Written { report, files: output.into_iter().map(Path::to_owned).collect() }, warnings })
}
