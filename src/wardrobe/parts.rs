//! Picking a part out of a file, hanging a prop on a bone, and taking parts off again.

use glam::{DAffine3, DVec3};
use serde::Deserialize;

use crate::Length;
use crate::diagnostic::{Error, Result, did_you_mean};
use crate::geometry::euler::from_xyz_degrees;
use crate::model::{Node, NodeId, Scene, Transform};

/// Where a prop's origin goes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Socket {
    /// The bone that carries it.
    pub bone: String,
    /// From the bone's origin, along its axes.
    #[serde(default)]
    pub offset: [Length; 3],
    /// Degrees about the bone's x, y and z, in that order.
    #[serde(default)]
    pub turn: [f64; 3],
}

/// Keeps the meshes on the nodes of these names, and the skeleton. With no names, keeps them all.
pub fn keep_meshes(scene: &mut Scene, names: &[String]) -> Result<()> {
    let parts: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).collect();
    let choices = parts.iter().map(|&node| scene.nodes[node].name.as_str());
    if let Some(unknown) = names.iter().find(|name| choices.clone().all(|choice| choice != *name)) {
        return Err(Error::new("unknown-mesh", format!("there is no mesh `{unknown}`"))
            .help(did_you_mean(unknown, choices))
            .in_source_of(scene));
    }
    for node in parts {
        if !names.is_empty() && !names.contains(&scene.nodes[node].name) {
            scene.clear_mesh(node);
        }
    }
    Ok(())
}

/// Hangs every mesh of `prop` on a bone of `body`, rigidly, and returns the new nodes.
///
/// A mesh that hangs on a bone in its own file keeps its place on that bone. Any other keeps its place round the file's origin.
pub fn attach(body: &mut Scene, prop: &Scene, socket: &Socket) -> Result<Vec<NodeId>> {
    let bone = body.require_node(&socket.bone)?;
    let socket_to_bone =
        DAffine3::from_rotation_translation(from_xyz_degrees(socket.turn), socket.offset.map(Length::metres).into());
    let socket_to_bone = without_scale_of(body.node_to_world(&body.rest_pose())[bone]) * socket_to_bone;
    let (node_to_world, is_bone, first) = (prop.node_to_world(&prop.rest_pose()), prop.bone_mask(), body.nodes.len());
    for (id, mesh, skin) in prop.mesh_instances() {
        let holder =
            prop.ancestors(id).find(|&above| is_bone[above]).filter(|_| skin.is_none()).map(|bone| node_to_world[bone]);
        let world_to_socket =
            holder.map_or(DAffine3::IDENTITY, |to_world| (to_world * without_scale_of(to_world)).inverse());
        let mut mesh = mesh.clone();
        mesh.transform(world_to_socket * skin.map_or(node_to_world[id], |skin| skin.mesh_to_world_at_bind));
        mesh.primitives.iter_mut().for_each(|primitive| primitive.influences = Default::default());
        let mesh = Some(body.adopt_mesh(mesh, prop));
        body.nodes.push(Node {
            mesh,
            ..Node::new(&prop.nodes[id].name, Some(bone), Transform::from_daffine(socket_to_bone))
        });
    }
    if body.nodes.len() == first {
        return Err(Error::new("outfit-has-no-mesh", "the prop has no mesh")
            .help("name a file that has one")
            .in_source_of(prop));
    }
    body.sources.extend_from_slice(&prop.sources);
    Ok((first..body.nodes.len()).collect())
}

/// Undoes a bone's size, so that lengths on it are metres even under an armature in centimetres.
fn without_scale_of(bone_to_world: DAffine3) -> DAffine3 {
    DAffine3::from_scale(DVec3::splat(bone_to_world.matrix3.determinant().abs().cbrt().recip()))
}

/// Removes some mesh nodes, and the bones from `first_added` on that nothing else needs. Returns each old node's new number.
pub fn take_off(scene: &mut Scene, parts: &[NodeId], first_added: NodeId) -> Vec<Option<NodeId>> {
    parts.iter().for_each(|&part| scene.clear_mesh(part));
    let weighted = scene.weighted_vertex_counts();
    let mut keep: Vec<_> = scene
        .nodes
        .iter()
        .enumerate()
        .map(|(id, n)| id < first_added || n.mesh.is_some() || weighted[id] > 0)
        .collect();
    scene.mark_ancestors(&mut keep);
    // A grafted chain stays whole, out to its weightless tip.
    for (id, node) in scene.nodes.iter().enumerate().skip(first_added) {
        keep[id] |= !parts.contains(&id) && node.parent.is_some_and(|parent| parent >= first_added && keep[parent]);
    }
    let new_id = scene.retain_nodes_and_joints(&keep);
    scene.drop_unused_resources();
    new_id
}
