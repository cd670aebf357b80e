//! A pose and its matrices, changed together.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

use crate::{Pose, Rig};

/// A pose with its matrices. Each change goes to both, and touches only the branch that moves.
#[derive(Debug)]
pub struct Poser<'a> {
    rig: &'a Rig,
    pose: &'a mut Pose,
    joint_to_model: &'a mut [Affine3A],
}

impl<'a> Poser<'a> {
    /// `joint_to_model` has been composed from the pose, by [`Rig::local_to_model`] or with a character's
    /// [`Controls`](crate::shape::Controls). Under a joint that is scaled unevenly, the pose can only approximate it.
    ///
    /// # Panics
    /// If it is shorter than the rig.
    pub fn new(rig: &'a Rig, pose: &'a mut Pose, joint_to_model: &'a mut [Affine3A]) -> Self {
        Self { joint_to_model: &mut joint_to_model[..rig.joints().len()], rig, pose }
    }

    /// A matrix for each joint, as it is now.
    #[inline]
    pub fn joint_to_model(&self) -> &[Affine3A] {
        self.joint_to_model
    }

    /// Where a joint is in the model's space.
    ///
    /// # Panics
    /// Like the calls below, if there is no such joint.
    #[inline]
    pub fn position(&self, joint: usize) -> Vec3 {
        self.joint_to_model[joint].translation.into()
    }

    /// Rotates a joint about its own position, by a rotation in the model's space.
    pub fn rotate(&mut self, joint: usize, rotation: Quat) {
        let rotation = rotation.normalize();
        let local = rotation_within(self.parent_to_model(joint), rotation) * self.pose.joint_to_parent[joint].rotation;
        if !local.is_finite() {
            return;
        }
        self.pose.joint_to_parent[joint].rotation = local.normalize();
        let (turn, pivot) = (Mat3A::from_quat(rotation), self.joint_to_model[joint].translation);
        for below in self.rig.hierarchy.branch(joint) {
            let Affine3A { matrix3, translation } = &mut self.joint_to_model[below];
            (*matrix3, *translation) = (turn * *matrix3, turn * (*translation - pivot) + pivot);
        }
    }

    /// Moves a joint by an offset in the model's space.
    pub fn translate(&mut self, joint: usize, offset: Vec3) {
        let local = self.parent_to_model(joint).inverse() * offset;
        if local.is_finite() {
            self.pose.joint_to_parent[joint].translation += local;
            self.rig.hierarchy.branch(joint).for_each(|it| self.joint_to_model[it].translation += Vec3A::from(offset));
        }
    }

    fn parent_to_model(&self, joint: usize) -> Mat3A {
        self.rig.joints()[joint].parent.map_or(Mat3A::IDENTITY, |parent| self.joint_to_model[parent].matrix3)
    }
}

/// A rotation of an outer space, as it is in an inner one, which may be scaled or mirrored.
pub(super) fn rotation_within(inner_to_outer: Mat3A, rotation: Quat) -> Quat {
    let axis =
        (inner_to_outer.transpose() * rotation.xyz()).normalize_or_zero() * inner_to_outer.determinant().signum();
    Quat::from_vec4((axis * rotation.xyz().length()).extend(rotation.w))
}

/// The shortest rotation from one direction to another. It keeps its precision at small angles, which glam's drops.
pub(super) fn arc(from: Vec3, to: Vec3) -> Quat {
    let Some((from, to)) = from.try_normalize().zip(to.try_normalize()) else { return Quat::IDENTITY };
    let axis = from.cross(to).reject_from_normalized(from).try_normalize();
    let angle = from.cross(to).length().atan2(from.dot(to));
    Quat::from_axis_angle(axis.unwrap_or_else(|| from.any_orthonormal_vector()), angle)
}

/// In radians, from −π to π: the rotation about a unit axis that takes one direction nearest to another.
pub(super) fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    let (sine, cosine) = (from.cross(to).dot(axis), from.dot(to));
    if sine.hypot(cosine).is_normal() { sine.atan2(cosine) } else { 0.0 }
}
