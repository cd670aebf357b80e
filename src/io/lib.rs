//! Reads FBX, glTF, VRM and BVH into a [`Scene`], and writes them.
//!
//! [`import::from_bytes`] and [`export::to_bytes`] work in memory, and need no feature: no file system, no threads and
//! no C++.
//!
//! # Features
//!
//! All are off by default. Whatever needs one that is off gets an error or a warning with the code `missing-feature`.
//!
//! | feature | adds | without it |
//! |---|---|---|
//! | `fs` | `import::read`, `import::unpack`, `import::FileSystem`, `export::write` and `export::write_with_options` | files come from an [`import::Resolver`] |
//! | `threads` | work on every core | the same results on the calling thread |
//! | `textures` | TGA and BMP textures; shrinking textures; packing FBX opacity, metalness and roughness maps into glTF's channels | those are left out with a warning. PNG, JPEG, WebP and KTX2 are still carried |
//! | `meshopt` | `EXT_meshopt_compression` and `KHR_meshopt_compression`, and compressed output. It needs a C++ compiler | an error, unless the file has uncompressed fallback data |
//! | `draco` | `KHR_draco_mesh_compression` | the same |
//! | `cli` | `clap::Args` for [`import::ImportOptions`] and [`export::ExportOptions`] | |
//! | `schema` | `schemars::JsonSchema` for the same | |

pub mod export;
pub mod import;

pub use sinew_core::{Diagnostic, Error, Mention, Result, Scene, Setting, Warned, glam, model};
