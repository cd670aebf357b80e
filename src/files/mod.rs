//! The file system: reading inputs, and writing outputs whole or not at all.

mod input;
mod names;
mod output;
mod text;
mod toml_text;
mod trail;

pub(crate) use input::{Contents, extension_of, read, slashed, stem_of, stop_mapping};
pub(crate) use names::FileNames;
pub(crate) use output::{OutputFile, Spared, cannot_write, folder_of, names_folder, write_all, write_staged};
pub(crate) use text::as_utf8;
pub(crate) use toml_text::TomlText;
pub(crate) use trail::{Footprints, Stamp, Trail};
