//! The `.mesh` and `.weight` files.

use glam::{Vec2, Vec4};
use sinew_core::diagnostic::{Result, Setting};
use sinew_core::help;
use sinew_core::model::{Influence, Primitive, Topology};
use sinew_core::sort::sort_by_number;

use super::bake::SkinnedMesh;
use super::checked_count;
use crate::export::losses::Losses;

const NAME_BYTES: usize = 32;
const MAX_BONES: u16 = 128;
const MAX_INFLUENCES: usize = 4;
/// −1 as a byte.
const UNUSED: u8 = 0xff;

pub(super) fn encode(skinned: &SkinnedMesh) -> Result<[Vec<u8>; 2]> {
    let checked =
        |count, max, what, help| checked_count(count, max, what, help).map_err(|error| error.at(skinned.place()));
    checked(
        skinned.bones.len(),
        MAX_BONES,
        "bones",
        help!["try ", Setting::REMOVE_UNUSED_JOINTS, ", or write `.json` or `.ktx2`"],
    )?;
    // Only vertices that some index names are written, so they fit if the indices do.
    let index_count = 3 * skinned.mesh.triangle_count();
    let index_count = checked(index_count, u16::MAX, "indices", help!["split the mesh, or write `.json` or `.ktx2`"])?;
    let mesh_to_source = Some(skinned.source_to_mesh.inverse()).filter(|matrix| matrix.is_finite());
    let mesh_to_source = mesh_to_source.ok_or_else(|| skinned.zero_scale_error())?;

    let morph_weights = &skinned.scene.rest_pose().morph_weights[skinned.node];
    let (mut vertices, mut indices, mut weights) = (Vec::new(), Vec::new(), b"weight".to_vec());
    let mut vertex_count = 0_u16;
    for primitive in skinned.mesh.primitives.iter().filter(|primitive| primitive.topology == Topology::Triangles) {
        let mut primitive = primitive.clone().with_positions(primitive.morphed(morph_weights));
        primitive.drop_unused_vertices();
        primitive.transform(mesh_to_source);
        indices.extend(primitive.indices.iter().flat_map(|&index| (vertex_count + index as u16).to_le_bytes()));
        vertex_count += primitive.positions.len() as u16;
        for (vertex, position) in primitive.positions.iter().enumerate() {
            let color = primitive.color_sets.first().map_or(Vec4::ONE, |colors| colors[vertex]);
            let uv = primitive.uv_sets.first().map_or(Vec2::Y, |uvs| uvs[vertex]);
            let numbers = position.to_array().into_iter().chain(color.to_array()).chain([uv.x, 1.0 - uv.y]);
            vertices.extend(numbers.flat_map(f32::to_le_bytes));
            weights.extend(in_percent(primitive.influences.of(vertex)).as_flattened());
        }
    }

    let mut name = skinned.name.as_bytes()[..skinned.name.floor_char_boundary(NAME_BYTES - 1)].to_vec();
    name.resize(NAME_BYTES, 0);
    let mesh = [b"Mesh", &name[..], &vertex_count.to_le_bytes(), &index_count.to_le_bytes(), &vertices, &indices];
    Ok([mesh.concat(), weights])
}

/// The strongest bones, and their weights in whole percents that sum to 100, by the largest-remainder method.
fn in_percent(influences: &[Influence]) -> [[u8; MAX_INFLUENCES]; 2] {
    let kept = &influences[..influences.len().min(MAX_INFLUENCES)];
    let total: f32 = kept.iter().map(|influence| influence.weight).sum();
    let exact: Vec<_> = kept.iter().map(|influence| 100.0 * influence.weight / total).collect();
    let mut percents: Vec<_> = exact.iter().map(|&percent| percent as u8).collect();
    let mut by_remainder: Vec<_> = (0..kept.len()).collect();
    sort_by_number(&mut by_remainder, |&index| -f64::from(exact[index].fract()));
    let missing = 100_u8.saturating_sub(percents.iter().sum());
    by_remainder.into_iter().take(missing.into()).for_each(|slot| percents[slot] += 1);

    let mut row = [[UNUSED; MAX_INFLUENCES]; 2];
    for (slot, (influence, percent)) in kept.iter().zip(percents).filter(|&(_, percent)| percent > 0).enumerate() {
        (row[0][slot], row[1][slot]) = (influence.joint as u8, percent);
    }
    row
}

pub(super) fn note_losses(skinned_meshes: &[SkinnedMesh], losses: &mut Losses) {
    let with = |test: fn(&Primitive) -> bool| {
        skinned_meshes
            .iter()
            .filter(move |skinned| skinned.mesh.primitives.iter().any(test))
            .map(|skinned| &skinned.name)
    };
    let over_limit = with(|primitive| {
        (0..primitive.positions.len()).any(|vertex| primitive.influences.of(vertex).len() > MAX_INFLUENCES)
    });
    losses.note("baked-influences-dropped", "vertices keep only their four strongest bones", over_limit);
    let not_triangles = with(|primitive| primitive.topology != Topology::Triangles);
    losses.note("baked-mesh-dropped", "lines and points are left out", not_triangles);
    let shaded =
        with(|it| !it.normals.is_empty() || it.material.is_some() || it.uv_sets.len().max(it.color_sets.len()) > 1);
    let what = "a `.mesh` has no normals or materials, and one set of colours and of UVs";
    losses.note("baked-attributes-dropped", what, shaded);
    let long = skinned_meshes.iter().map(|skinned| &skinned.name).filter(|name| name.len() >= NAME_BYTES);
    losses.note("baked-name-changed", "the name in a `.mesh` is cut to 31 bytes", long);
}
