use glam::{Affine3A, Vec3};

use super::{SkinData, Stream};
use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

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
    /// Texture coordinates, from the image's top left.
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

    fn read_all<'a>(reader: &mut Reader<'a>, inflatable: &mut usize) -> Result<Vec<(Self, Stream<'a>)>> {
        reader.list(|reader| Ok((reader.choice(Self::ALL)?, Stream::read(reader, inflatable)?)))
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

/// A level of detail: fewer triangles over a primitive's vertices.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Lod<'a> {
    /// About how far it deviates from the full surface, in metres at the character's size at rest.
    pub error: f32,
    /// Vertex numbers.
    pub indices: Stream<'a>,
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
    /// Ever coarser stand-ins for `indices`.
    pub lods: Vec<Lod<'a>>,
    /// Each has an element per vertex. The positions come first.
    pub streams: Vec<(Attribute, Stream<'a>)>,
    /// One per entry of [`SkinData::morphs`].
    pub morph_deltas: Vec<MorphDeltas<'a>>,
}

impl<'a> Primitive<'a> {
    /// The number of vertices.
    #[inline]
    pub fn vertex_count(&self) -> usize {
        self.streams.first().map_or(0, |(_, stream)| stream.count())
    }

    /// The number of triangles at full detail; 0 for lines and points.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles { self.indices.count() / 3 } else { 0 }
    }

    /// The streams of one kind.
    #[inline]
    pub fn sets(&self, wanted: Attribute) -> impl Iterator<Item = &Stream<'a>> {
        self.streams.iter().filter(move |(attribute, _)| *attribute == wanted).map(|(_, stream)| stream)
    }

    /// The vertices in the mesh's space.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        let stored = self.sets(Attribute::Position).take(1).flat_map(Stream::elements);
        stored.map(|position| position.truncate() * self.position_scale + self.position_offset)
    }

    /// The binding and the weight of each joint that influences a vertex; none in a rigid mesh.
    #[inline]
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let sets = self.sets(Attribute::Joints).zip(self.sets(Attribute::Weights));
        sets.flat_map(move |(joints, weights)| {
            joints.get(vertex).to_array().map(|joint| joint as usize).into_iter().zip(weights.get(vertex).to_array())
        })
        .filter(|&(_, weight)| weight > 0.0)
    }

    /// Morphs and skins the vertices by linear blend, as a vertex shader would. It is the plain reference for
    /// [`Skinner`](super::Skinner).
    ///
    /// # Panics
    /// If `mesh_to_model` is shorter than the skin's bindings, or `out` than the vertices.
    #[doc(hidden)]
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
            let influences = self
                .influences(vertex)
                .map(|(joint, weight)| mesh_to_model[joint].transform_point3(*position) * weight);
            *position = influences.reduce(|a, b| a + b).unwrap_or_else(|| mesh_to_model[0].transform_point3(*position));
        }
    }

    pub(super) fn all_streams(&self) -> impl Iterator<Item = &Stream<'a>> {
        let attributes = self.streams.iter().chain(self.morph_deltas.iter().flat_map(|deltas| &deltas.streams));
        let indices = self.lods.iter().map(|lod| &lod.indices).chain(self.morph_deltas.iter().map(|it| &it.vertices));
        attributes.map(|(_, stream)| stream).chain(indices).chain([&self.indices])
    }

    /// Has every stream compressed when it is written.
    #[cfg(feature = "compressed-skins")]
    #[doc(hidden)]
    pub fn compress(&mut self) {
        self.indices.compress();
        self.lods.iter_mut().for_each(|lod| lod.indices.compress());
        self.morph_deltas.iter_mut().for_each(|deltas| deltas.vertices.compress());
        let attributes = self.streams.iter_mut().chain(self.morph_deltas.iter_mut().flat_map(|it| &mut it.streams));
        attributes.for_each(|(_, stream)| stream.compress());
    }

    /// `inflatable` is how many bytes compressed streams may still come to.
    pub(super) fn read(reader: &mut Reader<'a>, inflatable: &mut usize) -> Result<Self> {
        Ok(Self {
            topology: reader.choice(&[Topology::Triangles, Topology::Lines, Topology::Points])?,
            material: reader.index()?,
            position_scale: reader.vec3()?,
            position_offset: reader.vec3()?,
            indices: Stream::read(reader, inflatable)?,
            lods: reader.list(|reader| Ok(Lod { error: reader.f32()?, indices: Stream::read(reader, inflatable)? }))?,
            streams: Attribute::read_all(reader, inflatable)?,
            morph_deltas: reader.list(|reader| {
                Ok(MorphDeltas {
                    vertices: Stream::read(reader, inflatable)?,
                    streams: Attribute::read_all(reader, inflatable)?,
                })
            })?,
        })
    }

    pub(super) fn write<'w>(out: &'w mut Writer, it: &Self) -> &'w mut Writer {
        out.u8(it.topology as u8)
            .index(it.material)
            .floats(it.position_scale.as_ref())
            .floats(it.position_offset.as_ref());
        it.indices.write(out).list(&it.lods, |out, lod| lod.indices.write(out.floats(&[lod.error])));
        out.list(&it.streams, Attribute::write);
        out.list(&it.morph_deltas, |out, deltas| deltas.vertices.write(out).list(&deltas.streams, Attribute::write))
    }

    pub(super) fn check(&self, skin: &SkinData) -> Result<()> {
        let vertices = self.vertex_count();
        let all_have =
            |streams: &[(Attribute, Stream)], count| streams.iter().all(|(_, stream)| stream.count() == count);
        require(matches!(self.streams.first(), Some((Attribute::Position, _))), "a primitive has no positions")?;
        require(all_have(&self.streams, vertices), "vertex streams differ in length")?;
        for indices in [&self.indices].into_iter().chain(self.lods.iter().map(|lod| &lod.indices)) {
            require(indices.indexes(1, vertices), "a face names a vertex that does not exist")?;
            require(indices.count().is_multiple_of(3 - self.topology as usize), "the indices do not make whole faces")?;
        }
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
