//! What a game does with the files.

use sinew_core::glam::{Affine3A, Quat, Vec3};
use sinew_core::model::{Interpolation, Property, Scene};
use sinew_formats::clip::Kernel;
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Clip, Mask, Outfit, Pose, Rig, RootMotion, Skin, Subset, Travel};
use support::allocations::ALLOCATIONS;
use support::packing::*;

const KERNELS: [Kernel; 3] = [Kernel::Scalar, Kernel::Baseline, Kernel::Fastest];

#[test]
fn a_frame_allocates_nothing_and_puts_every_vertex_where_the_source_does() {
    let scene = character();
    let packed = pack(&scene);
    let rig = Rig::parse(file(&packed, ".rig")).unwrap();
    let clip = Clip::parse(file(&packed, ".clip"), &rig).unwrap();
    let at_start = ALLOCATIONS.get();
    let mut pose = Pose::new(&rig);
    assert!(ALLOCATIONS.get() > at_start, "allocations are counted");

    let (mut joint_to_model, mut mesh_to_model) = ([Affine3A::IDENTITY; 6], [Affine3A::IDENTITY; 5]);
    let mut vertices = [Vec3::ZERO; 12];
    for (name, node) in [("Body.skin", 5), ("Sword.skin", 6)] {
        let skin = Skin::parse(file(&packed, name), &rig).unwrap();
        for (frame, seconds) in scene.clips[0].frame_times().into_iter().enumerate() {
            let before = ALLOCATIONS.get();
            clip.sample(seconds + 0.01, &mut pose);
            clip.sample_with(KERNELS[frame % 3], seconds, &mut pose);
            rig.local_to_model(&pose, &mut joint_to_model);
            skin.skinning_matrices(&joint_to_model, &mut mesh_to_model);
            skin.primitives[0].pose_vertices(
                skin.morphs.iter().map(|it| it.weight_in(&pose)),
                &mesh_to_model,
                &mut vertices,
            );
            std::hint::black_box((clip.events_between(0.0, seconds).count(), clip.curves()[0].sample(seconds)));
            assert_eq!(ALLOCATIONS.get(), before);

            let wanted = scene.pose_at(&scene.clips[0], seconds);
            for (wanted, found) in
                scene.posed_vertices(node, &wanted, &scene.node_to_world(&wanted)).into_iter().zip(vertices)
            {
                assert!(wanted.distance(found.into()) < 2.0 * BOUND, "{name} on frame {frame}");
            }
        }
    }
}

#[test]
fn nor_do_blending_root_motion_outfits_and_skinning_allocate() {
    let packed = pack_with(&character(), "loops = ['Wave']").unwrap().value;
    let rig = rig_of(&packed);
    let (clip, skin) =
        (Clip::parse(file(&packed, ".clip"), &rig).unwrap(), Skin::parse(file(&packed, "Body.skin"), &rig).unwrap());
    let (mut pose, rest, mask, mut outfit) =
        (Pose::new(&rig), Pose::new(&rig), Mask::new(&rig, 0.5), Outfit::new(&rig));
    let (motion, mut skinner) = (RootMotion::new(&rig, &clip, 0, Travel::Whole), Skinner::new(&skin));
    outfit.put_on(&skin).unwrap();

    let before = ALLOCATIONS.get();
    motion.advance(&clip, 0.2, 7.0, &mut pose);
    pose.blend(&rest, 0.5, Some(&mask));
    pose.add(&rest, &rest, 1.0, None);
    outfit.update(&[Affine3A::IDENTITY; 6]);
    skinner.pose(Skinning::DualQuaternion, outfit.parts()[0].mesh_to_model(), [0.5]);
    std::hint::black_box((outfit.bounds(), outfit.parts()[0].visible_indices(0, 0)));
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn every_kernel_gives_the_same_bits_at_any_width_and_alignment() {
    let mut far = character();
    far.clips[0].tracks.push(track(1, Property::Translation, &frames(40), |t| [(t * 50.0).sin() * 3e4, t, 0.0]));
    for (scene, bound) in
        [(character(), 1e-2), (character(), BOUND), (character(), 1e-6), (far, 1e-6), (mixed(), BOUND)]
    {
        let packed = pack_within(&scene, bound).value;
        let rig = Rig::parse(file(&packed, ".rig")).unwrap();
        let shifted = [&[0], file(&packed, ".clip")].concat();
        let clip = Clip::parse(&shifted[1..], &rig).unwrap();
        for seconds in (-5..300).map(|step| f64::from(step) * 0.0047).chain([f64::NAN, f64::INFINITY]) {
            let [reference, others @ ..] = KERNELS.map(|kernel| {
                let mut pose = Pose::new(&rig);
                clip.sample_with(kernel, seconds, &mut pose);
                pose
            });
            assert!(others.iter().all(|pose| *pose == reference), "at {seconds} s");
            for (joint, whole) in reference.joint_to_parent().iter().enumerate() {
                assert_eq!(KERNELS.map(|kernel| clip.sample_joint_with(kernel, seconds, joint)), [*whole; 3]);
            }
        }
    }
}

#[test]
fn between_frames_the_error_is_at_most_twice_the_bound() {
    // These rotate so little in a frame that the source's slerp and the sampler's lerp agree.
    let mut scene = chain(5);
    scene.clips.push(clip("sway", (0..5).map(|bone| sway(bone, &frames(50))).collect()));
    assert!(shell_error(&scene, &pack(&scene), (0..700).map(|step| f64::from(step) * 0.0023)) <= 2.0 * BOUND);
}

#[test]
fn events_fire_once_in_every_loop_and_curves_interpolate() {
    let packed = pack(&character());
    let rig = Rig::parse(file(&packed, ".rig")).unwrap();
    let mut clip = Clip::parse(file(&packed, ".clip"), &rig).unwrap();
    assert_eq!([(0.0, 9.0), (0.6, 9.0)].map(|(from, to)| clip.events_between(from, to).count()), [2, 0]);
    clip.set_loops(true);
    let names = |from, to| clip.events_between(from, to).map(|event| event.name).collect::<Vec<_>>();
    assert_eq!(names(0.0, 0.5), ["left"]);
    assert_eq!(names(0.5, 1.4), ["right", "left"]);
    assert!(names(0.6, 0.1).is_empty());
    let crossed = |from, to| clip.events_crossed(from, to).map(|event| event.name).collect::<Vec<_>>();
    assert_eq!([crossed(0.4, 1.4), crossed(1.4, 0.4)], [["right", "left"], ["left", "right"]]);
    let ticks = (0..39).flat_map(|tick| crossed(f64::from(tick) * -0.099, f64::from(tick + 1) * -0.099));
    assert_eq!(ticks.filter(|&name| name == "right").count(), 3);
    assert!(crossed(f64::NAN, 1.0).is_empty());
    let ticks = (0..39).flat_map(|tick| names(f64::from(tick) * 0.099, f64::from(tick + 1) * 0.099));
    assert_eq!(ticks.collect::<Vec<_>>(), ["left", "right"].repeat(3));
    assert_eq!([0.0, 0.5, 2.0].map(|seconds| clip.curves()[0].sample(seconds)), [2.0, 3.0, 4.0]);
}

/// Three branches whose joints in turn sway, hinge about a skew axis, hold still, step and stay at rest.
fn mixed() -> Scene {
    let (mut scene, times) = (chain(52), frames(40));
    [17, 34].into_iter().for_each(|top| scene.nodes[top].parent = Some(1));
    let hinge = |joint, rate: f32| {
        track(joint, Property::Rotation, &times, |t| {
            Quat::from_scaled_axis(Vec3::ONE * (0.3 * (rate * t).cos())).into()
        })
    };
    let tracks = (0..52).filter_map(|joint| match joint % 5 {
        0 => Some(sway(joint, &times)),
        1 => Some(hinge(joint, 4.0)),
        2 => Some(hinge(joint, 0.0)),
        3 => Some(sway(joint, &times).with_interpolation(Interpolation::Step)),
        _ => None,
    });
    scene.clips.push(clip("Mixed", tracks.collect()));
    scene
}

#[test]
fn a_subset_is_sampled_and_composed_as_the_whole_is_and_the_rest_rests() {
    for (scene, tip, members) in [
        (mixed(), 20, &[0, 1, 17, 18, 19, 20][..]),
        (mixed(), 9, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
        (character(), 2, &[0, 1, 2]),
    ] {
        let packed = pack(&scene);
        let rig = rig_of(&packed);
        let (clip, subset) = (Clip::parse(file(&packed, ".clip"), &rig).unwrap(), Subset::new(&rig, [tip]));
        assert_eq!(Vec::from_iter(subset.joints()), members);
        let (mut whole, mut some) = (Pose::new(&rig), Pose::new(&rig));
        let [mut all_to_model, mut some_to_model] = [(); 2].map(|()| vec![Affine3A::ZERO; rig.joints().len()]);
        for seconds in (0..90).map(|step| f64::from(step) * 0.0151) {
            clip.sample(seconds, &mut whole);
            clip.sample_subset(seconds, &subset, &mut some);
            rig.local_to_model(&whole, &mut all_to_model);
            subset.local_to_model(&some, &mut some_to_model);
            for (joint, own) in rig.joints().iter().enumerate() {
                let wanted = (whole.joint_to_parent()[joint], all_to_model[joint]);
                let (local, to_model) = if members.contains(&joint) { wanted } else { (own.rest, Affine3A::ZERO) };
                assert!(some.joint_to_parent()[joint] == local && some_to_model[joint].abs_diff_eq(to_model, 1e-5));
            }
            assert_eq!(some.morph_weights(), whole.morph_weights());
        }
    }
}
