//! Arm IK: hand goals, which bring the hands together where the source's are, and floor avoidance.

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{NodeId, Side};

use super::align::ReferencePose;
use super::body::{Biped, Body};
use super::frame::Frame;
use super::hull::Hull;
use super::limb::Limb;
use super::timeline::Timeline;

/// In arm lengths. Hand goals have full weight while the source's wrists are closer than this.
const HANDS_TOGETHER: f64 = 0.55;
/// In arm lengths. Beyond this distance between the wrists, hand goals have no weight.
const HANDS_APART: f64 = 0.95;
/// In radians. A hand that is still in the floor after this much bending of the wrist is lifted.
const MAX_TILT: f64 = 0.9;
/// The cost of a radian of tilt, as penetration in hand radii, so that the wrist bends only where that helps.
const WRIST_STIFFNESS: f64 = 0.15;
/// In radians. The steps shrink to refine the tilt, and together just exceed [`MAX_TILT`].
const TILT_SEARCH_STEPS: [f64; 6] = [0.3, 0.3, 0.15, 0.15, 0.07, 0.03];
/// In seconds either way. Each frame's tilt is searched for alone, and would jitter.
const TILT_SMOOTHING: f64 = 0.1;
/// In seconds either way. The arm starts to lift this early, so that it does not pop.
const LIFT_SMOOTHING: f64 = 0.06;
/// In arm lengths. A lift of this much bends an elbow by some degrees only.
const EASY_LIFT: f64 = 0.03;
/// In arm lengths. A greater lift would replace the arm's pose instead of correcting it.
const MAX_LIFT: f64 = 0.5;
/// The fraction of its length to which a hand goal may straighten an arm. An elbow pops as it locks.
const MAX_EXTENSION: f64 = 0.99;
/// Iterations of closing the gap between the wrists and clamping them to their reach.
const HAND_GOAL_ITERATIONS: usize = 16;

/// One arm of the target.
pub(super) struct Arm {
    limb: Limb,
    /// The hulls of the hand, its fingers and what it holds, each relative to its node.
    hulls: Vec<(NodeId, Hull)>,
    /// The bounding radius of those, about the wrist.
    radius: f64,
}

impl Arm {
    pub(super) fn new(body: &Body, biped: &Biped, side: Side, vertices: &[Vec<DVec3>]) -> Self {
        let limb = Limb::new(body, biped.arms[side as usize], ReferencePose::of(body, *biped).elbow_hinge(side));
        let (hand, wrist) = (&limb.subtrees[2], body.positions[limb.joints[2]]);
        let hull = |&node: &NodeId| {
            (node, Hull::around(vertices[node].iter().map(|&vertex| vertex - body.positions[node]), Hull::COARSE))
        };
        let hulls = hand.iter().map(hull).filter(|(_, hull)| !hull.is_empty()).collect();
        let radius = hand.iter().flat_map(|&node| &vertices[node]).map(|at| at.distance(wrist)).fold(0.0, f64::max);
        Self { limb, hulls, radius }
    }

    fn wrist(&self, frame: &Frame) -> DVec3 {
        frame.positions[self.limb.joints[2]]
    }

    /// How far the hand would be below the floor, if it were rotated about the wrist.
    fn penetration(&self, frame: &Frame, rotation: DQuat, floor: f64) -> f64 {
        let wrist = self.wrist(frame);
        if wrist.y - self.radius > floor {
            return 0.0;
        }
        let depth = |(node, hull): &(NodeId, Hull)| {
            hull.depth(rotation * frame.rotations[*node]) - (rotation * (frame.positions[*node] - wrist)).y
        };
        self.hulls.iter().map(|hull| floor - wrist.y + depth(hull)).fold(0.0, f64::max)
    }

    /// The penetration that is left after the best tilt of the wrist.
    pub(super) fn residual_penetration(&self, frame: &Frame, floor: f64) -> f64 {
        self.penetration(frame, DQuat::from_scaled_axis(self.tilt(frame, floor)), floor)
    }

    /// The part of that penetration which the arm could not lift the hand out of without changing its pose.
    pub(super) fn excess_penetration(&self, frame: &Frame, floor: f64) -> f64 {
        let easy = EASY_LIFT * self.limb.length;
        if self.penetration(frame, DQuat::IDENTITY, floor) > easy {
            (self.residual_penetration(frame, floor) - easy).max(0.0)
        } else {
            0.0
        }
    }

    /// The wrist bends first, since that leaves the arm's pose alone. Then the arm lifts the hand.
    pub(super) fn clear_floor(&self, floor: f64, timeline: &Timeline, frames: &mut [Frame]) {
        if frames.iter().all(|frame| self.penetration(frame, DQuat::IDENTITY, floor) == 0.0) {
            return;
        }
        let tilts: Vec<_> = frames.iter().map(|frame| self.tilt(frame, floor)).collect();
        for (frame, tilt) in frames.iter_mut().zip(timeline.smoothed(&tilts, TILT_SMOOTHING)) {
            frame.rotate(&self.limb.subtrees[2], DQuat::from_scaled_axis(tilt));
        }
        let depths: Vec<_> = frames.iter().map(|frame| self.penetration(frame, DQuat::IDENTITY, floor)).collect();
        for (frame, lift) in
            frames.iter_mut().zip(timeline.envelope(&depths, LIFT_SMOOTHING)).filter(|(_, lift)| *lift > 0.0)
        {
            self.limb.solve(frame, self.wrist(frame) + DVec3::Y * lift.min(MAX_LIFT * self.limb.length));
        }
    }

    /// As a scaled axis, the rotation that takes the hand out of the floor for the least bending. A pattern search.
    fn tilt(&self, frame: &Frame, floor: f64) -> DVec3 {
        let cost = |tilt: DVec3| {
            self.penetration(frame, DQuat::from_scaled_axis(tilt), floor)
                + WRIST_STIFFNESS * self.radius * tilt.length()
        };
        let (mut best, mut least_cost) = (DVec3::ZERO, cost(DVec3::ZERO));
        for step in TILT_SEARCH_STEPS.into_iter().take(if least_cost > 0.0 { usize::MAX } else { 0 }) {
            for candidate in [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z].map(|axis| best + axis * step) {
                let (candidate, cost) =
                    (candidate.clamp_length_max(MAX_TILT), cost(candidate.clamp_length_max(MAX_TILT)));
                (best, least_cost) = if cost < least_cost { (candidate, cost) } else { (best, least_cost) };
            }
        }
        best
    }
}

/// Gives the wrists the offset between the source's while those are close. An arm that is not `free` stays as it is.
pub(super) fn apply_hand_goals(arms: &[Arm; 2], free: [bool; 2], source: &Biped, from: &Frame, to: &mut Frame) {
    let [shoulder, elbow, wrist] = source.arms[0].map(|joint| from.positions[joint]);
    let gap = (wrist - from.positions[source.arms[1][2]]) / (shoulder.distance(elbow) + elbow.distance(wrist));
    let weight = smoothstep((HANDS_APART - gap.length()) / (HANDS_APART - HANDS_TOGETHER));
    if !(weight > 0.0 && free.contains(&true)) {
        return;
    }
    let mut goals = arms.each_ref().map(|arm| arm.wrist(to));
    let wanted = (goals[0] - goals[1]).lerp(gap * arms[0].limb.length, weight);
    let left_weight = f64::from(u8::from(free[0])) / f64::from(u8::from(free[0]) + u8::from(free[1]));
    // Short arms on wide shoulders meet only nearer the chest. Closing the gap and clamping to reach, in alternation,
    // finds that point.
    for _ in 0..HAND_GOAL_ITERATIONS {
        let error = wanted - (goals[0] - goals[1]);
        goals = [goals[0] + error * left_weight, goals[1] - error * (1.0 - left_weight)];
        for (goal, arm) in goals.iter_mut().zip(arms) {
            let shoulder = to.positions[arm.limb.joints[0]];
            let max_distance = shoulder.distance(arm.wrist(to)).max(MAX_EXTENSION * arm.limb.length);
            *goal = shoulder + (*goal - shoulder).clamp_length_max(max_distance);
        }
    }
    (0..2).filter(|&side| free[side]).for_each(|side| arms[side].limb.solve(to, goals[side]));
}
