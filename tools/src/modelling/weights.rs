//! Skin weights that can be mixed.

use std::collections::BTreeMap;

use super::rig::JointId;

/// As many as a game's vertex shader usually takes.
const MOST_INFLUENCES: usize = 4;

#[derive(Clone, Default)]
pub struct Weights(BTreeMap<JointId, f64>);

impl Weights {
    pub fn rigid(joint: JointId) -> Self {
        Self(BTreeMap::from([(joint, 1.0)]))
    }

    /// Gives a joint `weight` of the whole, at the expense of the others.
    pub fn towards(self, joint: JointId, weight: f64) -> Self {
        let mut mixed = Self::default();
        mixed.add(&self, 1.0 - weight);
        mixed.add(&Self::rigid(joint), weight);
        mixed
    }

    pub fn add(&mut self, other: &Self, factor: f64) {
        for (&joint, weight) in &other.0 {
            *self.0.entry(joint).or_default() += weight * factor;
        }
    }

    /// The strongest few, in thousandths, so that the choice does not hang on a last bit.
    pub fn strongest(&self) -> Vec<(JointId, u16)> {
        let mut all: Vec<_> = self.0.iter().map(|(&joint, weight)| (joint, (weight * 1e3 + 0.501) as u16)).collect();
        all.retain(|&(_, weight)| weight >= 5);
        all.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        all.truncate(MOST_INFLUENCES);
        all
    }
}
