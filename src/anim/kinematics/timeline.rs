//! The frames of one clip, and filters over values that have one entry per frame.

use std::iter::Sum;
use std::ops::{Add, Mul, Range, Sub};

use glam::DVec3;
use sinew_core::diagnostic::Result;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::Clip;

/// In frames a second. Between sparser keys, interpolated legs would stray from their goals.
const MIN_RATE: f64 = 24.0;
/// The fraction by which a rate may fall short of that without being doubled, as 23.976 does.
const RATE_TOLERANCE: f64 = 0.01;
/// How many samples of the two rigs' nodes each key of a capture may grow to: a plain actor onto a face and fingers.
const SAMPLES_PER_KEY: usize = 16;
/// In seconds. Velocities are measured over this long, so that a capture's jitter at a high rate does not count.
pub(crate) const VELOCITY_WINDOW: f64 = 1.0 / 30.0;

/// The frames at which a correction is solved for. It is smooth, so a capture needs far fewer than it has.
pub(crate) struct Knots {
    pub(crate) frames: Vec<usize>,
    pub(crate) timeline: Timeline,
}

impl Knots {
    /// How many there are, if a loop's last is its first.
    pub(crate) fn distinct(&self) -> usize {
        self.frames.len() - usize::from(self.timeline.is_loop)
    }
}

pub(crate) struct Timeline {
    pub(crate) times: Vec<f64>,
    pub(crate) rate: f64,
    /// Whether the last frame repeats the first, so that filters wrap round.
    pub(crate) is_loop: bool,
}

impl Timeline {
    /// For frames of so many nodes that are all held at once.
    pub(crate) fn of(clip: &Clip, nodes: usize) -> Result<Self> {
        Self::bounded(clip, nodes, 0)
    }

    /// For frames that are held a window at a time. The result may then be as long as the clip's own keys bear out.
    pub(crate) fn streamed(clip: &Clip, nodes: usize) -> Result<Self> {
        Self::bounded(clip, nodes, SAMPLES_PER_KEY * clip.key_count())
    }

    fn bounded(clip: &Clip, nodes: usize, more_samples: usize) -> Result<Self> {
        let rate = clip.frame_rate * (MIN_RATE / clip.frame_rate - RATE_TOLERANCE).ceil().max(1.0);
        let mut times = clip.blank_at_rate(rate).frame_times_within(nodes, more_samples)?;
        times.dedup_by_key(|time| *time as f32);
        Ok(Self { times, rate, is_loop: false })
    }

    pub(crate) fn single_frame() -> Self {
        Self { times: vec![0.0], rate: MIN_RATE, is_loop: false }
    }

    /// Only the whole of a loop is a loop.
    pub(crate) fn part(&self, frames: Range<usize>) -> Self {
        Self {
            is_loop: self.is_loop && frames.len() == self.len(),
            times: self.times[frames].to_vec(),
            rate: self.rate,
        }
    }

    /// The first and last frames, and some between at about the least rate.
    pub(crate) fn knots(&self) -> Knots {
        let (last, stride) = (self.len() - 1, ((self.rate / MIN_RATE + RATE_TOLERANCE) as usize).max(1));
        let steps = last.div_ceil(stride);
        let frames: Vec<_> = (0..=steps).map(|knot| (knot * last + steps / 2) / steps.max(1)).collect();
        let times = frames.iter().map(|&frame| self.times[frame]).collect();
        Knots { frames, timeline: Self { times, rate: self.rate / stride as f64, is_loop: self.is_loop && steps > 0 } }
    }

    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    pub(crate) fn frames_in(&self, seconds: f64) -> usize {
        ((seconds * self.rate).round() as usize).clamp(1, self.len())
    }

    /// The velocity on the step from each frame to the next, measured over long enough to ignore a capture's jitter.
    pub(crate) fn velocities(&self, path: &[DVec3]) -> Vec<DVec3> {
        let span = self.frames_in(VELOCITY_WINDOW);
        let steps = (0..self.len() - 1).map(|step| {
            let first = step.saturating_sub((span - 1) / 2);
            let last = (first + span).min(self.len() - 1);
            (path[last] - path[first]) / (self.times[last] - self.times[first])
        });
        steps.collect()
    }

    /// A smooth curve that is nowhere below the values.
    pub(crate) fn envelope(&self, values: &[f64], seconds: f64) -> Vec<f64> {
        let peak = |frame| self.triangle_window(frame, seconds).map(|(at, _)| values[at]).fold(f64::MIN, f64::max);
        self.smoothed(&(0..self.len()).map(peak).collect::<Vec<_>>(), seconds)
    }

    pub(crate) fn smoothed<T: Copy + Mul<f64, Output = T> + Sum>(&self, values: &[T], seconds: f64) -> Vec<T> {
        (0..self.len())
            .map(|frame| self.triangle_window(frame, seconds).map(|(at, weight)| values[at] * weight).sum())
            .collect()
    }

    /// A triangle filter: the frames within some seconds of one, with weights that sum to 1.
    fn triangle_window(&self, frame: usize, seconds: f64) -> impl Iterator<Item = (usize, f64)> {
        let radius = self.frames_in(seconds) as isize;
        let weight = move |offset: isize| (radius + 1 - offset.abs()) as f64 / ((radius + 1) as f64).powi(2);
        (-radius..=radius).map(move |offset| (self.wrapped(frame as isize + offset), weight(offset)))
    }

    /// A two-way exponential filter over the distance travelled at `speeds`, so that the values change only during
    /// movement.
    pub(crate) fn smooth_over_distance(&self, values: &[DVec3], speeds: &[f64], distance: f64) -> Vec<DVec3> {
        let last = self.len() - 1;
        let pass = |frame_at: &dyn Fn(usize) -> usize| {
            let mut filtered = vec![values[frame_at(0)]; self.len()];
            // A loop's second lap starts where its first ended.
            for _lap in 0..1 + usize::from(self.is_loop) {
                filtered[frame_at(0)] = filtered[frame_at(last)];
                for (from, to) in (0..last).map(|step| (frame_at(step), frame_at(step + 1))) {
                    let kept = (-speeds[from.min(to)] / (self.rate * distance)).exp();
                    filtered[to] = values[to].lerp(filtered[from], kept);
                }
            }
            filtered
        };
        let (forwards, backwards) = (pass(&|step| step), pass(&|step| last - step));
        let mut smooth: Vec<_> = forwards.into_iter().zip(backwards).map(|(a, b)| a.midpoint(b)).collect();
        if self.is_loop {
            smooth[last] = smooth[0];
        }
        smooth
    }

    pub(crate) fn wrapped(&self, frame: isize) -> usize {
        let last = self.len() as isize - 1;
        (if self.is_loop && last > 0 { frame.rem_euclid(last) } else { frame.clamp(0, last) }) as usize
    }

    /// Replaces the values during each run of frames by one constant, and blends back to them with a smoothstep.
    ///
    /// A loop's two ends keep their own values, so that they still meet.
    pub(crate) fn hold_runs<T>(&self, values: &[T], runs: &[Range<usize>], constant_for: impl Fn(&[T]) -> T) -> Vec<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        self.hold_runs_with(
            values,
            runs,
            |run| if self.is_at_seam(&run) { values[0] } else { constant_for(&values[run]) },
        )
    }

    fn is_at_seam(&self, run: &Range<usize>) -> bool {
        self.is_loop && (run.start == 0 || run.end == self.len())
    }

    /// [`Self::hold_runs`] with no regard for loops, and with each constant chosen by its run's frames.
    pub(crate) fn hold_runs_with<T>(
        &self,
        values: &[T],
        runs: &[Range<usize>],
        constant_for: impl Fn(Range<usize>) -> T,
    ) -> Vec<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let mut result = values.to_vec();
        runs.iter().for_each(|run| result[run.clone()].fill(constant_for(run.clone())));
        let ends = runs.iter().map(|run| run.end - 1);
        let starts = runs.iter().map(|run| run.start).chain([self.len() - 1]);
        for (first, last) in [0].into_iter().chain(ends).zip(starts) {
            let [leaving, arriving] = [first, last].map(|frame| result[frame] - values[frame]);
            for frame in first + 1..last {
                let weight = smoothstep((frame - first) as f64 / (last - first) as f64);
                result[frame] = values[frame] + leaving * (1.0 - weight) + arriving * weight;
            }
        }
        result
    }
}
