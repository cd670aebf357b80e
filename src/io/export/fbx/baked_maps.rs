//! Bakes what FBX materials have no place for into their images: the factors on textures, and packed channels.

use std::borrow::Cow;

use glam::Vec4;
use image::{DynamicImage, GrayImage, Luma};
use rustc_hash::FxHashMap;
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::model::{AlphaMode, Image, Material, Scene, Texture, pixels};
use sinew_core::parallel::Parallel;

use super::dialect::Dialect;
use super::materials::{METALNESS_SLOT, ROUGHNESS_SLOT, slot_key};

/// An image of the scene, and what to make of it. Factors are the bits of linear values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recipe {
    Tinted(usize, [u32; 4]),
    /// Tinted, with no alpha: Blender takes any for opacity.
    Opaque(usize, [u32; 4]),
    Channel(usize, usize, u32),
}

/// Per material: for its base colour, emission, roughness and metalness.
fn recipes(material: &Material, dialect: &Dialect) -> [Option<Recipe>; 4] {
    let tinted = |texture: Option<Texture>, factor: Vec4| {
        Some(Recipe::Tinted(texture.filter(|_| factor != Vec4::ONE)?.image, factor.to_array().map(f32::to_bits)))
    };
    let packed = material.metallic_roughness_texture.filter(|_| dialect.has_blender_shading);
    let channel =
        |channel, factor: f32| Some(Recipe::Channel(packed.filter(|_| factor > 0.0)?.image, channel, factor.to_bits()));
    let opaque = |it: Texture| Recipe::Opaque(it.image, material.base_color.with_w(1.0).to_array().map(f32::to_bits));
    [
        match material.alpha_mode {
            AlphaMode::Opaque => material.base_color_texture.map(opaque),
            _ => tinted(material.base_color_texture, material.base_color),
        },
        tinted(material.emissive_texture, material.emissive.extend(1.0)),
        channel(1, material.roughness),
        channel(2, material.metallic),
    ]
}

/// A material whose image cannot be decoded stays as it is.
pub(super) fn apply(scene: &mut Cow<Scene>, dialect: &Dialect) {
    let all: Vec<_> = scene.materials.iter().map(|material| recipes(material, dialect)).collect();
    let mut made = FxHashMap::<Recipe, Option<usize>>::default();
    let distinct: Vec<_> =
        all.as_flattened().iter().flatten().copied().filter(|&it| made.insert(it, None).is_none()).collect();
    let images = distinct.iter().par_map(|recipe| recipe.bake(&scene.images));
    for (recipe, image) in distinct.into_iter().zip(images).filter_map(|(recipe, image)| Some((recipe, image?))) {
        made.insert(recipe, Some(scene.images.len()));
        scene.to_mut().images.push(image);
    }
    for (index, recipes) in all.into_iter().enumerate() {
        let [color, emission, roughness, metalness] = recipes.map(|recipe| made[&recipe?]);
        if [color, emission, roughness, metalness] == [None; 4] {
            continue;
        }
        let material = &mut scene.to_mut().materials[index];
        if let Some((texture, image)) = material.base_color_texture.as_mut().zip(color) {
            (texture.image, material.base_color) = (image, Vec4::ONE);
        }
        if let Some((texture, image)) = material.emissive_texture.as_mut().zip(emission) {
            (texture.image, material.emissive) = (image, glam::Vec3::ONE);
        }
        if let Some(packed) = material.metallic_roughness_texture.take_if(|_| roughness.or(metalness).is_some()) {
            let maps = [(ROUGHNESS_SLOT, roughness), (METALNESS_SLOT, metalness)];
            material
                .extension_textures
                .extend(maps.into_iter().filter_map(|(slot, image)| Some((slot_key(slot), packed.with_image(image?)))));
            // A reader that ignores the map is better off with cloth than with a mirror.
            material.metallic = 0.0;
        }
    }
}

impl Recipe {
    /// `None` if the image will do as it is, or cannot be decoded.
    fn bake(self, images: &[Image]) -> Option<Image> {
        let table = |change: &dyn Fn(f32) -> f32| -> [u8; 256] {
            std::array::from_fn(|level| (change(level as f32 / 255.0) * 255.0).round() as u8)
        };
        match self {
            Self::Tinted(image, factors) | Self::Opaque(image, factors) => {
                let is_tinted = factors != [1.0_f32.to_bits(); 4];
                (is_tinted || pixels::has_alpha(&images[image].bytes)).then_some(())?;
                let (mut pixels, [red, green, blue, alpha]) = (images[image].pixels()?, factors.map(f32::from_bits));
                (is_tinted || pixels.pixels().any(|pixel| pixel[3] < u8::MAX)).then_some(())?;
                let [red, green, blue] =
                    [red, green, blue].map(|factor| table(&|level| to_srgb(from_srgb(level) * factor)));
                let tables = [red, green, blue, table(&|level| level * alpha)];
                pixels.pixels_mut().for_each(|pixel| {
                    pixel.0 = std::array::from_fn(|channel| tables[channel][usize::from(pixel[channel])])
                });
                let (suffix, pixels) = (if is_tinted { "tinted" } else { "opaque" }, DynamicImage::from(pixels));
                let pixels = if matches!(self, Self::Opaque(..)) { pixels.into_rgb8().into() } else { pixels };
                Image::from_pixels(&format!("{}_{suffix}", images[image].name), &pixels)
            }
            Self::Channel(image, channel, factor) => {
                let (pixels, table) = (images[image].pixels()?, table(&|level| level * f32::from_bits(factor)));
                let grey = GrayImage::from_fn(pixels.width(), pixels.height(), |x, y| {
                    Luma([table[usize::from(pixels[(x, y)][channel])]])
                });
                Image::from_pixels(
                    &format!("{}_{}", images[image].name, if channel == 1 { "roughness" } else { "metalness" }),
                    &grey.into(),
                )
            }
        }
    }
}
