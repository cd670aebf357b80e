//! Which extensions are kept, and a warning for each place that has one that is not.

use std::collections::{BTreeMap, BTreeSet};

use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::model::Json;

use super::schema::Document;
use super::{avatar, draco, material, meshopt};

pub(super) const VARIANTS: &str = "KHR_materials_variants";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const LOD: &str = "MSFT_lod";
pub(super) const XMP: &str = "KHR_xmp_json_ld";

/// These are decoded or carried in the model wherever they may stand.
const UNDERSTOOD: [&[&str]; 6] = [
    &["KHR_mesh_quantization", "KHR_texture_transform", "KHR_lights_punctual", "KHR_animation_pointer"],
    &[VARIANTS, VISIBILITY, LOD],
    &[draco::EXTENSION],
    &meshopt::EXTENSIONS,
    &material::IMAGE_EXTENSIONS,
    &avatar::EXTENSIONS,
];

fn is_understood(name: &str) -> bool {
    UNDERSTOOD.iter().any(|group| group.contains(&name))
}

/// `json` gives the whole document, which is needed only if it declares something unknown.
pub(super) fn check(document: &Document, json: impl FnOnce() -> Json) -> Result<Option<Diagnostic>> {
    // Many files declare a material extension that none of their materials has.
    let is_on_materials = |name: &str| {
        name.contains("_materials_") || document.materials.iter().any(|it| it.extensions.contains_key(name))
    };
    let is_unknown = |name: &&String| !is_understood(name) && !is_on_materials(name) && *name != XMP;
    if let Some(name) = document.extensions_required.iter().find(is_unknown) {
        let message = format!("the file requires `{name}`, which sinew cannot read");
        return Err(Error::new("unsupported-extension", message).help("export it again without that extension"));
    }
    let own = document.nodes.iter().map(|node| &node.extensions).chain([&document.extensions]);
    if document.extensions_used.iter().chain(own.flat_map(BTreeMap::keys)).all(|name| is_understood(name)) {
        return Ok(None);
    }
    let mut places: BTreeMap<_, _> =
        document.extensions_used.iter().filter(is_unknown).map(|name| (name.clone(), BTreeSet::new())).collect();
    find_dropped(&json(), &mut Vec::new(), &mut places);
    let dropped = places.iter().map(|(name, places)| {
        let places = Vec::from_iter(places.iter().map(String::as_str)).join(", ");
        if places.is_empty() { name.clone() } else { format!("{name} ({places})") }
    });
    Ok((!places.is_empty())
        .then(|| Diagnostic::new("dropped-extension", format!("extension data is left out: {}", listed(dropped)))))
}

/// `path` has the keys that lead to `value`, without any indices.
fn find_dropped<'a>(value: &'a Json, path: &mut Vec<&'a str>, places: &mut BTreeMap<String, BTreeSet<String>>) {
    value.as_array().into_iter().flatten().for_each(|item| find_dropped(item, path, places));
    for (key, inner) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        if key != "extensions" {
            path.push(key);
            find_dropped(inner, path, places);
            path.pop();
            continue;
        }
        let is_kept = |name: &&String| {
            is_understood(name)
                || matches!(path[..], ["materials" | "cameras"])
                || *name == XMP && matches!(path[..], [] | ["asset"])
        };
        for name in inner.as_object().into_iter().flat_map(|all| all.keys()).filter(|name| !is_kept(name)) {
            places.entry(name.clone()).or_default().insert(if path.is_empty() {
                "the document".to_owned()
            } else {
                path.join(".")
            });
        }
    }
}
