//! Rotations, the root and the helper bones.

use proptest::prelude::*;
use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::glam::{DQuat, DVec3, Vec3, dvec3};
use sinew_core::model::{Morph, MorphDeltas, Property, Track};
use support::rigs::{ADULT, DWARF, Rig, STRIDE, mixamo_name, noise, position, retargeted, rotation};

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_twin_repeats_the_motion_however_it_was_exported(seed in 0..1000u64, yaw in 0.0..6.3, scale in 0.1..100.0) {
        let (rig, facing) = (Rig::human(ADULT), DQuat::from_rotation_y(yaw));
        let (walk, anonymous) = (rig.walk(), |name: &str| format!("j{}", noise(seed, name)));
        let twin = rig.clone().in_a_pose().moved(facing, scale).rerolled(seed).shuffled(seed).renamed(anonymous);
        let result = retargeted(&rig.playing(&walk), twin.scene());
        for frame in [0, 7, 30] {
            for joint in &walk[frame].joints {
                let gap = position(&result, frame, &anonymous(&joint.name)).distance(facing * joint.at * scale);
                prop_assert!(gap < 1e-4 * scale, "{} is {gap} off", joint.name);
            }
        }
    }
}

#[test]
fn arms_and_fingers_point_as_the_sources_do_from_any_rest_pose() {
    let rig = Rig::human(ADULT).bare();
    let walk = rig.walk();
    for rest in [&rig, &walk[5]] {
        let source = rest
            .clone()
            .renamed(mixamo_name)
            .playing(&Vec::from_iter(walk.iter().map(|pose| pose.clone().renamed(mixamo_name))));
        let result = retargeted(&source, Rig::human(DWARF).in_a_pose().rerolled(2).scene());
        let bones = [
            ("upperarm_r", "lowerarm_r"),
            ("lowerarm_l", "hand_l"),
            ("index_02_l", "index_03_l"),
            ("ring_01_r", "index_01_r"),
        ];
        for (frame, (from, to)) in [0, 11, 23].into_iter().flat_map(|frame| bones.map(|bone| (frame, bone))) {
            let (wanted, found) = (
                walk[frame].at(to) - walk[frame].at(from),
                position(&result, frame, to) - position(&result, frame, from),
            );
            assert!(wanted.angle_between(found) < 2e-3, "{from} in frame {frame}");
        }
    }
}

#[test]
fn a_bend_spreads_over_a_longer_spine_and_ends_the_same() {
    let rig = Rig::human(ADULT);
    let bow = (1..=3).fold(rig.clone(), |pose, bone| pose.bent(&format!("spine_0{bone}"), DQuat::from_rotation_x(0.3)));
    let result = retargeted(&rig.playing(&[bow]), Rig::human(DWARF).rerolled(4).scene());
    let angles: Vec<_> =
        (1..=5).map(|bone| rotation(&result, 0, &format!("spine_0{bone}")).angle_between(DQuat::IDENTITY)).collect();
    assert!(angles.windows(2).all(|pair| (0.1..0.25).contains(&(pair[1] - pair[0]))), "{angles:?}");
    assert!((angles[4] - 0.9).abs() < 1e-3);
}

#[test]
fn travel_scales_with_the_legs_and_stays_on_the_root() {
    let rig = Rig::human(ADULT);
    let source = rig.playing(&rig.walk());
    let travel = DVec3::Z * STRIDE * (DWARF.thigh + DWARF.shin) / (ADULT.thigh + ADULT.shin);
    assert!(position(&retargeted(&source, Rig::human(DWARF).scene()), 30, "root").distance(travel) < 1e-5);

    let mut rootless = Rig::human(DWARF);
    rootless.joints.remove(0);
    rootless.joints[0].parent = None;
    let result = retargeted(&source, rootless.scene());
    assert!((position(&result, 30, "pelvis") - position(&result, 0, "pelvis")).distance(travel) < 1e-3);
    assert!(position(&result, 0, "pelvis").y > 0.85 * rootless.at("pelvis").y);
}

#[test]
fn twist_bones_share_the_roll_and_ik_bones_follow_their_limbs() {
    let (rig, dwarf) = (Rig::human(ADULT), Rig::human(DWARF));
    let (halfway, ankle) = (dwarf.at("lowerarm_l").midpoint(dwarf.at("hand_l")), dwarf.at("foot_r"));
    let target = dwarf.with("lowerarm_twist_01_l", "lowerarm_l", halfway).with("ik_foot_root", "root", DVec3::ZERO);
    let target = target.with("ik_foot_r", "ik_foot_root", ankle).rerolled(3).scene();

    let rolled = retargeted(&rig.playing(&[rig.clone().bent("hand_l", DQuat::from_rotation_x(1.2))]), target.clone());
    assert!(rotation(&rolled, 0, "lowerarm_twist_01_l").angle_between(DQuat::from_rotation_x(0.6)) < 1e-3);
    let walking = retargeted(&rig.playing(&rig.walk()), target);
    assert!(
        (0..=30)
            .all(|frame| position(&walking, frame, "ik_foot_r").distance(position(&walking, frame, "foot_r")) < 1e-5)
    );
}

#[test]
fn a_mirrored_and_scaled_joint_changes_nothing() {
    let rig = Rig::human(ADULT);
    let (source, plain) = (rig.playing(&rig.walk()), Rig::human(DWARF).bare().scene());
    let mut odd = plain.clone();
    odd.nodes[0].rest.scale = Vec3::splat(-0.01);
    odd.nodes[1..].iter_mut().for_each(|node| node.rest.translation *= -100.0);
    let (plain, odd) = (retargeted(&source, plain), retargeted(&source, odd));
    assert!(["hand_l", "ball_r"].iter().all(|name| position(&plain, 9, name).distance(position(&odd, 9, name)) < 1e-4));
}

#[test]
fn morphs_pass_by_name_and_whatever_is_lost_is_reported() {
    let rig = Rig::human(ADULT).with("tail", "pelvis", dvec3(0.0, 0.9, -0.1));
    let mut source = rig.playing(&[rig.clone(), rig.clone().bent("tail", DQuat::from_rotation_y(1.0))]);
    let mut target = Rig::human(DWARF).scene();
    for (scene, names) in [(&mut source, ["Smile", "Frown"]), (&mut target, ["Blink", "smile"])] {
        scene.meshes[0].morphs = names.map(|name| Morph::new(name, 0.25)).into();
        scene.meshes[0].primitives[0].morph_deltas = vec![MorphDeltas::default(); 2];
    }
    let body = source.node_named("Body").unwrap();
    source.clips[0].tracks.push(Track::linear(body, Property::MorphWeights, [0.0].into(), vec![0.75, 0.5]));

    let result = retarget(&source, &target, &RetargetOptions::default()).unwrap();
    assert_eq!(
        target.pose_at(&result.value.clips[0], 0.0).morph_weights[target.node_named("Body").unwrap()],
        [0.25, 0.75]
    );
    let warned = |code: &str, name: &str| result.warnings.iter().any(|w| w.code == code && w.message.contains(name));
    assert!(warned("morph-not-retargeted", "`Frown`") && warned("bone-not-retargeted", "`tail`"));
}

#[test]
fn a_moving_prop_and_an_unnamed_morph_are_reported_as_lost() {
    let rig = Rig::human(ADULT);
    let mut source = rig.playing(&rig.walk());
    source.meshes[0].morphs = vec![Morph::new("", 0.0)];
    source.meshes[0].primitives[0].morph_deltas = vec![MorphDeltas::default()];
    let (body, ball) = (source.node_named("Body").unwrap(), source.nodes.len());
    source.nodes.push(sinew_core::model::Node::new("ball", None, sinew_core::model::Transform::IDENTITY));
    source.clips[0].tracks.extend([
        Track::linear(body, Property::MorphWeights, [0.0].into(), vec![1.0]),
        Track::linear(ball, Property::Translation, [0.0, 1.0].into(), vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.0]),
    ]);
    let warnings = retarget(&source, &rig.scene(), &RetargetOptions::default()).unwrap().warnings;
    let codes: Vec<_> = warnings.iter().map(|warning| warning.code).collect();
    assert_eq!(codes, ["morph-not-retargeted", "node-not-retargeted"]);
}
