use crate::{Rig, Transform};

/// The state of one character at one moment. Make it once, and sample into it every frame.
#[derive(Clone, Debug)]
pub struct Pose {
    pub(crate) joint_to_parent: Box<[Transform]>,
    pub(crate) morph_weights: Box<[f32]>,
    /// Eight zeros, and then each channel's value on two frames while it is sampled. Blending uses the room too.
    pub(crate) workspace: Box<[[f32; 2]]>,
}

impl Pose {
    /// The rig's rest pose.
    pub fn new(rig: &Rig) -> Self {
        Self {
            joint_to_parent: rig.rest.joint_to_parent.clone(),
            morph_weights: rig.rest.morph_weights.clone(),
            workspace: vec![[0.0; 2]; 8 * (1 + crate::clip::max_groups(rig).max(rig.joints().len()))].into(),
        }
    }

    /// Makes this pose equal to another, with no allocation.
    ///
    /// # Panics
    /// If that is for a rig of another size.
    pub fn copy_from(&mut self, other: &Self) {
        self.joint_to_parent.copy_from_slice(&other.joint_to_parent);
        self.morph_weights.copy_from_slice(&other.morph_weights);
    }

    /// A transform for each of [`Rig::joints`].
    #[inline]
    pub fn joint_to_parent(&self) -> &[Transform] {
        &self.joint_to_parent
    }

    /// The transforms, to change between sampling and skinning.
    #[inline]
    pub fn joint_to_parent_mut(&mut self) -> &mut [Transform] {
        &mut self.joint_to_parent
    }

    /// A weight for each of [`Rig::morph_slots`].
    #[inline]
    pub fn morph_weights(&self) -> &[f32] {
        &self.morph_weights
    }

    /// The weights, to change between sampling and skinning.
    #[inline]
    pub fn morph_weights_mut(&mut self) -> &mut [f32] {
        &mut self.morph_weights
    }
}

impl PartialEq for Pose {
    fn eq(&self, other: &Self) -> bool {
        self.joint_to_parent == other.joint_to_parent && self.morph_weights == other.morph_weights
    }
}
