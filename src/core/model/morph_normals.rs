//! Normals for morph targets that come without any.

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::{MorphDeltas, Primitive};
use crate::parallel::Parallel;
use crate::sort::sort_indices;

/// A normal that changes by less, about 0.1°, is left as it is.
const MIN_CHANGE: f32 = 2e-3;

/// The vertices that shade alike, since they have one position and one normal, with the triangles around them.
struct Fans {
    fan_of: Vec<usize>,
    vertices: Vec<Vec<u32>>,
    triangles: Vec<Vec<usize>>,
}

impl Primitive {
    /// Gives each morph target that has no normals the rotation of its vertices' faces, so that hard edges and edited
    /// normals stay.
    #[doc(hidden)]
    pub fn derive_morph_normals(&mut self) {
        let lacks_normals = |deltas: &MorphDeltas| {
            deltas.normals.is_empty() && deltas.tangents.is_empty() && !deltas.vertices.is_empty()
        };
        if self.normals.is_empty() || !self.morph_deltas.iter().any(lacks_normals) {
            return;
        }
        let fans = self.fans();
        let derived =
            self.morph_deltas.iter().par_map(|deltas| lacks_normals(deltas).then(|| self.with_normals(deltas, &fans)));
        self.morph_deltas
            .iter_mut()
            .zip(derived)
            .for_each(|(own, derived)| derived.into_iter().for_each(|it| *own = it));
    }

    fn fans(&self) -> Fans {
        let (mut known, mut vertices) = (FxHashMap::default(), Vec::<Vec<u32>>::new());
        let fan_of = self.positions.iter().zip(&self.normals).zip(0..).map(|((position, normal), vertex)| {
            let fan =
                *known.entry([position, normal].map(|it| it.to_array().map(f32::to_bits))).or_insert(vertices.len());
            vertices.resize(vertices.len().max(fan + 1), Vec::new());
            vertices[fan].push(vertex);
            fan
        });
        let fan_of: Vec<_> = fan_of.collect();
        let mut triangles = vec![Vec::new(); vertices.len()];
        for (triangle, corners) in self.triangles().iter().enumerate() {
            corners.iter().for_each(|&corner| triangles[fan_of[corner as usize]].push(triangle));
        }
        Fans { fan_of, vertices, triangles }
    }

    fn with_normals(&self, deltas: &MorphDeltas, fans: &Fans) -> MorphDeltas {
        let (triangles, mut offsets) = (self.triangles(), vec![Vec3::ZERO; self.positions.len()]);
        deltas.vertices.iter().zip(&deltas.positions).for_each(|(&vertex, &offset)| offsets[vertex as usize] = offset);
        let (mut is_near, mut vertices) = (vec![false; fans.vertices.len()], Vec::new());
        let around = deltas.vertices.iter().flat_map(|&vertex| &fans.triangles[fans.fan_of[vertex as usize]]);
        for vertex in around.flat_map(|&triangle| triangles[triangle]).chain(deltas.vertices.iter().copied()) {
            let fan = fans.fan_of[vertex as usize];
            if !std::mem::replace(&mut is_near[fan], true) {
                vertices.extend(fans.vertices[fan].iter().map(|&it| it as usize));
            }
        }
        sort_indices(&mut vertices);
        let mut result = MorphDeltas { are_normals_derived: true, ..MorphDeltas::default() };
        for vertex in vertices {
            let [before, after] = [0.0, 1.0].map(|weight| {
                let faces = fans.triangles[fans.fan_of[vertex]].iter().map(|&triangle| {
                    let [a, b, c] =
                        triangles[triangle].map(|it| self.positions[it as usize] + weight * offsets[it as usize]);
                    (b - a).cross(c - a)
                });
                faces.sum::<Vec3>().try_normalize()
            });
            let normal = self.normals[vertex];
            let change =
                before.zip(after).map_or(Vec3::ZERO, |(from, to)| Quat::from_rotation_arc(from, to) * normal - normal);
            if change.length() > MIN_CHANGE || offsets[vertex] != Vec3::ZERO {
                result.vertices.push(vertex as u32);
                result.positions.push(offsets[vertex]);
                result.normals.push(change);
            }
        }
        result
    }
}
