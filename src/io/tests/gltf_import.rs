//! glTF import, on documents that the tests spell out.

use std::f32::consts::FRAC_1_SQRT_2;

use image::ImageFormat;
use serde_json::json;
use sinew_core::glam::{Mat4, Vec3};
use sinew_io::import::{self, MemoryFiles};
use support::document::{Document, codes_of, glb_of, json_of_glb, red_pixel};
use support::{assert_mentions, assert_near, position_of, vertices_of};

use crate::memory::files;

fn position_at(document: &Document, seconds: f64) -> sinew_core::glam::DVec3 {
    let scene = document.converted();
    position_of(&scene, "shape", &scene.pose_at(&scene.clips[0], seconds))
}

#[test]
fn each_interpolation_gives_its_own_curve() {
    let mut document = Document::triangle();
    document.animate("translation", "STEP", &[1.0, 3.0], &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    assert_near(position_at(&document, 2.9), [0.0, 0.0, 0.0]);
    document.animate("translation", "LINEAR", &[1.0, 3.0], &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
    assert_near(position_at(&document, 1.5), [2.0, 0.0, 0.0]);
    // x = t³ from 1 to 3, whose slopes there are 3 and 27.
    let spline = [0.0, 1.0, 3.0, 27.0, 27.0, 0.0].map(|x| [x, 0.0, 0.0]);
    document.animate("translation", "CUBICSPLINE", &[1.0, 3.0], spline.as_flattened());
    assert_near(position_at(&document, 2.0), [8.0, 0.0, 0.0]);
}

#[test]
fn rotations_take_the_shorter_arc() {
    let mut document = Document::triangle();
    document.animate(
        "rotation",
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2],
    );
    let scene = document.converted();
    let corner = vertices_of(&scene, "shape", &scene.pose_at(&scene.clips[0], 1.0 / 3.0))[1];
    assert_near(corner, [0.75f64.sqrt(), 0.5, 0.0]);
}

#[test]
fn a_late_start_and_the_frame_rate_are_kept() {
    let mut document = Document::triangle();
    document.animate("scale", "LINEAR", &[1.0 / 24.0, 2.0 / 24.0, 3.0 / 24.0], &[1.0; 9]);
    let clip = &document.converted().clips[0];
    assert_eq!((clip.frame_rate, clip.start as f32, clip.frame_times().len()), (24.0, 1.0 / 24.0, 3));
}

#[test]
fn repeated_and_negative_key_times_are_repaired() {
    let mut document = Document::triangle();
    document.animate(
        "translation",
        "LINEAR",
        &[-1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 5.0, 6.0].map(|x| [x, 0.0, 0.0]).as_flattened(),
    );
    assert_near(position_at(&document, 0.5), [0.5, 0.0, 0.0]);
    assert_near(position_at(&document, 1.5), [5.5, 0.0, 0.0]);
}

#[test]
fn a_sparse_morph_target_moves_only_its_vertex() {
    let mut document = Document::triangle();
    let (indices, values) = (document.view(&[2u8]), document.view(&[0.0f32, 0.0, 4.0]));
    let sparse = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let deltas =
        document.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse}));
    document.primitive()["targets"] = json!([{"POSITION": deltas}]);
    document.json["meshes"][0]["weights"] = json!([0.25]);
    document.json["meshes"][0]["extras"] = json!({"targetNames": ["lift"]});
    let scene = document.converted();
    let vertices = vertices_of(&scene, "shape", &scene.rest_pose());
    assert_near(vertices[1], [1.0, 0.0, 0.0]);
    assert_near(vertices[2], [0.0, 1.0, 1.0]);
    assert_eq!(scene.meshes[0].morphs[0].name, "lift");
}

#[test]
fn quantised_interleaved_positions_are_decoded() {
    let mut document = Document::triangle();
    let view = document.view(&[0i16, 0, 0, 99, -32768, 0, 0, 99, 0, 32767, 0, 99]);
    document.json["bufferViews"][view]["byteStride"] = json!(8);
    document.json["accessors"][0] =
        json!({"bufferView": view, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 3});
    document.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    assert_eq!(document.converted().meshes[0].primitives[0].positions, [Vec3::ZERO, Vec3::NEG_X, Vec3::Y]);
}

#[test]
fn strips_and_fans_become_triangles_that_face_the_same_way() {
    for (mode, square) in
        [(5, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]), (6, [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])]
    {
        let mut document = Document::triangle();
        let positions = document.floats(square.map(|[x, y]| [x, y, 0.0]).as_flattened(), "VEC3");
        *document.primitive() = json!({"attributes": {"POSITION": positions}, "mode": mode});
        let primitive = &document.converted().meshes[0].primitives[0];
        let corners =
            primitive.triangles().iter().map(|triangle| triangle.map(|corner| primitive.positions[corner as usize]));
        assert_eq!(corners.map(|[a, b, c]| (b - a).cross(c - a)).collect::<Vec<_>>(), [Vec3::Z; 2]);
    }
}

#[test]
fn a_mirrored_matrix_and_a_child_listed_first_are_placed_right() {
    let mut document = Document::triangle();
    let matrix = Mat4::from_translation(Vec3::Y) * Mat4::from_scale(Vec3::new(2.0, -3.0, 1.0));
    document.push("nodes", json!({"matrix": matrix.to_cols_array(), "children": [0]}));
    let scene = document.converted();
    let vertices = vertices_of(&scene, "shape", &scene.rest_pose());
    assert_near(vertices[1], [2.0, 1.0, 0.0]);
    assert_near(vertices[2], [0.0, -2.0, 0.0]);
}

#[test]
fn eight_influences_loose_vertices_and_scattered_joints_survive() {
    let mut document = Document::triangle();
    document.json["nodes"][0] = json!({"name": "shape", "mesh": 0, "skin": 0, "translation": [0, 0, 7]});
    let joints: Vec<_> = (0..8).map(|n| document.push("nodes", json!({"translation": [n, 0, 0]}))).collect();
    document.json["skins"] = json!([{"joints": joints}]);
    for set in 0..2u8 {
        let joints = document.accessor(&[0, 1, 2, 3].map(|joint: u8| joint + 4 * set).repeat(3), 5121, "VEC4");
        let weights = document.floats(&[[0.5; 4], [0.5; 4], [0.0; 4]].concat(), "VEC4");
        document.primitive()["attributes"][format!("JOINTS_{set}")] = json!(joints);
        document.primitive()["attributes"][format!("WEIGHTS_{set}")] = json!(weights);
    }
    let scene = document.converted();
    let vertices = vertices_of(&scene, "shape", &scene.rest_pose());
    assert_near(vertices[0], [3.5, 0.0, 0.0]);
    assert_near(vertices[2], [0.0, 1.0, 7.0]);
    assert_eq!(scene.nodes.iter().filter(|node| node.parent.is_none()).count(), 1, "the joints need a common root");
}

#[test]
fn a_file_that_is_no_picture_is_not_embedded() {
    let scene = Document::textured("notes.txt").import(&files([("notes.txt", b"private words".to_vec())])).unwrap();
    // Without the decoders, it cannot be told from a TGA file.
    assert_eq!(codes_of(&scene), [if cfg!(feature = "textures") { "unreadable-texture" } else { "missing-feature" }]);
    assert!(scene.value.images.is_empty());
}

#[test]
fn extensions_cameras_lights_and_extras_survive() {
    let mut document = Document::textured("red.png");
    let transform = json!({"KHR_texture_transform": {"offset": [0.5, 0.0], "rotation": 0.0, "scale": [2.0, 2.0]}});
    let extensions = json!({
        "KHR_materials_unlit": {},
        "KHR_materials_sheen": {"sheenRoughnessFactor": 0.5, "sheenColorTexture": {"index": 0, "extensions": transform}},
    });
    let camera = json!({"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.25}});
    let lights = json!({"KHR_lights_punctual": {"lights": [{"type": "point", "range": 3.0}]}});
    document.json["materials"][0]["extensions"] = extensions.clone();
    document.json["cameras"] = json!([camera]);
    document.json["extensions"] = lights.clone();
    document.push(
        "nodes",
        json!({"camera": 0, "extras": {"tag": [1, 2]}, "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    let scene = document.import(&files([("red.png", red_pixel(ImageFormat::Png))])).unwrap();
    let glb = glb_of(&scene.value);
    assert!(scene.warnings.is_empty() && glb.warnings.is_empty());

    let out = json_of_glb(&glb.value);
    assert_eq!(out["materials"][0]["extensions"], extensions);
    assert_eq!((&out["cameras"][0], &out["extensions"]), (&camera, &lights));
    assert_eq!(out["nodes"][1]["extras"], json!({"tag": [1, 2]}));
    assert_eq!(out["extensionsUsed"].as_array().unwrap().len(), 4);
}

#[test]
fn text_saved_by_an_editor_reads_the_same() {
    let document = Document::triangle();
    let scratch = document.saved();
    let text = format!("\u{feff}{}", document.text().replace('\n', "\r\n"));
    scratch.write("marked.GLTF", &text);
    scratch.write("wide.gltf", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["marked.GLTF", "wide.gltf"] {
        assert_eq!(scratch.import(name).meshes, scratch.import("in.gltf").meshes);
    }
}

/// A GLB of these chunks, which must be padded already.
fn glb(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let chunk = |(kind, data): &(&[u8; 4], &[u8])| [&(data.len() as u32).to_le_bytes(), &kind[..], data].concat();
    let body: Vec<u8> = chunks.iter().flat_map(chunk).collect();
    [b"glTF", &2_u32.to_le_bytes(), &(12 + body.len() as u32).to_le_bytes(), &body[..]].concat()
}

fn read_glb(bytes: &[u8]) -> sinew_core::Result<sinew_core::Scene> {
    Ok(import::from_bytes(bytes, "in.glb", &MemoryFiles::default(), &Default::default())?.value)
}

#[test]
fn a_glb_may_have_other_chunks_another_order_and_bytes_after_its_end() {
    let mut document = Document::triangle();
    let embedded = format!("{:4096}", document.text());
    document.json["buffers"] = json!([{"byteLength": document.bytes.len()}]);
    let text = format!("{:4096}", document.text());
    let (json, binary) = ((b"JSON", text.as_bytes()), (b"BIN\0", &document.bytes[..]));
    let (whole, other) = ((b"JSON", embedded.as_bytes()), (b"XTRA", &b"1234"[..]));
    for chunks in [
        &[json, binary][..],
        &[json, binary, other],
        &[json, other, binary],
        &[binary, json],
        &[whole, other],
        &[whole],
    ] {
        for tail in [&b""[..], b"\n"] {
            let scene = read_glb(&[&glb(chunks), tail].concat()).unwrap();
            assert_eq!(scene.meshes[0].primitives[0].positions, [Vec3::ZERO, Vec3::X, Vec3::Y]);
        }
    }
}

#[test]
fn a_wrong_number_in_a_glb_container_is_named_and_placed() {
    let sound = glb(&[(b"JSON", br#"{"asset":{"version":"2.0"}} "#), (b"BIN\0", b"1234")]);
    assert!(read_glb(&sound).is_ok());
    for (offset, number, code, place) in [
        (4, 1, "unsupported-version", None),
        (8, 0, "malformed-gltf", Some("byte 8")),
        (8, 11, "malformed-gltf", Some("byte 8")),
        (8, u32::MAX, "truncated-file", Some("byte 60")),
        (12, u32::MAX, "truncated-file", Some("byte 12")),
        (16, 0, "malformed-gltf", Some("byte 12")),
        (48, 5, "truncated-file", Some("byte 48")),
    ] {
        let mut bytes = sound.clone();
        bytes[offset..offset + 4].copy_from_slice(&u32::to_le_bytes(number));
        let error = read_glb(&bytes).unwrap_err();
        assert_eq!((error.diagnostic().code, error.diagnostic().place.as_deref()), (code, place), "{error}");
    }
    for length in 4..sound.len() {
        assert_eq!(read_glb(&sound[..length]).unwrap_err().diagnostic().code, "truncated-file");
    }
}

#[test]
fn a_value_of_the_wrong_kind_is_named_by_its_path() {
    let asset = json!({"version": "2.0", "generator": "größer"});
    let cases = [
        (json!({"asset": asset, "nodes": [{}, {"mesh": "none", "name": "x"}]}), "`nodes[1].mesh`"),
        (json!({"asset": asset, "nodes": [{"mesh": [0]}]}), "`nodes[0].mesh`"),
        (json!({"asset": asset, "nodes": [{"children": [1, -2, 3]}]}), "`nodes[0].children[1]`"),
        (json!({"asset": asset, "nodes": {"first": {}}}), "`nodes`"),
        (json!({"asset": asset, "bufferViews": [{"buffer": 0, "byteLength": 4}, {"buffer": 0}]}), "`bufferViews[1]`"),
    ];
    for (document, path) in cases {
        for text in [format!("{document}"), format!("{document:#}"), format!("{document:#}").replace('\n', "\r\n")] {
            let read = import::from_bytes(text.as_bytes(), "in.gltf", &MemoryFiles::default(), &Default::default());
            assert_mentions(&read.unwrap_err().to_string(), &[path]);
        }
    }
}
