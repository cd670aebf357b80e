//! Levels of detail: fewer triangles over the same vertices.

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex};
use rustc_hash::FxHashMap;
use sinew_core::model::Primitive;

/// A level that keeps more than this fraction of the triangles before it is not worth storing.
const MAX_KEPT_FRACTION: f64 = 0.9;
/// As a fraction of the primitive's size. A level that deviates more would spoil the silhouette.
const MAX_ERROR: f32 = 0.05;
/// The cost of a change of normal, as a fraction of the primitive's size. It is small, so that shape comes first.
const NORMAL_WEIGHT: f32 = 0.02;
/// The cost per unit of change in a vertex's weighted mean joint position. It keeps the edge loops at elbows and knees.
const JOINT_WEIGHT: f32 = 0.5;

/// Up to `levels` lists of indices, each with half the triangles of the last, and each one's error in the mesh's
/// space. `joints` are the positions of the skin's joints in that space.
pub(crate) fn simplified(primitive: &Primitive, joints: &[Vec3], levels: u8) -> Vec<(Vec<u32>, f32)> {
    if levels == 0 || primitive.triangles().is_empty() {
        return Vec::new();
    }
    let positions: &[[f32; 3]] = bytemuck::cast_slice(&primitive.positions);
    let size = meshopt::simplify_scale_decoder(positions).max(f32::MIN_POSITIVE);
    let attributes = (0..positions.len()).map(|vertex| {
        let influences = if joints.is_empty() { &[] } else { primitive.influences.of(vertex) };
        let joint: Vec3 = influences.iter().map(|influence| joints[influence.joint as usize] * influence.weight).sum();
        let normal = primitive.normals.get(vertex).copied().unwrap_or_default();
        [normal, if (joint / size).is_finite() { joint / size } else { Vec3::ZERO }]
    });
    let (attributes, seams): (Vec<_>, _) = (attributes.collect(), seams(primitive));
    let mut found = Vec::<(Vec<u32>, f32)>::new();
    for level in 1..=levels {
        let (before, min_error) = found.last().map_or((primitive.indices.len(), 0.0), |it| (it.0.len(), it.1));
        let mut error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks_decoder(
            &primitive.indices,
            positions,
            bytemuck::cast_slice(&attributes),
            [[NORMAL_WEIGHT; 3], [JOINT_WEIGHT; 3]].as_flattened(),
            size_of::<[Vec3; 2]>(),
            &seams,
            3 * (primitive.triangles().len() >> level),
            MAX_ERROR,
            // Borders meet other primitives and parts, which may be drawn at another level.
            SimplifyOptions::LockBorder | SimplifyOptions::Permissive | SimplifyOptions::RegularizeLight,
            Some(&mut error),
        );
        if indices.is_empty() || indices.len() as f64 > MAX_KEPT_FRACTION * before as f64 {
            break;
        }
        found.push((meshopt::optimize_vertex_cache(&indices, positions.len()), (error * size).max(min_error)));
    }
    found
}

/// Hard edges may be smoothed over, but seams in the texture or the colours may not.
fn seams(primitive: &Primitive) -> Vec<SimplifyVertex> {
    let mut first_at = FxHashMap::default();
    let flags = primitive.positions.iter().enumerate().map(|(vertex, position)| {
        let first = *first_at.entry(position.to_array().map(f32::to_bits)).or_insert(vertex);
        let differs = |uvs: &Vec<Vec2>| uvs[vertex] != uvs[first];
        let is_seam =
            primitive.uv_sets.iter().any(differs) || primitive.color_sets.iter().any(|it| it[vertex] != it[first]);
        if is_seam { SimplifyVertex::Protect } else { SimplifyVertex::None }
    });
    flags.collect()
}
