//! Finds the packed files that belong together.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::extension_of;
use sinew_core::model::Scene;
use sinew_io::import::{ImportOptions, is_native, read, unpack};

/// [`read`], where one path may stand for several packed files: a folder for all those in it, a rig for itself and
/// those beside it that were packed for it, and a skin or clip for itself and its rig.
pub(in crate::pipeline) fn read_whole(path: &Path, options: &ImportOptions) -> Result<Warned<Scene>> {
    if path.is_dir() {
        let paths = packed_files_in(path);
        if paths.is_empty() {
            return Err(Error::new("unreadable-file", "this is a folder, and has no `.rig`, `.skin` or `.clip` files")
                .help("name a file inside it")
                .in_file(path));
        }
        return unpack(&paths, options);
    }
    if !is_native(path) {
        return read(path, options);
    }
    let is_rig = |path: &Path| extension_of(path) == "rig";
    let others = packed_files_in(&path.with_file_name("")).into_iter().filter(|other| is_rig(other) != is_rig(path));
    // A damaged file belongs too, so that it is reported rather than taken for a missing one.
    let belongs = |other: &PathBuf| {
        !unpack(&[path.to_owned(), other.clone()], options).is_err_and(|error| error.diagnostic().code == "wrong-rig")
    };
    let companions = others.filter(belongs).take(if is_rig(path) { usize::MAX } else { 1 });
    unpack(&[path.to_owned()].into_iter().chain(companions).collect::<Vec<_>>(), options)
}

/// Sorted.
fn packed_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join(".").read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| folder.join(entry.file_name())).filter(|path| is_native(path)).collect();
    paths.sort();
    paths
}
