//! What a clip holds besides poses: events, curves and the loop flag.

use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned};
use sinew_core::help;
use sinew_core::model::{Clip, fits_pattern};
use sinew_formats::clip::{Curve, Event, Timeline};
use sinew_rig::measure::footsteps;

use super::frames::Frames;
use crate::layout::RigLayout;
use crate::options::any_matches;
use crate::{PackOptions, format_error};

/// A joint that jumps by less than this as a loop restarts is not noticed.
const SEAMLESS_DEGREES: f32 = 1.0;
/// In frames. An event may be this far after the clip's end, since users type rounded times.
const EVENT_TOLERANCE_FRAMES: f64 = 0.01;

pub(super) struct Metadata<'a> {
    pub(super) name: &'a str,
    pub(super) loops: bool,
    pub(super) events: Vec<Event<'a>>,
    pub(super) curves: Vec<Curve<'a>>,
}

impl<'a> Metadata<'a> {
    pub(super) fn of(
        layout: &RigLayout,
        name: &'a str,
        clip: &'a Clip,
        frames: &Frames,
        options: &'a PackOptions,
    ) -> Result<Warned<Self>> {
        let (timeline, loops) = (&frames.timeline, any_matches(&options.loops, name));
        let mut warnings: Vec<_> = loops.then(|| loop_seam_warning(layout, frames)).flatten().into_iter().collect();
        let own = clip.events.iter().map(|it| Event { name: &it.name, seconds: f64::from(it.time) - timeline.start() });
        let mut events: Vec<_> = own.collect();
        for added in options.events.iter().filter(|event| fits_pattern(&event.clip, name)) {
            let seconds = added.seconds_in(clip);
            if seconds > clip.duration + EVENT_TOLERANCE_FRAMES / clip.frame_rate {
                return Err(Error::new(
                    "invalid-option",
                    format!("the event `{}` is after the clip's end", added.name),
                )
                .about(&added.name)
                .help(format!("the clip lasts {:.3} seconds; frames take an `f`, as in `12f`", clip.duration)));
            }
            events.push(Event { name: &added.name, seconds });
        }
        if any_matches(&options.footsteps, name) {
            match footsteps::find(layout.scene, clip, loops) {
                Some(steps) => events.extend(steps.into_iter().map(|(name, seconds)| Event { name, seconds })),
                None => warnings.push(
                    Diagnostic::new("no-feet", "the rig has no pair of humanoid legs, so no footsteps are added")
                        .help(help!["give their times with ", Setting::EVENT]),
                ),
            }
        }
        events.iter_mut().for_each(|event| event.seconds = event.seconds.clamp(0.0, timeline.duration()));
        events.sort_by(|a, b| a.seconds.total_cmp(&b.seconds).then(a.name.cmp(b.name)));
        events.dedup();
        Ok(Warned { value: Self { name, loops, events, curves: curves(clip, timeline)? }, warnings })
    }
}

fn curves<'a>(clip: &'a Clip, timeline: &Timeline) -> Result<Vec<Curve<'a>>> {
    let since_start = |&time: &f32| (f64::from(time) - timeline.start()) as f32;
    let curves = clip
        .curves
        .iter()
        .map(|it| Curve::new(&it.name, it.times.iter().map(since_start).zip(it.values.iter().copied())));
    curves.collect::<Result<_, _>>().map_err(format_error)
}

/// Warns if the last frame does not repeat the first. Joints with no rotating ancestor may differ, as root motion.
fn loop_seam_warning(layout: &RigLayout, frames: &Frames) -> Option<Diagnostic> {
    let (joints, last) = (layout.rig.joints(), frames.timeline.frame_count() - 1);
    let mut has_rotating_ancestor = vec![false; joints.len()];
    let mut jumps = Vec::new();
    for (joint, own) in joints.iter().enumerate() {
        let rotates = |parent: usize| frames.joints[parent].rotation.values.len() > 1 || has_rotating_ancestor[parent];
        has_rotating_ancestor[joint] = own.parent.is_some_and(rotates);
        let rotation = &frames.joints[joint].rotation;
        jumps.extend(
            has_rotating_ancestor[joint].then(|| (rotation.at(0).angle_between(rotation.at(last)).to_degrees(), joint)),
        );
    }
    let (degrees, joint) = jumps.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let message = format!("`{}` jumps by {degrees:.1} degrees as the loop restarts", joints[joint].name);
    let help = "make the last frame repeat the first, or trim the clip to where it does";
    (degrees > SEAMLESS_DEGREES).then(|| Diagnostic::new("loop-seam", message).help(help))
}
