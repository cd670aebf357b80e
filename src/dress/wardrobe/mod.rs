//! What a dress-up system does with parts that are on one skeleton: pick, recolour, hide and merge them.

mod color;
mod coverage;
mod filter;
mod hide;
mod merge;
mod merge_morphs;
mod parts;
mod recolor;
mod shader_inputs;
mod skin_tone;
#[cfg_attr(not(feature = "textures"), path = "no_textures.rs")]
mod textures;
mod variants;

pub use crate::soles::Soles;
pub use color::Color;
pub use coverage::{BodyMap, Coverage, Region};
pub use filter::MeshFilter;
pub use hide::remove_covered;
pub use merge::{MergeOptions, merge};
pub use parts::{attach, take_off, transform_scene};
pub use skin_tone::{set_skin_tone, tag_skin};
#[cfg(feature = "textures")]
pub use textures::{TextureSampler, srgb_pixel};
pub use variants::{MaterialOverride, copy_materials, duplicate, override_material};
