//! The binary buffer, with the views and accessors that describe it.
//!
//! A file can have thousands of these, so they are plain structs and not JSON values.

use std::collections::BTreeSet;

use bytemuck::{Pod, cast_slice};
use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Influence, Json, Track};

use super::push;
use super::store::{Attribute, Store};

/// An attribute is compared with this many of its size, so that thousands of like parts take linear time.
const MAX_COMPARED: usize = 16;

/// What a buffer view holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Vertices,
    Indices,
    /// Animation keys, whose accessors can share a view.
    Keys,
    Other,
}

/// A number type that an accessor can hold.
pub(super) trait Component: Pod {
    const TYPE: u32;
}

impl Component for i8 {
    const TYPE: u32 = 5120;
}

impl Component for i16 {
    const TYPE: u32 = 5122;
}

impl Component for u8 {
    const TYPE: u32 = 5121;
}

impl Component for u16 {
    const TYPE: u32 = 5123;
}

impl Component for u32 {
    const TYPE: u32 = 5125;
}

impl Component for f32 {
    const TYPE: u32 = 5126;
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub(super) buffer: u8,
    pub(super) byte_offset: usize,
    pub(super) byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) byte_stride: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) target: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) extensions: Option<Json>,
    #[serde(skip)]
    pub(super) usage: Usage,
}

impl View {
    pub(super) fn of(usage: Usage) -> Self {
        let target = match usage {
            Usage::Vertices => Some(34962),
            Usage::Indices => Some(34963),
            Usage::Keys | Usage::Other => None,
        };
        Self { buffer: 0, byte_offset: 0, byte_length: 0, byte_stride: None, target, extensions: None, usage }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) buffer_view: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) byte_offset: Option<usize>,
    pub(super) component_type: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) normalized: bool,
    pub(super) count: usize,
    #[serde(rename = "type")]
    pub(super) shape: &'static str,
    /// Widened, so that the text is exactly the value in the buffer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) min: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) max: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sparse: Option<Json>,
}

impl Accessor {
    #[cfg(feature = "meshopt")]
    pub(super) fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }
}

#[derive(Default)]
pub(super) struct Buffer {
    pub(super) bytes: Vec<u8>,
    pub(super) views: Vec<View>,
    pub(super) accessors: Vec<Accessor>,
    /// The bytes of the second buffer, which a reader decompresses into.
    pub(super) fallback_length: usize,
    /// What a reader must know to read it.
    pub(super) extensions: BTreeSet<&'static str>,
    /// The accessors of vertex attributes, by their length in bytes, so that primitives with the same vertices share them.
    attributes: FxHashMap<usize, Vec<usize>>,
}

impl Buffer {
    /// Returns where the numbers start.
    pub(super) fn append<T: Pod>(&mut self, numbers: &[T]) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(cast_slice(numbers));
        if cfg!(target_endian = "big") {
            self.bytes[start..].chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        start
    }

    pub(super) fn view<T: Pod>(&mut self, numbers: &[T], usage: Usage) -> usize {
        let (byte_offset, byte_length) = (self.append(numbers), size_of_val(numbers));
        match self.views.last_mut().filter(|last| usage == Usage::Keys && last.usage == usage) {
            Some(shared) => shared.byte_length += byte_length,
            None => self.views.push(View { byte_offset, byte_length, ..View::of(usage) }),
        }
        self.views.len() - 1
    }

    /// An accessor of elements with `width` components each.
    fn accessor<T: Component>(&mut self, numbers: &[T], width: usize, usage: Usage) -> usize {
        let (bytes, like) = (cast_slice::<T, u8>(numbers), describe::<T>(numbers.len() / width, width));
        if usage == Usage::Vertices {
            let known = self.attributes.entry(bytes.len()).or_default();
            let is_same = |&&index: &&usize| {
                let Accessor { buffer_view, component_type, shape, .. } = self.accessors[index];
                let stored = buffer_view.map(|view| &self.bytes[self.views[view].byte_offset..][..bytes.len()]);
                (component_type, shape, stored) == (like.component_type, like.shape, Some(bytes))
            };
            if let Some(&index) = known.iter().rev().take(MAX_COMPARED).find(is_same) {
                return index;
            }
            known.push(self.accessors.len());
        }
        let view = self.view(numbers, usage);
        let byte_offset = Some(self.views[view].byte_length - size_of_val(numbers)).filter(|&offset| offset > 0);
        push(&mut self.accessors, Accessor { buffer_view: Some(view), byte_offset, ..like })
    }

    fn floats<V: Pod>(&mut self, values: &[V]) -> usize {
        self.accessor::<f32>(cast_slice(values), size_of::<V>() / 4, Usage::Vertices)
    }

    fn positions(&mut self, positions: &[Vec3]) -> usize {
        let accessor = self.floats(positions);
        self.set_bounds(accessor, positions.iter().copied());
        accessor
    }

    pub(super) fn set_bounds(&mut self, accessor: usize, points: impl Iterator<Item = Vec3>) {
        let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
        self.accessors[accessor].min = min.as_dvec3().to_array().into();
        self.accessors[accessor].max = max.as_dvec3().to_array().into();
    }

    pub(super) fn set_span(&mut self, accessor: usize, times: &[f32]) {
        self.accessors[accessor].min = vec![times[0].into()];
        self.accessors[accessor].max = vec![times[times.len() - 1].into()];
    }
}

impl Store for Buffer {
    fn attribute(&mut self, _: usize, attribute: Attribute) -> usize {
        match attribute {
            Attribute::Positions(positions) => self.positions(positions),
            Attribute::Normals(normals) => self.floats(normals),
            Attribute::Uvs(uvs) => self.floats(uvs),
            Attribute::Tangents(values) | Attribute::Colors(values) => self.floats(values),
        }
    }

    fn joints(&mut self, joints: &[u16]) -> usize {
        if joints.iter().fold(0, |bits, joint| bits | joint) <= u8::MAX.into() {
            self.accessor(&Vec::from_iter(joints.iter().map(|&joint| joint as u8)), 4, Usage::Vertices)
        } else {
            self.accessor(joints, 4, Usage::Vertices)
        }
    }

    fn weights(&mut self, _: usize, rows: &[&[Influence]], set: usize) -> usize {
        let four = |row: &&[Influence]| {
            let mut weights = [0, 1, 2, 3].map(|slot| row.get(4 * set + slot).map_or(0.0, |it| it.weight));
            if set == 0 {
                // The largest weight takes the rounding error, so that the sum is 1 to the last bit or so.
                weights[0] = (1.0 - row.iter().skip(1).map(|other| f64::from(other.weight)).sum::<f64>()) as f32;
            }
            weights
        };
        self.floats(&Vec::from_iter(rows.iter().map(four)))
    }

    fn indices(&mut self, indices: &[u32], vertex_count: usize, _: bool) -> usize {
        // The largest value of an index type is reserved.
        if vertex_count <= usize::from(u16::MAX) {
            self.accessor(&Vec::from_iter(indices.iter().map(|&index| index as u16)), 1, Usage::Indices)
        } else {
            self.accessor(indices, 1, Usage::Indices)
        }
    }

    /// They are stored sparsely unless more than half of the vertices move.
    fn deltas(&mut self, _: usize, count: usize, vertices: &[u32], deltas: &[Vec3], _: bool) -> usize {
        if deltas.len() * 2 > count {
            return self.positions(&dense(count, vertices, deltas));
        }
        // Several loaders reject an accessor with no data at all.
        let (vertices, deltas) = if deltas.is_empty() { (&[0][..], &[Vec3::ZERO][..]) } else { (vertices, deltas) };
        let sparse = Some(json!({
            "count": vertices.len(),
            "indices": {"bufferView": self.view(vertices, Usage::Other), "componentType": u32::TYPE},
            "values": {"bufferView": self.view::<f32>(cast_slice(deltas), Usage::Other)},
        }));
        let accessor = push(&mut self.accessors, Accessor { sparse, ..describe::<f32>(count, 3) });
        self.set_bounds(accessor, deltas.iter().copied().chain([Vec3::ZERO]));
        accessor
    }

    fn matrices(&mut self, numbers: &[f32]) -> usize {
        self.accessor(numbers, 16, Usage::Other)
    }

    fn times(&mut self, times: &[f32]) -> usize {
        let accessor = self.accessor(times, 1, Usage::Keys);
        self.set_span(accessor, times);
        accessor
    }

    fn keys(&mut self, _: usize, track: &Track, width: usize) -> usize {
        self.accessor(&track.values, width, Usage::Keys)
    }

    fn finish(self: Box<Self>) -> Result<Buffer> {
        Ok(*self)
    }
}

pub(super) fn dense(count: usize, vertices: &[u32], deltas: &[Vec3]) -> Vec<Vec3> {
    let mut all = vec![Vec3::ZERO; count];
    vertices.iter().zip(deltas).for_each(|(&vertex, &delta)| all[vertex as usize] = delta);
    all
}

pub(super) fn describe<T: Component>(count: usize, width: usize) -> Accessor {
    let shape = match width {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    Accessor { component_type: T::TYPE, count, shape, ..Accessor::default() }
}
