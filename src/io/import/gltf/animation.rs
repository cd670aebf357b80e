//! Animations, with their keys kept as they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::{Clip, Interpolation, KeyPart, NodeId, Property, Scene, Track};

use super::buffers::LoadedDocument;
use super::nodes::unit_quaternion;
use super::schema::{self, AnimationSampler, ChannelTarget, item, malformed, name_of};
use crate::import::PLAUSIBLE_FRAME_RATES;

/// Frames a second, in order of preference for keys that lie on several of these grids.
const COMMON_RATES: [f64; 15] =
    [30.0, 24.0, 25.0, 60.0, 48.0, 50.0, 29.97, 23.976, 59.94, 72.0, 90.0, 96.0, 100.0, 120.0, 240.0];

/// In frames: how far a key may be from a frame and still lie on it, beyond the rounding of its time.
const GRID_TOLERANCE: f64 = 1e-3;
/// The relative error of a time in single precision: under two steps.
const KEY_TIME_ROUNDING: f64 = 2e-7;
/// In seconds: the step to which some exporters round times.
const MILLISECOND: f64 = 1e-3;
/// In keys a second. Evenly spaced keys that are sparser than this are key poses, not frames.
const MIN_INFERRED_RATE: f64 = 10.0;
/// In frames a second. It keeps a burst of keys from giving a clip a huge number of frames.
const MAX_INFERRED_RATE: f64 = 1000.0;
/// A grid that only rounded times lie on must be about as dense as the keys, or several would share a frame.
const MIN_FRACTION_OF_MEAN_RATE: f64 = 0.9;

/// `scene` still has the file's node order.
pub(super) fn read(
    data: &LoadedDocument,
    source: &schema::Animation,
    scene: &Scene,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Clip> {
    let timelines = read_timelines(data, source, warnings)?;
    let mut tracks = Vec::new();
    let mut animated = FxHashSet::default();
    for channel in &source.channels {
        let sampler = item(&source.samplers, channel.sampler, "animation sampler")?;
        let target = target_of(&channel.target).filter(|&target| animated.insert(target));
        let Some((node, property)) = target else { continue };
        item(&data.document.nodes, node, "animated node")?;
        let width = match property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::MorphWeights => scene.nodes[node].mesh.map_or(0, |mesh| scene.meshes[mesh].morphs.len()),
            other => sinew_core::model::unhandled(other),
        };
        let times = timelines[&sampler.input].clone();
        if width > 0 && !times.is_empty() {
            tracks.push(read_keys(data, sampler, width, Track::linear(node, property, times, Vec::new()))?);
        }
    }
    if let dropped @ 1.. = source.channels.len() - tracks.len() {
        let message = format!("{dropped} channels are left out: they repeat, or move no node's transform or morphs");
        warnings.push(Diagnostic::new("dropped-channels", message));
    }

    let timelines: Vec<_> = timelines.values().map(|times| &**times).filter(|times| !times.is_empty()).collect();
    let start = timelines.iter().map(|times| f64::from(times[0])).reduce(f64::min).unwrap_or(0.0);
    let end = timelines.iter().map(|times| f64::from(times[times.len() - 1])).fold(start, f64::max);
    let mut clip = Clip::new(name_of(&source.name), frame_rate(&timelines, start, end), start, end - start);
    clip.tracks = tracks;
    clip.extras = source.extras.clone();
    let own = super::take_own_extras(&mut clip.extras);
    clip.frame_rate =
        own["frameRate"].as_f64().filter(|rate| PLAUSIBLE_FRAME_RATES.contains(rate)).unwrap_or(clip.frame_rate);
    clip.curves = Vec::deserialize(&own["curves"]).unwrap_or_default();
    clip.events = Vec::deserialize(&own["events"]).unwrap_or_default();
    Ok(clip)
}

/// A `KHR_animation_pointer` to a node's transform or weights counts as a plain channel.
fn target_of(target: &ChannelTarget) -> Option<(NodeId, Property)> {
    let (node, path) = match target.node {
        Some(node) => (node, &*target.path),
        None => {
            let pointer = target.extensions.get("KHR_animation_pointer")?["pointer"].as_str()?;
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            (node.parse().ok()?, path)
        }
    };
    let property = match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::MorphWeights,
        _ => return None,
    };
    Some((node, property))
}

/// The key times by accessor, made non-negative and strictly increasing.
fn read_timelines(
    data: &LoadedDocument,
    source: &schema::Animation,
    warnings: &mut Vec<Diagnostic>,
) -> Result<BTreeMap<usize, Arc<[f32]>>> {
    let mut timelines = BTreeMap::<usize, Vec<f32>>::new();
    for sampler in &source.samplers {
        if let std::collections::btree_map::Entry::Vacant(entry) = timelines.entry(sampler.input) {
            let times: &Vec<f32> = entry.insert(data.numbers(sampler.input, 1)?);
            if !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
                return Err(malformed(format!("the key times in accessor {} are out of order", sampler.input)));
            }
        }
    }
    let earliest = timelines.values().filter_map(|times| times.first()).fold(0.0, |a: f32, &b| a.min(b));
    if earliest < 0.0 {
        warnings.push(Diagnostic::new("negative-time", format!("the clip starts at {earliest} s, and is moved to 0")));
    }
    let repair = |times: Vec<f32>| {
        let mut previous = f32::NEG_INFINITY;
        // Two keys at one time are how some exporters write a jump.
        let increasing = times.into_iter().map(|time| {
            previous = (time - earliest).max(previous.next_up());
            previous
        });
        increasing.collect()
    };
    Ok(timelines.into_iter().map(|(accessor, times)| (accessor, repair(times))).collect())
}

fn read_keys(data: &LoadedDocument, sampler: &AnimationSampler, width: usize, mut track: Track) -> Result<Track> {
    track.interpolation = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        Some(other) => return Err(malformed(format!("`{other}` is not an interpolation"))),
    };
    track.values = data.numbers(sampler.output, if track.property == Property::MorphWeights { 1 } else { width })?;
    let keys = track.times.len();
    if track.values.len() != keys * track.interpolation.key_parts().len() * width {
        let (accessor, numbers) = (sampler.output, track.values.len());
        return Err(malformed(format!("accessor {accessor} has {numbers} numbers, which does not fit {keys} keys")));
    }
    if track.property == Property::Rotation {
        for (_, row) in track.rows_mut().filter(|&(part, _)| part == KeyPart::Value) {
            row.as_chunks_mut().0.iter_mut().for_each(|xyzw| *xyzw = unit_quaternion(*xyzw));
        }
    }
    if keys == 1 && track.interpolation == Interpolation::Cubic {
        (track.values, track.interpolation) = (track.key(0).to_vec(), Interpolation::Linear);
    }
    Ok(track)
}

/// The rate on whose grid the keys lie; failing that, the mean rate of the densest track, but at least 30.
fn frame_rate(timelines: &[&[f32]], start: f64, end: f64) -> f64 {
    let is_on_grid = |rate: f64, tolerance_frames: f64| {
        timelines.iter().copied().flatten().all(|&time| {
            let frame = (f64::from(time) - start) * rate;
            (frame - frame.round()).abs() <= tolerance_frames + KEY_TIME_ROUNDING * f64::from(time) * rate
        })
    };
    let most_keys = timelines.iter().map(|times| times.len()).max().unwrap_or(1);
    let mean_rate = ((most_keys - 1) as f64 / (end - start).max(MILLISECOND)).min(MAX_INFERRED_RATE);
    let own_grid = (mean_rate > MIN_INFERRED_RATE).then_some(mean_rate);
    let exact = COMMON_RATES.into_iter().chain(own_grid).find(|&rate| is_on_grid(rate, GRID_TOLERANCE));
    // Some exporters round times to milliseconds.
    let rounded = || {
        COMMON_RATES
            .into_iter()
            .find(|&rate| rate >= MIN_FRACTION_OF_MEAN_RATE * mean_rate && is_on_grid(rate, MILLISECOND * rate))
    };
    exact.or_else(rounded).unwrap_or(mean_rate.max(COMMON_RATES[0]))
}
