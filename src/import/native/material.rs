use glam::Vec2;
use serde::de::DeserializeOwned;
use sinew_formats::skin as native;

use crate::diagnostic::Result;
use crate::model::{AlphaMode, Image, Material, Sampler, Texture, UvTransform, Wrap};

/// Adds the pictures that `find` has for the material to `images`.
pub(super) fn unpack(
    packed: &native::Material,
    images: &mut Vec<Image>,
    mut find: impl FnMut(&native::Texture) -> Option<Image>,
) -> Result<Material> {
    let mut material = Material {
        name: packed.name.to_owned(),
        base_color: packed.base_color,
        metallic: packed.metallic,
        roughness: packed.roughness,
        emissive: packed.emissive,
        normal_scale: packed.normal_scale,
        occlusion_strength: packed.occlusion_strength,
        alpha_mode: match packed.alpha_mode {
            native::AlphaMode::Opaque => AlphaMode::Opaque,
            native::AlphaMode::Mask => AlphaMode::Mask(packed.alpha_cutoff),
            native::AlphaMode::Blend => AlphaMode::Blend,
        },
        double_sided: packed.double_sided,
        is_skin: packed.is_skin,
        extensions: json(packed.extensions)?.unwrap_or_default(),
        extras: json(packed.extras)?,
        ..Material::default()
    };
    for packed in &packed.textures {
        let Some(image) = find(packed) else { continue };
        let texture = texture_for(packed, images.len());
        images.push(image);
        match (packed.extension, packed.usage) {
            ("", "baseColorTexture") => material.base_color_texture = Some(texture),
            ("", "metallicRoughnessTexture") => material.metallic_roughness_texture = Some(texture),
            ("", "normalTexture") => material.normal_texture = Some(texture),
            ("", "occlusionTexture") => material.occlusion_texture = Some(texture),
            ("", "emissiveTexture") => material.emissive_texture = Some(texture),
            (extension, key) => {
                material.extension_textures.insert((extension.to_owned(), key.to_owned()), texture);
            }
        }
    }
    Ok(material)
}

fn json<T: DeserializeOwned>(text: &str) -> Result<Option<T>> {
    let parsed = (!text.is_empty()).then(|| serde_json::from_str(text)).transpose();
    Ok(parsed.map_err(|_| sinew_formats::Error::Malformed("a material's JSON cannot be read"))?)
}

fn texture_for(packed: &native::Texture, image: usize) -> Texture {
    let wrap = packed.wrap.map(|wrap| match wrap {
        native::Wrap::Repeat => Wrap::Repeat,
        native::Wrap::Clamp => Wrap::Clamp,
        native::Wrap::Mirror => Wrap::Mirror,
    });
    let [mag_filter, min_filter] = packed.filters.map(|filter| (filter != 0).then_some(filter));
    let transform = packed.transform.map(|[u, v, rotation, across, down]| UvTransform {
        offset: Vec2::new(u, v),
        rotation,
        scale: Vec2::new(across, down),
    });
    Texture { image, uv_set: packed.uv_set, sampler: Sampler { wrap, mag_filter, min_filter }, transform }
}
