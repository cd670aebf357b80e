//! What drives each node of the target, and the forward kinematics phase that follows from it.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::JointMap;
use sinew_rig::matching::humanoid::{SidedRole, TrunkChain};

use super::align;
use super::rig_pair::RigPair;
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::frame::Frame;
use crate::kinematics::per_node::PerNode;
use crate::kinematics::reference_pose::ReferencePose;

/// In leg lengths. Local offsets that are closer differ by an exporter's rounding, and not by their bone axes.
const LOCAL_OFFSET_TOLERANCE: f64 = 1e-3;

/// A spine of this many bones or fewer cannot curve as the source's does, so its bones are aimed instead.
const MAX_SHORT_SPINE: usize = 2;

/// A joint of the source, and the rest pose alignment that poses a target joint like it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Driver {
    pub(super) joint: NodeId,
    pub(super) alignment: DQuat,
}

/// Where a node's rotation comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum RotationDrive {
    /// It keeps its reference rotation relative to its parent.
    #[default]
    Rest,
    Copy(Driver),
    /// A slerp from one joint of a chain to the next, by a weight.
    Blend(Driver, Driver, f64),
}

/// How one node of the target moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Drive {
    pub(super) rotation: RotationDrive,
    /// The node that its position is rigidly attached to, if that is not its parent.
    pub(super) position_parent: Option<NodeId>,
    /// The source joint whose animated translation it copies.
    pub(super) translation_source: Option<NodeId>,
    /// Whether that translation is copied without scaling.
    pub(super) is_translation_absolute: bool,
}

/// A [`Drive`] per node of the target.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) drives: Vec<Drive>,
}

impl Plan {
    pub(super) fn new(source: &Body, target: &Body, map: &JointMap, rig_pair: &RigPair) -> Self {
        let mut plan = Self { drives: vec![Drive::default(); target.positions.len()] };
        let has_same_axes = rig_pair.same_skeleton && has_same_axes(source, target, map, rig_pair);
        // Only the nodes that have no role, and lie above none, may simply copy their counterparts.
        let mut is_structural = vec![false; plan.drives.len()];
        if let Some(bipeds) = rig_pair.bipeds.or(rig_pair.partial).filter(|_| !has_same_axes) {
            plan.drive_humanoid(source, target, bipeds, rig_pair.same_skeleton);
            target.humanoid.roles().for_each(|(_, joint)| is_structural[joint] = true);
            target.skeleton.scene.ancestors(bipeds[1].hips).for_each(|above| is_structural[above] = true);
            for &node in target.order.iter().rev() {
                target.logical_parents[node].into_iter().for_each(|up| is_structural[up] |= is_structural[node]);
            }
        }
        let mut pairs: Vec<_> = map.matches.iter().map(|pair| (pair.to, pair.from)).collect();
        pairs.sort_unstable();
        for (to, from) in pairs {
            let copies_counterpart = !is_structural[to] || rig_pair.same_skeleton || is_on_face_or_ground(target, to);
            if copies_counterpart && matches!(plan.drives[to].rotation, RotationDrive::Rest) {
                let own_axes = source.axes[from] * target.axes[to].inverse();
                let alignment = if has_same_axes { own_axes } else { plan.alignment_at(target, to) };
                plan.drives[to].rotation = RotationDrive::Copy(Driver { joint: from, alignment });
            }
            plan.drives[to].translation_source = copies_counterpart.then_some(from);
        }
        plan
    }

    /// A node's own alignment, or else that of the nearest ancestor that has one.
    pub(super) fn alignment_at(&self, target: &Body, node: NodeId) -> DQuat {
        let alignment = std::iter::successors(Some(node), |&node| target.logical_parents[node]).find_map(|above| {
            match self.drives[above].rotation {
                RotationDrive::Rest => None,
                RotationDrive::Copy(driver) | RotationDrive::Blend(driver, ..) => Some(driver.alignment),
            }
        });
        alignment.unwrap_or(DQuat::IDENTITY)
    }

    fn drive_humanoid(&mut self, source: &Body, target: &Body, bipeds: [Biped; 2], same_skeleton: bool) {
        let (from, to) = (ReferencePose::of(source, bipeds[0]), ReferencePose::of(target, bipeds[1]));
        let driver =
            |joint: NodeId, driven: NodeId| Driver { joint, alignment: from.lean[joint] * to.lean[driven].inverse() };
        for [joint, driven] in [bipeds.map(|biped| biped.hips), bipeds.map(|biped| biped.head)] {
            self.drives[driven].rotation = RotationDrive::Copy(driver(joint, driven));
        }
        if let Some((joint, driven)) = source.humanoid.pelvis().zip(target.humanoid.pelvis()).filter(|_| !same_skeleton)
        {
            let alignment = driver(bipeds[0].hips, bipeds[1].hips).alignment;
            self.drives[driven].rotation = RotationDrive::Copy(Driver { joint, alignment });
        }
        let spines = [(source, bipeds[0]), (target, bipeds[1])]
            .map(|(body, biped)| [&[biped.hips], body.humanoid.chain(TrunkChain::Spine)].concat());
        let necks = [(source, &from, bipeds[0]), (target, &to, bipeds[1])].map(|(body, pose, biped)| {
            [&[pose.chest()], body.humanoid.chain(TrunkChain::Neck), &[biped.head]].concat()
        });
        for [source_chain, driven] in [&spines, &necks] {
            let blends = blend_chain(&chain_fractions(source, source_chain), &chain_fractions(target, driven));
            for (&node, (index, fraction)) in driven.iter().zip(blends).skip(1) {
                let next = source_chain[(index + 1).min(source_chain.len() - 1)];
                self.drives[node].rotation =
                    RotationDrive::Blend(driver(source_chain[index], node), driver(next, node), fraction);
            }
        }
        if spines[1].len() <= 1 + MAX_SHORT_SPINE && spines[0].len() > spines[1].len() {
            for (node, ends, fraction) in aim_short_spine([source, target], bipeds, &spines) {
                let [first, second] = ends.map(|joint| driver(joint, node));
                self.drives[node].rotation = RotationDrive::Blend(first, second, fraction);
            }
        }
        for side in Side::BOTH {
            for (joint, driven, alignment) in align::limbs(&from, &to, side) {
                self.drives[driven].rotation = RotationDrive::Copy(Driver { joint, alignment });
            }
            for [upper, middle, _] in [bipeds[1].arms[side as usize], bipeds[1].legs[side as usize]] {
                // Halfway between two bones of like length is the direction from the start of a limb to its end.
                if let [RotationDrive::Copy(first), RotationDrive::Copy(second)] =
                    [upper, middle].map(|it| self.drives[it].rotation)
                    && target.skeleton.is_stand_in(middle)
                {
                    self.drives[upper].rotation = RotationDrive::Blend(first, second, 0.5);
                    self.drives[middle].rotation = RotationDrive::Rest;
                }
            }
            let alignment = align::foot(&from, &to, side, DQuat::IDENTITY);
            for role in [Role::Foot(side), Role::Toes(side)] {
                if let (Some(joint), Some(driven)) = (source.humanoid.get(role), target.humanoid.get(role)) {
                    self.drives[driven].rotation = RotationDrive::Copy(Driver { joint, alignment });
                }
            }
        }
        if !same_skeleton {
            self.reparent_limbs(target, bipeds[1].hips, to.chest());
        }
    }

    /// A 3ds Max Biped parents its thighs to the spine and its clavicles to the neck, but they do not move with those.
    fn reparent_limbs(&mut self, target: &Body, hips: NodeId, chest: NodeId) {
        for (role, trunk, position_parent) in
            [(Role::UpperLeg as SidedRole, TrunkChain::Spine, hips), (Role::Shoulder, TrunkChain::Neck, chest)]
        {
            for joint in target.humanoid.both(role).into_iter().flatten() {
                let is_on_chain =
                    target.skeleton.parent[joint].is_some_and(|p| target.humanoid.chain(trunk).contains(&p));
                self.drives[joint].position_parent = is_on_chain.then_some(position_parent);
            }
        }
    }

    /// Realigns a foot and its toes, given the rotation that lays the source's reference foot flat.
    pub(super) fn align_flat_foot(
        &mut self,
        source: &Body,
        target: &Body,
        bipeds: [Biped; 2],
        side: Side,
        to_flat: DQuat,
    ) {
        let (from, to) = (ReferencePose::of(source, bipeds[0]), ReferencePose::of(target, bipeds[1]));
        let change = align::foot(&from, &to, side, to_flat) * align::foot(&from, &to, side, DQuat::IDENTITY).inverse();
        for driven in [Role::Foot(side), Role::Toes(side)].into_iter().filter_map(|role| target.humanoid.get(role)) {
            match &mut self.drives[driven].rotation {
                RotationDrive::Rest => {}
                RotationDrive::Copy(driver) => driver.alignment = change * driver.alignment,
                RotationDrive::Blend(first, second, _) => {
                    (first.alignment, second.alignment) = (change * first.alignment, change * second.alignment);
                }
            }
        }
    }

    /// The target posed like one frame of the source, with its hips still wherever their parent leaves them.
    pub(super) fn transfer(&self, source: &Body, target: &Body, scale: f64, from: &Frame) -> Frame {
        let mut to = Frame {
            rotations: PerNode::filled(DQuat::IDENTITY, &target.slots),
            positions: PerNode::filled(DVec3::ZERO, &target.slots),
        };
        let rotation_by = |driver: Driver| from.rotations[driver.joint] * driver.alignment;
        for &node in &target.slots.carriers {
            let (drive, parent) = (&self.drives[node], target.logical_parents[node]);
            to.rotations[node] = match drive.rotation {
                RotationDrive::Rest => parent.map_or(DQuat::IDENTITY, |parent| to.rotations[parent]),
                RotationDrive::Copy(driver) | RotationDrive::Blend(driver, _, 0.0) => rotation_by(driver),
                RotationDrive::Blend(first, second, fraction) => {
                    rotation_by(first).slerp(rotation_by(second), fraction)
                }
            };
            let translation = drive
                .translation_source
                .map_or(DVec3::ZERO, |joint| translation_of(source, from, joint, parent.is_none()));
            let translation = if drive.is_translation_absolute { translation } else { scale * translation };
            to.positions[node] = translation + rigid_position(target, &to, node, drive.position_parent.or(parent));
        }
        to
    }
}

/// For each bone that makes up a short trunk, a blend of two of the source's that points it the same way. It stands for
/// the mean rotation over the part of the trunk that the bone spans. `spines` start with the hips.
fn aim_short_spine(
    bodies: [&Body; 2],
    bipeds: [Biped; 2],
    spines: &[Vec<NodeId>; 2],
) -> Vec<(NodeId, [NodeId; 2], f64)> {
    let [source_spans, spans] = [0, 1].map(|rig| {
        let (body, base) = (bodies[rig], bodies[rig].midpoint(bipeds[rig].thighs()));
        let trunk = body.midpoint(bipeds[rig].upper_arms()) - base;
        let height =
            |&joint: &NodeId| ((body.positions[joint] - base).dot(trunk) / trunk.length_squared()).clamp(0.0, 1.0);
        let starts: Vec<_> = [0.0].into_iter().chain(spines[rig][1..].iter().map(height)).chain([1.0]).collect();
        starts.windows(2).map(|pair| [pair[0], pair[1]]).collect::<Vec<_>>()
    });
    let bones = spines[1].iter().zip(spans).skip(usize::from(spines[1].len() > 1));
    let aimed = bones.filter_map(|(&node, [start, end])| {
        let overlaps = source_spans.iter().map(|span| (span[1].min(end) - span[0].max(start)).max(0.0));
        let total = Some(overlaps.clone().sum::<f64>()).filter(|&total| total > 0.0)?;
        let moment =
            |power| overlaps.clone().zip(0..).map(|(it, at)| f64::from(at).powi(power) * it / total).sum::<f64>();
        // As in Gaussian quadrature, the two lie a standard deviation to either side of the mean.
        let (mean, last) = (moment(1), (source_spans.len() - 1) as f64);
        let deviation = (moment(2) - mean * mean).max(0.0).sqrt();
        let first = (mean - deviation).round().min(mean.floor()).clamp(0.0, last);
        let second = (mean + deviation).round().max(mean.ceil()).clamp(first, last);
        let fraction = ((mean - first) / (second - first).max(1.0)).clamp(0.0, 1.0);
        Some((node, [first, second].map(|at| spines[0][at as usize]), fraction))
    });
    aimed.collect()
}

fn is_on_face_or_ground(body: &Body, node: NodeId) -> bool {
    let has = |role: Role| body.humanoid.get(role) == Some(node);
    let is_in_body = body.humanoid.get(Role::Hips).is_some_and(|hips| body.skeleton.is_ancestor(hips, node));
    has(Role::Root) && !is_in_body || [Role::Jaw, Role::Eye(Side::Left), Role::Eye(Side::Right)].into_iter().any(has)
}

fn rigid_position(body: &Body, frame: &Frame, node: NodeId, parent: Option<NodeId>) -> DVec3 {
    parent.map_or(body.positions[node], |parent| {
        frame.positions[parent] + frame.rotations[parent] * body.offset(parent, node)
    })
}

/// A joint's animated translation: its offset from where a rigid bone would put it.
fn translation_of(body: &Body, frame: &Frame, joint: NodeId, is_top: bool) -> DVec3 {
    frame.positions[joint] - rigid_position(body, frame, joint, translation_parent(body, joint, is_top))
}

/// What a joint's translation is measured from. `None` is the world, so a root includes the groups above it.
pub(super) fn translation_parent(body: &Body, joint: NodeId, is_top: bool) -> Option<NodeId> {
    body.skeleton.parent[joint].filter(|&parent| !is_top && !body.skeleton.is_container(parent))
}

/// Whether every bone has the same local offset in both rigs. Then rotations carry over as they are, whatever the two
/// reference poses.
fn has_same_axes(source: &Body, target: &Body, map: &JointMap, rig_pair: &RigPair) -> bool {
    let local_offset = |body: &Body, joint: NodeId| {
        body.skeleton.parent[joint]
            .map_or(DVec3::ZERO, |parent| body.axes[parent].inverse() * body.offset(parent, joint))
    };
    let mut pairs = map.matches.iter().filter(|pair| target.skeleton.is_ancestor(rig_pair.hips[1], pair.to));
    let is_posed = rig_pair.bipeds.is_some_and(|bipeds| bipeds.iter().any(|biped| biped.is_posed));
    let tolerance = rig_pair.bipeds.map_or(0.0, |bipeds| LOCAL_OFFSET_TOLERANCE * bipeds[1].leg_length);
    is_posed
        && pairs.all(|pair| {
            (rig_pair.scale * local_offset(source, pair.from)).distance(local_offset(target, pair.to)) < tolerance
        })
}

/// How far along a chain each joint is, from 0 to 1.
///
/// Distance and count weigh equally, so that bones that start at one point still share the bend.
pub(super) fn chain_fractions(body: &Body, chain: &[NodeId]) -> Vec<f64> {
    let starts = body.skeleton.fractions(chain);
    let last = (chain.len() - 1).max(1) as f64;
    starts.iter().enumerate().map(|(index, start)| (start + index as f64 / last) / 2.0).collect()
}

/// For each joint of the driven chain, an index in the source's and the fraction of the way to its next joint.
pub(super) fn blend_chain(source: &[f64], driven: &[f64]) -> Vec<(usize, f64)> {
    if source.len() == driven.len() {
        return (0..driven.len()).map(|index| (index, 0.0)).collect();
    }
    let blend = |&along: &f64| {
        let index = source.partition_point(|&start| start <= along).saturating_sub(1);
        (index, source.get(index + 1).map_or(0.0, |end| (along - source[index]) / (end - source[index])))
    };
    driven.iter().map(blend).collect()
}
