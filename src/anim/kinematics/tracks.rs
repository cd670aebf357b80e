//! The two ways of rewriting a node's tracks: key by key, and from samples.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, Quat, Vec3, Vec4};
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::help;
use sinew_core::model::{Clip, KeyPart, NodeId, Property, Scene, Track, Transform};
use sinew_core::sort::sort_f64;

pub(crate) const PROPERTIES: [Property; 3] = [Property::Translation, Property::Rotation, Property::Scale];
const ZERO: Transform =
    Transform { translation: Vec3::ZERO, rotation: Quat::from_xyzw(0.0, 0.0, 0.0, 0.0), scale: Vec3::ZERO };
/// In metres, or in a quaternion's or a scale's components. A smaller change is an exporter's rounding.
const MIN_MOTION: f32 = 1e-4;
/// Values that differ by this fraction of their magnitude are the same but for the rounding of a few `f32` products.
const RELATIVE_TOLERANCE: f32 = 2e-6;
/// The least magnitude for that, since a value near zero has the rounding of what it was computed from.
const MIN_MAGNITUDE: f32 = 0.1;
/// In frames. A key that is this close to a frame is on it, but for the rounding of its `f32` time.
const FRAME_TOLERANCE: f64 = 0.01;

pub(crate) fn channel(transform: &Transform, property: Property) -> &[f32] {
    match property {
        Property::Translation => transform.translation.as_ref(),
        Property::Rotation => transform.rotation.as_ref(),
        _ => transform.scale.as_ref(),
    }
}

fn with_only(property: Property, value: &[f32]) -> Transform {
    match property {
        Property::Translation => Transform { translation: Vec3::from_slice(value), ..ZERO },
        Property::Rotation => Transform { rotation: Quat::from_slice(value), ..ZERO },
        _ => Transform { scale: Vec3::from_slice(value), ..ZERO },
    }
}

fn stays_at(values: &[f32], value: &[f32]) -> bool {
    let tolerance = RELATIVE_TOLERANCE * value.iter().fold(MIN_MAGNITUDE, |largest, number| number.abs().max(largest));
    values.iter().zip(value.iter().cycle()).all(|(a, b)| (a - b).abs() <= tolerance)
}

/// Tells whether a track has any motion beyond rounding, with translations measured in world space.
///
/// In a node's own units, a tolerance that suits one rig would hide a hundred times as much under a scale of 100.
pub(crate) struct MotionThreshold {
    /// Per node, the metres in one unit of its translation.
    parent_scales: Vec<f32>,
}

impl MotionThreshold {
    pub(crate) fn of(scene: &Scene) -> Self {
        let node_to_world = scene.node_to_world(&scene.rest_pose());
        let scale_of = |parent: NodeId| mean_scale(node_to_world[parent]).abs() as f32;
        Self { parent_scales: scene.nodes.iter().map(|node| node.parent.map_or(1.0, scale_of)).collect() }
    }

    pub(crate) fn is_exceeded_by(&self, track: &Track) -> bool {
        let scale = if track.property == Property::Translation { self.parent_scales[track.node] } else { 1.0 };
        track.moves(MIN_MOTION / scale)
    }
}

/// The clip's name, timing, curves and events, with other tracks.
pub(crate) fn with_tracks(clip: &Clip, tracks: Vec<Track>) -> Clip {
    let mut copy = clip.blank_at_rate(clip.frame_rate).with_tracks(tracks);
    (copy.curves, copy.events, copy.extras) = (clip.curves.clone(), clip.events.clone(), clip.extras.clone());
    copy
}

/// A clip's tracks, for passing from the nodes of its scene to those of another, or of the same.
pub(crate) struct Converter<'a> {
    source: &'a Scene,
    target: &'a Scene,
    tracks: BTreeMap<(NodeId, Property), &'a Track>,
    ends: Arc<[f32]>,
}

impl<'a> Converter<'a> {
    pub(crate) fn new(source: &'a Scene, clip: &'a Clip, target: &'a Scene) -> Self {
        let mut ends = vec![clip.start as f32, clip.end() as f32];
        ends.dedup();
        let tracks = clip.tracks.iter().map(|track| ((track.node, track.property), track)).collect();
        Self { source, target, tracks, ends: ends.into() }
    }

    /// Tracks for `to` that hold `convert` of whatever `from` does, with the same keys and curves between them.
    ///
    /// Each part of the result of `convert` must be an affine function of the same part of its input.
    pub(crate) fn convert(&self, from: NodeId, to: NodeId, convert: impl Fn(Transform) -> Transform) -> Vec<Track> {
        let (unanimated, offset) = (convert(self.source.nodes[from].rest), convert(ZERO));
        let rest = &self.target.nodes[to].rest;
        let converted = PROPERTIES.into_iter().filter_map(|property| {
            let Some(&track) = self.tracks.get(&(from, property)) else {
                let value = channel(&unanimated, property);
                let is_opposite = property == Property::Rotation && stays_at(value, (-rest.rotation).as_ref());
                return (!stays_at(value, channel(rest, property)) && !is_opposite)
                    .then(|| Track::linear(to, property, self.ends.clone(), value.repeat(self.ends.len())));
            };
            let mut values = Vec::with_capacity(track.values.len());
            for (key_part, row) in track.rows() {
                let (value, is_tangent) = (convert(with_only(property, row)), key_part != KeyPart::Value);
                let numbers = channel(&value, property).iter().zip(channel(&offset, property));
                values.extend(numbers.map(|(number, offset)| if is_tangent { number - offset } else { *number }));
            }
            let is_flattened = track.moves(MIN_MOTION) && stays_at(&values, channel(rest, property));
            (!is_flattened).then(|| track.with_new_values(values).with_node(to))
        });
        converted.collect()
    }
}

/// Every frame of a clip, and any keys between frames on the nodes that are `watched`.
pub(crate) fn sample_times(clip: &Clip, watched: impl Fn(NodeId) -> bool) -> Result<Vec<f64>> {
    let frames = (clip.duration * clip.frame_rate).floor();
    if frames > clip.limits.frames as f64 {
        return Err(Error::new("clip-too-long", format!("{frames:.0} frames are too many to bake"))
            .at(format!("clip `{}`", clip.name))
            .help(help![
                "split it into shorter clips, lower its frame rate, or raise the limit with ",
                Setting::LIMIT.set_to(format!("frames={frames:.0}"))
            ]));
    }
    let mut times = clip.frame_times();
    let keys = clip.tracks.iter().filter(|track| watched(track.node)).flat_map(|track| track.times.iter());
    let is_between_frames = |time: &f64| {
        let frame = (time - clip.start) * clip.frame_rate;
        (frame - frame.round()).abs() > FRAME_TOLERANCE
            && frame > 0.0
            && (clip.end() - time) * clip.frame_rate > FRAME_TOLERANCE
    };
    times.extend(keys.map(|&time| f64::from(time)).filter(is_between_frames));
    sort_f64(&mut times);
    times.dedup_by_key(|time| *time as f32);
    Ok(times)
}

/// For each of some nodes, its world matrix at each time.
pub(crate) fn sample_world(scene: &Scene, clip: &Clip, times: &[f64], nodes: &[NodeId]) -> Vec<Vec<DAffine3>> {
    let mut is_needed = vec![false; scene.nodes.len()];
    nodes.iter().for_each(|&node| is_needed[node] = true);
    scene.mark_ancestors(&mut is_needed);
    let needed = with_tracks(clip, clip.tracks.iter().filter(|track| is_needed[track.node]).cloned().collect());
    let (mut pose, mut paths) = (scene.rest_pose(), vec![Vec::with_capacity(times.len()); nodes.len()]);
    for &seconds in times {
        pose.apply(&needed, seconds);
        for (path, &node) in paths.iter_mut().zip(nodes) {
            let chain = scene.lineage(node).map(|up| pose.node_to_parent[up].to_daffine());
            path.push(chain.fold(DAffine3::IDENTITY, |node_to_child, child_to_parent| child_to_parent * node_to_child));
        }
    }
    paths
}

/// Replaces the tracks that move a node, given its local matrix at each time.
pub(crate) fn set_samples(
    scene: &Scene,
    clip: &mut Clip,
    node: NodeId,
    times: &[f64],
    node_to_parent: impl Iterator<Item = DAffine3>,
) {
    let rest = scene.nodes[node].rest;
    // A matrix does not say which axes a mirror is on, so the rest pose does.
    let signs = rest.scale.signum();
    let keys = node_to_parent.scan(rest, |previous, matrix| {
        // Under a parent that is scaled to nothing, any transform will do.
        if matrix.is_finite() {
            let key = Transform::from_daffine(matrix * DAffine3::from_scale(signs.as_dvec3()));
            let rotation = if key.rotation.dot(previous.rotation) < 0.0 { -key.rotation } else { key.rotation };
            *previous = Transform { rotation, scale: key.scale * signs, ..key };
        }
        Some(*previous)
    });
    let keys: Vec<_> = keys.collect();
    let times: Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
    clip.tracks.retain(|track| track.node != node || !PROPERTIES.contains(&track.property));
    for property in PROPERTIES {
        let values: Vec<_> = keys.iter().flat_map(|key| channel(key, property)).copied().collect();
        // The last track stays even at rest, so that the clip keeps its length.
        if !stays_at(&values, channel(&rest, property)) || property == Property::Scale && clip.tracks.is_empty() {
            clip.tracks.push(Track::linear(node, property, times.clone(), values));
        }
    }
}

/// Negates each rotation key that is opposite to the one before, so that their parts can be filtered as numbers.
pub(crate) fn keep_in_one_hemisphere(values: &mut [f32]) {
    let mut previous = Quat::from_slice(values);
    for key in values.chunks_exact_mut(4) {
        previous = Quat::from_slice(key) * Quat::from_slice(key).dot(previous).signum();
        previous.write_to_slice(key);
    }
}

pub(crate) fn normalise(rotations: &mut [f32]) {
    for key in rotations.chunks_exact_mut(4) {
        Vec4::from_slice(key).normalize_or(Vec4::W).write_to_slice(key);
    }
}
