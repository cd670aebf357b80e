//! Carries morph target animation over by the targets' names.

use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Clip, Morph, Property, Scene, Track};

/// A track for each mesh of the target that has some of the morph targets that the clip animates.
pub(super) fn tracks(
    source: &Scene,
    clip: &Clip,
    target: &Scene,
    times: &[f64],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Track> {
    let place = format!("clip `{}`", clip.name);
    let (unnamed, channels): (Vec<_>, Vec<_>) =
        channels(source, clip, times).into_iter().partition(|(name, _)| name.is_empty());
    if !unnamed.is_empty() {
        let message = format!("{} morph targets have no names, so their animation is dropped", unnamed.len());
        warnings.push(Diagnostic::new("morph-not-retargeted", message).at(&place));
    }
    let channel_for = |morph: &Morph| channels.iter().find(|(name, _)| name.eq_ignore_ascii_case(&morph.name));
    let has_morph =
        |name: &str| target.meshes.iter().flat_map(|mesh| &mesh.morphs).any(|m| m.name.eq_ignore_ascii_case(name));
    let lost: Vec<_> = channels.iter().map(|(name, _)| *name).filter(|name| !has_morph(name)).collect();
    if !lost.is_empty() {
        let message = format!("the target has no morph targets named {}, so their animation is dropped", listed(lost));
        warnings.push(Diagnostic::new("morph-not-retargeted", message).at(place));
    }
    let rest = target.rest_pose().morph_weights;
    let driven = target.mesh_instances().filter(|(_, mesh, _)| mesh.morphs.iter().any(|m| channel_for(m).is_some()));
    let tracks = driven.map(|(node, mesh, _)| {
        let found: Vec<_> = mesh.morphs.iter().map(channel_for).zip(&rest[node]).collect();
        let at =
            |frame: usize| found.iter().map(move |(channel, rest)| channel.map_or(**rest, |(_, keys)| keys[frame]));
        let values = (0..times.len()).flat_map(at).collect();
        Track::linear(node, Property::MorphWeights, times.iter().map(|&time| time as f32).collect(), values)
    });
    tracks.collect()
}

/// The name and the weight per frame of each morph target that the clip turns on.
fn channels<'a>(source: &'a Scene, clip: &Clip, times: &[f64]) -> Vec<(&'a str, Vec<f32>)> {
    let mut channels = Vec::new();
    for track in clip.tracks.iter().filter(|track| track.property == Property::MorphWeights) {
        let Some(mesh) = source.nodes[track.node].mesh else { continue };
        let mut weights = vec![0.0; times.len() * track.width()];
        weights.chunks_exact_mut(track.width()).zip(times).for_each(|(row, &time)| track.sample(time, row));
        for (slot, morph) in source.meshes[mesh].morphs.iter().enumerate() {
            let keys: Vec<_> = weights.iter().skip(slot).step_by(track.width()).copied().collect();
            if keys.iter().any(|&weight| weight != 0.0) {
                channels.push((morph.name.as_str(), keys));
            }
        }
    }
    channels
}
