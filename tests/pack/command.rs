//! `sinew pack` as users type it.

use support::Scratch;
use support::packing::*;

fn scratch_with_hero() -> Scratch {
    let (scratch, mut scene) = (Scratch::new(), character());
    scene.clips.push(clip("../Idle|2", vec![sway(6, &frames(5))]));
    scratch.export("hero.glb", &scene);
    scratch
}

#[test]
fn it_writes_safely_named_files_that_convert_reads_back() {
    let scratch = scratch_with_hero();
    let report = scratch.json(&["pack", "hero.glb", "-o", "out"]);
    let texture = report["textures"][0]["file"].as_str().unwrap();
    assert_eq!(scratch.list("out"), ["Body.skin", "Sword.skin", "Wave.clip", "_Idle_2.clip", texture, "hero.rig"]);
    assert_eq!(report["clips"][0]["bytes"], scratch.read("out/Wave.clip").len());

    scratch.succeeds(&["convert", "out/_Idle_2.clip", "out/hero.rig", "out/Body.skin", "-o", "back.glb"]);
    let back = scratch.import("back.glb");
    assert_eq!((&*back.clips[0].name, back.meshes.len(), back.images.len()), ("../Idle|2", 1, 1));
}

#[test]
fn the_rig_is_the_same_whichever_clip_is_packed() {
    let scratch = scratch_with_hero();
    scratch.succeeds(&["pack", "hero.glb", "-o", "all"]);
    scratch.succeeds(&["pack", "hero.glb", "--clip", "../Idle|2", "-o", "one"]);
    scratch.succeeds(&["pack", "hero.glb", "--rig", "one/hero.rig", "-o", "more"]);
    assert_eq!(scratch.read("one/hero.rig"), scratch.read("all/hero.rig"));
    assert_eq!(scratch.read("more/Wave.clip"), scratch.read("all/Wave.clip"));
    assert!(!scratch.path("one/Wave.clip").exists() && !scratch.path("more/hero.rig").exists());
}

#[test]
fn mistakes_are_named_and_leave_nothing() {
    let scratch = scratch_with_hero();
    scratch.succeeds(&["pack", "hero.glb", "-o", "out"]);
    scratch.succeeds(&["pack", "hero.glb", "--scale", "2", "-o", "big"]);
    scratch.write("cut.clip", &scratch.read("out/Wave.clip")[..100]);
    for (words, expected) in [
        (&["pack", "hero.glb", "--clip", "wav", "-o", "new"][..], ["did you mean `Wave`?", "hero.glb"]),
        (&["pack", "hero.glb", "--error", "-1mm", "-o", "new"], ["`error` must be", "0.1mm"]),
        (&["convert", "out/Wave.clip", "-o", "new.glb"], ["without their rig", "Wave.clip"]),
        (&["convert", "out/hero.rig", "cut.clip", "-o", "new.glb"], ["truncated", "cut.clip"]),
        (&["convert", "big/hero.rig", "out/Wave.clip", "-o", "new.glb"], ["another rig", "Wave.clip"]),
    ] {
        let message = scratch.fails(words);
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_buffer_of_the_input_is_never_replaced() {
    let scratch = Scratch::new();
    scratch.export("hero.gltf", &character());
    std::fs::rename(scratch.path("hero.bin"), scratch.path("hero.rig")).unwrap();
    scratch.write("hero.gltf", String::from_utf8(scratch.read("hero.gltf")).unwrap().replace("hero.bin", "hero.rig"));
    assert!(scratch.fails(&["pack", "hero.gltf", "-o", "."]).contains("would replace"));
}
