//! Decodes Draco primitives. Without the `draco` feature, `no_decoder.rs` takes this file's place.

use std::collections::BTreeMap;

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};
use sinew_core::diagnostic::Result;

use super::{DracoExtension, EXTENSION};
use crate::import::gltf::accessor::{Number, normalisation_divisor};
use crate::import::gltf::buffers::LoadedDocument;
use crate::import::gltf::schema::{self, Accessor, extension, malformed};
use crate::import::limits::LimitKind;

/// About the bytes that the decoder holds for each point and each face.
const BYTES_PER_ELEMENT: u64 = 100;

/// A decoded primitive. Its attributes stand in for the data of the accessors of the same names.
pub struct Draco {
    mesh: Mesh,
    attribute_ids: BTreeMap<String, u32>,
}

impl Draco {
    /// Asks the primitive itself, since some files do not list the extension as required.
    pub fn decode(data: &LoadedDocument, primitive: &schema::Primitive) -> Result<Option<Self>> {
        let Some(DracoExtension { buffer_view, attributes }) = extension(&primitive.extensions, EXTENSION)? else {
            return Ok(None);
        };
        let (mut mesh, budget) = (Mesh::new(), data.budget);
        let most_bytes = budget.max(LimitKind::InflatedBytes);
        let limits = DecodeLimits::default()
            .with_max_points(most_bytes / BYTES_PER_ELEMENT)
            .with_max_faces(most_bytes / BYTES_PER_ELEMENT)
            .with_max_decoded_bytes(most_bytes);
        let mut encoded = DecoderBuffer::new(data.view(buffer_view)?).with_limits(limits);
        MeshDecoder::new().decode(&mut encoded, &mut mesh).map_err(|cause| match cause.kind() {
            ErrorKind::LimitExceeded => budget.over_limit(LimitKind::InflatedBytes),
            _ => malformed(format!("the Draco data cannot be decoded: {cause}")),
        })?;
        budget.spend(LimitKind::Vertices, mesh.num_points())?;
        budget.spend(LimitKind::InflatedBytes, 12 * mesh.faces().len() + 16 * mesh.num_points() * attributes.len())?;
        Ok(Some(Self { mesh, attribute_ids: attributes }))
    }

    /// Three to a triangle.
    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored uncompressed.
    pub fn numbers<T: Number>(&self, name: &str, accessor: &Accessor, width: usize) -> Result<Option<Vec<T>>> {
        let Some(&id) = self.attribute_ids.get(name) else { return Ok(None) };
        let attribute =
            self.mesh.attribute_by_unique_id(id).filter(|found| usize::from(found.num_components()) == width);
        let attribute =
            attribute.ok_or_else(|| malformed(format!("the Draco data has no `{name}` of {width} components")))?;
        let largest = normalisation_divisor(accessor.component_type)
            .filter(|_| accessor.normalized && attribute.data_type().is_integral());
        let number = |raw: f32| largest.map_or(T::from_float(raw), |_| T::from_integer(raw as i64, largest));
        Ok(Some(attribute.read_f32s(self.mesh.num_points(), width).into_iter().map(number).collect()))
    }
}
