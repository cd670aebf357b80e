//! The hierarchy, in the file's order.

use glam::{DAffine3, DMat4, Quat, Vec3};
use sinew_core::diagnostic::Result;
use sinew_core::model::{Json, Mesh, Node, NodeKind, Transform};

use super::buffers::LoadedDocument;
use super::schema::{self, Document, item, malformed, name_of};
use crate::import::limits::LimitKind;

/// How far a unit quaternion's squared length may be from 1: about eight steps of single precision.
const UNIT_TOLERANCE: f32 = 1e-6;

/// `mesh_slots` gives each of the file's meshes its index in `meshes`, unless it was empty.
pub(super) fn read(data: &LoadedDocument, meshes: &[Mesh], mesh_slots: &[Option<usize>]) -> Result<Vec<Node>> {
    let document = data.document;
    data.budget.check_instances(meshes, document.nodes.iter().filter_map(|node| *mesh_slots.get(node.mesh?)?))?;
    let mut nodes = super::read_each(
        "node",
        &document.nodes,
        |n| &n.name,
        |source| {
            let node = read_node(document, source, meshes, mesh_slots)?;
            // Each node gets its own copy of a shared camera or light. At worst each byte of its JSON is a value.
            let text_bytes: usize = node.camera.iter().chain(&node.light).map(|copy| copy.to_string().len()).sum();
            data.budget.spend(LimitKind::InflatedBytes, text_bytes * size_of::<Json>()).map(|()| node)
        },
    )?;
    for (parent, source) in document.nodes.iter().enumerate() {
        let place = || super::place("node", parent, &source.name);
        for &child in &source.children {
            item(&nodes, child, "child node").map_err(|error| error.at(place()))?;
            if nodes[child].parent.replace(parent).is_some_and(|other| other != parent) {
                return Err(malformed(format!("its child, node {child}, has another parent too")).at(place()));
            }
        }
    }
    Ok(nodes)
}

fn read_node(
    document: &Document,
    source: &schema::Node,
    meshes: &[Mesh],
    mesh_slots: &[Option<usize>],
) -> Result<Node> {
    let mut node = Node::new(name_of(&source.name), None, rest_of(source));
    node.extras = source.extras.clone();
    node.is_hidden = source.extensions.get(super::extensions::VISIBILITY).is_some_and(|it| it["visible"] == false);
    if super::take_own_extras(&mut node.extras)["helper"] == true {
        node.kind = NodeKind::Helper;
    }
    if let Some(mesh) = source.mesh.map(|mesh| item(mesh_slots, mesh, "mesh")).transpose()?.copied().flatten() {
        node.mesh = Some(mesh);
        node.skin = source.skin.map(|skin| item(&document.skins, skin, "skin").map(|_| skin)).transpose()?;
        if !source.weights.is_empty() {
            node.morph_weights.clone_from(&source.weights);
            node.morph_weights.resize(meshes[mesh].morphs.len(), 0.0);
        }
    }
    node.camera = source.camera.map(|camera| item(&document.cameras, camera, "camera").cloned()).transpose()?;
    if let Some(light) = source.extensions.get("KHR_lights_punctual").and_then(|object| object["light"].as_u64()) {
        let lights = document.extensions.get("KHR_lights_punctual").map(|object| &object["lights"]);
        let lights = lights.and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
        node.light = Some(item(lights, light as usize, "light")?.clone());
    }
    Ok(node)
}

fn rest_of(source: &schema::Node) -> Transform {
    match source.matrix {
        Some(matrix) => Transform::from_daffine(DAffine3::from_mat4(DMat4::from_cols_array(&matrix))),
        None => Transform {
            translation: source.translation.into(),
            rotation: source.rotation.map_or(Quat::IDENTITY, |xyzw| Quat::from_array(unit_quaternion(xyzw))),
            scale: source.scale.map_or(Vec3::ONE, Vec3::from),
        },
    }
}

/// Leaves a quaternion that is already of unit length untouched, so that round trips are exact.
pub(super) fn unit_quaternion(xyzw: [f32; 4]) -> [f32; 4] {
    let vector = glam::Vec4::from(xyzw);
    let keep = (vector.length_squared() - 1.0).abs() < UNIT_TOLERANCE || !vector.is_finite();
    if keep { xyzw } else { vector.normalize_or(glam::Vec4::W).into() }
}
