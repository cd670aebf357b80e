use sinew::Scene;
use support::{Scratch, sample_scene};

const NAMES: [&str; 8] =
    ["../../up", "..\\up", "/root", "CON", "nul.txt", "Walk", "wALK", "</script>\"\u{1b}[31m\u{202e}\n-> x;"];

fn named_badly() -> Scene {
    let mut scene = sample_scene("body.glb");
    let walk = sample_scene("walk.glb");
    let clip = sinew::retarget::retarget(&walk, &scene, &Default::default()).unwrap().value.clips.remove(0);
    for (name, node) in NAMES.into_iter().zip(scene.nodes.iter_mut().rev()) {
        node.name = name.into();
        scene.clips.push(clip.clone());
        scene.clips.last_mut().unwrap().name = name.into();
    }
    scene.meshes.iter_mut().zip(NAMES).for_each(|(mesh, name)| mesh.name = name.into());
    scene.images.iter_mut().zip(NAMES).for_each(|(image, name)| image.name = name.into());
    scene.materials.iter_mut().zip(NAMES.iter().rev()).for_each(|(material, &name)| material.name = name.into());
    scene
}

#[test]
fn names_from_a_file_make_plain_distinct_file_names_inside_the_output_folder() {
    let scratch = Scratch::new();
    scratch.export("in.glb", &named_badly());
    let split = ["retarget", "in.glb", "--root-motion", "in-place", "--split", "-o", "a/b/split"];
    assert!(scratch.fails(&[&split[..], &["--replace", "wALK=WALk"]].concat()).contains("would both go to"));
    let commands: [&[&str]; 5] = [
        &["pack", "in.glb", "-o", "a/b/pack"],
        &["convert", "in.glb", "-o", "a/b/gltf/out.gltf"],
        &["convert", "in.glb", "-o", "a/b/bvh/out.bvh"],
        &["convert", "in.glb", "-o", "a/b/baked/out.skeleton_anim"],
        &[&split[..], &["--replace", "wALK=stroll"]].concat(),
    ];
    commands.into_iter().for_each(|command| drop(scratch.succeeds(command)));
    assert_eq!((scratch.list(""), scratch.list("a")), (vec!["a".into(), "in.glb".into()], vec!["b".into()]));
    assert_eq!(scratch.list("a/b"), ["baked", "bvh", "gltf", "pack", "split"]);
    for folder in scratch.list("a/b") {
        let mut names: Vec<_> = scratch.list(&format!("a/b/{folder}")).iter().map(|it| it.to_lowercase()).collect();
        names.sort();
        assert!(names.len() > if folder == "gltf" { 1 } else { NAMES.len() - 1 }, "{names:?}");
        assert!(names.is_sorted_by(|a, b| a < b), "{names:?}");
        for name in names {
            let is_device = ["con", "nul"].contains(&name.split('.').next().unwrap());
            assert!(!is_device && !name.contains(['<', '>', '"', '\\', '\n', '\u{1b}', '\u{202e}']), "{name:?}");
        }
    }
}

#[test]
fn names_from_a_file_cannot_steer_a_terminal() {
    let scratch = Scratch::with_samples();
    scratch.export("in.glb", &named_badly());
    let commands: [&[&str]; 10] = [
        &["skeleton", "in.glb"],
        &["skeleton", "in.glb", "--format", "dot"],
        &["inspect", "in.glb"],
        &["check", "in.glb"],
        &["diff", "in.glb", "body.glb"],
        &["fits", "body.glb", "in.glb"],
        &["pack", "in.glb", "-o", "packed"],
        &["pack", "in.glb", "--clip", "absent", "-o", "packed"],
        &["rebind", "body.glb", "in.glb", "-o", "out.glb"],
        &["retarget", "in.glb", "--to", "body.glb", "-o", "out.glb"],
    ];
    for command in commands {
        let output = scratch.run(command);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() <= Some(1), "{command:?}: {text}");
        assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains("\n-> x;"), "{command:?}: {text}");
    }
}

#[test]
fn repeats_of_a_name_are_numbered_round_the_names_that_are_taken() {
    let (scratch, mut scene) = (Scratch::new(), sample_scene("walk.glb"));
    let walk = scene.clips.remove(0);
    for name in ["a", "A_3", "a", "a", "a_2"] {
        scene.clips.push(walk.clone());
        scene.clips.last_mut().unwrap().name = name.into();
    }
    scratch.export("in.glb", &scene);
    scratch.succeeds(&["pack", "in.glb", "--error", "1cm", "-o", "out"]);
    assert_eq!(scratch.list("out"), ["A_3.clip", "a.clip", "a_2.clip", "a_2_2.clip", "a_4.clip", "in.rig"]);
}
