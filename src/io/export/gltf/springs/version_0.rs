//! VRM 0.x's `secondaryAnimation`, in which all below a spring's roots swings alike, and every collider is a sphere.

use glam::Vec3;
use rustc_hash::FxHashSet;
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::springs::{Carried, Collider, ColliderGroup, Spring, SpringJoint, Tail};
use sinew_core::model::{Json, Scene};
use sinew_formats::springs::Shape;

use super::{Writer, number, settings_fields};
use crate::export::gltf::push;

/// In radii: how far apart the spheres are that stand in for a capsule. The dips between them are 13% of a radius.
const SPHERE_SPACING: f32 = 1.0;
/// The most gaps between those spheres, since a player tests each sphere against each joint.
const MAX_SPHERE_GAPS: f32 = 12.0;

pub(super) fn write(writer: &mut Writer) -> Carried {
    let (scene, all) = (writer.scene, &writer.scene.springs);
    let scales: Vec<_> = scene.node_to_world(&scene.rest_pose()).into_iter().map(|it| mean_scale(it) as f32).collect();
    let (mut groups, mut springs) = (Vec::new(), Vec::new());
    let new_groups: Vec<_> = all.groups.iter().map(|it| split_by_node(writer, it, &scales, &mut groups)).collect();
    for spring in &all.springs {
        let own_groups: Vec<_> = spring.groups.iter().flat_map(|&group| &new_groups[group]).collect();
        for alike in roots(scene, spring).chunk_by(|a, b| a.settings == b.settings) {
            let mut fields = settings_fields(alike[0].settings, "stiffiness", vector);
            fields["comment"] = spring.name.clone().into();
            fields["center"] = spring.center.map_or(json!(-1), Json::from);
            fields["bones"] = alike.iter().map(|root| root.node).collect();
            fields["colliderGroups"] = json!(own_groups);
            springs.push(writer.object(fields, &spring.carried));
        }
        for joint in &spring.joints {
            match joint.tail {
                Tail::Node(tail) if scene.nodes[tail].parent == Some(joint.node) => writer.put_first(joint.node, tail),
                Tail::Offset(offset) => _ = writer.add_end_node(joint.node, offset),
                _ => {}
            }
        }
    }
    warn_of_differences(writer);
    [("boneGroups".to_owned(), springs.into()), ("colliderGroups".to_owned(), groups.into())].into_iter().collect()
}

fn roots<'a>(scene: &Scene, spring: &'a Spring) -> Vec<&'a SpringJoint> {
    let swinging = FxHashSet::from_iter(spring.swinging());
    let is_top = |joint: &SpringJoint| !scene.ancestors(joint.node).any(|above| swinging.contains(&above));
    spring.joints.iter().filter(|joint| joint.tail != Tail::None && is_top(joint)).collect()
}

/// Adds a group for each run of colliders on one node, and returns their indices. `scales` are the nodes' in the world.
fn split_by_node(writer: &mut Writer, group: &ColliderGroup, scales: &[f32], written: &mut Vec<Json>) -> Vec<usize> {
    let colliders: Vec<_> = group.colliders.iter().map(|&it| &writer.scene.springs.colliders[it]).collect();
    let runs = colliders.chunk_by(|a, b| a.node == b.node).map(|run| {
        let spheres = run.iter().flat_map(|it| spheres(it, scales[it.node]).map(move |sphere| (sphere, &it.carried)));
        let spheres: Vec<_> = spheres.map(|(sphere, carried)| writer.object(sphere, carried)).collect();
        push(written, writer.object(json!({"node": run[0].node, "colliders": spheres}), &group.carried))
    });
    runs.collect()
}

fn spheres(collider: &Collider, scale: f32) -> impl Iterator<Item = Json> {
    let solid = collider.fallback.unwrap_or(collider.shape).as_capsule().filter(|&(.., inside)| !inside);
    solid.into_iter().flat_map(move |([start, end], radius, _)| {
        let gaps = (start.distance(end) * scale / (radius * SPHERE_SPACING)).ceil().clamp(0.0, MAX_SPHERE_GAPS) as u8;
        let centers = (0..=gaps).map(move |index| start.lerp(end, f32::from(index) / f32::from(gaps.max(1))));
        centers.map(move |center| json!({"offset": vector(center), "radius": number(radius)}))
    })
}

fn warn_of_differences(writer: &mut Writer) {
    let (scene, all) = (writer.scene, &writer.scene.springs);
    let is_graded = |spring: &&Spring| {
        let mut pairs = spring.joints.windows(2).filter(|it| it[0].tail == Tail::Node(it[1].node));
        pairs.any(|pair| pair[1].tail != Tail::None && pair[0].settings != pair[1].settings)
    };
    let graded = all.springs.iter().filter(is_graded);
    writer
        .approximated("VRM 0.x gives a whole chain one stiffness, drag and radius, so the first joint's go to", graded);

    let mut is_swung = vec![false; scene.nodes.len()];
    all.springs.iter().flat_map(Spring::swinging).for_each(|node| is_swung[node] = true);
    let (mut added, moves_something) = (Vec::new(), scene.nodes_that_move_vertices());
    for (id, node) in scene.nodes.iter().enumerate() {
        if node.parent.is_some_and(|parent| is_swung[parent]) && !std::mem::replace(&mut is_swung[id], true) {
            added.extend(moves_something[id].then(|| scene.node_label(id)));
        }
    }
    let on_nodes = |is_wanted: fn(Shape) -> bool| -> Vec<_> {
        all.colliders.iter().filter(|it| is_wanted(it.shape)).map(|it| scene.node_label(it.node)).collect()
    };
    let differences = [
        ("VRM 0.x swings all that is below a spring, which adds", added),
        (
            "VRM 0.x has no capsule colliders, so rows of spheres stand in for those on",
            on_nodes(|shape| matches!(shape, Shape::Capsule { inside: false, .. })),
        ),
        (
            "VRM 0.x has no planes or hollow colliders, so the springs lose those on",
            on_nodes(|shape| shape.as_capsule().is_none_or(|(.., inside)| inside)),
        ),
    ];
    for (how, names) in differences.into_iter().filter(|(_, names)| !names.is_empty()) {
        writer.warnings.push(Diagnostic::new("springs-approximated", format!("{how} {}", listed(names))));
    }
}

/// In Unity's left-handed axes.
fn vector(value: Vec3) -> Json {
    json!({"x": number(value.x), "y": number(value.y), "z": number(0.0 - value.z)})
}
