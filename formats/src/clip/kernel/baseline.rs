//! Eight lanes as two of glam's vectors, which are SSE2 or NEON. Only unpacking needs instructions of its own.
#![allow(unsafe_code)]

use std::ops::{Add, Div, Mul, Sub};

use glam::{Mat4, Quat, Vec4};

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
use super::neon::{in_lane_order, unpack, unpack_wide};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::sse2::{in_lane_order, unpack, unpack_wide};
use super::{Clip, Lanes, OVERREAD, Pair, Task, Transform};

#[cfg(not(any(
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "x86_64", target_feature = "sse2")
)))]
use {
    super::scalar::{unpack_scalar as unpack, unpack_scalar as unpack_wide},
    std::convert::identity as in_lane_order,
};

#[inline(never)]
pub(super) fn run<T: Task>(task: T, clip: &Clip, frame: usize, fraction: f32) -> T::Output {
    task.run::<F32x4Pair>(clip, frame, fraction)
}

#[derive(Clone, Copy)]
struct F32x4Pair(Vec4, Vec4);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for F32x4Pair {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl F32x4Pair {
    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        let Self(a, b) = self;
        [a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w]
    }
}

impl Lanes for F32x4Pair {
    const COUNT: usize = 8;

    #[inline(always)]
    fn splat(number: f32) -> Self {
        Self(Vec4::splat(number), Vec4::splat(number))
    }

    /// One half serves for both, which spares a load.
    #[inline(always)]
    fn times(self, splat: Self) -> Self {
        Self(self.0 * splat.0, self.1 * splat.0)
    }

    #[inline(always)]
    fn load(numbers: &[f32]) -> Self {
        Self(Vec4::from_slice(numbers), Vec4::from_slice(&numbers[4..]))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.map(f32::sqrt), self.1.map(f32::sqrt))
    }

    #[inline(always)]
    fn unpack(bytes: &[u8; OVERREAD], width: usize, _: usize) -> Self {
        Self::load(&unpack(bytes, width))
    }

    #[inline(always)]
    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, _: usize) -> Self {
        Self::load(&unpack_wide(bytes, width))
    }

    #[inline(always)]
    fn in_lane_order(self) -> Self {
        Self::load(&in_lane_order(self.to_array()))
    }

    #[inline(always)]
    fn store_pairs([from, to]: [Self; 2], pairs: &mut [Pair]) {
        let out = pairs[..8].as_flattened_mut();
        for (half, (from, to)) in [(from.0, to.0), (from.1, to.1)].into_iter().enumerate() {
            Vec4::new(from.x, to.x, from.y, to.y).write_to_slice(&mut out[8 * half..]);
            Vec4::new(from.z, to.z, from.w, to.w).write_to_slice(&mut out[8 * half + 4..]);
        }
    }

    #[inline(always)]
    fn gather_pairs(pairs: &[Pair], slots: &[u16]) -> [Self; 2] {
        // SAFETY: every slot is in range.
        let pair = |lane: usize| unsafe { *pairs.get_unchecked(usize::from(slots[lane])) };
        let (low, high) = (unzip([pair(0), pair(1), pair(2), pair(3)]), unzip([pair(4), pair(5), pair(6), pair(7)]));
        [Self(low[0], high[0]), Self(low[1], high[1])]
    }

    #[inline(always)]
    fn scatter_rotations([x, y, z, w]: [Self; 4], joints: &[u16], pose: &mut [Transform]) {
        let halves = [Mat4::from_cols(x.0, y.0, z.0, w.0).transpose(), Mat4::from_cols(x.1, y.1, z.1, w.1).transpose()];
        for (lane, &joint) in joints[..8].iter().enumerate() {
            // SAFETY: every joint is in range.
            unsafe { pose.get_unchecked_mut(usize::from(joint)) }.rotation =
                Quat::from_vec4(halves[lane / 4].col(lane % 4));
        }
    }
}

#[inline(always)]
fn unzip([a, b, c, d]: [Pair; 4]) -> [Vec4; 2] {
    [Vec4::new(a[0], b[0], c[0], d[0]), Vec4::new(a[1], b[1], c[1], d[1])]
}
