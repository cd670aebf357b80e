//! Conversion to the axes of other engines.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

use crate::Transform;

/// A convention for axes. Each says where a character that faces +Z in sinew's own faces.
///
/// Convert all of a character's data, or none: vertices with [`point`](Self::point), and matrices and transforms with
/// their calls. Left-handed axes also reverse each triangle's corners. To leave the data as it is, put
/// [`from_native`](Self::from_native) on the right of the character's world matrix instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// sinew's own, and those of glTF, Godot and Bevy.
    #[default]
    YUpRightHanded,
    /// Unity's. It faces +Z.
    YUpLeftHanded,
    /// Blender's. It faces −Y.
    ZUpRightHanded,
    /// Unreal's. It faces +Y.
    ZUpLeftHanded,
}

impl Axes {
    /// A position or a direction in these axes.
    #[inline]
    pub fn point(self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        match self {
            Self::YUpRightHanded => Vec3::new(x, y, z),
            Self::YUpLeftHanded => Vec3::new(-x, y, z),
            Self::ZUpRightHanded => Vec3::new(x, -z, y),
            Self::ZUpLeftHanded => Vec3::new(x, z, y),
        }
    }

    /// The matrix from sinew's axes to these. Its inverse brings a goal or a world matrix back.
    #[inline]
    #[allow(clippy::wrong_self_convention)]
    pub fn from_native(self) -> Affine3A {
        let [x, y, z] = Vec3::AXES.map(|axis| Vec3A::from(self.point(axis)));
        Affine3A { matrix3: Mat3A::from_cols(x, y, z), translation: Vec3A::ZERO }
    }

    /// A transform between two spaces that are both in these axes.
    #[inline]
    pub fn transform(self, Transform { rotation, translation, scale }: Transform) -> Transform {
        let handedness = if matches!(self, Self::YUpLeftHanded | Self::ZUpLeftHanded) { -1.0 } else { 1.0 };
        Transform {
            rotation: Quat::from_vec4((self.point(rotation.xyz()) * handedness).extend(rotation.w)),
            translation: self.point(translation),
            scale: self.point(scale) * self.point(Vec3::ONE),
        }
    }

    /// The same for a matrix.
    #[inline]
    pub fn matrix(self, matrix: Affine3A) -> Affine3A {
        if self == Self::YUpRightHanded {
            return matrix;
        }
        let from_native = self.from_native();
        from_native * matrix * Affine3A { matrix3: from_native.matrix3.transpose(), ..from_native }
    }

    /// The top three rows of [`matrix`](Self::matrix), as a shader takes them. Each ends with its translation.
    #[inline]
    pub fn rows(self, matrix: Affine3A) -> [[f32; 4]; 3] {
        let Affine3A { matrix3: Mat3A { x_axis, y_axis, z_axis }, translation } = self.matrix(matrix);
        let [x, y, z, t] = [x_axis, y_axis, z_axis, translation].map(|it| it.extend(0.0));
        let rows = glam::Mat4::from_cols(x, y, z, t).transpose();
        [rows.x_axis.into(), rows.y_axis.into(), rows.z_axis.into()]
    }
}
