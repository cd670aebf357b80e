//! Measures a texture's colour, and brightens it.

use glam::Vec3;
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::diagnostic::Result;
use sinew_core::model::{Image, Scene, Texture};

use super::{decode, to_byte};

/// In linear RGB, over the triangles that have the material.
pub(in crate::wardrobe) fn median_color(scene: &Scene, material: usize, texture: Texture) -> Result<Vec3> {
    let pixels = decode(&scene.images[texture.image])?;
    Ok(scene.median_color(material, texture, &pixels).unwrap_or(Vec3::ONE))
}

/// The texture with a copy of its image, multiplied by `gain` in linear RGB.
pub(in crate::wardrobe) fn brightened(scene: &mut Scene, texture: Texture, gain: Vec3) -> Result<Texture> {
    let mut pixels = decode(&scene.images[texture.image])?;
    let tables = gain.to_array().map(|gain| {
        std::array::from_fn::<_, 256, _>(|byte| to_byte(to_srgb((from_srgb(byte as f32 / 255.0) * gain).min(1.0))))
    });
    for pixel in pixels.pixels_mut() {
        pixel.0.iter_mut().zip(&tables).for_each(|(byte, table)| *byte = table[usize::from(*byte)]);
    }
    let toned = Image::from_pixels(&format!("{}_toned", scene.images[texture.image].name), &pixels.into());
    let image = toned.as_ref().map_or(texture.image, |_| scene.images.len());
    scene.images.extend(toned);
    Ok(texture.with_image(image))
}
