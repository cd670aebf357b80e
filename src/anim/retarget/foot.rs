//! The collision shape of a foot, and how it rolls from heel to toe on the floor.

use glam::{DQuat, DVec3};

use sinew_core::model::{NodeId, Role, Side};

use crate::kinematics::body::{Biped, Body};
use crate::kinematics::foot_contacts::FootContacts;
use crate::kinematics::frame::Frame;
use crate::kinematics::timeline::Knots;
use crate::solver::{self, Axis, Goal, Goals, HARD, Linkage, Variable};
use crate::surface::hull::Hull;

/// The ankle's height. It is stiff, so that a long foot mostly tilts less rather than lifting the leg.
const LIFT: Variable = Variable { stiffness: 50.0, limit: 1.0, easing: 0.06 };
const PITCH: Variable = Variable { stiffness: 1.0, limit: 1.0, easing: 0.1 };
const ROLL: Variable = Variable { stiffness: 3.0, limit: 0.5, easing: 0.1 };
/// They bend first, as they do when a heel lifts.
const TOES: Variable = Variable { stiffness: 0.1, limit: 1.0, easing: 0.08 };
/// The weight with which a planted sole comes down to its floor. A heel that is down for a few frames outweighs it.
const STANDING_WEIGHT: f64 = 5e3;
const ITERATIONS: usize = 7;
/// The ankle's radius, estimated as a fraction of its height above the sole.
const ANKLE_RADIUS: f64 = 0.6;
/// In leg lengths. It bounds that estimate for high heels and hooves.
const MAX_ANKLE_RADIUS: f64 = 0.15;
/// In leg lengths: how far a human's ball is ahead of the ankle, for a rig with no toe joint.
const TYPICAL_FOOT_LENGTH: f64 = 0.17;
/// In leg lengths: how far it is below the ankle.
const TYPICAL_ANKLE_HEIGHT: f64 = 0.08;

/// A foot's outermost points in the reference pose, where it lies flat.
#[derive(Clone, Debug)]
pub(super) struct Foot {
    pub(super) ankle: NodeId,
    pub(super) toes: Option<NodeId>,
    /// From the ankle.
    heel: Hull,
    ankle_to_toes: DVec3,
    /// The ankle's own thickness, which meets the floor when the foot is upside down.
    ankle_radius: f64,
    /// From the toe joint.
    tip: Hull,
    /// The way that it points.
    forward: DVec3,
    /// Whether the points come from a mesh, rather than being guessed from the joints.
    pub(super) has_mesh: bool,
}

/// One foot's motion before it is fitted to the floor.
pub(super) struct FootPath<'a> {
    /// The two nodes of each are the ankle and the toes.
    pub(super) frames: Vec<Frame>,
    pub(super) foot_contacts: &'a FootContacts,
    /// Per frame, how far above the floor a planted sole is to be.
    pub(super) standing_heights: Vec<Option<f64>>,
}

impl Foot {
    /// `vertices` are those that each node moves.
    pub(super) fn of(body: &Body, biped: &Biped, side: Side, vertices: &[Vec<DVec3>]) -> Self {
        let guess = Self::guessed(body, biped, side, DQuat::IDENTITY);
        let toe_nodes = guess.toes.map_or(Vec::new(), |toes| body.subtree(toes));
        let heel_nodes: Vec<_> = body.subtree(guess.ankle).into_iter().filter(|n| !toe_nodes.contains(n)).collect();
        let hull = |nodes: &[NodeId], origin: DVec3| {
            let points = nodes.iter().flat_map(|&node| &vertices[node]).map(|&vertex| vertex - origin);
            Hull::around(points, Hull::SOLE)
        };
        let ankle = body.positions[guess.ankle];
        let (heel, tip) = (hull(&heel_nodes, ankle), hull(&toe_nodes, ankle + guess.ankle_to_toes));
        let ankle_radius = (ANKLE_RADIUS * heel.depth(DQuat::IDENTITY)).clamp(0.0, MAX_ANKLE_RADIUS * biped.leg_length);
        if heel.is_empty() && tip.is_empty() {
            guess
        } else {
            Self { heel, tip, ankle_radius, has_mesh: true, ..guess }
        }
    }

    /// A heel under the ankle and a ball at the toe joint, for a foot that `to_flat` lays on the floor.
    pub(super) fn guessed(body: &Body, biped: &Biped, side: Side, to_flat: DQuat) -> Self {
        let (ankle, toes) = (biped.legs[side as usize][2], body.humanoid.get(Role::Toes(side)));
        let forward = body.facing * biped.left.cross(DVec3::Y);
        let typical = (forward * TYPICAL_FOOT_LENGTH - DVec3::Y * TYPICAL_ANKLE_HEIGHT) * biped.leg_length;
        // A leg with no foot ends on the floor.
        let typical = if body.skeleton.is_stand_in(ankle) { DVec3::ZERO } else { typical };
        let ankle_to_toes = toes.map_or(to_flat.inverse() * typical, |toes| body.offset(ankle, toes));
        let heel = to_flat.inverse() * (DVec3::Y * (to_flat * ankle_to_toes).y);
        let heel = Hull::of(vec![heel, ankle_to_toes]);
        Self {
            ankle,
            toes,
            heel,
            ankle_to_toes,
            ankle_radius: f64::NEG_INFINITY,
            tip: Hull::default(),
            forward: ankle_to_toes.with_y(0.0).try_normalize().filter(|it| it.dot(forward) > 0.0).unwrap_or(forward),
            has_mesh: false,
        }
    }

    /// The rotations of the foot and of its toes.
    fn pose_in(&self, frame: &Frame) -> [DQuat; 2] {
        [self.ankle, self.toes.unwrap_or(self.ankle)].map(|joint| frame.rotations[joint])
    }

    /// How far the lowest point is below the ankle.
    pub(super) fn depth(&self, [foot, toes]: [DQuat; 2]) -> f64 {
        let tip = self.tip.depth(toes) - (foot * self.ankle_to_toes).y;
        self.heel.depth(foot).max(tip).max(self.ankle_radius)
    }

    pub(super) fn flat_depth(&self) -> f64 {
        self.depth([DQuat::IDENTITY; 2])
    }

    /// The height of the lowest point.
    pub(super) fn lowest(&self, frame: &Frame) -> f64 {
        frame.positions[self.ankle].y - self.depth(self.pose_in(frame))
    }

    /// The hulls with the rig's own joints.
    pub(super) fn hulls(&self) -> [(NodeId, Hull); 2] {
        [(self.ankle, self.heel.clone()), (self.toes.unwrap_or(self.ankle), self.tip.clone())]
    }

    /// The foot alone, as it is rotated in a frame, with its ankle elsewhere.
    pub(super) fn detached(&self, frame: &Frame, ankle: DVec3) -> Frame {
        let rotations = self.pose_in(frame);
        Frame::of(rotations.to_vec(), vec![ankle, ankle + rotations[0] * self.ankle_to_toes])
    }

    /// Keeps the sole out of the floor, and a planted one on it. A planted ankle's lift is constant, since a change would
    /// be a slide, so it is the heel and the toes that roll.
    pub(super) fn roll(&self, mut path: FootPath, floor: f64, leg_length: f64, knots: &Knots) -> Vec<Frame> {
        let (mut linkage, left) = (Linkage::new(leg_length, &[2]), DVec3::Y.cross(self.forward));
        let lift = linkage.slide(0, &[0, 1], DVec3::Y, LIFT);
        linkage.hinge(0, &[0, 1], Axis::Of(0, left), PITCH);
        linkage.hinge(0, &[0, 1], Axis::Of(0, self.forward), ROLL);
        if !self.tip.is_empty() {
            linkage.hinge(0, &[1], Axis::Of(0, left), TOES);
        }
        let hulls = [(0, self.heel.clone()), (1, self.tip.clone())];
        let pieces: Vec<_> =
            hulls.iter().flat_map(|(joint, hull)| hull.quarters(self.forward).map(|it| (*joint, it))).collect();
        let goals = knots.frames.iter().enumerate().map(|(knot, &frame)| {
            let mut goals = Goals::default();
            for (joint, hull) in &pieces {
                goals.add(HARD, Goal::Above { body: 0, joint: *joint, hull, height: floor });
            }
            let least = (floor + self.ankle_radius - path.frames[frame].positions[0].y) / leg_length;
            goals.add(HARD, Goal::Within { variable: lift, least, most: f64::INFINITY });
            if let Some(height) = path.standing_heights[frame] {
                // A step that the foot stands on is no more than a guess, so it is met by lifting alone.
                let least = if height > 0.0 { floor + height } else { f64::NEG_INFINITY };
                goals.add(STANDING_WEIGHT, Goal::Lowest { body: 0, hulls: &hulls, least, most: floor + height });
            }
            let stays = knots.frames.get(knot + 1).is_some_and(|&next| path.foot_contacts.is_planted(frame, next));
            goals.held = stays.then_some(lift);
            goals
        });
        let goals: Vec<_> = goals.collect();
        solver::correct(&linkage, &mut [&mut path.frames], knots, &goals, ITERATIONS);
        path.frames
    }
}
