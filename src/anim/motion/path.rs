//! The trajectory of a body over the ground, without the sway of its hips.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DQuat, DVec3};

/// Hips that stay this close to a steady straight line only sway. In hip heights.
const MAX_SWAY: f64 = 0.15;
/// The same for their heading, in radians.
const MAX_HEADING_SWAY: f64 = 0.5;
/// In hip heights. Hips that start this close to their rest position are in a stance, and have not travelled.
const MAX_STANCE_OFFSET: f64 = 0.5;
/// The same for their heading, in radians.
const MAX_STANCE_ANGLE: f64 = PI / 3.0;
/// In seconds either way: the radius of the box filter. Its passes together span about a walk cycle.
const SMOOTHING: f64 = 0.2;
/// Three passes of a box filter come close to a Gaussian.
const SMOOTHING_PASSES: usize = 3;
/// A short clip gets a smaller radius, so that the passes together span at most half of it.
const MIN_RADII_PER_CLIP: f64 = 12.0;
/// In hip heights plus radians. A first frame is a calibration pose if the jump from it is this much too large.
const MIN_CALIBRATION_JUMP: f64 = 0.3;
/// Too large is beyond this many times the next frame's change, so that fast motion does not count.
const CALIBRATION_JUMP_RATIO: f64 = 4.0;
/// In hip heights. Hips that rest further from the root are where an actor stood, and not anatomy.
const MAX_REST_OFFSET: f64 = 1.5;
/// The cosine of the tilt, 60°, beyond which a body has no reliable heading.
const MIN_UPRIGHTNESS: f64 = 0.5;

/// Per time, the ground translation and the yaw that take the rest pose to the body.
///
/// `height` is that of the hips at rest, and the yaw is about `pivot`.
pub(super) fn ground_path(
    times: &[f64],
    hips_to_world: &[DAffine3],
    rest_to_world: DAffine3,
    height: f64,
    pivot: DVec3,
) -> Vec<DAffine3> {
    let headings = headings(times, hips_to_world, rest_to_world);
    // A capture often starts with one frame of a T-pose, which is no part of the trajectory.
    if let [first, second, third, ..] = hips_to_world {
        let jump =
            |from: &DAffine3, to: &DAffine3, yaw: f64| from.translation.distance(to.translation) / height + yaw.abs();
        if jump(first, second, headings[1] - headings[0])
            > MIN_CALIBRATION_JUMP + CALIBRATION_JUMP_RATIO * jump(second, third, headings[2] - headings[1])
        {
            let mut path = ground_path(&times[1..], &hips_to_world[1..], rest_to_world, height, pivot);
            path.insert(0, path[0]);
            return path;
        }
    }
    let start = if headings[0].abs() < MAX_STANCE_ANGLE { headings[0] } else { 0.0 };
    let headings: Vec<_> = headings.iter().map(|heading| DVec3::X * (heading - start)).collect();
    let rotations: Vec<_> =
        without_sway(times, &headings, MAX_HEADING_SWAY).iter().map(|it| DQuat::from_rotation_y(it.x)).collect();

    let offset = |frame: usize| hips_to_world[frame].translation - pivot;
    // A fox's hips are well behind its root, and stay so. A capture's rest pose is wherever the actor stood.
    let at_rest =
        Some((rest_to_world.translation - pivot).with_y(0.0)).filter(|it| it.length() < MAX_REST_OFFSET * height);
    let first = (rotations[0].inverse() * offset(0)).with_y(0.0);
    let stance = at_rest.unwrap_or_default();
    let stance = if first.distance(stance) < MAX_STANCE_OFFSET * height { first } else { stance };
    let positions: Vec<_> =
        (0..times.len()).map(|frame| offset(frame).with_y(0.0) - rotations[frame] * stance).collect();
    let moves = without_sway(times, &positions, MAX_SWAY * height).into_iter().zip(rotations);
    moves
        .map(|(position, rotation)| DAffine3::from_rotation_translation(rotation, pivot + position - rotation * pivot))
        .collect()
}

/// The unwrapped yaw, in radians.
///
/// A body that is upside down or lying has no heading, so there it is interpolated between those that are known.
pub(super) fn headings(times: &[f64], node_to_world: &[DAffine3], rest_to_world: DAffine3) -> Vec<f64> {
    let world_to_rest = rest_to_world.matrix3.inverse();
    let mut known = Vec::<(f64, f64)>::new();
    for (&time, matrix) in times.iter().zip(node_to_world) {
        let rotation = matrix.matrix3 * world_to_rest;
        if rotation.y_axis.normalize_or_zero().y > MIN_UPRIGHTNESS {
            let heading = (rotation.z_axis.x - rotation.x_axis.z).atan2(rotation.x_axis.x + rotation.z_axis.z);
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
fn without_sway(times: &[f64], values: &[DVec3], sway: f64) -> Vec<DVec3> {
    let (last, start) = (values.len() - 1, times[0]);
    let duration = times[last] - start;
    if duration <= 0.0 {
        return values.to_vec();
    }
    let line: Vec<_> = times.iter().map(|time| values[0].lerp(values[last], (time - start) / duration)).collect();
    let mut residuals: Vec<_> = values.iter().zip(&line).map(|(value, line)| value - line).collect();
    if residuals.iter().all(|residual| residual.length() <= sway) {
        return line;
    }
    for _ in 0..SMOOTHING_PASSES {
        residuals = box_filtered(times, &residuals, SMOOTHING.min(duration / MIN_RADII_PER_CLIP));
    }
    line.into_iter().zip(residuals).map(|(line, residual)| line + residual).collect()
}

/// A box filter, for values that are zero at both ends and are extended beyond them with the opposite sign.
fn box_filtered(times: &[f64], values: &[DVec3], radius: f64) -> Vec<DVec3> {
    let last = times.len() - 1;
    let mut integrals = vec![DVec3::ZERO];
    for step in 0..last {
        integrals.push(integrals[step] + values[step].midpoint(values[step + 1]) * (times[step + 1] - times[step]));
    }
    let integral_to = |time: f64| {
        let time = time.max(2.0 * times[0] - time).min(2.0 * times[last] - time);
        let step = times.partition_point(|&key| key <= time).clamp(1, last) - 1;
        let since = time - times[step];
        integrals[step] + values[step].lerp(values[step + 1], 0.5 * since / (times[step + 1] - times[step])) * since
    };
    times.iter().map(|time| (integral_to(time + radius) - integral_to(time - radius)) / (2.0 * radius)).collect()
}
