//! One model, with what a preview needs to know of it.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::model::{NodeId, Pose, Primitive, Role, Scene, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::parents_first;

use super::InputModel;
use super::framing::Bounds;

/// A mesh under this fraction of the main mesh's size is under a pixel, and is taken to be hidden by its scale.
const COLLAPSED_MESH_SIZE: f64 = 1e-3;

pub(super) struct Model {
    pub input: InputModel,
    pub bones: Vec<Bone>,
    pub roles: BTreeMap<Role, NodeId>,
    /// Per node and primitive, the extreme vertices of each joint, which stand for the mesh when it is framed.
    hull_vertices: Vec<(NodeId, usize, Vec<usize>)>,
}

/// A joint of the skeleton that is drawn.
pub(super) struct Bone {
    pub node: NodeId,
    /// The nearest joint above it.
    pub parent: Option<NodeId>,
    pub side: Option<Side>,
    /// Whether the line from its parent is no part of the body, as from a root to the hips.
    pub is_root_link: bool,
}

/// A model at one time.
pub(super) struct Posed {
    pub pose: Pose,
    pub node_to_world: Vec<DAffine3>,
}

impl Model {
    pub(super) fn new(input: InputModel) -> Self {
        let scene = &input.scene;
        let Rig { skeleton, humanoid } = Rig::of(scene);
        let roles: BTreeMap<_, _> = humanoid.roles().collect();
        let mut sides = vec![None; scene.nodes.len()];
        roles.iter().for_each(|(role, &node)| sides[node] = role.side());
        let mut is_in_body = vec![false; scene.nodes.len()];
        let mut bones = Vec::new();
        let carriers = skeleton.carriers();
        for (node, above) in parents_first(&carriers).into_iter().map(|node| (node, carriers[node])) {
            sides[node] = sides[node].or(above.and_then(|above| sides[above]));
            is_in_body[node] = above.is_some_and(|above| is_in_body[above])
                || roles.get(&Role::Hips).map_or(skeleton.is_weighted(node), |&hips| hips == node);
        }
        let has_body = is_in_body.contains(&true);
        let is_bone = scene.bone_mask();
        // Every character of the file is drawn.
        for node in (0..is_bone.len()).filter(|&node| is_bone[node] || skeleton.is_bone(node)) {
            let parent = skeleton.ancestors(node).find(|&above| is_bone[above] || skeleton.is_bone(above));
            let is_root_link = has_body && parent.is_some_and(|it| !is_in_body[it] && !skeleton.is_weighted(it));
            bones.push(Bone { node, parent, side: sides[node], is_root_link });
        }
        // A page whose meshes all start hidden is framed for when they are switched on.
        let frames_all = scene.mesh_instances().all(|(node, ..)| input.hidden.contains(&node));
        let framed = scene.mesh_instances().filter(|(node, ..)| frames_all || !input.hidden.contains(node));
        let hull_vertices = framed.flat_map(|(node, mesh, _)| {
            let drawn = mesh.primitives.iter().enumerate().filter(|(_, primitive)| !primitive.triangles().is_empty());
            drawn.map(move |(index, primitive)| (node, index, extreme_vertices(primitive)))
        });
        Self { hull_vertices: hull_vertices.collect(), input, bones, roles }
    }

    pub(super) fn scene(&self) -> &Scene {
        &self.input.scene
    }

    pub(super) fn has_triangles(&self) -> bool {
        !self.hull_vertices.is_empty()
    }

    /// `seconds` count from the clip's start, and its last pose holds.
    pub(super) fn pose(&self, clip: Option<usize>, seconds: f64) -> Posed {
        let scene = self.scene();
        let clip = clip.map(|clip| &scene.clips[clip]);
        let pose = clip.map_or_else(|| scene.rest_pose(), |it| scene.pose_at(it, it.start + seconds.min(it.duration)));
        Posed { node_to_world: scene.node_to_world(&pose), pose }
    }

    /// Points that approximate its convex hull: its extreme vertices, or its joints if it has no triangles.
    pub(super) fn hull(&self, Posed { pose, node_to_world }: &Posed) -> Vec<DVec3> {
        if !self.has_triangles() {
            return self.bones.iter().map(|bone| node_to_world[bone.node].translation).collect();
        }
        let (scene, mut parts) = (self.scene(), Vec::<Vec<_>>::new());
        let skins: Vec<_> = scene.skins.iter().map(|skin| skin.skinning_matrices(node_to_world)).collect();
        for (node, index, vertices) in &self.hull_vertices {
            let Some(mesh) = scene.nodes[*node].mesh else { continue };
            let primitive = &scene.meshes[mesh].primitives[*index];
            let positions = primitive.morphed(&pose.morph_weights[*node]);
            let points = vertices.iter().map(|&vertex| {
                let blend = |skin: usize| primitive.influences.blend(vertex, &skins[skin]);
                let mesh_to_world = scene.nodes[*node].skin.map_or(node_to_world[*node], blend);
                mesh_to_world.transform_point3(positions[vertex].as_dvec3())
            });
            parts.push(points.collect());
        }
        // Games hide a mesh by scaling it to nothing, wherever it then lies.
        let size_of = |points: &Vec<DVec3>| Bounds::of(points.iter().copied()).sides().max_element();
        let main_size =
            parts.iter().max_by_key(|points| (points.len(), size_of(points).to_bits())).map_or(0.0, size_of);
        parts.retain(|points| size_of(points) > COLLAPSED_MESH_SIZE * main_size);
        parts.concat()
    }

    /// Its yaw at rest, in radians about Y from +Z, to the nearest 90°.
    pub(super) fn heading(&self) -> f64 {
        let at_rest = self.pose(None, 0.0).node_to_world;
        let across = |role: fn(Side) -> Role| {
            let [left, right] = Side::BOTH.map(|side| Some(at_rest[*self.roles.get(&role(side))?].translation));
            Some(left? - right?)
        };
        let forward = across(Role::UpperLeg).or_else(|| across(Role::UpperArm)).map(|left| left.cross(DVec3::Y));
        let forward = forward.or(self.scene().declared_forward.map(Vec3::as_dvec3)).filter(|it| it.is_finite());
        let quarter = std::f64::consts::FRAC_PI_2;
        forward.map_or(0.0, |forward| (forward.x.atan2(forward.z) / quarter).round() * quarter)
    }

    /// The nearest joint at or above a node, which its mesh follows if that has no skin.
    pub(super) fn parent_joint(&self, node: NodeId) -> Option<NodeId> {
        self.scene().lineage(node).find(|above| self.bones.binary_search_by_key(above, |bone| bone.node).is_ok())
    }

    /// Per vertex of a node's primitive, its skin weight on a joint.
    pub(super) fn weights(&self, node: NodeId, primitive: &Primitive, joint: NodeId) -> Vec<f32> {
        let scene = self.scene();
        let Some(skin) = scene.nodes[node].skin.map(|skin| &scene.skins[skin]) else {
            return vec![f32::from(self.parent_joint(node) == Some(joint)); primitive.positions.len()];
        };
        let weight = |vertex| {
            let mut influences = primitive.influences.of(vertex).iter();
            influences.find(|it| skin.joints[it.joint as usize] == joint).map_or(0.0, |it| it.weight)
        };
        (0..primitive.positions.len()).map(weight).collect()
    }
}

/// For each joint, of the vertices on which it has the most weight, the extreme ones along the 26 directions of a
/// 26-DOP.
fn extreme_vertices(primitive: &Primitive) -> Vec<usize> {
    let towards = |n: usize| Vec3::new((n % 3) as f32, (n / 3 % 3) as f32, (n / 9) as f32) - 1.0;
    let directions: [Vec3; 26] = std::array::from_fn(|n| towards(n + usize::from(n >= 13)));
    let mut is_used = vec![false; primitive.positions.len()];
    primitive.indices.iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let mut farthest = BTreeMap::new();
    for (vertex, position) in primitive.positions.iter().enumerate().filter(|(vertex, _)| is_used[*vertex]) {
        let joint = primitive.influences.of(vertex).first().map(|influence| influence.joint);
        let extremes = farthest.entry(joint).or_insert([(f32::MIN, vertex); 26]);
        for (extreme, direction) in extremes.iter_mut().zip(&directions) {
            let distance = position.dot(*direction);
            if distance > extreme.0 {
                *extreme = (distance, vertex);
            }
        }
    }
    let mut vertices: Vec<_> = farthest.into_values().flatten().map(|(_, vertex)| vertex).collect();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}
