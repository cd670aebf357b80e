//! Clips that are solved in several windows, and rigs most of whose joints never move.

use sinew_core::Scene;
use sinew_core::glam::{DVec3, Vec3};
use sinew_core::model::{Node, NodeKind, Property, Transform};
use support::rigs::{ADULT, DWARF, Rig, STRIDE, position, retargeted};

use super::feet::shifted;

/// With some more bones on the head.
fn with_face(mut scene: Scene, bones: usize) -> Scene {
    for bone in 0..bones {
        let rest = Transform { translation: Vec3::new(0.0, 0.1, 1e-4 * bone as f32), ..Transform::IDENTITY };
        let mut node = Node::new(format!("wrinkle{bone}"), scene.node_named("head"), rest);
        node.kind = NodeKind::Bone;
        scene.nodes.push(node);
    }
    scene
}

/// A walk of so many seconds, at a rate.
fn walking(seconds: usize, rate: usize) -> Scene {
    let rig = Rig::human(ADULT);
    let lap: Vec<_> = (0..rate).map(|frame| rig.stepping(frame as f64 / rate as f64)).collect();
    let mut scene = rig.playing_at(rate as f64, &lap);
    let (clip, frames) = (&mut scene.clips[0], seconds * rate);
    let times: std::sync::Arc<[f32]> = (0..frames).map(|frame| frame as f32 / rate as f32).collect();
    clip.duration = (frames - 1) as f64 / rate as f64;
    for track in &mut clip.tracks {
        (track.times, track.values) = (times.clone(), track.values.repeat(seconds));
        if (track.node, track.property) == (0, Property::Translation) {
            track
                .values
                .chunks_exact_mut(3)
                .enumerate()
                .for_each(|(frame, key)| key[2] += STRIDE as f32 * (frame / rate) as f32);
        }
    }
    scene
}

#[test]
fn three_minutes_at_120_frames_a_second_go_onto_940_joints() {
    let dwarf = Rig::human(DWARF);
    let target = with_face(dwarf.scene(), 940 - dwarf.joints.len());
    let (long, short) = (retargeted(&walking(180, 120), target), retargeted(&walking(5, 120), dwarf.scene()));
    assert!(long.clips[0].tracks.iter().all(|track| track.node < dwarf.joints.len()));
    // Every stride is the same, at the seams between windows as anywhere.
    let stride = DVec3::Z * STRIDE * (DWARF.thigh + DWARF.shin) / (ADULT.thigh + ADULT.shin);
    for frame in (60..5300).step_by(7) {
        let expected = position(&short, 60 + frame % 30, "calf_l") + stride * (frame / 30 - 2) as f64;
        assert!(position(&long, frame, "calf_l").distance(expected) < 2e-3, "frame {frame}");
    }
    assert!((position(&long, 5000, "wrinkle0").distance(position(&long, 5000, "head")) - 0.1).abs() < 1e-4);
}

#[test]
fn a_foot_that_stands_through_several_windows_does_not_move() {
    // The hips turn slowly, so each window alone would choose another stance. Many bones make the windows short.
    let rig = Rig::human(ADULT);
    let pose = |second: u32| {
        let turn = sinew_core::glam::DQuat::from_rotation_y(0.012 * f64::from(second));
        let mut pose = rig.clone().bent("pelvis", turn);
        for side in ["l", "r"] {
            let [thigh, foot] = ["thigh", "foot"].map(|bone| format!("{bone}_{side}"));
            let down = rig.at(&foot) - pose.at(&thigh);
            pose = pose.aimed(&[(&thigh, &foot, down)]);
        }
        pose
    };
    let source = rig.playing_at(1.0, &shifted(&(0..=60).map(pose).collect::<Vec<_>>(), |_| [0.0; 3]));
    let result = retargeted(&with_face(source.clone(), 2000), Rig::human(DWARF).scene());
    let creep = |scene: &Scene| {
        (0..1800)
            .step_by(20)
            .map(|it| position(scene, it, "foot_l").distance(position(scene, 0, "foot_l")))
            .fold(0.0, f64::max)
    };
    assert!(creep(&result) < creep(&source) + 1e-3, "{} against {}", creep(&result), creep(&source));
}
