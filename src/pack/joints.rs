//! Resolves the per-joint options: error bounds, shells and sockets.

use glam::{DAffine3, DVec3};
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::model::{NodeId, Scene, Transform};
use sinew_formats::rig;
use sinew_rig::matching::find_roles;

use super::layout::RigLayout;
use super::options::{JointLength, Socket};

/// A smaller scale counts as zero, and a socket does not undo it.
const MIN_SCALE: f64 = 1e-9;

/// In metres, for each joint: that of its nearest ancestor that has one of its own, or else `default`.
pub(super) fn lengths(layout: &RigLayout, default: Length, own: &[JointLength]) -> Result<Vec<f64>> {
    let mut given = vec![None; layout.nodes.len()];
    for JointLength { joint, length } in own {
        let outside = || {
            Error::new("unknown-joint", format!("`{joint}` is not part of the rig")).about(joint).help("name a bone")
        };
        given[layout.joints[find_node(layout.scene, joint)?].ok_or_else(outside)?] = Some(length.metres());
    }
    let mut lengths = Vec::new();
    for (joint, given) in layout.rig.joints().iter().zip(given) {
        lengths.push(given.unwrap_or_else(|| joint.parent.map_or(default.metres(), |parent| lengths[parent])));
    }
    Ok(lengths)
}

/// Each socket with the node that it marks. A later one replaces an earlier of the same name.
pub(super) fn sockets(layout: &RigLayout, wanted: &[Socket]) -> Result<Vec<(NodeId, rig::Socket)>> {
    let is_last = |&(index, it): &(usize, &Socket)| wanted[index + 1..].iter().all(|later| later.name != it.name);
    wanted.iter().enumerate().filter(is_last).map(|(_, wanted)| socket(layout, wanted)).collect()
}

/// Attaches a socket to the nearest joint at or above its node.
fn socket(layout: &RigLayout, wanted: &Socket) -> Result<(NodeId, rig::Socket)> {
    let (scene, node) = (layout.scene, find_node(layout.scene, &wanted.node)?);
    let Some((bound_node, joint)) = scene.lineage(node).find_map(|ancestor| Some((ancestor, layout.joints[ancestor]?)))
    else {
        return Err(Error::new("unknown-joint", format!("`{}` is not below any joint of the rig", wanted.node))
            .about(&wanted.node)
            .help("make it the child of a bone"));
    };
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    // A prop keeps its own size on a joint that the rest pose scales.
    let size = Transform::from_daffine(node_to_world[node]).scale.as_dvec3().abs();
    let unscale = DAffine3::from_scale(DVec3::select(size.cmpgt(DVec3::splat(MIN_SCALE)), size.recip(), DVec3::ONE));
    let offset = DAffine3::from_rotation_translation(wanted.rotation.as_dquat(), wanted.offset.as_dvec3());
    let below = scene.lineage(node).take_while(|&ancestor| ancestor != bound_node);
    let socket_to_joint =
        below.fold(unscale * offset, |matrix, ancestor| scene.nodes[ancestor].rest.to_daffine() * matrix);

    let mut socket = rig::Socket::default();
    (socket.name, socket.joint) = (wanted.name.clone(), joint);
    socket.socket_to_joint = Transform::from_daffine(socket_to_joint);
    Ok((node, socket))
}

/// The node of that name, or else the one with that humanoid role.
fn find_node(scene: &Scene, name: &str) -> Result<NodeId> {
    scene.node_named(name).or_else(|| find_roles(scene).get(&name.parse().ok()?).copied()).ok_or_else(|| {
        Error::new("unknown-joint", format!("there is no node named `{name}`"))
            .about(name)
            .help(did_you_mean(name, scene.nodes.iter().map(|node| &*node.name)))
    })
}
