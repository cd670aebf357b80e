//! A surface whose points know the regions of the body that move them.

use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{Pose, Scene};

use crate::fitting::welded_mesh::{PointInfluences, WeldedMesh};
use crate::rebind::Regions;

pub(in crate::fitting) struct SkinRegions {
    pub(in crate::fitting) mesh: TriangleMesh,
    /// Per point, with regions in place of nodes.
    pub(in crate::fitting) weights: Vec<PointInfluences>,
    /// Per triangle.
    pub(super) is_skinned: Vec<bool>,
}

impl SkinRegions {
    pub(in crate::fitting) fn new(scene: &Scene, welded: &WeldedMesh, pose: &Pose, regions: &Regions) -> Self {
        let region_of: Vec<_> = (0..scene.nodes.len()).map(|node| regions.holding(scene, node)).collect();
        let by_region = |influences: PointInfluences| {
            let mut weights = PointInfluences::new();
            for (region, weight) in influences.into_iter().filter_map(|(node, weight)| Some((region_of[node]?, weight)))
            {
                match weights.iter_mut().find(|entry| entry.0 == region) {
                    Some(entry) => entry.1 += weight,
                    None => weights.push((region, weight)),
                }
            }
            weights
        };
        Self {
            mesh: welded.shell(scene, pose),
            weights: welded.influences(scene).into_iter().map(by_region).collect(),
            is_skinned: welded.sources.iter().map(|&(node, _)| scene.nodes[node].skin.is_some()).collect(),
        }
    }

    /// The region that moves a point most.
    pub(in crate::fitting) fn region_at(&self, point: usize) -> Option<usize> {
        self.weights[point].iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|entry| entry.0)
    }

    /// The triangles that a region moves more than all the others do.
    pub(super) fn triangles_of(&self, region: usize) -> Vec<usize> {
        (0..self.mesh.triangles.len()).filter(|&triangle| self.weight_on(triangle, region) > 0.5).collect()
    }

    /// The mean weight of a region on a triangle.
    pub(super) fn weight_on(&self, triangle: usize, region: usize) -> f32 {
        let entries = self.mesh.corners(triangle).into_iter().flat_map(|corner| &self.weights[corner]);
        entries.filter(|entry| entry.0 == region).map(|entry| entry.1).sum::<f32>() / 3.0
    }
}
