use glam::{DAffine3, DVec3, Quat, Vec3};

use super::{Clip, Node, NodeId, Primitive, Property, Scene, Skin, Transform};
use crate::sort::sort_by_number;

/// The state of every node of a scene at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Per node.
    pub node_to_parent: Vec<Transform>,
    /// Per node, a weight for each morph target of its mesh.
    pub morph_weights: Vec<Vec<f32>>,
}

impl Pose {
    /// Overwrites what the clip animates with its values at a time, and leaves the rest.
    pub fn apply(&mut self, clip: &Clip, seconds: f64) {
        let mut value = [0.0; 4];
        for track in &clip.tracks {
            let transform = &mut self.node_to_parent[track.node];
            match track.property {
                Property::Translation => track.sample(seconds, transform.translation.as_mut()),
                Property::Scale => track.sample(seconds, transform.scale.as_mut()),
                Property::MorphWeights => track.sample(seconds, &mut self.morph_weights[track.node]),
                Property::Rotation => {
                    track.sample(seconds, &mut value);
                    transform.rotation = Quat::from_array(value);
                }
            }
        }
    }
}

impl Scene {
    /// The file's default pose.
    pub fn rest_pose(&self) -> Pose {
        Pose {
            node_to_parent: self.nodes.iter().map(|node| node.rest).collect(),
            morph_weights: self.nodes.iter().map(|node| self.rest_weights(node)).collect(),
        }
    }

    pub(super) fn rest_weights(&self, node: &Node) -> Vec<f32> {
        match node.mesh {
            Some(mesh) if node.morph_weights.is_empty() => self.meshes[mesh].morphs.iter().map(|m| m.weight).collect(),
            _ => node.morph_weights.clone(),
        }
    }

    /// The pose at a time in one of this scene's clips.
    pub fn pose_at(&self, clip: &Clip, seconds: f64) -> Pose {
        let mut pose = self.rest_pose();
        pose.apply(clip, seconds);
        pose
    }

    /// Every node's world matrix in a pose.
    pub fn node_to_world(&self, pose: &Pose) -> Vec<DAffine3> {
        let mut node_to_world: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for (node, transform) in self.nodes.iter().zip(&pose.node_to_parent) {
            let node_to_parent = transform.to_daffine();
            node_to_world.push(node.parent.map_or(node_to_parent, |parent| node_to_world[parent] * node_to_parent));
        }
        node_to_world
    }

    /// The world matrix at bind time of each node that is in some skin. Where skins disagree, the
    /// one that deforms the most vertices decides.
    #[doc(hidden)]
    pub fn bound_to_world(&self) -> Vec<Option<DAffine3>> {
        let mut joint_to_world = vec![None; self.nodes.len()];
        for (joint, bound) in self.skins_largest_first().into_iter().flat_map(|skin| self.skins[skin].bind_pose()) {
            joint_to_world[joint].get_or_insert(bound);
        }
        joint_to_world
    }

    /// The skin that deforms the most vertices.
    #[doc(hidden)]
    pub fn main_skin(&self) -> Option<usize> {
        self.skins_largest_first().first().copied()
    }

    fn skins_largest_first(&self) -> Vec<usize> {
        let mut vertex_counts = vec![0; self.skins.len()];
        for node in &self.nodes {
            if let (Some(mesh), Some(skin)) = (node.mesh, node.skin) {
                vertex_counts[skin] += self.meshes[mesh].vertex_count();
            }
        }
        let mut skins: Vec<_> = (0..self.skins.len()).collect();
        sort_by_number(&mut skins, |&skin| -(vertex_counts[skin] as f64));
        skins
    }

    /// Every node's world matrix in the bind pose. A node in no skin keeps its local rest transform.
    pub fn bind_pose_to_world(&self) -> Vec<DAffine3> {
        self.complete_pose(&self.bound_to_world())
    }

    /// Fills the gaps among some world matrices with each node's local rest transform.
    #[doc(hidden)]
    pub fn complete_pose(&self, known: &[Option<DAffine3>]) -> Vec<DAffine3> {
        let mut node_to_world: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for (node, known) in self.nodes.iter().zip(known) {
            let parent_to_world = node.parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent]);
            node_to_world.push(known.unwrap_or_else(|| parent_to_world * node.rest.to_daffine()));
        }
        node_to_world
    }

    /// The world positions of a node's morphed and skinned vertices, one primitive after another.
    pub fn posed_vertices(&self, node: NodeId, pose: &Pose, node_to_world: &[DAffine3]) -> Vec<DVec3> {
        self.deformed_vertices(node, &pose.morph_weights[node], node_to_world)
    }

    /// The same, given only that node's morph weights.
    #[doc(hidden)]
    pub fn deformed_vertices(&self, node: NodeId, morph_weights: &[f32], node_to_world: &[DAffine3]) -> Vec<DVec3> {
        let Some(mesh) = self.nodes[node].mesh else { return Vec::new() };
        let mesh_to_world = self.nodes[node].skin.map(|skin| self.skins[skin].skinning_matrices(node_to_world));
        let mut vertices = Vec::new();
        for primitive in &self.meshes[mesh].primitives {
            let morphed = primitive.morphed(morph_weights);
            vertices.extend(morphed.iter().enumerate().map(|(vertex, position)| {
                let matrix =
                    mesh_to_world.as_ref().map_or(node_to_world[node], |m| primitive.influences.blend(vertex, m));
                matrix.transform_point3(position.as_dvec3())
            }));
        }
        vertices
    }
}

impl Skin {
    /// Each joint with its world matrix at bind time, unless its inverse bind matrix is singular.
    pub fn bind_pose(&self) -> impl Iterator<Item = (NodeId, DAffine3)> + '_ {
        let joint_to_world =
            (0..self.joints.len()).map(|slot| self.mesh_to_world_at_bind * self.mesh_to_joint(slot).inverse());
        self.joints.iter().copied().zip(joint_to_world).filter(|(_, matrix)| matrix.is_finite())
    }

    /// For each joint, the matrix that takes the mesh's space to the world in a pose.
    pub fn skinning_matrices(&self, node_to_world: &[DAffine3]) -> Vec<DAffine3> {
        self.joints.iter().enumerate().map(|(slot, &joint)| node_to_world[joint] * self.mesh_to_joint(slot)).collect()
    }
}

impl Primitive {
    /// The positions with a weight applied to each morph target.
    #[doc(hidden)]
    pub fn morphed(&self, weights: &[f32]) -> Vec<Vec3> {
        let mut positions = self.positions.clone();
        for (deltas, &weight) in self.morph_deltas.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            for (&vertex, &delta) in deltas.vertices.iter().zip(&deltas.positions) {
                positions[vertex as usize] += delta * weight;
            }
        }
        positions
    }
}
