use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// As a fraction of a frame. A time this close before a frame is on it, so that rounding never delays a step.
const SNAP_FORWARD: f64 = 1e-4;
/// As a fraction of a frame. A time this close after a frame is on it, so that frame times give exact frames.
const SNAP_BACK: f64 = 1e-7;

/// When a clip's frames are.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    frame_rate: f64,
    start: f64,
    duration: f64,
    frames: u32,
    /// `None` when the frames are evenly spaced.
    uneven: Option<Box<Uneven>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Uneven {
    /// On the source's clock.
    times: Vec<f32>,
    /// For each of `frames` equal buckets of time, and for the end, how many frames lie in earlier buckets.
    frames_before: Vec<u32>,
}

impl Timeline {
    /// Frames at a steady rate, except that the last is at the clip's end.
    #[doc(hidden)]
    pub fn even(frame_rate: f64, start: f64, duration: f64, frames: u32) -> Result<Self> {
        let timeline = Self { frame_rate, start, duration, frames, uneven: None };
        let span = start >= 0.0 && duration >= 0.0 && (start + duration).is_finite();
        require(span && frame_rate > 0.0 && frame_rate.is_finite() && frames > 0, "the time span is not valid")?;
        require(frames == 1 || timeline.seconds_of(frames as usize - 2) < duration, "a frame is after the end")?;
        Ok(timeline)
    }

    /// Frames at strictly increasing times on the source's clock. The rate is kept only as a record.
    #[doc(hidden)]
    pub fn listed(frame_rate: f64, times: Vec<f32>) -> Result<Self> {
        require(!times.is_empty() && times.is_sorted_by(|a, b| a < b), "frame times are out of order")?;
        let (start, end) = (f64::from(times[0]), f64::from(times[times.len() - 1]));
        let span = Self::even(frame_rate, start, end - start, 1)?;
        let timeline = Self { frames: times.len() as u32, ..span };
        let buckets: Vec<_> = times.iter().map(|&time| timeline.bucket_at(f64::from(time) - start)).collect();
        let frames_before = (0..=buckets.len()).map(|bucket| buckets.partition_point(|&p| p < bucket) as u32).collect();
        Ok(Self { uneven: Some(Box::new(Uneven { times, frames_before })), ..timeline })
    }

    pub(super) fn read(head: &mut Reader, listed: Vec<f32>) -> Result<Self> {
        let (frame_rate, start, duration, frames) = (head.f64()?, head.f64()?, head.f64()?, head.count()?);
        if listed.is_empty() {
            return Self::even(frame_rate, start, duration, frames as u32);
        }
        require(listed.len() == frames, "the frame times do not match the frames")?;
        Self::listed(frame_rate, listed)
    }

    pub(super) fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        out.f64(self.frame_rate).f64(self.start).f64(self.duration).count(self.frame_count())
    }

    /// The time of each frame on the source's clock; empty when they are evenly spaced.
    #[inline]
    pub(super) fn times(&self) -> &[f32] {
        self.uneven.as_ref().map_or(&[], |uneven| &uneven.times)
    }

    /// Frames a second, as authored.
    pub fn frame_rate(&self) -> f64 {
        self.frame_rate
    }

    /// The time of the first frame on the source's clock. Playback ignores it.
    pub fn start(&self) -> f64 {
        self.start
    }

    /// Seconds from the first frame to the last.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// At least 1.
    #[inline]
    pub fn frame_count(&self) -> usize {
        self.frames as usize
    }

    /// Seconds from the first frame to this one.
    #[inline]
    pub fn seconds_of(&self, frame: usize) -> f64 {
        match self.times().get(frame) {
            Some(&time) => f64::from(time) - self.start,
            None if frame + 1 >= self.frame_count() => self.duration,
            None => frame as f64 / self.frame_rate,
        }
    }

    fn bucket_at(&self, seconds: f64) -> usize {
        ((seconds / self.duration * f64::from(self.frames)) as usize).min(self.frame_count() - 1)
    }

    /// The frame at or before a time in the clip, and how far the time is towards the next. The last frame has fraction 0.
    #[inline]
    pub(super) fn locate(&self, seconds: f64) -> (usize, f32) {
        let last = self.frame_count() - 1;
        if seconds >= self.duration || last == 0 {
            return (last, 0.0);
        }
        let position = seconds * self.frame_rate;
        let (frame, fraction) = if self.uneven.is_none() && position < f64::from(self.frames - 2) {
            (position as u32 as usize, position - f64::from(position as u32))
        } else {
            let frame = self.uneven.as_ref().map_or(last, |uneven| self.listed_frame_at(uneven, seconds)).min(last - 1);
            let from = self.seconds_of(frame);
            (frame, (seconds - from) / (self.seconds_of(frame + 1) - from))
        };
        match fraction {
            ..SNAP_BACK => (frame, 0.0),
            _ if fraction > 1.0 - SNAP_FORWARD => (frame + 1, 0.0),
            _ => (frame, fraction as f32),
        }
    }

    fn listed_frame_at(&self, Uneven { times, frames_before }: &Uneven, seconds: f64) -> usize {
        let bucket = self.bucket_at(seconds);
        let (from, to) = (frames_before[bucket] as usize, frames_before[bucket + 1] as usize);
        (from + times[from..to].partition_point(|&time| f64::from(time) - self.start <= seconds)).saturating_sub(1)
    }
}
