//! Bakes world-space frames into local tracks on the target's own bone axes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat};
use sinew_core::model::{NodeId, Property, Track};

use crate::kinematics::body::Body;
use crate::kinematics::frame::Frame;

/// Values closer than this are the same: a quaternion's parts, or lengths as a fraction of the rig's size.
const TOLERANCE: f32 = 2e-6;
/// A reference scale this close to the rest scale differs only by the rounding of a bind matrix, and needs no track.
const SCALE_TOLERANCE: f32 = 1e-4;

/// A track for whatever leaves the rest pose. The `hips` always have both, so that the clip keeps its length.
pub(super) fn tracks(body: &Body, hips: NodeId, times: &[f64], frames: &[Frame]) -> Vec<Track> {
    let times: Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
    let ends: Arc<[f32]> = if let [first, .., last] = *times { [first, last].into() } else { times.clone() };
    let size = body.skeleton.bones().map(|bone| body.offset(hips, bone).length()).fold(0.0, f64::max);
    let mut keys: Vec<_> =
        (0..body.skeleton.scene.nodes.len()).map(|node| NodeKeys::new(body, node, frames.len())).collect();
    // Frame by frame, since a long clip's frames do not fit in the cache.
    for frame in frames {
        keys.iter_mut().for_each(|keys| keys.push(frame));
    }
    let mut tracks = Vec::new();
    for (node, keys) in body.skeleton.scene.nodes.iter().zip(keys).filter(|(node, _)| node.skin.is_none()) {
        let NodeKeys { node: id, world_to_parent, translations, rotations, .. } = keys;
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
        if !scale.abs_diff_eq(node.rest.scale, SCALE_TOLERANCE) {
            tracks.push(Track::linear(id, Property::Scale, ends.clone(), scale.to_array().repeat(ends.len())));
        }
    }
    tracks
}

/// One node's keys so far, and what it takes to convert a frame to its local space.
struct NodeKeys {
    node: NodeId,
    parent: Option<NodeId>,
    world_to_parent: DAffine3,
    parent_axes: DQuat,
    reference: DQuat,
    previous: Quat,
    translations: Vec<f32>,
    rotations: Vec<f32>,
}

impl NodeKeys {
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
        let (parent_rotation, origin) =
            self.parent.map_or((DQuat::IDENTITY, DVec3::ZERO), |p| (frame.rotations[p], frame.positions[p]));
        let offset = parent_rotation.inverse() * (frame.positions[self.node] - origin);
        self.translations.extend(self.world_to_parent.transform_vector3(offset).as_vec3().to_array());
        let key = ((parent_rotation * self.parent_axes).inverse() * frame.rotations[self.node] * self.reference)
            .normalize()
            .as_quat();
        // Keeping each key in the hemisphere of the one before makes any player take the shortest path.
        self.previous = if key.dot(self.previous) < 0.0 { -key } else { key };
        self.rotations.extend(self.previous.to_array());
    }
}
