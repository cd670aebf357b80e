use serde_json::Value;
use sinew::Scene;
use sinew::glam::DVec3;
use support::{largest_gap, position_of, suit, vertices_of};

use super::manifest;

const SOLE: f64 = 0.08;
const BAREFOOT: &str = "clips = [\"walk.glb\"]\nslots.top.jacket = \"jacket.glb\"\nlooks.bare = { top = \"jacket\" }\n";

fn strides(look: &Scene) -> Vec<DVec3> {
    let poses = look.clips[0].frame_times().into_iter().map(|time| look.pose_at(&look.clips[0], time));
    poses.flat_map(|pose| ["pelvis", "calf_l", "foot_r"].map(|bone| position_of(look, bone, &pose))).collect()
}

#[test]
fn thick_soles_raise_only_the_look_that_wears_them() {
    let scratch = manifest(BAREFOOT);
    scratch.succeeds(&["build"]);
    let before = strides(&scratch.import("out/hero.bare.glb"));

    let mut boots = suit::suit();
    let positions = boots.meshes[0].primitives.iter_mut().flat_map(|primitive| &mut primitive.positions);
    positions.filter(|at| at.y < 0.02).for_each(|at| at.y -= SOLE as f32);
    let scratch = manifest(&format!("{BAREFOOT}slots.feet.boots = \"boots.glb\"\nlooks.shod = {{ feet = \"boots\" }}"));
    scratch.export("boots.glb", &boots);
    scratch.succeeds(&["build"]);
    let (bare, shod) = (scratch.import("out/hero.bare.glb"), scratch.import("out/hero.shod.glb"));
    assert!(largest_gap(&strides(&bare), &before) < 1e-5);
    assert!(largest_gap(&strides(&shod), &Vec::from_iter(before.iter().map(|at| at + DVec3::Y * SOLE))) < 1e-4);
    let lowest =
        |look: &Scene, mesh| vertices_of(look, mesh, &look.rest_pose()).iter().fold(1.0, |low, at| at.y.min(low));
    assert!((lowest(&shod, suit::PART) - lowest(&bare, "Body")).abs() < 1e-4);

    let index: Value = serde_json::from_slice(&scratch.read("out/hero/wardrobe.json")).unwrap();
    assert!((index["slots"]["feet"]["boots"]["lift"].as_f64().unwrap() - SOLE).abs() < 1e-4);
    assert_eq!(index["slots"]["top"]["jacket"].get("lift"), None);
}
