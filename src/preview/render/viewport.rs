//! A viewport is one camera on one group of models, over some times of one clip.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec3Swizzles};
use sinew_core::Length;
use sinew_dress::wardrobe::srgb_pixel;

use super::batches::BatchBuilder;
use super::camera::Camera;
use super::canvas::{Canvas, LETTER_WIDTH, LINE_HEIGHT, Rgb};
use super::floor::{Floor, Grid};
use super::{raster, shading};
use crate::View;
use crate::framing::{Bounds, CameraTrack, ClipMetrics};
use crate::group::Joint;
use crate::plan::{Plan, Playback};

/// The fraction of a frame's width and height that the models may fill. The rest is for labels and shadows.
const MAX_FILL: Vec2 = Vec2::new(0.92, 0.84);
const TEXT_COLOR: Rgb = [28, 33, 44];
const FAINT_TEXT_COLOR: Rgb = [72, 80, 96];
/// Pixels between a label and the frame's edge.
const MARGIN: u32 = 6;
/// The limits of a frame's width over its height: room for a label, and a row that stays readable.
const ASPECT_RANGE: [f32; 2] = [0.62, 1.5];
/// As a multiple of what is framed. It makes a long lens, whose perspective distorts little.
const CAMERA_DISTANCE: f64 = 3.5;
/// As a multiple of the models' size, so that the camera stays outside them.
const MIN_CLOSE_UP_DISTANCE: f64 = 1.5;
/// A close-up with no span shows the models' size over this, which is about a limb.
const CLOSE_UP_MAGNIFICATION: f64 = 3.0;
/// The least width or height that is framed, as a fraction of the models' size, for something flat seen edge-on.
const MIN_EXTENT: f64 = 0.05;
/// The angles from which a turntable is checked to fit its frame, 15° apart.
const TURNTABLE_SAMPLES: u32 = 24;

/// The times and viewports of one clip.
pub(super) struct ClipFrames<'a> {
    pub playback: &'a Playback,
    /// In seconds from the clip's start.
    pub times: Vec<f64>,
    /// The source, if any, comes just before the result that it is to be compared with.
    pub viewports: Vec<Viewport>,
}

pub(super) struct Viewport {
    group: usize,
    view: View,
    followed: Option<Joint>,
    metrics: ClipMetrics,
    grid: Grid,
    /// One per time, with no focal length yet.
    cameras: Vec<Camera>,
    /// What must fit, in metres at the target: its middle, and its width and height.
    middle: Vec2,
    extent: Vec2,
}

/// How the camera behaves over a clip.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CameraMode {
    Stills,
    /// The last frame leads into the first.
    Loop,
    /// A loop in which the camera orbits once.
    Turntable,
}

impl<'a> ClipFrames<'a> {
    /// `group_metrics` has one per group.
    pub(super) fn new(
        plan: &Plan,
        playback: &'a Playback,
        group_metrics: &[ClipMetrics],
        times: Vec<f64>,
        views: &[View],
        mode: CameraMode,
    ) -> Self {
        let span = plan.options.span.map(Length::metres);
        let whole = [vec![None; plan.groups.len()]];
        let mut viewports = Vec::new();
        for followed in if plan.followed.is_empty() { &whole[..] } else { &plan.followed } {
            let mut per_group = Vec::new();
            for (index, (group, metrics)) in plan.groups.iter().zip(group_metrics).enumerate() {
                let clip_set = &playback.clip_sets[index];
                let position = |joint: Joint, seconds| {
                    group.pose(clip_set, seconds)[joint.model].node_to_world[joint.node].translation
                };
                let track = match followed[index] {
                    Some(joint) => {
                        CameraTrack { path: times.iter().map(|&it| position(joint, it)).collect(), points: Vec::new() }
                    }
                    None => metrics.camera_track(group, clip_set, &times, mode != CameraMode::Stills),
                };
                let setup =
                    ViewSetup { group: index, metrics: *metrics, heading: group.models[0].heading(), track, mode };
                let close_up =
                    followed[index].map(|joint| (joint, span.unwrap_or(metrics.size / CLOSE_UP_MAGNIFICATION)));
                let mut own: Vec<_> = views.iter().map(|&view| setup.viewport(view, close_up)).collect();
                // Views of one group share a scale, so that they can be read against each other.
                let extent = own.iter().fold(Vec2::ZERO, |widest, viewport| widest.max(viewport.extent));
                own.iter_mut().for_each(|viewport| viewport.extent = extent);
                per_group.push(own.into_iter());
            }
            views.iter().for_each(|_| viewports.extend(per_group.iter_mut().filter_map(Iterator::next)));
        }
        Self { playback, times, viewports }
    }

    /// The size of every frame of an image.
    pub(super) fn frame_size(plan: &Plan, sequences: &[Self]) -> UVec2 {
        let wanted = plan.options.size.unwrap_or_default();
        let aspects = sequences
            .iter()
            .flat_map(|it| &it.viewports)
            .map(|viewport| viewport.extent / MAX_FILL)
            .map(|it| it.x / it.y);
        let mut aspects: Vec<_> = aspects.collect();
        // One wide clip among many, such as a fall, is drawn smaller instead of widening them all.
        let quartile = aspects.len() * 3 / 4;
        let aspect = aspects.select_nth_unstable_by(quartile, f32::total_cmp).1.clamp(ASPECT_RANGE[0], ASPECT_RANGE[1]);
        UVec2::new(wanted.width.unwrap_or((wanted.height as f32 * aspect / 2.0).ceil() as u32 * 2), wanted.height)
    }

    /// Only a frame that `is_first` in its row says what the whole row shows.
    pub(super) fn frame(
        &self,
        builder: &BatchBuilder,
        viewport: &Viewport,
        time_index: usize,
        size: UVec2,
        is_first: bool,
    ) -> Canvas {
        let plan = builder.plan;
        let posed = plan.groups[viewport.group].pose(&self.playback.clip_sets[viewport.group], self.times[time_index]);
        let batches = builder.batches(viewport.group, &posed, viewport.metrics.size);

        let per_metre = (size.as_vec2() * MAX_FILL / viewport.extent).min_element();
        let mut camera = viewport.cameras[time_index];
        camera.focal_length *= per_metre;
        camera.centre = size.as_vec2() / 2.0 - viewport.middle * per_metre;
        let floor_extent = f64::from(size.max_element() as f32 / per_metre);
        let floor = Floor::new(viewport.grid, viewport.metrics.size, floor_extent, &camera, &batches);
        let mut canvas = raster::render(&batches, &camera, &floor, size);
        if !plan.options.no_labels {
            self.label(&mut canvas, plan, viewport, self.times[time_index], is_first);
        }
        canvas
    }

    fn label(&self, canvas: &mut Canvas, plan: &Plan, viewport: &Viewport, seconds: f64, is_first: bool) {
        let (group, bottom) = (&plan.groups[viewport.group], canvas.size.y - LINE_HEIGHT - MARGIN / 2);
        let clock = format!("{seconds:.2}s {:.0}f", seconds * self.playback.frame_rate);
        let clock = if self.playback.duration > 0.0 { &*clock } else { "" };
        canvas.write(UVec2::new(MARGIN, bottom), clock, TEXT_COLOR);
        if !is_first {
            return;
        }
        let side = (plan.groups.len() > 1).then_some(if viewport.group == 0 { "source" } else { "result" });
        let view = (plan.options.views.len() > 1
            || self.viewports[0].view != viewport.view
            || viewport.view != View::THREE_QUARTER)
            .then(|| viewport.view.label());
        let heat_map_joint =
            plan.heat_map_joint[viewport.group].filter(|joint| group.models[joint.model].has_triangles());
        let [followed, heat_map_joint] =
            [viewport.followed, heat_map_joint].map(|joint| joint.map(|joint| group.name_of(joint)));
        let mut title: Vec<_> = [side, self.playback.name.as_deref(), followed, view.as_deref(), heat_map_joint]
            .into_iter()
            .flatten()
            .collect();
        if title.is_empty() {
            title.push(&group.models[0].input.name);
        }
        let mut top = MARGIN - 2;
        for line in wrapped(&title, ((canvas.size.x - MARGIN) / LETTER_WIDTH) as usize) {
            canvas.write(UVec2::new(MARGIN, top), &line, TEXT_COLOR);
            top += LINE_HEIGHT;
        }
        if heat_map_joint.is_some() {
            legend(canvas, top + MARGIN);
        }

        let rounded = |metres: f64| Length::from_metres(format!("{metres:.2e}").parse().unwrap_or(metres));
        let mut scale = format!("grid {}", rounded(viewport.grid.step));
        if viewport.grid.height != 0.0 {
            scale += &format!(" at {}", rounded(viewport.grid.height));
        }
        let left = canvas.size.x.saturating_sub(MARGIN + LETTER_WIDTH * scale.len() as u32);
        if left > MARGIN + LETTER_WIDTH * clock.len() as u32 {
            canvas.write(UVec2::new(left, bottom), &scale, FAINT_TEXT_COLOR);
        }
    }
}

/// Joins the parts into lines of at most `max_letters` letters. A longer part has a line to itself.
fn wrapped(parts: &[&str], max_letters: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for &part in parts {
        match lines.last_mut().filter(|line| line.chars().count() + 3 + part.chars().count() <= max_letters) {
            Some(line) => line.extend([" · ", part]),
            None => lines.push(part.to_owned()),
        }
    }
    lines
}

/// A bar of the colours of weights, from 1 down to 0.
fn legend(canvas: &mut Canvas, top: u32) {
    let length = canvas.size.y / 4;
    for step in 0..length + 6 {
        let color = srgb_pixel(shading::heat(1.0 - step as f32 / length as f32));
        (0..8).for_each(|x| canvas.blend(UVec2::new(MARGIN + x, top + step), color, u8::MAX));
    }
    for (text, down) in [("1", 4), (".5", length / 2), ("0", length + 2)] {
        canvas.write(UVec2::new(MARGIN + 11, top + down - LINE_HEIGHT / 2), text, FAINT_TEXT_COLOR);
    }
}

/// What the views of one group have in common.
struct ViewSetup {
    group: usize,
    metrics: ClipMetrics,
    heading: f64,
    track: CameraTrack,
    mode: CameraMode,
}

impl ViewSetup {
    /// A close-up is a joint and the height to show.
    fn viewport(&self, view: View, close_up: Option<(Joint, f64)>) -> Viewport {
        let Self { group, metrics, heading, track: CameraTrack { ref path, ref points }, mode } = *self;
        let bounds = Bounds::of(points.iter().copied());
        let distance = close_up
            .map_or(CAMERA_DISTANCE * bounds.sides().max_element().max(metrics.size), |(_, span)| {
                (CAMERA_DISTANCE * span).max(MIN_CLOSE_UP_DISTANCE * metrics.size)
            });
        let camera = |target: DVec3, revolutions: f64| {
            let azimuth = heading + view.azimuth.to_radians() + revolutions * std::f64::consts::TAU;
            Camera::new(target + bounds.centre(), distance, azimuth, view.elevation.to_radians())
        };
        let spin = if mode == CameraMode::Turntable { 1.0 } else { 0.0 };
        let cameras =
            (0..path.len()).map(|time_index| camera(path[time_index], spin * time_index as f64 / path.len() as f64));

        let angles = (0..if mode == CameraMode::Turntable { TURNTABLE_SAMPLES } else { 1 })
            .map(|step| f64::from(step) / f64::from(TURNTABLE_SAMPLES));
        let projected = angles.map(|revolutions| camera(DVec3::ZERO, revolutions)).flat_map(|camera| {
            points.iter().map(move |&point| camera.project(camera.point_in_view(point)).as_dvec2().extend(0.0))
        });
        let projected = Bounds::of(projected);
        let extent = close_up
            .map_or(projected.sides().xy().max(DVec2::splat(MIN_EXTENT * metrics.size)).as_vec2(), |(_, span)| {
                MAX_FILL * span as f32
            });

        let step = ClipMetrics::grid_step_for(close_up.map_or(metrics.size, |(_, span)| span));
        let mut grid = Grid { height: metrics.floor, step, along: DVec2::X };
        if let (CameraMode::Loop, true, Some(along)) = (mode, metrics.is_cycle, metrics.travel.xz().try_normalize()) {
            // A whole number of squares goes by in each cycle, so the floor loops too.
            let stride = metrics.travel.xz().length();
            let squares = (stride / grid.step).round();
            if squares >= 1.0 {
                (grid.along, grid.step) = (along, stride / squares);
            }
        }
        let (followed, middle) = (close_up.map(|(joint, _)| joint), projected.centre().xy().as_vec2());
        Viewport { group, view, followed, metrics, grid, cameras: cameras.collect(), middle, extent }
    }
}
