//! Nodes, skins, cameras and lights. Every node keeps its index.

use glam::{DAffine3, Mat4};
use serde_json::json;
use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::{Json, Node, NodeId, NodeKind, Scene, Skin, Transform};
use sinew_core::sort::{sort_by_number, sort_indices};

use super::object::Object;
use super::push;
use super::store::Store;

#[derive(Default)]
pub(super) struct Hierarchy {
    pub(super) nodes: Vec<Json>,
    pub(super) roots: Vec<NodeId>,
    pub(super) skins: Vec<Json>,
    pub(super) cameras: Vec<Json>,
    pub(super) lights: Vec<Json>,
}

pub(super) fn write(scene: &Scene, buffer: &mut dyn Store) -> Hierarchy {
    let mut hierarchy = Hierarchy::default();
    let children = scene.children();
    // Lower levels of detail are outside the hierarchy, and the finest names them.
    let levels_of = |group: NodeId| {
        let mut levels: Vec<_> =
            children[group].iter().copied().filter(|&it| scene.nodes[it].detail_level.is_some()).collect();
        sort_by_number(&mut levels, |&it| scene.nodes[it].detail_level.map_or(0.0, f64::from));
        levels
    };
    for (id, node) in scene.nodes.iter().enumerate() {
        let levels = levels_of(id);
        let shown = children[id].iter().copied().filter(|child| !levels.iter().skip(1).any(|it| it == child));
        let siblings = node.parent.filter(|_| node.detail_level.is_some()).map(levels_of).unwrap_or_default();
        let lower = siblings.split_first().filter(|(finest, _)| **finest == id).map_or(&[][..], |(_, lower)| lower);
        let object = hierarchy.node(node, lower).with("children", Vec::from_iter(shown));
        hierarchy.nodes.push(object.into());
    }
    hierarchy.roots = (0..scene.nodes.len()).filter(|&id| scene.nodes[id].parent.is_none()).collect();

    let marker = skeleton_marker(scene);
    let skins: Vec<_> = scene.skins.iter().chain(&marker).collect();
    hierarchy.skins = skins.iter().map(|skin| write_skin(scene, skin, buffer)).collect();
    hierarchy.join_roots(&roots_to_join(scene, &skins), scene);
    // Editors also import what is in no scene, so the lower levels get a parent there that is where their group is.
    for (group, group_to_world) in scene.node_to_world(&scene.rest_pose()).into_iter().enumerate() {
        let levels = levels_of(group);
        if levels.len() > 1 && group_to_world != DAffine3::IDENTITY {
            let holder = Node::new("", None, Transform::from_daffine(group_to_world)).with_kind(NodeKind::Helper);
            let holder = hierarchy.node(&holder, &[]).with("children", &levels[1..]);
            hierarchy.nodes.push(holder.into());
        }
    }
    hierarchy
}

impl Hierarchy {
    fn node(&mut self, node: &Node, lower_levels: &[NodeId]) -> Object {
        let light = node.light.clone().map(|light| find_or_push(&mut self.lights, light, Json::eq));
        let extensions = Object::default()
            .with("KHR_lights_punctual", light.map(|light| json!({"light": light})))
            .with("KHR_node_visibility", node.is_hidden.then(|| json!({"visible": false})))
            .with("MSFT_lod", Object::default().with("ids", lower_levels));
        Object::named(&node.name, &node.extras)
            .unless("translation", node.rest.translation.to_array(), [0.0; 3])
            .unless("rotation", node.rest.rotation.to_array().map(|n| n.clamp(-1.0, 1.0)), [0.0, 0.0, 0.0, 1.0])
            .unless("scale", node.rest.scale.to_array(), [1.0; 3])
            .with("mesh", node.mesh)
            .with("skin", node.skin)
            .with("weights", node.morph_weights.clone())
            .with("camera", node.camera.clone().map(|camera| find_or_push(&mut self.cameras, camera, Json::eq)))
            .with("extensions", extensions)
            .with_extra("sinew", (node.kind == NodeKind::Helper).then(|| json!({"helper": true})))
    }

    /// Parents some top-level nodes to a new root.
    fn join_roots(&mut self, joined: &[NodeId], scene: &Scene) {
        if joined.is_empty() {
            return;
        }
        let name = scene.unused_node_name("SkeletonRoot");
        let root =
            self.node(&Node::default().with_name(name).with_kind(NodeKind::Helper), &[]).with("children", joined);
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

fn write_skin(scene: &Scene, skin: &Skin, buffer: &mut dyn Store) -> Json {
    let matrices = buffer.matrices(bytemuck::cast_slice::<Mat4, f32>(&skin.mesh_to_joint));
    // Blender guesses the bind pose from this. Joints with no ancestor in common get the root that is added next.
    let skeleton = common_ancestor(scene, &skin.joints).unwrap_or(scene.nodes.len());
    let object = Object::named(&skin.name, &None).with("joints", skin.joints.clone());
    object.with("inverseBindMatrices", matrices).with("skeleton", skeleton).into()
}

/// The lowest node that is, or is above, each of some nodes.
fn common_ancestor(scene: &Scene, nodes: &[NodeId]) -> Option<NodeId> {
    let mut meeting_of = vec![None; scene.nodes.len()];
    scene.lineage(*nodes.first()?).for_each(|node| meeting_of[node] = Some(node));
    // Parents come first, so the highest meeting point has the lowest number.
    let meetings = nodes.iter().map(|&node| {
        let meeting = scene.lineage(node).find_map(|it| meeting_of[it])?;
        // The next joint of a long chain stops here.
        Some(*meeting_of[node].insert(meeting))
    });
    meetings.min().flatten()
}
