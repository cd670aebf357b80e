//! The sampler, written once over SIMD vectors of any width.
//!
//! It uses only operations that IEEE 754 rounds exactly, in one order and with no fused multiply-add,
//! so every width gives the same bits.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod baseline;
mod channels;
mod joint;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod pose;
mod rotations;
mod scalar;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")))]
mod unpack_tables;

use std::ops::{Add, Div, Mul, Sub};

pub(super) use joint::OneJoint;
pub(super) use pose::{SomeJoints, WholePose};

use super::Clip;
use super::blocks::{FrameLocation, OVERREAD};
use crate::Transform;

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

/// Something to sample, at any width.
pub(super) trait Task {
    type Output;

    /// `fraction` is how far the time is from the frame to the next.
    fn run<L: Lanes>(self, clip: &Clip, frame: usize, fraction: f32) -> Self::Output;
}

impl Kernel {
    #[inline(always)]
    pub(super) fn run<T: Task>(self, clip: &Clip, seconds: f64, task: T) -> T::Output {
        let (frame, fraction) = clip.timeline.locate(clip.time_at(seconds));
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest if let Some(avx2) = crate::simd::Avx2::detect() => {
                avx2::run(avx2, task, clip, frame, fraction)
            }
            Self::Fastest | Self::Baseline => baseline::run(task, clip, frame, fraction),
            Self::Scalar => scalar::run(task, clip, frame, fraction),
        }
    }
}

/// A channel's value on the frames before and after the sampled time.
type Pair = [f32; 2];

/// `COUNT` numbers side by side. A slice argument starts at the first of those lanes.
pub(super) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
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
    /// Lanes `first..` of eight signed numbers whose width is less than 15, in an order of the type's own.
    fn unpack(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self;
    /// The same for any width up to 32.
    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self;
    /// Undoes that order.
    #[inline(always)]
    fn in_lane_order(self) -> Self {
        self
    }
    fn store_pairs(values: [Self; 2], pairs: &mut [Pair]);
    /// Every slot is within `pairs`: a plan allocates slots only in its groups, and `pose::sample` checks the pose has those.
    fn gather_pairs(pairs: &[Pair], slots: &[u16]) -> [Self; 2];
    /// Every joint is within `pose`, which `pose::sample` checks is as long as the plan's rig.
    fn scatter_rotations(xyzw: [Self; 4], joints: &[u16], pose: &mut [Transform]);
}
