//! What can be asked of a pose, and each goal's part of the normal equations.

use std::ops::Range;

use glam::{DQuat, DVec3};
use sinew_core::model::NodeId;

use super::linkage::{Correction, Linkage, PosedLink};
use crate::kinematics::frame::Frame;
use crate::surface::figure::Probe;
use crate::surface::hull::Hull;
use crate::surface::part::Part;

/// The weight of a goal that must hold. It is met to about a ten-thousandth of the linkage's size.
pub(crate) const HARD: f64 = 1e5;
/// The weight of one that gives way only to those.
pub(crate) const FIRM: f64 = 1e4;
/// The weight of a variable's limits.
const LIMIT_WEIGHT: f64 = 3e5;
/// In linkage sizes. A greater error pulls no harder, as in Huber's loss, so that a goal out of reach breaks no limit.
const MAX_PULLING_ERROR: f64 = 0.03;

/// In linkage sizes. A bound that is met by less than this still resists the next step, which would otherwise undo it.
const RESTING_MARGIN: f64 = 0.004;
/// The fraction of its weight with which it does.
const RESTING_WEIGHT: f64 = 0.03;

/// A point that moves with a node, where it is before any correction.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub(crate) body: usize,
    pub(crate) node: NodeId,
    pub(crate) position: DVec3,
}

impl Point {
    pub(crate) fn joint(body: usize, frame: &Frame, node: NodeId) -> Self {
        Self { body, node, position: frame.positions[node] }
    }
}

/// Lengths are in the world's units. Ranges are of [`Goals::points`].
pub(crate) enum Goal<'a> {
    /// A hull around a joint stays above a height.
    Above { body: usize, joint: NodeId, hull: &'a Hull, height: f64 },
    /// The lowest of some hulls is between two heights, by slides alone: a foot that hovers is lowered, and not tilted.
    Lowest { body: usize, hulls: &'a [(NodeId, Hull)], least: f64, most: f64 },
    /// A point stays within a distance of a place.
    Reach { point: Point, centre: DVec3, distance: f64 },
    /// The first point is at an offset from the second.
    Touch { points: [Point; 2], offset: DVec3 },
    /// A node gains a rotation in the world.
    Turn { body: usize, node: NodeId, rotation: DQuat },
    /// Points stay at least a height above a part's surface.
    Outside { points: Range<usize>, body: usize, part: &'a Part, height: f64 },
    /// The nearest of some points comes within a height of either of two parts.
    Near { points: Range<usize>, body: usize, parts: [&'a Part; 2], height: f64 },
    /// A variable stays between two values.
    Within { variable: usize, least: f64, most: f64 },
}

/// What is wanted at one knot.
#[derive(Default)]
pub(crate) struct Goals<'a> {
    list: Vec<(Goal<'a>, f64)>,
    points: Vec<Point>,
    /// A variable that must not change from this knot to the next, such as the lift of a planted foot.
    pub(crate) held: Option<usize>,
    /// A first guess for a variable that has far to go, so that the others do not set off in its place.
    pub(crate) guess: Option<(usize, f64)>,
}

impl<'a> Goals<'a> {
    /// The weight is the cost of the error's square, in linkage sizes or radians.
    pub(crate) fn add(&mut self, weight: f64, goal: Goal<'a>) {
        if weight > 0.0 {
            self.list.push((goal, weight));
        }
    }

    pub(crate) fn add_probes(&mut self, body: usize, probes: &[Probe], frame: &Frame) -> Range<usize> {
        let start = self.points.len();
        self.points.extend(probes.iter().map(|probe| Point {
            body,
            node: probe.node,
            position: probe.position(frame),
        }));
        start..self.points.len()
    }
}

/// The normal equations of one knot's goals. It is kept from knot to knot for its buffers.
pub(super) struct Rows<'a> {
    linkage: &'a Linkage,
    pub(super) hessian: Vec<f64>,
    pub(super) gradient: Vec<f64>,
    posed: Vec<PosedLink>,
    /// [`Goals::points`] as they are corrected so far.
    points: Vec<DVec3>,
    /// The derivatives of the error that is being added, by variable.
    row: Vec<(usize, f64)>,
    has_rows: bool,
    /// [`RESTING_MARGIN`] in the world's units, once the goals are stiff.
    margin: f64,
}

impl<'a> Rows<'a> {
    pub(super) fn new(linkage: &'a Linkage) -> Self {
        let width = linkage.variables.len();
        let (hessian, gradient) = (vec![0.0; width * width], vec![0.0; width]);
        Self {
            linkage,
            hessian,
            gradient,
            posed: Vec::new(),
            points: Vec::new(),
            row: Vec::new(),
            has_rows: false,
            margin: 0.0,
        }
    }

    /// Whether any goal is unmet. Weights above 1 are raised to the power `stiffening`.
    pub(super) fn linearise(
        &mut self,
        goals: &Goals,
        values: &[f64],
        (bodies, index): (&[&[Frame]], usize),
        stiffening: f64,
    ) -> bool {
        if std::mem::take(&mut self.has_rows) {
            self.hessian.fill(0.0);
            self.gradient.fill(0.0);
        }
        self.margin = if stiffening < 1.0 { 0.0 } else { RESTING_MARGIN * self.linkage.size };
        let stiffened = move |weight: f64| if weight > 1.0 { weight.powf(stiffening) } else { weight };
        for (variable, (&value, own)) in values.iter().zip(&self.linkage.variables).enumerate() {
            if value.abs() > own.limit {
                self.row.push((variable, 1.0));
                self.finish_row(value - own.limit.copysign(value), stiffened(LIMIT_WEIGHT));
            }
        }
        // Posing the links is the dear part, and a bound on a variable does without it.
        if goals.list.iter().any(|(goal, _)| !matches!(goal, Goal::Within { .. })) {
            self.linkage.pose(values, |body| &bodies[body][index], &mut self.posed);
            self.points.clear();
            for point in &goals.points {
                self.points.push(self.correction(point.body, point.node).apply(point.position));
            }
        }
        for (goal, weight) in &goals.list {
            self.add_goal(goal, &goals.points, values, &|body| &bodies[body][index], &|| stiffened(*weight));
        }
        self.has_rows
    }

    fn add_goal<'f>(
        &mut self,
        goal: &Goal,
        points: &[Point],
        values: &[f64],
        frame_of: &dyn Fn(usize) -> &'f Frame,
        weight: &dyn Fn() -> f64,
    ) {
        match *goal {
            Goal::Above { body, joint, hull, height } => {
                let point = self.lowest(body, frame_of(body), joint, hull);
                if let Some(point) = point.filter(|it| it.position.y < height + self.margin) {
                    self.add_motion(point, DVec3::Y, false);
                    self.finish_bound(point.position.y - height, weight());
                }
            }
            Goal::Lowest { body, hulls, least, most } => {
                let lowest = hulls.iter().filter_map(|(joint, hull)| self.lowest(body, frame_of(body), *joint, hull));
                let Some(point) = lowest.min_by(|a, b| a.position.y.total_cmp(&b.position.y)) else { return };
                for (room, direction) in [(point.position.y - least, DVec3::Y), (most - point.position.y, DVec3::NEG_Y)]
                {
                    if room < self.margin {
                        self.add_motion(point, direction, true);
                        self.finish_bound(room, weight());
                    }
                }
            }
            Goal::Reach { point, centre, distance } => {
                let position = self.correction(point.body, point.node).apply(point.position);
                let (inwards, length) = (centre - position).normalize_and_length();
                if distance - length < self.margin {
                    self.add_motion(Point { position, ..point }, inwards, false);
                    self.finish_bound(distance - length, weight());
                }
            }
            Goal::Touch { points, offset } => {
                let [a, b] =
                    points.map(|it| Point { position: self.correction(it.body, it.node).apply(it.position), ..it });
                let (error, weight) = (a.position - b.position - offset, weight());
                for axis in DVec3::AXES {
                    self.add_motion(a, axis, false);
                    self.add_motion(b, -axis, false);
                    self.finish_length(error.dot(axis), error.length(), weight);
                }
            }
            Goal::Turn { body, node, rotation } => {
                let error = self.correction(body, node).rotation * rotation.inverse();
                let (error, weight) = ((error * error.w.signum()).to_scaled_axis(), weight());
                // Such a goal only shapes a correction that others call for.
                for axis in DVec3::AXES.into_iter().filter(|_| error != DVec3::ZERO) {
                    let (row, link) = (&mut self.row, self.linkage.link_of(body, node));
                    self.linkage.each_spin(&self.posed, link, |variable, spin| row.push((variable, spin.dot(axis))));
                    self.finish_row(error.dot(axis), weight);
                }
            }
            Goal::Outside { points: ref range, body, part, height } => {
                let (posed, correction) = (part.in_frame(frame_of(body)), self.correction(body, part.bone()));
                for index in range.clone() {
                    if let Some(spot) = posed.locate_within(correction.undo(self.points[index]), height + self.margin) {
                        self.add_parting(
                            points[index],
                            self.points[index],
                            (body, part),
                            correction.rotation * spot.normal,
                        );
                        self.finish_bound(spot.height - height, weight());
                    }
                }
            }
            Goal::Near { points: ref range, body, parts, height } => {
                let mut nearest = None::<(f64, usize, &Part, DVec3)>;
                for part in parts {
                    let (posed, correction) = (part.in_frame(frame_of(body)), self.correction(body, part.bone()));
                    for index in range.clone() {
                        let within = nearest.map_or(f64::INFINITY, |it| it.0);
                        if let Some(spot) = posed.locate_within(correction.undo(self.points[index]), within) {
                            nearest = Some((spot.height, index, part, correction.rotation * spot.normal));
                        }
                    }
                }
                if let Some((own, index, part, normal)) = nearest.filter(|it| it.0 > height) {
                    self.add_parting(points[index], self.points[index], (body, part), normal);
                    self.finish_length(own - height, 0.0, weight());
                }
            }
            Goal::Within { variable, least, most } => {
                let error = values[variable] - values[variable].max(least).min(most);
                if error != 0.0 {
                    self.row.push((variable, 1.0));
                    self.finish_row(error, weight());
                }
            }
        }
    }

    fn correction(&self, body: usize, node: NodeId) -> Correction {
        self.linkage.link_of(body, node).map(|link| self.posed[link].correction).unwrap_or_default()
    }

    /// As corrected so far.
    fn lowest(&self, body: usize, frame: &Frame, node: NodeId, hull: &Hull) -> Option<Point> {
        let correction = self.correction(body, node);
        let offset = hull.lowest(correction.rotation * frame.rotations[node])?;
        Some(Point { body, node, position: correction.apply(frame.positions[node]) + offset })
    }

    /// Adds to the row how fast a corrected point moves along a direction.
    fn add_motion(&mut self, point: Point, direction: DVec3, slides_only: bool) {
        let (row, size, link) = (&mut self.row, self.linkage.size, self.linkage.link_of(point.body, point.node));
        self.linkage.each_velocity(&self.posed, link, point.position, |variable, velocity, is_slide| {
            if is_slide || !slides_only {
                row.push((variable, velocity.dot(direction) / size));
            }
        });
    }

    /// The same for a point and the part that it is on, away from each other.
    fn add_parting(&mut self, point: Point, position: DVec3, (body, part): (usize, &Part), normal: DVec3) {
        self.add_motion(Point { position, ..point }, normal, false);
        self.add_motion(Point { body, node: part.bone(), position }, -normal, false);
    }

    /// The row says how fast `room` grows, which is to be at least 0.
    fn finish_bound(&mut self, room: f64, weight: f64) {
        self.finish_length(room.min(0.0), 0.0, if room < 0.0 { weight } else { RESTING_WEIGHT * weight });
    }

    /// `whole` is the length of the error vector, if this is one component of it.
    fn finish_length(&mut self, error: f64, whole: f64, weight: f64) {
        let size = self.linkage.size;
        self.finish_row(error / size, weight * (MAX_PULLING_ERROR * size / error.abs().max(whole)).min(1.0));
    }

    fn finish_row(&mut self, error: f64, weight: f64) {
        let width = self.gradient.len();
        for &(row, slope) in self.row.iter().filter(|_| error.is_finite()) {
            self.gradient[row] += weight * slope * error;
            for &(column, other) in self.row.iter().filter(|&&(column, _)| column <= row) {
                self.hessian[row * width + column] += weight * slope * other;
            }
            self.has_rows = true;
        }
        self.row.clear();
    }
}
