//! Quantises vertices and indices into buffers that a GPU reads.

use glam::{DVec3, Vec3, Vec4};
use sinew_core::model::{Influences, MorphDeltas, Primitive, Topology};
use sinew_formats::skin::{self as native, Attribute, Format, Stream};
use sinew_rig::measure::union;

use crate::layout::MeshInstance;

/// The values of a compressed direction's component on either side of 0. It divides 32767, so the stream has a common factor.
const DIRECTION_LEVELS: f32 = 151.0;

/// The box that 16-bit positions divide. All primitives of a mesh share it, so that their seams stay closed.
#[derive(Clone, Copy)]
pub(super) struct PositionGrid {
    origin: Vec3,
    size: Vec3,
}

impl PositionGrid {
    /// `None` if the mesh is too large for 16 bits to keep within `tolerance`. A grid that `is_coarse` uses all of that,
    /// and so fewer of the bits.
    pub(super) fn for_mesh(instance: &MeshInstance, tolerance: f64, is_coarse: bool) -> Option<Self> {
        let positions = instance.mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
        let [origin, far] = positions.fold(None, |bounds, &position| union(bounds, [position; 2]))?;
        let precision = origin.abs().max(far.abs()).length() * f32::EPSILON;
        // A position is rounded by at most half of a cell's diagonal.
        let (size, longest) = (far - origin, ((tolerance / instance.scale) as f32 - precision) * 2.0 * 65535.0);
        let cube = Vec3::splat(longest / 3_f32.sqrt());
        let coarse =
            [cube, size * (longest / size.length())].into_iter().find(|it| it.is_finite() && it.cmpge(size).all());
        (size.length() <= longest).then(|| Self { origin, size: coarse.filter(|_| is_coarse).unwrap_or(size) })
    }
}

pub(super) fn round_directions(primitive: &mut Primitive) {
    primitive.normals.iter_mut().for_each(|it| *it = (*it * DIRECTION_LEVELS).round() / DIRECTION_LEVELS);
    primitive.tangents.iter_mut().for_each(|it| *it = (*it * DIRECTION_LEVELS).round() / DIRECTION_LEVELS);
}

pub(super) fn quantised(
    primitive: &Primitive,
    grid: Option<PositionGrid>,
    bindings: Option<usize>,
) -> native::Primitive<'static> {
    let mut out = native::Primitive::default();
    out.topology = match primitive.topology {
        Topology::Triangles => native::Topology::Triangles,
        Topology::Lines => native::Topology::Lines,
        Topology::Points => native::Topology::Points,
    };
    out.indices = index_stream(&primitive.indices, primitive);
    (out.position_offset, out.position_scale) = grid.map_or((Vec3::ZERO, Vec3::ONE), |grid| (grid.origin, grid.size));
    let positions = grid.map_or_else(
        || exact(&primitive.positions),
        |PositionGrid { origin, size }| {
            let size = size.as_dvec3().max(DVec3::splat(f64::MIN_POSITIVE));
            let normalised =
                primitive.positions.iter().map(|position| (position.as_dvec3() - origin.as_dvec3()) / size);
            Stream::new(Format::Unorm16, 4, normalised.map(|position| position.extend(0.0).into()))
        },
    );
    out.streams = vec![
        (Attribute::Position, positions),
        (Attribute::Normal, stream(Format::Snorm16, 4, primitive.normals.iter().map(|normal| normal.extend(0.0)))),
        (Attribute::Tangent, stream(Format::Snorm16, 4, primitive.tangents.iter().copied())),
    ];
    let uv_sets =
        primitive.uv_sets.iter().map(|set| unorm_if_in_range(2, set.iter().map(|uv| uv.extend(0.0).extend(0.0))));
    out.streams.extend(uv_sets.map(|set| (Attribute::Uv, set)));
    out.streams
        .extend(primitive.color_sets.iter().map(|set| (Attribute::Color, unorm_if_in_range(4, set.iter().copied()))));
    if let Some(bindings) = bindings {
        out.streams.extend(influence_streams(&primitive.influences, bindings, grid.is_some()));
    }
    out.streams.retain(|(_, stream)| stream.count() > 0);
    out.morph_deltas = primitive.morph_deltas.iter().map(|deltas| morph_deltas(deltas, primitive)).collect();
    out
}

fn stream(format: Format, components: usize, elements: impl Iterator<Item = Vec4>) -> Stream<'static> {
    Stream::new(format, components, elements.map(|element| element.as_dvec4().into()))
}

fn exact(vectors: &[Vec3]) -> Stream<'static> {
    stream(Format::Float32, 3, vectors.iter().map(|vector| vector.extend(0.0)))
}

/// In 16 bits, unless some number lies outside 0 to 1.
fn unorm_if_in_range(components: usize, elements: impl Iterator<Item = Vec4> + Clone) -> Stream<'static> {
    let fits = elements.clone().all(|element| element.saturate() == element);
    stream(if fits { Format::Unorm16 } else { Format::Float32 }, components, elements)
}

pub(super) fn index_stream(numbers: &[u32], primitive: &Primitive) -> Stream<'static> {
    // 65535 itself restarts a strip on some GPUs.
    let format = if primitive.positions.len() <= 65535 { Format::Uint16 } else { Format::Uint32 };
    Stream::new(format, 1, numbers.iter().map(|&number| [number.into(); 4]))
}

fn influence_streams(
    influences: &Influences,
    bindings: usize,
    is_quantised: bool,
) -> Vec<(Attribute, Stream<'static>)> {
    let per_vertex = influences.per_vertex.next_multiple_of(4);
    let vertices = influences.entries.len() / influences.per_vertex;
    let (mut joints, mut weights) = (vec![0.0; per_vertex * vertices], vec![0.0; per_vertex * vertices]);
    for vertex in 0..vertices {
        let total: f64 = influences.of(vertex).iter().map(|influence| f64::from(influence.weight)).sum();
        // Rounding the running sum keeps the stored weights' total at exactly 1.
        let (mut sum, mut stored) = (0.0, 0.0);
        for (influence, entry) in influences.of(vertex).iter().zip(vertex * per_vertex..) {
            sum += f64::from(influence.weight) / total;
            let reached = if is_quantised { (sum * 65535.0).round() / 65535.0 } else { sum };
            (joints[entry], weights[entry], stored) = (influence.joint.into(), reached - stored, reached);
        }
    }
    let joint_format = if bindings <= 256 { Format::Uint8 } else { Format::Uint16 };
    let weight_format = if is_quantised { Format::Unorm16 } else { Format::Float32 };
    let set_of = |format, numbers: &[f64], set| {
        Stream::new(format, 4, numbers.as_chunks().0.iter().copied().skip(set).step_by(per_vertex / 4))
    };
    let both = |set| {
        [
            (Attribute::Joints, set_of(joint_format, &joints, set)),
            (Attribute::Weights, set_of(weight_format, &weights, set)),
        ]
    };
    (0..per_vertex / 4).flat_map(both).collect()
}

fn morph_deltas(deltas: &MorphDeltas, primitive: &Primitive) -> native::MorphDeltas<'static> {
    let mut out = native::MorphDeltas::default();
    out.vertices = index_stream(&deltas.vertices, primitive);
    let all = [
        (Attribute::Position, &deltas.positions),
        (Attribute::Normal, &deltas.normals),
        (Attribute::Tangent, &deltas.tangents),
    ];
    out.streams =
        all.into_iter().filter(|(_, it)| !it.is_empty()).map(|(attribute, it)| (attribute, exact(it))).collect();
    out
}
