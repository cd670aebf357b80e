//! The outline of a foot, and how it has to tilt to stay out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::geometry::two_bone::swing;
use sinew_core::model::{NodeId, Role, Side};

use super::body::{Body, Figure};
use super::frame::Frame;
use super::hull::Hull;

/// A foot that is still in the floor after this much tilting is lifted instead.
const MOST_TILT: f64 = 0.6;
const MOST_INSTEP_TILT: f64 = 1.0;
/// How far from flat a foot is when it stands on the tips of its toes.
const ON_END: f64 = 1.4;
/// The same when it lies on its instep.
const ON_INSTEP: f64 = 2.7;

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
    pub(super) is_modelled: bool,
}

/// The turns of a foot and of its toes.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootPose {
    pub(super) foot: DQuat,
    pub(super) toes: DQuat,
}

impl Foot {
    /// `vertices` are those that each node moves.
    pub(super) fn of(body: &Body, figure: &Figure, side: Side, vertices: &[Vec<DVec3>]) -> Self {
        let guess = Self::guessed(body, figure, side, DQuat::IDENTITY);
        let toe_nodes = guess.toes.map_or(Vec::new(), |toes| body.subtree(toes));
        let heel_nodes: Vec<_> = body.subtree(guess.ankle).into_iter().filter(|n| !toe_nodes.contains(n)).collect();
        let hull = |nodes: &[NodeId], origin: DVec3| {
            let points = nodes.iter().flat_map(|&node| &vertices[node]).map(|&vertex| vertex - origin);
            Hull::around(points, &[-1.0, -0.4, -0.1, 0.0, 0.1, 0.4, 1.0])
        };
        let ankle = body.places[guess.ankle];
        let (heel, tip) = (hull(&heel_nodes, ankle), hull(&toe_nodes, ankle + guess.ankle_to_toes));
        let ankle_radius = (0.6 * heel.depth(DQuat::IDENTITY)).clamp(0.0, 0.15 * figure.leg_length);
        if heel.is_empty() && tip.is_empty() {
            guess
        } else {
            Self { heel, tip, ankle_radius, is_modelled: true, ..guess }
        }
    }

    /// A heel under the ankle and a ball at the toe joint, for a foot that `flat` lays on the floor.
    pub(super) fn guessed(body: &Body, figure: &Figure, side: Side, flat: DQuat) -> Self {
        let (ankle, toes) = (figure.legs[side as usize][2], body.humanoid.get(Role::Toes(side)));
        let usual = (body.facing * figure.left.cross(DVec3::Y) * 0.17 - DVec3::Y * 0.08) * figure.leg_length;
        let ankle_to_toes = toes.map_or(flat.inverse() * usual, |toes| body.offset(ankle, toes));
        let heel = flat.inverse() * (DVec3::Y * (flat * ankle_to_toes).y);
        let heel = Hull::of(vec![heel, ankle_to_toes]);
        Self {
            ankle,
            toes,
            heel,
            ankle_to_toes,
            ankle_radius: f64::NEG_INFINITY,
            tip: Hull::default(),
            is_modelled: false,
        }
    }

    pub(super) fn pose_in(&self, frame: &Frame) -> FootPose {
        FootPose { foot: frame.turns[self.ankle], toes: frame.turns[self.toes.unwrap_or(self.ankle)] }
    }

    /// How far the lowest point is below the ankle.
    pub(super) fn depth(&self, pose: FootPose) -> f64 {
        let tip = self.tip.depth(pose.toes) - (pose.foot * self.ankle_to_toes).y;
        self.heel.depth(pose.foot).max(tip).max(self.ankle_radius)
    }

    /// The pose nearest to the given one whose depth is at most `room`, or else the shallowest.
    /// The toes give way first, as they do when a heel lifts.
    pub(super) fn fitted(&self, pose: FootPose, room: f64) -> FootPose {
        let excess = |pose: FootPose| self.depth(pose) - room;
        if excess(pose) <= 0.0 {
            return pose;
        }
        let (foot_tilt, toe_tilt) = (tilt_to_flat(pose.foot), tilt_to_flat(pose.toes));
        let tilted = |foot: f64, toes: f64| {
            let turn = DQuat::from_scaled_axis(foot_tilt * foot);
            let toe_turn = if self.toes.is_some() { DQuat::from_scaled_axis(toe_tilt * foot.max(toes)) } else { turn };
            FootPose { foot: turn * pose.foot, toes: toe_turn * pose.toes }
        };
        let foot = least_that_clears(|amount| excess(tilted(amount, 1.0)));
        tilted(foot, least_that_clears(|amount| excess(tilted(foot, amount))))
    }
}

impl FootPose {
    pub(super) fn rigid(turn: DQuat) -> Self {
        Self { foot: turn, toes: turn }
    }
}

/// As a scaled axis. A foot that is past standing on its toes goes on to lie on its instep, as in kneeling.
fn tilt_to_flat(turn: DQuat) -> DVec3 {
    let (axis, angle) = swing(turn * DVec3::Y, DVec3::Y).to_axis_angle();
    // Through zero at the point of balance, so that a foot that rolls over does not jump.
    axis * (2.5 * (ON_END - angle))
        .clamp(-(ON_INSTEP - angle).clamp(0.0, MOST_INSTEP_TILT), angle.clamp(0.0, MOST_TILT))
}

/// The least amount from 0 to 1 that leaves no excess. Failing that, whichever end leaves less.
pub(super) fn least_that_clears(excess: impl Fn(f64) -> f64) -> f64 {
    let (at_none, at_all) = (excess(0.0), excess(1.0));
    if at_none <= 0.0 || at_none <= at_all {
        return 0.0;
    }
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..if at_all > 0.0 { 0 } else { 12 } {
        let middle = (low + high) / 2.0;
        if excess(middle) > 0.0 { low = middle } else { high = middle }
    }
    high
}
