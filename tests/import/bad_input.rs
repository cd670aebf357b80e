use proptest::prelude::*;
use serde_json::json;
use sinew::import::{self, ImportOptions};
use support::document::Document;
use support::{Scratch, assert_mentions, sample, seeded};

#[test]
fn files_that_hold_no_model_say_what_they_are() {
    let (glb, fbx) = (std::fs::read(sample("body.glb")).unwrap(), std::fs::read(sample("body.fbx")).unwrap());
    let scratch = Scratch::new();
    for (name, bytes, cause) in [
        ("empty.fbx", &b""[..], "empty"),
        ("pointer.fbx", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "git lfs pull"),
        ("half.glb", &glb[..glb.len() / 2], "truncated"),
        ("half.fbx", &fbx[..fbx.len() / 2], "truncated"),
        ("half.gltf", b"{\"asset\": {\"vers", "truncated"),
        ("old.gltf", b"{\"asset\": {\"version\": \"1.0\"}, \"nodes\": {}}", "glTF 1.0"),
        ("package.json", b"{\"name\": \"x\"}", "not glTF"),
        ("scene.fbx", b"BLENDER-v402", "Blender"),
        ("model.glb", b"<!doctype html>", "web page"),
        ("cube.obj", b"v 0 0 0", "not an FBX"),
    ] {
        scratch.write(name, bytes);
        assert_mentions(&scratch.fails(&["convert", name, "-o", "new/out.glb"]), &[name, cause, "help: "]);
    }
    assert_mentions(&scratch.fails(&["convert", "absent.fbx", "-o", "out.glb"]), &["absent.fbx", "does not exist"]);
}

#[test]
fn faults_in_a_document_are_named_and_placed() {
    for (pointer, value, expected) in [
        ("/buffers", json!([{"uri": "gone.bin"}]), ["`gone.bin` is missing", "buffer 0"]),
        ("/buffers", json!([{"uri": "C:/data.bin"}]), ["relative path", "buffer 0"]),
        ("/extensionsRequired", json!(["ACME_magic"]), ["ACME_magic", "in.gltf"]),
        ("/nodes/0/mesh", json!(4), ["mesh 4 does not exist", "node 0 `shape`"]),
        ("/nodes/0/mesh", json!("four"), ["nodes[0].mesh", "line "]),
        ("/nodes", json!([{"children": [1]}, {"children": [0]}]), ["own ancestor", "node 0"]),
        ("/accessors/0/count", json!(u32::MAX), ["past the end", "mesh 0"]),
        ("/accessors/0", json!({"componentType": 5126, "type": "VEC3", "count": u32::MAX}), ["has no data", "mesh 0"]),
    ] {
        let mut document = Document::triangle();
        (document.json["buffers"], document.json["extensionsRequired"]) = (json!(null), json!([]));
        *document.json.pointer_mut(pointer).unwrap() = value;
        assert_mentions(&document.saved().fails(&["convert", "in.gltf", "-o", "out.glb"]), &expected);
    }
}

#[test]
fn no_input_is_ever_replaced_and_a_failure_keeps_the_old_output() {
    let mut document = Document::triangle();
    document.json["buffers"] = json!([{"uri": "data.bin"}]);
    let scratch = document.saved();
    scratch.write("data.bin", &document.bytes);
    scratch.write("out.glb", "earlier");
    scratch.write("empty.fbx", "");
    for output in ["./in.gltf", "data.gltf"] {
        assert_mentions(&scratch.fails(&["convert", "in.gltf", "-o", output]), &["would replace"]);
    }
    scratch.fails(&["convert", "in.gltf", "empty.fbx", "-o", "out.glb"]);
    assert_eq!((scratch.read("data.bin"), scratch.read("out.glb")), (document.bytes, b"earlier".to_vec()));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_damaged_glb_is_refused_by_name_or_can_be_written(place in any::<prop::sample::Index>(), digit in b'0'..=b'9') {
        let mut bytes = std::fs::read(sample("jacket.glb")).unwrap();
        let digits: Vec<_> = (0..bytes.len().min(20_000)).filter(|&at| bytes[at].is_ascii_digit()).collect();
        bytes[*place.get(&digits)] = digit;
        let scratch = Scratch::new();
        match import::read(scratch.write("hurt.glb", bytes), &ImportOptions::default()) {
            Ok(scene) => prop_assert!(scratch.export("out.glb", &scene.value).exists()),
            Err(error) => prop_assert!(error.to_string().contains("hurt.glb")),
        }
    }
}
