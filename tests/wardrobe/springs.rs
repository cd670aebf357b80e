//! Springs that a manifest gives to a part: baked, packed, and written to VRM.

use proptest::prelude::*;
use sinew::Scene;
use sinew::glam::{Affine3A, DVec3};
use sinew::model::Property;
use sinew_formats::{Clip, Outfit, Pose, Rig as PackedRig, Skin};
use support::document::json_of_glb;
use support::flesh::{Flesh, SLIM, skin_at};
use support::motions::carried;
use support::rigs::{ADULT, Rig, position};
use support::skirts::{Cut, KNEE_LENGTH, running, skirt_for};
use support::{Scratch, assert_mentions, largest_gap, seeded};

use super::manifest;

const LEG_RADIUS: f64 = 0.07;
/// At 30 frames a second.
const STRIDE_FRAMES: u32 = 20;
const BAKED: &str = "formats = ['glb']\nexport.bake-springs = true\n";

fn runner() -> Rig {
    Rig::human(ADULT).fleshed(Flesh { limb: LEG_RADIUS, ..SLIM })
}

/// The body with one clip, and a manifest that goes on with `rest` and puts it in a skirt.
fn skirted(poses: &[Rig], cut: Cut, springs: &str, rest: &str) -> Scratch {
    let (scratch, body) = (Scratch::new(), runner().playing(poses));
    scratch.export("body.glb", &body);
    scratch.export("skirt.glb", &skirt_for(&body, cut));
    let skirt = format!("slots.legs.skirt = {{ file = 'skirt.glb', springs = {springs} }}\nlooks.on.legs = 'skirt'");
    scratch.write("sinew.toml", format!("[characters.hero]\nbody = 'body.glb'\n{skirt}\n{rest}"));
    scratch
}

fn baked(poses: &[Rig], cut: Cut) -> Scene {
    let scratch = skirted(poses, cut, "true", BAKED);
    assert_eq!(warnings_of(&scratch), "");
    scratch.import("out/hero.on.glb")
}

fn warnings_of(scratch: &Scratch) -> String {
    let output = scratch.run(&["build"]);
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    text.lines().filter(|line| line.contains("warning")).collect()
}

/// One stride, whose last pose is its first but for the travel.
fn stride(effort: f64, start: f64, metres: f64) -> Vec<Rig> {
    let phases = (0..=STRIDE_FRAMES).map(|frame| f64::from(frame) / f64::from(STRIDE_FRAMES));
    phases.map(|phase| carried(running(&runner(), start + phase, effort), 0.0, DVec3::Z * metres * phase)).collect()
}

/// In metres: the deepest that any of the skirt's vertices is in a leg, on any frame. The legs are cylinders.
fn deepest_in_legs(scene: &Scene) -> f64 {
    let on_frame = |frame| {
        let bones = [["thigh_l", "calf_l"], ["calf_l", "foot_l"], ["thigh_r", "calf_r"], ["calf_r", "foot_r"]];
        let axes = bones.map(|ends| ends.map(|joint| position(scene, frame, joint)));
        skin_at(scene, "Skirt", frame).into_iter().flat_map(move |point| {
            axes.map(|[start, end]| {
                let fraction = (point - start).dot(end - start) / start.distance_squared(end);
                LEG_RADIUS - point.distance(start.lerp(end, fraction.clamp(0.0, 1.0)))
            })
        })
    };
    (0..scene.clips[0].frame_times().len()).flat_map(on_frame).fold(f64::MIN, f64::max)
}

/// The skirt on a frame, seen from the pelvis's position.
fn skirt_at(scene: &Scene, frame: u32) -> Vec<DVec3> {
    let pelvis = position(scene, frame as usize, "pelvis");
    skin_at(scene, "Skirt", frame as usize).into_iter().map(|point| point - pelvis).collect()
}

#[test]
fn a_baked_skirt_stays_out_of_the_legs_through_a_run_and_comes_to_rest_when_the_body_does() {
    // It runs for two seconds at 4 m/s, stops in half a second, and stands for two.
    let effort = |frame: u32| ((75.0 - f64::from(frame)) / 15.0).clamp(0.0, 1.0);
    let pose = |frame: u32| {
        let metres = (0..frame).map(effort).sum::<f64>() * 4.0 / 30.0;
        carried(
            running(&runner(), 0.25 + f64::from(frame) / f64::from(STRIDE_FRAMES), effort(frame)),
            0.0,
            DVec3::Z * metres,
        )
    };
    let poses: Vec<_> = (0..=135).map(pose).collect();
    let rigid = skirted(&poses, KNEE_LENGTH, "false", BAKED);
    rigid.succeeds(&["build"]);
    let (rigid, scene) = (rigid.import("out/hero.on.glb"), baked(&poses, KNEE_LENGTH));
    assert!(deepest_in_legs(&rigid) > 0.06);
    assert!(deepest_in_legs(&scene) < 0.0, "{}", deepest_in_legs(&scene));

    assert!(largest_gap(&skirt_at(&scene, 76), &skirt_at(&scene, 77)) > 0.002, "it swings on after the body stops");
    assert!(largest_gap(&skirt_at(&scene, 120), &skirt_at(&scene, 135)) < 1e-4);
    assert!(largest_gap(&skirt_at(&scene, 135), &skirt_at(&rigid, 135)) < 0.04, "it hangs much as it was modelled");
}

#[test]
fn a_loop_that_does_not_repeat_its_first_frame_is_baked_like_one_that_does() {
    let poses = stride(1.0, 0.0, 0.0);
    let [closed, open] = [&poses[..], &poses[..poses.len() - 1]].map(|poses| baked(poses, KNEE_LENGTH));
    assert!((0..STRIDE_FRAMES).all(|frame| largest_gap(&skirt_at(&closed, frame), &skirt_at(&open, frame)) < 0.02));
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_baked_loop_closes_with_no_jerk_and_stays_out_of_the_legs(
        effort in 0.4..1.0, start in 0.0..1.0, metres in 0.0..3.0, length in 0.4..0.7, hem_radius in 0.27..0.4,
    ) {
        let scene = baked(&stride(effort, start, metres), Cut { length, hem_radius, ..KNEE_LENGTH });
        let frames: Vec<_> = (0..=STRIDE_FRAMES).map(|frame| skirt_at(&scene, frame)).collect();
        prop_assert!(largest_gap(&frames[0], &frames[frames.len() - 1]) < 1e-4);
        let acceleration = |[before, at, after]: [&Vec<DVec3>; 3]| {
            largest_gap(at, &Vec::from_iter(before.iter().zip(after).map(|(a, b)| a.midpoint(*b))))
        };
        let within = frames.windows(3).map(|it| acceleration([&it[0], &it[1], &it[2]])).fold(0.0, f64::max);
        prop_assert!(within > 0.002 && acceleration([&frames[frames.len() - 2], &frames[0], &frames[1]]) < 1.2 * within);
        prop_assert!(deepest_in_legs(&scene) < 0.0, "{}", deepest_in_legs(&scene));
    }
}

#[test]
fn the_runtime_swings_a_packed_part_as_the_bake_does() {
    // In a faster stride a heel kicks the hem, and rounding decides which side of it that falls on.
    let scratch = skirted(&stride(0.6, 0.0, 0.0), KNEE_LENGTH, "true", "export.bake-springs = true");
    scratch.succeeds(&["build"]);
    let [rig, clip, skin] =
        ["hero.rig", "motion.clip", "legs.skirt.Skirt.skin"].map(|it| scratch.read(&format!("out/hero/{it}")));
    let rig = PackedRig::parse(&rig).unwrap();
    let (clip, mut outfit, mut pose) = (Clip::parse(&clip, &rig).unwrap(), Outfit::new(&rig), Pose::new(&rig));
    outfit.put_on(&Skin::parse(&skin, &rig).unwrap()).unwrap();
    // It is put on in the middle of a stride, with a knee through it, and played at 90 Hz.
    let mut joint_to_model = vec![Affine3A::IDENTITY; rig.joints().len()];
    for frame in 15..=8 * 60 {
        clip.sample(f64::from(frame % 60) / 90.0, &mut pose);
        rig.local_to_model(&pose, &mut joint_to_model);
        outfit.update_with_springs(&joint_to_model, Affine3A::IDENTITY, 1.0 / 90.0);
    }
    let scene = scratch.import("out/hero.on.glb");
    let bones = outfit.appended_joints().iter().zip(&outfit.joint_to_model()[rig.joints().len()..]);
    let bones = bones.filter(|(joint, _)| joint.name.starts_with("skirt"));
    let gaps = bones.map(|(joint, matrix)| position(&scene, 0, &joint.name).distance(matrix.translation.as_dvec3()));
    let gaps: Vec<_> = gaps.collect();
    assert!(gaps.len() == 24 && gaps.iter().all(|&gap| gap < 0.004), "{gaps:?}");
}

#[test]
fn a_vrm_gets_the_chains_and_their_capsules_and_other_formats_warn() {
    let rest = "formats = ['vrm', 'glb']\nexport.vrm-meta = ['authors=Ada']";
    let springs = "[true, { bones = ['skirt_0_*'], stiffness = 2, radius = '1cm' }]";
    let scratch = skirted(&stride(1.0, 0.0, 0.0), KNEE_LENGTH, springs, rest);
    assert_mentions(&warnings_of(&scratch), &["VRM has no links", "holds no springs"]);
    assert!(json_of_glb(&scratch.read("out/hero.vrm"))["extensions"]["VRMC_springBone"].is_null(), "it is not worn");

    let out = json_of_glb(&scratch.read("out/hero.on.vrm"));
    let (all, name) = (&out["extensions"]["VRMC_springBone"], |it: &serde_json::Value| {
        out["nodes"][it["node"].as_u64().unwrap() as usize]["name"].clone()
    });
    let springs = all["springs"].as_array().unwrap();
    let stiff: Vec<_> = springs.iter().filter(|it| it["joints"][0]["stiffness"] == 2.0).collect();
    assert_eq!((springs.len(), stiff.len(), &stiff[0]["joints"][1]["hitRadius"]), (8, 1, &0.01.into()));
    let joints: Vec<_> = stiff[0]["joints"].as_array().unwrap().iter().map(name).collect();
    assert_eq!(joints, ["skirt_0_0", "skirt_0_1", "skirt_0_2", "skirt_0_2_end"]);
    let thighs: Vec<_> = all["colliders"].as_array().unwrap().iter().filter(|it| name(it) == "thigh_l").collect();
    let is_thick_as_leg =
        |it: &&serde_json::Value| (it["shape"]["capsule"]["radius"].as_f64().unwrap() - LEG_RADIUS).abs() < 0.006;
    assert!(!thighs.is_empty() && thighs.iter().all(is_thick_as_leg));
}

#[test]
fn only_chains_swing_unless_a_lone_bone_is_named() {
    for (springs, wanted) in [("true", &["cord_01_l", "cord_01_r"][..]), ("'hood'", &["hood"])] {
        let scratch = manifest(&format!(
            "clips = ['walk.fbx']\noutfits = [{{ file = 'jacket.glb', springs = {springs} }}]\n{BAKED}"
        ));
        scratch.succeeds(&["build"]);
        let scene = scratch.import("out/hero.glb");
        let swings = |name: &&str| {
            let is_own = |track: &&sinew::model::Track| {
                (Some(track.node), track.property) == (scene.node_named(name), Property::Rotation)
            };
            scene.clips[0].tracks.iter().find(is_own).is_some_and(|track| track.moves(1e-3))
        };
        assert_eq!(Vec::from_iter(["hood", "cord_01_l", "cord_01_r"].into_iter().filter(swings)), wanted);
    }
}

#[test]
fn springs_that_cannot_be_given_are_refused_or_warned_of() {
    let part = |keys: &str| manifest(&format!("formats = ['glb']\nslots.coat.it = {{ {keys} }}"));
    for (keys, words) in [
        ("springs = 'cords'", &["`cords`", "`cord_01_l`", "part `it`"][..]),
        ("springs = { drag = 2 }", &["`drag`", "from 0 to 1", "line 4"]),
        ("springs = { stifness = 2 }", &["`stiffness`", "line 4"]),
        ("springs = 3", &["a pattern for bones"]),
        ("springs = true, bone = 'head'", &["rigid prop"]),
        ("variants.stiff.springs = true", &["variant"]),
    ] {
        assert_mentions(&part(&format!("file = 'jacket.glb', {keys}")).build_fails(), words);
    }
    assert_mentions(&warnings_of(&part("file = 'trousers.fbx', springs = true")), &["no chain"]);
    let twins = manifest("slots.coat.limp = { file = 'jacket.glb', springs = true }\nslots.coat.stiff = 'jacket.glb'");
    assert_mentions(&warnings_of(&twins), &["the same bones as `stiff`"]);
    let parts = "slots.coat.limp = { file = 'jacket.glb', springs = true }
        slots.coat.stiff = { file = 'jacket.glb', springs = false }";
    assert_mentions(&warnings_of(&manifest(parts)), &["the same bones as `limp`"]);
}

#[test]
fn colliders_are_as_thick_as_the_shaped_body_and_a_split_bakes_into_its_clips() {
    let shape = "shape.sliders.legs.bones.thigh_l.scale = [1.5, 1, 1.5]\nshape.values.legs = 1\n";
    let rest = format!(
        "{shape}formats = ['vrm']\nsplit = ['glb']\nexport = {{ vrm-meta = ['authors=Ada'], bake-springs = true }}"
    );
    let scratch = skirted(&stride(1.0, 0.0, 0.0), KNEE_LENGTH, "true", &rest);
    assert!(!warnings_of(&scratch).contains("nothing swings"));
    let scene = scratch.import("out/hero.on.vrm");
    let [left, right] = ["thigh_l", "thigh_r"].map(|bone| {
        let collider = scene.springs.colliders.iter().find(|it| Some(it.node) == scene.node_named(bone));
        collider.unwrap().shape.as_capsule().unwrap().1
    });
    assert!((left / right - 1.5).abs() < 0.05);
    let clip = scratch.import("out/hero/glb/hero@motion.glb");
    assert!(clip.clips[0].tracks.iter().any(|it| Some(it.node) == clip.node_named("skirt_0_1") && it.moves(0.1)));
}

#[test]
fn a_part_brings_its_own_motion_for_the_clip_of_that_name() {
    let (scratch, mut jacket) = (Scratch::with_samples(), support::sample_scene("jacket.glb"));
    let flap = support::packing::sway(jacket.node_named("hood").unwrap(), &support::packing::frames(33));
    jacket.clips.push(support::packing::clip("walk", vec![flap]));
    scratch.export("jacket.glb", &jacket);
    let manifest = "[characters.hero]\nbody = 'body.glb'\nclips = ['walk.glb']\nslots.top.coat = 'jacket.glb'\nformats = ['packed']";
    scratch.write("sinew.toml", manifest);
    assert_eq!(support::warning_codes(&scratch.json(&["build"])), [""; 0]);
    assert_eq!(
        Vec::from_iter(scratch.list("out/hero").into_iter().filter(|name| name.ends_with(".clip"))),
        ["walk.clip"]
    );

    let files = ["hero.rig", "walk.clip", "top.coat.Jacket.skin"].map(|name| scratch.path("out/hero").join(name));
    let played = sinew::import::unpack(&files, &Default::default()).unwrap().value;
    let moves =
        |bone| played.clips[0].tracks.iter().any(|it| Some(it.node) == played.node_named(bone) && it.moves(0.1));
    assert!(played.clips.len() == 1 && moves("hood") && moves("thigh_l"));
}
