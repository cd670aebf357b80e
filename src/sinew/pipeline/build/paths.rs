//! Paths as build files and the cache spell them.

use std::path::{Component, Path, PathBuf};

use serde::Serializer;

/// The path of `to` as seen from `folder`. It is absolute only where there is no relative one, as between drives.
pub(super) fn relative_path(folder: &Path, to: &Path) -> PathBuf {
    // A link to a file is not followed: a manifest that is a link takes its paths from where the link is.
    let to = match to.file_name().filter(|_| to.is_file()) {
        Some(name) => canonical(&to.with_file_name("")).join(name),
        None => canonical(to),
    };
    let folder = canonical(folder);
    let shared = folder.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return to;
    }
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

/// Canonical as far as the path exists.
fn canonical(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let resolved = path.ancestors().find_map(|up| Some(up.canonicalize().ok()?.join(path.strip_prefix(up).ok()?)));
    resolved.unwrap_or(path).components().collect()
}

/// `.` in place of an empty path.
pub(super) fn or_current_folder(path: &Path) -> PathBuf {
    if path.as_os_str().is_empty() { ".".into() } else { path.components().collect() }
}

pub(super) fn as_text<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&path.to_string_lossy())
}
