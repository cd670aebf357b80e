//! Descriptions of a scene, as data and as text.

mod contents;
mod skeleton;

pub use contents::{ClipSummary, Contents, ImageSummary, MaterialSummary, MeshSummary, SkinSummary};
pub use skeleton::{Joint, Placement, Skeleton};
