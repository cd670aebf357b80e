//! Splits polygons into triangles, by ear clipping.

use std::collections::VecDeque;
use std::iter::successors;

use glam::{DVec2, DVec3};

/// The point tests that a polygon may use, per corner, before its remaining ears are clipped unchecked.
const TESTS_PER_CORNER: usize = 4096;

/// Holds the buffers that one polygon after another reuses.
#[derive(Default)]
pub struct Triangulator {
    /// The outline in its own plane, counter-clockwise.
    points: Vec<DVec2>,
    /// Each remaining corner's neighbours before and after it.
    links: Vec<[usize; 2]>,
    /// Whether a corner remains and is not convex. Only such a corner can lie inside an ear.
    is_reflex: Vec<bool>,
    /// Corners to try, each with the neighbours that it had then. It is stale once they have changed.
    queue: VecDeque<(usize, [usize; 2])>,
    grid: Grid,
    tests_left: usize,
}

impl Triangulator {
    /// Emits two triangles fewer than there are corners, wound like the outline, whatever its shape.
    /// They cover the polygon exactly unless it crosses itself.
    pub fn triangulate(&mut self, outline: &[DVec3], mut emit: impl FnMut([usize; 3])) {
        match *outline {
            [] | [_] | [_, _] => {}
            [_, _, _] => emit([0, 1, 2]),
            [a, b, c, d] => split_quad([a, b, c, d]).into_iter().for_each(emit),
            _ => self.clip_ears(outline, emit),
        }
    }

    fn clip_ears(&mut self, outline: &[DVec3], mut emit: impl FnMut([usize; 3])) {
        self.start(outline);
        let (mut remaining, mut left, mut fruitless_rounds) = (0, outline.len(), 0);
        while left > 3 {
            let Some((corner, [before, after])) = self.queue.pop_front() else {
                let round = successors(Some(remaining), |&corner| Some(self.links[corner][1])).take(left);
                self.queue.extend(round.map(|corner| (corner, self.links[corner])));
                self.tests_left = self.tests_left.saturating_sub(left);
                fruitless_rounds += 1;
                continue;
            };
            // After a round with no ear any convex corner will do, and after two, any corner.
            let is_good = self.links[corner] == [before, after]
                && match fruitless_rounds {
                    _ if self.tests_left == 0 => true,
                    0 | 1 => self.is_ear(corner),
                    2 => self.convexity(corner) >= 0.0,
                    _ => true,
                };
            if is_good {
                emit([before, corner, after]);
                self.remove(corner);
                (remaining, left, fruitless_rounds) = (after, left - 1, 0);
            }
        }
        emit([self.links[remaining][0], remaining, self.links[remaining][1]]);
    }

    /// Only its neighbours can become ears by this. They wait their turn, which avoids a fan of slivers.
    fn remove(&mut self, corner: usize) {
        let [before, after] = std::mem::replace(&mut self.links[corner], [corner; 2]);
        (self.links[before][1], self.links[after][0], self.is_reflex[corner]) = (after, before, false);
        for neighbour in [before, after] {
            self.is_reflex[neighbour] &= self.convexity(neighbour) <= 0.0;
            self.queue.push_back((neighbour, self.links[neighbour]));
        }
    }

    fn start(&mut self, outline: &[DVec3]) {
        let count = outline.len();
        let area: DVec3 = outline.windows(2).map(|edge| (edge[0] - outline[0]).cross(edge[1] - outline[0])).sum();
        // Dropping an axis, unlike rotating the plane, keeps points exactly in line.
        let axis = area.abs().max_position();
        let (u, v) =
            if area[axis] >= 0.0 { ((axis + 1) % 3, (axis + 2) % 3) } else { ((axis + 2) % 3, (axis + 1) % 3) };
        self.points.clear();
        self.points.extend(outline.iter().map(|point| DVec2::new(point[u], point[v])));
        self.queue.clear();
        self.links.clear();
        self.links.extend((0..count).map(|corner| [(corner + count - 1) % count, (corner + 1) % count]));
        self.is_reflex = (0..count).map(|corner| self.convexity(corner) <= 0.0).collect();
        self.grid.fill(&self.points, &self.is_reflex);
        self.tests_left = count.saturating_mul(TESTS_PER_CORNER);
    }

    fn triangle(&self, corner: usize) -> [DVec2; 3] {
        [self.links[corner][0], corner, self.links[corner][1]].map(|corner| self.points[corner])
    }

    /// Positive at a convex corner.
    fn convexity(&self, corner: usize) -> f64 {
        let [a, b, c] = self.triangle(corner);
        (b - a).perp_dot(c - b)
    }

    fn is_ear(&mut self, corner: usize) -> bool {
        let [a, b, c] = self.triangle(corner);
        let convexity = self.convexity(corner);
        if convexity <= 0.0 {
            // A spike or a repeated point covers nothing, and would stand in the way of real ears.
            return convexity == 0.0 && (b - a).dot(c - b) <= 0.0;
        }
        let is_inside = |p: DVec2| {
            [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).perp_dot(p - from) >= 0.0 && p != from)
        };
        let (low, high, mut tests) = (a.min(b).min(c), a.max(b).max(c), 0);
        let is_clear = !self.grid.rows_within(low, high).any(|row| {
            tests += row.len();
            let is_near = |point: DVec2| (point.cmpge(low) & point.cmple(high)).all();
            row.iter().any(|&(point, other)| is_near(point) && self.is_reflex[other] && is_inside(point))
        });
        self.tests_left = self.tests_left.saturating_sub(tests);
        is_clear
    }
}

/// Along the shorter diagonal, unless that one lies outside.
fn split_quad([a, b, c, d]: [DVec3; 4]) -> [[usize; 3]; 2] {
    let is_inside = |from: DVec3, to: DVec3, left: DVec3, right: DVec3| {
        (left - from).cross(to - from).dot((to - from).cross(right - from)) > 0.0
    };
    let along_ac = match (is_inside(a, c, b, d), is_inside(b, d, c, a)) {
        (ac, bd) if ac != bd => ac,
        _ => a.distance_squared(c) <= b.distance_squared(d),
    };
    if along_ac { [[0, 1, 2], [0, 2, 3]] } else { [[0, 1, 3], [1, 2, 3]] }
}

/// Corners sorted into square cells, row by row.
#[derive(Default)]
struct Grid {
    origin: DVec2,
    cells_per_unit: DVec2,
    side: usize,
    starts: Vec<usize>,
    corners: Vec<(DVec2, usize)>,
}

impl Grid {
    fn fill(&mut self, points: &[DVec2], included: &[bool]) {
        let mut corners = std::mem::take(&mut self.corners);
        corners.clear();
        corners.extend((0..points.len()).filter(|&corner| included[corner]).map(|corner| (points[corner], corner)));
        let (low, high) = points.iter().fold((points[0], points[0]), |(low, high), &p| (low.min(p), high.max(p)));
        self.side = corners.len().isqrt().max(1);
        (self.origin, self.cells_per_unit) = (low, self.side as f64 / (high - low));
        let number = |grid: &Self, point: DVec2| grid.cell(point)[1] * grid.side + grid.cell(point)[0];
        corners.sort_by_cached_key(|&(point, _)| number(self, point));
        self.starts.clear();
        for (position, &(point, _)) in corners.iter().enumerate() {
            self.starts.resize(number(self, point) + 1, position);
        }
        self.starts.resize(self.side * self.side + 1, corners.len());
        self.corners = corners;
    }

    fn cell(&self, point: DVec2) -> [usize; 2] {
        ((point - self.origin) * self.cells_per_unit).to_array().map(|along| (along as usize).min(self.side - 1))
    }

    /// At least the corners inside a box, row by row.
    fn rows_within(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = &[(DVec2, usize)]> {
        let ([left, bottom], [right, top]) = (self.cell(low), self.cell(high));
        let row = move |row: usize| {
            &self.corners[self.starts[row * self.side + left]..self.starts[row * self.side + right + 1]]
        };
        (bottom..=top).map(row)
    }
}
