//! One body, rigged in the ways that tools rig it. However it is rigged, its skin must move as the plain rig's does.

use sinew_anim::retarget::{RetargetOptions, Retargeted, retarget};
use sinew_core::Scene;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::glam::{DQuat, DVec3, Mat4, Vec3, dvec3};
use sinew_core::model::{Property, Track};
use support::flesh::{SLIM, skin_at};
use support::motions::{carried, without};
use support::riggings::{
    acting, body, control_rig, flat, poses, poses_of, simplified, skin_error, with_armature, with_copies,
};
use support::rigs::{ADULT, Build, Joint, Rig, mixamo_name, noise, position, retargeted, rotation};
use support::{assert_mentions, largest_gap};

/// In metres. A bone that is left behind or matched wrongly is ten times as far off.
const SAME_SKIN: f64 = 0.025;

fn attempt(source: &Scene, target: &Scene) -> Result<Warned<Retargeted>> {
    retarget(source, target, &RetargetOptions::default())
}

/// The target with the clip, and the codes of the warnings. The verdict must find no fault.
#[track_caller]
pub fn played(source: &Scene, target: &Scene) -> (Scene, Vec<&'static str>) {
    let Warned { value, warnings } = attempt(source, target).unwrap();
    assert_eq!(value.report.faults, []);
    (target.clone().with_clips(value.clips), warnings.iter().map(|warning| warning.code).collect())
}

#[track_caller]
fn assert_follows(source: &Scene, target: &Scene) -> Vec<&'static str> {
    let (result, warnings) = played(source, target);
    let error = skin_error(&result, "Body");
    assert!(error < SAME_SKIN, "the skin is {error} m off");
    warnings
}

#[test]
fn a_control_rig_is_moved_by_its_deforming_bones() {
    assert_follows(&acting(), &control_rig().rerolled(1).scene());
}

#[test]
fn a_control_rig_is_read_from_its_deforming_bones() {
    // Only the deforming bones were baked.
    let rig = control_rig();
    let mut source =
        rig.playing(&poses_of(&rig, |name| name.trim_start_matches("DEF-").trim_start_matches("ORG-").into()));
    source.clips[0].tracks.retain(|track| !rig.joints[track.node].name.starts_with("ORG-"));
    assert_follows(&source, &body().scene());
}

#[test]
fn a_flat_skeleton_gives_and_takes_clips() {
    assert_follows(&acting(), &flat().shuffled(3).scene());
    assert_follows(&flat().playing(&poses_of(&flat(), str::to_owned)), &body().scene());
}

#[test]
fn limbs_need_not_hang_on_the_trunk() {
    for tops in [["thigh_l", "thigh_r"], ["clavicle_l", "clavicle_r"], ["foot_l", "foot_r"], ["hand_l", "hand_r"]] {
        let rig = tops.into_iter().fold(body(), |rig, top| rig.rehung(top, "root"));
        assert_follows(&acting(), &rig.scene());
    }
}

#[test]
fn of_two_parallel_legs_the_one_with_the_skin_moves_too() {
    let is_leg = |name: &str| ["thigh", "calf", "foot", "ball"].iter().any(|it| name.starts_with(it));
    let copy = |name: &str| name.replacen('_', "D_", 1);
    let rig = with_copies(body(), is_leg, copy).reweighted(|name| if is_leg(name) { copy(name) } else { name.into() });
    assert_follows(&acting(), &rig.scene());
}

#[test]
fn a_pelvis_below_the_hips_carries_the_legs() {
    let rig = body().renamed(|name| if name == "pelvis" { "hip".into() } else { name.into() });
    let mut rig = rig.reweighted(|name| if name == "hip" { "pelvis".into() } else { name.into() });
    let pelvis = Joint { name: "pelvis".into(), parent: Some("hip".into()), ..rig.joints[1].clone() };
    rig.joints.insert(2, pelvis);
    let rig = rig.rehung("thigh_l", "pelvis").rehung("thigh_r", "pelvis");
    assert_follows(&acting(), &rig.scene());

    // It is the pelvis that shows how the hips are turned, whatever the bone above it does.
    let mut poses = poses_of(&rig, |name| if name == "hip" { "pelvis".into() } else { name.into() });
    poses.iter_mut().for_each(|pose| pose.joints[1].axes = DQuat::from_rotation_x(0.5));
    assert_follows(&rig.playing(&poses), &body().scene());
}

#[test]
fn twist_bones_inside_a_chain_are_not_its_joints() {
    let mut rig = body();
    for (bone, next) in [("upperarm", "lowerarm"), ("lowerarm", "hand"), ("thigh", "calf")] {
        for side in ["l", "r"] {
            let [bone, twist, next] = [bone, &format!("{bone}_twist"), next].map(|name| format!("{name}_{side}"));
            let at = rig.at(&bone).midpoint(rig.at(&next));
            rig.joints
                .insert(rig.index(&next), Joint { name: twist.clone(), parent: Some(bone), at, axes: DQuat::IDENTITY });
            rig = rig.rehung(&next, &twist);
        }
    }
    assert_follows(&acting(), &rig.scene());
}

#[test]
fn a_prefix_on_the_body_alone_does_not_make_arms_of_other_bones() {
    let mut rig = body().renamed(|name| mixamo_name(name).replace("mixamorig:", "Character1_"));
    for (side, x) in [("L", 0.07), ("R", -0.07)] {
        rig.chain(
            Some("Character1_Spine2"),
            (0..3).map(|n| (format!("J_{side}_Mune_0{n}"), dvec3(x, 1.3, 0.1 * f64::from(n)))),
        );
        for strand in 0..12 {
            let hair = |n| {
                (format!("J_{side}_Kami{strand}_0{n}"), dvec3(x, 1.7 - 0.1 * f64::from(n), -0.01 * f64::from(strand)))
            };
            rig.chain(Some("Character1_Head"), (0..5).map(hair));
        }
    }
    assert_follows(&acting(), &rig.scene());
}

#[test]
fn clothes_on_a_copy_of_the_armature_go_with_the_body() {
    let target = with_armature(body().scene(), "Suit", body().scene(), Vec3::ZERO);
    let (result, _) = played(&acting(), &target);
    assert!(skin_error(&result, "Body").max(skin_error(&result, "SuitMesh")) < SAME_SKIN);
}

#[test]
fn of_two_characters_the_animated_one_is_the_source() {
    let source = with_armature(acting(), "Bystander", body().scene(), Vec3::X * 3.0);
    assert!(assert_follows(&source, &body().scene()).contains(&"several-characters"));
}

#[test]
fn two_like_characters_are_listed_until_one_is_named() {
    let twins = with_armature(Scene::default(), "Castor", body().scene(), Vec3::X * 3.0);
    let mut twins = with_armature(twins, "Pollux", body().scene(), Vec3::ZERO);
    let error = attempt(&acting(), &twins).unwrap_err();
    assert_eq!(error.diagnostic().code, "several-characters");
    assert_mentions(&error.diagnostic().message, &["`Castor`", "`Pollux`"]);

    twins.armatures = vec!["Pollux".into()];
    let (result, warnings) = played(&acting(), &twins);
    assert!(skin_error(&result, "PolluxMesh") < SAME_SKIN && !warnings.contains(&"several-characters"));
    assert_eq!(skin_at(&result, "CastorMesh", 0), skin_at(&result, "CastorMesh", 4));
}

#[test]
fn sides_that_were_named_from_the_front_are_taken_as_they_lie() {
    let other_side = |name: &str| match name.rsplit_once('_') {
        Some((stem, "l")) => format!("{stem}_r"),
        Some((stem, "r")) => format!("{stem}_l"),
        _ => name.to_owned(),
    };
    assert!(assert_follows(&acting(), &body().renamed(other_side).scene()).contains(&"sides-swapped"));
}

#[test]
fn a_mirrored_armature_raises_the_hand_on_the_same_side() {
    let mut target = with_armature(Scene::default(), "Mirror", body().scene(), Vec3::ZERO);
    target.nodes[0].rest.scale.x = -1.0;
    target.skins[0].mesh_to_world_at_bind.matrix3.x_axis *= -1.0;
    let (source, (result, warnings)) = (acting(), played(&acting(), &target));
    assert!(warnings.contains(&"sides-swapped"));
    for (own, mirrored) in [("hand_l", "hand_r"), ("foot_r", "foot_l"), ("head", "head")] {
        assert!(position(&source, 4, own).distance(position(&result, 4, mirrored)) < SAME_SKIN, "{own}");
    }
}

#[test]
fn a_target_that_rests_with_z_up_is_stood_up() {
    let lying = body().moved(DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2), 1.0);
    assert!(assert_follows(&acting(), &lying.scene()).contains(&"target-stood-up"));
}

#[test]
fn a_bind_pose_that_faces_another_way_than_the_rest_pose_does_not_turn_the_clip() {
    let mut target = body().moved(DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2), 1.0).scene();
    target.nodes[0].rest.rotation = Default::default();
    assert_follows(&acting(), &target);
}

#[test]
fn weightless_joints_that_were_bound_at_the_origin_keep_their_rest_pose() {
    let rig = body().reweighted(|name| if name.starts_with("clavicle") { "spine_03".into() } else { name.into() });
    let mut target = rig.scene();
    for (joint, matrix) in rig.joints.iter().zip(&mut target.skins[0].mesh_to_joint) {
        if rig.vertices.iter().all(|(name, _)| *name != joint.name) {
            *matrix = Mat4::IDENTITY;
        }
    }
    assert_follows(&acting(), &target);
    let result = played(&acting(), &target).0;
    assert!(position(&result, 4, "index_02_r").distance(position(&acting(), 4, "index_02_r")) < SAME_SKIN);
}

#[test]
fn a_rest_pose_with_folded_arms_is_unfolded() {
    let folded = |rig: Rig| {
        [("l", 1.0), ("r", -1.0)].into_iter().fold(rig, |rig, (side, sign)| {
            let rig = rig.bent(&format!("lowerarm_{side}"), DQuat::from_rotation_y(-1.9 * sign));
            rig.bent(&format!("upperarm_{side}"), DQuat::from_rotation_z(-1.3 * sign))
        })
    };
    assert_follows(&folded(Rig::human(ADULT).bare()).playing(&poses()), &body().scene());
}

/// The angle in degrees between a line through two sets of vertices on the source and on the result.
fn skin_angle(result: &Scene, [from, to]: [&str; 2]) -> f64 {
    let line = |scene: &Scene| {
        let (skin, rig) = (skin_at(scene, "Body", 4), body());
        let centre = |name: &str| {
            let own: Vec<_> =
                skin.iter().zip(&rig.vertices).filter(|(_, (it, _))| it == name).map(|it| *it.0).collect();
            own.iter().sum::<DVec3>() / own.len() as f64
        };
        centre(to) - centre(from)
    };
    line(&acting()).angle_between(line(result)).to_degrees()
}

#[test]
fn a_rig_with_no_hands_feet_or_head_takes_what_it_can() {
    for lacks in [&["hand", "foot"][..], &["neck"]] {
        let (result, warnings) = played(&acting(), &simplified(body(), lacks).scene());
        assert!(warnings.contains(&"simple-rig"), "{lacks:?}");
        for line in [["upperarm_l", "lowerarm_l"], ["upperarm_r", "lowerarm_r"], ["pelvis", "spine_03"]] {
            assert!(skin_angle(&result, line) < 3.0, "{line:?} with no {lacks:?}");
        }
        assert!(skin_angle(&result, ["thigh_l", "calf_l"]) < 12.0, "with no {lacks:?}");
    }
}

#[test]
fn limbs_of_one_bone_point_at_the_sources_hands_and_feet() {
    let (result, warnings) = played(&acting(), &simplified(body(), &["lowerarm", "calf"]).scene());
    assert!(warnings.contains(&"simple-rig"));
    for line in [["upperarm_l", "hand_l"], ["upperarm_r", "hand_r"], ["thigh_l", "foot_l"], ["thigh_r", "foot_r"]] {
        assert!(skin_angle(&result, line) < 15.0, "{line:?}: {}", skin_angle(&result, line));
    }
}

#[test]
fn a_spine_of_one_bone_aims_the_trunk_where_the_sources_points() {
    let rig = body().reweighted(|name| if name.starts_with("spine") { "spine_01".into() } else { name.into() });
    let result = retargeted(&acting(), without(without(rig, "spine_02"), "spine_03").scene());
    let trunk = |scene: &Scene| position(scene, 4, "neck_01") - position(scene, 4, "spine_01");
    // The chest's own rotation would lean it 10° further.
    assert!(trunk(&result).angle_between(trunk(&acting())).to_degrees() < 3.0);
}

#[test]
fn rigid_parts_on_bones_move_as_a_skin_does() {
    let mut target = body().bare().scene();
    let rig = body();
    let owners: Vec<_> = rig.joints.iter().filter(|joint| rig.vertices.iter().any(|it| it.0 == joint.name)).collect();
    for (mesh, joint) in owners.iter().enumerate() {
        let mut part = rig.scene().meshes.remove(0);
        let primitive = &mut part.primitives[0];
        let own = rig.vertices.iter().filter(|it| it.0 == joint.name);
        primitive.positions = own.map(|(_, at)| (at - joint.at).as_vec3()).collect();
        primitive.indices.retain(|&index| (index as usize) < primitive.positions.len());
        primitive.influences = Default::default();
        target.meshes.push(part);
        target.nodes[rig.index(&joint.name)].mesh = Some(mesh);
    }
    target.nodes.iter_mut().for_each(|node| node.kind = Default::default());
    target.validate().unwrap();
    let (result, _) = played(&acting(), &target);
    for joint in owners {
        assert!(
            position(&result, 4, &joint.name).distance(position(&acting(), 4, &joint.name)) < SAME_SKIN,
            "{}",
            joint.name
        );
    }
}

#[test]
fn scale_keys_carry_over_to_the_same_skeleton() {
    let rig = body();
    let mut source = rig.playing(&[rig.clone(), carried(rig.clone(), 0.0, DVec3::Z)]);
    let times = source.clips[0].tracks[0].times.clone();
    let growth = Track::linear(rig.index("head"), Property::Scale, times, vec![1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
    source.clips[0].tracks.push(growth);
    let (result, _) = played(&source, &rig.rerolled(5).scene());
    assert!(largest_gap(&skin_at(&source, "Body", 1), &skin_at(&result, "Body", 1)) < 1e-4);
}

#[test]
fn a_thumb_that_is_named_for_the_other_side_moves_with_its_own_hand() {
    let crossed = |name: &str| match name.strip_prefix("thumb").and_then(|rest| rest.rsplit_once('_')) {
        Some((stem, side)) => format!("thumb{stem}_{}", if side == "l" { "r" } else { "l" }),
        None => name.to_owned(),
    };
    let (result, _) = played(&acting(), &body().renamed(crossed).scene());
    assert!(position(&result, 4, "thumb_03_r").distance(position(&acting(), 4, "thumb_03_l")) < SAME_SKIN);
}

#[test]
fn skin_on_a_bone_that_carries_the_hips_goes_with_them() {
    let mut rig = body().reweighted(|name| if name == "pelvis" { "root".into() } else { name.into() });
    rig.joints[0].at = rig.at("pelvis") + DVec3::Y * 0.01;
    // On the source's own skeleton, each bone would repeat its counterpart.
    rig.chain(Some("pelvis"), [1.0, 2.0].map(|n| (format!("tail{n}"), dvec3(0.0, 1.0, -0.2 * n))));
    assert_follows(&acting(), &rig.scene());
}

#[test]
fn a_whole_arm_that_is_called_a_hand_is_an_arm() {
    let rig = simplified(body(), &["lowerarm", "calf"]).renamed(|name| name.replace("upperarm", "hand"));
    assert!(skin_angle(&played(&acting(), &rig.scene()).0, ["upperarm_l", "hand_l"]) < 15.0);
}

#[test]
fn legs_may_be_tiny_if_they_reach_the_floor() {
    let rig = Rig::human(Build { thigh: 0.05, shin: 0.05, ..ADULT }).fleshed(SLIM);
    let source = body().playing(&[carried(body(), 0.5, DVec3::ZERO)]);
    assert!(rotation(&played(&source, &rig.scene()).0, 0, "head").angle_between(DQuat::from_rotation_y(0.5)) < 1e-3);
}

fn anonymous(name: &str) -> String {
    let side = ["_l", "_r"].into_iter().find(|side| name.ends_with(side)).unwrap_or("");
    format!("j{}{side}", noise(1, name.trim_end_matches(side)))
}

#[test]
fn unnamed_sides_that_were_labelled_from_the_front_go_by_the_feet() {
    let mirrored = |name: &str| anonymous(name).replace("_l", "_R").replace("_r", "_L");
    assert!(assert_follows(&acting(), &body().renamed(mirrored).scene()).contains(&"sides-swapped"));
}

#[test]
fn feet_on_tiptoe_do_not_show_which_way_a_body_faces() {
    let pointed = |rig: Rig, foot| rig.bent(foot, DQuat::from_rotation_x(1.45));
    let rig = ["foot_l", "foot_r"].into_iter().fold(Rig::human(ADULT).bare(), pointed);
    let (result, warnings) = played(&acting(), &rig.scene());
    assert!(!warnings.contains(&"sides-swapped") && position(&result, 4, "hand_l").x > 0.0);
}

#[test]
fn a_spine_may_run_down_from_the_chest() {
    let mut rig = body().renamed(|name| if name == "pelvis" { "spine_00".into() } else { name.into() });
    rig.joints[1..5].reverse();
    let links = [("spine_03", "root"), ("spine_02", "spine_03"), ("spine_01", "spine_02"), ("spine_00", "spine_01")];
    assert_follows(&acting(), &links.into_iter().fold(rig, |rig, (joint, parent)| rig.rehung(joint, parent)).scene());
}

#[test]
fn unnamed_legs_may_be_trees_of_their_own_that_start_at_one_point() {
    let mut rig = without(without(body().reweighted(|name| name.replace("pelvis", "spine_01")), "pelvis"), "root");
    for side in ["l", "r"] {
        let (thigh, link) = (format!("thigh_{side}"), format!("link_{side}"));
        rig.add_limb(&link, [DVec3::Y * 0.96, rig.at(&thigh)], 0.05);
        rig.joints.insert(0, Joint { name: link.clone(), parent: None, at: DVec3::Y * 0.96, axes: DQuat::IDENTITY });
        rig = rig.rehung(&thigh, &link);
    }
    let (result, _) = played(&acting(), &rig.renamed(|name| format!("j{}", noise(1, name))).scene());
    assert!(skin_angle(&result, ["thigh_r", "calf_r"]).max(skin_angle(&result, ["upperarm_l", "lowerarm_l"])) < 5.0);
}

#[test]
fn an_upper_bone_may_come_in_two_segments_of_one_name() {
    let mut rig = body();
    for (bone, next) in
        [("upperarm_l", "lowerarm_l"), ("upperarm_r", "lowerarm_r"), ("thigh_l", "calf_l"), ("thigh_r", "calf_r")]
    {
        let (half, at) = (bone.replace('_', "2_"), rig.at(bone).midpoint(rig.at(next)));
        rig.joints.insert(
            rig.index(next),
            Joint { name: half.clone(), parent: Some(bone.into()), at, axes: DQuat::IDENTITY },
        );
        rig = rig.rehung(next, &half);
    }
    assert_follows(
        &acting(),
        &rig.renamed(|name| name.replace("upperarm", "shoulder").replace("thigh", "hip")).scene(),
    );
}

#[test]
fn a_shoulder_that_starts_on_the_centre_line_is_a_clavicle() {
    for [upper, lower] in [["bizep", "forearm"], ["arm", "arm2"]] {
        let rule =
            |name: &str| name.replace("clavicle", "shoulder").replace("upperarm", upper).replace("lowerarm", lower);
        assert_follows(&acting(), &body().renamed(rule).scene());
    }
}

#[test]
fn the_bones_of_a_long_weapon_are_not_taken_for_an_unnamed_arm() {
    let mut rig = simplified(body(), &["thumb", "index", "middle", "ring", "pinky"]);
    for (side, x) in [("l", 1.0), ("r", -1.0)] {
        let hand = format!("hand_{side}");
        let blade = [1.0, 2.0].map(|n| (format!("blade{n}_{side}"), rig.at(&hand) + DVec3::X * x * 0.25 * n));
        rig.chain(Some(&hand), blade);
    }
    assert!(skin_angle(&played(&acting(), &rig.renamed(anonymous).scene()).0, ["clavicle_l", "hand_l"]) < 20.0);
}

#[test]
fn a_shoe_that_was_left_on_a_knees_pole_goes_with_its_foot() {
    let rig = body().with("knee_control_r", "root", dvec3(-0.1, 0.6, 0.9));
    let rig = rig.reweighted(|name| if name == "ball_r" { "knee_control_r".into() } else { name.into() });
    assert_follows(&acting(), &rig.scene());
}

#[test]
fn a_body_that_was_bound_around_the_origin_stands_where_it_rests() {
    let mut sunk = body();
    sunk.joints
        .iter_mut()
        .map(|joint| &mut joint.at)
        .chain(sunk.vertices.iter_mut().map(|it| &mut it.1))
        .for_each(|at| at.y -= 0.9);
    let mut target = sunk.scene();
    target.nodes[0].rest.translation = Vec3::ZERO;
    assert_follows(&acting(), &target);
}

#[test]
fn a_bone_that_is_named_as_a_thigh_stays_one_under_a_long_hip_link() {
    let mut rig = simplified(body(), &["foot"]).renamed(|name| name.replace("calf", "stilt"));
    for side in ["l", "r"] {
        let (thigh, link) = (format!("thigh_{side}"), format!("hip_{side}"));
        let joint =
            Joint { name: link.clone(), at: rig.at(&thigh) + DVec3::Y * 0.2, ..rig.joints[rig.index(&thigh)].clone() };
        rig.joints.insert(rig.index(&thigh), joint);
        rig = rig.rehung(&thigh, &link);
    }
    assert!(skin_angle(&played(&acting(), &rig.scene()).0, ["thigh_l", "calf_l"]) < 12.0);
}
