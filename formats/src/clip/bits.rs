//! Values of any width, packed from the lowest bit of each byte up.

use crate::bytes::CUT_SHORT;
use crate::error::{Result, require};

/// The fewest bits that hold a number in two's complement; 0 for 0.
#[inline]
pub fn signed_width(number: i32) -> u8 {
    if number == 0 { 0 } else { 33 - (number ^ (number >> 31)).leading_zeros() as u8 }
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub(super) fn flag(&mut self) -> Result<bool> {
        let bit = self.bytes.get(self.at / 8).ok_or(CUT_SHORT)? >> (self.at % 8) & 1;
        self.at += 1;
        Ok(bit == 1)
    }

    pub(super) fn unsigned(&mut self, width: u32) -> Result<u32> {
        (0..width).try_fold(0, |number, bit| Ok(number | u32::from(self.flag()?) << bit))
    }

    pub(super) fn signed(&mut self, width: u32) -> Result<i32> {
        Ok(if width == 0 { 0 } else { (self.unsigned(width)? << (32 - width)) as i32 >> (32 - width) })
    }

    /// A zigzagged exponential-Golomb number, which takes fewer bits the nearer it is to zero.
    pub(super) fn exp_golomb(&mut self) -> Result<i32> {
        let mut width = 2;
        while self.flag()? {
            width += 1;
            require(width < 16, "a step is out of range")?;
        }
        let zigzag = (self.unsigned(width)? + (1 << width) - 4) as i32;
        Ok((zigzag >> 1) ^ -(zigzag & 1))
    }
}

#[derive(Default)]
pub(super) struct BitWriter {
    pub(super) bytes: Vec<u8>,
    spare_bits: u32,
}

impl BitWriter {
    /// Appends the low `width` bits of a number.
    pub(super) fn put(&mut self, number: u32, width: u32) {
        let mut bits = u64::from(number) & ((1 << width) - 1);
        if let (1.., Some(last)) = (self.spare_bits, self.bytes.last_mut()) {
            *last |= (bits << (8 - self.spare_bits)) as u8;
            bits >>= self.spare_bits;
        }
        let new_bytes = width.saturating_sub(self.spare_bits).div_ceil(8);
        self.bytes.extend_from_slice(&bits.to_le_bytes()[..new_bytes as usize]);
        self.spare_bits = self.spare_bits + 8 * new_bytes - width;
    }

    pub(super) fn flag(&mut self, set: bool) {
        self.put(set.into(), 1);
    }

    pub(super) fn exp_golomb(&mut self, number: i32) {
        let raised = ((number << 1) ^ (number >> 31)) as u32 + 4;
        let width = raised.ilog2();
        self.put(u32::MAX, width - 2);
        self.flag(false);
        self.put(raised, width);
    }

    pub(super) fn align(&mut self) {
        self.spare_bits = 0;
    }
}
