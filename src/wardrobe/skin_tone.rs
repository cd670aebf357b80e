//! One skin tone for the body and for the bare skin of every part.

use glam::{Vec2, Vec3};
use image::RgbaImage;

use super::color::{Color, from_srgb, to_byte, to_srgb};
use super::texels::{Texels, decode};
use crate::diagnostic::{Error, Result, did_you_mean, listed};
use crate::model::{Image, Scene, Texture};

/// Tags materials as skin by name, where `*` stands for any text. Those with the word "skin" in theirs are already.
pub(crate) fn tag_skin(scene: &mut Scene, patterns: &[String]) -> Result<()> {
    for pattern in patterns {
        let named = scene.materials.iter_mut().filter(|material| fits(pattern, &material.name));
        if named.map(|material| material.is_skin = true).count() == 0 {
            return Err(Error::new("unknown-material", format!("no material is called `{pattern}`"))
                .help(did_you_mean(pattern, scene.materials.iter().map(|material| material.name.as_str()))));
        }
    }
    Ok(())
}

fn fits(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, Some(last)) = (pieces.next().unwrap_or_default(), pieces.next_back()) else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

/// Makes every skin material show this colour. A textured one keeps its detail, round that colour.
pub(crate) fn set_skin_tone(scene: &mut Scene, tone: Color) -> Result<()> {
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
            factor /= typical_color(scene, index, texture, &pixels).max(Vec3::splat(1e-3));
            // A material's factor can only darken, so the rest goes into a copy of the texture.
            if factor.max_element() > 1.0 {
                brighten(&mut pixels, factor.max(Vec3::ONE));
                let toned = Image::from_pixels(&format!("{}_toned", scene.images[texture.image].name), &pixels.into());
                let image = toned.as_ref().map_or(texture.image, |_| scene.images.len());
                scene.images.extend(toned);
                scene.materials[index].base_color_texture = Some(Texture { image, ..texture });
            }
        }
        let color = &mut scene.materials[index].base_color;
        *color = factor.min(Vec3::ONE).extend(color.w);
    }
    Ok(())
}

/// The median over the material's triangles, so that lips, underwear and unused pixels do not count.
fn typical_color(scene: &Scene, material: usize, texture: Texture, pixels: &RgbaImage) -> Vec3 {
    let texels = Texels::new(pixels, texture, true);
    let mut colors = Vec::new();
    for primitive in scene.meshes.iter().flat_map(|mesh| &mesh.primitives).filter(|p| p.material == Some(material)) {
        let Some(uvs) = primitive.uv_sets.get(texture.uv_set) else { continue };
        let centres =
            primitive.triangles().iter().map(|corners| corners.iter().map(|&c| uvs[c as usize]).sum::<Vec2>() / 3.0);
        colors.extend(centres.map(|uv| texels.at(uv)));
    }
    Vec3::from([0, 1, 2].map(|channel| {
        colors.sort_by(|a, b| a[channel].total_cmp(&b[channel]));
        colors.get(colors.len() / 2).map_or(1.0, |color| color[channel])
    }))
}

fn brighten(pixels: &mut RgbaImage, factor: Vec3) {
    let tables = factor.to_array().map(|factor| {
        std::array::from_fn::<_, 256, _>(|byte| to_byte(to_srgb((from_srgb(byte as f32 / 255.0) * factor).min(1.0))))
    });
    for pixel in pixels.pixels_mut() {
        pixel.0.iter_mut().zip(&tables).for_each(|(byte, table)| *byte = table[usize::from(*byte)]);
    }
}
