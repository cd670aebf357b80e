//! The outline of a foot, and how it has to tilt to stay out of the floor.

use glam::{DQuat, DVec3};

use super::body::{Body, Figure};
use super::frame::Frame;
use crate::geometry::two_bone::swing;
use crate::model::{NodeId, Role, Side};

/// A foot that is still in the floor after this much tilting is lifted instead.
const MOST_TILT: f64 = 0.6;

/// A foot's outermost points in the reference pose, where it lies flat.
#[derive(Clone, Debug)]
pub(super) struct Foot {
    pub(super) ankle: NodeId,
    pub(super) toes: Option<NodeId>,
    /// From the ankle.
    heel_points: Vec<DVec3>,
    ankle_to_toes: DVec3,
    /// From the toe joint.
    toe_points: Vec<DVec3>,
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
    /// Left, then right.
    pub(super) fn both(body: &Body, figure: &Figure) -> [Self; 2] {
        let vertices = vertices_by_node(body, figure);
        Side::BOTH.map(|side| {
            let mut foot = Self::guessed(body, figure, side, DQuat::IDENTITY);
            let toe_nodes = foot.toes.map_or(Vec::new(), |toes| body.subtree(toes));
            let heel_nodes: Vec<_> = body.subtree(foot.ankle).into_iter().filter(|n| !toe_nodes.contains(n)).collect();
            let points = |nodes: &[NodeId], origin: DVec3| {
                outermost(&nodes.iter().flat_map(|&node| &vertices[node]).map(|&at| at - origin).collect::<Vec<_>>())
            };
            let ankle = body.places[foot.ankle];
            let (heel, toes) = (points(&heel_nodes, ankle), points(&toe_nodes, ankle + foot.ankle_to_toes));
            if !(heel.is_empty() && toes.is_empty()) {
                (foot.heel_points, foot.toe_points, foot.is_modelled) = (heel, toes, true);
            }
            foot
        })
    }

    /// A heel under the ankle and a ball at the toe joint, for a foot that `flat` lays on the floor.
    pub(super) fn guessed(body: &Body, figure: &Figure, side: Side, flat: DQuat) -> Self {
        let (ankle, toes) = (figure.legs[side as usize][2], body.humanoid.get(Role::Toes(side)));
        let usual = (body.facing * figure.left.cross(DVec3::Y) * 0.17 - DVec3::Y * 0.08) * figure.leg_length;
        let ankle_to_toes = toes.map_or(flat.inverse() * usual, |toes| body.offset(ankle, toes));
        let heel = flat.inverse() * (DVec3::Y * (flat * ankle_to_toes).y);
        let heel_points = vec![heel, ankle_to_toes];
        Self { ankle, toes, heel_points, ankle_to_toes, toe_points: Vec::new(), is_modelled: false }
    }

    pub(super) fn pose_in(&self, frame: &Frame) -> FootPose {
        FootPose { foot: frame.turns[self.ankle], toes: frame.turns[self.toes.unwrap_or(self.ankle)] }
    }

    /// How far the lowest point is below the ankle.
    pub(super) fn depth(&self, pose: FootPose) -> f64 {
        let deepest = |points: &[DVec3], turn: DQuat| {
            let down = turn.inverse() * DVec3::NEG_Y;
            points.iter().map(|point| point.dot(down)).fold(f64::NEG_INFINITY, f64::max)
        };
        deepest(&self.heel_points, pose.foot)
            .max(deepest(&self.toe_points, pose.toes) - (pose.foot * self.ankle_to_toes).y)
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

/// As a scaled axis. A foot that stands on its end or lies on its back is left as it is.
fn tilt_to_flat(turn: DQuat) -> DVec3 {
    let tilt = swing(turn * DVec3::Y, DVec3::Y).to_scaled_axis();
    tilt.clamp_length_max(MOST_TILT.min(2.0 - tilt.length()).max(0.0))
}

/// The least amount from 0 to 1 that leaves no excess. Failing that, whichever end leaves less.
fn least_that_clears(excess: impl Fn(f64) -> f64) -> f64 {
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

/// For each node of the feet, the vertices that it moves more than any other does, in the reference pose.
fn vertices_by_node(body: &Body, figure: &Figure) -> Vec<Vec<DVec3>> {
    let (scene, skeleton) = (body.skeleton.scene, &body.skeleton);
    let mut is_foot = vec![false; scene.nodes.len()];
    figure.legs.iter().flat_map(|leg| body.subtree(leg[2])).for_each(|node| is_foot[node] = true);
    let mut vertices = vec![Vec::new(); scene.nodes.len()];
    for (node, mesh, skin) in scene.mesh_instances().filter(|&(node, _, skin)| skin.is_some() || is_foot[node]) {
        let owners = mesh.primitives.iter().flat_map(|primitive| {
            let strongest = |vertex| primitive.influences.of(vertex).first().map(|influence| influence.joint as usize);
            (0..primitive.positions.len())
                .map(move |vertex| skin.and_then(|skin| Some(skin.joints[strongest(vertex)?])))
        });
        let posed = scene.posed_vertices(node, &skeleton.reference, &skeleton.reference_to_world);
        for (owner, position) in owners.map(|owner| owner.unwrap_or(node)).zip(posed).filter(|pair| is_foot[pair.0]) {
            vertices[owner].push(body.facing * position);
        }
    }
    vertices
}

/// The points that lie farthest in each of many directions, which stand in for their convex hull.
fn outermost(points: &[DVec3]) -> Vec<DVec3> {
    const STEPS: [f64; 7] = [-1.0, -0.4, -0.1, 0.0, 0.1, 0.4, 1.0];
    let directions = STEPS.into_iter().flat_map(|x| STEPS.into_iter().map(move |z| (x, z)));
    let directions = directions.flat_map(|(x, z)| [-1.0, -0.3, 0.0, 1.0].map(|y| DVec3::new(x, y, z)));
    let farthest = |way: DVec3| (0..points.len()).max_by(|&a, &b| points[a].dot(way).total_cmp(&points[b].dot(way)));
    let mut chosen: Vec<_> = directions.filter_map(farthest).collect();
    chosen.sort_unstable();
    chosen.dedup();
    chosen.into_iter().map(|point| points[point]).collect()
}
