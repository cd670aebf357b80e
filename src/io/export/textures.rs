//! Shrinks textures and encodes them anew.

use glam::Vec3;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::webp::WebPEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ExtendedColorType, Rgba, Rgba32FImage, RgbaImage};
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{AlphaMode, Image, ImageFormat, Scene};
use sinew_core::parallel::Parallel;

use super::{ExportOptions, TextureFormat};

/// Out of 100. Lower shows blocks on faces.
const JPEG_QUALITY: u8 = 88;

/// What the materials take from an image.
#[derive(Clone, Copy, Default)]
struct Uses {
    is_color: bool,
    is_normal: bool,
    has_alpha: bool,
}

pub(super) fn apply(scene: &mut Scene, options: &ExportOptions) -> Vec<Diagnostic> {
    let changed = scene.images.iter().zip(uses(scene)).par_map(|(image, uses)| changed(image, uses, options));
    let mut warnings = Vec::new();
    for (image, changed) in scene.images.iter_mut().zip(changed) {
        match changed {
            Some(changed) => *image = changed,
            None => warnings.push(Diagnostic::new(
                "texture-unchanged",
                format!("the texture `{}` is left as it is, since only PNG and JPEG can be changed", image.name),
            )),
        }
    }
    warnings
}

fn uses(scene: &Scene) -> Vec<Uses> {
    let mut all = vec![Uses::default(); scene.images.len()];
    for material in &scene.materials {
        for texture in [material.base_color_texture, material.emissive_texture].into_iter().flatten() {
            all[texture.image].is_color = true;
        }
        if let Some(texture) = material.base_color_texture {
            all[texture.image].has_alpha |= material.alpha_mode != AlphaMode::Opaque;
        }
        if let Some(texture) = material.normal_texture {
            all[texture.image].is_normal = true;
        }
        for ((_, key), texture) in &material.extension_textures {
            // Extensions keep all kinds of data in alpha.
            all[texture.image].has_alpha = true;
            all[texture.image].is_normal |= key.ends_with("NormalTexture") || key == "_BumpMap";
            all[texture.image].is_color |= key.ends_with("ColorTexture") || key == "shadeMultiplyTexture";
        }
    }
    all
}

fn changed(image: &Image, uses: Uses, options: &ExportOptions) -> Option<Image> {
    let pixels = image.pixels()?;
    let has_alpha = uses.has_alpha && pixels.pixels().any(|pixel| pixel[3] < u8::MAX);
    let longest = pixels.width().max(pixels.height());
    let limit = options.max_texture_size.map(u32::from).filter(|&limit| limit < longest);
    let format = match options.texture_format {
        Some(TextureFormat::Webp) => ImageFormat::WebP,
        Some(TextureFormat::Jpeg) if !has_alpha && !uses.is_normal => ImageFormat::Jpeg,
        _ => image.format,
    };
    if limit.is_none() && format == image.format {
        return Some(image.clone());
    }
    let pixels = match limit {
        Some(limit) => shrunk(&pixels, f64::from(limit) / f64::from(longest), Uses { has_alpha, ..uses }),
        None => pixels,
    };
    let ((width, height), mut bytes) = (pixels.dimensions(), Vec::new());
    let pixels = DynamicImage::from(pixels);
    let pixels = if has_alpha { pixels } else { pixels.into_rgb8().into() };
    let layout = ExtendedColorType::from(pixels.color());
    match format {
        ImageFormat::Jpeg => {
            JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode(pixels.as_bytes(), width, height, layout)
        }
        ImageFormat::WebP => WebPEncoder::new_lossless(&mut bytes).encode(pixels.as_bytes(), width, height, layout),
        _ => return Image::from_pixels(&image.name, &pixels),
    }
    .ok()?;
    Image::new(&image.name, bytes)
}

/// Colours are averaged as light and by their opacity, and normals stay of unit length.
fn shrunk(pixels: &RgbaImage, factor: f64, uses: Uses) -> RgbaImage {
    let (is_premultiplied, size) =
        (uses.is_color && uses.has_alpha, |side: u32| ((f64::from(side) * factor).round() as u32).max(1));
    let decoded: [f32; 256] =
        std::array::from_fn(|it| if uses.is_color { from_srgb(it as f32 / 255.0) } else { it as f32 / 255.0 });
    let linear = Rgba32FImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        let [red, green, blue, alpha] = pixels[(x, y)].0;
        let (color, alpha) =
            (Vec3::from([red, green, blue].map(|it| decoded[usize::from(it)])), f32::from(alpha) / 255.0);
        Rgba((color * if is_premultiplied { alpha } else { 1.0 }).extend(alpha).into())
    });
    let small = imageops::resize(&linear, size(pixels.width()), size(pixels.height()), FilterType::Triangle);
    RgbaImage::from_fn(small.width(), small.height(), |x, y| {
        let [red, green, blue, alpha] = small[(x, y)].0;
        let color = Vec3::new(red, green, blue) / if is_premultiplied { alpha.max(f32::EPSILON) } else { 1.0 };
        let color = match uses {
            Uses { is_color: true, .. } => color.map(to_srgb),
            Uses { is_normal: true, .. } => ((color * 2.0 - 1.0).normalize_or(Vec3::Z) + 1.0) / 2.0,
            _ => color,
        };
        Rgba(color.extend(alpha).to_array().map(|it| (it * 255.0).round() as u8))
    })
}
