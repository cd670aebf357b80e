//! Bakes takes into clips.

use std::sync::Arc;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::Result;
use sinew_core::model::{self, Clip, Interpolation, Node, NodeId, Property, Track};
use sinew_core::parallel::Parallel;

use super::reduce::{Keys, reduce};
use super::sample::{Drivers, MIN_STEP_WIDTH, Quantity, RELATIVE_STEP_WIDTH, Signal, TakeTimeline};
use super::take::AnimatedProperty;
use super::{ROTATION, SCALING, TRANSLATION, Take};
use crate::import::fbx::document::Object;
use crate::import::fbx::losses::Loss;
use crate::import::fbx::meshes::MorphedNode;
use crate::import::fbx::nodes::{Layout, LocalTransform, ModelId};

type BakedTrack = (NodeId, Property, Keys);

/// Leaves out takes that animate nothing, such as the empty one that Maya always writes.
pub fn bake(takes: &[Take], layout: &Layout, morphed: &[MorphedNode], nodes: &[Node]) -> Result<Vec<Clip>> {
    let clips = takes.iter().par_map(|take| {
        let (frame_rate, budget) = (layout.settings.frame_rate, take.stack.document.budget);
        let timeline = TakeTimeline { begin: take.begin, end: take.end, frame_rate, budget };
        Baker { take, timeline, layout, morphed, nodes }.clip()
    });
    clips.into_iter().filter_map(Result::transpose).collect()
}

struct Baker<'a> {
    take: &'a Take<'a>,
    timeline: TakeTimeline<'a>,
    layout: &'a Layout<'a>,
    morphed: &'a [MorphedNode<'a>],
    nodes: &'a [Node],
}

impl Baker<'_> {
    fn clip(&self) -> Result<Option<Clip>> {
        if self.take.animated.is_empty() || self.nodes.is_empty() {
            return Ok(None);
        }
        let transforms = (0..self.layout.models.len()).par_map(|model| self.transform_tracks(model));
        let morphs = self.morphed.iter().par_map(|morphed| self.morph_track(morphed));
        let baked: Vec<Vec<BakedTrack>> = transforms.into_iter().chain(morphs).collect::<Result<_>>()?;

        let mut clip = Clip::new(self.take.stack.name(), self.timeline.frame_rate, 0.0, self.timeline.duration());
        clip.tracks = share_times(baked.into_iter().flatten());
        let keyed = self.bake_user_properties(&mut clip.curves)?;
        if clip.tracks.is_empty() {
            if !keyed && clip.curves.is_empty() {
                return Ok(None);
            }
            // A take in which nothing moves is still a clip, and most formats need a track to hold its length.
            let rest = self.nodes[0].rest.translation.as_dvec3();
            let still =
                self.keys(Quantity::Linear, Drivers::default(), 3, None, |_, value| rest.write_to_slice(value))?;
            clip.tracks = share_times(still.map(|keys| (0, Property::Translation, keys)).into_iter());
        }
        Ok(Some(clip))
    }

    fn keys(
        &self,
        quantity: Quantity,
        drivers: Drivers,
        width: usize,
        rest: Option<&[f32]>,
        evaluate: impl Fn(f64, &mut [f64]),
    ) -> Result<Option<Keys>> {
        Ok(reduce(self.timeline.sample(&Signal { quantity, width, drivers, evaluate })?, quantity, rest))
    }

    fn transform_tracks(&self, model: ModelId) -> Result<Vec<BakedTrack>> {
        let (local_transform, node) =
            (LocalTransform::new(self.layout, model, Some(self.take)), self.layout.node_of(model));
        let mut baked = Vec::new();
        let mut add = |node: NodeId, property, drivers, evaluate: &dyn Fn(f64, &mut [f64])| -> Result<()> {
            let rest = &self.nodes[node].rest;
            let (quantity, rest): (_, &[f32]) = match property {
                Property::Translation => (Quantity::Linear, rest.translation.as_ref()),
                Property::Rotation => (Quantity::Rotation, rest.rotation.as_ref()),
                _ => (Quantity::Scale, rest.scale.as_ref()),
            };
            baked.extend(
                self.keys(quantity, drivers, rest.len(), Some(rest), evaluate)?.map(|keys| (node, property, keys)),
            );
            Ok(())
        };
        if local_transform.is_animated() {
            let (local, translated) = (&local_transform, local_transform.helper().unwrap_or(node));
            add(translated, Property::Translation, local.translation_drivers(), &|t, out| {
                local.translation(t).write_to_slice(out)
            })?;
            if translated != node {
                add(translated, Property::Scale, local.helper_scale_drivers(), &|t, out| {
                    local.helper_scale(t).write_to_slice(out)
                })?;
            }
            add(node, Property::Rotation, local.rotation_drivers(), &|t, out| local.rotation(t).write_to_slice(out))?;
            add(node, Property::Scale, local.scale_drivers(), &|t, out| local.scale(t).write_to_slice(out))?;
        }
        Ok(baked)
    }

    fn morph_track(&self, morphed: &MorphedNode) -> Result<Vec<BakedTrack>> {
        let channels: Vec<_> = morphed.blend_channels.iter().map(|s| self.take.channel(s.owner, &s.property)).collect();
        if channels.iter().all(Option::is_none) {
            return Ok(Vec::new());
        }
        let rest = morphed.rest_weights();
        let curves = channels.iter().flatten().flat_map(|channel| channel.curves()).collect();
        let keys = self.keys(Quantity::Linear, curves, rest.len(), Some(&rest), |seconds, weights| {
            for (blend_channel, channel) in morphed.blend_channels.iter().zip(&channels) {
                let percent =
                    channel.map_or(blend_channel.percent, |c| c.at(seconds, DVec3::splat(blend_channel.percent)).x);
                blend_channel.set_weights(percent, weights);
            }
        })?;
        Ok(keys.map(|keys| (morphed.node, Property::MorphWeights, keys)).into_iter().collect())
    }

    /// Bakes user properties as curves and warns of the rest. Returns whether any transform or morph has keys.
    fn bake_user_properties(&self, curves: &mut Vec<model::Curve>) -> Result<bool> {
        let blend_channels = self.morphed.iter().flat_map(|morphed| &morphed.blend_channels);
        let blend_channels: FxHashSet<_> =
            blend_channels.map(|blend_channel| (blend_channel.owner.index, &*blend_channel.property)).collect();
        let mut keyed = false;
        for AnimatedProperty { object, property, channel, has_keys } in &self.take.animated {
            if [TRANSLATION, ROTATION, SCALING].contains(property)
                || blend_channels.contains(&(object.index, *property))
            {
                keyed |= has_keys;
                continue;
            }
            if channel.curves().next().is_none() || self.repeats_blend_channel(*object, property, &blend_channels) {
                continue;
            }
            let name = format!("{}.{property}", object.name());
            let properties = self.layout.model_of(*object).map(|model| &self.layout.models[model].properties);
            let Some(own) = properties.and_then(|own| own.get(property)).filter(|own| own.is_user_defined()) else {
                object.document.losses.add(Loss::Animation, name);
                continue;
            };
            let rest = properties.and_then(|own| own.vector(property).or(own.number(property).map(DVec3::splat)));
            for (axis, suffix) in if own.is_vector() { &[".x", ".y", ".z"][..] } else { &[""] }.iter().enumerate() {
                let evaluate =
                    |seconds, value: &mut [f64]| value[0] = channel.at(seconds, rest.unwrap_or_default())[axis];
                let keys = self.keys(Quantity::Linear, channel.curves().collect(), 1, None, evaluate)?;
                curves.extend(keys.map(|keys| linear_curve(format!("{name}{suffix}"), keys)));
            }
        }
        Ok(keyed)
    }

    /// Blender keys each shape key twice: on its blend channel, and as a property of that name on the geometry.
    fn repeats_blend_channel(&self, geometry: Object, property: &str, baked: &FxHashSet<(usize, &str)>) -> bool {
        const WEIGHT: &str = "DeformPercent";
        let mut channels = geometry.sources_of_kind("Deformer").flat_map(|it| it.sources_of_kind("Deformer"));
        channels.any(|channel| {
            channel.name() == property
                && baked.contains(&(channel.index, WEIGHT))
                && self.take.channel(channel, WEIGHT).is_some_and(|it| it.curves().next().is_some())
        })
    }
}

/// A curve has only linear keys, so each step takes two.
fn linear_curve(name: String, keys: Keys) -> model::Curve {
    let mut curve = model::Curve::new(name, Vec::new(), Vec::new());
    for (time, value) in keys.times.into_iter().zip(keys.values) {
        let just_before = time - (RELATIVE_STEP_WIDTH as f32 * time).max(MIN_STEP_WIDTH as f32);
        if let (true, Some(&earlier), Some(&held)) = (keys.steps, curve.times.last(), curve.values.last())
            && earlier < just_before
        {
            curve.times.push(just_before);
            curve.values.push(held);
        }
        curve.times.push(time);
        curve.values.push(value);
    }
    curve
}

fn share_times(baked: impl Iterator<Item = BakedTrack>) -> Vec<Track> {
    let mut known = FxHashMap::<Vec<u32>, Arc<[f32]>>::default();
    let track = |(node, property, Keys { times, values, steps }): BakedTrack| {
        let times = known.entry(bytemuck::cast_slice(&times).to_vec()).or_insert_with(|| times.into()).clone();
        let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
        Track::linear(node, property, times, values).with_interpolation(interpolation)
    };
    baked.map(track).collect()
}
