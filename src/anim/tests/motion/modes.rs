//! The five translation modes, on one bone whose numbers can be worked out on paper.

use std::f32::consts::FRAC_PI_2;

use sinew_anim::motion::share_clips;
use sinew_core::Scene;
use sinew_core::glam::{Quat, Vec3, vec3};
use sinew_core::model::{Clip, Interpolation, Node, NodeKind, Property, Track, Transform};
use support::motions::{flailing, options};
use support::rigs::{ADULT, Build, DWARF, Rig, position};

fn arm(translation: Vec3, rotation: Quat, scale: f32) -> Scene {
    let mut scene = Scene::default();
    let hand = Transform { translation, rotation, scale: Vec3::splat(scale) };
    for (name, parent, rest) in [("arm", None, Transform::IDENTITY), ("hand", Some(0), hand)] {
        scene.nodes.push(Node::new(name, parent, rest));
        scene.nodes.last_mut().unwrap().kind = NodeKind::Bone;
    }
    scene
}

/// The hand is at (1, 4, 0), a quarter turn about z and of size 3.
fn source(rest: Vec3) -> Scene {
    let (mut scene, mut clip) = (arm(rest, Quat::from_rotation_x(FRAC_PI_2), 2.0), Clip::new("reach", 30.0, 0.0, 0.0));
    let rotation = Quat::from_rotation_z(FRAC_PI_2).to_array().to_vec();
    let keys =
        [(Property::Translation, vec![1.0, 4.0, 0.0]), (Property::Rotation, rotation), (Property::Scale, vec![3.0; 3])];
    clip.tracks = keys.map(|(property, values)| Track::linear(1, property, [0.0].into(), values)).to_vec();
    scene.clips.push(clip);
    scene
}

fn shared(source: &Scene, mut target: Scene, rules: &str) -> Scene {
    let rules = options(&format!("translation-modes = [{rules}]")).translation_modes;
    target.clips = share_clips(source, &target, &rules).unwrap().value.clips;
    target.validate().unwrap();
    target
}

fn hand_at(source: &Scene, mode: &str, seconds: f64) -> Transform {
    let target = shared(source, arm(vec3(3.0, 0.0, 0.0), Quat::IDENTITY, 1.0), &format!("'hand={mode}'"));
    target.pose_at(&target.clips[0], seconds).node_to_parent[1]
}

/// The source's hand rests at (0, 2, 0) and the target's at (3, 0, 0).
#[track_caller]
fn assert_copies_all_but(mode: &str, translation: Vec3) {
    let hand = hand_at(&source(vec3(0.0, 2.0, 0.0)), mode, 0.0);
    assert!(hand.translation.abs_diff_eq(translation, 1e-5), "{hand:?}");
    assert!(hand.rotation.abs_diff_eq(Quat::from_rotation_z(FRAC_PI_2), 1e-6) && hand.scale == Vec3::splat(3.0));
}

#[test]
fn animation_is_the_clips() {
    assert_copies_all_but("animation", vec3(1.0, 4.0, 0.0));
}

#[test]
fn skeleton_is_the_targets() {
    assert_copies_all_but("skeleton", vec3(3.0, 0.0, 0.0));
}

#[test]
fn animation_scaled_is_times_three_halves() {
    assert_copies_all_but("animation-scaled", vec3(1.5, 6.0, 0.0));
}

#[test]
fn orient_and_scale_also_swings_y_to_x() {
    assert_copies_all_but("orient-and-scale", vec3(6.0, -1.5, 0.0));
}

#[test]
fn animation_relative_adds_the_change_from_rest() {
    let hand = hand_at(&source(vec3(0.0, 2.0, 0.0)), "animation-relative", 0.0);
    assert_eq!((hand.translation, hand.scale), (vec3(4.0, 2.0, 0.0), Vec3::splat(1.5)));
    // A quarter turn back about x, and then one about z.
    assert!(hand.rotation.abs_diff_eq(Quat::from_xyzw(-0.5, -0.5, 0.5, 0.5), 1e-6), "{hand:?}");
}

#[test]
fn a_bone_of_no_length_is_not_scaled() {
    for mode in ["animation-scaled", "orient-and-scale"] {
        assert_eq!(hand_at(&source(Vec3::ZERO), mode, 0.0).translation, vec3(1.0, 4.0, 0.0));
    }
}

#[test]
fn a_spline_keeps_its_shape() {
    let mut source = source(vec3(0.0, 2.0, 0.0));
    let keys = [[0.0; 3], [0.0; 3], [0.0, 0.0, 8.0], [0.0; 3], [0.0; 3], [0.0; 3]].concat();
    let mut track = Track::linear(1, Property::Translation, [0.0, 1.0].into(), keys);
    track.interpolation = Interpolation::Cubic;
    (source.clips[0].tracks, source.clips[0].duration) = (vec![track], 1.0);
    assert_eq!(hand_at(&source, "animation-relative", 0.5).translation, vec3(3.0, -2.0, 1.0));
}

#[test]
fn the_defaults_suit_each_kind_of_bone_and_later_rules_win() {
    let rig = |build| {
        let held = Rig::human(build).with("weapon_r", "hand_r", -sinew_core::glam::DVec3::X);
        held.with("ik_foot_l", "root", sinew_core::glam::DVec3::X).scene()
    };
    let modes_of = |rules: &str| {
        let rules = options(&format!("translation-modes = [{rules}]")).translation_modes;
        let modes = share_clips(&rig(ADULT), &rig(Build { spine_bones: 3, ..DWARF }), &rules).unwrap().value.modes;
        ["root", "ik_foot_l", "weapon_r", "pelvis", "thigh_l", "lowerarm_r", "hand_r"]
            .map(|bone| modes.iter().find(|it| it.bone == bone).unwrap().mode)
    };
    let (free, scaled, fixed, relative) = ("animation", "animation-scaled", "skeleton", "animation-relative");
    assert_eq!(modes_of("'auto'"), [free, free, free, scaled, fixed, fixed, fixed]);
    let rules = "'lowerarm_r..=animation-relative', 'hand_r=animation'";
    assert_eq!(modes_of(rules), [free, free, relative, scaled, fixed, relative, free]);
}

#[test]
fn the_units_and_axes_of_a_group_round_the_skeleton_make_no_difference() {
    let (source, target) =
        (flailing(&Rig::human(ADULT).bare(), 1), Rig::human(Build { spine_bones: 3, ..DWARF }).bare());
    let mut grouped = target.scene();
    let rotation = Quat::from_rotation_x(FRAC_PI_2);
    for node in &mut grouped.nodes {
        node.rest.translation *= 100.0;
        node.parent = Some(node.parent.map_or(0, |parent| parent + 1));
    }
    grouped.nodes[0].rest.rotation = rotation.inverse();
    let group = Transform { translation: Vec3::ZERO, rotation, scale: Vec3::splat(0.01) };
    grouped.nodes.insert(0, Node::new("Armature", None, group));
    let (plain, grouped) = (shared(&source, target.scene(), "'auto'"), shared(&source, grouped, "'auto'"));
    assert!(position(&plain, 30, "hand_l").distance(position(&grouped, 30, "hand_l")) < 1e-5);
}

#[test]
fn another_hierarchy_or_a_wrong_name_is_refused() {
    let (adult, dwarf) = (Rig::human(ADULT).scene(), Rig::human(DWARF).scene());
    let rules = options("translation-modes = ['pelvs=skeleton']").translation_modes;
    assert!(share_clips(&adult, &dwarf, &rules).unwrap_err().to_string().contains("`spine_05` is missing"));
    assert!(share_clips(&adult, &adult, &rules).unwrap_err().to_string().contains("did you mean `pelvis`?"));
}

#[test]
fn a_drift_of_millimetres_is_not_lost_in_silence() {
    let rig = Rig::human(ADULT).with("torch", "hand_r", sinew_core::glam::DVec3::Y);
    let mut drifted = rig.clone();
    drifted.joints[rig.index("torch")].at.x += 0.004;
    let mut source = rig.playing(&[rig.clone(), drifted]);
    let warnings = share_clips(&source, &Rig::human(ADULT).scene(), &[]).unwrap().warnings;
    assert!(warnings.iter().any(|it| it.code == "bone-not-retargeted" && it.message.contains("`torch`")));
    let warnings = sinew_anim::motion::apply(&mut source, &options("mirror = true")).unwrap().warnings;
    assert!(warnings.iter().any(|it| it.code == "bone-not-mirrored" && it.message.contains("`torch`")));
}
