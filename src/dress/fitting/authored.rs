//! An outfit's shape as it was modelled, which its buckles keep and its stretching is measured against.

use glam::{DVec3, Vec3};
use sinew_core::geometry::fit::fit_rotation;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::Scene;

use super::binding::RigidIslands;
use super::welded_mesh::WeldedMesh;
use crate::rebind::OutfitReport;

/// An island under this fraction of the body's size, 12 cm on a person, may be a buckle, a button or a badge.
const MAX_BUCKLE_SIZE: f32 = 0.07;
/// An edge is stretched if it is over this many times as long as the garment's scale would make it, or as much shorter.
const MAX_EDGE_RATIO: f32 = 2.0;
/// A change of less than this fraction of the body's size, 4 mm on a person, does not show whatever its ratio.
const MIN_EDGE_CHANGE: f32 = 0.002;

/// The vertices of an outfit's meshes, in the order in which rebinding keeps them.
pub(super) struct AuthoredShape(Vec<Vec3>);

impl AuthoredShape {
    pub(super) fn of(outfit: &Scene, rebound: &OutfitReport) -> Self {
        let (pose, mut vertices) = (outfit.rest_pose(), Vec::new());
        let node_to_world = outfit.node_to_world(&pose);
        for (index, (node, mesh, skin)) in outfit.mesh_instances().enumerate() {
            let mesh_to_world = skin.map_or(node_to_world[node], |skin| skin.mesh_to_world_at_bind);
            let part = rebound.parts.get(index);
            let handedness = DVec3::new(if part.is_some_and(|it| it.mirrored) { -1.0 } else { 1.0 }, 1.0, 1.0);
            let scale = handedness * part.map_or(1.0, |it| it.scale);
            let positions = mesh.primitives.iter().flat_map(|primitive| primitive.morphed(&pose.morph_weights[node]));
            vertices.extend(positions.map(|at| (mesh_to_world.transform_point3(at.as_dvec3()) * scale).as_vec3()));
        }
        Self(vertices)
    }

    /// Replaces each buckle in `points` by its modelled shape, rotated and scaled evenly to lie where it does.
    ///
    /// `bone_distance` says how far a position is from the bone that moves a point.
    pub(super) fn restore_buckles(
        &self,
        garment: &WeldedMesh,
        points: &mut [Vec3],
        body_size: f32,
        bone_distance: &dyn Fn(usize, DVec3) -> f64,
    ) {
        let authored = garment.per_point(&self.0);
        for island in RigidIslands::under(MAX_BUCKLE_SIZE * body_size, &authored, &garment.triangles).each() {
            let centred = |all: &[Vec3]| {
                let centre = island.iter().map(|&point| all[point].as_dvec3()).sum::<DVec3>() / island.len() as f64;
                (centre, Vec::from_iter(island.iter().map(|&point| all[point].as_dvec3() - centre)))
            };
            let ((_, from), (centre, to)) = (centred(&authored), centred(points));
            let spread = |offsets: &[DVec3]| offsets.iter().map(|offset| offset.length_squared()).sum::<f64>().sqrt();
            let (rotation, scale) =
                (fit_rotation(from.iter().copied().zip(to.iter().copied())), spread(&to) / spread(&from));
            // A ring around a wrist has to take the wrist's shape.
            let is_beside_bone = bone_distance(island[0], centre) > spread(&to) / (island.len() as f64).sqrt();
            if scale.is_finite() && is_beside_bone {
                island
                    .iter()
                    .zip(from)
                    .for_each(|(&point, it)| points[point] = (centre + rotation * it * scale).as_vec3());
            }
        }
    }

    /// The percentage of a garment's edges, by length, that are stretched or crushed.
    pub(super) fn stretched_percent(&self, garment: &WeldedMesh, points: &[Vec3], body_size: f32) -> f64 {
        let authored = garment.per_point(&self.0);
        let edges = garment.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let lengths = edges.map(|[a, b]| [&authored[..], points].map(|all| all[a as usize].distance(all[b as usize])));
        let lengths: Vec<_> = lengths.filter(|[before, _]| *before > 0.0).collect();
        let Some(scale) = quantile(lengths.iter().map(|[before, after]| f64::from(after / before)), 0.5) else {
            return 0.0;
        };
        let (mut stretched, mut total) = (0.0, f64::MIN_POSITIVE);
        for [before, after] in lengths.into_iter().map(|[before, after]| [before * scale as f32, after]) {
            let longer = before.max(after);
            total += f64::from(longer);
            if longer > MAX_EDGE_RATIO * before.min(after) + MIN_EDGE_CHANGE * body_size {
                stretched += f64::from(longer);
            }
        }
        100.0 * stretched / total
    }
}
