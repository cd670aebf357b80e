//! Which nodes a viewer shows: those in a scene, at one level of detail.

use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Node, NodeId, NodeKind, Scene, Transform};

use super::extensions::LOD;
use super::schema::Document;

/// Puts each node that has lower levels of detail under a group with them. `scene` still has the file's node order.
pub(super) fn group_levels(document: &Document, scene: &mut Scene) {
    for (id, source) in document.nodes.iter().enumerate() {
        let ids = source.extensions.get(LOD).and_then(|lod| lod["ids"].as_array()).into_iter().flatten();
        let is_free = |&level: &NodeId| {
            level != id
                && level < document.nodes.len()
                && scene.nodes[level].parent.is_none_or(|it| is_holder(&scene.nodes[it]))
        };
        let levels: Vec<_> = ids.filter_map(|level| Some(level.as_u64()? as usize)).filter(is_free).collect();
        if levels.is_empty() {
            continue;
        }
        let parent = scene.nodes[id].parent;
        let is_group =
            |&parent: &NodeId| document.nodes.get(parent).is_some_and(|it| it.children == [id] && it.mesh.is_none());
        let group = parent.filter(is_group).unwrap_or_else(|| {
            let group = Node::new(format!("{}_LODs", scene.nodes[id].name), parent, Transform::IDENTITY);
            scene.nodes.push(group.with_kind(NodeKind::Helper));
            scene.nodes.len() - 1
        });
        for (level, node) in [id].into_iter().chain(levels).enumerate() {
            (scene.nodes[node].parent, scene.nodes[node].detail_level) = (Some(group), Some(level as u32));
        }
    }
}

/// Whether it may be what the exporter parents lower levels to.
fn is_holder(node: &Node) -> bool {
    node.kind == NodeKind::Helper && node.parent.is_none() && node.name.is_empty()
}

/// Removes those, once their levels are back in their groups.
pub(super) fn drop_holders(scene: &mut Scene) {
    let mut keep: Vec<_> = scene.nodes.iter().map(|node| !is_holder(node) || node.mesh.is_some()).collect();
    if keep.contains(&false) && scene.validate().is_ok() {
        scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| keep[joint] = true);
        scene.springs.nodes().for_each(|node| keep[node] = true);
        scene.mark_ancestors(&mut keep);
        scene.retain_nodes_and_joints(&keep);
    }
}

/// Removes the meshes, cameras and lights of the nodes that no scene has. `new_ids` are those of the file's nodes.
pub(super) fn drop_unlisted(document: &Document, new_ids: &[Option<NodeId>], scene: &mut Scene) -> Option<Diagnostic> {
    let mut is_shown = vec![false; scene.nodes.len()];
    let roots = document.scenes.iter().flat_map(|it| &it.nodes).filter_map(|&node| *new_ids.get(node)?);
    // A group of levels stands where the scene has its first.
    roots.for_each(|root| {
        is_shown[scene.nodes[root].parent.filter(|_| scene.nodes[root].detail_level.is_some()).unwrap_or(root)] = true
    });
    // A file with no scene is a library, all of which is meant.
    is_shown.contains(&true).then_some(())?;
    for (id, node) in scene.nodes.iter().enumerate() {
        is_shown[id] |= node.parent.is_some_and(|parent| is_shown[parent]);
    }
    let has_content = |node: &Node| node.mesh.is_some() || node.camera.is_some() || node.light.is_some();
    let unlisted: Vec<_> = (0..is_shown.len()).filter(|&id| !is_shown[id] && has_content(&scene.nodes[id])).collect();
    unlisted.first()?;
    scene.validate().ok()?;
    let message =
        format!("what is in no scene is left out: {}", listed(unlisted.iter().map(|&id| &scene.nodes[id].name)));
    unlisted.iter().for_each(|&id| (scene.nodes[id].camera, scene.nodes[id].light) = (None, None));
    scene.remove_meshes(&unlisted);
    Some(
        Diagnostic::new("node-in-no-scene", message)
            .help("viewers do not show it either; add it to a scene to keep it"),
    )
}
