//! Stores accessors in the streams of `EXT_meshopt_compression`, one for each kind of data.

use bytemuck::{Pod, cast_slice};
use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use serde_json::json;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Influence, Track};

use super::precision::{MeshPrecision, NORMAL_BITS, Precision, Rounding, WeightSize, fixed, whole_weights};
use crate::export::gltf::buffer::{Accessor, Buffer, Component, Usage, View, dense, describe};
use crate::export::gltf::push;
use crate::export::gltf::store::{Attribute, Store};

const MESHOPT: &str = "EXT_meshopt_compression";
/// The extension knows only the first version of the vertex codec.
const CODEC_VERSION: i32 = 0;
/// The power of two that a morph target's changes of normal are rounded to: as fine as the normals.
const NORMAL_DELTA_EXPONENT: i32 = -7;
/// A run of zeros costs a sixty-fourth of its size, so a target is sparse only if fewer than one in this many move.
const SPARSE_RATIO: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    /// Keeps apart what is laid out alike but looks different.
    name: &'static str,
    usage: Usage,
    stride: usize,
    filter: Option<&'static str>,
}

pub(in crate::export::gltf) struct Streams {
    buffer: Buffer,
    precision: Precision,
    /// Each with its view, and its bytes before compression.
    streams: Vec<(Kind, usize, Vec<u8>)>,
    known: FxHashMap<(Kind, Vec<u8>), usize>,
}

impl Streams {
    pub(in crate::export::gltf) fn new(precision: Precision) -> Self {
        Self { buffer: Buffer::default(), precision, streams: Vec::new(), known: FxHashMap::default() }
    }

    fn add<T: Pod>(
        &mut self,
        name: &'static str,
        usage: Usage,
        filter: Option<&'static str>,
        data: &[T],
        like: Accessor,
    ) -> usize {
        let (kind, bytes) = (Kind { name, usage, stride: size_of_val(data) / like.count, filter }, cast_slice(data));
        *self.known.entry((kind, bytes.to_vec())).or_insert_with(|| {
            let stream = self.streams.iter().position(|it| it.0 == kind).unwrap_or_else(|| {
                push(&mut self.streams, (kind, push(&mut self.buffer.views, View::of(usage)), Vec::new()))
            });
            let (_, view, all) = &mut self.streams[stream];
            let byte_offset = Some(all.len()).filter(|&offset| offset > 0);
            all.extend_from_slice(bytes);
            push(&mut self.buffer.accessors, Accessor { buffer_view: Some(*view), byte_offset, ..like })
        })
    }

    fn plain<T: Component>(&mut self, name: &'static str, usage: Usage, numbers: &[T], width: usize) -> usize {
        self.add(name, usage, None, numbers, describe::<T>(numbers.len() / width, width))
    }

    fn fractions<T: Component>(&mut self, name: &'static str, numbers: &[T]) -> usize {
        self.add(name, Usage::Vertices, None, numbers, describe::<T>(numbers.len() / 4, 4).normalized())
    }

    fn fixed(&mut self, name: &'static str, usage: Usage, numbers: &[f32], width: usize, exponent: i32) -> usize {
        let words: Vec<_> = numbers.iter().map(|&number| fixed(number, exponent)).collect();
        self.add(name, usage, Some("EXPONENTIAL"), &words, describe::<f32>(words.len() / width, width))
    }

    fn points(&mut self, name: &'static str, points: &[Vec3], exponent: i32) -> usize {
        let accessor = self.fixed(name, Usage::Vertices, cast_slice(points), 3, exponent);
        let rounded = Rounding::Fixed(exponent).applied_to(cast_slice(points));
        self.buffer.set_bounds(accessor, cast_slice(&rounded).iter().copied());
        accessor
    }

    fn directions(&mut self, name: &'static str, directions: Vec<[f32; 4]>, width: usize) -> usize {
        let encoded = meshopt::encode_filter_oct::<i8>(&directions, NORMAL_BITS);
        self.add(name, Usage::Vertices, Some("OCTAHEDRAL"), &encoded, describe::<i8>(encoded.len(), width).normalized())
    }

    fn of_mesh(&self, mesh: usize) -> MeshPrecision {
        self.precision.meshes[mesh]
    }
}

impl Store for Streams {
    fn attribute(&mut self, mesh: usize, attribute: Attribute) -> usize {
        match attribute {
            Attribute::Positions(points) => self.points("positions", points, self.of_mesh(mesh).positions),
            Attribute::Normals(all) => {
                self.directions("normals", all.iter().map(|it| it.extend(0.0).into()).collect(), 3)
            }
            Attribute::Tangents(all) => self.directions("tangents", all.iter().map(Vec4::to_array).collect(), 4),
            Attribute::Uvs(uvs) => {
                self.fixed("uvs", Usage::Vertices, cast_slice::<Vec2, _>(uvs), 2, self.of_mesh(mesh).uvs)
            }
            Attribute::Colors(colors) => {
                let bytes = cast_slice::<Vec4, f32>(colors).iter().map(|it| (it * 255.0).round() as u8);
                self.fractions("colors", &Vec::from_iter(bytes))
            }
        }
    }

    fn joints(&mut self, joints: &[u16]) -> usize {
        match joints.iter().map(|&joint| u8::try_from(joint)).collect::<Result<Vec<_>, _>>() {
            Ok(bytes) => self.plain("joints", Usage::Vertices, &bytes, 4),
            Err(_) => self.plain("joints", Usage::Vertices, joints, 4),
        }
    }

    fn weights(&mut self, mesh: usize, rows: &[&[Influence]], set: usize) -> usize {
        let whole = |total: u32| {
            let four =
                move |row: &&[Influence]| whole_weights(row, total).into_iter().skip(4 * set).chain([0; 4]).take(4);
            rows.iter().flat_map(four)
        };
        match self.of_mesh(mesh).weights {
            WeightSize::Byte => self.fractions("weights", &Vec::from_iter(whole(u8::MAX.into()).map(|it| it as u8))),
            WeightSize::Short => self.fractions("weights", &Vec::from_iter(whole(u16::MAX.into()).map(|it| it as u16))),
            WeightSize::Float => self.buffer.weights(mesh, rows, set),
        }
    }

    fn indices(&mut self, indices: &[u32], vertex_count: usize, are_triangles: bool) -> usize {
        match (are_triangles, vertex_count <= usize::from(u16::MAX)) {
            (false, _) => self.buffer.indices(indices, vertex_count, false),
            (true, false) => self.plain("triangles", Usage::Indices, indices, 1),
            (true, true) => {
                self.plain("triangles", Usage::Indices, &Vec::from_iter(indices.iter().map(|&it| it as u16)), 1)
            }
        }
    }

    fn deltas(&mut self, mesh: usize, count: usize, vertices: &[u32], deltas: &[Vec3], are_positions: bool) -> usize {
        if deltas.len() * SPARSE_RATIO < count && count > SPARSE_RATIO * SPARSE_RATIO {
            return self.buffer.deltas(mesh, count, vertices, deltas, are_positions);
        }
        let dense = dense(count, vertices, deltas);
        if are_positions {
            self.points("deltas", &dense, self.of_mesh(mesh).morphs)
        } else {
            self.fixed("normal deltas", Usage::Vertices, cast_slice(&dense), 3, NORMAL_DELTA_EXPONENT)
        }
    }

    fn matrices(&mut self, numbers: &[f32]) -> usize {
        self.plain("matrices", Usage::Other, numbers, 16)
    }

    fn times(&mut self, times: &[f32]) -> usize {
        let accessor = self.plain("times", Usage::Keys, times, 1);
        self.buffer.set_span(accessor, times);
        accessor
    }

    fn keys(&mut self, clip: usize, track: &Track, width: usize) -> usize {
        match self.precision.tracks[clip].get(&(track.node, track.property)).unwrap_or(&Rounding::Exact) {
            Rounding::Exact => self.plain("keys", Usage::Keys, &track.values, width),
            &Rounding::Fixed(exponent) => self.fixed("keys", Usage::Keys, &track.values, width, exponent),
            &Rounding::Quaternion(bits) => {
                let keys = meshopt::encode_filter_quat(cast_slice(&track.values), bits);
                self.add("keys", Usage::Keys, Some("QUATERNION"), &keys, describe::<i16>(keys.len(), 4).normalized())
            }
        }
    }

    fn finish(self: Box<Self>) -> Result<Buffer> {
        let Self { mut buffer, streams, .. } = *self;
        for (kind, view, bytes) in streams {
            let encoded = encode(kind, &bytes)
                .map_err(|cause| Error::new("cannot-write", format!("cannot compress: {cause}")))?;
            let mode = if kind.usage == Usage::Indices { "TRIANGLES" } else { "ATTRIBUTES" };
            let mut stream = json!({
                "buffer": 0, "byteLength": encoded.len(),
                "byteStride": kind.stride, "count": bytes.len() / kind.stride, "mode": mode,
            });
            Some(buffer.append(&encoded))
                .into_iter()
                .filter(|&it| it > 0)
                .for_each(|it| stream["byteOffset"] = it.into());
            kind.filter.into_iter().for_each(|filter| stream["filter"] = filter.into());
            buffer.views[view] = View {
                buffer: 1,
                byte_offset: buffer.fallback_length,
                byte_length: bytes.len(),
                byte_stride: (kind.usage == Usage::Vertices).then_some(kind.stride),
                extensions: Some(json!({MESHOPT: stream})),
                ..View::of(kind.usage)
            };
            buffer.fallback_length += bytes.len().next_multiple_of(4);
            buffer.extensions.insert(MESHOPT);
            buffer.extensions.extend((kind.filter == Some("OCTAHEDRAL")).then_some("KHR_mesh_quantization"));
        }
        Ok(buffer)
    }
}

fn encode(kind: Kind, bytes: &[u8]) -> meshopt::Result<Vec<u8>> {
    fn elements<const STRIDE: usize>(bytes: &[u8]) -> meshopt::Result<Vec<u8>> {
        meshopt::encode_vertex_buffer_level(bytes.as_chunks::<STRIDE>().0, 0, Some(CODEC_VERSION))
    }
    if kind.usage == Usage::Indices {
        let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte));
        let indices: Vec<_> = bytes.chunks_exact(kind.stride).map(index).collect();
        return meshopt::encode_index_buffer(&indices, indices.iter().max().map_or(0, |&it| it as usize + 1));
    }
    match kind.stride {
        4 => elements::<4>(bytes),
        8 => elements::<8>(bytes),
        12 => elements::<12>(bytes),
        16 => elements::<16>(bytes),
        _ => elements::<64>(bytes),
    }
}
