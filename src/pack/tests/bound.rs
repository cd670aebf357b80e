//! `--error` is kept by every kind of clip.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::model::{Interpolation, Property, Scene, Track};
use support::packing::*;

fn playing(bones: usize, tracks: Vec<Track>) -> Scene {
    let mut scene = chain(bones);
    scene.clips.push(clip("test", tracks));
    scene
}

fn key_times(scene: &Scene) -> Vec<f64> {
    scene.clips[0].tracks.iter().flat_map(|track| track.times.iter().copied().map(f64::from)).collect()
}

#[track_caller]
fn assert_within_bound(scene: &Scene, times: Vec<f64>) -> usize {
    let packed = pack(scene);
    let error = shell_error(scene, &packed, times);
    assert!(error <= BOUND * 1.001 && packed.report.clips[0].within_bound, "{error}");
    packed.report.clips[0].file.bytes
}

#[test]
fn the_reported_error_is_the_real_one_and_uses_most_of_the_bound() {
    let scene = playing(6, (0..6).map(|bone| sway(bone, &frames(50))).collect());
    let packed = pack(&scene);
    let (report, error) = (&packed.report.clips[0], shell_error(&scene, &packed, key_times(&scene)));
    assert!((report.error - error).abs() < 1e-6 && error > 0.7 * BOUND, "{} and {error}", report.error);
    assert!(report.file.bytes < 6 * 50 * 4, "{} bytes", report.file.bytes);
    assert!(pack_within(&scene, 10.0 * BOUND).value.report.clips[0].file.bytes < report.file.bytes);
}

#[test]
fn a_single_frame_is_a_pose() {
    let scene =
        playing(3, vec![sway(1, &[0.5].into()), track(0, Property::Scale, &[0.5].into(), |_| [-1.0, 1.0, 1.0])]);
    assert!(assert_within_bound(&scene, vec![0.0, 0.5, 9.0]) < 128);
}

#[test]
fn stepped_keys_hold_until_the_next_on_or_off_the_grid() {
    for times in [[0.0, 0.2, 0.5, 1.0], [0.0, 0.2137, 0.5519, 1.0]] {
        let mut tracks = vec![sway(0, &times.into()), track(1, Property::Translation, &times.into(), |t| [t, 0.3, -t])];
        tracks.iter_mut().for_each(|track| track.interpolation = Interpolation::Step);
        let around = times.iter().flat_map(|&key| [-1e-3, 0.0, 1e-3, 0.1].map(|offset| f64::from(key) + offset));
        assert_within_bound(&playing(3, tracks), around.collect());
    }
}

#[test]
fn keys_on_no_grid_are_kept_exactly() {
    let times: Arc<[f32]> = (0..30).map(|key| 0.1 + key as f32 * 0.041 + (key * key % 7) as f32 * 0.004).collect();
    let scene =
        playing(3, vec![sway(0, &times), track(1, Property::Translation, &times, |t| [(t * 90.0).sin(), 0.3, 0.0])]);
    assert_within_bound(&scene, key_times(&scene));
}

#[test]
fn keys_between_keyed_frames_are_stored_on_request_or_where_they_jump() {
    let halves: Arc<[f32]> = (0..21).map(|key| key as f32 / 60.0).collect();
    let scene = playing(2, vec![track(0, Property::Translation, &halves, |t| [(t * 70.0).sin(), 0.0, 0.0])]);
    let on_frames = pack_within(&scene, BOUND);
    assert_eq!((on_frames.value.report.clips[0].frames, on_frames.warnings[0].code), (11, "unpacked-subframes"));
    let mut options = sinew_pack::PackOptions::default();
    options.subframes = true;
    let whole = sinew_pack::pack(&scene, "rig", &options).unwrap();
    assert!(whole.warnings.is_empty() && shell_error(&scene, &whole.value, key_times(&scene)) <= BOUND);

    let jump: Arc<[f32]> = [0.0, 1.0 / 30.0 - 1e-4, 1.0 / 30.0, 0.1].into();
    let scene = playing(2, vec![track(0, Property::Translation, &jump, |t| [f32::from(t >= jump[2]), 0.0, 0.0])]);
    assert_within_bound(&scene, vec![0.02, 0.03, 0.04]);
}

#[test]
fn a_long_clip_that_travels_far_keeps_the_bound() {
    let times = frames(20_000);
    let scene = playing(
        2,
        vec![track(0, Property::Translation, &times, |t| [t * 0.3, 0.3, 40.0 * (t * 0.1).sin()]), sway(1, &times)],
    );
    assert_within_bound(
        &scene,
        (0..20_000).step_by(7).map(|frame| f64::from(times[frame])).filter(|&t| t < 8.0).collect(),
    );
    let packed = pack(&scene);
    let rig = sinew_formats::Rig::parse(file(&packed, ".rig")).unwrap();
    let mut pose = sinew_formats::Pose::new(&rig);
    let clip = sinew_formats::Clip::parse(file(&packed, ".clip"), &rig).unwrap();
    for frame in 0..times.len() {
        clip.sample(frame as f64 / 30.0, &mut pose);
        let wanted = Vec3::from_slice(scene.clips[0].tracks[0].key(frame));
        assert!(f64::from(pose.joint_to_parent()[0].translation.distance(wanted)) < 1.5 * BOUND, "frame {frame}");
    }
}

#[test]
fn a_bound_finer_than_single_precision_is_reported_as_missed() {
    let scene = playing(
        3,
        vec![track(0, Property::Translation, &frames(40), |t| [t * t * 9e4, 0.0, 0.0]), sway(1, &frames(40))],
    );
    let packed = pack_within(&scene, 1e-6);
    assert!(!packed.value.report.clips[0].within_bound);
    assert_eq!(packed.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["beyond-single-precision"]);
    assert!(shell_error(&scene, &packed.value, key_times(&scene)) < 0.1);
}

#[test]
fn small_offsets_that_add_up_along_a_chain_are_not_all_dropped() {
    let nudge = |bone| track(bone, Property::Translation, &frames(2), |_| [0.9e-5, 0.3, 0.0]);
    assert_within_bound(&playing(60, (0..60).map(nudge).collect()), vec![0.0]);
}

#[test]
fn a_joint_can_shrink_to_nothing() {
    let times = frames(30);
    let shrink = track(1, Property::Scale, &times, |t| [(3.0 - 4.0 * t).clamp(0.0, 1.0); 3]);
    let scene = playing(4, vec![sway(0, &times), shrink, sway(2, &times), sway(3, &times)]);
    assert_within_bound(&scene, key_times(&scene));
}

#[test]
fn a_hinge_costs_one_channel_whatever_its_axis() {
    let [square, askew] = [Vec3::X, Vec3::new(0.8, 0.36, 0.48)].map(|axis| {
        let bend = |t: f32| Quat::from_axis_angle(axis, (3.0 * t).sin()).to_array();
        let hinges = (0..8).map(|bone| track(bone, Property::Rotation, &frames(300), bend));
        assert_within_bound(&playing(8, hinges.collect()), vec![0.0, 1.0, 2.0])
    });
    assert!(4 * askew < 5 * square, "{askew} and {square}");
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_tree_in_any_motion_keeps_the_bound(
        count in 1..40_usize,
        joints in prop::collection::vec((any::<prop::sample::Index>(), 0..6, prop::array::uniform3(-1.0..1.0_f32), 0.0..40.0_f32), 1..12),
    ) {
        let (times, mut scene, mut tracks) = (frames(count), chain(joints.len()), Vec::new());
        for (node, &(parent, kind, axis, speed)) in joints.iter().enumerate() {
            let axis = Vec3::from(axis);
            let wobble = |t: f32| axis * Vec3::new((speed * t).sin(), (speed * t * t).cos(), t);
            scene.nodes[node].parent = (node > 0).then(|| parent.index(node));
            scene.nodes[node].rest.rotation = Quat::from_scaled_axis(axis * 3.0);
            tracks.push(match kind {
                0 => track(node, Property::Rotation, &times, |t| Quat::from_scaled_axis(axis * speed * t).to_array()),
                1 => track(node, Property::Translation, &times, |t| wobble(t).into()),
                2 => track(node, Property::Scale, &times, |t| (Vec3::new(-1.0, 1.0, 1.0) + 0.02 * wobble(t)).into()),
                _ => track(node, Property::Rotation, &times, |t| (Quat::from_scaled_axis(wobble(t)) * speed.sin().signum()).to_array()),
            });
        }
        scene.clips.push(clip("any", tracks));
        let packed = pack(&scene);
        prop_assert!(packed.report.clips[0].within_bound);
        // Scale moves the shell a little from where this measure puts it.
        prop_assert!(shell_error(&scene, &packed, times.iter().copied().map(f64::from)) <= 1.03 * BOUND);
    }
}
