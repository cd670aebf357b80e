//! Denoising, and making loops.

use std::f64::consts::TAU;

use proptest::prelude::*;
use sinew_anim::motion::{self, MotionOptions};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, Quat};
use sinew_core::model::Property;
use support::rigs::{ADULT, RATE, Rig, STRIDE, noise, position};

use crate::retarget::feet::shifted;

/// The scene, and its warnings' codes.
fn applied(mut scene: Scene, change: fn(&mut MotionOptions)) -> (Scene, Vec<&'static str>) {
    let mut options = MotionOptions::default();
    change(&mut options);
    let warnings = motion::apply(&mut scene, &options).unwrap().warnings;
    scene.validate().unwrap();
    (scene, warnings.iter().map(|warning| warning.code).collect())
}

/// From -1 to 1.
fn jitter(seed: u64, frame: usize) -> f64 {
    (noise(seed, &format!("frame {frame}")) % 2001) as f64 / 1000.0 - 1.0
}

/// A one-bone capture at 120 frames a second, in which the bone's angle is the same as its height.
fn capture(curve: impl Fn(usize) -> f64) -> Scene {
    let rig = Rig::default().with("bone", "", DVec3::ZERO);
    let rig = Rig {
        joints: rig.joints.into_iter().map(|it| support::rigs::Joint { parent: None, ..it }).collect(),
        ..Rig::default()
    };
    let pose = |frame: usize| {
        let mut pose = rig.clone().bent("bone", DQuat::from_rotation_x(curve(frame)));
        pose.joints[0].at.y = curve(frame);
        pose
    };
    rig.playing_at(120.0, &(0..480).map(pose).collect::<Vec<_>>())
}

/// Its heights, and its angles.
fn curves(scene: &Scene) -> [Vec<f64>; 2] {
    let track = |property| scene.clips[0].tracks.iter().find(|track| track.property == property).unwrap();
    [
        track(Property::Translation).values.chunks(3).map(|key| key[1].into()).collect(),
        track(Property::Rotation).values.chunks(4).map(|key| Quat::from_slice(key).to_scaled_axis().x.into()).collect(),
    ]
}

/// It sways, and in frame 240 a fall at 3 m/s stops dead.
fn landing(frame: usize) -> f64 {
    let falling = (240.0 - frame as f64) / 120.0;
    0.1 * (TAU * frame as f64 / 120.0).sin() + if falling > 0.0 { 0.6 * (5.0 * falling).tanh() } else { 0.0 }
}

proptest! {
    #![proptest_config(support::seeded(8))]

    #[test]
    fn jitter_goes_and_an_impact_stays_sharp(seed in 0..1000_u64) {
        let (result, warnings) = applied(capture(|frame| landing(frame) + 5e-4 * jitter(seed, frame)), |it| it.denoise = true);
        prop_assert!(warnings.is_empty());
        for curve in curves(&result) {
            let error = |frame: usize| curve[frame] - landing(frame);
            let shake = (300..460).map(|at| (error(at - 1) + error(at + 1) - 2.0 * error(at)).powi(2)).sum::<f64>() / 160.0;
            // The second difference of such noise has a root mean square of 7e-4.
            prop_assert!(shake.sqrt() < 1e-4, "{}", shake.sqrt());
            // A box filter that quiet would round the corner off by 3 cm.
            prop_assert!((230..250).all(|frame| error(frame).abs() < 1.5e-3));
        }
    }
}

#[test]
fn clean_motion_is_left_as_it_is_and_sparse_keys_get_a_warning() {
    let (result, _) = applied(capture(landing), |it| it.denoise = true);
    assert!(
        curves(&result).iter().all(|curve| curve.iter().enumerate().all(|(at, it)| (it - landing(at)).abs() < 1e-4))
    );
    let rig = Rig::human(ADULT);
    assert_eq!(applied(rig.playing(&rig.walk()[..5]), |it| it.denoise = true).1, ["not-denoised"]);
}

/// A pose that is held, and then a walk in which the back bends and the feet stray a little more with each stride.
fn take() -> Scene {
    let rig = Rig::human(ADULT);
    let pose = |frame: usize| {
        let time = frame.saturating_sub(20) as f64 / RATE;
        let pose = rig.stepping(time).bent("spine_01", DQuat::from_rotation_x(0.04 * time));
        let swings = (time.floor() + sinew_core::geometry::numbers::smoothstep(2.0 * time.fract() - 1.0)) * 0.02;
        pose.bent("thigh_l", DQuat::from_rotation_z(swings))
    };
    rig.playing(&(0..100).map(pose).collect::<Vec<_>>())
}

#[test]
fn a_take_is_cut_to_one_stride_that_meets_itself_with_planted_feet() {
    let source = take();
    let (result, warnings) = applied(source.clone(), |it| it.make_loop = true);
    assert_eq!(warnings, ["loop-cut"]);
    assert!((result.clips[0].duration - 1.0).abs() < 1e-6);
    let travel = position(&result, 30, "pelvis") - position(&result, 0, "pelvis");
    assert!(travel.distance(DVec3::Z * STRIDE) < 1e-3);
    for bone in ["head", "hand_l", "calf_l", "foot_l", "ball_r", "index_03_l"] {
        let at = |frame: usize| position(&result, frame % 30, bone) + travel * (frame / 30) as f64;
        assert!(at(30).distance(position(&result, 30, bone)) < 1e-4, "{bone}");
        let acceleration = |frame: usize| (at(frame - 1) + at(frame + 1)).distance(2.0 * at(frame));
        assert!(acceleration(30) < 1.2 * (2..29).map(acceleration).fold(1e-3, f64::max), "{bone}");
    }
    let planted_speed = |scene: &Scene, frames: std::ops::Range<usize>| {
        let mut steps: Vec<_> =
            frames.map(|it| position(scene, it, "foot_l").distance(position(scene, it + 1, "foot_l"))).collect();
        steps.sort_by(f64::total_cmp);
        steps[..12].iter().sum::<f64>()
    };
    assert!(planted_speed(&result, 0..30) < planted_speed(&source, 50..80) + 1e-3);
}

#[test]
fn a_clip_that_loops_already_keeps_its_length_and_one_that_never_repeats_gets_a_warning() {
    let rig = Rig::human(ADULT);
    let in_place = rig.playing(&shifted(&rig.walk(), |time| [0.0, 0.0, -STRIDE * time]));
    let (result, warnings) = applied(in_place.clone(), |it| it.make_loop = true);
    assert!(warnings.is_empty() && result.clips[0].duration == in_place.clips[0].duration);
    assert!(
        (0..=30).all(|frame| position(&result, frame, "hand_l").distance(position(&in_place, frame, "hand_l")) < 2e-3)
    );

    let bow: Vec<_> =
        (0..20).map(|at| rig.clone().bent("spine_01", DQuat::from_rotation_x(0.08 * f64::from(at)))).collect();
    assert!(applied(rig.playing(&bow), |it| it.make_loop = true).1.contains(&"poor-loop"));
    for frames in 1..4 {
        let (short, _) = applied(rig.playing(&bow[..frames]), |it| it.make_loop = true);
        assert!(position(&short, 0, "head").is_finite());
    }
}
