//! Reads files or bytes into a [`Scene`](crate::Scene).
//!
//! ```
//! let mut options = sinew::import::ImportOptions::default();
//! options.scale = Some(0.5);
//! let walk = sinew::import::read("samples/walk.fbx", &options)?;
//! walk.warnings.iter().for_each(|warning| eprintln!("{warning}"));
//! assert_eq!(walk.value.clips[0].name, "walk");
//! # Ok::<(), sinew::Error>(())
//! ```
//!
//! ```no_run
//! let files = ["hero.rig", "Body.skin", "walk.clip"].map(Into::into);
//! let hero = sinew::import::unpack(&files, &Default::default())?.value;
//! # Ok::<(), sinew::Error>(())
//! ```
//!
//! ```
//! let mut options = sinew::import::ImportOptions::default();
//! options.limits.set("nodes", 10)?;
//! let refusal = sinew::import::read("samples/body.glb", &options).unwrap_err();
//! assert_eq!(refusal.diagnostic().code, "over-limit");
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_io::import::{
    Axis, Contents, ImportOptions, Limits, MemoryFiles, Parts, Resolver, from_bytes, read_with, unpack_with,
};
#[cfg(feature = "fs")]
pub use sinew_io::import::{FileSystem, read, unpack};
