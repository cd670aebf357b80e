//! Clips.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use sinew_core::model::{Clip, Interpolation, Json, KeyPart, NodeId, Property, Scene, Track};

use super::object::Object;
use super::push;
use super::store::Store;

/// A key this close to a clip's start or end is on it: about eight steps of single precision, relative to the end.
const SPAN_TOLERANCE: f32 = 1e-6;

#[derive(Serialize)]
pub(super) struct Animation {
    #[serde(flatten)]
    name_and_extras: Json,
    channels: Vec<Channel>,
    samplers: Vec<Sampler>,
}

#[derive(Serialize)]
struct Channel {
    sampler: usize,
    target: Target,
}

#[derive(Serialize)]
struct Target {
    node: NodeId,
    path: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    interpolation: Option<&'static str>,
}

/// The scene must have a node.
pub(super) fn write(scene: &Scene, index: usize, buffer: &mut dyn Store) -> Animation {
    let clip = &scene.clips[index];
    let stretched = track_spanning_clip(scene, clip);
    let replaced =
        |track: &&Track| stretched.as_ref().is_some_and(|s| (s.node, s.property) == (track.node, track.property));
    let tracks = stretched.iter().chain(clip.tracks.iter().filter(|track| !replaced(track)));

    let mut timelines = FxHashMap::<&[u32], usize>::default();
    let (mut samplers, mut channels, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
    for track in tracks {
        let input = *timelines.entry(bytemuck::cast_slice(&track.times)).or_insert_with(|| buffer.times(&track.times));
        let (path, width) = match track.property {
            Property::Translation => ("translation", 3),
            Property::Rotation => ("rotation", 4),
            Property::Scale => ("scale", 3),
            Property::MorphWeights => ("weights", 1),
            other => sinew_core::model::unhandled(other),
        };
        let interpolation = match track.interpolation {
            Interpolation::Step => Some("STEP"),
            Interpolation::Linear => None,
            Interpolation::Cubic => Some("CUBICSPLINE"),
        };
        let output = buffer.keys(index, track, width);
        let sampler = Sampler { input, output, interpolation };
        let sampler = *known.entry(sampler).or_insert_with(|| push(&mut samplers, sampler));
        channels.push(Channel { sampler, target: Target { node: track.node, path } });
    }
    let own = Object::default()
        .with("frameRate", clip.frame_rate)
        .with("curves", json!(clip.curves))
        .with("events", json!(clip.events));
    Animation {
        name_and_extras: Object::named(&clip.name, &clip.extras).with_extra("sinew", own).into(),
        channels,
        samplers,
    }
}

/// glTF knows a clip's length only from its keys. If those fall short, this track makes up the difference.
fn track_spanning_clip(scene: &Scene, clip: &Clip) -> Option<Track> {
    let (start, end) = (clip.start as f32, clip.end() as f32);
    let tolerance = SPAN_TOLERANCE * end.max(1.0);
    let starts_late = |track: &Track| track.times[0] > start + tolerance;
    let ends_early = |track: &Track| track.times[track.times.len() - 1] < end - tolerance;
    if !clip.tracks.iter().all(starts_late) && !clip.tracks.iter().all(ends_early) {
        return None;
    }
    let at_rest = || {
        Track::linear(0, Property::Translation, Arc::new([start]), scene.nodes[0].rest.translation.to_array().into())
    };
    let mut track = clip.tracks.iter().min_by_key(|track| track.values.len()).cloned().unwrap_or_else(at_rest);
    let (mut times, parts) = (track.times.to_vec(), track.interpolation.key_parts());
    let flat_key = |value: &[f32]| -> Vec<f32> {
        let row = |&part| value.iter().map(move |&number| if part == KeyPart::Value { number } else { 0.0 });
        parts.iter().flat_map(row).collect()
    };
    let (first, last) = (flat_key(track.key(0)), flat_key(track.key(times.len() - 1)));
    // A spline's outer tangents had no effect until now.
    let last_row = times.len() * parts.len() - 1;
    for (index, (part, row)) in track.rows_mut().enumerate() {
        if part != KeyPart::Value && [0, last_row].contains(&index) {
            row.fill(0.0);
        }
    }
    if starts_late(&track) {
        times.insert(0, start);
        track.values.splice(..0, first);
    }
    if ends_early(&track) {
        times.push(end);
        track.values.extend(last);
    }
    Some(track.with_times(times.into()))
}
