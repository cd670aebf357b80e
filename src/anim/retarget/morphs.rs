//! Retargets morph weights by the morph targets' names.

use rustc_hash::FxHashSet;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Clip, Morph, Property, Scene, Track};

use crate::morph_index::MorphIndex;

/// One morph target of a mesh that a clip has a track for.
struct Channel<'a> {
    morph: &'a Morph,
    /// Per frame. `None` if they are all zero.
    weights: Option<Vec<f32>>,
}

/// A track for each mesh of the target that has some of the morph targets that the clip animates.
pub(super) fn tracks(
    source: &Scene,
    clip: &Clip,
    target: &Scene,
    times: &[f64],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Track> {
    let (mut channels, idle): (Vec<_>, Vec<_>) =
        channels(source, clip, times).into_iter().partition(|channel| channel.weights.is_some());
    let animated = channels.len();
    if animated == 0 {
        return Vec::new();
    }
    // An idle channel comes last, so it wins only by having the exact name.
    channels.extend(idle);
    let index = MorphIndex::new(channels.iter().map(|channel| channel.morph));
    let drivers_of = |morphs: &[Morph]| morphs.iter().map(|morph| index.find(&morph.name)).collect::<Vec<_>>();
    let drivers: Vec<_> = target.meshes.iter().map(|mesh| drivers_of(&mesh.morphs)).collect();

    let name_of = |channel: usize| channels[channel].morph.name.as_str();
    let used: FxHashSet<_> = drivers.iter().flatten().flatten().map(|&channel| name_of(channel)).collect();
    let (unnamed, lost): (Vec<_>, Vec<_>) =
        (0..animated).map(name_of).filter(|name| !used.contains(name)).partition(|name| name.is_empty());
    let location = format!("clip `{}`", clip.name);
    if !unnamed.is_empty() {
        let message = format!("{} morph targets have no names, so their animation is dropped", unnamed.len());
        warnings.push(Diagnostic::new("morph-not-retargeted", message).at(&location));
    }
    if !lost.is_empty() {
        let message = format!("the target has no morph targets named {}, so their animation is dropped", listed(lost));
        warnings.push(Diagnostic::new("morph-not-retargeted", message).at(location));
    }

    let rest = target.rest_pose().morph_weights;
    let tracks = target.mesh_instances().filter_map(|(node, ..)| {
        let drivers = &drivers[target.nodes[node].mesh?];
        let weights: Vec<_> = drivers.iter().map(|&driver| channels[driver?].weights.as_ref()).collect();
        weights.iter().any(Option::is_some).then(|| {
            let row = |frame: usize| {
                weights.iter().zip(&rest[node]).map(move |(weights, &rest)| weights.map_or(rest, |keys| keys[frame]))
            };
            let values = (0..times.len()).flat_map(row).collect();
            Track::linear(node, Property::MorphWeights, times.iter().map(|&time| time as f32).collect(), values)
        })
    });
    tracks.collect()
}

fn channels<'a>(source: &'a Scene, clip: &Clip, times: &[f64]) -> Vec<Channel<'a>> {
    let mut channels = Vec::new();
    for track in clip.tracks.iter().filter(|track| track.property == Property::MorphWeights) {
        let Some(mesh) = source.nodes[track.node].mesh else { continue };
        let mut rows = vec![0.0; times.len() * track.width()];
        rows.chunks_exact_mut(track.width()).zip(times).for_each(|(row, &time)| track.sample(time, row));
        for (slot, morph) in source.meshes[mesh].morphs.iter().enumerate() {
            let weights: Vec<_> = rows.iter().skip(slot).step_by(track.width()).copied().collect();
            channels.push(Channel { morph, weights: weights.iter().any(|&weight| weight != 0.0).then_some(weights) });
        }
    }
    channels
}
