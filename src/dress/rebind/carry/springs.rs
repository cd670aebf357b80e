//! An outfit's springs, on its grafts, and their colliders, on whichever bones they lay on.

use glam::{DAffine3, Quat};
use rustc_hash::FxHashSet;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::springs::{Spring, Tail};
use sinew_core::model::{NodeId, Scene};

use super::{Losses, NodeMap};

pub(super) fn carry(dressed: &mut Scene, map: &NodeMap, losses: &mut Losses) {
    let (outfit, mut all) = (map.outfit, map.outfit.springs.clone());
    let [_, is_named] = all.in_use();
    let unnamed = all.colliders.iter().zip(is_named).filter(|(_, is_named)| !is_named);
    losses.note("colliders on", unnamed.map(|(it, _)| outfit.node_label(it.node)), "no spring collides with them");

    // The body's springs come first, and then those of the first outfit that has a graft.
    let swinging = FxHashSet::from_iter(dressed.springs.springs.iter().flat_map(Spring::swinging));
    let is_taken = |node: NodeId| map.target_of[node].is_some_and(|target| swinging.contains(&target));
    let lost = all.springs.iter().flat_map(Spring::swinging);
    let lost = lost.filter(|&node| map.is_in_use[node] && map.graft_of[node].is_none() && !is_taken(node));
    let help = "only bones that are grafted on can bring springs: not the body's own, folded ones, or a prop's";
    losses.note("springs on", lost.map(|node| outfit.node_label(node)), help);

    let node_to_world = outfit.node_to_world(&outfit.rest_pose());
    let world_to_body = |node: NodeId| map.node_to_body[node] * node_to_world[node].inverse();
    all.retain(|spring| {
        spring.joints.retain(|joint| map.graft_of[joint.node].is_some() && !is_taken(joint.node));
        let Some(first) = spring.swinging().next() else { return false };
        let top = outfit.lineage(first).filter(|&node| map.target_of[node].is_some()).last().unwrap_or(first);
        spring.scale_settings(size_factor(world_to_body(first)));
        onto_grafts(spring, map, yaw_of(world_to_body(top)));
        true
    });

    let [is_used_group, mut is_kept] = all.in_use();
    let mut homeless = Vec::new();
    for (collider, is_kept) in all.colliders.iter_mut().zip(&mut is_kept).filter(|(_, is_kept)| **is_kept) {
        let Some((host, node_to_host)) = map.host_of(collider.node) else {
            homeless.push(outfit.node_label(collider.node));
            *is_kept = false;
            continue;
        };
        collider.transform(node_to_host.as_affine3a(), size_factor(world_to_body(collider.node)));
        collider.node = host;
    }
    losses.note("colliders on", homeless, "they are under no bone that the body has");
    all.retain_colliders(&is_kept);
    let filled = all.groups.iter().zip(is_used_group).map(|(group, is_used)| is_used && !group.colliders.is_empty());
    all.retain_groups(&filled.collect::<Vec<_>>());
    dressed.springs.append(all);
}

fn onto_grafts(spring: &mut Spring, map: &NodeMap, yaw: Quat) {
    for joint in &mut spring.joints {
        joint.settings.gravity_direction = yaw * joint.settings.gravity_direction;
        let follows_nodes = match joint.tail {
            Tail::Node(tail) => map.graft_of[tail].is_some(),
            other => other == Tail::Leaf,
        };
        if let Some((offset, (_, node_to_graft))) = map.outfit.tail_offset(joint).zip(map.host_of(joint.node))
            && !follows_nodes
        {
            joint.tail = Tail::Offset(node_to_graft.transform_point3(offset.as_dvec3()).as_vec3());
        }
    }
    let center = spring.center.map(|center| map.host_of(center).map(|(host, _)| host));
    // A center above every shared bone is the character's root, whichever node that is on the body.
    let root = spring.swinging().next().and_then(|it| map.outfit.lineage(it).filter_map(|it| map.target_of[it]).last());
    spring.renumber(&|node| map.graft_of[node]);
    spring.center = center.and_then(|host| host.or(root));
}

fn size_factor(world_to_body: DAffine3) -> f32 {
    Some(mean_scale(world_to_body) as f32).filter(|factor| factor.is_normal()).unwrap_or(1.0)
}

/// Gravity stays upright, but a sideways pull turns with an outfit that faced another way.
fn yaw_of(world_to_body: DAffine3) -> Quat {
    let forward = world_to_body.matrix3.z_axis;
    Quat::from_rotation_y(Some(forward.x.atan2(forward.z) as f32).filter(|yaw| yaw.is_finite()).unwrap_or(0.0))
}
