//! Hangs each bone on the one that carries it, as a player that only turns a humanoid's bones needs.

use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_core::model::{Clip, NodeId, Scene, Transform};
use sinew_rig::matching::Rig;

use crate::kinematics::tracks::{sample_world, set_samples};

/// Every node stays where it was, at rest and on every frame.
pub(super) fn follow_anatomy(scene: &mut Scene) -> Result<Option<Diagnostic>> {
    let skeleton = Rig::of(scene).skeleton;
    let carriers = skeleton.carriers().into_iter().take(scene.nodes.len()).enumerate();
    let moved = carriers.filter_map(|(node, carrier)| Some([node, skeleton.real(carrier?)]));
    let moved: Vec<[NodeId; 2]> = moved.filter(|&[node, parent]| scene.nodes[node].parent != Some(parent)).collect();
    let sample = |clip: &Clip| {
        let times = clip.bounded_frame_times(2 * moved.len())?;
        Ok((sample_world(scene, clip, &times, moved.as_flattened()), times))
    };
    let samples = scene.clips.iter().map(sample).collect::<Result<Vec<_>>>()?;
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    for &[node, parent] in &moved {
        let rest = Transform::from_daffine(node_to_world[parent].inverse() * node_to_world[node]);
        (scene.nodes[node].parent, scene.nodes[node].rest) = (Some(parent), rest);
    }
    let mut clips = std::mem::take(&mut scene.clips);
    for (clip, (paths, times)) in clips.iter_mut().zip(samples) {
        for (&[node, _], [own, parent]) in moved.iter().zip(paths.as_chunks().0) {
            set_samples(scene, clip, node, &times, own.iter().zip(parent).map(|(own, parent)| parent.inverse() * *own));
        }
    }
    scene.clips = clips;
    let names = listed(moved.iter().map(|&[node, _]| &scene.nodes[node].name));
    // Carriers form no cycle.
    let _ = scene.sort_parents_first();
    Ok(moved.first().map(|_| Diagnostic::new("bones-rehung", format!("these get the parents that VRM needs: {names}"))))
}
