//! Names the files of a format that holds one mesh or clip each.

use std::path::Path;

use sinew_core::files::{self, FileNames, OutputFile};

use super::Format;

/// Gives `OUT.ext`, or `OUT.PART.ext` where there are several parts.
pub(super) struct OutputNames<'a> {
    path: &'a Path,
    /// The usual extension of the file that takes `path` itself as its name.
    main_extension: String,
    names: FileNames,
}

impl<'a> OutputNames<'a> {
    pub(super) fn new(path: &'a Path, format: Format) -> Self {
        let given = files::extension_of(path);
        let is_usual = Format::from_extension(&given) == Some(format);
        let main_extension = if is_usual { given } else { format.extension().to_owned() };
        Self { path, main_extension, names: FileNames::default() }
    }

    /// Each of `parts` is a name, and how many there are of its kind.
    pub(super) fn file(&mut self, parts: &[(&str, usize)], extension: &str, bytes: Vec<u8>) -> OutputFile {
        let parts: Vec<_> = parts.iter().filter(|&&(_, count)| count > 1).map(|&(name, _)| name).collect();
        let path = if !parts.is_empty() {
            self.path.with_extension(self.names.claim(&parts.join("."), extension))
        } else if self.main_extension == extension {
            self.path.to_owned()
        } else {
            self.path.with_extension(extension)
        };
        OutputFile { path, bytes }
    }
}
