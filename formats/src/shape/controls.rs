//! Offsets to joints, applied between sampling and skinning.

use glam::{Affine3A, Quat, Vec3};

use crate::rig::JointKind;
use crate::{Pose, Rig};

/// A change to one joint, on top of whatever a clip does to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Control {
    /// Added to its translation, in its parent's space.
    pub offset: Vec3,
    /// A rotation that is applied before the joint's, so about its own axes.
    pub turn: Quat,
    /// Scales its skin and props along its own axes. The bones below move out with it, and keep their size and shape.
    pub scale: Vec3,
    /// Scales it together with everything below it.
    pub branch_scale: f32,
}

impl Control {
    /// Changes nothing.
    pub const NONE: Self = Self { offset: Vec3::ZERO, turn: Quat::IDENTITY, scale: Vec3::ONE, branch_scale: 1.0 };

    /// Adds some amount of another control. Scales multiply, so −1 undoes what 1 does.
    pub fn add(&mut self, other: &Self, amount: f32) {
        self.offset += other.offset * amount;
        self.turn = (self.turn * Quat::from_scaled_axis(other.turn.to_scaled_axis() * amount)).normalize();
        self.scale *= other.scale.powf(amount);
        self.branch_scale *= other.branch_scale.powf(amount);
    }
}

impl Default for Control {
    fn default() -> Self {
        Self::NONE
    }
}

/// A [`Control`] for every joint of one character. Make it once; nothing here allocates after that.
#[derive(Clone, Debug)]
pub struct Controls {
    controls: Box<[Control]>,
    parents: Box<[Option<usize>]>,
    /// Per joint: it is no bone and has none below it, so it takes its parent's scale.
    is_prop: Box<[bool]>,
}

impl Controls {
    /// Controls that change nothing yet.
    pub fn new(rig: &Rig) -> Self {
        let joints = rig.joints();
        let mut is_prop: Box<[_]> =
            joints.iter().map(|joint| joint.kind != JointKind::Bone && joint.parent.is_some()).collect();
        for (index, joint) in joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                is_prop[parent] &= is_prop[index];
            }
        }
        Self {
            controls: vec![Control::NONE; joints.len()].into(),
            parents: joints.iter().map(|joint| joint.parent).collect(),
            is_prop,
        }
    }

    /// One for each of [`Rig::joints`].
    #[inline]
    pub fn joints(&self) -> &[Control] {
        &self.controls
    }

    /// The controls, to change.
    #[inline]
    pub fn joints_mut(&mut self) -> &mut [Control] {
        &mut self.controls
    }

    /// [`Rig::local_to_model`], with the controls applied.
    ///
    /// # Panics
    /// If the pose is for a rig with fewer joints, or `joint_to_model` is shorter than the rig.
    pub fn local_to_model(&self, pose: &Pose, joint_to_model: &mut [Affine3A]) {
        let controlled = |joint: usize, parent_scale: Vec3| {
            let (mut local, control) = (pose.joint_to_parent()[joint], &self.controls[joint]);
            local.translation = (local.translation + control.offset) * parent_scale;
            local.rotation *= control.turn;
            local.scale *= control.branch_scale;
            local.to_affine()
        };
        // Bones are composed without their own scales: a scale and a child's rotation would make a shear.
        for (joint, &parent) in self.parents.iter().enumerate().filter(|&(joint, _)| !self.is_prop[joint]) {
            joint_to_model[joint] = match parent {
                Some(parent) => joint_to_model[parent] * controlled(joint, self.controls[parent].scale),
                None => controlled(joint, Vec3::ONE),
            };
        }
        for (joint, &parent) in self.parents.iter().enumerate() {
            if let Some(parent) = parent.filter(|_| self.is_prop[joint]) {
                joint_to_model[joint] = joint_to_model[parent] * controlled(joint, Vec3::ONE);
            }
            joint_to_model[joint] *= Affine3A::from_scale(self.controls[joint].scale);
        }
    }

    /// Changes a joint's offset so that it moves by `drag`, in model space, as an editor's handle does.
    ///
    /// `joint_to_model` is the last result of [`local_to_model`](Self::local_to_model). Under a parent that is
    /// scaled to nothing, the joint stays.
    pub fn drag(&mut self, joint: usize, drag: Vec3, joint_to_model: &[Affine3A]) {
        let in_parent =
            self.parents[joint].map_or(drag, |parent| joint_to_model[parent].inverse().transform_vector3(drag));
        if in_parent.is_finite() {
            self.controls[joint].offset += in_parent;
        }
    }
}
