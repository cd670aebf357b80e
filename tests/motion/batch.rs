use support::rigs::{ADULT, DWARF, Rig};
use support::{Scratch, assert_mentions, warning_codes};

/// The folder `moves` has the clips `mm_walk` and `mm_run` in one file and `mm_Walk` in another.
fn folder() -> Scratch {
    let (scratch, adult) = (Scratch::new(), Rig::human(ADULT));
    for (file, names) in
        [("moves/a.glb", &["mm_walk", "mm_run"][..]), ("moves/b.glb", &["mm_Walk"]), ("moves/c.glb", &[])]
    {
        let mut scene = adult.playing(&adult.walk());
        scene.clips = vec![scene.clips[0].clone(); names.len()];
        scene.clips.iter_mut().zip(names).for_each(|(clip, name)| clip.name = name.to_string());
        scratch.export(file, &scene);
    }
    scratch.write("moves/notes.txt", "not a clip");
    scratch.export("adult.glb", &adult.scene());
    scratch.export("dwarf.glb", &Rig::human(DWARF).scene());
    scratch
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn clip_names(scratch: &Scratch, file: &str) -> Vec<String> {
    scratch.import(file).clips.into_iter().map(|clip| clip.name).collect()
}

#[test]
fn a_folder_goes_onto_each_target_as_single_runs_would() {
    let scratch = folder();
    let line = "retarget moves --to adult.glb --to dwarf.glb -o out --replace mm_= --prefix {file}_ --suffix _v2";
    let report = scratch.json(&words(line));
    assert_eq!((report["pairs"].as_array().unwrap().len(), warning_codes(&report)), (4, vec!["no-clips"]));
    assert_eq!(scratch.list("out"), ["adult.glb", "dwarf.glb"]);
    assert_eq!(clip_names(&scratch, "out/dwarf.glb"), ["a_walk_v2", "a_run_v2", "b_Walk_v2"]);
    scratch.succeeds(&words("retarget moves/b.glb --to dwarf.glb -o one.glb"));
    assert_eq!(scratch.import("one.glb").clips[0].tracks, scratch.import("out/dwarf.glb").clips[2].tracks);
}

#[test]
fn split_clips_get_safe_file_names_and_no_meshes() {
    let scratch = folder();
    scratch.succeeds(&words("retarget moves/a.glb --to adult.glb --to dwarf.glb -o out --split --replace mm_=../"));
    assert_eq!(scratch.list("out/dwarf"), ["_run.glb", "_walk.glb"]);
    assert_eq!(clip_names(&scratch, "out/dwarf/_run.glb"), ["../run"]);
    assert!(scratch.import("out/dwarf/_run.glb").meshes.is_empty());
    scratch.succeeds(&words("retarget moves --mirror -o own --split --prefix {file}_ --format fbx"));
    assert_eq!(scratch.list("own"), ["a_mm_run.fbx", "a_mm_walk.fbx", "b_mm_Walk.fbx"]);
}

#[test]
fn a_collision_or_one_bad_target_writes_nothing() {
    let scratch = folder();
    scratch.export("other/Dwarf.glb", &Rig::fox(1.0).scene());
    let fails = |rest: &str| scratch.fails(&words(&format!("retarget moves --to dwarf.glb -o out {rest}")));
    assert_mentions(&fails("--replace W=w"), &["a.glb", "b.glb", "would both be `mm_walk`"]);
    assert_mentions(&fails("--split"), &["`mm_walk`", "`mm_Walk`", "would both go to"]);
    assert_mentions(&fails("--to other/Dwarf.glb"), &["would both go to `Dwarf.glb`"]);
    assert_mentions(&fails("--clip mm_rnu"), &["did you mean `mm_run`?"]);
    scratch.export("fox.glb", &Rig::fox(1.0).scene());
    assert_mentions(&fails("--to fox.glb"), &["fox.glb"]);
    assert_mentions(&scratch.fails(&words("retarget moves --to dwarf.glb --to adult.glb -o out.glb")), &["folder"]);
}

#[test]
fn one_clip_past_a_limit_fails_the_run_but_is_written() {
    let scratch = folder();
    let status = |line: &str| scratch.run(&words(&format!("retarget moves -o out {line}"))).status.code();
    assert_eq!(status("--to adult.glb --to dwarf.glb --max-leg-error 0.01"), Some(1));
    assert_eq!(scratch.list("out"), ["adult.glb", "dwarf.glb"]);
    assert_eq!(status("--to adult.glb --to dwarf.glb --max-leg-error 45"), Some(0));
    assert_eq!(status("--to adult.glb --translation-mode auto --max-leg-error 45"), Some(1));
}

#[test]
fn a_source_that_gives_no_clip_is_still_never_replaced() {
    let scratch = folder();
    for output in ["moves/b.glb", "moves/c.glb"] {
        let line = format!("retarget moves --clip mm_run --to dwarf.glb -o {output}");
        assert_mentions(&scratch.fails(&words(&line)), &["would replace"]);
    }
}

#[test]
fn a_warning_about_one_rig_names_that_rig_s_file() {
    let (scratch, dwarf) = (folder(), Rig::human(DWARF).bare());
    let kick = sinew::glam::DQuat::from_rotation_x(-1.2);
    let posed = dwarf.clone().bent("thigh_l", kick).bent("calf_l", kick.inverse());
    scratch.export("posed.glb", &posed.playing(&dwarf.walk()));
    for (files, which) in [("moves/b.glb --to posed.glb", "the target"), ("posed.glb --to adult.glb", "the source")] {
        let report = scratch.json(&words(&format!("retarget {files} -o out.glb")));
        let warning = report["warnings"].as_array().unwrap().iter().find(|it| it["code"] == "posed-rest").unwrap();
        assert_mentions(warning["message"].as_str().unwrap(), &[which]);
        assert_eq!(warning["file"], "posed.glb");
    }
}

#[test]
fn a_split_take_with_a_default_name_is_named_after_its_file() {
    let scratch = folder();
    let mut download = scratch.import("moves/b.glb");
    download.clips[0].name = "mixamo.com".into();
    scratch.export("Happy Walk.glb", &download);
    let cases = [
        ("--to adult.glb -o a", "a", "Happy Walk.fbx"),
        ("--mirror --clip mixamo.com -o b", "b", "Happy Walk.fbx"),
        ("--mirror --replace mixamo.com=stroll -o c", "c", "stroll.fbx"),
    ];
    for (flags, folder, file) in cases {
        scratch.succeeds(&[vec!["retarget", "Happy Walk.glb", "--split", "--format", "fbx"], words(flags)].concat());
        assert_eq!(scratch.list(folder), [file]);
    }
}

#[test]
fn clips_whose_files_would_differ_only_in_case_are_numbered() {
    let scratch = folder();
    let mut both = scratch.import("moves/a.glb");
    both.clips[1].name = "MM_Walk".into();
    scratch.export("both.glb", &both);
    assert_eq!(warning_codes(&scratch.json(&words("retarget both.glb --mirror --split -o split"))), ["clip-renamed"]);
    assert_eq!(scratch.list("split"), ["MM_Walk_2.glb", "mm_walk.glb"]);
    scratch.succeeds(&words("retarget both.glb --to adult.glb -o whole.glb"));
    assert_eq!(clip_names(&scratch, "whole.glb"), ["mm_walk", "MM_Walk"]);

    scratch.write("sinew.toml", "[characters.hero]\nbody = 'moves/a.glb'\nclips = ['moves/b.glb']");
    scratch.succeeds(&["build"]);
    assert_eq!(clip_names(&scratch, "out/hero.glb"), ["mm_Walk_2", "mm_walk", "mm_run"]);
    assert_eq!(scratch.list("out/hero"), ["Body.skin", "hero.rig", "mm_Walk_2.clip", "mm_run.clip", "mm_walk.clip"]);
}
