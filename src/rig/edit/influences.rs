//! Limits the influences per vertex, and measures what that costs.

use glam::{DAffine3, Quat, Vec3};
use sinew_core::model::{Clip, Influences, Mesh, NodeId, Pose, Scene, Skin};
use sinew_core::parallel::Parallel;

use super::InfluenceLoss;

/// How far each bone is rotated in the test poses of a scene without clips: a moderate bend, such as most clips reach.
const TEST_BEND_DEGREES: f32 = 30.0;
/// Per clip. Every vertex is skinned at each sample, and two keys can be a million frames apart.
const MAX_SAMPLE_TIMES: u16 = 10_000;

pub(super) fn limit(scene: &mut Scene, max: usize) -> InfluenceLoss {
    let mut loss = InfluenceLoss::default();
    let limited: Vec<Vec<_>> = scene
        .meshes
        .iter()
        .map(|mesh| mesh.primitives.iter().map(|primitive| strongest(&primitive.influences, max, &mut loss)).collect())
        .collect();

    if let Some((metres, node)) = (loss.vertices > 0).then(|| worst_displacement(scene, &limited)).flatten() {
        (loss.worst_error_metres, loss.worst_mesh) = (metres, Some(scene.nodes[node].name.clone()));
    }
    let primitives = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.zip(limited.into_iter().flatten()).for_each(|(primitive, influences)| primitive.influences = influences);
    loss
}

fn strongest(influences: &Influences, max: usize, loss: &mut InfluenceLoss) -> Influences {
    if influences.per_vertex <= max {
        return influences.clone();
    }
    let rows = (0..influences.entries.len() / influences.per_vertex).map(|vertex| influences.of(vertex));
    for dropped in rows.clone().filter_map(|row| row.get(max)) {
        loss.vertices += 1;
        loss.largest_weight = loss.largest_weight.max(dropped.weight);
    }
    Influences::from_vertices(rows.map(|row| row.iter().take(max).copied()))
}

/// The farthest that a vertex moves under the `limited` weights of each mesh's primitives, and its mesh node.
fn worst_displacement(scene: &Scene, limited: &[Vec<Influences>]) -> Option<(f64, NodeId)> {
    let samples: Vec<_> =
        scene.clips.iter().flat_map(|clip| sample_times(clip).into_iter().map(move |time| (clip, time))).collect();
    let displacements_in = |pose: Pose| {
        let node_to_world = scene.node_to_world(&pose);
        scene.mesh_instances().filter_map(move |(node, mesh, skin)| {
            Some((max_displacement(mesh, &limited[scene.nodes[node].mesh?], skin?, &node_to_world), node))
        })
    };
    let in_clips = samples.iter().par_flat_map(|&(clip, time)| displacements_in(scene.pose_at(clip, time)));
    let displacements = in_clips.into_iter().chain(test_poses(scene).into_iter().par_flat_map(displacements_in));
    displacements.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
}

/// Every frame, or times that are spread evenly over a very long clip.
fn sample_times(clip: &Clip) -> Vec<f64> {
    let max = f64::from(MAX_SAMPLE_TIMES);
    if clip.duration * clip.frame_rate <= max {
        return clip.frame_times();
    }
    (0..=MAX_SAMPLE_TIMES).map(|sample| clip.start + clip.duration * f64::from(sample) / max).collect()
}

/// The rest pose and, for a scene without clips, every bone bent each way about each of its axes.
fn test_poses(scene: &Scene) -> Vec<Pose> {
    let is_bone = scene.bone_mask();
    let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter(|_| scene.clips.is_empty());
    let bent = axes.map(|axis| {
        let mut pose = scene.rest_pose();
        let bones = pose.node_to_parent.iter_mut().zip(&is_bone).filter(|(_, is_bone)| **is_bone);
        bones.for_each(|(bone, _)| bone.rotation *= Quat::from_axis_angle(axis, TEST_BEND_DEGREES.to_radians()));
        pose
    });
    bent.chain([scene.rest_pose()]).collect()
}

fn max_displacement(mesh: &Mesh, limited: &[Influences], skin: &Skin, node_to_world: &[DAffine3]) -> f64 {
    let mesh_to_world = skin.skinning_matrices(node_to_world);
    let mut largest: f64 = 0.0;
    for (primitive, limited) in mesh.primitives.iter().zip(limited) {
        for (vertex, position) in primitive.positions.iter().enumerate() {
            if primitive.influences.of(vertex).len() > limited.per_vertex {
                let [before, after] = [&primitive.influences, limited]
                    .map(|influences| influences.blend(vertex, &mesh_to_world).transform_point3(position.as_dvec3()));
                largest = largest.max(before.distance(after));
            }
        }
    }
    largest
}
