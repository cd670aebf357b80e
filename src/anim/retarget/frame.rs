//! A rig at one moment, free of its bone axes.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{NodeId, Transform};

/// Both lists are per node, in the world.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// The rotation away from the reference pose.
    pub(super) turns: Vec<DQuat>,
    pub(super) places: Vec<DVec3>,
}

impl Frame {
    pub(super) fn shift(&mut self, nodes: &[NodeId], by: DVec3) {
        nodes.iter().for_each(|&node| self.places[node] += by);
    }

    /// Turns a subtree about its first node.
    pub(super) fn rotate(&mut self, subtree: &[NodeId], by: DQuat) {
        let pivot = self.places[subtree[0]];
        for &node in subtree {
            self.turns[node] = by * self.turns[node];
            self.places[node] = pivot + by * (self.places[node] - pivot);
        }
    }

    /// Turns a subtree so that its first node, if it has one, gets a given turn.
    pub(super) fn turn_to(&mut self, subtree: &[NodeId], turn: DQuat) {
        if let Some(&top) = subtree.first() {
            self.rotate(subtree, turn * self.turns[top].inverse());
        }
    }

    pub(super) fn midpoint(&self, [a, b]: [NodeId; 2]) -> DVec3 {
        self.places[a].midpoint(self.places[b])
    }
}

/// A node's place in each frame.
pub(super) fn path_of(frames: &[Frame], node: NodeId) -> Vec<DVec3> {
    frames.iter().map(|frame| frame.places[node]).collect()
}

/// The rotation that carries a turn between a node's axes and the world's.
///
/// A mirrored node's axes are negated first, which changes no turn that is carried through them.
pub(super) fn axes_of(node_to_world: DAffine3) -> DQuat {
    let unmirrored = node_to_world.matrix3 * node_to_world.matrix3.determinant().signum();
    Transform::from_daffine(DAffine3::from_mat3(unmirrored)).rotation.as_dquat().normalize()
}

/// The angle between two directions, or 0 if either has no length.
pub(super) fn angle_between(a: DVec3, b: DVec3) -> f64 {
    a.cross(b).length().atan2(a.dot(b))
}

/// The turn about the vertical that takes the heading of one direction to that of another.
pub(super) fn yaw_between(from: DVec3, to: DVec3) -> DQuat {
    DQuat::from_rotation_y(from.cross(to).y.atan2(from.with_y(0.0).dot(to)))
}
