//! What is left of the difference between two bodies once they have the same proportions.

use glam::Vec3;
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::triangle_mesh::{TriangleMesh, point_and_face_normals};
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;

use super::SkinRegions;
use crate::fitting::binding::SurfaceBinding;
use crate::fitting::body_surface::{BodySurface, MAX_CLOTH_DISTANCE};
use crate::fitting::welded_mesh::shared_weight;
use crate::rebind::{Proportions, RegionKind, Regions};

/// The smoothing radii of the shrinkwrap, as fractions of the body's size: the overall shape first, and then the
/// detail.
const BLUR_RADII: [f32; 2] = [0.04, 0.015];
/// Smoothing shortens each step, so it takes a few to reach the other skin.
const ITERATIONS_PER_RADIUS: usize = 4;
/// Points on two bodies correspond only if their normals are within this cosine, which rules out a limb's far side.
const MIN_NORMAL_COSINE: f32 = 0.4;
/// They must also have this much weight on the same regions, which rules out the neighbouring limb.
const MIN_SHARED_WEIGHT: f32 = 0.15;
/// Cloth that is nearer to the skin than this fraction of the body's size keeps its ease, whatever the limb's girth.
/// What hangs farther off is part of the silhouette, and scales with the body.
const EASE_RANGE: f32 = 0.025;

/// The old body on the new one's skeleton, and the displacement that takes each of its points to the new skin.
pub(super) struct BodyDelta {
    old_skin: TriangleMesh,
    displacements: Vec<Vec3>,
}

impl BodyDelta {
    /// `scene` has both bodies.
    pub(super) fn new(scene: &Scene, old: &BodySurface, new: &BodySurface, regions: &Regions) -> Self {
        let (pose, size) = (old.neutral_pose(scene), new.size);
        let [old, new] = [old, new].map(|body| SkinRegions::new(scene, &body.mesh, &pose, regions));
        let is_same_mesh = old.mesh.triangles == new.mesh.triangles && old.mesh.points.len() == new.mesh.points.len();
        let wrapped = if is_same_mesh { new.mesh.points } else { shrinkwrap(&old, &new, regions, size) };
        let displacements = wrapped.iter().zip(&old.mesh.points).map(|(to, from)| to - from).collect();
        Self { old_skin: old.mesh, displacements }
    }

    /// The displacement of each point of some cloth that `proportions` have been applied to.
    pub(super) fn transfer(&self, cloth: &SkinRegions, proportions: &Proportions, size: f32) -> Vec<Vec3> {
        let binding = SurfaceBinding::new(&self.old_skin, &cloth.mesh, size);
        let limbs = proportions.girths.iter().zip(&proportions.regions.all);
        let unscaled: Vec<_> =
            limbs.map(|(it, region)| (!region.ends.is_empty()).then(|| it.matrix3.inverse().as_mat3())).collect();
        let mut displacements = binding.transfer(&self.displacements);
        for ((by, ease), weights) in displacements.iter_mut().zip(binding.offsets()).zip(&cloth.weights) {
            let changes =
                weights.iter().filter_map(|&(region, weight)| Some((unscaled[region]? * ease - ease) * weight));
            *by += changes.sum::<Vec3>() / (1.0 + (ease.length() / (EASE_RANGE * size)).powi(4));
        }
        displacements
    }
}

/// Shrinkwraps one skin onto another that has different triangles, and returns where each point ends up.
///
/// Hands and feet are left out: a glove must not take the shape of a mitten, nor a shoe that of a paw.
fn shrinkwrap(old: &SkinRegions, new: &SkinRegions, regions: &Regions, size: f32) -> Vec<Vec3> {
    let is_wrapped = |region: usize| !matches!(regions.all[region].kind, RegionKind::Hand | RegionKind::Foot);
    let (mut points, target) = (old.mesh.points.clone(), &new.mesh);
    for blur in BLUR_RADII.map(|radius| Blur::new(&old.mesh, radius * size)) {
        for _ in 0..ITERATIONS_PER_RADIUS {
            let normals = point_and_face_normals(&points, &old.mesh.triangles).0;
            let gap = |point: usize| {
                let corresponds = |triangle: usize| {
                    let is_alike =
                        |corner: &usize| shared_weight(&old.weights[point], &new.weights[*corner]) > MIN_SHARED_WEIGHT;
                    target.face_normals[triangle].dot(normals[point]) > MIN_NORMAL_COSINE
                        && target.corners(triangle).iter().any(is_alike)
                };
                let closest = target.tree.closest(points[point], MAX_CLOTH_DISTANCE * size, corresponds);
                let left_out: f32 = old.weights[point].iter().filter(|it| !is_wrapped(it.0)).map(|it| it.1).sum();
                closest.map_or(Vec3::ZERO, |closest| {
                    (target.blend(&target.points, &closest) - points[point]) * (1.0 - left_out)
                })
            };
            let steps = blur.apply(&(0..points.len()).par_map(gap));
            points.iter_mut().zip(steps).for_each(|(point, step)| *point += step);
        }
    }
    points
}
