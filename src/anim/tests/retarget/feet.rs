//! Planted feet and the floor.

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, dvec3};
use support::rigs::{ADULT, DWARF, RATE, Rig, STRIDE, noise, position, retargeted};

fn lowest_vertex(scene: &Scene, frame: usize) -> f64 {
    let pose = scene.pose_at(&scene.clips[0], frame as f64 / RATE);
    let vertices = scene.posed_vertices(scene.node_named("Body").unwrap(), &pose, &scene.node_to_world(&pose));
    vertices.iter().map(|vertex| vertex.y).fold(f64::INFINITY, f64::min)
}

/// How far the left foot gets from where it planted, while the ground moves by at some speed.
pub fn slide(scene: &Scene, ground_speed: f64) -> f64 {
    let on_ground =
        |frame: usize| position(scene, frame, "foot_l") + dvec3(0.0, 0.0, ground_speed * frame as f64 / RATE);
    (0..=15).map(|frame| on_ground(frame).distance(on_ground(0))).fold(0.0, f64::max)
}

pub fn shifted(poses: &[Rig], by: impl Fn(f64) -> [f64; 3]) -> Vec<Rig> {
    let mut poses = poses.to_vec();
    for (frame, pose) in poses.iter_mut().enumerate() {
        pose.joints[1..]
            .iter_mut()
            .for_each(|joint| joint.at += sinew_core::glam::DVec3::from(by(frame as f64 / RATE)));
    }
    poses
}

#[test]
fn a_planted_foot_stays_put_and_on_the_floor() {
    let rig = Rig::human(ADULT);
    // A capture has no mesh, and its floor is rarely where its rest pose says.
    for source in [rig.playing(&rig.walk()), rig.clone().bare().playing(&shifted(&rig.walk(), |_| [0.0, -0.11, 0.0]))] {
        let result = retargeted(&source, Rig::human(DWARF).rerolled(1).scene());
        assert!(slide(&result, 0.0) < 1e-4);
        assert!((0..=30).all(|frame| lowest_vertex(&result, frame).abs() < 1e-3));
    }
}

#[test]
fn without_ik_the_same_foot_slides_and_the_report_says_so() {
    let (rig, mut target) = (Rig::human(ADULT), Rig::human(DWARF).scene());
    let mut options = RetargetOptions::default();
    options.no_ik = true;
    let result = retarget(&rig.playing(&rig.walk()), &target, &options).unwrap().value;
    target.clips = result.clips;
    assert!(slide(&target, 0.0) > 0.01);
    assert!(result.report.clips[0].added_slide.unwrap() > 0.05);
}

#[test]
fn a_loop_in_place_keeps_its_footing_and_its_seam() {
    let rig = Rig::human(ADULT);
    let source = rig.playing(&shifted(&rig.walk(), |time| [0.0, 0.0, -STRIDE * time]));
    let result =
        retargeted(&source, Rig::human(DWARF).down_to(&["head", "hand_l", "hand_r", "ball_l", "ball_r"]).scene());
    assert!(slide(&result, STRIDE * (DWARF.thigh + DWARF.shin) / (ADULT.thigh + ADULT.shin)) < 1e-4);
    for name in ["pelvis", "calf_l", "calf_r", "ball_l", "ball_r"] {
        assert!(position(&result, 0, name).distance(position(&result, 30, name)) < 1e-4, "{name}");
    }
}

#[test]
fn a_jump_leaves_the_floor() {
    let rig = Rig::human(ADULT);
    let jump = shifted(&vec![rig.clone(); 31], |time| [0.0, (0.43 - 5.0 * (time - 0.5).powi(2)).max(0.0), 0.0]);
    let result = retargeted(&rig.playing(&jump), Rig::human(DWARF).scene());
    assert!(lowest_vertex(&result, 0).abs() < 1e-4);
    assert!((lowest_vertex(&result, 15) - 0.23).abs() < 1e-3);
}

#[test]
fn a_long_foot_tilts_rather_than_going_through_the_floor() {
    let rig = Rig::human(ADULT);
    let on_toes =
        ["foot_l", "foot_r"].iter().fold(rig.clone(), |pose, foot| pose.bent(foot, DQuat::from_rotation_x(0.4)));
    let poses = shifted(&vec![on_toes; 4], |_| [0.0, 0.072, 0.0]);
    let result = retargeted(&rig.playing(&poses), Rig::human(DWARF).scene());
    assert!(lowest_vertex(&result, 2).abs() < 1e-3);
    assert!(position(&result, 2, "foot_l").y > 0.1);
}

#[test]
fn a_stout_body_lies_on_the_floor_and_not_in_it() {
    let (rig, mut stout) = (Rig::human(ADULT), Rig::human(DWARF));
    stout.vertices.push(("spine_03".into(), stout.at("spine_03") - dvec3(0.0, 0.0, 0.3)));
    let supine = rig.clone().bent("pelvis", DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2));
    let result = retargeted(&rig.playing(&shifted(&vec![supine; 4], |_| [0.0, -0.86, 0.0])), stout.scene());
    assert!((position(&result, 2, "spine_03").y - 0.3).abs() < 1e-3);
}

#[test]
fn a_jittery_capture_at_120_frames_a_second_gains_no_slide_and_no_pops() {
    let rig = Rig::human(ADULT).bare();
    let poses: Vec<_> = (0..=120).map(|frame| rig.stepping(f64::from(frame) / 120.0)).collect();
    // Enough to pass for motion from one frame to the next.
    let jitter = |time: f64| [((noise(1, &time.to_string()) % 1000) as f64 / 1000.0 - 0.5) * 0.003, 0.0, 0.0];
    let result = retargeted(&rig.playing_at(120.0, &shifted(&poses, jitter)), Rig::human(DWARF).scene());
    assert!(slide(&result, 0.0) < 0.002);
    let ankle = |frame: u32| {
        let pose = result.pose_at(&result.clips[0], f64::from(frame) / 120.0);
        result.node_to_world(&pose)[result.node_named("foot_l").unwrap()].translation
    };
    assert!((1..120).all(|frame| (ankle(frame - 1) + ankle(frame + 1)).distance(2.0 * ankle(frame)) < 0.006));
}

#[test]
fn a_source_with_no_feet_to_show_its_floor_leaves_the_same_skeleton_on_its_own() {
    let rig = Rig::human(ADULT);
    // The ankles stand a little higher than at rest, and that is part of the motion.
    let poses = shifted(&rig.walk(), |_| [0.0, 0.02, 0.0]);
    let mut hat = rig.clone();
    hat.vertices.iter_mut().for_each(|vertex| *vertex = ("head".into(), vertex.1 + rig.at("head")));
    for source in [hat, rig.clone().bare()] {
        let result = retargeted(&source.playing(&poses), rig.scene());
        assert!(position(&result, 5, "foot_l").distance(poses[5].at("foot_l")) < 1e-5);
    }
}

#[test]
fn feet_that_hang_on_the_root_work_in_either_rig() {
    let loose = |rig: Rig| rig.rehung("foot_l", "root").rehung("foot_r", "root").shuffled(1);
    let (adult, dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    let usual = retargeted(&adult.playing(&adult.walk()), dwarf.scene());
    let loose_walk: Vec<_> = adult.walk().into_iter().map(loose).collect();
    for result in [
        retargeted(&adult.playing(&adult.walk()), loose(dwarf.clone()).scene()),
        retargeted(&loose(adult.clone()).playing(&loose_walk), dwarf.scene()),
    ] {
        for (frame, bone) in [(4, "foot_l"), (22, "ball_l"), (22, "calf_r"), (9, "ball_r")] {
            assert!(position(&result, frame, bone).distance(position(&usual, frame, bone)) < 1e-4, "{bone}");
        }
    }
}

#[test]
fn a_long_hand_stays_out_of_the_floor() {
    let (rig, mut dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    dwarf.vertices.push(("hand_l".into(), dwarf.at("hand_l") + dvec3(0.6, 0.0, 0.0)));
    let lowered = rig.clone().bent("upperarm_l", DQuat::from_rotation_z(-1.5));
    let result = retargeted(&rig.playing(&vec![lowered; 4]), dwarf.scene());
    assert!(lowest_vertex(&result, 2).abs() < 1e-3);
}

#[test]
fn a_foot_that_points_backwards_lies_on_its_instep() {
    let rig = Rig::human(ADULT);
    let trailing = rig.clone().bent("foot_l", DQuat::from_rotation_x(2.0));
    let result = retargeted(&rig.playing(&vec![trailing; 4]), Rig::human(DWARF).scene());
    assert!(lowest_vertex(&result, 2).abs() < 1e-3);
    assert!(position(&result, 2, "foot_l").y < 0.09 && position(&result, 2, "ball_l").z < -0.1);
}

#[test]
fn a_caped_body_crouches_no_lower_than_its_hem_allows() {
    let (rig, mut caped) = (Rig::human(ADULT), Rig::human(DWARF));
    caped.vertices.push(("pelvis".into(), dvec3(0.0, 0.05, -0.2)));
    let bend = |pose: Rig, (bone, angle): (&str, f64)| {
        ["l", "r"].iter().fold(pose, |pose, side| pose.bent(&format!("{bone}_{side}"), DQuat::from_rotation_x(angle)))
    };
    let crouch = [("thigh", -0.6), ("calf", 1.2), ("foot", -0.6)].into_iter().fold(rig.clone(), bend);
    let poses = shifted(&vec![crouch; 4], |_| [0.0, -0.86 * (1.0 - 0.6f64.cos()), 0.0]);
    let result = retargeted(&rig.playing(&poses), caped.scene());
    assert!((caped.at("pelvis").y - position(&result, 2, "pelvis").y - 0.05).abs() < 1e-3);
    assert!(lowest_vertex(&result, 2).abs() < 1e-3);
}

#[test]
fn an_upturned_foot_keeps_its_ankle_above_the_floor() {
    let rig = Rig::human(ADULT);
    let sunk = shifted(&vec![rig.clone().bent("foot_l", DQuat::from_rotation_x(2.7)); 4], |_| [0.0, -0.1, 0.0]);
    assert!(position(&retargeted(&rig.playing(&sunk), Rig::human(DWARF).scene()), 2, "foot_l").y > 0.04);
}

#[test]
fn a_foot_that_is_lifted_while_it_stands_leaves_the_floor_without_a_drop() {
    let rig = Rig::human(ADULT);
    // The source stands in its own floor, and then glides off at the same depth.
    let poses = shifted(&vec![rig.clone(); 31], |time| [0.0, -0.07, 0.4 * (time - 0.5).max(0.0)]);
    let result = retargeted(&rig.playing(&poses), Rig::human(DWARF).scene());
    let height = |frame| position(&result, frame, "foot_l").y;
    assert!(lowest_vertex(&result, 5).abs() < 1e-3);
    assert!((0..29).all(|frame| (height(frame + 1) - height(frame)).abs() < 0.006));
}

#[test]
fn a_knee_that_ik_bends_stays_out_of_the_floor() {
    let (rig, mut dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    for knee in ["calf_l", "calf_r"] {
        dwarf.vertices.push((knee.into(), dwarf.at(knee) + dvec3(0.0, 0.0, 0.06)));
    }
    let bend = |pose: Rig, (bone, angle): (&str, f64)| {
        ["l", "r"].iter().fold(pose, |pose, side| pose.bent(&format!("{bone}_{side}"), DQuat::from_rotation_x(angle)))
    };
    let kneeling = [("calf", 1.6), ("foot", 1.0)].into_iter().fold(rig.clone(), bend);
    let drop = kneeling.at("calf_l").y - 0.02;
    let result = retargeted(&rig.playing(&shifted(&vec![kneeling; 4], |_| [0.0, -drop, 0.0])), dwarf.scene());
    assert!(lowest_vertex(&result, 2).abs() < 2e-3, "{}", lowest_vertex(&result, 2));
}
