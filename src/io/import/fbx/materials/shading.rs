//! What each family of FBX materials calls the inputs of a metallic-roughness material.

use glam::DVec3;

use crate::import::fbx::document::Object;
use crate::import::fbx::properties::Properties;

/// What a texture can drive.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MaterialInput {
    Color,
    Opacity,
    Transparency,
    Metallic,
    Roughness,
    Normal,
    Occlusion,
    Emission,
}

use MaterialInput::{Color, Emission, Metallic, Normal, Occlusion, Opacity, Roughness, Transparency};

/// Texture properties by their name after any `|`, in lower case.
const TEXTURE_INPUTS: [(MaterialInput, &[&str]); 8] = [
    (Color, &["diffusecolor", "diffuse", "basecolor", "tex_color_map", "base_color_map", "basecolormap"]),
    (Opacity, &["opacity", "opacity_map", "alphamap", "cutout_map"]),
    (Transparency, &["transparentcolor", "transparencyfactor", "transparency_map"]),
    (Metallic, &["metalness", "tex_metallic_map", "metalness_map", "metalnessmap"]),
    (Roughness, &["specularroughness", "tex_roughness_map", "roughness_map", "roughnessmap", "glossiness_map"]),
    (Normal, &["normalmap", "normalcamera", "tex_normal_map", "norm_map"]),
    (Occlusion, &["tex_ao_map", "ao_map", "ambientocclusionmap"]),
    (Emission, &["emissivecolor", "emissioncolor", "tex_emissive_map", "emit_color_map", "emissionmap"]),
];

/// The plain values of a material.
pub(super) struct Shading {
    pub color: DVec3,
    /// Multiplies the colour and its texture alike.
    pub color_factor: f64,
    pub opacity: f64,
    pub metallic: f64,
    pub roughness: f64,
    /// Whether the roughness value and its texture hold glossiness instead.
    pub is_glossiness: bool,
    pub emission: DVec3,
    pub emission_factor: f64,
}

/// The input that a texture on a property drives, if glTF has one like it.
pub(super) fn input_of(property: &str, material: Object) -> Option<MaterialInput> {
    let name = property.rsplit('|').next()?.to_ascii_lowercase();
    match name.as_str() {
        // Blender stores its own inputs under the nearest Phong names.
        "shininessexponent" | "shininess" if material.document.has_blender_shading() => Some(Roughness),
        "reflectionfactor" if material.document.has_blender_shading() => Some(Metallic),
        "transparencyfactor" | "transparentcolor" if material.document.has_blender_shading() => Some(Opacity),
        name => TEXTURE_INPUTS.iter().find(|(_, names)| names.contains(&name)).map(|(input, _)| *input),
    }
}

/// Stingray and 3ds Max materials keep textures connected that they do not use.
pub(super) fn is_switched_off(property: &str, properties: &Properties) -> bool {
    let switch =
        property.strip_prefix("Maya|TEX_").map_or_else(|| format!("{property}_on"), |map| format!("Maya|use_{map}"));
    properties.number(&switch) == Some(0.0)
}

impl Shading {
    pub fn read(material: Object, properties: &Properties) -> Self {
        let classic = Self::classic(material, properties);
        let family = |prefix| Family { properties, prefix };
        let (maya, physical, main) = (family("Maya|"), family("3dsMax|Parameters|"), family("3dsMax|main|"));
        let families = [maya.stingray(), maya.standard_surface(), physical.physical(), main.pbr()];
        families.into_iter().flatten().next().unwrap_or(classic)
    }

    /// Lambert and Phong, with FBX's defaults.
    fn classic(material: Object, properties: &Properties) -> Self {
        let number = |name, default| properties.number(name).unwrap_or(default);
        let is_lambert = material.record.text("ShadingModel").eq_ignore_ascii_case("lambert");
        let own_shininess = properties.own.get("Shininess").and_then(|_| properties.number("Shininess"));
        let shininess = properties.own.get("ShininessExponent").and_then(|_| properties.number("ShininessExponent"));
        let shininess = shininess.or(own_shininess).unwrap_or(number("ShininessExponent", 20.0)).max(0.0);
        let from_blender = material.document.has_blender_shading();
        Self {
            color: properties.vector("DiffuseColor").or(properties.vector("Diffuse")).unwrap_or(DVec3::splat(0.8)),
            color_factor: number("DiffuseFactor", 1.0),
            opacity: classic_opacity(properties, from_blender),
            metallic: if from_blender && !is_lambert { number("ReflectionFactor", 0.0) } else { 0.0 },
            roughness: if is_lambert { 1.0 } else { 1.0 - shininess.sqrt() / 10.0 },
            is_glossiness: false,
            emission: properties.vector("EmissiveColor").unwrap_or_default(),
            emission_factor: number("EmissiveFactor", 1.0),
        }
    }
}

/// Writers disagree on how the colour and the factor combine, so their own summary counts first.
fn classic_opacity(properties: &Properties, from_blender: bool) -> f64 {
    let stated = properties.own.get("Opacity").and_then(|_| properties.number("Opacity"));
    let factor = properties.number("TransparencyFactor").unwrap_or(0.0);
    let tint =
        properties.vector("TransparentColor").filter(|_| !from_blender).map_or(1.0, |color| color.element_sum() / 3.0);
    stated.unwrap_or(1.0 - factor * tint)
}

/// The properties under one prefix. Each reader gives `None` unless the material is of its family.
struct Family<'a> {
    properties: &'a Properties<'a>,
    prefix: &'static str,
}

impl Family<'_> {
    fn number(&self, name: &str) -> Option<f64> {
        self.properties.number(&[self.prefix, name].concat())
    }

    fn color(&self, name: &str) -> Option<DVec3> {
        self.properties.vector(&[self.prefix, name].concat())
    }

    fn with_names(&self, [color, metallic, roughness, emission, emission_factor]: [&str; 5]) -> Option<Shading> {
        Some(Shading {
            color: self.color(color)?,
            color_factor: 1.0,
            opacity: 1.0,
            metallic: self.number(metallic).unwrap_or(0.0),
            roughness: self.number(roughness).unwrap_or(0.5),
            is_glossiness: false,
            emission: self.color(emission).unwrap_or_default(),
            emission_factor: self.number(emission_factor).unwrap_or(1.0),
        })
    }

    fn stingray(&self) -> Option<Shading> {
        let shading = self.with_names(["base_color", "metallic", "roughness", "emissive", "emissive_intensity"])?;
        Some(Shading { opacity: self.number("opacity").unwrap_or(1.0), ..shading })
    }

    /// Arnold's, and Maya's own.
    fn standard_surface(&self) -> Option<Shading> {
        let shading = self.with_names(["baseColor", "metalness", "specularRoughness", "emissionColor", "emission"])?;
        let opacity = self.color("opacity").map_or(1.0, |color| color.element_sum() / 3.0);
        Some(Shading { color_factor: self.number("base").unwrap_or(1.0), opacity, ..shading })
    }

    fn physical(&self) -> Option<Shading> {
        Some(Shading {
            color_factor: self.number("base_weight").unwrap_or(1.0),
            opacity: 1.0 - self.number("transparency").unwrap_or(0.0),
            is_glossiness: self.number("roughness_inv").is_some_and(|inverted| inverted != 0.0),
            ..self.with_names(["base_color", "metalness", "roughness", "emit_color", "emission"])?
        })
    }

    /// The two PBR materials of 3ds Max, and its glTF material.
    fn pbr(&self) -> Option<Shading> {
        let color = if self.color("baseColor").is_some() { "baseColor" } else { "basecolor" };
        let roughness = if self.number("roughness").is_some() { "roughness" } else { "glossiness" };
        let emission = if self.color("emit_color").is_some() { "emit_color" } else { "emissionColor" };
        let shading = self.with_names([color, "metalness", roughness, emission, ""])?;
        Some(Shading { is_glossiness: self.number("useGlossiness") == Some(1.0), ..shading })
    }
}
