//! `--compress`.

use proptest::prelude::*;
use sinew::glam::{DVec3, Vec3};
use sinew::import::{self, MemoryFiles};
use sinew::model::{Interpolation, Property};
use sinew::{Scene, export};
use support::flags::{clip, flag, quarter_turn, track};
use support::{Scratch, assert_mentions, seeded};

/// Every vertex's path through the first clip, at times that are mostly between frames.
fn paths(scene: &Scene) -> Vec<Vec<DVec3>> {
    let clip = &scene.clips[0];
    let poses = (0..=37).map(|step| scene.pose_at(clip, clip.start + clip.duration * f64::from(step) / 37.0));
    let posed = poses.map(|pose| {
        let node_to_world = scene.node_to_world(&pose);
        Vec::from_iter(scene.mesh_instances().flat_map(|(node, ..)| scene.posed_vertices(node, &pose, &node_to_world)))
    });
    let posed: Vec<_> = posed.collect();
    (0..posed[0].len()).map(|vertex| posed.iter().map(|all| all[vertex]).collect()).collect()
}

/// How far a vertex of either strays from the one of the other that follows it best.
fn error(first: &Scene, second: &Scene) -> f64 {
    let apart = |a: &[DVec3], b: &[DVec3]| a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
    let one_way = |from: &[Vec<DVec3>], to: &[Vec<DVec3>]| {
        let near = |a: &Vec<DVec3>| {
            to.iter().filter(|b| a[0].distance(b[0]) < 0.05).map(|b| apart(a, b)).fold(f64::INFINITY, f64::min)
        };
        from.iter().map(near).fold(0.0, f64::max)
    };
    let (first, second) = (paths(first), paths(second));
    one_way(&first, &second).max(one_way(&second, &first))
}

#[test]
fn a_larger_error_gives_a_smaller_file_that_keeps_within_it() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "-o", "plain.glb"]);
    let (plain, mut last_size) = (scratch.import("plain.glb"), scratch.read("plain.glb").len());
    for (given, metres) in [("0.005mm", 5e-6), ("0.05mm", 5e-5), ("0.5mm", 5e-4), ("5mm", 5e-3)] {
        scratch.succeeds(&["convert", "plain.glb", "--compress", "--error", given, "-o", "small.glb"]);
        let (found, size) = (error(&plain, &scratch.import("small.glb")), scratch.read("small.glb").len());
        assert!(found <= metres && size < last_size, "{given}: {found} m in {size} bytes");
        last_size = size;
    }
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    let scratch = Scratch::with_samples();
    assert_mentions(&scratch.fails(&["convert", "body.glb", "--compress", "-o", "out.fbx"]), &["--compress", ".fbx"]);
    assert_mentions(&scratch.fails(&["convert", "body.glb", "--error", "1mm", "-o", "out.glb"]), &["--compress"]);
    assert_mentions(&scratch.fails(&["convert", "body.glb", "--engine", "unity", "-o", "out.glb"]), &["--engine"]);
    scratch.fails(&["convert", "body.glb", "--compress", "--error", "0mm", "-o", "out.glb"]);
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn the_error_holds_under_scale_morphs_and_steps(scale in 0.1_f32..30.0, weight in -2.0_f32..3.0, is_stepped: bool) {
        let mut scene = flag();
        let mut travel = track(1, Property::Translation, &[[0.0; 3], [40.0, 0.3, 0.1], [7.0, 1.0, 0.0]]);
        travel.interpolation = if is_stepped { Interpolation::Step } else { Interpolation::Linear };
        let growth = track(1, Property::Scale, &[[1.0; 3], [scale; 3]]);
        let bulge = track(0, Property::MorphWeights, &[[0.0, 0.0], [0.0, weight]]);
        scene.clips = vec![clip("wave", vec![travel, growth, bulge, quarter_turn(2, Vec3::Z)])];
        let mut options = export::ExportOptions::default();
        options.compress = true;
        let files = export::to_bytes(&scene, "out.glb", &options).unwrap().value;
        let read = import::from_bytes(&files[0].bytes, "out.glb", &MemoryFiles::default(), &Default::default());
        prop_assert!(error(&scene, &read.unwrap().value) <= 5e-4);
    }
}
