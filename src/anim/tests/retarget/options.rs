//! Phases, steps, hand goals and limits.

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3};
use support::rigs::{ADULT, DWARF, Rig, STRIDE, position, retargeted_with, rotation};

use super::feet::{shifted, slide};

const SCALE: f64 = (DWARF.thigh + DWARF.shin) / (ADULT.thigh + ADULT.shin);

fn walking(change: impl FnOnce(&mut RetargetOptions)) -> Scene {
    let rig = Rig::human(ADULT);
    retargeted_with(&rig.playing(&rig.walk()), Rig::human(DWARF).scene(), change)
}

#[test]
fn the_root_and_the_rotations_switch_off_separately() {
    let (dwarf, usual) = (Rig::human(DWARF), walking(|_| {}));
    let rooted = walking(|options| options.no_root = true);
    assert!(["root", "pelvis"].iter().all(|bone| position(&rooted, 20, bone).distance(dwarf.at(bone)) < 1e-5));
    assert!(rotation(&rooted, 20, "calf_l").angle_between(rotation(&usual, 20, "calf_l")) < 2e-3);

    let stiff = walking(|options| options.no_rotation = true);
    assert!(rotation(&stiff, 20, "hand_l").angle_between(rotation(&stiff, 20, "pelvis")) < 2e-3);
    assert!(position(&stiff, 20, "root").distance(position(&usual, 20, "root")) < 1e-5 && slide(&stiff, 0.0) < 1e-4);
}

#[test]
fn stride_and_stance_change_the_steps_and_add_no_slide() {
    let width = |scene: &Scene| position(scene, 5, "foot_l").x - position(scene, 20, "foot_r").x;
    let usual = width(&walking(|_| {}));
    let cases: [(Scene, f64, f64); 3] = [
        (walking(|options| options.stride = Some(1.3)), 1.3 * SCALE, 1.0),
        (walking(|options| options.stance = Some(1.5)), SCALE, 1.5),
        (walking(|options| options.keep_distance = true), 1.0, 1.0),
    ];
    for (result, travel, stance) in cases {
        for bone in ["root", "pelvis", "foot_l"] {
            let moved = position(&result, 30, bone) - position(&result, 0, bone);
            assert!(moved.with_y(0.0).distance(DVec3::Z * STRIDE * travel) < 2e-3, "{bone} moved by {moved}");
        }
        assert!((width(&result) / usual - stance).abs() < 0.05, "{} against {usual}", width(&result));
        assert!(slide(&result, 0.0) < 1e-3);
    }
}

#[test]
fn locking_removes_the_sources_own_slide_even_on_the_same_skeleton() {
    let rig = Rig::human(ADULT);
    let skating = rig.playing(&shifted(&rig.walk(), |time| [0.1 * time, 0.0, 0.0]));
    for target in [Rig::human(DWARF), rig] {
        assert!(slide(&retargeted_with(&skating, target.scene(), |_| {}), 0.0) > 0.02);
        assert!(slide(&retargeted_with(&skating, target.scene(), |options| options.lock_feet = true), 0.0) < 1e-4);
    }
}

#[test]
fn hand_goals_keep_a_clap_together_on_wider_shoulders() {
    let (rig, mut broad) = (Rig::human(ADULT), Rig::human(DWARF));
    broad
        .joints
        .iter_mut()
        .filter(|joint| joint.at.x.abs() > 0.15)
        .for_each(|joint| joint.at.x += 0.15 * joint.at.x.signum());
    // Straight arms of 0.54 from shoulders 0.18 off the middle meet there.
    let inwards = std::f64::consts::FRAC_PI_2 + (0.18f64 / 0.54).asin();
    let clap = rig
        .clone()
        .bent("upperarm_l", DQuat::from_rotation_y(-inwards))
        .bent("upperarm_r", DQuat::from_rotation_y(inwards));
    let [loose, joined] = [false, true].map(|hand_goals| {
        let source = rig.playing(&[clap.clone(), rig.clone()]);
        retargeted_with(&source, broad.scene(), |options| options.hand_goals = hand_goals)
    });
    let gap = |scene: &Scene, frame| position(scene, frame, "hand_l").distance(position(scene, frame, "hand_r"));
    assert!((gap(&loose, 0) - 0.3).abs() < 1e-3 && gap(&joined, 0) < 1e-3);
    assert_eq!(gap(&loose, 1), gap(&joined, 1));
}

#[test]
fn a_poor_clip_is_flagged_and_fails_only_a_limit_that_was_set() {
    let rig = Rig::human(ADULT).with("tail", "pelvis", DVec3::Y);
    let mut poses = rig.walk();
    poses[3] = poses[3].clone().bent("tail", DQuat::from_rotation_y(1.0));
    let report = |change: fn(&mut RetargetOptions)| {
        let mut options = RetargetOptions::default();
        change(&mut options);
        let report = retarget(&rig.playing(&poses), &Rig::human(DWARF).scene(), &options).unwrap().value.report;
        assert_eq!(report.clips[0].unmapped, ["tail"]);
        (report.passed(), report.clips[0].flags.iter().map(|flag| flag.option).collect::<Vec<_>>())
    };
    assert_eq!(report(|options| options.max_slide = Some(0.01)), (true, vec![]));
    assert_eq!(report(|options| options.no_ik = true), (true, vec!["max-slide"]));
    assert_eq!(report(|options| (options.no_ik, options.max_slide) = (true, Some(0.02))), (false, vec!["max-slide"]));
    assert_eq!(report(|options| options.max_unmapped = Some(0)), (false, vec!["max-unmapped"]));
}

#[test]
fn senseless_numbers_are_refused() {
    let rig = Rig::human(ADULT);
    for (stride, max_slide) in [(0.0, 0.1), (f64::NAN, 0.1), (1.0, -1.0), (1.0, f64::NAN)] {
        let mut options = RetargetOptions::default();
        (options.stride, options.max_slide) = (Some(stride), Some(max_slide));
        assert_eq!(
            retarget(&rig.playing(&rig.walk()), &rig.scene(), &options).unwrap_err().diagnostic().code,
            "invalid-option"
        );
    }
}

#[test]
fn an_option_that_needs_ik_is_warned_of_without_it() {
    let (source, target) = (Rig::human(ADULT), Rig::human(DWARF));
    let unused = |no_ik| {
        let mut options = RetargetOptions::default();
        (options.stance, options.no_ik) = (Some(2.0), no_ik);
        let warnings = retarget(&source.playing(&source.walk()), &target.scene(), &options).unwrap().warnings;
        warnings.iter().filter(|it| it.code == "unused-option" && it.message.contains("`stance`")).count()
    };
    assert_eq!([unused(false), unused(true)], [0, 1]);
}
