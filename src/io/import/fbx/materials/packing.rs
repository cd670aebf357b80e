//! FBX has a picture per input, where glTF packs opacity with colour and metalness with roughness.

use image::imageops::FilterType;
use image::{DynamicImage, Rgb, RgbImage, RgbaImage};
use sinew_core::model::Image;

use super::textures::{Pictures, Sampled};
use crate::import::pictures::decode;

/// How a picture is made from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    WithOpacity { color: Option<usize>, cutout: usize, is_transparency: bool },
    MetallicRoughness { metallic: Option<usize>, roughness: Option<usize>, is_glossiness: bool },
}

impl Pictures<'_> {
    /// The base colour texture, and whether it has any transparency to show.
    pub fn with_opacity(&mut self, color: Option<Sampled>, cutout: Option<(Sampled, bool)>) -> (Option<Sampled>, bool) {
        let Some((cutout, is_transparency)) = cutout else { return (color, false) };
        let recipe =
            Recipe::WithOpacity { color: color.map(|map| map.0.image), cutout: cutout.0.image, is_transparency };
        let packed = self.pack(recipe, color.unwrap_or(cutout));
        (packed.or(color), packed.is_some())
    }

    pub fn metallic_roughness(
        &mut self,
        metallic: Option<Sampled>,
        roughness: Option<Sampled>,
        is_glossiness: bool,
    ) -> Option<Sampled> {
        let like = roughness.or(metallic)?;
        let [metallic, roughness] = [metallic, roughness].map(|map| map.map(|map| map.0.image));
        self.pack(Recipe::MetallicRoughness { metallic, roughness, is_glossiness }, like)
    }

    fn pack(&mut self, recipe: Recipe, like: Sampled) -> Option<Sampled> {
        if !self.packed.contains_key(&recipe) {
            let made = self.make(recipe).map(|image| self.keep(image));
            self.packed.insert(recipe, made);
        }
        Some(Sampled(like.0.with_image(self.packed[&recipe]?)))
    }

    fn make(&self, recipe: Recipe) -> Option<Image> {
        let pixels = |picture: Option<usize>| decode(&self.images[picture?].bytes);
        match recipe {
            Recipe::WithOpacity { color, cutout, is_transparency } => {
                let mask = pixels(Some(cutout))?;
                let has_alpha = mask.color().has_alpha() && mask.to_rgba8().pixels().any(|pixel| pixel[3] < u8::MAX);
                if color == Some(cutout) {
                    return has_alpha.then(|| self.images[cutout].clone());
                }
                let name = format!("{}_alpha", self.images[color.unwrap_or(cutout)].name);
                Image::from_pixels(&name, &with_opacity(pixels(color), mask, has_alpha, is_transparency).into())
            }
            Recipe::MetallicRoughness { metallic, roughness, is_glossiness } => {
                let source = &self.images[roughness.or(metallic)?];
                // One picture on both inputs is packed already.
                if metallic == roughness && !is_glossiness {
                    return Some(source.clone());
                }
                let packed = metallic_roughness(pixels(metallic), pixels(roughness), is_glossiness)?;
                Image::from_pixels(&format!("{}_packed", source.name), &packed.into())
            }
        }
    }
}

fn fitted(picture: DynamicImage, width: u32, height: u32) -> DynamicImage {
    let fits = (picture.width(), picture.height()) == (width, height);
    if fits { picture } else { picture.resize_exact(width, height, FilterType::Triangle) }
}

/// A mask's alpha is opacity. Without one its brightness is, or the reverse if it shows transparency.
fn with_opacity(color: Option<DynamicImage>, mask: DynamicImage, has_alpha: bool, is_transparency: bool) -> RgbaImage {
    let white = || RgbaImage::from_pixel(mask.width(), mask.height(), [u8::MAX; 4].into());
    let mut color = color.map_or_else(white, DynamicImage::into_rgba8);
    let mask = fitted(mask, color.width(), color.height()).into_luma_alpha8();
    for (pixel, mask) in color.pixels_mut().zip(mask.pixels()) {
        pixel[3] = match mask.0 {
            [_, alpha] if has_alpha => alpha,
            [brightness, _] if is_transparency => u8::MAX - brightness,
            [brightness, _] => brightness,
        };
    }
    color
}

fn metallic_roughness(
    metallic: Option<DynamicImage>,
    roughness: Option<DynamicImage>,
    is_glossiness: bool,
) -> Option<RgbImage> {
    let sizes = metallic.iter().chain(&roughness).map(|picture| (picture.width(), picture.height()));
    let (width, height) = sizes.max()?;
    let mut packed = RgbImage::from_pixel(width, height, Rgb([u8::MAX; 3]));
    for (picture, channel, inverted) in [(roughness, 1, is_glossiness), (metallic, 2, false)] {
        let Some(picture) = picture else { continue };
        for (pixel, level) in packed.pixels_mut().zip(fitted(picture, width, height).into_luma8().pixels()) {
            pixel[channel] = if inverted { u8::MAX - level[0] } else { level[0] };
        }
    }
    Some(packed)
}
