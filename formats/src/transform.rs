use std::ops::Mul;

use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

/// A joint's local transform: scale first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Transform {
    /// A unit quaternion.
    pub rotation: Quat,
    /// In metres.
    pub translation: Vec3,
    /// Negative on a mirrored joint.
    pub scale: Vec3,
}

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// The same transform as a matrix.
    #[inline]
    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// The same transform as a matrix, in double precision.
    #[inline]
    pub fn to_daffine(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(
            self.scale.as_dvec3(),
            self.rotation.as_dquat().normalize(),
            self.translation.as_dvec3(),
        )
    }

    /// The translation, the rotation (x, y, z, w) and the scale, for an engine with vector types of its own.
    #[inline]
    pub fn to_arrays(self) -> ([f32; 3], [f32; 4], [f32; 3]) {
        (self.translation.into(), self.rotation.into(), self.scale.into())
    }

    /// The reverse of [`to_arrays`](Self::to_arrays).
    #[inline]
    pub fn from_arrays(translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3]) -> Self {
        Self { translation: translation.into(), rotation: Quat::from_array(rotation), scale: scale.into() }
    }

    /// Scales, rotates and translates a point.
    #[inline]
    pub fn transform_point(self, point: Vec3) -> Vec3 {
        self.rotation * (self.scale * point) + self.translation
    }

    /// The transform that undoes this one. It is exact if the scale has one size on all three axes; a scale of 0 stays 0.
    pub fn inverse(self) -> Self {
        let scale = Vec3::select(self.scale.recip().is_finite_mask(), self.scale.recip(), Vec3::ZERO);
        let translation = -(scale * (self.rotation.conjugate() * self.translation));
        Self { translation, rotation: mirrored(self.rotation.conjugate(), self.scale), scale }
    }

    /// Decomposes a matrix. Shear is lost, a mirror becomes a negative x scale, and a
    /// collapsed axis a zero scale.
    pub fn from_daffine(matrix: DAffine3) -> Self {
        let linear = matrix.matrix3;
        let mut scale = DVec3::new(linear.x_axis.length(), linear.y_axis.length(), linear.z_axis.length());
        if linear.determinant() < 0.0 {
            scale.x = -scale.x;
        }
        let axes = [0, 1, 2].map(|axis| (linear.col(axis) * scale[axis].signum()).try_normalize());
        Self { translation: matrix.translation.as_vec3(), rotation: frame_of(axes).as_quat(), scale: scale.as_vec3() }
    }
}

/// As with matrices, the right one applies first. It is exact if the left one's scale has one size on all three axes,
/// since a transform cannot hold a shear.
impl Mul for Transform {
    type Output = Self;

    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self {
            translation: self.transform_point(inner.translation),
            rotation: self.rotation * mirrored(inner.rotation, self.scale),
            scale: self.scale * inner.scale,
        }
    }
}

/// A rotation as it is seen from outside a scale that reverses some axes.
#[inline]
pub(crate) fn mirrored(rotation: Quat, scale: Vec3) -> Quat {
    let signs = Vec3::ONE.copysign(scale);
    Quat::from_vec4((rotation.xyz() * signs * signs.element_product()).extend(rotation.w))
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The rotation whose axes are the given ones, with any that are missing made up.
fn frame_of(axes: [Option<DVec3>; 3]) -> DQuat {
    let Some((first, u)) = (0..3).find_map(|axis| Some((axis, axes[axis]?))) else {
        return DQuat::IDENTITY;
    };
    let (second, third) = ((first + 1) % 3, (first + 2) % 3);
    let v = axes[second]
        .and_then(|v| v.reject_from_normalized(u).try_normalize())
        .or_else(|| axes[third]?.cross(u).try_normalize())
        .unwrap_or_else(|| u.any_orthonormal_vector());
    let mut frame = [u; 3];
    frame[second] = v;
    frame[third] = u.cross(v);
    DQuat::from_mat3(&DMat3::from_cols(frame[0], frame[1], frame[2])).normalize()
}
