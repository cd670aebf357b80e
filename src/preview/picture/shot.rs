//! One camera on one stage, over some moments of one clip.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec3Swizzles};
use sinew_core::Length;
use sinew_dress::wardrobe::srgb_pixel;

use super::camera::Camera;
use super::canvas::{Canvas, LETTER_WIDTH, LINE_HEIGHT, Rgb};
use super::floor::{Floor, Grid};
use super::studio::Studio;
use super::{paint, raster};
use crate::View;
use crate::blocking::{Blocking, Bounds, Survey};
use crate::show::{Act, Show};
use crate::stage::Joint;

/// The share of a frame's width and height that the actors may fill.
const FILLED: Vec2 = Vec2::new(0.92, 0.84);
const INK: Rgb = [28, 33, 44];
const FAINT_INK: Rgb = [72, 80, 96];
const MARGIN: u32 = 6;

/// The shots of one clip.
pub(super) struct Sequence<'a> {
    pub act: &'a Act,
    /// In seconds from the clip's start.
    pub times: Vec<f64>,
    /// The source, if any, comes just before the result that it is to be compared with.
    pub shots: Vec<Shot>,
}

pub(super) struct Shot {
    stage: usize,
    view: View,
    followed: Option<Joint>,
    survey: Survey,
    grid: Grid,
    /// One per moment, with no lens yet.
    cameras: Vec<Camera>,
    /// What must fit, in metres at the target: its middle, and its width and height.
    middle: Vec2,
    extent: Vec2,
}

/// How the camera behaves over a sequence.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filming {
    Stills,
    /// The last frame leads into the first.
    Loop,
    /// A loop in which the camera goes once round.
    Turntable,
}

impl<'a> Sequence<'a> {
    /// `surveys` has one per stage.
    pub(super) fn new(
        show: &Show,
        act: &'a Act,
        surveys: &[Survey],
        times: Vec<f64>,
        views: &[View],
        filming: Filming,
    ) -> Self {
        let span = show.options.span.map(Length::metres);
        let whole = [vec![None; show.stages.len()]];
        let mut shots = Vec::new();
        for followed in if show.followed.is_empty() { &whole[..] } else { &show.followed } {
            let mut per_stage = Vec::new();
            for (index, (stage, survey)) in show.stages.iter().zip(surveys).enumerate() {
                let take = &act.takes[index];
                let place = |joint: Joint, seconds| {
                    stage.pose(take, seconds)[joint.actor].node_to_world[joint.node].translation
                };
                let blocking = match followed[index] {
                    Some(joint) => {
                        Blocking { path: times.iter().map(|&it| place(joint, it)).collect(), points: Vec::new() }
                    }
                    None => survey.blocking(stage, take, &times, filming != Filming::Stills),
                };
                let set = Set { stage: index, survey: *survey, heading: stage.actors[0].heading(), blocking, filming };
                let close_up = followed[index].map(|joint| (joint, span.unwrap_or(survey.size / 3.0)));
                let mut own: Vec<_> = views.iter().map(|&view| set.shot(view, close_up)).collect();
                // Views of one stage share a scale, so that they can be read against each other.
                let extent = own.iter().fold(Vec2::ZERO, |most, shot| most.max(shot.extent));
                own.iter_mut().for_each(|shot| shot.extent = extent);
                per_stage.push(own.into_iter());
            }
            views.iter().for_each(|_| shots.extend(per_stage.iter_mut().filter_map(Iterator::next)));
        }
        Self { act, times, shots }
    }

    /// The size of every frame of a picture.
    pub(super) fn frame_size(show: &Show, sequences: &[Self]) -> UVec2 {
        let wanted = show.options.size.unwrap_or_default();
        let needs = sequences.iter().flat_map(|it| &it.shots).map(|shot| shot.extent / FILLED).map(|it| it.x / it.y);
        let mut needs: Vec<_> = needs.collect();
        // One wide clip among many, such as a fall, is drawn smaller instead of widening them all.
        let place = needs.len() * 3 / 4;
        let aspect = needs.select_nth_unstable_by(place, f32::total_cmp).1.clamp(0.62, 1.5);
        UVec2::new(wanted.width.unwrap_or((wanted.height as f32 * aspect / 2.0).ceil() as u32 * 2), wanted.height)
    }

    /// Only a frame that `leads` its row says what the whole row shows.
    pub(super) fn frame(&self, studio: &Studio, shot: &Shot, moment: usize, size: UVec2, leads: bool) -> Canvas {
        let show = studio.show;
        let posed = show.stages[shot.stage].pose(&self.act.takes[shot.stage], self.times[moment]);
        let batches = studio.batches(shot.stage, &posed, shot.survey.size);

        let per_metre = (size.as_vec2() * FILLED / shot.extent).min_element();
        let mut camera = shot.cameras[moment];
        camera.focal_length *= per_metre;
        camera.centre = size.as_vec2() / 2.0 - shot.middle * per_metre;
        let reach = f64::from(size.max_element() as f32 / per_metre);
        let floor = Floor::new(shot.grid, shot.survey.size, reach, &camera, &batches);
        let mut canvas = raster::render(&batches, &camera, &floor, size);
        if !show.options.no_labels {
            self.label(&mut canvas, show, shot, self.times[moment], leads);
        }
        canvas
    }

    fn label(&self, canvas: &mut Canvas, show: &Show, shot: &Shot, seconds: f64, leads: bool) {
        let (stage, bottom) = (&show.stages[shot.stage], canvas.size.y - LINE_HEIGHT - MARGIN / 2);
        let clock = format!("{seconds:.2}s {:.0}f", seconds * self.act.frame_rate);
        let clock = if self.act.duration > 0.0 { &*clock } else { "" };
        canvas.write(UVec2::new(MARGIN, bottom), clock, INK);
        if !leads {
            return;
        }
        let side = (show.stages.len() > 1).then_some(if shot.stage == 0 { "source" } else { "result" });
        let view =
            (show.options.views.len() > 1 || self.shots[0].view != shot.view || shot.view != View::THREE_QUARTER)
                .then(|| shot.view.label());
        let weighed = show.weighed[shot.stage].filter(|joint| stage.actors[joint.actor].has_surface());
        let [followed, weighed] = [shot.followed, weighed].map(|joint| joint.map(|joint| stage.name_of(joint)));
        let mut title: Vec<_> =
            [side, self.act.name.as_deref(), followed, view.as_deref(), weighed].into_iter().flatten().collect();
        if title.is_empty() {
            title.push(&stage.actors[0].subject.name);
        }
        let mut top = MARGIN - 2;
        for line in wrapped(&title, ((canvas.size.x - MARGIN) / LETTER_WIDTH) as usize) {
            canvas.write(UVec2::new(MARGIN, top), &line, INK);
            top += LINE_HEIGHT;
        }
        if weighed.is_some() {
            legend(canvas, top + MARGIN);
        }

        let rounded = |metres: f64| Length::from_metres(format!("{metres:.2e}").parse().unwrap_or(metres));
        let mut scale = format!("grid {}", rounded(shot.grid.step));
        if shot.grid.height != 0.0 {
            scale += &format!(" at {}", rounded(shot.grid.height));
        }
        let left = canvas.size.x.saturating_sub(MARGIN + LETTER_WIDTH * scale.len() as u32);
        if left > MARGIN + LETTER_WIDTH * clock.len() as u32 {
            canvas.write(UVec2::new(left, bottom), &scale, FAINT_INK);
        }
    }
}

/// Joins the parts into lines of at most `room` letters. A longer part has a line to itself.
fn wrapped(parts: &[&str], room: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for &part in parts {
        match lines.last_mut().filter(|line| line.chars().count() + 3 + part.chars().count() <= room) {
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
        let color = srgb_pixel(paint::heat(1.0 - step as f32 / length as f32));
        (0..8).for_each(|x| canvas.blend(UVec2::new(MARGIN + x, top + step), color, u8::MAX));
    }
    for (text, down) in [("1", 4), (".5", length / 2), ("0", length + 2)] {
        canvas.write(UVec2::new(MARGIN + 11, top + down - LINE_HEIGHT / 2), text, FAINT_INK);
    }
}

/// What the views of one stage have in common.
struct Set {
    stage: usize,
    survey: Survey,
    heading: f64,
    blocking: Blocking,
    filming: Filming,
}

impl Set {
    /// A close-up is a joint and the height to take in.
    fn shot(&self, view: View, close_up: Option<(Joint, f64)>) -> Shot {
        let Self { stage, survey, heading, blocking: Blocking { ref path, ref points }, filming } = *self;
        let bounds = Bounds::of(points.iter().copied());
        let distance = close_up.map_or(3.5 * bounds.sides().max_element().max(survey.size), |(_, span)| {
            (3.5 * span).max(1.5 * survey.size)
        });
        let camera = |target: DVec3, turns: f64| {
            let round = heading + view.round.to_radians() + turns * std::f64::consts::TAU;
            Camera::new(target + bounds.centre(), distance, round, view.up.to_radians())
        };
        let spin = if filming == Filming::Turntable { 1.0 } else { 0.0 };
        let cameras = (0..path.len()).map(|moment| camera(path[moment], spin * moment as f64 / path.len() as f64));

        let angles = (0..if filming == Filming::Turntable { 24 } else { 1 }).map(|step| f64::from(step) / 24.0);
        let seen = angles.map(|turns| camera(DVec3::ZERO, turns)).flat_map(|camera| {
            points.iter().map(move |&point| camera.project(camera.point_in_view(point)).as_dvec2().extend(0.0))
        });
        let seen = Bounds::of(seen);
        let extent = close_up.map_or(seen.sides().xy().max(DVec2::splat(0.05 * survey.size)).as_vec2(), |(_, span)| {
            FILLED * span as f32
        });

        let step = Survey::step_within(close_up.map_or(survey.size, |(_, span)| span));
        let mut grid = Grid { height: survey.floor, step, along: DVec2::X };
        if let (Filming::Loop, true, Some(along)) = (filming, survey.is_cycle, survey.travel.xz().try_normalize()) {
            // A whole number of squares goes by in each cycle, so the floor loops too.
            let stride = survey.travel.xz().length();
            let squares = (stride / grid.step).round();
            if squares >= 1.0 {
                (grid.along, grid.step) = (along, stride / squares);
            }
        }
        let (followed, middle) = (close_up.map(|(joint, _)| joint), seen.centre().xy().as_vec2());
        Shot { stage, view, followed, survey, grid, cameras: cameras.collect(), middle, extent }
    }
}
