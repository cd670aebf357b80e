//! The arms: out of the floor, together where hand goals ask for that, and keeping their contacts with the body.

use glam::DQuat;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{NodeId, Side};

use super::touches::Touches;
use crate::kinematics::body::Biped;
use crate::kinematics::frame::Frame;
use crate::kinematics::reference_pose::ReferencePose;
use crate::kinematics::timeline::Knots;
use crate::solver::joints::Arm;
use crate::solver::{self, Goal, Goals, HARD, Linkage, Point, Variable};
use crate::surface::hull::Hull;
use crate::surface::skin::Skin;

/// In arm lengths. Hand goals have full weight while the source's wrists are closer than this.
const HANDS_TOGETHER: f64 = 0.55;
/// In arm lengths. Beyond this distance between the wrists, hand goals have no weight.
const HANDS_APART: f64 = 0.95;
/// Against the floor the wrist bends first, since that leaves the arm's pose alone.
const LOOSE_WRIST: Variable = Variable { stiffness: 0.01, limit: 0.9, easing: 0.1 };
/// Against the body it bends last, since a hand that is folded back to dodge a belly looks broken.
const STIFF_WRIST: Variable = Variable { stiffness: 2.0, limit: 0.7, easing: 0.08 };
/// The weight with which a hand keeps its rotation while a hand goal moves it.
const GRIP_WEIGHT: f64 = 300.0;
/// It is low, since an elbow that a body lies on has nowhere to go.
const FOREARM_WEIGHT: f64 = 300.0;
/// In arm lengths. A hand that is higher than this is not brought into the floor by any correction.
const FLOOR_MARGIN: f64 = 0.15;
const FLOOR_ITERATIONS: usize = 7;
/// Contacts move an arm further, and round curved surfaces.
const CONTACT_ITERATIONS: usize = 9;
/// An arm goes round the body this many times more slowly than it lifts from the floor, or it would whip round.
const CONTACT_EASING: f64 = 3.0;

/// The target's, left and then right.
pub(super) struct Arms {
    arms: [Arm; 2],
    /// The hulls of the hand, its fingers and what it holds, each relative to its node. The wrist's is first, and the
    /// forearm's is last.
    pub(super) hands: [Vec<(NodeId, Hull)>; 2],

    /// The bounding radius of the hands, about the wrist.
    radii: [f64; 2],
    /// Whether IK may move each, and whether each hand has a goal.
    pub(super) is_free: [bool; 2],
    has_hand_goal: [bool; 2],
    node_count: usize,
    leg_length: f64,
}

/// One clip of the source.
pub(super) struct ArmInput<'a> {
    pub(super) source: &'a Biped,
    pub(super) source_frames: &'a [Frame],
    pub(super) knots: &'a Knots,
    pub(super) floor: f64,
}

impl Arms {
    pub(super) fn of(pose: &ReferencePose, skin: &Skin, [is_free, has_hand_goal]: [[bool; 2]; 2]) -> Self {
        let (body, arms) = (pose.body, Side::BOTH.map(|side| Arm::of(pose, side)));
        let hull = |&node: &NodeId| {
            (node, Hull::around(skin.vertices[node].iter().map(|&vertex| vertex - body.anchor(node)), Hull::COARSE))
        };
        let radius = |Arm { limb, .. }: &Arm| {
            let vertices = limb.subtrees[2].iter().flat_map(|&node| &skin.vertices[node]);
            vertices.map(|at| at.distance(body.positions[limb.joints[2]])).fold(0.0, f64::max)
        };
        Self {
            hands: arms
                .each_ref()
                .map(|arm| arm.limb.subtrees[2].iter().chain([&arm.limb.joints[1]]).map(hull).collect()),

            radii: arms.each_ref().map(radius),
            arms,
            is_free,
            has_hand_goal,
            node_count: body.positions.len(),
            leg_length: pose.biped.leg_length,
        }
    }

    pub(super) fn carry(&mut self, side: Side, helpers: &[NodeId]) {
        self.arms[side as usize].carry(helpers);
    }

    pub(super) fn clear_floor(&self, input: &ArmInput, frames: &mut [Frame]) {
        for side in (0..2).filter(|&side| self.is_free[side]) {
            let mut linkage = Linkage::new(self.leg_length, &[self.node_count]);
            let elbow = self.arms[side].link(&mut linkage, 0, Some(LOOSE_WRIST));
            let goals = input.knots.frames.iter().map(|&index| {
                let mut goals = Goals::default();
                self.add_floor_goals(side, &frames[index], input.floor, &mut goals);
                elbow.limit(|_| &frames[index], &mut goals);
                goals
            });
            let goals: Vec<_> = goals.collect();
            solver::correct(&linkage, &mut [frames], input.knots, &goals, FLOOR_ITERATIONS);
        }
    }

    /// Meets the hand goals, and keeps the contacts if there are `touches`.
    pub(super) fn touch(&self, input: &ArmInput, touches: Option<&Touches>, frames: &mut [Frame]) {
        let is_linked = if touches.is_some() { self.is_free } else { self.has_hand_goal };
        let sides = || Side::BOTH.into_iter().filter(|&side| is_linked[side as usize]);
        let (mut linkage, mut elbows) = (Linkage::new(self.leg_length, &[self.node_count]), Vec::new());
        for arm in sides().map(|side| &self.arms[side as usize]) {
            if touches.is_some() {
                arm.link_clavicle(&mut linkage, 0);
            }
            elbows.push(arm.link(&mut linkage, 0, Some(STIFF_WRIST)));
        }
        linkage.ease(CONTACT_EASING);
        let goals = input.knots.frames.iter().enumerate().filter(|_| !elbows.is_empty()).map(|(knot, &index)| {
            let (mut goals, frame) = (Goals::default(), &frames[index]);
            for side in sides() {
                self.add_floor_goals(side as usize, frame, input.floor, &mut goals);
                touches.into_iter().for_each(|touches| touches.add_arm_goals(side, knot, frame, &mut goals));
            }
            if self.has_hand_goal.contains(&true) {
                self.add_hand_goals(input.source, [&input.source_frames[index], frame], &mut goals);
            }
            elbows.iter().for_each(|elbow| elbow.limit(|_| frame, &mut goals));
            goals
        });
        let goals: Vec<_> = goals.collect();
        solver::correct(&linkage, &mut [frames], input.knots, &goals, CONTACT_ITERATIONS);
    }

    fn add_floor_goals<'a>(&'a self, side: usize, frame: &Frame, floor: f64, goals: &mut Goals<'a>) {
        let limb = &self.arms[side].limb;
        let [hand @ .., (joint, hull)] = &self.hands[side][..] else { return };
        let joint = *joint;
        if frame.positions[joint].y - hull.depth(frame.rotations[joint]) < floor + FLOOR_MARGIN * limb.length {
            goals.add(FOREARM_WEIGHT, Goal::Above { body: 0, joint, hull, height: floor });
        }
        if frame.positions[limb.joints[2]].y - self.radii[side] < floor + FLOOR_MARGIN * limb.length {
            for (joint, hull) in hand.iter().filter(|(_, hull)| !hull.is_empty()) {
                goals.add(HARD, Goal::Above { body: 0, joint: *joint, hull, height: floor });
            }
        }
    }

    /// Gives the wrists the offset between the source's while those are close.
    fn add_hand_goals(&self, source: &Biped, [from, to]: [&Frame; 2], goals: &mut Goals) {
        let [shoulder, elbow, wrist] = source.arms[0].map(|joint| from.positions[joint]);
        let gap = (wrist - from.positions[source.arms[1][2]]) / (shoulder.distance(elbow) + elbow.distance(wrist));
        let weight = smoothstep((HANDS_APART - gap.length()) / (HANDS_APART - HANDS_TOGETHER));
        let points = self.arms.each_ref().map(|arm| Point::joint(0, to, arm.limb.joints[2]));
        let offset = (points[0].position - points[1].position).lerp(gap * self.arms[0].limb.length, weight);
        goals.add(HARD * weight * weight, Goal::Touch { points, offset });
        for Point { node, .. } in points {
            goals.add(GRIP_WEIGHT * weight, Goal::Turn { body: 0, node, rotation: DQuat::IDENTITY });
        }
    }
}
