//! Turns materials of every family into metallic-roughness ones.

mod packing;
mod shading;
mod textures;

use self::shading::{Input, Shading};
use self::textures::{Pictures, Sampled};
use glam::DVec3;
use rustc_hash::FxHashMap;
use sinew_core::model::{AlphaMode, Material, Scene};

use super::document::Object;
use super::losses::Loss;
use super::properties::Properties;
use crate::import::Context;

const STAND_IN_GREY: DVec3 = DVec3::splat(0.6);

#[derive(Default)]
pub(super) struct Materials<'a> {
    /// By object, its forms in the scene: more than one if meshes number their UV sets differently.
    added: FxHashMap<usize, Vec<usize>>,
    pictures: Pictures<'a>,
}

impl<'a> Materials<'a> {
    /// Returns the material's place in the scene, for a mesh with those UV sets.
    pub fn add(
        &mut self,
        object: Object<'a>,
        uv_set_names: &[String],
        scene: &mut Scene,
        context: &mut Context,
    ) -> usize {
        let properties = object.properties();
        let (mut maps, mut shading) = (Vec::new(), Shading::read(object, &properties));
        if context.options.parts.textures {
            for (input, texture) in connected_textures(object, &properties) {
                match self.pictures.sampled(texture, uv_set_names, context) {
                    Some(sampled) => maps.push((input, sampled)),
                    // Black is what some programs leave under a texture, and would hide the model's shape.
                    None if input == Input::Color && shading.color == DVec3::ZERO => shading.color = STAND_IN_GREY,
                    None => {}
                }
            }
        }
        let material = self.convert(object, &properties, &shading, &maps, scene);
        let forms = self.added.entry(object.index).or_default();
        forms.iter().copied().find(|&form| scene.materials[form] == material).unwrap_or_else(|| {
            forms.push(scene.materials.len());
            scene.materials.push(material);
            scene.materials.len() - 1
        })
    }

    fn convert(
        &mut self,
        object: Object,
        properties: &Properties,
        shading: &Shading,
        maps: &[(Input, Sampled)],
        scene: &mut Scene,
    ) -> Material {
        let map = |wanted| maps.iter().find(|(input, _)| *input == wanted).map(|(_, sampled)| *sampled);
        let (color, metallic, roughness, emission) =
            (map(Input::Color), map(Input::Metallic), map(Input::Roughness), map(Input::Emission));
        let cutout = map(Input::Opacity).map(|map| (map, false)).or(map(Input::Transparency).map(|map| (map, true)));
        let (base, has_cutout) = self.pictures.with_opacity(color, cutout);
        let packed = self.pictures.metallic_roughness(metallic, roughness, shading.is_glossiness);

        // A texture takes the place of the value, where in glTF it multiplies it.
        let unit = |map: Option<Sampled>, value: f64| if map.is_some() { 1.0 } else { value.clamp(0.0, 1.0) as f32 };
        let tint = |map: Option<Sampled>, value: DVec3, factor: f64| {
            (map.map_or(value, |_| DVec3::ONE) * factor).clamp(DVec3::ZERO, DVec3::ONE).as_vec3()
        };
        let opacity = unit(cutout.map(|(map, _)| map), shading.opacity);
        let mut texture = |map: Option<Sampled>| map.map(|map| self.pictures.publish(map, scene));
        Material::default()
            .with_name(object.name().to_owned())
            .with_base_color(
                tint(color, shading.color, if color.is_some() { 1.0 } else { shading.color_factor }).extend(opacity),
            )
            .with_metallic(unit(metallic, shading.metallic))
            .with_roughness(unit(
                roughness,
                if shading.is_glossiness { 1.0 - shading.roughness } else { shading.roughness },
            ))
            .with_emissive(tint(emission, shading.emission, shading.emission_factor))
            .with_alpha_mode(match properties.integer("3dsMax|main|alphaMode") {
                Some(2) => {
                    AlphaMode::Mask(properties.number("3dsMax|main|alphaCutoff").unwrap_or(0.5).clamp(0.0, 1.0) as f32)
                }
                _ if has_cutout || opacity < 1.0 => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            })
            .with_double_sided(properties.flag("3dsMax|main|DoubleSided") == Some(true))
            .with_base_color_texture(texture(base))
            .with_metallic_roughness_texture(texture(packed))
            .with_normal_texture(texture(map(Input::Normal)))
            .with_occlusion_texture(texture(map(Input::Occlusion)))
            .with_emissive_texture(texture(emission))
            .with_extras(properties.extras())
    }
}

/// The textures that are in use and have a counterpart in glTF.
fn connected_textures<'a>(material: Object<'a>, properties: &Properties) -> Vec<(Input, Object<'a>)> {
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
