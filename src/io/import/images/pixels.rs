//! All that import does with decoded images. Without the `textures` feature, `no_pixels.rs` takes this file's place.

use image::imageops::{self, FilterType};
use image::{DynamicImage, Pixel, Rgb, RgbImage, RgbaImage};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Image;
pub use sinew_core::model::pixels::count;
use sinew_core::model::pixels::decode;

/// Converts a TGA or BMP file.
pub fn to_png(name: &str, bytes: &[u8]) -> Result<Image> {
    encode(name, &decode(bytes).ok_or_else(|| unreadable("it is not a PNG, JPEG, TGA or BMP image".to_owned()))?)
}

/// Whether some pixel is not opaque.
pub fn has_transparency(image: &Image) -> Result<bool> {
    pixels_of(image).map(|pixels| uses_alpha(&pixels))
}

/// `color`, or white, with an opacity map in its alpha channel.
///
/// The mask's alpha is the opacity. If it has none its luminance is, inverted for a transparency map.
pub fn pack_opacity(name: &str, color: Option<&Image>, mask: &Image, is_transparency: bool) -> Result<Image> {
    let mask = pixels_of(mask)?;
    let has_alpha = uses_alpha(&mask);
    let white = || RgbaImage::from_pixel(mask.width(), mask.height(), [u8::MAX; 4].into());
    let mut color = color.map(pixels_of).transpose()?.unwrap_or_else(white);
    let mask = resized(mask, color.width(), color.height());
    for (pixel, mask) in color.pixels_mut().zip(mask.pixels()) {
        pixel[3] = match mask.to_luma_alpha().0 {
            [_, alpha] if has_alpha => alpha,
            [luminance, _] if is_transparency => u8::MAX - luminance,
            [luminance, _] => luminance,
        };
    }
    encode(name, &color.into())
}

/// Roughness in green and metalness in blue, at the size of the larger. A channel with no map is 1.
pub fn pack_metallic_roughness(
    name: &str,
    metallic: Option<&Image>,
    roughness: Option<&Image>,
    is_glossiness: bool,
) -> Result<Image> {
    let (metallic, roughness) = (metallic.map(pixels_of).transpose()?, roughness.map(pixels_of).transpose()?);
    let sizes = metallic.iter().chain(&roughness).map(|map| (map.width(), map.height()));
    let (width, height) = sizes.max().unwrap_or((1, 1));
    let mut packed = RgbImage::from_pixel(width, height, Rgb([u8::MAX; 3]));
    for (map, channel, inverted) in [(roughness, 1, is_glossiness), (metallic, 2, false)] {
        let Some(map) = map else { continue };
        for (pixel, level) in packed.pixels_mut().zip(resized(map, width, height).pixels()) {
            let level = level.to_luma();
            pixel[channel] = if inverted { u8::MAX - level[0] } else { level[0] };
        }
    }
    encode(name, &packed.into())
}

fn uses_alpha(pixels: &RgbaImage) -> bool {
    pixels.pixels().any(|pixel| pixel[3] < u8::MAX)
}

fn resized(pixels: RgbaImage, width: u32, height: u32) -> RgbaImage {
    let is_that_size = (pixels.width(), pixels.height()) == (width, height);
    if is_that_size { pixels } else { imageops::resize(&pixels, width, height, FilterType::Triangle) }
}

fn pixels_of(image: &Image) -> Result<RgbaImage> {
    image.pixels().ok_or_else(|| unreadable(format!("`{}` cannot be decoded to pack its channels", image.name)))
}

fn encode(name: &str, pixels: &DynamicImage) -> Result<Image> {
    Image::from_pixels(name, pixels).ok_or_else(|| unreadable("it cannot be encoded as PNG".to_owned()))
}

fn unreadable(message: String) -> Error {
    Error::new("unreadable-texture", message).help("save it as PNG")
}
