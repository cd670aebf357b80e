use std::f32::consts::FRAC_1_SQRT_2;

use image::ImageFormat;
use serde_json::json;
use sinew::glam::{Mat4, Vec3};
use support::document::{Document, json_of_glb, picture};
use support::{assert_near, position_of, vertices_of, warning_codes};

fn position_at(document: &Document, seconds: f64) -> sinew::glam::DVec3 {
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
fn trimming_a_spline_keeps_its_shape() {
    let mut document = Document::triangle();
    let spline = [0.0, 0.0, 0.0, 12.0, 8.0, 0.0].map(|x| [x, 0.0, 0.0]);
    document.animate("translation", "CUBICSPLINE", &[0.0, 2.0], spline.as_flattened());
    let scratch = document.saved();
    scratch.succeeds(&["convert", "in.gltf", "--trim", "0.5..1.5", "-o", "out.glb"]);
    let scene = scratch.import("out.glb");
    assert_near(position_of(&scene, "shape", &scene.pose_at(&scene.clips[0], 0.25)), [0.75f64.powi(3), 0.0, 0.0]);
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

fn textured(uri: &str) -> Document {
    let mut document = Document::triangle();
    let uvs = document.floats(&[0.0; 6], "VEC2");
    document.primitive()["attributes"]["TEXCOORD_0"] = json!(uvs);
    document.primitive()["material"] = json!(0);
    document.json["images"] = json!([{"uri": uri}]);
    document.json["textures"] = json!([{"source": 0}]);
    document.json["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    document
}

#[test]
fn a_missing_texture_is_a_warning() {
    let report = textured("gone.png").saved().json(&["convert", "in.gltf", "-o", "out.glb"]);
    assert_eq!(warning_codes(&report), ["missing-texture"]);
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("gone.png"));
}

#[test]
fn textures_are_found_in_any_case_and_folder_and_become_png() {
    for (uri, file, format) in [
        ("Maps%5CRed%20Cloth.TGA", "maps/red cloth.tga", ImageFormat::Tga),
        ("C:\\art\\red.bmp", "in.fbm/RED.bmp", ImageFormat::Bmp),
        ("red.psd", "elsewhere/red.png", ImageFormat::Png),
    ] {
        let scratch = textured(uri).saved();
        scratch.write(file, picture(format));
        scratch.succeeds(&["convert", "in.gltf", "--texture-dir", "elsewhere", "-o", "out.glb"]);
        let pixels =
            image::load_from_memory_with_format(&scratch.import("out.glb").images[0].bytes, ImageFormat::Png).unwrap();
        assert_eq!(pixels.to_rgb8().into_raw(), [255, 0, 0], "{uri}");
    }
}

#[test]
fn a_file_that_is_no_picture_is_not_embedded() {
    let scratch = textured("notes.txt").saved();
    scratch.write("notes.txt", "private words");
    assert_eq!(warning_codes(&scratch.json(&["convert", "in.gltf", "-o", "out.glb"])), ["unreadable-texture"]);
    assert!(scratch.import("out.glb").images.is_empty());
}

#[test]
fn extensions_cameras_lights_and_extras_survive() {
    let mut document = textured("red.png");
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
    let scratch = document.saved();
    scratch.write("red.png", picture(ImageFormat::Png));
    assert!(warning_codes(&scratch.json(&["convert", "in.gltf", "-o", "out.glb"])).is_empty());

    let out = json_of_glb(&scratch.read("out.glb"));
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
