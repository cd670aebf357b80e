//! Where things are in an imported scene, and whether ufbx agrees.

use glam::DVec3;
use sinew_core::Scene;
use sinew_core::model::Pose;
use support::fbx::builder::{Fbx, read};

pub fn origin(scene: &Scene, pose: &Pose, name: &str) -> DVec3 {
    scene.node_to_world(pose)[scene.node_named(name).unwrap()].translation
}

pub fn vertices(scene: &Scene, pose: &Pose, name: &str) -> Vec<DVec3> {
    scene.posed_vertices(scene.node_named(name).unwrap(), pose, &scene.node_to_world(pose))
}

#[track_caller]
pub fn assert_near(actual: DVec3, expected: [f64; 3]) {
    assert!(actual.distance(expected.into()) < 1e-5, "{actual} is not {expected:?}");
}

#[track_caller]
pub fn assert_agrees(fbx: &Fbx) -> Scene {
    assert_agrees_at(&fbx.ascii(), 0.0, 1e-5)
}

/// Compares nodes and vertices at rest, and at a phase of each frame of each take, to a fraction of the scene's size.
#[track_caller]
pub fn assert_agrees_at(bytes: &[u8], phase: f64, tolerance: f64) -> Scene {
    let ours = read(bytes).unwrap().value;
    let options = ufbx::LoadOpts {
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        evaluate_skinning: true,
        ..Default::default()
    };
    let theirs = ufbx::load_memory(bytes, options).unwrap();
    let mut pairs = paired_points(&ours, &ours.rest_pose(), &theirs);
    assert_eq!(ours.clips.len(), theirs.anim_stacks.len());
    for (clip, stack) in ours.clips.iter().zip(&theirs.anim_stacks) {
        assert!((clip.duration - (stack.time_end - stack.time_begin)).abs() < 1e-9);
        for frame in 0..(clip.duration * clip.frame_rate).round() as usize {
            let seconds = (frame as f64 + phase) / clip.frame_rate;
            let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
            let posed = ufbx::evaluate_scene(&theirs, &stack.anim, stack.time_begin + seconds, options).unwrap();
            pairs.extend(paired_points(&ours, &ours.pose_at(clip, seconds), &posed));
        }
    }
    let size = pairs.iter().map(|(_, expected)| expected.length()).fold(0.0, f64::max);
    assert!(size > 0.0);
    for (actual, expected) in pairs {
        assert!(actual.distance(expected) <= tolerance * size, "ours is {actual} and ufbx's is {expected}");
    }
    ours
}

/// Each of ufbx's points, after ours for it: the same node's origin, or the nearest vertex of its mesh.
fn paired_points(ours: &Scene, pose: &Pose, theirs: &ufbx::Scene) -> Vec<(DVec3, DVec3)> {
    let point = |v: ufbx::Vec3| DVec3::new(v.x, v.y, v.z);
    let mut pairs = Vec::new();
    for node in theirs.nodes.iter().filter(|node| !node.is_root) {
        let expected = point(ufbx::transform_position(&node.node_to_world, Default::default()));
        pairs.push((origin(ours, pose, &node.element.name), expected));
        let Some(mesh) = &node.mesh else { continue };
        let candidates = vertices(ours, pose, &node.element.name);
        for &vertex in &mesh.skinned_position.values {
            let expected = point(if mesh.skinned_is_local {
                ufbx::transform_position(&node.geometry_to_world, vertex)
            } else {
                vertex
            });
            let nearest = candidates.iter().min_by(|a, b| a.distance(expected).total_cmp(&b.distance(expected)));
            pairs.push((*nearest.unwrap(), expected));
        }
    }
    pairs
}
