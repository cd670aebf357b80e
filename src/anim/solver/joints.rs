//! A humanoid's joints as links: how far each may be corrected, and how readily.

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::humanoid::TrunkChain;

use super::{Axis, Goal, Goals, HARD, Linkage, Variable};
use crate::kinematics::frame::{Frame, angle_between};
use crate::kinematics::limb::Limb;
use crate::kinematics::reference_pose::ReferencePose;

/// The neck and the head's own joint together. The limit is a chin on the chest.
const NECK: Variable = Variable { stiffness: 1.0, limit: 0.8, easing: 0.08 };
/// The limit is a shrug.
const CLAVICLE: Variable = Variable { stiffness: 4.0, limit: 0.35, easing: 0.12 };
const SHOULDER: Variable = Variable { stiffness: 1.0, limit: 1.5, easing: 0.08 };
const ELBOW: Variable = Variable { stiffness: 0.6, limit: 2.0, easing: 0.08 };
/// In radians of bend. An elbow pops as it locks, and skin folds into itself beyond the second.
const ELBOW_BENDS: [f64; 2] = [0.15, 2.6];

/// The joints that bend a trunk. Each list is a joint and what it carries.
pub(crate) struct Spine {
    back: Vec<Vec<NodeId>>,
    neck: Vec<Vec<NodeId>>,
    arms: [Vec<NodeId>; 2],
    axes: [Axis; 2],
}

impl Spine {
    pub(crate) fn of(pose: &ReferencePose) -> Self {
        let ReferencePose { body, biped, .. } = pose;
        // Some rigs hang the thighs on the spine and the clavicles on the neck, but they do not bend with those.
        let without = |joints: &[NodeId], limbs: [NodeId; 2]| {
            let limbs = limbs.map(|limb| body.subtree(limb)).concat();
            let carried = |&joint: &NodeId| body.subtree(joint).into_iter().filter(|it| !limbs.contains(it)).collect();
            joints.iter().filter(|joint| !limbs.contains(joint)).map(carried).collect()
        };
        let shoulders = body.humanoid.both(Role::Shoulder).unwrap_or(biped.upper_arms());
        Self {
            back: without(body.humanoid.chain(TrunkChain::Spine), biped.thighs()),
            neck: without(&[body.humanoid.chain(TrunkChain::Neck), &[biped.head]].concat(), shoulders),
            arms: biped.upper_arms().map(|arm| body.subtree(arm)),
            axes: [pose.left, pose.forward()].map(|axis| Axis::Of(pose.chest(), axis)),
        }
    }

    /// Its joints share the bend. The arms keep their directions.
    pub(crate) fn link_back(&self, linkage: &mut Linkage, body: usize, variable: Variable) {
        self.link_chain(linkage, body, &self.back, variable);
        self.arms.iter().for_each(|arm| linkage.level(body, arm));
    }

    pub(crate) fn link_neck(&self, linkage: &mut Linkage, body: usize) {
        self.link_chain(linkage, body, &self.neck, NECK);
    }

    fn link_chain(&self, linkage: &mut Linkage, body: usize, chain: &[Vec<NodeId>], variable: Variable) {
        let variables = self.axes.map(|_| linkage.variable(variable));
        for subtree in chain {
            for (axis, variable) in self.axes.into_iter().zip(variables) {
                linkage.geared_hinge(body, subtree, axis, variable, 1.0 / chain.len() as f64);
            }
        }
    }
}

pub(crate) struct Arm {
    pub(crate) limb: Limb,
    /// The clavicle and what it carries, if there is one.
    clavicle: Vec<NodeId>,
    chest: NodeId,
    /// Left, up and forward.
    axes: [DVec3; 3],
}

/// An arm's elbow in a linkage.
#[derive(Clone, Copy)]
pub(crate) struct Elbow {
    variable: usize,
    body: usize,
    joints: [NodeId; 3],
}

impl Arm {
    pub(crate) fn of(pose: &ReferencePose, side: Side) -> Self {
        let (body, joints) = (pose.body, pose.biped.arms[side as usize]);
        let clavicle = body.humanoid.get(Role::Shoulder(side)).map(|clavicle| body.subtree(clavicle));
        Self {
            limb: Limb::new(body, joints, pose.elbow_hinge(side)),
            clavicle: clavicle.filter(|nodes| nodes.contains(&joints[0])).unwrap_or_default(),
            chest: pose.chest(),
            axes: [pose.left, DVec3::Y, pose.forward()],
        }
    }

    /// Makes bones outside the arm go along with its hand.
    pub(crate) fn carry(&mut self, helpers: &[NodeId]) {
        self.limb.carry(helpers);
        if !self.clavicle.is_empty() {
            self.clavicle.extend(helpers);
        }
    }

    /// The clavicle moves the shoulder, and leaves the arm's direction alone.
    pub(crate) fn link_clavicle(&self, linkage: &mut Linkage, body: usize) {
        if !self.clavicle.is_empty() {
            for &axis in &self.axes[1..] {
                linkage.hinge(body, &self.clavicle, Axis::Of(self.chest, axis), CLAVICLE);
            }
            linkage.level(body, &self.limb.subtrees[0]);
        }
    }

    /// With no `wrist`, the hand keeps its rotation in the world.
    pub(crate) fn link(&self, linkage: &mut Linkage, body: usize, wrist: Option<Variable>) -> Elbow {
        let Limb { joints, ref subtrees, hinge, .. } = self.limb;
        for axis in self.axes {
            linkage.hinge(body, &subtrees[0], Axis::Of(self.chest, axis), SHOULDER);
        }
        let variable = linkage.hinge(body, &subtrees[1], Axis::Bend(joints, hinge), ELBOW);
        match wrist {
            Some(wrist) => self.axes.into_iter().for_each(|axis| {
                linkage.hinge(body, &subtrees[2], Axis::Of(joints[1], axis), wrist);
            }),
            None => linkage.level(body, &subtrees[2]),
        }
        Elbow { variable, body, joints }
    }
}

impl Elbow {
    /// Keeps it from locking or folding, any further than it does already. `frame_of` gives each body's frame.
    pub(crate) fn limit<'a>(self, frame_of: impl Fn(usize) -> &'a Frame, goals: &mut Goals) {
        let [shoulder, elbow, wrist] = self.joints.map(|joint| frame_of(self.body).positions[joint]);
        let [least, most] = ELBOW_BENDS.map(|bend| bend - angle_between(elbow - shoulder, wrist - elbow));
        goals.add(HARD, Goal::Within { variable: self.variable, least: least.min(0.0), most: most.max(0.0) });
    }
}
