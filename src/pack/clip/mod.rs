//! Compresses one clip, and verifies the result with the runtime's own sampler.

mod block;
mod curves;
mod encoder;
mod frames;
mod groups;
mod lanes;
mod metadata;
mod plan;
mod source;
mod timing;

use encoder::{Attempt, Encoder};
use frames::Frames;
use metadata::Metadata;
use sinew_core::Length;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned, listed};
use sinew_core::help;
use sinew_core::model::{Clip, Property};
use source::SourceClip;

use super::layout::RigLayout;
use super::skin::is_in_a_skin;
use super::{ClipReport, PackOptions, PlotPoint, plot};

/// An uncompressed translation, rotation and scale.
const RAW_JOINT_BYTES: usize = 10 * size_of::<f32>();

pub(super) struct PackedClip {
    pub(super) bytes: Vec<u8>,
    pub(super) report: ClipReport,
    /// Empty unless a plot was asked for.
    pub(super) plot: Vec<PlotPoint>,
}

pub(super) fn pack(layout: &RigLayout, name: &str, clip: &Clip, options: &PackOptions) -> Result<Warned<PackedClip>> {
    let (joints, slots, mut warnings) = (layout.rig.joints(), layout.rig.morph_slots(), Vec::new());
    let timeline = timing::choose(clip, joints.len() + slots.len(), options.subframes)?.drain_into(&mut warnings);
    let source = SourceClip::new(layout, Frames::of(layout, clip, timeline), name, options)?;
    let metadata = Metadata::of(layout, name, clip, &source.frames, options)?.drain_into(&mut warnings);
    let encode = |bound| Encoder::new(&source, &metadata, bound).best_attempt();
    let bound = options.error.metres();
    let Attempt { bytes, worst, .. } = encode(bound)?;

    let frames = source.frames.timeline.frame_count();
    let strictness = source.strictness.get(worst.index).map_or(1.0, |&it| f64::from(it));
    let report = ClipReport {
        name: name.to_owned(),
        frames,
        events: metadata.events.len(),
        raw_bytes: frames as u64 * (RAW_JOINT_BYTES * joints.len() + size_of::<f32>() * slots.len()) as u64,
        error: worst.metres / strictness,
        worst_joint: joints
            .get(worst.index)
            .map_or_else(|| &slots[worst.index - joints.len()].name, |it| &it.name)
            .clone(),
        worst_frame: worst.frame,
        within_bound: worst.metres <= bound,
        ..ClipReport::default()
    };
    if !report.within_bound {
        warnings.push(missed_bound(&report, bound / strictness, source.is_at_precision_limit(worst))?);
    }
    warnings.extend(unpacked_tracks(layout, clip));

    let plot = plot::FACTORS.iter().filter(|_| options.plot).map(|factor| {
        let error_bound = bound * factor;
        encode(error_bound).map(|it| PlotPoint {
            error_bound,
            bytes: it.bytes.len(),
            within_bound: it.worst.metres <= error_bound,
        })
    });
    let warnings = warnings.into_iter().map(|warning| warning.at(format!("clip `{name}`"))).collect();
    Ok(Warned { value: PackedClip { bytes, report, plot: plot.collect::<Result<_>>()? }, warnings })
}

/// A warning if nothing in single precision could do better, and otherwise an error.
fn missed_bound(report: &ClipReport, bound: f64, is_at_precision_limit: bool) -> Result<Diagnostic> {
    let (error, bound) = (Length::from_metres(report.error), Length::from_metres(bound));
    let miss = format!("`{}` is {error} out on frame {}", report.worst_joint, report.worst_frame);
    if !is_at_precision_limit {
        return Err(Error::new(
            "error-bound-missed",
            format!("{miss}, and no quantisation was found that keeps {bound}"),
        )
        .help(help!["raise ", Setting::ERROR, ", or ", Setting::JOINT_ERROR, " for that joint"]));
    }
    let message = format!("{miss}: the bound of {bound} is finer than single precision can hold there");
    Ok(Diagnostic::new("beyond-single-precision", message).help(help![
        "raise ",
        Setting::ERROR,
        ", keep the motion nearer the origin, or use ",
        Setting::SCALE,
        " if the file's unit is wrong"
    ]))
}

fn unpacked_tracks(layout: &RigLayout, clip: &Clip) -> Option<Diagnostic> {
    let lacks_slot =
        |node| layout.meshes.iter().any(|instance| instance.node == node && instance.slots.contains(&None));
    let lost = clip.tracks.iter().filter(|track| match track.property {
        Property::MorphWeights => lacks_slot(track.node),
        _ => layout.joints[track.node].is_none(),
    });
    let lost = lost.filter(|track| !is_in_a_skin(layout, track));
    let mut names: Vec<_> = lost.map(|track| &layout.scene.nodes[track.node].name).collect();
    names.dedup();
    let message =
        format!("the rig has no joint or morph slot for these, so their motion is left out: {}", listed(&names));
    (!names.is_empty()).then(|| {
        Diagnostic::new("unpacked-track", message)
            .help("if that motion matters, pack for a rig that was made from a file in which they move")
    })
}
