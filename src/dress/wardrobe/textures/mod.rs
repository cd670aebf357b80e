//! Everything that reads or writes pixels. Without the `textures` feature, `no_textures.rs` takes this module's place.

mod atlas;
mod sampler;
mod sharing;
mod shelf_packing;
mod tint;

pub(super) use atlas::build_atlas;
use image::RgbaImage;
pub use sampler::{TextureSampler, srgb_pixel};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Image;
pub(super) use tint::{brightened, median_color};

/// Whether this build can make an atlas, for a pass to ask before it changes the scene.
pub(super) fn require_atlas_support() -> Result<()> {
    Ok(())
}

fn decode(image: &Image) -> Result<RgbaImage> {
    image.pixels().ok_or_else(|| {
        let message = format!("the texture `{}` has to be changed, and cannot be decoded", image.name);
        Error::new("unreadable-texture", message).help("save it as PNG or JPEG")
    })
}

/// Quantises a channel that runs from 0 to 1.
fn to_byte(channel: f32) -> u8 {
    (channel * 255.0).round() as u8
}
