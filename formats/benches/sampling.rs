//! Times the sampler against uncompressed frames, on folders that `sinew pack` wrote.
//!
//! `cargo bench -p sinew-formats --bench sampling -- /FULL/PATH/OF/FOLDER...`

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use sinew_formats::clip::Kernel;
use sinew_formats::glam::{Affine3A, Quat, Vec3A};
use sinew_formats::{Clip, Pose, Rig, Skin};

const TIMES: usize = 4096;
const ROUNDS: usize = 9;

type Plain = (Vec3A, Quat, Vec3A);

fn main() {
    let folders: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).map(PathBuf::from).collect();
    let (mut logs, mut clips) = ([0.0; 3], 0.0);
    for (index, folder) in folders.iter().enumerate() {
        let rig = Rig::parse(files(folder, "rig").first().expect("the folder has a rig")).unwrap();
        for (number, bytes) in files(folder, "clip").iter().enumerate() {
            let clip = Clip::parse(bytes, &rig).unwrap();
            let (plain, packed) = time_clip(&rig, &clip);
            println!("{:32} plain {plain:5.0} ns; fastest, baseline and scalar {packed:5.0?} ns", clip.name());
            logs = [0, 1, 2].map(|kernel| logs[kernel] + (packed[kernel] / plain).ln());
            clips += 1.0;
            if index + 1 == folders.len() && number == 0 {
                time_crowds(&rig, &clip, &files(folder, "skin"));
            }
        }
    }
    if clips > 0.0 {
        println!(
            "fastest, baseline and scalar over plain (geometric means): {:.2?}",
            logs.map(|sum| (sum / clips).exp())
        );
    }
}

fn files(folder: &Path, extension: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = folder.read_dir().expect("the folder exists").map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

fn random_times(clip: &Clip, count: usize) -> Vec<f64> {
    let states =
        std::iter::successors(Some(1_u64), |state| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1)));
    states.skip(2).take(count).map(|state| (state >> 11) as f64 / (1_u64 << 53) as f64 * clip.duration()).collect()
}

/// Nanoseconds for each of `times`, in the quickest round.
fn nanoseconds(times: &[f64], mut work: impl FnMut(usize, f64)) -> f64 {
    let round = |_| {
        let start = Instant::now();
        times.iter().enumerate().for_each(|(index, &seconds)| work(index, seconds));
        start.elapsed().as_secs_f64() * 1e9 / times.len() as f64
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}

fn time_clip(rig: &Rig, clip: &Clip) -> (f64, [f64; 3]) {
    let (timeline, mut pose) = (clip.timeline(), Pose::new(rig));
    let mut frames = Vec::<Plain>::new();
    for frame in 0..=timeline.frame_count() {
        clip.sample(timeline.seconds_of(frame), &mut pose);
        frames.extend(pose.joint_to_parent().iter().map(|it| (it.translation.into(), it.rotation, it.scale.into())));
    }
    let (times, mut out) = (random_times(clip, TIMES), frames[..rig.joints().len()].to_vec());
    let plain = nanoseconds(&times, |_, seconds| {
        let position = seconds * timeline.frame_rate();
        let (from, fraction) = (&frames[position as usize * out.len()..], (position - position as usize as f64) as f32);
        let to = &from[out.len()..];
        for ((out, a), b) in out.iter_mut().zip(from).zip(to) {
            *out = (a.0.lerp(b.0, fraction), a.1.lerp(b.1, fraction), a.2.lerp(b.2, fraction));
        }
        black_box(&mut out);
    });
    let packed = |kernel| nanoseconds(&times, |_, seconds| clip.sample_with(kernel, seconds, black_box(&mut pose)));
    (plain, [Kernel::Fastest, Kernel::Baseline, Kernel::Scalar].map(packed))
}

/// A whole frame's work for crowds in which each character has its own time and buffers.
fn time_crowds(rig: &Rig, clip: &Clip, skins: &[Vec<u8>]) {
    let Some(skin) = skins.first().map(|bytes| Skin::parse(bytes, rig).unwrap()) else { return };
    let buffers = |count| vec![Affine3A::IDENTITY; count];
    for size in [10, 100, 1000] {
        let mut crowd = vec![(Pose::new(rig), buffers(rig.joints().len()), buffers(skin.bindings.len())); size];
        let each = nanoseconds(&random_times(clip, 4 * TIMES), |index, seconds| {
            let (pose, joint_to_model, mesh_to_model) = &mut crowd[index % size];
            clip.sample(seconds, pose);
            rig.local_to_model(pose, joint_to_model);
            skin.skinning_matrices(joint_to_model, black_box(mesh_to_model));
        });
        println!("{size:5} characters of {} joints: {each:.0} ns each", rig.joints().len());
    }
}
