//! Turns displacements of a garment's points into a morph target of its meshes.

use glam::{DQuat, Vec3};
use sinew_core::model::{KeyPart, Morph, MorphDeltas, NodeId, Pose, Property, Scene};

use super::welded_mesh::{SkinningMatrices, WeldedMesh};

/// A delta under this fraction of the body's size is rounding, and is left out to keep the target sparse.
const MIN_DELTA: f32 = 1e-5;
/// A mesh is moved if some vertex goes this fraction of the body's size. Less would not show.
const MIN_EFFECT: f32 = 2e-4;

/// What happens to each point of a garment, in world space.
pub(super) struct Deformation<'a> {
    garment: &'a WeldedMesh,
    displacements: Vec<Vec3>,
    rotations: Vec<DQuat>,
    body_size: f32,
}

/// The deltas of each of a mesh's primitives.
pub(super) struct MorphTarget {
    deltas: Vec<MorphDeltas>,
    pub(super) is_moved: bool,
}

impl<'a> Deformation<'a> {
    pub(super) fn new(garment: &'a WeldedMesh, points: &[Vec3], displacements: Vec<Vec3>, body_size: f32) -> Self {
        Self { garment, rotations: garment.rotations(points, &displacements), displacements, body_size }
    }

    /// For one of the garment's nodes. `pose` is the one that its points are in.
    pub(super) fn target(&self, scene: &Scene, pose: &Pose, node: NodeId) -> MorphTarget {
        let skinning = SkinningMatrices::new(scene, node, &scene.node_to_world(pose));
        let exceeds =
            |point: u32, fraction: f32| self.displacements[point as usize].length() > fraction * self.body_size;
        let mut target = MorphTarget { deltas: Vec::new(), is_moved: false };
        for (primitive, points) in self.garment.primitives_of(scene, node) {
            target.is_moved |= points.iter().any(|&point| exceeds(point, MIN_EFFECT));
            let deltas = target.deltas.push_mut(MorphDeltas::default());
            for (vertex, &point) in points.iter().enumerate().filter(|(_, point)| exceeds(**point, MIN_DELTA)) {
                let (displacement, rotation) = (self.displacements[point as usize], self.rotations[point as usize]);
                let (displacement, rotation) = skinning.to_mesh_space(primitive, vertex, displacement, rotation);
                deltas.vertices.push(vertex as u32);
                deltas.positions.push(displacement);
                deltas
                    .normals
                    .extend(primitive.normals.get(vertex).map(|normal| rotation.as_mat3() * *normal - normal));
            }
        }
        target
    }
}

impl MorphTarget {
    /// Appends it to a node's mesh. Clips that drive the mesh's other targets leave it at its own weight.
    pub(super) fn add_to(&self, scene: &mut Scene, node: NodeId, morph: Morph) {
        let (Some(mesh), weight) = (scene.own_mesh(node), morph.weight) else { return };
        mesh.morphs.push(morph);
        mesh.primitives
            .iter_mut()
            .zip(&self.deltas)
            .for_each(|(primitive, it)| primitive.morph_deltas.push(it.clone()));
        if !scene.nodes[node].morph_weights.is_empty() {
            scene.nodes[node].morph_weights.push(weight);
        }
        let tracks = scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
        for track in tracks.filter(|track| (track.node, track.property) == (node, Property::MorphWeights)) {
            let widened = track.rows().flat_map(|(part, weights)| {
                weights.iter().copied().chain([if part == KeyPart::Value { weight } else { 0.0 }])
            });
            track.values = widened.collect();
        }
    }
}
