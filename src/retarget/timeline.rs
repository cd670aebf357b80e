//! The frames of one clip, and filters over values that have one entry per frame.

use std::ops::{Add, Mul, Range, Sub};

use glam::DVec3;

use super::contacts::Gait;
use crate::diagnostic::{Error, Result};
use crate::model::Clip;

/// Between sparser keys, interpolated legs would stray from their goals.
const LOWEST_RATE: f64 = 24.0;
/// Frames times nodes, which bounds the memory for one clip at about a gigabyte.
const MOST_SAMPLES: f64 = 1.6e7;

pub(crate) struct Timeline {
    pub(crate) times: Vec<f64>,
    pub(crate) rate: f64,
    /// Whether the last frame repeats the first, so that filters wrap round.
    pub(super) is_loop: bool,
}

impl Timeline {
    pub(crate) fn of(clip: &Clip, nodes: usize) -> Result<Self> {
        let rate = clip.frame_rate * (LOWEST_RATE / clip.frame_rate - 0.01).ceil().max(1.0);
        let frames = clip.duration * rate;
        if !(0.0..=MOST_SAMPLES).contains(&(frames * nodes as f64)) {
            return Err(Error::new("clip-too-long", format!("the clip has {frames:.0} frames, too many to retarget"))
                .at(format!("clip `{}`", clip.name))
                .help("split it into shorter clips, or export it at a lower frame rate"));
        }
        let mut times = Clip::new("", rate, clip.start, clip.duration).frame_times();
        times.dedup_by_key(|time| *time as f32);
        Ok(Self { times, rate, is_loop: false })
    }

    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    pub(crate) fn frames_in(&self, seconds: f64) -> usize {
        ((seconds * self.rate).round() as usize).clamp(1, self.len())
    }

    /// The velocity on the step from each frame to the next, measured over long enough to ignore a capture's jitter.
    pub(crate) fn velocities(&self, path: &[DVec3]) -> Vec<DVec3> {
        let span = self.frames_in(1.0 / 30.0);
        let steps = (0..self.len() - 1).map(|step| {
            let first = step.saturating_sub((span - 1) / 2);
            let last = (first + span).min(self.len() - 1);
            (path[last] - path[first]) / (self.times[last] - self.times[first])
        });
        steps.collect()
    }

    /// A smooth curve that is nowhere below the values.
    pub(crate) fn envelope(&self, values: &[f64], seconds: f64) -> Vec<f64> {
        let radius = self.frames_in(seconds) as isize;
        let around =
            |frame: usize| (-radius..=radius).map(move |offset| (offset, self.wrapped(frame as isize + offset)));
        let peaks: Vec<_> =
            (0..self.len()).map(|f| around(f).map(|(_, at)| values[at]).fold(f64::MIN, f64::max)).collect();
        let weight = |offset: isize| (radius + 1 - offset.abs()) as f64 / ((radius + 1) as f64).powi(2);
        (0..self.len()).map(|frame| around(frame).map(|(offset, at)| weight(offset) * peaks[at]).sum()).collect()
    }

    pub(crate) fn smoothed(&self, values: &[DVec3], seconds: f64) -> Vec<DVec3> {
        let radius = self.frames_in(seconds) as isize;
        let weight = |offset: isize| (radius + 1 - offset.abs()) as f64 / ((radius + 1) as f64).powi(2);
        let around = |frame: isize| (-radius..=radius).map(|to| values[self.wrapped(frame + to)] * weight(to)).sum();
        (0..self.len() as isize).map(around).collect()
    }

    /// Offsets of a foot that change only as it moves, and not at all while it stands.
    pub(super) fn steady(&self, offsets: &[DVec3], gait: &Gait) -> Vec<DVec3> {
        let trailing = self.trail(offsets, &gait.speeds, 0.1);
        self.hold(&trailing, &gait.runs, |run| run.iter().sum::<DVec3>() / run.len() as f64)
    }

    /// Smooths the values over the distance that something travels at `speeds`, so that they change only as it moves.
    fn trail(&self, values: &[DVec3], speeds: &[f64], distance: f64) -> Vec<DVec3> {
        let last = self.len() - 1;
        let pass = |frame_at: &dyn Fn(usize) -> usize| {
            let mut trailing = vec![values[frame_at(0)]; self.len()];
            // A loop's second lap starts where its first ended.
            for _lap in 0..1 + usize::from(self.is_loop) {
                trailing[frame_at(0)] = trailing[frame_at(last)];
                for (from, to) in (0..last).map(|step| (frame_at(step), frame_at(step + 1))) {
                    let kept = (-speeds[from.min(to)] / (self.rate * distance)).exp();
                    trailing[to] = values[to].lerp(trailing[from], kept);
                }
            }
            trailing
        };
        let (forwards, backwards) = (pass(&|step| step), pass(&|step| last - step));
        let mut smooth: Vec<_> = forwards.into_iter().zip(backwards).map(|(a, b)| a.midpoint(b)).collect();
        if self.is_loop {
            smooth[last] = smooth[0];
        }
        smooth
    }

    fn wrapped(&self, frame: isize) -> usize {
        let last = self.len() as isize - 1;
        (if self.is_loop && last > 0 { frame.rem_euclid(last) } else { frame.clamp(0, last) }) as usize
    }

    /// Replaces the values during each run of frames by one constant, and eases back to them in between.
    ///
    /// A loop's two ends keep their own values, so that they still meet.
    pub(super) fn hold<T>(&self, values: &[T], runs: &[Range<usize>], constant_for: impl Fn(&[T]) -> T) -> Vec<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        self.hold_at(values, runs, |run| {
            let is_at_seam = self.is_loop && (run.start == 0 || run.end == self.len());
            if is_at_seam { values[0] } else { constant_for(&values[run]) }
        })
    }

    /// Keeps the constant that each run has, and eases from one to the next in between, with no step at either.
    pub(super) fn bridge(&self, values: &[f64], runs: &[Range<usize>]) -> Vec<f64> {
        let is_at_seam = |run: &Range<usize>| self.is_loop && (run.start == 0 || run.end == self.len());
        self.hold_at(&vec![0.0; self.len()], runs, |run| values[if is_at_seam(&run) { 0 } else { run.start }])
    }

    /// [`hold`](Self::hold) with no regard for loops, and with each constant chosen by its run's frames.
    pub(super) fn hold_at<T>(
        &self,
        values: &[T],
        runs: &[Range<usize>],
        constant_for: impl Fn(Range<usize>) -> T,
    ) -> Vec<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let mut held = values.to_vec();
        runs.iter().for_each(|run| held[run.clone()].fill(constant_for(run.clone())));
        let ends = runs.iter().map(|run| run.end - 1);
        let starts = runs.iter().map(|run| run.start).chain([self.len() - 1]);
        for (first, last) in [0].into_iter().chain(ends).zip(starts) {
            let [leaving, arriving] = [first, last].map(|frame| held[frame] - values[frame]);
            for frame in first + 1..last {
                let eased = ease((frame - first) as f64 / (last - first) as f64);
                held[frame] = values[frame] + leaving * (1.0 - eased) + arriving * eased;
            }
        }
        held
    }
}

/// From 0 to 1, starting and ending at rest.
pub(crate) fn ease(fraction: f64) -> f64 {
    let fraction = fraction.clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// The value that a `share` of the values lie below.
pub(super) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
