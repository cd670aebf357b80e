//! A garment as the stack sees it: each point at a height above a spot on the body.

use std::sync::OnceLock;

use glam::{Affine3A, Vec3};
use sinew_core::geometry::bvh::{Hit, Ray, bounds};
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use crate::fitting::binding::RigidIslands;
use crate::fitting::body_surface::BodySurface;
use crate::fitting::refit::SkinRegions;
use crate::fitting::welded_mesh::{PointInfluences, WeldedMesh, shared_weight};
use crate::rebind::Regions;

// Lengths are fractions of the body's size.

/// Cloth this near to the skin stands on its smooth normal, and farther cloth on the line from the closest point.
const NORMAL_RANGE: f32 = 0.005;
/// Cloth stands on skin of its own region if that is at most this much farther than other skin, as between the legs.
const OWN_SKIN_RANGE: f32 = 0.02;
/// The weight that it must share with that skin's regions.
const MIN_SHARED_WEIGHT: f32 = 0.3;
/// Where the body has no skin, cloth stands on a tube of this radius around the bone.
const BONE_RADIUS: f32 = 0.02;
/// The radius over which displacements are smoothed, which evens out the skin's bumps.
const BLUR_RADIUS: f32 = 0.004;
/// Cloth at a steeper angle to the skin than this cosine, about 75°, is a rim, and lies neither over nor under.
pub(super) const MIN_FACING_COSINE: f32 = 0.25;

/// The body that garments stand on.
pub(in crate::fitting) struct Ground<'a> {
    pub(super) scene: &'a Scene,
    pub(super) body: &'a BodySurface,
    pub(super) bind_pose: Pose,
    regions: Regions,
    skin: SkinRegions,
    /// Per region.
    has_skin: Vec<bool>,
}

/// Where a point of cloth stands in the bind pose.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub(super) base: Vec3,
    pub(super) up: Vec3,
    pub(super) height: f32,
}

pub(in crate::fitting) struct Garment {
    pub(in crate::fitting) mesh: WeldedMesh,
    /// In the bind pose.
    pub(in crate::fitting) cloth: TriangleMesh,
    pub(super) footings: Vec<Footing>,
    influences: Vec<PointInfluences>,
    /// Of its points and their bases.
    bounds: [Vec3; 2],
    smoothing: OnceLock<(Blur, RigidIslands)>,
}

/// A pose, as the motion of each node from the bind pose.
pub(in crate::fitting) struct Motion {
    bind_to_posed: Vec<Affine3A>,
    /// The bind pose with this one's morph weights, unless those are at rest.
    pub(super) shape: Option<Pose>,
}

impl<'a> Ground<'a> {
    pub(in crate::fitting) fn new(scene: &'a Scene, body: &'a BodySurface) -> Self {
        let (bind_pose, regions) = (body.bind_pose(scene), Regions::of(scene));
        let (skin, mut has_skin) =
            (SkinRegions::new(scene, &body.mesh, &bind_pose, &regions), vec![false; regions.all.len()]);
        skin.weights.iter().flatten().for_each(|&(region, _)| has_skin[region] = true);
        Self { scene, body, bind_pose, regions, skin, has_skin }
    }

    /// Without the triangles that are hidden already.
    pub(in crate::fitting) fn garment(&self, nodes: &[NodeId]) -> Garment {
        let mesh = WeldedMesh::new(self.scene, nodes, &self.bind_pose).without_covered(self.scene);
        let cloth = SkinRegions::new(self.scene, &mesh, &self.bind_pose, &self.regions);
        let footings = (0..cloth.weights.len()).par_map(|point| self.footing(&cloth, point));
        let bounds = bounds(footings.iter().map(|it| it.base).chain(cloth.mesh.points.iter().copied()));
        Garment {
            influences: mesh.influences(self.scene),
            mesh,
            cloth: cloth.mesh,
            footings,
            bounds,
            smoothing: OnceLock::new(),
        }
    }

    fn footing(&self, cloth: &SkinRegions, point: usize) -> Footing {
        let (at, size, skin) = (cloth.mesh.points[point], self.body.size, &self.skin.mesh);
        let bare_region = cloth.region_at(point).filter(|&region| !self.has_skin[region]);
        let Some(closest) = bare_region.map_or_else(|| skin.tree.closest(at, f32::INFINITY, |_| true), |_| None) else {
            let on_bone =
                bare_region.map_or(Vec3::ZERO, |it| self.regions.closest_on_axis(it, at.as_dvec3()).as_vec3());
            let (up, radius) = (at - on_bone).normalize_and_length();
            let height = radius - (BONE_RADIUS * size).min(radius / 2.0);
            return Footing { base: at - up * height, up, height };
        };
        let is_alike = |triangle: usize| {
            let shared = |corner: usize| shared_weight(&cloth.weights[point], &self.skin.weights[corner]);
            skin.corners(triangle).into_iter().any(|corner| shared(corner) > MIN_SHARED_WEIGHT)
        };
        let own = || skin.tree.closest(at, closest.distance + OWN_SKIN_RANGE * size, is_alike);
        let closest = if is_alike(closest.triangle) { closest } else { own().unwrap_or(closest) };
        let (offset, normal) = (at - skin.blend(&skin.points, &closest), skin.normal_at(&closest));
        let up = if offset.dot(normal) > 0.0 { offset + normal * NORMAL_RANGE * size } else { normal };
        let up = up.normalize_or(Vec3::Y);
        Footing { base: at - up * offset.dot(up), up, height: offset.dot(up) }
    }

    pub(in crate::fitting) fn motion(&self, pose: &Pose) -> Motion {
        let [at_bind, posed] = [&self.bind_pose, pose].map(|pose| self.scene.node_to_world(pose));
        let moves = at_bind.iter().zip(posed).map(|(at_bind, posed)| (posed * at_bind.inverse()).as_affine3a());
        let is_shaped = pose.morph_weights != self.bind_pose.morph_weights;
        Motion {
            bind_to_posed: moves.map(|it| if it.is_finite() { it } else { Affine3A::IDENTITY }).collect(),
            shape: is_shaped.then(|| self.bind_pose.clone().with_morph_weights(pose.morph_weights.clone())),
        }
    }
}

impl Garment {
    pub(in crate::fitting) fn heights(&self) -> impl Iterator<Item = f32> {
        self.footings.iter().map(|footing| footing.height)
    }

    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        self.bounds[0].cmple(other.bounds[1]).all() && other.bounds[0].cmple(self.bounds[1]).all()
    }

    /// Per point, a ray from where it is in a pose, away from the skin. `displacements` may be empty.
    pub(super) fn posed(&self, scene: &Scene, motion: &Motion, displacements: &[Vec3]) -> Vec<Ray> {
        let shaped = motion.shape.as_ref().map(|pose| self.mesh.points(scene, pose));
        let posed = |(point, at): (usize, &Vec3)| {
            let at = at + displacements.get(point).unwrap_or(&Vec3::ZERO);
            let (mut origin, mut up) = (Vec3::ZERO, Vec3::ZERO);
            for &(node, weight) in &self.influences[point] {
                origin += motion.bind_to_posed[node].transform_point3(at) * weight;
                up += motion.bind_to_posed[node].transform_vector3(self.footings[point].up) * weight;
            }
            Ray { origin, direction: up.normalize_or(Vec3::Y) }
        };
        shaped.as_ref().unwrap_or(&self.cloth.points).iter().enumerate().map(posed).collect()
    }

    pub(super) fn surface(&self, posed: &[Ray]) -> TriangleMesh {
        TriangleMesh::new(posed.iter().map(|ray| ray.origin).collect(), self.mesh.triangles.clone())
    }

    /// Smooths displacements, and lets buckles keep their shape.
    pub(super) fn smoothed(&self, displacements: &[Vec3], body_size: f32) -> Vec<Vec3> {
        let Self { cloth, smoothing, .. } = self;
        // Not `get_or_init`, which would block a thread of the pool that the factoring may need.
        if smoothing.get().is_none() {
            let islands = RigidIslands::of(&cloth.points, &cloth.triangles, body_size);
            let _ = smoothing.set((Blur::new(cloth, BLUR_RADIUS * body_size), islands));
        }
        smoothing.get().map_or_else(Vec::new, |(blur, islands)| {
            let mut smoothed = blur.apply(displacements);
            islands.keep_rigid(&mut smoothed);
            smoothed
        })
    }
}

/// The lowest outward face of some cloth on the line of a ray, between two distances from its origin.
pub(super) fn outward_face(cloth: &TriangleMesh, up: Ray, span: std::ops::Range<f32>) -> Option<Hit> {
    let from_start = Ray { origin: up.origin + up.direction * span.start, ..up };
    let faces_out = |triangle: usize| cloth.face_normals[triangle].dot(up.direction) > MIN_FACING_COSINE;
    let hit = cloth.tree.first_hit(from_start, 0.0..span.end - span.start, faces_out)?;
    Some(Hit { distance: hit.distance + span.start, ..hit })
}

/// The ray from a triangle's centre.
pub(super) fn centre_ray(posed: &[Ray], corners: [usize; 3]) -> Ray {
    let [a, b, c] = corners.map(|corner| posed[corner]);
    let direction = (a.direction + b.direction + c.direction).normalize_or(a.direction);
    Ray { origin: (a.origin + b.origin + c.origin) / 3.0, direction }
}
