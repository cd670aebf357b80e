//! Checks files against a skeleton.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sinew_core::diagnostic::{Result, Warned, listed, printable};
use sinew_core::parallel::Parallel;
use sinew_io::import::{self, ImportOptions, Limits};
use sinew_rig::fits::{Fit, fit};

/// What [`fits`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitsReport {
    /// Whether every file fits.
    pub fits: bool,
    /// In the order given.
    pub files: Vec<FileFit>,
}

/// How one file fits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileFit {
    /// Its path.
    pub file: String,
    /// Its bones against the skeleton's.
    #[serde(flatten)]
    pub fit: Fit,
}

impl fmt::Display for FitsReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FileFit { file, fit } in &self.files {
            let verdict = if fit.fits { "fits" } else { "does not fit" };
            write!(out, "{}: {verdict}; {} bones shared", printable(file), fit.shared)?;
            if fit.respelt > 0 {
                write!(out, " ({} spelt differently)", fit.respelt)?;
            }
            writeln!(out, ", {} unused, {} added", fit.unused.len(), fit.added.len())?;
            fit.misfits.iter().try_for_each(|misfit| writeln!(out, "  {misfit}"))?;
            if fit.fits && !fit.added.is_empty() {
                writeln!(out, "  adds {}", printable(&listed(&fit.added)))?;
            }
        }
        Ok(())
    }
}

/// Says whether each file's bones fit the skeleton of another. A misfit is a finding, not an error.
///
/// ```no_run
/// let report = sinew::pipeline::fits("hero.glb".as_ref(), &["jacket.glb".into()], &Default::default())?.value;
/// assert!(report.fits, "{report}");
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn fits(skeleton: &Path, files: &[PathBuf], limits: &Limits) -> Result<Warned<FitsReport>> {
    let mut bones_only = ImportOptions::within(limits);
    (bones_only.parts.textures, bones_only.parts.clips) = (false, false);
    let Warned { value: skeleton, mut warnings } = import::read(skeleton, &bones_only)?;
    let check = |path: &PathBuf| {
        let file = path.to_string_lossy().into_owned();
        Ok(import::read(path, &bones_only)?.map(|scene| FileFit { file, fit: fit(&skeleton, &scene) }))
    };
    let files = Warned::gather(files.iter().par_map(check))?.drain_into(&mut warnings);
    Ok(Warned { value: FitsReport { fits: files.iter().all(|file| file.fit.fits), files }, warnings })
}
