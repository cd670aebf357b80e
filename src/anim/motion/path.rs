//! The way that a body takes over the ground, without the sway of its hips.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DQuat, DVec3};

/// Hips that stay this close to a steady straight line only sway. In hip heights.
const SWAY: f64 = 0.15;
/// The same for their heading, in radians.
const SWING: f64 = 0.5;
/// Hips that start this close to their rest place, in hip heights, or heading, in radians, are in a stance.
const STANCE: f64 = 0.5;
const STANCE_ANGLE: f64 = PI / 3.0;
/// Each of the three passes that smooth a path averages this many seconds either way.
const SMOOTHING: f64 = 0.2;

/// Per time, the move along the ground and the turn about the vertical that take the rest pose's place to the body's.
///
/// `height` is that of the hips at rest, and the turn is about `pivot`.
pub(super) fn ground_path(
    times: &[f64],
    hips_to_world: &[DAffine3],
    rest_to_world: DAffine3,
    height: f64,
    pivot: DVec3,
) -> Vec<DAffine3> {
    let headings = headings(times, hips_to_world, rest_to_world);
    // A capture often starts with one frame of a T-pose, which is no part of the way.
    if let [first, second, third, ..] = hips_to_world {
        let leap =
            |from: &DAffine3, to: &DAffine3, turn: f64| from.translation.distance(to.translation) / height + turn.abs();
        if leap(first, second, headings[1] - headings[0]) > 0.3 + 4.0 * leap(second, third, headings[2] - headings[1]) {
            let mut path = ground_path(&times[1..], &hips_to_world[1..], rest_to_world, height, pivot);
            path.insert(0, path[0]);
            return path;
        }
    }
    let start = if headings[0].abs() < STANCE_ANGLE { headings[0] } else { 0.0 };
    let headings: Vec<_> = headings.iter().map(|heading| DVec3::X * (heading - start)).collect();
    let turns: Vec<_> = steadied(times, &headings, SWING).iter().map(|it| DQuat::from_rotation_y(it.x)).collect();

    let offset = |frame: usize| hips_to_world[frame].translation - pivot;
    // A fox's hips are well behind its root, and stay so. A capture's rest pose is wherever the actor stood.
    let at_rest = Some((rest_to_world.translation - pivot).with_y(0.0)).filter(|it| it.length() < 1.5 * height);
    let first = (turns[0].inverse() * offset(0)).with_y(0.0);
    let stance = at_rest.unwrap_or_default();
    let stance = if first.distance(stance) < STANCE * height { first } else { stance };
    let places: Vec<_> = (0..times.len()).map(|frame| offset(frame).with_y(0.0) - turns[frame] * stance).collect();
    let moves = steadied(times, &places, SWAY * height).into_iter().zip(turns);
    moves.map(|(place, turn)| DAffine3::from_rotation_translation(turn, pivot + place - turn * pivot)).collect()
}

/// The turn about the vertical, counting whole turns.
///
/// A body that is upside down or lying has no heading, so there it runs evenly between those that are known.
pub(super) fn headings(times: &[f64], node_to_world: &[DAffine3], rest_to_world: DAffine3) -> Vec<f64> {
    let world_to_rest = rest_to_world.matrix3.inverse();
    let mut known = Vec::<(f64, f64)>::new();
    for (&time, matrix) in times.iter().zip(node_to_world) {
        let turn = matrix.matrix3 * world_to_rest;
        if turn.y_axis.normalize_or_zero().y > 0.5 {
            let heading = (turn.z_axis.x - turn.x_axis.z).atan2(turn.x_axis.x + turn.z_axis.z);
            let previous = known.last().map_or(0.0, |&(_, previous)| previous);
            known.push((time, heading - TAU * ((heading - previous) / TAU).round()));
        }
    }
    let at = |&time: &f64| {
        let next = known.partition_point(|&(known, _)| known <= time);
        match (known.get(next.wrapping_sub(1)), known.get(next)) {
            (Some(&(t0, from)), Some(&(t1, to))) => from + (to - from) * (time - t0) / (t1 - t0),
            (before, after) => before.or(after).map_or(0.0, |&(_, heading)| heading),
        }
    };
    times.iter().map(at).collect()
}

/// The steady straight line between the ends if the values stay within `sway` of it, and else a smooth curve.
///
/// Both keep the ends, so a loop covers the same ground.
fn steadied(times: &[f64], values: &[DVec3], sway: f64) -> Vec<DVec3> {
    let (last, start) = (values.len() - 1, times[0]);
    let duration = times[last] - start;
    if duration <= 0.0 {
        return values.to_vec();
    }
    let line: Vec<_> = times.iter().map(|time| values[0].lerp(values[last], (time - start) / duration)).collect();
    let mut strays: Vec<_> = values.iter().zip(&line).map(|(value, line)| value - line).collect();
    if strays.iter().all(|stray| stray.length() <= sway) {
        return line;
    }
    for _ in 0..3 {
        strays = averaged(times, &strays, SMOOTHING.min(duration / 12.0));
    }
    line.into_iter().zip(strays).map(|(line, stray)| line + stray).collect()
}

/// The mean over a window, of values that are zero at both ends and go on beyond them with the opposite sign.
fn averaged(times: &[f64], values: &[DVec3], radius: f64) -> Vec<DVec3> {
    let last = times.len() - 1;
    let mut areas = vec![DVec3::ZERO];
    for step in 0..last {
        areas.push(areas[step] + values[step].midpoint(values[step + 1]) * (times[step + 1] - times[step]));
    }
    let area_to = |time: f64| {
        let time = time.max(2.0 * times[0] - time).min(2.0 * times[last] - time);
        let step = times.partition_point(|&key| key <= time).clamp(1, last) - 1;
        let since = time - times[step];
        areas[step] + values[step].lerp(values[step + 1], 0.5 * since / (times[step + 1] - times[step])) * since
    };
    times.iter().map(|time| (area_to(time + radius) - area_to(time - radius)) / (2.0 * radius)).collect()
}
