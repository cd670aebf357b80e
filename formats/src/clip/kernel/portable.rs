//! The lanes that every processor has.

use std::array::from_fn;

use glam::{Mat4, Quat, Vec4};

use super::{Clip, Lanes, OVERREAD, Pair, Pose, Transform, sample};

pub(super) fn sample_singly(clip: &Clip, frame: usize, fraction: f32, pose: &mut Pose) {
    sample::<f32>(clip, frame, fraction, pose);
}

pub(super) fn sample_by_fours(clip: &Clip, frame: usize, fraction: f32, pose: &mut Pose) {
    sample::<Vec4>(clip, frame, fraction, pose);
}

/// At least 57 bits, from bit number `start` up.
#[inline(always)]
fn bits_from(bytes: &[u8; OVERREAD], start: usize) -> u64 {
    u64::from_le_bytes(*bytes[start / 8..].first_chunk().unwrap_or(&[0; 8])) >> (start % 8)
}

/// The signed number in the low `width` bits.
#[inline(always)]
fn low_bits(bits: u64, width: usize) -> i32 {
    let values = 1_u64 << width;
    ((bits.wrapping_add(values / 2) & (values - 1)).wrapping_sub(values / 2)) as i32
}

impl Lanes for f32 {
    const COUNT: usize = 1;

    fn splat(number: f32) -> Self {
        number
    }

    fn load(numbers: &[f32]) -> Self {
        numbers[0]
    }

    fn root(self) -> Self {
        self.sqrt()
    }

    fn unpack(bytes: &[u8; OVERREAD], width: usize, lane: usize) -> Self {
        Self::unpack_wide(bytes, width, lane)
    }

    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, lane: usize) -> Self {
        low_bits(bits_from(bytes, lane * width), width) as f32
    }

    fn store_pairs(values: [Self; 2], pairs: &mut [Pair]) {
        pairs[0] = values;
    }

    fn gather_pairs(pairs: &[Pair], places: &[u16]) -> [Self; 2] {
        pairs[usize::from(places[0])]
    }

    fn scatter_rotations(xyzw: [Self; 4], joints: &[u16], pose: &mut [Transform]) {
        pose[usize::from(joints[0])].rotation = Quat::from_array(xyzw);
    }
}

impl Lanes for Vec4 {
    const COUNT: usize = 4;

    #[inline(always)]
    fn splat(number: f32) -> Self {
        Self::splat(number)
    }

    #[inline(always)]
    fn load(numbers: &[f32]) -> Self {
        Self::from_slice(numbers)
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self::from_array(self.to_array().map(f32::sqrt))
    }

    /// Neither SSE2 nor safe Rust shifts lanes by different amounts. So two numbers are masked where they
    /// lie in each half, and exact floating-point arithmetic moves them down and gives them their sign.
    #[inline(always)]
    fn unpack(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self {
        struct Recipe {
            masks: [i32; 4],
            signs: [i32; 4],
            factors: [f32; 4],
        }
        const RECIPES: [Recipe; 16] = {
            let mut recipes = [const { Recipe { masks: [0; 4], signs: [0; 4], factors: [0.0; 4] } }; 16];
            let mut width = 0;
            while width < 16 {
                let values = 1 << width;
                let (mask, sign, factor) = (values - 1, values / 2, 1.0 / values as f32);
                recipes[width] = Recipe {
                    masks: [mask, mask << width, mask, mask << width],
                    signs: [sign, sign << width, sign, sign << width],
                    factors: [1.0, factor, 1.0, factor],
                };
                width += 1;
            }
            recipes
        };
        let Recipe { masks, signs, factors } = &RECIPES[width];
        let bits = bits_from(bytes, first * width);
        let (low, high) = (bits as i32, (bits >> (2 * width)) as i32);
        let words = [low, low, high, high];
        let raised = from_fn(|lane| (((words[lane] & masks[lane]) ^ signs[lane]).wrapping_sub(signs[lane])) as f32);
        Self::from_array(raised) * Self::from_array(*factors)
    }

    #[inline(always)]
    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, first: usize) -> Self {
        Self::from_array(from_fn(|lane| f32::unpack_wide(bytes, width, first + lane)))
    }

    #[inline(always)]
    fn store_pairs([from, to]: [Self; 2], pairs: &mut [Pair]) {
        pairs[..4].copy_from_slice(&[[from.x, to.x], [from.y, to.y], [from.z, to.z], [from.w, to.w]]);
    }

    #[inline(always)]
    fn gather_pairs(pairs: &[Pair], places: &[u16]) -> [Self; 2] {
        let pair = |lane: usize| pairs[usize::from(places[lane])];
        let (a, b, c, d) = (pair(0), pair(1), pair(2), pair(3));
        [Self::new(a[0], b[0], c[0], d[0]), Self::new(a[1], b[1], c[1], d[1])]
    }

    #[inline(always)]
    fn scatter_rotations([x, y, z, w]: [Self; 4], joints: &[u16], pose: &mut [Transform]) {
        let rotations = Mat4::from_cols(x, y, z, w).transpose();
        for (lane, &joint) in joints[..4].iter().enumerate() {
            pose[usize::from(joint)].rotation = Quat::from_vec4(rotations.col(lane));
        }
    }
}
