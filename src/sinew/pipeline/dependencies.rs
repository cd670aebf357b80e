//! What some work read and what it looked for, so that a build knows when to do it again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sinew_core::files::{self, Contents, FileSystem, Resolver};

/// In nanoseconds. FAT keeps times to only two seconds.
const COARSEST_FILE_TIME: u64 = 2_000_000_000;

/// The file system, with a record of what was asked of it. Clones add to the same record. The default one keeps none.
#[derive(Clone, Default)]
pub(super) struct DependencyLog(Option<Arc<Mutex<Dependencies>>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Dependencies {
    /// Each file as it was just before it was first read; `None` if it was not there.
    pub(super) opened: BTreeMap<PathBuf, Option<Stamp>>,
    /// Each path that was not there as spelled, with the one in another letter case that stood in for it.
    pub(super) missed: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl DependencyLog {
    pub(super) fn recording() -> Self {
        Self(Some(Arc::default()))
    }

    pub(super) fn dependencies(&self) -> Dependencies {
        self.with(|seen| seen.clone()).unwrap_or_default()
    }

    /// Takes on the dependencies of some work whose result is used here.
    pub(super) fn extend(&self, earlier: &Dependencies) {
        self.with(|seen| {
            earlier.opened.iter().for_each(|(path, stamp)| {
                // A file that was seen in two states loses its stamp, so that it counts as changed.
                seen.opened
                    .entry(path.clone())
                    .and_modify(|own| _ = own.take_if(|own| Some(*own) != *stamp))
                    .or_insert(*stamp);
            });
            seen.missed.extend(earlier.missed.clone());
        });
    }

    /// Call this before reading a file.
    pub(super) fn record(&self, path: &Path) {
        self.with(|seen| _ = seen.opened.entry(path.to_owned()).or_insert_with(|| Stamp::of(path)));
    }

    fn with<T>(&self, action: impl FnOnce(&mut Dependencies) -> T) -> Option<T> {
        Some(action(&mut self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Resolver for DependencyLog {
    fn size(&self, path: &Path) -> Option<u64> {
        // A file that is refused for its size is an input too.
        FileSystem.size(path).inspect(|_| self.record(path))
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        self.record(path);
        FileSystem.read(path)
    }

    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        files::steps(relative).try_fold(folder.to_owned(), |folder, name| {
            let path = folder.join(name);
            let found = files::in_any_case(&path);
            if found.as_ref() != Some(&path) {
                self.with(|seen| _ = seen.missed.insert(path, found.clone()));
            }
            found
        })
    }
}

/// A file's size and times, which change when its contents do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub(super) bytes: u64,
    /// In nanoseconds, like `changed`.
    modified: u64,
    /// A time that programs cannot set back, where the system has one.
    changed: u64,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime() as u64).wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec() as u64)
        };
        #[cfg(not(unix))]
        let changed = metadata.created().map_or(0, nanoseconds);
        Some(Self { bytes: metadata.len(), modified: metadata.modified().map_or(0, nanoseconds), changed })
    }

    /// Whether it is old enough that any later change would give the file another stamp.
    pub(super) fn is_settled(self) -> bool {
        self.modified.max(self.changed).saturating_add(COARSEST_FILE_TIME) < nanoseconds(SystemTime::now())
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
