//! Materials as a skin holds them, and the texture files that lie beside it.

use glam::Vec3;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::files::FileNames;
use sinew_core::model::{AlphaMode, Image, Material, Mesh, Scene, Texture, Wrap};
use sinew_formats::skin as native;

use super::{PackedFile, name_or_number};

/// An image's name is cut to this, so that the checksum after it survives the limit on a file name's length.
const MAX_STEM_BYTES: usize = 64;

/// The file of each image that some mesh uses.
pub(super) struct TextureFiles<'a> {
    images: &'a [Image],
    files: Vec<Option<String>>,
}

impl<'a> TextureFiles<'a> {
    pub(super) fn of(scene: &'a Scene, meshes: impl Iterator<Item = &'a Mesh>, names: &mut FileNames) -> Self {
        let primitives = meshes.flat_map(|mesh| &mesh.primitives);
        let materials = primitives.filter_map(|primitive| primitive.material);
        let mut files = vec![None; scene.images.len()];
        for texture in materials.flat_map(|material| scene.materials[material].textures()) {
            files[texture.image].get_or_insert_with(|| {
                let image = &scene.images[texture.image];
                // With the checksum in the name, packs that share a folder never overwrite each other's textures.
                let mut sum = flate2::Crc::new();
                sum.update(&image.bytes);
                let name = name_or_number(&image.name, "texture", texture.image);
                let stem = &name[..name.floor_char_boundary(MAX_STEM_BYTES)];
                names.claim(&format!("{stem}-{:08x}", sum.sum()), image.format.extension())
            });
        }
        Self { images: &scene.images, files }
    }

    pub(super) fn into_files(self) -> impl Iterator<Item = PackedFile> {
        let files = self.files.into_iter().zip(self.images);
        files.filter_map(|(name, image)| Some(PackedFile { name: name?, bytes: image.bytes.to_vec() }))
    }

    fn texture<'p>(&'p self, extension: &'p str, usage: &'p str, texture: &Texture) -> native::Texture<'p> {
        let mut out = native::Texture::default();
        (out.extension, out.usage, out.uv_set) = (extension, usage, texture.uv_set);
        out.name = &self.images[texture.image].name;
        out.file = self.files[texture.image].as_deref().unwrap_or_default();
        out.wrap = texture.sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => native::Wrap::Repeat,
            Wrap::Clamp => native::Wrap::Clamp,
            Wrap::Mirror => native::Wrap::Mirror,
        });
        out.filters = [texture.sampler.mag_filter, texture.sampler.min_filter].map(Option::unwrap_or_default);
        out.transform = texture.transform.map(|it| [it.offset.x, it.offset.y, it.rotation, it.scale.x, it.scale.y]);
        out
    }
}

/// A material with its JSON written out, for the packed one to borrow.
pub(super) struct PreparedMaterial<'a> {
    material: &'a Material,
    extensions: String,
    extras: String,
    texture_tone: Option<Vec3>,
}

#[cfg(feature = "textures")]
fn tone_of(scene: &Scene, material: usize, texture: Texture, _: &mut Vec<Diagnostic>) -> Option<Vec3> {
    scene.median_color(material, texture, &scene.images[texture.image].pixels()?)
}

#[cfg(not(feature = "textures"))]
fn tone_of(scene: &Scene, material: usize, _: Texture, warnings: &mut Vec<Diagnostic>) -> Option<Vec3> {
    let error = sinew_core::Error::missing_feature("storing the tone of a skin texture", "textures");
    warnings.push(error.diagnostic().clone().at(format!("material `{}`", scene.materials[material].name)));
    None
}

impl<'a> PreparedMaterial<'a> {
    pub(super) fn new(scene: &'a Scene, index: usize, warnings: &mut Vec<Diagnostic>) -> Self {
        let material = &scene.materials[index];
        let texture_tone = material
            .base_color_texture
            .filter(|_| material.is_skin)
            .and_then(|texture| tone_of(scene, index, texture, warnings));
        let extensions = (!material.extensions.is_empty()).then(|| serde_json::json!(material.extensions));
        let [extensions, extras] = [&extensions, &material.extras].map(|json| json.as_ref().map(ToString::to_string));
        Self { material, texture_tone, extensions: extensions.unwrap_or_default(), extras: extras.unwrap_or_default() }
    }

    pub(super) fn packed<'p>(&'p self, textures: &'p TextureFiles) -> native::Material<'p> {
        let (material, mut out) = (self.material, native::Material::default());
        (out.name, out.extensions, out.extras) = (&material.name, &self.extensions, &self.extras);
        (out.base_color, out.emissive) = (material.base_color, material.emissive);
        (out.metallic, out.roughness) = (material.metallic, material.roughness);
        (out.normal_scale, out.occlusion_strength) = (material.normal_scale, material.occlusion_strength);
        (out.double_sided, out.is_skin, out.texture_tone) =
            (material.double_sided, material.is_skin, self.texture_tone);
        (out.alpha_mode, out.alpha_cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (native::AlphaMode::Opaque, 0.0),
            AlphaMode::Mask(cutoff) => (native::AlphaMode::Mask, cutoff),
            AlphaMode::Blend => (native::AlphaMode::Blend, 0.0),
        };
        let core = [
            ("baseColorTexture", &material.base_color_texture),
            ("metallicRoughnessTexture", &material.metallic_roughness_texture),
            ("normalTexture", &material.normal_texture),
            ("occlusionTexture", &material.occlusion_texture),
            ("emissiveTexture", &material.emissive_texture),
        ];
        let core = core.into_iter().filter_map(|(usage, texture)| Some(textures.texture("", usage, texture.as_ref()?)));
        let others = material.extension_textures.iter();
        out.textures = core.chain(others.map(|((extension, key), it)| textures.texture(extension, key, it))).collect();
        out
    }
}
