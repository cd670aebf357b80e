//! The binary buffer, with the views and accessors that describe it.

use bytemuck::Pod;
use glam::Vec3;
use serde_json::json;

use crate::model::Json;

/// What a buffer view holds.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Vertices,
    Indices,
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

#[derive(Default)]
pub(super) struct Buffer {
    pub(super) bytes: Vec<u8>,
    pub(super) views: Vec<Json>,
    pub(super) accessors: Vec<Json>,
}

impl Buffer {
    pub(super) fn view<T: Pod>(&mut self, numbers: &[T], usage: Usage) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytemuck::cast_slice(numbers));
        if cfg!(target_endian = "big") {
            self.bytes[start..].chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        let mut view = json!({"buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start});
        match usage {
            Usage::Vertices => view["target"] = 34962.into(),
            Usage::Indices => view["target"] = 34963.into(),
            Usage::Other => {}
        }
        super::push(&mut self.views, view)
    }

    /// An accessor of elements with `width` components each, in a view of its own.
    pub(super) fn accessor<T: Component>(&mut self, numbers: &[T], width: usize, usage: Usage) -> usize {
        let mut accessor = describe::<T>(numbers.len() / width, width);
        accessor["bufferView"] = self.view(numbers, usage).into();
        super::push(&mut self.accessors, accessor)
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
        let accessor = self.accessor(times, 1, Usage::Other);
        self.accessors[accessor]["min"] = json!([times[0]]);
        self.accessors[accessor]["max"] = json!([times[times.len() - 1]]);
        accessor
    }

    /// Morph deltas for some of `count` vertices, stored sparsely when that is much smaller.
    pub(super) fn deltas(&mut self, count: usize, vertices: &[u32], deltas: &[Vec3]) -> usize {
        if deltas.len() * 2 > count {
            let mut dense = vec![Vec3::ZERO; count];
            vertices.iter().zip(deltas).for_each(|(&vertex, &delta)| dense[vertex as usize] = delta);
            return self.positions(&dense);
        }
        // Several loaders reject an accessor with no data at all.
        let (vertices, deltas) = if deltas.is_empty() { (&[0][..], &[Vec3::ZERO][..]) } else { (vertices, deltas) };
        let mut accessor = describe::<f32>(count, 3);
        accessor["sparse"] = json!({
            "count": vertices.len(),
            "indices": {"bufferView": self.view(vertices, Usage::Other), "componentType": u32::TYPE},
            "values": {"bufferView": self.view::<f32>(bytemuck::cast_slice(deltas), Usage::Other)},
        });
        let accessor = super::push(&mut self.accessors, accessor);
        self.set_bounds(accessor, deltas.iter().copied().chain([Vec3::ZERO]));
        accessor
    }

    fn set_bounds(&mut self, accessor: usize, points: impl Iterator<Item = Vec3>) {
        let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
        self.accessors[accessor]["min"] = json!(min.to_array());
        self.accessors[accessor]["max"] = json!(max.to_array());
    }
}

fn describe<T: Component>(count: usize, width: usize) -> Json {
    let shape = match width {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    json!({"componentType": T::TYPE, "count": count, "type": shape})
}
