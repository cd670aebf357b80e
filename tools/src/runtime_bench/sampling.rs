//! The sampler against uncompressed frames.

use std::hint::black_box;

use glam::{Quat, Vec3A};
use sinew_formats::clip::Kernel;
use sinew_formats::{Clip, Pose, Rig};

use super::{nanoseconds, random_times};
use crate::bench::geometric_mean;

const KERNELS: [Kernel; 3] = [Kernel::Fastest, Kernel::Baseline, Kernel::Scalar];

/// Each kernel's time over that of plain frames.
pub(super) fn ratios(rig: &Rig, clip: &Clip) -> [f64; 3] {
    let (timeline, mut pose) = (clip.timeline(), Pose::new(rig));
    let mut frames = Vec::<(Vec3A, Quat, Vec3A)>::new();
    for frame in 0..=timeline.frame_count().max((clip.duration() * timeline.frame_rate()) as usize + 1) {
        clip.sample(timeline.seconds_of(frame), &mut pose);
        frames.extend(pose.joint_to_parent().iter().map(|it| (it.translation.into(), it.rotation, it.scale.into())));
    }
    let (times, mut out) = (random_times(clip, 4096), frames[..rig.joints().len()].to_vec());
    let plain = nanoseconds(&times, |_, seconds| {
        let position = seconds * timeline.frame_rate();
        let (from, fraction) = (&frames[position as usize * out.len()..], (position - position as usize as f64) as f32);
        let to = &from[out.len()..];
        for ((out, a), b) in out.iter_mut().zip(from).zip(to) {
            *out = (a.0.lerp(b.0, fraction), a.1.lerp(b.1, fraction), a.2.lerp(b.2, fraction));
        }
        black_box(&mut out);
    });
    let packed =
        KERNELS.map(|it| nanoseconds(&times, |_, seconds| clip.sample_with(it, seconds, black_box(&mut pose))));
    println!("{:32} plain {plain:5.0} ns; {KERNELS:?} {packed:5.0?} ns", clip.name().escape_debug().to_string());
    packed.map(|packed| packed / plain)
}

pub(super) fn summarise(ratios: &[[f64; 3]]) {
    for (index, kernel) in KERNELS.iter().enumerate().filter(|_| !ratios.is_empty()) {
        let mean = geometric_mean(&Vec::from_iter(ratios.iter().map(|ratios| ratios[index])));
        println!("sampling, {kernel:?}: {mean:.2} times plain frames (geometric mean of {} clips)", ratios.len());
    }
}
