use proptest::prelude::*;
use sinew_core::Length;
use sinew_core::Scene;
use sinew_core::model::{Clip, MorphClass, Property, Track};
use support::tubes::*;
use support::{largest_gap, seeded, vertices_of};

const MARGIN: Option<Length> = Some(Length::from_metres(0.005));

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_buried_sleeve_comes_out_to_its_margin(depth in 0.0f32..0.04, sides in 24u32..48) {
        let buried = skinned("Sleeve", tube(0.5..1.5, sides, |_| SKIN_RADIUS - depth));
        let (scene, _) = dressed(pillar(), &[buried], |fit| fit.push_out = MARGIN);
        assert_all_within(&radii_at_rest(&scene, "Sleeve"), SKIN_RADIUS + 0.004..SKIN_RADIUS + 0.011);
    }
}

#[test]
fn cloth_that_clears_the_skin_is_left_alone() {
    let loose = [sleeve("Sleeve", 0.5..1.5, SKIN_RADIUS + 0.03)];
    let (scene, _) = dressed(pillar(), &loose, |fit| fit.push_out = MARGIN);
    let [before, after] = [&loose[0], &scene].map(|scene| vertices_of(scene, "Sleeve", &scene.rest_pose()));
    assert!(largest_gap(&before, &after) < 1e-6);
}

#[test]
fn folds_survive_being_pushed_out() {
    let ribbed = skinned("Sleeve", tube(0.5..1.5, 32, |y| SKIN_RADIUS - 0.02 + 0.008 * ((y / 0.05).round() % 2.0)));
    let radii = radii_at_rest(&dressed(pillar(), &[ribbed], |fit| fit.push_out = MARGIN).0, "Sleeve");
    let (valley, ridge) = (radii[10 * 33], radii[11 * 33]);
    assert!(valley > SKIN_RADIUS && ridge - valley > 0.004, "{valley} {ridge}");
}

#[test]
fn the_layers_of_a_set_keep_their_distance_and_alternatives_ignore_each_other() {
    let layers = [sleeve("Shirt", 0.5..1.5, SKIN_RADIUS - 0.02), sleeve("Coat", 0.5..1.5, SKIN_RADIUS - 0.01)];
    let gaps = |set: Option<&str>| {
        let (scene, _) = dressed(pillar(), &layers, |fit| (fit.push_out, fit.set) = (MARGIN, set.map(str::to_owned)));
        let [shirt, coat] = ["Shirt", "Coat"].map(|name| radii_at_rest(&scene, name));
        coat.iter().zip(shirt).map(|(coat, shirt)| coat - shirt).collect::<Vec<_>>()
    };
    assert_all_within(&gaps(Some("suit")), 0.009..0.011);
    assert_all_within(&gaps(None), -0.002..0.002);
}

#[test]
fn a_refit_keeps_the_ease_that_the_garment_had_on_its_own_body() {
    // The second has other triangles than the pillar.
    for sides in [32, 40] {
        let wide = [sleeve("Sleeve", 0.5..1.5, 0.22)];
        let (scene, _) = dressed(pillar(), &wide, |fit| fit.made_for = Some(pillar_of(0.2, sides).into()));
        assert_all_within(&radii_at_rest(&scene, "Sleeve"), SKIN_RADIUS + 0.018..SKIN_RADIUS + 0.022);
    }
}

#[test]
fn a_refit_with_no_other_body_takes_loose_cloth_in() {
    let (scene, _) = dressed(pillar(), &[sleeve("Sleeve", 0.5..1.5, SKIN_RADIUS + 0.03)], |fit| fit.refit = true);
    assert_all_within(&radii_at_rest(&scene, "Sleeve"), SKIN_RADIUS + 0.003..SKIN_RADIUS + 0.01);
}

fn sleeve_radii(scene: &Scene, weights: &[f32]) -> Vec<f32> {
    let mut pose = scene.rest_pose();
    pose.morph_weights[scene.node_named("Sleeve").unwrap()] = weights.to_vec();
    radii(&vertices_of(scene, "Sleeve", &pose))
}

#[test]
fn a_garment_takes_the_sliders_but_not_the_expressions() {
    let body =
        with_swell(with_swell(pillar(), "stout", 0.04, MorphClass::Slider), "gulp", 0.01, MorphClass::Expression);
    let (scene, report) = dressed(body, &[sleeve("Sleeve", 0.5..1.5, 0.16)], |fit| fit.follow_sliders = true);
    assert_eq!(report.outfits[0].sliders_added, Some(vec!["stout".to_owned()]));
    assert_all_within(&sleeve_radii(&scene, &[0.5]), 0.1795..0.1805);
}

#[test]
fn a_garment_keeps_its_own_targets_and_their_tracks() {
    let body =
        with_swell(with_swell(pillar(), "Big Belly", 0.04, MorphClass::Slider), "stout", 0.02, MorphClass::Slider);
    let mut own = with_swell(sleeve("Sleeve", 0.5..1.5, 0.16), "bigBelly", 0.07, MorphClass::Slider);
    own.clips.push(Clip::new("puff", 30.0, 0.0, 1.0));
    own.clips[0].tracks.push(Track::linear(0, Property::MorphWeights, [0.0, 1.0].into(), vec![0.25, 1.0]));
    let (scene, _) = dressed(body, &[own], |fit| fit.follow_sliders = true);
    assert_all_within(&sleeve_radii(&scene, &[1.0, 1.0]), 0.2495..0.2505);
    assert_eq!(scene.clips[0].tracks[0].values, [0.25, 0.0, 1.0, 0.0]);
}

#[test]
fn a_part_that_is_nowhere_near_the_body_takes_no_slider() {
    let body = with_swell(pillar(), "stout", 0.04, MorphClass::Slider);
    let (_, report) = dressed(body, &[sleeve("Halo", 1.0..1.1, 0.6)], |fit| fit.follow_sliders = true);
    assert_eq!(report.outfits[0].sliders_added, Some(Vec::new()));
}

#[test]
fn cloth_that_cannot_be_brought_out_does_not_balloon() {
    // Half of it lies in the far side of a thin limb, where it faces the wrong way to come out.
    let mut askew = tube(0.5..1.5, 32, |_| 0.012);
    askew.positions.iter_mut().for_each(|position| position.x += 0.016);
    let (_, report) = dressed(pillar_of(0.01, 32), &[skinned("Sleeve", askew)], |fit| fit.push_out = MARGIN);
    assert!(report.outfits[0].pushed_metres.unwrap() < 0.02);
}
