//! Blend shapes. Each shape of a channel, in-betweens too, becomes one morph target.

use std::borrow::Cow;

use glam::Vec3;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Morph, MorphDeltas, NodeId};
use sinew_core::parallel::Parallel;
use sinew_core::sort::sort_by_number;

use super::polygons::{finite_numbers, vectors};
use super::weld::Welded;
use crate::import::fbx::document::Object;
use crate::import::fbx::nodes::Model;
use crate::import::fbx::records::{Record, Value};
use crate::import::limits::LimitKind;

/// A blend shape channel: a property, in percent, that drives consecutive morph targets.
#[derive(Clone)]
pub struct BlendChannel<'a> {
    pub owner: Object<'a>,
    pub property: Cow<'a, str>,
    /// At rest.
    pub percent: f64,
    /// In increasing order, the percentage at which each target is fully on, and at which none is.
    stops: Vec<(f64, Option<usize>)>,
}

impl<'a> BlendChannel<'a> {
    fn new(owner: Object<'a>, property: Cow<'a, str>, percent: f64, first_target: usize, full_at: &[f64]) -> Self {
        let mut stops = vec![(0.0, None)];
        stops.extend(full_at.iter().copied().zip((first_target..).map(Some)));
        sort_by_number(&mut stops, |stop| stop.0);
        Self { owner, property, percent, stops }
    }

    /// Sets the weights of its own targets among all of a mesh's. The outermost pair of stops extends beyond them.
    pub fn set_weights(&self, percent: f64, weights: &mut [f64]) {
        self.stops.iter().filter_map(|stop| stop.1).for_each(|target| weights[target] = 0.0);
        let next = self.stops.partition_point(|stop| stop.0 < percent).clamp(1, self.stops.len() - 1);
        let ((low, below), (high, above)) = (self.stops[next - 1], self.stops[next]);
        let fraction = if high > low { (percent - low) / (high - low) } else { 0.0 };
        below.into_iter().for_each(|target| weights[target] = 1.0 - fraction);
        above.into_iter().for_each(|target| weights[target] = fraction);
    }
}

/// A node whose mesh has morph targets.
pub struct MorphedNode<'a> {
    pub node: NodeId,
    pub blend_channels: Vec<BlendChannel<'a>>,
}

impl MorphedNode<'_> {
    pub fn rest_weights(&self) -> Vec<f32> {
        rest_weights(&self.blend_channels)
    }
}

fn rest_weights(blend_channels: &[BlendChannel]) -> Vec<f32> {
    let mut weights = vec![0.0; blend_channels.iter().map(|blend_channel| blend_channel.stops.len() - 1).sum()];
    blend_channels.iter().for_each(|blend_channel| blend_channel.set_weights(blend_channel.percent, &mut weights));
    weights.into_iter().map(|weight| weight as f32).collect()
}

pub(super) struct Shape<'a> {
    name: String,
    record: &'a Record<'a>,
    /// Percentages that scale each delta, if Blender wrote them.
    mask: Vec<f64>,
}

pub(super) fn read<'a>(geometry: Object<'a>, model: &Model<'a>) -> Result<(Vec<BlendChannel<'a>>, Vec<Shape<'a>>)> {
    let (mut blend_channels, mut shapes) = (Vec::new(), Vec::new());
    for channel in geometry.deformers("BlendShape").flat_map(|deformer| deformer.deformers("BlendShapeChannel")) {
        blend_channels.extend(read_channel(channel, &mut shapes)?);
    }
    if shapes.is_empty() {
        // Up to version 7100 a shape lies in its mesh, and its weight is a property of the mesh or the model.
        let own = geometry.properties();
        for record in geometry.record.children_named("Shape") {
            let name = record.value().map(Value::text).unwrap_or_default();
            let (owner, properties) =
                if own.get(&name).is_some() { (geometry, &own) } else { (model.object, &model.properties) };
            let percent = properties.number(&name).unwrap_or(0.0);
            blend_channels.push(BlendChannel::new(owner, name.clone(), percent, shapes.len(), &[100.0]));
            shapes.push(Shape { name: name.into_owned(), record, mask: Vec::new() });
        }
    }
    Ok((blend_channels, shapes))
}

fn read_channel<'a>(channel: Object<'a>, shapes: &mut Vec<Shape<'a>>) -> Result<Option<BlendChannel<'a>>> {
    let own: Vec<_> = channel.sources_of_kind("Geometry").collect();
    if own.is_empty() {
        return Ok(None);
    }
    let mut full_at = channel.record.array::<f64>("FullWeights")?;
    let is_mask = channel.document.is_from_blender() && own.len() == 1;
    let mut mask = if is_mask { std::mem::take(&mut full_at) } else { Vec::new() };
    full_at.retain(|percent| percent.is_finite());
    full_at.resize(own.len(), 100.0);

    let stated = channel.properties().number("DeformPercent");
    let percent = stated.or_else(|| channel.record.field("DeformPercent")?.number()).filter(|p| p.is_finite());
    let blend_channel =
        BlendChannel::new(channel, "DeformPercent".into(), percent.unwrap_or(0.0), shapes.len(), &full_at);
    let fullest = full_at.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for (shape, percent) in own.into_iter().zip(full_at) {
        let name = if channel.name().is_empty() { shape.name() } else { channel.name() };
        let name = if percent == fullest { name.to_owned() } else { format!("{name}_{}", percent as f32) };
        shapes.push(Shape { name, record: shape.record, mask: std::mem::take(&mut mask) });
    }
    Ok(Some(blend_channel))
}

/// Gives every primitive its deltas.
pub(super) fn add_morphs(
    blend_channels: &[BlendChannel],
    shapes: Vec<Shape>,
    welded: &mut Welded,
    model: Object,
) -> Result<Vec<Morph>> {
    let per_shape: Vec<_> = shapes.iter().par_map(|shape| shape.deltas(welded, model));
    for per_primitive in per_shape {
        welded
            .primitives
            .iter_mut()
            .zip(per_primitive?)
            .for_each(|(primitive, deltas)| primitive.morph_deltas.push(deltas));
    }
    Ok(shapes
        .into_iter()
        .zip(rest_weights(blend_channels))
        .map(|(shape, weight)| Morph::new(shape.name, weight))
        .collect())
}

impl Shape<'_> {
    /// Per primitive.
    fn deltas(&self, welded: &Welded, model: Object) -> Result<Vec<MorphDeltas>> {
        let points = self.record.array::<i32>("Indexes")?;
        let positions = vectors(finite_numbers(self.record, "Vertices", model)?);
        let normals = vectors(finite_numbers(self.record, "Normals", model)?);
        let has_normals = normals.len() >= positions.len() && normals.iter().any(|&normal| normal != Vec3::ZERO);

        let mut moved = vec![Vec::new(); welded.primitives.len()];
        for (entry, (&point, &position)) in points.iter().zip(&positions).enumerate() {
            let normal = if has_normals { normals[entry] } else { Vec3::ZERO };
            let mask_weight = if self.mask.len() == points.len() { self.mask[entry] as f32 / 100.0 } else { 1.0 };
            if position != Vec3::ZERO || normal != Vec3::ZERO {
                for (primitive, vertex) in welded.vertices_of(point as usize) {
                    moved[primitive].push((vertex, position * mask_weight, normal * mask_weight));
                }
            }
        }
        // Any number of channels may share one shape.
        let entries = points.len() + moved.iter().map(Vec::len).sum::<usize>();
        model
            .document
            .budget
            .spend(LimitKind::InflatedBytes, entries * size_of::<Vec3>() + moved.len() * size_of::<MorphDeltas>())?;
        let merge = |mut moved: Vec<(u32, Vec3, Vec3)>| {
            moved.sort_by_key(|entry| entry.0);
            let runs = moved.chunk_by(|a, b| a.0 == b.0);
            MorphDeltas::new(
                runs.clone().map(|run| run[0].0).collect(),
                runs.clone().map(|run| run.iter().map(|entry| entry.1).sum()).collect(),
                runs.take_while(|_| has_normals).map(|run| run.iter().map(|entry| entry.2).sum()).collect(),
                Vec::new(),
            )
        };
        Ok(moved.into_iter().map(merge).collect())
    }
}
