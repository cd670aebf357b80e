//! Unpacks with SSE2, which can neither shuffle bytes nor shift each lane by its own amount.
//!
//! Numbers come out in the order 0, 4, 2, 6, 1, 5, 3, 7. They are summed like that, and sorted once at the end.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::OVERREAD;
use super::scalar::unpack_scalar;

/// The shifts that get eight numbers of one width out of their bytes.
#[repr(C, align(64))]
struct Shifts {
    /// Number 4 starts in the middle of a byte if the width is odd.
    to_fifth: [u64; 2],
    /// From numbers 0 and 4 to numbers 2 and 6.
    to_third: [u64; 2],
    /// Brings the first of a lane's two numbers to the top, and any number down from there.
    spare: [u64; 2],
    /// Brings the second to the top.
    second_spare: [u64; 2],
}

static SHIFTS: [Shifts; 16] = {
    let mut all = [const { Shifts { to_fifth: [0; 2], to_third: [0; 2], spare: [0; 2], second_spare: [0; 2] } }; 16];
    let mut width = 0;
    while width < 16 {
        all[width as usize] = Shifts {
            to_fifth: [4 * (width % 2), 0],
            to_third: [2 * width, 0],
            spare: [32 - width, 0],
            second_spare: [32 - 2 * width, 0],
        };
        width += 1;
    }
    all
};

#[inline(always)]
pub(super) fn unpack(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    let Shifts { to_fifth, to_third, spare, second_spare } = SHIFTS[width];
    let word = |at: usize| i64::from_le_bytes(bytes[at..].as_chunks().0[0]);
    // SAFETY: the target has SSE2, and any bits are valid in its vectors and in arrays of numbers.
    unsafe {
        let by = transmute::<[u64; 2], __m128i>;
        let upper = _mm_srl_epi64(_mm_cvtsi64_si128(word(width / 2)), by(to_fifth));
        let fours = _mm_unpacklo_epi64(_mm_cvtsi64_si128(word(0)), upper);
        let twos = low_words(fours, _mm_srl_epi64(fours, by(to_third)));
        let numbers = |up| _mm_cvtepi32_ps(_mm_sra_epi32(_mm_sll_epi32(twos, by(up)), by(spare)));
        transmute([numbers(spare), numbers(second_spare)])
    }
}

#[inline(always)]
pub(super) fn unpack_wide(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    if !(15..=24).contains(&width) {
        let [a, b, c, d, e, f, g, h] = unpack_scalar(bytes, width);
        return [a, e, c, g, b, f, d, h];
    }
    let word = |pair: usize| i64::from_le_bytes(bytes[pair * width / 4..].as_chunks().0[0]) >> (2 * pair * width % 8);
    // SAFETY: the target has SSE2, and any bits are valid in its vectors and in arrays of numbers.
    unsafe {
        let (down, spare) = (_mm_cvtsi32_si128(width as i32), _mm_cvtsi32_si128(32 - width as i32));
        let numbers = |a, b| _mm_cvtepi32_ps(_mm_sra_epi32(_mm_sll_epi32(low_words(a, b), spare), spare));
        let (first, second) = (_mm_set_epi64x(word(2), word(0)), _mm_set_epi64x(word(3), word(1)));
        transmute([numbers(first, second), numbers(_mm_srl_epi64(first, down), _mm_srl_epi64(second, down))])
    }
}

/// The low 32 bits of each half of both vectors.
#[inline(always)]
fn low_words(first: __m128i, second: __m128i) -> __m128i {
    // SAFETY: the target has SSE2.
    unsafe { _mm_castps_si128(_mm_shuffle_ps::<0b10_00_10_00>(_mm_castsi128_ps(first), _mm_castsi128_ps(second))) }
}

#[inline(always)]
pub(super) fn in_lane_order(numbers: [f32; 8]) -> [f32; 8] {
    // SAFETY: the target has SSE2, and any bits are valid in its vectors and in arrays of numbers.
    unsafe {
        let [even, odd]: [__m128; 2] = transmute(numbers);
        let (low, high) = (_mm_unpacklo_ps(even, odd), _mm_unpackhi_ps(even, odd));
        transmute([_mm_movelh_ps(low, high), _mm_movehl_ps(high, low)])
    }
}
