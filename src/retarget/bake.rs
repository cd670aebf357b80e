//! Turns frames into tracks on the target's own bone axes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};

use super::body::Body;
use super::frame::Frame;
use crate::model::{NodeId, Property, Track};

/// Values closer than this are the same: a quaternion's parts, or lengths as a fraction of the rig's size.
const TOLERANCE: f32 = 2e-6;

/// A track for whatever leaves the rest pose. The `hips` always have both, so that the clip keeps its length.
pub(super) fn tracks(body: &Body, hips: NodeId, times: &[f64], frames: &[Frame]) -> Vec<Track> {
    let times: Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
    let ends: Arc<[f32]> = if let [first, .., last] = *times { [first, last].into() } else { times.clone() };
    let size = body.skeleton.bones().map(|bone| body.offset(hips, bone).length()).fold(0.0, f64::max);
    let mut tracks = Vec::new();
    for (id, node) in body.skeleton.scene.nodes.iter().enumerate().filter(|(_, node)| node.skin.is_none()) {
        let mut add = |property, values: Vec<f32>, rest: &[f32], tolerance: f32| {
            let stays_at = |at: &[f32]| values.iter().zip(at.iter().cycle()).all(|(a, b)| (a - b).abs() <= tolerance);
            let first = &values[..rest.len()];
            if id == hips || !stays_at(first) {
                tracks.push(Track::linear(id, property, times.clone(), values));
            } else if !stays_at(rest) {
                tracks.push(Track::linear(id, property, ends.clone(), first.repeat(ends.len())));
            }
        };
        let world_to_parent = body.parent_to_world(id).inverse();
        if world_to_parent.is_finite() {
            let tolerance = TOLERANCE * world_to_parent.transform_vector3(DVec3::Y * size).length() as f32;
            let values = frames.iter().flat_map(|frame| translation(body, id, world_to_parent, frame).to_array());
            add(Property::Translation, values.collect(), node.rest.translation.as_ref(), tolerance);
        }
        add(Property::Rotation, rotations(body, id, frames), node.rest.rotation.as_ref(), TOLERANCE);
        let scale = body.skeleton.reference.node_to_parent[id].scale;
        if !scale.abs_diff_eq(node.rest.scale, 1e-4) {
            tracks.push(Track::linear(id, Property::Scale, ends.clone(), scale.to_array().repeat(ends.len())));
        }
    }
    tracks
}

fn translation(body: &Body, node: NodeId, world_to_parent: DAffine3, frame: &Frame) -> Vec3 {
    let Some(parent) = body.parent(node) else { return frame.places[node].as_vec3() };
    let offset = frame.turns[parent].inverse() * (frame.places[node] - frame.places[parent]);
    world_to_parent.transform_vector3(offset).as_vec3()
}

/// Each key has the sign that is nearer to the one before, so that any player takes the short way.
fn rotations(body: &Body, node: NodeId, frames: &[Frame]) -> Vec<f32> {
    let axes = body.parent_axes(node);
    let reference = axes * body.skeleton.reference.node_to_parent[node].rotation.as_dquat();
    let mut previous: Quat = body.skeleton.scene.nodes[node].rest.rotation;
    let keys = frames.iter().flat_map(|frame| {
        let above = body.parent(node).map_or(DQuat::IDENTITY, |parent| frame.turns[parent]);
        let key = ((above * axes).inverse() * frame.turns[node] * reference).normalize().as_quat();
        previous = if key.dot(previous) < 0.0 { -key } else { key };
        previous.to_array()
    });
    keys.collect()
}
