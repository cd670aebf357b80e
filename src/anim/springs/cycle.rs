//! Whether a clip is a loop, as far as the springs can tell.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::springs::Spring;
use sinew_core::model::{Clip, NodeId, Scene, Transform};
use sinew_formats::springs::Shape;

/// In radians, about 6°. Bones that end this near to how they start make a loop, even one that was cut by hand.
const LOOP_TOLERANCE: f64 = 0.1;

pub(super) struct Cycle {
    /// From where a lap starts to where the next does.
    pub(super) travel: DAffine3,
    /// For a loop whose last frame does not repeat its first, the seconds from the one to the other.
    pub(super) closing_frame: Option<f64>,
}

impl Cycle {
    pub(super) fn of(scene: &Scene, clip: &Clip, times: &[f64]) -> Option<Self> {
        let &[first, .., before_last, last] = times else { return None };
        let [start, before_end, end] =
            [first, before_last, last].map(|at| scene.node_to_world(&scene.pose_at(clip, at)));
        let all = &scene.springs;
        let holders = all.springs.iter().flat_map(Spring::swinging).filter_map(|node| scene.nodes[node].parent);
        // A floor does not travel with the body.
        let solids = all.colliders.iter().filter(|it| !matches!(it.shape, Shape::Plane { .. })).map(|it| it.node);
        let nodes: Vec<_> = holders.chain(solids).collect();

        let extrapolated: Vec<_> =
            end.iter().zip(before_end).map(|(&end, before)| end * before.inverse() * end).collect();
        let (closed, open) = (seam(&nodes, &start, &end)?, seam(&nodes, &start, &extrapolated)?);
        let ((gap, travel), closing_frame) = if open.0 < closed.0 / 2.0 && closed.0 > LOOP_TOLERANCE / 10.0 {
            (open, Some(last - before_last))
        } else {
            (closed, None)
        };
        (gap < LOOP_TOLERANCE).then_some(Self { travel, closing_frame })
    }
}

/// The travel over the ground that takes one pose nearest to another, and the widest angle that a node is then off by.
fn seam(nodes: &[NodeId], start: &[DAffine3], end: &[DAffine3]) -> Option<(f64, DAffine3)> {
    let rotation_of = |node: NodeId| Transform::from_daffine(end[node] * start[node].inverse()).rotation.as_dquat();
    let top = *nodes.iter().min()?;
    let forward = rotation_of(top) * DVec3::Z;
    let yaw = DQuat::from_rotation_y(forward.x.atan2(forward.z));
    let travel = DAffine3::from_rotation_translation(yaw, end[top].translation - yaw * start[top].translation);
    let gap = nodes.iter().map(|&node| rotation_of(node).angle_between(yaw)).fold(0.0, f64::max);
    travel.is_finite().then_some((gap, travel))
}
