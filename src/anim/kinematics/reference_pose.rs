//! How a humanoid stands in its reference pose: how far it leans, and what its elbows and knees bend about.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone::{basis, swing};
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::humanoid::TrunkChain;

use super::body::{Biped, Body};
use super::frame::angle_between;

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

/// In limb lengths. A bone outside the body that is this close to a hand or a foot is its IK goal.
const MAX_HELPER_DISTANCE: f64 = 0.02;

/// The directions and hinge axes of one humanoid's reference pose.
pub(crate) struct ReferencePose<'a> {
    pub(crate) body: &'a Body<'a>,
    pub(crate) biped: Biped,
    pub(crate) left: DVec3,
    /// Per node of the torso, its rotation away from standing straight.
    pub(crate) lean: Vec<DQuat>,
}

impl<'a> ReferencePose<'a> {
    pub(crate) fn of(body: &'a Body, biped: Biped) -> Self {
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

    pub(crate) fn chest(&self) -> NodeId {
        self.body.humanoid.chain(TrunkChain::Spine).last().copied().unwrap_or(self.biped.hips)
    }

    /// The bones that are parented outside the body and lie on a limb's end. Their own children may mark other limbs.
    pub(crate) fn ik_helpers(&self, [top, middle, end]: [NodeId; 3]) -> Vec<NodeId> {
        let (skeleton, biped) = (&self.body.skeleton, &self.biped);
        let within = MAX_HELPER_DISTANCE * (skeleton.distance(top, middle) + skeleton.distance(middle, end));
        let tops: Vec<_> = [biped.arms, biped.legs].into_iter().flatten().flatten().chain([biped.hips]).collect();
        let is_in_body = |bone: NodeId| {
            std::iter::successors(Some(bone), |&it| self.body.logical_parents[it]).any(|it| tops.contains(&it))
        };
        skeleton
            .bones()
            .filter(|&bone| {
                skeleton.distance(bone, end) < within && !is_in_body(bone) && !skeleton.is_ancestor(bone, top)
            })
            .collect()
    }

    pub(crate) fn forward(&self) -> DVec3 {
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

    pub(crate) fn elbow_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.biped.arms[side as usize], self.lean[self.chest()] * self.forward())
    }

    pub(crate) fn knee_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.biped.legs[side as usize], self.lean[self.biped.hips] * -self.forward())
    }
}
