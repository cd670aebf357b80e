//! Which materials can be drawn as one: those that differ only in what a texture can hold.

use glam::Vec4;
use serde_json::json;

use sinew_core::model::{AlphaMode, Json, Material};

use crate::wardrobe::shader_inputs::{MTOON, ShaderInput, UNITY, rename, table_mut, unity_shader};

/// An atlas material's alpha cutoff, which is glTF's default. Each tile's alpha is shifted to suit it.
pub(super) const ALPHA_CUTOFF: f32 = 0.5;

/// The VRM 0.x shaders that do not blend, and whose inputs are known.
const UNITY_SHADERS: [&str; 3] = ["VRM/MToon", "VRM/UnlitTexture", "VRM/UnlitCutout"];
/// Textures that are read by the normal's direction, not at the UVs.
const MATCAPS: [&str; 2] = ["matcapTexture", "_SphereAdd"];
/// Where MToon has the speeds at which its UVs move: the extension, the table, and how the keys start.
const UV_SPEEDS: [(&str, &str, &str); 2] = [(MTOON, "", "uvAnimation"), (UNITY, "/floatProperties", "_UvAnim")];
/// What Unity derives from the alpha mode and the normal map, by table.
const UNITY_DERIVED: [(&str, &[&str]); 3] = [
    ("floatProperties", &["_BlendMode", "_Cutoff", "_AlphaToMask"]),
    ("keywordMap", &["_ALPHATEST_ON", "_NORMALMAP"]),
    ("tagMap", &["RenderType"]),
];
/// Values of Unity's `_CullMode`.
const CULL_NOTHING: f64 = 0.0;
const CULL_BACK_FACES: f64 = 2.0;

/// Why a material can be in no atlas, as the end of a sentence about several.
pub(super) fn obstacle(material: &Material) -> Option<&'static str> {
    let inputs = ShaderInput::all_of(material);
    let is_known = |(extension, key): &(String, String)| {
        let is_input = inputs.iter().any(|input| (input.extension, input.texture_key) == (extension, key));
        is_input || MATCAPS.contains(&&**key) || extension == UNITY && unity_shader(material).is_none()
    };
    let scrolls = UV_SPEEDS.iter().any(|(extension, table, start)| {
        let table = material.extensions.get(*extension).and_then(|own| own.pointer(table)?.as_object());
        table.into_iter().flatten().any(|(key, it)| key.starts_with(start) && it.as_f64().is_some_and(|it| it != 0.0))
    });
    if inputs.iter().any(|&input| alpha_mode(material, input) == AlphaMode::Blend) {
        Some("they blend")
    } else if scrolls {
        Some("their UVs are animated")
    } else if material.textures().any(|texture| texture.uv_set != 0) {
        Some("they use a second UV set")
    } else if !material.extension_textures.keys().all(is_known) {
        Some("their extensions have textures that an atlas does not hold")
    } else {
        unity_shader(material).filter(|name| !UNITY_SHADERS.contains(name)).map(|_| "their shader is not known")
    }
}

/// The alpha mode in the shader that has this input.
pub(super) fn alpha_mode(material: &Material, input: ShaderInput) -> AlphaMode {
    let Some(shader) = unity_shader(material).filter(|_| input.extension == UNITY) else { return material.alpha_mode };
    let properties = &material.extensions[UNITY];
    if properties["keywordMap"]["_ALPHABLEND_ON"] == true || shader.contains("Transparent") {
        AlphaMode::Blend
    } else if properties["keywordMap"]["_ALPHATEST_ON"] == true || shader.contains("Cutout") {
        AlphaMode::Mask(properties["floatProperties"]["_Cutoff"].as_f64().map_or(ALPHA_CUTOFF, |it| it as f32))
    } else {
        AlphaMode::Opaque
    }
}

/// The material without all that an atlas holds, or that has no effect. Those for which this is equal can share one.
pub(super) fn shader_settings(material: &Material) -> Material {
    let mut settings = without_inputs(material);
    (settings.alpha_mode, settings.double_sided) = (AlphaMode::Opaque, false);
    if let Some(Json::Object(toon)) = settings.extensions.get_mut(MTOON) {
        let has_outline = toon.get("outlineWidthMode").is_some_and(|mode| mode != "none");
        let has_rim = toon.get("parametricRimColorFactor").is_some_and(is_colored);
        toon.retain(|key, _| {
            (has_outline || !key.starts_with("outline"))
                && (has_rim || !key.starts_with("parametricRim"))
                && !key.starts_with("uvAnimation")
        });
    }
    if let Some(properties) = settings.extensions.get(UNITY) {
        let floats = &properties["floatProperties"];
        let has_outline = floats["_OutlineWidthMode"].as_f64().is_some_and(|mode| mode != 0.0);
        let has_rim = is_colored(&properties["vectorProperties"]["_RimColor"]);
        let shows_front = floats["_CullMode"].as_f64().is_none_or(|it| [CULL_NOTHING, CULL_BACK_FACES].contains(&it));
        table_mut(&mut settings, UNITY, "").remove("renderQueue");
        for (table, derived) in UNITY_DERIVED.into_iter().chain([("vectorProperties", &[][..])]) {
            table_mut(&mut settings, UNITY, table).retain(|key, _| {
                (has_outline || !key.starts_with("_Outline") && !key.starts_with("MTOON_OUTLINE"))
                    && (has_rim || !["_RimColor", "_RimFresnelPower", "_RimLift"].contains(&&**key))
                    && !(shows_front && key == "_CullMode")
                    && !derived.contains(&&**key)
            });
        }
    }
    settings
}

fn is_colored(color: &Json) -> bool {
    (0..3).any(|channel| color[channel].as_f64().is_some_and(|level| level > 0.0))
}

/// With no name, white factors and no textures at the UVs.
fn without_inputs(material: &Material) -> Material {
    let mut plain = material.clone();
    for input in ShaderInput::all_of(material) {
        input.set_factor(&mut plain, Vec4::ONE);
        input.set_texture(&mut plain, None);
    }
    if unity_shader(material).is_some() {
        table_mut(&mut plain, UNITY, "").remove("textureProperties");
    } else {
        plain.extensions.remove(UNITY);
        plain.extension_textures.retain(|(extension, _), _| extension != UNITY);
    }
    rename(&mut plain, String::new());
    (plain.is_skin, plain.extras, plain.lower_details) = (false, None, Vec::new());
    plain
}

/// What stands in for materials with equal settings, before it gets its inputs. It is masked or double-sided if any is.
pub(super) fn shared_material(materials: &[&Material]) -> Material {
    let is_masked = |material: &&&Material| {
        ShaderInput::all_of(material).iter().any(|&input| alpha_mode(material, input) != AlphaMode::Opaque)
    };
    // A masked one has the keywords and the render queue that Unity needs.
    let masked = materials.iter().find(is_masked);
    let mut shared = without_inputs(masked.unwrap_or(&materials[0]));
    shared.alpha_mode = masked.map_or(AlphaMode::Opaque, |_| AlphaMode::Mask(ALPHA_CUTOFF));
    shared.double_sided = materials.iter().any(|material| material.double_sided);
    if shared.extensions.contains_key(UNITY) {
        let mut all = materials.iter().filter_map(|material| material.extensions.get(UNITY));
        let culls_nothing = all.any(|it| it["floatProperties"]["_CullMode"].as_f64() == Some(CULL_NOTHING));
        let floats = table_mut(&mut shared, UNITY, "floatProperties");
        floats.insert("_Cutoff".to_owned(), json!(ALPHA_CUTOFF));
        floats.extend(culls_nothing.then(|| ("_CullMode".to_owned(), json!(CULL_NOTHING))));
    }
    shared
}
