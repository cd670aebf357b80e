use proptest::prelude::*;
use sinew_core::glam::{DVec3, Vec4};
use sinew_core::model::{AlphaMode, Material};
use sinew_core::{Length, Scene};
use sinew_dress::fitting::{DressReport, FitCheckOptions, check_fit};
use sinew_dress::wardrobe::remove_covered;
use support::tubes::*;
use support::{seeded, vertices_of};

fn stacked(outfits: &[Scene]) -> (Scene, DressReport) {
    let (mut scene, report) = dressed(pillar(), outfits, |fit| fit.stack = true);
    remove_covered(&mut scene);
    (scene, report)
}

/// The radii of a garment's vertices between two heights.
fn radii_between(scene: &Scene, name: &str, heights: std::ops::Range<f64>) -> Vec<f32> {
    let mut vertices: Vec<DVec3> = vertices_of(scene, name, &scene.rest_pose());
    vertices.retain(|at| heights.contains(&at.y));
    radii(&vertices)
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn baggy_trousers_go_into_boots(baggy in 0.17f32..0.22, sides in 24u32..40) {
        let trousers = skinned("Trousers", tube(0.1..1.5, sides, |_| baggy));
        let (scene, report) = stacked(&[trousers, sleeve("Boot", 0.0..0.6, 0.165)]);
        let boot = radii_at_rest(&scene, "Boot");
        assert_all_within(&boot, 0.1649..0.175);
        let tightest = boot.iter().copied().fold(f32::MAX, f32::min);
        assert_all_within(&radii_between(&scene, "Trousers", 0.0..0.61), SKIN_RADIUS..tightest);
        // They are gone from deep inside the boot, and as they were well above it.
        assert!(radii_between(&scene, "Trousers", 0.22..0.38).is_empty());
        assert_all_within(&radii_between(&scene, "Trousers", 0.74..1.6), baggy - 1e-4..baggy + 1e-4);
        assert!(report.outfits[0].hidden_triangles > Some(0) && report.outfits[1].hidden_triangles == Some(0));
    }
}

#[test]
fn three_tight_layers_end_up_in_the_order_given() {
    let layers = [("Shirt", 0.2..1.8), ("Vest", 0.4..1.6), ("Belt", 0.55..0.65)];
    let (scene, _) = stacked(&layers.map(|(name, heights)| sleeve(name, heights, 0.152)));
    for (inner, outer, hem) in [("Shirt", "Vest", 0.39..0.41), ("Vest", "Belt", 0.54..0.56)] {
        let tightest = radii_between(&scene, outer, hem.clone()).into_iter().fold(f32::MAX, f32::min);
        assert_all_within(&radii_between(&scene, inner, hem), SKIN_RADIUS..tightest - 0.001);
    }
    assert_all_within(&radii_at_rest(&scene, "Belt"), SKIN_RADIUS..0.17);
    assert!(radii_between(&scene, "Shirt", 0.55..1.45).is_empty());
}

#[test]
fn a_narrow_belt_goes_over_a_shirt_that_has_no_vertex_under_it() {
    let mut belt = tube(0.0..0.05, 32, |_| 0.16);
    belt.positions.iter_mut().for_each(|at| at.y = 0.51 + at.y * 0.6);
    let (scene, _) = stacked(&[sleeve("Shirt", 0.2..1.0, 0.175), skinned("Belt", belt)]);
    let tightest = radii_at_rest(&scene, "Belt").into_iter().fold(f32::MAX, f32::min);
    assert_all_within(&radii_between(&scene, "Shirt", 0.49..0.56), SKIN_RADIUS..tightest);
}

#[test]
fn a_veil_presses_what_is_under_it_and_hides_none() {
    let mut veil = sleeve("Veil", 0.0..0.6, 0.165);
    let gauze = veil.materials.push_mut(Material::default());
    (gauze.alpha_mode, gauze.base_color) = (AlphaMode::Blend, Vec4::splat(0.5));
    veil.meshes[0].primitives[0].material = Some(0);
    let (scene, report) = stacked(&[sleeve("Shirt", 0.1..1.5, 0.18), veil]);
    assert_eq!(report.outfits[0].hidden_triangles, Some(0));
    assert_all_within(&radii_between(&scene, "Shirt", 0.0..0.61), SKIN_RADIUS..0.165);
}

#[test]
fn parts_stack_on_a_skeleton_that_has_no_skin() {
    let mut skeleton = pillar();
    skeleton.remove_meshes(&[0]);
    let outfits = [sleeve("Shirt", 0.55..1.5, 0.18), sleeve("Belt", 0.6..0.7, 0.165)];
    let (scene, _) = dressed(skeleton, &outfits, |fit| fit.stack = true);
    let tightest = radii_at_rest(&scene, "Belt").into_iter().fold(f32::MAX, f32::min);
    assert_all_within(&radii_between(&scene, "Shirt", 0.59..0.71), 0.14..tightest);
}

#[test]
fn the_report_sees_cloth_through_cloth_until_it_is_stacked() {
    // With no order given, the vest's lower half lies on 0.5 m of the shirt's 1.6, and as much lies under it.
    let shirt = skinned("Shirt", tube(0.2..1.8, 32, |y| if y < 1.0 { 0.16 } else { 0.18 }));
    let outfits = [shirt, sleeve("Vest", 0.5..1.5, 0.17)];
    let measured = |stack: bool| {
        let (scene, report) = dressed(pillar(), &outfits, |fit| fit.stack = stack);
        check_fit(&scene, &report, &FitCheckOptions::default()).unwrap()
    };
    let (plain, layered) = (measured(false), measured(true));
    assert!((27.0..32.0).contains(&plain.motions[0].cloth_through_percent), "{plain}");
    assert_eq!(Vec::from_iter(plain.missed.iter().map(|it| it.option)), ["max-cloth-through"]);
    assert!(layered.motions[0].cloth_through_percent < 0.5 && layered.missed.is_empty(), "{layered}");
}

#[test]
fn a_buried_hood_does_not_carry_the_shirt_of_its_set_out_with_it() {
    // The hood lies over the shirt, but for a rim that dips deep into the skin.
    let hood = skinned("Hood", tube(0.9..1.6, 32, |y| if y < 0.97 { SKIN_RADIUS - 0.05 } else { 0.19 }));
    let outfits = [sleeve("Shirt", 0.3..1.5, SKIN_RADIUS + 0.012), hood];
    let margin = Some(Length::from_metres(0.003));
    let (_, report) = dressed(pillar(), &outfits, |fit| (fit.push_out, fit.set) = (margin, Some("look".into())));
    let [shirt, hood] = [0, 1].map(|outfit| report.outfits[outfit].pushed_metres.unwrap());
    assert!(hood > 0.04 && shirt < 0.005, "{shirt} {hood}");
}
