use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

/// A joint's local transform: scale first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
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
