//! Writes glTF 2.0 that the Khronos validator accepts.

mod animation;
mod avatar;
mod buffer;
mod container;
mod hierarchy;
mod material;
mod mesh;
mod object;

use std::path::Path;

use buffer::Buffer;
use material::Textures;
use object::Object;
use serde_json::json;

use crate::diagnostic::{Diagnostic, Result, Warned};
use crate::files::{self, OutputFile};
use crate::model::{Avatar, Json, Scene};

pub(super) fn encode(scene: &Scene, path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    let (mut buffer, mut warnings) = (Buffer::default(), Vec::new());
    let extension = files::extension_of(path);
    let document = document(scene, avatar::for_extension(scene, &extension)?, &mut buffer, &mut warnings)?;
    let outputs = if extension == "gltf" {
        container::gltf(document, buffer, &scene.images, path)
    } else {
        container::glb(document, buffer, &scene.images, path)?
    };
    Ok(Warned { value: outputs, warnings })
}

/// Everything but the images and the description of the buffer, which depend on the container.
fn document(
    scene: &Scene,
    avatar: Option<&Avatar>,
    buffer: &mut Buffer,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Object> {
    let mut textures = Textures::new(&scene.images);
    let materials: Vec<_> = scene.materials.iter().map(|material| textures.material(material)).collect();
    let meshes =
        scene.meshes.iter().map(|mesh| mesh::write(scene, mesh, buffer, warnings)).collect::<Result<Vec<_>>>()?;
    let mut hierarchy = hierarchy::write(scene, buffer);
    let clips = if scene.nodes.is_empty() { &[][..] } else { &scene.clips };
    if clips.len() < scene.clips.len() {
        warnings.push(Diagnostic::new(
            "dropped-clips",
            "the clips are left out, because there is no node for them to move",
        ));
    }
    let animations: Vec<_> = clips.iter().map(|clip| animation::write(scene, clip, buffer)).collect();

    let mut extensions =
        avatar.map(|avatar| avatar::write(scene, avatar, &mut textures, &mut hierarchy.nodes)).unwrap_or_default();
    if !hierarchy.lights.is_empty() {
        textures.extensions_used.insert("KHR_lights_punctual".to_owned());
        extensions.insert("KHR_lights_punctual".to_owned(), json!({"lights": hierarchy.lights}));
    }
    let asset =
        Object::default().with("version", "2.0").with("generator", concat!("sinew ", env!("CARGO_PKG_VERSION")));
    Ok(Object::default()
        .with("asset", asset.with("copyright", scene.copyright.clone()))
        .with("scene", 0)
        .with("scenes", vec![Object::named("", &scene.extras).with("nodes", hierarchy.roots)])
        .with("nodes", hierarchy.nodes)
        .with("skins", hierarchy.skins)
        .with("cameras", hierarchy.cameras)
        .with("meshes", meshes)
        .with("materials", materials)
        .with("textures", textures.textures)
        .with("samplers", textures.samplers)
        .with("animations", animations)
        .with("extensions", extensions)
        .with("extensionsUsed", Vec::from_iter(textures.extensions_used))
        .with("extensionsRequired", Vec::from_iter(textures.extensions_required)))
}

/// Adds an item to one of the document's lists, and returns its index.
fn push(list: &mut Vec<Json>, item: Json) -> usize {
    list.push(item);
    list.len() - 1
}

fn find_or_push(list: &mut Vec<Json>, item: Json) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| push(list, item))
}
