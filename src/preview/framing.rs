//! Frames a group of models during a clip: their size, their floor, and the path that the camera follows.

use std::ops::Range;

use glam::DVec3;
use sinew_core::parallel::Parallel;
use sinew_core::sort::sort_f64;

use super::group::{ClipSet, ModelGroup};

/// The intervals at whose ends a clip's size and floor are measured. A few will do, since framing has margins.
const SAMPLE_INTERVALS: usize = 12;
/// Points are outliers if they are this many times farther out than all the rest. No limb leaves so wide a gap.
const OUTLIER_GAP: f64 = 4.0;
/// With fewer points than a box has corners, none can be told to be an outlier.
const MIN_POINTS_FOR_OUTLIERS: usize = 8;
/// The radius of the filter that smooths the camera's path, in seconds. It spans a stride, so steps do not shake it.
const SMOOTHING_SECONDS: f64 = 0.7;
/// In metres. Outside this, the renderer's `f32` arithmetic would underflow or overflow.
const USABLE_SIZES: Range<f64> = 1e-12..1e15;
/// A model that sinks less than this fraction of its size below 0 still stands on a floor at 0, so that sinking shows.
const MAX_SINK: f64 = 0.15;
/// As a fraction of the size: how far a cycle's last pose may differ from its first, and the least travel that counts.
const CYCLE_TOLERANCE: f64 = 0.02;
/// The camera moves once the models range this fraction of their size, since a frame that held it all would shrink
/// them.
const MAX_DRIFT: f64 = 0.4;
/// The same upwards. It is larger, so that a jump is seen against the floor.
const MAX_CLIMB: f64 = 1.0;
/// The farthest that smoothing may leave the camera behind, as a fraction of the size.
const MAX_CAMERA_LAG: f64 = 0.3;
/// The fewest squares of the floor across what is shown, so that a sliding foot is always near a line.
const MIN_GRID_SQUARES: f64 = 6.0;

/// What holds for a whole clip.
#[derive(Clone, Copy)]
pub(super) struct ClipMetrics {
    /// The longest side of the largest model's bounding box, in metres.
    pub size: f64,
    /// The floor's height: 0, or the lowest point if nothing ever comes near 0.
    pub floor: f64,
    /// Whether the last pose is the first again, perhaps somewhere else.
    pub is_cycle: bool,
    /// The displacement from the first pose to the last, on the axes that the camera follows.
    pub travel: DVec3,
    duration: f64,
    /// Per axis, 1 if the camera follows the models and 0 if not.
    followed_axes: DVec3,
}

/// The camera's path over some times of a clip.
pub(super) struct CameraTrack {
    /// Per time, the point that the camera moves with.
    pub path: Vec<DVec3>,
    /// The points that must be in view at some time, relative to the path.
    pub points: Vec<DVec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    /// With no points, the origin.
    pub(super) fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let boxes = points.into_iter().map(|point| (point, point));
        let (min, max) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self { min, max }
    }

    pub(super) fn sides(self) -> DVec3 {
        self.max - self.min
    }

    pub(super) fn centre(self) -> DVec3 {
        self.min.midpoint(self.max)
    }
}

impl ClipMetrics {
    pub(super) fn of(group: &ModelGroup, clip_set: &ClipSet) -> Self {
        let duration = group.duration(clip_set);
        let hull_at =
            |clip_set, seconds| group.hulls(clip_set, seconds).into_iter().map(without_outliers).collect::<Vec<_>>();
        let steps = if duration > 0.0 { SAMPLE_INTERVALS } else { 0 };
        let hulls_per_time: Vec<_> =
            (0..=steps).map(|step| hull_at(clip_set, duration * step as f64 / SAMPLE_INTERVALS as f64)).collect();
        let at_rest = group.at_rest();
        let at_rest = hull_at(&at_rest, 0.0);

        let size_of = |points: &Vec<DVec3>| Bounds::of(points.iter().copied()).sides().max_element();
        let size = hulls_per_time.iter().flatten().map(size_of).fold(0.0, f64::max);
        let size = if USABLE_SIZES.contains(&size) { size } else { 1.0 };
        let bounds = |models: &Vec<Vec<DVec3>>| Bounds::of(models.iter().flatten().copied());
        let boxes: Vec<_> = hulls_per_time.iter().map(bounds).collect();
        let is_near_zero = |bounds: &Bounds| (-MAX_SINK * size..size).contains(&bounds.min.y);
        let has_floor = boxes.iter().any(is_near_zero) || is_near_zero(&bounds(&at_rest));
        let floor = if has_floor { 0.0 } else { boxes.iter().map(|it| it.min.y).fold(f64::MAX, f64::min) };

        let (first, last) = (hulls_per_time[0].concat(), hulls_per_time[steps].concat());
        let displacements = Bounds::of(first.iter().zip(&last).map(|(first, last)| last - first));
        let is_cycle =
            steps > 0 && first.len() == last.len() && displacements.sides().max_element() < CYCLE_TOLERANCE * size;
        let travel = if is_cycle { displacements.centre() } else { boxes[steps].centre() - boxes[0].centre() };
        let range = Bounds::of(boxes.iter().map(|bounds| bounds.centre())).sides() / size;
        let travels =
            range.x.max(range.z) > MAX_DRIFT || is_cycle && travel.with_y(0.0).length() > CYCLE_TOLERANCE * size;
        let climbs = range.y > MAX_CLIMB || is_cycle && travel.y.abs() > CYCLE_TOLERANCE * size;
        let followed_axes = DVec3::new(f64::from(travels), f64::from(climbs), f64::from(travels));
        Self { size, floor, is_cycle, travel: travel * followed_axes, duration, followed_axes }
    }

    /// The side of the floor's squares: a round length, of which some six to fifteen make up `span`.
    pub(super) fn grid_step_for(span: f64) -> f64 {
        let wanted = span / MIN_GRID_SQUARES;
        let decade = 10f64.powi(wanted.log10().floor() as i32);
        [5.0, 2.5, 1.0].map(|it| it * decade).into_iter().find(|&step| step <= wanted).unwrap_or(decade)
    }

    /// Between stills the camera can jump, but its path is smoothed when the frames are played.
    pub(super) fn camera_track(
        &self,
        group: &ModelGroup,
        clip_set: &ClipSet,
        times: &[f64],
        is_played: bool,
    ) -> CameraTrack {
        let hull_at = |&seconds: &f64| group.hulls(clip_set, seconds).into_iter().flat_map(without_outliers).collect();
        let hulls_per_time: Vec<Vec<_>> = times.iter().par_map(hull_at);
        let linear = |seconds: f64| self.travel * if seconds < self.duration { seconds / self.duration } else { 1.0 };
        let deviation: Vec<_> = (hulls_per_time.iter().zip(times))
            .map(|(points, &seconds)| {
                (Bounds::of(points.iter().copied()).centre() - linear(seconds)) * self.followed_axes
            })
            .collect();
        // A camera at constant velocity lets the eye judge the model's speed, so it leaves that path only when it must.
        let must_deviate = Bounds::of(deviation.iter().copied()).sides().max_element() > MAX_DRIFT * self.size;
        let smoothed = |seconds: f64| {
            let (mut sum, mut total) = (DVec3::ZERO, 0.0);
            for (&other, deviation) in times.iter().zip(&deviation) {
                let apart = (other - seconds).abs();
                let apart = if self.is_cycle { apart.min((self.duration - apart).abs()) } else { apart };
                let weight = (1.0 - (apart / SMOOTHING_SECONDS).powi(2)).max(0.0).powi(2);
                (sum, total) = (sum + deviation * weight, total + weight);
            }
            sum / total
        };
        let position = |(&seconds, &deviation): (&f64, &DVec3)| match (must_deviate, is_played) {
            (false, _) => linear(seconds),
            (true, false) => linear(seconds) + deviation,
            (true, true) => {
                linear(seconds)
                    + deviation
                    + (smoothed(seconds) - deviation).clamp_length_max(MAX_CAMERA_LAG * self.size)
            }
        };
        let path: Vec<_> = times.iter().zip(&deviation).map(position).collect();

        let mut points = Vec::new();
        for (hull, position) in hulls_per_time.iter().zip(&path) {
            let bounds = Bounds::of(hull.iter().copied());
            let on_floor =
                (self.followed_axes.y == 0.0 && bounds.min.y > self.floor).then(|| bounds.centre().with_y(self.floor));
            points.extend(hull.iter().chain(&on_floor).map(|point| point - position));
        }
        CameraTrack { path, points }
    }
}

/// Leaves out what would shrink the rest to a speck: a marker left far away, or the corners of a ground plane.
fn without_outliers(mut points: Vec<DVec3>) -> Vec<DVec3> {
    points.retain(|point| point.abs().cmplt(DVec3::splat(USABLE_SIZES.end)).all());
    if points.len() < MIN_POINTS_FOR_OUTLIERS {
        return points;
    }
    let median = |axis: usize| {
        let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    let middle = DVec3::new(median(0), median(1), median(2));
    let mut distances: Vec<_> = points.iter().map(|point| point.distance(middle)).collect();
    sort_f64(&mut distances);
    let outer = &distances[points.len() * 3 / 4..];
    if let Some(gap) = outer.windows(2).find(|pair| pair[0] > 0.0 && pair[1] > OUTLIER_GAP * pair[0]) {
        points.retain(|point| point.distance(middle) <= gap[0]);
    }
    points
}
