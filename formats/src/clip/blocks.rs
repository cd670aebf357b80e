//! The coefficients, which make up most of a clip and are read in place.

use super::basis::basis;
use super::bits::{BitWriter, signed_width};
use super::encoding::{BLOCK_FRAMES, Block};
use crate::bytes::Reader;
use crate::container::Section;
use crate::error::{Result, require};

/// The width code that stands for a width in a byte of its own.
pub(super) const WIDE: usize = 15;
/// How far the sampler may read past the start of a run of coefficients. The file must go on that far after the blocks.
pub(super) const OVERREAD: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Blocks<'a> {
    /// From the first block to the end of the file.
    bytes: &'a [u8],
    /// Empty when nothing moves.
    starts: Box<[u32]>,
    frames: u32,
    block_frames: u32,
}

/// Where one frame's values are.
pub(super) struct FrameLocation<'a> {
    /// From the start of its block to the end of the file.
    pub(super) bytes: &'a [u8],
    pub(super) block_frames: usize,
    pub(super) frame_in_block: usize,
}

impl<'a> Blocks<'a> {
    pub(super) fn parse(keys: &Section<'a>, frames: usize, block_frames: usize, groups: usize) -> Result<Self> {
        require((1..=BLOCK_FRAMES).contains(&block_frames), "a block's length is not valid")?;
        require(keys.onwards.len() - keys.length >= OVERREAD, "the keys are too near the end of the file")?;
        let mut reader = Reader::new(&keys.onwards[..keys.length]);
        let mut starts = Vec::new();
        for length in lengths(frames, block_frames).take_while(|_| groups > 0) {
            // Worked out now, so that sampling never waits for it.
            basis(length);
            starts.push((keys.length - reader.remaining().len()) as u32);
            let _gain = reader.u8()?;
            (0..groups).try_for_each(|_| skip_group(&mut reader, length))?;
        }
        require(reader.remaining().is_empty(), "there are more keys than frames")?;
        Ok(Self {
            bytes: keys.onwards,
            starts: starts.into(),
            frames: frames as u32,
            block_frames: block_frames as u32,
        })
    }

    #[inline]
    pub(super) fn locate(&self, frame: usize) -> Option<FrameLocation<'a>> {
        let block = frame as u32 / self.block_frames;
        let first = block * self.block_frames;
        Some(FrameLocation {
            bytes: &self.bytes[*self.starts.get(block as usize)? as usize..],
            block_frames: self.block_frames.min(self.frames - first) as usize,
            frame_in_block: frame - first as usize,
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
