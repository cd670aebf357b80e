//! What sliders do to morph targets.

use sinew_core::model::{KeyPart, Mesh, MorphClass, MorphDeltas, Property, Scene};

use super::NamedSlider;

/// Bakes each driven target into the vertices and removes it, or only sets its weight if a live slider drives it.
pub(super) fn apply(scene: &mut Scene, sliders: &[NamedSlider]) {
    for mesh in 0..scene.meshes.len() {
        for slot in (0..scene.meshes[mesh].morphs.len()).rev() {
            let name = &scene.meshes[mesh].morphs[slot].name;
            let weight_from = |live: bool| {
                let sliders = sliders.iter().filter(|named| named.is_live == live);
                sliders
                    .filter_map(|named| named.slider.morph_weight(name, named.slider.value))
                    .reduce(|sum, weight| sum + weight)
            };
            let (baked, live) = (weight_from(false), weight_from(true));
            if let Some(weight) = baked {
                scene.meshes[mesh].primitives.iter_mut().for_each(|primitive| primitive.apply_morph(slot, weight));
            }
            match (baked, live) {
                (_, Some(weight)) => set_weight(scene, mesh, slot, weight),
                (Some(_), None) if scene.has_fixed_morph_slots() => clear_deltas(&mut scene.meshes[mesh], slot),
                (Some(_), None) => remove(scene, mesh, slot),
                (None, None) => {}
            }
        }
    }
}

fn set_weight(scene: &mut Scene, mesh: usize, slot: usize, weight: f32) {
    let morph = &mut scene.meshes[mesh].morphs[slot];
    (morph.weight, morph.class) = (weight, MorphClass::Slider);
    edit_weight_rows(scene, mesh, |weights, part| weights[slot] = if part == KeyPart::Value { weight } else { 0.0 });
}

fn clear_deltas(mesh: &mut Mesh, slot: usize) {
    mesh.primitives.iter_mut().for_each(|primitive| primitive.morph_deltas[slot] = MorphDeltas::default());
}

fn remove(scene: &mut Scene, mesh: usize, slot: usize) {
    edit_weight_rows(scene, mesh, |weights, _| _ = weights.remove(slot));
    scene.clips.iter_mut().for_each(|clip| clip.tracks.retain(|track| !track.values.is_empty()));
    scene.meshes[mesh].morphs.remove(slot);
    scene.meshes[mesh].primitives.iter_mut().for_each(|primitive| _ = primitive.morph_deltas.remove(slot));
}

/// Edits every row that has a number per morph target of a mesh: its nodes' weights, and their tracks' values and
/// tangents.
fn edit_weight_rows(scene: &mut Scene, mesh: usize, change: impl Fn(&mut Vec<f32>, KeyPart)) {
    let tracks = scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in
        tracks.filter(|track| track.property == Property::MorphWeights && scene.nodes[track.node].mesh == Some(mesh))
    {
        let rows = track.rows().flat_map(|(part, weights)| {
            let mut weights = weights.to_vec();
            change(&mut weights, part);
            weights
        });
        track.values = rows.collect();
    }
    for node in scene.nodes.iter_mut().filter(|node| node.mesh == Some(mesh) && !node.morph_weights.is_empty()) {
        change(&mut node.morph_weights, KeyPart::Value);
    }
}
