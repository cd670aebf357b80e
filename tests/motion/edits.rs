//! Gathering and editing clips, at their edges.

use sinew::Length;
use sinew::edit::{EditOptions, edit};
use sinew::model::{Influence, Influences, Morph, MorphDeltas, Property, Track};

use crate::rigs::{ADULT, Rig};
use crate::support::{Scratch, assert_mentions};

#[test]
fn a_morph_that_the_first_file_lacks_is_reported() {
    let (scratch, rig) = (Scratch::new(), Rig::human(ADULT));
    for (file, names) in [("model.glb", ["smile", "blink"]), ("face.glb", ["smile", "frown"])] {
        let mut scene = rig.playing(&[rig.clone(), rig.clone()]);
        scene.meshes[0].morphs = names.map(|name| Morph::new(name, 0.0)).into();
        scene.meshes[0].primitives[0].morph_deltas = vec![MorphDeltas::default(); 2];
        let body = scene.node_named("Body").unwrap();
        scene.clips[0].tracks.push(Track::linear(body, Property::MorphWeights, [0.0].into(), vec![1.0; 2]));
        scratch.export(file, &scene);
    }
    let report = scratch.json(&["convert", "model.glb", "face.glb", "-o", "out.glb"]);
    assert_mentions(&report["warnings"].to_string(), &["unmatched-tracks", "lacks: `frown`\""]);
}

#[test]
fn senseless_rates_and_tolerances_are_refused() {
    let rig = Rig::human(ADULT);
    let refusal = |resample, tolerance: Option<f64>| {
        let mut options = EditOptions::default();
        (options.resample, options.reduce_keys) = (resample, tolerance.map(Length::from_metres));
        edit(&mut rig.playing(&rig.walk()), &options).unwrap_err().diagnostic().code
    };
    // Fewer than a million frames, but on over a hundred tracks.
    [0.0, f64::NAN, 9e5].into_iter().for_each(|rate| assert_eq!(refusal(Some(rate), None), "bad-frame-rate"));
    [-1.0, f64::NAN].into_iter().for_each(|metres| assert_eq!(refusal(None, Some(metres)), "invalid-option"));
}

#[test]
fn lost_influences_are_measured_on_a_clip_of_any_length() {
    let rig = Rig::human(ADULT).down_to(&["spine_01"]).with_triangle_on("pelvis");
    let mut scene = rig.playing(&[rig.clone(), rig.clone().bent("spine_01", sinew::glam::DQuat::from_rotation_x(1.0))]);
    let weights = [Influence { joint: 1, weight: 0.6 }, Influence { joint: 2, weight: 0.4 }];
    scene.meshes[0].primitives[0].influences = Influences::from_vertices([weights; 3]);
    scene.clips[0].duration = 1e12;
    let mut options = EditOptions::default();
    options.max_influences = 1.try_into().ok();
    assert!(edit(&mut scene, &options).unwrap().value.influences.unwrap().worst_error_metres > 0.01);
}
