//! A clip's keys, evaluated on the frames that will be stored.

use glam::Quat;
use sinew_core::model::{Clip, Interpolation, Property, Track, Transform};
use sinew_core::parallel::Parallel;
use sinew_formats::clip::Timeline;

use crate::layout::RigLayout;

/// A value on every frame.
#[derive(Clone)]
pub(super) struct Series<T> {
    /// One per frame, or a single one for them all.
    pub(super) values: Vec<T>,
    pub(super) stepped: bool,
}

impl<T: Copy + PartialEq> Series<T> {
    fn constant(value: T) -> Self {
        Self { values: vec![value], stepped: false }
    }

    fn sampled(track: &Track, times: &[f64], convert: impl Fn(&[f32]) -> T) -> Self {
        let mut value = vec![0.0; track.width()];
        let at = |&seconds: &f64| {
            track.sample(seconds, &mut value);
            convert(&value)
        };
        let times = if is_exactly_constant(track) { &times[..1] } else { times };
        Self { values: times.iter().map(at).collect(), stepped: track.interpolation == Interpolation::Step }
    }

    pub(super) fn at(&self, frame: usize) -> T {
        self.values[frame.min(self.values.len() - 1)]
    }
}

pub(super) struct JointFrames {
    pub(super) rotation: Series<Quat>,
    pub(super) translation: Series<glam::Vec3>,
    pub(super) scale: Series<glam::Vec3>,
}

impl JointFrames {
    pub(super) fn at(&self, frame: usize) -> Transform {
        Transform {
            translation: self.translation.at(frame),
            rotation: self.rotation.at(frame),
            scale: self.scale.at(frame),
        }
    }
}

/// The uncompressed clip.
pub(super) struct Frames {
    pub(super) timeline: Timeline,
    pub(super) joints: Vec<JointFrames>,
    /// For each morph slot.
    pub(super) morphs: Vec<Series<f32>>,
}

impl Frames {
    pub(super) fn of(layout: &RigLayout, clip: &Clip, timeline: Timeline) -> Self {
        // Key times are single precision, so these land on the keys exactly.
        let on_clock = |frame| f64::from((timeline.start() + timeline.seconds_of(frame)) as f32);
        let times: Vec<_> = (0..timeline.frame_count()).map(on_clock).collect();
        let mut tracks_of = vec![Vec::new(); layout.scene.nodes.len()];
        clip.tracks.iter().for_each(|track| tracks_of[track.node].push(track));

        let joints = layout.nodes.iter().zip(layout.rig.joints()).par_map(|(&node, joint)| {
            let rest = node.map_or(joint.rest, |node| layout.scene.nodes[node].rest);
            let track = |property| tracks_of[node?].iter().find(|track| track.property == property);
            let vectors = |property, rest| {
                track(property).map_or(Series::constant(rest), |it| Series::sampled(it, &times, glam::Vec3::from_slice))
            };
            let unit = |value: &[f32]| Quat::from_vec4(glam::Vec4::from_slice(value).normalize_or(glam::Vec4::W));
            JointFrames {
                rotation: track(Property::Rotation)
                    .map_or(Series::constant(rest.rotation), |it| Series::sampled(it, &times, unit)),
                translation: vectors(Property::Translation, rest.translation),
                scale: vectors(Property::Scale, rest.scale),
            }
        });
        let mut morphs: Vec<_> = layout.rig.morph_slots().iter().map(|slot| Series::constant(slot.rest)).collect();
        for instance in &layout.meshes {
            let Some(track) = tracks_of[instance.node].iter().find(|it| it.property == Property::MorphWeights) else {
                continue;
            };
            let (mut weights, width) = (vec![0.0; times.len() * track.width()], track.width());
            times.iter().zip(weights.chunks_mut(width)).for_each(|(&seconds, weights)| track.sample(seconds, weights));
            for (target, slot) in
                instance.slots.iter().enumerate().filter_map(|(target, slot)| Some((target, (*slot)?)))
            {
                let values = weights.iter().copied().skip(target).step_by(width).collect();
                morphs[slot] = Series { values, stepped: track.interpolation == Interpolation::Step };
            }
        }
        Self { joints, timeline, morphs }
    }
}

/// Whether one sample stands for the whole track, with no error at all.
///
/// [`Track::moves`] will not do here: it has a tolerance, and what that hides could exceed a fine error bound.
pub(super) fn is_exactly_constant(track: &Track) -> bool {
    track.interpolation != Interpolation::Cubic && track.values.chunks(track.width()).all(|key| key == track.key(0))
}
