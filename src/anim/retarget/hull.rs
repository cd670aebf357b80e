//! Approximate convex hulls of the parts of a mesh, for keeping them out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::parallel::Parallel;
use sinew_core::sort::sort_indices;

/// The support points of a set of points in some directions, which stand in for its convex hull.
#[derive(Clone, Debug, Default)]
pub(super) struct Hull(Vec<DVec3>);

impl Hull {
    /// Steps for [`Self::around`]. The fewest, for hands, which have a hull for every finger joint.
    pub(super) const COARSE: &[f64] = &[-1.0, 0.0, 1.0];
    /// For the parts of a body that may meet the floor on any side.
    pub(super) const ROUND: &[f64] = &[-1.0, -0.4, 0.0, 0.4, 1.0];
    /// Dense near the vertical, where a small tilt moves a sole's lowest point from heel to toe.
    pub(super) const SOLE: &[f64] = &[-1.0, -0.4, -0.1, 0.0, 0.1, 0.4, 1.0];
    /// Near the vertical, for a hem, which matters only while the body is upright.
    pub(super) const UNDERSIDE: &[f64] = &[-0.4, 0.0, 0.4];
    /// The directions' y. More point down than up, since that is where the floor usually is.
    const HEIGHTS: [f64; 4] = [-1.0, -0.3, 0.0, 1.0];

    /// Keeps the farthest point in each direction whose x and z are among `steps`.
    pub(super) fn around(points: impl IntoIterator<Item = DVec3>, steps: &[f64]) -> Self {
        /// This many dot products are worth handing to another thread.
        const PRODUCTS_PER_TASK: usize = 10_000;
        let points: Vec<_> = points.into_iter().collect();
        let level = steps.iter().flat_map(|&x| steps.iter().map(move |&z| (x, z)));
        let directions: Vec<_> = level.flat_map(|(x, z)| Self::HEIGHTS.map(|y| DVec3::new(x, y, z))).collect();
        let farthest = |direction: DVec3| {
            let extents = points.iter().map(|point| point.dot(direction)).enumerate();
            extents.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(point, _)| point)
        };
        let found = directions.into_iter().par_map_batched(PRODUCTS_PER_TASK.div_ceil(points.len().max(1)), farthest);
        let mut chosen: Vec<_> = found.into_iter().flatten().collect();
        sort_indices(&mut chosen);
        chosen.dedup();
        Self(chosen.into_iter().map(|point| points[point]).collect())
    }

    pub(super) fn of(points: Vec<DVec3>) -> Self {
        Self(points)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How far below the origin it reaches once it is rotated; minus infinity if it is empty.
    pub(super) fn depth(&self, rotation: DQuat) -> f64 {
        let down = rotation.inverse() * DVec3::NEG_Y;
        self.0.iter().map(|point| point.dot(down)).fold(f64::NEG_INFINITY, f64::max)
    }
}
