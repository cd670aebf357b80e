//! Files that ask for too much, or for what is not theirs.

use serde_json::json;
use support::document::{Document, red_pixel};
use support::{Scratch, assert_mentions};

const BVH: &str = "HIERARCHY\nROOT a { OFFSET 0 0 0 CHANNELS 1 Xposition JOINT b { OFFSET 0 1 0 } }\n\
                   MOTION\nFrames: 3\nFrame Time: 0.1\n0\n1\n2\n";

#[test]
fn every_format_is_held_to_each_limit_by_name() {
    let scratch = Scratch::with_samples();
    scratch.write("walk.bvh", BVH);
    scratch.succeeds(&["pack", "walk.glb", "-o", "."]);
    let clips: [&[&str]; 4] = [&["walk.fbx"], &["walk.glb"], &["walk.bvh"], &["walk.rig", "walk.clip"]];
    let bodies: [&[&str]; 2] = [&["body.fbx"], &["body.glb"]];
    let of_clips = ["file-megabytes=0", "nodes=1", "depth=1", "keys=2", "frames=1"].map(|limit| (limit, &clips[..]));
    for (limit, inputs) in of_clips.into_iter().chain([("vertices=100", &bodies[..]), ("megapixels=0", &bodies[1..])]) {
        let (name, _) = limit.split_once('=').unwrap();
        for inputs in inputs {
            let message = scratch.fails(&[&["convert", "-o", "out.glb", "--limit", limit], *inputs].concat());
            assert_mentions(&message, &[&inputs[0][..5], &format!("`{name}` limit"), &format!("--limit {name}=N")]);
        }
    }
    scratch.succeeds(&["convert", "walk.bvh", "-o", "out.glb", "--limit", "nodes=2", "--limit", "frames=2"]);
}

#[test]
fn the_textures_of_a_packed_skin_are_held_to_the_megapixels_limit() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["pack", "body.glb", "-o", "."]);
    let convert = ["convert", "body.rig", "Body.skin", "-o", "out.glb"];
    assert_mentions(&scratch.fails(&[&convert[..], &["--limit", "megapixels=0"]].concat()), &["`megapixels` limit"]);
    scratch.succeeds(&convert);
}

#[test]
fn packing_is_held_to_the_samples_limit_and_says_what_would_do() {
    let scratch = Scratch::with_samples();
    let message = scratch.fails(&["pack", "walk.glb", "-o", "out", "--limit", "samples=2"]);
    let enough = message.split('`').find_map(|part| part.strip_prefix("--limit ")).unwrap();
    scratch.succeeds(&["pack", "walk.glb", "-o", "out", "--limit", enough]);
}

#[test]
fn a_misspelt_limit_gets_a_suggestion() {
    let output = Scratch::new().run(&["inspect", "a.glb", "--limit", "vertexes=5"]);
    assert_eq!(output.status.code(), Some(2));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["`vertices`"]);
}

#[test]
fn one_accessor_used_over_and_over_is_refused_before_it_is_read() {
    let mut document = Document::triangle();
    let positions = document.floats(&[0.0; 90_000], "VEC3");
    let primitive = json!({"attributes": {"POSITION": positions}});
    document.json["meshes"][0]["primitives"] = json!(vec![primitive; 1000]);
    assert_mentions(&document.saved().fails(&["inspect", "in.gltf"]), &["`vertices` limit"]);

    let targets = vec![json!({"POSITION": positions}); 5000];
    document.json["meshes"][0]["primitives"] = json!([{"attributes": {"POSITION": positions}, "targets": targets}]);
    assert_mentions(&document.saved().fails(&["inspect", "in.gltf"]), &["`inflated-megabytes` limit"]);
}

#[test]
fn a_clip_can_be_years_long_only_if_the_user_says_so() {
    let mut document = Document::triangle();
    document.animate("translation", "LINEAR", &[0.0, 1e8], &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let scratch = document.saved();
    assert_mentions(&scratch.fails(&["inspect", "in.gltf"]), &["clip `move`", "`frames` limit"]);
    scratch.succeeds(&["inspect", "in.gltf", "--limit", "frames=4_000_000_000"]);
}

#[test]
fn a_picture_cannot_claim_pixels_that_it_has_no_bytes_for() {
    let mut document = Document::triangle();
    document.json["images"] = json!([{"uri": "huge.tga"}]);
    document.json["textures"] = json!([{"source": 0}]);
    document.json["materials"] = json!([{"emissiveTexture": {"index": 0}}]);
    let (scratch, mut bytes) = (document.saved(), red_pixel(image::ImageFormat::Tga));
    bytes[12..16].copy_from_slice(&[0, 40, 0, 40]);
    scratch.write("huge.tga", bytes);
    assert_eq!(scratch.json(&["inspect", "in.gltf"])["warnings"][0]["code"], "unreadable-texture");
}

#[test]
fn a_model_can_name_only_its_own_buffers() {
    let (mut document, scratch) = (Document::triangle(), Scratch::new());
    for name in ["secret.bin", "model/keys.env", "model/sub/data.bin", "model/in.dat"] {
        scratch.write(name, &document.bytes);
    }
    let absolute = scratch.path("secret.bin").to_string_lossy().into_owned();
    let mut name = |uri: &str| {
        document.json["buffers"] = json!([{"uri": uri, "byteLength": 36}]);
        scratch.write("model/in.gltf", document.text());
    };
    let convert = ["convert", "model/in.gltf", "-o", "out.glb"];
    for uri in ["../secret.bin", "..\\secret.bin", "%2e%2e/secret.bin", "sub/../../secret.bin", &absolute, "keys.env"] {
        name(uri);
        assert_mentions(&scratch.fails(&convert), &["buffer 0", "help: "]);
    }
    name("http://example.invalid/data.bin");
    assert_mentions(&scratch.fails(&convert), &["inside the model's folder"]);
    name("../secret.bin");
    scratch.succeeds(&[&convert[..], &["--texture-dir", "."]].concat());
    for uri in ["sub\\DATA.bin", "in.dat"] {
        name(uri);
        scratch.succeeds(&convert);
    }
}

#[test]
fn a_mesh_counts_for_every_node_that_shows_it() {
    let mut document = Document::triangle();
    document.json["nodes"] = json!(vec![json!({"mesh": 0}); 10]);
    document.json["scenes"] = json!([{"nodes": (0..10).collect::<Vec<_>>()}]);
    let scratch = document.saved();
    scratch.succeeds(&["inspect", "in.gltf", "--limit", "vertices=30"]);
    assert_mentions(&scratch.fails(&["inspect", "in.gltf", "--limit", "vertices=29"]), &["`vertices` limit"]);
}

#[test]
fn whatever_is_copied_for_each_use_counts_as_inflation() {
    let changes: [fn(&mut Document); 5] = [
        |document| {
            document.json["cameras"] = json!([{"type": "perspective", "extras": vec![0; 1000]}]);
            document.json["nodes"] = json!(vec![json!({"camera": 0}); 100]);
        },
        |document| {
            let mut primitives = vec![document.json["meshes"][0]["primitives"][0].clone(); 200];
            primitives[0]["targets"] = json!(vec![json!({}); 200]);
            document.json["meshes"][0]["primitives"] = primitives.into();
        },
        |document| {
            document.json["nodes"][0]["name"] = "long".repeat(5000).into();
            document.json["skins"] = json!([{"joints": vec![0; 100]}]);
        },
        |document| {
            let accessor = document.floats(&[0.0; 5000], "SCALAR");
            let view = document.json["accessors"][accessor]["bufferView"].clone();
            document.json["images"] = json!(vec![json!({"bufferView": view}); 100]);
        },
        |document| {
            let (positions, zeros) = (document.floats(&[0.0; 2700], "VEC3"), document.floats(&[0.0; 3600], "VEC4"));
            let attributes = json!({"POSITION": positions, "JOINTS_0": zeros, "WEIGHTS_0": zeros});
            document.json["meshes"][0]["primitives"] = json!([{"attributes": attributes}]);
            document.json["skins"] = json!([{"joints": [0]}]);
            document.json["nodes"] = json!(vec![json!({"mesh": 0, "skin": 0}); 100]);
        },
    ];
    for change in changes {
        let mut document = Document::triangle();
        change(&mut document);
        let scratch = document.saved();
        scratch.succeeds(&["inspect", "in.gltf"]);
        let message = scratch.fails(&["inspect", "in.gltf", "--limit", "inflated-megabytes=1"]);
        assert_mentions(&message, &["`inflated-megabytes` limit"]);
    }
}

#[test]
fn sparse_morph_targets_count_for_the_vertices_that_they_move() {
    const VERTICES: usize = 99_999;
    let mut document = Document::triangle();
    let positions = document.floats(&Vec::from_iter((0..3 * VERTICES).map(|n| n as f32)), "VEC3");
    let values = document.view(&[0.0_f32, 0.0, 1.0, 0.0, 2.0, 0.0]);
    let targets: Vec<_> = (0..700_u32)
        .map(|target| {
            let indices =
                json!({"bufferView": document.view(&[100 * target + 7, 100 * target]), "componentType": 5125});
            let sparse = json!({"count": 2, "indices": indices, "values": {"bufferView": values}});
            let accessor = json!({"componentType": 5126, "type": "VEC3", "count": VERTICES, "sparse": sparse});
            let accessor = document.push("accessors", accessor);
            json!({"POSITION": accessor, "NORMAL": accessor})
        })
        .collect();
    // Three primitives over the same vertices, as a VRM's head has.
    let indices = document.accessor(&Vec::from_iter(0..VERTICES as u32), 5125, "SCALAR");
    let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices, "targets": targets});
    document.json["meshes"][0]["primitives"] = json!(vec![primitive; 3]);
    let scene = document.saved().import("in.gltf");
    let last = &scene.meshes[0].primitives[2].morph_deltas[699];
    assert_eq!(last.vertices, [69_900, 69_907]);
    assert_eq!(last.positions, [2.0 * sinew::glam::Vec3::Y, sinew::glam::Vec3::Z]);
}

#[test]
fn the_limits_follow_a_clip_into_the_work_on_it() {
    let scratch = Scratch::with_samples();
    let commands: [&[&str]; 3] = [
        &["pair", "handshake.toml", "-o", "out.glb"],
        &["diff", "walk.glb", "walk.glb"],
        &["convert", "walk.glb", "-o", "out.bvh"],
    ];
    for command in commands {
        let output = scratch.run(&[command, &["--limit", "samples=100"]].concat());
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["too many for one clip", "--limit samples="]);
    }
    let resample = ["convert", "walk.glb", "-o", "out.glb", "--resample", "500", "--limit"];
    assert_mentions(&scratch.fails(&[&resample[..], &["frames=100"]].concat()), &["at most 100 frames"]);
    scratch.succeeds(&[&resample[..], &["frames=1000"]].concat());
}

#[test]
fn a_rig_to_pack_for_and_a_shape_are_held_to_the_limits() {
    let scratch = Scratch::with_samples();
    scratch.write("walk.bvh", BVH);
    scratch.succeeds(&["pack", "walk.glb", "-o", "."]);
    for limit in ["nodes=5", "depth=3", "file-megabytes=0"] {
        let message = scratch.fails(&["pack", "walk.bvh", "--rig", "walk.rig", "-o", "out", "--limit", limit]);
        assert_mentions(&message, &["walk.rig", "limit"]);
    }
    scratch.write("large.shape", vec![0; 1_000_001]);
    let message = scratch.fails(&["preview", "walk.rig", "large.shape", "-o", "a.png", "--limit", "file-megabytes=1"]);
    assert_mentions(&message, &["large.shape", "`file-megabytes` limit"]);
}
