//! Puts one garment over others: presses them towards the skin, hides what it covers, and swells it over the rest.
//!
//! Hiding alone opens holes at the hems, and swelling alone makes a balloon of the outer garment.

use glam::Vec3;
use sinew_core::geometry::bvh::Ray;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::NodeId;
use sinew_core::parallel::Parallel;

use super::cover::hide_under;
use super::field::SkinField;
use super::garment::{Garment, Ground, MIN_FACING_COSINE, Motion, outward_face};
use crate::fitting::poses::{motion_poses, shape_poses};

// Lengths are fractions of the body's size.

/// The clearance between two layers, 3 mm on a person.
const GAP: f32 = 0.0016;
/// Cloth is not pressed nearer to the skin than this.
const MIN_HEIGHT: f32 = 0.0015;
/// The least fraction of its height that pressed cloth keeps, so that its own layers stay in order.
const MIN_THICKNESS: f32 = 0.15;
/// Inner cloth that is farther outside than this hangs free, and is not meant to be tucked in.
const MAX_DEPTH: f32 = 0.08;
/// Outer cloth that is farther away than this covers nothing.
const MAX_COVER_DISTANCE: f32 = 0.1;
/// The most that a bent joint adds to the pressing or the swelling, so that it does not pinch or balloon.
const MAX_POSED_DEPTH: f32 = 0.008;
/// The most that one iteration swells by.
const MAX_SWELL: f32 = 0.01;
/// The distance over which fully pressed cloth comes back to its own shape, as trousers do above a boot.
const PRESS_RANGE: f32 = 0.04;
/// How steeply it comes back at the least, as height over distance along the skin.
const PRESS_SLOPE: f32 = 0.7;
/// The same for a swelling.
const SWELL_SLOPE: f32 = 0.3;
/// Two points stand on the same part of the body if their directions are within this cosine.
const MIN_UP_COSINE: f32 = 0.5;
/// Smoothing shortens each step, so the bind pose takes a few.
const BIND_ITERATIONS: usize = 2;

/// A garment, with what the stack has done to it so far.
pub(super) struct Layer<'a> {
    pub(super) garment: &'a Garment,
    /// Per point.
    pub(super) displacements: Vec<Vec3>,
    /// Per triangle.
    pub(super) is_hidden: Vec<bool>,
    /// Per point: the fraction of its height that is left.
    thicknesses: Vec<f32>,
}

impl<'a> Layer<'a> {
    pub(super) fn new(garment: &'a Garment) -> Self {
        let (points, triangles) = (garment.footings.len(), garment.mesh.triangles.len());
        Self {
            garment,
            displacements: vec![Vec3::ZERO; points],
            is_hidden: vec![false; triangles],
            thicknesses: vec![1.0; points],
        }
    }

    fn height(&self, point: usize) -> f32 {
        let footing = self.garment.footings[point];
        footing.height + self.displacements[point].dot(footing.up)
    }

    fn base(&self, point: usize) -> Vec3 {
        self.garment.footings[point].base
    }

    /// Per point: whether it is on a triangle that is still drawn.
    fn shown_points(&self) -> Vec<bool> {
        let mut is_shown = vec![false; self.displacements.len()];
        let shown = self.garment.mesh.triangles.iter().zip(&self.is_hidden).filter(|(_, hidden)| !**hidden);
        shown.flat_map(|(corners, _)| corners).for_each(|&point| is_shown[point as usize] = true);
        is_shown
    }
}

/// An inner layer, and its points that the outer garment lies over or under in the bind pose.
struct Overlap {
    layer: usize,
    points: Vec<usize>,
}

/// A spot where inner cloth lacks clearance under the outer.
struct Crossing {
    /// The bases of the inner points that would have to go down, and of the outer ones that would have to go up.
    bases: [[Vec3; 3]; 2],
    depth: f32,
    /// Of the inner cloth, above the skin.
    height: f32,
}

pub(super) struct StackSolver<'a> {
    pub(super) ground: &'a Ground<'a>,
    pub(super) at_bind: Motion,
    /// Bent joints and frames of clips.
    motions: Vec<Motion>,
}

impl<'a> StackSolver<'a> {
    pub(super) fn new(ground: &'a Ground<'a>) -> Self {
        let motions = motion_poses(ground.scene, ground.body).iter().map(|pose| ground.motion(pose)).collect();
        Self { ground, at_bind: ground.motion(&ground.bind_pose), motions }
    }

    pub(super) fn posed(&self, layer: &Layer, motion: &Motion) -> Vec<Ray> {
        layer.garment.posed(self.ground.scene, motion, &layer.displacements)
    }

    pub(super) fn surface(&self, layer: &Layer, motion: &Motion) -> TriangleMesh {
        layer.garment.surface(&self.posed(layer, motion))
    }

    pub(super) fn put_over(&self, inner: &mut [Layer], outer: &mut Layer) {
        let overlaps = self.overlaps(inner, outer);
        if overlaps.is_empty() {
            return;
        }
        for _ in 0..BIND_ITERATIONS {
            self.press(&self.bind_crossings(inner, &overlaps, outer), inner);
        }
        self.press(&self.posed_crossings(inner, &overlaps, outer), inner);

        for Overlap { layer, points } in &overlaps {
            let nodes: Vec<NodeId> = [&inner[*layer].garment.mesh.nodes[..], &outer.garment.mesh.nodes].concat();
            let shapes = shape_poses(self.ground.scene, self.ground.body, &nodes);
            let shapes: Vec<_> = shapes.iter().map(|pose| self.ground.motion(pose)).collect();
            let motions: Vec<_> = self.motions.iter().chain(&shapes).collect();
            hide_under(self, &mut inner[*layer], points, outer, &motions);
        }

        for _ in 0..BIND_ITERATIONS {
            self.swell(&self.bind_crossings(inner, &overlaps, outer), outer);
        }
        self.swell(&self.posed_crossings(inner, &overlaps, outer), outer);
    }

    fn overlaps(&self, inner: &[Layer], outer: &Layer) -> Vec<Overlap> {
        let near: Vec<_> = inner.iter().enumerate().filter(|(_, it)| it.garment.may_overlap(outer.garment)).collect();
        if near.is_empty() {
            return Vec::new();
        }
        let (cloth, size) = (self.surface(outer, &self.at_bind), self.ground.body.size);
        let overlap = |(index, layer): (usize, &Layer)| {
            let rays = self.posed(layer, &self.at_bind);
            let is_under = |point: usize| {
                outward_face(&cloth, rays[point], self.way_down(layer, point)..MAX_COVER_DISTANCE * size).map(|_| point)
            };
            let points = (0..rays.len()).par_flat_map(is_under);
            // A belt may lie between two rows of a coarse shirt's vertices.
            let overlap = Overlap { layer: index, points };
            (!overlap.points.is_empty() || !self.crossings_from_above(layer, outer).is_empty()).then_some(overlap)
        };
        near.into_iter().filter_map(overlap).collect()
    }

    /// The start of the span in which outer cloth lies under a point.
    fn way_down(&self, layer: &Layer, point: usize) -> f32 {
        -(layer.height(point).max(0.0) + GAP * self.ground.body.size).min(MAX_DEPTH * self.ground.body.size)
    }

    fn bind_crossings(&self, inner: &[Layer], overlaps: &[Overlap], outer: &Layer) -> Vec<Crossing> {
        let mut crossings = self.crossings(inner, overlaps, outer, &self.at_bind, GAP);
        crossings.extend(overlaps.iter().flat_map(|overlap| self.crossings_from_above(&inner[overlap.layer], outer)));
        crossings
    }

    fn posed_crossings(&self, inner: &[Layer], overlaps: &[Overlap], outer: &Layer) -> Vec<Crossing> {
        let mut crossings =
            self.motions.iter().par_flat_map(|it| self.crossings(inner, overlaps, outer, it, GAP / 2.0));
        crossings.iter_mut().for_each(|it| it.depth = it.depth.min(MAX_POSED_DEPTH * self.ground.body.size));
        crossings
    }

    /// The inner points that come through the outer triangles.
    fn crossings(
        &self,
        inner: &[Layer],
        overlaps: &[Overlap],
        outer: &Layer,
        motion: &Motion,
        gap: f32,
    ) -> Vec<Crossing> {
        let (cloth, gap) = (self.surface(outer, motion), gap * self.ground.body.size);
        let of_layer = |Overlap { layer, points }: &Overlap| {
            let layer = &inner[*layer];
            let (rays, is_shown) = (self.posed(layer, motion), layer.shown_points());
            points.iter().par_flat_map(|&point| {
                is_shown[point].then_some(())?;
                let hit = outward_face(&cloth, rays[point], self.way_down(layer, point)..gap)?;
                let (corners, up) = (cloth.corners(hit.triangle), layer.garment.footings[point].up);
                // In a pose, a sleeve may pass through the side of a vest.
                corners.iter().find(|&&corner| outer.garment.footings[corner].up.dot(up) > MIN_UP_COSINE)?;
                let bases = [[layer.base(point); 3], corners.map(|corner| outer.base(corner))];
                Some(Crossing { bases, depth: gap - hit.distance, height: layer.height(point) })
            })
        };
        overlaps.iter().flat_map(of_layer).collect()
    }

    /// The outer points that dip under the inner triangles, in the bind pose.
    fn crossings_from_above(&self, inner: &Layer, outer: &Layer) -> Vec<Crossing> {
        let (cloth, size) = (self.surface(inner, &self.at_bind), self.ground.body.size);
        let crossing = |(point, up): (usize, Ray)| {
            if outer.garment.cloth.normals[point].dot(up.direction) < MIN_FACING_COSINE || outer.height(point) < 0.0 {
                return None;
            }
            let stands_alike = |corner: &usize| inner.garment.footings[*corner].up.dot(up.direction) > MIN_UP_COSINE;
            let counts =
                |triangle: usize| !inner.is_hidden[triangle] && cloth.corners(triangle).iter().any(stands_alike);
            let below = Ray { origin: up.origin - up.direction * GAP * size, ..up };
            let hit = cloth.tree.first_hit(below, 0.0..MAX_DEPTH * size, counts)?;
            let bases = [cloth.corners(hit.triangle).map(|corner| inner.base(corner)), [outer.base(point); 3]];
            Some(Crossing { bases, depth: hit.distance, height: outer.height(point) + hit.distance - GAP * size })
        };
        self.posed(outer, &self.at_bind).into_iter().enumerate().par_flat_map(crossing)
    }

    /// Scales all inner cloth over each crossing towards the skin, which keeps its layers in order.
    fn press(&self, crossings: &[Crossing], inner: &mut [Layer]) {
        let size = self.ground.body.size;
        let room = |height: f32| height - MIN_HEIGHT * size;
        let field = |amount: &dyn Fn(&Crossing) -> f32, fall: f32| {
            let crossings = crossings.iter().filter(|it| room(it.height) > 0.0);
            SkinField::over(
                &Vec::from_iter(crossings.flat_map(|it| it.bases[0].map(|base| (base, amount(it))))),
                fall,
                size,
            )
        };
        let fractions = field(&|it| (it.depth / room(it.height)).min(1.0), PRESS_RANGE.recip());
        // Flattening a tight spot must not flatten the loose sleeve beside it.
        let depths = field(&|it| it.depth, PRESS_SLOPE * size);
        inner.iter_mut().par_for_each(|layer| {
            for (point, footing) in layer.garment.footings.iter().enumerate() {
                let (before, room) = (layer.thicknesses[point], room(layer.height(point)));
                if room > 0.0 {
                    let fraction = fractions.at(footing.base).min(depths.at(footing.base) / room);
                    layer.thicknesses[point] = (before * (1.0 - fraction)).max(MIN_THICKNESS);
                    layer.displacements[point] -= footing.up * room * (1.0 - layer.thicknesses[point] / before);
                }
            }
        });
    }

    fn swell(&self, crossings: &[Crossing], outer: &mut Layer) {
        if crossings.is_empty() {
            return;
        }
        let size = self.ground.body.size;
        let sources = crossings.iter().flat_map(|it| it.bases[1].map(|base| (base, it.depth.min(MAX_SWELL * size))));
        let lifts = SkinField::over(&Vec::from_iter(sources), SWELL_SLOPE * size, size);
        let steps: Vec<_> = outer.garment.footings.iter().map(|footing| footing.up * lifts.at(footing.base)).collect();
        outer.displacements.iter_mut().zip(outer.garment.smoothed(&steps, size)).for_each(|(by, step)| *by += step);
    }
}
