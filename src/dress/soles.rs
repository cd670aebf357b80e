//! Raises a character onto the soles of the shoes that it wears.

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::model::{NodeId, Role, Scene};
use sinew_rig::matching::Rig;

/// In metres. A sole that is thinner is the clearance of a sock, or rounding.
const MIN_LIFT: f64 = 1e-3;
/// As a fraction of the skeleton's size, 20 cm on a person. What reaches lower does not fit, and is no sole.
const MAX_LIFT: f64 = 0.12;
/// A vertex is on a foot if the foot and its toes have this much of its weight, which leaves out a robe's train.
const MIN_FOOT_WEIGHT: f32 = 0.5;

/// Where a character's feet are, and how low they reach without any parts.
#[doc(hidden)]
pub struct Soles {
    /// Per node.
    is_in_foot: Vec<bool>,
    /// The height of the bare soles in the bind pose.
    floor: Option<f64>,
    /// In metres.
    max_lift: f64,
    /// The topmost nodes that carry the body. A root bone on the ground is not among them.
    carriers: Vec<NodeId>,
}

impl Soles {
    /// `bare` are the mesh nodes that the clips were made for.
    pub fn of(scene: &Scene, bare: &[NodeId]) -> Self {
        let Rig { skeleton, humanoid } = Rig::of(scene);
        let mut is_in_foot = vec![false; scene.nodes.len()];
        let feet = humanoid.both(Role::Foot).into_iter().flatten().flat_map(|foot| skeleton.subtree(foot));
        feet.filter(|&node| node < scene.nodes.len()).for_each(|node| is_in_foot[node] = true);
        let hips = humanoid.get(Role::Hips);
        let is_on_ground = |node: NodeId| hips.is_some_and(|hips| scene.ancestors(hips).any(|above| above == node));
        let carriers = (0..scene.nodes.len()).filter(|&node| {
            let is_off_ground = !is_on_ground(node) && scene.nodes[node].parent.is_none_or(is_on_ground);
            is_off_ground && (Some(node) == hips || skeleton.moves_skin(node) || scene.nodes[node].shows_rigid_mesh())
        });
        let mut soles =
            Self { is_in_foot, floor: None, max_lift: MAX_LIFT * skeleton.size, carriers: carriers.collect() };
        soles.floor = soles.lowest(scene, bare);
        soles
    }

    /// How far the shoes among some mesh nodes reach below the bare soles, in metres, if they do.
    pub fn lift_for(&self, scene: &Scene, parts: &[NodeId]) -> Option<f64> {
        Some(self.floor? - self.lowest(scene, parts)?).filter(|lift| (MIN_LIFT..self.max_lift).contains(lift))
    }

    /// Raises the rest pose and every clip.
    pub fn raise(&self, scene: &mut Scene, metres: f64) {
        let node_to_world = scene.node_to_world(&scene.rest_pose());
        for &node in &self.carriers {
            let parent_to_world = scene.nodes[node].parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent]);
            let lift = parent_to_world.matrix3.inverse() * DVec3::Y * metres;
            if lift.is_finite() {
                scene.nodes[node].rest.translation += lift.as_vec3();
                let tracks = scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks).filter(|it| it.node == node);
                tracks.for_each(|track| track.change_space(DAffine3::from_translation(lift), Vec3::ONE));
            }
        }
    }

    fn lowest(&self, scene: &Scene, nodes: &[NodeId]) -> Option<f64> {
        let (pose, node_to_world) = (scene.rest_pose(), scene.bind_pose_to_world());
        let mut heights = Vec::new();
        for (node, mesh, skin) in scene.mesh_instances().filter(|(node, ..)| nodes.contains(node)) {
            let vertices = scene.posed_vertices(node, &pose, &node_to_world);
            let mut first = 0;
            for primitive in &mesh.primitives {
                let is_on_foot = |&vertex: &usize| match skin {
                    Some(skin) => {
                        let influences = primitive.influences.of(vertex).iter();
                        let on_foot = influences.filter(|it| self.is_in_foot[skin.joints[it.joint as usize]]);
                        on_foot.map(|it| it.weight).sum::<f32>() >= MIN_FOOT_WEIGHT
                    }
                    None => scene.lineage(node).any(|above| self.is_in_foot[above]),
                };
                let drawn = primitive.indices.iter().map(|&vertex| vertex as usize);
                heights.extend(drawn.filter(is_on_foot).map(|vertex| vertices[first + vertex].y));
                first += primitive.positions.len();
            }
        }
        heights.into_iter().reduce(f64::min)
    }
}
