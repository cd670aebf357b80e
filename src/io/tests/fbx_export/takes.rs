use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sinew_core::glam::{Quat, Vec3, Vec4};
use sinew_core::model::{Clip, Event, Interpolation, Property};
use sinew_io::export;
use support::Scratch;
use support::flags::{clip, flag, track};

use super::oracle::{error_at, largest_error, write};

fn rotation() -> impl Strategy<Value = [f32; 4]> {
    // Whole quarter turns land exactly on gimbal lock.
    let part = prop_oneof![-1.0_f32..1.0, Just(0.0), Just(1.0)];
    [part.clone(), part.clone(), part.clone(), part].prop_map(|parts| Vec4::from(parts).normalize_or(Vec4::W).into())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_motion_is_exact_on_every_frame(
        rest in rotation(),
        rotations in prop::collection::vec(rotation(), 2..9),
        vectors in prop::collection::vec(prop::array::uniform3(-2.0_f32..2.0), 2..9),
        interpolation in prop::sample::select(vec![Interpolation::Step, Interpolation::Linear, Interpolation::Cubic]),
        frame_rate in prop::sample::select(vec![24.0, 29.97, 30.0, 7.0]),
        start in prop::sample::select(vec![0.0, 1.0 / 24.0]),
    ) {
        let mut scene = flag();
        scene.nodes[1].rest.rotation = Quat::from_array(rest);
        let weights: Vec<_> = vectors.iter().map(|&[x, y, _]| [x, y]).collect();
        let mut clip = Clip::new("any", frame_rate, start, 1.0 - start);
        clip.tracks = vec![
            track(1, Property::Rotation, &rotations),
            track(1, Property::Scale, &vectors),
            track(2, Property::Translation, &vectors),
            track(0, Property::MorphWeights, &weights),
        ];
        for track in &mut clip.tracks {
            if interpolation == Interpolation::Cubic {
                track.values = track.values.chunks(track.width()).flat_map(|value| value.repeat(3)).collect();
            }
            track.interpolation = interpolation;
        }
        scene.clips.push(clip);
        let fbx = write(&scene).fbx;
        prop_assert!((fbx.settings.frames_per_second - frame_rate).abs() < 1e-9);
        let error = largest_error(&scene, &fbx);
        prop_assert!(error < 2e-5, "{error}");
    }
}

#[test]
fn two_whole_turns_are_followed_between_frames_too() {
    for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::new(0.02, 1.0, 0.0).normalize(), Vec3::ONE.normalize()] {
        let mut scene = flag();
        let keys: Vec<_> =
            (0..=8_u8).map(|key| Quat::from_axis_angle(axis, f32::from(key) * 1.57).to_array()).collect();
        scene.clips.push(clip("spin", vec![track(1, Property::Rotation, &keys)]));
        let fbx = write(&scene).fbx;
        let worst = (0..210).map(|step| error_at(&scene, &fbx, 0, f64::from(step) / 210.0)).fold(0.0, f64::max);
        assert!(worst < 0.02, "{axis}: {worst}");
    }
}

#[test]
fn takes_keep_their_order_and_get_distinct_names() {
    let mut scene = flag();
    let slide = |x| vec![track(1, Property::Translation, &[[0.0; 3], [x, 0.0, 0.0]])];
    scene.clips =
        vec![clip("go", slide(1.0)), clip("go", slide(2.0)), clip("", Vec::new()), Clip::new("pose", 30.0, 0.0, 0.0)];
    scene.clips[3].tracks = slide(3.0);
    let written = write(&scene);
    let names: Vec<_> = (&written.fbx.anim_stacks).into_iter().map(|take| &*take.element.name).collect();
    assert_eq!(names, ["go", "go_2", "clip_2", "pose"]);
    assert_eq!(written.warning_codes, ["fbx-name-changed"]);
    assert!(largest_error(&scene, &written.fbx) < 1e-6);
}

#[test]
fn what_only_another_take_moves_stays_at_rest() {
    let mut scene = flag();
    let slide = |node| track(node, Property::Translation, &[[0.0; 3], [0.0, 2.0, 0.0]]);
    let rotation = track(1, Property::Rotation, &[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]]);
    scene.clips = vec![clip("first", vec![slide(1)]), clip("second", vec![rotation, slide(2)])];
    let fbx = write(&scene).fbx;
    assert!(largest_error(&scene, &fbx) < 1e-6);
    assert_eq!([fbx.anim_layers[0].anim_values.len(), fbx.anim_layers[1].anim_values.len()], [3, 3]);
}

#[test]
fn events_and_a_second_frame_rate_are_reported() {
    let mut scene = flag();
    scene.clips = vec![clip("step", Vec::new()), Clip::new("fast", 60.0, 0.0, 1.0)];
    scene.clips[0].events.push(Event::default());
    assert_eq!(write(&scene).warning_codes, ["fbx-clip-data-dropped", "fbx-frame-rate-changed"]);
}

#[test]
fn an_absurdly_long_clip_is_refused() {
    let (mut scene, scratch) = (flag(), Scratch::new());
    scene
        .clips
        .push(clip("endless", vec![track(1, Property::Rotation, &[[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]])]));
    scene.clips[0].duration = 1e7;
    let error = export::write(&scene, scratch.path("out.fbx")).unwrap_err();
    assert_eq!(error.diagnostic().code, "too-large-for-fbx");
    assert!(error.to_string().contains("`endless`") && scratch.list("").is_empty());
}
