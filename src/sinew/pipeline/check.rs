//! Checks files for what breaks characters in engines.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean, printable};
use sinew_core::model::fits_pattern;
use sinew_core::parallel::Parallel;
use sinew_io::import::ImportOptions;

use super::packed_set::read_whole;
use sinew_report::check::{CODES, CheckOptions, Findings};

/// What [`check`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Whether every file passed.
    pub passed: bool,
    /// In the order given.
    pub files: Vec<FileCheck>,
}

/// What was found in one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileCheck {
    /// Its path.
    pub file: String,
    /// Its faults. If it could not be read, that is the only one.
    #[serde(flatten)]
    pub found: Findings,
}

impl fmt::Display for CheckReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FileCheck { file, found } in &self.files {
            write!(out, "{}: {found}", printable(file))?;
        }
        if self.files.len() > 1 {
            let passed = self.files.iter().filter(|file| file.found.passed).count();
            writeln!(out, "{passed} of {} files pass", self.files.len())?;
        }
        Ok(())
    }
}

/// Checks each file, including for faults that importing repairs. A fault is a finding, not an error, and so is a
/// file that cannot be read. Packed files are read as [`diff`](super::diff) reads them.
///
/// ```no_run
/// # fn main() -> sinew::Result<()> {
/// let report = sinew::pipeline::check(&["body.fbx".into()], &Default::default(), &Default::default())?.value;
/// assert!(report.passed, "{report}");
/// # Ok(()) }
/// ```
pub fn check(files: &[PathBuf], import: &ImportOptions, options: &CheckOptions) -> Result<Warned<CheckReport>> {
    options.validate()?;
    let checked: Vec<_> = files.iter().par_map(|path| check_file(path, import, options));
    let (mut reports, mut clips, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (path, checked) in files.iter().zip(checked) {
        let unreadable = |error: Error| (Findings::of_error(&error), Vec::new());
        let (found, own_clips) = checked.map_or_else(unreadable, |checked| checked.drain_into(&mut warnings));
        reports.push(FileCheck { file: path.to_string_lossy().into_owned(), found: found.in_file(path) });
        clips.extend(own_clips);
    }
    for pattern in options.loops.iter().filter(|pattern| !clips.iter().any(|clip| fits_pattern(pattern, clip))) {
        let warning = Diagnostic::new("unknown-clip", format!("no file has a clip `{pattern}` to check as a loop"));
        warnings.push(warning.help(did_you_mean(pattern, clips.iter().map(String::as_str))));
    }
    Ok(Warned { value: CheckReport { passed: reports.iter().all(|file| file.found.passed), files: reports }, warnings })
}

/// Also returns the names of its clips.
fn check_file(path: &Path, import: &ImportOptions, options: &CheckOptions) -> Result<Warned<(Findings, Vec<String>)>> {
    let Warned { value: scene, warnings } = read_whole(path, import)?;
    // Unweighted vertices are found in the scene, whatever the format.
    let warnings = warnings.into_iter().filter(|warning| warning.code != "unweighted-vertices");
    let (repaired, mut warnings): (Vec<Diagnostic>, Vec<_>) = warnings.partition(is_fault_of_the_file);
    let found = Findings::of(&scene, repaired, options).in_file(path);
    warnings.extend_from_slice(&found.skipped);
    Ok(Warned { value: (found, scene.clip_labels()), warnings })
}

/// Whether an importer's warning is about the file, rather than about what sinew can hold of it.
fn is_fault_of_the_file(warning: &Diagnostic) -> bool {
    CODES.contains(&warning.code)
}
