//! Transfers values from the body to a garment: from the closest skin where the cloth lies on it, and by inpainting
//! elsewhere.
//!
//! The method is that of Abdrashitov et al., "Robust Skin Weights Transfer via Weight Inpainting" (2023).

use glam::Vec3;
use sinew_core::geometry::bvh::{Closest, bounds};
use sinew_core::geometry::fields::Inpainter;
use sinew_core::geometry::graph::islands;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::parallel::Parallel;
use sinew_core::sort::sort_f32;

/// Cloth matches the skin within this fraction of the garment's bounding-box diagonal, as in the authors' code.
const MATCH_DISTANCE: f32 = 0.05;
/// Their normals must also be within this cosine, about 35°, or as nearly opposite, which admits a lining.
const MIN_MATCH_COSINE: f32 = 0.82;
/// This quantile of the points counts as near however loose the garment is, so that inpainting has values to start
/// from.
const ALWAYS_NEAR_QUANTILE: f32 = 0.1;
/// An island under this fraction of the body's size, 4 cm on a person, is a button or a buckle and moves rigidly.
const MAX_RIGID_ISLAND_SIZE: f32 = 0.025;

pub(super) struct SurfaceBinding<'a> {
    skin: &'a TriangleMesh,
    cloth: &'a TriangleMesh,
    /// Per point of the cloth: the closest point on the skin.
    on_skin: Vec<Closest>,
    inpainter: Inpainter,
    /// The points of islands that match the skin nowhere, each with the closest point on an island that does.
    detached: Vec<(usize, Closest)>,
    /// The fraction of the points that match the skin.
    pub(super) matched: f64,
}

impl<'a> SurfaceBinding<'a> {
    pub(super) fn new(skin: &'a TriangleMesh, cloth: &'a TriangleMesh, body_size: f32) -> Self {
        let on_skin = closest_points(skin, &cloth.points);
        let [min, max] = bounds(cloth.points.iter().copied());
        let near = (MATCH_DISTANCE * min.distance(max)).max(distance_quantile(&on_skin, ALWAYS_NEAR_QUANTILE));
        let lies_on_skin = |(closest, normal): (&Closest, &Vec3)| {
            closest.distance <= near && skin.normal_at(closest).dot(*normal).abs() >= MIN_MATCH_COSINE
        };
        let mut is_known: Vec<_> = on_skin.iter().zip(&cloth.normals).map(lies_on_skin).collect();
        let matched = is_known.iter().filter(|known| **known).count() as f64 / is_known.len().max(1) as f64;
        if matched == 0.0 {
            is_known = on_skin.iter().map(|closest| closest.distance <= near).collect();
        }

        let island_of = islands(cloth.points.len(), &cloth.triangles);
        let mut touches = vec![false; island_of.len()];
        island_of.iter().zip(&is_known).for_each(|(&island, &known)| touches[island] |= known);
        let detached_points: Vec<_> = (0..island_of.len()).filter(|&point| !touches[island_of[point]]).collect();
        detached_points.iter().for_each(|&point| is_known[point] = true);
        let is_on_matched_island = |triangle: usize| touches[island_of[cloth.corners(triangle)[0]]];
        let attach = |&point: &usize| {
            Some((point, cloth.tree.closest(cloth.points[point], on_skin[point].distance, is_on_matched_island)?))
        };
        let detached = detached_points.iter().par_flat_map(attach);
        Self { skin, cloth, inpainter: Inpainter::new(cloth, &is_known, body_size), on_skin, detached, matched }
    }

    pub(super) fn comes_within(&self, distance: f32) -> bool {
        self.on_skin.iter().any(|closest| closest.distance <= distance)
    }

    /// Per point of the cloth, the way to it from the closest skin.
    pub(super) fn offsets(&self) -> impl Iterator<Item = Vec3> {
        self.on_skin
            .iter()
            .zip(&self.cloth.points)
            .map(|(closest, at)| at - self.skin.blend(&self.skin.points, closest))
    }

    /// The points of the skin triangles that the cloth is closest to.
    pub(super) fn skin_points(&self) -> impl Iterator<Item = usize> {
        self.on_skin.iter().flat_map(|closest| self.skin.corners(closest.triangle))
    }

    /// From a value per point of the skin to one per point of the cloth.
    pub(super) fn transfer(&self, skin_values: &[Vec3]) -> Vec<Vec3> {
        let mut values: Vec<_> = self.on_skin.iter().map(|closest| self.skin.blend(skin_values, closest)).collect();
        self.inpainter.fill(&mut values);
        self.detached.iter().for_each(|(point, closest)| values[*point] = self.cloth.blend(&values, closest));
        values
    }
}

/// The closest point on a surface, which must have triangles, for each point.
pub(super) fn closest_points(mesh: &TriangleMesh, points: &[Vec3]) -> Vec<Closest> {
    let out_of_range = Closest { triangle: 0, barycentrics: Vec3::X, distance: f32::MAX };
    points.iter().par_map(|&point| mesh.tree.closest(point, f32::INFINITY, |_| true).unwrap_or(out_of_range))
}

/// The distance that this fraction of the closest points are within.
pub(super) fn distance_quantile(closest: &[Closest], fraction: f32) -> f32 {
    let mut distances: Vec<_> = closest.iter().map(|closest| closest.distance).collect();
    sort_f32(&mut distances);
    distances.get((distances.len() as f32 * fraction) as usize).copied().unwrap_or(0.0)
}

/// The points of each small island of a garment.
pub(super) struct RigidIslands(Vec<Vec<usize>>);

impl RigidIslands {
    pub(super) fn of(points: &[Vec3], triangles: &[[u32; 3]], body_size: f32) -> Self {
        Self::under(MAX_RIGID_ISLAND_SIZE * body_size, points, triangles)
    }

    /// Those whose bounding boxes have a diagonal shorter than `size`.
    pub(super) fn under(size: f32, points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut small_islands = vec![Vec::new(); points.len()];
        for (point, island) in islands(points.len(), triangles).into_iter().enumerate() {
            small_islands[island].push(point);
        }
        small_islands.retain(|island| {
            let [min, max] = bounds(island.iter().map(|&point| points[point]));
            !island.is_empty() && min.distance(max) < size
        });
        Self(small_islands)
    }

    pub(super) fn each(&self) -> &[Vec<usize>] {
        &self.0
    }

    /// Gives all the points of each island their mean displacement.
    pub(super) fn keep_rigid(&self, displacements: &mut [Vec3]) {
        for island in &self.0 {
            let mean = island.iter().map(|&point| displacements[point]).sum::<Vec3>() / island.len() as f32;
            island.iter().for_each(|&point| displacements[point] = mean);
        }
    }
}
