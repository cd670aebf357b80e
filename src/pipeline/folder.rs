//! Tells an output folder from an output file.

use std::path::{Path, is_separator};

use crate::files;

/// Whether a path is a folder already, ends in a slash or has no extension.
pub(super) fn names_folder(output: &Path) -> bool {
    output.is_dir() || output.to_string_lossy().ends_with(is_separator) || files::extension_of(output).is_empty()
}
