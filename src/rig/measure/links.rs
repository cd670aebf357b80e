//! The most that each joint's own error can add up to, however the other joints are turned.

use std::ops::{Add, Mul};

use sinew_core::model::Transform;

use super::WorstError;

/// A joint's sizes, each the greatest that the clip or the rest pose gives it.
#[derive(Clone, Copy)]
pub struct Link {
    pub parent: Option<usize>,
    /// The parent's scale in the world.
    pub parent_scale: f32,
    /// The length of its translation.
    pub offset: f32,
    pub scale: f32,
    /// How far its points are from it.
    pub radius: f32,
}

/// An error in a joint's matrix: how far its origin moves, and how much farther a point moves for each unit away.
pub type Slack<T> = [T; 2];

impl Link {
    /// The joint's slack in the world, from its own in its parent's space and that of the joints before it.
    pub fn carry<T>(&self, [shift, turn]: Slack<T>, earlier: &[Slack<T>]) -> Slack<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
    {
        let [moved, turned] = self.parent.map_or([T::default(); 2], |parent| earlier[parent]);
        [moved + turned * self.offset + shift * self.parent_scale, turned * self.scale + turn * self.parent_scale]
    }
}

/// For each joint, the farthest that its points can stray, given each joint's own slack.
pub fn strays(links: &[Link], own: impl Fn(usize) -> Slack<f32>) -> impl Iterator<Item = f32> {
    let mut slacks = Vec::with_capacity(links.len());
    links.iter().enumerate().map(move |(joint, link)| {
        let [moved, turned] = link.carry(own(joint), &slacks);
        slacks.push([moved, turned]);
        moved + turned * link.radius
    })
}

/// Like [`Comparer::compare`](super::Comparer::compare), but for the worst mask and the worst pose under it.
pub fn compare_in_any_pose(
    links: &[Link],
    strictness: &[f32],
    frame: usize,
    wanted: impl Fn(usize) -> Transform,
    found: &[Transform],
) -> WorstError {
    let own = |joint: usize| {
        let (wanted, found) = (wanted(joint), found[joint]);
        let [from, to] = [wanted, found].map(|it| it.rotation.as_dquat().normalize());
        let chord = 2.0 * (from.conjugate() * to).xyz().length() as f32;
        let stretch = (found.scale - wanted.scale).abs().max_element();
        [found.translation.distance(wanted.translation), chord * links[joint].scale + stretch]
    };
    let errors = strays(links, own).enumerate();
    let errors = errors.map(|(part, metres)| WorstError { metres: f64::from(metres * strictness[part]), part, frame });
    errors.fold(WorstError::default(), WorstError::or_worse)
}
