//! Primitives that are compressed with `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DecoderBuffer, Mesh, MeshDecoder};
use serde::Deserialize;

use super::accessor::{Number, largest_integer};
use super::buffers::Data;
use super::schema::{self, Accessor, extension, malformed};
use crate::diagnostic::Result;

pub(super) const EXTENSION: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compressed {
    buffer_view: usize,
    attributes: BTreeMap<String, u32>,
}

/// A decoded primitive. Its attributes stand in for the data of the accessors of the same names.
pub(super) struct Draco {
    mesh: Mesh,
    attribute_ids: BTreeMap<String, u32>,
}

impl Draco {
    /// Asks the primitive itself, since some files do not list the extension as required.
    pub(super) fn decode(data: &Data, primitive: &schema::Primitive) -> Result<Option<Self>> {
        let Some(Compressed { buffer_view, attributes }) = extension(&primitive.extensions, EXTENSION)? else {
            return Ok(None);
        };
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(data.view(buffer_view)?), &mut mesh)
            .map_err(|cause| malformed(format!("the Draco data cannot be decoded: {cause}")))?;
        Ok(Some(Self { mesh, attribute_ids: attributes }))
    }

    /// Three to a triangle.
    pub(super) fn corners(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored uncompressed.
    pub(super) fn numbers<T: Number>(&self, name: &str, accessor: &Accessor, width: usize) -> Result<Option<Vec<T>>> {
        let Some(&id) = self.attribute_ids.get(name) else { return Ok(None) };
        let attribute =
            self.mesh.attribute_by_unique_id(id).filter(|found| usize::from(found.num_components()) == width);
        let attribute =
            attribute.ok_or_else(|| malformed(format!("the Draco data has no `{name}` of {width} components")))?;
        let largest = largest_integer(accessor.component_type)
            .filter(|_| accessor.normalized && attribute.data_type().is_integral());
        let number = |raw: f32| largest.map_or(T::from_float(raw), |_| T::from_integer(raw as i64, largest));
        Ok(Some(attribute.read_f32s(self.mesh.num_points(), width).into_iter().map(number).collect()))
    }
}
