//! A clip's keys, evaluated on the frames that will be stored.

use glam::Quat;
use rayon::prelude::*;
use sinew_formats::clip::Timeline;

use crate::compress::layout::Layout;
use crate::compress::unpackable;
use crate::diagnostic::{Error, Result};
use crate::model::{Clip, Interpolation, Property, Track, Transform};

/// Keeps a clip whose times are nonsense from exhausting memory. An hour of 150 joints at 120 frames a second fits.
const MOST_SAMPLES: f64 = (1 << 26) as f64;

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
        let times = if changes(track) { times } else { &times[..1] };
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
    pub(super) fn of(layout: &Layout, clip: &Clip) -> Result<Self> {
        let parts = layout.nodes.len() + layout.rig.morph_slots().len();
        let timeline = timeline_for(clip, parts)?;
        // Key times are single precision, so these land on the keys exactly.
        let on_clock = |frame| f64::from((timeline.start() + timeline.seconds_of(frame)) as f32);
        let times: Vec<_> = (0..timeline.frame_count()).map(on_clock).collect();
        let mut tracks_of = vec![Vec::new(); layout.scene.nodes.len()];
        clip.tracks.iter().for_each(|track| tracks_of[track.node].push(track));

        let joints = layout.nodes.par_iter().zip(layout.rig.joints()).map(|(&node, joint)| {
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
        for placed in &layout.meshes {
            let Some(track) = tracks_of[placed.node].iter().find(|it| it.property == Property::MorphWeights) else {
                continue;
            };
            let (mut weights, width) = (vec![0.0; times.len() * track.width()], track.width());
            times.iter().zip(weights.chunks_mut(width)).for_each(|(&seconds, weights)| track.sample(seconds, weights));
            for (target, slot) in placed.slots.iter().enumerate().filter_map(|(target, slot)| Some((target, (*slot)?)))
            {
                let values = weights.iter().copied().skip(target).step_by(width).collect();
                morphs[slot] = Series { values, stepped: track.interpolation == Interpolation::Step };
            }
        }
        Ok(Self { joints: joints.collect(), timeline, morphs })
    }
}

fn changes(track: &Track) -> bool {
    track.interpolation == Interpolation::Cubic || track.values.chunks(track.width()).any(|key| key != track.key(0))
}

/// The clip's own frames if every key that matters lies on one. Otherwise the keys, with frames in the gaps between them.
fn timeline_for(clip: &Clip, parts: usize) -> Result<Timeline> {
    let check_size = |frames: f64| {
        if frames * parts.max(16) as f64 <= MOST_SAMPLES {
            return Ok(());
        }
        Err(Error::new("clip-too-long", format!("{frames:.0} frames of {parts} joints are too many for one clip"))
            .help("split it, or check the times of its keys"))
    };
    check_size(clip.duration * clip.frame_rate)?;
    let frames = clip.frame_times();
    let moving = || clip.tracks.iter().filter(|track| changes(track));
    let is_on_a_frame = |key: f64, stepped: bool| {
        let nearest = frames[(((key - clip.start) * clip.frame_rate).round() as usize).min(frames.len() - 1)];
        // A step must not come a frame late; a slope can bear the rounding of times that were written as text.
        let slack = 2e-7 * key.max(1.0) + if stepped { 0.0 } else { 1e-3 / clip.frame_rate };
        (key - nearest).abs() <= slack || key >= clip.end() - slack || key <= clip.start
    };
    let mut checked: Option<&Track> = None;
    let all_on_frames = moving().all(|track| {
        let stepped = track.interpolation == Interpolation::Step;
        let known = checked.replace(track).is_some_and(|last| last.times == track.times && !stepped);
        known || track.times.iter().all(|&key| is_on_a_frame(key.into(), stepped))
    });
    if all_on_frames {
        return Timeline::even(clip.frame_rate, clip.start, clip.duration, frames.len() as u32).map_err(unpackable);
    }

    let (start, end) = (clip.start as f32, clip.end() as f32);
    let mut keys: Vec<_> = moving().flat_map(|track| track.times.iter().map(|key| key.clamp(start, end))).collect();
    keys.extend([start, end]);
    keys.sort_by(f32::total_cmp);
    keys.dedup();
    let mut times = vec![start];
    for pair in keys.windows(2) {
        let pieces = (f64::from(pair[1] - pair[0]) * clip.frame_rate).round().max(1.0) as u32;
        times.extend(
            (1..pieces).map(|piece| pair[0] + (pair[1] - pair[0]) * (piece as f32 / pieces as f32)).chain([pair[1]]),
        );
    }
    times.dedup();
    check_size(times.len() as f64)?;
    Timeline::listed(clip.frame_rate, times).map_err(unpackable)
}
