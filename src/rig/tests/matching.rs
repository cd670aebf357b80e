//! Which joint stands for which.

use sinew_core::glam::{DQuat, dvec3};
use sinew_core::model::{Node, NodeKind, Transform};
use sinew_rig::matching::{MatchRule, Purpose, match_joints};
use support::rigs::{ADULT, Build, Rig, mixamo_name, noise};

/// Asserts that `part`, renamed, matches the body's joints of its old names, and returns the rules used.
fn assert_matches(part: &Rig, rename: impl Fn(&str) -> String, body: &Rig) -> Vec<MatchRule> {
    let map = match_joints(&part.clone().renamed(rename).scene(), &body.scene(), Purpose::Rebind);
    for (node, joint) in part.joints.iter().enumerate() {
        assert_eq!(map.target_of(node), Some(body.index(&joint.name)), "{}", joint.name);
    }
    map.matches.iter().map(|pair| pair.rule).collect()
}

#[test]
fn names_match_through_what_exporters_do_to_them() {
    let body = Rig::human(ADULT);
    let changes: [fn(&str) -> String; 5] = [
        |name| format!("wardrobe:{name}"),
        |name| format!("{}.001", name.to_uppercase()),
        |name| format!("Armature|{}", name.replace('_', " ")),
        |name| format!("Coat_{name}_JNT"),
        |name| name.strip_suffix("_l").map_or(name.to_owned(), |stem| format!("Left_{stem}")),
    ];
    for change in changes {
        assert!(assert_matches(&body, change, &body).iter().all(|&rule| rule <= MatchRule::NormalisedName));
    }
}

#[test]
fn another_scheme_matches_for_any_part_of_the_skeleton_in_any_units_and_axes() {
    let body = Rig::human(ADULT);
    let parts: [&[&str]; 5] = [
        &["head"],
        &["spine_02"],
        &["calf_l", "calf_r", "spine_01"],
        &["ball_leaf_r"],
        &["index_04_leaf_l", "thumb_02_l"],
    ];
    for part in parts.map(|ends| body.down_to(ends)).into_iter().chain([body.clone()]) {
        let exported = part.moved(DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2), 100.0).rerolled(1);
        assert_matches(&exported, mixamo_name, &body);
    }
}

#[test]
fn equal_names_of_different_schemes_do_not_mislead() {
    let rename = |from: &'static str, to: &'static str| move |name: &str| name.replace(from, to);
    let body = Rig::human(ADULT).renamed(mixamo_name);
    let joints = body.clone().renamed(rename("Shoulder", "Collar")).renamed(rename("ForeArm", "Elbow"));
    let joints = joints.renamed(rename("Arm", "Shoulder"));
    for purpose in [Purpose::Rebind, Purpose::Retarget] {
        let map = match_joints(&joints.scene(), &body.scene(), purpose);
        assert_eq!(map.target_of(joints.index("mixamorig:LeftShoulder")), Some(body.index("mixamorig:LeftArm")));
    }
}

#[test]
fn the_last_bones_of_unequal_spines_match() {
    let (short, long) = (Rig::human(ADULT), Rig::human(Build { spine_bones: 5, ..ADULT }));
    let map = match_joints(&short.scene(), &long.scene(), Purpose::Retarget);
    for (from, to) in [("spine_01", "spine_01"), ("spine_02", "spine_03"), ("spine_03", "spine_05")] {
        assert_eq!(map.target_of(short.index(from)), Some(long.index(to)));
    }
}

#[test]
fn an_outfits_own_bones_stay_unmatched() {
    let body = Rig::human(ADULT);
    let own = [("tassel_01", "ball_l"), ("hand_armour_l", "lowerarm_l"), ("head.001", "head")];
    let outfit = own.iter().fold(body.down_to(&["ball_l", "lowerarm_l", "head"]), |rig, (name, parent)| {
        let at = rig.at(parent) + dvec3(0.0, 0.0, 0.06);
        rig.with(name, parent, at)
    });
    let map = match_joints(&outfit.scene(), &body.scene(), Purpose::Rebind);
    assert_eq!(map.matches.len(), outfit.joints.len() - own.len());
    assert!(own.iter().all(|(name, _)| map.target_of(outfit.index(name)).is_none()));
}

#[test]
fn an_equal_tree_matches_without_names_and_an_unrelated_one_does_not() {
    let (body, anonymous) = (Rig::human(ADULT), |name: &str| format!("j{}", noise(3, name)));
    let rotated = body.clone().in_a_pose().moved(DQuat::from_rotation_y(2.0), 0.3).shuffled(5).rerolled(7);
    assert_matches(&rotated, anonymous, &body);
    assert_eq!(match_joints(&Rig::fox(1.0).renamed(anonymous).scene(), &body.scene(), Purpose::Rebind).matches, []);
}

#[test]
fn a_name_that_fits_two_joints_is_reported() {
    let plain = Rig::human(ADULT);
    let body = plain.clone().with("Strap", "head", dvec3(0.1, 1.7, 0.0)).with("STRAP", "head", dvec3(-0.1, 1.7, 0.0));
    let outfit = plain.with("strap", "head", dvec3(0.1, 1.7, 0.0));
    let map = match_joints(&outfit.scene(), &body.scene(), Purpose::Rebind);
    let ambiguities: Vec<_> =
        map.ambiguous.iter().map(|ambiguity| (ambiguity.from, ambiguity.candidates.clone())).collect();
    assert_eq!(ambiguities, [(outfit.index("strap"), vec![body.index("Strap"), body.index("STRAP")])]);
    assert_eq!(map.target_of(outfit.index("strap")), None);
}

#[test]
fn the_same_skeleton_matches_any_node_but_a_helper_by_name_alone() {
    let mut body = Rig::human(ADULT).scene();
    body.nodes.extend(["Lamp", "Pivot"].map(|name| Node::new(name, None, Transform::IDENTITY)));
    body.nodes.last_mut().unwrap().kind = NodeKind::Helper;
    let map = match_joints(&body, &body, Purpose::SameSkeleton);
    assert_eq!(map.target_of(body.node_named("Lamp").unwrap()), body.node_named("Lamp"));
    assert_eq!(map.target_of(body.node_named("Pivot").unwrap()), None);

    let other = Rig::human(ADULT).renamed(mixamo_name);
    let map = match_joints(&other.scene(), &body, Purpose::SameSkeleton);
    assert_eq!(map.target_of(other.index("mixamorig:Spine1")), None);
}

#[test]
fn an_outfits_own_bones_do_not_stand_in_for_the_parts_that_it_lacks() {
    let body = Rig::human(ADULT);
    let mut coat = body.down_to(&["neck_01", "hand_l", "hand_r"]);
    let shared = coat.joints.len();
    // A hood where the head would be, coat tails where the legs would be, and fringes for fingers.
    let own = |name: &str| format!("cloth{}", noise(0, name));
    for joint in &body.joints {
        if coat.joints[..shared].iter().all(|kept| kept.name != joint.name) {
            let parent = joint.parent.clone().unwrap();
            let is_shared = coat.joints[..shared].iter().any(|kept| kept.name == parent);
            coat = coat.with(&own(&joint.name), &if is_shared { parent } else { own(&parent) }, joint.at);
        }
    }
    let hooded = body.down_to(&["neck_01", "hand_l", "hand_r"]).with("hood", "neck_01", body.at("head"));
    for outfit in [coat, hooded] {
        let map = match_joints(&outfit.scene(), &body.scene(), Purpose::Rebind);
        assert_eq!(Vec::from_iter(map.matches.iter().map(|pair| pair.from)), Vec::from_iter(0..shared));
    }
}
