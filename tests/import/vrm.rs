use serde_json::{Value, json};
use sinew::glam::Vec3;
use sinew::model::{Finger, MorphClass, Role, Side};
use support::document::{Document, TRIANGLE, json_of_glb, red_pixel};
use support::{Scratch, assert_mentions, warning_codes};

/// Its nodes are listed children first, so every number changes on import.
fn avatar(extensions: Value) -> Scratch {
    let mut document = Document::triangle();
    let deltas = document.floats(&TRIANGLE, "VEC3");
    document.primitive()["targets"] = json!([{"POSITION": deltas}]);
    document.primitive()["material"] = json!(0);
    let thumbnail = document.view(&red_pixel(image::ImageFormat::Png));
    document.json["images"] = json!([{"uri": "unused.png"}, {"bufferView": thumbnail}]);
    document.json["textures"] = json!([{"source": 0}, {"source": 1}]);
    document.json["materials"] = json!([{"name": "cloth"}]);
    let follow = json!({"VRMC_node_constraint": {"constraint": {"rotation": {"source": 2}}}});
    document.push("nodes", json!({"name": "hair", "extensions": follow}));
    document.push("nodes", json!({"name": "thumb"}));
    document.push("nodes", json!({"name": "hips", "children": [0, 1, 2]}));
    document.json["extensions"] = extensions;
    let scratch = Scratch::new();
    scratch.write("in.vrm", document.text());
    scratch
}

fn version_1() -> Scratch {
    avatar(json!({
        "VRMC_vrm": {
            "meta": {"authors": ["studio"], "licenseUrl": "https://vrm.dev/licenses/1.0/", "thumbnailImage": 1},
            "humanoid": {"humanBones": {"hips": {"node": 3}, "leftThumbProximal": {"node": 2}}},
            "expressions": {"preset": {"blink": {"morphTargetBinds": [{"node": 0, "index": 0, "weight": 1}]}}},
        },
        "VRMC_springBone": {"springs": [{"joints": [{"node": 1, "hitRadius": 0.25}]}]},
    }))
}

fn version_0() -> Scratch {
    avatar(json!({"VRM": {
        "meta": {"licenseName": "CC0", "texture": -1},
        "humanoid": {"humanBones": [{"bone": "hips", "node": 3}, {"bone": "leftThumbProximal", "node": 2}]},
        "blendShapeMaster": {"blendShapeGroups": [{"binds": [{"mesh": 0, "index": 0, "weight": 100}]}]},
        "secondaryAnimation": {"boneGroups": [{"bones": [1], "center": -1}]},
        "materialProperties": [{"name": "cloth", "shader": "VRM/MToon", "textureProperties": {"_ShadeTexture": 1}}],
    }}))
}

fn node_name<'a>(document: &'a Value, index: &Value) -> &'a Value {
    &document["nodes"][index.as_u64().unwrap() as usize]["name"]
}

#[test]
fn each_version_has_its_own_facing_and_thumb() {
    for (scratch, forward, segment) in [(version_0(), Vec3::NEG_Z, 0), (version_1(), Vec3::Z, 1)] {
        let scene = scratch.import("in.vrm");
        assert_eq!(scene.declared_forward, Some(forward));
        assert_eq!(
            scene.nodes[scene.node_named("thumb").unwrap()].role,
            Some(Role::Finger(Side::Left, Finger::Thumb, segment))
        );
        assert_eq!(scene.meshes[0].morphs[0].class, MorphClass::Expression);
    }
}

#[test]
fn version_1_data_follows_its_nodes() {
    let scratch = version_1();
    scratch.succeeds(&["convert", "in.vrm", "--scale", "2", "--remove-unused-joints", "-o", "out.vrm"]);
    let out = json_of_glb(&scratch.read("out.vrm"));
    let (vrm, spring) =
        (&out["extensions"]["VRMC_vrm"], &out["extensions"]["VRMC_springBone"]["springs"][0]["joints"][0]);
    assert_eq!(node_name(&out, &vrm["humanoid"]["humanBones"]["hips"]["node"]), "hips");
    assert_eq!(node_name(&out, &vrm["expressions"]["preset"]["blink"]["morphTargetBinds"][0]["node"]), "shape");
    assert_eq!((node_name(&out, &spring["node"]), &spring["hitRadius"]), (&json!("hair"), &json!(0.5)));
    assert_eq!((&vrm["meta"]["authors"], &vrm["meta"]["thumbnailImage"]), (&json!(["studio"]), &json!(0)));
    let hair = &out["nodes"][spring["node"].as_u64().unwrap() as usize];
    assert_eq!(
        node_name(&out, &hair["extensions"]["VRMC_node_constraint"]["constraint"]["rotation"]["source"]),
        "thumb"
    );
}

#[test]
fn version_0_data_follows_its_nodes_and_textures() {
    let scratch = version_0();
    scratch.succeeds(&["convert", "in.vrm", "-o", "out.vrm"]);
    let out = json_of_glb(&scratch.read("out.vrm"));
    let vrm = &out["extensions"]["VRM"];
    assert_eq!(node_name(&out, &vrm["humanoid"]["humanBones"][0]["node"]), "hips");
    assert_eq!(node_name(&out, &vrm["secondaryAnimation"]["boneGroups"][0]["bones"][0]), "hair");
    assert_eq!(vrm["meta"], json!({"licenseName": "CC0", "texture": -1}));
    assert_eq!(
        vrm["materialProperties"],
        json!([{"name": "cloth", "shader": "VRM/MToon", "textureProperties": {"_ShadeTexture": 0}}])
    );
    assert!(out["materials"][0]["extensions"].is_null());
}

#[test]
fn other_outputs_say_what_they_drop_and_a_vrm_needs_a_humanoid() {
    let scratch = version_1();
    assert_eq!(warning_codes(&scratch.json(&["convert", "in.vrm", "-o", "plain.glb"])), ["dropped-vrm-data"]);
    assert_mentions(&scratch.fails(&["convert", "plain.glb", "-o", "out.vrm"]), &["whole humanoid"]);
}
