//! A limb of the target that can be bent to a goal.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone;
use sinew_core::model::NodeId;

use super::body::Body;
use super::frame::Frame;

pub(super) struct Limb {
    /// Where it starts, bends and ends.
    pub(super) joints: [NodeId; 3],
    /// What moves with each of those.
    pub(super) subtrees: [Vec<NodeId>; 3],
    pub(super) length: f64,
    /// Where the knee or the elbow points in the reference pose.
    pub(super) bend: DVec3,
}

impl Limb {
    /// `hinge` is the axis that the middle joint bends about, in the reference pose.
    pub(super) fn new(body: &Body, joints @ [top, middle, end]: [NodeId; 3], hinge: DVec3) -> Self {
        Self {
            joints,
            subtrees: joints.map(|joint| body.subtree(joint)),
            length: body.offset(top, middle).length() + body.offset(middle, end).length(),
            bend: body.offset(top, middle).cross(hinge).normalize_or_zero(),
        }
    }

    /// Where the middle joint would be, and how it would be turned, with the end at a goal.
    pub(super) fn middle_for(&self, frame: &Frame, goal: DVec3) -> (DVec3, DQuat) {
        let ([top, middle, _], turns) = (self.joints.map(|joint| frame.places[joint]), self.turns_for(frame, goal));
        (top + turns.upper * (middle - top), turns.lower * turns.upper * frame.turns[self.joints[1]])
    }

    fn turns_for(&self, frame: &Frame, goal: DVec3) -> two_bone::LimbTurns {
        two_bone::reach(self.joints.map(|joint| frame.places[joint]), goal, frame.turns[self.joints[0]] * self.bend)
    }

    /// Brings the end to a goal, or as near as it gets, and leaves it turned as it was.
    pub(super) fn reach(&self, frame: &mut Frame, goal: DVec3) {
        let (end, turns) = (self.joints[2], self.turns_for(frame, goal));
        let before = frame.turns[end];
        frame.rotate(&self.subtrees[0], turns.upper);
        frame.rotate(&self.subtrees[1], turns.lower);
        frame.turn_to(&self.subtrees[2], before);
    }
}
