//! Primitives that are compressed with `KHR_draco_mesh_compression`.

#[cfg_attr(not(feature = "draco"), path = "no_decoder.rs")]
mod decoder;

use std::collections::BTreeMap;

pub(super) use decoder::Draco;
use serde::Deserialize;

use super::schema::Primitive;

pub(super) const EXTENSION: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DracoExtension {
    #[cfg(feature = "draco")]
    buffer_view: usize,
    /// The Draco id of each compressed attribute.
    attributes: BTreeMap<String, u32>,
}

/// Whether a primitive's vertices will come from the decoder, and not from its accessors.
pub(super) fn will_decode(primitive: &Primitive) -> bool {
    cfg!(feature = "draco") && primitive.extensions.contains_key(EXTENSION)
}
