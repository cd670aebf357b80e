//! Bends a humanoid's legs so that its feet are at their goals, after its body has been moved.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Side};

use super::{Goal, Goals, HARD, Linkage, Point, Variable};
use crate::kinematics::frame::Frame;
use crate::kinematics::limb::Limb;
use crate::kinematics::reference_pose::ReferencePose;
use crate::kinematics::timeline::Timeline;

/// The hips' height. A foot that needs them any lower falls short of its goal.
const DROP: Variable = Variable { stiffness: 20.0, limit: 0.2, easing: 0.1 };
/// The fraction of its length to which a leg may straighten. A knee pops as it locks.
const MAX_EXTENSION: f64 = 0.99;
/// In leg lengths. A foot this close to its goal is left alone, so that its leg keeps its keys.
const GOAL_TOLERANCE: f64 = 1e-6;
const ITERATIONS: usize = 5;

/// Left, then right.
pub(crate) struct Legs {
    pub(crate) limbs: [Limb; 2],
    /// The subtrees of the hips and the limbs, with the limbs' IK helpers.
    pub(crate) body: Vec<NodeId>,
    node_count: usize,
}

/// An ankle's position, and a rotation in the world for the foot to gain.
pub(crate) type FootGoal = (DVec3, DQuat);

impl Legs {
    pub(crate) fn of(pose: &ReferencePose) -> Self {
        let ReferencePose { body: rig, biped, .. } = *pose;
        let mut is_inside = vec![false; rig.positions.len()];
        let tops = [biped.arms, biped.legs].into_iter().flatten().flatten().chain([biped.hips]);
        tops.flat_map(|top| rig.subtree(top)).for_each(|node| is_inside[node] = true);
        let limbs = Side::BOTH.map(|side| {
            let joints = biped.legs[side as usize];
            let mut limb = Limb { keeps_plane: true, ..Limb::new(rig, joints, pose.knee_hinge(side)) };
            limb.carry(&pose.ik_helpers(joints));
            limb
        });
        let helpers = [biped.arms, biped.legs].into_iter().flatten().flat_map(|limb| pose.ik_helpers(limb));
        helpers.for_each(|helper| is_inside[helper] = true);
        Self {
            limbs,
            body: (0..is_inside.len()).filter(|&node| is_inside[node]).collect(),
            node_count: is_inside.len(),
        }
    }

    /// Keeps a leg's first joint within reach of its ankle's goal: no further than it is from the ankle, if that is more.
    pub(crate) fn add_reach(
        &self,
        side: usize,
        (body, frame): (usize, &Frame),
        centre: DVec3,
        weight: f64,
        goals: &mut Goals,
    ) {
        let Limb { joints: [thigh, _, ankle], length, .. } = self.limbs[side];
        let distance = frame.positions[thigh].distance(frame.positions[ankle]).max(MAX_EXTENSION * length);
        goals.add(weight, Goal::Reach { point: Point::joint(body, frame, thigh), centre, distance });
    }

    /// Lowers the hips as far as it takes. `feet` are per side and frame.
    pub(crate) fn plant(&self, feet: &[Vec<FootGoal>; 2], timeline: &Timeline, frames: &mut [Frame]) {
        let (mut linkage, knots) = (Linkage::new(self.limbs[0].length, &[self.node_count]), timeline.knots());
        linkage.slide(0, &self.body, DVec3::Y, DROP);
        let goals = knots.frames.iter().map(|&index| {
            let mut goals = Goals::default();
            (0..2).for_each(|side| self.add_reach(side, (0, &frames[index]), feet[side][index].0, HARD, &mut goals));
            goals
        });
        let goals: Vec<_> = goals.collect();
        super::correct(&linkage, &mut [frames], &knots, &goals, ITERATIONS);
        self.bend(feet, frames);
    }

    /// The same with the hips where they are.
    pub(crate) fn bend(&self, feet: &[Vec<FootGoal>; 2], frames: &mut [Frame]) {
        for (limb, goals) in self.limbs.iter().zip(feet) {
            for (frame, &(ankle, rotation)) in frames.iter_mut().zip(goals) {
                if frame.positions[limb.joints[2]].distance(ankle) > GOAL_TOLERANCE * limb.length {
                    limb.solve(frame, ankle);
                }
                frame.rotate(&limb.subtrees[2], rotation);
            }
        }
    }
}
