//! What a dress-up system does with parts that are on one skeleton: pick, paint, hide and merge them.

mod color;
mod hide;
mod merge;
mod merge_morphs;
mod paint;
mod parts;
mod skin_tone;
#[cfg_attr(not(feature = "textures"), path = "no_textures.rs")]
mod textures;

pub use color::Color;
pub use hide::remove_covered;
pub use merge::{MergeOptions, merge};
pub use paint::{Paint, copy_materials, duplicate, paint};
pub use parts::{attach, keep_meshes, mesh_nodes, place, take_off};
pub use skin_tone::{set_skin_tone, tag_skin};
#[cfg(feature = "textures")]
pub use textures::{Texels, srgb_pixel};
