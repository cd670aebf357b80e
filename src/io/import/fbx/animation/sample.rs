//! Samples a function of curves on every frame and key, and between them where linear interpolation would deviate.

use glam::DQuat;
use sinew_core::diagnostic::Result;
use sinew_core::geometry::arrays::map3;
use sinew_core::sort::sort_f64;

use super::Curve;
use super::curve::KeySpacing;
use crate::import::limits::Budget;

/// How far interpolation between two samples may deviate from the curves: in radians, or as a fraction of the
/// value's size. That is 0.2 mm at a metre from the joint.
const MAX_INTERPOLATION_ERROR: f64 = 2e-4;
/// How often an interval may be halved, which bounds it to 64 keys.
const MAX_SUBDIVISIONS: u32 = 6;

/// As a fraction of a take's length: about four steps of single precision at its end.
const RELATIVE_TIME_RESOLUTION: f64 = 5e-7;
/// In seconds: a tenth of [`MIN_STEP_WIDTH`], so that the two keys of a step are never merged.
const MIN_TIME_RESOLUTION: f64 = 1e-5;
/// As a fraction of a take's length: four times the resolution, for the same reason.
pub(super) const RELATIVE_STEP_WIDTH: f64 = 2e-6;
/// In seconds: how long a step takes between linear keys. It is a small fraction of any frame.
pub(super) const MIN_STEP_WIDTH: f64 = 1e-4;
/// An interval of no more than this many step widths is not subdivided, so that steps stay two keys.
const MIN_SUBDIVIDED_STEP_WIDTHS: f64 = 4.0;
/// A smaller scale gets the tolerance of this one, or a scale that passes zero would get none.
const MIN_REFERENCE_SCALE: f64 = 1e-3;
/// Where an interval is probed. There are two probes, because an S-shaped curve crosses its chord in the middle.
const PROBE_FRACTIONS: [f64; 2] = [0.3, 0.7];

/// What the numbers of a track mean, which decides how errors in them are measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    /// A translation or a weight. Errors are relative to the track's largest value.
    Linear,
    /// Errors are relative to the value itself, since a child may divide by it.
    Scale,
    Rotation,
}

/// The curves that a value depends on.
#[derive(Default)]
pub struct Drivers<'a> {
    pub curves: Vec<&'a Curve>,
    /// Present if each curve is simply one coordinate or Euler angle of the value, times this.
    pub gain: Option<f64>,
}

impl<'a> FromIterator<&'a Curve> for Drivers<'a> {
    fn from_iter<Curves: IntoIterator<Item = &'a Curve>>(curves: Curves) -> Self {
        Self { curves: curves.into_iter().collect(), gain: None }
    }
}

pub(super) struct Signal<'a, F> {
    pub quantity: Quantity,
    pub width: usize,
    pub drivers: Drivers<'a>,
    /// Writes the value at a time on the file's timeline.
    pub evaluate: F,
}

pub(super) struct Samples {
    /// From the take's start.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    pub width: usize,
    /// Whether each value holds until the next.
    pub steps: bool,
}

impl Samples {
    pub fn value(&self, sample: usize) -> &[f64] {
        &self.values[sample * self.width..][..self.width]
    }

    pub fn largest(&self) -> f64 {
        self.values.iter().fold(0.0, |largest, value| if value.abs() > largest { value.abs() } else { largest })
    }
}

/// The frames of one take.
pub(super) struct TakeTimeline<'a> {
    pub begin: f64,
    pub end: f64,
    pub frame_rate: f64,
    pub budget: &'a Budget,
}

impl TakeTimeline<'_> {
    pub fn duration(&self) -> f64 {
        self.end - self.begin
    }

    /// Times closer than this are merged: single precision could not be trusted to keep them apart.
    fn resolution(&self) -> f64 {
        (RELATIVE_TIME_RESOLUTION * self.duration()).max(MIN_TIME_RESOLUTION)
    }

    /// How long a step takes in a track with linear keys.
    fn step_width(&self) -> f64 {
        (RELATIVE_STEP_WIDTH * self.duration()).max(MIN_STEP_WIDTH)
    }

    pub fn sample<F: Fn(f64, &mut [f64])>(&self, signal: &Signal<F>) -> Result<Samples> {
        let Drivers { curves, gain } = &signal.drivers;
        let steps = !curves.is_empty() && curves.iter().all(|curve| curve.only_steps());
        let is_proportional = gain.is_some() && signal.quantity != Quantity::Rotation;
        let breakpoints_suffice = steps || curves.iter().all(|curve| is_proportional && curve.is_polyline());
        let breakpoints = self.breakpoints(curves, if steps { 0.0 } else { self.step_width() });
        let times = if breakpoints_suffice { breakpoints } else { self.with_frames(&breakpoints, curves) };
        self.budget.spend_on_keys(times.len(), signal.width)?;
        let mut values = vec![0.0; times.len() * signal.width];
        times
            .iter()
            .zip(values.chunks_exact_mut(signal.width))
            .for_each(|(&time, value)| (signal.evaluate)(time, value));
        let mut samples = Samples { times, values, width: signal.width, steps };
        if !breakpoints_suffice && curves.iter().any(|curve| curve.has_sparse_keys(1.0 / self.frame_rate)) {
            samples = self.refine(signal, &samples)?;
        }
        samples.times.iter_mut().for_each(|time| *time -= self.begin);
        samples.times[0] = 0.0;
        if let [_, .., last] = &mut samples.times[..] {
            *last = self.duration();
        }
        Ok(samples)
    }

    /// Both ends, and the times at which any curve's slope may jump.
    fn breakpoints(&self, curves: &[&Curve], step_width: f64) -> Vec<f64> {
        let resolution = self.resolution();
        let (span, mut breakpoints) = (self.begin..=self.end + resolution / 2.0, vec![self.begin]);
        for (position, curve) in curves.iter().enumerate() {
            if position == 0 || !curve.shares_breakpoints(curves[position - 1]) {
                curve.add_breakpoints(&span, step_width, &mut breakpoints);
            }
        }
        breakpoints.push(self.end);
        sort_f64(&mut breakpoints);
        // The later of two close breakpoints is past any step that either makes.
        breakpoints.dedup_by(|later, earlier| {
            let is_close = *later - *earlier < resolution;
            *earlier = if is_close { *later } else { *earlier };
            is_close
        });
        breakpoints
    }

    /// Adds the frames on which anything moves. A breakpoint replaces a frame that is right beside it.
    fn with_frames(&self, breakpoints: &[f64], curves: &[&Curve]) -> Vec<f64> {
        let resolution = self.resolution();
        let active = curves.iter().map(|curve| curve.active());
        let (active_start, active_end) =
            active.fold((f64::INFINITY, f64::NEG_INFINITY), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        let mut times = Vec::with_capacity(breakpoints.len());
        for pair in breakpoints.windows(2) {
            times.push(pair[0]);
            let (from, to) = (pair[0].max(active_start) + resolution, pair[1].min(active_end) - resolution);
            let first_frame = ((from - self.begin) * self.frame_rate) as u64 + 1;
            let frames = (first_frame..).map(|frame| self.begin + frame as f64 / self.frame_rate);
            times.extend(frames.take_while(|&time| time < to));
        }
        times.extend(breakpoints.last());
        times
    }

    fn refine<F: Fn(f64, &mut [f64])>(&self, signal: &Signal<F>, coarse: &Samples) -> Result<Samples> {
        let mut refiner = Refiner {
            signal,
            largest: coarse.largest(),
            shortest: MIN_SUBDIVIDED_STEP_WIDTHS * self.step_width(),
            probe: vec![0.0; signal.width],
            fine: Samples { times: vec![coarse.times[0]], values: coarse.value(0).to_vec(), ..*coarse },
        };
        for (sample, pair) in coarse.times.windows(2).enumerate() {
            let may_deviate = refiner.may_deviate(pair[0], pair[1], coarse.value(sample), 1.0 / self.frame_rate);
            let subdivisions = if may_deviate { MAX_SUBDIVISIONS } else { 0 };
            let before = refiner.fine.times.len() + 1;
            refiner.subdivide_to(pair[1], coarse.value(sample + 1), subdivisions);
            if refiner.fine.times.len() > before {
                self.budget.spend_on_keys(refiner.fine.times.len() - before, signal.width)?;
            }
        }
        Ok(refiner.fine)
    }
}

struct Refiner<'a, F> {
    signal: &'a Signal<'a, F>,
    largest: f64,
    shortest: f64,
    probe: Vec<f64>,
    fine: Samples,
}

impl<F: Fn(f64, &mut [f64])> Refiner<'_, F> {
    /// Judged from the curves alone, which settles most intervals for far less than a probe costs.
    fn may_deviate(&self, from: f64, to: f64, value: &[f64], frame: f64) -> bool {
        let (mut spacing, mut max_change, mut max_deviation) = (KeySpacing::Dense, 0.0, 0.0);
        for bounds in self.signal.drivers.curves.iter().map(|curve| curve.bounds(from, to, frame)) {
            (spacing, max_change, max_deviation) =
                (spacing.max(bounds.spacing), max_change + bounds.max_change, max_deviation + bounds.max_deviation);
        }
        let is_safe = |gain: f64| match self.signal.quantity {
            // Even linear Euler curves deviate from slerp when several axes rotate at once.
            Quantity::Rotation => gain * max_deviation + (gain * max_change).powi(2) / 24.0 <= MAX_INTERPOLATION_ERROR,
            _ => value.iter().all(|&number| gain * max_deviation <= self.tolerance(number)),
        };
        spacing == KeySpacing::Sparse && !self.signal.drivers.gain.is_some_and(is_safe)
    }

    fn tolerance(&self, number: f64) -> f64 {
        MAX_INTERPOLATION_ERROR
            * if self.signal.quantity == Quantity::Scale { number.abs().max(MIN_REFERENCE_SCALE) } else { self.largest }
    }

    /// Adds a sample, after any that are needed to keep the interval before it within the tolerance.
    fn subdivide_to(&mut self, time: f64, value: &[f64], subdivisions: u32) {
        let start = self.fine.times[self.fine.times.len() - 1];
        let may_subdivide = subdivisions > 0 && time - start > self.shortest;
        if may_subdivide
            && PROBE_FRACTIONS
                .into_iter()
                .any(|fraction| self.deviates(start + fraction * (time - start), fraction, value))
        {
            let mut middle = vec![0.0; value.len()];
            (self.signal.evaluate)(start.midpoint(time), &mut middle);
            self.subdivide_to(start.midpoint(time), &middle, subdivisions - 1);
            self.subdivide_to(time, value, subdivisions - 1);
        } else {
            self.fine.times.push(time);
            self.fine.values.extend_from_slice(value);
        }
    }

    fn deviates(&mut self, time: f64, fraction: f64, to: &[f64]) -> bool {
        (self.signal.evaluate)(time, &mut self.probe);
        let from = self.fine.value(self.fine.times.len() - 1);
        if self.signal.quantity == Quantity::Rotation {
            let [from, to, truth] = map3([from, to, &self.probe], DQuat::from_slice);
            return 2.0 * (from.slerp(to, fraction).conjugate() * truth).xyz().length() > MAX_INTERPOLATION_ERROR;
        }
        let mut numbers = from.iter().zip(to).zip(&self.probe);
        numbers.any(|((from, to), &truth)| (from + (to - from) * fraction - truth).abs() > self.tolerance(truth))
    }
}
