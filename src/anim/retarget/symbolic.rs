//! A node's world rotation and position as functions of the source's pose, in the forms that a `.bonemap` can hold.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3};
use sinew_core::model::NodeId;

use crate::kinematics::frame::twist_angle;

/// `blend(drivers, weight) * correction`, where each driver stands for that source joint's rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SymbolicRotation {
    /// `None` for a constant.
    pub(super) drivers: Option<[NodeId; 2]>,
    /// Of the second driver.
    pub(super) weight: f64,
    /// Zero for a slerp, or a unit vector to blend only the twist about it.
    pub(super) twist_axis: DVec3,
    pub(super) correction: DQuat,
}

impl SymbolicRotation {
    pub(super) fn driven(joint: NodeId, correction: DQuat) -> Self {
        Self { drivers: Some([joint; 2]), correction, ..Self::default() }
    }

    /// Between two that have one driver each. It is exact if their corrections are equal.
    pub(super) fn slerp(self, other: Self, weight: f64) -> Self {
        let drivers = self.drivers.zip(other.drivers).map(|([first, _], [second, _])| [first, second]);
        Self { drivers, weight, correction: self.correction.slerp(other.correction, weight), ..self }
    }

    /// Followed by a fraction of the twist, about a reference-pose axis, that leads to `other`. It is exact if their
    /// corrections are equal. A blend or a constant cannot take a further driver, and stays as it is.
    pub(super) fn twisted_towards(self, other: Self, axis: DVec3, weight: f64) -> Self {
        let (Some([first, _]), Some(others), 0.0) = (self.drivers, other.drivers, self.weight) else { return self };
        let second = others[usize::from(other.weight >= 0.5)];
        let twist_at_base = weight * twist_angle(self.correction.inverse() * other.correction, axis);
        Self {
            drivers: Some([first, second]),
            weight,
            twist_axis: (self.correction * axis).normalize(),
            correction: self.correction * DQuat::from_axis_angle(axis, twist_at_base),
        }
    }

    /// A rotated offset. Under a blend it is the lerp of the two drivers' results, a chord of the true arc.
    pub(super) fn rotate(&self, offset: DVec3) -> SymbolicPosition {
        let lever = self.correction * offset;
        let Some([first, second]) = self.drivers else { return SymbolicPosition::constant(lever) };
        let blended = self.weight * lever.reject_from_normalized(self.twist_axis);
        let mut position = SymbolicPosition::default();
        position.terms.entry(first).or_default().lever += lever - blended;
        position.terms.entry(second).or_default().lever += blended;
        position
    }
}

/// What one source joint adds to a position: `weight * its position + its rotation * lever`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Term {
    pub(super) weight: DVec3,
    pub(super) lever: DVec3,
}

/// A constant plus a [`Term`] for each of some source joints.
#[derive(Clone, Debug, Default)]
pub(super) struct SymbolicPosition {
    pub(super) constant: DVec3,
    pub(super) terms: BTreeMap<NodeId, Term>,
}

impl SymbolicPosition {
    pub(super) fn constant(constant: DVec3) -> Self {
        Self { constant, terms: BTreeMap::new() }
    }

    pub(super) fn of_joint(joint: NodeId) -> Self {
        let mut position = Self::default();
        position.terms.entry(joint).or_default().weight = DVec3::ONE;
        position
    }

    /// `self + factor * other`.
    pub(super) fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.constant += factor * other.constant;
        for (&joint, term) in &other.terms {
            let own = self.terms.entry(joint).or_default();
            own.weight += factor * term.weight;
            own.lever += factor * term.lever;
        }
        self
    }

    /// The horizontal part. A term cannot scale a lever axis by axis, so levers are taken as they are in the base pose.
    pub(super) fn horizontal(mut self) -> Self {
        for term in self.terms.values_mut() {
            self.constant += std::mem::take(&mut term.lever);
            term.weight.y = 0.0;
        }
        self.constant.y = 0.0;
        self
    }

    /// Without the terms that have cancelled out. `min_length` is the shortest lever that is kept.
    pub(super) fn simplified(mut self, min_length: f64) -> Self {
        /// Weights that cancel leave only the rounding of `f64` sums, which is far less than this.
        const MIN_WEIGHT: f64 = 1e-9;
        self.terms.retain(|_, term| term.weight.length() > MIN_WEIGHT || term.lever.length() > min_length);
        self
    }
}
