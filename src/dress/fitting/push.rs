//! Pushes garments out of the skin, and takes loose ones in.
//!
//! Cloth is not moved vertex by vertex, which would flatten its folds and press its layers into one. Instead a smooth
//! inflation of the skin is solved for, and all cloth of a garment over a point of the skin follows the inflation there.
//! Each garment has its own inflation, and takes on another's only where it lies close over that one.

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

/// The most that one iteration adds where skin comes through as the joints bend, so that a joint does not balloon.
const MAX_POSED_CLEARANCE: f32 = 0.008;

/// The solver stops once no step exceeds this, which is far below a millimetre on a person.
const CONVERGED_STEP: f32 = 2e-5;

/// A garment keeps up to this much of its distance from one under it, which then carries it along.
const KEPT_GAP: f32 = 0.01;
/// One that the other cuts through is carried only until it is this far above the other's margin.
const CROSSING_GAP: f32 = 0.005;

/// A garment is meant to be worn over another if it lies outside in this fraction of the skin that they share.
const MIN_OUTER_FRACTION: f32 = 0.75;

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
const POSED_ITERATIONS: usize = 3;

/// Per garment, a height for each point of the skin.
type Heights = Vec<Vec<f32>>;

/// A point of the skin at which one garment lies over another.
struct Contact {
    point: usize,
    under: usize,
    /// How far the other may rise before it carries this one along.
    slack: f32,
    /// The most that this one is carried. If the two cut through each other, it goes only as far as the other has to.
    limit: f32,
}

/// How far the skin has risen under each garment of a set.
struct Inflation {
    risen: Heights,
    /// Per garment.
    contacts: Vec<Vec<Contact>>,
}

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
        let mut inflation = Inflation { risen: self.flat(&garments), contacts: self.contacts(&garments) };
        if let Some(max) = requests.iter().filter_map(|request| request.take_in).reduce(f32::max) {
            self.take_in(&mut garments, max * self.body.size);
        }
        self.inflate(&mut garments, &mut inflation, &COARSE);
        // The skin that was closest to deeply buried cloth is often not the skin that it has come up under.
        self.anchor(&mut garments);
        self.inflate(&mut garments, &mut inflation, &FINE);
        for _ in 0..LIFT_ITERATIONS {
            garments.iter_mut().par_for_each(|garment| garment.lift_pierced(&self.skin, &self.thicknesses));
        }
        garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        for _ in 0..POSED_ITERATIONS {
            let depths = self.posed_poke_depths(scene, &garments).into_iter();
            let mut steps = depths.par_map(|depths| self.dilated(depths, INFLATION_SLOPE));
            self.lift_together(&mut garments, &mut inflation, &mut steps);
            garments.iter_mut().for_each(|garment| garment.write(scene, &pose));
        }
        garments.iter().map(PushedGarment::max_displacement).collect()
    }

    fn anchor(&self, garments: &mut [PushedGarment]) {
        garments.iter_mut().par_for_each(|garment| garment.anchor(&self.skin, &self.influences));
    }

    fn flat(&self, garments: &[PushedGarment]) -> Heights {
        vec![vec![0.0; self.skin.points.len()]; garments.len()]
    }

    fn contacts(&self, garments: &[PushedGarment]) -> Vec<Vec<Contact>> {
        let layer = |garment: usize| garments[garment].request.layer;
        let others = |own: usize| (0..garments.len()).filter(move |&other| other != own && layer(other) <= layer(own));
        let heights = |own: usize| if garments.len() > 1 { garments[own].heights(&self.skin) } else { Vec::new() };
        let heights: Vec<_> = (0..garments.len()).par_map(heights);
        let contacts = |own: usize, under: usize| {
            // A hem follows the skin just beyond it too.
            let beside = |point: usize| self.neighbours[point].iter().filter_map(|&it| heights[own][it as usize]);
            let both = heights[under].iter().enumerate().filter_map(|(point, other)| {
                let other = (*other)?;
                Some((point, heights[own][point].or_else(|| beside(point).reduce(f32::max))?, other))
            });
            let both: Vec<_> = both.collect();
            let over: Vec<_> = both.iter().filter(|(_, own, other)| own > other).collect();
            let is_outer = over.len() as f32 >= MIN_OUTER_FRACTION * both.len() as f32;
            let (kept, margin) = (KEPT_GAP * self.body.size, garments[under].request.margin);
            let contact = |&(point, own, other): &(usize, f32, f32)| Contact {
                point,
                under,
                slack: (own - other - kept).max(0.0),
                limit: if is_outer { f32::MAX } else { margin + CROSSING_GAP * self.body.size - own },
            };
            over.into_iter().map(contact).collect::<Vec<_>>()
        };
        (0..garments.len()).map(|own| others(own).flat_map(|under| contacts(own, under)).collect()).collect()
    }

    /// Shrinks the skin until the tightest cloth of each neighbourhood rests on its margin.
    fn take_in(&self, garments: &mut [PushedGarment], max: f32) {
        let tightest = garments.iter().par_map(|garment| self.shortfalls(garment, max)).into_iter().reduce(highest);
        let heights = self.dilated(tightest.unwrap_or_default(), TAKE_IN_SLOPE);
        let heights: Vec<_> = heights.iter().map(|height| (height - max).min(0.0)).collect();
        Vec::from_iter(garments.iter_mut().filter(|garment| garment.request.take_in.is_some()))
            .into_iter()
            .par_for_each(|it| self.lift(it, &heights));
    }

    fn inflate(&self, garments: &mut [PushedGarment], inflation: &mut Inflation, phase: &Phase) {
        let limits: Vec<_> = self.thicknesses.iter().map(|thickness| thickness * phase.limit).collect();
        let at_start = inflation.risen.clone();
        for _ in 0..phase.iterations {
            let steps = |((garment, risen), at_start): ((&PushedGarment, &Vec<f32>), &Vec<f32>)| {
                let wanted = self.shortfalls(garment, 0.0).into_iter().zip(&limits).map(|(it, limit)| it.min(*limit));
                let mut steps = self.dilated(wanted.collect(), INFLATION_SLOPE);
                for (point, step) in steps.iter_mut().enumerate() {
                    let risen = risen[point] - at_start[point];
                    *step = ((risen + *step * phase.gain) * phase.retention).min(limits[point]) - risen;
                }
                steps
            };
            let mut steps: Heights = garments.iter().zip(&inflation.risen).zip(&at_start).par_map(steps);
            if steps.iter().all(|own| self.is_still(own)) {
                return;
            }
            self.lift_together(garments, inflation, &mut steps);
        }
    }

    fn is_still(&self, steps: &[f32]) -> bool {
        steps.iter().all(|step| step.abs() < CONVERGED_STEP * self.body.size)
    }

    /// Per point of the skin, how far it has to rise to carry a garment to `extra` beyond its margin.
    fn shortfalls(&self, garment: &PushedGarment, extra: f32) -> Vec<f32> {
        let mut heights = vec![0f32; self.skin.points.len()];
        for (triangle, shortfall) in garment.shortfalls(&self.skin, extra) {
            self.skin.corners(triangle).into_iter().for_each(|point| heights[point] = heights[point].max(shortfall));
        }
        heights
    }

    /// The farthest that the skin comes through each garment when the joints bend.
    fn posed_poke_depths(&self, scene: &Scene, garments: &[PushedGarment]) -> Heights {
        let (body, max) = (self.body, MAX_POSED_CLEARANCE * self.body.size);
        let parts: Vec<_> = garments.iter().flat_map(|garment| garment.request.parts).copied().collect();
        let clothes = WeldedMesh::new(scene, &parts, &body.bind_pose(scene));
        let owners =
            garments.iter().enumerate().flat_map(|(index, it)| std::iter::repeat_n(index, it.triangle_count()));
        let owners: Vec<_> = owners.collect();
        let pokes = |pose: &Pose| {
            let (skin, cloth) = (&body.mesh.shell(scene, pose), &clothes.shell(scene, pose));
            let layers = SkinAndCloth { skin, cloth, size: body.size };
            let poke =
                |point: usize| Some((point, layers.poked(normal_ray(skin.points[point], skin.normals[point])?)?));
            (0..skin.points.len()).filter_map(poke).collect::<Vec<_>>()
        };
        let mut depths = self.flat(garments);
        for (point, hit) in bent_poses(scene, body).iter().par_flat_map(pokes) {
            let deepest = &mut depths[owners[hit.triangle]][point];
            *deepest = deepest.max(hit.distance.min(max).min(FINE.limit * self.thicknesses[point]));
        }
        depths
    }

    /// Takes a step for each garment, and carries along those that lie over it.
    fn lift_together(&self, garments: &mut [PushedGarment], inflation: &mut Inflation, steps: &mut Heights) {
        let Inflation { risen, contacts } = inflation;
        let carried: Heights = contacts.iter().enumerate().par_map(|(own, contacts)| {
            let after = |garment: usize, point: usize| risen[garment][point] + steps[garment][point];
            let mut heights = vec![0f32; self.skin.points.len()];
            for &Contact { point, under, slack, limit } in contacts {
                heights[point] = heights[point].max((after(under, point) - slack).min(limit));
            }
            let heights = self.dilated(heights, INFLATION_SLOPE).into_iter().enumerate();
            heights.map(|(point, height)| (height - after(own, point)).max(0.0)).collect()
        });
        for ((steps, risen), carried) in steps.iter_mut().zip(risen).zip(carried) {
            for ((step, risen), carried) in steps.iter_mut().zip(risen).zip(carried) {
                *step += carried;
                *risen += *step;
            }
        }
        let moving = garments.iter_mut().zip(&*steps).filter(|(_, own)| !self.is_still(own));
        Vec::from_iter(moving).into_iter().par_for_each(|(it, own)| self.lift(it, own));
    }

    /// Dilates a height field, so that it falls away from each peak no faster than `slope`.
    fn dilated(&self, mut heights: Vec<f32>, slope: f32) -> Vec<f32> {
        limit_slope(&mut heights, &self.skin.points, &self.neighbours, slope);
        heights
    }

    fn lift(&self, garment: &mut PushedGarment, heights: &[f32]) {
        let displacements: Vec<_> =
            self.skin.normals.iter().zip(heights).map(|(normal, height)| normal * height).collect();
        garment.follow_skin(&self.skin, &self.blur.apply(&displacements));
    }
}

fn highest(a: Vec<f32>, b: Vec<f32>) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a.max(b)).collect()
}
