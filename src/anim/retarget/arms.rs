//! IK for the arms: hands that meet where the source's do, and that stay out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::ease;
use sinew_core::model::{NodeId, Side};

use super::align::Stance;
use super::body::{Body, Figure};
use super::frame::Frame;
use super::hull::Hull;
use super::limb::Limb;
use super::timeline::Timeline;

/// In arm lengths. Hands that are closer than the first work together, and beyond the second not at all.
const TOGETHER: f64 = 0.55;
const APART: f64 = 0.95;
/// In radians. A hand that is still in the floor after this much bending of the wrist is lifted.
const MOST_TILT: f64 = 0.9;

/// One arm of the target.
pub(super) struct Arm {
    limb: Limb,
    /// The outlines of the hand, its fingers and what it holds, each from its node.
    hulls: Vec<(NodeId, Hull)>,
    /// How far from the wrist any of that gets.
    radius: f64,
}

impl Arm {
    pub(super) fn new(body: &Body, figure: &Figure, side: Side, vertices: &[Vec<DVec3>]) -> Self {
        let limb = Limb::new(body, figure.arms[side as usize], Stance::of(body, *figure).elbow_hinge(side));
        let (hand, wrist) = (&limb.subtrees[2], body.places[limb.joints[2]]);
        let hull = |&node: &NodeId| {
            (node, Hull::around(vertices[node].iter().map(|&vertex| vertex - body.places[node]), &[-1.0, 0.0, 1.0]))
        };
        let hulls = hand.iter().map(hull).filter(|(_, hull)| !hull.is_empty()).collect();
        let radius = hand.iter().flat_map(|&node| &vertices[node]).map(|at| at.distance(wrist)).fold(0.0, f64::max);
        Self { limb, hulls, radius }
    }

    fn wrist(&self, frame: &Frame) -> DVec3 {
        frame.places[self.limb.joints[2]]
    }

    /// How far the hand would be below the floor if it were turned about the wrist.
    fn sunk(&self, frame: &Frame, turn: DQuat, floor: f64) -> f64 {
        let wrist = self.wrist(frame);
        if wrist.y - self.radius > floor {
            return 0.0;
        }
        let depth = |(node, hull): &(NodeId, Hull)| {
            hull.depth(turn * frame.turns[*node]) - (turn * (frame.places[*node] - wrist)).y
        };
        self.hulls.iter().map(|hull| floor - wrist.y + depth(hull)).fold(0.0, f64::max)
    }

    /// How far the hand is in the floor for all that the wrist can do.
    pub(super) fn overreach(&self, frame: &Frame, floor: f64) -> f64 {
        self.sunk(frame, DQuat::from_scaled_axis(self.tilt(frame, floor)), floor)
    }

    /// The wrist bends first, since that leaves the arm's pose alone. Then the arm lifts the hand.
    pub(super) fn clear_floor(&self, floor: f64, timeline: &Timeline, frames: &mut [Frame]) {
        if frames.iter().all(|frame| self.sunk(frame, DQuat::IDENTITY, floor) == 0.0) {
            return;
        }
        let tilts: Vec<_> = frames.iter().map(|frame| self.tilt(frame, floor)).collect();
        for (frame, tilt) in frames.iter_mut().zip(timeline.smoothed(&tilts, 0.1)) {
            frame.rotate(&self.limb.subtrees[2], DQuat::from_scaled_axis(tilt));
        }
        let depths: Vec<_> = frames.iter().map(|frame| self.sunk(frame, DQuat::IDENTITY, floor)).collect();
        for (frame, lift) in frames.iter_mut().zip(timeline.envelope(&depths, 0.06)).filter(|(_, lift)| *lift > 0.0) {
            self.limb.reach(frame, self.wrist(frame) + DVec3::Y * lift.min(0.5 * self.limb.length));
        }
    }

    /// As a scaled axis, the turn that takes the hand out of the floor for the least bending.
    fn tilt(&self, frame: &Frame, floor: f64) -> DVec3 {
        /// How much a radian of bending is worth, in depth as a share of the hand's size.
        const STIFFNESS: f64 = 0.15;
        let cost = |tilt: DVec3| {
            self.sunk(frame, DQuat::from_scaled_axis(tilt), floor) + STIFFNESS * self.radius * tilt.length()
        };
        let (mut best, mut least) = (DVec3::ZERO, cost(DVec3::ZERO));
        for step in [0.3, 0.3, 0.15, 0.15, 0.07, 0.03].into_iter().take(if least > 0.0 { usize::MAX } else { 0 }) {
            for tried in [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z].map(|axis| best + axis * step) {
                let (tried, cost) = (tried.clamp_length_max(MOST_TILT), cost(tried.clamp_length_max(MOST_TILT)));
                (best, least) = if cost < least { (tried, cost) } else { (best, least) };
            }
        }
        best
    }
}

/// Gives the wrists the offset between the source's while those are close. An arm that is not `free` stays as it is.
pub(super) fn join_hands(arms: &[Arm; 2], free: [bool; 2], source: &Figure, from: &Frame, to: &mut Frame) {
    let [shoulder, elbow, wrist] = source.arms[0].map(|joint| from.places[joint]);
    let gap = (wrist - from.places[source.arms[1][2]]) / (shoulder.distance(elbow) + elbow.distance(wrist));
    let weight = ease((APART - gap.length()) / (APART - TOGETHER));
    if !(weight > 0.0 && free.contains(&true)) {
        return;
    }
    let mut goals = arms.each_ref().map(|arm| arm.wrist(to));
    let wanted = (goals[0] - goals[1]).lerp(gap * arms[0].limb.length, weight);
    let left_share = f64::from(u8::from(free[0])) / f64::from(u8::from(free[0]) + u8::from(free[1]));
    // Short arms on wide shoulders meet only nearer the chest, which turns of closing and drawing back find.
    for _ in 0..16 {
        let miss = wanted - (goals[0] - goals[1]);
        goals = [goals[0] + miss * left_share, goals[1] - miss * (1.0 - left_share)];
        for (goal, arm) in goals.iter_mut().zip(arms) {
            let shoulder = to.places[arm.limb.joints[0]];
            let reach = shoulder.distance(arm.wrist(to)).max(0.99 * arm.limb.length);
            *goal = shoulder + (*goal - shoulder).clamp_length_max(reach);
        }
    }
    (0..2).filter(|&side| free[side]).for_each(|side| arms[side].limb.reach(to, goals[side]));
}
