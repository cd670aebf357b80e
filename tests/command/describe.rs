use serde_json::json;
use sinew::Scene;
use sinew::glam::{DAffine3, DVec3, Vec3};
use sinew::model::{Influence, Influences, Mesh, Node, Primitive, Skin, Transform};
use support::{Scratch, assert_mentions};

/// Two joints, of which the second rests 1 m up, was bound 2 m up, and moves one vertex of three.
fn post(tip_name: &str) -> Scratch {
    let mut primitive = Primitive::default();
    (primitive.positions, primitive.indices) = (vec![Vec3::ZERO, Vec3::X, Vec3::Y * 2.0], vec![0, 1, 2]);
    primitive.influences = Influences::from_vertices([0, 0, 1].map(|joint| [Influence { joint, weight: 1.0 }]));
    let (mut scene, mut mesh, mut skin) = (Scene::default(), Mesh::default(), Skin::default());
    mesh.primitives.push(primitive);
    skin.push(0, DAffine3::IDENTITY);
    skin.push(1, DAffine3::from_translation(DVec3::Y * -2.0));
    let tip = Node::new(tip_name, Some(0), Transform { translation: Vec3::Y, ..Transform::IDENTITY });
    scene.nodes = vec![Node::new("base", None, Transform::IDENTITY), tip, Node::new("Post", None, Transform::IDENTITY)];
    (scene.nodes[2].mesh, scene.nodes[2].skin, scene.meshes, scene.skins) = (Some(0), Some(0), vec![mesh], vec![skin]);
    let scratch = Scratch::new();
    scratch.export("post.glb", &scene);
    scratch
}

#[test]
fn skeleton_gives_parent_rest_bind_and_vertices() {
    let scratch = post("tip");
    let tree = "base  2 vertices  rest t(0 0 0)\n└─tip  1 vertices  rest t(0 1 0)  bind t(0 2 0)\n";
    assert_eq!(scratch.succeeds(&["skeleton", "post.glb"]), tree);
    let report = scratch.json(&["skeleton", "post.glb"]);
    let tip = &report["joints"][1];
    assert_eq!((&tip["parent"], &tip["vertices"]), (&json!(0), &json!(1)));
    assert_eq!(
        (&tip["rest"]["translation"], &tip["bind"]["translation"]),
        (&json!([0.0, 1.0, 0.0]), &json!([0.0, 2.0, 0.0]))
    );
    assert_eq!(
        scratch.succeeds(&["skeleton", "post.glb", "--format", "json"]),
        scratch.succeeds(&["skeleton", "post.glb", "--json"])
    );
}

#[test]
fn skeleton_prints_metres_under_a_scaled_root() {
    let scratch = post("tip");
    let mut scene = scratch.import("post.glb");
    (scene.nodes[0].rest.scale, scene.nodes[1].rest.translation) = (Vec3::splat(0.01), Vec3::Y * 100.0);
    scene.skins[0] = Skin::default();
    for (joint, centimetres) in [(0, 0.0), (1, 200.0)] {
        let mesh_to_centimetres = DAffine3::from_scale(DVec3::splat(100.0));
        scene.skins[0].push(joint, DAffine3::from_translation(DVec3::NEG_Y * centimetres) * mesh_to_centimetres);
    }
    scratch.export("post.glb", &scene);
    assert_mentions(&scratch.succeeds(&["skeleton", "post.glb"]), &["rest t(0 1 0)  bind t(0 2 0)"]);
    let rest = &scratch.json(&["skeleton", "post.glb"])["joints"][1]["rest"];
    assert_eq!([&rest["translation"][1], &rest["translation_metres"][1]], [100.0, 1.0]);
}

#[test]
fn names_stay_text_in_graphs_and_terminals() {
    let scratch = post("a\"];evil[\\N&lt;\u{1b}[2J\n");
    let dot = scratch.succeeds(&["skeleton", "post.glb", "--format", "dot"]);
    assert_mentions(&dot, &[r#"n1 [label="a\"];evil[\\N&amp;lt;\\u{1b}[2J\\n\n"#, "n0 -> n1;"]);
    let tree = scratch.succeeds(&["skeleton", "post.glb"]);
    assert!(!tree.contains('\u{1b}') && tree.lines().count() == 2);
}

#[test]
fn inspect_counts_what_is_there() {
    let report = post("tip").json(&["inspect", "post.glb"]);
    assert_eq!((&report["bones"], &report["size"]), (&json!(2), &json!([1.0, 1.0, 0.0])));
    assert_eq!((&report["meshes"][0]["vertices"], &report["meshes"][0]["triangles"]), (&json!(3), &json!(1)));
    assert_eq!(
        (&report["skins"][0]["clusters"], &report["skins"][0]["rest_to_bind_metres"]),
        (&json!(["base", "tip"]), &json!(1.0))
    );
    assert_mentions(&Scratch::with_samples().succeeds(&["inspect", "body.fbx"]), &["`Body`", "`blink`", "`Skin`"]);
}

#[test]
fn wrong_usage_exits_with_2_and_a_failure_has_json_too() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["convert", "in.fbx"]).status.code(), Some(2));
    let failure: serde_json::Value =
        serde_json::from_slice(&scratch.run(&["inspect", "gone.fbx", "--json"]).stdout).unwrap();
    assert_eq!((&failure["error"]["code"], &failure["error"]["file"]), (&json!("unreadable-file"), &json!("gone.fbx")));
}

#[test]
fn each_command_s_help_starts_with_its_line_in_the_list() {
    let scratch = Scratch::new();
    let help = scratch.succeeds(&["--help"]);
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.trim().split_once(' ')).filter(|it| it.0 != "help").collect();
    assert!(commands.len() >= 16, "{help}");
    for (command, summary) in commands {
        assert_eq!(scratch.succeeds(&[command, "--help"]).lines().next(), Some(summary.trim()));
    }
}
