use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Json, NodeId, Transform};
use crate::diagnostic::{Error, Result, Setting};
use crate::help;

/// A frame costs something whatever its joints, so a smaller skeleton counts as this many.
const MIN_PARTS: usize = 16;
/// In frames. A clip's end that is this near the frame grid is on it.
const ON_GRID_FRAMES: f64 = 0.01;
/// As a fraction of a key's time: a few steps of the `f32` that holds it.
const KEY_ROUNDING: f64 = 3e-7;

/// One animation. Times are seconds on the clip's own clock, which runs from `start` to [`end`](Self::end).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// The name in the file.
    pub name: String,
    /// Frames a second, as authored. Frame `n` is at `start + n / frame_rate`.
    pub frame_rate: f64,
    /// 0 for an FBX take; many glTF clips start one frame in.
    pub start: f64,
    /// 0 for a single pose.
    pub duration: f64,
    /// At most one per node and property. Whatever has none stays at rest.
    pub tracks: Vec<Track>,
    /// Named numbers that change over time.
    pub curves: Vec<Curve>,
    /// Named moments, in order of time.
    pub events: Vec<Event>,
    /// User data.
    pub extras: Option<Json>,
    /// Those of the import that it came from.
    #[doc(hidden)]
    pub limits: ClipLimits,
}

/// The limits of an import that go on to bound the work on each of its clips. `docs/limits.md` says what they count.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipLimits {
    pub samples: u64,
    pub keys: u64,
    pub frames: u64,
}

impl ClipLimits {
    /// A matrix per sample takes about 2 GiB, and the keys about half a gigabyte.
    pub const DEFAULT: Self = Self { samples: 1 << 24, keys: 30_000_000, frames: 1_000_000 };
}

impl Clip {
    /// A clip with no tracks yet.
    pub fn new(name: impl Into<String>, frame_rate: f64, start: f64, duration: f64) -> Self {
        let (tracks, curves, events) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            name: name.into(),
            frame_rate,
            start,
            duration,
            tracks,
            curves,
            events,
            extras: None,
            limits: ClipLimits::DEFAULT,
        }
    }

    /// A clip with no tracks, and this one's name, span and limits.
    #[doc(hidden)]
    pub fn blank_at_rate(&self, frame_rate: f64) -> Self {
        Self { limits: self.limits, ..Self::new(&self.name, frame_rate, self.start, self.duration) }
    }

    /// The time of the last key.
    pub fn end(&self) -> f64 {
        self.start + self.duration
    }

    /// The keys of all its tracks.
    pub fn key_count(&self) -> usize {
        self.tracks.iter().map(|track| track.times.len()).sum()
    }

    /// [`frame_times`](Self::frame_times), unless `parts` values on each of them would be too many to hold.
    #[doc(hidden)]
    pub fn bounded_frame_times(&self, parts: usize) -> Result<Vec<f64>> {
        self.frame_times_within(parts, 0)
    }

    /// The same, with room for some more values.
    #[doc(hidden)]
    pub fn frame_times_within(&self, parts: usize, more_samples: usize) -> Result<Vec<f64>> {
        let frames = self.duration * self.frame_rate;
        if frames * parts.max(MIN_PARTS) as f64 <= self.limits.samples as f64 + more_samples as f64 {
            return Ok(self.frame_times());
        }
        Err(Error::new("clip-too-long", format!("{frames:.0} frames of {parts} joints are too many for one clip"))
            .at(format!("clip `{}`", self.name))
            .help(help![
                "check its length and frame rate, and shorten it with `sinew convert --trim` or ",
                Setting::RESAMPLE,
                "; or, given the memory, raise the limit with ",
                Setting::LIMIT.set_to(format!("samples={:.0}", (frames * parts.max(MIN_PARTS) as f64).ceil()))
            ]))
    }

    /// The time of every frame. The last is the clip's end, even where that is off the frame grid.
    pub fn frame_times(&self) -> Vec<f64> {
        let before_end = (self.duration * self.frame_rate - ON_GRID_FRAMES).ceil().max(0.0) as usize;
        (0..before_end).map(|frame| self.start + frame as f64 / self.frame_rate).chain([self.end()]).collect()
    }
}

/// The keys of one property of one node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// The node that it moves.
    pub node: NodeId,
    /// What it replaces.
    pub property: Property,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// At least one, none negative, strictly increasing. Tracks often share them.
    pub times: Arc<[f32]>,
    /// [`width`](Self::width) numbers per key. A cubic key has three such runs: in-tangent, value, out-tangent.
    pub values: Vec<f32>,
}

/// What a track animates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Property {
    /// x, y and z.
    Translation,
    /// A quaternion's x, y, z and w.
    Rotation,
    /// x, y and z.
    Scale,
    /// One number per morph target of the node's mesh.
    MorphWeights,
}

/// What happens between keys, as in glTF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// Each value holds until the next key.
    Step,
    /// A straight line, or the shorter arc for rotations.
    Linear,
    /// A Hermite spline, with tangents in units a second.
    Cubic,
}

/// One of the runs of numbers that make up a key.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyPart {
    InTangent,
    Value,
    OutTangent,
}

impl Interpolation {
    /// The runs of one key, in their order.
    #[doc(hidden)]
    #[inline]
    pub fn key_parts(self) -> &'static [KeyPart] {
        match self {
            Self::Step | Self::Linear => &[KeyPart::Value],
            Self::Cubic => &[KeyPart::InTangent, KeyPart::Value, KeyPart::OutTangent],
        }
    }
}

impl Track {
    /// A track with linear keys.
    pub fn linear(node: NodeId, property: Property, times: Arc<[f32]>, values: Vec<f32>) -> Self {
        Self { node, property, interpolation: Interpolation::Linear, times, values }
    }

    /// A copy with other values at the same times.
    #[must_use]
    pub fn with_new_values(&self, values: Vec<f32>) -> Self {
        Self { values, times: self.times.clone(), ..*self }
    }

    /// The numbers in one value.
    #[inline]
    pub fn width(&self) -> usize {
        self.values.len() / (self.times.len() * self.runs_per_key()).max(1)
    }

    #[inline]
    pub(super) fn runs_per_key(&self) -> usize {
        self.interpolation.key_parts().len()
    }

    /// Each run of [`width`](Self::width) numbers in `values`, with what it is.
    #[doc(hidden)]
    pub fn rows(&self) -> impl Iterator<Item = (KeyPart, &[f32])> {
        self.interpolation.key_parts().iter().copied().cycle().zip(self.values.chunks_exact(self.width().max(1)))
    }

    /// [`rows`](Self::rows), to change.
    #[doc(hidden)]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = (KeyPart, &mut [f32])> {
        let width = self.width().max(1);
        self.interpolation.key_parts().iter().copied().cycle().zip(self.values.chunks_exact_mut(width))
    }

    /// Whether it ever leaves its first value by more than `tolerance`, in some component.
    #[doc(hidden)]
    pub fn moves(&self, tolerance: f32) -> bool {
        let differs = |key: usize, sign: f32| {
            self.key(key).iter().zip(self.key(0)).any(|(a, b)| (a - sign * b).abs() > tolerance)
        };
        // A quaternion and its negative are one rotation.
        (1..self.times.len())
            .any(|key| differs(key, 1.0) && (self.property != Property::Rotation || differs(key, -1.0)))
    }

    /// Whether a track of morph weights gives one of them any weight.
    #[doc(hidden)]
    pub fn turns_on(&self, slot: usize) -> bool {
        (0..self.times.len()).any(|key| self.key(key)[slot] != 0.0)
    }

    /// The value at one key.
    #[inline]
    pub fn key(&self, key: usize) -> &[f32] {
        self.run(key * self.runs_per_key() + self.runs_per_key() / 2)
    }

    #[inline]
    fn run(&self, run: usize) -> &[f32] {
        let width = self.width();
        &self.values[run * width..][..width]
    }

    /// Writes the value at a time into `value`, which is [`width`](Self::width) long. The end keys hold beyond them.
    pub fn sample(&self, seconds: f64, value: &mut [f32]) {
        // A time that misses a key only by the key's rounding to single precision is on that key.
        let rounded_up = seconds + KEY_ROUNDING * seconds.max(1.0);
        let next = self.times.partition_point(|&time| f64::from(time) <= rounded_up);
        let key = next.saturating_sub(1);
        let since_key = seconds - f64::from(self.times[key]);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step || since_key <= 0.0 {
            value.copy_from_slice(self.key(key));
        } else {
            let span = f64::from(self.times[next]) - f64::from(self.times[key]);
            self.interpolate(key, since_key / span, span, value);
        }
    }

    /// [`sample`](Self::sample), into a new list.
    #[doc(hidden)]
    pub fn value_at(&self, seconds: f64) -> Vec<f32> {
        let mut value = vec![0.0; self.width()];
        self.sample(seconds, &mut value);
        value
    }

    /// How fast a cubic track changes at a time, in units a second.
    #[doc(hidden)]
    pub fn spline_slope(&self, seconds: f64) -> Vec<f32> {
        let next = self.times.partition_point(|&time| f64::from(time) <= seconds);
        if next == 0 || next == self.times.len() {
            return vec![0.0; self.width()];
        }
        let (key, span) = (next - 1, self.times[next] - self.times[next - 1]);
        let u = (seconds - f64::from(self.times[key])) as f32 / span;
        let (from, to, leaving, arriving) = (self.key(key), self.key(next), self.run(3 * key + 2), self.run(3 * next));
        let slope = |n: usize| {
            let chord = (to[n] - from[n]) / span;
            6.0 * u * (1.0 - u) * chord + (1.0 - u) * (1.0 - 3.0 * u) * leaving[n] + u * (3.0 * u - 2.0) * arriving[n]
        };
        (0..self.width()).map(slope).collect()
    }

    /// Rewrites the keys for a node that moves to another parent, and whose scale is multiplied by `scale_factor`.
    #[doc(hidden)]
    pub fn change_space(&mut self, old_parent_to_new: DAffine3, scale_factor: Vec3) {
        let (property, rotation) = (self.property, Transform::from_daffine(old_parent_to_new).rotation);
        for (part, value) in self.rows_mut() {
            match property {
                Property::Translation => {
                    // Tangents are directions, and take no offset.
                    let offset = if part == KeyPart::Value { old_parent_to_new.translation } else { DVec3::ZERO };
                    (old_parent_to_new.matrix3 * Vec3::from_slice(value).as_dvec3() + offset)
                        .as_vec3()
                        .write_to_slice(value);
                }
                Property::Rotation => (rotation * Quat::from_slice(value)).write_to_slice(value),
                Property::Scale => (Vec3::from_slice(value) * scale_factor).write_to_slice(value),
                Property::MorphWeights => {}
            }
        }
    }

    fn interpolate(&self, key: usize, u: f64, span: f64, value: &mut [f32]) {
        let (from, to) = (self.key(key), self.key(key + 1));
        let is_rotation = self.property == Property::Rotation;
        if self.interpolation == Interpolation::Cubic {
            let (leaving, arriving) = (self.run(3 * key + 2), self.run(3 * key + 3));
            let smoothstep = u * u * (3.0 - 2.0 * u);
            let weights = [1.0 - smoothstep, smoothstep, span * u * (1.0 - u) * (1.0 - u), span * u * u * (u - 1.0)];
            for (n, number) in value.iter_mut().enumerate() {
                let terms = [from[n], to[n], leaving[n], arriving[n]].into_iter().zip(weights);
                *number = terms.map(|(term, weight)| f64::from(term) * weight).sum::<f64>() as f32;
            }
            if is_rotation {
                glam::Vec4::from_slice(value).normalize_or(glam::Vec4::W).write_to_slice(value);
            }
        } else if is_rotation {
            let [from, to]: [DQuat; 2] = [from, to].map(|key| Quat::from_slice(key).as_dquat().normalize());
            from.slerp(to, u).normalize().as_quat().write_to_slice(value);
        } else {
            for (n, number) in value.iter_mut().enumerate() {
                *number = (f64::from(from[n]) * (1.0 - u) + f64::from(to[n]) * u) as f32;
            }
        }
    }
}

/// A named number that changes over a clip, linearly between its keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// What a game looks it up by.
    pub name: String,
    /// At least one, strictly increasing.
    pub times: Vec<f32>,
    /// One per time.
    pub values: Vec<f32>,
}

impl Curve {
    /// A curve with one value per time.
    pub fn new(name: impl Into<String>, times: Vec<f32>, values: Vec<f32>) -> Self {
        Self { name: name.into(), times, values }
    }
}

/// A named moment in a clip, such as a footstep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// What a game knows it by.
    pub name: String,
    /// On the clip's clock.
    pub time: f32,
}

impl Event {
    /// An event at a time on its clip's clock.
    pub fn new(name: impl Into<String>, time: f32) -> Self {
        Self { name: name.into(), time }
    }
}
