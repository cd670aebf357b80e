//! A clip of the source as frames, a window at a time, so that its length does not set the memory that it takes.

use std::borrow::Cow;
use std::ops::Range;

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::{Clip, NodeId};

use super::retargeter::Retargeter;
use super::{clavicles, drift, scale_keys};
use crate::kinematics::frame::{Frame, path_of};
use crate::kinematics::timeline::Timeline;

/// Nodes times frames in a window, which makes about 60 MB. A minute of a capture fits.
const WINDOW_SAMPLES: usize = 1 << 20;
/// In seconds. A window is solved this far beyond what is kept of it, which is further than any goal is felt.
const MARGIN: f64 = 2.0;
/// In seconds. Each window fades in over the last this long.
const CROSSFADE: f64 = 0.5;
/// A window is at least this many margins long, whatever the rigs.
const MIN_WINDOW_MARGINS: usize = 4;
/// A long clip shows its floor and its feet in this many excerpts.
const EXCERPTS: usize = 16;
/// In seconds: about a stride.
const EXCERPT_TIME: f64 = 1.0;
/// In radians. A clip loops if every matched joint ends this close to how it starts, which allows for a cycle that was
/// cut by hand.
const LOOP_TOLERANCE: f64 = 0.05;
/// In radians, 45°. A first frame is a calibration pose if a joint jumps from it by this much too far.
const MIN_CALIBRATION_JUMP: f64 = 0.8;
/// Too far is beyond this many times the next frame's largest change, so that fast motion does not count.
const CALIBRATION_JUMP_RATIO: f64 = 4.0;

pub(super) struct SourceClip<'a> {
    retargeter: &'a Retargeter<'a>,
    clip: &'a Clip,
    pub(super) timeline: Timeline,
    unscaled: Vec<NodeId>,
    window_length: usize,
    /// Every frame, if they fit in one window.
    whole: Option<Vec<Frame>>,
    /// Per frame, how far the floor has drifted up. Empty if it does not.
    drifts: Vec<f64>,
    /// The frame on which the motion starts: 1 after the T-pose that many captures open with.
    pub(super) start: usize,
}

/// Ranges are of the clip's frames. Each lies within the one before.
pub(super) struct Window {
    pub(super) solved: Range<usize>,
    /// With the crossfade into the next window.
    pub(super) baked: Range<usize>,
    pub(super) own: Range<usize>,
}

impl Window {
    /// A range of the clip's frames, as one of those that are solved.
    pub(super) fn local(&self, range: &Range<usize>) -> Range<usize> {
        range.start - self.solved.start..range.end - self.solved.start
    }
}

impl<'a> SourceClip<'a> {
    pub(super) fn of(retargeter: &'a Retargeter, clip: &'a Clip) -> Result<Self> {
        let nodes = retargeter.source.positions.len() + retargeter.target.slots.carriers.len();
        let timeline = Timeline::streamed(clip, nodes)?;
        let window_length = (WINDOW_SAMPLES / nodes).max(MIN_WINDOW_MARGINS * timeline.frames_in(MARGIN));
        let unscaled = scale_keys::tracks(retargeter, clip).into_iter().map(|(node, _)| node).collect();
        let mut source =
            Self { retargeter, clip, timeline, unscaled, window_length, whole: None, drifts: Vec::new(), start: 0 };
        if source.timeline.len() <= window_length {
            let frames = source.sample(0..source.timeline.len());
            let is_closed = |first: &Frame, last: &Frame| {
                let mut joints = retargeter.map.matches.iter().map(|pair| pair.from);
                joints.all(|joint| first.rotations[joint].angle_between(last.rotations[joint]) < LOOP_TOLERANCE)
            };
            source.timeline.is_loop = matches!(&frames[..], [first, .., last] if is_closed(first, last));
            source.whole = Some(frames);
        }
        source.start = usize::from(source.has_calibration_frame());
        Ok(source)
    }

    fn has_calibration_frame(&self) -> bool {
        let jump = |from: &Frame, to: &Frame| {
            let joints = self.retargeter.map.matches.iter().map(|pair| pair.from);
            joints.map(|joint| from.rotations[joint].angle_between(to.rotations[joint])).fold(0.0, f64::max)
        };
        let [first, second, third] = &self.frames(0..self.timeline.len().min(3))[..] else { return false };
        !self.timeline.is_loop
            && jump(first, second) > MIN_CALIBRATION_JUMP + CALIBRATION_JUMP_RATIO * jump(second, third)
    }

    pub(super) fn windows(&self) -> impl Iterator<Item = Window> {
        let (count, [margin, fade]) = (self.timeline.len(), [MARGIN, CROSSFADE].map(|it| self.timeline.frames_in(it)));
        let windows = count.div_ceil(self.window_length);
        (0..windows).map(move |window| {
            let own = window * count / windows..(window + 1) * count / windows;
            let solved = own.start.saturating_sub(margin)..count.min(own.end + fade + margin);
            Window { solved, baked: own.start..count.min(own.end + fade), own }
        })
    }

    pub(super) fn frames(&self, range: Range<usize>) -> Cow<'_, [Frame]> {
        match &self.whole {
            Some(frames) => frames[range].into(),
            None => self.sample(range).into(),
        }
    }

    /// All of a short clip, or pieces from all over a long one.
    pub(super) fn excerpts(&self) -> (Cow<'_, [Frame]>, Timeline) {
        let (count, length) =
            (self.timeline.len(), self.timeline.frames_in(EXCERPT_TIME).min(self.window_length / EXCERPTS));
        let frames = match &self.whole {
            Some(frames) => Cow::from(&frames[self.start..]),
            None => (0..EXCERPTS)
                .map(|at| (at * count / EXCERPTS).max(self.start))
                .flat_map(|first| self.sample(first..first + length))
                .collect(),
        };
        let timeline = self.timeline.part(0..frames.len());
        (frames, timeline)
    }

    /// Levels the floor of a humanoid's capture, if that drifts.
    pub(super) fn remove_drift(&mut self) -> Option<Diagnostic> {
        let (source, [biped, _]) = (&self.retargeter.source, self.retargeter.rig_pair.bipeds?);
        let joints = drift::foot_joints(source, &biped);
        let paths = match &self.whole {
            Some(frames) => joints.iter().map(|&joint| path_of(frames, joint)).collect(),
            None => source.paths(self.clip, &self.timeline.times, &joints),
        };
        let (drifts, warning) = drift::find(&paths, biped.leg_length, &self.timeline)?;
        self.whole.iter_mut().for_each(|frames| lower(frames, &drifts));
        self.drifts = drifts;
        Some(warning.at(format!("clip `{}`", self.clip.name)))
    }

    fn sample(&self, range: Range<usize>) -> Vec<Frame> {
        let Retargeter { source, rig_pair, .. } = self.retargeter;
        let mut frames = source.sample(self.clip, &self.timeline.times[range.clone()], &self.unscaled);
        if !rig_pair.same_skeleton {
            clavicles::untwist(source, &mut frames);
        }
        lower(&mut frames, self.drifts.get(range).unwrap_or_default());
        frames
    }
}

fn lower(frames: &mut [Frame], drifts: &[f64]) {
    frames.iter_mut().zip(drifts).for_each(|(frame, drift)| frame.translate_all(DVec3::NEG_Y * drift));
}
