//! The part of a character's surface that each joint moves.

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::model::{NodeId, Primitive, Scene};

/// The vertices that one joint moves more than any other does, rigid meshes included. It is in world space.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// Of the triangles around them, which unlike their count does not depend on how finely a part is modelled.
    pub area: f64,
    pub min: DVec3,
    pub max: DVec3,
}

impl Patch {
    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(&self) -> f64 {
        (self.max - self.min).max_element()
    }

    pub fn distance(&self, point: DVec3) -> f64 {
        point.clamp(self.min, self.max).distance(point)
    }

    /// The distance between the two bounding boxes.
    pub fn gap(&self, other: &Self) -> f64 {
        (self.min - other.max).max(other.min - self.max).max(DVec3::ZERO).length()
    }

    pub fn union(self, other: Self) -> Self {
        Self { area: self.area + other.area, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Where a bone ends that starts at `pivot` and runs through the middle of the patch.
    pub fn far_end(&self, pivot: DVec3) -> DVec3 {
        let (centre, half) = (self.centre(), (self.max - self.min) / 2.0);
        let along = centre - pivot;
        centre + along * (half / along.abs().max(DVec3::splat(f64::MIN_POSITIVE))).min_element().min(1.0)
    }

    pub(crate) fn at(point: DVec3) -> Self {
        Self { area: 0.0, min: point, max: point }
    }
}

/// Per node. A rigid mesh belongs to the nearest bone at or above it.
pub(super) fn of_nodes(scene: &Scene, is_bone: &[bool], node_to_world: &[DAffine3]) -> Vec<Option<Patch>> {
    let mut patches = vec![None::<Patch>; scene.nodes.len()];
    for (node, mesh, skin) in scene.mesh_instances() {
        let carrier = scene.lineage(node).find(|&above| is_bone[above]);
        let matrices = skin.map(|skin| skin.skinning_matrices(node_to_world));
        for primitive in &mesh.primitives {
            let mut owners = Vec::<Option<NodeId>>::with_capacity(primitive.positions.len());
            let mut points = Vec::<Vec3>::with_capacity(primitive.positions.len());
            for (vertex, position) in primitive.positions.iter().enumerate() {
                let (owner, mesh_to_world) = match skin.zip(matrices.as_ref()).zip(strongest(primitive, vertex)) {
                    Some(((skin, matrices), slot)) => (Some(skin.joints[slot]), &matrices[slot]),
                    None => (carrier, &node_to_world[node]),
                };
                let point = mesh_to_world.transform_point3(position.as_dvec3());
                let owner = owner.filter(|_| point.is_finite());
                if let Some(patch) = owner.map(|owner| &mut patches[owner]) {
                    *patch = Some(patch.map_or(Patch::at(point), |patch| patch.union(Patch::at(point))));
                }
                owners.push(owner);
                points.push(point.as_vec3());
            }
            for &[a, b, c] in primitive.triangles() {
                let (a, b, c) = (a as usize, b as usize, c as usize);
                let third = f64::from((points[b] - points[a]).cross(points[c] - points[a]).length()) / 6.0;
                for owner in [owners[a], owners[b], owners[c]].into_iter().flatten().filter(|_| third.is_finite()) {
                    patches[owner].iter_mut().for_each(|patch| patch.area += third);
                }
            }
        }
    }
    patches
}

fn strongest(primitive: &Primitive, vertex: usize) -> Option<usize> {
    // Influences are stored strongest first.
    primitive.influences.of(vertex).first().map(|influence| influence.joint as usize)
}
