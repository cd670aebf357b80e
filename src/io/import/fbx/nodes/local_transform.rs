//! The local transform of a model's node, at rest or at any time in a take.

use std::iter::successors;

use glam::{DQuat, DVec3};
use sinew_core::model::NodeId;

use super::layout::{ModelLayout, ScaleCompensation};
use super::transform::ModelTransform;
use super::{Layout, ModelId};
use crate::import::fbx::animation::{Channel, Curve, Drivers, ROTATION, SCALING, TRANSLATION, Take};

/// Small enough to look collapsed, and large enough to divide by in single precision.
const MIN_SCALE_DIVISOR: f64 = 1e-6;

/// What is left of a folded scale is 1 if it is this close. Its axes differ only by their writer's rounding.
const FOLDED_SCALE_ROUNDING: f64 = 2e-6;

/// One property of one model.
#[derive(Clone, Copy)]
struct TransformProperty<'a> {
    channel: Option<&'a Channel>,
    rest: DVec3,
    is_divisor: bool,
}

impl<'a> TransformProperty<'a> {
    #[inline]
    fn at(self, seconds: f64) -> DVec3 {
        let value = self.channel.map_or(self.rest, |channel| channel.at(seconds, self.rest));
        if self.is_divisor { value.abs().max(DVec3::splat(MIN_SCALE_DIVISOR)).copysign(value) } else { value }
    }

    fn curves(&self) -> impl Iterator<Item = &'a Curve> + use<'a> {
        self.channel.into_iter().flat_map(Channel::curves)
    }

    /// For a value that is this property times `gain`, and depends on nothing else.
    fn sole_driver(&self, gain: f64) -> Drivers<'a> {
        let is_plain = !self.is_divisor && !self.channel.is_some_and(Channel::is_layered);
        Drivers { curves: self.curves().collect(), gain: is_plain.then_some(gain) }
    }
}

pub struct LocalTransform<'a> {
    transform: &'a ModelTransform,
    slot: &'a ModelLayout,
    translation: TransformProperty<'a>,
    degrees: TransformProperty<'a>,
    scale: TransformProperty<'a>,
    /// The ancestors' scales that the node takes on, and those that it or its helper cancels.
    inherited: Vec<TransformProperty<'a>>,
    cancelled: Vec<TransformProperty<'a>>,
    mirror: DVec3,
    parent_unit: f64,
    /// Rotates top-level nodes to the scene's axes.
    axis_conversion: DQuat,
}

impl<'a> LocalTransform<'a> {
    pub fn new(layout: &'a Layout, id: ModelId, take: Option<&'a Take>) -> Self {
        let (model, slot) = (&layout.models[id], &layout.slots[id]);
        let input = |id: ModelId, property, rest, is_divisor| TransformProperty {
            channel: take.and_then(|take| take.channel(layout.models[id].object, property)),
            rest,
            is_divisor,
        };
        let scale = |id: ModelId| input(id, SCALING, layout.models[id].transform.scale, layout.slots[id].is_divisor);
        let scales_from = |first| successors(first, |&id: &ModelId| layout.slots[id].scale_source).map(scale).collect();
        let (inherited, cancelled) = match slot.compensation {
            ScaleCompensation::None => (Vec::new(), Vec::new()),
            ScaleCompensation::DivideByParent => (Vec::new(), model.parent.map(scale).into_iter().collect()),
            ScaleCompensation::Helper => (scales_from(slot.scale_source), scales_from(model.parent)),
        };
        Self {
            transform: &model.transform,
            slot,
            translation: input(id, TRANSLATION, model.transform.translation, false),
            degrees: input(id, ROTATION, model.transform.degrees, false),
            scale: scale(id),
            inherited,
            cancelled,
            mirror: layout.settings.mirror,
            parent_unit: layout.unit_of(model.parent),
            axis_conversion: if model.parent.is_none() { layout.settings.to_y_up } else { DQuat::IDENTITY },
        }
    }

    /// The node above this one, which takes the translation and [`helper_scale`](Self::helper_scale).
    pub fn helper(&self) -> Option<NodeId> {
        (self.slot.compensation == ScaleCompensation::Helper).then(|| self.slot.node - 1)
    }

    pub fn is_animated(&self) -> bool {
        let inputs = [&self.translation, &self.degrees, &self.scale].into_iter();
        inputs.chain(&self.inherited).chain(&self.cancelled).any(|input| input.channel.is_some())
    }

    pub fn translation(&self, seconds: f64) -> DVec3 {
        let degrees_and_scale = || (self.degrees.at(seconds), self.scale.at(seconds));
        let origin = self.transform.origin(self.translation.at(seconds), degrees_and_scale);
        self.axis_conversion * (origin * self.mirror * self.parent_unit)
    }

    pub fn rotation(&self, seconds: f64) -> DQuat {
        let rotation = self.transform.full_rotation(self.degrees.at(seconds));
        let axis = rotation.xyz() * self.mirror * self.mirror.x;
        self.axis_conversion * DQuat::from_vec4(axis.extend(rotation.w))
    }

    pub fn scale(&self, seconds: f64) -> DVec3 {
        let own = self.scale.at(seconds);
        match self.slot.compensation {
            ScaleCompensation::None => {
                let remaining = own / self.slot.folded_scale;
                let is_rounding =
                    self.slot.folded_scale != 1.0 && remaining.abs_diff_eq(DVec3::ONE, FOLDED_SCALE_ROUNDING);
                if is_rounding { DVec3::ONE } else { remaining }
            }
            ScaleCompensation::DivideByParent => own / product(&self.cancelled, seconds),
            ScaleCompensation::Helper => own * product(&self.inherited, seconds),
        }
    }

    pub fn helper_scale(&self, seconds: f64) -> DVec3 {
        product(&self.cancelled, seconds).recip()
    }

    pub fn translation_drivers(&self) -> Drivers<'a> {
        if !self.transform.has_pivots() {
            return self.translation.sole_driver(self.parent_unit);
        }
        [&self.translation, &self.degrees, &self.scale].into_iter().flat_map(TransformProperty::curves).collect()
    }

    pub fn rotation_drivers(&self) -> Drivers<'a> {
        self.degrees.sole_driver(1f64.to_radians())
    }

    pub fn scale_drivers(&self) -> Drivers<'a> {
        let others = match self.slot.compensation {
            ScaleCompensation::None => return self.scale.sole_driver(self.slot.folded_scale.recip()),
            ScaleCompensation::DivideByParent => &self.cancelled,
            ScaleCompensation::Helper => &self.inherited,
        };
        others.iter().chain([&self.scale]).flat_map(TransformProperty::curves).collect()
    }

    pub fn helper_scale_drivers(&self) -> Drivers<'a> {
        self.cancelled.iter().flat_map(TransformProperty::curves).collect()
    }
}

fn product(scales: &[TransformProperty], seconds: f64) -> DVec3 {
    scales.iter().map(|scale| scale.at(seconds)).product()
}
