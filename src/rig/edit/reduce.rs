//! Lossy key reduction, within a distance that holds through the whole hierarchy.
//!
//! The tolerance is divided among the tracks. An error in a track moves a point by at most that error times
//! the point's distance, and the errors along a chain at most add up.

use glam::{Quat, Vec3};
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Clip, Interpolation, Property, Scene, Track};
use sinew_core::parallel::Parallel;

use super::KeyLoss;

/// In metres. A bone with nothing on it still counts as this thick, so that its rotation is kept.
const MIN_REACH: f64 = 0.03;

pub(super) fn reduce_keys(scene: &mut Scene, tolerance: Length) -> Result<KeyLoss> {
    if !(0.0..).contains(&tolerance.metres()) {
        return Err(Error::new("invalid-option", format!("the tolerance cannot be {tolerance}"))
            .help("give one such as `0.5mm`"));
    }
    let count = |scene: &Scene| scene.clips.iter().map(Clip::key_count).sum();
    let (before, mut clips) = (count(scene), std::mem::take(&mut scene.clips));
    let skin_reach = skin_reach(scene);
    for clip in &mut clips {
        let sensitivities = Sensitivities::new(scene, clip, &skin_reach);
        clip.tracks.iter_mut().par_for_each(|track| {
            let allowed =
                tolerance.metres() / sensitivities.tracks_in_chain[track.node] as f64 / sensitivities.of(scene, track);
            // The keys of a spline are few already, and its tangents would have to be fitted again.
            if track.interpolation != Interpolation::Cubic {
                *track = with_keys(track, &needed_keys(track, allowed as f32));
            }
        });
    }
    scene.clips = clips;
    Ok(KeyLoss { before, after: count(scene) })
}

/// Per node, the farthest vertex that it moves directly, in its own space.
fn skin_reach(scene: &Scene) -> Vec<f64> {
    let mut reach = vec![0.0f64; scene.nodes.len()];
    for (node, mesh, skin) in scene.mesh_instances() {
        for primitive in &mesh.primitives {
            for (vertex, &position) in primitive.positions.iter().enumerate() {
                let Some(skin) = skin else {
                    reach[node] = reach[node].max(position.length().into());
                    continue;
                };
                for slot in primitive.influences.of(vertex).iter().map(|influence| influence.joint as usize) {
                    let distance = skin.mesh_to_joint[slot].transform_point3(position).length();
                    reach[skin.joints[slot]] = reach[skin.joints[slot]].max(distance.into());
                }
            }
        }
    }
    reach
}

/// Per node, the bounds over a whole clip that say how far an error in a track can move a point.
struct Sensitivities {
    /// The largest world scale.
    scale: Vec<f64>,
    /// The smallest component of the node's own scale.
    min_local_scale: Vec<f64>,
    /// The world distance to the farthest point that the node moves.
    reach: Vec<f64>,
    /// The most tracks on any chain from a root to a tip that passes through the node.
    tracks_in_chain: Vec<usize>,
}

impl Sensitivities {
    fn new(scene: &Scene, clip: &Clip, skin_reach: &[f64]) -> Self {
        let count = scene.nodes.len();
        let mut offset: Vec<f64> = scene.nodes.iter().map(|node| node.rest.translation.length().into()).collect();
        let mut scale: Vec<f64> = scene.nodes.iter().map(|node| node.rest.scale.abs().max_element().into()).collect();
        let (mut min_local_scale, mut tracks_from_root) = (scale.clone(), vec![0; count]);
        for track in &clip.tracks {
            let values = (0..track.times.len()).map(|key| Vec3::from_slice(track.key(key)).as_dvec3().abs());
            match track.property {
                Property::Translation => offset[track.node] = values.map(|v| v.length()).fold(0.0, f64::max),
                Property::Scale => {
                    scale[track.node] = values.clone().map(|v| v.max_element()).fold(0.0, f64::max);
                    min_local_scale[track.node] = values.map(|v| v.min_element()).fold(f64::MAX, f64::min);
                }
                _ => {}
            }
            tracks_from_root[track.node] += 1;
        }
        for (id, parent) in scene.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.parent?))) {
            (scale[id], tracks_from_root[id]) =
                (scale[id] * scale[parent], tracks_from_root[id] + tracks_from_root[parent]);
        }
        let mut reach: Vec<_> = (0..count).map(|id| (skin_reach[id] * scale[id]).max(MIN_REACH)).collect();
        let mut tracks_in_chain = tracks_from_root;
        for (id, parent) in scene.nodes.iter().enumerate().rev().filter_map(|(id, node)| Some((id, node.parent?))) {
            reach[parent] = reach[parent].max(offset[id] * scale[parent] + reach[id]);
            tracks_in_chain[parent] = tracks_in_chain[parent].max(tracks_in_chain[id]);
        }
        // A morph's error adds to that of whichever chain skins its vertices.
        let morphs = usize::from(clip.tracks.iter().any(|track| track.property == Property::MorphWeights));
        let longest = tracks_in_chain.iter().copied().max().unwrap_or(0);
        for (tracks, node) in tracks_in_chain.iter_mut().zip(&scene.nodes) {
            *tracks = morphs + if node.skin.is_some() { longest } else { *tracks };
        }
        Self { scale, min_local_scale, reach, tracks_in_chain }
    }

    /// The metres that a point can move for each unit of error in a track.
    fn of(&self, scene: &Scene, track: &Track) -> f64 {
        let node = &scene.nodes[track.node];
        match track.property {
            Property::Translation => node.parent.map_or(1.0, |parent| self.scale[parent]),
            Property::Rotation => self.reach[track.node],
            Property::Scale => self.reach[track.node] / self.min_local_scale[track.node],
            Property::MorphWeights => {
                let scale = node
                    .skin
                    .map_or(self.scale[track.node], |skin| mean_scale(scene.skins[skin].mesh_to_world_at_bind));
                let primitives = node.mesh.into_iter().flat_map(|mesh| &scene.meshes[mesh].primitives);
                let longest = |deltas: &[Vec3]| deltas.iter().map(|delta| delta.length()).fold(0.0, f32::max);
                let sums = primitives
                    .map(|primitive| primitive.morph_deltas.iter().map(|d| longest(&d.positions)).sum::<f32>());
                scale * f64::from(sums.fold(0.0, f32::max))
            }
            other => sinew_core::model::unhandled(other),
        }
    }
}

/// Ramer–Douglas–Peucker: splits each span at its worst key, until every dropped key is within `allowed` of the line.
fn needed_keys(track: &Track, allowed: f32) -> Vec<bool> {
    let last = track.times.len() - 1;
    let mut needed: Vec<_> = (0..=last).map(|key| key == 0 || key == last).collect();
    let mut spans = vec![(0, last)];
    while let Some((from, to)) = spans.pop() {
        let errors = (from + 1..to).map(|key| (key, error_without(track, from, key, to)));
        let worst = match track.interpolation {
            Interpolation::Step => errors.into_iter().find(|&(_, error)| error > allowed),
            _ => errors.max_by(|a, b| a.1.total_cmp(&b.1)),
        };
        if let Some((key, _)) = worst.filter(|&(_, error)| error > allowed) {
            needed[key] = true;
            spans.extend([(from, key), (key, to)]);
        }
    }
    needed
}

/// How far a key is from what its two kept neighbours give at its time, in radians for a rotation.
fn error_without(track: &Track, from: usize, key: usize, to: usize) -> f32 {
    let [start, time, end] = [from, key, to].map(|key| track.times[key]);
    let fraction = if track.interpolation == Interpolation::Step { 0.0 } else { (time - start) / (end - start) };
    let [from, key, to] = [from, key, to].map(|key| track.key(key));
    if track.property == Property::Rotation {
        let [from, key, to] = [from, key, to].map(|value| Quat::from_slice(value).as_dquat().normalize());
        return 2.0 * (from.slerp(to, fraction.into()).inverse() * key).xyz().length() as f32;
    }
    (0..key.len()).map(|n| (from[n] + (to[n] - from[n]) * fraction - key[n]).powi(2)).sum::<f32>().sqrt()
}

fn with_keys(track: &Track, needed: &[bool]) -> Track {
    let kept = (0..needed.len()).filter(|&key| needed[key]);
    let (times, values) =
        (kept.clone().map(|key| track.times[key]).collect(), kept.flat_map(|key| track.key(key)).copied().collect());
    Track::linear(track.node, track.property, times, values).with_interpolation(track.interpolation)
}
