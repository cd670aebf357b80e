//! Pushes garments out of the skin, and takes loose ones in.
//!
//! Cloth is not moved vertex by vertex, which would flatten its folds and press its layers into one. Instead a smooth
//! swelling is worked out on the skin, and everything over a place on the skin rides on the swelling there.

use glam::Vec3;
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::graph::{heap_up, neighbours};
use sinew_core::geometry::shell::Shell;
use sinew_core::model::{Pose, Scene};
use sinew_core::parallel::{self, Parallel};

use super::draped::{Draped, Request};
use super::poses::bent_poses;
use super::surface::{Pulls, Surface};
use super::wearer::{Layers, Wearer, outwards};

// As shares of the body's size.
/// The margin of a refit that names none.
pub(super) const DEFAULT_MARGIN: f32 = 0.002;
/// Cloth is brought out from at most this deep.
pub(super) const DEEPEST: f32 = 0.04;
const SKIN_BLUR: f32 = 0.01;
/// The most that a garment is taken in by.
const MOST_TAKEN_IN: f32 = 0.02;
/// The most that a round adds where skin comes through as the joints bend.
const MOST_ROOM: f32 = 0.008;

/// How steeply a swelling falls away from the place that needs it.
const SLOPE: f32 = 0.5;
/// How quickly cloth may be taken in more, with distance from where it is tight. A skirt keeps any steeper flare.
const TAKE_IN_SLOPE: f32 = 0.12;

/// A run of rounds, in each of which the swelling grows where cloth is still too low.
struct Stage {
    rounds: usize,
    /// The share of the shortfall that a round makes up.
    gain: f32,
    /// The share of the swelling that outlasts a round. What was never needed sinks back, and the rest is renewed.
    kept: f32,
    /// The most that skin may rise, as a share of the body's thickness there. It stops what no swelling can mend.
    limit: f32,
}

const ROUGH: Stage = Stage { rounds: 8, gain: 0.55, kept: 0.9, limit: 0.4 };
const FINE: Stage = Stage { rounds: 4, gain: 0.8, kept: 1.0, limit: 0.2 };
const MEND_ROUNDS: usize = 3;
const ROOM_ROUNDS: usize = 2;

/// The skin, ready to swell.
pub(super) struct Pusher<'a> {
    wearer: &'a Wearer,
    skin: Shell,
    pulls: Vec<Pulls>,
    neighbours: Vec<Vec<u32>>,
    /// Per point: the distance through the body.
    thicknesses: Vec<f32>,
    blur: Blur,
}

impl<'a> Pusher<'a> {
    pub(super) fn new(scene: &Scene, wearer: &'a Wearer) -> Self {
        let skin = wearer.surface.shell(scene, &wearer.standing(scene));
        let layers = Layers { skin: &skin, cloth: &skin, size: wearer.size };
        let thickness = |(&point, &normal): (&Vec3, &Vec3)| {
            outwards(point, -normal).map_or(0.0, |ray| layers.free_run(ray, 2.5 * DEEPEST))
        };
        let (blur, thicknesses) = parallel::join(
            || Blur::new(&skin, SKIN_BLUR * wearer.size),
            || skin.points.iter().zip(&skin.normals).par_map(thickness),
        );
        let neighbours = neighbours(skin.points.len(), &skin.triangles);
        Self { wearer, pulls: wearer.surface.pulls(scene), neighbours, thicknesses, blur, skin }
    }

    /// Moves some garments as one, and returns the longest move of each.
    pub(super) fn push_out(&self, scene: &mut Scene, requests: &[Request]) -> Vec<f32> {
        let pose = self.wearer.standing(scene);
        let drape = |request| Draped::new(scene, &pose, request, self.wearer.size);
        let mut garments: Vec<_> = requests.iter().par_map(drape);
        self.anchor(&mut garments);
        if requests.iter().any(|request| request.take_in) {
            self.take_in(&mut garments);
        }
        self.swell(&mut garments, &ROUGH);
        // The skin that was closest to deeply buried cloth is often not the skin that it has come up under.
        self.anchor(&mut garments);
        self.swell(&mut garments, &FINE);
        for _ in 0..MEND_ROUNDS {
            garments.iter_mut().par_for_each(|garment| garment.mend(&self.skin, &self.thicknesses));
        }
        garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        for _ in 0..ROOM_ROUNDS {
            let room = self.room_to_move(scene, &garments);
            self.lift(garments.iter_mut().collect(), &self.heaped(room, SLOPE));
            garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        }
        garments.iter().map(Draped::longest_move).collect()
    }

    fn anchor(&self, garments: &mut [Draped]) {
        garments.iter_mut().par_for_each(|garment| garment.anchor(&self.skin, &self.pulls));
    }

    /// Shrinks the skin until the tightest cloth of each neighbourhood rests on its margin.
    fn take_in(&self, garments: &mut [Draped]) {
        let most = MOST_TAKEN_IN * self.wearer.size;
        let heights = self.heaped(self.shortfalls(garments, most), TAKE_IN_SLOPE);
        let heights: Vec<_> = heights.iter().map(|height| (height - most).min(0.0)).collect();
        self.lift(garments.iter_mut().filter(|garment| garment.request.take_in).collect(), &heights);
    }

    fn swell(&self, garments: &mut [Draped], stage: &Stage) {
        let limits: Vec<_> = self.thicknesses.iter().map(|thickness| thickness * stage.limit).collect();
        let mut risen = vec![0.0; limits.len()];
        for _ in 0..stage.rounds {
            let wanted =
                self.shortfalls(garments, 0.0).into_iter().zip(&limits).map(|(wanted, limit)| wanted.min(*limit));
            let mut steps = self.heaped(wanted.collect(), SLOPE);
            for ((step, risen), limit) in steps.iter_mut().zip(&mut risen).zip(&limits) {
                let total = ((*risen + *step * stage.gain) * stage.kept).min(*limit);
                (*step, *risen) = (total - *risen, total);
            }
            if steps.iter().all(|step| step.abs() < 2e-5 * self.wearer.size) {
                return;
            }
            self.lift(garments.iter_mut().collect(), &steps);
        }
    }

    /// Per point of the skin, how far it has to rise to carry all cloth to `extra` beyond its margin.
    fn shortfalls(&self, garments: &[Draped], extra: f32) -> Vec<f32> {
        let found: Vec<_> = garments.iter().par_map(|garment| garment.shortfalls(&self.skin, extra));
        let mut heights = vec![0f32; self.skin.points.len()];
        for (triangle, shortfall) in found.into_iter().flatten() {
            self.skin.corners(triangle).into_iter().for_each(|point| heights[point] = heights[point].max(shortfall));
        }
        heights
    }

    /// Per point of the skin, the farthest that it comes through the clothes when the joints bend.
    fn room_to_move(&self, scene: &Scene, garments: &[Draped]) -> Vec<f32> {
        let (wearer, most) = (self.wearer, MOST_ROOM * self.wearer.size);
        let parts: Vec<_> = garments.iter().flat_map(|garment| garment.request.parts).copied().collect();
        let clothes = Surface::new(scene, &parts, &wearer.standing(scene));
        let depths = |pose: &Pose| {
            let (skin, cloth) = (&wearer.surface.shell(scene, pose), &clothes.shell(scene, pose));
            let layers = Layers { skin, cloth, size: wearer.size };
            let depth = |(&point, &normal)| layers.poke_depth(outwards(point, normal)?);
            skin.points.iter().zip(&skin.normals).map(|at| depth(at).unwrap_or(0.0).min(most)).collect::<Vec<_>>()
        };
        let deeper = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a.max(b)).collect();
        let depths = bent_poses(scene, wearer)
            .iter()
            .par_map(depths)
            .into_iter()
            .fold(vec![0.0; self.skin.points.len()], deeper);
        depths.iter().zip(&self.thicknesses).map(|(depth, thickness)| depth.min(FINE.limit * thickness)).collect()
    }

    fn heaped(&self, mut heights: Vec<f32>, slope: f32) -> Vec<f32> {
        heap_up(&mut heights, &self.skin.points, &self.neighbours, slope);
        heights
    }

    fn lift(&self, garments: Vec<&mut Draped>, heights: &[f32]) {
        let rises: Vec<_> = self.skin.normals.iter().zip(heights).map(|(normal, height)| normal * height).collect();
        let rises = self.blur.apply(&rises);
        garments.into_iter().par_for_each(|garment| garment.ride(&self.skin, &rises));
    }
}
