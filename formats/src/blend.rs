//! Pose blending, additive layers and joint masks.

use glam::{Quat, Vec3};

use crate::{Pose, Rig, Transform};

/// How much of a layer reaches each joint and morph slot, from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    joints: Box<[f32]>,
    morph_slots: Box<[f32]>,
}

impl Mask {
    /// The same weight for everything.
    pub fn new(rig: &Rig, weight: f32) -> Self {
        Self {
            joints: vec![weight; rig.joints().len()].into(),
            morph_slots: vec![weight; rig.morph_slots().len()].into(),
        }
    }

    /// Sets the weight of a joint and of all its descendants.
    pub fn set_branch(&mut self, rig: &Rig, top: usize, weight: f32) {
        for (joint, own) in self.joints.iter_mut().enumerate().skip(top) {
            if rig.lineage(joint).any(|ancestor| ancestor == top) {
                *own = weight;
            }
        }
    }

    /// A weight for each of [`Rig::joints`].
    pub fn joints_mut(&mut self) -> &mut [f32] {
        &mut self.joints
    }

    /// A weight for each of [`Rig::morph_slots`].
    pub fn morph_slots_mut(&mut self) -> &mut [f32] {
        &mut self.morph_slots
    }
}

impl Pose {
    /// Moves this pose towards another: not at all at weight 0, and all the way at 1.
    ///
    /// # Panics
    /// If the other pose or the mask is for a smaller rig.
    pub fn blend(&mut self, other: &Self, weight: f32, mask: Option<&Mask>) {
        let joint = |own: &mut Transform, joint: usize, weight: f32| {
            let other = &other.joint_to_parent[joint];
            own.translation = own.translation.lerp(other.translation, weight);
            own.rotation = own.rotation.lerp(other.rotation, weight);
            own.scale = own.scale.lerp(other.scale, weight);
        };
        self.mix(weight, mask, joint, |own, slot| other.morph_weights[slot] - own);
    }

    /// Additive blending: adds the difference of `layer` from `reference`, which is usually its clip's first frame.
    ///
    /// Each rotation is added about the joint's own axes, and scales multiply.
    ///
    /// # Panics
    /// If either pose or the mask is for a smaller rig.
    pub fn add(&mut self, layer: &Self, reference: &Self, weight: f32, mask: Option<&Mask>) {
        let joint = |own: &mut Transform, joint: usize, weight: f32| {
            let (to, from) = (&layer.joint_to_parent[joint], &reference.joint_to_parent[joint]);
            let scale_ratio = Vec3::select(from.scale.cmpeq(Vec3::ZERO), Vec3::ONE, to.scale / from.scale);
            own.translation += (to.translation - from.translation) * weight;
            own.rotation *= Quat::IDENTITY.lerp(from.rotation.conjugate() * to.rotation, weight);
            own.scale *= Vec3::ONE.lerp(scale_ratio, weight);
        };
        self.mix(weight, mask, joint, |_, slot| layer.morph_weights[slot] - reference.morph_weights[slot]);
    }

    fn mix(
        &mut self,
        weight: f32,
        mask: Option<&Mask>,
        mix_joint: impl Fn(&mut Transform, usize, f32),
        morph_change: impl Fn(f32, usize) -> f32,
    ) {
        for (joint, own) in self.joint_to_parent.iter_mut().enumerate() {
            let weight = weight * mask.map_or(1.0, |mask| mask.joints[joint]);
            if weight != 0.0 {
                mix_joint(own, joint, weight);
            }
        }
        for (slot, own) in self.morph_weights.iter_mut().enumerate() {
            *own += morph_change(*own, slot) * weight * mask.map_or(1.0, |mask| mask.morph_slots[slot]);
        }
    }
}
