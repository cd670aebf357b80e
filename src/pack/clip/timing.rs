//! Chooses the times at which a clip is stored.

use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned};
use sinew_core::help;
use sinew_core::model::{Clip, Interpolation, Track};
use sinew_core::sort::sort_f32;
use sinew_formats::clip::Timeline;

use super::frames::is_exactly_constant;
use crate::format_error;

/// A packed sample takes far less memory than a posed one, so the `samples` limit counts this many as one. An hour of
/// 150 joints at 120 frames a second then fits.
const PACKED_PER_SAMPLE: f64 = 4.0;
/// A smaller rig counts as this many joints, since each frame has a cost of its own.
const MIN_COUNTED_JOINTS: usize = 16;
/// Relative to a time of at least a second: a little over the precision of `f32`, in which key times are held.
const KEY_TIME_EPSILON: f64 = 2e-7;
/// In seconds. It covers key times that were written as text with five decimals.
const TEXT_ROUNDING_SECONDS: f64 = 2e-5;
/// In frames. Times closer than this are as good as simultaneous, so two such keys make a jump.
const SAME_TIME_FRAMES: f64 = 0.01;
/// In frames. Two keyed frames that are closer than this are neighbours.
const ADJACENT_FRAMES: f64 = 1.5;

/// The clip's own frames if they show all that it does. Otherwise its keys, with frames in the gaps between them.
///
/// Subframe keys that only smooth a track between two keyed frames are left out, unless `subframes` asks for them.
pub(super) fn choose(clip: &Clip, joints: usize, subframes: bool) -> Result<Warned<Timeline>> {
    check_size(clip, clip.duration * clip.frame_rate, joints)?;
    let grid = FrameGrid { clip, frames: clip.frame_times() };
    let (mut keys, mut all_on_frames, mut left_out) = (Vec::new(), true, 0);
    let mut tracks: Vec<_> = clip.tracks.iter().filter(|track| !is_exactly_constant(track)).collect();
    tracks.dedup_by(|a, b| a.times == b.times && a.interpolation == b.interpolation);
    for track in tracks {
        let mut previous = None;
        for run in track.times.split_inclusive(|&key| grid.is_on_frame(key, track)) {
            let Some((&last, between)) = run.split_last() else { continue };
            if previous.replace(last).is_some_and(|first| !subframes && grid.is_smooth_subframe_run(first, run, track))
            {
                left_out += between.len();
            } else {
                all_on_frames &= between.is_empty() && grid.is_on_frame(last, track);
                keys.extend(between);
            }
            keys.push(last);
        }
    }
    let timeline = if all_on_frames {
        Timeline::even(clip.frame_rate, clip.start, clip.duration, grid.frames.len() as u32)
    } else {
        let times = with_gaps_filled(keys, clip);
        check_size(clip, times.len() as f64, joints)?;
        Timeline::listed(clip.frame_rate, times)
    };
    let warning = (left_out > 0).then(|| {
        let message = format!("{left_out} keys that curve the motion between frames are not stored");
        Diagnostic::new("unpacked-subframes", message).help(help![Setting::SUBFRAMES, " stores them, in a larger file"])
    });
    Ok(Warned { value: timeline.map_err(format_error)?, warnings: warning.into_iter().collect() })
}

fn check_size(clip: &Clip, frames: f64, joints: usize) -> Result<()> {
    let samples = (frames * joints.max(MIN_COUNTED_JOINTS) as f64 / PACKED_PER_SAMPLE).ceil();
    if samples <= clip.limits.samples as f64 {
        return Ok(());
    }
    Err(Error::new("clip-too-long", format!("{frames:.0} frames of {joints} joints are too many for one clip")).help(
        help![
            "split it, or check the times of its keys; or, given the memory, raise the limit with ",
            Setting::LIMIT.set_to(format!("samples={samples:.0}"))
        ],
    ))
}

struct FrameGrid<'a> {
    clip: &'a Clip,
    frames: Vec<f64>,
}

impl FrameGrid<'_> {
    fn is_on_frame(&self, key: f32, track: &Track) -> bool {
        let (key, clip) = (f64::from(key), self.clip);
        let nearest = self.frames[(((key - clip.start) * clip.frame_rate + 0.5) as usize).min(self.frames.len() - 1)];
        // A step must not come a frame late, but an interpolated track can bear times that were rounded as text.
        let text_rounding = if track.interpolation == Interpolation::Step {
            0.0
        } else {
            TEXT_ROUNDING_SECONDS.min(SAME_TIME_FRAMES / clip.frame_rate)
        };
        let tolerance = KEY_TIME_EPSILON * key.max(1.0) + text_rounding;
        (key - nearest).abs() <= tolerance || key >= clip.end() - tolerance || key <= clip.start
    }

    /// Whether the keys after one on a frame lead to the next frame without a jump.
    fn is_smooth_subframe_run(&self, first: f32, run: &[f32], track: &Track) -> bool {
        let (last, frames_in) = (run[run.len() - 1], |seconds: f32| f64::from(seconds) * self.clip.frame_rate);
        let is_gradual = |(&from, &to): (&f32, &f32)| frames_in(to - from) > SAME_TIME_FRAMES;
        track.interpolation != Interpolation::Step
            && self.is_on_frame(last, track)
            && frames_in(last - first) < ADJACENT_FRAMES
            && [first].iter().chain(run).zip(run).all(is_gradual)
    }
}

fn with_gaps_filled(mut keys: Vec<f32>, clip: &Clip) -> Vec<f32> {
    let (start, end) = (clip.start as f32, clip.end() as f32);
    keys.retain(|key| (start..end).contains(key));
    keys.extend([start, end]);
    sort_f32(&mut keys);
    keys.dedup();
    let mut times = vec![start];
    for &[from, to] in keys.array_windows() {
        let pieces = (f64::from(to - from) * clip.frame_rate).round() as u32;
        times.extend((1..pieces).map(|piece| from + (to - from) * (piece as f32 / pieces as f32)).chain([to]));
    }
    times.dedup();
    times
}
