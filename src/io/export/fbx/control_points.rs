//! Welds the vertices that the neutral model splits at seams, so that a mesh is one surface to edit.

use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::model::{Mesh, Primitive};

/// The points that FBX faces, weights and shapes refer to.
pub(super) struct ControlPoints {
    /// For each point, the primitive and the vertex that it stands for.
    pub(super) sources: Vec<(usize, usize)>,
    /// The points of every triangle, one primitive after another.
    pub(super) triangles: Vec<[i32; 3]>,
}

impl ControlPoints {
    /// Vertices share a point when they have the same position, influences and morph deltas.
    pub(super) fn of(mesh: &Mesh) -> Self {
        let mut points = Self { sources: Vec::new(), triangles: Vec::new() };
        let mut by_key = FxHashMap::default();
        let mut faces = FxHashSet::default();
        for (primitive_index, primitive) in
            mesh.primitives.iter().enumerate().filter(|(_, p)| !p.triangles().is_empty())
        {
            let point_of: Vec<i32> = (point_keys(primitive).into_iter().enumerate())
                .map(|(vertex, key)| *by_key.entry(key).or_insert_with(|| points.push(primitive_index, vertex)))
                .collect();
            for triangle in primitive.triangles() {
                let mut corners = triangle.map(|vertex| point_of[vertex as usize]);
                let mut face = corners;
                face.sort_unstable();
                // Editors delete a face that repeats a point or another face, such as the back of a leaf.
                if face[0] == face[1] || face[1] == face[2] || !faces.insert(face) {
                    corners = triangle.map(|vertex| points.push(primitive_index, vertex as usize));
                }
                points.triangles.push(corners);
            }
        }
        points
    }

    fn push(&mut self, primitive: usize, vertex: usize) -> i32 {
        self.sources.push((primitive, vertex));
        self.sources.len() as i32 - 1
    }
}

/// For each vertex, the bits of everything that FBX stores per point.
fn point_keys(primitive: &Primitive) -> Vec<Vec<u32>> {
    let bits = |vector: &glam::Vec3| vector.to_array().map(|number| (number + 0.0).to_bits());
    let mut point_keys: Vec<Vec<u32>> = primitive.positions.iter().map(|position| bits(position).to_vec()).collect();
    if !primitive.influences.is_empty() {
        for (vertex, key) in point_keys.iter_mut().enumerate() {
            let influences = primitive.influences.of(vertex);
            key.push(influences.len() as u32);
            key.extend(influences.iter().flat_map(|influence| [influence.joint, influence.weight.to_bits()]));
        }
    }
    for (morph, deltas) in primitive.morph_deltas.iter().enumerate() {
        for (entry, &vertex) in deltas.vertices.iter().enumerate() {
            let normal = deltas.normals.get(entry).map_or([0; 3], bits);
            point_keys[vertex as usize]
                .extend([[morph as u32; 3], bits(&deltas.positions[entry]), normal].as_flattened());
        }
    }
    point_keys
}
