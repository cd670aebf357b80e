//! Finds when a humanoid's feet land and lift.
//!
//! A foot is in contact here when its heel or toe is low and moves roughly with the ground. So one that rolls or
//! skids makes one footstep, and one that is held still in the air makes none. Retargeting's foot locking asks
//! instead when a foot is still, which is a different question.

use glam::DVec3;
use sinew_core::model::{Clip, Role, Scene, Side};
use sinew_core::sort::sort_by_number;

use crate::matching::find_roles;

const NAMES: [[&str; 2]; 2] = [["left-foot-up", "left-foot-down"], ["right-foot-up", "right-foot-down"]];
/// In leg lengths a second, over the ground. A foot lands below this speed.
const PLANTED_SPEED: f64 = 0.25;
/// How uneven a foot's slide may be in a clip that plays in place, as a fraction of the ground's speed.
const SLIDE_TOLERANCE: f64 = 0.3;
/// In leg lengths above its lowest in the nearby frames. A foot lands below this.
const PLANTED_HEIGHT: f64 = 0.04;
/// A foot lifts at this multiple of the speed or height at which it lands, so that contact does not flicker.
const HYSTERESIS: f64 = 2.0;
/// In seconds either way. Within this window the ground counts as level.
const LEVEL_GROUND_SECONDS: f64 = 0.4;
/// In seconds either way. Within this window the ground may rise as the hips travel. So a foot on stairs is down,
/// and one that hangs in the air over where the body stood is not.
const SLOPING_GROUND_SECONDS: f64 = 3.0;
/// In samples a second. Velocity is differenced no more finely than this, to ignore a capture's jitter.
const VELOCITY_RATE: f64 = 30.0;
/// In leg lengths. Samples this low, well inside the contact height, give the ground's velocity.
const GROUND_SAMPLE_HEIGHT: f64 = PLANTED_HEIGHT / 2.0;
/// How far the ground may rise for each unit that the hips travel.
const MAX_SLOPE: f64 = 2.0;
/// In seconds. A foot that is off the ground for less has only slipped.
const MIN_SWING_SECONDS: f64 = 0.1;

/// The name of each event, and its seconds since the clip's start. `None` if the scene has no two legs.
pub fn find(scene: &Scene, clip: &Clip, loops: bool) -> Option<Vec<(&'static str, f64)>> {
    let roles = find_roles(scene);
    let foot =
        |side| roles.get(&Role::Foot(side)).map(|&ankle| [ankle, *roles.get(&Role::Toes(side)).unwrap_or(&ankle)]);
    let points = [foot(Side::Left)?, foot(Side::Right)?];
    let mut pose = scene.rest_pose();
    let rest = scene.node_to_world(&pose);
    let at_rest = |role: fn(Side) -> Role| Some(rest[*roles.get(&role(Side::Left))?].translation);
    let knee = at_rest(Role::LowerLeg)?;
    let leg = knee.distance(at_rest(Role::UpperLeg)?) + knee.distance(at_rest(Role::Foot)?);

    let (times, mut paths) = (clip.frame_times(), <[Vec<DVec3>; 4]>::default());
    let (hips_joint, mut hips) = (*roles.get(&Role::Hips)?, Vec::new());
    for &seconds in &times {
        pose.apply(clip, seconds);
        let node_to_world = scene.node_to_world(&pose);
        hips.push(node_to_world[hips_joint].translation.with_y(0.0) / leg);
        paths
            .iter_mut()
            .zip(points.as_flattened())
            .for_each(|(path, &it)| path.push(node_to_world[it].translation / leg));
    }
    let paths = paths.map(|path| samples(&path, &hips, &times, clip.frame_rate, loops));
    let ground = ground_velocity(&paths);
    let mut events = Vec::new();
    for (names, foot) in NAMES.iter().zip(paths.chunks(2)) {
        let mut planted = planted(foot, ground, loops);
        ignore_slips(&mut planted, (MIN_SWING_SECONDS * clip.frame_rate) as usize, loops);
        let before = |step: usize| planted[step.checked_sub(1).unwrap_or(if loops { planted.len() - 1 } else { 0 })];
        let changes = (0..planted.len()).filter(|&step| planted[step] != before(step));
        events.extend(changes.map(|step| (names[usize::from(planted[step])], times[step] - clip.start)));
    }
    Some(events)
}

/// An ankle or a toe on the step from one frame to the next, in leg lengths.
struct Sample {
    velocity: DVec3,
    /// Above its lowest in the nearby frames.
    height: f64,
}

fn samples(path: &[DVec3], hips: &[DVec3], times: &[f64], frame_rate: f64, loops: bool) -> Vec<Sample> {
    let steps = path.len() - 1;

    let span = ((frame_rate / VELOCITY_RATE).round() as usize).max(1);
    let [near, far] = [LEVEL_GROUND_SECONDS, SLOPING_GROUND_SECONDS]
        .map(|seconds| ((seconds * frame_rate) as usize).min(steps) as isize);
    let sample = |step: usize| {
        let first = step.saturating_sub((span - 1) / 2);
        let last = (first + span).min(steps);
        let floors = (-far..=far).step_by(span).map(|offset| {
            let frame = step as isize + offset;
            let then = if loops { frame.rem_euclid(steps as isize) } else { frame.clamp(0, steps as isize) } as usize;
            path[then].y + if offset.abs() <= near { 0.0 } else { MAX_SLOPE * hips[then].distance(hips[step]) }
        });
        let lowest = floors.fold(path[step].y, f64::min);
        Sample { velocity: (path[last] - path[first]) / (times[last] - times[first]), height: path[step].y - lowest }
    };
    (0..steps).map(sample).collect()
}

/// In a clip that plays in place, the ground runs under the feet.
fn ground_velocity(paths: &[Vec<Sample>]) -> DVec3 {
    let low = || paths.iter().flatten().filter(|sample| sample.height < GROUND_SAMPLE_HEIGHT);
    let median = |axis: usize| {
        let mut speeds: Vec<_> = low().map(|sample| sample.velocity[axis]).collect();
        sort_by_number(&mut speeds, |&speed| speed);
        speeds.get(speeds.len() / 2).copied().unwrap_or(0.0)
    };
    DVec3::new(median(0), 0.0, median(2))
}

/// For each step, whether the foot's heel or toe is down.
fn planted(foot: &[Vec<Sample>], ground: DVec3, loops: bool) -> Vec<bool> {
    let max_speed = PLANTED_SPEED + SLIDE_TOLERANCE * ground.length();
    let contact_score =
        |it: &Sample| ((it.velocity - ground).with_y(0.0).length() / max_speed).max(it.height / PLANTED_HEIGHT);
    let foot: Vec<_> =
        foot[0].iter().zip(&foot[1]).map(|(heel, toe)| contact_score(heel).min(contact_score(toe))).collect();
    let mut is_down = true;
    let mut pass = || -> Vec<_> {
        let states = foot.iter().map(|&contact_score| {
            is_down = contact_score < if is_down { HYSTERESIS } else { 1.0 };
            is_down
        });
        states.collect()
    };
    // For a looping clip, a second pass starts in the state that the first ended in.
    let first = pass();
    if loops { pass() } else { first }
}

fn ignore_slips(planted: &mut [bool], longest: usize, loops: bool) {
    let start = planted.iter().position(|&is_down| is_down).filter(|_| loops).unwrap_or(0);
    planted.rotate_left(start);
    planted.chunk_by_mut(|a, b| a == b).filter(|run| run.len() <= longest).for_each(|run| run.fill(true));
    planted.rotate_right(start);
}
