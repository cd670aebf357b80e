//! Reads glTF 2.0, as `.gltf`, `.glb`, `.vrm` or `.vrma`.

mod accessor;
mod animation;
mod avatar;
mod buffers;
mod container;
mod draco;
mod extensions;
mod humanoid;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod schema;
mod size;
mod skin;
mod springs;
mod visibility;

use buffers::LoadedDocument;
use material::TextureLoader;
use schema::{Document, malformed};
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::{Json, Scene};

use super::Context;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || bytes.trim_ascii_start().starts_with(b"{")
}

pub(super) fn read(bytes: &[u8], context: &mut Context) -> Result<Scene> {
    read_document(bytes, context)
        .map_err(|error| error.help("the file is damaged or breaks the glTF rules: export it again"))
}

fn read_document(bytes: &[u8], context: &mut Context) -> Result<Scene> {
    let (document, binary_chunk) = container::open(bytes)?;
    context.warnings.extend(extensions::check(&document, || container::untyped(bytes))?);
    let data = LoadedDocument::load(&document, binary_chunk, context)?;
    size::check(&data, context.options.parts.clips)?;

    let mut scene =
        Scene::default().with_copyright(document.asset.copyright.clone()).with_extras(file_extras(&document));
    scene.variants = mesh::variant_names(&document);
    let [own, of_asset] = [&document.extensions, &document.asset.extensions].map(|it| it.get(extensions::XMP));
    scene.metadata = own.map(|own| json!({"document": own, "asset": of_asset}));
    let shared = mesh::shared_positions(&document);
    let meshes = read_each_with_warnings(
        "mesh",
        &document.meshes,
        |m| &m.name,
        context,
        |m, notes| mesh::read(&data, m, &shared, notes),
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
    let broken_springs = avatar::read(&document, &mut textures, &mut scene)?;
    scene.images = textures.images;
    context.warnings.extend(broken_springs);

    if document.scenes.len() > 1 {
        let message = format!("the file's {} scenes are joined into one", document.scenes.len());
        context.warn(Diagnostic::new("scenes-joined", message));
    }
    visibility::group_levels(&document, &mut scene);
    let new_ids = scene
        .sort_parents_first()
        .map_err(|node| malformed("the node is its own ancestor").at(format!("node {node}")))?;
    skin::bind_unweighted_vertices(&mut scene, context.budget, &mut context.warnings)?;
    skin::infer_bind_matrices(&mut scene);

    context.warnings.extend(visibility::drop_unlisted(&document, &new_ids, &mut scene));
    visibility::drop_holders(&mut scene);
    Ok(scene)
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
