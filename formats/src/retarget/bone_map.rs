//! Between rigs that have different hierarchies.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat3, Mat3A, Quat, Vec3, Vec3A};

use super::file::{Place, Recipe, Step, Turn};
use super::{copy_morph_weights, pair_morph_slots};
use crate::error::Result;
use crate::rig::Rest;
use crate::{Pose, Rig, Transform};

/// A joint in its rig's base pose, in the source's model space.
#[derive(Clone, Copy, Debug)]
struct Seat {
    parent: Option<usize>,
    base: Transform,
    /// The rotation from its parent's axes to the model's.
    parent_axes: Quat,
    /// From its parent's place to its own.
    offset: Vec3A,
    model_to_parent: Mat3A,
}

fn seats(rig: &Rig, base: &[Transform], top_to_model: Quat) -> Vec<Seat> {
    let mut joint_to_model = Vec::<DMat3>::with_capacity(base.len());
    let seats = rig.joints().iter().zip(base).map(|(joint, &base)| {
        let parent_to_model = joint.parent.map_or(DMat3::from_quat(top_to_model.as_dquat()), |up| joint_to_model[up]);
        joint_to_model.push(parent_to_model * base.to_daffine().matrix3);
        // Negating mirrored axes changes no rotation that is carried through them.
        let unmirrored = DAffine3::from_mat3(parent_to_model * parent_to_model.determinant().signum());
        let model_to_parent = Some(parent_to_model.inverse().as_mat3()).filter(|matrix| matrix.is_finite());
        Seat {
            parent: joint.parent,
            base,
            parent_axes: Transform::from_daffine(unmirrored).rotation,
            offset: (parent_to_model * base.translation.as_dvec3()).as_vec3a(),
            model_to_parent: model_to_parent.map_or(Mat3A::ZERO, Mat3A::from),
        }
    });
    seats.collect()
}

/// Converts poses between two rigs as `sinew retarget --no-ik` does. It is loaded from a `.bonemap` file.
#[derive(Clone, Debug)]
pub struct BoneMap {
    source: Vec<Seat>,
    target: Vec<Seat>,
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
        let recipe = Recipe::parse(bytes, source, target)?;
        Ok(Self {
            source: seats(source, &recipe.source_base, Quat::IDENTITY),
            target: seats(target, &recipe.target_base, recipe.facing.conjugate()),
            steps: recipe.steps,
            morph_slots: pair_morph_slots(source, target),
            rest: Arc::clone(&target.rest),
        })
    }

    /// Overwrites all of `target` with the pose that stands for `source`.
    ///
    /// # Panics
    /// If a pose or the workspace was made for a smaller rig.
    pub fn apply(&self, source: &Pose, target: &mut Pose, workspace: &mut Workspace) {
        for (joint, seat) in self.source.iter().enumerate() {
            let local = source.joint_to_parent[joint];
            let (above, parent_to_model) = seat.parent.map_or_else(Default::default, |up| workspace.source[up]);
            let own = seat.parent_axes * local.rotation * (seat.parent_axes * seat.base.rotation).conjugate();
            workspace.source[joint] = ((above * own).normalize(), parent_to_model * local.to_affine());
        }
        for step in &self.steps {
            let seat = &self.target[step.joint];
            let (above, parent_place) = seat.parent.map_or_else(Default::default, |up| workspace.target[up]);
            let (mut local, mut turn, mut place) = (seat.base, above, parent_place + above * seat.offset);
            if let Some(rule) = &step.turn {
                turn = workspace.turn(rule);
                let own = (above * seat.parent_axes).conjugate() * turn * seat.parent_axes;
                local.rotation = (own * seat.base.rotation).normalize();
            }
            if let Some(rule) = &step.place {
                place = workspace.place(rule);
                local.translation = (seat.model_to_parent * (above.conjugate() * (place - parent_place))).into();
            }
            (workspace.target[step.joint], target.joint_to_parent[step.joint]) = ((turn, place), local);
        }
        copy_morph_weights(&self.morph_slots, &self.rest.morph_weights, source, target);
    }
}

impl Workspace {
    fn turn(&self, rule: &Turn) -> Quat {
        let [first, second] = rule.leads.map(|joint| self.source[joint].0);
        let shared = if rule.share == 0.0 {
            first
        } else if rule.roll_axis == Vec3::ZERO {
            first.slerp(second, rule.share)
        } else {
            let between = first.conjugate() * second;
            let roll = 2.0 * (between.xyz().dot(rule.roll_axis) * between.w.signum()).atan2(between.w.abs());
            first * Quat::from_axis_angle(rule.roll_axis, rule.share * roll)
        };
        (shared * rule.correction).normalize()
    }

    fn place(&self, rule: &Place) -> Vec3A {
        let start = rule.holder.map_or(Vec3A::ZERO, |holder| self.target[holder].1) + Vec3A::from(rule.offset);
        rule.pulls.iter().fold(start, |sum, pull| {
            let (turn, joint_to_model) = &self.source[pull.joint];
            sum + Vec3A::from(pull.weight) * joint_to_model.translation + *turn * Vec3A::from(pull.lever)
        })
    }
}
