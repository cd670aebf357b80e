//! A contact sheet: a row for each viewport, and a column for each time.

use std::num::NonZeroUsize;

use image::{DynamicImage, RgbImage};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::Image;
use sinew_core::parallel::Parallel;

use super::batches::{BatchBuilder, decode_textures};
use super::canvas::Canvas;
use super::viewport::{CameraMode, ClipFrames};
use crate::plan::{Plan, Playback};
use crate::{PreviewOptions, PreviewReport, View};

/// Per clip: enough to show both steps of a walk.
const DEFAULT_FRAMES: usize = 6;
/// A longer row wraps, so that the sheet can be read on one screen's width.
const MAX_COLUMNS: usize = 8;

/// Indices of a frame's clip, its viewport and its time.
type Cell = (usize, usize, usize);

pub(crate) fn sheet(plan: &Plan, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<u8>, PreviewReport)> {
    let is_still = matches!(&plan.playbacks[..], [only] if only.is_pose());
    let default_views = if is_still { View::turnaround() } else { vec![View::THREE_QUARTER] };
    let views = if plan.options.views.is_empty() { &default_views } else { &plan.options.views };
    let sequence = |playback| {
        let group_metrics = plan.group_metrics(playback);
        let times = times(playback, group_metrics.last().is_some_and(|metrics| metrics.is_cycle), plan.options)?;
        Ok(ClipFrames::new(plan, playback, &group_metrics, times, views, CameraMode::Stills))
    };
    let sequences: Vec<_> = plan.playbacks.iter().par_map(sequence);
    let sequences = sequences.into_iter().collect::<Result<Vec<_>>>()?;
    let (rows, frame_size) = (rows(&sequences), ClipFrames::frame_size(plan, &sequences));
    let size = Canvas::table_size(frame_size, rows.iter().map(Vec::len).max().unwrap_or(1), rows.len())?;

    let textures = decode_textures(plan, warnings);
    let (builder, mut canvas) = (BatchBuilder::new(plan, &textures), Canvas::new(size));
    for (row, cells) in rows.iter().enumerate() {
        let draw = |(column, &(sequence, viewport, time_index)): (usize, &Cell)| {
            let sequence = &sequences[sequence];
            sequence.frame(
                &builder,
                &sequence.viewports[viewport],
                time_index,
                frame_size,
                column == 0 || time_index == 0,
            )
        };
        let frames: Vec<_> = cells.iter().enumerate().par_map(draw);
        frames.iter().enumerate().for_each(|(column, frame)| canvas.paste(frame, column, row));
    }
    let pixels = RgbImage::from_raw(size.x, size.y, canvas.pixels.into_flattened()).map(DynamicImage::from);
    let png = pixels.and_then(|pixels| Image::from_pixels("", &pixels));
    let png = png.ok_or_else(|| Error::new("cannot-write", "cannot encode the image"))?;
    let frames = sequences.iter().map(|sequence| sequence.times.len()).sum();
    Ok((png.bytes.to_vec(), PreviewReport { frames, size: Some(size.into()), ..PreviewReport::default() }))
}

/// The times to draw. Evenly spaced ones snap to the clip's own frames. A cycle's last would repeat its first, and is
/// left out.
fn times(playback: &Playback, is_cycle: bool, options: &PreviewOptions) -> Result<Vec<f64>> {
    if !options.at.is_empty() {
        return options.at.iter().map(|at| playback.require_time(at.seconds(playback.frame_rate))).collect();
    }
    let (from, to) = playback.range(options)?;
    // Past this many, the sheet is too large at any size.
    let count = options.frames.map_or(DEFAULT_FRAMES, NonZeroUsize::get).min(MAX_COLUMNS << 11);
    let intervals = if is_cycle && options.trim.is_none() { count } else { (count - 1).max(1) };
    let on_frame = |seconds: f64| ((seconds * playback.frame_rate).round() / playback.frame_rate).clamp(from, to);
    let mut times: Vec<_> =
        (0..count).map(|step| on_frame(from + (to - from) * step as f64 / intervals as f64)).collect();
    times.dedup();
    Ok(times)
}

fn rows(sequences: &[ClipFrames]) -> Vec<Vec<Cell>> {
    // As few rows as will do, of even lengths.
    let row_length = |count: usize| count.div_ceil(count.div_ceil(MAX_COLUMNS));
    let viewports = |index: usize| (0..sequences[index].viewports.len()).map(move |viewport| (index, viewport));
    if sequences.iter().all(|sequence| sequence.times.len() == 1) {
        let cells: Vec<_> =
            (0..sequences.len()).flat_map(viewports).map(|(index, viewport)| (index, viewport, 0)).collect();
        return cells.chunks(row_length(cells.len()).next_multiple_of(2)).map(<[_]>::to_vec).collect();
    }
    let mut rows = Vec::new();
    for (index, sequence) in sequences.iter().enumerate() {
        let time_indices: Vec<_> = (0..sequence.times.len()).collect();
        for run in time_indices.chunks(row_length(time_indices.len())) {
            rows.extend(
                viewports(index)
                    .map(|(_, viewport)| run.iter().map(|&time_index| (index, viewport, time_index)).collect()),
            );
        }
    }
    rows
}
