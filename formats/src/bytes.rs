//! The little-endian values that sections are made of.

use glam::{Quat, Vec3};

use crate::Transform;
use crate::error::{Error, Result, require};

pub(crate) const CUT_SHORT: Error = Error::Malformed("a section ends in the middle of a value");

pub(crate) struct Reader<'a> {
    section: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(section: &'a [u8]) -> Self {
        Self { section, at: 0 }
    }

    pub(crate) fn remaining(&self) -> &'a [u8] {
        &self.section[self.at..]
    }

    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.remaining().get(..length).ok_or(CUT_SHORT)?;
        self.at += length;
        Ok(taken)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| CUT_SHORT)
    }

    pub(crate) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn flag(&mut self) -> Result<bool> {
        self.choice(&[false, true])
    }

    pub(crate) fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T> {
        choices.get(usize::from(self.u8()?)).copied().ok_or(Error::Malformed("a code has no meaning"))
    }

    pub(crate) fn count(&mut self) -> Result<usize> {
        let mut count = 0_u64;
        for shift in (0..35).step_by(7) {
            let byte = self.u8()?;
            count |= u64::from(byte & 0x7f) << shift;
            if let (0..0x80, Ok(count)) = (byte, u32::try_from(count)) {
                return Ok(count as usize);
            }
        }
        Err(Error::Malformed("a count is too large"))
    }

    pub(crate) fn index(&mut self) -> Result<Option<usize>> {
        Ok(self.count()?.checked_sub(1))
    }

    pub(crate) fn f64(&mut self) -> Result<f64> {
        let number = f64::from_le_bytes(self.array()?);
        require(number.is_finite(), "a number is not finite").map(|()| number)
    }

    pub(crate) fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        let words = self.take(4 * N)?.as_chunks().0;
        let numbers: [f32; N] = std::array::from_fn(|n| f32::from_le_bytes(words[n]));
        require(numbers.iter().all(|number| number.is_finite()), "a number is not finite").map(|()| numbers)
    }

    pub(crate) fn f32(&mut self) -> Result<f32> {
        Ok(self.floats::<1>()?[0])
    }

    pub(crate) fn vec3(&mut self) -> Result<Vec3> {
        self.floats().map(Vec3::from_array)
    }

    pub(crate) fn transform(&mut self) -> Result<Transform> {
        let (translation, rotation, scale) = (self.vec3()?, Quat::from_array(self.floats()?), self.vec3()?);
        require(rotation.is_normalized(), "a rotation is not a unit quaternion")?;
        Ok(Transform { translation, rotation, scale })
    }

    pub(crate) fn text(&mut self) -> Result<&'a str> {
        let length = self.count()?;
        str::from_utf8(self.take(length)?).map_err(|_| Error::Malformed("a name is not UTF-8"))
    }

    pub(crate) fn buffer(&mut self) -> Result<&'a [u8]> {
        let length = self.count()?;
        self.align()?;
        self.take(length)
    }

    pub(crate) fn align(&mut self) -> Result<()> {
        self.take(self.at.next_multiple_of(4) - self.at).map(drop)
    }

    /// Grows with the items that are really there, so a forged count cannot reserve memory.
    pub(crate) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Writer(pub(crate) Vec<u8>);

impl Writer {
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub(crate) fn u8(&mut self, byte: u8) -> &mut Self {
        self.raw(&[byte])
    }

    pub(crate) fn u32(&mut self, number: u32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    pub(crate) fn count(&mut self, mut count: usize) -> &mut Self {
        while count >= 0x80 {
            self.u8(count as u8 | 0x80);
            count >>= 7;
        }
        self.u8(count as u8)
    }

    pub(crate) fn index(&mut self, index: Option<usize>) -> &mut Self {
        self.count(index.map_or(0, |index| index + 1))
    }

    pub(crate) fn f64(&mut self, number: f64) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    pub(crate) fn floats(&mut self, numbers: &[f32]) -> &mut Self {
        self.0.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self
    }

    pub(crate) fn transform(&mut self, transform: &Transform) -> &mut Self {
        self.floats(transform.translation.as_ref()).floats(transform.rotation.as_ref()).floats(transform.scale.as_ref())
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.count(text.len()).raw(text.as_bytes())
    }

    pub(crate) fn buffer(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).align().raw(bytes)
    }

    pub(crate) fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }

    pub(crate) fn list<T>(
        &mut self,
        items: &[T],
        item: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self,
    ) -> &mut Self {
        items.iter().fold(self.count(items.len()), item)
    }
}
