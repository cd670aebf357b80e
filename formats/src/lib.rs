//! Loads and plays sinew's `.rig`, `.skin` and `.clip` files.
//!
//! Each `parse` checks its bytes once. After that nothing here fails or allocates, and keys and
//! vertices are read where they lie, at any alignment.
//!
//! ```no_run
//! use sinew_formats::{Clip, Pose, Rig, Skin, glam::Affine3A};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let rig = Rig::parse(&std::fs::read("hero.rig")?)?;
//! let (walk, body) = (std::fs::read("walk.clip")?, std::fs::read("body.skin")?);
//! let (walk, body) = (Clip::parse(&walk, &rig)?, Skin::parse(&body, &rig)?);
//! let mut pose = Pose::new(&rig);
//! let mut joint_to_model = vec![Affine3A::IDENTITY; rig.joints().len()];
//! let mut mesh_to_model = vec![Affine3A::IDENTITY; body.bindings.len()];
//!
//! walk.sample(0.25, &mut pose);
//! rig.local_to_model(&pose, &mut joint_to_model);
//! body.skinning_matrices(&joint_to_model, &mut mesh_to_model);
//! # Ok(()) }
//! ```

mod bytes;
pub mod clip;
mod container;
mod error;
mod outfit;
mod pose;
pub mod rig;
pub mod shape;
pub mod skin;
mod transform;

pub use clip::Clip;
pub use container::FileKind;
pub use error::Error;
pub use glam;
pub use outfit::{Outfit, Part};
pub use pose::Pose;
pub use rig::Rig;
pub use skin::Skin;
pub use transform::Transform;
