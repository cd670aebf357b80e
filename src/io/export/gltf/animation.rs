//! Clips.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use sinew_core::model::{Clip, Interpolation, Json, NodeId, Property, Scene, Track};

use super::buffer::{Buffer, Usage};
use super::object::Object;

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

#[derive(Serialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    interpolation: Option<&'static str>,
}

/// The scene must have a node.
pub(super) fn write(scene: &Scene, clip: &Clip, buffer: &mut Buffer) -> Animation {
    let stretched = track_spanning(scene, clip);
    let replaced =
        |track: &&Track| stretched.as_ref().is_some_and(|s| (s.node, s.property) == (track.node, track.property));
    let tracks = stretched.iter().chain(clip.tracks.iter().filter(|track| !replaced(track)));

    let mut timelines = FxHashMap::<&[u32], usize>::default();
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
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
        let output = buffer.accessor(&track.values, width, Usage::Keys);
        channels.push(Channel { sampler: samplers.len(), target: Target { node: track.node, path } });
        samplers.push(Sampler { input, output, interpolation });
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
fn track_spanning(scene: &Scene, clip: &Clip) -> Option<Track> {
    let (start, end) = (clip.start as f32, clip.end() as f32);
    let slack = 1e-6 * end.max(1.0);
    let starts_late = |track: &Track| track.times[0] > start + slack;
    let ends_early = |track: &Track| track.times[track.times.len() - 1] < end - slack;
    if !clip.tracks.iter().all(starts_late) && !clip.tracks.iter().all(ends_early) {
        return None;
    }
    let at_rest = || {
        Track::linear(0, Property::Translation, Arc::new([start]), scene.nodes[0].rest.translation.to_array().into())
    };
    let mut track = clip.tracks.iter().min_by_key(|track| track.values.len()).cloned().unwrap_or_else(at_rest);
    let (mut times, width, cubic) = (track.times.to_vec(), track.width(), track.interpolation == Interpolation::Cubic);
    let held =
        |value: &[f32]| if cubic { [&vec![0.0; width], value, &vec![0.0; width]].concat() } else { value.to_vec() };
    let (first, last) = (held(track.key(0)), held(track.key(times.len() - 1)));
    if cubic {
        // The outer tangents had no effect until now.
        track.values[..width].fill(0.0);
        track.values.rchunks_mut(width).take(1).for_each(|tangent| tangent.fill(0.0));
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
