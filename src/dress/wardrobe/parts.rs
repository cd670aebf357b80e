//! Positioning a part, and taking parts off again.

use glam::{DAffine3, DVec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, listed};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Node, NodeId, Scene, Transform};

/// Applies a transform to all that a scene holds.
#[doc(hidden)]
pub fn transform_scene(scene: &mut Scene, old_to_new: DAffine3) {
    for node in scene.nodes.iter_mut().filter(|node| node.parent.is_none()) {
        node.rest = Transform::from_daffine(old_to_new * node.rest.to_daffine());
    }
    scene.skins.iter_mut().for_each(|skin| skin.mesh_to_world_at_bind = old_to_new * skin.mesh_to_world_at_bind);
}

/// Parents every mesh of `prop` to a bone of `body`, rigidly, and returns the new nodes.
///
/// A mesh under a bone in its own file keeps its offset from that bone, and any other its offset from the file's
/// origin. `prop_to_bone` then moves it, in metres.
#[doc(hidden)]
pub fn attach(body: &mut Scene, prop: &Scene, bone: &str, prop_to_bone: DAffine3) -> Result<Warned<Vec<NodeId>>> {
    let bone = body.require_node(bone)?;
    let rest = Transform::from_daffine(without_scale_of(body.node_to_world(&body.rest_pose())[bone]) * prop_to_bone);
    let (node_to_world, is_bone, first) = (prop.node_to_world(&prop.rest_pose()), prop.bone_mask(), body.nodes.len());
    for (id, mesh, skin) in prop.mesh_instances() {
        let parent_bone_to_world =
            prop.ancestors(id).find(|&above| is_bone[above]).filter(|_| skin.is_none()).map(|bone| node_to_world[bone]);
        let world_to_prop = parent_bone_to_world
            .map_or(DAffine3::IDENTITY, |to_world| (to_world * without_scale_of(to_world)).inverse());
        let mut mesh = mesh.clone();
        mesh.transform(world_to_prop * skin.map_or(node_to_world[id], |skin| skin.mesh_to_world_at_bind));
        mesh.primitives.iter_mut().for_each(|primitive| primitive.influences = Default::default());
        let mesh = Some(body.adopt_mesh(mesh, prop));
        let Node { name, morph_weights, extras, .. } = prop.nodes[id].clone();
        body.nodes.push(
            Node::new(name, Some(bone), rest).with_mesh(mesh).with_morph_weights(morph_weights).with_extras(extras),
        );
    }
    if body.nodes.len() == first {
        return Err(Error::new("outfit-has-no-mesh", "the prop has no mesh")
            .help("name a file that has one")
            .in_source_of(prop));
    }
    body.sources.extend_from_slice(&prop.sources);
    body.validate().map_err(|error| error.in_source_of(prop))?;
    let clips: Vec<_> = prop.clips.iter().filter(|clip| !clip.tracks.is_empty()).map(|clip| &clip.name).collect();
    let message = format!("a prop is rigid, so its motion in {} is left out", listed(&clips));
    let mut warnings = crate::rebind::carry::without_bones(body, prop);
    warnings.extend((!clips.is_empty()).then(|| Diagnostic::new("outfit-clips-dropped", message)));
    Ok(Warned { value: (first..body.nodes.len()).collect(), warnings })
}

/// Undoes a bone's scale, so that lengths on it are metres even under an armature in centimetres.
fn without_scale_of(bone_to_world: DAffine3) -> DAffine3 {
    DAffine3::from_scale(DVec3::splat(mean_scale(bone_to_world).recip()))
}

/// Removes the wearables that are not worn, and the grafted bones that only they needed. Returns each old node's new
/// number.
///
/// `owners` has the wearable that each node came with. The body's own nodes have `None`, or are past its end.
#[doc(hidden)]
pub fn take_off(scene: &mut Scene, owners: &[Option<usize>], is_worn: &dyn Fn(usize) -> bool) -> Vec<Option<NodeId>> {
    let owner = |node: NodeId| owners.get(node).copied().flatten();
    let mesh_nodes = scene.mesh_instances().map(|(node, ..)| node);
    let unworn: Vec<_> = mesh_nodes.filter(|&node| owner(node).is_some_and(|owner| !is_worn(owner))).collect();
    unworn.iter().for_each(|&part| scene.clear_mesh(part));
    scene.unbind_unused_materials();
    let weighted = scene.weighted_vertex_counts();
    let is_needed = |id: NodeId| owner(id).is_none() || scene.nodes[id].mesh.is_some() || weighted[id] > 0;
    let mut keep: Vec<_> = (0..scene.nodes.len()).map(is_needed).collect();
    scene.mark_ancestors(&mut keep);
    // A grafted chain stays whole, out to its weightless tip.
    for (id, node) in scene.nodes.iter().enumerate().filter(|(id, _)| !unworn.contains(id)) {
        keep[id] |= node.parent.is_some_and(|parent| owner(parent).is_some() && keep[parent]);
    }
    let new_ids = scene.retain_nodes_and_joints(&keep);
    scene.drop_unused_resources();
    new_ids
}
