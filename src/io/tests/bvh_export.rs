use std::f32::consts::FRAC_PI_2;

use proptest::prelude::*;
use sinew_core::Scene;
use sinew_core::glam::{DVec3, Quat, Vec3};
use sinew_core::model::Property;
use sinew_io::export;
use support::document::codes_of;
use support::flags::{add_bone, clip, flag, quarter_turn, track, waving_flag};
use support::{Scratch, sample_scene, seeded};

/// The largest error, on any frame, of points that are attached to the bones.
fn error_after_export(scene: &Scene) -> f64 {
    let scratch = Scratch::new();
    scratch.export("out.bvh", scene);
    let read = scratch.import("out.bvh");
    let (clip, at_rest) = (&scene.clips[0], scene.node_to_world(&scene.rest_pose()));
    assert_eq!(
        (read.clips[0].frame_rate, read.clips[0].frame_times().len()),
        (clip.frame_rate, clip.frame_times().len())
    );
    let mut worst = 0.0_f64;
    for seconds in clip.frame_times() {
        let expected = scene.node_to_world(&scene.pose_at(clip, seconds));
        let found = read.node_to_world(&read.pose_at(&read.clips[0], seconds - clip.start));
        for (bone, _) in scene.bone_mask().into_iter().enumerate().filter(|&(_, is_bone)| is_bone) {
            let found = found[read.node_named(&scene.nodes[bone].name).unwrap()];
            for offset in [DVec3::ZERO, DVec3::X, DVec3::Y] {
                let expected = expected[bone].transform_point3(at_rest[bone].inverse().transform_vector3(offset));
                worst = worst.max(expected.distance(found.transform_point3(offset)));
            }
        }
    }
    worst
}

#[test]
fn the_text_is_what_other_readers_expect() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    scene.nodes[1].rest.translation = Vec3::Y * 2.0;
    scene.clips[0].frame_rate = 2.0;
    scratch.export("out.bvh", &scene);
    let text = String::from_utf8(scratch.read("out.bvh")).unwrap();
    let (hierarchy, rows) = text.split_once("Frame Time: 0.5000000000\n").unwrap();
    let expected = "HIERARCHY\nROOT pole\n{\n\tOFFSET 0 0 0\n\
        \tCHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation\n\
        \tJOINT tip\n\t{\n\t\tOFFSET 1 0 0\n\t\tCHANNELS 3 Zrotation Yrotation Xrotation\n\
        \t\tEnd Site\n\t\t{\n\t\t\tOFFSET 0.5 0 0\n\t\t}\n\t}\n}\nMOTION\nFrames: 3\n";
    assert_eq!(hierarchy, expected);
    let whole = |row: &str| row.split(' ').map(|it| it.parse::<f32>().unwrap().round() as i32).collect::<Vec<_>>();
    assert_eq!(rows.lines().map(whole).collect::<Vec<_>>(), [0, 45, 90].map(|y| [0, 2, 0, 0, 0, 0, 0, y, 0]));
}

#[test]
fn the_sample_walk_survives() {
    assert!(error_after_export(&sample_scene("walk.fbx")) < 1e-4);
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn turns_through_gimbal_lock_survive_on_turned_mirrored_and_sliding_bones(
        [a, b, c] in [-3.0..3.0_f32, -3.0..3.0_f32, -3.0..3.0_f32],
        is_mirrored: bool,
        is_rotated: bool,
    ) {
        let mut scene = if is_rotated { flag() } else { waving_flag() };
        scene.nodes[1].rest.scale = Vec3::new(if is_mirrored { -2.0 } else { 2.0 }, 2.0, 2.0);
        let locked = [-0.3, 0.0, 0.3].map(|past| {
            (Quat::from_rotation_z(a) * Quat::from_rotation_y(FRAC_PI_2 + past) * Quat::from_rotation_x(b)).to_array()
        });
        let slide = track(2, Property::Translation, &[[1.0, 0.0, 0.0], [a, b, c]]);
        scene.clips = vec![clip("spin", vec![track(1, Property::Rotation, &locked), quarter_turn(2, Vec3::Z), slide])];
        prop_assert!(error_after_export(&scene) < 2e-5);
    }
}

#[test]
fn several_clips_and_roots_and_awkward_names_give_files_that_any_reader_can_take() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    add_bone(&mut scene, "Bip01 L {Hand}\n", None);
    add_bone(&mut scene, "tip", Some(1));
    scene.clips.push(clip("../up", vec![track(2, Property::Translation, &[[1.0, 0.0, 0.0], [1.0, 1.0, 0.0]])]));
    scene.clips[1].tracks.push(track(1, Property::Scale, &[[1.0; 3], [2.0; 3]]));
    scratch.export("in.fbx", &scene);
    let written = export::write(&scratch.import("in.fbx"), scratch.path("out/flag.bvh")).unwrap();
    assert_eq!(scratch.list("out"), ["flag._up.bvh", "flag.wave.bvh"]);
    let codes = ["bvh-meshes-dropped", "bvh-scale-dropped", "bvh-name-changed", "bvh-joint-positions"];
    assert_eq!(codes_of(&written), codes);
    let [up, wave] = ["out/flag._up.bvh", "out/flag.wave.bvh"].map(|name| scratch.import(name));
    assert_eq!(up.nodes, wave.nodes);
    let mut names: Vec<_> = up.nodes.iter().map(|node| &*node.name).filter(|name| !name.ends_with("_end")).collect();
    names.sort_unstable();
    assert_eq!(names, ["Bip01_L__Hand__", "SkeletonRoot", "pole", "tip", "tip_2"]);
}
