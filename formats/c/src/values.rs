//! The plain structs that cross the interface.

use std::ffi::c_char;

use sinew_formats::glam::{Affine3A, Mat4, Quat, Vec4};
use sinew_formats::{Axes, Transform};

use crate::boundary::{Result, item};

/// Stands for no index.
pub const SINEW_NONE: u32 = 0xffff_ffff;

pub(crate) fn index_or_none(index: Option<usize>) -> u32 {
    index.map_or(SINEW_NONE, |index| index as u32)
}

/// UTF-8 with no zero at its end. It lasts as long as the handle that it came from.
#[repr(C)]
pub struct SinewText {
    data: *const c_char,
    length: usize,
}

impl From<&str> for SinewText {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), length: text.len() }
    }
}

/// A point is scaled, rotated, then translated. The rotation is a unit quaternion: x, y, z, w.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SinewTransform {
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
}

impl From<Transform> for SinewTransform {
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<SinewTransform> for Transform {
    fn from(SinewTransform { translation, rotation, scale }: SinewTransform) -> Self {
        Self { translation: translation.into(), rotation: Quat::from_array(rotation), scale: scale.into() }
    }
}

/// The top three rows of a matrix that takes column vectors. Each row ends with its translation.
#[repr(C)]
pub struct SinewMatrix {
    rows: [[f32; 4]; 3],
}

impl From<Affine3A> for SinewMatrix {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        Self { rows: Axes::YUpRightHanded.rows(matrix) }
    }
}

impl From<&SinewMatrix> for Affine3A {
    fn from(SinewMatrix { rows: [x, y, z] }: &SinewMatrix) -> Self {
        Self::from_mat4(Mat4::from_cols((*x).into(), (*y).into(), (*z).into(), Vec4::W).transpose())
    }
}

/// The axes that results can be asked for in. Vertices, goals and world matrices are always in the first.
#[repr(C)]
#[allow(clippy::enum_variant_names)]
pub enum SinewAxes {
    /// sinew's own, glTF's and Godot's.
    YUpRightHanded,
    /// Unity's: a point is (-x, y, z).
    YUpLeftHanded,
    /// Blender's: (x, -z, y).
    ZUpRightHanded,
    /// Unreal's: (x, z, y).
    ZUpLeftHanded,
}

pub(crate) fn axes_of(code: u32) -> Result<Axes> {
    const ALL: [(SinewAxes, Axes); 4] = [
        (SinewAxes::YUpRightHanded, Axes::YUpRightHanded),
        (SinewAxes::YUpLeftHanded, Axes::YUpLeftHanded),
        (SinewAxes::ZUpRightHanded, Axes::ZUpRightHanded),
        (SinewAxes::ZUpLeftHanded, Axes::ZUpLeftHanded),
    ];
    Ok(item(&ALL, code as usize, "kind of axes")?.1)
}
