//! The samples' materials.

use glam::{Vec2, Vec3, vec2};
use image::{ImageFormat, Rgb, RgbImage};
use sinew::Scene;
use sinew::model::{Image, Material, Texture};

use crate::modelling::assembly::Paint;
use crate::modelling::ramp;

const EYE_PIXELS: u32 = 64;

/// A material, which is named after its variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Color {
    Skin,
    Shirt,
    Shorts,
    Hair,
    Eyes,
    Lashes,
    Mouth,
    Jacket,
    Ribbing,
    Cord,
    Denim,
    Leather,
    Sole,
}

impl Paint for Color {
    fn material(self, scene: &mut Scene) -> Material {
        let (srgb, roughness) = match self {
            Self::Skin => (0xe3a882, 0.65),
            Self::Shirt => (0xf2eee4, 0.9),
            Self::Shorts => (0x3f8f8b, 0.9),
            Self::Hair => (0x54301f, 0.55),
            Self::Eyes => (0xffffff, 0.3),
            Self::Lashes => (0x24150f, 0.8),
            Self::Mouth => (0x8f3d35, 0.6),
            Self::Jacket => (0xe0582f, 0.75),
            Self::Ribbing => (0xb23f22, 0.9),
            Self::Cord => (0xf5d98b, 0.9),
            Self::Denim => (0x34527d, 0.9),
            Self::Leather => (0x8a5630, 0.55),
            Self::Sole => (0xe8dcc4, 0.85),
        };
        let mut material = Material::default();
        material.name = format!("{self:?}");
        material.base_color =
            channels(srgb).map(|part| ((part / 255.0 + 0.055) / 1.055).powf(2.4).min(1.0)).extend(1.0);
        (material.metallic, material.roughness) = (0.0, roughness);
        material.is_skin = self == Self::Skin;
        if self == Self::Eyes {
            material.base_color = glam::Vec4::ONE;
            material.base_color_texture = Some(Texture::new(scene.images.len()));
            scene.images.push(eye_picture());
        }
        material
    }
}

fn channels(srgb: u32) -> Vec3 {
    Vec3::from([16, 8, 0].map(|shift| f32::from((srgb >> shift) as u8)))
}

fn eye_picture() -> Image {
    let texture = RgbImage::from_fn(EYE_PIXELS, EYE_PIXELS, |x, y| {
        let point = (vec2(x as f32, y as f32) + 0.5) / EYE_PIXELS as f32 * 2.0 - 1.0;
        let iris = channels(0x1d4f4a).lerp(channels(0x4fa58c), (0.5 + point.y).clamp(0.0, 1.0));
        let discs = [
            (Vec2::ZERO, 0.66, channels(0x14302e)),
            (Vec2::ZERO, 0.58, iris),
            (Vec2::ZERO, 0.34, channels(0x0e1214)),
            (vec2(0.24, -0.26), 0.15, channels(0xffffff)),
        ];
        let color = discs.into_iter().fold(channels(0xfaf7f2), |under, (centre, radius, color)| {
            under.lerp(color, ramp(radius + 0.025, radius - 0.025, point.distance(centre).into()) as f32)
        });
        Rgb(color.round().to_array().map(|part| part as u8))
    });
    let mut png = std::io::Cursor::new(Vec::new());
    texture.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
    Image::new("eye", png.into_inner()).expect("it is a PNG")
}
