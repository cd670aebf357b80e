//! Scenes and options that are valid, and that nobody meant.

use sinew_core::Length;
use sinew_core::Scene;
use sinew_core::glam::{Mat4, Vec3};
use sinew_core::model::{Clip, MorphClass, Property, Track};
use sinew_dress::fitting::{FitOptions, check_fit, dress};
use support::tubes::*;

fn body() -> Scene {
    pillar_of(SKIN_RADIUS, 6)
}

fn cuff() -> Scene {
    skinned("Cuff", tube(0.9..1.1, 6, |_| 0.16))
}

fn refusal(mut body: Scene, outfit: Scene, choose: impl FnOnce(&mut FitOptions)) -> &'static str {
    dress(&mut body, &[outfit], &[options(choose)]).unwrap_err().diagnostic().code
}

#[test]
fn a_vertex_at_the_edge_of_single_precision_is_refused() {
    let with_stray = |mut scene: Scene| {
        scene.meshes[0].primitives[0].positions[9] = Vec3::new(3e38, -3e38, 0.0);
        scene
    };
    let transfer = |fit: &mut FitOptions| (fit.transfer_weights, fit.refit) = (true, true);
    assert_eq!(refusal(body(), with_stray(cuff()), transfer), "too-far-to-fit");
    assert_eq!(refusal(body(), cuff(), |fit| fit.made_for = Some(with_stray(body()).into())), "too-far-to-fit");
}

#[test]
fn a_body_that_is_bound_flat_gives_no_weights() {
    let mut flat = body();
    flat.skins[0].mesh_to_joint.fill(Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0)));
    let garment = bare("Cuff", tube(0.9..1.1, 6, |_| 0.16));
    assert_eq!(refusal(flat, garment, |fit| (fit.transfer_weights, fit.refit) = (true, true)), "bad-bind-matrix");
}

#[test]
fn a_margin_that_is_no_number_is_refused() {
    assert_eq!(refusal(body(), cuff(), |fit| fit.push_out = Some(Length::from_metres(f64::NAN))), "invalid-option");
}

#[test]
fn a_clip_of_any_length_is_tried_in_a_few_poses() {
    let mut patient = body();
    patient.clips.push(Clip::new("wait", 30.0, 0.0, 1e15));
    let (scene, report) = dressed(patient, &[cuff()], |_| ());
    assert_eq!(check_fit(&scene, &report, &Default::default()).unwrap().motions[0].poses, 24);
}

#[test]
fn sliders_with_no_name_are_not_taken_for_one() {
    let swell = |scene, name| with_swell(scene, name, 0.02, MorphClass::Slider);
    let mut body = ["", "", "stout"].into_iter().fold(body(), swell);
    let dressed = dress(&mut body, &[cuff()], &[options(|fit| fit.follow_sliders = true)]).unwrap();
    assert_eq!(dressed.value.outfits[0].sliders_added, Some(vec!["stout".to_owned()]));
    assert_eq!(dressed.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["unnamed-slider"]);
}

#[test]
fn a_key_that_scales_the_body_to_nothing_leaves_as_much_hidden() {
    let hidden = |body: Scene| {
        dressed(body, &[sleeve("Sleeve", 0.5..1.5, 0.156)], |fit| fit.hide_body = true).1.outfits[0].covered_triangles
    };
    let mut vanishing = pillar();
    let keys = Track::linear(1, Property::Scale, [0.0, 0.5, 1.0].into(), vec![1., 1., 1., 0., 0., 0., 0., 0., 0.]);
    vanishing.clips.push(Clip::new("vanish", 30.0, 0.0, 1.0).with_tracks(vec![keys]));
    assert!(hidden(pillar()) > Some(500) && hidden(vanishing) == hidden(pillar()));
}
