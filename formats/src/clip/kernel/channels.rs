//! Turns a block's coefficients into the values of its channels on two frames.

use super::{FrameLocation, Lanes, Pair};
use crate::Clip;
use crate::clip::basis::basis;
use crate::clip::blocks::WIDE;
use crate::clip::encoding::{BLOCK_FRAMES, gain_factor, step_size};
use crate::clip::tables::Lists;

/// The lowest bit of each width code.
const CODE_ONES: u64 = 0x1111_1111_1111_1111;

/// Reads the groups of one block, in order.
pub(super) struct Cursor<'a> {
    location: FrameLocation<'a>,
    /// The rows of the basis for the two frames.
    rows: [&'static [f32; BLOCK_FRAMES]; 2],
    gain: f32,
    code_bytes: usize,
    /// Where the next group starts.
    at: usize,
}

impl<'a> Cursor<'a> {
    /// For a frame and the next. The last frame of a block stands for both. `None` if nothing moves.
    #[inline(always)]
    pub(super) fn new(clip: &Clip<'a>, lists: &Lists, frame: usize) -> Option<Self> {
        let location = clip.blocks.locate(frame, clip.timeline.frame_count(), lists.block_starts)?;
        let (rows, row) = (basis(location.block_frames), location.frame_in_block);
        Some(Self {
            rows: [&rows[row], &rows[(row + 1).min(location.block_frames - 1)]],
            gain: gain_factor(location.bytes[0]),
            code_bytes: location.block_frames.div_ceil(2),
            at: 1,
            location,
        })
    }

    #[inline(always)]
    pub(super) fn is_on_last_frame(&self) -> bool {
        self.location.frame_in_block + 1 == self.location.block_frames
    }

    /// Takes the next group's width codes.
    #[inline(always)]
    fn codes<L: Lanes>(&mut self) -> u64 {
        let bytes = L::window(&self.location, self.at).as_chunks().0[0];
        self.at += self.code_bytes;
        u64::from_le_bytes(bytes) & (u64::MAX >> (64 - 8 * self.code_bytes))
    }

    /// Passes over the next group, which has to exist.
    #[inline(always)]
    pub(super) fn skip<L: Lanes>(&mut self) {
        let sum = |codes: u64| {
            let pairs = (codes & 0x0f0f_0f0f_0f0f_0f0f) + (codes >> 4 & 0x0f0f_0f0f_0f0f_0f0f);
            (pairs.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
        };
        let mut codes = self.codes::<L>();
        let mut wide = wide_codes(codes);
        while wide != 0 {
            let lowest = wide & wide.wrapping_neg();
            self.at += sum(codes & (lowest - 1));
            self.at += 1 + usize::from(self.location.bytes[self.at]);
            (codes, wide) = (codes & !(lowest << 4).wrapping_sub(1), wide ^ lowest);
        }
        self.at += sum(codes);
    }

    /// Decodes the next group, which has to exist. With `AS_SECOND`, its first frame becomes the second of each pair.
    #[inline(always)]
    pub(super) fn decode<L: Lanes, const AS_SECOND: bool>(&mut self, steps: &[u8; 8], pairs: &mut [Pair; 8]) {
        let (codes, mut sizes) = (self.codes::<L>(), [0.0; 8]);
        sizes.iter_mut().zip(steps).for_each(|(size, &code)| *size = step_size(code));
        let first_run = self.at;
        for first in (0..8 / L::COUNT).map(|part| part * L::COUNT) {
            self.at = first_run;
            let sums = self.sum_runs::<L>(codes, first);
            let unit = L::load(&sizes[first..]) * L::splat(self.gain);
            let mut values = [sums[0].in_lane_order() * unit, sums[1].in_lane_order() * unit];
            if AS_SECOND {
                values = [L::gather_pairs(pairs, &[0, 1, 2, 3, 4, 5, 6, 7][first..])[0], values[0]];
            }
            L::store_pairs(values, &mut pairs[first..]);
        }
    }

    /// Sums one group's runs of coefficients with the two rows.
    #[inline(always)]
    fn sum_runs<L: Lanes>(&mut self, mut codes: u64, first: usize) -> [L; 2] {
        let (Self { location, at, rows, .. }, mut sums) = (self, [L::splat(0.0); 2]);
        let has_wide = wide_codes(codes) != 0;
        // Four runs share each test for a wide code and for the end, because branches cost more than runs of zeros.
        for (before, after) in rows[0].as_chunks::<4>().0.iter().zip(rows[1].as_chunks::<4>().0) {
            if has_wide && wide_codes(codes) & 0xffff != 0 {
                for run in 0..4 {
                    let mut width = (codes >> (4 * run) & 15) as usize;
                    if width == WIDE {
                        width = usize::from(location.bytes[*at]);
                        *at += 1;
                        sums = add(
                            sums,
                            L::unpack_wide(L::window(location, *at), width, first),
                            [before[run], after[run]],
                        );
                    } else {
                        sums = add(sums, L::unpack(L::window(location, *at), width, first), [before[run], after[run]]);
                    }
                    *at += width;
                }
            } else {
                for run in 0..4 {
                    let width = (codes >> (4 * run) & 15) as usize;
                    sums = add(sums, L::unpack(L::window(location, *at), width, first), [before[run], after[run]]);
                    *at += width;
                }
            }
            codes >>= 16;
            if codes == 0 {
                break;
            }
        }
        sums
    }
}

/// The lowest bit of each code that is [`WIDE`].
#[inline(always)]
fn wide_codes(codes: u64) -> u64 {
    let pairs = codes & codes >> 1;
    pairs & pairs >> 2 & CODE_ONES
}

#[inline(always)]
fn add<L: Lanes>(sums: [L; 2], coefficients: L, weights: [f32; 2]) -> [L; 2] {
    [sums[0] + coefficients.times(L::splat(weights[0])), sums[1] + coefficients.times(L::splat(weights[1]))]
}
