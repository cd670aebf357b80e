use sinew::model::{Clip, Property, Track};
use sinew_formats::Rig;
use support::{Scratch, largest_gap, position_of, vertices_of};

use super::*;

fn job_names(scratch: &Scratch) -> Vec<String> {
    scratch.succeeds(&["jobs"]).lines().filter(|line| !line.starts_with(' ')).map(str::to_owned).collect()
}

#[test]
fn patterns_match_in_any_case_and_pass_over_hidden_excluded_and_built_files() {
    let scratch = Scratch::new();
    scratch.export("rigs/body.fbx", &light("body.glb"));
    for (index, file) in ["a.glb", "deep [1]/er/B.GLB", "wip/c.glb", "d_old.glb", "._a.glb", ".git/e.glb", "out/f.glb"]
        .iter()
        .enumerate()
    {
        add_clip(&scratch, file, &format!("clip{index}"), 0.1);
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", scratch.path("wip/loop")).unwrap();
    let manifest =
        |clips: &str| format!("[characters.a]\nbody = 'rigs/body.fbx'\nformats = ['packed']\nclips = [{clips}]");
    scratch.write("sinew.toml", manifest("{ file = '**/*.glb', exclude = ['wip/**', '*_old.*'] }"));
    assert_eq!(job_names(&scratch), ["pack:a", "clip:a:a.glb", "clip:a:deep [1]/er/B.GLB"]);
    scratch.write("sinew.toml", manifest(r"'deep [1]\*\?.glb', './*.glb', 'a.glb', { file = 'a.glb', name = 'twin' }"));
    assert_eq!(
        job_names(&scratch)[1..],
        ["clip:a:deep [1]/er/B.GLB", "clip:a:d_old.glb", "clip:a:a.glb", "clip:a:a.glb:2"]
    );
}

fn body_and_clip() -> Scratch {
    let scratch = Scratch::new();
    scratch.export("body.fbx", &light("body.glb"));
    add_clip(&scratch, "amble.glb", "amble", 0.1);
    scratch
}

#[test]
fn a_pattern_passes_over_outputs_that_lie_among_the_inputs() {
    let scratch = body_and_clip();
    scratch.write("sinew.toml", "output = '.'\n[characters.hero]\nbody = 'body.fbx'\nclips = ['*.glb']");
    rebuilt(&scratch);
    assert_eq!(rebuilt(&scratch), NONE);
    // Under another name it is the user's file.
    std::fs::rename(scratch.path("hero.glb"), scratch.path("amble.glb")).unwrap();
    assert!(rebuilt(&scratch).contains(&"clip:hero:amble.glb".to_owned()));
}

#[test]
fn a_pattern_takes_a_former_output_that_the_user_wrote_over() {
    let scratch = body_and_clip();
    add_clip(&scratch, "spare/jog.glb", "jog", 0.2);
    let manifest = |name| format!("output = '.'\n[characters.{name}]\nbody = 'body.fbx'\nclips = ['*.glb']");
    scratch.write("sinew.toml", manifest("hero"));
    rebuilt(&scratch);
    scratch.write("hero.glb", scratch.read("spare/jog.glb"));
    scratch.write("sinew.toml", manifest("bob"));
    assert!(support::warning_codes(&scratch.json(&["build"])).contains(&"stale-output"));
    assert!(rebuilt(&scratch).contains(&"clip:bob:hero.glb".to_owned()));
}

#[test]
fn a_pattern_that_reaches_the_outputs_of_a_build_into_another_folder_is_warned_of() {
    let scratch = body_and_clip();
    scratch
        .write("sinew.toml", "[characters.hero]\nbody = 'body.fbx'\nclips = [{ file = '**/*.glb', name = '{file}' }]");
    let is_warned = |flags: &[&str]| {
        support::warning_codes(&scratch.json(&[&["build"], flags].concat())).contains(&"pattern-matches-output")
    };
    let warned = [is_warned(&[]), is_warned(&["-o", "ci"]), is_warned(&[])];
    assert_eq!(warned, [false, false, true]);
}

#[test]
fn a_renamed_manifest_still_passes_over_its_outputs() {
    let scratch = body_and_clip();
    scratch.write("old.toml", "output = '.'\n[characters.hero]\nbody = 'body.fbx'\nclips = ['*.glb']");
    scratch.succeeds(&["build", "old.toml"]);
    let built = scratch.read("hero.glb");
    std::fs::rename(scratch.path("old.toml"), scratch.path("sinew.toml")).unwrap();
    assert!(!rebuilt(&scratch).contains(&"clip:hero:hero.glb".to_owned()));
    assert!(scratch.read("hero.glb") == built);
}

#[test]
fn one_table_makes_a_character_of_each_body_and_defaults_fill_the_gaps() {
    let scratch = light_samples();
    ["ann", "bob", "cy"]
        .iter()
        .for_each(|name| _ = scratch.write(&format!("folk/{name}.glb"), scratch.read("body.glb")));
    scratch.write(
        "sinew.toml",
        "defaults = { formats = ['glb'], clips = ['walk.glb'], outfits = ['jack*'], import.scale = 2 }
        characters.'npc_*'.body = 'folk/*.glb'
        characters.npc_cy = { body = 'folk/cy.glb', clips = [], import.scale = 1 }",
    );
    rebuilt(&scratch);
    assert_eq!(
        contents(&scratch.path("out")).into_keys().collect::<Vec<_>>(),
        ["npc_ann.glb", "npc_bob.glb", "npc_cy.glb"]
    );
    let [bob, cy] = ["bob", "cy"].map(|name| scratch.import(&format!("out/npc_{name}.glb")));
    assert_eq!([&bob, &cy].map(|it| (it.clips.len(), it.node_named("Jacket").is_some())), [(1, true), (0, true)]);
    let [tall, short] = [&bob, &cy].map(|scene| position_of(scene, "head", &scene.rest_pose()).y);
    assert!((tall / short - 2.0).abs() < 1e-5);
}

/// The rig is packed without the clips, and each file of clips without the others.
#[test]
fn clips_that_are_packed_apart_play_on_the_rig_as_they_do_in_the_look() {
    let scratch = project();
    let mut body = scratch.import("body.glb");
    let (mut wink, node) = (body.clone(), body.node_named("Body").unwrap());
    let weights = body.meshes[0].morphs.iter().map(|morph| f32::from(morph.name == "blink")).collect();
    wink.clips.push(Clip::new("wink", 30.0, 0.0, 0.2));
    wink.clips[0].tracks.push(Track::linear(node, Property::MorphWeights, [0.0].into(), weights));
    scratch.export("wink.glb", &wink);
    let pelvis = body.node_named("pelvis").unwrap();
    body.clips.push(Clip::new("amble", 30.0, 0.0, 0.2));
    body.clips[0].tracks.push(Track::linear(pelvis, Property::Translation, [0.0].into(), vec![0.0, 0.5, 0.0]));
    scratch.export("body.glb", &body);
    for merge in [false, true] {
        scratch.write(
            "sinew.toml",
            format!(
                "[characters.hero]
                body = 'body.glb'
                outfits = ['tops/red.gltf', 'trousers.fbx']
                clips = [
                    {{ file = 'moves/amble.glb', motion = {{ root-motion = 'extract', virtual-bones = ['aim=pelvis,hand_r'] }} }},
                    {{ file = 'moves/stroll.glb', motion.mirror = true }},
                    'wink.glb',
                ]
                merge = {merge}
                shape = {{ sliders.long.bones.head.offset = ['0m', '5cm', '0m'], values.long = 1 }}"
            ),
        );
        rebuilt(&scratch);
        assert!(Rig::parse(&scratch.read("out/hero/hero.rig")).unwrap().joint_named("aim").is_some());
        let files = scratch.list("out/hero").into_iter().filter(|file| !file.ends_with(".png"));
        let files: Vec<_> = files.map(|file| scratch.path(&format!("out/hero/{file}"))).collect();
        let (packed, look) =
            (sinew::import::unpack(&files, &Default::default()).unwrap().value, scratch.import("out/hero.glb"));
        for clip in ["amble", "amble_2", "stroll", "wink"] {
            let [ours, theirs] = [&packed, &look].map(|scene| {
                let pose = scene.pose_at(&scene.clips[scene.clip_named(clip).unwrap()], 0.1);
                let vertices = vertices_of(scene, if merge { "Merged" } else { "Body" }, &pose);
                // Packing reorders the vertices, so their mean stands for them.
                let mean = vertices.iter().sum::<sinew::glam::DVec3>() / vertices.len() as f64;
                let blink = pose.morph_weights.iter().flatten().copied().fold(0.0, f32::max);
                (["aim", "head", "ball_l"].map(|bone| position_of(scene, bone, &pose)), mean, blink.round())
            });
            assert!(
                largest_gap(&ours.0, &theirs.0) < 1.1e-4 && ours.1.distance(theirs.1) < 2e-4,
                "{clip}, merge {merge}"
            );
            assert_eq!([ours.2, theirs.2], [f32::from(clip == "wink"); 2]);
        }
    }
}
