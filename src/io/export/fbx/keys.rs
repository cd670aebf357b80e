//! Turns a track into the keys of FBX's scalar curves, on a clock that starts with the clip.

use glam::{DQuat, DVec3, DVec4, Vec4};
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_core::model::{Clip, Interpolation, Property, Track};

use crate::export::euler;

/// How far, in radians, straight lines between Euler keys may stray from the rotation half-way.
const LARGEST_STRAY: f64 = 0.25 * std::f64::consts::PI / 180.0;
/// How often an interval may be halved to keep to that.
const MOST_HALVINGS: u32 = 4;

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
    let halvings = if track.interpolation == Interpolation::Step { 0 } else { MOST_HALVINGS };
    let mut keys = vec![(0.0, euler::nearest_angles(rotation_at(0.0), rest_angles))];
    for &time in &key_times(clip, track)[1..] {
        extend_to(&mut keys, time, halvings, &rotation_at);
    }
    Keys {
        seconds: keys.iter().map(|&(time, _)| time).collect(),
        components: (0..3).map(|axis| keys.iter().map(|(_, angles)| angles[axis] as f32).collect()).collect(),
    }
}

/// Adds a key at `time`, and others before it where the angles would otherwise swing wide, as they do near gimbal lock.
fn extend_to(keys: &mut Vec<(f64, DVec3)>, time: f64, halvings: u32, rotation_at: &impl Fn(f64) -> DQuat) {
    let (earlier, from) = keys[keys.len() - 1];
    let to = euler::nearest_angles(rotation_at(time), from);
    let middle = earlier.midpoint(time);
    let strays =
        || from_xyz_degrees(from.midpoint(to).into()).dot(rotation_at(middle)).abs() < (LARGEST_STRAY / 2.0).cos();
    if halvings > 0 && time - earlier > 1e-4 && strays() {
        extend_to(keys, middle, halvings - 1, rotation_at);
        extend_to(keys, time, halvings - 1, rotation_at);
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
    let on_clock = |&time: &f32| {
        let seconds = f64::from(time) - clip.start;
        let frame = (seconds * clip.frame_rate).round() / clip.frame_rate;
        // A key misses its frame, or the end, by the rounding of its time to single precision.
        let is_meant = |exact: &f64| (exact - seconds).abs() <= 2e-7 * f64::from(time).max(1.0);
        [clip.duration, frame].into_iter().find(is_meant).unwrap_or(seconds)
    };
    let mut times: Vec<f64> = track.times.iter().map(on_clock).collect();
    if needs_every_frame(track) {
        times.extend((0..clip.frame_times().len() - 1).map(|frame| frame as f64 / clip.frame_rate));
    }
    times.retain(|&time| time > 0.0 && time < clip.duration);
    times.extend([0.0, clip.duration]);
    times.sort_by(f64::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-9);
    times
}
