//! Where a stage's actors go during a clip: their size, their floor, and the path that a camera follows.

use glam::DVec3;
use sinew_core::parallel::Parallel;

use super::stage::{Stage, Take};

/// The moments of a clip, besides its end, that its size and its floor are judged at.
const SURVEYED: usize = 12;
/// Points are strays if they are this many times farther out than all the rest.
const STRAY_GAP: f64 = 4.0;
/// How far back and ahead a camera looks to steady itself, in seconds.
const STEADYING: f64 = 0.7;

/// What holds for a whole clip.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    /// The longest side of the box round the largest actor, in metres.
    pub size: f64,
    /// 0, unless nothing ever comes near that height.
    pub floor: f64,
    /// Whether the last pose is the first again, perhaps somewhere else.
    pub is_cycle: bool,
    /// From the first pose to the last.
    pub travel: DVec3,
    duration: f64,
    /// Whether the camera has to go along, per axis.
    pursuit: DVec3,
}

/// The actors at some moments of a clip.
pub(super) struct Blocking {
    /// Per moment, where the camera's dolly is.
    pub path: Vec<DVec3>,
    /// What must be in sight at one moment or another, relative to the dolly.
    pub points: Vec<DVec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub least: DVec3,
    pub most: DVec3,
}

impl Bounds {
    /// With no points, the origin.
    pub(super) fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let boxes = points.into_iter().map(|point| (point, point));
        let (least, most) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self { least, most }
    }

    pub(super) fn sides(self) -> DVec3 {
        self.most - self.least
    }

    pub(super) fn centre(self) -> DVec3 {
        self.least.midpoint(self.most)
    }
}

impl Survey {
    pub(super) fn of(stage: &Stage, take: &Take) -> Self {
        let duration = stage.duration(take);
        let seen = |take, seconds| stage.outlines(take, seconds).into_iter().map(without_strays).collect::<Vec<_>>();
        let steps = if duration > 0.0 { SURVEYED } else { 0 };
        let moments: Vec<_> = (0..=steps).map(|step| seen(take, duration * step as f64 / SURVEYED as f64)).collect();
        let at_rest = stage.at_rest();
        let at_rest = seen(&at_rest, 0.0);

        let size_of = |points: &Vec<DVec3>| Bounds::of(points.iter().copied()).sides().max_element();
        let size = moments.iter().flatten().map(size_of).fold(0.0, f64::max);
        let size = if (1e-12..1e15).contains(&size) { size } else { 1.0 };
        let bounds = |actors: &Vec<Vec<DVec3>>| Bounds::of(actors.iter().flatten().copied());
        let boxes: Vec<_> = moments.iter().map(bounds).collect();
        let is_near_zero = |bounds: &Bounds| (-0.15 * size..size).contains(&bounds.least.y);
        let has_floor = boxes.iter().any(is_near_zero) || is_near_zero(&bounds(&at_rest));
        let floor = if has_floor { 0.0 } else { boxes.iter().map(|it| it.least.y).fold(f64::MAX, f64::min) };

        let (first, last) = (moments[0].concat(), moments[steps].concat());
        let shifts = Bounds::of(first.iter().zip(&last).map(|(first, last)| last - first));
        let is_cycle = steps > 0 && first.len() == last.len() && shifts.sides().max_element() < 0.02 * size;
        let travel = if is_cycle { shifts.centre() } else { boxes[steps].centre() - boxes[0].centre() };
        let roaming = Bounds::of(boxes.iter().map(|bounds| bounds.centre())).sides() / size;
        let goes_along = roaming.x.max(roaming.z) > 0.4 || is_cycle && travel.with_y(0.0).length() > 0.02 * size;
        let climbs = roaming.y > 1.0 || is_cycle && travel.y.abs() > 0.02 * size;
        let pursuit = DVec3::new(f64::from(goes_along), f64::from(climbs), f64::from(goes_along));
        Self { size, floor, is_cycle, travel: travel * pursuit, duration, pursuit }
    }

    /// The side of the floor's squares: a round length, of which some six to fifteen make up `span`.
    pub(super) fn step_within(span: f64) -> f64 {
        let wanted = span / 6.0;
        let decade = 10f64.powi(wanted.log10().floor() as i32);
        [5.0, 2.5, 1.0].map(|it| it * decade).into_iter().find(|&step| step <= wanted).unwrap_or(decade)
    }

    /// Between stills the camera can jump, but when the frames are played it is steadied.
    pub(super) fn blocking(&self, stage: &Stage, take: &Take, times: &[f64], is_played: bool) -> Blocking {
        let seen = |&seconds: &f64| stage.outlines(take, seconds).into_iter().flat_map(without_strays).collect();
        let moments: Vec<Vec<_>> = times.iter().par_map(seen);
        let steady = |seconds: f64| self.travel * if seconds < self.duration { seconds / self.duration } else { 1.0 };
        let sway: Vec<_> = (moments.iter().zip(times))
            .map(|(points, &seconds)| (Bounds::of(points.iter().copied()).centre() - steady(seconds)) * self.pursuit)
            .collect();
        // A dolly that keeps its speed lets the eye judge the actor's, so it swerves only when it must.
        let swerves = Bounds::of(sway.iter().copied()).sides().max_element() > 0.4 * self.size;
        let steadied = |seconds: f64| {
            let (mut sum, mut total) = (DVec3::ZERO, 0.0);
            for (&other, sway) in times.iter().zip(&sway) {
                let apart = (other - seconds).abs();
                let apart = if self.is_cycle { apart.min((self.duration - apart).abs()) } else { apart };
                let weight = (1.0 - (apart / STEADYING).powi(2)).max(0.0).powi(2);
                (sum, total) = (sum + sway * weight, total + weight);
            }
            sum / total
        };
        let place = |(&seconds, &sway): (&f64, &DVec3)| match (swerves, is_played) {
            (false, _) => steady(seconds),
            (true, false) => steady(seconds) + sway,
            (true, true) => steady(seconds) + sway + (steadied(seconds) - sway).clamp_length_max(0.3 * self.size),
        };
        let path: Vec<_> = times.iter().zip(&sway).map(place).collect();

        let mut points = Vec::new();
        for (moment, dolly) in moments.iter().zip(&path) {
            let bounds = Bounds::of(moment.iter().copied());
            let underfoot =
                (self.pursuit.y == 0.0 && bounds.least.y > self.floor).then(|| bounds.centre().with_y(self.floor));
            points.extend(moment.iter().chain(&underfoot).map(|point| point - dolly));
        }
        Blocking { path, points }
    }
}

/// Leaves out what would shrink the rest to a speck: a marker left far away, or the corners of a ground plane.
fn without_strays(mut points: Vec<DVec3>) -> Vec<DVec3> {
    points.retain(|point| point.abs().cmplt(DVec3::splat(1e15)).all());
    if points.len() < 8 {
        return points;
    }
    let median = |axis: usize| {
        let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    let middle = DVec3::new(median(0), median(1), median(2));
    let mut distances: Vec<_> = points.iter().map(|point| point.distance(middle)).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let outer = &distances[points.len() * 3 / 4..];
    if let Some(gap) = outer.windows(2).find(|pair| pair[0] > 0.0 && pair[1] > STRAY_GAP * pair[0]) {
        points.retain(|point| point.distance(middle) <= gap[0]);
    }
    points
}
