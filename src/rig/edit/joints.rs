//! Removes unused joints, meshes and namespaces.

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Avatar, NodeKind, Scene};
use sinew_formats::names::without_namespace;

/// Removes the bones that have no weights and hold nothing, and returns their names.
///
/// A scene with no weights at all is a file of clips, in which the bones in use are those that move.
pub(super) fn remove_unused(scene: &mut Scene) -> Vec<String> {
    let (weighted, is_bone) = (scene.weighted_vertex_counts(), scene.bone_mask());
    let mut keep: Vec<_> = (scene.nodes.iter().enumerate())
        .map(|(id, node)| {
            let holds_something = node.mesh.is_some() || node.camera.is_some() || node.light.is_some();
            weighted[id] > 0
                || holds_something
                || node.role.is_some()
                || (!is_bone[id] && node.kind != NodeKind::Helper)
        })
        .collect();
    if weighted.iter().all(|&count| count == 0) {
        scene.clips.iter().flat_map(|clip| &clip.tracks).for_each(|track| keep[track.node] = true);
    }
    scene.avatar.iter_mut().flat_map(Avatar::nodes_mut).for_each(|node| keep[*node] = true);
    scene.springs.nodes().for_each(|node| keep[node] = true);
    scene.mark_ancestors(&mut keep);
    let removed =
        scene.nodes.iter().zip(&keep).filter(|(_, keep)| !**keep).map(|(node, _)| node.name.clone()).collect();
    scene.retain_nodes_and_joints(&keep);
    removed
}

/// The skins stay, since they hold the bind pose.
pub(super) fn drop_meshes(scene: &mut Scene) {
    // VRM avatar data is invalid without its meshes. A file of VRM animation never had any, and keeps its data.
    scene.avatar.take_if(|_| !scene.meshes.is_empty());
    let mesh_nodes: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).collect();
    scene.remove_meshes(&mesh_nodes);
}

/// Names that would come to clash keep their namespaces.
pub(super) fn strip_namespaces(scene: &mut Scene) -> Option<Diagnostic> {
    let bare = |name: &str| without_namespace(name).to_owned();
    let mut uses = FxHashMap::<String, usize>::default();
    scene.nodes.iter().for_each(|node| *uses.entry(bare(&node.name)).or_default() += 1);
    let mut clashing = Vec::new();
    for node in &mut scene.nodes {
        match bare(&node.name) {
            name if uses[&name] == 1 || name == node.name => node.name = name,
            _ => clashing.push(node.name.clone()),
        }
    }
    (!clashing.is_empty()).then(|| {
        let message = format!("these keep their namespaces, as their names would clash: {}", listed(clashing));
        Diagnostic::new("namespace-kept", message)
    })
}
