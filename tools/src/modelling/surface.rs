//! Polygon surfaces, lofted ring by ring.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::weights::Weights;

pub type VertexId = usize;

#[derive(Clone, Default)]
pub struct Vertex {
    pub position: DVec3,
    pub uv: DVec2,
    pub weights: Weights,
}

/// Counter-clockwise from outside. The tag says what the face belongs to.
#[derive(Clone)]
pub struct Face<Tag> {
    pub corners: Vec<VertexId>,
    pub tag: Tag,
}

impl<Tag> Face<Tag> {
    pub fn edges(&self) -> impl Iterator<Item = (VertexId, VertexId)> {
        self.corners.iter().copied().zip(self.corners.iter().copied().cycle().skip(1))
    }
}

#[derive(Clone)]
pub struct Surface<Tag> {
    pub vertices: Vec<Vertex>,
    pub faces: Vec<Face<Tag>>,
}

/// `count` points that start at `centre + first` and pass `centre + second` a quarter of the way round.
///
/// A `power` of 2 makes an ellipse, and more makes it squarer.
pub fn oval(count: usize, centre: DVec3, first: DVec3, second: DVec3, power: f64) -> Vec<DVec3> {
    let point = |index| {
        let (sine, cosine) = (TAU * index as f64 / count as f64).sin_cos();
        let radius = (sine.abs().powf(power) + cosine.abs().powf(power)).powf(-1.0 / power);
        centre + (first * cosine + second * sine) * radius
    };
    (0..count).map(point).collect()
}

pub fn mean(points: impl ExactSizeIterator<Item = DVec3>) -> DVec3 {
    let count = points.len() as f64;
    points.sum::<DVec3>() / count
}

impl<Tag: Copy> Surface<Tag> {
    pub fn new() -> Self {
        Self { vertices: Vec::new(), faces: Vec::new() }
    }

    pub fn add_vertices(&mut self, points: &[DVec3], weights_at: &impl Fn(DVec3) -> Weights) -> Vec<VertexId> {
        let first = self.vertices.len();
        self.vertices.extend(points.iter().map(|&position| Vertex {
            position,
            uv: DVec2::ZERO,
            weights: weights_at(position),
        }));
        (first..self.vertices.len()).collect()
    }

    /// Closes a ring with one face.
    pub fn cap(&mut self, ring: &[VertexId], tag: Tag) {
        self.faces.push(Face { corners: ring.to_vec(), tag });
    }

    /// Joins two rings of one length that run counter-clockwise as seen from beyond the second.
    pub fn bridge(&mut self, from: &[VertexId], to: &[VertexId], tag: Tag) {
        for (this, next) in (0..from.len()).map(|index| (index, (index + 1) % from.len())) {
            self.cap(&[from[this], from[next], to[next], to[this]], tag);
        }
    }

    /// Lofts a closed shape through rings that run counter-clockwise as seen from beyond the last.
    pub fn loft(&mut self, rings: &[Vec<DVec3>], tag: Tag, weights_at: &impl Fn(DVec3) -> Weights) {
        let rings: Vec<_> = rings.iter().map(|ring| self.add_vertices(ring, weights_at)).collect();
        self.cap(&rings[0].iter().rev().copied().collect::<Vec<_>>(), tag);
        rings.windows(2).for_each(|pair| self.bridge(&pair[0], &pair[1], tag));
        self.cap(&rings[rings.len() - 1], tag);
    }

    /// Grows an open ring to new points, which may start anywhere and run either way, and returns the new ring.
    pub fn extend(
        &mut self,
        from: &[VertexId],
        points: &[DVec3],
        tag: Tag,
        weights_at: &impl Fn(DVec3) -> Weights,
    ) -> Vec<VertexId> {
        let shift = mean(points.iter().copied()) - self.centre(from);
        let mut to = self.add_vertices(points, weights_at);
        if self.area_vector(from).dot(self.area_vector(&to)) < 0.0 {
            to.reverse();
        }
        let gap = |old: VertexId, new: VertexId| {
            (self.vertices[old].position + shift).distance_squared(self.vertices[new].position)
        };
        if from.len() == to.len() {
            let twist =
                |start: usize| from.iter().zip(to.iter().cycle().skip(start)).map(|(&old, &new)| gap(old, new)).sum();
            let start = least(to.len(), twist);
            to.rotate_left(start);
            self.bridge(from, &to, tag);
            return to;
        }
        let nearest: Vec<_> = to.iter().map(|&new| least(from.len(), |old| gap(from[old], new))).collect();
        for (this, next) in (0..to.len()).map(|index| (index, (index + 1) % to.len())) {
            let span = (nearest[next] + from.len() - nearest[this]) % from.len();
            let behind = from.iter().cycle().skip(nearest[this]).take(span + 1).copied();
            self.cap(&behind.chain([to[next], to[this]]).collect::<Vec<_>>(), tag);
        }
        to
    }

    /// Sweeps an oval along a path. `section` gives, from 0 to 1 along it, the centre, the half-thickness and the half-width.
    pub fn sweep(
        &mut self,
        (sides, steps): (usize, usize),
        section: impl Fn(f64) -> (DVec3, DVec3, f64),
        tag: Tag,
        weights_at: &impl Fn(DVec3) -> Weights,
    ) {
        let ring = |step| {
            let along = step as f64 / steps as f64;
            let (centre, thickness, width) = section(along);
            let heading = section((along + 0.01).min(1.0)).0 - section((along - 0.01).max(0.0)).0;
            oval(sides, centre, thickness, heading.cross(thickness).normalize() * width, 2.0)
        };
        self.loft(&(0..=steps).map(ring).collect::<Vec<_>>(), tag, weights_at);
    }

    /// An ellipsoid whose poles lie along the first of its three half-axes.
    pub fn ellipsoid(&mut self, centre: DVec3, axes: [DVec3; 3], tag: Tag, weights_at: &impl Fn(DVec3) -> Weights) {
        let handedness = axes[1].cross(axes[2]).dot(axes[0]).signum();
        let ring = |step| {
            let (radius, height) = (TAU / 2.0 * (f64::from(step) + 0.4) / 8.8).sin_cos();
            oval(12, centre - axes[0] * height, axes[1] * radius, axes[2] * radius * handedness, 2.0)
        };
        self.loft(&(0..9).map(ring).collect::<Vec<_>>(), tag, weights_at);
    }

    /// Removes the faces round a vertex.
    pub fn cut_out(&mut self, vertex: VertexId) {
        self.faces.retain(|face| !face.corners.contains(&vertex));
    }

    pub fn append(&mut self, other: Self) {
        let first = self.vertices.len();
        self.vertices.extend(other.vertices);
        self.faces.extend(other.faces.into_iter().map(|mut face| {
            face.corners.iter_mut().for_each(|corner| *corner += first);
            face
        }));
    }

    /// The faces to which `choose` gives a new tag, on the same vertices.
    pub fn select<New>(&self, choose: impl Fn(&Face<Tag>) -> Option<New>) -> Surface<New> {
        let faces =
            self.faces.iter().filter_map(|face| Some(Face { tag: choose(face)?, corners: face.corners.clone() }));
        Surface { vertices: self.vertices.clone(), faces: faces.collect() }
    }

    /// The edges that have a face on their left only.
    pub fn open_edges(&self) -> Vec<(VertexId, VertexId)> {
        let edges: BTreeSet<_> = self.faces.iter().flat_map(Face::edges).collect();
        edges.iter().copied().filter(|&(from, to)| !edges.contains(&(to, from))).collect()
    }

    pub fn centre(&self, corners: &[VertexId]) -> DVec3 {
        mean(corners.iter().map(|&corner| self.vertices[corner].position))
    }

    pub fn normals(&self) -> Vec<DVec3> {
        let mut normals = vec![DVec3::ZERO; self.vertices.len()];
        for face in &self.faces {
            let facing = self.area_vector(&face.corners).normalize_or_zero();
            face.corners.iter().for_each(|&corner| normals[corner] += facing);
        }
        normals.into_iter().map(|normal| normal.normalize_or(DVec3::Y)).collect()
    }

    fn area_vector(&self, ring: &[VertexId]) -> DVec3 {
        let spoke = |index: usize| self.vertices[ring[index]].position - self.vertices[ring[0]].position;
        (2..ring.len()).map(|index| spoke(index - 1).cross(spoke(index))).sum()
    }
}

/// The first index of least cost. Costs are compared coarsely, so that a tie falls the same way on every platform.
fn least(count: usize, cost: impl Fn(usize) -> f64) -> usize {
    (0..count).min_by_key(|&index| (cost(index) * 1e9 + 0.123) as i64).unwrap_or_default()
}
