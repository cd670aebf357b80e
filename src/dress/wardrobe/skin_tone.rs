//! One skin tone for the body and for the bare skin of every part.

use glam::Vec3;
use image::RgbaImage;
use sinew_core::color::from_srgb;
use sinew_core::color::to_srgb;
use sinew_core::diagnostic::{Error, Result, did_you_mean, listed};
use sinew_core::model::{Image, Scene, fits_pattern};

use super::color::{Color, to_byte};
use super::texels::decode;

/// Tags materials as skin by name, where `*` stands for any text. Those with the word "skin" in theirs are already.
#[doc(hidden)]
pub fn tag_skin(scene: &mut Scene, patterns: &[String]) -> Result<()> {
    for pattern in patterns {
        let named = scene.materials.iter_mut().filter(|material| fits_pattern(pattern, &material.name));
        if named.map(|material| material.is_skin = true).count() == 0 {
            return Err(Error::new("unknown-material", format!("no material is called `{pattern}`"))
                .about(pattern)
                .help(did_you_mean(pattern, scene.materials.iter().map(|material| material.name.as_str()))));
        }
    }
    Ok(())
}

/// Makes every skin material show this colour. A textured one keeps its detail, round that colour.
#[doc(hidden)]
pub fn set_skin_tone(scene: &mut Scene, tone: Color) -> Result<()> {
    let skins: Vec<_> = (0..scene.materials.len()).filter(|&index| scene.materials[index].is_skin).collect();
    if skins.is_empty() {
        let choices = listed(scene.materials.iter().map(|material| &material.name));
        return Err(Error::new("no-skin-material", "a skin tone is set, but no material is known to be skin")
            .help(format!("name them in `skin-materials`; the materials are: {choices}")));
    }
    for index in skins {
        let mut factor = tone.linear();
        if let Some(texture) = scene.materials[index].base_color_texture {
            let mut pixels = decode(&scene.images[texture.image])?;
            factor /= scene.median_color(index, texture, &pixels).unwrap_or(Vec3::ONE).max(Vec3::splat(1e-3));
            // A material's factor can only darken, so the rest goes into a copy of the texture.
            if factor.max_element() > 1.0 {
                brighten(&mut pixels, factor.max(Vec3::ONE));
                let toned = Image::from_pixels(&format!("{}_toned", scene.images[texture.image].name), &pixels.into());
                let image = toned.as_ref().map_or(texture.image, |_| scene.images.len());
                scene.images.extend(toned);
                scene.materials[index].base_color_texture = Some(texture.with_image(image));
            }
        }
        let color = &mut scene.materials[index].base_color;
        *color = factor.min(Vec3::ONE).extend(color.w);
    }
    Ok(())
}

fn brighten(pixels: &mut RgbaImage, factor: Vec3) {
    let tables = factor.to_array().map(|factor| {
        std::array::from_fn::<_, 256, _>(|byte| to_byte(to_srgb((from_srgb(byte as f32 / 255.0) * factor).min(1.0))))
    });
    for pixel in pixels.pixels_mut() {
        pixel.0.iter_mut().zip(&tables).for_each(|(byte, table)| *byte = table[usize::from(*byte)]);
    }
}
