use glam::{Vec3, Vec4};

use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// In linear RGB. A texture's tone counts as at least this, since a skin tone is divided by it.
#[doc(hidden)]
pub const MIN_TEXTURE_TONE: f32 = 1e-3;

/// A metallic-roughness material. Each field means what it does in glTF.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Material<'a> {
    pub name: &'a str,
    pub base_color: Vec4,
    pub emissive: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha_cutoff: f32,
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    /// Whether it takes the character's skin tone.
    pub is_skin: bool,
    /// For textured skin, the texture's typical colour in linear RGB.
    pub texture_tone: Option<Vec3>,
    /// A JSON object of glTF material extensions, without their textures; or empty.
    pub extensions: &'a str,
    /// User data as JSON, or empty.
    pub extras: &'a str,
    pub textures: Vec<Texture<'a>>,
}

/// What a material's opacity does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

/// One use of an image by a material.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Texture<'a> {
    /// The glTF extension that it belongs to, or empty.
    pub extension: &'a str,
    /// Its key in glTF, such as `baseColorTexture`.
    pub usage: &'a str,
    /// The image's name in the source file.
    pub name: &'a str,
    /// A file in the same folder as the skin. It is never a path.
    pub file: &'a str,
    /// Which of a primitive's UV streams it uses.
    pub uv_set: usize,
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// The OpenGL constants for magnifying and minifying; 0 leaves the choice to the renderer.
    pub filters: [u32; 2],
    /// The offset in u and v, the rotation and the scale in u and v of `KHR_texture_transform`.
    pub transform: Option<[f32; 5]>,
}

/// How a texture is addressed beyond its edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
}

impl<'a> Material<'a> {
    /// The base colour on a character with this skin tone, in linear RGB. Only a material that is skin takes it.
    ///
    /// It allows for the colour of the material's texture, so it may exceed 1.
    pub fn base_color_for(&self, skin_tone: Vec3) -> Vec4 {
        let own = self.texture_tone.map_or(Vec3::ONE, |own| own.max(Vec3::splat(MIN_TEXTURE_TONE)));
        if self.is_skin { (skin_tone / own).extend(self.base_color.w) } else { self.base_color }
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self {
            name: reader.text()?,
            base_color: reader.floats()?.into(),
            emissive: reader.vec3()?,
            metallic: reader.f32()?,
            roughness: reader.f32()?,
            normal_scale: reader.f32()?,
            occlusion_strength: reader.f32()?,
            alpha_cutoff: reader.f32()?,
            alpha_mode: reader.choice(&[AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend])?,
            double_sided: reader.flag()?,
            is_skin: reader.flag()?,
            texture_tone: reader.flag()?.then(|| reader.vec3()).transpose()?,
            extensions: reader.text()?,
            extras: reader.text()?,
            textures: reader.list(Texture::read)?,
        })
    }

    pub(super) fn write<'w>(out: &'w mut Writer, it: &Self) -> &'w mut Writer {
        out.text(it.name).floats(it.base_color.as_ref()).floats(it.emissive.as_ref());
        out.floats(&[it.metallic, it.roughness, it.normal_scale, it.occlusion_strength, it.alpha_cutoff]);
        out.raw(&[it.alpha_mode as u8, it.double_sided.into(), it.is_skin.into(), it.texture_tone.is_some().into()]);
        out.floats(it.texture_tone.as_ref().map_or(&[], |tone| tone.as_ref()));
        out.text(it.extensions).text(it.extras).list(&it.textures, Texture::write)
    }
}

impl<'a> Texture<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const WRAPS: &[Wrap] = &[Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
        let texture = Self {
            extension: reader.text()?,
            usage: reader.text()?,
            name: reader.text()?,
            file: reader.text()?,
            uv_set: reader.count()?,
            wrap: [reader.choice(WRAPS)?, reader.choice(WRAPS)?],
            filters: [reader.u32()?, reader.u32()?],
            transform: reader.flag()?.then(|| reader.floats()).transpose()?,
        };
        let is_path = texture.file.contains(['/', '\\', ':', '\0']) || texture.file.starts_with('.');
        require(!is_path && !texture.file.is_empty(), "a texture's file name is not a plain name").map(|()| texture)
    }

    fn write<'w>(out: &'w mut Writer, it: &Self) -> &'w mut Writer {
        out.text(it.extension).text(it.usage).text(it.name).text(it.file).count(it.uv_set);
        out.raw(&it.wrap.map(|wrap| wrap as u8)).u32(it.filters[0]).u32(it.filters[1]);
        out.u8(it.transform.is_some().into()).floats(it.transform.as_ref().map_or(&[], |numbers| numbers))
    }
}
