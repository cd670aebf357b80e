//! Pose blending, additive layers and joint masks.

use glam::{Quat, Vec3, Vec4};

use crate::simd::{self, finite_or_zero};
use crate::transform::mirrored;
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
        if top < self.joints.len() {
            rig.hierarchy.branch(top).for_each(|joint| self.joints[joint] = weight);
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
        simd::blend(&mut self.joint_to_parent, &other.joint_to_parent, weight, mask.map(|mask| &mask.joints[..]));
        self.mix_morphs(weight, mask, |own, slot| other.morph_weights[slot] - own);
    }

    /// Becomes the weighted mean of some poses, in any order. If none has a weight above 0, it stays as it is.
    ///
    /// # Panics
    /// If one of them is for a smaller rig.
    pub fn blend_all<'p>(&mut self, poses: impl IntoIterator<Item = (&'p Self, f32), IntoIter: Clone>) {
        let poses = poses.into_iter().filter(|&(_, weight)| finite_or_zero(weight) > 0.0);
        let Some((heaviest, most)) = poses.clone().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        let total: f32 = poses.clone().map(|(_, weight)| weight / most).sum();
        self.joint_to_parent.fill(Transform::from_arrays([0.0; 3], [0.0; 4], [0.0; 3]));
        self.morph_weights.fill(0.0);
        for (pose, weight) in poses.map(|(pose, weight)| (pose, weight / most / total)) {
            for (joint, sum) in self.joint_to_parent.iter_mut().enumerate() {
                let own = &pose.joint_to_parent[joint];
                let sign = own.rotation.dot(heaviest.joint_to_parent[joint].rotation);
                sum.rotation += own.rotation * weight.copysign(sign);
                sum.translation += own.translation * weight;
                sum.scale += own.scale * weight;
            }
            self.mix_morphs(weight, None, |_, slot| pose.morph_weights[slot]);
        }
        self.joint_to_parent.iter_mut().for_each(|sum| sum.rotation = sum.rotation.normalize());
    }

    /// [`blend`](Self::blend), with rotations taken in the model's space. A masked upper body then points where it does
    /// in the other pose, however this one turns the hips.
    ///
    /// # Panics
    /// If either pose or the mask is for a smaller rig.
    pub fn blend_in_model_space(&mut self, rig: &Rig, other: &Self, weight: f32, mask: Option<&Mask>) {
        // For each joint: its rotation in this pose, in the other and in the result, and its scale's signs.
        let found: &mut [[[f32; 4]; 4]] = bytemuck::cast_slice_mut(&mut self.workspace[8..]);
        for (joint, parent) in rig.joints().iter().map(|joint| joint.parent).enumerate() {
            let (own, layer) = (&mut self.joint_to_parent[joint], &other.joint_to_parent[joint]);
            let [base, over, result, signs] = parent.map_or([Vec4::W; 4], |parent| found[parent].map(Vec4::from_array));
            let ([base, over, result], signs) = ([base, over, result].map(Quat::from_vec4), signs.truncate());
            let (base, over) = (base * mirrored(own.rotation, signs), over * mirrored(layer.rotation, signs));
            let weight = finite_or_zero(weight * mask.map_or(1.0, |mask| mask.joints[joint]));
            if weight != 0.0 {
                own.rotation = mirrored(result.conjugate() * base.lerp(over, weight), signs).normalize();
                own.translation = own.translation.lerp(layer.translation, weight);
                own.scale = own.scale.lerp(layer.scale, weight);
            }
            let result = result * mirrored(own.rotation, signs);
            let signs = Vec3::ONE.copysign(signs) * Vec3::ONE.copysign(own.scale);
            found[joint] = [base.into(), over.into(), result.into(), signs.extend(0.0).into()];
        }
        self.mix_morphs(weight, mask, |own, slot| other.morph_weights[slot] - own);
    }

    /// Additive blending: adds the difference of `layer` from `reference`, which is usually its clip's first frame.
    ///
    /// Each rotation is added about the joint's own axes, and scales multiply.
    ///
    /// # Panics
    /// If either pose or the mask is for a smaller rig.
    pub fn add(&mut self, layer: &Self, reference: &Self, weight: f32, mask: Option<&Mask>) {
        for (joint, own) in self.joint_to_parent.iter_mut().enumerate() {
            let (to, from) = (&layer.joint_to_parent[joint], &reference.joint_to_parent[joint]);
            let weight = finite_or_zero(weight * mask.map_or(1.0, |mask| mask.joints[joint]));
            if weight != 0.0 {
                let scale_ratio = Vec3::select(from.scale.cmpeq(Vec3::ZERO), Vec3::ONE, to.scale / from.scale);
                own.translation += (to.translation - from.translation) * weight;
                own.rotation *= Quat::IDENTITY.lerp(from.rotation.conjugate() * to.rotation, weight);
                own.scale *= Vec3::ONE.lerp(scale_ratio, weight);
            }
        }
        self.mix_morphs(weight, mask, |_, slot| layer.morph_weights[slot] - reference.morph_weights[slot]);
    }

    fn mix_morphs(&mut self, weight: f32, mask: Option<&Mask>, change: impl Fn(f32, usize) -> f32) {
        for (slot, own) in self.morph_weights.iter_mut().enumerate() {
            *own += change(*own, slot) * finite_or_zero(weight * mask.map_or(1.0, |mask| mask.morph_slots[slot]));
        }
    }
}
