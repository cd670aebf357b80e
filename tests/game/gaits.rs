//! Measured speeds, blend spaces and levels of detail.

use sinew::glam::{Affine3A, Vec2, Vec3};
use sinew_formats::locomotion::{BlendSpace, Playhead};
use sinew_formats::{OwnedClip, Pose, Rig, Skin, Subset};
use support::Scratch;

use super::{clip, folder, gait, rig};

#[test]
fn a_clip_on_the_spot_has_the_speed_of_the_one_that_travels() {
    let scratch = Scratch::with_samples();
    let manifest = "[characters.hero]\nbody = 'body.glb'\nclips = ['walk.glb']\nformats = ['packed']\n";
    scratch.write("sinew.toml", format!("{manifest}motion.root-motion = 'in-place'\npack.loops = ['*']"));
    scratch.succeeds(&["build"]);
    let (rig, own_rig) = (rig(), Rig::parse(&scratch.read("out/hero/hero.rig")).unwrap());
    let (walk, on_the_spot) =
        (clip(&rig, "walk"), OwnedClip::parse(scratch.read("out/hero/walk.clip"), &own_rig).unwrap());

    let (mut pose, mut joint_to_model) = (Pose::new(&rig), vec![Affine3A::IDENTITY; rig.joints().len()]);
    let [from, to] = [0.0, walk.get().duration()].map(|seconds| {
        walk.get().sample(seconds, &mut pose);
        rig.local_to_model(&pose, &mut joint_to_model);
        Vec3::from(joint_to_model[rig.joint_named("head").unwrap()].translation)
    });
    let velocity = (to - from) / walk.get().duration() as f32;
    assert!(velocity.z > 1.0 && gait(&rig, &walk).velocity().distance(velocity) < 1e-3);
    let moved = gait(&own_rig, &on_the_spot).advance(
        on_the_spot.get(),
        0.0,
        10.0 * walk.get().duration(),
        &mut Pose::new(&own_rig),
    );
    assert!(
        moved.translation.distance(10.0 * (to - from)) < 0.03 * 10.0 * from.distance(to),
        "{moved:?} {}",
        to - from
    );
    let idle = gait(&rig, &clip(&rig, "idle"));
    assert!(idle.speed() < 1e-3 && idle.planted(0.7) == [true; 2]);
}

#[test]
fn a_blend_lands_its_clips_together_at_the_speed_asked_for_in_either_direction() {
    let rig = rig();
    let clips = ["idle", "walk", "run"].map(|name| clip(&rig, name));
    let space = BlendSpace::new(clips.iter().map(|it| gait(&rig, it)).map(|it| (Vec2::X * it.speed(), it))).unwrap();
    for (speed, frame) in [(0.5, 0.01), (2.0, 0.01), (2.0, -0.01)] {
        let (mut playhead, mut pose, mut travel, mut landings) = (Playhead::new(&rig, &space), Pose::new(&rig), 0.0, 0);
        playhead.set_steps(0.3);
        for _ in 0..1000 {
            travel += space
                .advance(&mut playhead, Vec2::X * speed, frame, |it| clips[it].get(), &mut pose)
                .moved
                .translation
                .z;
            let [walk, run] = [1, 2].map(|it| {
                let [from, to] = playhead.spans()[it];
                clips[it].get().events_crossed(from, to).map(|event| event.name).find(|name| name.ends_with("down"))
            });
            assert_eq!(walk, run);
            landings += usize::from(walk.is_some());
        }
        assert!(landings > 15 && (travel / (1000.0 * frame) - speed).abs() < 0.01 * speed, "{landings} {travel}");
    }
}

#[test]
fn weights_on_a_plane_sum_to_one_and_favour_the_nearest() {
    let rig = rig();
    let (mut walk, positions) = (clip(&rig, "walk"), [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]);
    let space = BlendSpace::new(positions.map(|at| (at, gait(&rig, &walk)))).unwrap();
    let (mut playhead, mut pose) = (Playhead::new(&rig, &space), Pose::new(&rig));
    let mut weights = |at: Vec2| {
        let stride = space.advance(&mut playhead, at, at.x, |_| walk.get(), &mut pose);
        assert!(
            stride.moved.to_affine().is_finite() && pose.joint_to_parent().iter().all(|it| it.to_affine().is_finite())
        );
        playhead.weights().to_vec()
    };
    assert_eq!(weights(Vec2::Y * 0.25), [0.75, 0.0, 0.25, 0.0, 0.0]);
    assert_eq!(weights(Vec2::NEG_X * 7.0), [0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_eq!(weights(Vec2::ONE), [0.0, 0.5, 0.5, 0.0, 0.0]);
    for odd in [Vec2::NAN, Vec2::splat(1e30), Vec2::NEG_INFINITY] {
        assert_eq!(weights(odd).iter().sum::<f32>(), 1.0);
    }
    assert!(BlendSpace::new([(); 2].map(|()| (Vec2::X, gait(&rig, &walk)))).is_err());
    walk.set_loops(false);
    assert!(BlendSpace::new([(Vec2::X, gait(&rig, &walk))]).unwrap_err().to_string().contains("does not loop"));
}

#[test]
fn a_level_of_detail_drops_the_fingers_and_keeps_the_limbs() {
    let (rig, bytes) = (rig(), std::fs::read(folder().join("Body.skin")).unwrap());
    let detail = Subset::for_detail(&rig, [&Skin::parse(&bytes, &rig).unwrap()], 0.15);
    let has = |role| detail.joints().any(|joint| Some(joint) == rig.joint_with_role(role));
    assert!(
        ["head", "leftHand", "rightFoot"].into_iter().all(has)
            && !["leftIndexProximal", "rightToes"].into_iter().any(has)
    );
    assert!(2 * detail.joints().len() < rig.joints().len());
}
