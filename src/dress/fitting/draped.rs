//! A garment while it is being pushed out: which skin each point rides on, and where it is still too low.

use glam::Vec3;
use sinew_core::geometry::bvh::{Closest, Ray};
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::shell::Shell;
use sinew_core::model::{NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{Trinkets, closest_places};
use super::push::DEEPEST;
use super::refit::longest;
use super::surface::{Pulls, Surface, shared_weight};
use super::wearer::{Layers, REACH, outwards};

// As shares of the body's size.
/// Cloth may stay buried under a layer that is within this distance of the skin, as the roots of hair are.
const SNUG: f32 = 0.01;
/// Cloth this far from the skin rides on half of the swelling.
const SLACK: f32 = 0.05;
const CLOTH_BLUR: f32 = 0.004;

/// The margin is at most this share of the thickness of a thin part of the body, so that gloves keep their fingers.
const MARGIN_PER_THICKNESS: f32 = 0.08;
/// The most that one round of mending lifts, as a share of the thickness of the body.
const MEND_PER_THICKNESS: f32 = 0.06;
/// Cloth at a steeper angle to the skin than this cosine is a rim or the cap of an opening, and belongs in the skin.
const FACES_OUT: f32 = 0.4;
/// Cloth prefers to ride on skin with which it has this much weight in common.
const ALIKE_WEIGHTS: f32 = 0.3;

pub(super) struct Request<'a> {
    pub(super) parts: &'a [NodeId],
    /// In metres.
    pub(super) margin: f32,
    pub(super) take_in: bool,
}

pub(super) struct Draped<'a> {
    pub(super) request: &'a Request<'a>,
    body_size: f32,
    surface: Surface,
    /// As it was before any move.
    cloth: Shell,
    pulls: Vec<Pulls>,
    blur: Blur,
    trinkets: Trinkets,
    /// Per point: the skin that it rides on.
    anchors: Vec<Closest>,
    moves: Vec<Vec3>,
    /// As much of `moves` as the scene has had.
    written: Vec<Vec3>,
}

impl<'a> Draped<'a> {
    pub(super) fn new(scene: &Scene, pose: &Pose, request: &'a Request<'a>, body_size: f32) -> Self {
        let surface = Surface::new(scene, request.parts, pose);
        let (cloth, pulls) = (surface.shell(scene, pose), surface.pulls(scene));
        let (blur, trinkets) = (Blur::new(&cloth, CLOTH_BLUR * body_size), Trinkets::of(&cloth, body_size));
        let (anchors, moves) = (Vec::new(), vec![Vec3::ZERO; cloth.points.len()]);
        Self { request, body_size, surface, cloth, pulls, blur, trinkets, anchors, written: moves.clone(), moves }
    }

    /// Picks the skin for each point to ride on from here.
    pub(super) fn anchor(&mut self, skin: &Shell, skin_pulls: &[Pulls]) {
        let points: Vec<_> = self.cloth.points.iter().zip(&self.moves).map(|(point, by)| point + by).collect();
        self.anchors = closest_places(skin, &points);
        // Between the legs or two fingers, the nearest skin may be that of the neighbour.
        self.anchors.iter_mut().zip(points).zip(&self.pulls).par_for_each(|((anchor, point), pulls)| {
            let alike =
                |triangle| skin.corners(triangle).iter().any(|&c| shared_weight(pulls, &skin_pulls[c]) > ALIKE_WEIGHTS);
            if !alike(anchor.triangle) {
                *anchor = skin.tree.closest(point, anchor.distance + SNUG * self.body_size, alike).unwrap_or(*anchor);
            }
        });
    }

    /// The triangles of the skin whose cloth is less than `extra` beyond its margin, and by how much.
    ///
    /// It looks from the skin's vertices, which pierce coarse cloth, and at the cloth's, which dip into coarse skin.
    pub(super) fn shortfalls(&self, skin: &Shell, extra: f32) -> Vec<(usize, f32)> {
        let cloth = &self.cloth.moved_by(&self.moves);
        let layers = Layers { skin, cloth, size: self.body_size };
        let at_points = skin.points.iter().zip(&skin.normals).map(|(&point, &normal)| outwards(point, normal));
        let at_anchors = self.anchors.iter().map(|at| outwards(skin.blend(&skin.points, at), skin.normal_at(at)));
        let found = |ray: Option<Ray>| Some((ray?, self.shortfall(&layers, ray?, extra)?));
        let carriers = |(ray, (triangle, shortfall)): (Ray, (usize, f32))| {
            let anchors = cloth.corners(triangle).map(|corner| self.anchors[corner]).into_iter();
            let helps = move |anchor: &Closest| skin.normal_at(anchor).dot(ray.direction) > FACES_OUT;
            anchors.filter(helps).map(move |anchor| (anchor.triangle, shortfall))
        };
        at_points.par_flat_map(found).into_iter().chain(at_anchors.par_flat_map(found)).flat_map(carriers).collect()
    }

    /// The triangle of cloth on a normal of the skin, if it is too low.
    fn shortfall(&self, layers: &Layers, normal: Ray, extra: f32) -> Option<(usize, f32)> {
        let faces_out = |triangle: usize| layers.cloth.face_normals[triangle].dot(normal.direction) > FACES_OUT;
        let mut margin = self.request.margin;
        let (triangle, height) = match layers.cloth_along(normal, SNUG.max((margin + extra) / layers.size), faces_out) {
            Some(hit) if hit.distance >= margin + extra => return None,
            Some(hit) => (hit.triangle, hit.distance),
            None => layers.cloth_under(normal, DEEPEST, faces_out).map(|hit| (hit.triangle, -hit.distance))?,
        };
        let thickness = layers.free_run(Ray { direction: -normal.direction, ..normal }, REACH);
        if thickness < REACH * layers.size {
            margin = margin.min(thickness * MARGIN_PER_THICKNESS);
        }
        Some((triangle, margin + extra - height))
    }

    /// Lifts each triangle that a vertex of the skin still pierces, straight out.
    ///
    /// The corners of one that spans a bulge ride on its flanks, where swelling moves them apart rather than up.
    pub(super) fn mend(&mut self, skin: &Shell, thicknesses: &[f32]) {
        let cloth = &self.cloth.moved_by(&self.moves);
        let layers = Layers { skin, cloth, size: self.body_size };
        let pierced = |point: usize| {
            let normal = outwards(skin.points[point], skin.normals[point])?;
            let (triangle, shortfall) = self.shortfall(&layers, normal, 0.0)?;
            let lift = normal.direction * shortfall.min(MEND_PER_THICKNESS * thicknesses[point]);
            (shortfall > self.request.margin).then_some((triangle, lift))
        };
        let mut lifts = vec![Vec3::ZERO; self.moves.len()];
        for (triangle, lift) in (0..skin.points.len()).par_flat_map(pierced) {
            for corner in cloth.corners(triangle) {
                lifts[corner] = if lift.length() > lifts[corner].length() { lift } else { lifts[corner] };
            }
        }
        self.step(&lifts);
    }

    /// Follows a move of each point of the skin.
    pub(super) fn ride(&mut self, skin: &Shell, rises: &[Vec3]) {
        let slack = SLACK * self.body_size;
        let step = |anchor: &Closest| skin.blend(rises, anchor) / (1.0 + (anchor.distance / slack).powi(4));
        self.step(&self.anchors.iter().map(step).collect::<Vec<_>>());
    }

    fn step(&mut self, steps: &[Vec3]) {
        let mut steps = self.blur.apply(steps);
        self.trinkets.keep_rigid(&mut steps);
        self.moves.iter_mut().zip(steps).for_each(|(by, step)| *by += step);
    }

    /// Brings the scene's meshes up to date.
    pub(super) fn write(&mut self, scene: &mut Scene, pose: &Pose) {
        let steps: Vec<_> = self.moves.iter().zip(&self.written).map(|(now, before)| now - before).collect();
        self.surface.displace(scene, pose, &steps);
        self.written.clone_from(&self.moves);
    }

    pub(super) fn longest_move(&self) -> f32 {
        longest(&self.moves)
    }
}
