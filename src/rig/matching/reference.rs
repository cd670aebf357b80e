//! The pose in which a rig is measured.

use glam::{DAffine3, DVec3};
use sinew_core::model::{Pose, Scene, Transform};

/// In matrix entries. A bind pose this close to the rest pose differs only by rounding, so the rest pose is kept.
const SAME_POSE_TOLERANCE: f64 = 1e-4;
/// The cosine of 60°. An up axis that is rotated further may have been swapped for another axis.
const TIPPED_OVER_COSINE: f64 = 0.5;
/// The cosine of about 2.6°. A swap lands this close to an axis, which a pose seldom does.
const ON_AXIS_COSINE: f64 = 0.999;
/// A scale that differs from 1 by more than this is a change of units.
const SAME_UNITS_TOLERANCE: f64 = 0.01;

/// The bind pose where there is one, since a file's default pose is often just a frame of some clip.
pub(super) fn reference_pose(scene: &Scene) -> Pose {
    let mut pose = scene.rest_pose();
    let rest_to_world = scene.node_to_world(&pose);
    let bound = scene.bound_to_world();
    let bind_to_world = scene.complete_pose(&bound);
    let mut is_under_skin = vec![false; scene.nodes.len()];
    for (id, node) in scene.nodes.iter().enumerate() {
        is_under_skin[id] = node.parent.is_some_and(|parent| is_under_skin[parent] || bound[parent].is_some());
        let Some(joint_to_world) = bound[id] else { continue };
        if !is_under_skin[id] && !is_same_world(rest_to_world[id] * joint_to_world.inverse()) {
            continue;
        }
        let parent_to_world = node.parent.map_or(DAffine3::IDENTITY, |parent| bind_to_world[parent]);
        let joint_to_parent = parent_to_world.inverse() * joint_to_world;
        if joint_to_parent.is_finite() && !joint_to_parent.abs_diff_eq(node.rest.to_daffine(), SAME_POSE_TOLERANCE) {
            pose.node_to_parent[id] = Transform::from_daffine(joint_to_parent);
        }
    }
    pose
}

/// Inverse bind matrices may be relative to a mesh with other units or another up axis than the scene's.
fn is_same_world(bind_to_rest: DAffine3) -> bool {
    let up = bind_to_rest.transform_vector3(DVec3::Y);
    let is_axis_swap = up.y < TIPPED_OVER_COSINE && up.abs().max_element() > ON_AXIS_COSINE * up.length();
    (up.length() - 1.0).abs() < SAME_UNITS_TOLERANCE && !is_axis_swap
}
