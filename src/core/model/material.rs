//! Materials, textures and encoded images.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use super::Json;

/// A metallic-roughness material, with glTF's meanings and defaults. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name in the file.
    pub name: String,
    /// Multiplies the base colour texture; `w` is opacity.
    pub base_color: Vec4,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// Each component from 0 to 1.
    pub emissive: Vec3,
    /// Multiplies the normal texture's x and y.
    pub normal_scale: f32,
    /// From 0 to 1.
    pub occlusion_strength: f32,
    /// What opacity does.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// sRGB colour and opacity.
    pub base_color_texture: Option<Texture>,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// A tangent-space normal map.
    pub normal_texture: Option<Texture>,
    /// Occlusion in red.
    pub occlusion_texture: Option<Texture>,
    /// sRGB emission.
    pub emissive_texture: Option<Texture>,
    /// Whether it shows the character's skin, and so takes the character's skin tone.
    pub is_skin: bool,
    /// glTF material extensions by name, with the texture references taken out.
    pub extensions: BTreeMap<String, Json>,
    /// The textures of `extensions`, by extension name and key.
    pub extension_textures: BTreeMap<(String, String), Texture>,
    /// The materials that stand in for it at lower levels of detail.
    #[doc(hidden)]
    pub lower_details: Vec<usize>,
    /// User data.
    pub extras: Option<Json>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            metallic: 1.0,
            roughness: 1.0,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emissive_texture: None,
            is_skin: false,
            extensions: BTreeMap::new(),
            extension_textures: BTreeMap::new(),
            lower_details: Vec::new(),
            extras: None,
        }
    }
}

impl Material {
    /// The name of the extension that scales [`emissive`](Self::emissive) beyond 1.
    const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";

    /// What its emission is multiplied by.
    #[doc(hidden)]
    pub fn emissive_strength(&self) -> f64 {
        self.extensions.get(Self::EMISSIVE_STRENGTH).and_then(|it| it["emissiveStrength"].as_f64()).unwrap_or(1.0)
    }

    /// Sets its emission to a colour of any brightness.
    #[doc(hidden)]
    pub fn set_emission(&mut self, color: glam::DVec3) {
        let (color, strength) = (color.max(glam::DVec3::ZERO), color.max_element().clamp(1.0, f32::MAX.into()));
        self.emissive = (color / strength).as_vec3().min(Vec3::ONE);
        if strength > 1.0 {
            self.extensions
                .insert(Self::EMISSIVE_STRENGTH.to_owned(), serde_json::json!({"emissiveStrength": strength}));
        }
    }

    /// Every texture that it uses.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let core = [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
        ];
        core.into_iter().flatten().chain(self.extension_textures.values())
    }

    /// Every texture that it uses, mutably.
    pub fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        let core = [
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.normal_texture,
            &mut self.occlusion_texture,
            &mut self.emissive_texture,
        ];
        core.into_iter().flatten().chain(self.extension_textures.values_mut())
    }
}

/// What a material's opacity does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// It is ignored.
    Opaque,
    /// Alpha testing: discards what is below this cutoff.
    Mask(f32),
    /// Blends with what is behind.
    Blend,
}

/// An image as a material uses it: with a UV set, a sampler and a transform.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// An index into [`Scene::images`](super::Scene::images).
    pub image: usize,
    /// An index into [`Primitive::uv_sets`](super::Primitive::uv_sets).
    pub uv_set: usize,
    /// How the image is sampled.
    pub sampler: Sampler,
    /// Applied to the coordinates first.
    pub transform: Option<UvTransform>,
}

impl Texture {
    /// The image, repeated over the first UV set.
    pub fn new(image: usize) -> Self {
        Self { image, ..Self::default() }
    }

    /// A mesh's UV after the texture's transform, and before wrapping.
    #[doc(hidden)]
    pub fn transformed(&self, uv: Vec2) -> Vec2 {
        self.transform.map_or(uv, |it| it.offset + Vec2::from_angle(-it.rotation).rotate(uv * it.scale))
    }
}

/// How an image is sampled: its wrap modes and filters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// The OpenGL constant, or `None` to leave it to the renderer.
    pub mag_filter: Option<u32>,
    /// The OpenGL constant, or `None` to leave it to the renderer.
    pub min_filter: Option<u32>,
}

/// A wrap mode: what is sampled beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The colour at the edge.
    Clamp,
    /// The image, mirrored.
    Mirror,
}

/// A change of texture coordinates, as in `KHR_texture_transform`: scale, rotation, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// Added last.
    pub offset: Vec2,
    /// Counter-clockwise, in radians.
    pub rotation: f32,
    /// Applied first.
    pub scale: Vec2,
}

/// An image file, still encoded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Image {
    /// The name in the file, or the stem of the image's own file.
    pub name: String,
    /// How `bytes` is encoded.
    pub format: ImageFormat,
    /// The whole file.
    pub bytes: Arc<[u8]>,
}

impl Image {
    /// `None` unless the bytes start like one of the [`ImageFormat`]s.
    pub fn new(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Option<Self> {
        let bytes = bytes.into();
        let format = match *bytes {
            [0x89, b'P', b'N', b'G', ..] => ImageFormat::Png,
            [0xff, 0xd8, 0xff, ..] => ImageFormat::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ImageFormat::WebP,
            [0xab, b'K', b'T', b'X', b' ', b'2', b'0', ..] => ImageFormat::Ktx2,
            _ => return None,
        };
        Some(Self { name: name.into(), format, bytes })
    }
}

/// The encodings that glTF can hold, the last two through extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ImageFormat {
    Png,
    Jpeg,
    WebP,
    Ktx2,
}

impl ImageFormat {
    /// The usual file extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::WebP => "webp",
            Self::Ktx2 => "ktx2",
        }
    }
}
