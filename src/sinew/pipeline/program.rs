//! Which file holds sinew's code, so that a build can tell when that has changed.

use std::path::PathBuf;
use std::sync::OnceLock;

static SHARED_LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// For sinew as a module of an interpreter, whose own executable stays the same when sinew is updated.
pub fn set_shared_library(file: PathBuf) {
    SHARED_LIBRARY.get_or_init(|| file);
}

pub(super) fn file() -> Option<PathBuf> {
    SHARED_LIBRARY.get().cloned().or_else(|| std::env::current_exe().ok())
}
