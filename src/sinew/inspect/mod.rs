//! Descriptions of a scene, as data and as text.
//!
//! ```no_run
//! use sinew::inspect::{Contents, Skeleton};
//!
//! # fn main() -> sinew::Result<()> {
//! let body = sinew::import::read("body.fbx", &Default::default())?.value;
//! println!("{} bones", Contents::of(&body).bones);
//! print!("{}", Skeleton::of(&body));
//! # Ok(()) }
//! ```

mod contents;
mod skeleton;

pub use contents::{ClipSummary, Contents, ImageSummary, MaterialSummary, MeshSummary, SkinSummary};
pub use skeleton::{Joint, Placement, Skeleton};
