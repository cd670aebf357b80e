//! Unpacks with NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
pub(super) use std::convert::identity as in_lane_order;

use super::OVERREAD;
use super::scalar::unpack_scalar;
use super::unpack_tables::{UNPACK_TABLES, WIDEST, WIDEST_IN_ONE_LOAD};

#[inline(always)]
pub(super) fn unpack(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    from_halves([&bytes[..16]; 2], width)
}

#[inline(always)]
pub(super) fn unpack_wide(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    if !(WIDEST_IN_ONE_LOAD + 1..=WIDEST).contains(&width) {
        return unpack_scalar(bytes, width);
    }
    from_halves([&bytes[..16], &bytes[width / 2..][..16]], width)
}

#[inline(always)]
fn from_halves(halves: [&[u8]; 2], width: usize) -> [f32; 8] {
    let table = &UNPACK_TABLES[width];
    // SAFETY: the target has NEON, each slice is cut to the length that is read, and any bits are a valid number.
    unsafe {
        let down = vdupq_n_s32(width as i32 - 32);
        let numbers = |half: usize| {
            let picks = vld1q_u8(table.bytes[16 * half..][..16].as_ptr());
            let spread = vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(halves[half][..16].as_ptr()), picks));
            let raised = vshlq_s32(spread, vld1q_s32(table.left[4 * half..][..4].as_ptr().cast()));
            vcvtq_f32_s32(vshlq_s32(raised, down))
        };
        std::mem::transmute([numbers(0), numbers(1)])
    }
}
