//! Unpacks with SSE2, which can neither pick bytes nor shift each lane by its own amount.
//!
//! Numbers come out in the order 0, 4, 2, 6, 1, 5, 3, 7. They are summed like that, and sorted once at the end.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::OVERREAD;
use super::scalar::unpack_singly;

/// How to get eight numbers of one width out of four lanes that hold two each.
#[repr(C, align(128))]
struct Recipe {
    /// Both numbers' sign bits. With those flipped, a number is its bits less a bias.
    signs: [u32; 4],
    /// Each of these is for the even numbers, and then the odd.
    masks: [[u32; 4]; 2],
    biases: [[u32; 4]; 2],
    /// Powers of two, which bring a number down from where it lies.
    factors: [[f32; 4]; 2],
    /// From numbers 0 and 4 to numbers 2 and 6, in bits.
    shift: [u64; 2],
}

static RECIPES: [Recipe; 16] = {
    const ZEROS: Recipe =
        Recipe { signs: [0; 4], masks: [[0; 4]; 2], biases: [[0; 4]; 2], factors: [[0.0; 4]; 2], shift: [0; 2] };
    let (mut recipes, mut entry) = ([ZEROS; 16], 8);
    while entry < 8 * 15 {
        let (width, odd, lane) = (entry / 8, entry % 8 / 4, entry % 4);
        // Number 4 starts in the middle of a byte if the width is odd.
        let start = odd * width + 4 * (lane % 2) * (width % 2);
        recipes[width].masks[odd][lane] = ((1 << width) - 1) << start;
        recipes[width].biases[odd][lane] = 1 << (start + width - 1);
        recipes[width].signs[lane] |= 1 << (start + width - 1);
        recipes[width].factors[odd][lane] = 1.0 / (1 << start) as f32;
        recipes[width].shift[0] = 2 * width as u64;
        entry += 1;
    }
    recipes
};

#[inline(always)]
pub(super) fn unpack(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    let Recipe { signs, masks, biases, factors, shift } = &RECIPES[width];
    let word = |at: usize| i64::from_le_bytes(bytes[at..].as_chunks().0[0]);
    // SAFETY: the target has SSE2, and any bits are valid in its vectors and in arrays of numbers.
    unsafe {
        let integers = transmute::<[u32; 4], __m128i>;
        let fours = _mm_set_epi64x(word(width / 2), word(0));
        let later = _mm_srl_epi64(fours, transmute::<[u64; 2], __m128i>(*shift));
        let twos = _mm_shuffle_ps::<0b10_00_10_00>(_mm_castsi128_ps(fours), _mm_castsi128_ps(later));
        let biased = _mm_xor_si128(_mm_castps_si128(twos), integers(*signs));
        let numbers = |odd: usize| {
            let raised = _mm_sub_epi32(_mm_and_si128(biased, integers(masks[odd])), integers(biases[odd]));
            _mm_mul_ps(_mm_cvtepi32_ps(raised), transmute::<[f32; 4], __m128>(factors[odd]))
        };
        transmute([numbers(0), numbers(1)])
    }
}

#[inline(always)]
pub(super) fn unpack_wide(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    if !(15..=24).contains(&width) {
        let [a, b, c, d, e, f, g, h] = unpack_singly(bytes, width);
        return [a, e, c, g, b, f, d, h];
    }
    let word = |pair: usize| i64::from_le_bytes(bytes[pair * width / 4..].as_chunks().0[0]) >> (2 * pair * width % 8);
    // SAFETY: the target has SSE2, and any bits are valid in its vectors and in arrays of numbers.
    unsafe {
        let (down, spare) = (_mm_cvtsi32_si128(width as i32), _mm_cvtsi32_si128(32 - width as i32));
        let numbers = |first: __m128i, second: __m128i| {
            let low = _mm_shuffle_ps::<0b10_00_10_00>(_mm_castsi128_ps(first), _mm_castsi128_ps(second));
            _mm_cvtepi32_ps(_mm_sra_epi32(_mm_sll_epi32(_mm_castps_si128(low), spare), spare))
        };
        let (first, second) = (_mm_set_epi64x(word(2), word(0)), _mm_set_epi64x(word(3), word(1)));
        transmute([numbers(first, second), numbers(_mm_srl_epi64(first, down), _mm_srl_epi64(second, down))])
    }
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
