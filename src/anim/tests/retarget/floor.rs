//! Feet that roll, and bodies that lie on the floor.

use std::f64::consts::FRAC_PI_2;

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::glam::{DQuat, DVec3, dvec3};
use support::flesh::{Flesh, SLIM, skin_at};
use support::rigs::{ADULT, Build, DWARF, Rig, position, retargeted, rotation};

use super::feet::shifted;

/// A slim adult who lies on the back, with the trunk on the floor.
fn supine() -> Scene {
    let rig = Rig::human(ADULT).fleshed(SLIM);
    let pose = rig.clone().bent("pelvis", DQuat::from_rotation_x(-FRAC_PI_2));
    rig.playing(&shifted(&vec![pose; 4], |_| [0.0, SLIM.trunk - 0.96, 0.0]))
}

fn lowest(rig: &Rig, scene: &Scene, frame: usize, joints: &[&str]) -> f64 {
    let vertices = skin_at(scene, "Body", frame).into_iter().zip(&rig.vertices);
    vertices
        .filter(|(_, (joint, _))| joints.iter().any(|it| joint.starts_with(it)))
        .map(|(at, _)| at.y)
        .fold(f64::MAX, f64::min)
}

/// The most that a bone's turning changes from one frame to the next, in degrees.
fn jerk(scene: &Scene, bone: &str, frames: usize) -> f64 {
    let step = |frame: usize| rotation(scene, frame + 1, bone) * rotation(scene, frame, bone).inverse();
    (0..frames - 2).map(|frame| step(frame).angle_between(step(frame + 1)).to_degrees()).fold(0.0, f64::max)
}

#[test]
fn a_long_heel_strikes_and_rolls_flat_without_a_pop() {
    let (rig, mut dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    dwarf.vertices.push(("foot_l".into(), dvec3(0.13, 0.0, -0.16)));
    // The leg swings down with its toes up, and the foot then falls flat about its heel.
    let pose = |frame: u32| {
        let (swing, pitch) =
            (1.0 - smoothstep(f64::from(frame) / 10.0), 0.45 * (1.0 - smoothstep(f64::from(frame) / 8.0 - 1.0)));
        let bends = [("thigh_l", -0.7 * swing), ("calf_l", 0.7 * swing), ("foot_l", -pitch)];
        bends.into_iter().fold(rig.clone(), |pose, (bone, angle)| pose.bent(bone, DQuat::from_rotation_x(angle)))
    };
    let source = rig.playing(&(0..24).map(pose).collect::<Vec<_>>());
    let result = retargeted(&source, dwarf.scene());
    assert!(jerk(&result, "foot_l", 24) < jerk(&source, "foot_l", 24) + 2.0, "{}", jerk(&result, "foot_l", 24));
    assert!((0..24).all(|frame| lowest(&dwarf, &result, frame, &["foot_l", "ball_l"]) > -1e-3));
    assert!(
        lowest(&dwarf, &result, 23, &["foot_l"]) < 2e-3
            && rotation(&result, 23, "foot_l").angle_between(DQuat::IDENTITY) < 0.02
    );
}

#[test]
fn a_pop_that_the_source_lacks_is_reported() {
    // The hips twitch and the limbs hold still, but a target that takes only the hips' rotation twitches all over.
    let (rig, mut options, twitch) = (Rig::human(ADULT), RetargetOptions::default(), DQuat::from_rotation_y(0.2));
    let mut poses = vec![rig.clone(); 15];
    poses[7] = ["spine_01", "thigh_l", "thigh_r"]
        .iter()
        .fold(rig.clone().bent("pelvis", twitch), |pose, it| pose.bent(it, twitch.inverse()));
    options.max_jerk = Some(10.0);
    let report = |options: &RetargetOptions| {
        retarget(&rig.playing(&poses), &Rig::human(DWARF).scene(), options).unwrap().value.report
    };
    assert!(report(&options).passed());
    (options.no_rotation, options.no_ik) = (true, true);
    let report = report(&options);
    assert!(!report.passed() && (report.clips[0].added_jerk.unwrap() - 0.4_f64.to_degrees()).abs() < 0.01);
}

#[test]
fn the_neck_and_the_back_give_way_to_a_big_head() {
    let target = Rig::human(DWARF).fleshed(Flesh { head: 0.3, ..SLIM });
    let result = retargeted(&supine(), target.scene());
    let [seat, head] = ["pelvis", "head"].map(|joint| lowest(&target, &result, 2, &[joint]));
    assert!(seat.abs() < 0.01 && head.abs() < 0.01, "{seat} and {head}");
}

#[test]
fn a_brim_a_tail_and_a_plait_do_not_hold_a_body_up() {
    let plain = Rig::human(DWARF).fleshed(SLIM);
    let [hips, head] = ["pelvis", "head"].map(|joint| plain.at(joint));
    let mut dressed =
        plain.clone().with("tail", "pelvis", hips - DVec3::Z * 0.1).with("hair", "head", head - DVec3::Z * 0.1);
    for (joint, start, radius) in [("tail", hips, 0.04), ("hair", head, 0.04), ("head", head + DVec3::Y * 0.15, 0.01)] {
        dressed.add_limb(joint, [start, start - DVec3::Z * 0.4], radius);
    }
    let [plain, dressed] = [plain, dressed].map(|rig| retargeted(&supine(), rig.scene()));
    assert!(position(&plain, 2, "pelvis").distance(position(&dressed, 2, "pelvis")) < 2e-3);
    assert!(position(&plain, 2, "head").distance(position(&dressed, 2, "head")) < 0.06);
}

#[test]
fn a_stout_bodys_short_legs_lie_rather_than_point_at_the_floor() {
    let result = retargeted(&supine(), Rig::human(DWARF).fleshed(Flesh { trunk: 0.4, ..SLIM }).scene());
    let leg = position(&result, 2, "foot_l") - position(&result, 2, "thigh_l");
    assert!((position(&result, 2, "pelvis").y - 0.4).abs() < 5e-3 && leg.angle_between(DVec3::Z) < 0.25, "{leg}");
}

#[test]
fn a_body_of_rigid_pieces_lies_on_them() {
    let (rig, flesh) = (Rig::human(DWARF), Flesh { trunk: 0.2, ..SLIM });
    let mut scene = rig.scene();
    let mut piece = Rig::human(DWARF).bare();
    piece.add_limb("root", [DVec3::ZERO, DVec3::Y * 0.3], flesh.trunk);
    let mut mesh = piece.scene().meshes.remove(0);
    mesh.primitives[0].influences = Default::default();
    let mut node =
        sinew_core::model::Node::new("Barrel", scene.node_named("pelvis"), sinew_core::model::Transform::IDENTITY);
    node.mesh = Some(scene.meshes.len());
    scene.meshes.push(mesh);
    scene.nodes.push(node);
    assert!((position(&retargeted(&supine(), scene), 2, "pelvis").y - flesh.trunk).abs() < 5e-3);
}

#[test]
fn a_knee_does_not_flip_as_a_long_shin_folds_under_a_short_thigh() {
    let rig = Rig::human(ADULT);
    let pose = |frame: u32| rig.clone().bent("calf_l", DQuat::from_rotation_x(1.6 + 0.06 * f64::from(frame)));
    let source = rig.playing(&(0..20).map(pose).collect::<Vec<_>>());
    let result = retargeted(&source, Rig::human(Build { thigh: 0.25, shin: 0.5, ..ADULT }).scene());
    assert!(jerk(&result, "thigh_l", 20) < 10.0, "{}", jerk(&result, "thigh_l", 20));
}
