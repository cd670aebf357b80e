//! The one way by which a job reaches its inputs, so that the cache knows them all.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_dress::wardrobe;
use sinew_io::import::{self, ImportOptions};

use crate::pipeline::amended;
use crate::pipeline::build::dependencies::DependencyLog;
use crate::pipeline::manifest::Input;

pub(super) struct Reader<'a> {
    /// The manifest's.
    pub(super) folder: &'a Path,
    pub(super) log: DependencyLog,
}

impl Reader<'_> {
    /// The path of a file that is about to be read.
    pub(super) fn file(&self, relative: &Path) -> PathBuf {
        let path = self.folder.join(relative);
        self.log.record(&path);
        path
    }

    pub(super) fn options(&self, planned: &ImportOptions) -> ImportOptions {
        let texture_dirs = planned.texture_dirs.iter().map(|folder| self.folder.join(folder)).collect();
        amended(planned.clone(), |it| it.texture_dirs = texture_dirs)
    }

    pub(super) fn import(&self, input: &Input) -> Result<Warned<Scene>> {
        let mut scene = import::read_with(self.folder.join(&input.path), &self.log, &self.options(&input.options))?;
        wardrobe::keep_meshes(&mut scene.value, &input.meshes)?;
        Ok(scene)
    }
}
