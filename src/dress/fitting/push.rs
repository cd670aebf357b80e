//! Pushes garments out of the skin, and takes loose ones in.
//!
//! Cloth is not moved vertex by vertex, which would flatten its folds and press its layers into one. Instead a smooth
//! inflation of the skin is solved for, and all cloth over a point of the skin follows the inflation there.

use glam::Vec3;
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::graph::{limit_slope, neighbours};
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{Pose, Scene};
use sinew_core::parallel::{self, Parallel};

use super::body_surface::{BodySurface, SkinAndCloth, normal_ray};
use super::poses::bent_poses;
use super::pushed_garment::{PushRequest, PushedGarment};
use super::welded_mesh::{PointInfluences, WeldedMesh};

// Lengths are fractions of the body's size.

/// The clearance of a refit that names none: 3 to 4 mm on a person.
pub(super) const DEFAULT_MARGIN: f32 = 0.002;
/// Cloth is pushed out from at most this deep. Deeper cloth more likely belongs to the far side of a limb.
pub(super) const MAX_PUSH_DEPTH: f32 = 0.04;
/// The body's thickness is measured up to this, at which [`COARSE`] allows the deepest push.
const MAX_THICKNESS: f32 = 2.5 * MAX_PUSH_DEPTH;
/// The radius over which the inflation is smoothed, so that cloth does not copy the skin's fine detail.
const SKIN_BLUR_RADIUS: f32 = 0.01;
/// The most that a garment is taken in by, so that one that is meant to be loose stays so.
const MAX_TAKE_IN: f32 = 0.02;
/// The most that one iteration adds where skin comes through as the joints bend, so that a joint does not balloon.
const MAX_POSED_CLEARANCE: f32 = 0.008;

/// The solver stops once no step exceeds this, which is far below a millimetre on a person.
const CONVERGED_STEP: f32 = 2e-5;

/// How steeply the inflation falls away from a point that needs it, as height over distance along the skin.
const INFLATION_SLOPE: f32 = 0.5;
/// The same for taking cloth in, with distance from where it is tight. A skirt keeps any steeper flare.
const TAKE_IN_SLOPE: f32 = 0.12;

/// A run of iterations, in each of which the inflation grows where cloth still lacks clearance.
struct Phase {
    iterations: usize,
    /// The fraction of the shortfall that an iteration makes up. It is below 1, since neighbouring lifts add up.
    gain: f32,
    /// The fraction of the inflation that outlasts an iteration. What was never needed decays, and the rest is renewed.
    retention: f32,
    /// The most that skin may rise, as a fraction of the body's thickness there. It bounds cloth that never comes
    /// clear.
    limit: f32,
}

/// Brings buried cloth to the surface, with damping.
const COARSE: Phase = Phase { iterations: 8, gain: 0.55, retention: 0.9, limit: 0.4 };
/// Then closes what is left of the gap, without decay.
const FINE: Phase = Phase { iterations: 4, gain: 0.8, retention: 1.0, limit: 0.2 };
/// Local lifts of triangles that are still pierced. Each is bounded, so it takes a few.
const LIFT_ITERATIONS: usize = 3;
/// Iterations that add clearance for bent joints. Each skins every test pose, so they are few.
const POSED_ITERATIONS: usize = 2;

/// The body's skin in the bind pose, with what is needed to inflate it.
pub(super) struct PushOutSolver<'a> {
    body: &'a BodySurface,
    skin: TriangleMesh,
    influences: Vec<PointInfluences>,
    neighbours: Vec<Vec<u32>>,
    /// Per point: the distance through the body.
    thicknesses: Vec<f32>,
    blur: Blur,
}

impl<'a> PushOutSolver<'a> {
    pub(super) fn new(scene: &Scene, body: &'a BodySurface) -> Self {
        let skin = body.mesh.shell(scene, &body.bind_pose(scene));
        let layers = SkinAndCloth { skin: &skin, cloth: &skin, size: body.size };
        let thickness = |(&point, &normal): (&Vec3, &Vec3)| {
            normal_ray(point, -normal).map_or(0.0, |ray| layers.distance_to_skin(ray, MAX_THICKNESS))
        };
        let (blur, thicknesses) = parallel::join(
            || Blur::new(&skin, SKIN_BLUR_RADIUS * body.size),
            || skin.points.iter().zip(&skin.normals).par_map(thickness),
        );
        let neighbours = neighbours(skin.points.len(), &skin.triangles);
        Self { body, influences: body.mesh.influences(scene), neighbours, thicknesses, blur, skin }
    }

    /// Moves some garments as one, and returns the largest displacement of each.
    pub(super) fn push_out(&self, scene: &mut Scene, requests: &[PushRequest]) -> Vec<f32> {
        let pose = self.body.bind_pose(scene);
        let start = |request| PushedGarment::new(scene, &pose, request, self.body.size);
        let mut garments: Vec<_> = requests.iter().par_map(start);
        self.anchor(&mut garments);
        if requests.iter().any(|request| request.take_in) {
            self.take_in(&mut garments);
        }
        self.inflate(&mut garments, &COARSE);
        // The skin that was closest to deeply buried cloth is often not the skin that it has come up under.
        self.anchor(&mut garments);
        self.inflate(&mut garments, &FINE);
        for _ in 0..LIFT_ITERATIONS {
            garments.iter_mut().par_for_each(|garment| garment.lift_pierced(&self.skin, &self.thicknesses));
        }
        garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        for _ in 0..POSED_ITERATIONS {
            let depths = self.posed_poke_depths(scene, &garments);
            self.lift(garments.iter_mut().collect(), &self.dilated(depths, INFLATION_SLOPE));
            garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        }
        garments.iter().map(PushedGarment::max_displacement).collect()
    }

    fn anchor(&self, garments: &mut [PushedGarment]) {
        garments.iter_mut().par_for_each(|garment| garment.anchor(&self.skin, &self.influences));
    }

    /// Shrinks the skin until the tightest cloth of each neighbourhood rests on its margin.
    fn take_in(&self, garments: &mut [PushedGarment]) {
        let max = MAX_TAKE_IN * self.body.size;
        let heights = self.dilated(self.shortfalls(garments, max), TAKE_IN_SLOPE);
        let heights: Vec<_> = heights.iter().map(|height| (height - max).min(0.0)).collect();
        self.lift(garments.iter_mut().filter(|garment| garment.request.take_in).collect(), &heights);
    }

    fn inflate(&self, garments: &mut [PushedGarment], phase: &Phase) {
        let limits: Vec<_> = self.thicknesses.iter().map(|thickness| thickness * phase.limit).collect();
        let mut risen = vec![0.0; limits.len()];
        for _ in 0..phase.iterations {
            let wanted =
                self.shortfalls(garments, 0.0).into_iter().zip(&limits).map(|(wanted, limit)| wanted.min(*limit));
            let mut steps = self.dilated(wanted.collect(), INFLATION_SLOPE);
            for ((step, risen), limit) in steps.iter_mut().zip(&mut risen).zip(&limits) {
                let total = ((*risen + *step * phase.gain) * phase.retention).min(*limit);
                (*step, *risen) = (total - *risen, total);
            }
            if steps.iter().all(|step| step.abs() < CONVERGED_STEP * self.body.size) {
                return;
            }
            self.lift(garments.iter_mut().collect(), &steps);
        }
    }

    /// Per point of the skin, how far it has to rise to carry all cloth to `extra` beyond its margin.
    fn shortfalls(&self, garments: &[PushedGarment], extra: f32) -> Vec<f32> {
        let found: Vec<_> = garments.iter().par_map(|garment| garment.shortfalls(&self.skin, extra));
        let mut heights = vec![0f32; self.skin.points.len()];
        for (triangle, shortfall) in found.into_iter().flatten() {
            self.skin.corners(triangle).into_iter().for_each(|point| heights[point] = heights[point].max(shortfall));
        }
        heights
    }

    /// Per point of the skin, the farthest that it comes through the clothes when the joints bend.
    fn posed_poke_depths(&self, scene: &Scene, garments: &[PushedGarment]) -> Vec<f32> {
        let (body, max) = (self.body, MAX_POSED_CLEARANCE * self.body.size);
        let parts: Vec<_> = garments.iter().flat_map(|garment| garment.request.parts).copied().collect();
        let clothes = WeldedMesh::new(scene, &parts, &body.bind_pose(scene));
        let depths = |pose: &Pose| {
            let (skin, cloth) = (&body.mesh.shell(scene, pose), &clothes.shell(scene, pose));
            let layers = SkinAndCloth { skin, cloth, size: body.size };
            let depth = |(&point, &normal)| layers.poke_depth(normal_ray(point, normal)?);
            skin.points.iter().zip(&skin.normals).map(|at| depth(at).unwrap_or(0.0).min(max)).collect::<Vec<_>>()
        };
        let deeper = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a.max(b)).collect();
        let depths =
            bent_poses(scene, body).iter().par_map(depths).into_iter().fold(vec![0.0; self.skin.points.len()], deeper);
        depths.iter().zip(&self.thicknesses).map(|(depth, thickness)| depth.min(FINE.limit * thickness)).collect()
    }

    /// Dilates a height field, so that it falls away from each peak no faster than `slope`.
    fn dilated(&self, mut heights: Vec<f32>, slope: f32) -> Vec<f32> {
        limit_slope(&mut heights, &self.skin.points, &self.neighbours, slope);
        heights
    }

    fn lift(&self, garments: Vec<&mut PushedGarment>, heights: &[f32]) {
        let displacements: Vec<_> =
            self.skin.normals.iter().zip(heights).map(|(normal, height)| normal * height).collect();
        let displacements = self.blur.apply(&displacements);
        garments.into_iter().par_for_each(|garment| garment.follow_skin(&self.skin, &displacements));
    }
}
