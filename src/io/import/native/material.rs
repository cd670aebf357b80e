//! Unpacks a skin's materials.

use glam::Vec2;
use serde::de::DeserializeOwned;
use sinew_core::diagnostic::Result;
use sinew_core::model::{AlphaMode, Image, Material, Sampler, Texture, UvTransform, Wrap};
use sinew_formats::skin as native;

/// Adds the images that `find` has for the material to `images`.
pub(super) fn unpack(
    packed: &native::Material,
    images: &mut Vec<Image>,
    mut find: impl FnMut(&native::Texture) -> Option<Image>,
) -> Result<Material> {
    let mut material = Material::default();
    material.name = packed.name.to_owned();
    (material.base_color, material.emissive) = (packed.base_color, packed.emissive);
    (material.metallic, material.roughness) = (packed.metallic, packed.roughness);
    (material.normal_scale, material.occlusion_strength) = (packed.normal_scale, packed.occlusion_strength);
    material.alpha_mode = match packed.alpha_mode {
        native::AlphaMode::Opaque => AlphaMode::Opaque,
        native::AlphaMode::Mask => AlphaMode::Mask(packed.alpha_cutoff),
        native::AlphaMode::Blend => AlphaMode::Blend,
    };
    (material.double_sided, material.is_skin) = (packed.double_sided, packed.is_skin);
    material.extensions = json(packed.extensions)?.unwrap_or_default();
    material.extras = json(packed.extras)?;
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
    let transform = packed.transform.map(|[u, v, rotation, scale_u, scale_v]| UvTransform {
        offset: Vec2::new(u, v),
        rotation,
        scale: Vec2::new(scale_u, scale_v),
    });
    Texture::new(image)
        .with_uv_set(packed.uv_set)
        .with_sampler(Sampler::default().with_wrap(wrap).with_mag_filter(mag_filter).with_min_filter(min_filter))
        .with_transform(transform)
}
