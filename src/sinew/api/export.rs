//! Writes a [`Scene`](crate::Scene) to files or to memory.
//!
//! ```no_run
//! let body = sinew::import::read("body.fbx", &Default::default())?.value;
//! let files = sinew::export::write(&body, "body.gltf")?.value;
//! # Ok::<(), sinew::Error>(())
//! ```
//!
//! From bytes to bytes:
//!
//! ```
//! use sinew::export::{self, ExportOptions};
//! use sinew::import::{self, MemoryFiles};
//!
//! # let fbx = std::fs::read("samples/body.fbx").unwrap();
//! let body = import::from_bytes(&fbx, "body.fbx", &MemoryFiles::default(), &Default::default())?.value;
//! let mut options = ExportOptions::default();
//! options.embed = true;
//! let files = export::to_bytes(&body, "body.gltf", &options)?.value;
//! assert_eq!(files.len(), 1);
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_io::export::{Engine, ExportOptions, Facing, Format, OutputFile, TextureFormat};

pub use crate::exporting::to_bytes;
#[cfg(feature = "fs")]
pub use crate::exporting::{write, write_with_options};
