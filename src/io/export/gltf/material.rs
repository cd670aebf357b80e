//! Materials, with the textures and samplers that they use.

use std::collections::BTreeSet;

use glam::{Vec3, Vec4};
use serde_json::json;
use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::{AlphaMode, Avatar, Image, ImageFormat, Json, Material, Sampler, Texture, Wrap};

use super::object::Object;

/// The document's textures and samplers, each written once, and the extensions that they call for.
pub(super) struct TextureWriter<'a> {
    images: &'a [Image],
    pub(super) textures: Vec<Json>,
    pub(super) samplers: Vec<Json>,
    pub(super) extensions_used: BTreeSet<String>,
    pub(super) extensions_required: BTreeSet<String>,
}

impl<'a> TextureWriter<'a> {
    pub(super) fn new(images: &'a [Image]) -> Self {
        let (extensions_used, extensions_required) = Default::default();
        Self { images, textures: Vec::new(), samplers: Vec::new(), extensions_used, extensions_required }
    }

    pub(super) fn material(&mut self, material: &Material) -> Json {
        let pbr = Object::default()
            .unless("baseColorFactor", material.base_color.clamp(Vec4::ZERO, Vec4::ONE).to_array(), [1.0; 4])
            .unless("metallicFactor", material.metallic.clamp(0.0, 1.0), 1.0)
            .unless("roughnessFactor", material.roughness.clamp(0.0, 1.0), 1.0)
            .with("baseColorTexture", self.info(material.base_color_texture))
            .with("metallicRoughnessTexture", self.info(material.metallic_roughness_texture));
        let normal = self.info(material.normal_texture).map(|info| info.unless("scale", material.normal_scale, 1.0));
        let strength = material.occlusion_strength.clamp(0.0, 1.0);
        let occlusion = self.info(material.occlusion_texture).map(|info| info.unless("strength", strength, 1.0));
        let object = Object::named(&material.name, &material.extras)
            .with("pbrMetallicRoughness", pbr)
            .with("normalTexture", normal)
            .with("occlusionTexture", occlusion)
            .with("emissiveTexture", self.info(material.emissive_texture))
            .unless("emissiveFactor", material.emissive.clamp(Vec3::ZERO, Vec3::ONE).to_array(), [0.0; 3])
            .unless("doubleSided", material.double_sided, false)
            .with("extensions", self.extensions(material));
        match material.alpha_mode {
            AlphaMode::Opaque => object,
            AlphaMode::Mask(cutoff) => object.with("alphaMode", "MASK").unless("alphaCutoff", cutoff.max(0.0), 0.5),
            AlphaMode::Blend => object.with("alphaMode", "BLEND"),
        }
        .into()
    }

    fn extensions(&mut self, material: &Material) -> Json {
        let mut extensions = material.extensions.clone();
        extensions.remove(Avatar::MATERIAL_PROPERTIES);
        for ((name, key), &texture) in &material.extension_textures {
            let Some(Json::Object(fields)) = extensions.get_mut(name) else { continue };
            let mut info = self.info(Some(texture)).unwrap_or_default();
            for (field, value) in fields.get(key).and_then(Json::as_object).into_iter().flatten() {
                info.set(field, value.clone());
            }
            fields.insert(key.clone(), info.into());
        }
        if !material.lower_details.is_empty() {
            extensions.insert("MSFT_lod".to_owned(), json!({"ids": material.lower_details}));
        }
        self.extensions_used.extend(extensions.keys().cloned());
        extensions.into_iter().collect()
    }

    fn info(&mut self, texture: Option<Texture>) -> Option<Object> {
        let texture = texture?;
        let info = Object::default().with("index", self.texture(texture)).unless("texCoord", texture.uv_set, 0);
        let Some(transform) = texture.transform else { return Some(info) };
        self.extensions_used.insert("KHR_texture_transform".to_owned());
        let (offset, scale) = (transform.offset.to_array(), transform.scale.to_array());
        let fields = json!({"offset": offset, "rotation": transform.rotation, "scale": scale});
        Some(info.with("extensions", json!({"KHR_texture_transform": fields})))
    }

    pub(super) fn texture(&mut self, Texture { image, sampler, .. }: Texture) -> usize {
        let sampler =
            (sampler != Sampler::default()).then(|| find_or_push(&mut self.samplers, write_sampler(sampler), Json::eq));
        let object = Object::default().with("sampler", sampler);
        let extension = match self.images[image].format {
            ImageFormat::Png | ImageFormat::Jpeg => {
                return find_or_push(&mut self.textures, object.with("source", image).into(), Json::eq);
            }
            ImageFormat::WebP => "EXT_texture_webp",
            ImageFormat::Ktx2 => "KHR_texture_basisu",
            other => sinew_core::model::unhandled(other),
        };
        self.extensions_used.insert(extension.to_owned());
        self.extensions_required.insert(extension.to_owned());
        find_or_push(
            &mut self.textures,
            object.with("extensions", json!({extension: {"source": image}})).into(),
            Json::eq,
        )
    }
}

fn write_sampler(sampler: Sampler) -> Json {
    let [along_u, along_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => None,
        Wrap::Clamp => Some(33071),
        Wrap::Mirror => Some(33648),
    });
    let filters = Object::default().with("magFilter", sampler.mag_filter).with("minFilter", sampler.min_filter);
    filters.with("wrapS", along_u).with("wrapT", along_v).into()
}

pub(super) fn media_type(format: ImageFormat) -> &'static str {
    match format {
        ImageFormat::Png => "image/png",
        ImageFormat::Jpeg => "image/jpeg",
        ImageFormat::WebP => "image/webp",
        ImageFormat::Ktx2 => "image/ktx2",
        other => sinew_core::model::unhandled(other),
    }
}
