//! Picking, renaming, trimming and resampling clips.

use std::sync::Arc;

use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, listed};
use sinew_core::help;
use sinew_core::model::{Clip, Interpolation, Property, Scene, Track};

use super::{EditOptions, Rename, TimeRange};

/// In frames. A trim may pass the clip's end by this much unremarked, since users type rounded times.
const TRIM_TOLERANCE_FRAMES: f64 = 0.01;
/// Relative to a time of at least a second. Times closer than this may be one key, which is in single precision.
const TIME_EPSILON: f64 = 1e-6;

pub(super) fn edit(scene: &mut Scene, options: &EditOptions, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    if options.drop_clips {
        scene.clips.clear();
    }
    scene.keep_clips(&options.clips)?;
    rename(scene, &options.rename)?;
    for clip in &mut scene.clips {
        let location = format!("clip `{}`", clip.name);
        if let Some(range) = options.trim {
            warnings
                .extend(trim(clip, range).map_err(|error| error.at(&location))?.map(|warning| warning.at(&location)));
        }
        if let Some(rate) = options.resample {
            resample(clip, rate).map_err(|error| error.at(&location))?;
        }
    }
    Ok(())
}

/// All are looked up before any is renamed, so that two clips can swap names.
fn rename(scene: &mut Scene, renames: &[Rename]) -> Result<()> {
    let find = |rename: &Rename| match &rename.old {
        Some(old) => scene.clip_named(old),
        None if scene.clips.len() == 1 => Ok(0),
        None => Err(Error::new("unknown-clip", format!("it is not clear which clip to call `{}`", rename.new))
            .about(&rename.new)
            .help(format!("write `OLD=NEW`; the clips are: {}", listed(scene.clips.iter().map(|clip| &clip.name))))),
    };
    let clips = renames.iter().map(find).collect::<Result<Vec<_>>>()?;
    clips.into_iter().zip(renames).for_each(|(clip, rename)| scene.clips[clip].name.clone_from(&rename.new));
    match renames.iter().find(|rename| scene.clips.iter().filter(|clip| clip.name == rename.new).count() > 1) {
        Some(rename) => Err(Error::new("duplicate-clip", format!("two clips would be called `{}`", rename.new))
            .help("give one of them another name")),
        None => Ok(()),
    }
}

/// The part that is kept starts at time 0.
fn trim(clip: &mut Clip, range: TimeRange) -> Result<Option<Diagnostic>> {
    let (from, to) = range.seconds(clip.frame_rate, clip.duration);
    let (tolerance, length) =
        (TRIM_TOLERANCE_FRAMES / clip.frame_rate, format!("the clip lasts {:.3} s", clip.duration));
    if from > to.min(clip.duration) + tolerance {
        return Err(Error::new("empty-trim", format!("nothing lies from {from:.3} s to {to:.3} s: {length}"))
            .help(help!["give a range inside the clip, or pick the clips to trim with ", Setting::CLIP]));
    }
    let warning = (to > clip.duration + tolerance)
        .then(|| Diagnostic::new("trim-past-end", format!("{length}, so it ends before the {to:.3} s asked for")));
    keep_between(clip, clip.start + from, clip.start + to.min(clip.duration).max(from));
    Ok(warning)
}

/// Keeps the part of a clip between two times on its own clock, and starts that at 0.
#[doc(hidden)]
pub fn keep_between(clip: &mut Clip, from: f64, to: f64) {
    for track in &mut clip.tracks {
        *track = cut(track, from, to);
    }
    for curve in &mut clip.curves {
        let whole = Track::linear(0, Property::MorphWeights, curve.times.as_slice().into(), curve.values.clone());
        let Track { times, values, .. } = cut(&whole, from, to);
        (curve.times, curve.values) = (times.to_vec(), values);
    }
    clip.events.retain(|event| (from as f32..=to as f32).contains(&event.time));
    clip.events.iter_mut().for_each(|event| event.time -= from as f32);
    (clip.start, clip.duration) = (0.0, to - from);
}

/// The part of a track between two times, shifted to start at 0.
fn cut(track: &Track, from: f64, to: f64) -> Track {
    let margin = TIME_EPSILON * to.max(1.0);
    let inside =
        (0..track.times.len()).filter(|&key| (from + margin..to - margin).contains(&f64::from(track.times[key])));
    let per_key = track.values.len() / track.times.len();
    let (mut times, mut values) = (vec![0.0], key_at(track, from));
    for key in inside {
        times.push((f64::from(track.times[key]) - from) as f32);
        values.extend(&track.values[key * per_key..][..per_key]);
    }
    if to - from > margin {
        times.push((to - from) as f32);
        values.extend(key_at(track, to));
    } else {
        return Track::linear(track.node, track.property, times.into(), track.value_at(from));
    }
    track.clone().with_times(times.into()).with_values(values)
}

/// A new key that leaves the curve as it is, with tangents if the track has them.
fn key_at(track: &Track, seconds: f64) -> Vec<f32> {
    if track.interpolation != Interpolation::Cubic {
        return track.value_at(seconds);
    }
    let [in_tangent, out_tangent] =
        [-TIME_EPSILON, TIME_EPSILON].map(|side| track.spline_slope(seconds + side * seconds.max(1.0)));
    [in_tangent, track.value_at(seconds), out_tangent].concat()
}

fn resample(clip: &mut Clip, rate: f64) -> Result<()> {
    let animated_tracks = clip.tracks.iter().filter(|track| track.times.len() > 1).count();
    let max_frames = (clip.limits.keys / animated_tracks.max(1) as u64).min(clip.limits.frames);
    if !(rate.is_finite() && rate > 0.0) || rate * clip.duration > max_frames as f64 {
        let help = format!(
            "give a positive rate that makes at most {max_frames} frames, or raise the `keys` and `frames` limits"
        );
        return Err(Error::new("bad-frame-rate", format!("cannot resample at {rate} frames a second")).help(help));
    }
    clip.frame_rate = rate;
    let mut times: Vec<_> = clip.frame_times().into_iter().map(|time| time as f32).collect();
    times.dedup();
    let times: Arc<[f32]> = times.into();
    for track in clip.tracks.iter_mut().filter(|track| track.times.len() > 1) {
        let values = times.iter().flat_map(|&time| track.value_at(time.into())).collect();
        let stepped = track.interpolation == Interpolation::Step;
        let interpolation = if stepped { Interpolation::Step } else { Interpolation::Linear };
        *track = Track::linear(track.node, track.property, times.clone(), values).with_interpolation(interpolation);
    }
    Ok(())
}
