//! Keeps a VRM file's extensions, with a note of every number in them that refers to something else.

use serde_json::json;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Avatar, Json, Link, MorphClass, Scene};

use super::material::Textures;
use super::schema::Document;

pub(super) const EXTENSIONS: [&str; 6] =
    ["VRM", "VRMC_vrm", "VRMC_vrm_animation", "VRMC_springBone", "VRMC_springBone_extended_collider", NODE_CONSTRAINT];
const NODE_CONSTRAINT: &str = "VRMC_node_constraint";

#[derive(Clone, Copy)]
enum Kind {
    Node,
    Mesh,
    Material,
    Image,
    Texture,
    Length,
}

/// Paths into [`Avatar::data`], where `*` is any key or index.
const REFERENCES: [(Kind, &str); 29] = [
    (Kind::Node, "nodes/*/node"),
    (Kind::Node, "nodes/*/extensions/*/constraint/*/source"),
    (Kind::Node, "extensions/*/humanoid/humanBones/*/node"),
    (Kind::Node, "extensions/VRM/firstPerson/firstPersonBone"),
    (Kind::Node, "extensions/VRM/secondaryAnimation/boneGroups/*/bones/*"),
    (Kind::Node, "extensions/VRM/secondaryAnimation/boneGroups/*/center"),
    (Kind::Node, "extensions/VRM/secondaryAnimation/colliderGroups/*/node"),
    (Kind::Mesh, "extensions/VRM/firstPerson/meshAnnotations/*/mesh"),
    (Kind::Mesh, "extensions/VRM/blendShapeMaster/blendShapeGroups/*/binds/*/mesh"),
    (Kind::Texture, "extensions/VRM/meta/texture"),
    (Kind::Length, "extensions/VRM/firstPerson/firstPersonBoneOffset/*"),
    (Kind::Length, "extensions/VRM/secondaryAnimation/boneGroups/*/hitRadius"),
    (Kind::Length, "extensions/VRM/secondaryAnimation/colliderGroups/*/colliders/*/radius"),
    (Kind::Length, "extensions/VRM/secondaryAnimation/colliderGroups/*/colliders/*/offset/*"),
    (Kind::Node, "extensions/VRMC_vrm/firstPerson/meshAnnotations/*/node"),
    (Kind::Node, "extensions/VRMC_vrm/expressions/*/*/morphTargetBinds/*/node"),
    (Kind::Material, "extensions/VRMC_vrm/expressions/*/*/materialColorBinds/*/material"),
    (Kind::Material, "extensions/VRMC_vrm/expressions/*/*/textureTransformBinds/*/material"),
    (Kind::Image, "extensions/VRMC_vrm/meta/thumbnailImage"),
    (Kind::Length, "extensions/*/lookAt/offsetFromHeadBone/*"),
    (Kind::Node, "extensions/VRMC_vrm_animation/expressions/*/*/node"),
    (Kind::Node, "extensions/VRMC_vrm_animation/lookAt/node"),
    (Kind::Node, "extensions/VRMC_springBone/colliders/*/node"),
    (Kind::Node, "extensions/VRMC_springBone/springs/*/center"),
    (Kind::Node, "extensions/VRMC_springBone/springs/*/joints/*/node"),
    (Kind::Length, "extensions/VRMC_springBone/springs/*/joints/*/hitRadius"),
    (Kind::Length, "extensions/VRMC_springBone/colliders/*/shape/*/radius"),
    (Kind::Length, "extensions/VRMC_springBone/colliders/*/shape/*/offset/*"),
    (Kind::Length, "extensions/VRMC_springBone/colliders/*/shape/*/tail/*"),
];

/// `scene` still has the file's node order.
pub(super) fn read(document: &Document, textures: &mut Textures, scene: &mut Scene) -> Result<()> {
    let own = |(name, _): &(&String, &Json)| EXTENSIONS.contains(&name.as_str());
    let extensions: Json =
        document.extensions.iter().filter(own).map(|(name, value)| (name.clone(), value.clone())).collect();
    if extensions == json!({}) {
        return Ok(());
    }
    let constrained = document.nodes.iter().enumerate().filter_map(|(node, source)| {
        Some(json!({"node": node, "extensions": {NODE_CONSTRAINT: source.extensions.get(NODE_CONSTRAINT)?}}))
    });
    let mut data = json!({"extensions": extensions, "nodes": constrained.collect::<Vec<_>>()});
    move_shader_properties(&mut data, textures, scene)?;

    let mut links = Vec::new();
    for (kind, pointer) in REFERENCES
        .iter()
        .flat_map(|&(kind, path)| matches(&data, path).map(move |found| (kind, found)))
        .collect::<Vec<_>>()
    {
        let Some(value) = data.pointer_mut(&pointer) else { continue };
        match link(kind, value, document, textures, scene)? {
            Some(link) => links.push((pointer, link)),
            // As VRM 0.x writes "none"; left as it is, it could come to mean something else.
            None => *value = json!(-1),
        }
    }
    class_expressions(&data, &links, scene);
    scene.avatar = Some(Avatar { data, links, length_factor: 1.0 });
    Ok(())
}

fn link(kind: Kind, value: &Json, document: &Document, textures: &mut Textures, scene: &Scene) -> Result<Option<Link>> {
    let index = value.as_u64().map_or(usize::MAX, |index| index as usize);
    Ok(match kind {
        Kind::Length => Some(Link::Length),
        Kind::Node => (index < document.nodes.len()).then_some(Link::Node(index)),
        Kind::Mesh => document.nodes.iter().position(|node| node.mesh == Some(index)).map(Link::MeshOf),
        Kind::Material => (index < scene.materials.len()).then_some(Link::Material(index)),
        Kind::Image if index < document.images.len() => textures.image(index)?.map(Link::Image),
        Kind::Texture if index < document.textures.len() => {
            textures.texture(index)?.map(|found| Link::TextureOf(found.image))
        }
        Kind::Image | Kind::Texture => None,
    })
}

/// The JSON pointers of the numbers that a path leads to.
fn matches<'a>(data: &'a Json, path: &str) -> impl Iterator<Item = String> + use<'a> {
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
fn move_shader_properties(data: &mut Json, textures: &mut Textures, scene: &mut Scene) -> Result<()> {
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

fn class_expressions(data: &Json, links: &[(String, Link)], scene: &mut Scene) {
    for (pointer, link) in links {
        let (&(Link::Node(node) | Link::MeshOf(node)), Some((bind, _))) = (link, pointer.rsplit_once('/')) else {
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
