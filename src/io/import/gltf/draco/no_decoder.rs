//! Takes the place of `decoder.rs` without the `draco` feature: only uncompressed fallback data is read.

use sinew_core::diagnostic::{Error, Result};

use super::{DracoExtension, EXTENSION};
use crate::import::gltf::buffers::LoadedDocument;
use crate::import::gltf::schema::{Accessor, Primitive, extension};

/// Has no values, since nothing is decoded.
pub enum Draco {}

impl Draco {
    pub fn decode(data: &LoadedDocument, primitive: &Primitive) -> Result<Option<Self>> {
        let Some(DracoExtension { attributes }) = extension(&primitive.extensions, EXTENSION)? else { return Ok(None) };
        let compressed = attributes.keys().filter_map(|name| primitive.attributes.get(name));
        let has_data = |&index: &usize| data.accessor(index).is_ok_and(|accessor| accessor.buffer_view.is_some());
        let is_required = data.document.extensions_required.iter().any(|name| name == EXTENSION);
        if is_required || !compressed.chain(&primitive.indices).all(has_data) {
            return Err(Error::missing_feature("a mesh that Draco compressed", "draco"));
        }
        Ok(None)
    }

    pub fn indices(&self) -> Vec<u32> {
        match *self {}
    }

    pub fn numbers<T>(&self, _: &str, _: &Accessor, _: usize) -> Result<Option<Vec<T>>> {
        match *self {}
    }
}
