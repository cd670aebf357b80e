//! Clips, as animation stacks with one layer each.

use std::collections::BTreeMap;

use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::help;
use sinew_core::model::{Clip, Interpolation, NodeId, Property, Scene, Track};
use sinew_core::numbering::distinct;
use sinew_core::parallel::Parallel;

use super::deformers::DEFORM_PERCENT;
use super::document::{Document, ObjectId, Timeline};
use super::keys::{self, Keys};
use super::nodes::{Model, ROTATION, SCALING, TRANSLATION};
use super::record::{Record, number, time, without_nul};
use crate::export::DEFAULT_FRAME_RATE;

const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
/// Keeps a clip's ticks within 64 bits.
const MAX_CLIP_SECONDS: f64 = 1e8;

const CONSTANT_KEY: i32 = 0x2;
const LINEAR_KEY: i32 = 0x104;
/// Two tangent weights of a third, packed as the SDK packs them.
const DEFAULT_WEIGHTS: u32 = 0x0d05_0d05;

/// `channels` has each node's blend channels.
pub(super) fn add(
    document: &mut Document,
    scene: &Scene,
    models: &[Model],
    channels: &[Vec<ObjectId>],
) -> Result<Timeline> {
    check_length(scene)?;
    let mut takes = Vec::new();
    let at_rest = rest_tracks(scene);
    for (clip, name) in scene.clips.iter().zip(names(scene)) {
        let end = ticks(clip.duration);
        let span =
            [time("LocalStart", 0), time("LocalStop", end), time("ReferenceStart", 0), time("ReferenceStop", end)];
        let stack = document.add(&name, "", Record::new("AnimationStack").properties(span));
        let layer = document.add("BaseLayer", "", Record::new("AnimationLayer").properties([number("Weight", 100.0)]));
        document.connect(layer, stack);
        let mut tracks: BTreeMap<_, _> = at_rest.iter().map(|(&target, track)| (target, track)).collect();
        tracks.extend(clip.tracks.iter().map(|track| ((track.node, track.property), track)));
        let (tracks, units_per_metre): (Vec<_>, _) = (tracks.into_values().collect(), document.dialect.units_per_metre);
        let curves = tracks.iter().par_map(|track| curves_of(clip, track, &models[track.node], units_per_metre));
        for (track, curves) in tracks.into_iter().zip(curves) {
            add_curves(document, layer, curves, &models[track.node], &channels[track.node]);
        }
        takes.push((name, end));
    }
    Ok(Timeline { frame_rate: frame_rate(scene), takes })
}

/// For everything that some clip animates, a track that holds it at rest.
///
/// Where one take has a curve and another has none, ufbx can give the second a different node's value.
fn rest_tracks(scene: &Scene) -> BTreeMap<(NodeId, Property), Track> {
    let rest = scene.rest_pose();
    let at_rest = |&Track { node, property, .. }: &Track| {
        let value = match property {
            Property::Translation => rest.node_to_parent[node].translation.to_array().to_vec(),
            Property::Rotation => rest.node_to_parent[node].rotation.to_array().to_vec(),
            Property::Scale => rest.node_to_parent[node].scale.to_array().to_vec(),
            Property::MorphWeights => rest.morph_weights[node].clone(),
            other => sinew_core::model::unhandled(other),
        };
        ((node, property), Track::linear(node, property, [0.0].into(), value))
    };
    let animated: BTreeMap<_, _> =
        scene.clips.iter().flat_map(|clip| &clip.tracks).map(|it| ((it.node, it.property), it)).collect();
    animated.into_values().map(at_rest).collect()
}

/// A file has one frame rate. The highest loses the least.
pub(super) fn frame_rate(scene: &Scene) -> f64 {
    scene.clips.iter().map(|clip| clip.frame_rate).reduce(f64::max).unwrap_or(DEFAULT_FRAME_RATE)
}

/// A name for each take. Readers keep only one of several takes that share a name.
pub(super) fn names(scene: &Scene) -> Vec<String> {
    distinct(scene.clip_labels().iter().map(|name| without_nul(name)))
}

fn check_length(scene: &Scene) -> Result<()> {
    let mut baked_keys = 0.0;
    for clip in &scene.clips {
        let baked_tracks = clip.tracks.iter().filter(|track| keys::needs_every_frame(track));
        let curves = baked_tracks.map(|track| track.width().div_ceil(4)).sum::<usize>();
        baked_keys += clip.duration * clip.frame_rate * curves as f64;
        if clip.duration > MAX_CLIP_SECONDS || baked_keys > clip.limits.keys as f64 {
            return Err(Error::new("too-large-for-fbx", "the clips have too many frames to bake into one FBX file")
                .at(format!("clip `{}`", clip.name))
                .help(help![
                    "check the clip's length and frame rate, write fewer clips to each file, or raise the limit with ",
                    Setting::LIMIT.set_to("keys=N")
                ]));
        }
    }
    Ok(())
}

/// A track as FBX has it.
struct Curves {
    name: &'static str,
    property: &'static str,
    /// Per component, its first value and its curve.
    components: Vec<(f32, Record)>,
}

fn curves_of(clip: &Clip, track: &Track, model: &Model, units_per_metre: f64) -> Curves {
    let (name, property, Keys { seconds, components }) = match track.property {
        Property::Translation => ("T", TRANSLATION, keys::scaled(clip, track, units_per_metre)),
        Property::Rotation => ("R", ROTATION, keys::angles(clip, track, model.rest_angles)),
        Property::Scale => ("S", SCALING, keys::scaled(clip, track, 1.0)),
        Property::MorphWeights => (DEFORM_PERCENT, DEFORM_PERCENT, keys::scaled(clip, track, 100.0)),
        other => sinew_core::model::unhandled(other),
    };
    let is_stepped = track.interpolation == Interpolation::Step;
    let times: Vec<_> = seconds.into_iter().map(if is_stepped { ticks_not_after } else { ticks }).collect();
    let flags = if is_stepped { CONSTANT_KEY } else { LINEAR_KEY };
    Curves {
        name,
        property,
        components: components.iter().map(|values| (values[0], curve(&times, values, flags))).collect(),
    }
}

fn add_curves(document: &mut Document, layer: ObjectId, curves: Curves, model: &Model, channels: &[ObjectId]) {
    let Curves { name, property, components } = curves;
    let mut add = |target: ObjectId, labels: &[&str], components: Vec<(f32, Record)>| {
        let defaults = labels.iter().zip(&components).map(|(label, (first, _))| number(label, f64::from(*first)));
        let curve_node = document.add(name, "", Record::new("AnimationCurveNode").properties(defaults));
        document.connect(curve_node, layer);
        document.connect_to_property(curve_node, target, property);
        for (label, (_, curve)) in labels.iter().zip(components) {
            let curve = document.add("", "", curve);
            document.connect_to_property(curve, curve_node, label);
        }
    };
    if property == DEFORM_PERCENT {
        channels
            .iter()
            .zip(components)
            .for_each(|(&channel, component)| add(channel, &["d|DeformPercent"], vec![component]));
    } else {
        add(model.id, &["d|X", "d|Y", "d|Z"], components);
    }
}

fn curve(times: &[i64], values: &[f32], flags: i32) -> Record {
    // A value that never changes needs only the ends, from which some readers take the length of the take.
    let is_constant = values.iter().all(|&value| value == values[0]);
    let stride = if is_constant { (values.len() - 1).max(1) } else { 1 };
    let times: Vec<_> = times.iter().copied().step_by(stride).collect();
    let count = times.len() as i32;
    Record::new("AnimationCurve")
        .field("Default", f64::from(values[0]))
        .field("KeyVer", 4008)
        .field("KeyTime", times)
        .field("KeyValueFloat", values.iter().copied().step_by(stride).collect::<Vec<_>>())
        .field("KeyAttrFlags", vec![flags])
        .field("KeyAttrDataFloat", vec![0.0, 0.0, f32::from_bits(DEFAULT_WEIGHTS), 0.0])
        .field("KeyAttrRefCount", vec![count])
}

fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_PER_SECOND).round() as i64
}

/// A step that came a tick late would miss its frame.
fn ticks_not_after(seconds: f64) -> i64 {
    let nearest = ticks(seconds);
    nearest - i64::from(nearest as f64 / TICKS_PER_SECOND > seconds)
}
