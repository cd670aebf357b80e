//! Depfiles that both Make and Ninja read.
//!
//! Ninja splits a path at characters such as `'` and `&`, and has no escape for them; Make has none for `=` that Ninja
//! takes. Either tool then waits for a file that does not exist, and runs the job every time. So such an input is named
//! by a symbolic link, whose time both tools take from the file behind it.

use std::fs;
use std::path::{Path, PathBuf};

use sinew_core::files::{folder_of, slashed};

use super::make;
use crate::pipeline::build::cache::hash_bytes;
use crate::pipeline::build::paths::relative_path;

const LINKS_FOLDER: &str = ".sinew-links";
/// The ASCII punctuation that Ninja 1.10 and later read as part of a path, escaped where Make needs that.
const NINJA_PUNCTUATION: &str = "+,/_:.~(){}@]!- #$";

/// The text of the depfile at `path`.
pub(super) fn text(path: &Path, targets: &[PathBuf], inputs: &[PathBuf]) -> String {
    let spelled = |input: &PathBuf| {
        let link = if is_spellable(input) { None } else { link_to(input, path) };
        link.unwrap_or_else(|| input.clone())
    };
    make::rule(targets, &inputs.iter().map(spelled).collect::<Vec<_>>())
}

fn is_spellable(path: &Path) -> bool {
    let suits_ninja = |letter: char| !letter.is_ascii_punctuation() || NINJA_PUNCTUATION.contains(letter);
    path.to_str().is_some() && slashed(path).chars().all(suits_ninja) && !make::name(path).contains('?')
}

/// The link lies beside the depfile, or in the nearest folder above it that can be spelled. `None` where links cannot
/// be made.
fn link_to(input: &Path, depfile: &Path) -> Option<PathBuf> {
    let beside = relative_path(Path::new(""), folder_of(depfile));
    let folder = beside.ancestors().find(|folder| is_spellable(folder))?.join(LINKS_FOLDER);
    fs::create_dir_all(&folder).ok()?;
    let target = relative_path(&folder, input);
    let link = folder.join(hash_bytes(target.as_os_str().as_encoded_bytes()));
    // This fails if an earlier run has made the link.
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(&target, &link);
    #[cfg(windows)]
    let _ = match input.is_dir() {
        true => std::os::windows::fs::symlink_dir(&target, &link),
        false => std::os::windows::fs::symlink_file(&target, &link),
    };
    (link.read_link().ok()? == target).then_some(link)
}
