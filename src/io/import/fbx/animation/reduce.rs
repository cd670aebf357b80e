//! Key reduction: drops the samples that interpolation gives back to within a few steps of single precision.

use glam::DQuat;

use super::sample::{Quantity, Samples};

/// In radians, or as a fraction of the value's size: about four steps of single precision.
const TOLERANCE: f64 = 5e-7;
/// A nanometre: below this a translation is rounding noise, however small the track's values are.
const NOISE: f64 = 1e-9;

/// The squared sine of half an angle (11.5°) below which four terms of the series are well within [`TOLERANCE`].
const SERIES_BELOW: f64 = 0.01;
/// The squared sine of half of 90°. Merged keys stay this close, far from the 180° at which slerp changes direction.
const MAX_SINE_SQUARED: f64 = 0.5;

pub(super) struct Keys {
    pub times: Vec<f32>,
    pub values: Vec<f32>,
    pub steps: bool,
}

/// Keeps both ends. `None` if the value never leaves `rest`.
pub(super) fn reduce(mut samples: Samples, quantity: Quantity, rest: Option<&[f32]>) -> Option<Keys> {
    let metric = ErrorMetric { quantity, linear_tolerance: TOLERANCE * samples.largest() + NOISE };
    if let Some(rest) = rest {
        let rest: Vec<_> = rest.iter().copied().map(f64::from).collect();
        let mut difference = vec![0.0; samples.width];
        let mut is_at_rest = |value| {
            metric.difference(&rest, value, &mut difference)
                && difference.iter().zip(value).all(|(o, &v)| o.abs() <= metric.tolerance(v))
        };
        if samples.values.chunks_exact(samples.width).all(&mut is_at_rest) {
            return None;
        }
    }
    if quantity == Quantity::Rotation {
        keep_to_one_hemisphere(samples.values.as_chunks_mut().0);
    }
    let kept = if samples.steps { step_keys(&samples) } else { linear_keys(&samples, &metric) };
    let mut values = Vec::with_capacity(kept.len() * samples.width);
    kept.iter().for_each(|&sample| values.extend(samples.value(sample).iter().map(|&value| value as f32)));
    Some(Keys {
        times: kept.iter().map(|&sample| samples.times[sample] as f32).collect(),
        values,
        steps: samples.steps,
    })
}

fn keep_to_one_hemisphere(rotations: &mut [[f64; 4]]) {
    let mut previous = DQuat::IDENTITY;
    for rotation in rotations {
        let own = DQuat::from_array(*rotation);
        previous = if own.dot(previous) < 0.0 { -own } else { own };
        *rotation = previous.to_array();
    }
}

struct ErrorMetric {
    quantity: Quantity,
    linear_tolerance: f64,
}

impl ErrorMetric {
    fn tolerance(&self, value: f64) -> f64 {
        match self.quantity {
            Quantity::Linear => self.linear_tolerance,
            Quantity::Scale => TOLERANCE * value.abs(),
            Quantity::Rotation => TOLERANCE,
        }
    }

    /// `to - from`, or for rotations the rotation vector of the delta, which slerp makes grow linearly. False for
    /// rotations that are too far apart to be sure of the arc.
    #[inline]
    fn difference(&self, from: &[f64], to: &[f64], difference: &mut [f64]) -> bool {
        if self.quantity != Quantity::Rotation {
            difference.iter_mut().zip(from.iter().zip(to)).for_each(|(difference, (from, to))| *difference = to - from);
            return true;
        }
        let delta = DQuat::from_slice(from).conjugate() * DQuat::from_slice(to);
        let sine_squared = delta.xyz().length_squared();
        // The angle over the sine of its half; the series saves time on the small rotations of one frame.
        let angle_per_sine = match sine_squared {
            ..SERIES_BELOW => 2.0 + sine_squared * (1.0 / 3.0 + sine_squared * (0.15 + sine_squared * 5.0 / 56.0)),
            _ => 2.0 * sine_squared.sqrt().min(1.0).asin() / sine_squared.sqrt(),
        };
        (delta.xyz() * angle_per_sine.copysign(delta.w)).write_to_slice(difference);
        sine_squared < MAX_SINE_SQUARED
    }
}

fn step_keys(samples: &Samples) -> Vec<usize> {
    let last = samples.times.len() - 1;
    (0..=last)
        .filter(|&sample| sample == 0 || sample == last || samples.value(sample) != samples.value(sample - 1))
        .collect()
}

/// One pass: each sample since the last key narrows the range of slopes that a line from that key may have.
fn linear_keys(samples: &Samples, metric: &ErrorMetric) -> Vec<usize> {
    const ANY_SLOPE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
    let (mut kept, mut key) = (vec![0], 0);
    let (mut difference, mut slopes) = (vec![0.0; samples.width], vec![ANY_SLOPE; samples.width]);
    let mut sample = 1;
    while sample < samples.times.len() {
        let (value, per_second) = (samples.value(sample), (samples.times[sample] - samples.times[key]).recip());
        let is_on_line = metric.difference(samples.value(key), value, &mut difference)
            && difference
                .iter()
                .zip(&slopes)
                .all(|(difference, &(low, high))| (low..=high).contains(&(difference * per_second)));
        if is_on_line || sample == key + 1 {
            for ((difference, (low, high)), &value) in difference.iter().zip(&mut slopes).zip(value) {
                *low = low.max((difference - metric.tolerance(value)) * per_second);
                *high = high.min((difference + metric.tolerance(value)) * per_second);
            }
            sample += 1;
        } else {
            key = sample - 1;
            kept.push(key);
            slopes.fill(ANY_SLOPE);
        }
    }
    kept.extend((samples.times.len() > 1).then(|| samples.times.len() - 1));
    kept
}
