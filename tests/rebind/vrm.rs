//! What a VRM outfit has besides its meshes comes with it, in either version and from one to the other.

use serde_json::{Value, json};
use sinew::glam::{DAffine3, DQuat, DVec3};
use support::document::json_of_glb;
use support::{Scratch, assert_mentions, sample_scene, warning_codes};

/// The outfit is made for a body of this size.
const SIZE: f64 = 2.0;
const CENTER: DVec3 = DVec3::new(0.02, 0.04, 0.06);

/// Writes a sample as a VRM, which faces −Z in version 0. `add` gets the JSON, and the index of each node by name.
fn write_avatar(
    scratch: &Scratch,
    sample: &str,
    version: u8,
    size: f64,
    add: impl Fn(&mut Value, &dyn Fn(&str) -> usize),
) {
    let mut scene = sample_scene(&format!("{sample}.glb"));
    scene.scale_lengths(size);
    scene.rotate(DQuat::from_rotation_y(if version == 0 { std::f64::consts::PI } else { 0.0 }));
    let mut options = sinew::export::ExportOptions::default();
    (options.format, options.embed) = (Some(sinew::export::Format::Gltf), true);
    let mut json: Value =
        serde_json::from_slice(&sinew::export::to_bytes(&scene, "it", &options).unwrap().value[0].bytes).unwrap();
    json["extensions"][if version == 0 { "VRM" } else { "VRMC_vrm" }]["meta"] = json!({"version": "1"});
    add(&mut json, &|name| scene.node_named(name).unwrap());
    scratch.write(&format!("{sample}.vrm"), json.to_string());
}

fn write_jacket(scratch: &Scratch, version: u8) {
    write_avatar(scratch, "jacket", version, SIZE, |json, node| {
        let (mesh_node, [x, y, z]) = (node("Jacket"), CENTER.to_array());
        if version == 0 {
            let mesh = json["nodes"][mesh_node]["mesh"].clone();
            let all = &mut json["extensions"]["VRM"];
            all["secondaryAnimation"] = json!({
                "boneGroups": [{"bones": [node("cord_01_l")], "stiffiness": 3, "hitRadius": 0.02, "colliderGroups": [0],
                    "gravityDir": {"x": 0, "y": 0, "z": 1}, "center": -1}],
                "colliderGroups": [{"node": node("spine_03"), "colliders": [{"offset": {"x": x, "y": y, "z": -z}, "radius": 0.2}]}],
            });
            let binds = json!([{"mesh": mesh, "index": 0, "weight": 50}]);
            all["blendShapeMaster"]["blendShapeGroups"] = json!([{"presetName": "joy", "binds": binds}, {"name": "puff", "presetName": "unknown", "binds": binds}]);
            all["firstPerson"]["meshAnnotations"] = json!([{"mesh": mesh, "firstPersonFlag": "ThirdPersonOnly"}]);
            return;
        }
        json["extensions"]["VRMC_springBone"] = json!({
            "springs": [{"colliderGroups": [0], "joints": [
                {"node": node("cord_01_l"), "stiffness": 3, "hitRadius": 0.02, "gravityDir": [0, 0, 1]}, {"node": node("cord_02_l")}]}],
            "colliderGroups": [{"colliders": [0]}],
            "colliders": [{"node": node("spine_03"), "shape": {"sphere": {"offset": [x, y, z], "radius": 0.2}}}],
        });
        let binds = json!({"morphTargetBinds": [{"node": mesh_node, "index": 0, "weight": 0.5}]});
        let tint = json!({"materialColorBinds": [{"material": 0, "type": "color", "targetValue": [1, 0, 0, 1]}]});
        let all = &mut json["extensions"]["VRMC_vrm"];
        all["expressions"] = json!({"preset": {"happy": binds}, "custom": {"puff": binds, "tint": tint}});
        all["firstPerson"]["meshAnnotations"] = json!([{"node": mesh_node, "type": "thirdPersonOnly"}]);
        json["nodes"][node("hood")]["extensions"]["VRMC_node_constraint"] =
            json!({"constraint": {"rotation": {"source": node("neck_01")}}});
    });
}

/// The body has an expression of its own, which the jacket's joins.
fn avatars(body: u8, jacket: u8) -> Scratch {
    let scratch = Scratch::with_samples();
    write_avatar(&scratch, "body", body, 1.0, |json, node| {
        let (node, mesh) = (node("Body"), json["nodes"][node("Body")]["mesh"].clone());
        let joy = json!({"presetName": "joy", "binds": [{"mesh": mesh, "index": 0, "weight": 100}]});
        let happy = json!({"morphTargetBinds": [{"node": node, "index": 0, "weight": 1}]});
        let (extension, key, expressions, seen_by) = match body {
            0 => ("VRM", "blendShapeMaster", json!({"blendShapeGroups": [joy]}), json!({"mesh": mesh})),
            _ => ("VRMC_vrm", "expressions", json!({"preset": {"happy": happy}, "custom": {}}), json!({"node": node})),
        };
        json["extensions"][extension][key] = expressions;
        json["extensions"][extension]["firstPerson"]["meshAnnotations"] = json!([seen_by]);
    });
    write_jacket(&scratch, jacket);
    scratch
}

fn name<'a>(json: &'a Value, node: &Value) -> &'a str {
    json["nodes"][node.as_u64().unwrap() as usize]["name"].as_str().unwrap()
}

/// In glTF's axes.
fn vector(value: &Value) -> DVec3 {
    let number = |it: &Value| it.as_f64().unwrap();
    match value.as_array() {
        Some(all) => DVec3::new(number(&all[0]), number(&all[1]), number(&all[2])),
        None => DVec3::new(number(&value["x"]), number(&value["y"]), -number(&value["z"])),
    }
}

fn chest_to_world(scratch: &Scratch, file: &str) -> DAffine3 {
    let scene = scratch.import(file);
    scene.node_to_world(&scene.rest_pose())[scene.node_named("spine_03").unwrap()]
}

#[test]
fn springs_colliders_and_expressions_come_with_an_outfit_of_any_size_and_version() {
    for (body, jacket) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let scratch = avatars(body, jacket);
        let report = scratch.json(&["rebind", "body.vrm", "jacket.vrm", "-o", "out.vrm"]);
        let out = json_of_glb(&scratch.read("out.vrm"));
        let (joint, root, stiffness, holder, sphere, happy, seen_by);
        if body == 0 {
            let (all, springs) = (&out["extensions"]["VRM"], &out["extensions"]["VRM"]["secondaryAnimation"]);
            (joint, holder) = (&springs["boneGroups"][0], &springs["colliderGroups"][0]);
            (root, stiffness, sphere) = (&joint["bones"][0], &joint["stiffiness"], &holder["colliders"][0]);
            (happy, seen_by) = (
                &all["blendShapeMaster"]["blendShapeGroups"][0]["binds"],
                &all["firstPerson"]["meshAnnotations"][1]["firstPersonFlag"],
            );
            assert_eq!((&happy[1]["weight"], seen_by), (&json!(50.0), &json!("ThirdPersonOnly")));
            assert_eq!(
                happy[1]["mesh"],
                out["nodes"].as_array().unwrap().iter().find(|it| it["name"] == "Jacket").unwrap()["mesh"]
            );
        } else {
            let (all, springs) = (&out["extensions"]["VRMC_vrm"], &out["extensions"]["VRMC_springBone"]);
            (joint, holder) = (&springs["springs"][0]["joints"][0], &springs["colliders"][0]);
            (root, stiffness, sphere) = (&joint["node"], &joint["stiffness"], &holder["shape"]["sphere"]);
            (happy, seen_by) = (
                &all["expressions"]["preset"]["happy"]["morphTargetBinds"],
                &all["firstPerson"]["meshAnnotations"][1]["type"],
            );
            assert_eq!(
                (&happy[1]["weight"], name(&out, &happy[1]["node"]), seen_by),
                (&json!(0.5), "Jacket", &json!("thirdPersonOnly"))
            );
        }
        assert_eq!((name(&out, root), name(&out, &holder["node"])), ("cord_01_l", "spine_03"));
        let lengths = [stiffness, &joint["hitRadius"], &sphere["radius"]].map(|it| it.as_f64().unwrap() * SIZE);
        assert!(DVec3::from(lengths).abs_diff_eq([3.0, 0.02, 0.2].into(), 1e-4));

        let turn = DQuat::from_rotation_y(if body == jacket { 0.0 } else { std::f64::consts::PI });
        let wanted = turn * chest_to_world(&scratch, "jacket.vrm").transform_point3(CENTER) / SIZE;
        assert!(
            chest_to_world(&scratch, "out.vrm").transform_point3(vector(&sphere["offset"])).distance(wanted) < 1e-4
        );
        // In both files, it is the way that the character faces.
        assert!(vector(&joint["gravityDir"]).distance(if body == 0 { DVec3::NEG_Z } else { DVec3::Z }) < 1e-4);

        if (body, jacket) == (0, 1) {
            assert_mentions(
                &report["warnings"].to_string(),
                &["node constraints on `hood`", "material in the expressions `tint`"],
            );
        } else if body == jacket {
            assert_eq!(warning_codes(&report), [""; 0]);
        }
    }
}

#[test]
fn constraints_and_changes_of_material_come_too_and_stay_through_a_merge() {
    let scratch = avatars(1, 1);
    scratch.succeeds(&["rebind", "body.vrm", "jacket.vrm", "--merge", "-o", "out.vrm"]);
    let out = json_of_glb(&scratch.read("out.vrm"));
    let hood = out["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "hood").unwrap();
    assert_eq!(name(&out, &hood["extensions"]["VRMC_node_constraint"]["constraint"]["rotation"]["source"]), "neck_01");
    let tinted = &out["extensions"]["VRMC_vrm"]["expressions"]["custom"]["tint"]["materialColorBinds"][0]["material"];
    assert_eq!(
        out["materials"][tinted.as_u64().unwrap() as usize]["name"],
        *sample_scene("jacket.glb").materials[0].name
    );
    assert_eq!(name(&out, &out["extensions"]["VRMC_springBone"]["springs"][0]["joints"][1]["node"]), "cord_02_l");
}

#[test]
fn an_unworn_part_takes_its_data_away_and_leaves_the_body_its_own() {
    for version in [0, 1] {
        let scratch = avatars(version, version);
        let slots = "slots.coat.jacket = { file = 'jacket.vrm', variants.red.colors.0 = '#ff0000' }\nlooks.red.coat = 'jacket:red'";
        scratch.write("sinew.toml", format!("[characters.hero]\nbody = 'body.vrm'\nformats = ['vrm']\n{slots}"));
        scratch.succeeds(&["build"]);
        scratch.succeeds(&["convert", "body.vrm", "-o", "alone.vrm"]);
        let [alone, bare, red] =
            ["alone.vrm", "out/hero.vrm", "out/hero.red.vrm"].map(|it| json_of_glb(&scratch.read(it)));
        assert_eq!(
            (&bare["extensions"], &bare["materials"], &bare["nodes"]),
            (&alone["extensions"], &alone["materials"], &alone["nodes"])
        );
        assert_mentions(&red["extensions"].to_string(), &["puff", "hitRadius", "hirdPersonOnly"]);
    }
}

#[test]
fn springs_are_baked_for_a_format_that_holds_none_and_their_loss_is_said() {
    let scratch = avatars(1, 1);
    scratch.succeeds(&["retarget", "walk.fbx", "--to", "body.glb", "-o", "walking.glb"]);
    let rebind =
        |more: &[&str]| scratch.json(&[&["rebind", "walking.glb", "jacket.vrm", "-o", "out.glb"], more].concat());
    let words = ["dropped-springs", "--bake-springs", "its expressions `happy`", "node constraints", "licence"];
    assert_mentions(&rebind(&[])["warnings"].to_string(), &words);
    assert_mentions(&rebind(&["--fold-bones"])["warnings"].to_string(), &["its springs on `cord_01_l`"]);
    assert!(!warning_codes(&rebind(&["--bake-springs"])).contains(&"dropped-springs"));
    let scene = scratch.import("out.glb");
    assert!(scene.clips[0].tracks.iter().any(|it| Some(it.node) == scene.node_named("cord_01_l") && it.moves(0.01)));
    assert_mentions(&scratch.fails(&["convert", "jacket.vrm", "--bake-springs", "-o", "no.vrm"]), &["--bake-springs"]);
    assert_mentions(
        &scratch.json(&["convert", "jacket.vrm", "--bake-springs", "-o", "still.glb"]).to_string(),
        &["no clip"],
    );
}

#[test]
fn a_capsule_becomes_a_row_of_spheres_in_version_0() {
    let scratch = avatars(0, 0);
    let manifest = "[characters.hero]\nbody = 'body.vrm'\nformats = ['vrm']\noutfits = [{ file = 'jacket.vrm', springs = 'hood' }]";
    scratch.write("sinew.toml", manifest);
    assert_mentions(&scratch.json(&["build"]).to_string(), &["rows of spheres"]);
    let out = json_of_glb(&scratch.read("out/hero.vrm"));
    let all = &out["extensions"]["VRM"]["secondaryAnimation"];
    let [cord, hood] = [0, 1].map(|spring| &all["boneGroups"][spring]);
    assert_eq!([cord, hood].map(|it| name(&out, &it["bones"][0])), ["cord_01_l", "hood"]);
    assert_eq!(name(&out, &out["nodes"][hood["bones"][0].as_u64().unwrap() as usize]["children"][0]), "hood_end");
    let groups = hood["colliderGroups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &all["colliderGroups"][it.as_u64().unwrap() as usize]);
    assert!(groups.clone().any(|group| name(&out, &group["node"]) == "head"));
    assert!(groups.into_iter().any(|group| group["colliders"].as_array().unwrap().len() > 2));
}
