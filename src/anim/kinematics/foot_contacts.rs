//! Foot contact detection: when each foot is planted, how high the floor is, and how a flat foot lies.
//!
//! A foot is planted here when it is still, at whatever height: IK must not move it then, even on a ladder, and must
//! not pin one that skids. `measure::footsteps` asks instead when a foot touches the ground, so the two stay apart.

use std::ops::Range;

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::{quantile, smoothstep};
use sinew_core::geometry::two_bone::swing;

use super::body::Biped;
use super::frame::{Frame, angle_between, path_of};

use super::timeline::{Timeline, VELOCITY_WINDOW};

/// In leg lengths a second. A foot plants below this speed.
const PLANTED_SPEED: f64 = 0.2;
/// In leg lengths a second. A planted foot stays so up to this speed: the hysteresis keeps noise from splitting a
/// contact.
const RELEASED_SPEED: f64 = 0.35;
/// In leg lengths a second. Corrections fade in over this much more speed after the release, so that they do not pop.
const SWING_FADE_SPEED: f64 = 2.0 * RELEASED_SPEED;
/// Foot locking multiplies those speeds by this, since the feet that it is for creep.
const LENIENT_SPEED_FACTOR: f64 = 2.0;
/// In seconds. A shorter gap between two contacts is noise, and not a step.
const MIN_SWING_TIME: f64 = 0.08;
/// In leg lengths of the foot's travel: how far a change of its offset is spread.
const OFFSET_SMOOTHING: f64 = 0.1;
/// The quantile of ankle heights that counts as the lowest, so that a few bad frames do not set the floor.
pub(crate) const FLOOR_QUANTILE: f64 = 0.05;
/// In leg lengths. A contact that is further above the lowest is on a step or a ledge.
const FLOOR_LEVEL_HEIGHT: f64 = 0.1;
/// In radians from the vertical. Under a shin that leans more, the foot may not be flat.
const MAX_SHIN_TILT: f64 = 0.6;
/// The heel counts as down in this fraction of a foot's planted frames, those with the lowest ankle.
const HEEL_DOWN_QUANTILE: f64 = 0.4;
/// In leg lengths. Frames this little above those count too, for a foot that hardly moves.
const HEEL_DOWN_MARGIN: f64 = 0.005;
/// A neutral pose has its feet nearly flat, so a larger correction comes from a clip on tiptoe, and is ignored.
const MAX_FOOT_TILT_DEGREES: f64 = 30.0;
/// The same for a reference pose in mid-action, where a foot may point straight down.
const MAX_POSED_FOOT_TILT_DEGREES: f64 = 90.0;

/// How one foot moves over the ground.
pub(crate) struct FootContacts {
    /// The runs of frames in which it is planted.
    pub(crate) runs: Vec<Range<usize>>,
    /// From each frame to the next, in leg lengths a second.
    speeds: Vec<f64>,
    /// The velocity of the ground, which runs backwards in a clip that plays in place.
    ground_velocity: DVec3,
}

impl FootContacts {
    /// One for each foot's path. `is_lenient` counts a foot that creeps as standing.
    pub(crate) fn detect(paths: &[Vec<DVec3>], leg_length: f64, is_lenient: bool, timeline: &Timeline) -> Vec<Self> {
        let velocities: Vec<_> = paths.iter().map(|path| timeline.velocities(path)).collect();
        let lowest = |step: usize| (0..paths.len()).min_by(|&a, &b| paths[a][step].y.total_cmp(&paths[b][step].y));
        let supporting: Vec<_> =
            (0..timeline.len() - 1).filter_map(|step| Some(velocities[lowest(step)?][step])).collect();
        let median = |axis| quantile(supporting.iter().map(|velocity| velocity[axis]), 0.5).unwrap_or(0.0);
        let ground_velocity = DVec3::new(median(0), 0.0, median(2));
        let unit = leg_length * if is_lenient { LENIENT_SPEED_FACTOR } else { 1.0 };
        let foot_contacts = |velocities: &Vec<DVec3>| {
            let own: Vec<_> = velocities.iter().map(|v| v.length().min(v.distance(ground_velocity)) / unit).collect();
            // At a capture's rate a velocity spans several steps, and a slow one speaks for all of them.
            let margin = timeline.frames_in(VELOCITY_WINDOW) / 2;
            let around = |step: usize| &own[step.saturating_sub(margin)..own.len().min(step + margin + 1)];
            let speeds: Vec<_> =
                (0..own.len()).map(|step| around(step).iter().copied().fold(f64::MAX, f64::min)).collect();
            let ground_velocity =
                if ground_velocity.length() > RELEASED_SPEED * leg_length { ground_velocity } else { DVec3::ZERO };
            let mut runs = planted_runs(&speeds, timeline.frames_in(MIN_SWING_TIME));
            // A loop's first frame is its last, and is planted if that is.
            if timeline.is_loop && runs.last().is_some_and(|run| run.end == timeline.len()) && runs[0].start > 0 {
                runs.insert(0, 0..1);
            }
            Self { runs, speeds, ground_velocity }
        };
        velocities.iter().map(foot_contacts).collect()
    }

    /// Filters offsets of the foot so that they change only as it moves, and are constant while it is planted.
    pub(crate) fn hold_while_planted(&self, offsets: &[DVec3], timeline: &Timeline) -> Vec<DVec3> {
        let smoothed = timeline.smooth_over_distance(offsets, &self.speeds, OFFSET_SMOOTHING);
        timeline.hold_runs(&smoothed, &self.runs, |run| run.iter().sum::<DVec3>() / run.len() as f64)
    }

    /// Foot locking: pins a path of the target to the ground, in the runs in which the foot `is_down`. `to_target`
    /// converts a velocity of the source.
    pub(crate) fn lock(
        &self,
        path: &mut [DVec3],
        to_target: impl Fn(DVec3) -> DVec3,
        timeline: &Timeline,
        is_down: impl Fn(usize) -> bool,
    ) {
        let drift = |frame: usize| to_target(self.ground_velocity) * timeline.times[frame];
        let on_ground: Vec<_> = path.iter().enumerate().map(|(frame, &position)| position - drift(frame)).collect();
        let runs: Vec<_> = self.runs.iter().filter(|run| is_down(run.start + run.len() / 2)).cloned().collect();
        let pinned = timeline.hold_runs_with(&on_ground, &runs, |run| match run {
            // A loop's two ends must still meet.
            _ if timeline.is_loop && run.start == 0 => on_ground[0],
            _ if timeline.is_loop && run.end == timeline.len() => on_ground[run.end - 1],
            _ => on_ground[run.clone()].iter().sum::<DVec3>() / run.len() as f64,
        });
        for (frame, (position, pinned)) in path.iter_mut().zip(pinned).enumerate() {
            *position = (pinned + drift(frame)).with_y(position.y);
        }
    }

    /// Whether the foot stays planted from one frame to a later one.
    pub(crate) fn is_planted(&self, first: usize, last: usize) -> bool {
        let run = self.runs.get(self.runs.partition_point(|run| run.end <= last));
        run.is_some_and(|run| run.start <= first)
    }

    /// 0 while the foot is planted, rising to 1 as it gathers speed: how much a correction may move it unseen.
    pub(crate) fn swing_weight(&self, frame: usize) -> f64 {
        let steps = self.speeds.iter().take(frame + 1).skip(frame.saturating_sub(1));
        let speed = steps.fold(f64::INFINITY, |slowest, &speed| slowest.min(speed));
        if self.is_planted(frame, frame) { 0.0 } else { smoothstep((speed - RELEASED_SPEED) / SWING_FADE_SPEED) }
    }
}

/// Left, then right.
pub(crate) struct BipedContacts(pub(crate) Vec<FootContacts>);

impl BipedContacts {
    pub(crate) fn find(biped: &Biped, frames: &[Frame], is_lenient: bool, timeline: &Timeline) -> Self {
        let paths = biped.legs.map(|leg| path_of(frames, leg[2]));
        Self(FootContacts::detect(&paths, biped.leg_length, is_lenient, timeline))
    }

    fn planted_frames<'a>(&'a self, foot: usize, frames: &'a [Frame]) -> impl Iterator<Item = &'a Frame> + Clone {
        self.0[foot].runs.iter().flat_map(|run| &frames[run.clone()])
    }

    /// The height of a planted ankle, on the lowest level that the clip stands on.
    pub(crate) fn ankle_floor(&self, biped: &Biped, frames: &[Frame]) -> Option<f64> {
        let heights =
            (0..2).flat_map(|foot| self.planted_frames(foot, frames).map(move |f| f.positions[biped.legs[foot][2]].y));
        let lowest = quantile(heights.clone(), FLOOR_QUANTILE)?;
        quantile(heights.filter(|&height| height < lowest + FLOOR_LEVEL_HEIGHT * biped.leg_length), 0.5)
    }

    /// The rotation that lays a foot flat from its reference pose, judged by how it lies while it bears weight.
    pub(crate) fn flat_foot_rotation(&self, biped: &Biped, foot: usize, frames: &[Frame]) -> Option<DQuat> {
        let [_, knee, ankle] = biped.legs[foot];
        let is_upright =
            |frame: &&Frame| angle_between(frame.positions[knee] - frame.positions[ankle], DVec3::Y) < MAX_SHIN_TILT;
        let planted_frames = self.planted_frames(foot, frames).filter(is_upright);
        // The heel is down when the ankle is at its lowest.
        let low = quantile(planted_frames.clone().map(|frame| frame.positions[ankle].y), HEEL_DOWN_QUANTILE)?;
        let heel_down =
            planted_frames.filter(|frame| frame.positions[ankle].y <= low + HEEL_DOWN_MARGIN * biped.leg_length);
        let up: DVec3 = heel_down.map(|frame| frame.rotations[ankle].inverse() * DVec3::Y).sum();
        let limit = if biped.is_posed { MAX_POSED_FOOT_TILT_DEGREES } else { MAX_FOOT_TILT_DEGREES };
        (angle_between(up, DVec3::Y) < limit.to_radians()).then(|| swing(up, DVec3::Y))
    }
}

/// Both frames of a slow step are planted. Runs that are less than `gap` frames apart are merged.
fn planted_runs(speeds: &[f64], gap: usize) -> Vec<Range<usize>> {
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
