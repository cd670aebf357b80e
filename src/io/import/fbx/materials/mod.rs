//! Converts materials of every family to metallic-roughness ones.

mod packing;
mod shading;
mod textures;

use glam::DVec3;
use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::{AlphaMode, Material, Scene};

use self::shading::{MaterialInput, Shading};
use self::textures::{ImagePool, PooledTexture};
use super::document::Object;
use super::losses::Loss;
use super::properties::Properties;
use crate::import::Context;

/// The linear base colour under a missing texture, in place of black: light enough to show a model's shading.
const FALLBACK_GREY: DVec3 = DVec3::splat(0.6);

#[derive(Default)]
pub(super) struct Materials<'a> {
    /// By object, its variants in the scene: more than one if meshes number their UV sets differently.
    added: FxHashMap<usize, Vec<usize>>,
    pool: ImagePool<'a>,
}

impl<'a> Materials<'a> {
    /// Returns the material's index in the scene, for a mesh with those UV sets.
    pub fn add(
        &mut self,
        object: Object<'a>,
        uv_set_names: &[String],
        scene: &mut Scene,
        context: &mut Context,
    ) -> Result<usize> {
        let properties = object.properties();
        let (mut maps, mut shading) = (Vec::new(), Shading::read(object, &properties));
        if context.options.parts.textures {
            for (input, texture) in connected_textures(object, &properties) {
                match self.pool.load(texture, uv_set_names, context)? {
                    Some(texture_map) => maps.push((input, texture_map)),
                    // Black is what some programs leave under a texture, and would hide the model's shape.
                    None if input == MaterialInput::Color && shading.color == DVec3::ZERO => {
                        shading.color = FALLBACK_GREY
                    }
                    None => {}
                }
            }
        }
        let material = self.convert(object, &properties, &shading, &maps, scene, &mut context.warnings);
        let variants = self.added.entry(object.index).or_default();
        Ok(variants.iter().copied().find(|&variant| scene.materials[variant] == material).unwrap_or_else(|| {
            variants.push(scene.materials.len());
            scene.materials.push(material);
            scene.materials.len() - 1
        }))
    }

    fn convert(
        &mut self,
        object: Object,
        properties: &Properties,
        shading: &Shading,
        maps: &[(MaterialInput, PooledTexture)],
        scene: &mut Scene,
        warnings: &mut Vec<Diagnostic>,
    ) -> Material {
        let map = |wanted| maps.iter().find(|(input, _)| *input == wanted).map(|(_, texture_map)| *texture_map);
        let (color, metallic, roughness, emission) = (
            map(MaterialInput::Color),
            map(MaterialInput::Metallic),
            map(MaterialInput::Roughness),
            map(MaterialInput::Emission),
        );
        let mask = map(MaterialInput::Opacity)
            .map(|map| (map, false))
            .or(map(MaterialInput::Transparency).map(|map| (map, true)));
        let (base, has_mask) = self.pool.with_opacity(color, mask, warnings);
        let packed = self.pool.metallic_roughness(metallic, roughness, shading.is_glossiness, warnings);
        // If the maps could not be packed, the plain values stand.
        let (metallic, roughness) = (packed.and(metallic), packed.and(roughness));

        // A texture replaces the value, where in glTF it multiplies it.
        let unit =
            |map: Option<PooledTexture>, value: f64| if map.is_some() { 1.0 } else { value.clamp(0.0, 1.0) as f32 };
        let tint = |map: Option<PooledTexture>, value: DVec3, factor: f64| {
            (map.map_or(value, |_| DVec3::ONE) * factor).clamp(DVec3::ZERO, DVec3::ONE).as_vec3()
        };
        let opacity = unit(mask.map(|(map, _)| map), shading.opacity);
        let mut texture = |map: Option<PooledTexture>| map.map(|map| self.pool.add_to_scene(map, scene));
        let color_factor = if color.is_some() { 1.0 } else { shading.color_factor };
        let plain_roughness = if shading.is_glossiness { 1.0 - shading.roughness } else { shading.roughness };

        let mut material = Material::default();
        material.name = object.name().to_owned();
        material.base_color = tint(color, shading.color, color_factor).extend(opacity);
        material.metallic = unit(metallic, shading.metallic);
        material.roughness = unit(roughness, plain_roughness);
        material.set_emission(emission.map_or(shading.emission, |_| DVec3::ONE) * shading.emission_factor);
        // Other programs mean this for a height map, and leave it at a default.
        let strength = properties.number("BumpFactor").filter(|_| object.document.has_blender_shading());
        material.normal_scale = map(MaterialInput::Normal).and(strength).map_or(1.0, |it| it.clamp(-1e6, 1e6) as f32);
        material.alpha_mode = match properties.integer("3dsMax|main|alphaMode") {
            Some(2) => {
                AlphaMode::Mask(properties.number("3dsMax|main|alphaCutoff").unwrap_or(0.5).clamp(0.0, 1.0) as f32)
            }
            _ if has_mask || opacity < 1.0 => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        material.double_sided = properties.flag("3dsMax|main|DoubleSided") == Some(true);
        material.base_color_texture = texture(base);
        material.metallic_roughness_texture = texture(packed);
        material.normal_texture = texture(map(MaterialInput::Normal));
        material.occlusion_texture = texture(map(MaterialInput::Occlusion));
        material.emissive_texture = texture(emission);
        material.extras = properties.extras();
        material
    }
}

/// The textures that are in use and have a counterpart in glTF.
fn connected_textures<'a>(material: Object<'a>, properties: &Properties) -> Vec<(MaterialInput, Object<'a>)> {
    let mut textures = Vec::new();
    for (texture, property) in material.sources().filter(|(source, _)| source.record.name.ends_with(b"Texture")) {
        let property = property.unwrap_or("DiffuseColor");
        match shading::input_of(property, material) {
            _ if shading::is_switched_off(property, properties) => {}
            Some(input) => textures.push((input, texture)),
            None => material.document.losses.add(Loss::MaterialMap, format!("{}.{property}", material.name())),
        }
    }
    textures
}
