use std::borrow::Cow;

use glam::Vec4;

use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// How a stream stores each number. All are little-endian, and GPUs read them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Format {
    Float32,
    /// 0 to 65535 stand for 0 to 1.
    Unorm16,
    /// −32767 to 32767 stand for −1 to 1.
    Snorm16,
    Uint8,
    Uint16,
    Uint32,
}

impl Format {
    const ALL: &[Self] = &[Self::Float32, Self::Unorm16, Self::Snorm16, Self::Uint8, Self::Uint16, Self::Uint32];

    /// The size of one number.
    #[inline]
    pub fn bytes(self) -> usize {
        [4, 2, 2, 1, 2, 4][self as usize]
    }
}

/// An array with up to four numbers in each element.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream<'a> {
    format: Format,
    components: usize,
    bytes: Cow<'a, [u8]>,
    /// In its file. `bytes` never are.
    is_compressed: bool,
}

/// Set in the format's byte of a stream that is compressed.
const COMPRESSED: u8 = 0x80;

impl<'a> Stream<'a> {
    /// Stores the first `components` numbers of each element, as near as the format allows.
    ///
    /// # Panics
    /// Unless `components` is 1 to 4.
    #[doc(hidden)]
    pub fn new(format: Format, components: usize, elements: impl IntoIterator<Item = [f64; 4]>) -> Self {
        assert!((1..=4).contains(&components), "an element has one to four numbers");
        let mut bytes = Vec::new();
        for number in elements.into_iter().flat_map(|element| element.into_iter().take(components)) {
            match format {
                Format::Float32 => bytes.extend((number as f32).to_le_bytes()),
                Format::Unorm16 => bytes.extend(((number * 65535.0 + 0.5) as u16).to_le_bytes()),
                Format::Snorm16 => bytes.extend(((number * 32767.0 + 0.5_f64.copysign(number)) as i16).to_le_bytes()),
                Format::Uint8 => bytes.push(number as u8),
                Format::Uint16 => bytes.extend((number as u16).to_le_bytes()),
                Format::Uint32 => bytes.extend((number as u32).to_le_bytes()),
            }
        }
        Self { format, components, bytes: bytes.into(), is_compressed: false }
    }

    /// How each number is stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The numbers in each element.
    pub fn components(&self) -> usize {
        self.components
    }

    /// The elements, with no gaps. They start at a multiple of four bytes into the file, unless that is compressed.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.bytes.len() / (self.components * self.format.bytes())
    }

    /// One element, with 0 for the numbers that it lacks.
    ///
    /// # Panics
    /// If there is no such element.
    #[inline]
    pub fn get(&self, element: usize) -> Vec4 {
        let size = self.components * self.format.bytes();
        let mut value = Vec4::ZERO;
        for (out, bytes) in
            value.as_mut().iter_mut().zip(self.bytes[element * size..][..size].chunks(self.format.bytes()))
        {
            let bits = little_endian(bytes);
            *out = match self.format {
                Format::Float32 => f32::from_bits(bits),
                Format::Unorm16 => bits as f32 / 65535.0,
                Format::Snorm16 => (f32::from(bits as i16) / 32767.0).max(-1.0),
                Format::Uint8 | Format::Uint16 | Format::Uint32 => bits as f32,
            };
        }
        value
    }

    /// Every element.
    #[inline]
    pub fn elements(&self) -> impl Iterator<Item = Vec4> {
        (0..self.count()).map(|element| self.get(element))
    }

    /// Every number of a stream of indices.
    #[inline]
    pub fn integers(&self) -> impl Iterator<Item = u32> {
        self.bytes.chunks_exact(self.format.bytes()).map(little_endian)
    }

    /// A stream of indices with only the triangles that pass, which are given by number and by their corners.
    pub(crate) fn keeping_triangles(&self, keep: impl Fn(usize, [u32; 3]) -> bool) -> Stream<'static> {
        let (size, mut bytes) = (self.format.bytes(), Vec::new());
        for (triangle, corners) in self.bytes.chunks_exact(3 * size).enumerate() {
            if keep(triangle, [0, 1, 2].map(|corner| little_endian(&corners[corner * size..][..size]))) {
                bytes.extend(corners);
            }
        }
        Stream { format: self.format, components: 1, bytes: bytes.into(), is_compressed: false }
    }

    pub(super) fn indexes(&self, components: usize, count: usize) -> bool {
        let whole = matches!(self.format, Format::Uint8 | Format::Uint16 | Format::Uint32);
        whole && self.components == components && self.integers().all(|index| (index as usize) < count)
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    #[cfg(feature = "compressed-skins")]
    pub(super) fn compress(&mut self) {
        self.is_compressed = !self.bytes.is_empty();
    }

    /// `inflatable` is how many bytes compressed streams may still come to.
    pub(super) fn read(reader: &mut Reader<'a>, inflatable: &mut usize) -> Result<Self> {
        let (code, components) = (reader.u8()?, usize::from(reader.u8()?));
        let (format, is_compressed) = (Reader::new(&[code & !COMPRESSED]).choice(Format::ALL)?, code & COMPRESSED != 0);
        let (stored, length) =
            if is_compressed { (&[][..], reader.count()?) } else { reader.buffer().map(|it| (it, it.len()))? };
        let whole = (1..=4).contains(&components) && length.is_multiple_of(components * format.bytes());
        require(whole, "a stream does not hold whole elements")?;
        let bytes: Cow<[u8]> = if is_compressed {
            require((1..=*inflatable).contains(&length), "the compressed streams are not of the size that is stated")?;
            *inflatable -= length;
            cfg_select! {
                feature = "compressed-skins" => { super::compression::read(reader, format.bytes(), components, length)?.into() }
                _ => { return Err(crate::Error::MissingFeature("compressed-skins")) }
            }
        } else {
            stored.into()
        };
        let finite =
            format != Format::Float32 || bytes.as_chunks().0.iter().all(|&n| f32::from_le_bytes(n).is_finite());
        require(finite, "a number is not finite").map(|()| Self { format, components, bytes, is_compressed })
    }

    pub(super) fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        #[cfg(feature = "compressed-skins")]
        if self.is_compressed {
            out.raw(&[self.format as u8 | COMPRESSED, self.components as u8]).count(self.bytes.len());
            return super::compression::write(out, self.format.bytes(), self.components, &self.bytes);
        }
        out.raw(&[self.format as u8, self.components as u8]).buffer(&self.bytes)
    }
}

impl Default for Stream<'_> {
    fn default() -> Self {
        Self::new(Format::Uint16, 1, [])
    }
}

#[inline]
fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
