//! Eight lanes, for processors with AVX2.
//!
//! [`F32x8`] is private and used only under [`run`], which takes proof that the processor has it. That is what
//! makes its instructions safe to run; each use of memory has its own reason.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Sub};

use glam::Quat;

use super::scalar::unpack_scalar;
use super::unpack_tables::{UNPACK_TABLES, UnpackTable, WIDEST, WIDEST_IN_ONE_LOAD};
use super::{Clip, Lanes, OVERREAD, Pair, Task, Transform};
use crate::simd::Avx2;

#[inline(always)]
pub(super) fn run<T: Task>(_: Avx2, task: T, clip: &Clip, frame: usize, fraction: f32) -> T::Output {
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn run_avx2<T: Task>(task: T, clip: &Clip, frame: usize, fraction: f32) -> T::Output {
        task.run::<F32x8>(clip, frame, fraction)
    }
    // SAFETY: the processor has those instructions.
    unsafe { run_avx2(task, clip, frame, fraction) }
}

#[derive(Clone, Copy)]
struct F32x8(__m256);

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl $operator for F32x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: the processor has AVX2.
                Self(unsafe { $instruction(self.0, other.0) })
            }
        }
    )*};
}
operators!(Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

impl UnpackTable {
    #[inline(always)]
    fn apply(&self, packed: __m256i) -> F32x8 {
        // SAFETY: the processor has AVX2, and each field is 32 bytes long.
        unsafe {
            let spread = _mm256_shuffle_epi8(packed, _mm256_loadu_si256(self.bytes.as_ptr().cast()));
            let raised = _mm256_sllv_epi32(spread, _mm256_loadu_si256(self.left.as_ptr().cast()));
            F32x8(_mm256_cvtepi32_ps(_mm256_srav_epi32(raised, _mm256_loadu_si256(self.right.as_ptr().cast()))))
        }
    }
}

impl Lanes for F32x8 {
    const COUNT: usize = 8;

    #[inline(always)]
    fn splat(number: f32) -> Self {
        // SAFETY: the processor has AVX2.
        Self(unsafe { _mm256_set1_ps(number) })
    }

    #[inline(always)]
    fn load(numbers: &[f32]) -> Self {
        // SAFETY: the processor has AVX2, and the slice is cut to the length that is read.
        Self(unsafe { _mm256_loadu_ps(numbers[..8].as_ptr()) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        // SAFETY: the processor has AVX2.
        Self(unsafe { _mm256_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn unpack(bytes: &[u8; OVERREAD], width: usize, _: usize) -> Self {
        // SAFETY: the processor has AVX2, and the array is longer than the 16 bytes that are read.
        UNPACK_TABLES[width].apply(unsafe { _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes.as_ptr().cast())) })
    }

    #[inline(always)]
    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, _: usize) -> Self {
        if !(WIDEST_IN_ONE_LOAD + 1..=WIDEST).contains(&width) {
            return Self::load(&unpack_scalar(bytes, width));
        }
        let upper = &bytes[width / 2..][..16];
        // SAFETY: the processor has AVX2, and both slices have the 16 bytes that are read.
        UNPACK_TABLES[width].apply(unsafe { _mm256_loadu2_m128i(upper.as_ptr().cast(), bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn store_pairs([from, to]: [Self; 2], pairs: &mut [Pair]) {
        let out = pairs[..8].as_flattened_mut().as_mut_ptr();
        // SAFETY: the processor has AVX2, and the slice is cut to the 16 numbers that are written.
        unsafe {
            let (low, high) = (_mm256_unpacklo_ps(from.0, to.0), _mm256_unpackhi_ps(from.0, to.0));
            _mm256_storeu2_m128(out.add(8), out, low);
            _mm256_storeu2_m128(out.add(12), out.add(4), high);
        }
    }

    #[inline(always)]
    fn gather_pairs(pairs: &[Pair], slots: &[u16]) -> [Self; 2] {
        // Plain loads, because the gather instruction is slower on most processors.
        // SAFETY: the processor has AVX2, every slot is in range, and a `Pair` is the size of the `f64` that carries it.
        unsafe {
            let pair = |lane: usize| std::mem::transmute::<Pair, f64>(*pairs.get_unchecked(usize::from(slots[lane])));
            let low = _mm256_castpd_ps(_mm256_setr_pd(pair(0), pair(1), pair(4), pair(5)));
            let high = _mm256_castpd_ps(_mm256_setr_pd(pair(2), pair(3), pair(6), pair(7)));
            [Self(_mm256_shuffle_ps::<0b10_00_10_00>(low, high)), Self(_mm256_shuffle_ps::<0b11_01_11_01>(low, high))]
        }
    }

    #[inline(always)]
    fn scatter_rotations([x, y, z, w]: [Self; 4], joints: &[u16], pose: &mut [Transform]) {
        // SAFETY: the processor has AVX2, and a vector is eight numbers with no invalid values.
        let halves: [[[f32; 4]; 2]; 4] = unsafe {
            let (xy_low, xy_high) = (_mm256_unpacklo_ps(x.0, y.0), _mm256_unpackhi_ps(x.0, y.0));
            let (zw_low, zw_high) = (_mm256_unpacklo_ps(z.0, w.0), _mm256_unpackhi_ps(z.0, w.0));
            std::mem::transmute([
                _mm256_shuffle_ps::<0b01_00_01_00>(xy_low, zw_low),
                _mm256_shuffle_ps::<0b11_10_11_10>(xy_low, zw_low),
                _mm256_shuffle_ps::<0b01_00_01_00>(xy_high, zw_high),
                _mm256_shuffle_ps::<0b11_10_11_10>(xy_high, zw_high),
            ])
        };
        for (lane, &joint) in joints[..8].iter().enumerate() {
            // SAFETY: every joint is in range.
            unsafe { pose.get_unchecked_mut(usize::from(joint)) }.rotation =
                Quat::from_array(halves[lane % 4][lane / 4]);
        }
    }
}
