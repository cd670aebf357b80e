//! A mesh's control points and the faces between them.

use std::ops::Range;

use glam::Vec3;
use sinew_core::diagnostic::Result;
use sinew_core::parallel;

use crate::import::fbx::damaged;
use crate::import::fbx::document::Object;
use crate::import::fbx::losses::Loss;
use crate::import::fbx::records::Record;

pub(super) struct Polygons {
    pub points: Vec<Vec3>,
    /// The control point of each corner, face after face.
    pub corners: Vec<u32>,
    /// Where each face starts, and where the last one ends.
    bounds: Vec<u32>,
}

impl Polygons {
    pub fn read(geometry: &Record, model: Object) -> Result<Self> {
        let (points, stored) = parallel::join(
            || finite_numbers(geometry, "Vertices", model),
            || geometry.array::<i32>("PolygonVertexIndex"),
        );
        let (points, stored) = (vectors(points?), stored?);
        let mut bounds = vec![0];
        let count = stored.len();
        let corner = |(position, point): (usize, i32)| {
            if point < 0 || position + 1 == count {
                bounds.push(position as u32 + 1);
            }
            point.max(!point) as u32
        };
        let corners: Vec<_> = stored.into_iter().enumerate().map(corner).collect();
        if corners.iter().any(|&point| point as usize >= points.len()) {
            return Err(damaged("a face names a vertex that does not exist"));
        }
        Ok(Self { points, corners, bounds })
    }

    pub fn face(&self, face: usize) -> Range<usize> {
        self.bounds[face] as usize..self.bounds[face + 1] as usize
    }

    /// The corners of each face, including those with too few to make a triangle.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        (0..self.bounds.len() - 1).map(|face| self.face(face))
    }

    /// A normal per control point, averaged over the faces that meet there.
    pub fn smooth_normals(&self) -> Vec<Vec3> {
        let mut normals = vec![Vec3::ZERO; self.points.len()];
        for face in self.faces() {
            let corners = &self.corners[face];
            let spoke = |point: u32| self.points[point as usize] - self.points[corners[0] as usize];
            let area: Vec3 = corners.windows(2).map(|edge| spoke(edge[0]).cross(spoke(edge[1]))).sum();
            corners.iter().for_each(|&point| normals[point as usize] += area);
        }
        normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
    }
}

/// An array in which whatever is not finite has become 0.
pub(super) fn finite_numbers(owner: &Record, name: &str, model: Object) -> Result<Vec<f32>> {
    let mut numbers = owner.array::<f32>(name)?;
    if !numbers.iter().fold(true, |all, number| all & number.is_finite()) {
        model.report_loss(Loss::NotFinite);
        numbers.iter_mut().filter(|number| !number.is_finite()).for_each(|number| *number = 0.0);
    }
    Ok(numbers)
}

pub(super) fn vectors(numbers: Vec<f32>) -> Vec<Vec3> {
    numbers.as_chunks().0.iter().copied().map(Vec3::from_array).collect()
}
