//! Edge cases of editing clips and influences.

use sinew_core::Length;
use sinew_core::model::{Influence, Influences};
use sinew_rig::edit::{EditOptions, edit};
use support::rigs::{ADULT, Rig};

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
    let mut scene =
        rig.playing(&[rig.clone(), rig.clone().bent("spine_01", sinew_core::glam::DQuat::from_rotation_x(1.0))]);
    let weights = [Influence { joint: 1, weight: 0.6 }, Influence { joint: 2, weight: 0.4 }];
    scene.meshes[0].primitives[0].influences = Influences::from_vertices([weights; 3]);
    scene.clips[0].duration = 1e12;
    let mut options = EditOptions::default();
    options.max_influences = 1.try_into().ok();
    assert!(edit(&mut scene, &options).unwrap().value.influences.unwrap().worst_error_metres > 0.01);
}
