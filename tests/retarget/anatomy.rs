//! Unusual rigs and captures, through each command that reads a body.

use std::f64::consts::FRAC_PI_2;

use serde_json::json;
use sinew::Scene;
use sinew::glam::{DQuat, Vec3};
use support::riggings::{acting, body, control_rig, flat, poses, simplified, skin_error, with_armature};
use support::rigs::{ADULT, Rig, position};
use support::{Scratch, assert_mentions, largest_gap, vertices_of, warning_codes};

fn with(files: &[(&str, &Scene)]) -> Scratch {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, scene)| _ = scratch.export(name, scene));
    scratch
}

fn twins() -> Scene {
    let castor = with_armature(Scene::default(), "Castor", body().scene(), Vec3::X * 3.0);
    with_armature(castor, "Pollux", body().scene(), Vec3::ZERO)
}

/// A body whose mesh has lost its skin.
fn unbound() -> Scene {
    let mut scene = body().scene();
    scene.nodes.iter_mut().for_each(|node| node.skin = None);
    scene.meshes[0].primitives[0].influences = Default::default();
    scene
}

#[test]
fn an_armature_is_chosen_by_a_name_that_must_exist() {
    let scratch = with(&[("a.glb", &acting()), ("twins.glb", &twins())]);
    let command = ["retarget", "a.glb", "--to", "twins.glb", "-o", "out.glb"];
    assert_mentions(&scratch.fails(&command), &["`Castor`", "`Pollux`", "--armature"]);
    let alone = ["retarget", "a.glb", "--to", "a.glb", "-o", "out.glb", "--armature", "Bodi"];
    assert_mentions(&scratch.fails(&alone), &["no armature, top bone or mesh `Bodi`", "`Body`"]);

    scratch.succeeds(&[&command[..], &["--armature", "Pollux"]].concat());
    assert!(skin_error(&scratch.import("out.glb"), "PolluxMesh") < 1e-3);
    assert_eq!(warning_codes(&scratch.json(&["map", "a.glb", "twins.glb"])), ["several-characters"]);
    assert!(warning_codes(&scratch.json(&["map", "a.glb", "twins.glb", "--armature", "Pollux"])).is_empty());
}

#[test]
fn a_broken_result_is_written_only_on_request() {
    let scratch = with(&[("a.glb", &acting()), ("b.glb", &unbound())]);
    let command = ["retarget", "a.glb", "--to", "b.glb", "-o", "out.glb"];
    assert_mentions(&scratch.fails(&command), &["mesh-not-bound", "`Body`", "--allow-broken"]);
    let report = scratch.json(&[&command[..], &["--allow-broken"]].concat());
    let fault = &report["pairs"][0]["faults"][0];
    assert_eq!(
        [&fault["code"], &fault["bone"], &fault["broken"]],
        [&json!("mesh-not-bound"), &json!("Body"), &json!(true)]
    );
    assert!(warning_codes(&report).contains(&"mesh-not-bound") && scratch.path("out.glb").exists());
}

#[test]
fn check_judges_a_rig_before_it_has_a_clip() {
    let lying = body().moved(DQuat::from_rotation_x(FRAC_PI_2), 1.0).scene();
    let crossed = body().renamed(|name| match name.rsplit_once('_') {
        Some((stem @ ("clavicle" | "upperarm" | "lowerarm" | "hand"), side)) => {
            format!("{stem}_{}", if side == "l" { "r" } else { "l" })
        }
        _ => name.to_owned(),
    });
    let faulty = [
        (twins(), "several-characters"),
        (lying, "not-upright"),
        (unbound(), "mesh-not-bound"),
        (crossed.scene(), "sides-crossed"),
    ];
    for (scene, code) in faulty {
        let output = with(&[("rig.glb", &scene)]).run(&["check", "rig.glb"]);
        assert_eq!(output.status.code(), Some(1), "{code}");
        assert_mentions(&String::from_utf8_lossy(&output.stdout), &[code]);
    }
    for rig in [body(), control_rig(), flat(), simplified(body(), &["lowerarm", "calf"])] {
        with(&[("rig.glb", &rig.scene())]).succeeds(&["check", "rig.glb"]);
    }
}

#[test]
fn a_capture_with_z_up_stands_unless_told_otherwise() {
    let with_z_up = |rig: Rig| rig.bare().moved(DQuat::from_rotation_x(FRAC_PI_2), 1.0);
    let poses: Vec<_> = poses().into_iter().map(with_z_up).collect();
    let scratch = with(&[("z.bvh", &with_z_up(Rig::human(ADULT)).playing(&poses))]);
    let head_error = |args: &[&str], expected| {
        let report = scratch.json(&[args, &["-o", "out.glb"]].concat());
        (
            position(&scratch.import("out.glb"), 2, "head").distance(expected) > 1e-3,
            warning_codes(&report).contains(&"up-axis"),
        )
    };
    let upright = position(&acting(), 2, "head");
    assert_eq!(head_error(&["convert", "z.bvh"], upright), (false, true));

    assert_eq!(head_error(&["convert", "z.bvh", "--up", "z"], upright), (false, false));
    assert_eq!(head_error(&["convert", "z.bvh", "--up", "y"], poses[2].at("head")), (false, false));
    assert!(warning_codes(&scratch.json(&["pack", "z.bvh", "-o", "packed"])).contains(&"up-axis"));
}

#[test]
fn an_outfit_goes_on_the_deforming_bones_of_a_control_rig() {
    let scratch = with(&[("a.glb", &acting()), ("body.glb", &control_rig().scene())]);
    let mut suit = body().renamed(|name| format!("Suit_{name}")).scene();
    suit.nodes.last_mut().unwrap().name = "Suit".into();
    scratch.export("suit.glb", &suit);
    let report = scratch.json(&["rebind", "body.glb", "suit.glb", "-o", "dressed.glb"]);
    let matched = report["outfits"][0]["matched"].as_array().unwrap();
    assert!(matched.iter().any(|pair| pair["outfit"] == "Suit_calf_l" && pair["body"] == "DEF-calf_l"), "{matched:?}");

    scratch.succeeds(&["retarget", "a.glb", "--to", "dressed.glb", "-o", "out.glb"]);
    let result = scratch.import("out.glb");
    let pose = result.pose_at(&result.clips[0], 0.1);
    assert!(largest_gap(&vertices_of(&result, "Suit", &pose), &vertices_of(&result, "Body", &pose)) < 1e-4);
}

#[test]
fn the_fit_tests_bend_a_flat_skeleton_as_they_do_a_tree() {
    let mut suit = Rig::human(ADULT).fleshed(support::flesh::Flesh { trunk: 0.125, head: 0.105, limb: 0.05 }).scene();
    suit.nodes.last_mut().unwrap().name = "Suit".into();
    let [of_tree, of_flat] = [body(), flat()].map(|rig| {
        let scratch = with(&[("body.glb", &rig.scene()), ("suit.glb", &suit)]);
        let report = scratch.json(&["rebind", "body.glb", "suit.glb", "--fit-report", "-o", "out.glb"]);
        report["fit"]["motions"][0]["poke_through_percent"].as_f64().unwrap_or_else(|| panic!("{report}"))
    });
    assert!(of_tree > 0.0 && (of_tree - of_flat).abs() < 0.02 * of_tree, "{of_tree} and {of_flat}");
}

#[test]
fn init_takes_a_flat_or_a_simple_rig_for_a_body_that_can_have_clips() {
    let clips = body().bare().renamed(support::rigs::mixamo_name);
    let poses: Vec<_> = poses().into_iter().map(|pose| pose.renamed(support::rigs::mixamo_name)).collect();
    let simple = simplified(body(), &["hand", "foot"]).scene();
    let scratch = with(&[("flat.glb", &flat().scene()), ("simple.glb", &simple), ("walk.glb", &clips.playing(&poses))]);
    let character = |name| json!({"name": name, "body": format!("{name}.glb"), "parts": [], "clips": ["walk.glb"]});
    assert_eq!(scratch.json(&["init"])["characters"], json!([character("flat"), character("simple")]));
}

#[test]
fn each_role_of_a_pair_names_its_armature_and_may_be_any_rig() {
    let rig = Rig::human(ADULT);
    let source = with_armature(body().playing(&rig.walk()), "Guest", body().scene(), Vec3::X * 3.0);
    let scratch = with(&[("both.glb", &source), ("twins.glb", &twins()), ("control.glb", &control_rig().scene())]);
    let interaction = |host: &str| {
        format!(
            "[roles.host]\nfile = 'both.glb'\narmature = 'Body'\n{host}\n[roles.guest]\nfile = 'both.glb'\narmature = 'Guest'\ncharacter = 'control.glb'"
        )
    };
    let command = ["pair", "meet.toml", "-o", "out.glb"];
    scratch.write("meet.toml", interaction("character = 'twins.glb'"));
    assert_mentions(&scratch.fails(&command), &["several characters"]);
    scratch.write("meet.toml", interaction("character = 'twins.glb'\ncharacter-armature = 'Polux'"));
    assert_mentions(&scratch.fails(&command), &["`Polux`", "`Pollux`"]);

    scratch.write("meet.toml", interaction("character = 'control.glb'"));
    scratch.succeeds(&command);
    let result = scratch.import("out.glb");
    let hands: Vec<_> =
        (0..result.nodes.len()).filter(|&node| result.nodes[node].name.ends_with("DEF-hand_l")).collect();
    let node_to_world = result.node_to_world(&result.pose_at(&result.clips[0], 0.5));
    for (hand, expected) in hands.iter().zip([rig.walk()[15].at("hand_l"), rig.at("hand_l") + Vec3::X.as_dvec3() * 3.0])
    {
        assert!(node_to_world[*hand].translation.distance(expected) < 0.03, "{expected}");
    }
    assert_eq!(hands.len(), 2);
}
