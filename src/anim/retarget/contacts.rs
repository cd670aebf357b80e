//! Reads the source's footwork: when each foot stands, how high the floor is, and how a flat foot lies.
//!
//! A foot stands here when it is still, at whatever height: IK must not move it then, even on a ladder, and must not
//! pin one that skids. `measure::footsteps` asks instead when a foot touches the ground, so the two stay apart.

use std::ops::Range;

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::{ease, quantile};
use sinew_core::geometry::two_bone::swing;

use super::body::Figure;
use super::frame::{Frame, angle_between, path_of};
use super::staging::Staging;
use super::timeline::Timeline;

/// In leg lengths a second. A foot plants below the first speed, and stays planted up to the second.
const PLANTED_SPEED: f64 = 0.2;
const RELEASED_SPEED: f64 = 0.35;

/// How one foot moves over the ground.
pub(crate) struct Gait {
    /// The runs of frames in which it stands still.
    pub(crate) runs: Vec<Range<usize>>,
    /// From each frame to the next, in leg lengths a second.
    speeds: Vec<f64>,
    /// The velocity of the ground, which runs backwards in a clip that plays in place.
    ground: DVec3,
}

impl Gait {
    /// One for each foot's path. `is_lenient` counts a foot that creeps as standing.
    pub(crate) fn of_all(paths: &[Vec<DVec3>], leg_length: f64, is_lenient: bool, timeline: &Timeline) -> Vec<Self> {
        let velocities: Vec<_> = paths.iter().map(|path| timeline.velocities(path)).collect();
        let lowest = |step: usize| (0..paths.len()).min_by(|&a, &b| paths[a][step].y.total_cmp(&paths[b][step].y));
        let under: Vec<_> = (0..timeline.len() - 1).filter_map(|step| Some(velocities[lowest(step)?][step])).collect();
        let median = |axis| quantile(under.iter().map(|velocity| velocity[axis]), 0.5).unwrap_or(0.0);
        let ground = DVec3::new(median(0), 0.0, median(2));
        let unit = leg_length * if is_lenient { 2.0 } else { 1.0 };
        let gait = |velocities: &Vec<DVec3>| {
            let own: Vec<_> = velocities.iter().map(|v| v.length().min(v.distance(ground)) / unit).collect();
            // At a capture's rate a velocity spans several steps, and a slow one speaks for all of them.
            let margin = timeline.frames_in(1.0 / 30.0) / 2;
            let around = |step: usize| &own[step.saturating_sub(margin)..own.len().min(step + margin + 1)];
            let speeds: Vec<_> =
                (0..own.len()).map(|step| around(step).iter().copied().fold(f64::MAX, f64::min)).collect();
            let ground = if ground.length() > RELEASED_SPEED * leg_length { ground } else { DVec3::ZERO };
            Self { runs: still_runs(&speeds, timeline.frames_in(0.08)), speeds, ground }
        };
        velocities.iter().map(gait).collect()
    }

    /// Offsets of the foot that change only as it moves, and not at all while it stands.
    pub(super) fn steady(&self, offsets: &[DVec3], timeline: &Timeline) -> Vec<DVec3> {
        let trailing = timeline.trail(offsets, &self.speeds, 0.1);
        timeline.hold(&trailing, &self.runs, |run| run.iter().sum::<DVec3>() / run.len() as f64)
    }

    /// Pins a path of the target to the ground, in the runs in which the foot `is_down`.
    pub(super) fn lock(
        &self,
        path: &mut [DVec3],
        staging: &Staging,
        timeline: &Timeline,
        is_down: impl Fn(usize) -> bool,
    ) {
        let drift = |frame: usize| staging.carry(self.ground) * timeline.times[frame];
        let on_ground: Vec<_> = path.iter().enumerate().map(|(frame, &place)| place - drift(frame)).collect();
        let runs: Vec<_> = self.runs.iter().filter(|run| is_down(run.start + run.len() / 2)).cloned().collect();
        let pinned = timeline.hold_at(&on_ground, &runs, |run| match run {
            // A loop's two ends must still meet.
            _ if timeline.is_loop && run.start == 0 => on_ground[0],
            _ if timeline.is_loop && run.end == timeline.len() => on_ground[run.end - 1],
            _ => on_ground[run.clone()].iter().sum::<DVec3>() / run.len() as f64,
        });
        for (frame, (place, pinned)) in path.iter_mut().zip(pinned).enumerate() {
            *place = (pinned + drift(frame)).with_y(place.y);
        }
    }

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
pub(super) struct Contacts(pub(super) Vec<Gait>);

impl Contacts {
    pub(super) fn find(figure: &Figure, frames: &[Frame], is_lenient: bool, timeline: &Timeline) -> Self {
        let paths = figure.legs.map(|leg| path_of(frames, leg[2]));
        Self(Gait::of_all(&paths, figure.leg_length, is_lenient, timeline))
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
