//! Finding a file whose name is written in the wrong letter case.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

/// A folder that changed more recently than this may change again under the same date: FAT counts in steps of 2 s.
const SETTLED_AFTER: Duration = Duration::from_secs(3);
/// More than one model's textures are sought in.
const MAX_LISTINGS: usize = 16;

/// A folder's names, with each in lower case.
type Listing = Vec<(String, OsString)>;

thread_local! {
    /// By folder and date. One missing texture is sought under dozens of names, in folders of thousands of files.
    static LISTINGS: RefCell<FxHashMap<(PathBuf, SystemTime), Listing>> = RefCell::default();
}

/// The path if it exists, or else the one that differs from it only in the letter case of its last name.
pub fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.to_owned());
    }
    let wanted = path.file_name()?.to_string_lossy().to_lowercase();
    let folder = std::path::absolute(path.with_file_name(".")).ok()?;
    let changed =
        folder.metadata().ok()?.modified().ok().filter(|at| at.elapsed().is_ok_and(|age| age > SETTLED_AFTER));
    LISTINGS.with_borrow_mut(|listings| {
        let key = changed.map(|changed| (folder.clone(), changed));
        let listing = key.as_ref().and_then(|key| listings.remove(key)).or_else(|| list(&folder))?;
        let found = listing.iter().filter(|name| name.0 == wanted).map(|name| path.with_file_name(&name.1)).min();
        if listings.len() >= MAX_LISTINGS {
            listings.clear();
        }
        listings.extend(key.map(|key| (key, listing)));
        found
    })
}

fn list(folder: &Path) -> Option<Listing> {
    let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    Some(names.map(|name| (name.to_string_lossy().to_lowercase(), name)).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};

    use super::*;

    #[test]
    fn a_file_is_found_as_soon_as_it_appears_in_a_folder_that_was_listed() {
        let folder = tempfile::tempdir().unwrap();
        File::open(&folder).unwrap().set_modified(SystemTime::now() - 2 * SETTLED_AFTER).unwrap();
        for name in ["Skin.PNG", "Hair.PNG"] {
            let sought = folder.path().join(name.to_lowercase());
            assert_eq!(in_any_case(&sought), None);
            fs::write(folder.path().join(name), name).unwrap();
            assert_eq!(fs::read_to_string(in_any_case(&sought).unwrap()).unwrap(), name);
        }
    }
}
