//! Serialises a retargeter's plan as the contents of a `.bonemap` file.
//!
//! The phases that need no IK run once here, on symbolic values in place of a frame's. Each function names the one
//! that it mirrors. What each node ends up with, relative to its parent, is its step in the file.

use std::iter::successors;

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Transform};
use sinew_formats::retarget::{BoneMapFile, PositionRule, PositionTerm, RotationRule, Step};

use super::biped_solver::Calibration;
use super::helpers::HelperBones;
use super::partial::floating_hands;
use super::plan::{Driver, Plan, RotationDrive, translation_parent};
use super::retargeter::Retargeter;
use super::source_clip::SourceClip;
use super::source_to_target::SourceToTarget;
use super::symbolic::{SymbolicPosition, SymbolicRotation};
use crate::kinematics::body::Body;
use crate::kinematics::timeline::Timeline;

/// As a fraction of the target's size. A shorter offset is lost in the runtime's `f32` arithmetic.
const MIN_OFFSET: f64 = 1e-7;
/// A scale whose axes differ by less than this fraction is uniform but for the rounding of a bind matrix.
const UNIFORM_SCALE_TOLERANCE: f32 = 1e-4;

impl Retargeter<'_> {
    /// The rules for two rigs whose joints are the first `joint_counts` nodes of the source and of the target.
    ///
    /// The source's first clip, or else its reference pose, shows where its floor is and how its feet lie.
    pub(crate) fn to_bone_map(&self, joint_counts: [usize; 2]) -> Result<BoneMapFile> {
        let first_clip = self.source.skeleton.scene.clips.first().map(|clip| SourceClip::of(self, clip)).transpose()?;
        let (source_frames, timeline) = match &first_clip {
            Some(clip) => clip.excerpts(),
            None => (vec![self.source.reference_frame()].into(), Timeline::single_frame()),
        };
        let Calibration { mut plan, to_target, .. } = self.calibrate(&source_frames, &timeline);

        plan.keep_drivers_below(&self.source, joint_counts[0]);

        let mut frame = SymbolicFrame::new(self, &plan);
        self.target.order.iter().for_each(|&node| frame.transfer(node));
        frame.move_root_and_hips(&to_target);
        frame.position_floating_hands();
        if let Some(solver) = self.biped_solver.as_ref().filter(|_| !self.copies_exactly()) {
            frame.drive_helpers(&solver.helpers);
        }
        if self.options.no_root {
            frame.reset_root();
        }

        let mut file = BoneMapFile::default();
        file.facing = self.source.facing.as_quat();
        file.source_base = (0..joint_counts[0]).map(|joint| frame.source_base(joint)).collect();
        file.target_base = self.target.skeleton.reference.node_to_parent[..joint_counts[1]].to_vec();
        file.steps = frame.steps(joint_counts[1]);
        Ok(file)
    }
}

/// The target's pose as a function of the source's, in the target's world space.
struct SymbolicFrame<'a> {
    retargeter: &'a Retargeter<'a>,
    plan: &'a Plan,
    /// Per node of the source, its rotation in the file's base pose, from which a driver's is measured.
    base_rotations: Vec<DQuat>,
    /// These are per node of the target.
    rotations: Vec<SymbolicRotation>,
    positions: Vec<SymbolicPosition>,
    /// The node that each one's position is best stated from.
    anchors: Vec<Option<NodeId>>,
}

impl<'a> SymbolicFrame<'a> {
    fn new(retargeter: &'a Retargeter<'a>, plan: &'a Plan) -> Self {
        let count = plan.drives.len();
        Self {
            retargeter,
            plan,
            base_rotations: base_rotations(&retargeter.source, plan),
            rotations: vec![SymbolicRotation::default(); count],
            positions: vec![SymbolicPosition::default(); count],
            anchors: vec![None; count],
        }
    }

    fn source_rotation(&self, Driver { joint, alignment }: Driver) -> SymbolicRotation {
        SymbolicRotation::driven(joint, self.base_rotations[joint] * alignment)
    }

    /// Where a node would be if it were rigidly attached to `parent`.
    fn rigid_position(&self, node: NodeId, parent: Option<NodeId>) -> SymbolicPosition {
        let target = &self.retargeter.target;
        parent.map_or(SymbolicPosition::constant(target.positions[node]), |parent| {
            self.rotations[parent].rotate(target.offset(parent, node)).plus(1.0, &self.positions[parent])
        })
    }

    fn translate(&mut self, nodes: &[NodeId], by: &SymbolicPosition) {
        for &node in nodes {
            self.positions[node] = std::mem::take(&mut self.positions[node]).plus(1.0, by);
        }
    }

    /// [`Plan::transfer`], for one node.
    fn transfer(&mut self, node: NodeId) {
        let (Retargeter { source, target, rig_pair, .. }, drive) = (self.retargeter, self.plan.drives[node]);
        self.rotations[node] = match drive.rotation {
            RotationDrive::Rest => target.logical_parents[node].map(|up| self.rotations[up]).unwrap_or_default(),
            RotationDrive::Copy(driver) | RotationDrive::Blend(driver, _, 0.0) => self.source_rotation(driver),
            RotationDrive::Blend(first, second, weight) => {
                self.source_rotation(first).slerp(self.source_rotation(second), weight)
            }
        };
        self.anchors[node] = drive.position_parent.or(target.logical_parents[node]);
        let mut position = self.rigid_position(node, self.anchors[node]);
        if let Some(joint) = drive.translation_source {
            let rigid = match translation_parent(source, joint, target.logical_parents[node].is_none()) {
                Some(parent) => SymbolicRotation::driven(parent, self.base_rotations[parent])
                    .rotate(source.offset(parent, joint))
                    .plus(1.0, &SymbolicPosition::of_joint(parent)),
                None => SymbolicPosition::constant(source.positions[joint]),
            };
            let scale = if drive.is_translation_absolute { 1.0 } else { rig_pair.scale };
            position = position.plus(scale, &SymbolicPosition::of_joint(joint).plus(-1.0, &rigid));
        }
        self.positions[node] = position;
    }

    /// The rest of [`Retargeter::transfer`].
    fn move_root_and_hips(&mut self, to_target: &SourceToTarget) {
        let Retargeter { target, rig_pair, body_nodes, .. } = self.retargeter;
        let extra_stride = to_target.stride - 1.0;
        if let Some(root) = self.retargeter.moving_root() {
            let travel = SymbolicPosition::constant(-target.positions[root]).plus(1.0, &self.positions[root]);
            self.translate(
                &target.subtree(root),
                &SymbolicPosition::default().plus(extra_stride, &travel.horizontal()),
            );
        }
        let [source_pivots, target_pivots] = self.retargeter.pivots();
        let mut travel = SymbolicPosition::constant(-to_target.source_origin);
        let mut offset = SymbolicPosition::constant(to_target.target_origin);
        for (from, to) in source_pivots.into_iter().zip(target_pivots) {
            travel = travel.plus(0.5, &SymbolicPosition::of_joint(from));
            offset = offset.plus(-0.5, &self.positions[to]);
        }
        let offset = offset.plus(to_target.scale, &travel).plus(to_target.scale * extra_stride, &travel.horizontal());
        self.translate(body_nodes, &offset);
        self.anchors[rig_pair.hips[1]] = None;
    }

    /// [`super::partial::position_floating_hands`].
    fn position_floating_hands(&mut self) {
        let Retargeter { source, target, rig_pair, .. } = self.retargeter;
        let Some(bipeds @ [from, to]) = rig_pair.partial else { return };
        let Some((hands, scale)) = floating_hands([source, target], bipeds) else { return };
        for [source_hand, hand] in hands {
            let from_head = SymbolicPosition::of_joint(source_hand).plus(-1.0, &SymbolicPosition::of_joint(from.head));
            let goal = self.positions[to.head].clone().plus(scale, &from_head);
            self.translate(&target.subtree(hand), &goal.plus(-1.0, &self.positions[hand]));
            self.anchors[hand] = Some(to.head);
        }
    }

    /// [`HelperBones::apply`].
    fn drive_helpers(&mut self, helpers: &HelperBones) {
        for twist in &helpers.twist_bones {
            let (bone, neighbour) = (self.rotations[twist.bone], self.rotations[twist.neighbour]);
            self.rotations[twist.node] = bone.twisted_towards(neighbour, twist.axis, twist.weight);
        }
        for helper in &helpers.ik_helpers {
            self.rotations[helper.node] = self.rotations[helper.joint];
            self.positions[helper.node] = self.rigid_position(helper.node, Some(helper.joint));
            self.anchors[helper.node] = Some(helper.joint);
            helper.subtree[1..].iter().for_each(|&node| self.transfer(node));
        }
    }

    /// [`Retargeter::reset_root`].
    fn reset_root(&mut self) {
        let Retargeter { target, rig_pair, .. } = self.retargeter;
        let hips = rig_pair.hips[1];
        let back = SymbolicPosition::constant(target.positions[hips]).plus(-1.0, &self.positions[hips]);
        self.translate(&target.order, &back);
        for node in self.retargeter.root_nodes() {
            self.rotations[node] = SymbolicRotation::default();
            (self.positions[node], self.anchors[node]) = (SymbolicPosition::constant(target.positions[node]), None);
        }
    }

    /// A source joint's local transform in the file's base pose.
    fn source_base(&self, joint: NodeId) -> Transform {
        let source = &self.retargeter.source;
        let (reference, axes) = (source.skeleton.reference.node_to_parent[joint], source.parent_axes(joint));
        let parent_rotation = source.parent(joint).map_or(DQuat::IDENTITY, |parent| self.base_rotations[parent]);
        let rotation = (parent_rotation * axes).inverse() * self.base_rotations[joint] * axes;
        Transform { rotation: (rotation * reference.rotation.as_dquat()).normalize().as_quat(), ..reference }
    }

    /// A step for each of the target's joints, after those of its parent and its anchor.
    fn steps(self, joint_count: usize) -> Vec<Step> {
        let target = &self.retargeter.target;

        let size = target.positions.iter().map(|position| position.length()).fold(0.0, f64::max);
        let (mut steps, mut is_done) = (Vec::new(), vec![false; self.anchors.len()]);
        for joint in self.step_order().into_iter().filter(|&joint| joint < joint_count) {
            // A foot may be a child of its own IK goal, which must then be stated from further up the leg.
            let anchors = successors(self.anchors[joint], |&anchor| self.anchors[anchor]);
            let anchor = anchors.take(self.anchors.len()).find(|&anchor| is_done[anchor]);
            let mut step = Step::default();
            step.joint = joint;
            // A skinned mesh follows its joints alone.
            if target.skeleton.scene.nodes[joint].skin.is_none() {
                step.rotation = self.rotation_rule(joint);
                step.position = self.position_rule(joint, anchor, MIN_OFFSET * size);
            }
            steps.push(step);
            is_done[joint] = true;
        }
        steps
    }

    /// Every node after its parent, and after its anchor unless that hangs below it.
    fn step_order(&self) -> Vec<NodeId> {
        let (target, count) = (&self.retargeter.target, self.anchors.len());
        let (mut order, mut is_done, mut waiting) = (Vec::new(), vec![false; count], Vec::from_iter(0..count));
        let mut waits_for_anchors = true;
        while !waiting.is_empty() {
            let before = waiting.len();
            waiting.retain(|&node| {
                let needed = [target.parent(node), self.anchors[node].filter(|_| waits_for_anchors)];
                is_done[node] = needed.into_iter().flatten().all(|other| is_done[other]);
                order.extend(is_done[node].then_some(node));
                waits_for_anchors |= is_done[node];
                !is_done[node]
            });
            waits_for_anchors = waiting.len() < before;
        }
        order
    }

    /// `None` for a joint that rotates with its parent. The file is in the source's model space.
    fn rotation_rule(&self, joint: NodeId) -> Option<RotationRule> {
        let (rotation, parent) = (self.rotations[joint], self.retargeter.target.parent(joint));
        let to_source = self.retargeter.source.facing.inverse();
        let mut rule = RotationRule::default();
        rule.drivers = rotation.drivers.filter(|_| parent.is_none_or(|parent| self.rotations[parent] != rotation))?;
        rule.weight = rotation.weight as f32;
        rule.twist_axis = (to_source * rotation.twist_axis).as_vec3();
        rule.correction = (to_source * rotation.correction * to_source.inverse()).normalize().as_quat();
        Some(rule)
    }

    /// `None` for a joint that is rigidly attached to its parent.
    fn position_rule(&self, joint: NodeId, anchor: Option<NodeId>, min_length: f64) -> Option<PositionRule> {
        let from = |origin: &SymbolicPosition| self.positions[joint].clone().plus(-1.0, origin).simplified(min_length);
        let translation = from(&self.rigid_position(joint, self.retargeter.target.parent(joint)));
        if translation.terms.is_empty() && translation.constant.length() <= min_length {
            return None;
        }
        let offset = from(anchor.map_or(&SymbolicPosition::constant(DVec3::ZERO), |anchor| &self.positions[anchor]));
        let to_source = self.retargeter.source.facing.inverse();
        let mut rule = PositionRule::default();
        (rule.anchor, rule.offset) = (anchor, (to_source * offset.constant).as_vec3());
        for (joint, term) in offset.terms {
            let mut stored = PositionTerm::default();
            // A weight is the same along both horizontal axes, so the facing leaves it as it is.
            (stored.joint, stored.weight, stored.lever) =
                (joint, term.weight.as_vec3(), (to_source * term.lever).as_vec3());
            rule.terms.push(stored);
        }
        Some(rule)
    }
}

/// Per node of the source, the rotation that poses it like the target's reference pose.
///
/// Measuring drivers from that pose cancels the plan's alignments, which makes blends and twists exact. Under a
/// non-uniform scale it would shear the joints' axes, so then the reference pose is kept.
fn base_rotations(source: &Body, plan: &Plan) -> Vec<DQuat> {
    let mut alignments = vec![None; source.positions.len()];
    let is_uniform = |local: &Transform| {
        let scale = local.scale.abs();
        scale.max_element() - scale.min_element() <= UNIFORM_SCALE_TOLERANCE * scale.max_element()
    };
    if source.skeleton.reference.node_to_parent.iter().all(is_uniform) {
        for driver in plan.drives.iter().flat_map(|drive| drive.rotation.drivers()) {
            alignments[driver.joint].get_or_insert(driver.alignment);
        }
    }
    let mut rotations = Vec::<DQuat>::with_capacity(alignments.len());
    for (node, alignment) in alignments.into_iter().enumerate() {
        let inherited = source.parent(node).map_or(DQuat::IDENTITY, |parent| rotations[parent]);
        rotations.push(alignment.map_or(inherited, DQuat::inverse));
    }
    rotations
}
