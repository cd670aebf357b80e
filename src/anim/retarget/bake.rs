//! Turns frames into tracks on the target's own bone axes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat};
use sinew_core::model::{NodeId, Property, Track};

use super::body::Body;
use super::frame::Frame;

/// Values closer than this are the same: a quaternion's parts, or lengths as a fraction of the rig's size.
const TOLERANCE: f32 = 2e-6;

/// A track for whatever leaves the rest pose. The `hips` always have both, so that the clip keeps its length.
pub(super) fn tracks(body: &Body, hips: NodeId, times: &[f64], frames: &[Frame]) -> Vec<Track> {
    let times: Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
    let ends: Arc<[f32]> = if let [first, .., last] = *times { [first, last].into() } else { times.clone() };
    let size = body.skeleton.bones().map(|bone| body.offset(hips, bone).length()).fold(0.0, f64::max);
    let mut keys: Vec<_> = (0..body.places.len()).map(|node| Keys::new(body, node, frames.len())).collect();
    // Frame by frame, since a long clip's frames do not fit in the cache.
    for frame in frames {
        keys.iter_mut().for_each(|keys| keys.push(frame));
    }
    let mut tracks = Vec::new();
    for (node, keys) in body.skeleton.scene.nodes.iter().zip(keys).filter(|(node, _)| node.skin.is_none()) {
        let Keys { node: id, world_to_parent, translations, rotations, .. } = keys;
        let mut add = |property, values: Vec<f32>, rest: &[f32], tolerance: f32| {
            let stays_at = |at: &[f32]| values.iter().zip(at.iter().cycle()).all(|(a, b)| (a - b).abs() <= tolerance);
            let first = &values[..rest.len()];
            if id == hips || !stays_at(first) {
                tracks.push(Track::linear(id, property, times.clone(), values));
            } else if !stays_at(rest) {
                tracks.push(Track::linear(id, property, ends.clone(), first.repeat(ends.len())));
            }
        };
        if world_to_parent.is_finite() {
            let tolerance = TOLERANCE * world_to_parent.transform_vector3(DVec3::Y * size).length() as f32;
            add(Property::Translation, translations, node.rest.translation.as_ref(), tolerance);
        }
        add(Property::Rotation, rotations, node.rest.rotation.as_ref(), TOLERANCE);
        let scale = body.skeleton.reference.node_to_parent[id].scale;
        if !scale.abs_diff_eq(node.rest.scale, 1e-4) {
            tracks.push(Track::linear(id, Property::Scale, ends.clone(), scale.to_array().repeat(ends.len())));
        }
    }
    tracks
}

/// One node's values so far, and what it takes to express a frame on its own axes.
struct Keys {
    node: NodeId,
    parent: Option<NodeId>,
    world_to_parent: DAffine3,
    parent_axes: DQuat,
    reference: DQuat,
    previous: Quat,
    translations: Vec<f32>,
    rotations: Vec<f32>,
}

impl Keys {
    fn new(body: &Body, node: NodeId, count: usize) -> Self {
        let parent_axes = body.parent_axes(node);
        Self {
            node,
            parent: body.parent(node),
            world_to_parent: body.parent_to_world(node).inverse(),
            parent_axes,
            reference: parent_axes * body.skeleton.reference.node_to_parent[node].rotation.as_dquat(),
            previous: body.skeleton.scene.nodes[node].rest.rotation,
            translations: Vec::with_capacity(3 * count),
            rotations: Vec::with_capacity(4 * count),
        }
    }

    fn push(&mut self, frame: &Frame) {
        let (above, origin) = self.parent.map_or((DQuat::IDENTITY, DVec3::ZERO), |p| (frame.turns[p], frame.places[p]));
        let offset = above.inverse() * (frame.places[self.node] - origin);
        self.translations.extend(self.world_to_parent.transform_vector3(offset).as_vec3().to_array());
        let key =
            ((above * self.parent_axes).inverse() * frame.turns[self.node] * self.reference).normalize().as_quat();
        // The sign that is nearer to the key before makes any player take the short way.
        self.previous = if key.dot(self.previous) < 0.0 { -key } else { key };
        self.rotations.extend(self.previous.to_array());
    }
}
