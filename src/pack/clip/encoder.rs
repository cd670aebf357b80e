//! Searches for the smallest file that keeps the bound.

use std::ops::Range;

use sinew_core::diagnostic::Result;
use sinew_core::parallel::Parallel;
use sinew_formats::Pose;
use sinew_formats::clip::encoding::{BLOCK_FRAMES, Block, ClipData};
use sinew_rig::measure::links::compare_in_any_pose;
use sinew_rig::measure::{Comparer, WorstError};

use super::block::{BlockModel, FINE_GAIN};
use super::design::Design;
use super::groups;
use super::signals::Signals;
use super::subject::Subject;
use crate::unpackable;

/// The part of the bound that is given to rounding at first. The rest covers what the linear model misses.
const FIRST_ALLOWANCE: f64 = 0.995;
/// How often a block that misses the bound is rounded again, more finely.
const RETRIES: usize = 4;
/// Blocks usually pass with a gain code near 190. Far below that, the constants' errors are crowding them.
const CRAMPED_GAIN: u8 = 150;

pub(super) struct Attempt {
    pub(super) bytes: Vec<u8>,
    pub(super) worst: WorstError,
    is_cramped: bool,
}

pub(super) struct Encoder<'a> {
    subject: &'a Subject<'a>,
    signals: &'a Signals<'a>,
    bound: f64,
    /// The frames of each block.
    spans: Vec<Range<usize>>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(subject: &'a Subject, signals: &'a Signals, bound: f64) -> Self {
        let frames = subject.frames.timeline.frame_count();
        let length = frames.div_ceil(frames.div_ceil(BLOCK_FRAMES));
        let spans = (0..frames).step_by(length).map(|first| first..frames.min(first + length)).collect();
        Self { subject, signals, bound, spans }
    }

    /// Constants that are each close enough can add up along a chain. Then more of them must become channels.
    ///
    /// The last resort is far finer steps too, for errors that the linear model does not foresee.
    pub(super) fn best_attempt(&self) -> Result<Attempt> {
        let cost = |attempt: &Attempt| (attempt.worst.metres.max(self.bound), attempt.bytes.len());
        let mut best = self.attempt(0.3, 1.0)?;
        for (negligible, step) in [(0.06, 1.0), (0.003, 1.0), (3e-4, 0.05)] {
            if best.worst.metres > self.bound || (best.is_cramped && step == 1.0) {
                let finer = self.attempt(negligible, step)?;
                best = if cost(&finer) < cost(&best) { finer } else { best };
            }
        }
        Ok(best)
    }

    /// Packs the clip without the channels that move a point by less than `negligible`. Both are parts of the bound.
    fn attempt(&self, negligible: f64, step: f64) -> Result<Attempt> {
        let design = Design::new(self.subject, step * self.bound, negligible * self.bound);
        let encode = |span: &Range<usize>, allowance: f64| {
            BlockModel::new(self.subject, &design, span.clone()).encode(allowance as f32)
        };
        let mut allowances = vec![FIRST_ALLOWANCE * self.bound; self.spans.len()];
        let mut blocks: Vec<_> = self.spans.iter().par_map(|span| encode(span, allowances[0]));
        let groups = groups::choose(&blocks, design.steps.len());
        let mut retries = 0..RETRIES;
        loop {
            let bytes = self.file(&design, &groups, &blocks)?;
            let errors = self.measure(&bytes)?;
            let worst = errors.iter().copied().fold(WorstError::default(), WorstError::or_worse);
            let is_hopeless =
                |(block, error): (&Block, &WorstError)| block.gain <= FINE_GAIN && error.metres > self.bound;
            if worst.metres <= self.bound || blocks.iter().zip(&errors).any(is_hopeless) || retries.next().is_none() {
                let is_cramped = 2 * blocks.iter().filter(|block| block.gain < CRAMPED_GAIN).count() > blocks.len();
                return Ok(Attempt { bytes, worst, is_cramped });
            }
            let all = blocks.iter_mut().zip(&mut allowances).zip(&self.spans).zip(errors);
            let over: Vec<_> = all.filter(|(_, error)| error.metres > self.bound).collect();
            over.into_iter().par_for_each(|(((block, allowance), span), error)| {
                *allowance *= (0.98 * (self.bound / error.metres) * (1.1 - 0.1 * retries.start as f64)).max(0.5);
                *block = encode(span, *allowance);
            });
        }
    }

    fn file(&self, design: &Design, groups: &[u16], blocks: &[Block]) -> Result<Vec<u8>> {
        let (subject, &Signals { name, loops, ref events, ref curves }) = (self.subject, self.signals);
        let (timeline, tracks, block_frames) = (&subject.frames.timeline, design.tracks(groups), self.spans[0].len());
        ClipData { name, timeline, loops, tracks, block_frames, blocks, events, curves }
            .into_bytes(subject.rig)
            .map_err(unpackable)
    }

    /// The worst error in each block, as a game would load and sample the file.
    fn measure(&self, file: &[u8]) -> Result<Vec<WorstError>> {
        let Subject { rig, frames, parents, points, strictness, morph_reaches, links, .. } = self.subject;
        let clip = sinew_formats::Clip::parse(file, rig).map_err(unpackable)?;
        let in_block = |span: &Range<usize>| {
            let (mut pose, mut comparer, mut worst) =
                (Pose::new(rig), Comparer::new(parents, points, strictness), WorstError::default());
            for frame in span.clone() {
                clip.sample(clip.timeline().seconds_of(frame), &mut pose);
                let (wanted, found) = (|joint: usize| frames.joints[joint].at(frame), pose.joint_to_parent());
                worst = worst.or_worse(match self.subject.is_layered {
                    true => compare_in_any_pose(links, strictness, frame, wanted, found),
                    false => comparer.compare(frame, wanted, found),
                });
                for (slot, weight) in pose.morph_weights().iter().enumerate() {
                    let metres = f64::from(weight - frames.morphs[slot].at(frame)).abs() * morph_reaches[slot];
                    worst = worst.or_worse(WorstError { metres, part: parents.len() + slot, frame });
                }
            }
            worst
        };
        Ok(self.spans.iter().par_map(in_block))
    }
}
