//! Slimming the hierarchy and its names.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, listed};
use crate::model::{Avatar, NodeKind, Property, Scene};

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
    scene.mark_ancestors(&mut keep);
    let removed =
        scene.nodes.iter().zip(&keep).filter(|(_, keep)| !**keep).map(|(node, _)| node.name.clone()).collect();
    shrink_skins(scene, &keep);
    scene.retain_nodes(&keep);
    removed
}

/// Takes the joints that are going out of every skin, and renumbers the weights.
fn shrink_skins(scene: &mut Scene, keep: &[bool]) {
    let old_meshes = std::mem::take(&mut scene.meshes);
    let mut copies = FxHashMap::default();
    for node in &mut scene.nodes {
        let Some(old) = node.mesh else { continue };
        // Two skins number their joints differently, so a mesh that both deform becomes two.
        node.mesh = Some(*copies.entry((old, node.skin)).or_insert_with(|| {
            let mut mesh = old_meshes[old].clone();
            if let Some(skin) = node.skin {
                let kept_before = scene.skins[skin]
                    .joints
                    .iter()
                    .scan(0, |kept, &joint| Some(std::mem::replace(kept, *kept + u32::from(keep[joint]))));
                let new_slot: Vec<_> = kept_before.collect();
                let influences = mesh.primitives.iter_mut().flat_map(|primitive| &mut primitive.influences.entries);
                influences.for_each(|influence| influence.joint = new_slot[influence.joint as usize]);
            }
            scene.meshes.push(mesh);
            scene.meshes.len() - 1
        }));
    }
    for skin in scene.skins.iter_mut().filter(|skin| skin.joints.iter().any(|&joint| keep[joint])) {
        (skin.joints, skin.mesh_to_joint) = skin
            .joints
            .iter()
            .copied()
            .zip(skin.mesh_to_joint.iter().copied())
            .filter(|&(joint, _)| keep[joint])
            .unzip();
    }
}

/// A node that only showed a mesh goes with it. The skins stay, since they hold the bind pose.
pub(super) fn drop_meshes(scene: &mut Scene) {
    let mut keep: Vec<_> = scene.nodes.iter().map(|node| node.mesh.is_none() || node.kind == NodeKind::Bone).collect();
    scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| keep[joint] = true);
    scene.mark_ancestors(&mut keep);
    for node in &mut scene.nodes {
        (node.mesh, node.skin, node.morph_weights, node.covers) = Default::default();
    }
    for clip in &mut scene.clips {
        clip.tracks.retain(|track| track.property != Property::MorphWeights);
    }
    scene.avatar.take_if(|_| !scene.meshes.is_empty());
    scene.retain_nodes(&keep);
    scene.drop_unused_resources();
}

/// Names that would come to clash keep their namespaces.
pub(super) fn strip_namespaces(scene: &mut Scene) -> Option<Diagnostic> {
    let bare = |name: &str| name.rsplit([':', '|']).find(|part| !part.is_empty()).unwrap_or(name).to_owned();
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
