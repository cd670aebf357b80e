//! Shifts a texture's median colour, and keeps its detail.

use glam::Vec3;
use image::RgbaImage;
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::diagnostic::Result;
use sinew_core::model::{Image, Scene, Texture};

use super::{decode, to_byte};

/// The least linear value that a channel of the median counts as, so that a black texture gets a finite factor.
const MIN_MEDIAN: f32 = 1e-3;

/// Returns the factor that takes the median of a material's base `texture` to the linear colour `wanted`.
///
/// A base colour factor can only darken. Whatever exceeds 1 is therefore applied here, to a copy of the texture.
pub(in crate::wardrobe) fn tint_base_texture(
    scene: &mut Scene,
    material: usize,
    texture: Texture,
    wanted: Vec3,
) -> Result<Vec3> {
    let mut pixels = decode(&scene.images[texture.image])?;
    let median = scene.median_color(material, texture, &pixels).unwrap_or(Vec3::ONE);
    let factor = wanted / median.max(Vec3::splat(MIN_MEDIAN));
    if factor.max_element() > 1.0 {
        brighten(&mut pixels, factor.max(Vec3::ONE));
        let toned = Image::from_pixels(&format!("{}_toned", scene.images[texture.image].name), &pixels.into());
        let image = toned.as_ref().map_or(texture.image, |_| scene.images.len());
        scene.images.extend(toned);
        scene.materials[material].base_color_texture = Some(texture.with_image(image));
    }
    Ok(factor)
}

fn brighten(pixels: &mut RgbaImage, factor: Vec3) {
    let tables = factor.to_array().map(|factor| {
        std::array::from_fn::<_, 256, _>(|byte| to_byte(to_srgb((from_srgb(byte as f32 / 255.0) * factor).min(1.0))))
    });
    for pixel in pixels.pixels_mut() {
        pixel.0.iter_mut().zip(&tables).for_each(|(byte, table)| *byte = table[usize::from(*byte)]);
    }
}
