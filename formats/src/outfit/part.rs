//! One skin of an outfit.

use glam::Affine3A;

use crate::skin::Stream;
use crate::{Pose, Skin};

/// A skin that is being worn.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub(super) skin: Skin<'a>,
    /// The outfit's number for the joint of each binding.
    pub(super) joints: Vec<u32>,
    /// Where each of the skin's own joints is among the outfit's appended ones.
    pub(super) appended: Vec<usize>,
    pub(super) mesh_to_model: Vec<Affine3A>,
    /// For each primitive, the indices of each level of detail. Empty while nothing covers it.
    pub(super) uncovered: Vec<Vec<Stream<'a>>>,
    /// For each morph target, whether another part has turned it on.
    pub(super) is_corrected: Vec<bool>,
    /// If it has clips of its own: the pose that they have given it, and room to sample another.
    pub(super) poses: Option<[Pose; 2]>,
}

impl<'a> Part<'a> {
    pub(super) fn new(skin: &Skin<'a>) -> Self {
        let (joints, appended, uncovered, is_corrected) = Default::default();
        let mesh_to_model = vec![Affine3A::IDENTITY; skin.bindings.len()];
        let poses = skin.own_clips().map(|(rig, _)| [Pose::new(rig), Pose::new(rig)]);
        Self { skin: skin.clone(), joints, appended, mesh_to_model, uncovered, is_corrected, poses }
    }

    /// Blends its own pose towards its clip of that name, or towards rest if it has none.
    pub(super) fn play(&mut self, name: &str, seconds: f64, weight: f32) {
        let Some(((rig, clips), [pose, sampled])) = self.skin.own_clips().zip(self.poses.as_mut()) else { return };
        match clips.iter().find(|clip| clip.name() == name) {
            Some(clip) => clip.sample(seconds, sampled),
            None => {
                sampled.joint_to_parent.copy_from_slice(&rig.rest.joint_to_parent);
                sampled.morph_weights.copy_from_slice(&rig.rest.morph_weights);
            }
        }
        pose.blend(sampled, weight, None);
    }

    /// Its vertices and materials.
    #[inline]
    pub fn skin(&self) -> &Skin<'a> {
        &self.skin
    }

    /// For each of its skin's bindings, the joint among [`Outfit::joint_to_model`](crate::Outfit::joint_to_model), for
    /// an engine that multiplies by the inverse bind matrices itself. It changes when a part is put on or taken off.
    pub fn joints(&self) -> &[u32] {
        &self.joints
    }

    /// The matrices that its vertices index.
    #[inline]
    pub fn mesh_to_model(&self) -> &[Affine3A] {
        &self.mesh_to_model
    }

    /// The weight of each of its morph targets: those that a pose drives, those that [its own clips](crate::Outfit::play)
    /// do, and those that fit it to the other layers.
    pub fn morph_weights(&self, pose: &Pose) -> impl ExactSizeIterator<Item = f32> {
        self.skin.morphs.iter().enumerate().map(|(target, morph)| match &self.poses {
            _ if self.is_corrected[target] => 1.0,
            Some([own, _]) if morph.slot.is_none() => own.morph_weights[target],
            _ => morph.weight_in(pose),
        })
    }

    /// The index buffer of one of its primitives, without the triangles that other parts cover.
    ///
    /// Level 0 is the full detail, and any level beyond the last is the last. The buffer changes only when a part
    /// is put on or taken off.
    ///
    /// # Panics
    /// If there is no such primitive.
    pub fn visible_indices(&self, primitive: usize, level: usize) -> &Stream<'a> {
        let whole = &self.skin.primitives[primitive];
        let level = level.min(whole.lods.len());
        let all = || level.checked_sub(1).map_or(&whole.indices, |lod| &whole.lods[lod].indices);
        self.uncovered[primitive].get(level).unwrap_or_else(all)
    }
}
