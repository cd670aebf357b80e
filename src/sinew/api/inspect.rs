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

pub use sinew_report::inspect::{
    ClipSummary, Contents, ImageSummary, Joint, MaterialSummary, MeshSummary, Placement, Skeleton, SkinSummary,
};
