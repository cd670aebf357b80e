//! Knowing a file by whatever path it is reached.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::paths::OutputFile;
use crate::diagnostic::{Error, Result};

/// Files that must stay as they are, whether they are reached through a symbolic link or in another letter case.
///
/// Another hard link to one is not protected: outputs are renamed into place, which leaves the other names alone.
#[derive(Default)]
pub struct ProtectedInputs(
    /// Canonical paths, by [`folded`] path.
    FxHashMap<String, Vec<PathBuf>>,
);

impl ProtectedInputs {
    pub fn new(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut protected = Self::default();
        files.into_iter().for_each(|file| protected.insert(file.as_ref()));
        protected
    }

    fn insert(&mut self, file: &Path) {
        if let Ok(file) = file.canonicalize() {
            self.0.entry(folded(&file)).or_default().push(file);
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        self.0.get(&folded(&path)).is_some_and(|files| files.iter().any(|file| is_same_file(file, &path)))
    }

    /// Whether any of the files is in this folder, at any depth.
    pub fn has_any_in(&self, folder: &Path) -> bool {
        let Ok(folder) = Path::new(".").join(folder).canonicalize() else { return false };
        let folder = folded(&folder);
        self.0.keys().any(|file| Path::new(file).starts_with(&folder))
    }

    pub fn refuse_to_replace(&self, files: &[OutputFile]) -> Result<()> {
        files.iter().try_for_each(|file| self.refuse_path(&file.path))
    }

    pub fn refuse_path(&self, path: &Path) -> Result<()> {
        match self.has(path) {
            true => Err(Error::new("output-is-input", "the output would replace one of the inputs")
                .help("give the output another name or folder")
                .in_file(path)),
            false => Ok(()),
        }
    }
}

/// The same for all the spellings that some file system takes for one path.
pub fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase().nfc().collect()
}

/// Whether both paths lead to one file that exists.
#[cfg(unix)]
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    // Canonical paths would not do: on Linux they keep the letter case that was asked for.
    let [a, b] = [a, b].map(|path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino())));
    a.is_some() && a == b
}

/// Whether both paths lead to one file that exists.
#[cfg(not(unix))]
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let [a, b] = [a, b].map(|path| path.canonicalize().ok());
    a.is_some() && a == b
}
