//! `sinew retarget`.

use sinew::glam::DQuat;
use support::Scratch;
use support::rigs::{ADULT, DWARF, Rig, position};

/// `moves.glb` has the clips `walk` and `wave`, and `dwarf.glb` has `wave` and `idle`.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    let (adult, dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    let nodding = [dwarf.clone(), dwarf.clone().bent("head", DQuat::from_rotation_x(0.2))];
    let files = [
        ("moves.glb", adult.playing(&adult.walk()), ["walk", "wave"]),
        ("dwarf.glb", dwarf.playing(&nodding), ["wave", "idle"]),
    ];
    for (file, mut scene, names) in files {
        scene.clips.push(scene.clips[0].clone());
        scene.clips.iter_mut().zip(names).for_each(|(clip, name)| clip.name = name.into());
        scratch.export(file, &scene);
    }
    scratch
}

fn clip_names(scratch: &Scratch) -> Vec<String> {
    scratch.import("out.glb").clips.into_iter().map(|clip| clip.name).collect()
}

#[test]
fn the_output_is_the_target_with_the_chosen_clips() {
    let scratch = folder();
    let report = scratch.json(&["retarget", "moves.glb", "--clip", "walk", "--to", "dwarf.glb", "-o", "out.glb"]);
    assert_eq!(clip_names(&scratch), ["walk", "wave", "idle"]);
    let out = scratch.import("out.glb");
    assert_eq!((out.meshes.len(), out.clips[0].duration), (1, 1.0));
    assert!(position(&out, 30, "pelvis").z > 0.4);
    let chest =
        report["pairs"][0]["bones"].as_array().unwrap().iter().find(|bone| bone["source"] == "spine_03").unwrap();
    assert_eq!((&chest["target"], &chest["rule"]), (&"spine_05".into(), &"role-from-name".into()));
}

#[test]
fn a_new_clip_replaces_its_namesake_with_a_warning() {
    let scratch = folder();
    let report = scratch.json(&["retarget", "moves.glb", "--to", "dwarf.glb", "-o", "out.glb"]);
    assert_eq!(clip_names(&scratch), ["walk", "wave", "idle"]);
    assert!(report["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == "clip-replaced"));
}

#[test]
fn mistakes_are_explained_and_leave_nothing_behind() {
    let scratch = folder();
    scratch.export("fox.glb", &Rig::fox(1.0).scene());
    let fails =
        |source, clip, target, out| scratch.fails(&["retarget", source, "--clip", clip, "--to", target, "-o", out]);
    assert!(fails("moves.glb", "wlak", "dwarf.glb", "out.glb").contains("did you mean `walk`?"));
    assert!(fails("fox.glb", "walk", "dwarf.glb", "out.glb").contains("no clips"));
    assert!(fails("moves.glb", "walk", "fox.glb", "out.glb").contains("the target is not a humanoid"));
    let before = scratch.read("dwarf.glb");
    fails("moves.glb", "walk", "dwarf.glb", "dwarf.glb");
    assert_eq!(scratch.read("dwarf.glb"), before);
}
