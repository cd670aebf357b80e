//! The character side of a game's asset pipeline: import, rebind, retarget and pack.
//!
//! [`import`] fills a [`Scene`], passes change it, and [`export`] writes it. [`pipeline`] joins those
//! steps into the operations of the `sinew` command.
//!
//! ```
//! use sinew::{compress, import, rebind, retarget};
//!
//! # fn main() -> sinew::Result<()> {
//! let (options, mut warnings) = (import::ImportOptions::default(), Vec::new());
//! let mut hero = import::read("samples/body.fbx", &options)?.drain_into(&mut warnings);
//! let jacket = import::read("samples/jacket.glb", &options)?.drain_into(&mut warnings);
//! let walk = import::read("samples/walk.fbx", &options)?.drain_into(&mut warnings);
//!
//! rebind::rebind(&mut hero, &[jacket])?.drain_into(&mut warnings);
//! hero.clips = retarget::retarget(&walk, &hero, &Default::default())?.drain_into(&mut warnings).clips;
//! let packed = compress::pack(&hero, "hero", &Default::default())?.drain_into(&mut warnings);
//! assert!(packed.files.iter().any(|file| file.name == "walk.clip"));
//! # Ok(()) }
//! ```

// The command names the library as any other user of it does.
#[cfg(feature = "cli")]
extern crate self as sinew;

mod api;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod exporting;
mod maps;
#[cfg(feature = "fs")]
pub mod pipeline;

pub use api::*;
pub use sinew_core::{Diagnostic, Error, Length, Mention, Result, Scene, Setting, Warned, glam};
