//! Materials, and the textures and images that they use.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use serde::Deserialize;
use sinew_core::diagnostic::Result;
use sinew_core::model::{AlphaMode, Image, Json, Material, Sampler, Texture, UvTransform, Wrap};

use super::buffers::{LoadedDocument, Resource};
use super::schema::{self, TextureInfo, TextureTransform, extension, item, name_of};
use crate::import::{Context, images};

/// Extensions that give a texture a second image, in an encoding that core glTF lacks.
pub(super) const IMAGE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

/// Loads each image once, and only if something uses it.
pub(super) struct TextureLoader<'a, 'c> {
    data: &'a LoadedDocument<'a>,
    context: &'a mut Context<'c>,
    /// From the file's image indices to those in `images`; `None` for one that could not be loaded.
    loaded: BTreeMap<usize, Option<usize>>,
    pub(super) images: Vec<Image>,
}

impl<'a, 'c> TextureLoader<'a, 'c> {
    pub(super) fn new(data: &'a LoadedDocument<'a>, context: &'a mut Context<'c>) -> Self {
        Self { data, context, loaded: BTreeMap::new(), images: Vec::new() }
    }

    pub(super) fn material(&mut self, source: &schema::Material) -> Result<Material> {
        let pbr = &source.pbr_metallic_roughness;
        let mut material = Material::default();
        material.name = name_of(&source.name);
        material.base_color = pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from);
        material.metallic = pbr.metallic_factor.unwrap_or(1.0);
        material.roughness = pbr.roughness_factor.unwrap_or(1.0);
        material.emissive = Vec3::from(source.emissive_factor);
        material.normal_scale = source.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
        material.occlusion_strength = source.occlusion_texture.as_ref().and_then(|info| info.strength).unwrap_or(1.0);
        material.alpha_mode = match &*source.alpha_mode {
            "MASK" => AlphaMode::Mask(source.alpha_cutoff.unwrap_or(0.5)),
            "BLEND" => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        material.double_sided = source.double_sided;
        material.base_color_texture = self.texture_of(pbr.base_color_texture.as_ref())?;
        material.metallic_roughness_texture = self.texture_of(pbr.metallic_roughness_texture.as_ref())?;
        material.normal_texture = self.texture_of(source.normal_texture.as_ref())?;
        material.occlusion_texture = self.texture_of(source.occlusion_texture.as_ref())?;
        material.emissive_texture = self.texture_of(source.emissive_texture.as_ref())?;
        material.extras = source.extras.clone();
        for (name, object) in &source.extensions {
            if name == super::extensions::LOD {
                let ids = object["ids"].as_array().into_iter().flatten().filter_map(|id| Some(id.as_u64()? as usize));
                material.lower_details = ids.filter(|&id| id < self.data.document.materials.len()).collect();
            } else {
                self.add_extension(name, object, &mut material)?;
            }
        }
        Ok(material)
    }

    /// By the convention of all material extensions, a key that ends in `Texture` refers to one.
    fn add_extension(&mut self, name: &str, object: &Json, material: &mut Material) -> Result<()> {
        let mut kept = serde_json::Map::new();
        for (key, value) in object.as_object().into_iter().flatten() {
            let mut value = value.clone();
            if let (true, Ok(info), Some(fields)) =
                (key.ends_with("Texture"), TextureInfo::deserialize(&value), value.as_object_mut())
            {
                let Some(texture) = self.texture_of(Some(&info))? else { continue };
                material.extension_textures.insert((name.to_owned(), key.clone()), texture);
                fields.retain(|field, _| !["index", "texCoord", "extensions"].contains(&&**field));
            }
            kept.insert(key.clone(), value);
        }
        material.extensions.insert(name.to_owned(), kept.into());
        Ok(())
    }

    fn texture_of(&mut self, info: Option<&TextureInfo>) -> Result<Option<Texture>> {
        let Some(info) = info else { return Ok(None) };
        let Some(mut texture) = self.texture(info.index)? else { return Ok(None) };
        let transform: Option<TextureTransform> = extension(&info.extensions, "KHR_texture_transform")?;
        texture.uv_set = transform.as_ref().and_then(|transform| transform.tex_coord).unwrap_or(info.tex_coord);
        texture.transform = transform.map(|TextureTransform { offset, rotation, scale, .. }| UvTransform {
            offset: offset.into(),
            rotation,
            scale: scale.map_or(Vec2::ONE, Vec2::from),
        });
        Ok(Some(texture))
    }

    pub(super) fn texture(&mut self, index: usize) -> Result<Option<Texture>> {
        let document = self.data.document;
        let texture = item(&document.textures, index, "texture")?;
        let other_source =
            || IMAGE_EXTENSIONS.iter().find_map(|name| texture.extensions.get(*name)?["source"].as_u64());
        let Some(source) = texture.source.or_else(|| Some(other_source()? as usize)) else { return Ok(None) };
        let sampler = texture.sampler.map(|sampler| item(&document.samplers, sampler, "sampler")).transpose()?;
        let sampler = sampler.map_or_else(Sampler::default, read_sampler);
        Ok(self.image(source)?.map(|image| Texture::new(image).with_sampler(sampler)))
    }

    pub(super) fn image(&mut self, index: usize) -> Result<Option<usize>> {
        if !self.context.options.parts.textures {
            return Ok(None);
        }
        if let Some(&slot) = self.loaded.get(&index) {
            return Ok(slot);
        }
        let image = self.load(item(&self.data.document.images, index, "image")?)?;
        let slot = image.is_some().then_some(self.images.len());
        self.images.extend(image);
        self.loaded.insert(index, slot);
        Ok(slot)
    }

    fn load(&mut self, source: &schema::Image) -> Result<Option<Image>> {
        let name = name_of(&source.name);
        let uri = source.uri.as_deref().unwrap_or_default();
        Ok(match (source.buffer_view, Resource::parse(uri)?) {
            (Some(view), _) => images::from_bytes(&name, self.data.view(view)?, self.context)?,
            (None, Resource::Embedded(bytes)) => images::from_bytes(&name, &bytes, self.context)?,
            (None, Resource::Path(path)) => images::load(&[&path, uri], self.context)?
                .map(|image| if name.is_empty() { image } else { image.with_name(name) }),
        })
    }
}

fn read_sampler(source: &schema::Sampler) -> Sampler {
    let wrap = [source.wrap_s, source.wrap_t].map(|mode| match mode {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Sampler::default()
        .with_wrap(wrap)
        .with_mag_filter(source.mag_filter.filter(|filter| matches!(filter, 9728 | 9729)))
        .with_min_filter(source.min_filter.filter(|filter| matches!(filter, 9728 | 9729 | 9984..=9987)))
}
