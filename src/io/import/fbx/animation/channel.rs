//! One animated property: its curves in each layer, and how the layers combine.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::Curve;
use crate::import::fbx::nodes::RotationOrder;

/// Where between two keys a curve is probed. It is off the middle, where an S-shaped curve crosses its chord.
const PROBE_FRACTION: f64 = 0.4;

/// One number of a property in one layer.
#[derive(Default)]
pub(super) enum Component {
    /// The layer has no value for it.
    #[default]
    Absent,
    Constant(f64),
    Varying(Box<Curve>),
}

impl Component {
    #[inline]
    fn at(&self, seconds: f64, otherwise: f64) -> f64 {
        match self {
            Self::Absent => otherwise,
            Self::Constant(value) => *value,
            Self::Varying(curve) => curve.at(seconds),
        }
    }

    pub fn curve(&self) -> Option<&Curve> {
        if let Self::Varying(curve) = self { Some(curve) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BlendMode {
    Additive,
    Override,
    /// Overrides in proportion to its weight.
    Passthrough,
}

/// The arithmetic in which layers combine.
#[derive(Clone, Copy)]
pub(super) enum Accumulation {
    Sum,
    Rotation(RotationOrder),
    Product,
}

/// What one layer does to a property.
pub(super) struct LayerChannel {
    pub components: [Component; 3],
    pub mode: BlendMode,
    pub accumulation: Accumulation,
    /// In percent.
    pub weight: Arc<Component>,
}

impl LayerChannel {
    #[inline]
    fn apply(&self, below: DVec3, seconds: f64) -> DVec3 {
        let neutral = match (self.mode, self.accumulation) {
            (BlendMode::Additive, Accumulation::Product) => DVec3::ONE,
            (BlendMode::Additive, _) => DVec3::ZERO,
            _ => below,
        };
        let [x, y, z] = &self.components;
        let own = DVec3::new(x.at(seconds, neutral.x), y.at(seconds, neutral.y), z.at(seconds, neutral.z));
        if self.mode == BlendMode::Override { own } else { self.blend(below, own, seconds) }
    }

    fn blend(&self, below: DVec3, own: DVec3, seconds: f64) -> DVec3 {
        let weight = (self.weight.at(seconds, 100.0) / 100.0).clamp(0.0, 1.0);
        let power = |base: DVec3, exponent: f64| {
            if exponent > 0.0 { base.abs().powf(exponent).copysign(base) } else { DVec3::ONE }
        };
        match (self.accumulation, self.mode == BlendMode::Additive) {
            (Accumulation::Sum, true) => below + own * weight,
            (Accumulation::Sum, false) => below.lerp(own, weight),
            (Accumulation::Product, true) => below * power(own, weight),
            (Accumulation::Product, false) => power(below, 1.0 - weight) * power(own, weight),
            (Accumulation::Rotation(order), adds) => {
                let (below, own) = (order.rotation(below), order.rotation(own));
                let blended = if adds { below * DQuat::IDENTITY.slerp(own, weight) } else { below.slerp(own, weight) };
                order.degrees(blended.normalize())
            }
        }
    }
}

/// Bottom layer first. A property with one number uses x.
#[derive(Default)]
pub struct Channel(pub(super) Vec<LayerChannel>);

impl Channel {
    #[inline]
    pub fn at(&self, seconds: f64, rest: DVec3) -> DVec3 {
        self.0.iter().fold(rest, |below, layer| layer.apply(below, seconds))
    }

    pub fn is_layered(&self) -> bool {
        !matches!(&self.0[..], [LayerChannel { mode: BlendMode::Override, .. }])
    }

    /// Every curve that its value depends on.
    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.0.iter().flat_map(|layer| layer.components.iter().chain([&*layer.weight])).filter_map(Component::curve)
    }

    /// Its values on and between all keys: enough to tell whether it is constant, or uniform.
    pub fn representative_values(&self, rest: DVec3) -> impl Iterator<Item = DVec3> {
        let pairs = self.curves().flat_map(|curve| curve.times().windows(2));
        let times = pairs.flat_map(|pair| [pair[0] + PROBE_FRACTION * (pair[1] - pair[0]), pair[1]]);
        let starts = self.curves().map(|curve| curve.times()[0]);
        times.chain(starts).chain([0.0]).map(move |seconds| self.at(seconds, rest))
    }
}
