//! The only way in which assembling reaches its inputs, so that a build's cache knows them all.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_io::import::{self, ImportOptions};

use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::Input;

pub(in crate::pipeline) struct Reader<'a> {
    /// The manifest's.
    pub(in crate::pipeline) folder: &'a Path,
    pub(in crate::pipeline) log: &'a DependencyLog,
}

impl Reader<'_> {
    /// The path of a file that is about to be read.
    pub(in crate::pipeline) fn file(&self, relative: &Path) -> PathBuf {
        let path = self.folder.join(relative);
        self.log.record(&path);
        path
    }

    /// The same options, with their texture folders starting from the manifest's.
    pub(in crate::pipeline) fn options(&self, planned: &ImportOptions) -> ImportOptions {
        let mut options = planned.clone();
        options.texture_dirs.iter_mut().for_each(|folder| *folder = self.folder.join(&folder));
        options
    }

    pub(super) fn import(&self, input: &Input) -> Result<Warned<Scene>> {
        let mut scene = import::read_with(self.folder.join(&input.path), self.log, &self.options(&input.options))?;
        input.meshes.apply(&mut scene.value)?;
        Ok(scene)
    }
}
