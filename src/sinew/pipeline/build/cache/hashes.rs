//! The hashes of files' contents. A file is read again only if the file system says that it has changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::pipeline::dependencies::Stamp;

/// Hex digits that are kept of a hash. 128 bits rule out chance collisions, and keep file names short.
const HASH_DIGITS: usize = 32;

#[derive(Default)]
pub(in crate::pipeline::build) struct Hashes {
    /// From earlier builds.
    saved: BTreeMap<String, (Stamp, String)>,
    /// From this one, each with whether a later build may trust its stamp.
    seen: Mutex<FxHashMap<String, (Stamp, String, bool)>>,
}

impl Hashes {
    /// Bytes that [`to_save`](Self::to_save) did not give are ignored.
    pub(super) fn load(bytes: &[u8]) -> Self {
        Self { saved: serde_json::from_slice(bytes).unwrap_or_default(), ..Self::default() }
    }

    /// `None` if there is nothing new.
    pub(super) fn to_save(&self) -> Option<Vec<u8>> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let settled = seen.iter().filter(|(_, (.., is_settled))| *is_settled);
        let settled: BTreeMap<_, _> =
            settled.map(|(path, (stamp, hash, _))| (path.clone(), (*stamp, hash.clone()))).collect();
        serde_json::to_vec(&settled).ok().filter(|_| settled != self.saved)
    }

    /// The hash, and the stamp that goes with it. `None` for what is not a readable file, or changes while it is read.
    pub(in crate::pipeline::build) fn of(&self, path: &Path) -> Option<(Stamp, String)> {
        let (stamp, key) = (Stamp::of(path)?, path.to_string_lossy());
        let seen = || self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, hash, _)) = seen().get(&*key).filter(|(known, ..)| *known == stamp) {
            return Some((stamp, hash.clone()));
        }
        let is_settled = stamp.is_settled();
        let hash = match self.saved.get(&*key).filter(|(known, _)| *known == stamp) {
            Some((_, hash)) => hash.clone(),
            None => hash_file(path).filter(|_| Stamp::of(path) == Some(stamp))?,
        };
        seen().insert(key.into_owned(), (stamp, hash.clone(), is_settled));
        Some((stamp, hash))
    }

    pub(in crate::pipeline::build) fn is(&self, path: &Path, hash: &str) -> bool {
        self.of(path).is_some_and(|(_, found)| found == hash)
    }
}

fn hash_file(path: &Path) -> Option<String> {
    // Opening a pipe can block for ever.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    Some(hex(blake3::Hasher::new().update_reader(file).ok()?.finalize()))
}

pub(in crate::pipeline::build) fn hash_bytes(bytes: &[u8]) -> String {
    hex(blake3::hash(bytes))
}

fn hex(hash: blake3::Hash) -> String {
    hash.to_hex()[..HASH_DIGITS].to_owned()
}
