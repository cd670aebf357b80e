//! Thins and rounds a clip's keys.
//!
//! A timeline costs more to describe than its keys do to store, so tracks share a few, and do not each pick their keys.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec4;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Clip, Interpolation, Property, Scene, Track};
use sinew_core::sort::sort_f64;

use super::precision::{ClipPrecision, Rounding};
use super::reach::Reach;
use super::vertices::exponent;

/// The shared timelines, in frames between keys.
const KEY_SPACINGS: [f64; 5] = [8.0, 4.0, 2.0, 1.0, 0.5];
/// What a timeline of its own adds to a track, in keys of the same size.
const TIMELINE_COST: usize = 30;
/// Each try allows a track this fraction of the error that the last did.
const TIGHTENING: f64 = 0.5;
/// The search ends when its steps are this near to 1.
const CLOSE_ENOUGH: f64 = 0.97;
/// If none of so many holds, the clip is kept as it is.
const MAX_TRIES: usize = 16;
/// The fraction of a track's error that thinning may take. Rounding takes what is left.
const THINNING_SHARE: f64 = 0.8;
/// In radians, times two to the power of the bits: how far the quaternion filter usually turns a key at most.
const FILTER_ERROR: f64 = 2.5;
/// Per component. The filter takes no more, and with fewer even a fingertip would be seen to shake.
const FILTER_BITS: RangeInclusive<i32> = 8..=16;
/// In frames: times closer than this are checked once.
const SAME_TIME: f64 = 0.01;

/// Every half frame, and every key that lies between them.
pub(super) fn checked_times(scene: &Scene, clip: &Clip) -> Result<Vec<f64>> {
    clip.bounded_frame_times(scene.nodes.len())?;
    let keys = clip.tracks.iter().flat_map(|track| track.times.iter().copied());
    let mut times: Vec<_> = keys.chain(timeline(clip, 0.5).iter().copied()).map(f64::from).collect();
    sort_f64(&mut times);
    times.dedup_by(|later, earlier| (*later - *earlier) * clip.frame_rate < SAME_TIME);
    Ok(times)
}

fn timeline(clip: &Clip, spacing: f64) -> Arc<[f32]> {
    let times = Clip::new("", clip.frame_rate / spacing, clip.start, clip.duration).frame_times();
    let mut times: Vec<_> = times.into_iter().map(|time| time as f32).collect();
    times.dedup();
    times.into()
}

/// The ways to store one track.
struct Choices {
    /// Metres of movement per unit of difference.
    lever: f64,
    /// From the cheapest, each with its error in metres. `None` leaves the node at rest. The last is exact.
    tracks: Vec<(f64, Option<Track>)>,
}

impl Choices {
    fn of(scene: &Scene, track: &Track, timelines: &[Arc<[f32]>], times: &[f64], reach: &Reach) -> Self {
        let rest = scene.nodes[track.node].rest;
        let (lever, rest) = match track.property {
            Property::Translation => (reach.parent_scales[track.node], rest.translation.to_array().to_vec()),
            Property::Rotation => (reach.levers[track.node], rest.rotation.to_array().to_vec()),
            Property::Scale => {
                let scale = f64::from(rest.scale.abs().max_element()).max(f64::MIN_POSITIVE);
                (reach.levers[track.node] / scale, rest.scale.to_array().to_vec())
            }
            _ => return Self { lever: 0.0, tracks: vec![(0.0, Some(track.clone()))] },
        };
        let sampled = |track: &Track| {
            let mut values = vec![0.0; times.len() * rest.len()];
            values.chunks_exact_mut(rest.len()).zip(times).for_each(|(value, &at)| track.sample(at, value));
            values
        };
        let wanted = sampled(track);
        let error = |other: &Track| {
            let got = sampled(other);
            let pairs = wanted.chunks_exact(rest.len()).zip(got.chunks_exact(rest.len()));
            lever * f64::from(pairs.map(|(a, b)| difference(a, b)).fold(0.0, f32::max))
        };
        let on = |times: Arc<[f32]>| {
            let values = times.iter().flat_map(|&time| track.value_at(time.into())).collect();
            Track::linear(track.node, track.property, times, values)
        };
        let still = on(timelines[0][..1].into());
        let mut tracks = vec![(error(&still.with_new_values(rest.clone())), None), (error(&still), Some(still))];
        let own_cost =
            track.values.len() / rest.len() * if track.interpolation == Interpolation::Cubic { 3 } else { 1 };
        // A step that is resampled would slide between the times that are checked.
        let is_worth_trying =
            |it: &&Arc<[f32]>| track.interpolation != Interpolation::Step && it.len() < own_cost + TIMELINE_COST;
        if track.moves(0.0) || track.interpolation == Interpolation::Cubic {
            tracks.extend(timelines.iter().filter(is_worth_trying).cloned().map(on).map(|it| (error(&it), Some(it))));
        }
        tracks.push((0.0, Some(track.clone())));
        Self { lever, tracks }
    }

    /// The cheapest that moves nothing by much more than a distance.
    fn within(&self, tolerance: f64) -> Option<(&Track, Rounding)> {
        let (error, track) = self.tracks.iter().find(|(error, _)| *error <= THINNING_SHARE * tolerance)?;
        let (track, step) = (track.as_ref()?, (tolerance - error / 2.0) / self.lever);
        let bits = (-exponent(step / FILTER_ERROR)).max(*FILTER_BITS.start());
        let rounding = match track.property {
            _ if track.interpolation == Interpolation::Cubic => Rounding::Exact,
            Property::Translation | Property::Scale => Rounding::Fixed(exponent(step)),
            Property::Rotation if FILTER_BITS.contains(&bits) => Rounding::Quaternion(bits),
            _ => Rounding::Exact,
        };
        Some((track, rounding))
    }
}

/// A distance between vectors, or for small angles the radians between quaternions.
fn difference(a: &[f32], b: &[f32]) -> f32 {
    if a.len() == 4 {
        let [a, b] = [a, b].map(Vec4::from_slice);
        return 2.0 * a.distance(b).min(a.distance(-b));
    }
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// Errors along a chain partly cancel, so each track's share is found by trial. `errors` are by node.
pub(super) fn thin(scene: &Scene, clip: &Clip, times: &[f64], reach: &Reach, errors: &[f64]) -> (Clip, ClipPrecision) {
    let timelines = KEY_SPACINGS.map(|spacing| timeline(clip, spacing));
    let choices: Vec<_> = clip.tracks.iter().map(|track| Choices::of(scene, track, &timelines, times, reach)).collect();
    let posed = |clip: &Clip, at: usize| scene.node_to_world(&scene.pose_at(clip, times[at]));
    let (mut trial, mut worst_time) = (clip.clone(), 0);
    let mut holds = |chosen: &[(&Track, Rounding)]| {
        trial.tracks =
            chosen.iter().map(|(it, rounding)| it.with_new_values(rounding.applied_to(&it.values))).collect();
        // The last failure is the likeliest place for this one.
        let mut order = (worst_time..times.len()).chain(0..worst_time);
        order.find(|&at| !reach.agree(&posed(clip, at), &posed(&trial, at), errors)).map(|at| worst_time = at).is_none()
    };
    let (mut tolerance, mut factor, mut best) = (errors.iter().copied().fold(0.0, f64::max), TIGHTENING, None);
    for _ in 0..MAX_TRIES {
        let chosen: Vec<_> = choices.iter().filter_map(|it| it.within(tolerance)).collect();
        let is_good = holds(&chosen);
        best = is_good.then_some(chosen).or(best);
        // Once one holds, the gap to the last that failed is halved.
        factor = if best.is_some() { factor.sqrt() } else { factor };
        tolerance *= if is_good { factor.recip() } else { factor };
        if factor > CLOSE_ENOUGH {
            break;
        }
    }
    let Some(chosen) = best else { return (clip.clone(), ClipPrecision::default()) };
    let result = clip.clone().with_tracks(chosen.iter().map(|&(track, _)| track.clone()).collect());
    (result, chosen.iter().map(|&(it, rounding)| ((it.node, it.property), rounding)).collect())
}
