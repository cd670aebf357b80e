//! Adds up what a document would decode to, before any of it is decoded.
//!
//! Any number of primitives and channels may share one accessor, so a small file can stand for a huge scene.

use sinew_core::diagnostic::Result;
use sinew_core::model::MorphDeltas;
use sinew_core::sort::sort_indices;

use super::buffers::LoadedDocument;
use super::{accessor, draco, mesh};
use crate::import::limits::LimitKind;

pub(super) fn check(data: &LoadedDocument, with_clips: bool) -> Result<()> {
    let (document, budget) = (data.document, data.budget);
    budget.check(LimitKind::Nodes, document.nodes.len() as u64)?;
    let (mut numbers, mut morph_numbers) = (0usize, 0usize);
    let mut uses = |index: usize| {
        let (count, width) = size_of_accessor(data, index);
        numbers = numbers.saturating_add(count.saturating_mul(width));
        count
    };
    let primitives = document.meshes.iter().flat_map(|mesh| {
        let earlier = [None].into_iter().chain(mesh.primitives.iter().map(Some));
        mesh.primitives.iter().zip(earlier)
    });
    for (primitive, earlier) in primitives {
        // Per morph target, the most vertices that it can move, and its number of attributes.
        let targets = primitive.targets.iter().map(|target| {
            let accessors = target.values().filter_map(|&index| usize::try_from(index).ok());
            let rows = accessors.clone().map(|index| stored_rows(data, index));
            (rows.max().unwrap_or(0), accessors.count())
        });
        // Those vertices are decoded already, and it copies the ones that it uses.
        if let Some(indices) =
            primitive.indices.filter(|_| earlier.is_some_and(|it| mesh::has_same_vertices(it, primitive)))
        {
            let vertices = primitive.attributes.values().map(|&index| size_of_accessor(data, index).0).max();
            let copied = uses(indices).min(vertices.unwrap_or(0));
            budget.spend(LimitKind::Vertices, copied)?;
            let own = copied.saturating_mul(primitive.attributes.len());
            let vectors = targets.map(|(rows, _)| rows.min(copied)).fold(own, usize::saturating_add);
            budget.spend(LimitKind::InflatedBytes, vectors.saturating_mul(size_of::<[f32; 3]>()))?;
            continue;
        }
        let offsets = targets.map(|(rows, attributes)| rows.saturating_mul(3 * attributes));
        morph_numbers = offsets.fold(morph_numbers, usize::saturating_add);
        // The Draco decoder keeps to the limits itself.
        if !draco::will_decode(primitive) {
            primitive.indices.into_iter().for_each(|index| _ = uses(index));
            let vertices = primitive.attributes.values().map(|&index| uses(index)).max();
            budget.spend(LimitKind::Vertices, vertices.unwrap_or(0))?;
        }
    }
    document.skins.iter().filter_map(|skin| skin.inverse_bind_matrices).for_each(|index| _ = uses(index));
    for animation in document.animations.iter().filter(|_| with_clips) {
        let mut inputs: Vec<_> = animation.samplers.iter().map(|sampler| sampler.input).collect();
        sort_indices(&mut inputs);
        inputs.dedup();
        inputs.into_iter().for_each(|index| _ = uses(index));
        for sampler in animation.channels.iter().filter_map(|channel| animation.samplers.get(channel.sampler)) {
            uses(sampler.output);
            budget.spend(LimitKind::Keys, size_of_accessor(data, sampler.input).0)?;
        }
    }
    let image_sizes = document.images.iter().filter_map(|image| Some(data.view(image.buffer_view?).ok()?.len()));
    let bytes =
        image_sizes.fold(numbers.saturating_add(morph_numbers).saturating_mul(size_of::<f32>()), usize::saturating_add);
    budget.spend(LimitKind::InflatedBytes, bytes.saturating_sub(data.total_bytes()))?;
    // Every primitive gets as many morph targets as the one that has most.
    document.meshes.iter().try_for_each(|mesh| {
        let targets = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
        budget.spend(LimitKind::InflatedBytes, mesh.primitives.len().saturating_mul(targets * size_of::<MorphDeltas>()))
    })
}

/// The count and the width. One that claims more than it can hold counts for nothing: reading it will say so.
fn size_of_accessor(data: &LoadedDocument, index: usize) -> (usize, usize) {
    let Ok(found) = data.accessor(index) else { return (0, 0) };
    let max_count = match found.buffer_view {
        Some(view) => data.view(view).map_or(0, <[u8]>::len),
        None => accessor::max_count_without_view(data),
    };
    if found.count <= max_count { (found.count, found.width().unwrap_or(0)) } else { (0, 0) }
}

/// The elements of a morph target's accessor that are decoded. One with no view is zero but for its sparse rows.
fn stored_rows(data: &LoadedDocument, index: usize) -> usize {
    match data.accessor(index) {
        Ok(found) if found.buffer_view.is_none() => {
            let is_backed = |count: &usize| *count <= data.total_bytes();
            found.sparse.as_ref().map(|sparse| sparse.count).filter(is_backed).unwrap_or(0)
        }
        _ => size_of_accessor(data, index).0,
    }
}
