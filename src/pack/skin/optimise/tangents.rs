//! MikkTSpace tangents, which is the space that normal maps are baked in.

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Result;
use sinew_core::model::{MorphDeltas, Primitive};

/// Gives a primitive that has triangles and normals its tangents. Vertices that need two are split.
pub(crate) fn generate_tangents(primitive: &mut Primitive, uv_set: usize) -> Result<()> {
    // Bakers have v pointing up the texture.
    let uvs: Vec<_> = primitive.uv_sets[uv_set].iter().map(|uv| [uv.x, 1.0 - uv.y]).collect();
    let [positions, normals] = [&primitive.positions, &primitive.normals].map(|vectors| bytemuck::cast_slice(vectors));
    let options = meshopt::TangentOptions::Compatible;
    let corners = meshopt::generate_tangents(Some(&primitive.indices), positions, normals, &uvs, options);

    let mut tangents = vec![None; positions.len()];
    let (mut copies, mut originals) = (FxHashMap::default(), Vec::new());
    for (index, corner) in primitive.indices.iter_mut().zip(corners) {
        let tangent = Vec3::from_slice(&corner).normalize_or(Vec3::X).extend(1_f32.copysign(corner[3]));
        if *tangents[*index as usize].get_or_insert(tangent) != tangent {
            *index = *copies.entry((*index, corner.map(f32::to_bits))).or_insert_with(|| {
                originals.push(*index as usize);
                tangents.push(Some(tangent));
                tangents.len() as u32 - 1
            });
        }
    }
    append_copies(primitive, &originals);
    primitive.tangents = tangents.into_iter().map(|it| it.unwrap_or(Vec4::new(1.0, 0.0, 0.0, 1.0))).collect();
    Ok(())
}

fn append_copies(primitive: &mut Primitive, originals: &[usize]) {
    let first_copy = primitive.positions.len() as u32;
    repeat(&mut primitive.positions, originals, 1);
    repeat(&mut primitive.normals, originals, 1);
    primitive.uv_sets.iter_mut().for_each(|set| repeat(set, originals, 1));
    primitive.color_sets.iter_mut().for_each(|set| repeat(set, originals, 1));
    repeat(&mut primitive.influences.entries, originals, primitive.influences.per_vertex);
    for MorphDeltas { vertices, positions, normals, tangents, .. } in &mut primitive.morph_deltas {
        let entry = |(&original, copy)| Some((vertices.binary_search(&(original as u32)).ok()?, copy));
        let (entries, copies): (Vec<_>, Vec<u32>) = originals.iter().zip(first_copy..).filter_map(entry).unzip();
        vertices.extend(copies);
        [positions, normals, tangents].into_iter().for_each(|deltas| repeat(deltas, &entries, 1));
    }
}

/// Appends some rows of a table to it, unless it is empty.
fn repeat<T: Copy>(table: &mut Vec<T>, rows: &[usize], width: usize) {
    if !table.is_empty() {
        rows.iter().for_each(|row| table.extend_from_within(row * width..(row + 1) * width));
    }
}
