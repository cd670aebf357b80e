//! A limb of the target, for two-bone IK.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone;
use sinew_core::model::NodeId;

use super::body::Body;
use super::frame::Frame;

/// The weight of a limb's present bend in its pole vector, if it keeps its plane. A middle joint that is 2% of the limb's
/// length off its line counts as much as the hinge.
const BEND_POLE_WEIGHT: f64 = 50.0;

pub(crate) struct Limb {
    /// The start, middle and end joints.
    pub(crate) joints: [NodeId; 3],
    /// The subtree of each of those.
    pub(crate) subtrees: [Vec<NodeId>; 3],
    pub(crate) length: f64,

    /// The axis that the middle joint bends about, in the reference pose.
    pub(crate) hinge: DVec3,
    /// Whether a limb that is clearly bent stays in its plane, whatever the hinge suggests, as a finished clip's should.
    pub(crate) keeps_plane: bool,
}

impl Limb {
    pub(crate) fn new(body: &Body, joints @ [top, middle, end]: [NodeId; 3], hinge: DVec3) -> Self {
        Self {
            joints,
            subtrees: joints.map(|joint| body.subtree(joint)),
            length: body.offset(top, middle).length() + body.offset(middle, end).length(),

            hinge,
            keeps_plane: false,
        }
    }

    /// Makes bones outside the limb go along with its end.
    pub(crate) fn carry(&mut self, helpers: &[NodeId]) {
        self.subtrees.iter_mut().for_each(|nodes| nodes.extend(helpers));
    }

    /// The position and rotation that the middle joint would have, with the end at a goal.
    pub(crate) fn solved_middle(&self, frame: &Frame, goal: DVec3) -> (DVec3, DQuat) {
        let ([top, middle, _], rotations) =
            (self.joints.map(|joint| frame.positions[joint]), self.rotations_for(frame, goal));
        (top + rotations.upper * (middle - top), rotations.lower * rotations.upper * frame.rotations[self.joints[1]])
    }

    fn rotations_for(&self, frame: &Frame, goal: DVec3) -> two_bone::Solution {
        let points @ [top, middle, end] = self.joints.map(|joint| frame.positions[joint]);
        // Taken from the upper bone, the pole vector would point backwards once a long shin folds under a short thigh.
        let line = (end - top).normalize_or_zero();
        let bend = (middle - top).reject_from_normalized(line) / self.length * f64::from(self.keeps_plane);
        two_bone::solve(
            points,
            goal,
            line.cross(frame.rotations[self.joints[0]] * self.hinge) + BEND_POLE_WEIGHT * bend,
        )
    }

    /// Brings the end to a goal, or as near as it gets. The end keeps its world rotation.
    pub(crate) fn solve(&self, frame: &mut Frame, goal: DVec3) {
        let (end, rotations) = (self.joints[2], self.rotations_for(frame, goal));
        let before = frame.rotations[end];
        frame.rotate(&self.subtrees[0], rotations.upper);
        frame.rotate(&self.subtrees[1], rotations.lower);
        frame.set_rotation(&self.subtrees[2], before);
    }
}
