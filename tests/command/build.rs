use support::{Scratch, as_saved, assert_mentions, largest_gap, position_of, vertices_of, warning_codes};

#[test]
fn the_sample_manifest_makes_a_dressed_character_that_walks() {
    let scratch = Scratch::with_samples();
    assert!(warning_codes(&scratch.json(&["build"])).is_empty());
    let hero = scratch.import("out/hero.glb");
    let walk = &hero.clips[0];
    let [start, end] = [walk.start, walk.end()].map(|time| position_of(&hero, "pelvis", &hero.pose_at(walk, time)));
    assert!(end.z - start.z > 0.8 && (end.y - start.y).abs() < 0.01, "from {start} to {end}");
    let floor =
        vertices_of(&hero, "Trousers", &hero.rest_pose()).iter().map(|vertex| vertex.y).fold(f64::MAX, f64::min);
    for time in walk.frame_times() {
        let sole = vertices_of(&hero, "Trousers", &hero.pose_at(walk, time))
            .iter()
            .map(|vertex| vertex.y)
            .fold(f64::MAX, f64::min);
        assert!((sole - floor).abs() < 0.02, "the lower boot is at {sole} m after {time} s");
    }

    let packed =
        ["hero.rig", "Body.skin", "Jacket.skin", "Trousers.skin", "walk.clip"].map(|name| format!("out/hero/{name}"));
    scratch.succeeds(&[&["convert", "-o", "unpacked.glb"], &packed.each_ref().map(String::as_str)[..]].concat());
    let unpacked = scratch.import("unpacked.glb");
    let [ours, theirs] = [&hero, &unpacked].map(|scene| {
        ["hand_l", "ball_r", "hood"].map(|bone| position_of(scene, bone, &scene.pose_at(&scene.clips[0], 0.5)))
    });
    assert!(largest_gap(&ours, &theirs) <= 1e-4);
}

#[test]
fn a_manifest_saved_on_windows_builds_the_same_bytes_from_any_folder() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["build"]);
    let text = String::from_utf8(scratch.read("sinew.toml")).unwrap();
    let text = ["body.fbx", "jacket.glb", "trousers.fbx", "walk.fbx"]
        .iter()
        .fold(text, |text, file| text.replace(&format!("\"{file}\""), &format!("'..\\{file}'")));
    let [_, _, utf16, _] = as_saved(&text);
    scratch.write("my project/sinew.toml", utf16);
    scratch.succeeds(&["build", "my project"]);
    for file in ["hero.glb", "hero/hero.rig", "hero/Jacket.skin", "hero/walk.clip"] {
        assert!(
            scratch.read(&format!("out/{file}")) == scratch.read(&format!("my project/out/{file}")),
            "{file} differs"
        );
    }
}

#[test]
fn inner_options_override_outer_ones_and_names_stay_in_the_output_folder() {
    let scratch = Scratch::with_samples();
    scratch.write(
        "two.toml",
        r#"import.scale = 2
        [characters."../giant"]
        body = "body.glb"
        formats = ["glb"]
        [characters."v1.5"]
        body = { file = "body.glb", import = { scale = 0.5 } }
        clips = [{ file = "walk.glb", edit = { rename = ["amble"], trim = "..15f" } }]
        formats = ["gltf"]"#,
    );
    scratch.succeeds(&["build", "two.toml", "-o", "made"]);
    let [giant, small] = ["made/_giant.glb", "made/v1.5.gltf"].map(|file| scratch.import(file));
    let [tall, short] = [&giant, &small].map(|scene| position_of(scene, "head", &scene.rest_pose()).y);
    assert!((tall / short - 4.0).abs() < 1e-5);
    assert_eq!((small.clips[0].name.as_str(), small.clips[0].duration), ("amble", 0.5));
}

#[test]
fn a_motion_table_reaches_the_clips() {
    let scratch = Scratch::with_samples();
    scratch.write(
        "sinew.toml",
        "motion.root-motion = 'in-place'\n[characters.hero]\nformats = ['glb']\nbody = 'body.glb'\nclips = ['walk.glb']",
    );
    scratch.succeeds(&["build"]);
    let hero = scratch.import("out/hero.glb");
    let [start, end] =
        [0.0, hero.clips[0].end()].map(|time| position_of(&hero, "pelvis", &hero.pose_at(&hero.clips[0], time)));
    assert!(start.distance(end) < 0.01);
}

#[test]
fn a_missed_retargeting_limit_fails_the_build() {
    let scratch = Scratch::with_samples();
    scratch.write(
        "sinew.toml",
        "retarget.max-leg-error = 0.001\n[characters.hero]\nformats = ['glb']\nbody = 'body.glb'\nclips = ['walk.glb']",
    );
    assert_eq!(scratch.run(&["build"]).status.code(), Some(1));
    assert!(scratch.path("out/hero.glb").exists());
}

#[test]
fn mistakes_show_their_line_and_a_way_out() {
    let scratch = Scratch::with_samples();
    for (line, expected) in [
        (r#"outfit = ["jacket.glb"]"#, "did you mean `outfits`"),
        (r#"outfits = "jacket.glb""#, "square brackets"),
        (r#"outfits = ["jaket.glb"]"#, "did you mean `jacket.glb`"),
        (r#"outfits = [{ import = {} }]"#, "missing key `file`"),
        (r#"clips = ["moves\walk.fbx"]"#, "backslash"),
        (r#"clips = [“walk.fbx”]"#, "straight quotes"),
        ("merge\u{a0}= true", "no-break space"),
        (r#"formats = ["gbl"]"#, "`glb`"),
        (r#"pack.eror = "1mm""#, "did you mean `error`"),
        (r#"pack.error = 0.1"#, "its unit"),
    ] {
        scratch.write("bad.toml", format!("[characters.hero]\nbody = \"body.glb\"\n{line}\n"));
        assert_mentions(&scratch.fails(&["build", "bad.toml"]), &["bad.toml", "line 3", expected]);
    }
}

#[test]
fn a_bad_input_fails_the_build_and_is_named() {
    let scratch = Scratch::with_samples();
    scratch.write("walk.fbx", "");
    assert_mentions(&scratch.build_fails(), &["walk.fbx", "empty"]);
}

#[test]
fn parts_keep_their_nodes_and_user_data_when_passes_renumber_them() {
    let scratch = Scratch::with_samples();
    let mut body = scratch.import("body.glb");
    for node in &mut body.nodes {
        node.extras = Some(serde_json::json!({"was": node.name}));
    }
    scratch.export("body.glb", &body);
    scratch.write(
        "sinew.toml",
        "[characters.hero]\nformats = ['glb']\nbody = 'body.glb'\nclips = ['walk.glb']\n\
         motion = { root-motion = 'extract', virtual-bones = ['ik=pelvis,hand_l'] }\nedit.remove-unused-joints = true\n\
         slots = { top.jacket = 'jacket.glb', legs.long = 'trousers.fbx' }\n\
         looks = { upper.top = 'jacket', lower.legs = 'long' }",
    );
    scratch.succeeds(&["build"]);
    for (file, meshes) in
        [("hero", &["Body"][..]), ("hero.upper", &["Body", "Jacket"]), ("hero.lower", &["Body", "Trousers"])]
    {
        let look = scratch.import(&format!("out/{file}.glb"));
        assert_eq!(look.mesh_instances().map(|(node, ..)| &look.nodes[node].name).collect::<Vec<_>>(), meshes);
        assert_eq!(look.node_named("hood").is_some(), meshes.contains(&"Jacket"), "{file}");
        for node in &look.nodes {
            let original = body.node_named(&node.name).and_then(|id| body.nodes[id].extras.as_ref());
            assert_eq!(node.extras.as_ref(), original, "{}", node.name);
        }
    }
}

#[test]
fn a_packed_clip_is_the_same_after_other_clip_jobs_have_used_the_body() {
    let scratch = Scratch::with_samples();
    let build = |keys: &str, clips: &[&str]| {
        let entries = clips.iter().map(|name| format!("{{ file = 'walk.glb', name = '{name}', edit.trim = '..4f' }},"));
        let clips: String = entries.collect();
        let character = "body = 'body.glb'\nslots.top.jacket = 'jacket.glb'\nformats = ['packed']";
        scratch.write("sinew.toml", format!("[characters.hero]\n{character}\n{keys}\nclips = [{clips}]"));
        let report = scratch.json(&["build", "-j", "1", "--force"]);
        let edits = report["jobs"].as_array().unwrap().last().unwrap()["details"]["edits"].clone();
        (scratch.read("out/hero/last.clip"), edits)
    };
    // The first leaves the meshes as they are, and the second changes them.
    for keys in ["motion.root-motion = 'extract'", "edit.max-influences = 1"] {
        assert!(build(keys, &["last"]) == build(keys, &["first", "second", "last"]), "{keys}");
    }
}
