//! Approximate convex hulls of the parts of a mesh, for keeping them out of the floor.

use glam::{DQuat, DVec3};
use sinew_core::model::NodeId;
use sinew_core::parallel::Parallel;
use sinew_core::sort::sort_indices;

use crate::kinematics::frame::Frame;

/// The support points of a set of points in some directions, which stand in for its convex hull.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hull(Vec<DVec3>);

impl Hull {
    /// Steps for [`Self::around`]. The fewest, for hands, which have a hull for every finger joint.
    pub(crate) const COARSE: &[f64] = &[-1.0, 0.0, 1.0];
    /// For the parts of a body that may meet the floor on any side.
    pub(crate) const ROUND: &[f64] = &[-1.0, -0.4, 0.0, 0.4, 1.0];
    /// Dense near the vertical, where a small tilt moves a sole's lowest point from heel to toe.
    pub(crate) const SOLE: &[f64] = &[-1.0, -0.4, -0.1, 0.0, 0.1, 0.4, 1.0];
    /// Near the vertical, for a hem, which matters only while the body is upright.
    pub(crate) const UNDERSIDE: &[f64] = &[-0.4, 0.0, 0.4];
    /// The directions' y. More point down than up, since that is where the floor usually is.
    const HEIGHTS: [f64; 4] = [-1.0, -0.3, 0.0, 1.0];

    /// Keeps the farthest point in each direction whose x and z are among `steps`.
    pub(crate) fn around(points: impl IntoIterator<Item = DVec3>, steps: &[f64]) -> Self {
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

    pub(crate) fn of(points: Vec<DVec3>) -> Self {
        Self(points)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its pieces in front of and behind its middle, on the left and on the right. A flat side touches the floor with each.
    pub(crate) fn quarters(&self, forward: DVec3) -> impl Iterator<Item = Self> {
        let axes = [forward, forward.cross(DVec3::Y)];
        let middles = axes.map(|axis| {
            let [low, high] = [f64::min, f64::max].map(|pick| self.0.iter().map(|it| it.dot(axis)).reduce(pick));
            low.unwrap_or(0.0).midpoint(high.unwrap_or(0.0))
        });
        let quarter = move |point: &DVec3| {
            usize::from(point.dot(axes[0]) > middles[0]) * 2 + usize::from(point.dot(axes[1]) > middles[1])
        };
        let pieces =
            (0..4).map(move |index| Self(self.0.iter().copied().filter(|point| quarter(point) == index).collect()));
        pieces.filter(|piece| !piece.is_empty())
    }

    /// Its lowest point once it is rotated.
    pub(crate) fn lowest(&self, rotation: DQuat) -> Option<DVec3> {
        let down = rotation.inverse() * DVec3::NEG_Y;
        let depths = self.0.iter().map(|point| (point.dot(down), point));
        Some(rotation * *depths.reduce(|best, next| if next.0 > best.0 { next } else { best })?.1)
    }

    /// How far below the origin it reaches once it is rotated; minus infinity if it is empty.
    pub(crate) fn depth(&self, rotation: DQuat) -> f64 {
        let down = rotation.inverse() * DVec3::NEG_Y;
        self.0.iter().map(|point| point.dot(down)).fold(f64::NEG_INFINITY, f64::max)
    }
}

/// The height of the lowest point of some hulls, each of which is relative to its joint; infinite if there is none.
pub(crate) fn lowest_of(hulls: &[(NodeId, Hull)], frame: &Frame) -> f64 {
    let bottoms = hulls.iter().map(|(joint, hull)| frame.positions[*joint].y - hull.depth(frame.rotations[*joint]));
    bottoms.fold(f64::INFINITY, f64::min)
}
