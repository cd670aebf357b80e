//! The sampler, written once over SIMD vectors of any width.
//!
//! It uses only operations that IEEE 754 rounds exactly, in one order and with no fused multiply-add,
//! so every width gives the same bits.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod baseline;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod scalar;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")))]
mod unpack_tables;

use std::ops::{Add, Div, Mul, Sub};

use glam::{Quat, Vec4};

use super::Clip;
use super::basis::basis;
use super::blocks::{FrameLocation, OVERREAD, WIDE};
use super::encoding::{BLOCK_FRAMES, gain_factor};
use super::plan::{Plan, RotationBatch, Scalar};
use crate::{Pose, Transform};

/// A code path of the sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// AVX2 where the processor has it, and otherwise the baseline.
    Fastest,
    /// The SSE2 or NEON that every processor of the target has.
    Baseline,
    /// One number at a time: the reference for the others.
    Scalar,
}

impl Kernel {
    #[inline]
    pub(super) fn run(self, clip: &Clip, frame: usize, fraction: f32, pose: &mut Pose) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest if avx2::try_sample(clip, frame, fraction, pose) => {}
            Self::Fastest | Self::Baseline => baseline::sample_baseline(clip, frame, fraction, pose),
            Self::Scalar => scalar::sample_scalar(clip, frame, fraction, pose),
        }
    }
}

/// A channel's value on the frames before and after the sampled time.
type Pair = [f32; 2];

/// `COUNT` numbers side by side. A slice argument starts at the first of those lanes.
trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    const COUNT: usize;

    fn splat(number: f32) -> Self;
    /// The product with what [`splat`](Self::splat) made.
    #[inline(always)]
    fn times(self, splat: Self) -> Self {
        self * splat
    }
    fn load(numbers: &[f32]) -> Self;
    fn sqrt(self) -> Self;
    /// The bytes from `at`, which is the start or end of a group or run of this block.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn window<'a>(location: &FrameLocation<'a>, at: usize) -> &'a [u8; OVERREAD] {
        debug_assert!(at + OVERREAD <= location.bytes.len());
        // SAFETY: `Blocks::parse` walked these same widths, found that they end within the keys, and
        // found `OVERREAD` bytes after the keys. The bytes are borrowed, so they have not changed since.
        unsafe { &*location.bytes.as_ptr().add(at).cast() }
    }
    /// Lanes `first..` of eight signed numbers whose width is less than [`WIDE`], in an order of the type's own.
    fn unpack(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self;
    /// The same for any width up to 32.
    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self;
    /// Undoes that order.
    #[inline(always)]
    fn in_lane_order(self) -> Self {
        self
    }
    fn store_pairs(values: [Self; 2], pairs: &mut [Pair]);
    /// Every slot is within `pairs`: a plan allocates slots only in its groups, and `sample` checks the pose has those.
    fn gather_pairs(pairs: &[Pair], slots: &[u16]) -> [Self; 2];
    /// Every joint is within `pose`, which `sample` checks is as long as the plan's rig.
    fn scatter_rotations(xyzw: [Self; 4], joints: &[u16], pose: &mut [Transform]);
}

#[inline(always)]
fn sample<L: Lanes>(clip: &Clip, frame: usize, fraction: f32, pose: &mut Pose) {
    let Pose { joint_to_parent, morph_weights, channels } = pose;
    joint_to_parent.copy_from_slice(&clip.rest.joint_to_parent);
    if !morph_weights.is_empty() {
        morph_weights.copy_from_slice(&clip.rest.morph_weights);
    }
    decode_frames::<L>(clip, frame, fraction > 0.0, &mut channels[8..][..8 * clip.plan.steps.len()]);
    for batch in &clip.plan.rotations {
        sample_rotations::<L>(batch, if batch.stepped { 0.0 } else { fraction }, channels, joint_to_parent);
    }
    set_scalar_tracks(&clip.plan, fraction, pose);
}

#[inline(always)]
fn decode_frames<L: Lanes>(clip: &Clip, frame: usize, with_next: bool, pairs: &mut [Pair]) {
    let Some(location) = clip.blocks.locate(frame) else { return };
    let (rows, row) = (basis(location.block_frames), location.frame_in_block);
    let in_one_block = row + 1 < location.block_frames;
    decode_block::<L, false>(&location, [&rows[row], &rows[row + usize::from(in_one_block)]], &clip.plan.steps, pairs);
    if with_next
        && !in_one_block
        && let Some(next) = clip.blocks.locate(frame + 1)
    {
        decode_block::<L, true>(&next, [&basis(next.block_frames)[0]; 2], &clip.plan.steps, pairs);
    }
}

/// Sums every channel's coefficients with two rows of the basis.
#[inline(always)]
fn decode_block<L: Lanes, const SECOND_ONLY: bool>(
    location: &FrameLocation,
    rows: [&[f32; BLOCK_FRAMES]; 2],
    steps: &[[f32; 8]],
    pairs: &mut [Pair],
) {
    let mut weights = [[L::splat(0.0); 2]; BLOCK_FRAMES];
    for (k, weights) in weights.iter_mut().enumerate() {
        *weights = [L::splat(rows[0][k]), L::splat(rows[1][k])];
    }
    let gain = L::splat(gain_factor(location.bytes[0]));
    let code_bytes = location.block_frames.div_ceil(2);
    let mut at = 1;
    for (steps, pairs) in steps.iter().zip(pairs.as_chunks_mut::<8>().0) {
        let codes = u64::from_le_bytes(L::window(location, at).as_chunks().0[0]) & (u64::MAX >> (64 - 8 * code_bytes));
        let first_run = at + code_bytes;
        for first in (0..8 / L::COUNT).map(|part| part * L::COUNT) {
            at = first_run;
            let sums = sum_runs(location, &mut at, codes, &weights, first);
            let unit = L::load(&steps[first..]) * gain;
            let mut values = [sums[0].in_lane_order() * unit, sums[1].in_lane_order() * unit];
            if SECOND_ONLY {
                values[0] = L::gather_pairs(pairs, &[0, 1, 2, 3, 4, 5, 6, 7][first..])[0];
            }
            L::store_pairs(values, &mut pairs[first..]);
        }
    }
}

/// Sums one group's runs of coefficients by their weights, and moves `at` past them.
#[inline(always)]
fn sum_runs<L: Lanes>(
    location: &FrameLocation,
    at: &mut usize,
    mut codes: u64,
    weights: &[[L; 2]; BLOCK_FRAMES],
    first: usize,
) -> [L; 2] {
    let mut sums = [L::splat(0.0); 2];
    // Four runs share each test for a wide code and for the end, because branches cost more than runs of zeros.
    for weights in weights.as_chunks::<4>().0 {
        let any_wide = codes & codes >> 1 & codes >> 2 & codes >> 3 & 0x1111 != 0;
        if any_wide {
            for (run, &[before, after]) in weights.iter().enumerate() {
                let mut width = (codes >> (4 * run) & 15) as usize;
                let coefficients = if width == WIDE {
                    width = usize::from(location.bytes[*at]);
                    *at += 1;
                    L::unpack_wide(L::window(location, *at), width, first)
                } else {
                    L::unpack(L::window(location, *at), width, first)
                };
                *at += width;
                sums = [sums[0] + coefficients.times(before), sums[1] + coefficients.times(after)];
            }
        } else {
            for (run, &[before, after]) in weights.iter().enumerate() {
                let width = (codes >> (4 * run) & 15) as usize;
                let coefficients = L::unpack(L::window(location, *at), width, first);
                *at += width;
                sums = [sums[0] + coefficients.times(before), sums[1] + coefficients.times(after)];
            }
        }
        codes >>= 16;
        if codes == 0 {
            break;
        }
    }
    sums
}

/// Decodes eight rotations on both frames from their stereographic parameters, and nlerps between them.
#[inline(always)]
fn sample_rotations<L: Lanes>(batch: &RotationBatch, fraction: f32, pairs: &[Pair], pose: &mut [Transform]) {
    for first in (0..8 / L::COUNT).map(|part| part * L::COUNT) {
        let [x0, x1] = L::gather_pairs(pairs, &batch.channels[0][first..]);
        let [y0, y1] = L::gather_pairs(pairs, &batch.channels[1][first..]);
        let [z0, z1] = L::gather_pairs(pairs, &batch.channels[2][first..]);
        let (one, square0, square1) = (L::splat(1.0), x0 * x0 + y0 * y0 + z0 * z0, x1 * x1 + y1 * y1 + z1 * z1);
        // Each frame's quaternion is weighted by the other's length, which spares a division.
        let (weight0, weight1) = (L::splat(1.0 - fraction) * (one + square1), L::splat(fraction) * (one + square0));
        let w = weight0 * (one - square0) + weight1 * (one - square1);
        let (weight0, weight1) = (weight0 + weight0, weight1 + weight1);
        let (x, y, z) = (weight0 * x0 + weight1 * x1, weight0 * y0 + weight1 * y1, weight0 * z0 + weight1 * z1);
        let inverse_length = one / ((x * x + y * y) + (z * z + w * w)).sqrt();

        let mut rotation = product(load_rotations(&batch.before, first), [x, y, z, w]);
        if let Some(after) = &batch.after {
            rotation = product(rotation, load_rotations(after, first));
        }
        let [x, y, z, w] = rotation;
        L::scatter_rotations(
            [x * inverse_length, y * inverse_length, z * inverse_length, w * inverse_length],
            &batch.joints[first..],
            pose,
        );
    }
}

#[inline(always)]
fn load_rotations<L: Lanes>([x, y, z, w]: &[[f32; 8]; 4], first: usize) -> [L; 4] {
    [L::load(&x[first..]), L::load(&y[first..]), L::load(&z[first..]), L::load(&w[first..])]
}

#[inline(always)]
fn product<L: Lanes>([ax, ay, az, aw]: [L; 4], [bx, by, bz, bw]: [L; 4]) -> [L; 4] {
    [
        (aw * bx + ax * bw) + (ay * bz - az * by),
        (aw * by + ay * bw) + (az * bx - ax * bz),
        (aw * bz + az * bw) + (ax * by - ay * bx),
        (aw * bw - ax * bx) - (ay * by + az * bz),
    ]
}

/// Sets the tracks that are too rare or too cheap to be worth SIMD.
#[inline(always)]
fn set_scalar_tracks(plan: &Plan, fraction: f32, pose: &mut Pose) {
    let Pose { joint_to_parent, morph_weights, channels } = pose;
    let between = |channel: u16, stepped: bool| {
        let [from, to] = channels[usize::from(channel)];
        from + (to - from) * [fraction, 0.0][usize::from(stepped)]
    };
    let value = |scalar: &Scalar| scalar.base + between(scalar.channel, scalar.stepped);
    for &(joint, rotation) in &plan.constant_rotations {
        joint_to_parent[usize::from(joint)].rotation = Quat::from_array(rotation);
    }
    for quaternion in &plan.quaternions {
        let [x, y, z, w] = quaternion.channels.map(|channel| between(channel, quaternion.stepped));
        let length = ((x * x + y * y) + (z * z + w * w)).sqrt();
        joint_to_parent[usize::from(quaternion.joint)].rotation = Quat::from_vec4(Vec4::new(x, y, z, w) / length);
    }
    for scalar in &plan.translations {
        joint_to_parent[usize::from(scalar.index)].translation.as_mut()[usize::from(scalar.axis)] = value(scalar);
    }
    for scalar in &plan.scales {
        joint_to_parent[usize::from(scalar.index)].scale.as_mut()[usize::from(scalar.axis)] = value(scalar);
    }
    for scalar in &plan.morphs {
        morph_weights[usize::from(scalar.index)] = value(scalar);
    }
}
