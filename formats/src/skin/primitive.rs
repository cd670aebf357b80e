use std::borrow::Cow;

use glam::{Affine3A, Vec3, Vec4};

use super::SkinData;
use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// How a stream stores each number. All are little-endian, and GPUs read them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Format {
    Float32,
    /// 0 to 65535 stand for 0 to 1.
    Unorm16,
    /// −32767 to 32767 stand for −1 to 1.
    Snorm16,
    Uint8,
    Uint16,
    Uint32,
}

impl Format {
    const ALL: &[Self] = &[Self::Float32, Self::Unorm16, Self::Snorm16, Self::Uint8, Self::Uint16, Self::Uint32];

    /// The size of one number.
    pub fn bytes(self) -> usize {
        [4, 2, 2, 1, 2, 4][self as usize]
    }
}

/// An array with up to four numbers in each element.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream<'a> {
    format: Format,
    components: usize,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Stream<'a> {
    /// Stores the first `components` numbers of each element, as near as the format allows.
    ///
    /// # Panics
    /// Unless `components` is 1 to 4.
    pub fn new(format: Format, components: usize, elements: impl IntoIterator<Item = [f64; 4]>) -> Self {
        assert!((1..=4).contains(&components), "an element has one to four numbers");
        let mut bytes = Vec::new();
        for number in elements.into_iter().flat_map(|element| element.into_iter().take(components)) {
            match format {
                Format::Float32 => bytes.extend((number as f32).to_le_bytes()),
                Format::Unorm16 => bytes.extend(((number * 65535.0 + 0.5) as u16).to_le_bytes()),
                Format::Snorm16 => bytes.extend(((number * 32767.0 + 0.5_f64.copysign(number)) as i16).to_le_bytes()),
                Format::Uint8 => bytes.push(number as u8),
                Format::Uint16 => bytes.extend((number as u16).to_le_bytes()),
                Format::Uint32 => bytes.extend((number as u32).to_le_bytes()),
            }
        }
        Self { format, components, bytes: bytes.into() }
    }

    /// How each number is stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The numbers in each element.
    pub fn components(&self) -> usize {
        self.components
    }

    /// The elements, with no gaps. They start at a multiple of four bytes into the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.bytes.len() / (self.components * self.format.bytes())
    }

    /// One element, with 0 for the numbers that it lacks.
    ///
    /// # Panics
    /// If there is no such element.
    pub fn get(&self, element: usize) -> Vec4 {
        let size = self.components * self.format.bytes();
        let mut value = Vec4::ZERO;
        for (out, bytes) in
            value.as_mut().iter_mut().zip(self.bytes[element * size..][..size].chunks(self.format.bytes()))
        {
            let bits = little_endian(bytes);
            *out = match self.format {
                Format::Float32 => f32::from_bits(bits),
                Format::Unorm16 => bits as f32 / 65535.0,
                Format::Snorm16 => (f32::from(bits as i16) / 32767.0).max(-1.0),
                Format::Uint8 | Format::Uint16 | Format::Uint32 => bits as f32,
            };
        }
        value
    }

    /// Every element.
    pub fn elements(&self) -> impl Iterator<Item = Vec4> {
        (0..self.count()).map(|element| self.get(element))
    }

    /// Every number of a stream of indices.
    pub fn integers(&self) -> impl Iterator<Item = u32> {
        self.bytes.chunks_exact(self.format.bytes()).map(little_endian)
    }

    fn indexes(&self, components: usize, count: usize) -> bool {
        let whole = matches!(self.format, Format::Uint8 | Format::Uint16 | Format::Uint32);
        whole && self.components == components && self.integers().all(|index| (index as usize) < count)
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let (format, components, bytes) = (reader.choice(Format::ALL)?, usize::from(reader.u8()?), reader.buffer()?);
        let whole = (1..=4).contains(&components) && bytes.len().is_multiple_of(components * format.bytes());
        require(whole, "a stream does not hold whole elements")?;
        let finite =
            format != Format::Float32 || bytes.as_chunks().0.iter().all(|&n| f32::from_le_bytes(n).is_finite());
        require(finite, "a number is not finite").map(|()| Self { format, components, bytes: bytes.into() })
    }

    fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        out.raw(&[self.format as u8, self.components as u8]).buffer(&self.bytes)
    }
}

impl Default for Stream<'_> {
    fn default() -> Self {
        Self::new(Format::Uint16, 1, [])
    }
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

/// What a vertex stream holds. Where a primitive has several of one kind, they are its sets, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attribute {
    /// To be multiplied by [`Primitive::position_scale`], and added to its `position_offset`.
    Position,
    /// A unit direction.
    Normal,
    /// A unit direction, and the bitangent's sign.
    Tangent,
    /// Texture coordinates, from the picture's top left.
    Uv,
    /// Linear RGBA.
    Color,
    /// Four numbers of bindings, strongest first.
    Joints,
    /// Their weights. Over all sets, a vertex's sum to 1.
    Weights,
}

impl Attribute {
    const ALL: &[Self] =
        &[Self::Position, Self::Normal, Self::Tangent, Self::Uv, Self::Color, Self::Joints, Self::Weights];

    fn read<'a>(reader: &mut Reader<'a>) -> Result<(Self, Stream<'a>)> {
        Ok((reader.choice(Self::ALL)?, Stream::read(reader)?))
    }

    fn write<'w>(out: &'w mut Writer, (attribute, stream): &(Self, Stream)) -> &'w mut Writer {
        stream.write(out.u8(*attribute as u8))
    }
}

/// How a primitive's indices are grouped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Topology {
    /// Counter-clockwise from the front.
    #[default]
    Triangles,
    Lines,
    Points,
}

/// How far one morph target moves the vertices that it touches.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphDeltas<'a> {
    /// The vertices that move, in increasing order.
    pub vertices: Stream<'a>,
    /// What is added to their attributes at weight 1. Positions are in the mesh's space.
    pub streams: Vec<(Attribute, Stream<'a>)>,
}

/// Vertices and the faces between them, with one material.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Primitive<'a> {
    /// How `indices` are grouped.
    pub topology: Topology,
    /// One of [`SkinData::materials`].
    pub material: Option<usize>,
    /// With `position_offset`, takes stored positions to the mesh's space.
    pub position_scale: Vec3,
    /// Added after scaling.
    pub position_offset: Vec3,
    /// Vertex numbers.
    pub indices: Stream<'a>,
    /// Each has an element per vertex. The positions come first.
    pub streams: Vec<(Attribute, Stream<'a>)>,
    /// One per entry of [`SkinData::morphs`].
    pub morph_deltas: Vec<MorphDeltas<'a>>,
}

impl<'a> Primitive<'a> {
    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.streams.first().map_or(0, |(_, stream)| stream.count())
    }

    /// The streams of one kind.
    pub fn sets(&self, wanted: Attribute) -> impl Iterator<Item = &Stream<'a>> {
        self.streams.iter().filter(move |(attribute, _)| *attribute == wanted).map(|(_, stream)| stream)
    }

    /// The vertices in the mesh's space.
    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        let stored = self.sets(Attribute::Position).take(1).flat_map(Stream::elements);
        stored.map(|position| position.truncate() * self.position_scale + self.position_offset)
    }

    /// The binding and the weight of each joint that pulls on a vertex; none in a rigid mesh.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let sets = self.sets(Attribute::Joints).zip(self.sets(Attribute::Weights));
        sets.flat_map(move |(joints, weights)| {
            joints.get(vertex).to_array().map(|joint| joint as usize).into_iter().zip(weights.get(vertex).to_array())
        })
        .filter(|&(_, weight)| weight > 0.0)
    }

    /// Morphs and skins the vertices by linear blend, as a vertex shader would. It is plain, not fast.
    ///
    /// # Panics
    /// If `mesh_to_model` is shorter than the skin's bindings, or `out` than the vertices.
    pub fn pose_vertices(
        &self,
        morph_weights: impl IntoIterator<Item = f32>,
        mesh_to_model: &[Affine3A],
        out: &mut [Vec3],
    ) {
        let out = &mut out[..self.vertex_count()];
        out.iter_mut().zip(self.positions()).for_each(|(out, position)| *out = position);
        for (deltas, weight) in self.morph_deltas.iter().zip(morph_weights).filter(|&(_, weight)| weight != 0.0) {
            for (_, stream) in deltas.streams.iter().filter(|(attribute, _)| *attribute == Attribute::Position) {
                let moved = deltas.vertices.integers().zip(stream.elements());
                moved.for_each(|(vertex, delta)| out[vertex as usize] += delta.truncate() * weight);
            }
        }
        for (vertex, position) in out.iter_mut().enumerate() {
            let pulls = self
                .influences(vertex)
                .map(|(joint, weight)| mesh_to_model[joint].transform_point3(*position) * weight);
            *position = pulls.reduce(|a, b| a + b).unwrap_or_else(|| mesh_to_model[0].transform_point3(*position));
        }
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self {
            topology: reader.choice(&[Topology::Triangles, Topology::Lines, Topology::Points])?,
            material: reader.index()?,
            position_scale: reader.vec3()?,
            position_offset: reader.vec3()?,
            indices: Stream::read(reader)?,
            streams: reader.list(Attribute::read)?,
            morph_deltas: reader.list(|reader| {
                Ok(MorphDeltas { vertices: Stream::read(reader)?, streams: reader.list(Attribute::read)? })
            })?,
        })
    }

    pub(super) fn write<'w>(out: &'w mut Writer, it: &Self) -> &'w mut Writer {
        out.u8(it.topology as u8)
            .index(it.material)
            .floats(it.position_scale.as_ref())
            .floats(it.position_offset.as_ref());
        it.indices.write(out).list(&it.streams, Attribute::write);
        out.list(&it.morph_deltas, |out, deltas| deltas.vertices.write(out).list(&deltas.streams, Attribute::write))
    }

    pub(super) fn check(&self, skin: &SkinData) -> Result<()> {
        let vertices = self.vertex_count();
        let all_have =
            |streams: &[(Attribute, Stream)], count| streams.iter().all(|(_, stream)| stream.count() == count);
        require(matches!(self.streams.first(), Some((Attribute::Position, _))), "a primitive has no positions")?;
        require(all_have(&self.streams, vertices), "vertex streams differ in length")?;
        require(self.indices.indexes(1, vertices), "a face names a vertex that does not exist")?;
        require(
            self.indices.count().is_multiple_of(3 - self.topology as usize),
            "the indices do not make whole faces",
        )?;
        require(self.material.is_none_or(|material| material < skin.materials.len()), "a material does not exist")?;

        let sets = self.sets(Attribute::Joints).count();
        let paired = sets == self.sets(Attribute::Weights).count() && (sets == 0) == skin.is_rigid;
        require(paired && (1..=1 << 16).contains(&skin.bindings.len()), "the weights do not fit the bindings")?;
        let bound = self.sets(Attribute::Joints).all(|joints| joints.indexes(4, skin.bindings.len()));
        require(bound, "a vertex names a binding that does not exist")?;

        require(self.morph_deltas.len() == skin.morphs.len(), "primitives differ in their morph targets")?;
        let fits = |it: &MorphDeltas| it.vertices.indexes(1, vertices) && all_have(&it.streams, it.vertices.count());
        require(self.morph_deltas.iter().all(fits), "a morph target's vertices are not valid")
    }
}
