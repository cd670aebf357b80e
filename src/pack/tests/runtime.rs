//! What a game does with the files.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sinew_core::glam::{Affine3A, Vec3};
use sinew_core::model::Property;
use sinew_formats::clip::Kernel;
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Clip, Mask, Outfit, Pose, Rig, RootMotion, Skin, Travel};
use support::packing::*;

thread_local! {
    pub(super) static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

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
    for (scene, bound) in [(character(), 1e-2), (character(), BOUND), (character(), 1e-6), (far, 1e-6)] {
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
    let ticks = (0..39).flat_map(|tick| names(f64::from(tick) * 0.099, f64::from(tick + 1) * 0.099));
    assert_eq!(ticks.collect::<Vec<_>>(), ["left", "right"].repeat(3));
    assert_eq!([0.0, 0.5, 2.0].map(|seconds| clip.curves()[0].sample(seconds)), [2.0, 3.0, 4.0]);
}
