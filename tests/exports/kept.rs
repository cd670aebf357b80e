//! What glTF and FBX hold besides bones and skins comes through a conversion.

use serde_json::json;
use sinew::glam::{DVec3, Vec3};
use sinew::import::MemoryFiles;
use sinew::model::Material;
use support::document::{Document, codes_of, glb_of, json_of_glb};
use support::flags::{flag, rigid, square, trs};
use support::{Scratch, assert_mentions, warning_codes};

fn rewritten(document: &Document) -> serde_json::Value {
    json_of_glb(&glb_of(&document.import(&MemoryFiles::default()).unwrap().value).value)
}

#[test]
fn primitives_that_share_a_vertex_buffer_do_not_each_get_all_of_it() {
    let mut document = Document::triangle();
    let positions = document.floats(&Vec::from_iter((0..9000).map(|n| (n * n % 101) as f32)), "VEC3");
    let primitives = (0..100_u16).map(|n| {
        json!({"attributes": {"POSITION": positions}, "indices": document.accessor(&[3 * n, 3 * n + 1, 3 * n + 2], 5123, "SCALAR")})
    });
    document.json["meshes"][0]["primitives"] = primitives.collect();
    assert!(rewritten(&document)["buffers"][0]["byteLength"].as_u64().unwrap() < 2 * document.bytes.len() as u64);
}

#[test]
fn a_skin_names_the_lowest_node_above_all_its_joints() {
    let mut scene = flag();
    assert_eq!(json_of_glb(&glb_of(&scene).value)["skins"][0]["skeleton"], 1);
    scene.nodes[2].parent = None;
    let out = json_of_glb(&glb_of(&scene).value);
    assert_eq!(out["nodes"][out["skins"][0]["skeleton"].as_u64().unwrap() as usize]["children"], json!([1, 2]));
}

#[test]
fn a_node_in_no_scene_stays_unseen() {
    let mut document = Document::triangle();
    document.push("nodes", json!({"name": "spare", "mesh": 0}));
    document.json["scenes"] = json!([{"nodes": [0]}]);
    let read = document.import(&MemoryFiles::default()).unwrap();
    assert_eq!((read.value.mesh_instances().count(), codes_of(&read)), (1, vec!["node-in-no-scene"]));
}

#[test]
fn variants_are_kept_and_an_unknown_extension_is_warned_of() {
    let mut document = Document::triangle();
    let mappings = json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    document.json["materials"] = json!([{"name": "plain"}, {"name": "gold"}]);
    document.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "rich"}]}});
    (document.primitive()["material"], document.primitive()["extensions"]) = (0.into(), mappings.clone());
    document.json["nodes"][0]["extensions"] = json!({"ACME_physics": {"mass": 2}});
    document.json["extensionsUsed"] = json!(["KHR_materials_variants", "ACME_physics"]);
    let out = rewritten(&document);
    assert_eq!(
        (&out["meshes"][0]["primitives"][0]["extensions"], &out["extensions"]),
        (&mappings, &document.json["extensions"])
    );
    assert_eq!(codes_of(&document.import(&MemoryFiles::default()).unwrap()), ["dropped-extension"]);
}

#[test]
fn visibility_levels_of_detail_and_emission_come_through_both_formats() {
    let mut scene = rigid(vec![square(0.0)]);
    scene.materials.push(Material::default());
    scene.materials[0].set_emission(DVec3::new(4.0, 1.0, 0.0));
    scene.meshes[0].primitives[0].material = Some(0);
    let shown = scene.nodes[0].clone();
    scene.nodes[0].is_hidden = true;
    scene.nodes.push(sinew::model::Node::new("levels", None, trs(Vec3::X, Default::default(), Vec3::ONE)));
    for (name, level) in [("near", 0), ("far", 1)] {
        let mut node = shown.clone();
        (node.name, node.parent, node.detail_level) = (name.to_owned(), Some(1), Some(level));
        scene.nodes.push(node);
    }
    let nodes = json_of_glb(&glb_of(&scene).value)["nodes"].take();
    assert_eq!((&nodes[4]["children"], &nodes[4]["translation"]), (&json!([3]), &json!([1.0, 0.0, 0.0])));
    let scratch = Scratch::new();
    for file in ["out.glb", "out.fbx"] {
        scratch.export(file, &scene);
        let read = scratch.import(file);
        assert_eq!(read.nodes.len(), scene.nodes.len());
        let of = |name| &read.nodes[read.node_named(name).unwrap()];
        assert_eq!(
            (of("panel").is_hidden, of("near").detail_level, of("far").detail_level),
            (true, Some(0), Some(1)),
            "{file}"
        );
        let emission = read.materials[0].emissive.as_dvec3() * read.materials[0].emissive_strength();
        assert!(emission.abs_diff_eq(DVec3::new(4.0, 1.0, 0.0), 1e-4), "{file}: {emission}");
    }
}

#[test]
fn a_blend_shape_without_normals_gets_those_of_its_surface() {
    let (scratch, mut scene) = (Scratch::new(), flag());
    let cloth = &mut scene.meshes[0].primitives[0];
    // The right edge rises by its distance from the left, which tilts the square by 45°.
    (cloth.normals, cloth.morph_deltas[1].positions) = (vec![Vec3::Z; 4], vec![Vec3::Z; 2]);
    scratch.export("in.fbx", &scene);
    let read = scratch.import("in.fbx");
    let changes = &read.meshes[0].primitives[0].morph_deltas[1].normals;
    let tilted = Vec3::new(-1.0, 0.0, 1.0).normalize();
    assert!(
        changes.len() == 4 && changes.iter().all(|it| (Vec3::Z + it).normalize().abs_diff_eq(tilted, 1e-5)),
        "{changes:?}"
    );
}

#[test]
fn names_in_another_encoding_are_read_when_it_is_given() {
    let scratch = Scratch::new();
    let rest = "\n{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n}\nMOTION\nFrames: 1\nFrame Time: 0.04\n0\n";
    scratch.write("in.bvh", [b"HIERARCHY\nROOT \x8d\x98", rest.as_bytes()].concat());
    assert!(warning_codes(&scratch.json(&["convert", "in.bvh", "-o", "out.glb"])).contains(&"unknown-encoding"));
    scratch.succeeds(&["convert", "in.bvh", "--encoding", "shift_jis", "-o", "out.glb"]);
    assert_eq!(scratch.import("out.glb").nodes[0].name, "腰");
    assert_mentions(&scratch.fails(&["convert", "in.bvh", "--encoding", "klingon", "-o", "other.glb"]), &["shift_jis"]);
}

#[test]
fn a_merge_does_not_show_what_was_hidden() {
    let (mut scene, mut options) = (rigid(vec![square(0.0)]), sinew::wardrobe::MergeOptions::default());
    scene.nodes = vec![scene.nodes[0].clone(); 3];
    (scene.nodes[1].is_hidden, scene.nodes[2].detail_level, scene.variants) = (true, Some(1), vec!["rich".to_owned()]);
    options.merge = true;
    let merged = sinew::wardrobe::merge(&mut scene, &options).unwrap();
    assert_eq!(
        (scene.meshes[0].triangle_count(), codes_of(&merged)),
        (2, vec!["unmerged-meshes", "unmerged-variants"])
    );
}

#[test]
fn an_outfit_s_lower_level_of_detail_is_not_worn_over_its_finest() {
    let (mut body, mut jacket) = (support::sample_scene("body.glb"), support::sample_scene("jacket.glb"));
    let finest = jacket.mesh_instances().next().unwrap().0;
    let mut far = jacket.nodes[finest].clone();
    (far.name, far.detail_level) = ("far".to_owned(), Some(1));
    jacket.nodes.push(far);
    assert_eq!(codes_of(&sinew::rebind::rebind(&mut body, &[jacket]).unwrap()), ["detail-levels-hidden"]);
    assert_eq!(Vec::from_iter(body.nodes.iter().filter(|it| it.is_hidden).map(|it| &it.name)), ["far"]);
}

#[test]
fn a_file_in_the_way_of_a_new_outputs_buffer_is_kept() {
    let scratch = Scratch::new();
    scratch.export("in.glb", &flag());
    scratch.write("coat.bin", "mine");
    scratch.write("coat.bin.1.bak", "also mine");
    assert_eq!(warning_codes(&scratch.json(&["convert", "in.glb", "-o", "coat.gltf"])), ["replaced-file"]);
    assert!(scratch.read("coat.bin.2.bak") == b"mine" && scratch.read("coat.bin.1.bak") == b"also mine");
    assert!(warning_codes(&scratch.json(&["convert", "in.glb", "--scale", "2", "-o", "coat.gltf"])).is_empty());
}
