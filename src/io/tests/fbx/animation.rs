use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sinew_core::model::Interpolation;
use support::fbx::builder::*;
use support::fbx::encoding::{Value, block, field};

use super::oracle::{assert_agrees, assert_agrees_at, assert_near, origin};

/// An arm of 10 cm along x, and a take. Returns the arm, the stack and its layer.
fn arm(frames: [i64; 2]) -> (Fbx, Id, Id, Id) {
    let mut fbx = Fbx::new();
    let arm = fbx.bone("arm", ROOT, &[]);
    fbx.bone("hand", arm, &[(T, &[10.0, 0.0, 0.0])]);
    let (stack, layer) = fbx.take("swing", frames);
    (fbx, arm, stack, layer)
}

const TCB: i32 = 0x208;
const WEIGHTED: i32 = 0x300_0408;
const TANGENT_KINDS: [i32; 8] = [LINEAR, USER, WEIGHTED, TCB, AUTO, AUTO | 0x1000, AUTO | 0x2000, AUTO | 0x6000];

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Default::default() })]

    #[test]
    fn curves_are_exact_on_frames_and_close_between_them(
        steps in prop::collection::vec((2..6i64, -9..9i32), 2..6),
        flags in prop::sample::select(&TANGENT_KINDS[..]),
        data in prop::array::uniform3(-0.9..0.9f32),
        weights in prop::array::uniform2(1000..8000u32),
        property in prop::sample::select(&[T, R][..]),
    ) {
        let mut frame = 0;
        let keys: Vec<_> = steps.into_iter().map(|(gap, value)| { frame += gap; (frame, f64::from(value * 10)) }).collect();
        let packed = f32::from_bits(weights[0] | weights[1] << 16);
        let data = if flags == TCB { [data[0], data[1], data[2], 0.0] } else { [data[0] * 90.0, data[1] * 90.0, packed, 0.0] };
        let (mut fbx, arm, _, layer) = arm([1, frame + 2]);
        let node = fbx.curve_node(layer, arm, property, [5.0; 3]);
        fbx.curve(node, "d|Z", &keys, flags, data);
        assert_agrees(&fbx);
        assert_agrees_at(&fbx.ascii(), 0.37, 1e-3);
    }
}

#[test]
fn every_kind_of_extrapolation_is_followed() {
    for (kind, repetition) in
        [(b'C', -1), (b'K', -1), (b'R', -1), (b'R', 1), (b'M', -1), (b'M', 2), (b'A', -1), (b'A', 2)]
    {
        let (mut fbx, arm, _, layer) = arm([0, 40]);
        let curve = fbx.animate(layer, arm, [T, "Y"], &[(18, 1.0), (20, 9.0), (23, 4.0)], LINEAR);
        let rule = [field("Type", Value::Letter(kind)), field("Repetition", Value::Integer(repetition))];
        fbx.extend(curve, ["Pre-Extrapolation", "Post-Extrapolation"].map(|side| block(side, [], rule.clone())));
        [0.02, 0.5, 0.98].into_iter().for_each(|phase| _ = assert_agrees_at(&fbx.ascii(), phase, 1e-4));
    }
}

#[test]
fn layers_blend_in_every_mode() {
    for mode in [0.0, 1.0, 2.0] {
        for by_channel in [0.0, 1.0] {
            let (mut fbx, arm, stack, base) = arm([0, 8]);
            let settings: Properties = &[
                ("BlendMode", &[mode]),
                ("Weight", &[40.0]),
                ("RotationAccumulationMode", &[by_channel]),
                ("ScaleAccumulationMode", &[by_channel]),
            ];
            let upper = fbx.object(["AnimationLayer", "upper", ""], Some(stack), settings);
            for (layer, axis) in [(base, "Y"), (upper, "Z")] {
                fbx.animate(layer, arm, [T, axis], &[(0, 1.0), (8, 5.0)], LINEAR);
                fbx.animate(layer, arm, [R, axis], &[(0, 10.0), (8, 70.0)], LINEAR);
                fbx.animate(layer, arm, [S, "X"], &[(0, 1.5), (8, 3.0)], LINEAR);
            }
            assert_agrees(&fbx);
            fbx.animate(upper, upper, ["Weight"; 2], &[(0, 10.0), (8, 90.0)], LINEAR);
            assert_agrees(&fbx);
        }
    }
}

#[test]
fn steps_stay_sharp() {
    for (flags, interpolation) in [(STEP, Interpolation::Step), (STEP | 0x100, Interpolation::Linear)] {
        let (mut fbx, arm, _, layer) = arm([0, 9]);
        fbx.animate(layer, arm, [T, "Y"], &[(0, 1.0), (3, 9.0), (4, 2.0), (8, 4.0)], flags);
        assert_agrees_at(&fbx.ascii(), 0.01, 1e-5);
        let scene = assert_agrees_at(&fbx.ascii(), 0.99, 1e-5);
        assert_eq!(scene.clips[0].tracks[0].interpolation, interpolation);
        assert_near(origin(&scene, &scene.pose_at(&scene.clips[0], 0.1), "arm"), [0.0, 0.09, 0.0]);
    }
}

#[test]
fn whole_turns_between_two_keys_are_kept() {
    let (mut fbx, arm, _, layer) = arm([0, 2]);
    fbx.animate(layer, arm, [R, "Z"], &[(0, 0.0), (2, 720.0)], LINEAR);
    assert_agrees_at(&fbx.ascii(), 0.25, 1e-3);
}

#[test]
fn an_angle_that_wraps_between_frames_does_not_spin() {
    let (mut fbx, arm, _, layer) = arm([0, 2]);
    let node = fbx.curve_node(layer, arm, R, [0.0; 3]);
    fbx.curve(node, "d|Z", &[(0, 179.0), (1, -179.0), (2, -178.0)], LINEAR, [0.0; 4]);
    fbx.curve(node, "d|X", &[(0, 0.0), (2, 1.0)], LINEAR, [0.0; 4]);
    let scene = fbx.import();
    assert!(origin(&scene, &scene.pose_at(&scene.clips[0], 0.5 / 30.0), "hand").x < -0.0999);
}

#[test]
fn keys_that_add_nothing_are_dropped() {
    let (mut fbx, arm, _, layer) = arm([0, 40]);
    let every_frame = |value: fn(f64) -> f64| (0..=40).map(|frame| (frame, value(frame as f64))).collect::<Vec<_>>();
    fbx.animate(layer, arm, [T, "X"], &every_frame(|frame| frame.min(10.0)), LINEAR);
    fbx.animate(layer, arm, [R, "Y"], &every_frame(|frame| 2.0 * frame), LINEAR);
    fbx.animate(layer, arm, [S, "X"], &every_frame(|_| 1.0), LINEAR);
    let key_counts: Vec<_> = assert_agrees(&fbx).clips[0].tracks.iter().map(|track| track.times.len()).collect();
    assert_eq!(key_counts, [3, 2]);
}

#[test]
fn a_still_take_is_a_clip_and_an_empty_one_is_not() {
    let (mut fbx, arm, _, layer) = arm([30, 60]);
    fbx.animate(layer, arm, [R, "X"], &[(30, 0.0), (60, 0.0)], LINEAR);
    fbx.take("Take 001", [0, 100]);
    let [clip] = &fbx.import().clips[..] else { panic!("expected one clip") };
    assert_eq!((&*clip.name, clip.start, clip.duration, clip.frame_rate), ("swing", 0.0, 1.0, 30.0));
    assert_eq!(*clip.tracks[0].times, [0.0, 1.0]);
}

#[test]
fn keys_decide_the_span_where_the_stated_one_is_empty_or_absurd() {
    for (span, warnings) in [([0, 0], &[][..]), ([0, 1 << 30], &["take-span"])] {
        let (mut fbx, arm, _, layer) = arm(span);
        fbx.animate(layer, arm, [T, "X"], &[(15, 0.0), (45, 5.0)], LINEAR);
        assert_eq!((fbx.import().clips[0].duration, &fbx.warnings()[..]), (1.0, warnings));
    }
}

#[test]
fn animated_user_properties_become_curves_and_others_a_warning() {
    let (mut fbx, arm, _, layer) = arm([0, 30]);
    fbx.add_property(arm, property("grip", "Number", "A+U", [Value::Real(0.0)]));
    fbx.animate(layer, arm, ["grip"; 2], &[(0, 0.0), (15, 2.0)], LINEAR);
    fbx.animate(layer, arm, ["Visibility"; 2], &[(0, 1.0), (15, 0.0)], STEP);
    let [curve] = &fbx.import().clips[0].curves[..] else { panic!("expected one curve") };
    assert_eq!(
        (&*curve.name, &curve.times[..], &curve.values[..]),
        ("arm.grip", &[0.0, 0.5, 1.0][..], &[0.0, 2.0, 2.0][..])
    );
    assert_eq!(fbx.warnings(), ["dropped-animation"]);
}

#[test]
fn a_shape_key_that_blender_keys_twice_is_not_said_to_be_dropped() {
    let mut fbx = Fbx::new();
    let face = fbx.null("face", ROOT, &[]);
    let quad = fbx.quad(face);
    let channel = blend_channel(&mut fbx, quad, &[(100.0, [0.0, 0.0, 9.0])]);
    let (_, layer) = fbx.take("grin", [0, 10]);
    fbx.animate(layer, quad, ["smile"; 2], &[(0, 0.0), (10, 100.0)], LINEAR);
    assert_eq!(fbx.warnings(), ["dropped-animation"]);
    fbx.animate(layer, channel, ["DeformPercent"; 2], &[(0, 0.0), (10, 100.0)], LINEAR);
    assert_eq!(fbx.warnings(), [""; 0]);
    let scene = fbx.import();
    assert_eq!(scene.pose_at(&scene.clips[0], scene.clips[0].end()).morph_weights[0], [1.0]);
}
