//! Decodes meshopt buffer views. Without the `meshopt` feature, `no_decoder.rs` takes this file's place.

use bytemuck::{cast_slice, cast_slice_mut};
use serde::Deserialize;
use sinew_core::diagnostic::Result;

use super::EXTENSIONS;
use crate::import::Context;
use crate::import::gltf::buffers::{BufferBytes, LoadedDocument};
use crate::import::gltf::schema::{Buffer, BufferView, extension, malformed};
use crate::import::limits::{Budget, LimitKind};

/// The codecs cannot do better than this, so a larger claim is damage.
const MAX_COMPRESSION_RATIO: usize = 1024;

/// Where a view's compressed bytes are, and how to decode them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeshoptExtension {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

/// The uncompressed fallback is never needed, and often not shipped.
pub fn load_fallback(_: &Buffer, _: &mut Context) -> Result<BufferBytes<'static>> {
    Ok(BufferBytes::EMPTY)
}

/// `None` for a view that is not compressed.
pub fn decompress(data: &LoadedDocument, view: &BufferView) -> Result<Option<Vec<u8>>> {
    let source = EXTENSIONS.iter().find_map(|name| extension::<MeshoptExtension>(&view.extensions, name).transpose());
    let Some(source) = source.transpose()? else { return Ok(None) };
    source.decode(data.slice(source.buffer, source.byte_offset, source.byte_length)?, data.budget).map(Some)
}

impl MeshoptExtension {
    fn decode(&self, encoded: &[u8], budget: &Budget) -> Result<Vec<u8>> {
        let Self { byte_stride: stride, count, .. } = *self;
        if count.saturating_mul(stride) / MAX_COMPRESSION_RATIO > encoded.len() {
            return Err(malformed(format!("{} compressed bytes cannot hold {count} elements", encoded.len())));
        }
        budget.spend(LimitKind::InflatedBytes, count.saturating_mul(stride))?;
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

/// The crate's safe decoder takes the stride from a type, so it would be compiled once for each of 64 strides.
///
/// The stride must be 1 to 64 words, which the decoder only asserts.
#[allow(unsafe_code)]
fn decode_words(encoded: &[u8], count: usize, words_per_element: usize) -> Option<Vec<u32>> {
    assert!((1..=64).contains(&words_per_element));
    let (mut words, stride) = (vec![0_u32; count.checked_mul(words_per_element)?], 4 * words_per_element);
    // SAFETY: the decoder writes at most `count * stride` bytes, which is the size of `words`, and reads at most
    // `encoded.len()`. The stride is legal, and meshoptimizer documents this function as safe for untrusted input.
    let status = unsafe {
        meshopt::ffi::meshopt_decodeVertexBuffer(
            words.as_mut_ptr().cast(),
            count,
            stride,
            encoded.as_ptr(),
            encoded.len(),
        )
    };
    (status == 0).then_some(words)
}
