//! The one way by which a job reaches its inputs, so that the cache knows them all.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Result, Warned};
use crate::files::Trail;
use crate::import::{self, ImportOptions};
use crate::model::Scene;
use crate::pipeline::manifest::Input;
use crate::wardrobe;

pub(super) struct Reader<'a> {
    /// The manifest's.
    pub(super) folder: &'a Path,
    pub(super) trail: Trail,
}

impl Reader<'_> {
    /// The path of a file that is about to be read.
    pub(super) fn file(&self, relative: &Path) -> PathBuf {
        let path = self.folder.join(relative);
        self.trail.opens(&path);
        path
    }

    pub(super) fn options(&self, planned: &ImportOptions) -> ImportOptions {
        let texture_dirs = planned.texture_dirs.iter().map(|folder| self.folder.join(folder)).collect();
        ImportOptions { texture_dirs, trail: self.trail.clone(), ..planned.clone() }
    }

    pub(super) fn import(&self, input: &Input) -> Result<Warned<Scene>> {
        let mut scene = import::read(self.folder.join(&input.path), &self.options(&input.options))?;
        wardrobe::keep_meshes(&mut scene.value, &input.meshes)?;
        Ok(scene)
    }
}
