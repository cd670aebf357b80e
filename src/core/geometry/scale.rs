//! How much a matrix enlarges.

use glam::DAffine3;

/// The uniform scale that changes volumes as the matrix does.
pub fn mean_scale(matrix: DAffine3) -> f64 {
    matrix.matrix3.determinant().abs().cbrt()
}

/// The length that each axis gets.
pub fn axis_lengths(matrix: DAffine3) -> glam::DVec3 {
    [0, 1, 2].map(|axis| matrix.matrix3.col(axis).length()).into()
}
