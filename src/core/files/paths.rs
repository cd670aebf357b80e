//! Paths as text. Nothing here asks the file system.

use std::path::{Path, PathBuf};

/// An output file, in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputFile {
    /// Where it belongs. The files of one export refer to each other by their names.
    pub path: PathBuf,
    /// The whole file.
    pub bytes: Vec<u8>,
}

/// In lower case, without the dot; empty if there is none.
pub fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The file's name without its folder or extension.
pub fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder that a file is in, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// As text, with forward slashes.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Quotes text as one argument of a shell command. Double quotes are the only kind that every shell takes, but a Unix shell still expands
/// some characters in them.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|character| character.is_alphanumeric() || "_-./:=".contains(character)) {
        text.to_owned()
    } else if text.contains(['"', '$', '`', '\\', '!']) {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else {
        format!("\"{text}\"")
    }
}
