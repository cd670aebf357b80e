//! Every pass pairs morph targets by the same rule.

use sinew_anim::gather::add_clips;
use sinew_anim::motion::share_clips;
use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Clip, Morph, MorphDeltas, Property, Track};
use support::motions::changed;
use support::rigs::{ADULT, Rig};

/// With one clip, unless there are no `weights`.
fn face(names: &[&str], weights: &[f32]) -> Scene {
    let mut scene = Rig::human(ADULT).scene();
    scene.meshes[0].morphs = names.iter().map(|&name| Morph::new(name, 0.0)).collect();
    scene.meshes[0].primitives[0].morph_deltas = vec![MorphDeltas::default(); names.len()];
    if !weights.is_empty() {
        let track =
            Track::linear(scene.node_named("Body").unwrap(), Property::MorphWeights, [0.0].into(), weights.into());
        scene.clips.push(Clip::new("talk", 30.0, 0.0, 0.0).with_tracks(vec![track]));
    }
    scene
}

fn weights(scene: &Scene, clip: &Clip) -> Vec<f32> {
    scene.pose_at(clip, 0.0).morph_weights[scene.node_named("Body").unwrap()].clone()
}

/// What retargeting, translation modes and gathering each make of the clip.
fn through_each_pass(source: &Scene, target: &Scene) -> [(Vec<f32>, Vec<Diagnostic>); 3] {
    let retargeted = retarget(source, target, &RetargetOptions::default()).unwrap();
    let shared = share_clips(source, target, &[]).unwrap();
    let mut gathered = target.clone();
    let warnings = add_clips(&mut gathered, source).unwrap();
    [
        (weights(target, &retargeted.value.clips[0]), retargeted.warnings),
        (weights(target, &shared.value.clips[0]), shared.warnings),
        (weights(target, &gathered.clips[0]), warnings),
    ]
}

#[test]
fn case_and_separators_do_not_count_but_signs_do() {
    let (source, target) = (face(&["Jaw_Open", "Nose+"], &[0.75, 0.5]), face(&["Nose-", "jawOpen"], &[]));
    for (weights, warnings) in through_each_pass(&source, &target) {
        assert_eq!(weights, [0.0, 0.75]);
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        assert!(warning.message.contains("`Nose+`") && !warning.message.contains("Jaw"), "{warning:?}");
    }
}

#[test]
fn the_exact_name_wins_even_if_it_is_idle() {
    let (source, target) = (face(&["Jaw_Open", "jawOpen"], &[0.75, 0.0]), face(&["jawOpen", "Jaw_Open"], &[]));
    for (weights, warnings) in through_each_pass(&source, &target) {
        assert_eq!((weights, warnings.len()), (vec![0.0, 0.75], 0));
    }
}

#[test]
fn mirroring_finds_the_other_side_however_it_is_spelt() {
    let (mirrored, _) = changed(&face(&["Blink_L", "blinkR", "Smile"], &[1.0, 0.25, 0.5]), "mirror = true");
    assert_eq!(weights(&mirrored, &mirrored.clips[0]), [0.25, 1.0, 0.5]);
}
