//! Fans of rays from the corners and centres of triangles, which tell whether they can be seen.

use glam::{Quat, Vec3};
use sinew_core::geometry::bvh::Ray;
use sinew_core::geometry::sphere::{GOLDEN_ANGLE, spiral};
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::parallel::Parallel;

/// Visibility rays from each vertex in each pose. They differ by pose and by vertex, so a few cover the hemisphere.
const VERTEX_RAYS: usize = 16;
/// The same from a triangle's centre. Fewer will do, since its corners have passed already.
const CENTRE_RAYS: usize = 3;
/// The sine of the lowest elevation of a ray, about 6°. Lower ones would graze the surface around their origin.
const MIN_ELEVATION_SINE: f32 = 0.1;

/// Ray directions around the z axis, and an angle in radians to rotate them by about it.
pub(super) struct RayFan<'a> {
    pub(super) directions: &'a [Vec3],
    pub(super) twist: f32,
}

impl RayFan<'_> {
    pub(super) fn around(&self, normal: Ray) -> impl Iterator<Item = Ray> {
        let fan_to_world = Quat::from_rotation_arc(Vec3::Z, normal.direction) * Quat::from_rotation_z(self.twist);
        self.directions.iter().map(move |&direction| Ray { direction: fan_to_world * direction, ..normal })
    }
}

/// The outward ray of a point or a triangle, if it has one.
type RayAt<'a> = &'a (dyn Fn(usize) -> Option<Ray> + Sync);

/// The directions of the fans.
pub(super) struct Samples {
    at_vertex: Vec<Vec3>,
    at_centre: Vec<Vec3>,
}

impl Samples {
    pub(super) fn new() -> Self {
        let [at_vertex, at_centre] =
            [VERTEX_RAYS, CENTRE_RAYS].map(|it| spiral(it, MIN_ELEVATION_SINE..1.0, 0.0).collect());
        Self { at_vertex, at_centre }
    }

    /// Those of some triangles that pass a test at their corners and their centre. Each pose has its own `seed`.
    pub(super) fn passing(
        &self,
        mesh: &TriangleMesh,
        triangles: &[usize],
        seed: usize,
        (at_point, at_centre): (RayAt, RayAt),
        test: &(dyn Fn(Ray, &RayFan) -> bool + Sync),
    ) -> Vec<usize> {
        let passes = |ray: Ray, directions: &[Vec3], sample: usize| {
            // Each sample and pose gets another twist. The modulus keeps the angle small enough for `f32`.
            test(ray, &RayFan { directions, twist: (sample % 1024 * 7 + seed) as f32 * GOLDEN_ANGLE })
        };
        let mut is_good = vec![false; mesh.points.len()];
        triangles.iter().flat_map(|&triangle| mesh.corners(triangle)).for_each(|point| is_good[point] = true);
        is_good.iter_mut().enumerate().par_for_each(|(point, is_good)| {
            *is_good = *is_good && at_point(point).is_some_and(|ray| passes(ray, &self.at_vertex, point));
        });
        let is_whole = |&triangle: &usize| {
            mesh.corners(triangle).iter().all(|&corner| is_good[corner])
                && at_centre(triangle).is_none_or(|ray| passes(ray, &self.at_centre, triangle))
        };
        triangles.iter().par_flat_map(|triangle| is_whole(triangle).then_some(*triangle))
    }
}
