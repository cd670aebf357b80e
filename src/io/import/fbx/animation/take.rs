//! Reads an animation stack: its span, and a channel for each property that its layers animate.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Result;
use sinew_core::parallel::Parallel;

use super::channel::{Accumulation, BlendMode, Component, LayerChannel};
use super::keys::KeyReader;
use super::{Channel, Curve, ROTATION, SCALING};
use crate::import::fbx::document::{Document, Object};
use crate::import::fbx::losses::Loss;
use crate::import::fbx::nodes::RotationOrder;
use crate::import::fbx::properties::{Properties, PropertyList};
use crate::import::fbx::records::{Record, Value};
use crate::import::fbx::settings::Settings;
use crate::import::limits::LimitKind;

/// Few enough that a take of one character is still shared between threads.
const CURVE_NODES_PER_READER: usize = 24;

pub struct Take<'a> {
    pub(super) stack: Object<'a>,
    /// In seconds on the file's timeline.
    pub(super) begin: f64,
    pub(super) end: f64,
    /// In the file's order.
    pub(super) animated: Vec<AnimatedProperty<'a>>,
    by_target: FxHashMap<(usize, &'a str), usize>,
}

pub(super) struct AnimatedProperty<'a> {
    pub object: Object<'a>,
    pub property: &'a str,
    pub channel: Channel,
    pub has_keys: bool,
}

/// Without `all_properties`, reads only the scales, which shape the hierarchy whether or not clips are wanted.
pub fn read_takes<'a>(document: &'a Document<'a>, settings: &Settings, all_properties: bool) -> Result<Vec<Take<'a>>> {
    let stacks: Vec<_> = document.objects("AnimationStack").collect();
    let takes: Vec<_> = stacks.into_iter().par_map(|stack| Take::read(stack, settings, all_properties));
    // Collected in two steps, so that the error is the first in the file and not the first found.
    takes.into_iter().collect()
}

impl<'a> Take<'a> {
    pub fn channel(&self, object: Object, property: &str) -> Option<&Channel> {
        let by_target: &FxHashMap<(usize, &str), usize> = &self.by_target;
        by_target.get(&(object.index, property)).map(|&index| &self.animated[index].channel)
    }

    fn read(stack: Object<'a>, settings: &Settings, all_properties: bool) -> Result<Self> {
        let mut take = Self { stack, begin: 0.0, end: 0.0, animated: Vec::new(), by_target: FxHashMap::default() };
        let reader = || KeyReader::new(stack.document.version, settings.ticks_per_second);
        for (position, layer) in stack.sources_of_kind("AnimationLayer").enumerate() {
            let nodes: Vec<_> = layer.sources_of_kind("AnimationCurveNode").collect();
            // Neighbouring curves often have the same key times, which one reader then reads once.
            let nodes = nodes.chunks(CURVE_NODES_PER_READER).par_flat_map(|nodes| {
                let mut reader = reader();
                nodes.iter().map(move |&node| read_curve_node(node, &mut reader, all_properties))
            });
            let nodes = nodes.into_iter().collect::<Result<Vec<_>>>().map_err(|error| stack.locate(error))?;
            take.add_layer(layer, position == 0, nodes.into_iter().flatten().collect());
        }
        if all_properties {
            (take.begin, take.end) = span(stack, settings, reader()).map_err(|error| stack.locate(error))?;
        }
        Ok(take)
    }

    fn add_layer(&mut self, layer: Object, is_base: bool, mut nodes: Vec<CurveNode<'a>>) {
        let properties = layer.properties();
        if properties.flag("Mute") == Some(true) {
            layer.report_loss(Loss::MutedLayer);
        }
        let animated_weight =
            nodes.extract_if(.., |node| node.object.index == layer.index && node.property == "Weight").last();
        let weight = Arc::new(match animated_weight {
            _ if is_base => Component::Absent,
            Some(CurveNode { components: [weight, ..], .. }) => weight,
            None => properties.number("Weight").map_or(Component::Absent, Component::Constant),
        });
        let mode = match properties.integer("BlendMode") {
            _ if is_base => BlendMode::Override,
            Some(1) => BlendMode::Override,
            Some(2) => BlendMode::Passthrough,
            _ => BlendMode::Additive,
        };
        for CurveNode { object, property, components, has_keys } in nodes {
            let accumulation = if is_base { Accumulation::Sum } else { accumulation(&properties, object, property) };
            let index = *self.by_target.entry((object.index, property)).or_insert(self.animated.len());
            if index == self.animated.len() {
                self.animated.push(AnimatedProperty {
                    object,
                    property,
                    channel: Channel(Vec::with_capacity(1)),
                    has_keys,
                });
            }
            self.animated[index].has_keys |= has_keys;
            self.animated[index].channel.0.push(LayerChannel {
                components,
                mode,
                accumulation,
                weight: weight.clone(),
            });
        }
    }
}

fn accumulation(layer: &Properties, target: Object, property: &str) -> Accumulation {
    match property {
        ROTATION if layer.flag("RotationAccumulationMode") != Some(true) => {
            Accumulation::Rotation(RotationOrder::of(&target.properties()).unwrap_or(RotationOrder::XYZ))
        }
        SCALING if layer.flag("ScaleAccumulationMode") != Some(true) => Accumulation::Product,
        _ => Accumulation::Sum,
    }
}

struct CurveNode<'a> {
    object: Object<'a>,
    property: &'a str,
    components: [Component; 3],
    has_keys: bool,
}

fn read_curve_node<'a>(
    node: Object<'a>,
    reader: &mut KeyReader<'a>,
    all_properties: bool,
) -> Result<Option<CurveNode<'a>>> {
    let target = node.destinations().find_map(|(object, property)| Some((object, property?)));
    let Some((object, property)) =
        target.filter(|&(_, property)| all_properties || matches!(property, SCALING | "Weight"))
    else {
        return Ok(None);
    };
    let mut components: [Component; 3] = Default::default();
    for (axis, curve) in node.curves() {
        components[axis] = read_curve(curve, object, reader, property == ROTATION)?;
    }
    let has_keys = components.iter().any(|component| !matches!(component, Component::Absent));
    if components.iter().any(|component| matches!(component, Component::Absent)) {
        let defaults = PropertyList::of(node.record);
        for (component, label) in components.iter_mut().zip(["d|X", "d|Y", "d|Z"]) {
            let Component::Absent = component else { continue };
            let default = defaults.get(label).or_else(|| defaults.get(&format!("d|{property}")));
            let default = default.and_then(|default| default.values().next()?.number::<f64>());
            *component = default.filter(|default| default.is_finite()).map_or(Component::Absent, Component::Constant);
        }
    }
    Ok(Some(CurveNode { object, property, components, has_keys }))
}

fn read_curve<'a>(
    curve: &'a Record<'a>,
    target: Object,
    reader: &mut KeyReader<'a>,
    is_angle: bool,
) -> Result<Component> {
    let mut keys = reader.keys(curve)?;
    // Counted at each use, since any number of properties may share one curve.
    target.document.budget.spend(LimitKind::InflatedBytes, size_of_val(&*keys.values))?;
    let Some(mut last_finite) = keys.values.iter().copied().find(|value| value.is_finite()) else {
        return Ok(Component::Absent);
    };
    if !keys.values.iter().all(|value| value.is_finite()) {
        target.report_loss(Loss::NotFinite);
        for value in &mut keys.values {
            last_finite = if value.is_finite() { *value } else { last_finite };
            *value = last_finite;
        }
    }
    if keys.is_constant() {
        return Ok(Component::Constant(last_finite.into()));
    }
    let times = reader.times(curve, &keys)?;
    Ok(Component::Varying(Box::new(Curve::new(curve, times, keys, is_angle))))
}

/// The stated span, or where that is empty or absurd, the span of the keys.
fn span<'a>(stack: Object<'a>, settings: &Settings, mut reader: KeyReader<'a>) -> Result<(f64, f64)> {
    let budget = stack.document.budget;
    let is_within_limit =
        |(begin, end): (f64, f64)| (end - begin) * settings.frame_rate <= budget.max(LimitKind::Frames) as f64;
    match stated_ticks(stack).map(|(begin, end)| [begin, end].map(|tick| tick as f64 / settings.ticks_per_second)) {
        Some([begin, end]) if is_within_limit((begin, end)) => return Ok((begin, end)),
        Some(_) => stack.report_loss(Loss::TakeSpan),
        None => {}
    }
    let nodes = stack.sources_of_kind("AnimationLayer").flat_map(|layer| layer.sources_of_kind("AnimationCurveNode"));
    let mut keyed: Option<(f64, f64)> = None;
    for (_, curve) in nodes.flat_map(Object::curves) {
        let times = reader.times(curve, &reader.keys(curve)?)?;
        if let (Some(&first), Some(&last)) = (times.first(), times.last()) {
            keyed = Some(keyed.map_or((first, last), |(begin, end)| (begin.min(first), end.max(last))));
        }
    }
    Some(keyed.unwrap_or_default())
        .filter(|&span| is_within_limit(span))
        .ok_or_else(|| budget.over_limit(LimitKind::Frames))
}

fn stated_ticks(stack: Object) -> Option<(i64, i64)> {
    let properties = stack.properties();
    let from_properties = |start, stop| Some((properties.integer(start).unwrap_or(0), properties.integer(stop)?));
    let from_take_list = || {
        let mut takes = stack.document.top.section("Takes").iter().filter(|take| take.is("Take"));
        let take = takes.find(|take| take.value().is_some_and(|name| name.text() == stack.name()))?;
        let mut ticks = take.child("LocalTime")?.values().filter_map(Value::number);
        Some((ticks.next()?, ticks.next()?))
    };
    let listed = if properties.own.is_empty() { from_take_list() } else { None };
    let spans =
        [listed, from_properties("LocalStart", "LocalStop"), from_properties("ReferenceStart", "ReferenceStop")];
    spans.into_iter().flatten().find(|(begin, end)| end > begin)
}
