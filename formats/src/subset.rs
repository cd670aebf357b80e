//! Some of a rig's joints, for sampling and composing less than a whole pose.

use glam::{Affine3A, Vec3};

use crate::hierarchy::Composition;
use crate::{Pose, Rig, Skin};

/// Some of a rig's joints, with all their ancestors: those of the hit boxes, say, or a level of detail.
#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    pub(crate) is_member: Box<[bool]>,
    pub(crate) others: Box<[u16]>,
    members: Composition,
}

impl Subset {
    /// These joints and their ancestors.
    ///
    /// # Panics
    /// If one does not exist.
    pub fn new(rig: &Rig, joints: impl IntoIterator<Item = usize>) -> Self {
        let mut is_member = vec![false; rig.joints().len()];
        joints.into_iter().flat_map(|joint| rig.lineage(joint)).for_each(|joint| is_member[joint] = true);
        let others = (0..is_member.len() as u16).filter(|&joint| !is_member[usize::from(joint)]).collect();
        Self { members: rig.hierarchy.whole.filtered(&is_member), is_member: is_member.into(), others }
    }

    /// A level of detail: the joints that move something of these skins which is at least `metres` away from them at
    /// rest. On a person, 0.15 leaves out the fingers, the toes and the face.
    ///
    /// # Panics
    /// If a skin was loaded for a larger rig.
    pub fn for_detail<'s, 'a: 's>(rig: &Rig, skins: impl IntoIterator<Item = &'s Skin<'a>>, metres: f32) -> Self {
        let (joint_to_model, mut kept) = (rig.rest_to_model(), vec![false; rig.joints().len()]);
        for (joint, to_joint, [low, high]) in skins.into_iter().flat_map(Skin::bounds_on_rig) {
            let to_model = joint_to_model[joint] * to_joint;
            let corners = (0..8).map(|n| Vec3::select([n & 1 > 0, n & 2 > 0, n & 4 > 0].into(), high, low));
            let is_far = |joint: &usize| {
                let position = Vec3::from(joint_to_model[*joint].translation);
                corners.clone().any(|corner| to_model.transform_point3(corner).distance(position) >= metres)
            };
            rig.lineage(joint).find(is_far).into_iter().for_each(|joint| kept[joint] = true);
        }
        Self::new(rig, (0..kept.len()).filter(|&joint| kept[joint]))
    }

    /// In increasing order.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = usize> {
        self.members.joints.iter().map(|&joint| joint.into())
    }

    /// [`Rig::local_to_model`] for these joints. The matrices of the others stay as they were.
    ///
    /// # Panics
    /// If the pose is for a rig with fewer joints, or `joint_to_model` is shorter than the rig.
    pub fn local_to_model(&self, pose: &Pose, joint_to_model: &mut [Affine3A]) {
        self.members.compose(&pose.joint_to_parent[..self.is_member.len()], joint_to_model);
    }
}
