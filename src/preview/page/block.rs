//! The page's binary buffer: its long lists of numbers and its images, end to end.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rustc_hash::FxHashMap;

/// A list's offset in bytes, and its count of items.
pub(super) type Span = [usize; 2];

#[derive(Default)]
pub(super) struct Block {
    bytes: Vec<u8>,
    /// Tracks often have the same times, and variants of a part the same vertices.
    offsets: FxHashMap<blake3::Hash, usize>,
}

impl Block {
    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Span {
        let offset = self.offsets.entry(blake3::hash(bytes)).or_insert_with(|| {
            let offset = self.bytes.len();
            self.bytes.extend_from_slice(bytes);
            self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
            offset
        });
        [*offset, bytes.len()]
    }

    pub(super) fn integers(&mut self, values: impl IntoIterator<Item = u32>) -> Span {
        let [offset, length] = self.bytes(&values.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
        [offset, length / 4]
    }

    /// Takes numbers, or vectors of them.
    pub(super) fn floats<T: bytemuck::Pod>(&mut self, values: &[T]) -> Span {
        self.integers(bytemuck::cast_slice::<T, u32>(values).iter().copied())
    }

    pub(super) fn into_base64(self) -> String {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        // Writing to memory cannot fail.
        let packed = encoder.write_all(&self.bytes).and_then(|()| encoder.finish()).unwrap_or_default();
        base64::prelude::BASE64_STANDARD.encode(packed)
    }
}
