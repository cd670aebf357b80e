//! Converts a take's nested channels to a stack, a layer, curve nodes and curves.

use super::{Graph, Id, property_list};
use crate::import::fbx::records::{Record, Value};

const COMPONENTS: [&str; 3] = ["d|X", "d|Y", "d|Z"];

pub(super) fn add<'a>(graph: &mut Graph<'a>, take: Record<'a>) {
    let span = take.child("LocalTime").or_else(|| take.child("ReferenceTime"));
    let span = property_list(["LocalStart", "LocalStop"].into_iter().zip(span.into_iter().flat_map(Record::values)));
    // A take's name has no class, so any `::` in it is its own.
    let name = match take.value() {
        Some(Value::Quoted(name)) if name.windows(2).any(|pair| pair == b"::") => Value::Bytes(name),
        name => name.unwrap_or("".into()),
    };
    let stack = graph.add(b"AnimationStack", name, "".into(), vec![span]);
    let layer = graph.add(b"AnimationLayer", "".into(), "".into(), Vec::new());
    graph.connect(layer, stack, None);
    for animated in take.children {
        if let Some(target) = graph.named(animated.value()) {
            channels(animated.children).for_each(|channel| add_channel(graph, channel, target, layer));
        }
    }
}

fn channels(records: Vec<Record<'_>>) -> impl Iterator<Item = Record<'_>> {
    records.into_iter().filter(|record| record.is("Channel"))
}

fn add_channel<'a>(graph: &mut Graph<'a>, channel: Record<'a>, target: Id, layer: Id) {
    let Some(name) = channel.value() else { return };
    if name.bytes() != b"Transform" {
        return add_curve_node(graph, channel, name, target, layer);
    }
    for part in channels(channel.children) {
        let property = match part.value().map(Value::bytes) {
            Some(b"T") => "Lcl Translation",
            Some(b"R") => "Lcl Rotation",
            Some(b"S") => "Lcl Scaling",
            _ => continue,
        };
        add_curve_node(graph, part, property.into(), target, layer);
    }
}

fn add_curve_node<'a>(graph: &mut Graph<'a>, channel: Record<'a>, property: Value<'a>, target: Id, layer: Id) {
    let curves: Vec<_> = if channel.child("Channel").is_some() {
        let label = |curve: &Record| match curve.value().map(Value::bytes) {
            Some(&[axis @ b'X'..=b'Z']) => Some(COMPONENTS[usize::from(axis - b'X')]),
            _ => None,
        };
        channels(channel.children).zip(COMPONENTS).map(|(curve, next)| (label(&curve).unwrap_or(next), curve)).collect()
    } else {
        vec![(COMPONENTS[0], channel)]
    };
    let defaults = property_list(curves.iter().filter_map(|(label, curve)| Some((*label, curve.field("Default")?))));
    let node = graph.add(b"AnimationCurveNode", "".into(), "".into(), vec![defaults]);
    graph.connect(node, layer, None);
    graph.connect(node, target, Some(property));
    for (label, curve) in curves.into_iter().filter(|(_, curve)| curve.child("Key").is_some()) {
        let curve = graph.add(b"AnimationCurve", "".into(), "".into(), curve.children);
        graph.connect(curve, node, Some(label.into()));
    }
}
