//! What some work read and what it looked for, so that a build knows when to do it again.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Clones add to the same record. The default one keeps none.
#[derive(Clone, Default)]
pub(crate) struct Trail(Option<Arc<Mutex<Footprints>>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footprints {
    /// Each file as it was just before it was first read; `None` if it was not there.
    pub(crate) opened: BTreeMap<PathBuf, Option<Stamp>>,
    /// Each path that was not there as spelled, with the one in another letter case that stood in for it.
    pub(crate) missed: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Trail {
    pub(crate) fn recording() -> Self {
        Self(Some(Arc::default()))
    }

    pub(crate) fn footprints(&self) -> Footprints {
        self.with(|seen| seen.clone()).unwrap_or_default()
    }

    /// Takes on the footprints of some work whose result is used here.
    pub(crate) fn follows(&self, earlier: &Footprints) {
        self.with(|seen| {
            earlier.opened.iter().for_each(|(path, stamp)| {
                // A file that was seen in two states was not seen as it is now.
                seen.opened
                    .entry(path.clone())
                    .and_modify(|own| _ = own.take_if(|own| Some(*own) != *stamp))
                    .or_insert(*stamp);
            });
            seen.missed.extend(earlier.missed.clone());
        });
    }

    /// Call this before reading a file.
    pub(crate) fn opens(&self, path: &Path) {
        self.with(|seen| _ = seen.opened.entry(path.to_owned()).or_insert_with(|| Stamp::of(path)));
    }

    /// The path if it exists, or else the one that differs from it only in the letter case of its last name.
    pub(crate) fn finds(&self, path: PathBuf) -> Option<PathBuf> {
        if path.exists() {
            return Some(path);
        }
        let found = in_any_case(&path);
        self.with(|seen| _ = seen.missed.insert(path, found.clone()));
        found
    }

    fn with<T>(&self, action: impl FnOnce(&mut Footprints) -> T) -> Option<T> {
        Some(action(&mut self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

fn in_any_case(path: &Path) -> Option<PathBuf> {
    let wanted = path.file_name()?.to_string_lossy().to_lowercase();
    let names = path.with_file_name(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min().map(|name| path.with_file_name(name))
}

/// A trail is no part of the options that carry it.
impl PartialEq for Trail {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Trail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Trail")
    }
}

/// What the file system says of a file, which changes when its contents do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    /// In nanoseconds, like `changed`.
    modified: u64,
    /// A time that programs cannot set back, where the system has one.
    changed: u64,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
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

    /// Whether a change from now on would show. Some file systems keep times to only two seconds.
    pub(crate) fn is_settled(self) -> bool {
        self.modified.max(self.changed).saturating_add(2_000_000_000) < nanoseconds(SystemTime::now())
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
