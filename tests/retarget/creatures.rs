//! Rigs that are not two humanoids.

use sinew::Scene;
use sinew::glam::DQuat;
use sinew::retarget::{RetargetOptions, retarget};

use crate::rigs::{ADULT, Rig, noise, place, retargeted};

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
        assert!(place(&result, 0, &anonymous(&joint.name)).distance(facing * joint.at * 2.0) < 1e-5, "{}", joint.name);
    }
}

#[test]
fn a_fox_and_a_human_are_refused_even_with_the_same_names() {
    let limbs = ["head", "hand_l", "hand_r", "foot_l", "foot_r"];
    let human = Rig::human(ADULT).down_to(&limbs).renamed(crate::rigs::mixamo_name);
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

    let mut headless = human.clone().bare();
    headless.joints.retain(|joint| !["head", "neck_01"].contains(&joint.name.as_str()));
    assert!(refusal(&human.playing(&human.walk()), &headless.scene()).1.contains("no bone for `head`"));
}

#[test]
fn rigs_that_give_nothing_to_measure_are_refused() {
    let human = Rig::human(ADULT).bare();
    let source = human.playing(&human.walk());
    assert_eq!(refusal(&source, &Scene::default()).0, "rigs-do-not-match");
    assert_eq!(refusal(&source, &human.clone().moved(DQuat::IDENTITY, 0.0).scene()).0, "flat-skeleton");
    assert_eq!(
        refusal(&source, &human.clone().moved(DQuat::from_rotation_x(1.57), 1.0).scene()).0,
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
