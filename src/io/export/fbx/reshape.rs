//! Changes a scene's hierarchy to one that FBX readers take, with every vertex where it was.

use std::borrow::Cow;

use glam::{DMat3, DQuat};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Node, NodeId, NodeKind, Property, Scene, Transform};
use sinew_core::numbering::Numbering;

use super::dialect::Dialect;

pub(super) fn apply(scene: &mut Cow<Scene>, dialect: &Dialect, warnings: &mut Vec<Diagnostic>) {
    if !scene.source_space.keeps_root_scale && !scene.root_scales().is_empty() {
        scene.to_mut().fold_root_scales();
    }
    take_meshes_off_joints(scene);
    if dialect.file_to_scene_axes != DMat3::IDENTITY {
        scene.to_mut().rotate(DQuat::from_mat3(&dialect.file_to_scene_axes.transpose()));
    }
    if dialect.needs_one_root {
        warnings.extend(join_roots(scene));
    }
}

/// An FBX node is a bone or a mesh, and never both.
fn take_meshes_off_joints(scene: &mut Cow<Scene>) {
    let mut is_bone = scene.bone_mask();
    scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| is_bone[joint] = true);
    let mut is_above_bone = vec![false; is_bone.len()];
    (0..is_bone.len())
        .filter(|&id| is_bone[id])
        .filter_map(|id| scene.nodes[id].parent)
        .for_each(|parent| is_above_bone[parent] = true);
    let joints: Vec<_> =
        (0..is_bone.len()).filter(|&id| (is_bone[id] || is_above_bone[id]) && scene.nodes[id].mesh.is_some()).collect();
    if joints.is_empty() {
        return;
    }
    let scene = scene.to_mut();
    let mut names = Numbering::after(scene.nodes.iter().map(|node| node.name.clone()));
    let mut holder_of: Vec<_> = (0..scene.nodes.len()).collect();
    for joint in joints {
        let name = names.claim(&format!("{}_mesh", scene.nodes[joint].name), str::to_owned);
        holder_of[joint] = scene.nodes.len();
        let own = &mut scene.nodes[joint];
        if is_bone[joint] {
            own.kind = NodeKind::Bone;
        }
        // Readers move a skinned mesh with a bone that it hangs on, and then skin it too.
        let mut holder = Node::new(name, Some(joint).filter(|_| own.skin.is_none()), Transform::IDENTITY);
        (holder.mesh, holder.skin, holder.morph_weights) =
            (own.mesh.take(), own.skin.take(), std::mem::take(&mut own.morph_weights));
        scene.nodes.push(holder);
    }
    let tracks = scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    tracks.filter(|track| track.property == Property::MorphWeights).for_each(|it| it.node = holder_of[it.node]);
}

fn join_roots(scene: &mut Cow<Scene>) -> Option<Diagnostic> {
    let is_bone = scene.bone_mask();
    let tops = (0..is_bone.len()).filter(|&id| is_bone[id] && !scene.ancestors(id).any(|above| is_bone[above]));
    let tops: Vec<NodeId> = tops.collect();
    tops.get(1)?;
    let (scene, name) = (scene.to_mut(), "root");
    let (root, name) = (scene.nodes.len(), scene.unused_node_name(name));
    let parents: Vec<_> = tops.iter().map(|&top| scene.nodes[top].parent).collect();
    // Bones with one parent get their root under it. Otherwise it goes above all that leads to them.
    let shared = parents[0].filter(|_| parents.iter().all(|&it| it == parents[0]));
    let joined: Vec<_> =
        tops.iter().filter_map(|&top| if shared.is_some() { Some(top) } else { scene.lineage(top).last() }).collect();
    joined.into_iter().for_each(|node| scene.nodes[node].parent = Some(root));
    scene.nodes.push(Node::new(&name, shared, Transform::IDENTITY).with_kind(NodeKind::Bone));
    scene.sort_parents_first().ok()?;
    Some(Diagnostic::new(
        "root-added",
        format!("the skeleton has {} top bones, which get the parent `{name}`", tops.len()),
    ))
}
