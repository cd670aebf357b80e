//! Buffer views that are compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use bytemuck::{cast_slice, cast_slice_mut};
use serde::Deserialize;
use sinew_core::diagnostic::Result;

use super::schema::{BufferView, extension, malformed};
use crate::import::limits::{Budget, Measure};

pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The codecs cannot do better than this, so a larger claim is damage.
const GREATEST_RATIO: usize = 1024;

/// Where a view's compressed bytes are, and how to decode them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compressed {
    pub(super) buffer: usize,
    #[serde(default)]
    pub(super) byte_offset: usize,
    pub(super) byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl Compressed {
    pub(super) fn of(view: &BufferView) -> Result<Option<Self>> {
        EXTENSIONS.iter().find_map(|name| extension(&view.extensions, name).transpose()).transpose()
    }

    pub(super) fn decode(&self, encoded: &[u8], budget: &Budget) -> Result<Vec<u8>> {
        let Self { byte_stride: stride, count, .. } = *self;
        if count.saturating_mul(stride) / GREATEST_RATIO > encoded.len() {
            return Err(malformed(format!("{} compressed bytes cannot hold {count} elements", encoded.len())));
        }
        budget.spend(Measure::InflatedBytes, count * stride)?;
        let indices =
            |indices: Vec<u32>| indices.into_iter().flat_map(|i| i.to_le_bytes().into_iter().take(stride)).collect();
        let decoded = match (&*self.mode, stride) {
            ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => self.decode_attributes(encoded),
            ("TRIANGLES", 2 | 4) if count % 3 == 0 => meshopt::decode_index_buffer(encoded, count).ok().map(indices),
            ("INDICES", 2 | 4) => meshopt::decode_index_sequence(encoded, count).ok().map(indices),
            _ => None,
        };
        decoded.ok_or_else(|| malformed("the meshopt data cannot be decoded"))
    }

    fn decode_attributes(&self, encoded: &[u8]) -> Option<Vec<u8>> {
        let mut words = decode_words(encoded, self.count, self.byte_stride / 4)?;
        match (self.filter.as_deref().unwrap_or("NONE"), self.byte_stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
            ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
            ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
            ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
            ("COLOR", 4) => meshopt::decode_filter_color::<i8>(cast_slice_mut(&mut words)),
            ("COLOR", 8) => meshopt::decode_filter_color::<i16>(cast_slice_mut(&mut words)),
            _ => return None,
        }
        Some(cast_slice(&words).to_vec())
    }
}

/// The crate's safe decoder takes the stride from a type, so each of the 64 legal strides needs one.
fn decode_words(encoded: &[u8], count: usize, words_per_element: usize) -> Option<Vec<u32>> {
    #[derive(Clone)]
    struct Element<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Element<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    macro_rules! by_width {
        ($($words:literal)*) => {
            match words_per_element {
                $($words => {
                    let elements = meshopt::decode_vertex_buffer::<Element<$words>>(encoded, count).ok()?;
                    Some(elements.iter().flat_map(|element| element.0).collect())
                })*
                _ => None,
            }
        };
    }
    by_width!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    )
}
