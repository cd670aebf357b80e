//! Leaves out what is never drawn, and puts triangles and vertices in the order that a GPU and the codec like.

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{AlphaMode, Material, MorphDeltas, Primitive, Scene, Topology};
use sinew_core::sort::sort_indices;

use super::precision::NORMAL_BITS;

pub(super) fn drop_unused_attributes(scene: &mut Scene) -> Option<Diagnostic> {
    let (all, mut changed) = (&scene.materials, Vec::new());
    for mesh in &mut scene.meshes {
        let mut is_changed = false;
        for primitive in &mut mesh.primitives {
            let own: Vec<_> = primitive.materials_mut().map(|it| *it).collect();
            let lower = own.iter().flat_map(|&it| &all[it].lower_details);
            let materials: Vec<_> = own.iter().chain(lower).map(|&it| &all[it]).collect();
            let sets = materials.iter().flat_map(|it| it.textures()).map(|it| it.uv_set + 1).max().unwrap_or(0);
            // Extensions such as anisotropy use tangents without a normal map.
            let uses_tangents = |it: &&Material| it.normal_texture.is_some() || !it.extensions.is_empty();
            let drops_tangents = !primitive.tangents.is_empty() && !materials.iter().any(uses_tangents);
            is_changed |= drops_tangents || primitive.uv_sets.len() > sets;
            primitive.uv_sets.truncate(sets);
            if drops_tangents {
                primitive.tangents.clear();
                primitive.morph_deltas.iter_mut().for_each(|deltas| deltas.tangents.clear());
            }
        }
        changed.extend(is_changed.then_some(&mesh.name));
    }
    let message = format!("UV sets and tangents that no material uses are left out of {}", listed(&changed));
    (!changed.is_empty()).then(|| Diagnostic::new("dropped-unused-attributes", message))
}

pub(super) fn weld_and_sort(scene: &mut Scene) {
    scene.nodes.iter_mut().for_each(|node| node.covers.clear());
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if primitive.topology != Topology::Triangles {
            continue;
        }
        weld(primitive);
        // Blended triangles are drawn in the order that their author chose.
        if primitive.material.is_none_or(|it| scene.materials[it].alpha_mode != AlphaMode::Blend) {
            meshopt::optimize_vertex_cache_strip_in_place(&mut primitive.indices, primitive.positions.len());
        }
        sort_by_first_use(primitive);
    }
}

/// Points the triangles at the first of any vertices that will be stored alike.
fn weld(primitive: &mut Primitive) {
    let mut keys: Vec<Vec<u32>> = vec![Vec::new(); primitive.positions.len()];
    fn add<T: bytemuck::Pod>(keys: &mut [Vec<u32>], values: &[T]) {
        keys.iter_mut().zip(values).for_each(|(key, it)| key.extend(bytemuck::cast_slice::<T, u32>(&[*it])));
    }
    add(&mut keys, &primitive.positions);
    let rounded = |all: Vec<[f32; 4]>| meshopt::encode_filter_oct::<i8>(&all, NORMAL_BITS);
    let word = |it: [i8; 4]| bytemuck::cast::<_, u32>(it);
    add(
        &mut keys,
        &Vec::from_iter(
            rounded(primitive.normals.iter().map(|it| it.extend(0.0).into()).collect()).into_iter().map(word),
        ),
    );
    add(
        &mut keys,
        &Vec::from_iter(rounded(primitive.tangents.iter().map(|&it| it.into()).collect()).into_iter().map(word)),
    );
    primitive.uv_sets.iter().for_each(|set| add(&mut keys, set));
    primitive.color_sets.iter().for_each(|set| add(&mut keys, set));
    for (vertex, key) in keys.iter_mut().enumerate() {
        key.extend(primitive.influences.of(vertex).iter().flat_map(|it| [it.joint, it.weight.to_bits()]));
    }
    for (target, deltas) in primitive.morph_deltas.iter().enumerate() {
        for (entry, &vertex) in deltas.vertices.iter().enumerate() {
            let moves = [&deltas.positions, &deltas.normals, &deltas.tangents].map(|it| it.get(entry));
            let bits = moves.into_iter().flatten().flat_map(|it| it.to_array().map(f32::to_bits));
            keys[vertex as usize].extend(bits.chain([target as u32]));
        }
    }
    let mut first = FxHashMap::default();
    let same: Vec<_> = keys.iter().zip(0..).map(|(key, vertex)| *first.entry(key).or_insert(vertex)).collect();
    primitive.indices.iter_mut().for_each(|index| *index = same[*index as usize]);
}

fn sort_by_first_use(primitive: &mut Primitive) {
    fn pick<T: Copy>(all: &mut Vec<T>, chosen: &[usize]) {
        *all = chosen.iter().filter_map(|&index| all.get(index).copied()).collect();
    }
    let (mut new_index, mut order) = (vec![None; primitive.positions.len()], Vec::new());
    for index in &mut primitive.indices {
        let old = *index as usize;
        *index = *new_index[old].get_or_insert_with(|| {
            order.push(old);
            order.len() as u32 - 1
        });
    }
    primitive.polygons.clear();
    pick(&mut primitive.positions, &order);
    pick(&mut primitive.normals, &order);
    pick(&mut primitive.tangents, &order);
    primitive.uv_sets.iter_mut().for_each(|set| pick(set, &order));
    primitive.color_sets.iter_mut().for_each(|set| pick(set, &order));
    let width = primitive.influences.per_vertex;
    pick(&mut primitive.influences.entries, &Vec::from_iter(order.iter().flat_map(|it| it * width..(it + 1) * width)));
    for MorphDeltas { vertices, positions, normals, tangents, .. } in &mut primitive.morph_deltas {
        let mut kept: Vec<_> = vertices.iter().filter_map(|&it| Some(new_index[it as usize]? as usize)).collect();
        sort_indices(&mut kept);
        let entries: Vec<_> = kept.iter().filter_map(|&it| vertices.binary_search(&(order[it] as u32)).ok()).collect();
        [positions, normals, tangents].into_iter().for_each(|deltas| pick(deltas, &entries));
        *vertices = kept.into_iter().map(|it| it as u32).collect();
    }
}
