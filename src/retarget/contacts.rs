//! Reads the source's footwork: when each foot stands, how high the floor is, and how a flat foot lies.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::body::Figure;
use super::frame::{Frame, angle_between};
use super::timeline::{Timeline, ease, quantile};
use crate::geometry::two_bone::swing;

/// In leg lengths a second. A foot plants below the first speed, and stays planted up to the second.
const PLANTED_SPEED: f64 = 0.2;
const RELEASED_SPEED: f64 = 0.35;

/// How one foot moves over the ground.
pub(super) struct Gait {
    /// The runs of frames in which it stands still.
    pub(super) runs: Vec<Range<usize>>,
    /// From each frame to the next, in leg lengths a second.
    pub(super) speeds: Vec<f64>,
}

impl Gait {
    /// 0 while the foot stands, rising to 1 as it gathers speed: how much a correction may move it unseen.
    pub(super) fn freedom(&self, frame: usize) -> f64 {
        let next_run = self.runs.get(self.runs.partition_point(|run| run.end <= frame));
        let steps = self.speeds.iter().take(frame + 1).skip(frame.saturating_sub(1));
        let speed = steps.fold(f64::INFINITY, |slowest, &speed| slowest.min(speed));
        if next_run.is_some_and(|run| run.start <= frame) {
            0.0
        } else {
            ease((speed - RELEASED_SPEED) / (2.0 * RELEASED_SPEED))
        }
    }
}

/// Left, then right.
pub(super) struct Contacts(pub(super) [Gait; 2]);

impl Contacts {
    pub(super) fn find(figure: &Figure, frames: &[Frame], timeline: &Timeline) -> Self {
        let paths = figure.legs.map(|leg| frames.iter().map(|frame| frame.places[leg[2]]).collect::<Vec<_>>());
        let velocities = [0, 1].map(|foot| timeline.velocities(&paths[foot]));
        // In a clip that plays in place, the ground runs backwards under the lower foot.
        let lower = |step: usize| velocities[usize::from(paths[1][step].y < paths[0][step].y)][step];
        let median = |axis| quantile((0..frames.len() - 1).map(|step| lower(step)[axis]), 0.5).unwrap_or(0.0);
        let ground = DVec3::new(median(0), 0.0, median(2));
        Self(velocities.each_ref().map(|velocities| {
            let speed = |velocity: &DVec3| velocity.length().min(velocity.distance(ground)) / figure.leg_length;
            // At a capture's rate a velocity spans several steps, and a slow one speaks for all of them.
            let margin = timeline.frames_in(1.0 / 30.0) / 2;
            let around = |step: usize| velocities.iter().take(step + margin + 1).skip(step.saturating_sub(margin));
            let slowest = |step: usize| around(step).map(speed).fold(f64::INFINITY, f64::min);
            let speeds: Vec<_> = (0..velocities.len()).map(slowest).collect();
            Gait { runs: still_runs(&speeds, timeline.frames_in(0.08)), speeds }
        }))
    }

    fn standing<'a>(&'a self, foot: usize, frames: &'a [Frame]) -> impl Iterator<Item = &'a Frame> + Clone {
        self.0[foot].runs.iter().flat_map(|run| &frames[run.clone()])
    }

    /// The height of a planted ankle, on the lowest level that the clip stands on.
    pub(super) fn ankle_floor(&self, figure: &Figure, frames: &[Frame]) -> Option<f64> {
        let heights =
            (0..2).flat_map(|foot| self.standing(foot, frames).map(move |f| f.places[figure.legs[foot][2]].y));
        let lowest = quantile(heights.clone(), 0.05)?;
        quantile(heights.filter(|&height| height < lowest + 0.1 * figure.leg_length), 0.5)
    }

    /// The turn that lays a foot flat from its reference pose, judged by how it lies while it bears weight.
    pub(super) fn flattening(&self, figure: &Figure, foot: usize, frames: &[Frame]) -> Option<DQuat> {
        let [_, knee, ankle] = figure.legs[foot];
        let is_upright = |frame: &&Frame| angle_between(frame.places[knee] - frame.places[ankle], DVec3::Y) < 0.6;
        let standing = self.standing(foot, frames).filter(is_upright);
        // The heel is down when the ankle is at its lowest.
        let low = quantile(standing.clone().map(|frame| frame.places[ankle].y), 0.4)?;
        let heel_down = standing.filter(|frame| frame.places[ankle].y <= low + 0.005 * figure.leg_length);
        let up: DVec3 = heel_down.map(|frame| frame.turns[ankle].inverse() * DVec3::Y).sum();
        let limit = if figure.is_posed { 90f64 } else { 30f64 };
        (angle_between(up, DVec3::Y) < limit.to_radians()).then(|| swing(up, DVec3::Y))
    }
}

/// Both frames of a slow step stand still. Runs that are less than `gap` frames apart are one.
fn still_runs(speeds: &[f64], gap: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::<Range<usize>>::new();
    let mut start = 0;
    for steps in speeds.chunk_by(|&a, &b| (a < RELEASED_SPEED) == (b < RELEASED_SPEED)) {
        let frames = start..start + steps.len() + 1;
        start += steps.len();
        if steps.iter().any(|&speed| speed < PLANTED_SPEED) {
            match runs.last_mut() {
                Some(last) if frames.start < last.end + gap => last.end = frames.end,
                _ => runs.push(frames),
            }
        }
    }
    runs
}
