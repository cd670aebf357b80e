//! Rest pose alignment: for each joint, the rotation from the target's reference pose to the source's.
//!
//! Limbs and fingers are aligned by direction, since that is pose. The torso and the clavicles are not, since the
//! positions of their joints are anatomy: aligning them would hunch or shrug.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone::{basis, swing};
use sinew_core::model::{Finger, NodeId, Role, Side};

use crate::kinematics::body::{Biped, Body};
use crate::kinematics::frame::yaw_between;
use crate::kinematics::reference_pose::ReferencePose;

/// In leg lengths. Toes closer than this to the point under the ankle give no heading.
const MIN_FOOT_LENGTH: f64 = 0.02;
/// The fraction of the upper arm's elevation that a posed clavicle is taken to have.
const CLAVICLE_WEIGHT: f64 = 0.1;

impl ReferencePose<'_> {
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
