//! Moves outfit meshes onto a body's skeleton.
//!
//! ```no_run
//! use sinew::{import, rebind};
//!
//! # fn main() -> sinew::Result<()> {
//! let mut hero = import::read("body.fbx", &Default::default())?.value;
//! let jacket = import::read("jacket.glb", &Default::default())?.value;
//! print!("{}", rebind::rebind(&mut hero, &[jacket])?.value);
//! # Ok(()) }
//! ```

pub use sinew_dress::rebind::{BoneMatch, Fold, Graft, OutfitReport, PartFit, RebindReport, rebind};
