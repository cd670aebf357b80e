//! A contact sheet: a row for each shot, and a column for each moment.

use std::num::NonZeroUsize;

use image::{DynamicImage, RgbImage};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::Image;
use sinew_core::parallel::Parallel;

use super::canvas::Canvas;
use super::shot::{Filming, Sequence};
use super::studio::{Studio, decode_textures};
use crate::show::{Act, Show};
use crate::{PreviewOptions, PreviewReport, View};

const USUAL_FRAMES: usize = 6;
const MOST_COLUMNS: usize = 8;

/// A frame's sequence, its shot there, and its moment.
type Cell = (usize, usize, usize);

pub(crate) fn sheet(show: &Show, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<u8>, PreviewReport)> {
    let is_still = matches!(&show.acts[..], [only] if only.is_pose());
    let usual_views = if is_still { View::turnaround() } else { vec![View::THREE_QUARTER] };
    let views = if show.options.views.is_empty() { &usual_views } else { &show.options.views };
    let sequence = |act| {
        let surveys = show.surveys(act);
        let times = times(act, surveys.last().is_some_and(|survey| survey.is_cycle), show.options)?;
        Ok(Sequence::new(show, act, &surveys, times, views, Filming::Stills))
    };
    let sequences: Vec<_> = show.acts.iter().par_map(sequence);
    let sequences = sequences.into_iter().collect::<Result<Vec<_>>>()?;
    let (rows, frame_size) = (rows(&sequences), Sequence::frame_size(show, &sequences));
    let size = Canvas::table_size(frame_size, rows.iter().map(Vec::len).max().unwrap_or(1), rows.len())?;

    let textures = decode_textures(show, warnings);
    let (studio, mut canvas) = (Studio::new(show, &textures), Canvas::new(size));
    for (row, cells) in rows.iter().enumerate() {
        let draw = |(column, &(sequence, shot, moment)): (usize, &Cell)| {
            let sequence = &sequences[sequence];
            sequence.frame(&studio, &sequence.shots[shot], moment, frame_size, column == 0 || moment == 0)
        };
        let frames: Vec<_> = cells.iter().enumerate().par_map(draw);
        frames.iter().enumerate().for_each(|(column, frame)| canvas.paste(frame, column, row));
    }
    let pixels = RgbImage::from_raw(size.x, size.y, canvas.pixels.into_flattened()).map(DynamicImage::from);
    let png = pixels.and_then(|pixels| Image::from_pixels("", &pixels));
    let png = png.ok_or_else(|| Error::new("cannot-write", "cannot encode the picture"))?;
    let frames = sequences.iter().map(|sequence| sequence.times.len()).sum();
    Ok((png.bytes.to_vec(), PreviewReport { frames, size: Some(size.into()), ..PreviewReport::default() }))
}

/// Evenly spaced ones fall on the clip's own frames. A cycle's last would repeat its first, and is left out.
fn times(act: &Act, is_cycle: bool, options: &PreviewOptions) -> Result<Vec<f64>> {
    if !options.at.is_empty() {
        return options.at.iter().map(|moment| act.require_time(moment.seconds(act.frame_rate))).collect();
    }
    let (from, to) = act.range(options)?;
    // Past this many, the sheet is too large at any size.
    let count = options.frames.map_or(USUAL_FRAMES, NonZeroUsize::get).min(MOST_COLUMNS << 11);
    let gaps = if is_cycle && options.trim.is_none() { count } else { (count - 1).max(1) };
    let on_frame = |seconds: f64| ((seconds * act.frame_rate).round() / act.frame_rate).clamp(from, to);
    let mut times: Vec<_> = (0..count).map(|step| on_frame(from + (to - from) * step as f64 / gaps as f64)).collect();
    times.dedup();
    Ok(times)
}

fn rows(sequences: &[Sequence]) -> Vec<Vec<Cell>> {
    // As few rows as will do, of even lengths.
    let row_length = |count: usize| count.div_ceil(count.div_ceil(MOST_COLUMNS));
    let shots = |index: usize| (0..sequences[index].shots.len()).map(move |shot| (index, shot));
    if sequences.iter().all(|sequence| sequence.times.len() == 1) {
        let cells: Vec<_> = (0..sequences.len()).flat_map(shots).map(|(index, shot)| (index, shot, 0)).collect();
        return cells.chunks(row_length(cells.len()).next_multiple_of(2)).map(<[_]>::to_vec).collect();
    }
    let mut rows = Vec::new();
    for (index, sequence) in sequences.iter().enumerate() {
        let moments: Vec<_> = (0..sequence.times.len()).collect();
        for run in moments.chunks(row_length(moments.len())) {
            rows.extend(shots(index).map(|(_, shot)| run.iter().map(|&moment| (index, shot, moment)).collect()));
        }
    }
    rows
}
