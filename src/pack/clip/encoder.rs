//! Searches for the smallest file that keeps the bound.

use std::ops::Range;

use sinew_core::diagnostic::Result;
use sinew_core::parallel::Parallel;
use sinew_formats::Pose;
use sinew_formats::clip::encoding::{BLOCK_FRAMES, Block, ClipData};
use sinew_rig::measure::worst_case::compare_in_any_pose;
use sinew_rig::measure::{PoseComparer, WorstError};

use super::block::{BlockModel, FINE_GAIN};
use super::groups;
use super::metadata::Metadata;
use super::plan::ChannelPlan;
use super::source::SourceClip;
use crate::format_error;

/// The fraction of the bound that quantisation gets at first. The rest covers what the linear model misses.
const INITIAL_BUDGET: f64 = 0.995;
/// How often a block that misses the bound is quantised again, more finely.
const RETRIES: usize = 4;
/// Blocks usually pass with a gain code near 190. Far below that, the constants' errors are using up the bound.
const STARVED_GAIN: u8 = 150;
/// As a fraction of the bound. At first, a channel that moves no point further than this becomes a constant.
const FIRST_NEGLIGIBLE: f64 = 0.3;
/// The later attempts, each stricter: that same fraction, and a factor on every step.
const FALLBACKS: [(f64, f64); 3] = [(0.06, 1.0), (0.003, 1.0), (3e-4, 0.05)];
/// A retry shrinks a block's budget by the factor that it missed by, and by this for safety.
const RETRY_MARGIN: f64 = 0.98;
/// Each retry after the first takes this much more off, so that a block which keeps missing converges.
const RETRY_TIGHTENING: f64 = 0.1;
/// One retry at most halves the budget, so that a single bad frame does not bloat the block.
const MIN_RETRY_FACTOR: f64 = 0.5;

pub(super) struct Attempt {
    pub(super) bytes: Vec<u8>,
    pub(super) worst: WorstError,
    is_starved: bool,
}

pub(super) struct Encoder<'a> {
    source: &'a SourceClip<'a>,
    metadata: &'a Metadata<'a>,
    bound: f64,
    /// The frames of each block.
    spans: Vec<Range<usize>>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(source: &'a SourceClip, metadata: &'a Metadata, bound: f64) -> Self {
        let frames = source.frames.timeline.frame_count();
        let length = frames.div_ceil(frames.div_ceil(BLOCK_FRAMES));
        let spans = (0..frames).step_by(length).map(|first| first..frames.min(first + length)).collect();
        Self { source, metadata, bound, spans }
    }

    /// Constants that are each close enough can add up along a chain. Then more of them must become channels.
    ///
    /// The last resort is far finer steps too, for errors that the linear model does not foresee.
    pub(super) fn best_attempt(&self) -> Result<Attempt> {
        let cost = |attempt: &Attempt| (attempt.worst.metres.max(self.bound), attempt.bytes.len());
        let mut best = self.attempt(FIRST_NEGLIGIBLE, 1.0)?;
        for (negligible, step) in FALLBACKS {
            if best.worst.metres > self.bound || (best.is_starved && step == 1.0) {
                let finer = self.attempt(negligible, step)?;
                best = if cost(&finer) < cost(&best) { finer } else { best };
            }
        }
        Ok(best)
    }

    /// Packs the clip without channels that move a point by less than `negligible`. Both arguments scale the bound.
    fn attempt(&self, negligible: f64, step: f64) -> Result<Attempt> {
        let plan = ChannelPlan::new(self.source, step * self.bound, negligible * self.bound);
        let encode =
            |span: &Range<usize>, budget: f64| BlockModel::new(self.source, &plan, span.clone()).encode(budget as f32);
        let mut budgets = vec![INITIAL_BUDGET * self.bound; self.spans.len()];
        let mut blocks: Vec<_> = self.spans.iter().par_map(|span| encode(span, budgets[0]));
        let groups = groups::choose(&blocks, plan.steps.len());
        let mut retries = 0..RETRIES;
        loop {
            let bytes = self.file(&plan, &groups, &blocks)?;
            let errors = self.measure(&bytes)?;
            let worst = errors.iter().copied().fold(WorstError::default(), WorstError::or_worse);
            let is_hopeless =
                |(block, error): (&Block, &WorstError)| block.gain <= FINE_GAIN && error.metres > self.bound;
            if worst.metres <= self.bound || blocks.iter().zip(&errors).any(is_hopeless) || retries.next().is_none() {
                let is_starved = 2 * blocks.iter().filter(|block| block.gain < STARVED_GAIN).count() > blocks.len();
                return Ok(Attempt { bytes, worst, is_starved });
            }
            let all = blocks.iter_mut().zip(&mut budgets).zip(&self.spans).zip(errors);
            let over: Vec<_> = all.filter(|(_, error)| error.metres > self.bound).collect();
            over.into_iter().par_for_each(|(((block, budget), span), error)| {
                let tightening = 1.0 + RETRY_TIGHTENING - RETRY_TIGHTENING * retries.start as f64;
                *budget *= (RETRY_MARGIN * (self.bound / error.metres) * tightening).max(MIN_RETRY_FACTOR);
                *block = encode(span, *budget);
            });
        }
    }

    fn file(&self, plan: &ChannelPlan, groups: &[u16], blocks: &[Block]) -> Result<Vec<u8>> {
        let (source, &Metadata { name, loops, ref events, ref curves }) = (self.source, self.metadata);
        let (timeline, tracks, block_frames) = (&source.frames.timeline, plan.tracks(groups), self.spans[0].len());
        ClipData { name, timeline, loops, tracks, block_frames, blocks, events, curves }
            .into_bytes(source.rig)
            .map_err(format_error)
    }

    /// The worst error in each block, as a game would load and sample the file.
    fn measure(&self, file: &[u8]) -> Result<Vec<WorstError>> {
        let SourceClip { rig, frames, parents, points, strictness, max_morph_deltas, extents, .. } = self.source;
        let clip = sinew_formats::Clip::parse(file, rig).map_err(format_error)?;
        let in_block = |span: &Range<usize>| {
            let (mut pose, mut comparer, mut worst) =
                (Pose::new(rig), PoseComparer::new(parents, points, strictness), WorstError::default());
            for frame in span.clone() {
                clip.sample(clip.timeline().seconds_of(frame), &mut pose);
                let (wanted, found) = (|joint: usize| frames.joints[joint].at(frame), pose.joint_to_parent());
                worst = worst.or_worse(match self.source.is_layered {
                    true => compare_in_any_pose(extents, strictness, frame, wanted, found),
                    false => comparer.compare(frame, wanted, found),
                });
                for (slot, weight) in pose.morph_weights().iter().enumerate() {
                    let metres = f64::from(weight - frames.morphs[slot].at(frame)).abs() * max_morph_deltas[slot];
                    worst = worst.or_worse(WorstError { metres, index: parents.len() + slot, frame });
                }
            }
            worst
        };
        Ok(self.spans.iter().par_map(in_block))
    }
}
