//! Sampling clips that are in no cache, and the memory that they take, against uncompressed frames.

use std::hint::black_box;
use std::time::Instant;

use sinew_formats::{Clip, OwnedClip, Pose, Rig};

use super::random_times;
use super::sampling::PlainFrames;
use crate::Result;

/// Each copy of a clip is sampled once between two flushes.
const COPIES: usize = 250;
/// More than any processor's last cache.
const FLUSHED_BYTES: usize = 128 << 20;
/// The copies of a long clip's plain frames stop here. They are still as cold.
const MAX_PLAIN_BYTES: usize = 256 << 20;
const ROUNDS: usize = 5;

/// The time of a cold pose, and the bytes once loaded, each over that of plain frames.
pub(super) fn ratios(rig: &Rig, bytes: &[u8]) -> Result<[f64; 2]> {
    let (clip, mut pose, mut flushed) = (Clip::parse(bytes, rig)?, Pose::new(rig), vec![0_u8; FLUSHED_BYTES]);
    let packed = (0..COPIES).map(|_| Ok(OwnedClip::parse(bytes, rig)?)).collect::<Result<Vec<_>>>()?;
    let (frames, times) = (PlainFrames::of(rig, &clip), random_times(&clip, COPIES));
    let (mut out, plain_bytes) = (frames.pose(), frames.bytes());
    let plain = vec![frames; COPIES.min(MAX_PLAIN_BYTES / plain_bytes).max(1)];
    let mut median = |sample: &mut dyn FnMut(usize, f64)| {
        let mut rounds = [(); ROUNDS].map(|()| {
            black_box(&mut flushed).iter_mut().step_by(64).for_each(|byte| *byte = byte.wrapping_add(1));
            let start = Instant::now();
            // Out of order, so that the processor cannot guess the next.
            times.iter().enumerate().for_each(|(index, &seconds)| sample(index * 97 % COPIES, seconds));
            start.elapsed().as_secs_f64() * 1e9 / COPIES as f64
        });
        rounds.sort_by(f64::total_cmp);
        rounds[ROUNDS / 2]
    };
    let ours = median(&mut |copy, seconds| packed[copy].get().sample(seconds, black_box(&mut pose)));
    let theirs = median(&mut |copy, seconds| plain[copy % plain.len()].sample(seconds, black_box(&mut out)));
    let resident = bytes.len() + clip.table_bytes();
    println!("{:32} plain {theirs:5.0} ns, packed {ours:5.0} ns when cold; {resident} bytes once loaded", "");
    Ok([ours / theirs, resident as f64 / plain_bytes as f64])
}
