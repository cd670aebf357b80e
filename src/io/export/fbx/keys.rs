//! Converts a track to the keys of FBX's scalar curves, with times from the clip's start.

use glam::{DQuat, DVec3, DVec4, Vec4};
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_core::model::{Clip, Interpolation, Property, Track};
use sinew_core::sort::sort_f64;

use crate::export::euler;

/// In radians: how far linear interpolation of Euler keys may deviate from the rotation, half-way between two.
/// It is loose because it applies only between frames, on which the keys are exact.
const MAX_EULER_ERROR: f64 = 0.25 * std::f64::consts::PI / 180.0;
/// How often an interval may be halved to keep to that, which adds at most 15 keys.
const MAX_SUBDIVISIONS: u32 = 4;

/// A shorter interval is a step between linear keys, and is not subdivided.
const MIN_SUBDIVIDED_SECONDS: f64 = 1e-4;
/// The relative error of a time in single precision: under two steps.
const KEY_TIME_ROUNDING: f64 = 2e-7;
/// Closer keys are merged, so that no two round to one tick.
const SAME_TIME_SECONDS: f64 = 1e-9;

pub(super) struct Keys {
    pub(super) seconds: Vec<f64>,
    /// For each component, a value per key.
    pub(super) components: Vec<Vec<f32>>,
}

/// The keys of a translation, scale or morph track, multiplied by `unit`.
pub(super) fn scaled(clip: &Clip, track: &Track, unit: f64) -> Keys {
    let seconds = key_times(clip, track);
    let mut components = vec![Vec::with_capacity(seconds.len()); track.width()];
    let mut value = vec![0.0; track.width()];
    for &time in &seconds {
        track.sample(clip.start + time, &mut value);
        components.iter_mut().zip(&value).for_each(|(keys, &number)| keys.push((f64::from(number) * unit) as f32));
    }
    Keys { seconds, components }
}

/// The keys of a rotation track, as Euler angles that never jump.
pub(super) fn angles(clip: &Clip, track: &Track, rest_angles: DVec3) -> Keys {
    let rotation_at = |time: f64| {
        let mut value = [0.0; 4];
        track.sample(clip.start + time, &mut value);
        DQuat::from_vec4(Vec4::from(value).as_dvec4().normalize_or(DVec4::W))
    };
    let subdivisions = if track.interpolation == Interpolation::Step { 0 } else { MAX_SUBDIVISIONS };
    let mut keys = vec![(0.0, euler::nearest_angles(rotation_at(0.0), rest_angles))];
    for &time in &key_times(clip, track)[1..] {
        extend_to(&mut keys, time, subdivisions, &rotation_at);
    }
    Keys {
        seconds: keys.iter().map(|&(time, _)| time).collect(),
        components: (0..3).map(|axis| keys.iter().map(|(_, angles)| angles[axis] as f32).collect()).collect(),
    }
}

/// Adds a key at `time`, and others before it where the angles would otherwise deviate, as they do near gimbal lock.
fn extend_to(keys: &mut Vec<(f64, DVec3)>, time: f64, subdivisions: u32, rotation_at: &impl Fn(f64) -> DQuat) {
    let (earlier, from) = keys[keys.len() - 1];
    let to = euler::nearest_angles(rotation_at(time), from);
    let middle = earlier.midpoint(time);
    let deviates =
        || from_xyz_degrees(from.midpoint(to).into()).dot(rotation_at(middle)).abs() < (MAX_EULER_ERROR / 2.0).cos();
    if subdivisions > 0 && time - earlier > MIN_SUBDIVIDED_SECONDS && deviates() {
        extend_to(keys, middle, subdivisions - 1, rotation_at);
        extend_to(keys, time, subdivisions - 1, rotation_at);
    } else {
        keys.push((time, to));
    }
}

/// Whether FBX would interpolate the track's own keys differently, so that it needs one on every frame.
pub(super) fn needs_every_frame(track: &Track) -> bool {
    match track.interpolation {
        Interpolation::Step => false,
        Interpolation::Linear => track.property == Property::Rotation && track.times.len() > 1,
        Interpolation::Cubic => true,
    }
}

/// The clip's ends, the track's keys between them, and the frames if it needs them.
fn key_times(clip: &Clip, track: &Track) -> Vec<f64> {
    let from_clip_start = |&time: &f32| {
        let seconds = f64::from(time) - clip.start;
        let frame = (seconds * clip.frame_rate).round() / clip.frame_rate;
        // A key misses its frame, or the end, by the rounding of its time to single precision.
        let is_rounding_of = |exact: &f64| (exact - seconds).abs() <= KEY_TIME_ROUNDING * f64::from(time).max(1.0);
        [clip.duration, frame].into_iter().find(is_rounding_of).unwrap_or(seconds)
    };
    let mut times: Vec<f64> = track.times.iter().map(from_clip_start).collect();
    if needs_every_frame(track) {
        times.extend((0..clip.frame_times().len() - 1).map(|frame| frame as f64 / clip.frame_rate));
    }
    times.retain(|&time| time > 0.0 && time < clip.duration);
    times.extend([0.0, clip.duration]);
    sort_f64(&mut times);
    times.dedup_by(|later, earlier| *later - *earlier < SAME_TIME_SECONDS);
    times
}
