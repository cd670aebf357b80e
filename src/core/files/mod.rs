//! Files: their names, where their bytes come from, and with the `fs` feature, writing them whole or not at all.

#[cfg(feature = "fs")]
mod any_case;
#[cfg(feature = "fs")]
mod disk;
mod names;
#[cfg(feature = "fs")]
mod output;
mod paths;
#[cfg(feature = "fs")]
mod protected;
mod resolver;
#[cfg(feature = "fs")]
mod tag;
mod text;
#[cfg(feature = "toml")]
mod toml_text;

#[cfg(feature = "fs")]
pub use any_case::in_any_case;
#[cfg(feature = "fs")]
pub use disk::{FileSystem, read};
pub use names::FileNames;
#[cfg(feature = "fs")]
pub use output::{StagedFiles, cannot_write, names_folder, touch, write_all};
pub use paths::{OutputFile, extension_of, folder_of, shell_word, slashed, stem_of};
#[cfg(feature = "fs")]
pub use protected::{ProtectedInputs, folded, is_same_file};
pub use resolver::{Contents, MemoryFiles, Resolver, read_from, require_contents, steps};
#[cfg(feature = "fs")]
pub use tag::Tag;
pub use text::as_utf8;
#[cfg(feature = "toml")]
pub use toml_text::{TomlTable, TomlText};
