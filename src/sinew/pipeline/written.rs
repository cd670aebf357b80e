use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use sinew_core::diagnostic::{Diagnostic, Result, Warned, printable};
use sinew_core::model::Scene;
use sinew_io::export::ExportOptions;

use crate::exporting;

/// An operation's report, with the files that it wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Written<T> {
    /// What was done.
    #[serde(flatten)]
    pub report: T,
    /// Every file written.
    #[serde(serialize_with = "paths_as_text")]
    pub files: Vec<PathBuf>,
}

impl<T> Written<T> {
    /// Writes a scene, unless that would replace one of its sources.
    pub(super) fn export(
        scene: &Scene,
        output: &Path,
        options: &ExportOptions,
        report: T,
        mut warnings: Vec<Diagnostic>,
    ) -> Result<Warned<Self>> {
        let files = exporting::write_sparing(scene, output, options, &scene.sources)?.drain_into(&mut warnings);
        Ok(Warned { value: Self { report, files }, warnings })
    }
}

impl<T: fmt::Display> fmt::Display for Written<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(out)?;
        self.files.iter().try_for_each(|file| writeln!(out, "wrote {}", printable(&file.to_string_lossy())))
    }
}

pub(super) fn paths_as_text<S: Serializer>(paths: &[PathBuf], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
