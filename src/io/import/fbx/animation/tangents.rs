//! Works out each segment's kind and tangents. Automatic and TCB keys store parameters where others store slopes.

use std::iter::{repeat, repeat_n};

use sinew_core::geometry::arrays::{map2, map3};

use super::curve::{Segment, SegmentKind};
use super::keys::{self, DEFAULT_TANGENT_WEIGHT, KeyAttributes, StoredKeys};

/// In percent: an automatic key's two biases that differ by no more than this give one unbroken tangent.
const EQUAL_BIAS: f64 = 1e-4;
/// In percent: a smaller bias leaves the slope alone.
const NEGLIGIBLE_BIAS: f64 = 0.01;
/// In units a second: a smaller difference of slopes has no sign to trust.
const NEGLIGIBLE_SLOPE: f64 = 1e-5;

/// The straight line to a neighbouring key.
#[derive(Clone, Copy)]
struct Chord {
    seconds: f64,
    slope: f64,
    /// The weight of the key's tangent on that side.
    weight: f64,
}

/// One per pair of keys.
pub(super) fn segments(times: &[f64], stored: &StoredKeys) -> Vec<Segment> {
    let runs = stored.attributes.iter().flat_map(|(attributes, count)| repeat_n(attributes, *count));
    let mut segments: Vec<Segment> = Vec::with_capacity(times.len());
    let mut before = None;
    for (key, attributes) in runs.chain(repeat(&KeyAttributes::LINEAR)).take(times.len()).enumerate() {
        let weights = if attributes.has(keys::TCB) { [DEFAULT_TANGENT_WEIGHT; 2] } else { attributes.weights };
        let weights =
            map2(weights, |weight| if weight.is_nan() { DEFAULT_TANGENT_WEIGHT } else { weight.clamp(0.0, 1.0) });
        let after = times.get(key + 1).map(|next| {
            let (seconds, rise) =
                (next - times[key], f64::from(stored.values[key + 1]) - f64::from(stored.values[key]));
            Chord { seconds, slope: if seconds > 0.0 { rise / seconds } else { 0.0 }, weight: weights[0].into() }
        });
        let data_slots = map3(attributes.data_slots, |slot| if slot.is_finite() { slot } else { 0.0 });
        let (kind, mut slopes) = match attributes {
            _ if attributes.is_cubic() => (SegmentKind::Cubic, [data_slots[0], data_slots[1]]),
            _ if !attributes.has(keys::CONSTANT) => {
                (SegmentKind::Linear, [after.map_or(0.0, |chord| chord.slope as f32); 2])
            }
            _ if attributes.has(keys::HOLDS_NEXT) => (SegmentKind::HoldNext, [0.0; 2]),
            _ => (SegmentKind::Hold, [0.0; 2]),
        };
        if kind == SegmentKind::Cubic && (attributes.has(keys::TCB) || !attributes.has(keys::USER)) {
            let [left, right] = if attributes.has(keys::TCB) {
                slopes[1] = 0.0;
                tcb_slopes(map3(data_slots, f64::from), before, after)
            } else {
                let left_bias = -segments.last().map_or(0.0, |segment| segment.slopes[1]);
                auto_slopes(attributes, map2([left_bias, data_slots[0]], f64::from), before, after)
            };
            slopes[0] = right as f32;
            if let Some(previous) = segments.last_mut() {
                previous.slopes[1] = left as f32;
            }
        }
        segments.extend(after.map(|_| Segment { kind, slopes, weights }));
        before = after.map(|chord| Chord { weight: weights[1].into(), ..chord });
    }
    segments
}

/// The left and right slopes of a Kochanek-Bartels key.
fn tcb_slopes([tension, continuity, bias]: [f64; 3], before: Option<Chord>, after: Option<Chord>) -> [f64; 2] {
    let factor = (1.0 - tension) * if before.is_some() && after.is_some() { 0.5 } else { 1.0 };
    let [a, b] = map2([before, after], |chord| chord.map_or(0.0, |chord| chord.slope));
    map2([-continuity, continuity], |c| factor * ((1.0 + bias) * (1.0 + c) * a + (1.0 - bias) * (1.0 - c) * b))
}

fn auto_slopes(
    key: &KeyAttributes,
    [left_bias, right_bias]: [f64; 2],
    before: Option<Chord>,
    after: Option<Chord>,
) -> [f64; 2] {
    match (before, after) {
        (Some(a), Some(b)) if (left_bias - right_bias).abs() <= EQUAL_BIAS => [inner_slope(key, right_bias, a, b); 2],
        (Some(a), Some(b)) => map2([left_bias, right_bias], |bias| inner_slope(key, bias, a, b)),
        (Some(only), None) => [end_slope(key, left_bias, only); 2],
        (None, Some(only)) => [end_slope(key, right_bias, only); 2],
        (None, None) => [0.0; 2],
    }
}

/// What a bias beyond 500% adds to a slope. The numbers are part of FBX's automatic tangents.
fn overshoot(bias: f64) -> f64 {
    40.0 * (bias.abs() / 100.0 - 5.0).max(0.0).powi(2)
}

fn end_slope(key: &KeyAttributes, bias: f64, chord: Chord) -> f64 {
    if key.has(keys::PROGRESSIVE) || (key.has(keys::CLAMPED) && chord.slope == 0.0) {
        0.0
    } else if key.has(keys::TIME_INDEPENDENT) {
        chord.slope
    } else {
        chord.slope + overshoot(bias).copysign(bias)
    }
}

fn inner_slope(key: &KeyAttributes, bias: f64, a: Chord, b: Chord) -> f64 {
    let seconds = a.seconds + b.seconds;
    if seconds <= 0.0 || (key.has(keys::CLAMPED) && (a.slope == 0.0 || b.slope == 0.0)) {
        return 0.0;
    }
    let mut slope = (a.slope * a.seconds + b.slope * b.seconds) / seconds;
    if !key.has(keys::TIME_INDEPENDENT) {
        slope = (slope + (a.slope * b.seconds + b.slope * a.seconds) / seconds) / 2.0;
        if bias.abs() > NEGLIGIBLE_BIAS {
            let lean = if bias > 0.0 { b.slope } else { a.slope } - slope;
            slope += bias.abs() / 100.0 * lean
                + overshoot(bias).copysign(if lean.abs() > NEGLIGIBLE_SLOPE { lean } else { bias });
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
