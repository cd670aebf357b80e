//! Rigs that are not two humanoids.

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, dvec3};
use support::rigs::{ADULT, Rig, noise, position, retargeted, rotation};

fn refusal(source: &Scene, target: &Scene) -> (&'static str, String) {
    let error = retarget(source, target, &RetargetOptions::default()).unwrap_err();
    (error.diagnostic().code, error.diagnostic().message.clone())
}

#[test]
fn a_creature_takes_clips_from_its_own_family() {
    let (fox, facing) = (Rig::fox(1.0), DQuat::from_rotation_y(1.0));
    let pose = fox.clone().bent("Tail1", DQuat::from_rotation_y(0.8)).bent("LeftArm", DQuat::from_rotation_x(-0.5));
    let anonymous = |name: &str| format!("j{}", noise(1, name));
    let wolf = Rig::fox(2.0).moved(facing, 1.0).rerolled(1).shuffled(2).renamed(anonymous);
    let result = retargeted(&fox.playing(std::slice::from_ref(&pose)), wolf.scene());
    for joint in &pose.joints {
        assert!(
            position(&result, 0, &anonymous(&joint.name)).distance(facing * joint.at * 2.0) < 1e-5,
            "{}",
            joint.name
        );
    }
}

#[test]
fn a_fox_and_a_human_are_refused_even_with_the_same_names() {
    let limbs = ["head", "hand_l", "hand_r", "foot_l", "foot_r"];
    let human = Rig::human(ADULT).down_to(&limbs).renamed(support::rigs::mixamo_name);
    for (source, target) in [(Rig::fox(1.0), human.clone()), (human, Rig::fox(1.0))] {
        let (code, message) = refusal(&source.playing(std::slice::from_ref(&source)), &target.scene());
        assert_eq!(code, "rigs-do-not-match");
        assert!(message.contains("not a humanoid"), "{message}");
    }
}

#[test]
fn the_error_lists_what_a_partial_humanoid_lacks() {
    let human = Rig::human(ADULT);
    let (_, message) =
        refusal(&human.playing(&human.walk()), &human.down_to(&["head", "hand_l", "foot_l", "foot_r"]).scene());
    assert!(message.contains("the target has no bone for `rightUpperArm`, `rightLowerArm`, `rightHand`"), "{message}");

    let mut headless = human.down_to(&["hand_l", "hand_r"]);
    headless.joints.retain(|joint| !joint.name.contains("hand"));
    assert!(refusal(&human.playing(&human.walk()), &headless.scene()).1.contains("no bone for `head`"));
}

#[test]
fn rigs_that_give_nothing_to_measure_are_refused() {
    let human = Rig::human(ADULT).bare();
    let source = human.playing(&human.walk());
    assert_eq!(refusal(&source, &Scene::default()).0, "rigs-do-not-match");
    assert_eq!(refusal(&source, &human.clone().moved(DQuat::IDENTITY, 0.0).scene()).0, "flat-skeleton");
    assert_eq!(
        refusal(&source, &human.clone().moved(DQuat::from_rotation_x(1.1), 1.0).scene()).0,
        "target-not-upright"
    );

    let mut endless = source.clone();
    endless.clips[0].duration = 1e12;
    assert_eq!(refusal(&endless, &human.scene()).0, "clip-too-long");
}

#[test]
fn creatures_that_rest_differently_get_a_warning() {
    let fox = Rig::fox(1.0);
    let codes = |target: Rig| {
        let result = retarget(&fox.playing(std::slice::from_ref(&fox)), &target.scene(), &RetargetOptions::default());
        result.unwrap().warnings.iter().map(|warning| warning.code).collect::<Vec<_>>()
    };
    assert!(codes(Rig::fox(2.0)).is_empty());
    let legs = [("LeftArm", 0.7), ("RightArm", -0.7), ("LeftUpLeg", 0.7), ("RightUpLeg", -0.7)];
    let splayed = legs.iter().fold(fox.clone(), |rig, &(leg, angle)| rig.bent(leg, DQuat::from_rotation_z(angle)));
    assert_eq!(codes(splayed), ["rest-poses-differ"]);
}

/// A taller beast with other names, a longer tail, a muzzle, and one more bone in each leg.
fn lizard() -> Rig {
    let mut rig = Rig::default();
    let back = [(0.7, -0.4), (0.7, -0.2), (0.7, 0.1), (0.7, 0.4), (0.8, 0.55), (0.9, 0.7)];
    rig.chain(None, back.into_iter().enumerate().map(|(n, (y, z))| (format!("a{n}"), dvec3(0.0, y, z))));
    rig.chain(Some("a0"), (0..5).map(|n| (format!("t{n}"), dvec3(0.0, 0.65, -0.5 - 0.15 * f64::from(n)))));
    for (limb, parent, x, z) in
        [("p", "a3", 0.1, 0.4), ("q", "a3", -0.1, 0.4), ("u", "a0", 0.1, -0.4), ("v", "a0", -0.1, -0.4)]
    {
        let joints = [(0.65, 0.0), (0.45, 0.15), (0.25, -0.1), (0.04, 0.0)].into_iter().enumerate();
        rig.chain(Some(parent), joints.map(|(n, (y, bend))| (format!("{limb}{n}"), dvec3(x, y, z + bend))));
    }
    rig
}

#[test]
fn creatures_with_the_same_legs_are_matched_by_their_chains() {
    let (fox, facing) = (Rig::fox(1.0), DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2));
    let wag = DQuat::from_rotation_y(0.4);
    let pose = fox.clone().bent("Tail1", wag).bent("Tail2", wag).bent("LeftArm", DQuat::from_rotation_x(-1.2));
    let result = retargeted(&fox.playing(&[pose]), lizard().moved(facing, 1.0).rerolled(1).shuffled(1).scene());
    for (bone, angle) in [("t0", 0.4), ("t2", 0.6), ("t4", 0.8)] {
        assert!(rotation(&result, 0, bone).angle_between(DQuat::from_rotation_y(angle)) < 2e-3, "{bone}");
    }
    assert!(position(&result, 0, "p3").y > 0.3);
    assert!(["q3", "u3", "v3"].iter().all(|paw| position(&result, 0, paw).distance(facing * lizard().at(paw)) < 1e-3));
}

#[test]
fn a_creatures_paws_stay_planted_while_its_body_sways() {
    let fox = Rig::fox(1.0);
    let sway = |frame: u32| {
        let (mut pose, angle) = (fox.clone(), 0.02 * f64::from(frame));
        for (top, paw) in [("Arm", "Hand"), ("UpLeg", "Foot")] {
            for side in ["Left", "Right"] {
                pose = pose.bent(&format!("{side}{top}"), DQuat::from_rotation_x(angle));
                pose = pose.bent(&format!("{side}{paw}"), DQuat::from_rotation_x(-angle));
            }
        }
        let back = fox.at("LeftFoot") - pose.at("LeftFoot");
        pose.joints.iter_mut().for_each(|joint| joint.at += back);
        pose
    };
    let result = retargeted(&fox.playing(&Vec::from_iter((0..20).map(sway))), lizard().scene());
    assert!(position(&result, 19, "a0").z - position(&result, 0, "a0").z > 0.2);
    assert!(["p3", "v3"].iter().all(|paw| position(&result, 19, paw).distance(position(&result, 0, paw)) < 1e-4));
}

#[test]
fn an_avatar_with_floating_hands_takes_what_it_has_with_a_warning() {
    let human = Rig::human(ADULT);
    let mut avatar = human.clone().bare().rehung("hand_l", "spine_03").rehung("hand_r", "spine_03");
    avatar = avatar.down_to(&["head", "index_03_l", "index_03_r", "ring_03_l", "ring_03_r"]);
    let (walk, source) = (human.walk(), human.playing(&human.walk()));
    let warnings = retarget(&source, &avatar.scene(), &RetargetOptions::default()).unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.code == "partial-humanoid" && warning.message.contains("leftFoot")));
    let result = retargeted(&source, avatar.scene());
    for bone in ["head", "hand_r", "index_03_l"] {
        assert!(position(&result, 8, bone).distance(walk[8].at(bone)) < 1e-3, "{bone}");
    }
}

#[test]
fn controls_markers_and_long_ears_do_not_keep_two_families_apart() {
    let mut wolf = lizard();
    for (side, x) in [("L", 1.0), ("R", -1.0)] {
        wolf.chain(Some("a5"), (1..5).map(|n| (format!("Ear{n}.{side}"), dvec3(0.12 * x * f64::from(n), 0.95, 0.7))));
        for (end, z) in [("Front", 0.4), ("Back", -0.4)] {
            let controls = [("IK", 0.04), ("Pole", 0.3), ("Target", 0.0)].into_iter();
            wolf.chain(Some("a0"), controls.map(|(name, y)| (format!("{name}{end}.{side}"), dvec3(0.1 * x, y, z))));
        }
    }
    let fox = Rig::fox(1.0);
    let result = retargeted(&fox.playing(&[fox.clone().bent("LeftArm", DQuat::from_rotation_x(-1.2))]), wolf.scene());
    assert!(position(&result, 0, "p3").y > 0.3 && position(&result, 0, "q3").distance(wolf.at("q3")) < 1e-3);
}
