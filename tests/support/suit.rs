//! The sample body as its own outfit, and the ways in which another export of it could differ.

use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Pose, Transform};
use sinew_dress::rebind::{RebindReport, rebind};

use crate::{largest_gap, sample_scene, vertices_of};

pub const PART: &str = "Suit";

pub fn body() -> Scene {
    sample_scene("body.glb")
}

pub fn suit() -> Scene {
    let mut suit = body();
    let node = suit.node_named("Body").unwrap();
    suit.nodes[node].name = PART.into();
    suit
}

/// Puts every bone at a new world matrix and binds the mesh there, without moving a vertex.
pub fn rebuild(scene: &mut Scene, node_to_world: &[DAffine3]) {
    for (id, node) in scene.nodes.iter_mut().enumerate() {
        let world_to_parent = node.parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent].inverse());
        node.rest = Transform::from_daffine(world_to_parent * node_to_world[id]);
    }
    for joint in std::mem::take(&mut scene.skins[0]).joints {
        scene.skins[0].push(joint, node_to_world[joint].inverse());
    }
}

pub fn move_whole(scene: &mut Scene, change: DAffine3) {
    let at_rest = scene.node_to_world(&scene.rest_pose());
    rebuild(
        scene,
        &at_rest
            .iter()
            .map(|matrix| DAffine3::from_translation(change.transform_point3(matrix.translation)))
            .collect::<Vec<_>>(),
    );
    scene.meshes.iter_mut().for_each(|mesh| mesh.transform(change));
}

pub fn reroll(scene: &mut Scene, seed: f64) {
    let roll = |id: usize| {
        DQuat::from_scaled_axis(DVec3::new(1.0, 2.0, 3.0).map(|n| (n * seed * (id + 1) as f64).sin() * 2.0))
    };
    let at_rest = scene.node_to_world(&scene.rest_pose());
    rebuild(
        scene,
        &at_rest.iter().enumerate().map(|(id, matrix)| *matrix * DAffine3::from_quat(roll(id))).collect::<Vec<_>>(),
    );
}

/// The rest pose with some bones rotated about axes of their own.
pub fn bent(scene: &Scene, rotations: &[(&str, [f64; 3])]) -> Pose {
    let mut pose = scene.rest_pose();
    for &(name, axis) in rotations {
        pose.node_to_parent[scene.node_named(name).unwrap()].rotation *= DQuat::from_scaled_axis(axis.into()).as_quat();
    }
    pose
}

/// Makes a pose the rest and bind pose, with the vertices moved along.
pub fn freeze(scene: &mut Scene, pose: &Pose) {
    let mut moved = vertices_of(scene, PART, pose).into_iter();
    let positions = scene.meshes[0].primitives.iter_mut().flat_map(|primitive| &mut primitive.positions);
    positions.for_each(|position| *position = moved.next().unwrap().as_vec3());
    let node_to_world = scene.node_to_world(pose);
    rebuild(scene, &node_to_world);
}

pub fn dress(outfits: &[Scene]) -> (Scene, RebindReport) {
    let mut dressed = body();
    let report = rebind(&mut dressed, outfits).unwrap().value;
    (dressed, report)
}

/// How far the suit is from the skin that it is a copy of, in the middle of a stride.
pub fn misfit(dressed: &Scene) -> f64 {
    let rotations = [
        ("spine_02", [0.2, 0.3, 0.0]),
        ("upperarm_l", [0.5, -0.4, 0.6]),
        ("lowerarm_r", [0.0, 0.9, 0.3]),
        ("thigh_l", [0.1, 0.2, 0.8]),
    ];
    let pose = bent(dressed, &rotations);
    largest_gap(&vertices_of(dressed, PART, &pose), &vertices_of(dressed, "Body", &pose))
}
