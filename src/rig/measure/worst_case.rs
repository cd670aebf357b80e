//! The most that each joint's own error can add up to, in any pose of the other joints.

use std::ops::{Add, Mul};

use sinew_core::model::Transform;

use super::WorstError;

/// A joint's sizes, each the greatest that the clip or the rest pose gives it.
#[derive(Clone, Copy)]
pub struct JointExtent {
    pub parent: Option<usize>,
    /// The parent's scale in the world.
    pub parent_scale: f32,
    /// The length of its translation.
    pub offset: f32,
    pub scale: f32,
    /// How far its points are from it.
    pub radius: f32,
}

/// Bounds the error in a joint's matrix: the displacement of its origin, and the extra for each unit away from that.
pub type ErrorBound<T> = [T; 2];

impl JointExtent {
    /// The joint's bound in world space, from its own in its parent's space and the world bounds of earlier joints.
    pub fn accumulate<T>(&self, [own_origin, own_linear]: ErrorBound<T>, earlier: &[ErrorBound<T>]) -> ErrorBound<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
    {
        let [origin, linear] = self.parent.map_or([T::default(); 2], |parent| earlier[parent]);
        [
            origin + linear * self.offset + own_origin * self.parent_scale,
            linear * self.scale + own_linear * self.parent_scale,
        ]
    }
}

/// For each joint, the farthest that its points can be displaced, given each joint's local error bound.
pub fn max_displacements(extents: &[JointExtent], own: impl Fn(usize) -> ErrorBound<f32>) -> impl Iterator<Item = f32> {
    let mut bounds = Vec::with_capacity(extents.len());
    extents.iter().enumerate().map(move |(joint, extent)| {
        let [origin, linear] = extent.accumulate(own(joint), &bounds);
        bounds.push([origin, linear]);
        origin + linear * extent.radius
    })
}

/// Like [`PoseComparer::compare`](super::Comparer::compare), but for the worst mask and the worst pose under it.
pub fn compare_in_any_pose(
    extents: &[JointExtent],
    strictness: &[f32],
    frame: usize,
    wanted: impl Fn(usize) -> Transform,
    found: &[Transform],
) -> WorstError {
    let own = |joint: usize| {
        let (wanted, found) = (wanted(joint), found[joint]);
        let [from, to] = [wanted, found].map(|it| it.rotation.as_dquat().normalize());
        let chord = 2.0 * (from.conjugate() * to).xyz().length() as f32;
        let scale_error = (found.scale - wanted.scale).abs().max_element();
        [found.translation.distance(wanted.translation), chord * extents[joint].scale + scale_error]
    };
    let errors = max_displacements(extents, own).enumerate();
    let errors =
        errors.map(|(index, metres)| WorstError { metres: f64::from(metres * strictness[index]), index, frame });
    errors.fold(WorstError::default(), WorstError::or_worse)
}
