use support::assert_mentions;

use super::*;

#[test]
fn a_failed_job_stops_no_other_and_keeps_its_last_outputs() {
    let scratch = project();
    scratch.write("sinew.toml", format!("{MANIFEST}formats = ['packed']"));
    rebuilt(&scratch);
    scratch.write("moves/amble.glb", "");
    scratch.write("moves/zip.glb", "PK\x03\x04");
    add_clip(&scratch, "moves/plod.glb", "plod", 0.2);

    let output = scratch.run(&["build"]);
    assert_eq!(output.status.code(), Some(1));
    let summary = [
        &format!("FAILED {AMBLE}: the file is empty"),
        "FAILED clip:hero:moves/zip.glb",
        "1 built, 2 up to date, 2 failed",
    ];
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &summary);
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["amble.glb", "export or copy it again", "ZIP archive"]);
    assert!(scratch.path("out/hero/plod.clip").exists() && scratch.path("out/hero/amble.clip").exists());
    assert_eq!(with_status(&report_of(&scratch, &["build"]), "failed").len(), 2);
}

#[test]
fn one_cause_is_explained_once() {
    let scratch = project();
    scratch.write("body.glb", "");
    let message = scratch.build_fails();
    assert_eq!(message.matches("error:").count(), 1);
    assert_mentions(&message, &["look:hero and 5 more"]);
}

#[test]
fn a_missed_limit_fails_every_build_without_the_work_being_done_again() {
    let scratch = project();
    scratch.write(
        "sinew.toml",
        format!("{MANIFEST}formats = ['packed']\nretarget.max-leg-error = 0.001\nfit-check.max-draw-calls = 1"),
    );
    scratch.build_fails();
    let output = scratch.run(&["build"]);
    assert_eq!(output.status.code(), Some(1));
    let text = String::from_utf8_lossy(&output.stdout);
    assert_mentions(
        &text,
        &["0 built", "`max-leg-error`", "`max-draw-calls`", &format!("FAILED {STROLL}"), "FAILED look:hero:red"],
    );
}

#[test]
fn two_clips_of_one_name_are_refused_until_they_are_told_apart() {
    let scratch = project();
    add_clip(&scratch, "moves/again.glb", "Amble", 0.2);
    for args in [["build"], ["jobs"], ["build"]] {
        let output = scratch.run(&args);
        assert_eq!(output.status.code(), Some(1));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["several jobs", AMBLE, "again.glb", "name ="]);
        assert!(scratch.list("out/hero").iter().all(|file| file.to_lowercase() != "amble.clip"));
    }
    let entry = "{ file = 'moves/a*.glb', name = '{folder}-{file}-{clip}' }";
    scratch.write("sinew.toml", MANIFEST.replace("\"moves/*.glb\"", entry));
    rebuilt(&scratch);
    assert!(scratch.path("out/hero/moves-again-Amble.clip").exists());
    assert_eq!(scratch.import("out/hero.glb").clips[1].name, "moves-amble-amble");
}

#[test]
fn a_second_clip_of_one_name_leaves_the_last_good_file() {
    let scratch = project();
    rebuilt(&scratch);
    let before = contents(&scratch.path("out/hero"));
    add_clip(&scratch, "moves/amble_v2.glb", "amble", 0.2);
    for has_cache in [true, true, false] {
        if !has_cache {
            std::fs::remove_dir_all(scratch.path("out/.sinew")).unwrap();
        }
        assert_mentions(&scratch.build_fails(), &["several jobs", "amble_v2.glb"]);
        assert!(contents(&scratch.path("out/hero")) == before);
    }
    std::fs::remove_file(scratch.path("moves/amble.glb")).unwrap();
    rebuilt(&scratch);
    assert_ne!(contents(&scratch.path("out/hero"))["amble.clip"], before["amble.clip"]);
}

#[test]
fn options_may_name_a_clip_of_any_file_but_not_one_of_none() {
    let scratch = project();
    let manifest = |keys: &str| scratch.write("sinew.toml", format!("{MANIFEST}formats = ['packed']\n{keys}"));
    manifest("edit = { clips = ['stroll'], rename = ['go'] }\npack.events = ['go=step@1f']\npack.plot = true");
    let report = scratch.json(&["build"]);
    let packed = scratch.list("out/hero");
    assert_eq!(packed.iter().filter(|file| file.ends_with(".clip")).collect::<Vec<_>>(), ["go.clip"]);
    assert!(packed.contains(&"size-against-error.svg".to_owned()));
    assert_eq!(report["jobs"][2]["details"]["packed"]["clips"][0]["events"], 1);

    manifest("pack.loops = ['strol']");
    assert_mentions(&scratch.build_fails(), &["did you mean `stroll`", "line 8"]);
    manifest("edit.rename = ['ambel=go']");
    assert_mentions(&scratch.build_fails(), &["did you mean `amble`", "line 8"]);
}

#[test]
fn a_mistake_that_only_a_model_can_show_still_gets_its_line() {
    let scratch = light_samples();
    scratch.write(
        "sinew.toml",
        "[characters.a]\nbody = 'body.glb'\noutfits = [{ file = 'jacket.glb', meshes = ['Jaket'] }]",
    );
    assert_mentions(&scratch.build_fails(), &["did you mean `Jacket`", "sinew.toml, line 3"]);
}

#[test]
fn mistakes_in_patterns_names_and_values_show_their_line_before_any_work() {
    let scratch = project();
    for (line, expected) in [
        ("clips = ['move/*.glb']", "did you mean `moves`"),
        ("clips = ['moves/*.fbx']", "`amble.glb`"),
        ("clips = ['moves/**.glb']", "between slashes"),
        ("clips = [{ file = 'moves/*', exclude = ['*.glb'] }]", "leaves them all out"),
        ("clips = [{ file = 'walk.glb', name = '{flie}' }]", "did you mean `file`"),
        ("clips = [{ file = 'walk.glb', retarget.map = 'walk.tolm' }]", "does not exist"),
        ("slots.top.any = 'tops/*.gltf'", "put a `*` in the name"),
        ("slots.top.'*' = 'body.*'", "would both be `body`"),
        ("pack.influences = 5", "4 or 8"),
        ("retarget.stride = 0", "from 0.1 to 10"),
        ("[characters.other]", "missing key `body`"),
    ] {
        scratch.write("bad.toml", format!("[characters.hero]\nbody = 'body.glb'\n{line}\n"));
        assert_mentions(&scratch.fails(&["build", "bad.toml"]), &["bad.toml", "line 3", expected]);
    }
    assert_mentions(&scratch.fails(&["build", "moves"]), &["sinew init"]);
    assert_eq!(scratch.run(&["build", "--memory", "4"]).status.code(), Some(2));
}

#[test]
fn a_bone_map_is_never_replaced_by_an_output() {
    let scratch = light_samples();
    scratch.write("out/a.gltf", "[bones]");
    scratch.write(
        "sinew.toml",
        "[characters.a]\nbody = 'body.glb'\noutfits = ['jacket.glb']\nfit.map = 'out/a.gltf'\nformats = ['gltf']",
    );
    assert_mentions(&scratch.build_fails(), &["would replace one of the inputs"]);
    let message = scratch.fails(&["rebind", "body.glb", "jacket.glb", "--map", "out/a.gltf", "-o", "out/a.gltf"]);
    assert_mentions(&message, &["would replace one of the inputs"]);
    assert_eq!(scratch.read("out/a.gltf"), b"[bones]");
}

#[test]
fn a_replacement_texture_is_held_to_the_limits() {
    let scratch = light_samples();
    scratch.write("print.png", png([1, 2, 3]));
    let outfit = "{ file = 'jacket.glb', textures.0 = 'print.png', import.limits = ['megapixels=0'] }";
    scratch.write("sinew.toml", format!("[characters.a]\nbody = 'body.glb'\noutfits = [{outfit}]"));
    assert_mentions(&scratch.build_fails(), &["`megapixels` limit", "print.png"]);
}

#[test]
fn the_way_out_is_a_key_and_not_a_flag() {
    let scratch = light_samples();
    scratch.write("sinew.toml", "import.limits = ['nodes=1']\n[characters.a]\nbody = 'body.glb'");
    assert_mentions(&scratch.build_fails(), &[r#"`import.limits = ["nodes=N"]`"#]);

    let material = r#""materials": [{"emissiveTexture": {"index": 0}}], "textures": [{"source": 0}]"#;
    let rest = r#""asset": {"version": "2.0"}, "nodes": [{}], "images": [{"uri": "gone.png"}]"#;
    scratch.write("bare.gltf", format!("{{{material}, {rest}}}"));
    scratch.write("sinew.toml", "[characters.a]\nbody = 'bare.gltf'\nformats = ['glb']");
    assert_mentions(scratch.json(&["build"])["warnings"][0]["help"].as_str().unwrap(), &["`import.texture-dirs`"]);
}
