//! `.clip` files: one compressed animation. `clip.md` specifies them.

mod basis;
mod bits;
mod blocks;
#[doc(hidden)]
pub mod encoding;
mod kernel;
mod metadata;
mod plan;
mod tables;
mod timeline;
mod tracks;

use std::sync::Arc;

use blocks::Blocks;
#[doc(hidden)]
pub use kernel::Kernel;
pub use metadata::{Curve, Event};
use plan::Plan;
use tables::Tables;
pub use timeline::Timeline;

use crate::container::{Sections, Tag};
use crate::error::{Result, require};
use crate::rig::Rest;
use crate::{FileKind, Pose, Rig, Subset, Transform};

const KEYS: Tag = *b"KEYS";
const HEAD: Tag = *b"HEAD";
const TIMES: Tag = *b"TIME";
const LOOP: Tag = *b"loop";
const EVENTS: Tag = *b"evnt";
const CURVES: Tag = *b"curv";

/// The most groups of eight channels that a clip for this rig can need.
pub(crate) fn max_groups(rig: &Rig) -> usize {
    (10 * rig.joints().len() + rig.morph_slots().len()).div_ceil(8).min(encoding::MAX_CHANNELS / 8)
}

/// What a clip can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Target {
    Rotation { joint: usize },
    Translation { joint: usize },
    Scale { joint: usize },
    MorphWeight { slot: usize },
}

/// How a target changes over a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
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
/// Times are seconds on a clock that is 0 at the first frame. Beyond its ends a clip repeats if it
/// [loops](Self::loops), and otherwise holds.
#[derive(Clone, Debug)]
pub struct Clip<'a> {
    name: &'a str,
    timeline: Timeline,
    loops: bool,
    blocks: Blocks<'a>,
    tables: Tables,
    rest: Arc<Rest>,
    signals: Option<Box<(Vec<Event<'a>>, Vec<Curve<'a>>)>>,
}

impl<'a> Clip<'a> {
    /// Loads a `.clip` file that was packed for `rig`.
    pub fn parse(bytes: &'a [u8], rig: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Clip, &[KEYS, HEAD, TIMES, LOOP, EVENTS, CURVES])?;
        let mut head = sections.reader(HEAD)?;
        rig.id().check(&mut head)?;
        let name = head.text()?;
        let timeline = Timeline::read(&mut head, sections.list(TIMES, |reader| reader.f32())?)?;
        let (block_frames, groups) = (head.u8()?, head.count()?);
        require(groups <= max_groups(rig), "there are more channels than the rig can use")?;
        let plan = Plan::new(&tracks::read(head.remaining(), rig, groups)?, rig, groups)?;
        let (blocks, starts) = Blocks::parse(sections.find(KEYS)?, timeline.frame_count(), block_frames, groups)?;
        let events = sections.list(EVENTS, Event::read)?;
        require(events.is_sorted_by_key(|event| event.seconds), "events are out of order")?;
        let curves = sections.list(CURVES, Curve::read)?;
        let loops = sections.find(LOOP).is_ok();
        let signals = (events.len() + curves.len() > 0).then(|| Box::new((events, curves)));
        let (tables, rest) = (Tables::new(plan, &starts), Arc::clone(&rig.rest));
        Ok(Self { name, timeline, loops, blocks, tables, rest, signals })
    }

    /// The name in the source file.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// In seconds; 0 for a single pose.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.timeline.duration()
    }

    /// When the frames are.
    #[inline]
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Whether it repeats.
    #[inline]
    pub fn loops(&self) -> bool {
        self.loops
    }

    /// Overrules what it was packed with.
    pub fn set_loops(&mut self, loops: bool) {
        self.loops = loops;
    }

    /// Where in the clip a clock's time falls, from 0 to the duration.
    #[inline]
    pub fn time_at(&self, clock: f64) -> f64 {
        self.cycle_and_time(clock).1
    }

    #[inline]
    pub(crate) fn cycle_and_time(&self, clock: f64) -> (i64, f64) {
        let duration = self.duration();
        match clock {
            _ if (0.0..=duration).contains(&clock) => (0, clock),
            _ if self.loops && duration > 0.0 && clock.is_finite() => {
                (clock.div_euclid(duration) as i64, clock.rem_euclid(duration))
            }
            _ => (0, if clock > duration { duration } else { 0.0 }),
        }
    }

    /// Overwrites all of `pose` with the clip's state at a time.
    ///
    /// # Panics
    /// If the pose was made for a rig of another size.
    #[inline]
    pub fn sample(&self, seconds: f64, pose: &mut Pose) {
        self.sample_with(Kernel::Fastest, seconds, pose);
    }

    /// [`sample`](Self::sample) on a chosen code path. Every path gives the same bits.
    #[doc(hidden)]
    pub fn sample_with(&self, kernel: Kernel, seconds: f64, pose: &mut Pose) {
        kernel.run(self, seconds, kernel::WholePose(pose));
    }

    /// [`sample`](Self::sample) for some joints, which is quicker. The others are put at rest.
    ///
    /// # Panics
    /// If the pose or the subset was made for a rig of another size.
    pub fn sample_subset(&self, seconds: f64, subset: &Subset, pose: &mut Pose) {
        Kernel::Fastest.run(self, seconds, kernel::SomeJoints(subset, pose));
    }

    /// Of its rig.
    #[inline]
    pub fn joint_count(&self) -> usize {
        self.rest.joint_to_parent.len()
    }

    /// One joint's local transform, exactly as [`sample`](Self::sample) gives it.
    ///
    /// # Panics
    /// If there is no such joint.
    #[inline]
    pub fn sample_joint(&self, seconds: f64, joint: usize) -> Transform {
        self.sample_joint_with(Kernel::Fastest, seconds, joint)
    }

    /// [`sample_joint`](Self::sample_joint) on a chosen code path.
    #[doc(hidden)]
    pub fn sample_joint_with(&self, kernel: Kernel, seconds: f64, joint: usize) -> Transform {
        kernel.run(self, seconds, kernel::OneJoint(joint))
    }

    /// The bytes that sampling needs beside those of the file.
    #[doc(hidden)]
    pub fn table_bytes(&self) -> usize {
        size_of::<Self>() + self.tables.bytes().len() + 2 * size_of_val(self.timeline.times())
    }

    /// Everything that the clip does not leave at rest, in order.
    #[doc(hidden)]
    pub fn targets(&self) -> Vec<(Target, Motion)> {
        self.tables.targets()
    }

    /// The events, in order of time.
    pub fn events(&self) -> &[Event<'a>] {
        self.signals.as_ref().map_or(&[], |signals| &signals.0)
    }

    /// The events from `from` up to but not including `to`, so that consecutive spans give each one once per loop.
    ///
    /// One on the last frame fires as the clock passes the end, so do not stop the clock there.
    pub fn events_between(&self, from: f64, to: f64) -> impl Iterator<Item = &Event<'a>> {
        metadata::between(self.events(), self.period(), from, to)
    }

    /// [`events_between`](Self::events_between) for a clock that may run backwards. It then meets the events from `to`
    /// up to `from`, last first.
    pub fn events_crossed(&self, from: f64, to: f64) -> impl Iterator<Item = &Event<'a>> {
        let [forwards, backwards] =
            [(from, to), (to, from)].map(|(from, to)| metadata::between(self.events(), self.period(), from, to));
        forwards.chain(backwards.rev())
    }

    fn period(&self) -> f64 {
        if self.loops { self.duration() } else { 0.0 }
    }

    /// The float curves. Sample them at [`time_at`](Self::time_at).
    pub fn curves(&self) -> &[Curve<'a>] {
        self.signals.as_ref().map_or(&[], |signals| &signals.1)
    }
}
