//! Writes glTF 2.0 that the Khronos validator accepts.

mod animation;
mod avatar;
mod buffer;
#[cfg(feature = "meshopt")]
mod compress;
mod container;
mod hierarchy;
mod material;
mod mesh;
mod new_avatar;
mod object;
mod springs;
mod store;

use std::borrow::Cow;
use std::path::Path;

use buffer::Buffer;
use container::Document;
use material::TextureWriter;
use object::Object;
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_core::model::{Avatar, Scene};
use store::Store;

use super::{ExportOptions, Format};

const XMP: &str = "KHR_xmp_json_ld";

pub(super) fn encode(
    scene: &Scene,
    path: &Path,
    format: Format,
    options: &ExportOptions,
) -> Result<Warned<Vec<OutputFile>>> {
    let (mut scene, mut warnings) = (Cow::Borrowed(scene), Vec::new());
    new_avatar::complete(&mut scene, &files::stem_of(path), format, options, &mut warnings)?;
    let store: Box<dyn Store> = match options.compress {
        #[cfg(feature = "meshopt")]
        true => Box::new(compress::streams::Streams::new(compress::prepare(scene.to_mut(), options, &mut warnings)?)),
        _ => Box::new(Buffer::default()),
    };
    let document = document(&scene, avatar::for_format(&scene, format)?, store, &mut warnings)?;
    let files = match format {
        Format::Gltf => document.into_gltf(&scene.images, path, options.embed)?,
        _ => vec![OutputFile { path: path.to_owned(), bytes: document.into_glb(&scene.images)? }],
    };
    Ok(Warned { value: files, warnings })
}

fn document(
    scene: &Scene,
    avatar: Option<&Avatar>,
    mut store: Box<dyn Store>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Document> {
    let mut textures = TextureWriter::new(&scene.images);
    let materials: Vec<_> = scene.materials.iter().map(|material| textures.material(material)).collect();
    let variants = mesh::variant_names(scene);
    let meshes = (0..scene.meshes.len())
        .map(|mesh| mesh::write(scene, mesh, &variants, &mut *store, warnings))
        .collect::<Result<Vec<_>>>()?;
    let mut hierarchy = hierarchy::write(scene, &mut *store);
    let clips = if scene.nodes.is_empty() { &[][..] } else { &scene.clips };
    if clips.len() < scene.clips.len() {
        warnings.push(Diagnostic::new(
            "dropped-clips",
            "the clips are left out, because there is no node for them to move",
        ));
    }
    let animations: Vec<_> = (0..clips.len()).map(|clip| animation::write(scene, clip, &mut *store)).collect();
    let buffer = store.finish()?;
    textures.extensions_used.extend(buffer.extensions.iter().map(|&name| name.to_owned()));
    textures.extensions_required.extend(buffer.extensions.iter().map(|&name| name.to_owned()));

    let mut extensions =
        avatar.map(|avatar| avatar::write(scene, avatar, &mut textures, &mut hierarchy.nodes)).unwrap_or_default();
    springs::write(scene, &mut extensions, &mut hierarchy.nodes, &mut textures.extensions_used, warnings);
    if !hierarchy.lights.is_empty() {
        extensions.insert("KHR_lights_punctual".to_owned(), json!({"lights": hierarchy.lights}));
    }
    if !variants.is_empty() {
        extensions.insert(
            mesh::VARIANTS.to_owned(),
            json!({"variants": Vec::from_iter(variants.iter().map(|name| json!({"name": name})))}),
        );
    }
    let metadata = |part: &str| scene.metadata.as_ref().map(|metadata| metadata[part].clone());
    extensions.extend(metadata("document").map(|packets| (XMP.to_owned(), packets)));
    let on_nodes = hierarchy.nodes.iter().filter_map(|node| node["extensions"].as_object());
    textures.extensions_used.extend(on_nodes.chain([&extensions]).flat_map(|all| all.keys().cloned()));
    let asset =
        Object::default().with("version", "2.0").with("generator", concat!("sinew ", env!("CARGO_PKG_VERSION")));
    let fields = Object::default()
        .with(
            "asset",
            asset
                .with("copyright", scene.copyright.clone())
                .with("extensions", Object::default().with(XMP, metadata("asset"))),
        )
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
