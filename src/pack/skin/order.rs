//! The order in which a skin stores its triangles, and the covers that count them.

use std::ops::Range;

use sinew_core::model::{AlphaMode, Cover, Mesh, Primitive, Scene};
use sinew_formats::skin as native;

/// A primitive's indices in the order for the vertex cache. Blended triangles stay as the artist sorted them.
pub(super) fn cache_ordered(scene: &Scene, primitive: &Primitive) -> Vec<u32> {
    let is_blended = primitive.material.is_some_and(|it| scene.materials[it].alpha_mode == AlphaMode::Blend);
    if is_blended || primitive.triangles().is_empty() {
        return primitive.indices.clone();
    }
    super::optimise::vertex_cache_order(primitive)
}

/// The checksum by which covers identify a skin's triangles, given the ordered indices of each primitive.
pub(super) fn triangles_id(ordered: &[Vec<u32>]) -> u32 {
    let bytes: Vec<_> = ordered.iter().flatten().flat_map(|index| index.to_le_bytes()).collect();
    let mut sum = flate2::Crc::new();
    sum.update(&bytes);
    sum.sum()
}

/// Some triangles of a mesh, numbered as its skin stores them. `ordered` has the indices of each of its primitives.
pub(super) fn packed_runs(mesh: &Mesh, ordered: &[Vec<u32>], triangles: &[u32]) -> Vec<Range<u32>> {
    let mut new_indices = Vec::new();
    for (primitive, ordered) in mesh.primitives.iter().zip(ordered).filter(|(it, _)| !it.triangles().is_empty()) {
        let first = new_indices.len();
        new_indices.resize(first + primitive.triangles().len(), 0);
        // Both lists hold the same triangles, so sorting them pairs them up.
        for (old, new) in sorted_order(primitive.triangles()).into_iter().zip(sorted_order(ordered.as_chunks().0)) {
            new_indices[first + old] = first + new;
        }
    }
    runs(triangles.iter().map(|&triangle| new_indices[triangle as usize]).collect())
}

/// A cover on the skin of `mesh`, which is called `name`.
pub(super) fn packed_cover<'a>(scene: &Scene, cover: &Cover, name: &'a str, mesh: &Mesh) -> native::Cover<'a> {
    let ordered: Vec<_> = mesh.primitives.iter().map(|primitive| cache_ordered(scene, primitive)).collect();
    let mut packed = native::Cover::default();
    (packed.skin, packed.triangles_id) = (name, triangles_id(&ordered));
    packed.triangles = packed_runs(mesh, &ordered, &cover.triangles);
    packed
}

fn sorted_order(triangles: &[[u32; 3]]) -> Vec<usize> {
    let mut order: Vec<_> = (0..triangles.len()).collect();
    order.sort_by_key(|&triangle| triangles[triangle]);
    order
}

fn runs(mut numbers: Vec<usize>) -> Vec<Range<u32>> {
    numbers.sort_unstable();
    numbers.chunk_by(|a, b| a + 1 == *b).map(|run| run[0] as u32..(run[0] + run.len()) as u32).collect()
}
