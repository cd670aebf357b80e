//! All the steps at once, for a preview.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::{Contents, FileSystem, Resolver};

use super::{Assembled, Assembler, DressSpec, DressedBody, InputLog, Reader, retarget_files};
use crate::pipeline::manifest::{Character, in_keys};

/// A character with all its clips, wearing everything at once. The scene's sources are all the files that were read,
/// and diagnostics name the manifest's keys. `folder` is the manifest's.
pub(in crate::pipeline) fn assemble(folder: &Path, character: &Character) -> Result<Warned<Assembled>> {
    let opened = OpenedFiles::default();
    let assembled = run_steps(character, &Reader { folder, log: &opened });
    let Warned { mut value, warnings } = assembled.map_err(|error| in_keys(error.diagnostic().clone()))?;
    value.scene.sources.extend(opened.0.into_inner().unwrap_or_else(PoisonError::into_inner));
    Ok(Warned { value, warnings: warnings.into_iter().map(in_keys).collect() })
}

fn run_steps(character: &Character, reader: &Reader) -> Result<Warned<Assembled>> {
    let Warned { value: DressedBody { scene, owners, .. }, mut warnings } =
        DressSpec::showing(character, &|_| true).dress(reader)?;
    let clips = retarget_files(&character.clips, &scene, reader, false)?.drain_into(&mut warnings);
    let value = Assembler::of(character).all_clips(scene, &owners, clips)?.drain_into(&mut warnings);
    Ok(Warned { value, warnings })
}

#[derive(Default)]
struct OpenedFiles(Mutex<BTreeSet<PathBuf>>);

impl InputLog for OpenedFiles {
    fn record(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    }
}

impl Resolver for OpenedFiles {
    fn size(&self, path: &Path) -> Option<u64> {
        FileSystem.size(path).inspect(|_| self.record(path))
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        self.record(path);
        FileSystem.read(path)
    }

    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        FileSystem.find(folder, relative)
    }
}
