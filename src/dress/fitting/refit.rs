//! Moves a garment by the difference between the body that it was made for and the one that wears it.

use glam::Vec3;
use sinew_core::diagnostic::Result;
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::triangle_mesh::{TriangleMesh, point_and_face_normals};
use sinew_core::model::{NodeId, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{RigidIslands, SurfaceBinding};
use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE};
use super::welded_mesh::{PointInfluences, WeldedMesh, shared_weight};
use crate::rebind::{OutfitOptions, rebind_in_place};

/// The smoothing radii of the shrinkwrap, as fractions of the body's size: the overall shape first, and then the
/// detail.
const BLUR_RADII: [f32; 2] = [0.04, 0.015];
/// Smoothing shortens each step, so it takes a few to reach the other skin.
const ITERATIONS_PER_RADIUS: usize = 4;
/// Points on two bodies correspond only if their normals are within this cosine, which rules out a limb's far side.
const MIN_NORMAL_COSINE: f32 = 0.4;
/// They must also have this much weight in common, which rules out the neighbouring limb.
const MIN_SHARED_WEIGHT: f32 = 0.15;

/// Another body on this one's skeleton, and the displacement that takes each of its points to this one's skin.
pub(super) struct BodyDelta {
    old_skin: TriangleMesh,
    displacements: Vec<Vec3>,
}

impl BodyDelta {
    pub(super) fn new(scene: &Scene, body: &BodySurface, made_for: &Scene) -> Result<Self> {
        let mut both = scene.clone();
        let rebind_options = OutfitOptions { fold_bones: true, ..OutfitOptions::default() };
        let report = rebind_in_place(&mut both, std::slice::from_ref(made_for), &[rebind_options])?.value;
        let old = BodySurface::new(&both, &report.outfits[0].nodes).map_err(|error| error.in_source_of(made_for))?;
        let pose = old.neutral_pose(&both);
        let (old_skin, new_skin) = (old.mesh.shell(&both, &pose), body.mesh.shell(&both, &pose));
        let displacements = if old_skin.triangles == new_skin.triangles
            && old_skin.points.len() == new_skin.points.len()
        {
            new_skin.points.iter().zip(&old_skin.points).map(|(new, old)| new - old).collect()
        } else {
            shrinkwrap((&old_skin, &old.mesh.influences(&both)), (&new_skin, &body.mesh.influences(&both)), body.size)
        };
        Ok(Self { old_skin, displacements })
    }

    /// Returns the largest displacement.
    pub(super) fn apply(&self, scene: &mut Scene, body: &BodySurface, parts: &[NodeId]) -> f32 {
        let pose = body.neutral_pose(scene);
        let garment = WeldedMesh::new(scene, parts, &pose);
        let cloth = garment.shell(scene, &pose);
        let mut displacements = SurfaceBinding::new(&self.old_skin, &cloth, body.size).transfer(&self.displacements);
        RigidIslands::of(&cloth, body.size).keep_rigid(&mut displacements);
        garment.displace(scene, &pose, &displacements);
        max_length(&displacements)
    }
}

pub(super) fn max_length(displacements: &[Vec3]) -> f32 {
    displacements.iter().map(|by| by.length()).fold(0.0, f32::max)
}

/// Shrinkwraps one skin onto another that has different triangles, and returns the displacement of each point.
fn shrinkwrap(
    (old, old_influences): (&TriangleMesh, &[PointInfluences]),
    (new, new_influences): (&TriangleMesh, &[PointInfluences]),
    size: f32,
) -> Vec<Vec3> {
    let mut points = old.points.clone();
    for blur in BLUR_RADII.map(|radius| Blur::new(old, radius * size)) {
        for _ in 0..ITERATIONS_PER_RADIUS {
            let normals = point_and_face_normals(&points, &old.triangles).0;
            let gap = |point: usize| {
                let corresponds = |triangle: usize| {
                    let is_skinned_alike = |corner: &usize| {
                        shared_weight(&old_influences[point], &new_influences[*corner]) > MIN_SHARED_WEIGHT
                    };
                    new.face_normals[triangle].dot(normals[point]) > MIN_NORMAL_COSINE
                        && new.corners(triangle).iter().any(is_skinned_alike)
                };
                let closest = new.tree.closest(points[point], MAX_CLOTH_DISTANCE * size, corresponds);
                closest.map_or(Vec3::ZERO, |closest| new.blend(&new.points, &closest) - points[point])
            };
            let steps = blur.apply(&(0..points.len()).par_map(gap));
            points.iter_mut().zip(steps).for_each(|(point, step)| *point += step);
        }
    }
    points.iter().zip(&old.points).map(|(to, from)| to - from).collect()
}
