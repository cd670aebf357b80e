//! An outfit's `VRMC_node_constraint`s, on its grafts.

use glam::Quat;
use sinew_core::model::{Avatar, AvatarReference, NodeId, Scene, Transform};

use super::{Losses, NodeMap, Version};

/// In radians, about 10°. Bone axes that differ by less are those of one rig in another build or pose.
const MAX_AXIS_ANGLE: f32 = 0.17;

pub(super) fn carry(dressed: &mut Scene, own: &Avatar, map: &NodeMap, losses: &mut Losses) {
    let mut avatar = dressed.avatar.as_mut().filter(|avatar| Version::of(avatar) == Some(Version::V1));
    let mut lost = Vec::<(&str, String)>::new();
    for (index, entry) in own.data["nodes"].as_array().into_iter().flatten().enumerate() {
        let Some(AvatarReference::Node(node)) = own.reference_at(&format!("/nodes/{index}/node")) else { continue };
        let has_one = |avatar: &&mut Avatar| map.target_of[node].is_some_and(|target| is_constrained(avatar, target));
        if !map.is_in_use[node] || avatar.as_ref().is_some_and(has_one) {
            continue;
        }
        let prefix = format!("/nodes/{index}/");
        let source = own.references.iter().find_map(|(pointer, reference)| match *reference {
            AvatarReference::Node(source) if pointer.ends_with("/source") => {
                Some((pointer.strip_prefix(&prefix)?, source))
            }
            _ => None,
        });
        let placed = source.and_then(|(below, source)| Some((below, source, map.target_of[source]?)));
        let why = match (&mut avatar, map.graft_of[node], placed) {
            (None, ..) => "only a VRM 1.0 body can hold constraints",
            (_, None, _) => "only bones that are grafted on can bring constraints",
            (_, _, None) => "the bone that each follows is not on the body; give it a weight, so that it is grafted on",
            (_, _, Some((below, source, _)))
                if !below.ends_with("/aim/source") && !has_same_axes(map, [node, source]) =>
            {
                "they copy rotations in local axes, and the body's bones have other axes than the outfit's"
            }
            (Some(avatar), Some(graft), Some((below, _, target))) => {
                let references = [("node", AvatarReference::Node(graft)), (below, AvatarReference::Node(target))];
                avatar.push_entry("/nodes", entry.clone(), &references);
                continue;
            }
        };
        lost.push((why, map.outfit.node_label(node)));
    }
    for alike in lost.chunk_by(|a, b| a.0 == b.0) {
        losses.note("node constraints on", alike.iter().map(|(_, name)| name.clone()), alike[0].0);
    }
}

fn is_constrained(avatar: &Avatar, node: NodeId) -> bool {
    let mut own = avatar.references.iter().filter(|(_, reference)| *reference == AvatarReference::Node(node));
    own.any(|(pointer, _)| pointer.starts_with("/nodes/") && pointer.ends_with("/node"))
}

/// Whether some outfit nodes and their parents are rotated as their counterparts are.
fn has_same_axes(map: &NodeMap, nodes: [NodeId; 2]) -> bool {
    let with_parents = nodes.into_iter().flat_map(|node| map.outfit.lineage(node).take(2));
    with_parents.filter_map(|node| map.host_of(node)).all(|(_, node_to_host)| {
        Transform::from_daffine(node_to_host).rotation.angle_between(Quat::IDENTITY) < MAX_AXIS_ANGLE
    })
}
