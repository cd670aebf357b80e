//! A closed surface around a line segment, as its radius in each direction.
//!
//! A point is described by its position along and round the segment and its height above the surface. Those mean the
//! same on the shapes of any two bodies.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};
use sinew_core::geometry::numbers::quantile;

/// Rows of the grid in each cap, from the segment's end to the pole.
const CAP_ROWS: usize = 3;
/// Intervals between the rows along the segment.
const SIDE_ROWS: usize = 6;
const ROWS: usize = 2 * CAP_ROWS + SIDE_ROWS + 1;
const COLUMNS: usize = 16;
pub(super) const CELLS: usize = ROWS * COLUMNS;
/// The fraction of the samples at either end that does not count for a shape's extent.
const OUTLYING_FRACTION: f64 = 0.02;
/// In median radii. What lies further out is a brim, a horn or a plume, which a body neither rests on nor avoids.
const MAX_RADIUS: f64 = 1.6;
/// As a fraction of a cell's greatest radius. A sample further in is skin under clothes, or the inside of a mouth.
const OUTER_LAYER: f64 = 0.8;
/// The shortest segment, as a fraction of the shape's extent along it, so that a ball's has a direction too.
const MIN_SEGMENT: f64 = 0.1;
/// The steepest that a surface is taken to slope, since a step from skin to cloth is no wall to slide along.
const MAX_SLOPE: f64 = 1.5;

/// It is in the world's space, in the reference pose.
pub(super) struct Shape {
    start: DVec3,
    /// The third runs along the segment, and angles are from the first.
    axes: [DVec3; 3],
    length: f64,
    radii: [[f32; COLUMNS]; ROWS],
    max_radius: f64,
}

/// Where a point is on a shape.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    /// Along the shape in rows from its first pole, and round it in columns.
    pub(crate) place: DVec2,
    /// Negative inside.
    pub(crate) height: f64,
    pub(crate) normal: DVec3,
}

impl Shape {
    /// Fits evenly spread points. `along` is the direction of the bone, and `front` is where angles start.
    pub(super) fn around(points: &[DVec3], along: DVec3, front: DVec3) -> Option<Self> {
        let z = along.try_normalize()?;
        let x = front.reject_from_normalized(z).normalize_or(z.any_orthonormal_vector());
        let axes = [x, z.cross(x), z];
        let (centre, reach) = trimmed_bounds(points, axes)?;
        let half = (reach.z - reach.x.min(reach.y)).max(MIN_SEGMENT * reach.z);
        let mut shape =
            Self { start: centre - half * z, axes, length: 2.0 * half, radii: [[0.0; COLUMNS]; ROWS], max_radius: 0.0 };
        (half > 0.0).then_some(())?;

        let cells = points.iter().map(|&point| {
            let (place, offset) = shape.project(point);
            ([place.x.round() as usize, place.y.round() as usize % COLUMNS], offset.length() as f32)
        });
        let mut cells: Vec<_> = cells.collect();
        let most = MAX_RADIUS * quantile(cells.iter().map(|it| f64::from(it.1)), 0.5)?;
        cells.retain(|it| f64::from(it.1) <= most);
        let mut outermost = [[0.0_f32; COLUMNS]; ROWS];
        cells.iter().for_each(|&([row, column], radius)| outermost[row][column] = outermost[row][column].max(radius));
        let mut counts = [[0.0_f32; COLUMNS]; ROWS];
        for &([row, column], radius) in
            cells.iter().filter(|&&([row, column], it)| it >= OUTER_LAYER as f32 * outermost[row][column])
        {
            shape.radii[row][column] += radius;
            counts[row][column] += 1.0;
        }
        shape
            .radii
            .as_flattened_mut()
            .iter_mut()
            .zip(counts.as_flattened())
            .for_each(|(sum, count)| *sum /= count.max(1.0));
        shape.max_radius = shape.radii.as_flattened().iter().fold(0.0_f32, |a, &b| a.max(b)).into();
        (shape.max_radius > 0.0).then(|| shape.filled())
    }

    /// Gives each cell that got no sample the mean of its neighbours, which closes the open ends of a limb.
    fn filled(mut self) -> Self {
        for _ in 0..ROWS + COLUMNS {
            let known = self.radii;
            for (row, column) in
                (0..ROWS * COLUMNS).map(|at| (at / COLUMNS, at % COLUMNS)).filter(|&(r, c)| known[r][c] == 0.0)
            {
                let around = [
                    known[row.saturating_sub(1)][column],
                    known[(row + 1).min(ROWS - 1)][column],
                    known[row][(column + 1) % COLUMNS],
                    known[row][(column + COLUMNS - 1) % COLUMNS],
                ];
                self.radii[row][column] =
                    around.iter().sum::<f32>() / around.iter().filter(|&&it| it > 0.0).count().max(1) as f32;
            }
            if self.radii == known {
                break;
            }
        }
        for pole in [0, ROWS - 1] {
            self.radii[pole] = [self.radii[pole].iter().sum::<f32>() / COLUMNS as f32; COLUMNS];
        }
        self
    }

    /// A point's place, and its offset from the nearest point of the segment.
    fn project(&self, point: DVec3) -> (DVec2, DVec3) {
        let [x, y, z] = self.axes.map(|axis| axis.dot(point - self.start));
        let (along, round) = (z.clamp(0.0, self.length), f64::from((y as f32).atan2(x as f32)));
        let latitude =
            if along == z { 0.0 } else { f64::from(((z - along) as f32).atan2((x * x + y * y).sqrt() as f32)) };
        let row = CAP_ROWS as f64 * (1.0 + latitude / FRAC_PI_2) + SIDE_ROWS as f64 * along / self.length;
        let column = COLUMNS as f64 * (round / TAU + f64::from(round < 0.0));
        (DVec2::new(row.clamp(0.0, (ROWS - 1) as f64), column), point - self.start - along * self.axes[2])
    }

    /// The radius at a place, and the surface's normal there. `outwards` is the unit vector from the segment.
    fn radius_and_normal(&self, place: DVec2, outwards: DVec3) -> (f64, DVec3) {
        let (row, column) = ((place.x as usize).min(ROWS - 2), place.y as usize);
        let (down, round) = (place.x - row as f64, place.y - column as f64);
        let [[a, b], [c, d]] =
            [row, row + 1].map(|row| [column, column + 1].map(|it| f64::from(self.radii[row][it % COLUMNS])));
        let (upper, lower) = (a + (b - a) * round, c + (d - c) * round);
        let radius = upper + (lower - upper) * down;

        let east = self.axes[2].cross(outwards);
        let is_cap = !(CAP_ROWS..CAP_ROWS + SIDE_ROWS).contains(&row);
        let row_height = if is_cap { radius * FRAC_PI_2 / CAP_ROWS as f64 } else { self.length / SIDE_ROWS as f64 };
        let column_width = (radius * east.length() * TAU / COLUMNS as f64).max(f64::MIN_POSITIVE);
        let east = east.normalize_or_zero();
        let slope = east * ((b - a + (d - c - b + a) * down) / column_width).clamp(-MAX_SLOPE, MAX_SLOPE)
            + outwards.cross(east) * ((lower - upper) / row_height).clamp(-MAX_SLOPE, MAX_SLOPE);
        (radius, (outwards - slope).normalize_or(outwards))
    }

    pub(super) fn locate(&self, point: DVec3) -> Spot {
        let (place, offset) = self.project(point);
        let outwards = offset.normalize_or(self.axes[0]);
        let (radius, normal) = self.radius_and_normal(place, outwards);
        Spot { place, height: (offset.length() - radius) * normal.dot(outwards), normal }
    }

    /// The point at a place and a height, which undoes [`Self::locate`], and the normal there.
    pub(super) fn point_at(&self, place: DVec2, height: f64) -> (DVec3, DVec3) {
        let side = (place.x - CAP_ROWS as f64).clamp(0.0, SIDE_ROWS as f64);
        let (up, level) = (FRAC_PI_2 * (place.x - CAP_ROWS as f64 - side) / CAP_ROWS as f64).sin_cos();
        let (sine, cosine) = (TAU * place.y / COLUMNS as f64).sin_cos();
        let outwards = level * (cosine * self.axes[0] + sine * self.axes[1]) + up * self.axes[2];
        let (radius, normal) = self.radius_and_normal(place, outwards);
        let on_segment = self.start + self.axes[2] * self.length * side / SIDE_ROWS as f64;
        (on_segment + outwards * (radius + height / normal.dot(outwards)), normal)
    }

    /// The cell that a point lies in, if it is on the surface and not under it or far above it.
    pub(super) fn cell_at(&self, point: DVec3) -> Option<usize> {
        let (place, offset) = self.project(point);
        let (row, column) = (place.x.round() as usize, place.y.round() as usize % COLUMNS);
        (OUTER_LAYER..OUTER_LAYER.recip())
            .contains(&(offset.length() / f64::from(self.radii[row][column])))
            .then_some(row * COLUMNS + column)
    }

    pub(super) fn place_of(cell: usize) -> DVec2 {
        DVec2::new((cell / COLUMNS) as f64, (cell % COLUMNS) as f64)
    }

    /// The four cells around a place, with their bilinear weights.
    pub(super) fn cells_around(place: DVec2) -> [(usize, f64); 4] {
        let (row, column) = ((place.x as usize).min(ROWS - 2), place.y as usize);
        let (down, round) = (place.x - row as f64, place.y - column as f64);
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(lower, further)| {
            let weight = if lower == 1 { down } else { 1.0 - down } * if further == 1 { round } else { 1.0 - round };
            ((row + lower) * COLUMNS + (column + further) % COLUMNS, weight)
        })
    }

    /// The ends and the radius of a capsule that holds it.
    pub(super) fn bounds(&self) -> ([DVec3; 2], f64) {
        ([self.start, self.start + self.length * self.axes[2]], self.max_radius)
    }
}

/// The centre of a box with some axes around all but the outlying points, and half its sides.
fn trimmed_bounds(points: &[DVec3], axes: [DVec3; 3]) -> Option<(DVec3, DVec3)> {
    let (mut centre, mut reach) = (DVec3::ZERO, DVec3::ZERO);
    for (index, axis) in axes.into_iter().enumerate() {
        let at = |fraction: f64| quantile(points.iter().map(|point| point.dot(axis)), fraction);
        let (low, high) = (at(OUTLYING_FRACTION)?, at(1.0 - OUTLYING_FRACTION)?);
        centre += axis * low.midpoint(high);
        reach[index] = (high - low) / 2.0;
    }
    Some((centre, reach))
}
