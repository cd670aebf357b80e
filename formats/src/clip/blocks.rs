//! The coefficients, which make up most of a clip and are read in place.

use std::ops::Range;

use super::basis::basis;
use super::bits::{BitWriter, signed_width};
use super::encoding::{BLOCK_FRAMES, Block};
use crate::bytes::Reader;
use crate::container::Section;
use crate::error::{Result, require};
use crate::simd::prefetch;

/// The width code that stands for a width in a byte of its own.
pub(super) const WIDE: usize = 15;
/// How far the sampler may read past the start of a run of coefficients. The file must go on that far after the blocks.
pub(super) const OVERREAD: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Blocks<'a> {
    /// From the first block to the end of the file.
    bytes: &'a [u8],
    /// The mean size of a block, if each starts near a multiple of that; otherwise 0.
    stride: u16,
    block_frames: u8,
}

/// Where one frame's values are.
pub(super) struct FrameLocation<'a> {
    /// From the start of its block to the end of the file.
    pub(super) bytes: &'a [u8],
    pub(super) block_frames: usize,
    pub(super) frame_in_block: usize,
}

impl<'a> Blocks<'a> {
    /// Also returns where each block starts, and where the last ends. That is empty when nothing moves.
    pub(super) fn parse(
        keys: &Section<'a>,
        frames: usize,
        block_frames: u8,
        groups: usize,
    ) -> Result<(Self, Vec<u32>)> {
        require((1..=BLOCK_FRAMES).contains(&block_frames.into()), "a block's length is not valid")?;
        require(keys.onwards.len() - keys.length >= OVERREAD, "the keys are too near the end of the file")?;
        let mut reader = Reader::new(&keys.onwards[..keys.length]);
        let mut starts = Vec::new();
        for length in lengths(frames, block_frames.into()).take_while(|_| groups > 0) {
            // Worked out now, so that sampling never waits for it.
            basis(length);
            starts.push((keys.length - reader.remaining().len()) as u32);
            let _gain = reader.u8()?;
            (0..groups).try_for_each(|_| skip_group(&mut reader, length))?;
        }
        require(reader.remaining().is_empty(), "there are more keys than frames")?;
        let mean = keys.length / starts.len().max(1);
        let is_even = starts.iter().zip(0..).all(|(&start, block)| (start as usize).abs_diff(block * mean) <= mean / 2);
        starts.extend((groups > 0).then_some(keys.length as u32));
        let stride = u16::try_from(mean).ok().filter(|_| is_even).unwrap_or(0);
        Ok((Self { bytes: keys.onwards, stride, block_frames }, starts))
    }

    /// The block that a frame is in, and the frame's number there.
    #[inline(always)]
    fn block_of(&self, frame: usize) -> (usize, usize) {
        let block = (frame as u32 / u32::from(self.block_frames)) as usize;
        (block, frame - block * usize::from(self.block_frames))
    }

    /// Asks for where a frame's block is likely to be, which need not wait for the table of starts.
    #[inline(always)]
    pub(super) fn prefetch_guess(&self, frame: usize) -> Range<usize> {
        let ((block, _), stride) = (self.block_of(frame), usize::from(self.stride));
        let guess = block * stride..(block + 1) * stride;
        prefetch(self.bytes, guess.clone());
        guess
    }

    /// Asks for what that guess missed.
    #[inline(always)]
    pub(super) fn prefetch_remainder(&self, frame: usize, guess: Range<usize>, starts: &[[u8; 4]]) {
        let (block, _) = self.block_of(frame);
        if let Some(&[start, end]) = starts.get(block..block + 2) {
            let [start, end] = [u32::from_ne_bytes(start) as usize, u32::from_ne_bytes(end) as usize];
            prefetch(self.bytes, start..guess.start.min(end));
            prefetch(self.bytes, guess.end.max(start)..end);
        }
    }

    /// `None` if nothing moves. `starts` and `frames` are those of [`parse`](Self::parse).
    #[inline(always)]
    pub(super) fn locate(&self, frame: usize, frames: usize, starts: &[[u8; 4]]) -> Option<FrameLocation<'a>> {
        let (block, frame_in_block) = self.block_of(frame);
        Some(FrameLocation {
            bytes: &self.bytes[u32::from_ne_bytes(*starts.get(block)?) as usize..],
            block_frames: usize::from(self.block_frames).min(frames - (frame - frame_in_block)),
            frame_in_block,
        })
    }
}

fn lengths(frames: usize, block_frames: usize) -> impl Iterator<Item = usize> {
    (0..frames).step_by(block_frames).map(move |first| block_frames.min(frames - first))
}

fn skip_group(reader: &mut Reader, length: usize) -> Result<()> {
    let codes = reader.take(length.div_ceil(2))?.iter().flat_map(|byte| [byte & 15, byte >> 4]);
    for (coefficient, code) in codes.map(usize::from).enumerate() {
        let width = if code == WIDE { usize::from(reader.u8()?) } else { code };
        require(width <= 32 && (coefficient < length || code == 0), "a coefficient's width is not valid")?;
        reader.take(width)?;
    }
    Ok(())
}

/// `groups` lists the channels in each group.
pub(super) fn write(blocks: &[Block], frames: usize, block_frames: usize, groups: &[Vec<usize>]) -> Vec<u8> {
    let mut out = BitWriter::default();
    for (block, length) in blocks.iter().zip(lengths(frames, block_frames)).filter(|_| !groups.is_empty()) {
        out.put(block.gain.into(), 8);
        for group in groups {
            let lanes = |k: usize| (0..8).map(move |lane| group.get(lane).map_or(0, |&c| block.coefficients[c][k]));
            let widths: [u32; BLOCK_FRAMES] =
                std::array::from_fn(|k| lanes(k).map(signed_width).fold(0, u8::max).into());
            widths[..length].iter().for_each(|&width| out.put(width.min(WIDE as u32), 4));
            out.align();
            for (k, &width) in widths[..length].iter().enumerate() {
                if width >= WIDE as u32 {
                    out.put(width, 8);
                }
                lanes(k).for_each(|coefficient| out.put(coefficient as u32, width));
            }
        }
    }
    out.bytes
}
