//! The body's skin as one welded mesh, and ray casts between it and cloth.

use glam::Vec3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::bvh::{Hit, Ray, bounds};
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{MorphClass, NodeId, Pose, Scene, Transform};
use sinew_rig::matching::skeleton::Skeleton;

use super::welded_mesh::{WeldedMesh, require_in_range};

// Lengths are fractions of the body's size.

/// Rays skip this much, so as not to hit the surface that they start on.
const RAY_OFFSET: f32 = 1e-4;
/// Cloth that is farther from the skin than this, 9 cm on a person, hangs free and does not lie on it.
pub(super) const MAX_CLOTH_DISTANCE: f32 = 0.05;
/// Skin that is farther outside cloth than this is not poking through it, but merely in front of it.
pub(super) const MAX_POKE_DEPTH: f32 = 0.02;
/// The lowest skin is no sole if it is this far above a bone. Less allows for a root bone on the ground.
const MAX_SOLE_HEIGHT: f32 = 0.015;

pub(super) struct BodySurface {
    pub(super) mesh: WeldedMesh,
    /// The longest side of the bounding box of its vertices and bones, in metres. For a person it is about the height.
    pub(super) size: f32,
    /// The height of its lowest skin, unless a bone is lower still, as when it has no feet.
    pub(super) soles: Option<f32>,
    /// The height of the soles, or else of the origin or the lowest bone.
    pub(super) floor: f32,
    /// Per node: the pose that it was modelled in.
    node_to_parent_at_bind: Vec<Transform>,
}

impl BodySurface {
    pub(super) fn new(scene: &Scene, nodes: &[NodeId]) -> Result<Self> {
        let body = Self::or_bare(scene, nodes)?;
        if body.mesh.triangles.is_empty() { Err(no_surface()) } else { Ok(body) }
    }

    /// The body may be a skeleton alone.
    pub(super) fn or_bare(scene: &Scene, nodes: &[NodeId]) -> Result<Self> {
        let skeleton = Skeleton::of(scene);
        require_in_range(scene, nodes, &skeleton.reference)?;
        let mesh = WeldedMesh::new(scene, nodes, &skeleton.reference);
        let [lowest_bone, highest_bone] = bounds(skeleton.bones().map(|bone| skeleton.position(bone).as_vec3()));
        let [min, max] = bounds(mesh.points(scene, &skeleton.reference));
        let size = (max.max(highest_bone) - min.min(lowest_bone)).max_element();
        if !size.is_normal() || size < 0.0 {
            return Err(no_surface());
        }
        let soles = Some(min.y).filter(|&lowest| lowest <= lowest_bone.y + MAX_SOLE_HEIGHT * size);
        Ok(Self {
            mesh,
            size,
            soles,
            floor: soles.unwrap_or(lowest_bone.y.min(0.0)),
            node_to_parent_at_bind: skeleton.reference.node_to_parent,
        })
    }

    /// The bind pose, with morph targets at their default weights.
    pub(super) fn bind_pose(&self, scene: &Scene) -> Pose {
        scene.rest_pose().with_node_to_parent(self.node_to_parent_at_bind.clone())
    }

    /// The bind pose with every slider at zero, which is the shape that clothes are modelled on.
    pub(super) fn neutral_pose(&self, scene: &Scene) -> Pose {
        let mut pose = self.bind_pose(scene);
        for (node, mesh, _) in scene.mesh_instances() {
            let weights = pose.morph_weights[node].iter_mut().zip(&mesh.morphs);
            weights.filter(|(_, morph)| morph.class == MorphClass::Slider).for_each(|(weight, _)| *weight = 0.0);
        }
        pose
    }
}

fn no_surface() -> Error {
    Error::new("body-has-no-surface", "the body has no triangles to fit the outfits to")
        .help("name a body with its mesh, or rebind without fitting")
}

/// Skin and cloth in one pose.
pub(super) struct SkinAndCloth<'a> {
    pub(super) skin: &'a TriangleMesh,
    pub(super) cloth: &'a TriangleMesh,
    pub(super) size: f32,
}

impl SkinAndCloth<'_> {
    /// How far a ray from the skin runs before it meets skin again, up to a fraction of the body's size.
    pub(super) fn distance_to_skin(&self, ray: Ray, max_distance: f32) -> f32 {
        let span = RAY_OFFSET * self.size..max_distance * self.size;
        self.skin.tree.first_hit(ray, span.clone(), |_| true).map_or(span.end, |hit| hit.distance)
    }

    pub(super) fn skin_blocks(&self, ray: Ray, length: f32, filter: impl Fn(usize) -> bool) -> bool {
        self.skin.tree.blocks(ray, RAY_OFFSET * self.size..length, filter)
    }

    /// The first cloth that a ray from the skin meets within a fraction of the body's size, unless it meets skin first.
    pub(super) fn cloth_along(&self, ray: Ray, max_distance: f32, filter: impl Fn(usize) -> bool) -> Option<Hit> {
        let hit = self.cloth.tree.first_hit(ray, 0.0..max_distance * self.size, filter)?;
        (!self.skin_blocks(ray, hit.distance, |_| true)).then_some(hit)
    }

    /// The cloth that skin is outside of, unless it is under other cloth.
    pub(super) fn poked(&self, normal: Ray) -> Option<Hit> {
        let under = self.cloth_under(normal, MAX_POKE_DEPTH, |_| true)?;
        (!self.cloth.tree.blocks(normal, 0.0..MAX_CLOTH_DISTANCE * self.size, |_| true)).then_some(under)
    }

    /// The cloth that lies under the skin and faces the same way: the skin pokes through it.
    pub(super) fn cloth_under(&self, normal: Ray, depth: f32, filter: impl Fn(usize) -> bool) -> Option<Hit> {
        let faces_out = |triangle: usize| self.cloth.face_normals[triangle].dot(normal.direction) > 0.0;
        let inwards = Ray { direction: -normal.direction, ..normal };
        self.cloth_along(inwards, depth, |triangle| faces_out(triangle) && filter(triangle))
    }
}

/// The ray along a normal, unless the surface has none there.
pub(super) fn normal_ray(origin: Vec3, normal: Vec3) -> Option<Ray> {
    (normal != Vec3::ZERO).then_some(Ray { origin, direction: normal })
}
