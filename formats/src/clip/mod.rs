//! `.clip` files: one compressed animation. `clip.md` specifies them.

mod basis;
mod bits;
mod blocks;
pub mod encoding;
mod kernel;
mod plan;
mod signals;
mod timeline;
mod tracks;

use std::sync::Arc;

use blocks::Blocks;
pub use kernel::Kernel;
use plan::Plan;
pub use signals::{Curve, Event};
pub use timeline::Timeline;

use crate::container::{Sections, Tag};
use crate::error::{Result, require};
use crate::rig::Rest;
use crate::{FileKind, Pose, Rig};

const KEYS: Tag = *b"KEYS";
const HEAD: Tag = *b"HEAD";
const TIMES: Tag = *b"TIME";
const EVENTS: Tag = *b"evnt";
const CURVES: Tag = *b"curv";

/// The most groups of eight channels that a clip for this rig can need.
pub(crate) fn most_groups(rig: &Rig) -> usize {
    (10 * rig.joints().len() + rig.morph_slots().len()).div_ceil(8).min(encoding::MOST_CHANNELS / 8)
}

/// What a clip can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Target {
    Rotation { joint: usize },
    Translation { joint: usize },
    Scale { joint: usize },
    MorphWeight { slot: usize },
}

/// How a target changes over a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Motion {
    /// It has one value, which is not the rest pose's.
    Constant,
    /// It holds each frame's value until the next frame.
    Stepped,
    /// It is interpolated between frames.
    Linear,
}

/// One animation, ready to sample. It borrows the file's bytes.
///
/// Times are seconds since the clip's first frame.
#[derive(Clone, Debug)]
pub struct Clip<'a> {
    name: &'a str,
    timeline: Timeline,
    blocks: Blocks<'a>,
    plan: Plan,
    rest: Arc<Rest>,
    events: Vec<Event<'a>>,
    curves: Vec<Curve<'a>>,
}

impl<'a> Clip<'a> {
    /// Loads a `.clip` file that was packed for `rig`.
    pub fn parse(bytes: &'a [u8], rig: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Clip, &[KEYS, HEAD, TIMES, EVENTS, CURVES])?;
        let mut head = sections.reader(HEAD)?;
        rig.id().check(&mut head)?;
        let name = head.text()?;
        let timeline = Timeline::read(&mut head, sections.list(TIMES, |reader| reader.f32())?)?;
        let (block_frames, groups) = (usize::from(head.u8()?), head.count()?);
        require(groups <= most_groups(rig), "there are more channels than the rig can use")?;
        let plan = Plan::new(&tracks::read(head.remaining(), rig, groups)?, &rig.rest, groups)?;
        let blocks = Blocks::parse(sections.find(KEYS)?, timeline.frame_count(), block_frames, groups)?;
        let events = sections.list(EVENTS, Event::read)?;
        require(events.is_sorted_by_key(|event| event.seconds), "events are out of order")?;
        let curves = sections.list(CURVES, Curve::read)?;
        Ok(Self { name, timeline, blocks, plan, rest: Arc::clone(&rig.rest), events, curves })
    }

    /// The name in the source file.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// In seconds; 0 for a single pose.
    pub fn duration(&self) -> f64 {
        self.timeline.duration()
    }

    /// When the frames are.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Overwrites all of `pose` with the clip's state at a time. The end frames hold beyond the ends.
    ///
    /// # Panics
    /// If the pose was made for a rig of another size.
    pub fn sample(&self, seconds: f64, pose: &mut Pose) {
        self.sample_with(Kernel::Fastest, seconds, pose);
    }

    /// [`sample`](Self::sample) on a chosen code path. Every path gives the same bits.
    pub fn sample_with(&self, kernel: Kernel, seconds: f64, pose: &mut Pose) {
        let (frame, fraction) = self.timeline.locate(seconds);
        kernel.run(self, frame, fraction, pose);
    }

    /// Everything that the clip does not leave at rest, in order, for building masks and for tools.
    pub fn targets(&self) -> Vec<(Target, Motion)> {
        self.plan.targets()
    }

    /// The named moments, in order of time.
    pub fn events(&self) -> &[Event<'a>] {
        &self.events
    }

    /// The events from `from` up to but not including `to`, on a clock that plays the clip in a loop.
    ///
    /// Consecutive spans give each event once per loop. One on the last frame fires as the next loop starts.
    pub fn events_between(&self, from: f64, to: f64) -> impl Iterator<Item = &Event<'a>> {
        signals::between(&self.events, self.duration(), from, to)
    }

    /// The named numbers.
    pub fn curves(&self) -> &[Curve<'a>] {
        &self.curves
    }
}
