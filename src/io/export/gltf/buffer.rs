//! The binary buffer, with the views and accessors that describe it.
//!
//! A file can have thousands of these, so they are plain structs and not JSON values.

use bytemuck::Pod;
use glam::Vec3;
use serde::Serialize;
use serde_json::json;
use sinew_core::model::Json;

use super::push;

/// What a buffer view holds.
#[derive(Clone, Copy, PartialEq)]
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
    buffer: u8,
    byte_offset: usize,
    byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
    #[serde(skip)]
    usage: Usage,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer_view: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    byte_offset: Option<usize>,
    component_type: u32,
    count: usize,
    #[serde(rename = "type")]
    shape: &'static str,
    /// Widened, so that the text is exactly the value in the buffer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    min: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    max: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sparse: Option<Json>,
}

#[derive(Default)]
pub(super) struct Buffer {
    pub(super) bytes: Vec<u8>,
    pub(super) views: Vec<View>,
    pub(super) accessors: Vec<Accessor>,
}

impl Buffer {
    pub(super) fn view<T: Pod>(&mut self, numbers: &[T], usage: Usage) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytemuck::cast_slice(numbers));
        if cfg!(target_endian = "big") {
            self.bytes[start..].chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        let target = match usage {
            Usage::Vertices => Some(34962),
            Usage::Indices => Some(34963),
            Usage::Keys | Usage::Other => None,
        };
        match self.views.last_mut().filter(|last| usage == Usage::Keys && last.usage == usage) {
            Some(shared) => shared.byte_length += size_of_val(numbers),
            None => self.views.push(View {
                buffer: 0,
                byte_offset: start,
                byte_length: size_of_val(numbers),
                target,
                usage,
            }),
        }
        self.views.len() - 1
    }

    /// An accessor of elements with `width` components each.
    pub(super) fn accessor<T: Component>(&mut self, numbers: &[T], width: usize, usage: Usage) -> usize {
        let view = self.view(numbers, usage);
        let byte_offset = Some(self.views[view].byte_length - size_of_val(numbers)).filter(|&offset| offset > 0);
        push(
            &mut self.accessors,
            Accessor { buffer_view: Some(view), byte_offset, ..describe::<T>(numbers.len() / width, width) },
        )
    }

    /// A vertex attribute made of floats.
    pub(super) fn attribute<V: Pod>(&mut self, values: &[V]) -> usize {
        self.accessor::<f32>(bytemuck::cast_slice(values), size_of::<V>() / 4, Usage::Vertices)
    }

    pub(super) fn positions(&mut self, positions: &[Vec3]) -> usize {
        let accessor = self.attribute(positions);
        self.set_bounds(accessor, positions.iter().copied());
        accessor
    }

    /// Key times, of which there is at least one.
    pub(super) fn times(&mut self, times: &[f32]) -> usize {
        let accessor = self.accessor(times, 1, Usage::Keys);
        self.accessors[accessor].min.push(times[0].into());
        self.accessors[accessor].max.push(times[times.len() - 1].into());
        accessor
    }

    /// Morph deltas for some of `count` vertices, stored sparsely unless more than half of them move.
    pub(super) fn deltas(&mut self, count: usize, vertices: &[u32], deltas: &[Vec3]) -> usize {
        if deltas.len() * 2 > count {
            let mut dense = vec![Vec3::ZERO; count];
            vertices.iter().zip(deltas).for_each(|(&vertex, &delta)| dense[vertex as usize] = delta);
            return self.positions(&dense);
        }
        // Several loaders reject an accessor with no data at all.
        let (vertices, deltas) = if deltas.is_empty() { (&[0][..], &[Vec3::ZERO][..]) } else { (vertices, deltas) };
        let sparse = Some(json!({
            "count": vertices.len(),
            "indices": {"bufferView": self.view(vertices, Usage::Other), "componentType": u32::TYPE},
            "values": {"bufferView": self.view::<f32>(bytemuck::cast_slice(deltas), Usage::Other)},
        }));
        let accessor = push(&mut self.accessors, Accessor { sparse, ..describe::<f32>(count, 3) });
        self.set_bounds(accessor, deltas.iter().copied().chain([Vec3::ZERO]));
        accessor
    }

    fn set_bounds(&mut self, accessor: usize, points: impl Iterator<Item = Vec3>) {
        let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
        self.accessors[accessor].min = min.as_dvec3().to_array().into();
        self.accessors[accessor].max = max.as_dvec3().to_array().into();
    }
}

fn describe<T: Component>(count: usize, width: usize) -> Accessor {
    let shape = match width {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    Accessor { component_type: T::TYPE, count, shape, ..Accessor::default() }
}
