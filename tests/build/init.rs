use serde_json::json;
use support::{Scratch, assert_mentions, warning_codes};

use super::*;

fn assets() -> Scratch {
    let scratch = light_samples();
    scratch.export("walk.fbx", &scratch.import("walk.glb"));
    scratch
}

#[test]
fn the_samples_become_a_dressed_character_that_walks() {
    let scratch = assets();
    std::fs::rename(scratch.path("walk.glb"), scratch.path("walk.GLB")).unwrap();
    let report = scratch.json(&["init"]);
    let expected =
        json!({"name": "body", "body": "body.glb", "parts": ["jacket.glb", "trousers.fbx"], "clips": ["walk.GLB"]});
    assert_eq!(report["characters"], json!([expected]));
    assert_eq!(warning_codes(&report), ["file-left-out"; 2]);
    rebuilt(&scratch);
    let hero = scratch.import("out/body.glb");
    assert_eq!((hero.mesh_instances().count(), hero.clips.len()), (3, 1));

    let text = String::from_utf8(scratch.read("sinew.toml")).unwrap();
    assert_mentions(&scratch.fails(&["init"]), &["there is a manifest already"]);
    assert_eq!(scratch.read("sinew.toml"), text.as_bytes());
    // Every option that it suggests is one.
    let uncommented = text.lines().map(|line| if line.contains(" = ") { line.trim_start_matches("# ") } else { line });
    scratch.write("sinew.toml", uncommented.collect::<Vec<_>>().join("\n"));
    assert_mentions(&scratch.succeeds(&["jobs"]), &["Merged.skin"]);
}

#[test]
fn rival_parts_get_slots_namesake_clips_get_names_and_odd_files_get_a_word() {
    let scratch = assets();
    add_top(&scratch, "it's \"red\"".replace('"', if cfg!(windows) { "" } else { "\"" }).as_str(), [255, 0, 0]);
    ["a", "b", "c"].iter().for_each(|file| add_clip(&scratch, &format!("my moves [2]/{file}.glb"), "walk", 0.1));
    let mut posed = scratch.import("body.glb");
    posed.clips =
        sinew::retarget::retarget(&scratch.import("walk.glb"), &posed, &Default::default()).unwrap().value.clips;
    scratch.export("a body with a clip.glb", &posed);
    scratch.write("broken.fbx", "not a model");

    let report = scratch.json(&["init"]);
    assert_eq!(report["characters"].as_array().unwrap().len(), 1);
    let text = String::from_utf8(scratch.read("sinew.toml")).unwrap();
    assert_mentions(
        &text,
        &["slots.torso]", "slots.legs]", "my moves [2]/*.glb", "{file}_{clip}", "broken.fbx, because"],
    );
    rebuilt(&scratch);
    let look = scratch.import("out/body.first.glb");
    assert_eq!((look.mesh_instances().count(), look.clips.len()), (3, 5));
}

#[test]
fn a_legless_model_with_its_own_skeleton_and_clips_is_a_character() {
    let scratch = assets();
    let mut ghost = scratch.import("jacket.glb");
    ghost.nodes.iter_mut().for_each(|node| node.name.insert_str(0, "ghost_"));
    for name in ["hover", "drift", "fade"] {
        let mut clip = sinew::model::Clip::new(name, 30.0, 0.0, 0.0);
        clip.tracks.push(sinew::model::Track::linear(0, sinew::model::Property::Scale, [0.0].into(), vec![1.0; 3]));
        ghost.clips.push(clip);
    }
    scratch.export("ghost.glb", &ghost);
    let characters = &scratch.json(&["init"])["characters"];
    assert_eq!(characters[0]["parts"], json!(["jacket.glb", "trousers.fbx"]));
    assert_eq!(characters[1]["body"], "ghost.glb");
}

#[test]
fn a_folder_with_no_body_gets_no_manifest() {
    let scratch = Scratch::new();
    assert_mentions(&scratch.fails(&["init"]), &["no FBX, glTF or VRM"]);
    add_clip(&scratch, "walk.glb", "walk", 0.1);
    assert_mentions(&scratch.fails(&["init"]), &["to be a body", "skinned mesh"]);
    assert_mentions(&scratch.fails(&["init", "walk.glb"]), &["not a folder"]);
}

fn draft(scratch: &Scratch) -> String {
    scratch.succeeds(&["init"]);
    String::from_utf8(scratch.read("sinew.toml")).unwrap()
}

/// One of the samples, with its mesh under another name.
fn renamed(sample: &str, name: &str) -> Scene {
    let mut scene = sample_scene(sample);
    let node = scene.mesh_instances().next().unwrap().0;
    name.clone_into(&mut scene.nodes[node].name);
    scene
}

fn meshes_of(scene: &Scene) -> Vec<&str> {
    scene.mesh_instances().map(|(node, ..)| &*scene.nodes[node].name).collect()
}

#[test]
fn the_alternatives_in_one_file_get_slots_and_layers() {
    let (scratch, mut all) = (Scratch::new(), sample_scene("body.glb"));
    let parts = [
        ("jacket.glb", "Shirt_1"),
        ("jacket.glb", "Shirt_2"),
        ("trousers.fbx", "Pants_1"),
        ("trousers.fbx", "Pants_2"),
    ];
    let parts = parts.map(|(sample, name)| renamed(sample, name));
    let _ = sinew::fitting::dress(&mut all, &parts, &vec![Default::default(); parts.len()]).unwrap();
    scratch.export("hero.glb", &all);
    assert_mentions(&draft(&scratch), &[r#"meshes = ["Body"]"#, "slots.legs]\nlayer = 1", "slots.torso]\nlayer = 2"]);
    rebuilt(&scratch);
    assert_eq!(meshes_of(&scratch.import("out/hero.first.glb")), ["Body", "Pants_1", "Shirt_1"]);
    assert_eq!(meshes_of(&scratch.import("out/hero.second.glb")), ["Body", "Pants_2", "Shirt_2"]);
}

#[test]
fn nameless_parts_go_by_what_they_cover_and_share_a_pattern_and_a_folder_of_textures() {
    let scratch = Scratch::new();
    scratch.export("models/hero.glb", &sample_scene("body.glb"));
    for number in 1..=4 {
        scratch.export(&format!("models/things/a_{number}.glb"), &renamed("jacket.glb", "a"));
        scratch.export(&format!("models/things/b_{number}.gltf"), &{
            let mut scene = renamed("trousers.fbx", "b");
            let primitive = &mut scene.meshes[0].primitives[0];
            primitive.uv_sets = vec![vec![Default::default(); primitive.positions.len()]];
            let material = &mut scene.materials[primitive.material.unwrap()];
            material.name = "cloth".into();
            material.base_color_texture = Some(Texture::new(scene.images.len()));
            scene.images.push(Image::new("weave", png([9, 9, 9])).unwrap());
            scene
        });
        let image = format!("b_{number}_weave.png");
        scratch.write(&format!("art/maps/{image}"), scratch.read(&format!("models/things/{image}")));
        remove(&scratch, &format!("models/things/{image}"));
    }
    let text = draft(&scratch);
    let slot = |name: &str| text.split(&format!("slots.{name}]")).nth(1).unwrap().split("\n\n").next().unwrap();
    assert_mentions(slot("torso"), &[r#""*" = "models/things/*.glb""#]);
    assert_mentions(slot("legs"), &[r#""*" = "models/things/*.gltf""#]);
    assert_mentions(&text, &[r#"import.texture-dirs = ["art/maps"]"#]);
}

#[test]
fn garments_with_no_body_are_one_character_and_not_several() {
    let scratch = Scratch::new();
    for (sample, name) in [("jacket.glb", "Torso_A"), ("jacket.glb", "Torso_B"), ("trousers.fbx", "Legs_A")] {
        let mut part = sample_scene("body.glb");
        let _ = sinew::fitting::dress(&mut part, &[renamed(sample, name)], &[Default::default()]).unwrap();
        let body = part.node_named("Body").unwrap();
        (part.nodes[body].mesh, part.nodes[body].skin) = (None, None);
        scratch.export(&format!("knights/{name}.glb"), &part);
    }
    assert_mentions(&draft(&scratch), &["[characters.knights]", "meshes = []"]);
    rebuilt(&scratch);
    assert_eq!(meshes_of(&scratch.import("out/knights.first.glb")), ["Legs_A", "Torso_A"]);
}
