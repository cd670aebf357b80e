//! The collision shape of a foot, and how it has to tilt to stay out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone::swing;
use sinew_core::model::{NodeId, Role, Side};

use super::body::{Biped, Body};
use super::frame::Frame;
use super::hull::Hull;

/// In radians. A foot that is still in the floor after this much tilting is lifted instead.
const MAX_TILT: f64 = 0.6;
/// The same for a foot that tilts onto its instep.
const MAX_INSTEP_TILT: f64 = 1.0;
/// In radians from flat: a foot that stands on the tips of its toes.
const TIPTOE_ANGLE: f64 = 1.4;
/// In radians from flat: a foot that lies on its instep.
const INSTEP_ANGLE: f64 = 2.7;
/// Radians of tilt allowed per radian away from tiptoe, where the tilt changes direction and must pass through zero.
const TIPTOE_TILT_GAIN: f64 = 2.5;
/// The ankle's radius, estimated as a fraction of its height above the sole.
const ANKLE_RADIUS: f64 = 0.6;
/// In leg lengths. It bounds that estimate for high heels and hooves.
const MAX_ANKLE_RADIUS: f64 = 0.15;
/// In leg lengths: how far a human's ball is ahead of the ankle, for a rig with no toe joint.
const TYPICAL_FOOT_LENGTH: f64 = 0.17;
/// In leg lengths: how far it is below the ankle.
const TYPICAL_ANKLE_HEIGHT: f64 = 0.08;
/// These find an amount to one part in 4096.
const BISECTIONS: usize = 12;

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
    /// Whether the points come from a mesh, rather than being guessed from the joints.
    pub(super) has_mesh: bool,
}

/// The rotations of a foot and of its toes, away from the reference pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootPose {
    pub(super) foot: DQuat,
    pub(super) toes: DQuat,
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
        let typical = (body.facing * biped.left.cross(DVec3::Y) * TYPICAL_FOOT_LENGTH
            - DVec3::Y * TYPICAL_ANKLE_HEIGHT)
            * biped.leg_length;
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
            has_mesh: false,
        }
    }

    pub(super) fn pose_in(&self, frame: &Frame) -> FootPose {
        FootPose { foot: frame.rotations[self.ankle], toes: frame.rotations[self.toes.unwrap_or(self.ankle)] }
    }

    /// How far the lowest point is below the ankle.
    pub(super) fn depth(&self, pose: FootPose) -> f64 {
        let tip = self.tip.depth(pose.toes) - (pose.foot * self.ankle_to_toes).y;
        self.heel.depth(pose.foot).max(tip).max(self.ankle_radius)
    }

    /// The nearest pose whose depth is at most `max_depth`, or else the shallowest. The toes bend first, as they do
    /// when a heel lifts.
    pub(super) fn tilted_to_clear(&self, pose: FootPose, max_depth: f64) -> FootPose {
        let excess = |pose: FootPose| self.depth(pose) - max_depth;
        if excess(pose) <= 0.0 {
            return pose;
        }
        let (foot_tilt, toe_tilt) = (tilt_to_flat(pose.foot), tilt_to_flat(pose.toes));
        let tilted = |foot: f64, toes: f64| {
            let rotation = DQuat::from_scaled_axis(foot_tilt * foot);
            let toe_rotation =
                if self.toes.is_some() { DQuat::from_scaled_axis(toe_tilt * foot.max(toes)) } else { rotation };
            FootPose { foot: rotation * pose.foot, toes: toe_rotation * pose.toes }
        };
        let foot = bisect_clearance(|amount| excess(tilted(amount, 1.0)));
        tilted(foot, bisect_clearance(|amount| excess(tilted(foot, amount))))
    }
}

impl FootPose {
    pub(super) fn rigid(rotation: DQuat) -> Self {
        Self { foot: rotation, toes: rotation }
    }
}

/// As a scaled axis. A foot that is past standing on its toes goes on to lie on its instep, as in kneeling.
fn tilt_to_flat(rotation: DQuat) -> DVec3 {
    let (axis, angle) = swing(rotation * DVec3::Y, DVec3::Y).to_axis_angle();
    // Through zero at the point of balance, so that a foot that rolls over does not jump.
    axis * (TIPTOE_TILT_GAIN * (TIPTOE_ANGLE - angle))
        .clamp(-(INSTEP_ANGLE - angle).clamp(0.0, MAX_INSTEP_TILT), angle.clamp(0.0, MAX_TILT))
}

/// The least amount from 0 to 1 that leaves no excess. Failing that, whichever end leaves less.
pub(super) fn bisect_clearance(excess: impl Fn(f64) -> f64) -> f64 {
    let (at_none, at_all) = (excess(0.0), excess(1.0));
    if at_none <= 0.0 || at_none <= at_all {
        return 0.0;
    }
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..if at_all > 0.0 { 0 } else { BISECTIONS } {
        let middle = (low + high) / 2.0;
        if excess(middle) > 0.0 { low = middle } else { high = middle }
    }
    high
}
