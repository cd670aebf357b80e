//! Humanoid roles from declarations, names and shape.

use std::collections::BTreeMap;

use proptest::prelude::*;
use sinew_core::glam::{DQuat, dvec3};
use sinew_core::model::{NodeKind, Role, Side};
use sinew_rig::matching::find_roles;
use support::rigs::{ADULT, Build, DWARF, Joint, Rig, mixamo_name, noise};

fn names_by_role(rig: &Rig) -> BTreeMap<Role, String> {
    find_roles(&rig.scene()).into_iter().map(|(role, node)| (role, rig.joints[node].name.clone())).collect()
}

#[test]
fn limbs_are_known_by_the_names_of_every_common_scheme() {
    let stems = ["clavicle", "upperarm", "lowerarm", "hand", "thigh", "calf", "foot", "ball"];
    let roles = [Role::Shoulder, Role::UpperArm, Role::LowerArm, Role::Hand];
    let roles = roles.into_iter().chain([Role::UpperLeg, Role::LowerLeg, Role::Foot, Role::Toes]);
    for scheme in [
        "Bip01 L Clavicle,Bip01 L UpperArm,Bip01 L Forearm,Bip01 L Hand,Bip01 L Thigh,Bip01 L Calf,Bip01 L Foot,Bip01 L Toe0",
        "DEF-shoulder.L,DEF-upper_arm.L,DEF-forearm.L,DEF-hand.L,DEF-thigh.L,DEF-shin.L,DEF-foot.L,DEF-toe.L",
        "lCollar,lShldrBend,lForearmBend,lHand,lThighBend,lShin,lFoot,lToe",
        "Left shoulder,Left arm,Left elbow,Left wrist,Left leg,Left knee,Left ankle,Left toe",
        "left_collar,left_shoulder,left_elbow,left_wrist,left_hip,left_knee,left_ankle,left_foot",
        "lclavicle,lhumerus,lradius,lhand,lfemur,ltibia,lfoot,ltoes",
        "左肩,左腕,左ひじ,左手首,左足,左ひざ,左足首,左つま先",
    ] {
        let names: Vec<_> = scheme.split(',').collect();
        let rename = |name: &str| {
            stems.iter().position(|stem| name == format!("{stem}_l")).map_or(name, |stem| names[stem]).to_owned()
        };
        // One side alone has no shape to fall back on.
        let found = names_by_role(&Rig::human(ADULT).down_to(&["hand_l", "ball_l"]).renamed(rename));
        for (role, name) in roles.clone().zip(&names) {
            assert_eq!(found.get(&role(Side::Left)).map(String::as_str), Some(*name));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn shape_alone_gives_the_same_roles(seed in 0..1000u64, yaw in 0.0..6.3, scale in 0.01..100.0, variant in 0..4) {
        let rig = Rig::human(if variant % 2 == 0 { ADULT } else { DWARF }).bare();
        let rig = if variant < 2 { rig } else { rig.in_a_pose() };
        let anonymous = |name: &str| format!("j{}", noise(seed, name));
        let expected: BTreeMap<_, _> = names_by_role(&rig).into_iter().map(|(role, name)| (role, anonymous(&name))).collect();
        let disguised = rig.shuffled(seed).rerolled(seed).moved(DQuat::from_rotation_y(yaw), scale).renamed(anonymous);
        prop_assert_eq!(expected.len(), 53);
        prop_assert_eq!(names_by_role(&disguised), expected);
    }
}

#[test]
fn a_rest_pose_in_mid_stride_still_shows_its_shape() {
    let rig = Rig::human(ADULT).bare();
    let sprinting =
        rig.clone().bent("calf_l", DQuat::from_rotation_x(1.9)).bent("thigh_r", DQuat::from_rotation_x(-0.6));
    for pose in [rig.walk()[3].clone(), sprinting] {
        let found = find_roles(&pose.renamed(|name| format!("j{}", noise(0, name))).scene());
        assert_eq!(found.get(&Role::Foot(Side::Left)), Some(&rig.index("foot_l")));
        assert_eq!(found.get(&Role::Hand(Side::Right)), Some(&rig.index("hand_r")));
    }
}

#[test]
fn a_declared_role_beats_a_name() {
    let rig = Rig::human(ADULT).with("skull", "head", dvec3(0.0, 1.7, 0.0));
    let mut scene = rig.scene();
    scene.nodes[rig.index("skull")].role = Some(Role::Head);
    assert_eq!(find_roles(&scene)[&Role::Head], rig.index("skull"));
}

#[test]
fn a_file_with_no_bone_flags_still_has_a_skeleton() {
    let flagged = Rig::human(ADULT).bare().scene();
    let mut plain = flagged.clone();
    plain.nodes.iter_mut().for_each(|node| node.kind = NodeKind::Plain);
    assert_eq!(find_roles(&plain).len(), 53);
    assert_eq!(find_roles(&plain), find_roles(&flagged));
}

#[test]
fn a_fox_is_no_humanoid_whatever_its_names() {
    assert_eq!(names_by_role(&Rig::fox(1.0)), BTreeMap::new());
    assert_eq!(names_by_role(&Rig::fox(1.0).renamed(|name| format!("j{}", noise(0, name)))), BTreeMap::new());
}

#[test]
fn a_biped_is_known_by_its_shape_though_its_limbs_hang_one_bone_too_high() {
    let mut rig = Rig::human(ADULT).bare();
    let pelvis = rig.index("pelvis");
    rig.joints[pelvis].at.y -= 0.02;
    let expected = names_by_role(&rig);
    for side in ["l", "r"] {
        rig = rig.rehung(&format!("thigh_{side}"), "spine_01").rehung(&format!("clavicle_{side}"), "neck_01");
    }
    let found = find_roles(&rig.clone().renamed(|name| format!("j{}", noise(0, name))).scene());
    assert_eq!(
        BTreeMap::from_iter(found.into_iter().map(|(role, node)| (role, rig.joints[node].name.clone()))),
        expected
    );
}

#[test]
fn a_marker_that_has_caught_the_skulls_weight_is_not_the_head() {
    let mut rig = Rig::human(ADULT).with("top", "head", dvec3(0.0, 1.65, 0.0));
    rig.vertices.extend(["head", "top", "top"].map(|bone| (bone.to_owned(), dvec3(0.0, 1.7, 0.0))));
    for unmarked in ["ball_leaf", "04_leaf"] {
        let mut rig = rig.clone();
        rig.joints.retain(|joint| !joint.name.contains(unmarked));
        let found = find_roles(&rig.clone().renamed(|name| format!("j{}", noise(0, name))).scene());
        assert_eq!(found[&Role::Head], rig.index("head"));
    }
}

#[test]
fn tags_prefixes_and_numbers_do_not_hide_a_name() {
    // One side alone has no shape to fall back on.
    let rig = Rig::human(ADULT).down_to(&["head", "hand_l", "ball_l"]);
    let rules: [&dyn Fn(&str) -> String; 5] = [
        &|name| format!("{}_{:02}", mixamo_name(name), rig.index(name)),
        &|name| name.replace("_l", "_Outfit_L"),
        &|name| mixamo_name(name).replace("mixamorig:", if name.ends_with("_l") { "Limbs1_" } else { "Core_" }),
        &|name| mixamo_name(name).replace("mixamorig:", "LowMan"),
        &|name| name.replace("hand", "Fist"),
    ];
    for rule in rules {
        let expected: BTreeMap<_, _> =
            names_by_role(&rig).into_iter().map(|(role, name)| (role, rule(&name))).collect();
        assert_eq!(names_by_role(&rig.clone().renamed(rule)), expected);
    }
}

#[test]
fn fingers_may_be_numbered_from_the_thumb_or_have_medial_bones() {
    let (rig, fingers) = (Rig::human(ADULT), ["thumb", "index", "middle", "ring", "pinky"]);
    let numbered = |first: usize, name: &str| {
        let numbers = fingers.iter().zip(first..);
        numbers.fold(name.to_owned(), |name, (finger, number)| {
            name.replace(&format!("{finger}_0"), &format!("Finger{number}_"))
        })
    };
    let medial = |name: &str| {
        let segments = [("index_01", "IndexProximal"), ("index_02", "IndexMedial"), ("index_03", "IndexDistal")];
        segments.iter().fold(name.to_owned(), |name, (old, new)| name.replace(old, new))
    };
    let rules: [&dyn Fn(&str) -> String; 3] = [&|name| numbered(0, name), &|name| numbered(1, name), &medial];
    for rule in rules {
        let expected: BTreeMap<_, _> =
            names_by_role(&rig).into_iter().map(|(role, name)| (role, rule(&name))).collect();
        assert_eq!(names_by_role(&rig.clone().renamed(rule)), expected);
    }
}

#[test]
fn a_hip_link_as_long_as_a_thigh_is_not_taken_for_one() {
    let mut rig = Rig::human(Build { thigh: 0.25, shin: 0.4, ..ADULT })
        .down_to(&["head", "hand_l", "hand_r", "foot_l", "foot_r"]);
    for (side, x) in [("l", 0.02), ("r", -0.02)] {
        let (thigh, link) = (format!("thigh_{side}"), format!("link_{side}"));
        let joint = Joint {
            name: link.clone(),
            at: rig.at(&thigh).with_x(x) + dvec3(0.0, 0.2, 0.0),
            ..rig.joints[rig.index(&thigh)].clone()
        };
        rig.joints.insert(rig.index(&thigh), joint);
        rig = rig.rehung(&thigh, &link);
    }
    let anonymous = |name: &str| format!("j{}", noise(1, name));
    assert_eq!(names_by_role(&rig.renamed(anonymous)).get(&Role::UpperLeg(Side::Left)), Some(&anonymous("thigh_l")));
}
