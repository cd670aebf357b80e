use std::f64::consts::{FRAC_PI_2, TAU};

use proptest::prelude::*;
use sinew_core::glam::{DQuat, DVec3, dvec3};
use support::motions::playing;
use support::motions::stroll;
use support::motions::*;
use support::rigs::{ADULT, Rig, position, rotation};
use support::{assert_near, seeded};

const EXTRACT: &str = "root-motion = 'extract'";
const BAKE: &str = "root-motion = 'bake'";
const IN_PLACE: &str = "root-motion = 'in-place'";

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn extracting_and_baking_keep_every_world_pose(seed in 0..1000_u64, has_root: bool) {
        let rig = Rig::human(ADULT).with("ik_foot_l", "root", DVec3::X).rerolled(seed);
        let rig = if has_root { rig } else { without(rig, "root") };
        let scene = flailing(&rig, seed);
        let extracted = changed(&scene, EXTRACT).0;
        let baked = changed(&extracted, BAKE).0;
        prop_assert!(position(&extracted, 30, "root").distance(dvec3(1.0, 0.0, 2.0)) < 0.1);
        prop_assert!(position(&baked, 30, "root").length() < 1e-6);
        prop_assert!(world_gap(&scene, &extracted, body_names(&rig)) < 1e-4);
        prop_assert!(world_gap(&scene, &baked, body_names(&rig)) < 1e-4);
        prop_assert_eq!(&changed(&extracted, EXTRACT).0, &extracted);
    }
}

#[test]
fn the_root_goes_straight_and_the_hips_keep_their_sway() {
    let (scene, travel) = changed(&stroll(&Rig::human(ADULT)), EXTRACT);
    assert_near(position(&scene, 8, "root"), [0.0, 0.0, 0.4]);
    assert!(rotation(&scene, 8, "root").is_near_identity() && position(&scene, 8, "pelvis").x > 0.039);
    assert!((travel[0].speed - 1.5).abs() < 1e-5 && travel[0].turn.abs() < 1e-3);
}

#[test]
fn the_root_turns_with_the_body_but_not_with_a_somersault() {
    let rig = Rig::human(ADULT);
    let (scene, travel) = changed(&playing(&rig, |time| carried(rig.clone(), FRAC_PI_2 * time, DVec3::ZERO)), EXTRACT);
    assert_near(rotation(&scene, 30, "root") * DVec3::Z, [1.0, 0.0, 0.0]);
    assert!((travel[0].turn - 90.0).abs() < 1e-3);
    let rolling = playing(&rig, |time| rig.clone().bent("pelvis", DQuat::from_rotation_x(TAU * time)));
    let scene = changed(&rolling, EXTRACT).0;
    (0..=30).for_each(|frame| assert_near(rotation(&scene, frame, "root") * DVec3::Z, [0.0, 0.0, 1.0]));
}

#[test]
fn a_first_frame_for_calibration_is_no_part_of_the_way() {
    let rig = Rig::human(ADULT);
    let pose = |time: f64| if time == 0.0 { rig.clone() } else { carried(rig.clone(), 2.5, DVec3::X * (3.0 + time)) };
    let (scene, travel) = changed(&playing(&rig, pose), IN_PLACE);
    assert_near(position(&scene, 1, "pelvis"), [0.0, 0.96, 0.0]);
    assert!(travel[0].turn.abs() < 1e-3 && (travel[0].speed - 29.0 / 30.0).abs() < 1e-4);
}

#[test]
fn a_clip_in_place_keeps_its_sway_and_needs_no_root() {
    for rig in [Rig::human(ADULT), without(Rig::human(ADULT), "root")] {
        let (scene, travel) = changed(&stroll(&rig), IN_PLACE);
        let sway = (TAU * 8.0 / 30.0).sin();
        assert_near(position(&scene, 8, "pelvis"), [0.04 * sway, 0.96 + 0.02 * sway, 0.0]);
        assert_near(travel[0].offset.into(), [0.0, 0.0, 1.5]);
        assert_eq!(scene.nodes.len(), rig.joints.len() + 1);
    }
}

#[test]
fn a_helper_that_travels_too_stays_with_the_body_under_a_large_scale() {
    let rig = Rig::human(ADULT).bare().with("ik_foot_l", "root", DVec3::X).moved(DQuat::IDENTITY, 0.01);
    let mut scene = playing(&rig, |time| carried(rig.clone(), 0.0, 0.004 * time * DVec3::Z));
    scene.nodes[0].rest.scale *= 100.0;
    let scene = changed(&scene, IN_PLACE).0;
    assert_near(position(&scene, 30, "pelvis"), [0.0, 0.96, 0.0]);
    assert_near(position(&scene, 30, "ik_foot_l"), [1.0, 0.0, 0.0]);
}
