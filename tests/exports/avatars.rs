//! VRM and VRM animations, from humanoids that were neither.

use sinew::glam::{DQuat, DVec3};
use sinew::model::Curve;
use support::document::json_of_glb;
use support::flags::waving_flag;
use support::rigs::{ADULT, Rig, position};
use support::{Scratch, assert_mentions, position_of, vertices_of};

const JOINTS: [(&str, &str); 5] = [
    ("hips", "pelvis"),
    ("head", "head"),
    ("leftHand", "hand_l"),
    ("rightLowerArm", "lowerarm_r"),
    ("leftFoot", "foot_l"),
];

/// A walk on a rig with arms down and bone axes of its own, in `in.glb`, turned by `yaw`.
fn walker(yaw: f64) -> (Scratch, sinew::Scene) {
    let rig = Rig::human(ADULT).in_a_pose().rerolled(3);
    let turned = |rig: &Rig| rig.clone().moved(DQuat::from_rotation_y(yaw), 1.0);
    let scratch = Scratch::new();
    let mut scene = turned(&rig).playing(&Vec::from_iter(rig.walk().iter().map(turned)));
    scene.clips[0].curves = vec![Curve::new("blinkLeft", vec![0.0, 0.5], vec![0.0, 1.0])];
    scratch.export("in.glb", &scene);
    (scratch, rig.playing(&rig.walk()))
}

#[test]
fn an_animation_rests_in_a_t_pose_and_moves_as_its_source_does_facing_forward() {
    let (scratch, wanted) = walker(std::f64::consts::FRAC_PI_2);
    scratch.succeeds(&["convert", "in.glb", "-o", "out.vrma"]);
    let result = scratch.import("out.vrma");
    let at_rest = |name| position_of(&result, name, &result.rest_pose());
    assert!((at_rest("leftHand") - at_rest("leftUpperArm")).normalize().abs_diff_eq(DVec3::X, 1e-5));
    for (frame, (role, bone)) in [0, 7, 19].into_iter().flat_map(|frame| JOINTS.map(|it| (frame, it))) {
        assert!(position(&result, frame, role).distance(position(&wanted, frame, bone)) < 1e-4, "{role} at {frame}");
    }
}

#[test]
fn expression_weights_are_not_scaled_and_change_sides_in_a_mirror() {
    let (scratch, _) = walker(0.0);
    scratch.succeeds(&["convert", "in.glb", "-o", "wink.vrma"]);
    scratch.succeeds(&["convert", "wink.vrma", "--scale", "0.5", "-o", "small.vrma"]);
    scratch.succeeds(&["retarget", "small.vrma", "--mirror", "-o", "out.vrma"]);
    let presets = &json_of_glb(&scratch.read("out.vrma"))["extensions"]["VRMC_vrm_animation"]["expressions"]["preset"];
    assert!(presets["blinkRight"]["node"].is_u64());
    assert_eq!(scratch.import("out.vrma").clips[0].curves, [Curve::new("blinkRight", vec![0.0, 0.5], vec![0.0, 1.0])]);
}

#[test]
fn an_avatar_gets_a_t_pose_and_the_terms_given_and_keeps_its_clips() {
    let (scratch, wanted) = walker(2.0);
    let terms = ["authors=Ada", "authors=Grace", "allowRedistribution=true"].map(|term| ["--vrm-meta", term]);
    scratch.succeeds(&[&["convert", "in.glb", "-o", "out.vrm"], terms.as_flattened()].concat());
    let meta = &json_of_glb(&scratch.read("out.vrm"))["extensions"]["VRMC_vrm"]["meta"];
    assert_eq!((&meta["authors"], &meta["allowRedistribution"]), (&serde_json::json!(["Ada", "Grace"]), &true.into()));
    let result = scratch.import("out.vrm");
    let at_rest = |name| position_of(&result, name, &result.rest_pose());
    assert!((at_rest("hand_r") - at_rest("upperarm_r")).normalize().abs_diff_eq(DVec3::NEG_X, 1e-5));
    assert!(JOINTS.iter().all(|(_, bone)| position(&result, 9, bone).distance(position(&wanted, 9, bone)) < 1e-4));
}

#[test]
fn no_licence_is_invented_and_no_other_rig_is_taken() {
    let (scratch, _) = walker(0.0);
    assert_mentions(&scratch.fails(&["convert", "in.glb", "-o", "out.vrm"]), &["authors=NAME", "--vrm-meta"]);
    assert_mentions(
        &scratch.fails(&["convert", "in.glb", "--vrm-meta", "author=Ada", "-o", "out.vrm"]),
        &["`authors`"],
    );
    scratch.export("flag.glb", &waving_flag());
    assert_mentions(&scratch.fails(&["convert", "flag.glb", "-o", "out.vrma"]), &["humanoid", "hips"]);
}

#[test]
fn expressions_move_the_same_vertices_after_a_merge() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["rebind", "body.glb", "jacket.glb", "--follow-sliders", "-o", "dressed.glb"]);
    scratch.succeeds(&["convert", "dressed.glb", "--vrm-meta", "authors=Ada", "-o", "in.vrm"]);
    scratch.succeeds(&["rebind", "in.vrm", "trousers.fbx", "-o", "apart.vrm"]);
    scratch.succeeds(&["rebind", "in.vrm", "trousers.fbx", "--merge", "-o", "merged.vrm"]);
    // For each expression, its binds and how far they move all the vertices together.
    let [apart, merged] = ["apart.vrm", "merged.vrm"].map(|file| {
        let (scene, json) = (scratch.import(file), json_of_glb(&scratch.read(file)));
        let moved = |bind: &serde_json::Value| {
            let name = json["nodes"][bind["node"].as_u64().unwrap() as usize]["name"].as_str().unwrap();
            let mut pose = scene.rest_pose();
            pose.morph_weights[scene.node_named(name).unwrap()][bind["index"].as_u64().unwrap() as usize] += 1.0;
            let [before, after] = [&scene.rest_pose(), &pose].map(|pose| vertices_of(&scene, name, pose));
            bind["weight"].as_f64().unwrap() * before.iter().zip(after).map(|(a, b)| a.distance(b)).sum::<f64>()
        };
        let all = json["extensions"]["VRMC_vrm"]["expressions"]["custom"].as_object().unwrap().values();
        let binds = all.map(|it| it["morphTargetBinds"].as_array().unwrap());
        Vec::from_iter(binds.map(|binds| (binds.len(), binds.iter().map(moved).sum::<f64>())))
    });
    assert_eq!((scratch.import("merged.vrm").meshes.len(), merged.len()), (1, apart.len()));
    assert!(apart.iter().any(|&(binds, _)| binds > 1));
    assert!(apart.iter().zip(merged).all(|(a, b)| a.1 > 0.0 && (a.1 - b.1).abs() < 1e-3 * a.1));
}

#[test]
fn feet_that_hang_on_the_root_go_onto_the_shins_and_move_as_before() {
    let (scratch, rig) = (Scratch::new(), Rig::human(ADULT));
    let rehung = |rig: &Rig| rig.clone().rehung("foot_l", "root").rehung("foot_r", "root");
    let source = rehung(&rig).playing(&Vec::from_iter(rig.walk().iter().map(rehung)));
    scratch.export("in.glb", &source);
    scratch.succeeds(&["convert", "in.glb", "--vrm-meta", "authors=Ada", "-o", "out.vrm"]);
    let result = scratch.import("out.vrm");
    assert_eq!(result.nodes[result.node_named("foot_l").unwrap()].parent, result.node_named("calf_l"));
    assert!(
        (0..20).all(|frame| position(&result, frame, "ball_l").distance(position(&source, frame, "ball_l")) < 1e-5)
    );
}
