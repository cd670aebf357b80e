//! A VRM file's extensions, with their references brought up to date.

use serde_json::json;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Avatar, AvatarReference, Json, Material, Scene, Texture};

use super::material::TextureWriter;
use crate::export::Format;

/// The scene's avatar, if it is of the kind that a `.vrm` or `.vrma` file holds.
pub(super) fn for_format(scene: &Scene, format: Format) -> Result<Option<&Avatar>> {
    let required: &[&str] = match format {
        Format::Vrm => &["VRM", "VRMC_vrm"],
        Format::Vrma => &["VRMC_vrm_animation"],
        _ => return Ok(None),
    };
    let avatar = scene.avatar.as_ref().filter(|avatar| required.iter().any(|name| avatar.has_extension(name)));
    avatar.map(Some).ok_or_else(|| {
        let message = format!("a `.{}` file needs a humanoid's roles", format.extension());
        Error::new("not-a-vrm", message).help("write a `.glb`")
    })
}

/// Adds the nodes' extensions to `nodes`, and returns the document's.
pub(super) fn write(
    scene: &Scene,
    avatar: &Avatar,
    textures: &mut TextureWriter,
    nodes: &mut [Json],
) -> serde_json::Map<String, Json> {
    let mut data = avatar.data.clone();
    for (pointer, reference) in &avatar.references {
        let Some(value) = data.pointer_mut(pointer) else { continue };
        *value = match *reference {
            AvatarReference::Node(index) | AvatarReference::Material(index) | AvatarReference::Image(index) => {
                index.into()
            }
            AvatarReference::MeshOf(node) => scene.nodes[node].mesh.map_or(json!(-1), Json::from),
            AvatarReference::TextureOf(image) => textures.texture(Texture::new(image)).into(),
            AvatarReference::Length if avatar.length_factor == 1.0 => continue,
            AvatarReference::Length => value.as_f64().map(|length| length * avatar.length_factor).into(),
        };
    }
    for entry in data["nodes"].as_array().into_iter().flatten() {
        let Some(node) = entry["node"].as_u64().and_then(|node| nodes.get_mut(node as usize)) else { continue };
        for (name, extension) in entry["extensions"].as_object().into_iter().flatten() {
            textures.extensions_used.insert(name.clone());
            node["extensions"][name] = extension.clone();
        }
    }
    if let Some(Json::Object(vrm0)) = data.pointer_mut("/extensions/VRM") {
        let properties = scene.materials.iter().map(|material| shader_properties(material, textures));
        vrm0.insert("materialProperties".to_owned(), properties.collect());
    }
    let extensions = data["extensions"].as_object().cloned().unwrap_or_default();
    textures.extensions_used.extend(extensions.keys().cloned());
    extensions
}

fn shader_properties(material: &Material, textures: &mut TextureWriter) -> Json {
    let own = material.extensions.get(Avatar::MATERIAL_PROPERTIES).filter(|properties| properties.is_object());
    let mut properties = own.cloned().unwrap_or_else(|| {
        json!({
            "name": material.name, "shader": "VRM_USE_GLTFSHADER", "renderQueue": 2000,
            "floatProperties": {}, "vectorProperties": {}, "keywordMap": {}, "tagMap": {},
        })
    });
    let used = material.extension_textures.iter().filter(|((name, _), _)| name == Avatar::MATERIAL_PROPERTIES);
    properties["textureProperties"] =
        used.map(|((_, key), &texture)| (key.clone(), textures.texture(texture))).collect();
    properties
}
