//! Reads glTF 2.0, as `.gltf`, `.glb`, `.vrm` or `.vrma`.

mod accessor;
mod animation;
mod avatar;
mod buffers;
mod container;
mod draco;
mod humanoid;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod schema;
mod size;
mod skin;

use buffers::LoadedDocument;
use material::TextureLoader;
use schema::{Document, malformed};
use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::model::{Json, Scene};

use super::Context;

/// The extensions that are decoded or carried in the model, apart from those on materials.
const UNDERSTOOD_EXTENSIONS: [&[&str]; 5] = [
    &["KHR_mesh_quantization", "KHR_texture_transform", "KHR_lights_punctual", "KHR_animation_pointer"],
    &[draco::EXTENSION],
    &meshopt::EXTENSIONS,
    &material::IMAGE_EXTENSIONS,
    &avatar::EXTENSIONS,
];

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || bytes.trim_ascii_start().starts_with(b"{")
}

pub(super) fn read(bytes: &[u8], context: &mut Context) -> Result<Scene> {
    read_document(bytes, context)
        .map_err(|error| error.help("the file is damaged or breaks the glTF rules: export it again"))
}

fn read_document(bytes: &[u8], context: &mut Context) -> Result<Scene> {
    let (document, binary_chunk) = container::open(bytes)?;
    check_extensions(&document, context)?;
    let data = LoadedDocument::load(&document, binary_chunk, context)?;
    size::check(&data, context.options.parts.clips)?;

    let mut scene =
        Scene::default().with_copyright(document.asset.copyright.clone()).with_extras(file_extras(&document));
    let meshes = read_each_with_warnings(
        "mesh",
        &document.meshes,
        |m| &m.name,
        context,
        |m, notes| mesh::read(&data, m, notes),
    )?;
    let mut next_slot = 0..;
    let mesh_slots: Vec<_> = meshes.iter().map(|mesh| mesh.as_ref().and_then(|_| next_slot.next())).collect();
    scene.meshes = meshes.into_iter().flatten().collect();

    scene.nodes = nodes::read(&data, &scene.meshes, &mesh_slots)?;
    scene.skins =
        read_each("skin", &document.skins, |s| &s.name, |source| skin::read(&data, source, &mut scene.nodes))?;
    if context.options.parts.clips {
        let read_clip = |source: &_, notes: &mut _| animation::read(&data, source, &scene, notes);
        scene.clips = read_each_with_warnings("animation", &document.animations, |a| &a.name, context, read_clip)?;
    }
    humanoid::read(&document, &mut scene);

    let mut textures = TextureLoader::new(&data, context);
    scene.materials = read_each("material", &document.materials, |m| &m.name, |source| textures.material(source))?;
    avatar::read(&document, &mut textures, &mut scene)?;
    scene.images = textures.images;

    if document.scenes.len() > 1 {
        let message = format!("the file's {} scenes are joined into one", document.scenes.len());
        context.warn(Diagnostic::new("scenes-joined", message));
    }
    scene.sort_parents_first().map_err(|node| malformed("the node is its own ancestor").at(format!("node {node}")))?;
    skin::bind_unweighted_vertices(&mut scene, context.budget, &mut context.warnings)?;
    skin::infer_bind_matrices(&mut scene);
    Ok(scene)
}

fn check_extensions(document: &Document, context: &mut Context) -> Result<()> {
    let is_unsupported = |name: &&String| {
        // Many files declare a material extension that none of their materials has.
        let on_materials = (name.contains("_materials_") && *name != "KHR_materials_variants")
            || document.materials.iter().any(|material| material.extensions.contains_key(*name));
        !on_materials && !UNDERSTOOD_EXTENSIONS.iter().any(|group| group.contains(&name.as_str()))
    };
    if let Some(name) = document.extensions_required.iter().find(is_unsupported) {
        return Err(Error::new(
            "unsupported-extension",
            format!("the file requires `{name}`, which sinew cannot read"),
        )
        .help("export it again without that extension"));
    }
    let dropped: Vec<_> = document.extensions_used.iter().filter(is_unsupported).collect();
    if !dropped.is_empty() {
        context.warn(Diagnostic::new("dropped-extension", format!("extension data is left out: {}", listed(dropped))));
    }
    Ok(())
}

/// The model has one place for the user data of the document, its asset and its scenes.
fn file_extras(document: &Document) -> Option<Json> {
    let all = [&document.extras, &document.asset.extras].into_iter().chain(document.scenes.iter().map(|s| &s.extras));
    all.flatten().cloned().reduce(|mut first, later| {
        if let (Some(fields), Json::Object(more)) = (first.as_object_mut(), later) {
            more.into_iter().for_each(|(key, value)| _ = fields.entry(key).or_insert(value));
        }
        first
    })
}

/// Takes out what the exporter put under `extras.sinew`; null if there is nothing.
fn take_own_extras(extras: &mut Option<Json>) -> Json {
    take_extra(extras, "sinew").unwrap_or_default()
}

fn take_extra(extras: &mut Option<Json>, key: &str) -> Option<Json> {
    let fields = extras.as_mut()?.as_object_mut()?;
    let value = fields.remove(key)?;
    if fields.is_empty() {
        *extras = None;
    }
    Some(value)
}

/// Names an item for a diagnostic.
fn place(kind: &str, index: usize, name: &Option<String>) -> String {
    name.as_ref().map_or_else(|| format!("{kind} {index}"), |name| format!("{kind} {index} `{name}`"))
}

/// Reads every item of one of the document's lists, naming the item in any error.
fn read_each<S, T>(
    kind: &str,
    sources: &[S],
    name: fn(&S) -> &Option<String>,
    mut read: impl FnMut(&S) -> Result<T>,
) -> Result<Vec<T>> {
    sources.iter().enumerate().map(|(n, source)| read(source).map_err(|e| e.at(place(kind, n, name(source))))).collect()
}

/// [`read_each`], naming the item in any warning too.
fn read_each_with_warnings<S, T>(
    kind: &str,
    sources: &[S],
    name: fn(&S) -> &Option<String>,
    context: &mut Context,
    read: impl Fn(&S, &mut Vec<Diagnostic>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut index = 0;
    read_each(kind, sources, name, |source| {
        let mut warnings = Vec::new();
        let item = read(source, &mut warnings);
        context.warnings.extend(warnings.into_iter().map(|warning| warning.at(place(kind, index, name(source)))));
        index += 1;
        item
    })
}
