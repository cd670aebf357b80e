//! Works out each segment's shape. Automatic and TCB keys store parameters where others store slopes.

use std::iter::{repeat, repeat_n};

use super::curve::{Segment, Shape};
use super::keys::{self, Attributes, PLAIN_WEIGHT, StoredKeys};

/// The straight line to a neighbouring key.
#[derive(Clone, Copy)]
struct Chord {
    seconds: f64,
    slope: f64,
    /// The length of the key's tangent on that side.
    weight: f64,
}

/// One per pair of keys.
pub(super) fn segments(times: &[f64], stored: &StoredKeys) -> Vec<Segment> {
    let runs = stored.attributes.iter().flat_map(|(attributes, count)| repeat_n(attributes, *count));
    let mut segments: Vec<Segment> = Vec::with_capacity(times.len());
    let mut before = None;
    for (key, attributes) in runs.chain(repeat(&Attributes::LINEAR)).take(times.len()).enumerate() {
        let weights = if attributes.has(keys::TCB) { [PLAIN_WEIGHT; 2] } else { attributes.weights };
        let weights = weights.map(|weight| if weight.is_nan() { PLAIN_WEIGHT } else { weight.clamp(0.0, 1.0) });
        let after = times.get(key + 1).map(|next| {
            let (seconds, rise) =
                (next - times[key], f64::from(stored.values[key + 1]) - f64::from(stored.values[key]));
            Chord { seconds, slope: if seconds > 0.0 { rise / seconds } else { 0.0 }, weight: weights[0].into() }
        });
        let slots = attributes.slots.map(|slot| if slot.is_finite() { slot } else { 0.0 });
        let (shape, mut slopes) = match attributes {
            _ if attributes.is_cubic() => (Shape::Cubic, [slots[0], slots[1]]),
            _ if !attributes.has(keys::CONSTANT) => (Shape::Line, [after.map_or(0.0, |chord| chord.slope as f32); 2]),
            _ if attributes.has(keys::HOLDS_NEXT) => (Shape::HoldNext, [0.0; 2]),
            _ => (Shape::Hold, [0.0; 2]),
        };
        if shape == Shape::Cubic && (attributes.has(keys::TCB) || !attributes.has(keys::USER)) {
            let [left, right] = if attributes.has(keys::TCB) {
                slopes[1] = 0.0;
                tcb_slopes(slots.map(f64::from), before, after)
            } else {
                let left_bias = -segments.last().map_or(0.0, |segment| segment.slopes[1]);
                auto_slopes(attributes, [left_bias, slots[0]].map(f64::from), before, after)
            };
            slopes[0] = right as f32;
            if let Some(previous) = segments.last_mut() {
                previous.slopes[1] = left as f32;
            }
        }
        segments.extend(after.map(|_| Segment { shape, slopes, weights }));
        before = after.map(|chord| Chord { weight: weights[1].into(), ..chord });
    }
    segments
}

fn tcb_slopes([tension, continuity, bias]: [f64; 3], before: Option<Chord>, after: Option<Chord>) -> [f64; 2] {
    let share = (1.0 - tension) * if before.is_some() && after.is_some() { 0.5 } else { 1.0 };
    let [a, b] = [before, after].map(|chord| chord.map_or(0.0, |chord| chord.slope));
    [-continuity, continuity].map(|c| share * ((1.0 + bias) * (1.0 + c) * a + (1.0 - bias) * (1.0 - c) * b))
}

fn auto_slopes(
    key: &Attributes,
    [left_bias, right_bias]: [f64; 2],
    before: Option<Chord>,
    after: Option<Chord>,
) -> [f64; 2] {
    match (before, after) {
        (Some(a), Some(b)) if (left_bias - right_bias).abs() <= 1e-4 => [inner_slope(key, right_bias, a, b); 2],
        (Some(a), Some(b)) => [left_bias, right_bias].map(|bias| inner_slope(key, bias, a, b)),
        (Some(only), None) => [end_slope(key, left_bias, only); 2],
        (None, Some(only)) => [end_slope(key, right_bias, only); 2],
        (None, None) => [0.0; 2],
    }
}

/// What a bias beyond 500 adds to a slope.
fn overshoot(bias: f64) -> f64 {
    40.0 * (bias.abs() / 100.0 - 5.0).max(0.0).powi(2)
}

fn end_slope(key: &Attributes, bias: f64, chord: Chord) -> f64 {
    if key.has(keys::PROGRESSIVE) || (key.has(keys::CLAMPED) && chord.slope == 0.0) {
        0.0
    } else if key.has(keys::TIME_INDEPENDENT) {
        chord.slope
    } else {
        chord.slope + overshoot(bias).copysign(bias)
    }
}

fn inner_slope(key: &Attributes, bias: f64, a: Chord, b: Chord) -> f64 {
    let seconds = a.seconds + b.seconds;
    if seconds <= 0.0 || (key.has(keys::CLAMPED) && (a.slope == 0.0 || b.slope == 0.0)) {
        return 0.0;
    }
    let mut slope = (a.slope * a.seconds + b.slope * b.seconds) / seconds;
    if !key.has(keys::TIME_INDEPENDENT) {
        slope = (slope + (a.slope * b.seconds + b.slope * a.seconds) / seconds) / 2.0;
        if bias.abs() > 0.01 {
            let lean = if bias > 0.0 { b.slope } else { a.slope } - slope;
            slope += bias.abs() / 100.0 * lean + overshoot(bias).copysign(if lean.abs() > 1e-5 { lean } else { bias });
        }
    }
    if key.has(keys::PROGRESSIVE) {
        // No tangent may reach beyond its neighbour's value.
        let limit =
            |side: Chord| if side.weight > 0.0 { (slope.signum() * side.slope / side.weight).max(0.0) } else { 0.0 };
        slope = slope.abs().min(limit(a)).min(limit(b)).copysign(slope);
    }
    slope
}
