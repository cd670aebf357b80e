//! The options that a manifest or the flags give for clips, skins and the rig.

use sinew_core::glam::{DVec3, Quat, Vec3};
use sinew_core::model::{Node, Property, Scene};
use sinew_formats::skin::Attribute;
use sinew_formats::{Clip, Pose, Skin};
use support::packing::swaying;
use support::packing::unpack;
use support::packing::*;
use support::{assert_mentions, sample_scene};

/// For each joint, the worst error at `shell` when only the joints in `mask` play, and the others are bent.
fn errors(scene: &Scene, options: &str, mask: u32, shell: f64) -> Vec<f64> {
    let packed = pack_with(scene, options).unwrap().value;
    let rig = rig_of(&packed);
    let (clip, mut pose) = (Clip::parse(file(&packed, ".clip"), &rig).unwrap(), Pose::new(&rig));
    let mut worst = vec![0.0_f64; scene.nodes.len()];
    for seconds in scene.clips[0].frame_times() {
        clip.sample(seconds, &mut pose);
        let mut wanted = scene.pose_at(&scene.clips[0], seconds);
        let mut found = wanted.clone();
        found.node_to_parent.copy_from_slice(pose.joint_to_parent());
        for joint in (0..worst.len()).filter(|joint| mask >> joint & 1 == 0) {
            wanted.node_to_parent[joint].rotation = Quat::from_rotation_x(0.1 * joint as f32);
            found.node_to_parent[joint] = wanted.node_to_parent[joint];
        }
        for ((worst, a), b) in worst.iter_mut().zip(scene.node_to_world(&wanted)).zip(scene.node_to_world(&found)) {
            let gaps =
                DVec3::AXES.map(|axis| a.transform_point3(axis * shell).distance(b.transform_point3(axis * shell)));
            *worst = gaps.into_iter().fold(*worst, f64::max);
        }
    }
    worst
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}

#[test]
fn a_branch_can_have_its_own_bound_or_shell() {
    let scene = swaying(6);
    let found = errors(&scene, "error = '1mm'\njoint-errors = ['bone3=0.02mm', 'bone5=0.5mm']", !0, 0.03);
    assert!(largest(&found[3..5]) <= 2.001e-5 && (1e-4..=5.001e-4).contains(&found[5]), "{found:?}");
    assert!((4e-5..=1.001e-3).contains(&largest(&found[..3])), "{found:?}");

    assert!(errors(&scene, "", !0, 1.0)[5] > 5.0 * BOUND);
    assert!(errors(&scene, "joint-shells = ['bone5=1m']", !0, 1.0)[5] <= 1.001 * BOUND);
}

#[test]
fn a_layered_clip_keeps_its_bound_under_any_mask() {
    let mut scene = swaying(7);
    scene.clips[0].tracks.push(track(2, Property::Translation, &frames(50), |t| [0.1 * (9.0 * t).sin(), 0.3, 0.0]));
    scene.clips[0]
        .tracks
        .push(track(4, Property::Scale, &frames(50), |t| [1.0, 1.0 - 0.1 * (7.0 * t).sin().abs(), 1.0]));
    let worst = |options| {
        largest(&[0b1, 0b111, 0b101_0101, 0b111_1000, !0].map(|it| largest(&errors(&scene, options, it, 0.03))))
    };
    assert!(worst("") > 2.0 * BOUND, "whole clips rely on errors that cancel");
    assert!((0.2 * BOUND..=BOUND).contains(&worst("layered = ['Sw*']")));
}

#[test]
fn a_loop_repeats_with_its_events_and_an_open_seam_is_named() {
    let options = "loops = ['Sway']\nevents = ['*=swish@15f', 'Sway=end@49f', 'Sway=start@0']";
    let packed = pack_with(&swaying(3), options).unwrap();
    assert_eq!(packed.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["loop-seam"]);
    let rig = rig_of(&packed.value);
    let clip = Clip::parse(file(&packed.value, ".clip"), &rig).unwrap();
    let names: Vec<_> = clip.events_between(0.5, 2.2).map(|event| event.name).collect();
    assert_eq!(names, ["swish", "end", "start", "swish"]);
    let [first, later, earlier] = [0.0, 3.0, -1.0].map(|laps| {
        let mut pose = Pose::new(&rig);
        clip.sample(0.4 + laps * clip.duration(), &mut pose);
        pose
    });
    assert!(first == later && first == earlier && first != Pose::new(&rig));
}

#[test]
fn footsteps_alternate_and_fall_where_the_foot_stands() {
    let scene = sample_scene("walk.fbx");
    let packed = pack_with(&scene, "footsteps = ['*']\nloops = ['*']").unwrap();
    assert!(packed.warnings.iter().all(|warning| warning.code != "loop-seam"));
    let rig = rig_of(&packed.value);
    let clip = Clip::parse(file(&packed.value, ".clip"), &rig).unwrap();
    let lap = clip.events_between(0.0, 3.0 * clip.duration()).skip_while(|event| event.name != "left-foot-down");
    let names: Vec<_> = lap.take(5).map(|event| event.name).collect();
    assert_eq!(names, ["left-foot-down", "right-foot-up", "right-foot-down", "left-foot-up", "left-foot-down"]);

    let roles = sinew_rig::matching::find_roles(&scene);
    let landing = clip.events().iter().find(|event| event.name == "left-foot-down").unwrap().seconds;
    let height = |seconds: f64| {
        let pose = scene.pose_at(&scene.clips[0], clip.time_at(seconds));
        scene.node_to_world(&pose)[roles[&"leftFoot".parse().unwrap()]].translation.y
    };
    assert!(
        height(landing + 0.1)
            < largest(&scene.clips[0].frame_times().into_iter().map(height).collect::<Vec<_>>()) - 0.05
    );
    assert_eq!(pack_with(&swaying(3), "footsteps = ['Sway']").unwrap().warnings[0].code, "no-feet");
}

#[test]
fn feet_that_hang_in_the_air_have_not_landed() {
    let mut scene = sample_scene("walk.fbx");
    let (hips, up) = (sinew_rig::matching::find_roles(&scene)[&"hips".parse().unwrap()], Vec3::Y * 0.5);
    let top = scene.lineage(hips).last().unwrap();
    let start = scene.nodes[top].rest.translation;
    let height = |t: f32| (4.0 * (t - 0.5)).min(4.0 * (2.5 - t)).clamp(0.0, 1.0);
    scene.clips =
        vec![clip("Jump", vec![track(top, Property::Translation, &frames(91), |t| (start + up * height(t)).into())])];
    let packed = pack_with(&scene, "footsteps = ['Jump']").unwrap().value;
    let clip = Clip::parse(file(&packed, ".clip"), &rig_of(&packed)).unwrap();
    let left = clip.events().iter().filter(|event| event.name.starts_with("left"));
    let found: Vec<_> = left.map(|event| (event.name, (event.seconds * 4.0).round() / 4.0)).collect();
    assert_eq!(found, [("left-foot-up", 0.5), ("left-foot-down", 2.5)]);
}

#[test]
fn sockets_hang_on_joints_at_their_true_size_and_leave_the_rig_the_same() {
    let mut scene = chain(3);
    scene.nodes[0].rest.scale = Vec3::splat(10.0);
    scene.nodes.push(Node::new("muzzle", Some(2), at(Vec3::X)));
    let packed = pack_with(&scene, "sockets = ['muzzle', 'grip=bone1@0m,8cm,2cm,0,0,90']").unwrap();
    assert_eq!(packed.warnings, []);
    let (rig, mut joint_to_model) = (rig_of(&packed.value), [sinew_core::glam::Affine3A::IDENTITY; 3]);
    assert_eq!(rig.id(), rig_of(&pack(&scene)).id());
    rig.local_to_model(&Pose::new(&rig), &mut joint_to_model);
    let tip = |name| rig.socket_named(name).unwrap().to_model(&joint_to_model).transform_point3(Vec3::X);
    assert!(tip("muzzle").abs_diff_eq(Vec3::new(11.0, 6.3, 0.0), 1e-5), "{}", tip("muzzle"));
    assert!(tip("grip").abs_diff_eq(Vec3::new(0.0, 4.38, 0.02), 1e-5), "{}", tip("grip"));
    assert!(unpack(&packed.value).node_named("grip").is_some());
}

#[test]
fn the_plot_shows_sizes_that_packing_really_gives() {
    let scene = swaying(6);
    let packed = pack_with(&scene, "plot = true").unwrap().value;
    let coarse = packed.report.plot[4];
    assert_eq!(coarse.bytes, pack_within(&scene, coarse.error_bound).value.report.clips[0].file.bytes);
    assert!(packed.report.plot.is_sorted_by(|a, b| a.bytes > b.bytes));
    assert_mentions(str::from_utf8(file(&packed, ".svg")).unwrap(), &[&format!(">{}<", coarse.bytes), ">1mm<"]);
}

#[test]
fn four_influences_are_one_set_and_what_that_costs_is_said() {
    for (options, sets, warned) in [("", 2, vec![]), ("influences = 4", 1, vec!["dropped-influences"])] {
        let packed = pack_with(&character(), options).unwrap();
        assert_eq!(packed.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), warned);
        let skin = Skin::parse(file(&packed.value, "Body.skin"), &rig_of(&packed.value)).unwrap();
        assert_eq!(skin.primitives[0].sets(Attribute::Weights).count(), sets);
        assert!((skin.primitives[0].influences(3).map(|(_, weight)| weight).sum::<f32>() - 1.0).abs() < 1e-6);
    }
}
