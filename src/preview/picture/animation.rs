//! An animated GIF: the shots side by side, and the clips one after another.

use std::num::NonZeroUsize;

use gif::{DisposalMethod, Encoder, Frame, Repeat};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting};
use sinew_core::help;
use sinew_core::parallel::Parallel;

use super::canvas::Canvas;
use super::palette::Palette;
use super::shot::{Filming, Sequence};
use super::studio::{Studio, decode_textures};
use crate::show::{Act, Show};
use crate::{PreviewReport, View};

const USUAL_RATE: f64 = 25.0;
/// Browsers slow down any frame that is shorter than two hundredths of a second.
const FASTEST_RATE: f64 = 50.0;
const TURNTABLE_SECONDS: f64 = 4.0;
const MOST_FRAMES: usize = 5000;
const MOST_COLUMNS: usize = 4;
/// The frames that the palette is chosen from, and that are in memory at once.
const BATCH: usize = 12;
/// The index that lets the frame before show through.
const UNCHANGED: u8 = 255;

/// One frame of the file.
struct Beat {
    sequence: usize,
    moment: usize,
    hundredths: u16,
}

pub(crate) fn gif(show: &Show, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<u8>, PreviewReport)> {
    let (mut sequences, mut beats) = (Vec::new(), Vec::new());
    for act in &show.acts {
        let (sequence, spacing) = film(show, act, MOST_FRAMES - beats.len())?;
        // Each frame ends at the hundredth nearest to its true time, so rounding never adds up.
        let end_of = |frames: usize| (frames as f64 * spacing * 100.0).round();
        let hundredths = |moment: usize| ((end_of(moment + 1) - end_of(moment)) as u16).max(2);
        let beat = |moment| Beat { sequence: sequences.len(), moment, hundredths: hundredths(moment) };
        beats.extend((0..sequence.times.len()).map(beat));
        sequences.push(sequence);
    }
    let (frame_size, shots) = (Sequence::frame_size(show, &sequences), sequences[0].shots.len());
    let columns = shots.min(MOST_COLUMNS);
    let size = Canvas::table_size(frame_size, columns, shots.div_ceil(columns))?;

    let textures = decode_textures(show, warnings);
    let studio = Studio::new(show, &textures);
    let draw = |beat: &Beat| {
        let (sequence, mut canvas) = (&sequences[beat.sequence], Canvas::new(size));
        for (place, shot) in sequence.shots.iter().enumerate() {
            canvas.paste(
                &sequence.frame(&studio, shot, beat.moment, frame_size, true),
                place % columns,
                place / columns,
            );
        }
        canvas
    };
    let palette = Palette::of(&beats.iter().step_by(beats.len().div_ceil(BATCH)).par_map(draw));

    let failed = |cause| Error::new("cannot-write", format!("cannot encode the GIF: {cause}"));
    let mut colors = palette.colors.concat();
    colors.resize(3 * 256, 0);
    let mut encoder = Encoder::new(Vec::new(), size.x as u16, size.y as u16, &colors).map_err(failed)?;
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    let mut before = Vec::new();
    for batch in beats.chunks(BATCH) {
        let pictures: Vec<_> = batch.iter().par_map(|beat| palette.indices(&draw(beat)));
        for (beat, indices) in batch.iter().zip(pictures) {
            let change =
                |(place, &index): (usize, &u8)| if before.get(place) == Some(&index) { UNCHANGED } else { index };
            let frame = Frame {
                delay: beat.hundredths,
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
    let report = PreviewReport { frames: beats.len(), size: Some(size.into()), ..PreviewReport::default() };
    Ok((encoder.into_inner().map_err(failed)?, report))
}

/// A clip's sequence, and the seconds between its frames. What does not move is turned round instead.
fn film<'a>(show: &Show, act: &'a Act, most_frames: usize) -> Result<(Sequence<'a>, f64)> {
    let (options, surveys) = (show.options, show.surveys(act));
    let (from, to) = act.range(options)?;
    let (filming, seconds) =
        if to > from { (Filming::Loop, to - from) } else { (Filming::Turntable, TURNTABLE_SECONDS) };
    let gaps = options.frames.map_or((seconds * USUAL_RATE).round() as usize, NonZeroUsize::get);
    let gaps = gaps.min((seconds * FASTEST_RATE) as usize).max(1);
    // A cycle's last pose is its first, and showing both would be a stutter. Any other clip shows its last too.
    let is_cycle = options.trim.is_none() && surveys.last().is_some_and(|survey| survey.is_cycle);
    let shows_end = filming == Filming::Loop && !is_cycle;
    let count = if shows_end && options.frames.is_none() { gaps.saturating_add(1) } else { gaps };
    if count > most_frames {
        return Err(Error::new("picture-too-large", format!("the GIF would have over {MOST_FRAMES} frames"))
            .help(help!["draw a part with ", Setting::TRIM, ", or fewer ", Setting::FRAMES]));
    }
    let gaps = (count - usize::from(shows_end)).max(1) as f64;
    let times = (0..count).map(|frame| from + (to - from) * frame as f64 / gaps).collect();
    let views = if options.views.is_empty() { &[View::THREE_QUARTER] } else { &options.views[..] };
    Ok((Sequence::new(show, act, &surveys, times, views, filming), seconds / gaps))
}
