//! Compresses one clip, and proves the result with the runtime's own sampler.

mod block;
mod curves;
mod design;
mod frames;
mod groups;
mod lanes;
mod timing;

use std::ops::Range;

use block::{BlockModel, FINE_GAIN};
use design::{Design, Subject};
use frames::Frames;
use rayon::prelude::*;
use sinew_formats::Pose;
use sinew_formats::clip::encoding::{BLOCK_FRAMES, Block, ClipData};
use sinew_formats::clip::{Curve, Event};

use super::layout::Layout;
use super::{ClipReport, DEFAULT_SHELL, PackOptions, unpackable};
use crate::Length;
use crate::diagnostic::{Diagnostic, Result, Warned, listed};
use crate::measure::{Comparer, WorstError};
use crate::model::{Clip, Property};

/// The part of the bound that is given to rounding at first. The rest covers what the linear model misses.
const FIRST_ALLOWANCE: f64 = 0.995;
/// How often a block that misses the bound is rounded again, more finely.
const RETRIES: usize = 4;
/// Blocks usually pass with a gain code near 190. Far below that, the constants' errors are crowding them.
const CRAMPED_GAIN: u8 = 150;

pub(super) fn pack(
    layout: &Layout,
    name: &str,
    clip: &Clip,
    options: &PackOptions,
) -> Result<Warned<(Vec<u8>, ClipReport)>> {
    let bounds = if options.shell.is_some() { Vec::new() } else { layout.joint_bounds() };
    let shell = options.shell.unwrap_or(DEFAULT_SHELL).metres();
    let (joints, slots) = (layout.rig.joints(), layout.rig.morph_slots());
    let Warned { value: timeline, warnings } = timing::choose(clip, joints.len() + slots.len(), options.subframes)?;
    let subject = Subject::new(&layout.rig, Frames::of(layout, clip, timeline), shell, &bounds, layout.morph_reaches());
    let encoder = Encoder::new(&subject, name, clip, options.error.metres())?;

    let Attempt { bytes, worst, .. } = encoder.best_attempt()?;

    let frames = subject.frames.timeline.frame_count();
    let report = ClipReport {
        name: name.to_owned(),
        frames,
        raw_bytes: frames as u64 * (40 * joints.len() + 4 * slots.len()) as u64,
        error: worst.metres,
        worst_joint: joints
            .get(worst.part)
            .map_or_else(|| &slots[worst.part - joints.len()].name, |it| &it.name)
            .clone(),
        worst_frame: worst.frame,
        within_bound: worst.metres <= encoder.bound,
        ..ClipReport::default()
    };
    let warnings = warnings.into_iter().chain(missed_bound(&report, options)).chain(lost_tracks(layout, clip));
    let warnings = warnings.map(|warning| warning.at(format!("clip `{name}`"))).collect();
    Ok(Warned { value: (bytes, report), warnings })
}

fn missed_bound(report: &ClipReport, options: &PackOptions) -> Option<Diagnostic> {
    let (error, joint, frame) = (Length::from_metres(report.error), &report.worst_joint, report.worst_frame);
    let message = format!(
        "`{joint}` is {error} out on frame {frame}: the bound of {} is finer than single precision can hold there",
        options.error
    );
    let help = "raise `--error`, keep the motion nearer the origin, or use `--scale` if the file's unit is wrong";
    (!report.within_bound).then(|| Diagnostic::new("error-bound-missed", message).help(help))
}

fn lost_tracks(layout: &Layout, clip: &Clip) -> Option<Diagnostic> {
    let lacks_slot = |node| layout.meshes.iter().any(|placed| placed.node == node && placed.slots.contains(&None));
    let lost = clip.tracks.iter().filter(|track| match track.property {
        Property::MorphWeights => lacks_slot(track.node),
        _ => layout.joints[track.node].is_none(),
    });
    let mut names: Vec<_> = lost.map(|track| &layout.scene.nodes[track.node].name).collect();
    names.dedup();
    let message =
        format!("the rig has no joint or morph slot for these, so their motion is left out: {}", listed(&names));
    (!names.is_empty())
        .then(|| Diagnostic::new("unpacked-track", message).help("pack without `--rig` to make a rig that has them"))
}

struct Attempt {
    bytes: Vec<u8>,
    worst: WorstError,
    is_cramped: bool,
}

struct Encoder<'a> {
    subject: &'a Subject<'a>,
    name: &'a str,
    events: Vec<Event<'a>>,
    curves: Vec<Curve<'a>>,
    bound: f64,
    /// The frames of each block.
    spans: Vec<Range<usize>>,
}

impl<'a> Encoder<'a> {
    fn new(subject: &'a Subject, name: &'a str, clip: &'a Clip, bound: f64) -> Result<Self> {
        let timeline = &subject.frames.timeline;
        let since_start = |time: f32| f64::from(time) - timeline.start();
        let event = |it: &'a crate::model::Event| Event {
            name: &it.name,
            seconds: since_start(it.time).clamp(0.0, timeline.duration()),
        };
        let mut events: Vec<_> = clip.events.iter().map(event).collect();
        events.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let curves = clip.curves.iter().map(|curve| {
            Curve::new(
                &curve.name,
                curve.times.iter().map(|&time| since_start(time) as f32).zip(curve.values.iter().copied()),
            )
        });
        let frames = timeline.frame_count();
        let length = frames.div_ceil(frames.div_ceil(BLOCK_FRAMES));
        let spans = (0..frames).step_by(length).map(|first| first..frames.min(first + length)).collect();
        Ok(Self { subject, name, events, curves: curves.collect::<Result<_, _>>().map_err(unpackable)?, bound, spans })
    }

    /// Constants that are each close enough can add up along a chain. Then more of them must become channels.
    fn best_attempt(&self) -> Result<Attempt> {
        let cost = |attempt: &Attempt| (attempt.worst.metres.max(self.bound), attempt.bytes.len());
        let mut best = self.attempt(0.3)?;
        for negligible in [0.06, 0.003] {
            if best.worst.metres > self.bound || best.is_cramped {
                let finer = self.attempt(negligible)?;
                best = if cost(&finer) < cost(&best) { finer } else { best };
            }
        }
        Ok(best)
    }

    /// Packs the clip without the channels that move a point by less than this part of the bound.
    fn attempt(&self, negligible: f64) -> Result<Attempt> {
        let design = Design::new(self.subject, self.bound, negligible * self.bound);
        let encode = |span: &Range<usize>, allowance: f64| {
            BlockModel::new(self.subject, &design, span.clone()).encode(allowance as f32)
        };
        let mut allowances = vec![FIRST_ALLOWANCE * self.bound; self.spans.len()];
        let mut blocks: Vec<_> = self.spans.par_iter().map(|span| encode(span, allowances[0])).collect();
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
            let all = blocks.par_iter_mut().zip(&mut allowances).zip(&self.spans).zip(errors);
            all.filter(|(_, error)| error.metres > self.bound).for_each(|(((block, allowance), span), error)| {
                *allowance *= (0.98 * (self.bound / error.metres) * (1.1 - 0.1 * retries.start as f64)).max(0.5);
                *block = encode(span, *allowance);
            });
        }
    }

    fn file(&self, design: &Design, groups: &[u16], blocks: &[Block]) -> Result<Vec<u8>> {
        let Self { subject, name, events, curves, .. } = self;
        let (timeline, tracks, block_frames) = (&subject.frames.timeline, design.tracks(groups), self.spans[0].len());
        ClipData { name, timeline, tracks, block_frames, blocks, events, curves }
            .into_bytes(subject.rig)
            .map_err(unpackable)
    }

    /// The worst error in each block, as a game would load and sample the file.
    fn measure(&self, file: &[u8]) -> Result<Vec<WorstError>> {
        let Subject { rig, frames, parents, points, morph_reaches, .. } = self.subject;
        let clip = sinew_formats::Clip::parse(file, rig).map_err(unpackable)?;
        let in_block = |span: &Range<usize>| {
            let (mut pose, mut comparer, mut worst) =
                (Pose::new(rig), Comparer::new(parents, points), WorstError::default());
            for frame in span.clone() {
                clip.sample(clip.timeline().seconds_of(frame), &mut pose);
                worst = worst.or_worse(comparer.compare(
                    frame,
                    |joint| frames.joints[joint].at(frame),
                    pose.joint_to_parent(),
                ));
                for (slot, weight) in pose.morph_weights().iter().enumerate() {
                    let metres = f64::from(weight - frames.morphs[slot].at(frame)).abs() * morph_reaches[slot];
                    worst = worst.or_worse(WorstError { metres, part: parents.len() + slot, frame });
                }
            }
            worst
        };
        Ok(self.spans.par_iter().map(in_block).collect())
    }
}
