//! The pixels of images.

use std::io::Cursor;

use image::{DynamicImage, RgbaImage};

use super::Image;

impl Image {
    /// `None` if the image is damaged, or is WebP or KTX2, which sinew carries but does not decode.
    pub(crate) fn pixels(&self) -> Option<RgbaImage> {
        image::load_from_memory(&self.bytes).ok().map(DynamicImage::into_rgba8)
    }

    /// Encodes pixels as PNG.
    pub(crate) fn from_pixels(name: &str, pixels: &DynamicImage) -> Option<Self> {
        let mut png = Cursor::new(Vec::new());
        pixels.write_to(&mut png, image::ImageFormat::Png).ok()?;
        Self::new(name, png.into_inner())
    }
}
