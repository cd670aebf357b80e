//! Checks files for what breaks characters in engines.

use std::fmt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::diff::packed_set::read_whole;
use crate::check::{CheckOptions, Findings, is_fault_of_the_file};
use crate::diagnostic::{Diagnostic, Result, Warned, printable};
use crate::import::ImportOptions;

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
pub fn check(files: &[PathBuf], import: &ImportOptions, options: &CheckOptions) -> Result<Warned<CheckReport>> {
    options.validate()?;
    let check = |path: &PathBuf| {
        let found = check_file(path, import, options).unwrap_or_else(|error| Warned {
            value: Findings::new(vec![error.diagnostic().clone()], &[]),
            warnings: vec![],
        });
        Ok(found.map(|found| FileCheck { file: path.to_string_lossy().into_owned(), found: found.in_file(path) }))
    };
    let files = Warned::gather(files.par_iter().map(check).collect())?;
    Ok(files.map(|files| CheckReport { passed: files.iter().all(|file| file.found.passed), files }))
}

fn check_file(path: &Path, import: &ImportOptions, options: &CheckOptions) -> Result<Warned<Findings>> {
    let Warned { value: scene, warnings } = read_whole(path, import)?;
    let own = crate::check::faults(&scene, options);
    // Loose vertices are found in the scene, whatever the format.
    let said = warnings.into_iter().filter(|warning| warning.code != "unweighted-vertices");
    let (repaired, warnings): (Vec<Diagnostic>, _) = said.partition(is_fault_of_the_file);
    Ok(Warned { value: Findings::new([repaired, own].concat(), &options.allow), warnings })
}
