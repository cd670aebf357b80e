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

#[test]
fn springs_of_either_version_are_written_back_with_nothing_lost() {
    let joint = |node| json!({"node": node, "stiffness": 0.7, "dragForce": 0.3, "gravityPower": 0.1, "gravityDir": [1.0, 0.0, 0.0], "hitRadius": 0.02, "extras": 1});
    let plane =
        json!({"specVersion": "1.0", "shape": {"plane": {"offset": [0.0, 0.1, 0.0], "normal": [0.0, 1.0, 0.0]}}});
    let new = |[hips, hair]: [u64; 2]| {
        json!({
            "specVersion": "1.0", "extras": {"tool": "ours"},
            "colliders": [
                {"node": hips, "shape": {"capsule": {"offset": [0.1, 0.2, 0.3], "tail": [0.0, 0.4, 0.0], "radius": 0.05}}},
                {"node": hair, "shape": {"sphere": {"offset": [0.0, -9.0, 0.0], "radius": 9.0}}, "extensions": {"VRMC_springBone_extended_collider": plane}},
            ],
            "colliderGroups": [{"name": "unused", "colliders": [0]}, {"colliders": [1, 0]}],
            "springs": [{"name": "hair", "center": hips, "colliderGroups": [1], "joints": [joint(hips), joint(hair)], "extras": 2}],
        })
    };
    let old = |[hips, hair]: [u64; 2]| {
        let [down, offset] = [json!({"x": 0.0, "y": -0.6, "z": 0.8}), json!({"x": 0.1, "y": 0.2, "z": 0.3})];
        json!({
            "boneGroups": [{"comment": "hair", "stiffiness": 0.7, "dragForce": 0.3, "gravityPower": 0.1, "gravityDir": down,
                "hitRadius": 0.02, "center": hair, "bones": [hips], "colliderGroups": [0]}],
            "colliderGroups": [{"node": hips, "colliders": [{"offset": offset, "radius": 0.05}]}],
        })
    };
    let scratches = [
        avatar(json!({"VRMC_vrm": {}, "VRMC_springBone": new([3, 1])})),
        avatar(json!({"VRM": {"secondaryAnimation": old([3, 1])}})),
    ];
    let [first, second] = scratches.map(|scratch| {
        assert_eq!(warning_codes(&scratch.json(&["convert", "in.vrm", "-o", "out.vrm"])), [""; 0]);
        json_of_glb(&scratch.read("out.vrm"))
    });
    assert_eq!((node_name(&first, &json!(0)), node_name(&first, &json!(2))), (&json!("hips"), &json!("hair")));
    assert_eq!(first["extensions"]["VRMC_springBone"], new([0, 2]));
    assert_eq!(second["extensions"]["VRM"]["secondaryAnimation"], old([0, 2]));
    assert_eq!(second["nodes"].as_array().unwrap().len(), 4);
}

#[test]
fn a_spring_on_a_node_that_does_not_exist_gets_a_warning() {
    let springs = json!({"springs": [{"joints": [{"node": 3}, {"node": 99}, "hair"], "colliderGroups": [4]}]});
    let scratch = avatar(json!({"VRMC_vrm": {}, "VRMC_springBone": springs}));
    assert_eq!(warning_codes(&scratch.json(&["convert", "in.vrm", "-o", "out.vrm"])), ["broken-springs"]);
}
