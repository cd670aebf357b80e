//! FBX's chain of offsets, pivots and rotations, folded into one translation, rotation and scale.

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use sinew_core::geometry::euler;

use crate::import::fbx::document::Object;
use crate::import::fbx::losses::Loss;
use crate::import::fbx::properties::Properties;

/// An Euler order of rotations about fixed axes, and the axes in that order.
#[derive(Clone, Copy)]
pub struct RotationOrder(EulerRot, [usize; 3]);

impl RotationOrder {
    pub const XYZ: Self = Self::BY_NUMBER[0];
    const BY_NUMBER: [Self; 6] = [
        Self(EulerRot::XYZEx, [0, 1, 2]),
        Self(EulerRot::XZYEx, [0, 2, 1]),
        Self(EulerRot::YZXEx, [1, 2, 0]),
        Self(EulerRot::YXZEx, [1, 0, 2]),
        Self(EulerRot::ZXYEx, [2, 0, 1]),
        Self(EulerRot::ZYXEx, [2, 1, 0]),
    ];

    /// A model's order; `None` for the spheric one, which is undocumented.
    pub fn of(model: &Properties) -> Option<Self> {
        let number = model.integer("RotationOrder").filter(|_| has_rotation_space(model)).unwrap_or(0);
        Self::BY_NUMBER.get(usize::try_from(number).ok()?).copied()
    }

    #[inline]
    pub fn rotation(self, degrees: DVec3) -> DQuat {
        euler::from_degrees(self.1, degrees)
    }

    pub fn degrees(self, rotation: DQuat) -> DVec3 {
        let radians: [f64; 3] = rotation.to_euler(self.0).into();
        let mut degrees = DVec3::ZERO;
        self.1.into_iter().zip(radians).for_each(|(axis, angle)| degrees[axis] = angle.to_degrees());
        degrees
    }
}

/// Whether the rotation order, pre-rotation and post-rotation are switched on.
fn has_rotation_space(model: &Properties) -> bool {
    model.flag("RotationActive") != Some(false) && model.flag("RotationSpaceForLimitOnly") != Some(true)
}

/// How a node inherits its parent's scale: FBX's `InheritType`.
#[derive(Clone, Copy, PartialEq)]
pub enum Inheritance {
    /// The ordinary product of matrices (RSrs).
    Whole,
    /// Scales multiply axis by axis, so there is never shear (RrSs).
    PerAxis,
    /// The parent's own scale only moves the node: Maya's segment scale compensation (Rrs).
    Compensated,
}

pub struct ModelTransform {
    pub translation: DVec3,
    pub degrees: DVec3,
    pub scale: DVec3,
    pub order: RotationOrder,
    pub inheritance: Inheritance,
    /// Moves the node's mesh, but not its children.
    pub geometry_to_node: DAffine3,
    pre_rotation: DQuat,
    inverse_post_rotation: DQuat,
    /// The part of the offsets and pivots that is applied after the rotation, and the part that is rotated.
    fixed_offset: DVec3,
    rotated_offset: DVec3,
    scaling_pivot: DVec3,
}

impl ModelTransform {
    pub fn read(object: Object, properties: &Properties) -> Self {
        let vector = |name| properties.vector(name).unwrap_or_default();
        let scale = |name| properties.vector(name).unwrap_or(DVec3::ONE);
        let xyz = |name| RotationOrder::XYZ.rotation(vector(name));
        let has_rotation_space = has_rotation_space(properties);
        let in_rotation_space = |name| if has_rotation_space { xyz(name) } else { DQuat::IDENTITY };
        let order = RotationOrder::of(properties).unwrap_or_else(|| {
            object.report_loss(Loss::SphericRotation);
            RotationOrder::XYZ
        });
        let (rotation_pivot, scaling_pivot) = (vector("RotationPivot"), vector("ScalingPivot"));
        Self {
            translation: vector("Lcl Translation"),
            degrees: vector("Lcl Rotation"),
            scale: scale("Lcl Scaling"),
            order,
            inheritance: match properties.integer("InheritType") {
                Some(0) => Inheritance::PerAxis,
                Some(2) => Inheritance::Compensated,
                _ => Inheritance::Whole,
            },
            geometry_to_node: DAffine3::from_scale_rotation_translation(
                scale("GeometricScaling"),
                xyz("GeometricRotation"),
                vector("GeometricTranslation"),
            ),
            pre_rotation: in_rotation_space("PreRotation"),
            inverse_post_rotation: in_rotation_space("PostRotation").conjugate(),
            fixed_offset: vector("RotationOffset") + rotation_pivot,
            rotated_offset: vector("ScalingOffset") + scaling_pivot - rotation_pivot,
            scaling_pivot,
        }
    }

    /// Whether rotation and scale move the node's origin.
    pub fn has_pivots(&self) -> bool {
        self.rotated_offset != DVec3::ZERO || self.scaling_pivot != DVec3::ZERO
    }

    #[inline]
    pub fn full_rotation(&self, degrees: DVec3) -> DQuat {
        self.pre_rotation * self.order.rotation(degrees) * self.inverse_post_rotation
    }

    /// The origin in the parent's space. The rotation and scale are asked for only if they matter.
    pub fn origin(&self, translation: DVec3, degrees_and_scale: impl FnOnce() -> (DVec3, DVec3)) -> DVec3 {
        let mut origin = translation + self.fixed_offset;
        if self.has_pivots() {
            let (degrees, scale) = degrees_and_scale();
            origin += self.full_rotation(degrees) * (self.rotated_offset - scale * self.scaling_pivot);
        }
        origin
    }
}
