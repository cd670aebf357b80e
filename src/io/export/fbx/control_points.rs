//! Welds the vertices that the neutral model splits at seams, so that a mesh is one surface to edit.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use sinew_core::model::{Mesh, Primitive};

use super::faces::Faces;

/// A point of a triangle mesh is on average the lowest of two faces, and rarely of more than this.
const FACES_PER_POINT: usize = 3;

/// The points that FBX faces, weights and shapes refer to.
pub(super) struct ControlPoints {
    /// For each point, the primitive and the vertex that it stands for.
    pub(super) sources: Vec<(usize, usize)>,
    /// The point of every corner, where each face's last is complemented.
    pub(super) corners: Vec<i32>,
}

impl ControlPoints {
    /// Vertices share a point when they have the same position, influences and morph deltas.
    pub(super) fn of(mesh: &Mesh, faces: &Faces) -> Self {
        let (mut sources, mut corners) =
            (Vec::with_capacity(mesh.vertex_count()), Vec::with_capacity(3 * mesh.triangle_count()));
        let mut by_key = FxHashMap::with_capacity_and_hasher(mesh.vertex_count(), Default::default());
        let mut known = FaceSet::default();
        let mut sorted = Vec::new();
        for (index, (primitive, faces)) in
            mesh.primitives.iter().zip(faces).enumerate().filter(|(_, (_, it))| !it.is_empty())
        {
            let mut push = |vertex: usize| {
                sources.push((index, vertex));
                sources.len() as i32 - 1
            };
            let keys = point_keys(primitive).enumerate();
            let point_of: Vec<i32> =
                keys.map(|(vertex, key)| *by_key.entry(key).or_insert_with(|| push(vertex))).collect();
            for face in faces {
                sorted.clear();
                sorted.extend(face.iter().map(|&vertex| point_of[vertex as usize]));
                sorted.sort_unstable();
                // Editors delete a face that repeats a point or another face, such as the back of a leaf.
                let is_own = sorted.windows(2).any(|pair| pair[0] == pair[1])
                    || !known.insert(sorted[0] as usize, [sorted[1], sorted[2], sorted[sorted.len() - 1]]);
                corners.extend(
                    face.iter().map(|&vertex| if is_own { push(vertex as usize) } else { point_of[vertex as usize] }),
                );
                corners.last_mut().into_iter().for_each(|last| *last = !*last);
            }
        }
        Self { sources, corners }
    }
}

/// Faces by their lowest point. Neighbours then lie together in memory, as they would not in one hash table.
#[derive(Default)]
struct FaceSet {
    /// Per point, three more points of its first faces. Those are higher, so zeros mark a free slot.
    first_faces: Vec<[[i32; 3]; FACES_PER_POINT]>,
    further_faces: FxHashSet<(usize, [i32; 3])>,
}

impl FaceSet {
    /// Returns whether the face is new.
    fn insert(&mut self, lowest: usize, others: [i32; 3]) -> bool {
        if self.first_faces.len() <= lowest {
            self.first_faces.resize(lowest + 1, Default::default());
        }
        match self.first_faces[lowest].iter_mut().find(|slot| **slot == others || **slot == [0; 3]) {
            Some(slot) => std::mem::replace(slot, others) != others,
            None => self.further_faces.insert((lowest, others)),
        }
    }
}

/// For each vertex, the bits of its position, and a hash of all else that FBX stores per point.
fn point_keys(primitive: &Primitive) -> impl Iterator<Item = ([u32; 3], u64)> {
    let bits = |vector: &glam::Vec3| vector.to_array().map(|number| (number + 0.0).to_bits());
    let mut hashers = vec![FxHasher::default(); primitive.positions.len()];
    for (vertex, hasher) in hashers.iter_mut().enumerate().filter(|_| !primitive.influences.is_empty()) {
        primitive.influences.of(vertex).iter().for_each(|it| (it.joint + 1, it.weight.to_bits()).hash(hasher));
    }
    for (morph, deltas) in primitive.morph_deltas.iter().enumerate() {
        for (entry, &vertex) in deltas.vertices.iter().enumerate() {
            let normal = deltas.normals.get(entry).filter(|_| !deltas.are_normals_derived).map_or([0; 3], bits);
            let values = [bits(&deltas.positions[entry]), normal];
            if values != [[0; 3]; 2] {
                (morph + 1, values).hash(&mut hashers[vertex as usize]);
            }
        }
    }
    primitive.positions.iter().map(bits).zip(hashers.into_iter().map(|hasher| hasher.finish()))
}
