//! Drops the samples that interpolation gives back to within a few steps of single precision.

use glam::DQuat;

use super::sample::{Quantity, Samples};

/// In radians, or as a part of the value's size.
const TOLERANCE: f64 = 5e-7;
/// A nanometre: below this a translation is rounding noise, however small the track's values are.
const NOISE: f64 = 1e-9;

pub(super) struct Keys {
    pub times: Vec<f32>,
    pub values: Vec<f32>,
    pub steps: bool,
}

/// Keeps both ends. `None` if the value never leaves `rest`.
pub(super) fn reduce(mut samples: Samples, quantity: Quantity, rest: Option<&[f32]>) -> Option<Keys> {
    let gauge = Gauge { quantity, amount_tolerance: TOLERANCE * samples.largest() + NOISE };
    if let Some(rest) = rest {
        let rest: Vec<_> = rest.iter().copied().map(f64::from).collect();
        let mut offset = vec![0.0; samples.width];
        let mut is_at_rest = |value| {
            gauge.offset(&rest, value, &mut offset)
                && offset.iter().zip(value).all(|(o, &v)| o.abs() <= gauge.tolerance(v))
        };
        if samples.values.chunks_exact(samples.width).all(&mut is_at_rest) {
            return None;
        }
    }
    if quantity == Quantity::Rotation {
        keep_to_one_hemisphere(samples.values.as_chunks_mut().0);
    }
    let kept = if samples.steps { changes(&samples) } else { bends(&samples, &gauge) };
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

struct Gauge {
    quantity: Quantity,
    amount_tolerance: f64,
}

impl Gauge {
    fn tolerance(&self, value: f64) -> f64 {
        match self.quantity {
            Quantity::Amount => self.amount_tolerance,
            Quantity::Factor => TOLERANCE * value.abs(),
            Quantity::Rotation => TOLERANCE,
        }
    }

    /// The way from one value to another, in terms that grow evenly as they are interpolated. False if
    /// they are too far apart to be sure of the way.
    fn offset(&self, from: &[f64], to: &[f64], offset: &mut [f64]) -> bool {
        if self.quantity != Quantity::Rotation {
            offset.iter_mut().zip(from.iter().zip(to)).for_each(|(offset, (from, to))| *offset = to - from);
            return true;
        }
        let turn = DQuat::from_slice(from).conjugate() * DQuat::from_slice(to);
        let square = turn.xyz().length_squared();
        // The angle over the sine of its half; the series saves time on the small turns of one frame.
        let stretch = match square {
            ..0.01 => 2.0 + square * (1.0 / 3.0 + square * (0.15 + square * 5.0 / 56.0)),
            _ => 2.0 * square.sqrt().min(1.0).asin() / square.sqrt(),
        };
        (turn.xyz() * stretch.copysign(turn.w)).write_to_slice(offset);
        square < 0.5
    }
}

fn changes(samples: &Samples) -> Vec<usize> {
    let last = samples.times.len() - 1;
    (0..=last)
        .filter(|&sample| sample == 0 || sample == last || samples.value(sample) != samples.value(sample - 1))
        .collect()
}

/// One pass: each sample since the last key narrows the range of slopes that a line from that key may have.
fn bends(samples: &Samples, gauge: &Gauge) -> Vec<usize> {
    const ANY_SLOPE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
    let (mut kept, mut key) = (vec![0], 0);
    let (mut offset, mut slopes) = (vec![0.0; samples.width], vec![ANY_SLOPE; samples.width]);
    let mut sample = 1;
    while sample < samples.times.len() {
        let (value, per_second) = (samples.value(sample), (samples.times[sample] - samples.times[key]).recip());
        let is_on_line = gauge.offset(samples.value(key), value, &mut offset)
            && offset.iter().zip(&slopes).all(|(offset, &(low, high))| (low..=high).contains(&(offset * per_second)));
        if is_on_line || sample == key + 1 {
            for ((offset, (low, high)), &value) in offset.iter().zip(&mut slopes).zip(value) {
                *low = low.max((offset - gauge.tolerance(value)) * per_second);
                *high = high.min((offset + gauge.tolerance(value)) * per_second);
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
