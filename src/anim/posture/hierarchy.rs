//! Hangs each bone on the one that carries it, as a player that only turns a humanoid's bones needs.

use std::sync::Arc;

use glam::{DAffine3, Quat};
use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_core::model::{NodeId, Property, Scene, Track, Transform};
use sinew_rig::matching::Rig;

use crate::kinematics::tracks::sample_world;

/// Every node stays where it was, at rest and on every frame.
pub(super) fn follow_anatomy(scene: &mut Scene) -> Result<Option<Diagnostic>> {
    let skeleton = Rig::of(scene).skeleton;
    let carriers = skeleton.carriers().into_iter().take(scene.nodes.len()).enumerate();
    let moved = carriers.filter_map(|(node, carrier)| Some([node, skeleton.real(carrier?)]));
    let moved: Vec<[NodeId; 2]> = moved.filter(|&[node, parent]| scene.nodes[node].parent != Some(parent)).collect();
    let local = |own: &DAffine3, parent: &DAffine3| Transform::from_daffine(parent.inverse() * *own);
    for index in 0..scene.clips.len() {
        let times = scene.clips[index].bounded_frame_times(2 * moved.len())?;
        let paths = sample_world(scene, &scene.clips[index], &times, moved.as_flattened());
        let (keys, tracks) =
            (Arc::<[f32]>::from_iter(times.iter().map(|&it| it as f32)), &mut scene.clips[index].tracks);
        for (&[node, _], [own, parent]) in moved.iter().zip(paths.as_chunks().0) {
            let frames: Vec<_> = own.iter().zip(parent).map(|(own, parent)| local(own, parent)).collect();
            let rotations = frames.iter().scan(Quat::IDENTITY, |last, it| {
                *last = if last.dot(it.rotation) < 0.0 { -it.rotation } else { it.rotation };
                Some(last.to_array())
            });
            let values = [
                (Property::Translation, frames.iter().flat_map(|it| it.translation.to_array()).collect()),
                (Property::Rotation, rotations.flatten().collect()),
                (Property::Scale, frames.iter().flat_map(|it| it.scale.to_array()).collect()),
            ];
            tracks.retain(|track| track.node != node || track.property == Property::MorphWeights);
            tracks.extend(values.map(|(property, values)| Track::linear(node, property, keys.clone(), values)));
        }
    }
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    for &[node, parent] in &moved {
        (scene.nodes[node].parent, scene.nodes[node].rest) =
            (Some(parent), local(&node_to_world[node], &node_to_world[parent]));
    }
    let names = listed(moved.iter().map(|&[node, _]| &scene.nodes[node].name));
    // Carriers form no cycle.
    let _ = scene.sort_parents_first();
    Ok(moved.first().map(|_| Diagnostic::new("bones-rehung", format!("these get the parents that VRM needs: {names}"))))
}
