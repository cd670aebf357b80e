//! Buffer views that are compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

#[cfg_attr(not(feature = "meshopt"), path = "no_decoder.rs")]
mod decoder;

pub(super) use decoder::{decompress, load_fallback};

use super::schema::Buffer;

pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Whether a buffer holds only uncompressed copies of compressed views.
pub(super) fn is_fallback(buffer: &Buffer) -> bool {
    EXTENSIONS.iter().any(|name| buffer.extensions.get(*name).is_some_and(|extension| extension["fallback"] == true))
}
