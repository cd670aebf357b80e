//! A triangle surface that can be searched.

use std::sync::Arc;

use glam::Vec3;

use super::bvh::{Bvh, Closest};
use crate::parallel;

/// In square radians. Angle-weighted normals that sum to less than this have cancelled out.
const MIN_SQUARED_SUM: f32 = 1e-4;

pub struct TriangleMesh {
    pub points: Vec<Vec3>,
    pub triangles: Arc<[[u32; 3]]>,
    /// Per point, weighted by angle. Zero where the faces round it cancel out.
    pub normals: Vec<Vec3>,
    /// Per triangle. Zero for one with no area.
    pub face_normals: Vec<Vec3>,
    pub tree: Bvh,
}

impl TriangleMesh {
    pub fn new(points: Vec<Vec3>, triangles: Arc<[[u32; 3]]>) -> Self {
        let (tree, (normals, face_normals)) =
            parallel::join(|| Bvh::new(&points, &triangles), || point_and_face_normals(&points, &triangles));
        Self { points, triangles, normals, face_normals, tree }
    }

    /// The same triangles over other points.
    pub fn moved_by(&self, moves: &[Vec3]) -> Self {
        Self::new(self.points.iter().zip(moves).map(|(point, by)| point + by).collect(), self.triangles.clone())
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [usize; 3] {
        self.triangles[triangle].map(|corner| corner as usize)
    }

    #[inline]
    pub fn centre(&self, triangle: usize) -> Vec3 {
        self.corners(triangle).map(|corner| self.points[corner]).iter().sum::<Vec3>() / 3.0
    }

    pub fn area(&self, triangle: usize) -> f32 {
        let [a, b, c] = self.corners(triangle).map(|corner| self.points[corner]);
        (b - a).cross(c - a).length() / 2.0
    }

    /// The value at a point of a triangle, of something that is given per point.
    #[inline]
    pub fn blend(&self, per_point: &[Vec3], at: &Closest) -> Vec3 {
        let [a, b, c] = self.corners(at.triangle).map(|corner| per_point[corner]);
        a * at.barycentrics.x + b * at.barycentrics.y + c * at.barycentrics.z
    }

    #[inline]
    pub fn normal_at(&self, at: &Closest) -> Vec3 {
        self.blend(&self.normals, at).normalize_or(self.face_normals[at.triangle])
    }
}

pub fn point_and_face_normals(points: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<Vec3>, Vec<Vec3>) {
    let mut sums = vec![Vec3::ZERO; points.len()];
    let face_normal = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| points[corner as usize]);
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { return Vec3::ZERO };
        let (at_a, at_b) = ((b - a).angle_between(c - a), (a - b).angle_between(c - b));
        for (&corner, angle) in corners.iter().zip([at_a, at_b, std::f32::consts::PI - at_a - at_b]) {
            sums[corner as usize] += normal * angle;
        }
        normal
    };
    let face_normals = triangles.iter().map(face_normal).collect();
    let unit = |sum: Vec3| if sum.length_squared() > MIN_SQUARED_SUM { sum.normalize() } else { Vec3::ZERO };
    (sums.into_iter().map(unit).collect(), face_normals)
}
