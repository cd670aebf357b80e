//! Arrays as bytes, which NumPy views on the other side.

use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sinew::glam::{DAffine3, DMat4};
use sinew::model::Transform;

/// Becomes a Python `bytes`.
pub(crate) struct Array<T>(pub(crate) Vec<T>);

impl<'py, T: Pod> IntoPyObject<'py> for Array<T> {
    type Target = PyBytes;
    type Output = Bound<'py, PyBytes>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyBytes::new(py, bytemuck::cast_slice(&self.0)))
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items))
    }
}

/// Row by row, so that in NumPy `matrix @ point` transforms a point.
pub(crate) type Matrices = Array<[f64; 16]>;

pub(crate) fn rows(matrix: DAffine3) -> [f64; 16] {
    DMat4::from(matrix).transpose().to_cols_array()
}

/// The translation, the rotation and the scale, side by side.
pub(crate) fn components(Transform { translation: t, rotation: r, scale: s }: Transform) -> [f32; 10] {
    [t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z]
}

/// Copies, since Python does not promise to align its bytes.
pub(crate) fn items<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}
