//! Samples textures on the CPU, as a renderer would.

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::model::{Texture, Wrap};

use super::to_byte;

/// Encodes a linear colour as sRGB bytes.
#[doc(hidden)]
pub fn srgb_pixel(linear: Vec3) -> [u8; 3] {
    linear.to_array().map(|channel| to_byte(to_srgb(channel)))
}

/// A texture with its pixels.
#[doc(hidden)]
pub struct TextureSampler<'a> {
    pixels: &'a RgbaImage,
    texture: Texture,
    /// The linear value of each byte of red, green or blue.
    byte_to_linear: [f32; 256],
}

impl<'a> TextureSampler<'a> {
    pub fn new(pixels: &'a RgbaImage, texture: Texture, is_srgb: bool) -> Self {
        let byte_to_linear =
            std::array::from_fn(|byte| byte as f32 / 255.0).map(|level| if is_srgb { from_srgb(level) } else { level });
        Self { pixels, texture, byte_to_linear }
    }

    /// Texels per unit of the mesh's UVs.
    pub fn density(&self) -> Vec2 {
        self.size() * self.texture.transform.map_or(Vec2::ONE, |transform| transform.scale.abs())
    }

    fn size(&self) -> Vec2 {
        Vec2::new(self.pixels.width() as f32, self.pixels.height() as f32)
    }

    /// The linear value at a mesh's UV, with bilinear filtering.
    pub fn bilinear(&self, uv: Vec2) -> Vec4 {
        let position = self.texture.transformed(uv) * self.size() - 0.5;
        let (corner, fraction) = (position.floor().as_i64vec2(), position - position.floor());
        let row = |y: i64| self.texel(corner.x, y).lerp(self.texel(corner.x.saturating_add(1), y), fraction.x);
        row(corner.y).lerp(row(corner.y.saturating_add(1)), fraction.y)
    }

    /// The same, from the nearest texel alone.
    pub fn nearest(&self, uv: Vec2) -> Vec4 {
        let position = (self.texture.transformed(uv) * self.size()).floor().as_i64vec2();
        self.texel(position.x, position.y)
    }

    fn texel(&self, x: i64, y: i64) -> Vec4 {
        let [along_u, along_v] = self.texture.sampler.wrap;
        let [r, g, b, a] =
            self.pixels.get_pixel(wrap(along_u, x, self.pixels.width()), wrap(along_v, y, self.pixels.height())).0;
        let [r, g, b] = [r, g, b].map(|byte| self.byte_to_linear[usize::from(byte)]);
        Vec4::new(r, g, b, f32::from(a) / 255.0)
    }
}

fn wrap(mode: Wrap, index: i64, size: u32) -> u32 {
    let size = i64::from(size);
    (match mode {
        _ if (0..size).contains(&index) => index,
        Wrap::Repeat => index.rem_euclid(size),
        Wrap::Clamp => index.clamp(0, size - 1),
        Wrap::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
    }) as u32
}
