//! The part of a mesh that a morph target changes, as a small mesh with a tree of its own.

use glam::Vec3;
use sinew_core::geometry::triangle_mesh::TriangleMesh;

pub(super) struct Patch {
    /// Its points are numbered as the whole mesh's.
    pub(super) mesh: TriangleMesh,
    /// Per triangle, and in order: its index in the whole mesh.
    pub(super) sources: Vec<usize>,
    /// The triangles of the whole mesh that move, in order. The others are a ring that gives their corners normals.
    pub(super) moved: Vec<usize>,
}

impl Patch {
    /// `points` are all those of `whole`, once some have moved.
    pub(super) fn around(moved_points: &[usize], whole: &TriangleMesh, points: Vec<Vec3>) -> Self {
        let moved = touching(whole, moved_points.iter().copied());
        let sources = touching(whole, moved.iter().flat_map(|&triangle| whole.corners(triangle)));
        let triangles = sources.iter().map(|&triangle| whole.triangles[triangle]).collect();
        Self { mesh: TriangleMesh::new(points, triangles), sources, moved }
    }
}

/// The triangles that have a corner among some points, in order.
pub(super) fn touching(mesh: &TriangleMesh, points: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut is_listed = vec![false; mesh.points.len()];
    points.for_each(|point| is_listed[point] = true);
    (0..mesh.triangles.len()).filter(|&triangle| mesh.corners(triangle).iter().any(|&it| is_listed[it])).collect()
}
