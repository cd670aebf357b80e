//! The sampler against uncompressed frames, with a warm cache.

use std::hint::black_box;

use glam::{Quat, Vec3A};
use sinew_formats::clip::Kernel;
use sinew_formats::{Clip, Pose, Rig, RootMotion, Travel};

use super::{nanoseconds, random_times};

/// What [`ratios`] measures.
pub(super) const NAMES: [&str; 5] =
    ["a pose", "a pose without AVX2", "a pose without SIMD", "one joint", "a pose with root motion"];

type PlainTransform = (Vec3A, Quat, Vec3A);

/// A clip's frames as they are.
#[derive(Clone)]
pub(super) struct PlainFrames {
    transforms: Vec<PlainTransform>,
    joints: usize,
    frame_rate: f64,
}

impl PlainFrames {
    pub(super) fn of(rig: &Rig, clip: &Clip) -> Self {
        let (timeline, mut pose, mut transforms) = (clip.timeline(), Pose::new(rig), Vec::new());
        for frame in 0..=timeline.frame_count().max((clip.duration() * timeline.frame_rate()) as usize + 1) {
            clip.sample(timeline.seconds_of(frame), &mut pose);
            transforms
                .extend(pose.joint_to_parent().iter().map(|it| (it.translation.into(), it.rotation, it.scale.into())));
        }
        Self { transforms, joints: rig.joints().len(), frame_rate: timeline.frame_rate() }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.transforms[..])
    }

    pub(super) fn pose(&self) -> Vec<PlainTransform> {
        self.transforms[..self.joints].to_vec()
    }

    pub(super) fn sample(&self, seconds: f64, out: &mut [PlainTransform]) {
        let position = seconds * self.frame_rate;
        let (from, fraction) =
            (&self.transforms[position as usize * self.joints..], (position - position as usize as f64) as f32);
        for ((out, a), b) in out.iter_mut().zip(from).zip(&from[self.joints..]) {
            *out = (a.0.lerp(b.0, fraction), a.1.lerp(b.1, fraction), a.2.lerp(b.2, fraction));
        }
    }
}

/// The time of each of [`NAMES`] over that of a pose from plain frames.
pub(super) fn ratios(rig: &Rig, clip: &Clip) -> [f64; 5] {
    let (frames, times, mut pose) = (PlainFrames::of(rig, clip), random_times(clip, 4096), Pose::new(rig));
    let mut out = frames.pose();
    let plain = nanoseconds(&times, |_, seconds| frames.sample(seconds, black_box(&mut out)));
    let [fastest, baseline, scalar] = [Kernel::Fastest, Kernel::Baseline, Kernel::Scalar]
        .map(|it| nanoseconds(&times, |_, seconds| clip.sample_with(it, seconds, black_box(&mut pose))));
    let joint =
        nanoseconds(&times, |index, seconds| _ = black_box(clip.sample_joint(seconds, index * 97 % frames.joints)));
    let motion = RootMotion::new(rig, clip, rig.joint_with_role("hips").unwrap_or(0), Travel::Ground);
    let moved =
        nanoseconds(&times, |_, seconds| _ = black_box(motion.advance(clip, 0.9 * seconds, seconds, &mut pose)));
    println!("{:32} plain {plain:5.0} ns, packed {fastest:5.0} ns", clip.name().escape_debug().to_string());
    [fastest, baseline, scalar, joint, moved].map(|packed| packed / plain)
}
