//! Files: their names, where their bytes come from, and with the `fs` feature, writing them whole or not at all.

#[cfg(feature = "fs")]
mod disk;
mod names;
#[cfg(feature = "fs")]
mod output;
mod paths;
mod resolver;
mod text;
#[cfg(feature = "toml")]
mod toml_text;

#[cfg(feature = "fs")]
pub use disk::{FileSystem, in_any_case, read, stop_mapping};
pub use names::FileNames;
#[cfg(feature = "fs")]
pub use output::{ProtectedInputs, cannot_write, names_folder, write_all, write_staged};
pub use paths::{OutputFile, extension_of, folder_of, shell_word, slashed, stem_of};
pub use resolver::{Contents, MemoryFiles, Resolver, read_from, require_contents, steps};
pub use text::as_utf8;
#[cfg(feature = "toml")]
pub use toml_text::{TomlTable, TomlText};
