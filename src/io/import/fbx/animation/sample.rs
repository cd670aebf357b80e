//! Samples a function of curves on every frame and key, and between them where a straight line would stray.

use glam::DQuat;
use sinew_core::diagnostic::Result;

use super::Curve;
use super::curve::Pace;
use crate::import::limits::Budget;

/// How far the way between two samples may stray: in radians, or as a part of the value's size.
const BETWEEN_FRAMES: f64 = 2e-4;
const MAX_HALVINGS: u32 = 6;

/// What the numbers of a track mean, which decides how errors in them are measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    /// Errors count against the largest value in the track.
    Amount,
    /// Errors count against the value itself, since a child may divide by it.
    Factor,
    Rotation,
}

/// The curves that a value depends on.
#[doc(hidden)]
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
    /// Writes the value at a time on the file's clock.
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
pub(super) struct Clock<'a> {
    pub begin: f64,
    pub end: f64,
    pub frame_rate: f64,
    pub budget: &'a Budget,
}

impl Clock<'_> {
    pub fn duration(&self) -> f64 {
        self.end - self.begin
    }

    /// Times closer than this are one: single precision could not be trusted to keep them apart.
    fn resolution(&self) -> f64 {
        (5e-7 * self.duration()).max(1e-5)
    }

    /// How long a step takes in a track with linear keys.
    fn step_width(&self) -> f64 {
        (2e-6 * self.duration()).max(1e-4)
    }

    pub fn sample<F: Fn(f64, &mut [f64])>(&self, signal: &Signal<F>) -> Result<Samples> {
        let Drivers { curves, gain } = &signal.drivers;
        let steps = !curves.is_empty() && curves.iter().all(|curve| curve.only_steps());
        let is_proportional = gain.is_some() && signal.quantity != Quantity::Rotation;
        let corners_suffice = steps || curves.iter().all(|curve| is_proportional && curve.is_polyline());
        let corners = self.corners(curves, if steps { 0.0 } else { self.step_width() });
        let times = if corners_suffice { corners } else { self.with_frames(&corners, curves) };
        self.budget.spend_on_keys(times.len(), signal.width)?;
        let mut values = vec![0.0; times.len() * signal.width];
        times
            .iter()
            .zip(values.chunks_exact_mut(signal.width))
            .for_each(|(&time, value)| (signal.evaluate)(time, value));
        let mut samples = Samples { times, values, width: signal.width, steps };
        if !corners_suffice && curves.iter().any(|curve| curve.ever_sweeps(1.0 / self.frame_rate)) {
            samples = self.refine(signal, &samples)?;
        }
        samples.times.iter_mut().for_each(|time| *time -= self.begin);
        samples.times[0] = 0.0;
        if let [_, .., last] = &mut samples.times[..] {
            *last = self.duration();
        }
        Ok(samples)
    }

    /// Both ends, and the times at which any curve may bend.
    fn corners(&self, curves: &[&Curve], step_width: f64) -> Vec<f64> {
        let resolution = self.resolution();
        let (span, mut corners) = (self.begin..=self.end + resolution / 2.0, vec![self.begin]);
        for (position, curve) in curves.iter().enumerate() {
            if position == 0 || !curve.bends_like(curves[position - 1]) {
                curve.add_corners(&span, step_width, &mut corners);
            }
        }
        corners.push(self.end);
        corners.sort_by(f64::total_cmp);
        // The later of two close corners is past any step that either makes.
        corners.dedup_by(|later, earlier| {
            let is_close = *later - *earlier < resolution;
            *earlier = if is_close { *later } else { *earlier };
            is_close
        });
        corners
    }

    /// Adds the frames on which anything moves. A corner stands in for a frame beside it.
    fn with_frames(&self, corners: &[f64], curves: &[&Curve]) -> Vec<f64> {
        let resolution = self.resolution();
        let active = curves.iter().map(|curve| curve.active());
        let (wakes, rests) = active.fold((f64::INFINITY, f64::NEG_INFINITY), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        let mut times = Vec::with_capacity(corners.len());
        for pair in corners.windows(2) {
            times.push(pair[0]);
            let (from, to) = (pair[0].max(wakes) + resolution, pair[1].min(rests) - resolution);
            let first_frame = ((from - self.begin) * self.frame_rate) as u64 + 1;
            let frames = (first_frame..).map(|frame| self.begin + frame as f64 / self.frame_rate);
            times.extend(frames.take_while(|&time| time < to));
        }
        times.extend(corners.last());
        times
    }

    fn refine<F: Fn(f64, &mut [f64])>(&self, signal: &Signal<F>, coarse: &Samples) -> Result<Samples> {
        let mut refiner = Refiner {
            signal,
            largest: coarse.largest(),
            shortest: 4.0 * self.step_width(),
            probe: vec![0.0; signal.width],
            fine: Samples { times: vec![coarse.times[0]], values: coarse.value(0).to_vec(), ..*coarse },
        };
        for (sample, pair) in coarse.times.windows(2).enumerate() {
            let may_stray = refiner.may_stray(pair[0], pair[1], coarse.value(sample), 1.0 / self.frame_rate);
            let halvings = if may_stray { MAX_HALVINGS } else { 0 };
            let before = refiner.fine.times.len() + 1;
            refiner.reach(pair[1], coarse.value(sample + 1), halvings);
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
    fn may_stray(&self, from: f64, to: f64, value: &[f64], frame: f64) -> bool {
        let (mut pace, mut travel, mut bulge) = (Pace::Settled, 0.0, 0.0);
        for course in self.signal.drivers.curves.iter().map(|curve| curve.course(from, to, frame)) {
            (pace, travel, bulge) = (pace.max(course.pace), travel + course.travel, bulge + course.bulge);
        }
        let is_safe = |gain: f64| match self.signal.quantity {
            // Steady turns about three axes at once bend away from one arc too.
            Quantity::Rotation => gain * bulge + (gain * travel).powi(2) / 24.0 <= BETWEEN_FRAMES,
            _ => value.iter().all(|&number| gain * bulge <= self.tolerance(number)),
        };
        pace == Pace::Sweeping && !self.signal.drivers.gain.is_some_and(is_safe)
    }

    fn tolerance(&self, number: f64) -> f64 {
        BETWEEN_FRAMES * if self.signal.quantity == Quantity::Factor { number.abs().max(1e-3) } else { self.largest }
    }

    /// Adds a sample, after any that the way to it needs.
    fn reach(&mut self, time: f64, value: &[f64], halvings: u32) {
        let start = self.fine.times[self.fine.times.len() - 1];
        // Two probes, because an S-shaped curve crosses its chord in the middle.
        let may_halve = halvings > 0 && time - start > self.shortest;
        if may_halve && [0.3, 0.7].into_iter().any(|part| self.strays(start + part * (time - start), part, value)) {
            let mut middle = vec![0.0; value.len()];
            (self.signal.evaluate)(start.midpoint(time), &mut middle);
            self.reach(start.midpoint(time), &middle, halvings - 1);
            self.reach(time, value, halvings - 1);
        } else {
            self.fine.times.push(time);
            self.fine.values.extend_from_slice(value);
        }
    }

    fn strays(&mut self, time: f64, part: f64, to: &[f64]) -> bool {
        (self.signal.evaluate)(time, &mut self.probe);
        let from = self.fine.value(self.fine.times.len() - 1);
        if self.signal.quantity == Quantity::Rotation {
            let [from, to, truth] = [from, to, &self.probe].map(DQuat::from_slice);
            return 2.0 * (from.slerp(to, part).conjugate() * truth).xyz().length() > BETWEEN_FRAMES;
        }
        let mut numbers = from.iter().zip(to).zip(&self.probe);
        numbers.any(|((from, to), &truth)| (from + (to - from) * part - truth).abs() > self.tolerance(truth))
    }
}
