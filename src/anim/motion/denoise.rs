//! Removes a capture's jitter, and leaves its impacts sharp.
//!
//! A low-pass filter cannot tell the two apart. Here an à trous wavelet transform splits each track into bands, and a
//! local Wiener filter keeps a band wherever it is much stronger than the track's noise.

use sinew_core::diagnostic::Diagnostic;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{Clip, Interpolation, Property, Track};
use sinew_core::parallel::Parallel;

use crate::kinematics::tracks::{keep_in_one_hemisphere, normalise};

/// Cubic interpolation, as offsets and weights. It leaves smooth motion out of the bands, where a B-spline would not.
const KERNEL: [(isize, f32); 5] = [(-3, -1.0 / 32.0), (-1, 9.0 / 32.0), (0, 0.5), (1, 9.0 / 32.0), (3, -1.0 / 32.0)];
/// In hertz. A body makes little motion above this but impacts, and what is below it is never touched.
const LOWEST_FREQUENCY: f64 = 6.0;
/// A band is removed where its energy is under this many times the noise's, which few peaks of noise reach.
const THRESHOLD: f32 = 4.0;
/// Each band is taken to have at most this much of the noise of the one above. White noise has a half.
const MAX_NOISE_RATIO: f32 = 1.0;
/// In a band's own steps either way: how far its energy is averaged.
const ENERGY_RADIUS: usize = 3;
/// A track with fewer keys has too few to show its noise.
const MIN_KEYS: usize = 16;
/// A track with fewer keys than this fraction of the frames was keyed or reduced, and not captured.
const MIN_DENSITY: f64 = 0.9;

pub(super) fn apply(clip: &mut Clip) -> Option<Diagnostic> {
    let bands = (clip.frame_rate / 2.0 / LOWEST_FREQUENCY).log2().floor().max(1.0) as u32;
    let rate = clip.frame_rate;
    let is_captured = |track: &&mut Track| {
        let frames = f64::from(track.times[track.times.len() - 1] - track.times[0]) * rate;
        track.interpolation == Interpolation::Linear
            && track.times.len() >= MIN_KEYS
            && track.times.len() as f64 >= MIN_DENSITY * frames
    };
    let tracks: Vec<_> = clip.tracks.iter_mut().filter(is_captured).collect();
    if tracks.is_empty() {
        let warning = Diagnostic::new("not-denoised", "no track has a key on every frame, so none is filtered");
        return Some(warning.at(format!("clip `{}`", clip.name)));
    }
    tracks.into_iter().par_for_each(|track| filter(track, bands));
    None
}

fn filter(track: &mut Track, bands: u32) {
    let (width, is_rotation) = (track.width(), track.property == Property::Rotation);
    if is_rotation {
        keep_in_one_hemisphere(&mut track.values);
    }
    // A vector's parts share their impacts, but each morph target has its own.
    let group = if track.property == Property::MorphWeights { 1 } else { width };
    for first in (0..width).step_by(group) {
        let own: Vec<_> =
            track.values.chunks_exact(width).flat_map(|key| &key[first..first + group]).copied().collect();
        for (key, noise) in track.values.chunks_exact_mut(width).zip(noise_of(own, group, bands).chunks_exact(group)) {
            key[first..].iter_mut().zip(noise).for_each(|(value, noise)| *value -= noise);
        }
    }
    if is_rotation {
        normalise(&mut track.values);
    }
}

fn noise_of(mut coarse: Vec<f32>, width: usize, bands: u32) -> Vec<f32> {
    let (count, mut noise, mut noise_energy) = (coarse.len() / width, vec![0.0; coarse.len()], f32::INFINITY);
    for step in (0..bands).map(|band| 1_usize << band).filter(|step| 3 * step < count) {
        // Mirrored through its end keys, a track keeps those and its slope there.
        let at = |key: isize, part: usize| {
            let end = key.clamp(0, count as isize - 1);
            2.0 * coarse[end as usize * width + part] - coarse[(2 * end - key) as usize * width + part]
        };
        let detail_at = |index: usize| {
            let (key, part) = ((index / width) as isize, index % width);
            KERNEL
                .iter()
                .map(|&(offset, weight)| weight * (coarse[index] - at(key + offset * step as isize, part)))
                .sum::<f32>()
        };
        let details: Vec<_> = (0..coarse.len()).map(detail_at).collect();
        let energies: Vec<f32> = details.chunks_exact(width).map(|key| key.iter().map(|it| it * it).sum()).collect();
        let around =
            |key: usize| &energies[key.saturating_sub(ENERGY_RADIUS * step)..count.min(key + ENERGY_RADIUS * step + 1)];
        let local: Vec<_> = (0..count).map(|key| around(key).iter().sum::<f32>() / around(key).len() as f32).collect();
        let median = quantile(local.iter().map(|&it| f64::from(it)), 0.5).unwrap_or(0.0) as f32;
        noise_energy = median.min(MAX_NOISE_RATIO * noise_energy);
        for (index, detail) in details.into_iter().enumerate() {
            // Squared, the fraction falls off fast enough to leave an impact whole.
            noise[index] +=
                detail * (THRESHOLD * noise_energy / local[index / width].max(f32::MIN_POSITIVE)).min(1.0).powi(2);
            coarse[index] -= detail;
        }
    }
    noise
}
