//! A region of a surface as it is seen from inside.

use glam::DVec3;
use sinew_core::geometry::bvh::Ray;
use sinew_core::geometry::numbers::quantile;
use sinew_core::geometry::sphere::spiral;
use sinew_core::sort::sort_by_number;

use super::SkinRegions;

/// A ray that ends on a triangle with less of its region's weight has left the region.
const MIN_REGION_WEIGHT: f32 = 0.25;
/// More shells than this along one ray are strands of hair, and any of them will do for the outermost.
const MAX_SHELLS: usize = 16;
/// The steps of the search for the deepest point, as fractions of the region's radius. Together they reach its surface.
const SEARCH_STEPS: [f64; 4] = [0.4, 0.3, 0.2, 0.1];
const RAYS_PER_DEPTH: usize = 40;
/// A ray that is shorter than this fraction of the region's radius counts as one that has missed.
const LEAST_DEPTH: f64 = 0.1;

/// Which of the faces on a ray ends it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wall {
    /// The first that faces outwards.
    Nearest,
    /// The last that does.
    Outermost,
    /// The first of all, since a lining faces inwards.
    Lining,
}

/// How far a ray from inside a region runs before it leaves the surface.
pub(super) fn distance_out(
    surface: &SkinRegions,
    region: usize,
    origin: DVec3,
    direction: DVec3,
    wall: Wall,
) -> Option<f64> {
    let ray = Ray { origin: origin.as_vec3(), direction: direction.as_vec3() };
    let leaves = |triangle: usize| wall == Wall::Lining || surface.mesh.face_normals[triangle].dot(ray.direction) > 0.0;
    let hit_from = |start: f32| surface.mesh.tree.first_hit(ray, start..f32::MAX, leaves);
    let hits = std::iter::successors(hit_from(0.0), |hit| {
        (wall == Wall::Outermost).then(|| hit_from(hit.distance.next_up()))?
    });
    let own = hits.take(MAX_SHELLS).filter(|hit| surface.weight_on(hit.triangle, region) >= MIN_REGION_WEIGHT);
    own.last().map(|hit| hit.distance.into())
}

/// The point with the most room around it. A ponytail draws the median of a head to the back of its skull.
pub(super) fn deepest_point(surface: &SkinRegions, region: usize) -> Option<DVec3> {
    let (mesh, median) = (&surface.mesh, median_point(surface, region)?);
    let own = surface.triangles_of(region).into_iter();
    let radius = quantile(own.map(|triangle| mesh.centre(triangle).as_dvec3().distance(median)), 0.5)?;
    // A sum of logarithms, so that a near wall on one side is not made up for by a far one on the other.
    let room = |at: DVec3| -> f64 {
        let depths = spiral(RAYS_PER_DEPTH, -1.0..1.0, 0.0)
            .map(|it| distance_out(surface, region, at, it.as_dvec3(), Wall::Nearest));
        depths.map(|depth| (depth.unwrap_or(0.0) / radius).max(LEAST_DEPTH).ln()).sum()
    };
    let offsets = || (0..27).map(|n| DVec3::new(f64::from(n % 3), f64::from(n / 3 % 3), f64::from(n / 9)) - 1.0);
    let step = |best: (DVec3, f64), step: f64| {
        let tried = offsets().map(|offset| best.0 + offset * step * radius).map(|at| (at, room(at)));
        tried.fold(best, |best, other| if other.1 > best.1 { other } else { best })
    };
    Some(SEARCH_STEPS.into_iter().fold((median, room(median)), step).0)
}

/// The median of a region's surface along each axis. What it holds or wears rigidly counts only if it has no skin.
pub(super) fn median_point(surface: &SkinRegions, region: usize) -> Option<DVec3> {
    let mesh = &surface.mesh;
    let mut own = surface.triangles_of(region);
    if own.iter().any(|&triangle| surface.is_skinned[triangle]) {
        own.retain(|&triangle| surface.is_skinned[triangle]);
    }
    let half = own.iter().map(|&triangle| mesh.area(triangle)).sum::<f32>() / 2.0;
    let mut median = |axis: usize| {
        sort_by_number(&mut own, |&triangle| mesh.centre(triangle)[axis].into());
        let mut area = 0.0;
        let middle = own.iter().find(|&&triangle| {
            area += mesh.area(triangle);
            area >= half
        });
        Some(f64::from(mesh.centre(*middle?)[axis]))
    };
    Some(DVec3::new(median(0)?, median(1)?, median(2)?))
}
