//! Between rigs that have different hierarchies.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat3, Mat3A, Quat, Vec3, Vec3A};

use super::file::{BoneMapFile, PositionRule, RotationRule, Step};
use super::{copy_morph_weights, pair_morph_slots};
use crate::error::Result;
use crate::rig::Rest;
use crate::{Pose, Rig, Transform};

/// A joint in its rig's base pose, in the source's model space.
#[derive(Clone, Copy, Debug)]
struct BaseJoint {
    parent: Option<usize>,
    base: Transform,
    /// The rotation from its parent's axes to the model's.
    parent_axes: Quat,
    /// From its parent's position to its own.
    offset: Vec3A,
    model_to_parent: Mat3A,
}

fn base_joints(rig: &Rig, base: &[Transform], top_to_model: Quat) -> Vec<BaseJoint> {
    let mut joint_to_model = Vec::<DMat3>::with_capacity(base.len());
    let base_joints = rig.joints().iter().zip(base).map(|(joint, &base)| {
        let parent_to_model = joint.parent.map_or(DMat3::from_quat(top_to_model.as_dquat()), |up| joint_to_model[up]);
        joint_to_model.push(parent_to_model * base.to_daffine().matrix3);
        // Negating mirrored axes changes no rotation that is carried through them.
        let unmirrored = DAffine3::from_mat3(parent_to_model * parent_to_model.determinant().signum());
        let model_to_parent = Some(parent_to_model.inverse().as_mat3()).filter(|matrix| matrix.is_finite());
        BaseJoint {
            parent: joint.parent,
            base,
            parent_axes: Transform::from_daffine(unmirrored).rotation,
            offset: (parent_to_model * base.translation.as_dvec3()).as_vec3a(),
            model_to_parent: model_to_parent.map_or(Mat3A::ZERO, Mat3A::from),
        }
    });
    base_joints.collect()
}

/// Converts poses between two rigs as `sinew retarget --no-ik` does. It is loaded from a `.bonemap` file.
#[derive(Clone, Debug)]
pub struct BoneMap {
    source: Vec<BaseJoint>,
    target: Vec<BaseJoint>,
    steps: Vec<Step>,
    morph_slots: Vec<Option<usize>>,
    rest: Arc<Rest>,
}

/// The working space of a [`BoneMap`]. Make one per thread, and use it for any number of characters.
#[derive(Clone, Debug)]
pub struct Workspace {
    source: Box<[(Quat, Affine3A)]>,
    target: Box<[(Quat, Vec3A)]>,
}

impl Workspace {
    /// Room for the map's two rigs.
    pub fn new(map: &BoneMap) -> Self {
        Self {
            source: vec![Default::default(); map.source.len()].into(),
            target: vec![Default::default(); map.target.len()].into(),
        }
    }
}

impl BoneMap {
    /// Loads a `.bonemap` file that was written for these two rigs.
    pub fn parse(bytes: &[u8], source: &Rig, target: &Rig) -> Result<Self> {
        let file = BoneMapFile::parse(bytes, source, target)?;
        Ok(Self {
            source: base_joints(source, &file.source_base, Quat::IDENTITY),
            target: base_joints(target, &file.target_base, file.facing.conjugate()),
            steps: file.steps,
            morph_slots: pair_morph_slots(source, target),
            rest: Arc::clone(&target.rest),
        })
    }

    /// Overwrites all of `target` with the pose that stands for `source`.
    ///
    /// # Panics
    /// If a pose or the workspace was made for a smaller rig.
    pub fn apply(&self, source: &Pose, target: &mut Pose, workspace: &mut Workspace) {
        for (joint, joint_base) in self.source.iter().enumerate() {
            let local = source.joint_to_parent[joint];
            let (parent_rotation, parent_to_model) =
                joint_base.parent.map_or_else(Default::default, |up| workspace.source[up]);
            let local_delta = joint_base.parent_axes
                * local.rotation
                * (joint_base.parent_axes * joint_base.base.rotation).conjugate();
            workspace.source[joint] =
                ((parent_rotation * local_delta).normalize(), parent_to_model * local.to_affine());
        }
        for step in &self.steps {
            let joint_base = &self.target[step.joint];
            let (parent_rotation, parent_position) =
                joint_base.parent.map_or_else(Default::default, |up| workspace.target[up]);
            let (mut local, mut rotation, mut position) =
                (joint_base.base, parent_rotation, parent_position + parent_rotation * joint_base.offset);
            if let Some(rule) = &step.rotation {
                rotation = workspace.rotation(rule);
                let local_delta =
                    (parent_rotation * joint_base.parent_axes).conjugate() * rotation * joint_base.parent_axes;
                local.rotation = (local_delta * joint_base.base.rotation).normalize();
            }
            if let Some(rule) = &step.position {
                position = workspace.position(rule);
                local.translation =
                    (joint_base.model_to_parent * (parent_rotation.conjugate() * (position - parent_position))).into();
            }
            (workspace.target[step.joint], target.joint_to_parent[step.joint]) = ((rotation, position), local);
        }
        copy_morph_weights(&self.morph_slots, &self.rest.morph_weights, source, target);
    }
}

impl Workspace {
    fn rotation(&self, rule: &RotationRule) -> Quat {
        let [first, second] = rule.drivers.map(|joint| self.source[joint].0);
        let blended = if rule.weight == 0.0 {
            first
        } else if rule.twist_axis == Vec3::ZERO {
            first.slerp(second, rule.weight)
        } else {
            let relative = first.conjugate() * second;
            let twist = 2.0 * (relative.xyz().dot(rule.twist_axis) * relative.w.signum()).atan2(relative.w.abs());
            first * Quat::from_axis_angle(rule.twist_axis, rule.weight * twist)
        };
        (blended * rule.correction).normalize()
    }

    fn position(&self, rule: &PositionRule) -> Vec3A {
        let start = rule.anchor.map_or(Vec3A::ZERO, |anchor| self.target[anchor].1) + Vec3A::from(rule.offset);
        rule.terms.iter().fold(start, |sum, term| {
            let (rotation, joint_to_model) = &self.source[term.joint];
            sum + Vec3A::from(term.weight) * joint_to_model.translation + *rotation * Vec3A::from(term.lever)
        })
    }
}
