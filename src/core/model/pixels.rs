//! Decoding and encoding images, which needs the `textures` feature.
//!
//! A release compiles `image` itself unoptimised. Its generic functions are compiled here, so use those on pixels.

use std::io::Cursor;

use glam::{Vec2, Vec3};
use image::buffer::ConvertBuffer;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage};

use super::{Image, ImageFormat, Scene, Texture};
use crate::color::from_srgb;

/// Deflate shrinks by at most 1032, and a byte may hold eight pixels. The other formats do worse.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 1032;

/// How many pixels the header of a PNG, JPEG, TGA or BMP file states.
pub fn count(bytes: &[u8]) -> Option<u64> {
    reader(bytes).into_dimensions().ok().map(|(width, height)| u64::from(width) * u64::from(height))
}

/// Whether its header says that it has an alpha channel.
pub fn has_alpha(bytes: &[u8]) -> bool {
    reader(bytes).into_decoder().is_ok_and(|decoder| decoder.color_type().has_alpha())
}

/// The pixels of a PNG, JPEG, TGA or BMP file. Import has held their [`count`] to the `megapixels` limit.
pub fn decode(bytes: &[u8]) -> Option<DynamicImage> {
    count(bytes).filter(|&pixels| pixels / MAX_PIXELS_PER_BYTE <= bytes.len() as u64)?;
    // `ImageReader::decode` has a ceiling of its own, which refuses a 16K texture.
    reader(bytes).into_decoder().and_then(DynamicImage::from_decoder).ok()
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    // TGA has no signature, so it is what remains.
    let format = image::guess_format(bytes).ok().filter(image::ImageFormat::reading_enabled);
    ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(image::ImageFormat::Tga))
}

fn into_rgba(pixels: DynamicImage) -> RgbaImage {
    match pixels {
        DynamicImage::ImageLuma8(pixels) => pixels.convert(),
        DynamicImage::ImageLumaA8(pixels) => pixels.convert(),
        DynamicImage::ImageRgb8(pixels) => pixels.convert(),
        DynamicImage::ImageLuma16(pixels) => pixels.convert(),
        DynamicImage::ImageLumaA16(pixels) => pixels.convert(),
        DynamicImage::ImageRgb16(pixels) => pixels.convert(),
        DynamicImage::ImageRgba16(pixels) => pixels.convert(),
        rgba => rgba.into_rgba8(),
    }
}

impl Image {
    /// `None` if the image is damaged, or is WebP or KTX2, which sinew carries but does not decode.
    #[doc(hidden)]
    pub fn pixels(&self) -> Option<RgbaImage> {
        matches!(self.format, ImageFormat::Png | ImageFormat::Jpeg)
            .then(|| decode(&self.bytes))
            .flatten()
            .map(into_rgba)
    }

    /// Encodes pixels as PNG.
    #[doc(hidden)]
    pub fn from_pixels(name: &str, pixels: &DynamicImage) -> Option<Self> {
        let mut png = Cursor::new(Vec::new());
        pixels.write_to(&mut png, image::ImageFormat::Png).ok()?;
        Self::new(name, png.into_inner())
    }
}

impl Scene {
    /// A texture's median colour in linear RGB, at the centres of a material's triangles. Unlike a mean of its
    /// pixels, this is not swayed by lips, underwear or the unused parts of a skin texture.
    #[doc(hidden)]
    pub fn median_color(&self, material: usize, texture: Texture, pixels: &RgbaImage) -> Option<Vec3> {
        let size = Vec2::new(pixels.width() as f32, pixels.height() as f32);
        let mut channels = <[Vec<u8>; 3]>::default();
        for primitive in self.meshes.iter().flat_map(|mesh| &mesh.primitives).filter(|it| it.material == Some(material))
        {
            let Some(uvs) = primitive.uv_sets.get(texture.uv_set) else { continue };
            for corners in primitive.triangles() {
                let uv = texture.transformed(corners.iter().map(|&corner| uvs[corner as usize]).sum::<Vec2>() / 3.0);
                let texel = (uv.fract_gl() * size).min(size - 1.0).as_uvec2();
                channels
                    .iter_mut()
                    .zip(pixels.get_pixel_checked(texel.x, texel.y)?.0)
                    .for_each(|(all, byte)| all.push(byte));
            }
        }
        let middle = channels[0].len().checked_sub(1)? / 2;
        Some(Vec3::from(channels.map(|mut bytes| from_srgb(f32::from(*bytes.select_nth_unstable(middle).1) / 255.0))))
    }
}
