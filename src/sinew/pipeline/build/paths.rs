use std::path::{Component, Path, PathBuf};

use serde::Serializer;

/// The path of something as seen from a folder. Both must exist. It is absolute only where there is no other way, as
/// from one drive to another.
pub(super) fn way_from(folder: &Path, to: &Path) -> PathBuf {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned());
    // A manifest that is a link takes its paths from where the link is.
    let to = match to.file_name().filter(|_| to.is_file()) {
        Some(name) => real(&to.with_file_name("")).join(name),
        None => real(to),
    };
    let folder = real(folder);
    let shared = folder.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return to;
    }
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

/// `.` in place of an empty path.
pub(super) fn or_here(path: &Path) -> PathBuf {
    if path.as_os_str().is_empty() { ".".into() } else { path.components().collect() }
}

pub(super) fn as_text<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&path.to_string_lossy())
}
