//! Nodes, skins, cameras and lights. Every node keeps its index.

use glam::{DAffine3, Mat4};
use serde_json::json;
use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::{Json, Node, NodeId, NodeKind, Scene, Skin};
use sinew_core::sort::sort_indices;

use super::buffer::{Buffer, Usage};
use super::object::Object;
use super::push;

#[derive(Default)]
pub(super) struct Hierarchy {
    pub(super) nodes: Vec<Json>,
    pub(super) roots: Vec<NodeId>,
    pub(super) skins: Vec<Json>,
    pub(super) cameras: Vec<Json>,
    pub(super) lights: Vec<Json>,
}

pub(super) fn write(scene: &Scene, buffer: &mut Buffer) -> Hierarchy {
    let mut hierarchy = Hierarchy::default();
    for (node, children) in scene.nodes.iter().zip(scene.children()) {
        let object = hierarchy.node(node).with("children", children);
        hierarchy.nodes.push(object.into());
    }
    hierarchy.roots = (0..scene.nodes.len()).filter(|&id| scene.nodes[id].parent.is_none()).collect();

    let marker = skeleton_marker(scene);
    let skins: Vec<_> = scene.skins.iter().chain(&marker).collect();
    hierarchy.skins = skins.iter().map(|skin| write_skin(skin, buffer)).collect();
    hierarchy.join_roots(&roots_to_join(scene, &skins), scene);
    hierarchy
}

impl Hierarchy {
    fn node(&mut self, node: &Node) -> Object {
        let light = node.light.clone().map(|light| find_or_push(&mut self.lights, light, Json::eq));
        Object::named(&node.name, &node.extras)
            .unless("translation", node.rest.translation.to_array(), [0.0; 3])
            .unless("rotation", node.rest.rotation.to_array().map(|n| n.clamp(-1.0, 1.0)), [0.0, 0.0, 0.0, 1.0])
            .unless("scale", node.rest.scale.to_array(), [1.0; 3])
            .with("mesh", node.mesh)
            .with("skin", node.skin)
            .with("weights", node.morph_weights.clone())
            .with("camera", node.camera.clone().map(|camera| find_or_push(&mut self.cameras, camera, Json::eq)))
            .with("extensions", light.map(|light| json!({"KHR_lights_punctual": {"light": light}})))
            .with_extra("sinew", (node.kind == NodeKind::Helper).then(|| json!({"helper": true})))
    }

    /// Parents some top-level nodes to a new root.
    fn join_roots(&mut self, joined: &[NodeId], scene: &Scene) {
        if joined.is_empty() {
            return;
        }
        let name = scene.unused_node_name("SkeletonRoot");
        let root = self.node(&Node::default().with_name(name).with_kind(NodeKind::Helper)).with("children", joined);
        self.roots.retain(|root| joined.binary_search(root).is_err());
        self.roots.push(push(&mut self.nodes, root.into()));
    }
}

/// glTF requires a skin's joints to have a common root. Returns the top-level nodes of the skins that lack one.
fn roots_to_join(scene: &Scene, skins: &[&Skin]) -> Vec<NodeId> {
    let mut top_of = Vec::with_capacity(scene.nodes.len());
    for (id, node) in scene.nodes.iter().enumerate() {
        top_of.push(node.parent.map_or(id, |parent| top_of[parent]));
    }
    let scattered =
        skins.iter().filter(|skin| skin.joints.iter().any(|&joint| top_of[joint] != top_of[skin.joints[0]]));
    let mut roots: Vec<_> = scattered.flat_map(|skin| &skin.joints).map(|&joint| top_of[joint]).collect();
    sort_indices(&mut roots);
    roots.dedup();
    roots
}

/// Only a skin can tell a glTF reader that nodes are bones, so a skeleton with no mesh gets an unused one.
fn skeleton_marker(scene: &Scene) -> Option<Skin> {
    if !scene.skins.is_empty() {
        return None;
    }
    let mut skin = Skin::default();
    for (id, node_to_world) in scene.node_to_world(&scene.rest_pose()).into_iter().enumerate() {
        if scene.nodes[id].kind == NodeKind::Bone {
            let world_to_node = Some(node_to_world.inverse()).filter(|inverse| inverse.as_affine3a().is_finite());
            skin.push(id, world_to_node.unwrap_or(DAffine3::IDENTITY));
        }
    }
    (!skin.joints.is_empty()).then_some(skin)
}

fn write_skin(skin: &Skin, buffer: &mut Buffer) -> Json {
    let matrices = buffer.accessor(bytemuck::cast_slice::<Mat4, f32>(&skin.mesh_to_joint), 16, Usage::Other);
    Object::named(&skin.name, &None).with("joints", skin.joints.clone()).with("inverseBindMatrices", matrices).into()
}
