//! The body, as everything that fits clothes to it sees it.

use glam::Vec3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::bvh::{Hit, Ray, bounds};
use sinew_core::geometry::shell::Shell;
use sinew_core::model::{MorphClass, NodeId, Pose, Scene, Transform};
use sinew_rig::matching::skeleton::Skeleton;

use super::surface::{Surface, require_in_range};

// As shares of the body's size.
/// Rays skip this much, so as not to hit the surface that they start on.
const CLEARANCE: f32 = 1e-4;
/// Cloth that is farther from the skin than this does not lie on it.
pub(super) const REACH: f32 = 0.05;
/// Skin that is farther outside cloth than this is not poking through it, but merely in front of it.
pub(super) const POKE_DEPTH: f32 = 0.02;

pub(super) struct Wearer {
    pub(super) surface: Surface,
    /// The longest side of the box round its vertices and bones, which for a person is about the height.
    pub(super) size: f32,
    /// Per node: the pose that it was modelled in.
    bind_pose: Vec<Transform>,
}

impl Wearer {
    pub(super) fn new(scene: &Scene, nodes: &[NodeId]) -> Result<Self> {
        let skeleton = Skeleton::of(scene);
        require_in_range(scene, nodes, &skeleton.reference)?;
        let surface = Surface::new(scene, nodes, &skeleton.reference);
        let bones = skeleton.bones().map(|bone| skeleton.position(bone).as_vec3());
        let [low, high] = bounds(surface.points(scene, &skeleton.reference).into_iter().chain(bones));
        let size = (high - low).max_element();
        if surface.triangles.is_empty() || !size.is_normal() {
            return Err(Error::new("body-has-no-surface", "the body has no triangles to fit the outfits to")
                .help("name a body with its mesh, or rebind without fitting"));
        }
        Ok(Self { surface, size, bind_pose: skeleton.reference.node_to_parent })
    }

    /// The bind pose, with morph targets at their default weights.
    pub(super) fn standing(&self, scene: &Scene) -> Pose {
        scene.rest_pose().with_node_to_parent(self.bind_pose.clone())
    }

    /// The bind pose with every slider at zero, which is the shape that clothes are modelled on.
    pub(super) fn unshaped(&self, scene: &Scene) -> Pose {
        let mut pose = self.standing(scene);
        for (node, mesh, _) in scene.mesh_instances() {
            let weights = pose.morph_weights[node].iter_mut().zip(&mesh.morphs);
            weights.filter(|(_, morph)| morph.class == MorphClass::Slider).for_each(|(weight, _)| *weight = 0.0);
        }
        pose
    }
}

/// Skin and cloth in one pose.
pub(super) struct Layers<'a> {
    pub(super) skin: &'a Shell,
    pub(super) cloth: &'a Shell,
    pub(super) size: f32,
}

impl Layers<'_> {
    /// How far a ray from the skin runs before it meets skin again, up to a share of the body's size.
    pub(super) fn free_run(&self, ray: Ray, reach: f32) -> f32 {
        let span = CLEARANCE * self.size..reach * self.size;
        self.skin.tree.first_hit(ray, span.clone(), |_| true).map_or(span.end, |hit| hit.distance)
    }

    pub(super) fn skin_blocks(&self, ray: Ray, length: f32, counts: impl Fn(usize) -> bool) -> bool {
        self.skin.tree.blocks(ray, CLEARANCE * self.size..length, counts)
    }

    /// The first cloth that a ray from the skin meets within a share of the body's size, unless it meets skin first.
    pub(super) fn cloth_along(&self, ray: Ray, reach: f32, counts: impl Fn(usize) -> bool) -> Option<Hit> {
        let hit = self.cloth.tree.first_hit(ray, 0.0..reach * self.size, counts)?;
        (!self.skin_blocks(ray, hit.distance, |_| true)).then_some(hit)
    }

    /// How far skin is outside cloth, unless it is under other cloth.
    pub(super) fn poke_depth(&self, outwards: Ray) -> Option<f32> {
        let under = self.cloth_under(outwards, POKE_DEPTH, |_| true)?;
        (!self.cloth.tree.blocks(outwards, 0.0..REACH * self.size, |_| true)).then_some(under.distance)
    }

    /// The cloth that lies under the skin and faces the same way: the skin pokes through it.
    pub(super) fn cloth_under(&self, outwards: Ray, depth: f32, counts: impl Fn(usize) -> bool) -> Option<Hit> {
        let faces_out = |triangle: usize| self.cloth.face_normals[triangle].dot(outwards.direction) > 0.0;
        let inwards = Ray { direction: -outwards.direction, ..outwards };
        self.cloth_along(inwards, depth, |triangle| faces_out(triangle) && counts(triangle))
    }
}

/// The ray along a normal, unless the surface has none there.
pub(super) fn outwards(origin: Vec3, normal: Vec3) -> Option<Ray> {
    (normal != Vec3::ZERO).then_some(Ray { origin, direction: normal })
}
