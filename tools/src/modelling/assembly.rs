//! Turns a rig and surfaces into a [`Scene`].

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3};
use sinew::Scene;
use sinew::model::{
    Influence, Influences, Material, Mesh, Morph, MorphDeltas, Node, NodeId, NodeKind, Primitive, Skin, Transform,
};

use super::convention::Convention;
use super::rig::{JointId, Rig};
use super::surface::{Surface, VertexId};

/// What a face is shaded with.
pub trait Paint: Copy + Ord {
    /// Adds to the scene any texture that the material needs.
    fn material(self, scene: &mut Scene) -> Material;
}

/// A morph target, as where it puts each vertex of a surface.
pub struct Target {
    pub morph: Morph,
    pub positions: Vec<DVec3>,
}

/// A scene, and where a rig's joints are in it.
pub struct Assembly {
    pub scene: Scene,
    pub nodes: BTreeMap<JointId, NodeId>,
}

impl Assembly {
    /// The whole skeleton.
    pub fn new(rig: &Rig, convention: Convention) -> Self {
        Self::with_joints(rig, convention, (0..rig.joints.len()).collect())
    }

    /// Only the joints that move a surface, and their ancestors.
    pub fn for_surface<Tag>(rig: &Rig, convention: Convention, surface: &Surface<Tag>) -> Self {
        let corners = surface.faces.iter().flat_map(|face| &face.corners);
        let weighted = corners.flat_map(|&corner| surface.vertices[corner].weights.strongest());
        let lines = weighted.flat_map(|(joint, _)| std::iter::successors(Some(joint), |&up| rig.joints[up].parent));
        Self::with_joints(rig, convention, lines.collect())
    }

    fn with_joints(rig: &Rig, convention: Convention, mut joints: BTreeSet<JointId>) -> Self {
        joints.retain(|&joint| convention.has_root() || rig.joints[joint].parent.is_some());
        let nodes: BTreeMap<_, _> = joints.iter().copied().zip(0..).collect();
        let to_world = |joint: JointId| {
            DAffine3::from_rotation_translation(convention.orientation(&rig.joints[joint]), rig.joints[joint].position)
        };
        let mut scene = Scene::default();
        for &id in &joints {
            let parent = rig.joints[id].parent.filter(|parent| joints.contains(parent));
            let joint_to_parent = parent.map_or(DAffine3::IDENTITY, to_world).inverse() * to_world(id);
            let rest = Transform::from_daffine(joint_to_parent);
            let mut node = Node::new(convention.name(&rig.joints[id]), parent.map(|parent| nodes[&parent]), rest);
            node.kind = NodeKind::Bone;
            scene.nodes.push(node);
        }
        Self { scene, nodes }
    }

    /// Adds a surface as a skinned mesh, with a primitive for each paint.
    pub fn add_mesh<P: Paint>(&mut self, name: &str, surface: &Surface<P>, targets: &[Target]) {
        let mut mesh = Mesh::default();
        mesh.name = name.to_owned();
        mesh.morphs = targets.iter().map(|target| target.morph.clone()).collect();
        for paint in surface.faces.iter().map(|face| face.tag).collect::<BTreeSet<_>>() {
            let material = paint.material(&mut self.scene);
            let (mut primitive, vertices) = self.primitive(surface, paint);
            if material.textures().next().is_some() {
                primitive.uv_sets =
                    vec![vertices.iter().map(|&vertex| surface.vertices[vertex].uv.as_vec2()).collect()];
            }
            primitive.morph_deltas = targets.iter().map(|target| deltas(surface, &vertices, target)).collect();
            primitive.material = Some(self.scene.materials.len());
            self.scene.materials.push(material);
            mesh.primitives.push(primitive);
        }
        let joint_to_world = self.scene.node_to_world(&self.scene.rest_pose());
        let mut skin = Skin::default();
        skin.name = name.to_owned();
        for &node in self.nodes.values() {
            skin.push(node, joint_to_world[node].inverse());
        }
        let mut node = Node::new(name, None, Transform::IDENTITY);
        (node.mesh, node.skin) = (Some(self.scene.meshes.len()), Some(self.scene.skins.len()));
        self.scene.meshes.push(mesh);
        self.scene.skins.push(skin);
        self.scene.nodes.push(node);
    }

    /// The faces of one paint, and the surface's vertex for each of the primitive's.
    fn primitive<P: Paint>(&self, surface: &Surface<P>, paint: P) -> (Primitive, Vec<VertexId>) {
        let faces = || surface.faces.iter().filter(|face| face.tag == paint).map(|face| &face.corners);
        let vertices: Vec<_> = faces().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let fans = faces().flat_map(|corners| corners[1..].windows(2).flat_map(|far| [corners[0], far[0], far[1]]));
        let normals = surface.normals();
        let mut primitive = Primitive::default();
        primitive.indices = fans.map(|corner| vertices.partition_point(|&vertex| vertex < corner) as u32).collect();
        primitive.positions = vertices.iter().map(|&vertex| surface.vertices[vertex].position.as_vec3()).collect();
        primitive.normals = vertices.iter().map(|&vertex| normals[vertex].as_vec3()).collect();
        primitive.influences = Influences::from_vertices(vertices.iter().map(|&vertex| {
            let strongest = surface.vertices[vertex].weights.strongest().into_iter();
            // Joints come first in the scene, so a joint's node is also its index in the skin.
            strongest.map(|(joint, weight)| Influence { joint: self.nodes[&joint] as u32, weight: weight.into() })
        }));
        (primitive, vertices)
    }
}

fn deltas<P: Paint>(surface: &Surface<P>, vertices: &[VertexId], target: &Target) -> MorphDeltas {
    let mut morphed = surface.clone();
    morphed.vertices.iter_mut().zip(&target.positions).for_each(|(vertex, &position)| vertex.position = position);
    let (before, after) = (surface.normals(), morphed.normals());
    let mut deltas = MorphDeltas::default();
    for (index, &vertex) in vertices.iter().enumerate() {
        let offset = target.positions[vertex] - surface.vertices[vertex].position;
        if offset.length() > 1e-5 {
            deltas.vertices.push(index as u32);
            deltas.positions.push(offset.as_vec3());
            deltas.normals.push((after[vertex] - before[vertex]).as_vec3());
        }
    }
    deltas
}
