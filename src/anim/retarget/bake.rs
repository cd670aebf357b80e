//! Bakes world-space frames into local tracks on the target's own bone axes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{NodeId, Property, Track};

use crate::kinematics::body::Body;
use crate::kinematics::frame::Frame;

/// Values closer than this are the same: a quaternion's parts, or lengths as a fraction of the rig's size.
const TOLERANCE: f32 = 2e-6;
/// A reference scale this close to the rest scale differs only by the rounding of a bind matrix, and needs no track.
const SCALE_TOLERANCE: f32 = 1e-4;

/// Takes a clip's frames a window at a time.
pub(super) struct Baker<'a> {
    body: &'a Body<'a>,
    hips: NodeId,
    /// For each node that is not a skinned mesh, which follows its joints alone.
    keys: Vec<NodeKeys>,
    /// How many frames it has had.
    done: usize,
}

impl<'a> Baker<'a> {
    pub(super) fn new(body: &'a Body, hips: NodeId, count: usize) -> Self {
        let size = body.skeleton.bones().map(|bone| body.offset(hips, bone).length()).fold(0.0, f64::max);
        let nodes = body.skeleton.scene.nodes.iter().enumerate().filter(|(_, node)| node.skin.is_none());
        let mut keys: Vec<_> = nodes.map(|(node, _)| NodeKeys::new(body, node, size, count)).collect();
        // A rider stays so.
        let at_rest = body.reference_frame();
        keys.iter_mut().for_each(|keys| keys.set(0, &at_rest, 1.0));
        Self { body, hips, keys, done: 0 }
    }

    /// Where these frames overlap those that it has had, they fade in.
    pub(super) fn add(&mut self, first: usize, frames: &[Frame]) {
        let slots = &self.body.slots;
        let mut moving: Vec<_> = self.keys.iter_mut().filter(|keys| slots.carrier(keys.node) == keys.node).collect();
        // Frame by frame, since a long clip's frames do not fit in the cache.
        for (index, frame) in (first..).zip(frames) {
            let weight = smoothstep((index + 1 - first) as f64 / (self.done + 1 - first) as f64) as f32;
            moving.iter_mut().for_each(|keys| keys.set(index, frame, weight));
        }
        self.done = first + frames.len();
    }

    /// A track for whatever leaves the rest pose. The hips always have both, so that the clip keeps its length.
    pub(super) fn into_tracks(self, times: &[f64]) -> Vec<Track> {
        let times: Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
        let ends: Arc<[f32]> = if let [first, .., last] = *times { [first, last].into() } else { times.clone() };
        let (skeleton, mut tracks) = (&self.body.skeleton, Vec::new());
        for NodeKeys { node, world_to_parent, translations, rotations, .. } in self.keys {
            let rest = skeleton.scene.nodes[node].rest;
            let mut add = |property, values: Vec<f32>, width: usize| match values.len() / width {
                0 => {}
                1 => tracks.push(Track::linear(node, property, ends.clone(), values.repeat(ends.len()))),
                _ => tracks.push(Track::linear(node, property, times.clone(), values)),
            };
            if world_to_parent.is_finite() {
                add(Property::Translation, translations.into_values(rest.translation.into(), node == self.hips), 3);
            }
            add(Property::Rotation, rotations.into_values(rest.rotation.into(), node == self.hips), 4);
            let scale = skeleton.reference.node_to_parent[node].scale;
            if !scale.abs_diff_eq(rest.scale, SCALE_TOLERANCE) {
                add(Property::Scale, scale.to_array().into(), 3);
            }
        }
        tracks
    }
}

/// One property's keys, which take no memory for as long as they are all the same.
struct Channel<const N: usize> {
    first: [f32; N],
    keys: Vec<[f32; N]>,
    count: usize,
    tolerance: f32,
}

impl<const N: usize> Channel<N> {
    fn new(first: [f32; N], count: usize, tolerance: f32) -> Self {
        Self { first, keys: Vec::new(), count, tolerance }
    }

    fn is_first(&self, key: [f32; N]) -> bool {
        key.iter().zip(self.first).all(|(a, b)| (a - b).abs() <= self.tolerance)
    }

    fn get(&self, index: usize) -> [f32; N] {
        self.keys.get(index).copied().unwrap_or(self.first)
    }

    fn set(&mut self, index: usize, key: [f32; N]) {
        if index == 0 {
            self.first = key;
        } else if self.keys.is_empty() && !self.is_first(key) {
            self.keys = vec![self.first; self.count];
        }
        self.keys.get_mut(index).into_iter().for_each(|own| *own = key);
    }

    /// Every key, or the one that holds throughout, or none if that is the rest pose's.
    fn into_values(self, rest: [f32; N], is_needed: bool) -> Vec<f32> {
        match (self.keys.is_empty(), is_needed) {
            (false, _) => self.keys.into_flattened(),
            (true, true) => self.first.repeat(self.count),
            (true, false) => self.first.repeat(usize::from(!self.is_first(rest))),
        }
    }
}

/// One node's keys so far, and what it takes to convert a frame to its local space.
struct NodeKeys {
    node: NodeId,
    parent: Option<NodeId>,
    world_to_parent: DAffine3,
    parent_axes: DQuat,
    reference: DQuat,
    rest: Quat,
    translations: Channel<3>,
    rotations: Channel<4>,
}

impl NodeKeys {
    fn new(body: &Body, node: NodeId, size: f64, count: usize) -> Self {
        let (parent_axes, world_to_parent) = (body.parent_axes(node), body.parent_to_world(node).inverse());
        let (rest, tolerance) = (
            body.skeleton.scene.nodes[node].rest,
            TOLERANCE * world_to_parent.transform_vector3(DVec3::Y * size).length() as f32,
        );
        Self {
            node,
            parent: body.parent(node),
            world_to_parent,
            parent_axes,
            reference: parent_axes * body.skeleton.reference.node_to_parent[node].rotation.as_dquat(),
            rest: rest.rotation,
            translations: Channel::new(rest.translation.into(), count, tolerance),
            rotations: Channel::new(rest.rotation.into(), count, TOLERANCE),
        }
    }

    /// With a `weight` under 1, it is blended with the key that is there.
    fn set(&mut self, index: usize, frame: &Frame, weight: f32) {
        let (parent_rotation, origin) =
            self.parent.map_or((DQuat::IDENTITY, DVec3::ZERO), |p| (frame.rotations[p], frame.positions[p]));
        let offset = parent_rotation.inverse() * (frame.positions[self.node] - origin);
        let mut translation = self.world_to_parent.transform_vector3(offset).as_vec3();
        let mut rotation =
            ((parent_rotation * self.parent_axes).inverse() * frame.rotations[self.node] * self.reference)
                .normalize()
                .as_quat();
        if weight < 1.0 {
            translation = Vec3::from(self.translations.get(index)).lerp(translation, weight);
            rotation = Quat::from_array(self.rotations.get(index)).lerp(rotation, weight);
        }
        if self.world_to_parent.is_finite() {
            self.translations.set(index, translation.into());
        }
        // Keeping each key in the hemisphere of the one before makes any player take the shortest path.
        let previous = index.checked_sub(1).map_or(self.rest, |before| Quat::from_array(self.rotations.get(before)));
        self.rotations.set(index, if rotation.dot(previous) < 0.0 { -rotation } else { rotation }.into());
    }
}
