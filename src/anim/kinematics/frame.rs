//! A world-space pose that is independent of the rig's bone axes.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{NodeId, Transform};

use super::per_node::PerNode;

/// Both lists are in world space. A rider has its carrier's rotation and position.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// The rotation away from the reference pose.
    pub(crate) rotations: PerNode<DQuat>,
    pub(crate) positions: PerNode<DVec3>,
}

impl Frame {
    pub(crate) fn of(rotations: Vec<DQuat>, positions: Vec<DVec3>) -> Self {
        Self { rotations: rotations.into(), positions: positions.into() }
    }

    pub(crate) fn translate(&mut self, nodes: &[NodeId], by: DVec3) {
        for &node in nodes {
            if self.positions.is_own(node) {
                self.positions[node] += by;
            }
        }
    }

    pub(crate) fn translate_all(&mut self, by: DVec3) {
        self.positions.values_mut().iter_mut().for_each(|position| *position += by);
    }

    /// Moves some nodes rigidly.
    pub(crate) fn transform(&mut self, nodes: impl IntoIterator<Item = NodeId>, rotation: DQuat, translation: DVec3) {
        for node in nodes {
            if self.positions.is_own(node) {
                self.rotations[node] = rotation * self.rotations[node];
                self.positions[node] = rotation * self.positions[node] + translation;
            }
        }
    }

    /// Rotates a subtree about its first node.
    pub(crate) fn rotate(&mut self, subtree: &[NodeId], by: DQuat) {
        let pivot = self.positions[subtree[0]];
        self.transform(subtree.iter().copied(), by, pivot - by * pivot);
    }

    /// Rotates a subtree so that its first node, if it has one, gets a given rotation.
    pub(crate) fn set_rotation(&mut self, subtree: &[NodeId], rotation: DQuat) {
        if let Some(&top) = subtree.first() {
            self.rotate(subtree, rotation * self.rotations[top].inverse());
        }
    }

    pub(crate) fn midpoint(&self, [a, b]: [NodeId; 2]) -> DVec3 {
        self.positions[a].midpoint(self.positions[b])
    }
}

/// A node's position in each frame.
pub(crate) fn path_of(frames: &[Frame], node: NodeId) -> Vec<DVec3> {
    frames.iter().map(|frame| frame.positions[node]).collect()
}

/// The rotation part of a matrix, for converting rotations between a node's axes and the world's.
///
/// A mirrored node's axes are negated first, which changes no rotation that is converted.
pub(crate) fn rotation_of(node_to_world: DAffine3) -> DQuat {
    let unmirrored = node_to_world.matrix3 * node_to_world.matrix3.determinant().signum();
    Transform::from_daffine(DAffine3::from_mat3(unmirrored)).rotation.as_dquat().normalize()
}

/// The twist of a swing-twist decomposition: the signed angle of a rotation about a unit axis, in radians.
pub(crate) fn twist_angle(rotation: DQuat, axis: DVec3) -> f64 {
    2.0 * (rotation.xyz().dot(axis) * rotation.w.signum()).atan2(rotation.w.abs())
}

/// The angle between two directions, or 0 if either has no length.
pub(crate) fn angle_between(a: DVec3, b: DVec3) -> f64 {
    a.cross(b).length().atan2(a.dot(b))
}

/// The rotation about the vertical that takes the heading of one direction to that of another.
pub(crate) fn yaw_between(from: DVec3, to: DVec3) -> DQuat {
    DQuat::from_rotation_y(from.cross(to).y.atan2(from.with_y(0.0).dot(to)))
}
