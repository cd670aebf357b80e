//! One number as a function of time.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::keys::{PLAIN_WEIGHT, StoredKeys};
use super::tangents;
use crate::import::fbx::records::{Record, Value};

/// Keys this many frames apart are on neighbouring frames, give or take their rounding.
const ABOUT_ONE: f64 = 1.01;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Hold,
    HoldNext,
    Line,
    Cubic,
}

/// The way from one key to the next, with the slope and the tangent's length at each end.
pub(super) struct Segment {
    pub shape: Shape,
    pub slopes: [f32; 2],
    pub weights: [f32; 2],
}

/// What a curve does beyond its keys.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Hold,
    Slope,
    Cycles { count: f64, mirrored: bool, accumulating: bool },
}

impl Beyond {
    fn read(record: Option<&Record>) -> Self {
        let Some(record) = record else { return Self::Hold };
        let count = record.field("Repetition").and_then(Value::number::<i32>).unwrap_or(-1);
        match record.field("Type").and_then(Value::letter) {
            Some(b'K') => Self::Slope,
            Some(kind @ (b'R' | b'M' | b'A')) if count != 0 => Self::Cycles {
                count: if count < 0 { f64::INFINITY } else { count.into() },
                mirrored: kind == b'M',
                accumulating: kind == b'A',
            },
            _ => Self::Hold,
        }
    }
}

/// How a curve behaves between two neighbouring samples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    /// Still, or keyed on every frame: what lies between is not the animator's.
    Settled,
    /// On its way between keys that are frames apart.
    Sweeping,
    /// An angle that leaps within a frame, which is one rotation written in two ways.
    Flipping,
}

/// What a curve does between two neighbouring samples, with upper bounds in its own units.
pub(super) struct Course {
    pub pace: Pace,
    /// How far it goes.
    pub travel: f64,
    /// How far it leaves the straight line.
    pub bulge: f64,
}

/// Has at least two keys.
#[doc(hidden)]
pub struct Curve {
    times: Arc<[f64]>,
    values: Vec<f32>,
    segments: Vec<Segment>,
    before: Beyond,
    after: Beyond,
    is_angle: bool,
    /// Where the last search ended. Sampling goes forwards, so the next one mostly ends there or just after.
    recent_key: AtomicUsize,
}

impl Curve {
    pub(super) fn new(record: &Record, times: Arc<[f64]>, keys: StoredKeys, is_angle: bool) -> Self {
        let length = times[times.len() - 1] - times[0];
        let beyond = |name| Beyond::read(record.child(name).filter(|_| length > 0.0));
        Self {
            segments: tangents::segments(&times, &keys),
            before: beyond("Pre-Extrapolation"),
            after: beyond("Post-Extrapolation"),
            recent_key: AtomicUsize::new(0),
            values: keys.values,
            is_angle,
            times,
        }
    }

    pub(super) fn times(&self) -> &[f64] {
        &self.times
    }

    fn ends(&self) -> (f64, f64) {
        (self.times[0], self.times[self.segments.len()])
    }

    /// The times outside which it stands still.
    pub(super) fn active(&self) -> (f64, f64) {
        let (first, last) = self.ends();
        let reach = |beyond| if beyond == Beyond::Hold { 0.0 } else { f64::INFINITY };
        (first - reach(self.before), last + reach(self.after))
    }

    pub(super) fn only_steps(&self) -> bool {
        self.active() == self.ends() && self.segments.iter().all(|segment| segment.shape == Shape::Hold)
    }

    /// The last key at or before a time, or the first key.
    fn key_at(&self, seconds: f64) -> usize {
        let recent = self.recent_key.load(Ordering::Relaxed);
        let key = match self.times[recent..] {
            [start, end, ..] if start <= seconds && seconds < end => return recent,
            [_, start, end, ..] if start <= seconds && seconds < end => recent + 1,
            _ => self.times.partition_point(|&time| time <= seconds).saturating_sub(1),
        };
        self.recent_key.store(key, Ordering::Relaxed);
        key
    }

    pub(super) fn at(&self, seconds: f64) -> f64 {
        let (first, last) = self.ends();
        let (beyond, distance, is_after) = match seconds {
            _ if seconds < first => (self.before, first - seconds, false),
            _ if seconds > last => (self.after, seconds - last, true),
            _ => return self.within_keys(seconds),
        };
        let (first_value, last_value) = (f64::from(self.values[0]), f64::from(self.values[self.segments.len()]));
        match beyond {
            Beyond::Hold if is_after => last_value,
            Beyond::Hold => first_value,
            Beyond::Slope if is_after => {
                last_value + distance * f64::from(self.segments[self.segments.len() - 1].slopes[1])
            }
            Beyond::Slope => first_value - distance * f64::from(self.segments[0].slopes[0]),
            Beyond::Cycles { count, mirrored, accumulating } => {
                let length = last - first;
                let cycle = (distance / length).floor().min(count - 1.0);
                let into = (distance - cycle * length).clamp(0.0, length);
                let runs_forward = is_after != (mirrored && cycle % 2.0 == 0.0);
                let gain = if accumulating { (cycle + 1.0) * (last_value - first_value) } else { 0.0 };
                self.within_keys(if runs_forward { first + into } else { last - into })
                    + if is_after { gain } else { -gain }
            }
        }
    }

    fn within_keys(&self, seconds: f64) -> f64 {
        let key = self.key_at(seconds);
        let (start, from) = (self.times[key], f64::from(self.values[key]));
        let Some(segment) = self.segments.get(key).filter(|_| seconds > start) else { return from };
        let (length, to) = (self.times[key + 1] - start, f64::from(self.values[key + 1]));
        let part = (seconds - start) / length;
        match segment.shape {
            Shape::Hold => from,
            Shape::HoldNext => to,
            Shape::Line => from + (to - from) * part,
            Shape::Cubic => {
                let ([leaving, arriving], [w0, w1]) = (segment.slopes.map(f64::from), segment.weights.map(f64::from));
                let u = if segment.weights == [PLAIN_WEIGHT; 2] { part } else { parameter_at(part, w0, 1.0 - w1) };
                bezier([from, from + w0 * length * leaving, to - w1 * length * arriving, to], u)
            }
        }
    }

    pub(super) fn ever_sweeps(&self, frame: f64) -> bool {
        self.active() != self.ends() || self.times.windows(2).any(|pair| pair[1] - pair[0] > ABOUT_ONE * frame)
    }

    pub(super) fn is_polyline(&self) -> bool {
        self.active() == self.ends() && self.segments.iter().all(|segment| segment.shape != Shape::Cubic)
    }

    /// Between two times with no key between them.
    pub(super) fn course(&self, from: f64, to: f64, frame: f64) -> Course {
        let ((first, last), (wakes, rests), middle) = (self.ends(), self.active(), from.midpoint(to));
        if middle <= first || middle >= last {
            let (pace, bound) =
                if wakes < middle && middle < rests { (Pace::Sweeping, f64::INFINITY) } else { (Pace::Settled, 0.0) };
            return Course { pace, travel: bound, bulge: bound };
        }
        let key = self.key_at(middle);
        let (segment, length) = (&self.segments[key], self.times[key + 1] - self.times[key]);
        let rise = f64::from(self.values[key + 1]) - f64::from(self.values[key]);
        let pace = match length {
            _ if length > ABOUT_ONE * frame => Pace::Sweeping,
            _ if self.is_angle && rise.abs() > 90.0 => Pace::Flipping,
            _ => Pace::Settled,
        };
        // The greatest second derivative, with the segment's length as the unit of time.
        let bend = match segment.shape {
            Shape::Cubic if segment.weights == [PLAIN_WEIGHT; 2] => {
                let [a, b] = segment.slopes.map(|slope| f64::from(slope) * length - rise);
                (4.0 * a + 2.0 * b).abs().max((2.0 * a + 4.0 * b).abs())
            }
            Shape::Cubic => f64::INFINITY,
            _ => 0.0,
        };
        let part = (to - from) / length;
        Course { pace, travel: (rise.abs() + bend / 2.0) * part, bulge: bend * part * part / 8.0 }
    }

    /// Whether it has the same corners as another curve, as the parts of one vector mostly do.
    pub(super) fn bends_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.times, &other.times)
            && self.active() == self.ends()
            && self.segments.iter().all(|segment| matches!(segment.shape, Shape::Line | Shape::Cubic))
    }

    /// Adds the times in `span` at which it may bend, and a time `step_width` beside each step.
    pub(super) fn add_corners(&self, span: &RangeInclusive<f64>, step_width: f64, corners: &mut Vec<f64>) {
        /// Repeats beyond this many keys are left to the frames.
        const MAX_REPEATED_KEYS: usize = 100_000;
        let beside_steps = self.segments.iter().enumerate().filter_map(|(key, segment)| match segment.shape {
            Shape::Hold if self.values[key] != self.values[key + 1] => Some(self.times[key + 1] - step_width),
            Shape::HoldNext if self.values[key] != self.values[key + 1] => Some(self.times[key] + step_width),
            _ => None,
        });
        let own = self.times.iter().copied().chain(beside_steps);
        corners.extend(own.clone().filter(|time| span.contains(time)));

        let (first, last) = self.ends();
        for (beyond, side, distance) in
            [(self.before, -1.0, first - span.start()), (self.after, 1.0, span.end() - last)]
        {
            let Beyond::Cycles { count, mirrored, accumulating } = beyond else { continue };
            let cycles = (distance / (last - first)).ceil().min(count) as usize;
            let seams = [first - step_width, first + step_width, last - step_width, last + step_width];
            let seams = seams.into_iter().filter(|_| !mirrored && !accumulating);
            for cycle in 1..=cycles.min(MAX_REPEATED_KEYS / self.times.len()) {
                let shift = side * cycle as f64 * (last - first);
                let repeated = |time| shift + if mirrored && cycle % 2 == 1 { first + last - time } else { time };
                corners.extend(own.clone().chain(seams.clone()).map(repeated).filter(|time| span.contains(time)));
            }
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], u: f64) -> f64 {
    let v = 1.0 - u;
    v * v * (v * a + 3.0 * u * b) + u * u * (3.0 * v * c + u * d)
}

/// Where the Bézier curve with the control values 0, `b`, `c`, 1 reaches `part`: Newton's method inside a bracket.
fn parameter_at(part: f64, b: f64, c: f64) -> f64 {
    let (mut low, mut high, mut u) = (0.0, 1.0, part);
    for _ in 0..50 {
        let miss = bezier([0.0, b, c, 1.0], u) - part;
        if miss.abs() < 1e-12 {
            break;
        }
        *(if miss < 0.0 { &mut low } else { &mut high }) = u;
        let v = 1.0 - u;
        let step = u - miss / (3.0 * (v * v * b + 2.0 * u * v * (c - b) + u * u * (1.0 - c)));
        u = if low < step && step < high { step } else { (low + high) / 2.0 };
    }
    u
}
