//! Loads and plays sinew's `.rig`, `.skin` and `.clip` files.
//!
//! Each `parse` checks its bytes once. After that no work of a frame fails or allocates, and keys and
//! uncompressed vertices are read in place, at any alignment. Items that this documentation leaves out serve the
//! packer, and may change in any release.
//!
//! ```no_run
//! use sinew_formats::{Clip, Outfit, Pose, Rig, Skin, glam::Affine3A};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let rig = Rig::parse(&std::fs::read("hero.rig")?)?;
//! let (walk, body) = (std::fs::read("walk.clip")?, std::fs::read("body.skin")?);
//! let (walk, body) = (Clip::parse(&walk, &rig)?, Skin::parse(&body, &rig)?);
//! let mut pose = Pose::new(&rig);
//! let mut joint_to_model = vec![Affine3A::IDENTITY; rig.joints().len()];
//! let mut outfit = Outfit::new(&rig);
//! outfit.put_on(&body)?;
//!
//! walk.sample(0.25, &mut pose);
//! rig.local_to_model(&pose, &mut joint_to_model);
//! outfit.update(&joint_to_model);
//! # Ok(()) }
//! ```

mod axes;
mod blend;
mod bytes;
pub mod clip;
mod container;
mod error;
mod hierarchy;
pub mod locomotion;
#[doc(hidden)]
pub mod names;
mod outfit;
mod owned;
pub mod pair;
mod pose;
pub mod posing;
pub mod retarget;
pub mod rig;
mod root_motion;
pub mod shape;
mod simd;
pub mod skin;
#[doc(hidden)]
pub mod springs;
mod subset;
mod transform;

pub use axes::Axes;
pub use blend::Mask;
pub use clip::Clip;
pub use container::FileKind;
pub use error::Error;
pub use glam;
pub use outfit::{Outfit, Part};
pub use owned::{OwnedClip, OwnedOutfit, OwnedSkin};
pub use pose::Pose;
pub use rig::Rig;
pub use root_motion::{RootMotion, Travel};
pub use skin::Skin;
pub use subset::Subset;
pub use transform::Transform;
