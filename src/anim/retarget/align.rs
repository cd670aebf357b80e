//! Rest pose alignment: for each joint, the rotation from the target's reference pose to the source's.
//!
//! Limbs and fingers are aligned by direction, since that is pose. The torso and the clavicles are not, since the
//! positions of their joints are anatomy: aligning them would hunch or shrug.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone::{basis, swing};
use sinew_core::model::{Finger, NodeId, Role, Side};
use sinew_rig::matching::humanoid::TrunkChain;

use super::body::{Biped, Body};
use super::frame::{angle_between, yaw_between};

/// A torso that slopes this much is leaning. Less may be anatomy, and is corrected only in part.
const FULL_LEAN_DEGREES: f64 = 20.0;
/// A bone axis this close to the line between the thighs was meant to point sideways.
const LATERAL_AXIS_DEGREES: f64 = 5.0;
/// An elbow or a knee must be bent this far for its plane to show the hinge axis.
const BENT_HINGE_DEGREES: f64 = 15.0;
/// No limb is modelled bowed this far, so such a bend is about the hinge, whichever way the limb is turned.
const FOLDED_HINGE_DEGREES: f64 = 40.0;
/// In a neutral pose, a bend further than this from the anatomical hinge is a bowed limb, and is ignored.
const MAX_HINGE_DEVIATION_DEGREES: f64 = 45.0;
/// In leg lengths. Toes closer than this to the point under the ankle give no heading.
const MIN_FOOT_LENGTH: f64 = 0.02;
/// The fraction of the upper arm's elevation that a posed clavicle is taken to have.
const CLAVICLE_WEIGHT: f64 = 0.1;

/// The directions and hinge axes of one humanoid's reference pose.
pub(super) struct ReferencePose<'a> {
    body: &'a Body<'a>,
    biped: Biped,
    left: DVec3,
    /// Per node of the torso, its rotation away from standing straight.
    pub(super) lean: Vec<DQuat>,
}

impl<'a> ReferencePose<'a> {
    pub(super) fn of(body: &'a Body, biped: Biped) -> Self {
        let lean = vec![DQuat::IDENTITY; body.positions.len()];
        let mut pose = Self { body, biped, left: body.facing * biped.left, lean };
        if biped.is_posed {
            pose.measure_lean();
        }
        pose
    }

    fn measure_lean(&mut self) {
        let (body, biped) = (self.body, self.biped);
        let across = |[left, right]: [NodeId; 2]| body.offset(right, left).normalize_or(self.left);
        let (hip_line, shoulder_line) = (across(biped.thighs()), across(biped.upper_arms()));
        let torso = body.midpoint(biped.upper_arms()) - body.midpoint(biped.thighs());
        // A small slope is anatomy, so it counts only in part.
        let slope = angle_between(DVec3::Y, torso);
        let up = DQuat::IDENTITY
            .slerp(swing(DVec3::Y, torso), (slope / FULL_LEAN_DEGREES.to_radians()).powi(2).min(1.0))
            * DVec3::Y;

        // Most rigs give each central bone an axis that points sideways, and the hips show whether this one does.
        let sideways = |joint: NodeId, near: DVec3| {
            let axes = DVec3::AXES.map(|axis| body.axes[joint] * axis).map(|axis| axis * axis.dot(near).signum());
            axes.into_iter().max_by(|a, b| a.dot(near).total_cmp(&b.dot(near))).unwrap_or(near)
        };
        let has_lateral_axes =
            angle_between(sideways(biped.hips, hip_line), hip_line) < LATERAL_AXIS_DEGREES.to_radians();
        let spine = body.humanoid.chain(TrunkChain::Spine);
        let joints = [&[biped.hips], spine, body.humanoid.chain(TrunkChain::Neck), &[biped.head]].concat();
        for (segment, joint) in joints.into_iter().enumerate() {
            let line = hip_line.lerp(shoulder_line, (segment as f64 / spine.len().max(1) as f64).min(1.0));
            let line = if has_lateral_axes && segment > 0 { sideways(joint, line) } else { line };
            self.lean[joint] = basis(line, up) * basis(self.left, DVec3::Y).inverse();
        }
    }

    pub(super) fn chest(&self) -> NodeId {
        self.body.humanoid.chain(TrunkChain::Spine).last().copied().unwrap_or(self.biped.hips)
    }

    pub(super) fn forward(&self) -> DVec3 {
        self.left.cross(DVec3::Y)
    }

    /// The hinge axis of an elbow or knee: measured if the joint is bent, and otherwise the anatomical one.
    fn hinge(&self, [top, middle, end]: [NodeId; 3], folds_towards: DVec3) -> DVec3 {
        let (upper, lower) = (self.body.offset(top, middle), self.body.offset(middle, end));
        let usual = upper.cross(folds_towards).try_normalize().unwrap_or(-self.left);
        let is_bent = angle_between(upper, lower) > BENT_HINGE_DEGREES.to_radians();
        let is_folded = angle_between(upper, lower) > FOLDED_HINGE_DEGREES.to_radians();
        let is_plausible = self.biped.is_posed
            || is_folded
            || angle_between(upper.cross(lower), usual) < MAX_HINGE_DEVIATION_DEGREES.to_radians();
        upper.cross(lower).try_normalize().filter(|_| is_bent && is_plausible).unwrap_or(usual)
    }

    pub(super) fn elbow_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.biped.arms[side as usize], self.lean[self.chest()] * self.forward())
    }

    pub(super) fn knee_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.biped.legs[side as usize], self.lean[self.biped.hips] * -self.forward())
    }

    fn limb_bases(&self, [top, middle, end]: [NodeId; 3], hinge: DVec3) -> [DQuat; 2] {
        [basis(self.body.offset(top, middle), hinge), basis(self.body.offset(middle, end), hinge)]
    }

    fn finger(&self, side: Side, finger: Finger) -> Vec<NodeId> {
        (0..3).map_while(|segment| self.body.humanoid.get(Role::Finger(side, finger, segment))).collect()
    }

    /// The orientation of a hand: X along the palm, and Y across the knuckles towards the thumb.
    fn palm_basis(&self, side: Side, fingers: &[Finger]) -> Option<DQuat> {
        let hand = self.biped.arms[side as usize][2];
        let knuckle = |&finger: &Finger| Some(self.body.offset(hand, *self.finger(side, finger).first()?));
        let knuckles: Vec<_> = fingers.iter().filter_map(knuckle).collect();
        let [first, .., last] = knuckles[..] else { return None };
        Some(basis(knuckles.iter().sum(), first - last))
    }

    /// The same for a hand that just continues its forearm.
    fn relaxed_palm_basis(&self, side: Side) -> DQuat {
        let [_, elbow, hand] = self.biped.arms[side as usize];
        let forearm = self.body.offset(elbow, hand);
        basis(forearm, self.elbow_hinge(side).cross(forearm))
    }

    /// The horizontal direction of the foot, once `to_flat` has laid it on the floor.
    pub(super) fn foot_heading(&self, side: Side, to_flat: DQuat) -> Option<DVec3> {
        let toes = self.body.humanoid.get(Role::Toes(side))?;
        let heading = (to_flat * self.body.offset(self.biped.legs[side as usize][2], toes)).with_y(0.0);
        (heading.length() > MIN_FOOT_LENGTH * self.biped.leg_length).then_some(heading)
    }
}

/// A source joint, its target joint, and the rotation that poses the second like the first.
pub(super) type Alignment = (NodeId, NodeId, DQuat);

/// One side's clavicle, arm, hand, fingers, thigh and shin.
pub(super) fn limbs(source: &ReferencePose, target: &ReferencePose, side: Side) -> Vec<Alignment> {
    let mut aligned = Vec::new();
    let [from, to] = [source, target].map(|pose| pose.body.humanoid.get(Role::Shoulder(side)));
    aligned.extend(from.zip(to).map(|(from, to)| (from, to, clavicle(source, target, side))));

    let arms = [source, target].map(|pose| (pose.biped.arms[side as usize], pose.elbow_hinge(side)));
    let legs = [source, target].map(|pose| (pose.biped.legs[side as usize], pose.knee_hinge(side)));
    let bipeds = [source.biped, target.biped];
    let shared =
        [bipeds.iter().all(Biped::has_arms).then_some(arms), bipeds.iter().all(Biped::has_legs).then_some(legs)];
    for [(from, from_hinge), (to, to_hinge)] in shared.into_iter().flatten() {
        let (wanted, current) = (source.limb_bases(from, from_hinge), target.limb_bases(to, to_hinge));
        aligned.extend((0..2).map(|bone| (from[bone], to[bone], wanted[bone] * current[bone].inverse())));
    }

    let hand = hand(source, target, side);
    let [from, to] = [source, target].map(|pose| pose.body.humanoid.get(Role::Hand(side)));
    aligned.extend(from.zip(to).map(|(from, to)| (from, to, hand)));
    for finger in Finger::ALL {
        let (from, to) = (source.finger(side, finger), target.finger(side, finger));
        // A capture's lone finger bone stands for the whole hand, and would move one finger out of line.
        let segments = if from.len() > 1 { from.len().min(to.len()) } else { 0 };
        let mut rotation = hand;
        for segment in 0..segments {
            if let (Some(wanted), Some(current)) =
                (finger_direction(source.body, &from, segment), finger_direction(target.body, &to, segment))
            {
                rotation = swing(rotation * current, wanted) * rotation;
            }
            aligned.push((from[segment], to[segment], rotation));
        }
    }
    aligned
}

/// A clavicle drops a little with its arm. A neutral pose has none of that drop, but a frame of an action does.
fn clavicle(source: &ReferencePose, target: &ReferencePose, side: Side) -> DQuat {
    let [wanted, current] = [source, target].map(|pose| {
        let [shoulder, elbow, _] = pose.biped.arms[side as usize];
        let arm = (pose.lean[pose.chest()].inverse() * pose.body.offset(shoulder, elbow)).normalize_or_zero();
        let raised = arm.y.clamp(-1.0, 1.0).asin() * if side == Side::Left { 1.0 } else { -1.0 };
        let weight = if source.biped.is_posed || target.biped.is_posed { CLAVICLE_WEIGHT } else { 0.0 };
        pose.lean[pose.chest()] * DQuat::from_axis_angle(pose.forward(), weight * raised)
    });
    wanted * current.inverse()
}

/// From a finger's joint to the next, or from its last joint to the tip.
fn finger_direction(body: &Body, finger: &[NodeId], segment: usize) -> Option<DVec3> {
    let next = finger.get(segment + 1).or(body.skeleton.children[finger[segment]].first())?;
    Some(body.offset(finger[segment], *next))
}

fn hand(source: &ReferencePose, target: &ReferencePose, side: Side) -> DQuat {
    let is_shared = |&finger: &Finger| [source, target].iter().all(|pose| !pose.finger(side, finger).is_empty());
    let shared: Vec<_> = Finger::ALL[1..].iter().copied().filter(is_shared).collect();
    let [wanted, current] = [source, target].map(|pose| {
        let own = || pose.palm_basis(side, &Finger::ALL[1..]).filter(|_| pose.biped.is_posed || !pose.biped.has_arms());
        pose.palm_basis(side, &shared).or_else(own).unwrap_or_else(|| pose.relaxed_palm_basis(side))
    });
    wanted * current.inverse()
}

/// Feet are matched sole to sole, since the slope from ankle to toes is anatomy. `to_flat` lays the source's flat.
pub(super) fn foot(source: &ReferencePose, target: &ReferencePose, side: Side, to_flat: DQuat) -> DQuat {
    let headings = source.foot_heading(side, to_flat).zip(target.foot_heading(side, DQuat::IDENTITY));
    to_flat.inverse() * headings.map_or(DQuat::IDENTITY, |(wanted, current)| yaw_between(current, wanted))
}
