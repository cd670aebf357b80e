//! Puts rigid corrections of a clip's frames back into the clip, which keeps its scales and its other keys.

use glam::DAffine3;
use sinew_core::model::{Clip, NodeId};

use super::body::Body;
use super::frame::Frame;
use super::timeline::Timeline;
use super::tracks;

/// A local matrix that is this close to the clip's in every element has changed only by rounding.
const CHANGE_TOLERANCE: f64 = 1e-5;

/// The clip, with new tracks for the nodes whose local transforms have changed. `frames` were sampled from it on the
/// timeline, and have since been corrected and moved to another space.
pub(crate) fn rebake(
    body: &Body,
    clip: &Clip,
    (frames, frames_to_clip): (&[Frame], DAffine3),
    timeline: &Timeline,
) -> Clip {
    let (scene, mut pose) = (body.skeleton.scene, body.skeleton.scene.rest_pose());
    let (mut is_changed, mut locals) = (vec![false; scene.nodes.len()], Vec::with_capacity(frames.len()));
    for (frame, &seconds) in frames.iter().zip(&timeline.times) {
        pose.apply(clip, seconds);
        let (before, mut node_to_clip) = (body.frame_of(&pose), scene.node_to_world(&pose));
        for (node, matrix) in node_to_clip.iter_mut().enumerate() {
            let rotation = (frame.rotations[node] * before.rotations[node].inverse()).normalize();
            let correction = DAffine3::from_rotation_translation(
                rotation,
                frame.positions[node] - rotation * before.positions[node],
            );
            *matrix = frames_to_clip * correction * *matrix;
        }
        let node_to_parent = |node: NodeId| {
            scene.nodes[node].parent.map_or(DAffine3::IDENTITY, |it| node_to_clip[it].inverse()) * node_to_clip[node]
        };
        let own: Vec<_> = (0..scene.nodes.len()).map(node_to_parent).collect();
        for ((is_changed, now), was) in is_changed.iter_mut().zip(&own).zip(&pose.node_to_parent) {
            *is_changed |= now.is_finite() && !now.abs_diff_eq(was.to_daffine(), CHANGE_TOLERANCE);
        }
        locals.push(own);
    }
    let mut clip = clip.clone();
    for node in (0..scene.nodes.len()).filter(|&node| is_changed[node]) {
        tracks::set_samples(scene, &mut clip, node, &timeline.times, locals.iter().map(|own| own[node]));
        (clip.frame_rate, clip.duration) = (timeline.rate, timeline.times[timeline.len() - 1] - clip.start);
    }
    clip
}
