//! Takes the place of `decoder.rs` without the `meshopt` feature: only uncompressed fallback data is read.

use sinew_core::diagnostic::{Error, Result};

use super::EXTENSIONS;
use crate::import::Context;
use crate::import::gltf::buffers::{BufferBytes, LoadedDocument, load_uri};
use crate::import::gltf::schema::{Buffer, BufferView};

/// A fallback is often not shipped. Then it is the feature that is missing, as [`decompress`] will say.
pub fn load_fallback(buffer: &Buffer, context: &mut Context) -> Result<BufferBytes<'static>> {
    match buffer.uri.as_deref().map(|uri| load_uri(uri, context)) {
        Some(Err(error)) if error.diagnostic().code == "missing-buffer" => Ok(BufferBytes::EMPTY),
        loaded => loaded.unwrap_or(Ok(BufferBytes::EMPTY)),
    }
}

/// Always `None`, so that the view's own bytes are read. Fails for a compressed view that has none.
pub fn decompress(data: &LoadedDocument, view: &BufferView) -> Result<Option<Vec<u8>>> {
    let Some(name) = EXTENSIONS.into_iter().find(|name| view.extensions.contains_key(*name)) else { return Ok(None) };
    let is_required = data.document.extensions_required.iter().any(|required| required == name);
    if is_required || data.slice(view.buffer, view.byte_offset, view.byte_length).is_err() {
        return Err(Error::missing_feature(&format!("data that is compressed with `{name}`"), "meshopt"));
    }
    Ok(None)
}
