//! Finds the packed files that belong together.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::extension_of;
use sinew_core::model::Scene;
use sinew_formats::Error::{WrongRestPose, WrongRig};
use sinew_formats::{Clip, FileKind, Rig, Skin};
use sinew_io::import::{ImportOptions, Limits, is_native, read, read_bytes, read_rig, unpack};

/// [`read`], where one path may stand for several packed files: a folder for all those in it, a rig for itself and
/// those beside it that were packed for it, and a skin or clip for itself and its rig.
pub(super) fn read_whole(path: &Path, options: &ImportOptions) -> Result<Warned<Scene>> {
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
    let mut others =
        packed_files_in(&path.with_file_name("")).into_iter().filter(|other| is_rig(other) != is_rig(path));
    let (mut paths, limits) = (vec![path.to_owned()], &options.limits);
    if is_rig(path) {
        let rig = read_rig(path, limits).ok();
        paths.extend(others.filter(|other| !is_for_another_rig(other, rig.as_ref(), limits)));
    } else {
        paths.extend(others.find(|other| !is_for_another_rig(path, read_rig(other, limits).ok().as_ref(), limits)));
    }
    unpack(&paths, options)
}

/// Goes by the rig's id in a skin or clip, and decodes nothing. It is false if either file is damaged, so that the
/// damage is reported and the file is not taken for a missing one.
fn is_for_another_rig(path: &Path, rig: Option<&Rig>, limits: &Limits) -> bool {
    let (Some(rig), Ok(bytes)) = (rig, read_bytes(path, limits)) else { return false };
    let refusal = match FileKind::of(&bytes) {
        Some(FileKind::Skin) => Skin::parse(&bytes, rig).err(),
        Some(FileKind::Clip) => Clip::parse(&bytes, rig).err(),
        _ => None,
    };
    matches!(refusal, Some(WrongRig | WrongRestPose))
}

/// Sorted.
fn packed_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join(".").read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| folder.join(entry.file_name())).filter(|path| is_native(path)).collect();
    paths.sort();
    paths
}
