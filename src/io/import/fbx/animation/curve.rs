//! Animation curves: one number as a function of time.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sinew_core::geometry::arrays::map2;

use super::keys::{DEFAULT_TANGENT_WEIGHT, StoredKeys};
use super::tangents;
use crate::import::fbx::records::{Record, Value};

/// In frames: keys this far apart are on neighbouring frames, give or take their rounding.
const MAX_DENSE_SPACING: f64 = 1.01;

/// A larger change within one frame is taken for a wrapped or flipped angle, and not for motion.
const EULER_FLIP_DEGREES: f64 = 90.0;
/// As a fraction of a segment: far below the precision of the keys.
const NEWTON_TOLERANCE: f64 = 1e-12;
/// Enough for bisection alone to reach [`NEWTON_TOLERANCE`].
const MAX_NEWTON_ITERATIONS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SegmentKind {
    Hold,
    HoldNext,
    Linear,
    Cubic,
}

/// The curve between two keys, with the tangent's slope and weight at each end.
pub(super) struct Segment {
    pub kind: SegmentKind,
    pub slopes: [f32; 2],
    pub weights: [f32; 2],
}

/// What a curve does beyond its keys.
#[derive(Clone, Copy, PartialEq)]
enum Extrapolation {
    Hold,
    Slope,
    Cycles { count: f64, mirrored: bool, accumulating: bool },
}

impl Extrapolation {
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

/// How a curve's keys are spaced around two neighbouring samples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeySpacing {
    /// Constant, or keyed on every frame, so that values between frames were never authored.
    Dense,
    /// Interpolating between keys that are frames apart.
    Sparse,
    /// An Euler angle that jumps within a frame, which is one rotation written in two ways.
    EulerFlip,
}

/// What a curve does between two neighbouring samples, with upper bounds in its own units.
pub(super) struct IntervalBounds {
    pub spacing: KeySpacing,
    /// How much its value changes.
    pub max_change: f64,
    /// How far it deviates from linear interpolation.
    pub max_deviation: f64,
}

/// An FBX animation curve. It has at least two keys.
pub struct Curve {
    times: Arc<[f64]>,
    values: Vec<f32>,
    segments: Vec<Segment>,
    before: Extrapolation,
    after: Extrapolation,
    is_angle: bool,
    /// Where the last search ended. Sampling goes forwards, so the next one mostly ends there or just after.
    recent_key: AtomicUsize,
}

impl Curve {
    pub(super) fn new(record: &Record, times: Arc<[f64]>, keys: StoredKeys, is_angle: bool) -> Self {
        let length = times[times.len() - 1] - times[0];
        let extrapolation = |name| Extrapolation::read(record.child(name).filter(|_| length > 0.0));
        Self {
            segments: tangents::segments(&times, &keys),
            before: extrapolation("Pre-Extrapolation"),
            after: extrapolation("Post-Extrapolation"),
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

    /// The times outside which it is constant.
    pub(super) fn active(&self) -> (f64, f64) {
        let (first, last) = self.ends();
        let extension = |extrapolation| if extrapolation == Extrapolation::Hold { 0.0 } else { f64::INFINITY };
        (first - extension(self.before), last + extension(self.after))
    }

    pub(super) fn only_steps(&self) -> bool {
        self.active() == self.ends() && self.segments.iter().all(|segment| segment.kind == SegmentKind::Hold)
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

    #[inline]
    pub(super) fn at(&self, seconds: f64) -> f64 {
        let (first, last) = self.ends();
        let (extrapolation, distance, is_after) = match seconds {
            _ if seconds < first => (self.before, first - seconds, false),
            _ if seconds > last => (self.after, seconds - last, true),
            _ => return self.within_keys(seconds),
        };
        let (first_value, last_value) = (f64::from(self.values[0]), f64::from(self.values[self.segments.len()]));
        match extrapolation {
            Extrapolation::Hold if is_after => last_value,
            Extrapolation::Hold => first_value,
            Extrapolation::Slope if is_after => {
                last_value + distance * f64::from(self.segments[self.segments.len() - 1].slopes[1])
            }
            Extrapolation::Slope => first_value - distance * f64::from(self.segments[0].slopes[0]),
            Extrapolation::Cycles { count, mirrored, accumulating } => {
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
        let fraction = (seconds - start) / length;
        match segment.kind {
            SegmentKind::Hold => from,
            SegmentKind::HoldNext => to,
            SegmentKind::Linear => from + (to - from) * fraction,
            SegmentKind::Cubic => {
                let ([out_slope, in_slope], [w0, w1]) =
                    (map2(segment.slopes, f64::from), map2(segment.weights, f64::from));
                let u = if segment.weights == [DEFAULT_TANGENT_WEIGHT; 2] {
                    fraction
                } else {
                    parameter_at(fraction, w0, 1.0 - w1)
                };
                bezier([from, from + w0 * length * out_slope, to - w1 * length * in_slope, to], u)
            }
        }
    }

    pub(super) fn has_sparse_keys(&self, frame: f64) -> bool {
        self.active() != self.ends() || self.times.windows(2).any(|pair| pair[1] - pair[0] > MAX_DENSE_SPACING * frame)
    }

    pub(super) fn is_polyline(&self) -> bool {
        self.active() == self.ends() && self.segments.iter().all(|segment| segment.kind != SegmentKind::Cubic)
    }

    /// Between two times with no key between them.
    pub(super) fn bounds(&self, from: f64, to: f64, frame: f64) -> IntervalBounds {
        let ((first, last), (active_start, active_end), middle) = (self.ends(), self.active(), from.midpoint(to));
        if middle <= first || middle >= last {
            let (spacing, bound) = if active_start < middle && middle < active_end {
                (KeySpacing::Sparse, f64::INFINITY)
            } else {
                (KeySpacing::Dense, 0.0)
            };
            return IntervalBounds { spacing, max_change: bound, max_deviation: bound };
        }
        let key = self.key_at(middle);
        let (segment, length) = (&self.segments[key], self.times[key + 1] - self.times[key]);
        let rise = f64::from(self.values[key + 1]) - f64::from(self.values[key]);
        let spacing = match length {
            _ if length > MAX_DENSE_SPACING * frame => KeySpacing::Sparse,
            _ if self.is_angle && rise.abs() > EULER_FLIP_DEGREES => KeySpacing::EulerFlip,
            _ => KeySpacing::Dense,
        };
        // The greatest second derivative, with the segment's length as the unit of time.
        let curvature = match segment.kind {
            SegmentKind::Cubic if segment.weights == [DEFAULT_TANGENT_WEIGHT; 2] => {
                let [a, b] = map2(segment.slopes, |slope| f64::from(slope) * length - rise);
                (4.0 * a + 2.0 * b).abs().max((2.0 * a + 4.0 * b).abs())
            }
            SegmentKind::Cubic => f64::INFINITY,
            _ => 0.0,
        };
        let fraction = (to - from) / length;
        IntervalBounds {
            spacing,
            max_change: (rise.abs() + curvature / 2.0) * fraction,
            max_deviation: curvature * fraction * fraction / 8.0,
        }
    }

    /// Whether it has the same breakpoints as another curve, as the components of one vector mostly do.
    pub(super) fn shares_breakpoints(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.times, &other.times)
            && self.active() == self.ends()
            && self.segments.iter().all(|segment| matches!(segment.kind, SegmentKind::Linear | SegmentKind::Cubic))
    }

    /// Adds the times in `span` at which its slope may jump, and a time `step_width` beside each step.
    pub(super) fn add_breakpoints(&self, span: &RangeInclusive<f64>, step_width: f64, breakpoints: &mut Vec<f64>) {
        /// Bounds the work for a short curve that repeats through a long take. Later repeats are sampled on frames.
        const MAX_REPEATED_KEYS: usize = 100_000;
        let beside_steps = self.segments.iter().enumerate().filter_map(|(key, segment)| match segment.kind {
            SegmentKind::Hold if self.values[key] != self.values[key + 1] => Some(self.times[key + 1] - step_width),
            SegmentKind::HoldNext if self.values[key] != self.values[key + 1] => Some(self.times[key] + step_width),
            _ => None,
        });
        let own = self.times.iter().copied().chain(beside_steps);
        breakpoints.extend(own.clone().filter(|time| span.contains(time)));

        let (first, last) = self.ends();
        for (extrapolation, side, distance) in
            [(self.before, -1.0, first - span.start()), (self.after, 1.0, span.end() - last)]
        {
            let Extrapolation::Cycles { count, mirrored, accumulating } = extrapolation else { continue };
            let cycles = (distance / (last - first)).ceil().min(count) as usize;
            let seams = [first - step_width, first + step_width, last - step_width, last + step_width];
            let seams = seams.into_iter().filter(|_| !mirrored && !accumulating);
            for cycle in 1..=cycles.min(MAX_REPEATED_KEYS / self.times.len()) {
                let shift = side * cycle as f64 * (last - first);
                let repeated = |time| shift + if mirrored && cycle % 2 == 1 { first + last - time } else { time };
                breakpoints.extend(own.clone().chain(seams.clone()).map(repeated).filter(|time| span.contains(time)));
            }
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], u: f64) -> f64 {
    let v = 1.0 - u;
    v * v * (v * a + 3.0 * u * b) + u * u * (3.0 * v * c + u * d)
}

/// Where the Bézier curve with the control values 0, `b`, `c`, 1 reaches `fraction`: Newton's method inside a bracket.
fn parameter_at(fraction: f64, b: f64, c: f64) -> f64 {
    let (mut low, mut high, mut u) = (0.0, 1.0, fraction);
    for _ in 0..MAX_NEWTON_ITERATIONS {
        let residual = bezier([0.0, b, c, 1.0], u) - fraction;
        if residual.abs() < NEWTON_TOLERANCE {
            break;
        }
        *(if residual < 0.0 { &mut low } else { &mut high }) = u;
        let v = 1.0 - u;
        let step = u - residual / (3.0 * (v * v * b + 2.0 * u * v * (c - b) + u * u * (1.0 - c)));
        u = if low < step && step < high { step } else { (low + high) / 2.0 };
    }
    u
}
