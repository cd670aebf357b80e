//! `keep-contacts`, judged on the skin of bodies that are made of tubes.

use proptest::prelude::*;
use sinew_anim::retarget::{ClipQuality, RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, dvec3};
use support::flesh::{Flesh, SLIM, skin_at};
use support::rigs::{ADULT, Rig, position};

const STOUT: Flesh = Flesh { trunk: 0.26, ..SLIM };

fn run(source: &Scene, target: &Rig, keep_contacts: bool) -> (Scene, ClipQuality) {
    let (mut options, mut scene) = (RetargetOptions::default(), target.scene());
    options.keep_contacts = keep_contacts;
    let mut result = retarget(source, &scene, &options).unwrap().value;
    scene.clips = result.clips;
    (scene, result.report.clips.remove(0))
}

/// The vertices of some joints in a frame.
fn skin_of(rig: &Rig, scene: &Scene, frame: usize, joints: &[&str]) -> Vec<DVec3> {
    let vertices = skin_at(scene, "Body", frame).into_iter().zip(&rig.vertices);
    vertices.filter(|(_, (joint, _))| joints.contains(&joint.as_str())).map(|(at, _)| at).collect()
}

/// How near some points come to the vertical axis, round which the trunk and the head are tubes.
fn least_radius(points: &[DVec3]) -> f64 {
    points.iter().map(|point| point.with_y(0.0).length()).fold(f64::MAX, f64::min)
}

fn left_arm(rig: &Rig, upper: DVec3, lower: DVec3) -> Rig {
    rig.clone().aimed(&[("upperarm_l", "lowerarm_l", upper), ("lowerarm_l", "hand_l", lower)])
}

/// The forearm lies across the belly, 2 cm clear of a slim one.
fn arm_across(rig: &Rig) -> Rig {
    left_arm(rig, dvec3(0.05, -0.21, 0.185), DVec3::NEG_X)
}

#[test]
fn an_arm_comes_out_of_a_stout_trunk_and_the_feet_stay() {
    let (rig, stout) = (Rig::human(ADULT).fleshed(SLIM), Rig::human(ADULT).fleshed(STOUT));
    let source = rig.playing(&vec![arm_across(&rig); 4]);
    let [(plain, before), (kept, after)] = [false, true].map(|keep| run(&source, &stout, keep));
    let radius = |scene: &Scene| least_radius(&skin_of(&stout, scene, 2, &["lowerarm_l", "hand_l"]));
    assert!(radius(&plain) < 0.16 && radius(&kept) > 0.22, "{} and {}", radius(&plain), radius(&kept));
    assert!(before.self_penetration.unwrap() > 0.25 && after.self_penetration.unwrap() < 0.05);
    for bone in ["foot_l", "foot_r", "head", "hand_r"] {
        assert!(position(&plain, 2, bone).distance(position(&kept, 2, bone)) < 1e-5, "{bone}");
    }
}

#[test]
fn where_nothing_collides_nothing_changes() {
    let rig = Rig::human(ADULT).fleshed(SLIM);
    let waving: Vec<_> =
        (0..20).map(|at| rig.clone().bent("upperarm_l", DQuat::from_rotation_y(-0.05 * f64::from(at)))).collect();
    let touching = vec![left_arm(&rig, dvec3(0.05, -0.23, 0.16), DVec3::NEG_X); 4];
    for (poses, flesh) in [(waving, STOUT), (touching, SLIM)] {
        let [plain, kept] =
            [false, true].map(|keep| run(&rig.playing(&poses), &Rig::human(ADULT).fleshed(flesh), keep).0);
        assert!(support::largest_gap(&skin_at(&plain, "Body", 3), &skin_at(&kept, "Body", 3)) < 1e-5);
    }
}

#[test]
fn a_hand_finds_a_thinner_belly_and_eases_in() {
    let (stout, slim) = (Rig::human(ADULT).fleshed(Flesh { trunk: 0.2, ..SLIM }), Rig::human(ADULT).fleshed(SLIM));
    let pose = |frame: u32| {
        let away = 1.0 - sinew_core::geometry::numbers::smoothstep(f64::from(frame) / 30.0 - 1.0);
        left_arm(&stout, dvec3(0.08, -0.16, 0.225), dvec3(-1.0, 0.0, 0.05 + 2.0 * away))
    };
    let source = stout.playing(&(0..75).map(pose).collect::<Vec<_>>());
    let [(plain, before), (kept, after)] = [false, true].map(|keep| run(&source, &slim, keep));
    let gap = |scene: &Scene| least_radius(&skin_of(&slim, scene, 70, &["hand_l"])) - SLIM.trunk;
    assert!(gap(&plain) > 0.06 && gap(&kept).abs() < 0.025, "{} and {}", gap(&plain), gap(&kept));
    assert!(before.contacts_lost.unwrap() > 0.9 && after.contacts_lost.unwrap() < 0.1);
    let wrist = |frame| position(&kept, frame, "hand_l");
    assert!(wrist(0).distance(position(&plain, 0, "hand_l")) < 0.01);
    assert!((1..74).all(|frame| (wrist(frame - 1) + wrist(frame + 1)).distance(2.0 * wrist(frame)) < 0.004));
}

#[test]
fn a_source_with_no_mesh_has_a_plain_body_to_touch() {
    let (rig, thin) = (Rig::human(ADULT).bare(), Rig::human(ADULT).fleshed(Flesh { trunk: 0.05, ..SLIM }));
    let source = rig.playing(&vec![left_arm(&rig, dvec3(0.08, -0.23, 0.135), DVec3::NEG_X); 4]);
    let gaps =
        [false, true].map(|keep| least_radius(&skin_of(&thin, &run(&source, &thin, keep).0, 2, &["hand_l"])) - 0.05);
    assert!(gaps[0] > 0.035 && gaps[1].abs() < 0.02, "{gaps:?}");
}

#[test]
fn a_two_handed_grip_holds_on_wider_shoulders() {
    let (rig, mut broad) = (Rig::human(ADULT).fleshed(SLIM), Rig::human(ADULT));
    broad
        .joints
        .iter_mut()
        .filter(|joint| joint.at.x.abs() > 0.15)
        .for_each(|joint| joint.at.x += 0.08 * joint.at.x.signum());
    let grip = left_arm(&rig, dvec3(0.0, -0.6, 1.0), dvec3(-0.135, 0.0, 0.222)).aimed(&[
        ("upperarm_r", "lowerarm_r", dvec3(0.0, -0.6, 1.0)),
        ("lowerarm_r", "hand_r", dvec3(0.135, 0.0, 0.222)),
        ("hand_l", "middle_01_l", dvec3(0.0, -0.1, 1.0)),
        ("hand_r", "middle_01_r", dvec3(0.0, -0.1, 1.0)),
    ]);
    let (source, broad) = (rig.playing(&vec![grip.clone(); 4]), broad.fleshed(SLIM));
    let width = |scene: &Scene| position(scene, 2, "middle_01_l").distance(position(scene, 2, "middle_01_r"));
    let [plain, kept] = [false, true].map(|keep| width(&run(&source, &broad, keep).0) - width(&source));
    assert!((plain - 0.16).abs() < 1e-3 && kept.abs() < 0.015, "{plain} and {kept}");
}

#[test]
fn thick_knees_part_and_leave_the_feet_where_they_are() {
    let (rig, thick) = (Rig::human(ADULT).fleshed(SLIM), Rig::human(ADULT).fleshed(Flesh { limb: 0.085, ..SLIM }));
    let knock_kneed = [("l", 1.0), ("r", -1.0)].into_iter().fold(rig.clone(), |pose, (side, x)| {
        let [thigh, calf, foot] = ["thigh", "calf", "foot"].map(|bone| format!("{bone}_{side}"));
        pose.aimed(&[(&thigh, &calf, dvec3(-0.04 * x, -0.35, 0.26)), (&calf, &foot, dvec3(0.04 * x, -0.33, -0.26))])
    });
    let [plain, kept] = [false, true].map(|keep| run(&rig.playing(&vec![knock_kneed.clone(); 4]), &thick, keep).0);
    let width = |scene: &Scene| position(scene, 2, "calf_l").x - position(scene, 2, "calf_r").x;
    assert!(width(&plain) < 0.11 && width(&kept) > 0.135, "{} and {}", width(&plain), width(&kept));
    assert!(position(&plain, 2, "ball_l").distance(position(&kept, 2, "ball_l")) < 1e-5);
}

#[test]
fn each_new_figure_fails_its_limit() {
    let (rig, stout) = (Rig::human(ADULT).fleshed(SLIM), Rig::human(ADULT).fleshed(STOUT));
    let thin = Rig::human(ADULT).fleshed(Flesh { trunk: 0.04, ..SLIM });
    let touching = rig.playing(&vec![left_arm(&rig, dvec3(0.05, -0.23, 0.16), DVec3::NEG_X); 4]);
    let supine = rig.clone().bent("pelvis", DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2));
    let lying = rig.playing(&super::feet::shifted(&vec![supine; 4], |_| [0.0, -0.84, 0.0]));
    let cases: [(_, _, _, fn(&mut RetargetOptions)); 3] = [
        (&touching, &stout, "max-self-penetration", |it| it.max_self_penetration = Some(0.1)),
        (&touching, &thin, "max-contacts-lost", |it| it.max_contacts_lost = Some(0.5)),
        (&lying, &thin, "max-hovering", |it| it.max_hovering = Some(0.02)),
    ];
    for (source, target, key, set) in cases {
        let mut options = RetargetOptions::default();
        set(&mut options);
        options.no_ik = true;
        let failed = retarget(source, &target.scene(), &options).unwrap().value.report.clips.remove(0).flags;
        assert_eq!(Vec::from_iter(failed.iter().filter(|flag| flag.fails).map(|flag| flag.option)), [key]);
        // A copy of the skeleton is corrected only if its steps are.
        (options.no_ik, options.keep_contacts, options.lock_feet) = (false, true, true);
        assert!(retarget(source, &target.scene(), &options).unwrap().value.report.passed(), "{key}");
    }
}

#[test]
fn a_creature_is_told_that_it_has_no_contacts() {
    let (fox, mut options) = (Rig::fox(1.0), RetargetOptions::default());
    options.keep_contacts = true;
    let warnings = retarget(&fox.playing(&vec![fox.clone(); 2]), &Rig::fox(2.0).scene(), &options).unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.code == "contacts-not-kept"));
}

proptest! {
    #![proptest_config(support::seeded(12))]

    #[test]
    fn a_loop_stays_a_loop_and_no_arm_stretches(trunk in 0.05..0.3, head in 0.08..0.3, reach in 0.0..0.3) {
        let (rig, target) = (Rig::human(ADULT).fleshed(SLIM), Rig::human(ADULT).fleshed(Flesh { trunk, head, ..SLIM }));
        let pose = |frame: u32| {
            let (sine, cosine) = (std::f64::consts::TAU * f64::from(frame) / 30.0).sin_cos();
            left_arm(&rig, dvec3(0.08, -0.2 * cosine, 0.16 + reach), dvec3(-1.0, 0.4 * sine, 0.1))
        };
        let source = rig.playing(&(0..=30).map(pose).collect::<Vec<_>>());
        let (result, _) = run(&source, &target, true);
        prop_assert!(support::largest_gap(&skin_at(&result, "Body", 0), &skin_at(&result, "Body", 30)) < 1e-5);
        prop_assert!((0..30).all(|frame| (position(&result, frame, "hand_l").distance(position(&result, frame, "lowerarm_l")) - 0.26).abs() < 1e-5));
        prop_assert_eq!(&result.clips, &run(&source, &target, true).0.clips);
    }
}
