//! An animated GIF: the viewports side by side, and the clips one after another.

use std::num::NonZeroUsize;

use gif::{DisposalMethod, Encoder, Frame, Repeat};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting};
use sinew_core::help;
use sinew_core::parallel::Parallel;

use super::batches::{BatchBuilder, decode_textures};
use super::canvas::Canvas;
use super::palette::Palette;
use super::viewport::{CameraMode, ClipFrames};
use crate::plan::{Plan, Playback};
use crate::{PreviewReport, View};

/// Frames per second. A GIF counts in hundredths of a second, and this divides them evenly.
const DEFAULT_FRAME_RATE: f64 = 25.0;
/// Browsers slow down any frame that is shorter than two hundredths of a second.
const MAX_FRAME_RATE: f64 = 50.0;
/// One revolution, slow enough to look a model over.
const TURNTABLE_SECONDS: f64 = 4.0;
/// Over three minutes at the default rate. It stops a mistake from rendering for hours.
const MAX_FRAMES: usize = 5000;
/// Viewports in a row, which at the default size about fill a screen.
const MAX_COLUMNS: usize = 4;
/// How many frames the palette is chosen from, and how many are in memory at once.
const FRAMES_PER_BATCH: usize = 12;
/// The transparent index, which lets the frame before show through.
const UNCHANGED: u8 = 255;

/// One frame of the file.
struct GifFrame {
    sequence: usize,
    time_index: usize,
    centiseconds: u16,
}

pub(crate) fn gif(plan: &Plan, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<u8>, PreviewReport)> {
    let (mut sequences, mut gif_frames) = (Vec::new(), Vec::new());
    for playback in &plan.playbacks {
        let (sequence, spacing) = plan_frames(plan, playback, MAX_FRAMES - gif_frames.len())?;
        // Each frame ends at the hundredth nearest to its true time, so rounding never adds up.
        let end_of = |frames: usize| (frames as f64 * spacing * 100.0).round();
        let centiseconds = |time_index: usize| ((end_of(time_index + 1) - end_of(time_index)) as u16).max(2);
        let gif_frame =
            |time_index| GifFrame { sequence: sequences.len(), time_index, centiseconds: centiseconds(time_index) };
        gif_frames.extend((0..sequence.times.len()).map(gif_frame));
        sequences.push(sequence);
    }
    let (frame_size, viewports) = (ClipFrames::frame_size(plan, &sequences), sequences[0].viewports.len());
    let columns = viewports.min(MAX_COLUMNS);
    let size = Canvas::table_size(frame_size, columns, viewports.div_ceil(columns))?;

    let textures = decode_textures(plan, warnings);
    let builder = BatchBuilder::new(plan, &textures);
    let draw = |gif_frame: &GifFrame| {
        let (sequence, mut canvas) = (&sequences[gif_frame.sequence], Canvas::new(size));
        for (at, viewport) in sequence.viewports.iter().enumerate() {
            canvas.paste(
                &sequence.frame(&builder, viewport, gif_frame.time_index, frame_size, true),
                at % columns,
                at / columns,
            );
        }
        canvas
    };
    let palette = Palette::of(&gif_frames.iter().step_by(gif_frames.len().div_ceil(FRAMES_PER_BATCH)).par_map(draw));

    let failed = |cause| Error::new("cannot-write", format!("cannot encode the GIF: {cause}"));
    let mut colors = palette.colors.concat();
    colors.resize(3 * 256, 0);
    let mut encoder = Encoder::new(Vec::new(), size.x as u16, size.y as u16, &colors).map_err(failed)?;
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    let mut before = Vec::new();
    for batch in gif_frames.chunks(FRAMES_PER_BATCH) {
        let images: Vec<_> = batch.iter().par_map(|gif_frame| palette.indices(&draw(gif_frame)));
        for (gif_frame, indices) in batch.iter().zip(images) {
            let change = |(at, &index): (usize, &u8)| if before.get(at) == Some(&index) { UNCHANGED } else { index };
            let frame = Frame {
                delay: gif_frame.centiseconds,
                dispose: DisposalMethod::Keep,
                transparent: Some(UNCHANGED),
                width: size.x as u16,
                height: size.y as u16,
                buffer: indices.iter().enumerate().map(change).collect(),
                ..Frame::default()
            };
            encoder.write_frame(&frame).map_err(failed)?;
            before = indices;
        }
    }
    let report = PreviewReport { frames: gif_frames.len(), size: Some(size.into()), ..PreviewReport::default() };
    Ok((encoder.into_inner().map_err(failed)?, report))
}

/// A clip's frames, and the seconds between them. What does not move gets a turntable instead.
fn plan_frames<'a>(plan: &Plan, playback: &'a Playback, max_frames: usize) -> Result<(ClipFrames<'a>, f64)> {
    let (options, group_metrics) = (plan.options, plan.group_metrics(playback));
    let (from, to) = playback.range(options)?;
    let (mode, seconds) =
        if to > from { (CameraMode::Loop, to - from) } else { (CameraMode::Turntable, TURNTABLE_SECONDS) };
    let intervals = options.frames.map_or((seconds * DEFAULT_FRAME_RATE).round() as usize, NonZeroUsize::get);
    let intervals = intervals.min((seconds * MAX_FRAME_RATE) as usize).max(1);
    // A cycle's last pose is its first, and showing both would be a stutter. Any other clip shows its last too.
    let is_cycle = options.trim.is_none() && group_metrics.last().is_some_and(|metrics| metrics.is_cycle);
    let shows_end = mode == CameraMode::Loop && !is_cycle;
    let count = if shows_end && options.frames.is_none() { intervals.saturating_add(1) } else { intervals };
    if count > max_frames {
        return Err(Error::new("picture-too-large", format!("the GIF would have over {MAX_FRAMES} frames"))
            .help(help!["draw a part with ", Setting::TRIM, ", or fewer ", Setting::FRAMES]));
    }
    let intervals = (count - usize::from(shows_end)).max(1) as f64;
    let times = (0..count).map(|frame| from + (to - from) * frame as f64 / intervals).collect();
    let views = if options.views.is_empty() { &[View::THREE_QUARTER] } else { &options.views[..] };
    Ok((ClipFrames::new(plan, playback, &group_metrics, times, views, mode), seconds / intervals))
}
