//! Keeps a VRM file's extensions, with a note of every number in them that refers to something else.

use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::{Avatar, AvatarReference, Curve, Interpolation, Json, MorphClass, Property, Scene};

use super::material::TextureLoader;
use super::schema::Document;
use super::springs;

pub(super) const EXTENSIONS: [&str; 7] = [
    "VRM",
    "VRMC_vrm",
    "VRMC_vrm_animation",
    "VRMC_springBone",
    springs::EXTENDED_COLLIDER,
    "VRMC_springBone_limit",
    NODE_CONSTRAINT,
];
const NODE_CONSTRAINT: &str = "VRMC_node_constraint";

#[derive(Clone, Copy)]
enum ReferenceKind {
    Node,
    Mesh,
    Material,
    Image,
    Texture,
    Length,
}

/// Paths into [`Avatar::data`], where `*` is any key or index.
const REFERENCES: [(ReferenceKind, &str); 16] = [
    (ReferenceKind::Node, "nodes/*/node"),
    (ReferenceKind::Node, "nodes/*/extensions/*/constraint/*/source"),
    (ReferenceKind::Node, "extensions/*/humanoid/humanBones/*/node"),
    (ReferenceKind::Node, "extensions/VRM/firstPerson/firstPersonBone"),
    (ReferenceKind::Mesh, "extensions/VRM/firstPerson/meshAnnotations/*/mesh"),
    (ReferenceKind::Mesh, "extensions/VRM/blendShapeMaster/blendShapeGroups/*/binds/*/mesh"),
    (ReferenceKind::Texture, "extensions/VRM/meta/texture"),
    (ReferenceKind::Length, "extensions/VRM/firstPerson/firstPersonBoneOffset/*"),
    (ReferenceKind::Node, "extensions/VRMC_vrm/firstPerson/meshAnnotations/*/node"),
    (ReferenceKind::Node, "extensions/VRMC_vrm/expressions/*/*/morphTargetBinds/*/node"),
    (ReferenceKind::Material, "extensions/VRMC_vrm/expressions/*/*/materialColorBinds/*/material"),
    (ReferenceKind::Material, "extensions/VRMC_vrm/expressions/*/*/textureTransformBinds/*/material"),
    (ReferenceKind::Image, "extensions/VRMC_vrm/meta/thumbnailImage"),
    (ReferenceKind::Length, "extensions/*/lookAt/offsetFromHeadBone/*"),
    (ReferenceKind::Node, "extensions/VRMC_vrm_animation/expressions/*/*/node"),
    (ReferenceKind::Node, "extensions/VRMC_vrm_animation/lookAt/node"),
];

/// `scene` still has the file's node order.
pub(super) fn read(document: &Document, textures: &mut TextureLoader, scene: &mut Scene) -> Result<Option<Diagnostic>> {
    let own = |(name, _): &(&String, &Json)| EXTENSIONS.contains(&name.as_str());
    let mut extensions: Json =
        document.extensions.iter().filter(own).map(|(name, value)| (name.clone(), value.clone())).collect();
    if extensions == json!({}) {
        return Ok(None);
    }
    let warning;
    (scene.springs, warning) = springs::take(document, &mut extensions);
    let constrained = document.nodes.iter().enumerate().filter_map(|(node, source)| {
        Some(json!({"node": node, "extensions": {NODE_CONSTRAINT: source.extensions.get(NODE_CONSTRAINT)?}}))
    });
    let mut data = json!({"extensions": extensions, "nodes": constrained.collect::<Vec<_>>()});
    move_shader_properties(&mut data, textures, scene)?;

    let mut references = Vec::new();
    for (kind, pointer) in REFERENCES
        .iter()
        .flat_map(|&(kind, path)| matching_pointers(&data, path).map(move |found| (kind, found)))
        .collect::<Vec<_>>()
    {
        let Some(value) = data.pointer_mut(&pointer) else { continue };
        match reference(kind, value, document, textures, scene)? {
            Some(reference) => references.push((pointer, reference)),
            // As VRM 0.x writes "none"; left as it is, it could come to mean something else.
            None => *value = json!(-1),
        }
    }
    mark_expressions(&data, &references, scene);
    expressions_to_curves(&data, scene);
    scene.avatar = Some(Avatar { data, references, length_factor: 1.0 });
    Ok(warning)
}

fn reference(
    kind: ReferenceKind,
    value: &Json,
    document: &Document,
    textures: &mut TextureLoader,
    scene: &Scene,
) -> Result<Option<AvatarReference>> {
    let index = value.as_u64().map_or(usize::MAX, |index| index as usize);
    Ok(match kind {
        ReferenceKind::Length => Some(AvatarReference::Length),
        ReferenceKind::Node => (index < document.nodes.len()).then_some(AvatarReference::Node(index)),
        ReferenceKind::Mesh => {
            document.nodes.iter().position(|node| node.mesh == Some(index)).map(AvatarReference::MeshOf)
        }
        ReferenceKind::Material => (index < scene.materials.len()).then_some(AvatarReference::Material(index)),
        ReferenceKind::Image if index < document.images.len() => textures.image(index)?.map(AvatarReference::Image),
        ReferenceKind::Texture if index < document.textures.len() => {
            textures.texture(index)?.map(|found| AvatarReference::TextureOf(found.image))
        }
        ReferenceKind::Image | ReferenceKind::Texture => None,
    })
}

/// The JSON pointers of the numbers that a path leads to.
fn matching_pointers<'a>(data: &'a Json, path: &str) -> impl Iterator<Item = String> + use<'a> {
    let mut found = vec![(String::new(), data)];
    for step in path.split('/') {
        let below = |(pointer, value): (String, &'a Json)| {
            let fields = value
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value));
            let items =
                value.as_array().into_iter().flatten().enumerate().map(|(index, value)| (index.to_string(), value));
            let wanted = fields.chain(items).filter(move |(key, _)| step == "*" || key == step);
            wanted.map(move |(key, value)| (format!("{pointer}/{key}"), value))
        };
        found = found.into_iter().flat_map(below).collect();
    }
    found.into_iter().filter(|(_, value)| value.is_number()).map(|(pointer, _)| pointer)
}

/// VRM 0.x lists shader properties in the order of the materials. On the materials, they survive any reordering.
fn move_shader_properties(data: &mut Json, textures: &mut TextureLoader, scene: &mut Scene) -> Result<()> {
    let Some(Json::Array(all)) = data.pointer_mut("/extensions/VRM/materialProperties").map(Json::take) else {
        return Ok(());
    };
    for (properties, material) in all.into_iter().zip(&mut scene.materials) {
        for (key, index) in properties["textureProperties"].as_object().into_iter().flatten() {
            if let Some(texture) = index.as_u64().map(|index| textures.texture(index as usize)).transpose()?.flatten() {
                material.extension_textures.insert((Avatar::MATERIAL_PROPERTIES.to_owned(), key.clone()), texture);
            }
        }
        material.extensions.insert(Avatar::MATERIAL_PROPERTIES.to_owned(), properties);
    }
    Ok(())
}

fn mark_expressions(data: &Json, references: &[(String, AvatarReference)], scene: &mut Scene) {
    for (pointer, reference) in references {
        let (&(AvatarReference::Node(node) | AvatarReference::MeshOf(node)), Some((bind, _))) =
            (reference, pointer.rsplit_once('/'))
        else {
            continue;
        };
        let slot = data.pointer(bind).and_then(|bind| bind["index"].as_u64());
        let morph =
            slot.zip(scene.nodes[node].mesh).and_then(|(slot, mesh)| scene.meshes[mesh].morphs.get_mut(slot as usize));
        if let Some(morph) = morph {
            morph.class = MorphClass::Expression;
        }
    }
}

/// A VRM animation keeps an expression's weight as the X of a node's translation, where passes would take it for a length.
fn expressions_to_curves(data: &Json, scene: &mut Scene) {
    let groups = data["extensions"]["VRMC_vrm_animation"]["expressions"].as_object().into_iter().flatten();
    let named: Vec<_> = groups.flat_map(|(_, group)| group.as_object().into_iter().flatten()).collect();
    for clip in scene.clips.iter_mut().filter(|_| !named.is_empty()) {
        let frames: Vec<_> =
            clip.bounded_frame_times(1).unwrap_or_default().into_iter().map(|time| time as f32).collect();
        clip.tracks.retain(|track| {
            let names =
                named.iter().filter(|(_, it)| it["node"] == track.node && track.property == Property::Translation);
            let count = clip.curves.len();
            for (name, _) in names {
                let is_linear = track.interpolation == Interpolation::Linear || frames.is_empty();
                let mut times = if is_linear { track.times.to_vec() } else { frames.clone() };
                times.dedup();
                let weights = times.iter().map(|&time| track.value_at(time.into())[0].clamp(0.0, 1.0)).collect();
                clip.curves.push(Curve::new(*name, times, weights));
            }
            clip.curves.len() == count
        });
    }
}
