//! Joins the morph targets of several meshes by name.

use std::collections::BTreeMap;

use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_core::model::{
    Avatar, Clip, Interpolation, KeyPart, Morph, MorphClass, MorphDeltas, NodeId, Property, Scene, Track,
};
use sinew_core::sort::sort_f32;

/// How long a step takes among linear keys, in seconds. Past 1 s it is relative, so that `f32` times stay distinct.
const STEP_RAMP: f32 = 1e-4;

/// One target of the merged mesh.
struct JoinedMorph {
    morph: Morph,
    /// The name of the targets that it joins, as [`Morph::key`] has it.
    key: String,
    /// Per clip, the keys that drive it, unless it stays at its own weight.
    tracks: Vec<Option<Track>>,
    /// The VRM expressions that drive it, with their weights.
    expressions: Vec<(String, f64)>,
}

pub(super) struct JoinedMorphs {
    joined: Vec<JoinedMorph>,
    /// For each part, where each of its targets goes.
    slots: BTreeMap<NodeId, Vec<usize>>,
    /// Per clip, the times at which its splines are sampled; none if it has none.
    spline_times: Vec<Vec<f64>>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl JoinedMorphs {
    /// Targets of one name join only if their weights agree at rest, in every clip and in every expression, so nothing
    /// moves differently.
    pub(super) fn new(scene: &Scene, parts: &[NodeId]) -> Result<Self> {
        let (mut joined, mut slots, mut renamed) = (Vec::<JoinedMorph>::new(), BTreeMap::new(), Vec::new());
        let at_rest = scene.rest_pose().morph_weights;
        let binds = scene.avatar.as_ref().map_or_else(Vec::new, Avatar::morph_binds);
        for &part in parts {
            let mut own_slots = Vec::new();
            for (index, morph) in
                scene.nodes[part].mesh.into_iter().flat_map(|mesh| &scene.meshes[mesh].morphs).enumerate()
            {
                let (key, weight) = (morph.key(), at_rest[part][index]);
                let tracks: Vec<_> = scene.clips.iter().map(|clip| column(clip, part, index, weight)).collect();
                let own_binds = binds.iter().filter(|bind| (bind.node, bind.target) == (part, index));
                let expressions: Vec<_> = own_binds.map(|bind| (bind.expression.clone(), bind.weight)).collect();
                let is_same = |other: &JoinedMorph| {
                    !key.is_empty()
                        && other.expressions == expressions
                        && (&other.key, other.morph.weight, &other.tracks) == (&key, weight, &tracks)
                };
                let same = (0..joined.len()).find(|slot| is_same(&joined[*slot]) && !own_slots.contains(slot));
                let slot = same.unwrap_or_else(|| {
                    let mut morph = morph.clone().with_weight(weight);
                    if !key.is_empty() && joined.iter().any(|other| other.key == key) {
                        morph.name = format!("{}_{}", morph.name, scene.nodes[part].name);
                        renamed.push(morph.name.clone());
                    }
                    joined.push(JoinedMorph { morph, key, tracks, expressions });
                    joined.len() - 1
                });
                if morph.class == MorphClass::Expression {
                    joined[slot].morph.class = morph.class;
                }
                own_slots.push(slot);
            }
            slots.insert(part, own_slots);
        }
        let message =
            format!("morph targets that share a name but not their weights stay apart, as {}", listed(&renamed));
        let warnings = (!renamed.is_empty()).then(|| Diagnostic::new("morph-renamed", message)).into_iter().collect();
        let spline_times = scene.clips.iter().enumerate().map(|(index, clip)| {
            let mut columns = joined.iter().flat_map(|joined| &joined.tracks[index]);
            match columns.any(|track| track.interpolation == Interpolation::Cubic) {
                true => clip.bounded_frame_times(joined.len()),
                false => Ok(Vec::new()),
            }
        });
        Ok(Self { spline_times: spline_times.collect::<Result<_>>()?, joined, slots, warnings })
    }

    /// One primitive's deltas, in the order of the merged targets.
    pub(super) fn arrange(&self, part: NodeId, deltas: Vec<MorphDeltas>) -> Vec<MorphDeltas> {
        let mut arranged = vec![MorphDeltas::default(); self.joined.len()];
        self.slots[&part].iter().zip(deltas).for_each(|(&slot, deltas)| arranged[slot] = deltas);
        arranged
    }

    /// Points an avatar's expressions at the merged node.
    pub(super) fn redirect(&self, avatar: &mut Avatar, node: NodeId) -> Option<Diagnostic> {
        let have_differed = avatar.follow_merge(node, |bind| self.slots.get(&bind.node)?.get(bind.target).copied());
        let message = "the meshes differed in whether the first person sees them, which viewers now decide by the head";
        have_differed.then(|| Diagnostic::new("merged-first-person", message))
    }

    /// Gives each clip a track for the merged node, and returns its targets.
    pub(super) fn install(self, scene: &mut Scene, node: NodeId) -> Vec<Morph> {
        for (index, clip) in scene.clips.iter_mut().enumerate() {
            let columns: Vec<_> =
                self.joined.iter().map(|joined| (joined.tracks[index].as_ref(), joined.morph.weight)).collect();
            let track = joined_track(node, &columns, &self.spline_times[index]);
            clip.tracks.extend(track);
        }
        self.joined.into_iter().map(|joined| joined.morph).collect()
    }
}

/// The keys of one target of one node, as a track of width 1 on no node in particular.
fn column(clip: &Clip, node: NodeId, target: usize, at_rest: f32) -> Option<Track> {
    let track = clip.tracks.iter().find(|track| (track.node, track.property) == (node, Property::MorphWeights))?;
    let values = track.values.iter().skip(target).step_by(track.width()).copied().collect();
    let column = Track::linear(0, track.property, track.times.clone(), values).with_interpolation(track.interpolation);
    let is_constant = column.rows().all(|(part, row)| row == [if part == KeyPart::Value { at_rest } else { 0.0 }]);
    (!is_constant).then_some(column)
}

/// Each column is a target's keys, if it has any, and its weight at rest.
fn joined_track(node: NodeId, columns: &[(Option<&Track>, f32)], spline_times: &[f64]) -> Option<Track> {
    let moving: Vec<_> = columns.iter().filter_map(|(track, _)| *track).collect();
    let all_step = moving.iter().all(|track| track.interpolation == Interpolation::Step);
    let mut times: Vec<_> = spline_times.iter().map(|&time| time as f32).collect();
    for track in &moving {
        times.extend(track.times.iter());
        // Among linear keys, a step is two keys close together.
        if track.interpolation == Interpolation::Step && !all_step {
            times.extend(track.times.iter().map(|time| (time - STEP_RAMP * time.max(1.0)).max(0.0)));
        }
    }
    sort_f32(&mut times);
    times.dedup();
    let weights_at =
        |time: f32| columns.iter().map(move |(track, at_rest)| track.map_or(*at_rest, |t| t.value_at(time.into())[0]));
    let values = times.iter().copied().flat_map(weights_at).collect();
    let interpolation = if all_step { Interpolation::Step } else { Interpolation::Linear };
    (!moving.is_empty())
        .then(|| Track::linear(node, Property::MorphWeights, times.into(), values).with_interpolation(interpolation))
}
