//! What the options say about single joints: their own bounds, and sockets.

use glam::{DAffine3, DVec3};
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::model::{NodeId, Scene, Transform};
use sinew_formats::rig;
use sinew_rig::matching::find_roles;

use super::layout::Layout;
use super::options::{JointLength, Socket};

/// In metres, for each joint: that of its nearest ancestor that has one of its own, or else `usual`.
pub(super) fn lengths(layout: &Layout, usual: Length, own: &[JointLength]) -> Result<Vec<f64>> {
    let mut given = vec![None; layout.nodes.len()];
    for JointLength { joint, length } in own {
        let outside = || {
            Error::new("unknown-joint", format!("`{joint}` is not part of the rig")).about(joint).help("name a bone")
        };
        given[layout.joints[node_called(layout.scene, joint)?].ok_or_else(outside)?] = Some(length.metres());
    }
    let mut lengths = Vec::new();
    for (joint, given) in layout.rig.joints().iter().zip(given) {
        lengths.push(given.unwrap_or_else(|| joint.parent.map_or(usual.metres(), |parent| lengths[parent])));
    }
    Ok(lengths)
}

/// Each socket with the node that it marks. A later one replaces an earlier of the same name.
pub(super) fn sockets(layout: &Layout, wanted: &[Socket]) -> Result<Vec<(NodeId, rig::Socket)>> {
    let is_last = |&(index, it): &(usize, &Socket)| wanted[index + 1..].iter().all(|later| later.name != it.name);
    wanted.iter().enumerate().filter(is_last).map(|(_, wanted)| socket(layout, wanted)).collect()
}

/// Hangs a socket on the nearest joint at or above its node.
fn socket(layout: &Layout, wanted: &Socket) -> Result<(NodeId, rig::Socket)> {
    let (scene, node) = (layout.scene, node_called(layout.scene, &wanted.node)?);
    let Some((holder, joint)) = scene.lineage(node).find_map(|up| Some((up, layout.joints[up]?))) else {
        return Err(Error::new("unknown-joint", format!("`{}` does not hang on any joint of the rig", wanted.node))
            .about(&wanted.node)
            .help("make it the child of a bone"));
    };
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    // A prop keeps its own size on a joint that the rest pose scales.
    let size = Transform::from_daffine(node_to_world[node]).scale.as_dvec3().abs();
    let unscale = DAffine3::from_scale(DVec3::select(size.cmpgt(DVec3::splat(1e-9)), size.recip(), DVec3::ONE));
    let offset = DAffine3::from_rotation_translation(wanted.rotation.as_dquat(), wanted.offset.as_dvec3());
    let below = scene.lineage(node).take_while(|&up| up != holder);
    let socket_to_joint = below.fold(unscale * offset, |matrix, up| scene.nodes[up].rest.to_daffine() * matrix);

    let mut socket = rig::Socket::default();
    (socket.name, socket.joint) = (wanted.name.clone(), joint);
    socket.socket_to_joint = Transform::from_daffine(socket_to_joint);
    Ok((node, socket))
}

/// The node of that name, or else the one with that humanoid role.
fn node_called(scene: &Scene, name: &str) -> Result<NodeId> {
    scene.node_named(name).or_else(|| find_roles(scene).get(&name.parse().ok()?).copied()).ok_or_else(|| {
        Error::new("unknown-joint", format!("there is no node named `{name}`"))
            .about(name)
            .help(did_you_mean(name, scene.nodes.iter().map(|node| &*node.name)))
    })
}
