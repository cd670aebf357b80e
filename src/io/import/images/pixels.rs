//! All that import does with decoded images. Without the `textures` feature, `no_pixels.rs` takes this file's place.

use std::io::Cursor;

use image::imageops::FilterType;
use image::{DynamicImage, ImageReader, Rgb, RgbImage, RgbaImage};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Image;

/// Deflate shrinks by at most 1032, and a byte may hold eight pixels. The other formats do worse.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 1032;

/// How many pixels a file's header states.
pub fn count(bytes: &[u8]) -> Option<u64> {
    reader(bytes).into_dimensions().ok().map(|(width, height)| u64::from(width) * u64::from(height))
}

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
    let mut color = color.map(pixels_of).transpose()?.map_or_else(white, DynamicImage::into_rgba8);
    let mask = resized(mask, color.width(), color.height()).into_luma_alpha8();
    for (pixel, mask) in color.pixels_mut().zip(mask.pixels()) {
        pixel[3] = match mask.0 {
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
        for (pixel, level) in packed.pixels_mut().zip(resized(map, width, height).into_luma8().pixels()) {
            pixel[channel] = if inverted { u8::MAX - level[0] } else { level[0] };
        }
    }
    encode(name, &packed.into())
}

fn uses_alpha(pixels: &DynamicImage) -> bool {
    pixels.color().has_alpha() && pixels.to_rgba8().pixels().any(|pixel| pixel[3] < u8::MAX)
}

fn resized(pixels: DynamicImage, width: u32, height: u32) -> DynamicImage {
    let is_that_size = (pixels.width(), pixels.height()) == (width, height);
    if is_that_size { pixels } else { pixels.resize_exact(width, height, FilterType::Triangle) }
}

fn pixels_of(image: &Image) -> Result<DynamicImage> {
    decode(&image.bytes).ok_or_else(|| unreadable(format!("`{}` cannot be decoded to pack its channels", image.name)))
}

fn encode(name: &str, pixels: &DynamicImage) -> Result<Image> {
    Image::from_pixels(name, pixels).ok_or_else(|| unreadable("it cannot be encoded as PNG".to_owned()))
}

fn unreadable(message: String) -> Error {
    Error::new("unreadable-texture", message).help("save it as PNG")
}

fn decode(bytes: &[u8]) -> Option<DynamicImage> {
    count(bytes).filter(|&pixels| pixels / MAX_PIXELS_PER_BYTE <= bytes.len() as u64)?;
    reader(bytes).decode().ok()
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    // TGA has no signature, so it is what remains.
    let format = image::guess_format(bytes).ok().filter(image::ImageFormat::reading_enabled);
    ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(image::ImageFormat::Tga))
}
