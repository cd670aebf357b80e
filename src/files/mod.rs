//! The file system: reading inputs, and writing outputs whole or not at all.

mod input;
mod names;
mod output;
mod text;
mod toml_text;

pub(crate) use input::{Contents, extension_of, read, stem_of};
pub(crate) use names::FileNames;
pub(crate) use output::{OutputFile, write_all};
pub(crate) use text::as_utf8;
pub(crate) use toml_text::TomlText;
