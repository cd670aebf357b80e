//! Live sliders, and the joints' matrices under them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;

use crate::{Figure, PackedShape};

/// A character's build.
#[derive(Component, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sliders {
    /// The file that says what each slider does.
    pub shape: Option<Handle<PackedShape>>,
    /// By name. Any other slider keeps the value that it was packed with.
    pub values: BTreeMap<String, f32>,
}

impl Sliders {
    /// The sliders of a file, at the values that they were packed with.
    pub fn of(shape: Handle<PackedShape>) -> Self {
        Self { shape: Some(shape), values: BTreeMap::new() }
    }
}

pub(crate) fn compose(mut characters: Query<(Entity, Ref<Sliders>, &mut Figure)>, shapes: Res<Assets<PackedShape>>) {
    for (entity, sliders, figure) in &mut characters {
        let figure = figure.into_inner();
        let asset = sliders.shape.as_ref().and_then(|shape| shapes.get(shape));
        let fitting = asset.filter(|asset| asset.rig == figure.rig.id()).map(|asset| &asset.shape);
        if sliders.is_changed() || fitting.map(Arc::as_ptr) != figure.shape.as_ref().map(|it| Arc::as_ptr(&it.0)) {
            figure.shape = fitting.map(|shape| {
                for name in sliders.values.keys().filter(|name| shape.sliders().iter().all(|it| it.name != **name)) {
                    warn!("{entity} has no live slider `{name}`: list it under `shape.live` in the manifest");
                }
                let given = |name| sliders.values.get(name).copied().filter(|value: &f32| value.is_finite());
                let values = Vec::from_iter(shape.sliders().iter().map(|it| given(&it.name).unwrap_or(it.value)));
                shape.set_controls(&values, &mut figure.controls);
                (shape.clone(), values)
            });
        }
        if asset.is_some() && fitting.is_none() {
            warn_once!("the sliders of {entity} do nothing: they were packed for another rig");
        }
        match figure.shape {
            Some(_) => figure.controls.local_to_model(&figure.pose, &mut figure.joint_to_model),
            None => figure.rig.local_to_model(&figure.pose, &mut figure.joint_to_model),
        }
    }
}
