//! Between rigs that have one hierarchy and different proportions.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::mode::Formula;
use super::{TranslationMode, copy_morph_weights, defaults, pair_morph_slots};
use crate::names::without_namespace;
use crate::rig::{Joint, JointKind, Rest};
use crate::{Pose, Rig, Transform};

/// Two groups' matrices that are this close in every element differ by rounding, and not in units or axes.
const SAME_SPACE_TOLERANCE: f64 = 1e-4;

/// Why two rigs do not share a hierarchy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// The first of the target's joints that has another parent in the source. `None` if no joint is in both.
    pub joint: Option<String>,
}

impl fmt::Display for Misfit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.joint {
            Some(joint) => write!(out, "the joint `{joint}` has a different parent in each rig"),
            None => write!(out, "the rigs share no joint"),
        }
    }
}

impl std::error::Error for Misfit {}

#[derive(Clone, Debug)]
struct JointPair {
    source: usize,
    /// Not the identity where the groups round the skeletons differ in their units or axes.
    source_parent_to_target_parent: Transform,
    /// In the space of the target's parent.
    source_rest: Transform,
    mode: TranslationMode,
    formula: Formula,
}

/// Converts poses between two rigs of one hierarchy: rotations and scales are copied, and each joint's
/// translation follows its [`TranslationMode`]. Joints are numbered as in the target.
///
/// At first the root, IK and weapon joints have `Animation`, the hips `AnimationScaled` and the rest `Skeleton`.
#[derive(Clone, Debug)]
pub struct SharedSkeleton {
    joint_pairs: Vec<Option<JointPair>>,
    parents: Vec<Option<usize>>,
    morph_slots: Vec<Option<usize>>,
    rest: Arc<Rest>,
}

impl SharedSkeleton {
    /// Pairs the joints whose names are equal but for a namespace. Either rig may have branches that the other lacks.
    pub fn new(source: &Rig, target: &Rig) -> Result<Self, Misfit> {
        let key = |joint: &Joint| without_namespace(&joint.name).to_owned();
        let mut unclaimed = HashMap::<_, Vec<usize>>::new();
        let mut joints: Vec<_> = source.joints().iter().enumerate().collect();
        // A mesh may have the name of a bone, so bones choose first.
        joints.sort_by_key(|(_, joint)| joint.kind != JointKind::Bone);
        joints.iter().rev().for_each(|&(index, joint)| unclaimed.entry(key(joint)).or_default().push(index));
        let mut order: Vec<_> = (0..target.joints().len()).collect();
        order.sort_by_key(|&joint| target.joints()[joint].kind != JointKind::Bone);
        let claim = |to: usize| Some((unclaimed.get_mut(&key(&target.joints()[to]))?.pop()?, to));
        Self::with_pairs(source, target, &order.into_iter().filter_map(claim).collect::<Vec<_>>())
    }

    /// [`new`](Self::new) with given pairs, each a joint of the source and one of the target.
    ///
    /// # Panics
    /// If a pair names a joint that its rig lacks.
    pub fn with_pairs(source: &Rig, target: &Rig, pairs: &[(usize, usize)]) -> Result<Self, Misfit> {
        let (from, to) = (source.joints(), target.joints());
        let (mut source_of, mut is_paired) = (vec![None; to.len()], vec![false; from.len()]);
        for &(a, b) in pairs.iter().filter(|&&pair| !are_unlike_groups(from, to, pair)) {
            (source_of[b], is_paired[a]) = (Some(a), true);
        }
        let mut joint_pairs = Vec::<Option<JointPair>>::with_capacity(to.len());
        for (joint, mode) in defaults::modes(to).into_iter().enumerate() {
            let Some(source) = source_of[joint] else {
                joint_pairs.push(None);
                continue;
            };
            let above = (
                paired_ancestor(from, source, |up| is_paired[up]),
                paired_ancestor(to, joint, |up| source_of[up].is_some()),
            );
            let (Some((source_top, source_chain)), Some((top, chain))) = above else {
                return Err(Misfit { joint: Some(to[joint].name.clone()) });
            };
            if source_top != top.and_then(|top| source_of[top]) {
                return Err(Misfit { joint: Some(to[joint].name.clone()) });
            }
            let unit = top.and_then(|top| joint_pairs[top].as_ref()).map_or(1.0, JointPair::unit);
            let between = chain.inverse() * DAffine3::from_scale(DVec3::splat(unit.into())) * source_chain;
            let between = if between.is_finite() { Transform::from_daffine(between) } else { Transform::IDENTITY };
            let source_rest = change_parent_space(between, from[source].rest);
            let formula = Formula::of(mode, source_rest, to[joint].rest);
            joint_pairs.push(Some(JointPair {
                source,
                source_parent_to_target_parent: between,
                source_rest,
                mode,
                formula,
            }));
        }
        if joint_pairs.iter().all(Option::is_none) {
            return Err(Misfit { joint: None });
        }
        let parents = to.iter().map(|joint| joint.parent).collect();
        Ok(Self { joint_pairs, parents, morph_slots: pair_morph_slots(source, target), rest: Arc::clone(&target.rest) })
    }

    /// The source's joint that drives one of the target's, and its mode. `None` for a joint that stays at rest.
    pub fn link(&self, joint: usize) -> Option<(usize, TranslationMode)> {
        self.joint_pairs.get(joint)?.as_ref().map(|link| (link.source, link.mode))
    }

    /// Sets the mode of one joint.
    pub fn set_mode(&mut self, joint: usize, mode: TranslationMode) {
        if let Some(Some(link)) = self.joint_pairs.get_mut(joint) {
            (link.mode, link.formula) = (mode, Formula::of(mode, link.source_rest, self.rest.joint_to_parent[joint]));
        }
    }

    /// Sets the mode of a joint and of all below it.
    pub fn set_branch_mode(&mut self, top: usize, mode: TranslationMode) {
        for joint in top..self.joint_pairs.len() {
            if std::iter::successors(Some(joint), |&up| self.parents[up]).any(|up| up == top) {
                self.set_mode(joint, mode);
            }
        }
    }

    /// One joint's transform, given that of the source's joint that drives it.
    ///
    /// # Panics
    /// If the target has no such joint.
    pub fn convert(&self, joint: usize, animated: Transform) -> Transform {
        self.joint_pairs[joint].as_ref().map_or(self.rest.joint_to_parent[joint], |link| link.convert(animated))
    }

    /// Overwrites all of `target` with the pose that stands for `source`.
    ///
    /// # Panics
    /// If a pose was made for a smaller rig.
    pub fn apply(&self, source: &Pose, target: &mut Pose) {
        for (joint, (link, rest)) in self.joint_pairs.iter().zip(&self.rest.joint_to_parent).enumerate() {
            target.joint_to_parent[joint] =
                link.as_ref().map_or(*rest, |link| link.convert(source.joint_to_parent[link.source]));
        }
        copy_morph_weights(&self.morph_slots, &self.rest.morph_weights, source, target);
    }
}

impl JointPair {
    fn unit(&self) -> f32 {
        self.source_parent_to_target_parent.scale.y
    }

    fn convert(&self, animated: Transform) -> Transform {
        self.formula.apply(change_parent_space(self.source_parent_to_target_parent, animated))
    }
}

/// The scale stays as it is: a change of unit passes on to the translations further down.
fn change_parent_space(old_parent_to_new: Transform, joint: Transform) -> Transform {
    let Transform { translation, rotation, scale } = old_parent_to_new;
    let translation = rotation * (scale * joint.translation) + translation;
    Transform { translation, rotation: rotation * joint.rotation, scale: joint.scale }
}

/// The nearest paired ancestor, and the matrix from the joint's parent to it. `None` if a bone is in the way.
fn paired_ancestor(
    joints: &[Joint],
    joint: usize,
    is_paired: impl Fn(usize) -> bool,
) -> Option<(Option<usize>, DAffine3)> {
    let (mut above, mut parent_to_above) = (joints[joint].parent, DAffine3::IDENTITY);
    while let Some(between) = above.filter(|&up| !is_paired(up)).map(|up| &joints[up]) {
        if between.kind == JointKind::Bone {
            return None;
        }
        (above, parent_to_above) = (between.parent, between.rest.to_daffine() * parent_to_above);
    }
    Some((above, parent_to_above))
}

/// Whether both are groups outside the bones, like Blender's `Armature`, that hold different units or axes.
fn are_unlike_groups(from: &[Joint], to: &[Joint], (a, b): (usize, usize)) -> bool {
    let is_bone = |joint: &Joint| joint.kind == JointKind::Bone;
    let is_group = |joints: &[Joint], joint: usize| {
        !std::iter::successors(Some(joint), |&up| joints[up].parent).any(|up| is_bone(&joints[up]))
    };
    let linear = |joint: &Joint| joint.rest.to_daffine().matrix3;
    let is_alike = linear(&from[a]).abs_diff_eq(linear(&to[b]), SAME_SPACE_TOLERANCE);
    !is_alike && is_group(from, a) && is_group(to, b) && to.iter().any(is_bone)
}
