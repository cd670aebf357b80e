//! What a build writes in the [`Tag`] of each output, by which later builds know the file for theirs.

use std::path::{Path, PathBuf};

use sinew_core::files::{self, Tag, folder_of, is_same_file, slashed};

/// Hex digits of the hash of an output's path in its tag. The whole tag then fits in an inode of ext4.
const PATH_DIGITS: usize = 8;

/// The hash of the contents, that of the path, and the manifest. Both paths start from the output folder.
pub(super) fn text(output: &str, hash: &str, manifest: &str) -> String {
    format!("{hash} {} {manifest}", path_hash(output))
}

/// The hash and the manifest, unless the tag was written for another path: a file that a user renamed is the user's.
pub(super) fn parse<'t>(tag: &'t Tag, output: &str) -> Option<(&'t str, &'t str)> {
    let Tag::Present(text) = tag else { return None };
    let (hash, rest) = text.split_once(' ')?;
    let (path, manifest) = rest.split_once(' ')?;
    (path == path_hash(output)).then_some((hash, manifest))
}

/// The real path of the output folder into which a build of `manifest` wrote the file, if one did.
pub(super) fn output_folder_of(file: &Path, manifest: &Path) -> Option<PathBuf> {
    let tag = Some(Tag::of(file)).filter(|tag| matches!(tag, Tag::Present(_)))?;
    let file = folder_of(file).join(".").canonicalize().ok()?.join(file.file_name()?);
    let (folder, maker) = file
        .ancestors()
        .skip(1)
        .find_map(|folder| Some((folder, parse(&tag, &slashed(file.strip_prefix(folder).ok()?))?.1)))?;
    other_manifest(&folder.join(maker), manifest).is_none().then(|| folder.to_owned())
}

/// The real path of the manifest that a tag or a claim names, unless it is `own`. One that is gone was renamed to `own`.
pub(super) fn other_manifest(named: &Path, own: &Path) -> Option<PathBuf> {
    named.canonicalize().ok().filter(|named| !is_same_file(named, own))
}

fn path_hash(output: &str) -> String {
    blake3::hash(files::folded(output.as_ref()).as_bytes()).to_hex()[..PATH_DIGITS].to_owned()
}
