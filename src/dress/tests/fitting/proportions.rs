//! Refits between bodies that one known map turns into each other, which says where the cloth belongs.

use proptest::prelude::*;
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3, Vec3};
use sinew_core::model::Primitive;
use sinew_dress::fitting::{FitCheckOptions, FitOptions, check_fit, dress};
use support::tubes::*;
use support::{largest_gap, sample_scene, seeded, suit, vertices_of};

/// Moves every vertex and joint.
fn warped(mut scene: Scene, warp: impl Fn(DVec3) -> DVec3) -> Scene {
    let joints = scene.node_to_world(&scene.rest_pose()).into_iter();
    suit::rebuild(&mut scene, &Vec::from_iter(joints.map(|it| DAffine3::from_translation(warp(it.translation)))));
    let positions = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).flat_map(|it| &mut it.positions);
    positions.for_each(|at| *at = warp(at.as_dvec3()).as_vec3());
    scene
}

fn at_rest(scene: &Scene, name: &str) -> Vec<DVec3> {
    vertices_of(scene, name, &scene.rest_pose())
}

/// The sample's legs at a fraction of their length, above feet that stay as they are.
fn with_legs(length: f64) -> impl Fn(DVec3) -> DVec3 {
    let body = suit::body();
    let [ankle, hip] = ["foot_l", "thigh_l"].map(|bone| support::position_of(&body, bone, &body.rest_pose()).y);
    move |at| at.with_y(at.y + (length - 1.0) * (at.y.clamp(ankle, hip) - ankle))
}

#[test]
fn trousers_and_boots_reach_short_legs_and_stay_on_the_floor() {
    let (trousers, warp) = (sample_scene("trousers.fbx"), with_legs(0.45));
    let expected =
        Vec::from_iter(at_rest(&suit::dress(std::slice::from_ref(&trousers)).0, "Trousers").into_iter().map(&warp));
    for made_for in [Some(suit::body().into()), None] {
        let outfits = std::slice::from_ref(&trousers);
        let (scene, report) =
            dressed(warped(suit::body(), &warp), outfits, |fit| (fit.refit, fit.made_for) = (true, made_for));
        let found = at_rest(&scene, "Trousers");
        let mean = found.iter().zip(&expected).map(|(a, b)| a.distance(*b)).sum::<f64>() / found.len() as f64;
        let fit = check_fit(&scene, &report, &FitCheckOptions::default()).unwrap();
        assert!(mean < 0.02 && fit.outfits[0].below_floor_metres < 0.012 && fit.missed.is_empty(), "{mean} {fit}");
    }
}

#[test]
fn a_jacket_faces_forward_on_a_long_narrow_trunk_whichever_way_that_faces() {
    let neck = support::position_of(&suit::body(), "neck_01", &suit::body().rest_pose()).y;
    let refitted = |yaw: f64| {
        let turn = DQuat::from_rotation_y(yaw);
        let warp =
            |at: DVec3| turn * DVec3::new(0.5 * at.x, at.y + 1.5 * (at.y.clamp(neck - 0.2, neck) - neck + 0.2), at.z);
        let (scene, _) = dressed(warped(suit::body(), warp), &[sample_scene("jacket.glb")], |fit| fit.refit = true);
        let [cord, hood] = ["cord_01_l", "hood"].map(|bone| support::position_of(&scene, bone, &scene.rest_pose()));
        (turn.inverse() * (cord - hood)).with_y(0.0)
    };
    for quarters in 1..4 {
        let angle = refitted(f64::from(quarters) * std::f64::consts::FRAC_PI_2).angle_between(refitted(0.0));
        assert!(angle < 0.05, "{quarters} quarter turns leave it {angle} radians off");
    }
}

#[test]
fn a_refit_that_crumples_part_of_an_outfit_is_warned_of_before_it_counts_as_wrecked() {
    let (mut stubby, mut fit) = (warped(suit::body(), with_legs(0.15)), FitOptions::default());
    fit.made_for = Some(suit::body().into());
    let dressed = dress(&mut stubby, &[sample_scene("trousers.fbx")], &[fit]).unwrap();
    let stretched =
        check_fit(&stubby, &dressed.value, &FitCheckOptions::default()).unwrap().outfits[0].stretched_percent;
    assert!(stretched < 40.0 && dressed.warnings.iter().any(|it| it.code == "outfit-distorted"), "{stretched}");
}

/// The sample's body with some of its primitives, by their materials.
fn body_with(is_kept: impl Fn(&str) -> bool) -> Scene {
    let mut scene = suit::body();
    let Scene { meshes, materials, .. } = &mut scene;
    meshes[0].primitives.retain(|primitive| is_kept(&materials[primitive.material.unwrap()].name));
    scene
}

fn extent(points: &[DVec3]) -> DVec3 {
    points.iter().copied().fold(DVec3::MIN, DVec3::max) - points.iter().copied().fold(DVec3::MAX, DVec3::min)
}

#[test]
fn a_wig_keeps_its_size_on_a_head_that_has_hair_and_holds_the_end_of_a_neck() {
    let mut wig = body_with(|material| material == "Hair");
    let node = wig.node_named("Body").unwrap();
    wig.nodes[node].name = "Wig".into();
    let modelled = extent(&at_rest(&wig, "Wig"));
    for made_for in [None, Some(body_with(|material| material != "Hair").into())] {
        let (scene, _) =
            dressed(suit::body(), std::slice::from_ref(&wig), |fit| (fit.refit, fit.made_for) = (true, made_for));
        let growth = extent(&at_rest(&scene, "Wig")) / modelled;
        assert!(growth.min_element() > 0.85 && growth.max_element() < 1.3, "{growth}");
    }
}

#[test]
fn cloth_that_passes_by_a_limb_s_axis_is_not_swollen_to_hold_the_limb() {
    let mut strap = tube(0.55..0.95, 32, |_| 0.01);
    strap.positions.iter_mut().for_each(|at| at.x += 0.002);
    let mut outfit = skinned("Cord", strap);
    outfit.meshes[0].primitives.extend(sleeve("Hem", 0.0..0.05, 0.16).meshes.remove(0).primitives);
    let (scene, _) = dressed(pillar(), &[outfit], |fit| fit.refit = true);
    assert!(radii(&at_rest(&scene, "Cord")).iter().all(|&radius| radius < 0.25));
}

#[test]
fn a_platform_sole_keeps_its_height_when_the_old_body_shows_it() {
    let mut boots = suit::suit();
    let name = boots.nodes[boots.mesh_instances().next().unwrap().0].name.clone();
    let lowest = |scene: &Scene| at_rest(scene, &name).iter().map(|at| at.y).fold(f64::MAX, f64::min);
    let positions = boots.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).flat_map(|it| &mut it.positions);
    positions.filter(|at| at.y < 0.02).for_each(|at| at.y -= 0.07);
    let (body, modelled) = (warped(suit::body(), with_legs(0.8)), lowest(&boots));
    let (scene, _) = dressed(body, &[boots], |fit| fit.made_for = Some(suit::body().into()));
    assert!(modelled < -0.05 && (lowest(&scene) - modelled).abs() < 0.01, "{} against {modelled}", lowest(&scene));
}

#[test]
fn a_refit_warns_of_cloth_that_stays_far_off_and_of_an_old_body_that_wears_it() {
    let is_guessed = |outfit: Scene, made_for: Option<Scene>| {
        let fit = options(|fit| (fit.refit, fit.made_for) = (true, made_for.map(Into::into)));
        dress(&mut pillar(), &[outfit], &[fit]).unwrap().warnings.iter().any(|it| it.code == "refit-guessed")
    };
    let [tight, wide] = [0.16, 0.6].map(|radius| sleeve("Sleeve", 0.5..1.5, radius));
    assert!(is_guessed(wide.clone(), None) && !is_guessed(tight.clone(), None));
    assert!(is_guessed(tight.clone(), Some(tight)) && !is_guessed(wide, Some(pillar_of(0.59, 32))));
}

#[test]
fn a_look_that_is_wrecked_fails_with_no_limit_set() {
    let missed = |body: Scene, outfit: Scene| {
        let (scene, report) = dressed(body, &[outfit], |_| ());
        let fit = check_fit(&scene, &report, &FitCheckOptions::default()).unwrap();
        (Vec::from_iter(fit.missed.iter().map(|it| it.option)), fit.outfits[0].clone())
    };
    let (options, long) = missed(pillar(), sleeve("Robe", -0.4..1.0, 0.16));
    assert!(options == ["max-below-floor"] && (long.below_floor_metres - 0.4).abs() < 1e-4, "{options:?} {long:?}");
    let (options, wide) = missed(pillar(), sleeve("Hoop", 0.5..1.0, 0.45));
    assert!(options == ["max-gap"] && (wide.gap_metres - 0.3).abs() < 0.005, "{options:?} {wide:?}");
    // Its two joints are pulled apart, and the cloth between them with them.
    let lanky = warped(pillar(), |at| at.with_y(at.y + 4.0 * (at.y.clamp(0.5, 1.0) - 0.5)));
    let (options, torn) = missed(lanky, sleeve("Sleeve", 0.5..1.5, 0.16));
    assert!(options == ["max-stretched"], "{options:?} {torn:?}");
    assert!(missed(pillar(), sleeve("Sleeve", 0.5..1.5, 0.16)).0.is_empty());
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn a_sleeve_fits_any_length_and_girth_with_no_old_body(length in 0.5f64..2.0, girth in 0.8f64..3.0) {
        let giant = warped(pillar(), |at| at * DVec3::new(girth * length, length, girth * length));
        let (scene, _) = dressed(giant, &[sleeve("Sleeve", 0.5..1.5, 0.16)], |fit| fit.refit = true);
        let (skin, vertices) = (SKIN_RADIUS * (girth * length) as f32, at_rest(&scene, "Sleeve"));
        assert_all_within(&radii(&vertices), skin..skin + 0.05 * length as f32);
        prop_assert!((vertices[0].y - 0.5 * length).abs() < 0.01 && (vertices.last().unwrap().y - 1.5 * length).abs() < 0.01);
    }
}

#[test]
fn a_buckle_keeps_its_shape_on_a_stout_body() {
    let mut belt = tube(0.6..0.8, 32, |_| 0.16);
    belt.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| corner + belt.positions.len() as u32));
    belt.positions
        .extend([[-1., -1.], [1., -1.], [1., 1.], [-1., 1.]].map(|[x, y]| Vec3::new(0.03 * x, 0.7 + 0.03 * y, 0.17)));
    belt.normals.extend([Vec3::Z; 4]);
    let stout = warped(pillar(), |at| at * DVec3::new(2.0, 1.0, 2.0));
    let (scene, _) = dressed(stout, &[skinned("Belt", belt)], |fit| fit.made_for = Some(pillar().into()));
    let corners = at_rest(&scene, "Belt").split_off(5 * 33);
    let (width, height) = (corners[0].distance(corners[1]), corners[1].distance(corners[2]));
    assert!((width / height - 1.0).abs() < 0.03 && corners[0].z > 0.3, "{corners:?}");
}

#[test]
fn vertices_that_no_triangle_uses_change_no_fit() {
    let with_strays = |name: &str, mut own: Primitive| {
        own.positions.extend([Vec3::ZERO, Vec3::splat(40.0), Vec3::NEG_Y * 9.0]);
        own.normals.extend([Vec3::Y; 3]);
        skinned(name, own)
    };
    let fitted = |body: Scene, outfit: Scene| {
        let (scene, report) =
            dressed(body, &[outfit], |fit| (fit.refit, fit.transfer_weights, fit.hide_body) = (true, true, true));
        (at_rest(&scene, "Sleeve"), report.outfits[0].covered_triangles.unwrap())
    };
    let clean = fitted(pillar(), sleeve("Sleeve", 0.5..1.5, 0.14));
    let messy = fitted(
        with_strays("Pillar", tube(0.0..HEIGHT, 32, |_| SKIN_RADIUS)),
        with_strays("Sleeve", tube(0.5..1.5, 32, |_| 0.14)),
    );
    assert!(largest_gap(&clean.0, &messy.0[..clean.0.len()]) < 1e-6 && clean.1 == messy.1 && clean.1 > 0);
}
