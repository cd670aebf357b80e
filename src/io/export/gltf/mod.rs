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
use container::Document;
use material::TextureWriter;
use object::Object;
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::{Avatar, Scene};

use super::{ExportOptions, Format};

pub(super) fn encode(
    scene: &Scene,
    path: &Path,
    format: Format,
    options: &ExportOptions,
) -> Result<Warned<Vec<OutputFile>>> {
    let mut warnings = Vec::new();
    let document = document(scene, avatar::for_format(scene, format)?, &mut warnings)?;
    let files = match format {
        Format::Gltf => document.into_gltf(&scene.images, path, options.embed)?,
        _ => vec![OutputFile { path: path.to_owned(), bytes: document.into_glb(&scene.images)? }],
    };
    Ok(Warned { value: files, warnings })
}

fn document(scene: &Scene, avatar: Option<&Avatar>, warnings: &mut Vec<Diagnostic>) -> Result<Document> {
    let mut buffer = Buffer::default();
    let mut textures = TextureWriter::new(&scene.images);
    let materials: Vec<_> = scene.materials.iter().map(|material| textures.material(material)).collect();
    let meshes =
        scene.meshes.iter().map(|mesh| mesh::write(scene, mesh, &mut buffer, warnings)).collect::<Result<Vec<_>>>()?;
    let mut hierarchy = hierarchy::write(scene, &mut buffer);
    let clips = if scene.nodes.is_empty() { &[][..] } else { &scene.clips };
    if clips.len() < scene.clips.len() {
        warnings.push(Diagnostic::new(
            "dropped-clips",
            "the clips are left out, because there is no node for them to move",
        ));
    }
    let animations: Vec<_> = clips.iter().map(|clip| animation::write(scene, clip, &mut buffer)).collect();

    let mut extensions =
        avatar.map(|avatar| avatar::write(scene, avatar, &mut textures, &mut hierarchy.nodes)).unwrap_or_default();
    if !hierarchy.lights.is_empty() {
        textures.extensions_used.insert("KHR_lights_punctual".to_owned());
        extensions.insert("KHR_lights_punctual".to_owned(), json!({"lights": hierarchy.lights}));
    }
    let asset =
        Object::default().with("version", "2.0").with("generator", concat!("sinew ", env!("CARGO_PKG_VERSION")));
    let fields = Object::default()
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
        .with("extensions", extensions)
        .with("extensionsUsed", Vec::from_iter(textures.extensions_used))
        .with("extensionsRequired", Vec::from_iter(textures.extensions_required));
    Ok(Document { fields, animations, buffer })
}

/// Adds an item to one of the document's lists, and returns its index.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
