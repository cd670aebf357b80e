//! Rough outlines of the parts of a mesh, for keeping them out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::parallel::Parallel;

/// The outermost of some points, which stand in for their convex hull.
#[derive(Clone, Debug, Default)]
pub(super) struct Hull(Vec<DVec3>);

impl Hull {
    /// Keeps the farthest point in each direction whose x and z are among `steps`.
    pub(super) fn around(points: impl IntoIterator<Item = DVec3>, steps: &[f64]) -> Self {
        /// Products of a point and a direction that are worth handing to another thread.
        const SHARE: usize = 10_000;
        let points: Vec<_> = points.into_iter().collect();
        let level = steps.iter().flat_map(|&x| steps.iter().map(move |&z| (x, z)));
        let directions: Vec<_> = level.flat_map(|(x, z)| [-1.0, -0.3, 0.0, 1.0].map(|y| DVec3::new(x, y, z))).collect();
        let farthest = |way: DVec3| {
            let reaches = points.iter().map(|point| point.dot(way)).enumerate();
            reaches.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(point, _)| point)
        };
        let found = directions.into_iter().par_map_batched(SHARE.div_ceil(points.len().max(1)), farthest);
        let mut chosen: Vec<_> = found.into_iter().flatten().collect();
        chosen.sort_unstable();
        chosen.dedup();
        Self(chosen.into_iter().map(|point| points[point]).collect())
    }

    pub(super) fn of(points: Vec<DVec3>) -> Self {
        Self(points)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How far below the origin it reaches once it is turned; minus infinity if it is empty.
    pub(super) fn depth(&self, turn: DQuat) -> f64 {
        let down = turn.inverse() * DVec3::NEG_Y;
        self.0.iter().map(|point| point.dot(down)).fold(f64::NEG_INFINITY, f64::max)
    }
}
