//! The factors and textures of a material, wherever its shaders keep them.
//!
//! One material may describe itself up to four times: as metallic-roughness, as specular-glossiness, as MToon, and as
//! VRM 0.x's Unity properties. Each viewer reads the one that it knows, so a change has to reach them all.

use glam::{Vec2, Vec3, Vec4};
use serde_json::json;
use sinew_core::color::{from_srgb, to_srgb};
use sinew_core::model::{Avatar, Json, Material, Texture, UvTransform};

pub(super) const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub(super) const MTOON: &str = "VRMC_materials_mtoon";
pub(super) const UNITY: &str = Avatar::MATERIAL_PROPERTIES;
/// In place of an extension's name, for the fields of [`Material`] itself.
const CORE: &str = "";

/// What an input does, and so what the four numbers of its factor are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// The colour in the light, and opacity.
    Lit,
    /// A toon shader's colour in the shade.
    Shade,
    Emission,
    /// Roughness in `y` and metalness in `z`.
    MetallicRoughness,
    /// The specular colour, and glossiness in `w`.
    SpecularGlossiness,
    /// The scale in `x`, as the next two have their strength and their width.
    Normal,
    Occlusion,
    OutlineWidth,
    /// An sRGB texture that multiplies rim lighting. It has no factor, nor have the next two.
    Rim,
    /// A linear texture that multiplies something else.
    Mask,
    /// A linear texture that is added to the shading's threshold.
    ShadingShift,
}

/// A texture that is read at the mesh's UVs, with the factor that goes with it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ShaderInput {
    pub(super) usage: Usage,
    pub(super) extension: &'static str,
    factor_key: &'static str,
    pub(super) texture_key: &'static str,
}

const fn input(usage: Usage, extension: &'static str, factor: &'static str, texture: &'static str) -> ShaderInput {
    ShaderInput { usage, extension, factor_key: factor, texture_key: texture }
}

const INPUTS: [ShaderInput; 21] = [
    input(Usage::Lit, CORE, "", ""),
    input(Usage::MetallicRoughness, CORE, "", ""),
    input(Usage::Normal, CORE, "", ""),
    input(Usage::Occlusion, CORE, "", ""),
    input(Usage::Emission, CORE, "", ""),
    input(Usage::Lit, SPECULAR_GLOSSINESS, "diffuseFactor", "diffuseTexture"),
    input(Usage::SpecularGlossiness, SPECULAR_GLOSSINESS, "specularFactor", "specularGlossinessTexture"),
    input(Usage::Shade, MTOON, "shadeColorFactor", "shadeMultiplyTexture"),
    input(Usage::OutlineWidth, MTOON, "outlineWidthFactor", "outlineWidthMultiplyTexture"),
    input(Usage::Rim, MTOON, "", "rimMultiplyTexture"),
    input(Usage::ShadingShift, MTOON, "", "shadingShiftTexture"),
    input(Usage::Mask, MTOON, "", "uvAnimationMaskTexture"),
    input(Usage::Lit, UNITY, "_Color", "_MainTex"),
    input(Usage::Shade, UNITY, "_ShadeColor", "_ShadeTexture"),
    input(Usage::Normal, UNITY, "_BumpScale", "_BumpMap"),
    input(Usage::Emission, UNITY, "_EmissionColor", "_EmissionMap"),
    input(Usage::OutlineWidth, UNITY, "_OutlineWidth", "_OutlineWidthTexture"),
    input(Usage::Rim, UNITY, "", "_RimTexture"),
    input(Usage::Mask, UNITY, "", "_ReceiveShadowTexture"),
    input(Usage::Mask, UNITY, "", "_ShadingGradeTexture"),
    input(Usage::Mask, UNITY, "", "_UvAnimMaskTexture"),
];

/// The default of `_ShadeColor` in MToon's Unity shader, in sRGB.
const UNITY_SHADE: Vec4 = Vec4::new(0.97, 0.81, 0.86, 1.0);

/// The name of a VRM 0.x material's shader, unless it leaves the shading to glTF.
pub(super) fn unity_shader(material: &Material) -> Option<&str> {
    material.extensions.get(UNITY)?["shader"].as_str().filter(|name| *name != "VRM_USE_GLTFSHADER")
}

/// VRM 0.x repeats the name among the shader's properties.
pub(super) fn rename(material: &mut Material, name: String) {
    if let Some(Json::Object(properties)) = material.extensions.get_mut(UNITY) {
        properties.insert("name".to_owned(), name.as_str().into());
    }
    material.name = name;
}

/// A table of an extension, or with no name the extension itself. Anything else that stands there is replaced.
pub(super) fn table_mut<'a>(
    material: &'a mut Material,
    extension: &str,
    name: &str,
) -> &'a mut serde_json::Map<String, Json> {
    fn as_table(value: &mut Json) -> &mut serde_json::Map<String, Json> {
        match value {
            Json::Object(table) => table,
            other => {
                *other = json!({});
                as_table(other)
            }
        }
    }
    let own = as_table(material.extensions.entry(extension.to_owned()).or_default());
    if name.is_empty() { own } else { as_table(own.entry(name).or_insert(Json::Null)) }
}

impl ShaderInput {
    /// Those that a material's shaders have, each shader's lit colour before its others.
    pub(super) fn all_of(material: &Material) -> Vec<Self> {
        let is_there = |input: &Self| match input.extension {
            CORE => true,
            UNITY => unity_shader(material).is_some_and(|name| name == "VRM/MToon" || input.usage == Usage::Lit),
            name => material.extensions.contains_key(name),
        };
        INPUTS.into_iter().filter(is_there).collect()
    }

    /// The lit colour of the shader that has this input. MToon's is glTF's base colour.
    pub(super) fn lit(self) -> Self {
        let own = INPUTS.into_iter().find(|other| (other.usage, other.extension) == (Usage::Lit, self.extension));
        own.unwrap_or(INPUTS[0])
    }

    fn is_scalar(self) -> bool {
        matches!(self.usage, Usage::Normal | Usage::Occlusion | Usage::OutlineWidth)
    }

    fn table(self) -> &'static str {
        match self.extension {
            UNITY if self.is_scalar() => "floatProperties",
            UNITY => "vectorProperties",
            _ => "",
        }
    }

    /// Unity keeps colours in sRGB, apart from emission, which may exceed 1.
    fn has_srgb_factor(self) -> bool {
        self.extension == UNITY && matches!(self.usage, Usage::Lit | Usage::Shade)
    }

    /// Colours are linear.
    pub(super) fn factor(self, material: &Material) -> Vec4 {
        let default = match (self.extension, self.usage) {
            (CORE, Usage::Lit) => return material.base_color,
            (CORE, Usage::MetallicRoughness) => return Vec4::new(1.0, material.roughness, material.metallic, 1.0),
            (CORE, Usage::Normal) => return Vec4::splat(material.normal_scale),
            (CORE, Usage::Occlusion) => return Vec4::splat(material.occlusion_strength),
            (CORE, _) => return material.emissive.extend(1.0),
            (UNITY, Usage::Shade) => UNITY_SHADE,
            (_, Usage::Shade | Usage::Emission) => Vec4::W,
            (_, Usage::OutlineWidth) => Vec4::ZERO,
            _ => Vec4::ONE,
        };
        let own = material.extensions.get(self.extension).unwrap_or(&Json::Null);
        let value = &(if self.table().is_empty() { own } else { &own[self.table()] })[self.factor_key];
        let number = |value: &Json, default: f32| value.as_f64().map_or(default, |number| number as f32);
        match self.usage {
            _ if self.is_scalar() => Vec4::splat(number(value, default.x)),
            Usage::SpecularGlossiness => self.decode(value, default).with_w(number(&own["glossinessFactor"], 1.0)),
            Usage::Lit => self.decode(value, default),
            _ => self.decode(value, default).with_w(1.0),
        }
    }

    /// A colour as this input's shader writes it, in linear RGB.
    pub(super) fn decode(self, color: &Json, default: Vec4) -> Vec4 {
        let color = Vec4::from(std::array::from_fn(|at| color[at].as_f64().map_or(default[at], |it| it as f32)));
        if self.has_srgb_factor() { color.truncate().map(from_srgb).extend(color.w) } else { color }
    }

    pub(super) fn encode(self, color: Vec4) -> [f32; 4] {
        if self.has_srgb_factor() { color.truncate().map(to_srgb).extend(color.w) } else { color }.to_array()
    }

    pub(super) fn set_factor(self, material: &mut Material, factor: Vec4) {
        match (self.extension, self.usage) {
            (CORE, Usage::Lit) => material.base_color = factor,
            (CORE, Usage::MetallicRoughness) => (material.roughness, material.metallic) = (factor.y, factor.z),
            (CORE, Usage::Normal) => material.normal_scale = factor.x,
            (CORE, Usage::Occlusion) => material.occlusion_strength = factor.x,
            (CORE, _) => material.emissive = factor.truncate(),
            (_, Usage::Rim | Usage::Mask | Usage::ShadingShift) => {}
            (extension, usage) => {
                let (table, numbers) = (table_mut(material, extension, self.table()), self.encode(factor));
                let value = match usage {
                    _ if self.is_scalar() => json!(factor.x),
                    _ if extension == UNITY || usage == Usage::Lit => json!(numbers),
                    _ => json!(numbers[..3]),
                };
                table.insert(self.factor_key.to_owned(), value);
                table
                    .extend((usage == Usage::SpecularGlossiness).then(|| ("glossinessFactor".into(), json!(factor.w))));
            }
        }
    }

    /// Sets the colour of the factor, and keeps its opacity.
    pub(super) fn set_color(self, material: &mut Material, color: Vec3) {
        self.set_factor(material, color.extend(self.factor(material).w));
    }

    fn key(self) -> (String, String) {
        (self.extension.to_owned(), self.texture_key.to_owned())
    }

    pub(super) fn texture(self, material: &Material) -> Option<Texture> {
        let texture = match (self.extension, self.usage) {
            (CORE, Usage::Lit) => material.base_color_texture,
            (CORE, Usage::MetallicRoughness) => material.metallic_roughness_texture,
            (CORE, Usage::Normal) => material.normal_texture,
            (CORE, Usage::Occlusion) => material.occlusion_texture,
            (CORE, _) => material.emissive_texture,
            (UNITY, _) => Some(material.extension_textures.get(&self.key())?.with_transform(unity_transform(material))),
            _ => material.extension_textures.get(&self.key()).copied(),
        }?;
        // So that two shaders which read an image alike have equal textures.
        let moves = |it: &UvTransform| (it.offset, it.rotation, it.scale) != (Vec2::ZERO, 0.0, Vec2::ONE);
        Some(texture.with_transform(texture.transform.filter(moves)))
    }

    /// A Unity shader's textures have one transform between them, which this leaves as it is.
    pub(super) fn set_texture(self, material: &mut Material, texture: Option<Texture>) {
        match (self.extension, self.usage, texture) {
            (CORE, Usage::Lit, _) => material.base_color_texture = texture,
            (CORE, Usage::MetallicRoughness, _) => material.metallic_roughness_texture = texture,
            (CORE, Usage::Normal, _) => material.normal_texture = texture,
            (CORE, Usage::Occlusion, _) => material.occlusion_texture = texture,
            (CORE, ..) => material.emissive_texture = texture,
            (UNITY, _, Some(texture)) => {
                table_mut(material, UNITY, "vectorProperties").entry(self.texture_key).or_insert(json!([0, 0, 1, 1]));
                material.extension_textures.insert(self.key(), texture.with_transform(None));
            }
            (_, _, Some(texture)) => {
                material.extension_textures.insert(self.key(), texture);
            }
            (extension, _, None) => {
                material.extension_textures.remove(&self.key());
                let table = table_mut(material, extension, if extension == UNITY { "vectorProperties" } else { "" });
                // A texture's own settings, such as a scale, stay.
                table.retain(|key, it| key != self.texture_key || it.as_object().is_some_and(|it| !it.is_empty()));
            }
        }
    }
}

/// MToon reads every texture with the main one's offset and scale. Unity's V runs upwards.
fn unity_transform(material: &Material) -> Option<UvTransform> {
    let numbers = &material.extensions.get(UNITY)?["vectorProperties"]["_MainTex"];
    let [u, v, across, up] = serde_json::from_value::<[f32; 4]>(numbers.clone()).ok()?;
    Some(UvTransform { offset: Vec2::new(u, 1.0 - up - v), rotation: 0.0, scale: Vec2::new(across, up) })
}
