//! The pose in which a rig is measured.

use glam::{DAffine3, DVec3, Vec4};
use sinew_core::model::{NodeId, Pose, Scene, Transform};

/// In matrix entries. A bind pose this close to the rest pose differs only by rounding, so the rest pose is kept.
const SAME_POSE_TOLERANCE: f64 = 1e-4;
/// The cosine of 60°. An up axis that is rotated further may have been swapped for another axis.
const TIPPED_OVER_COSINE: f64 = 0.5;
/// The cosine of about 2.6°. A swap lands this close to an axis, which a pose seldom does.
const ON_AXIS_COSINE: f64 = 0.999;
/// A scale that differs from 1 by more than this is a change of units.
const SAME_UNITS_TOLERANCE: f64 = 0.01;
/// A root and an armature's own bone may both be at the origin. More joints than that are not.
const MIN_PLACEHOLDERS: usize = 3;
/// Finding each tree's skin is quadratic, and even a flat skeleton has fewer trees.
const MAX_TREES: usize = 2000;

/// The bind pose where there is one, since a file's default pose is often just a frame of some clip. Also returns the
/// joints that have a bind pose and hang on none that has.
pub(super) fn reference_pose(scene: &Scene, vertex_counts: &[usize]) -> (Pose, Vec<NodeId>) {
    let mut pose = scene.rest_pose();
    let rest_to_world = scene.node_to_world(&pose);
    let mut bound = without_placeholders(scene, vertex_counts);
    let mut is_under_skin = vec![false; scene.nodes.len()];
    for (id, node) in scene.nodes.iter().enumerate() {
        is_under_skin[id] = node.parent.is_some_and(|parent| is_under_skin[parent] || bound[parent].is_some());
    }
    let tops: Vec<_> = (0..bound.len()).filter(|&id| bound[id].is_some() && !is_under_skin[id]).collect();
    // The trees of one skin were bound in one space, so the first one's change of space holds for all.
    let mut changes = vec![None; bound.len()];
    for &top in &tops {
        let own = bound[top].map(|joint_to_world| rest_to_world[top] * joint_to_world.inverse());
        let change = *changes[top].get_or_insert(own.filter(|&own| !is_same_world(own)));
        let skins = scene.skins.iter().filter(|skin| tops.len() <= MAX_TREES && skin.joints.contains(&top));
        skins.flat_map(|skin| &skin.joints).for_each(|&joint| _ = changes[joint].get_or_insert(change));
    }
    for (id, node) in scene.nodes.iter().enumerate() {
        changes[id] = node.parent.filter(|_| is_under_skin[id]).map_or(changes[id], |parent| changes[parent]);
        bound[id] =
            bound[id].map(|joint_to_world| changes[id].flatten().map_or(joint_to_world, |it| it * joint_to_world));
    }
    let bind_to_world = scene.complete_pose(&bound);
    for (id, node) in scene.nodes.iter().enumerate() {
        let Some(joint_to_world) = bound[id] else { continue };
        let parent_to_world = node.parent.map_or(DAffine3::IDENTITY, |parent| bind_to_world[parent]);
        let joint_to_parent = parent_to_world.inverse() * joint_to_world;
        if joint_to_parent.is_finite() && !joint_to_parent.abs_diff_eq(node.rest.to_daffine(), SAME_POSE_TOLERANCE) {
            pose.node_to_parent[id] = Transform::from_daffine(joint_to_parent);
        }
    }
    (pose, tops)
}

/// Each joint's world matrix at bind time. Some exporters bind every weightless joint at the origin, and so is every
/// joint of a skin whose vertices are in their joints' own spaces.
fn without_placeholders(scene: &Scene, vertex_counts: &[usize]) -> Vec<Option<DAffine3>> {
    let mut bound = scene.bound_to_world();
    for skin in &scene.skins {
        let slots = skin.joints.iter().zip(&skin.mesh_to_joint);
        let unset: Vec<_> = slots.filter(|(_, matrix)| matrix.w_axis == Vec4::W).map(|(&joint, _)| joint).collect();
        for &joint in unset.iter().filter(|_| unset.len() >= MIN_PLACEHOLDERS) {
            let is_placeholder = vertex_counts[joint] == 0 || unset.len() == skin.joints.len();
            bound[joint].take_if(|it| {
                is_placeholder
                    && it.translation.abs_diff_eq(skin.mesh_to_world_at_bind.translation, SAME_POSE_TOLERANCE)
            });
        }
    }
    bound
}

/// Inverse bind matrices may be relative to a mesh with other units or another up axis than the scene's.
fn is_same_world(bind_to_rest: DAffine3) -> bool {
    let up = bind_to_rest.transform_vector3(DVec3::Y);
    let is_axis_swap = up.y < TIPPED_OVER_COSINE && up.abs().max_element() > ON_AXIS_COSINE * up.length();
    (up.length() - 1.0).abs() < SAME_UNITS_TOLERANCE && !is_axis_swap
}
