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

pub mod check;
pub mod compress;
mod diagnostic;
pub mod diff;
pub mod edit;
pub mod export;
mod files;
pub mod fits;
pub mod fitting;
mod gather;
mod geometry;
pub mod import;
pub mod inspect;
mod length;
pub mod matching;
mod measure;
pub mod model;
pub mod motion;
mod numbering;
pub mod pair;
pub mod pipeline;
pub mod preview;
pub mod rebind;
pub mod retarget;
pub mod shape;
pub mod wardrobe;

pub use diagnostic::{Diagnostic, Error, Result, Warned};
pub use length::Length;
pub use model::Scene;
pub use sinew_formats::glam;
