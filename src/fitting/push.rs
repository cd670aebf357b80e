//! Pushes garments out of the skin, and takes loose ones in.
//!
//! Cloth is not moved vertex by vertex, which would flatten its folds and press its layers into one. Instead a smooth
//! swelling is worked out on the skin, and everything over a place on the skin rides on the swelling there.

use glam::Vec3;
use rayon::prelude::*;

use super::binding::{Trinkets, closest_places};
use super::refit::longest;
use super::surface::{Pulls, Surface, shared_weight};
use super::wearer::{Layers, REACH, Wearer, outwards};
use crate::geometry::bvh::{Closest, Ray};
use crate::geometry::fields::Blur;
use crate::geometry::graph::{heap_up, neighbours};
use crate::geometry::shell::Shell;
use crate::model::{NodeId, Pose, Scene};

// As shares of the body's size.
/// The margin of a refit that names none.
pub(super) const DEFAULT_MARGIN: f32 = 0.002;
/// Cloth is brought out from at most this deep.
const DEEPEST: f32 = 0.04;
/// Cloth may stay buried under a layer that is within this distance of the skin, as the roots of hair are.
const SNUG: f32 = 0.01;
/// Cloth this far from the skin rides on half of the swelling.
const SLACK: f32 = 0.05;
const SKIN_BLUR: f32 = 0.008;
const CLOTH_BLUR: f32 = 0.004;
/// The most that a garment is taken in by.
const MOST_TAKEN_IN: f32 = 0.02;

/// The margin is at most this share of the thickness of the body there, so that gloves keep their fingers.
const MARGIN_PER_THICKNESS: f32 = 0.08;
/// Cloth at a steeper angle to the skin than this cosine is a rim or the cap of an opening, and belongs in the skin.
const FACES_OUT: f32 = 0.4;
/// How steeply the swelling falls away in each round: broadly at first, and then only round what is left.
const SLOPES: [f32; 10] = [0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3];
/// How quickly cloth may be taken in more, with distance from where it is tight. A skirt keeps any steeper flare.
const TAKE_IN_SLOPE: f32 = 0.12;

pub(super) struct Request<'a> {
    pub(super) parts: &'a [NodeId],
    /// In metres.
    pub(super) margin: f32,
    pub(super) take_in: bool,
}

/// The skin, ready to swell.
pub(super) struct Pusher<'a> {
    wearer: &'a Wearer,
    skin: Shell,
    pulls: Vec<Pulls>,
    neighbours: Vec<Vec<u32>>,
    blur: Blur,
}

struct Garment {
    surface: Surface,
    /// As it was before any move.
    cloth: Shell,
    /// Per point: the skin that it rides on.
    anchors: Vec<Closest>,
    blur: Blur,
    trinkets: Trinkets,
    margin: f32,
    take_in: bool,
    moves: Vec<Vec3>,
}

impl<'a> Pusher<'a> {
    pub(super) fn new(scene: &Scene, wearer: &'a Wearer) -> Self {
        let skin = wearer.surface.shell(scene, &wearer.standing(scene));
        let (neighbours, blur) =
            (neighbours(skin.points.len(), &skin.triangles), Blur::new(&skin, SKIN_BLUR * wearer.size));
        Self { wearer, pulls: wearer.surface.pulls(scene), neighbours, blur, skin }
    }

    /// Moves some garments as one, and returns the longest move of each.
    pub(super) fn push_out(&self, scene: &mut Scene, requests: &[Request]) -> Vec<f32> {
        let pose = self.wearer.standing(scene);
        let mut garments: Vec<_> = requests.par_iter().map(|request| self.put_on(scene, &pose, request)).collect();
        if garments.iter().any(|garment| garment.take_in) {
            self.take_in(&mut garments);
        }
        for slope in SLOPES {
            let mut heights = self.swelling(&garments, 0.0);
            if heights.iter().all(|&height| height < 1e-4 * self.wearer.size) {
                break;
            }
            heap_up(&mut heights, &self.skin.points, &self.neighbours, slope);
            self.ride(garments.iter_mut().collect(), &heights);
        }
        garments.iter().for_each(|garment| garment.surface.displace(scene, &pose, &garment.moves));
        garments.iter().map(|garment| longest(&garment.moves)).collect()
    }

    fn put_on(&self, scene: &Scene, pose: &Pose, request: &Request) -> Garment {
        let (size, surface) = (self.wearer.size, Surface::new(scene, request.parts, pose));
        let (cloth, pulls) = (surface.shell(scene, pose), surface.pulls(scene));
        let mut anchors = closest_places(&self.skin, &cloth.points);
        // Between the legs or two fingers, the nearest skin may be that of the neighbour.
        anchors.par_iter_mut().zip(&cloth.points).zip(&pulls).for_each(|((anchor, &point), pulls)| {
            let moves_alike =
                |triangle| self.skin.corners(triangle).iter().any(|&c| shared_weight(pulls, &self.pulls[c]) > 0.3);
            if !moves_alike(anchor.triangle) {
                *anchor = self.skin.tree.closest(point, anchor.distance + SNUG * size, moves_alike).unwrap_or(*anchor);
            }
        });
        let (blur, trinkets) = (Blur::new(&cloth, CLOTH_BLUR * size), Trinkets::of(&cloth, size));
        let moves = vec![Vec3::ZERO; cloth.points.len()];
        Garment { surface, cloth, anchors, blur, trinkets, margin: request.margin, take_in: request.take_in, moves }
    }

    /// Shrinks the skin until the tightest cloth of each neighbourhood rests on its margin.
    fn take_in(&self, garments: &mut [Garment]) {
        let most = MOST_TAKEN_IN * self.wearer.size;
        let mut heights = self.swelling(garments, most);
        heap_up(&mut heights, &self.skin.points, &self.neighbours, TAKE_IN_SLOPE);
        heights.iter_mut().for_each(|height| *height = (*height - most).min(0.0));
        self.ride(garments.iter_mut().filter(|garment| garment.take_in).collect(), &heights);
    }

    /// Per point of the skin, how far it has to rise to carry all cloth to `extra` beyond its margin.
    fn swelling(&self, garments: &[Garment], extra: f32) -> Vec<f32> {
        let shortfalls: Vec<_> = garments.par_iter().map(|garment| self.shortfalls(garment, extra)).collect();
        let mut heights = vec![0f32; self.skin.points.len()];
        for (garment, shortfalls) in garments.iter().zip(shortfalls) {
            for (triangle, shortfall) in shortfalls {
                let anchors = garment.cloth.corners(triangle).map(|corner| garment.anchors[corner].triangle);
                for point in anchors.into_iter().flat_map(|triangle| self.skin.corners(triangle)) {
                    heights[point] = heights[point].max(shortfall);
                }
            }
        }
        heights
    }

    /// The triangles of a garment that are too close to the skin or under it, and by how much.
    ///
    /// It looks from the skin's vertices, which pierce coarse cloth, and from under the cloth's, which dip into coarse skin.
    fn shortfalls(&self, garment: &Garment, extra: f32) -> Vec<(usize, f32)> {
        let (skin, cloth) = (&self.skin, &garment.cloth.moved_by(&garment.moves));
        let layers = Layers { skin, cloth, size: self.wearer.size };
        let at_points = skin.points.par_iter().zip(&skin.normals).map(|(&point, &normal)| outwards(point, normal));
        let at_anchors =
            garment.anchors.par_iter().map(|at| outwards(skin.blend(&skin.points, at), skin.normal_at(at)));
        at_points.chain(at_anchors).filter_map(|ray| shortfall(&layers, ray?, garment.margin, extra)).collect()
    }

    fn ride(&self, garments: Vec<&mut Garment>, heights: &[f32]) {
        let size = self.wearer.size;
        let rises: Vec<_> = self.skin.normals.iter().zip(heights).map(|(normal, height)| normal * height).collect();
        let rises = self.blur.apply(&rises);
        garments.into_par_iter().for_each(|garment| {
            let step =
                |anchor: &Closest| self.skin.blend(&rises, anchor) / (1.0 + (anchor.distance / (SLACK * size)).powi(4));
            let mut steps = garment.blur.apply(&garment.anchors.iter().map(step).collect::<Vec<_>>());
            garment.trinkets.keep_rigid(&mut steps);
            garment
                .moves
                .iter_mut()
                .zip(steps)
                .for_each(|(by, step)| *by = (*by + step).clamp_length_max(REACH * size));
        });
    }
}

fn shortfall(layers: &Layers, ray: Ray, margin: f32, extra: f32) -> Option<(usize, f32)> {
    let faces_out = |triangle: usize| layers.cloth.face_normals[triangle].dot(ray.direction) > FACES_OUT;
    let over = layers.cloth_along(ray, SNUG.max((margin + extra) / layers.size), faces_out);
    let (triangle, height) = match over {
        Some(hit) => (hit.triangle, hit.distance),
        None => layers.cloth_under(ray, DEEPEST, faces_out).map(|hit| (hit.triangle, -hit.distance))?,
    };
    if height >= margin + extra {
        return None;
    }
    let thickness = layers.free_run(Ray { direction: -ray.direction, ..ray }, REACH);
    let margin = if thickness < REACH * layers.size { margin.min(thickness * MARGIN_PER_THICKNESS) } else { margin };
    Some((triangle, margin + extra - height))
}
