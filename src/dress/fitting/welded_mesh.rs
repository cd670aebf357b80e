//! The meshes of some nodes as one welded mesh, in which vertices at one position are one point.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, Vec3};
use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::nearest::PointTree;
use sinew_core::geometry::triangle_mesh::{TriangleMesh, point_and_face_normals};
use sinew_core::help;
use sinew_core::model::{AlphaMode, Cover, Material, NodeId, Pose, Primitive, Scene};

/// The cell of the welding grid, as a fraction of the mesh's size: a few steps of `f32`, so only split vertices join.
const WELD_CELL: f32 = 1e-6;

/// In metres. Beyond this, the square of a triangle's area overflows single precision.
const MAX_COORDINATE: f32 = 1e9;
/// A normal that swings past this cosine, 60°, is on a sharp rim and says little about the faces beside it.
const MIN_NORMAL_COSINE: f32 = 0.5;

/// The nodes that move a point, with their weights.
pub(super) type PointInfluences = Vec<(NodeId, f32)>;

pub(super) struct WeldedMesh {
    pub(super) nodes: Vec<NodeId>,
    /// Vertices are counted through the nodes, and through each node's primitives.
    point_of_vertex: Vec<u32>,
    first_vertex_of_point: Vec<usize>,
    pub(super) triangles: Arc<[[u32; 3]]>,
    /// Per triangle: its node, and its index in that node's mesh.
    pub(super) sources: Vec<(NodeId, u32)>,
    /// Per triangle: whether it hides what is behind it, which cloth that swings may not.
    pub(super) is_opaque: Vec<bool>,
}

impl WeldedMesh {
    /// `pose` decides which vertices coincide.
    pub(super) fn new(scene: &Scene, nodes: &[NodeId], pose: &Pose) -> Self {
        let vertices = posed_vertices(scene, nodes, pose);
        let (point_of_vertex, first_vertex_of_point) = weld(&vertices, &in_triangles(scene, nodes));

        let (mut triangles, mut sources, mut is_opaque) = (Vec::new(), Vec::new(), Vec::new());
        let (node_to_world, mut points) = (scene.node_to_world(pose), &point_of_vertex[..]);
        let swinging = crate::springs::Swinging::of(scene);
        for &node in nodes {
            let mut numbers = 0..;
            for primitive in primitives(scene, node) {
                let to_world = SkinningMatrices::new(scene, node, &node_to_world).mesh_to_world(primitive, 0);
                let winding = if to_world.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
                let own = primitive.triangles();
                triangles.extend(own.iter().map(|corners| winding.map(|corner| points[corners[corner] as usize])));
                sources.extend(numbers.by_ref().take(own.len()).map(|number| (node, number)));
                let blocks = primitive.material.is_none_or(|m| blocks_view(&scene.materials[m]));
                is_opaque.extend(swinging.triangles(node, primitive).map(|swings| blocks && !swings));
                points = &points[primitive.positions.len()..];
            }
        }
        let (nodes, triangles) = (nodes.to_vec(), triangles.into());
        Self { nodes, point_of_vertex, first_vertex_of_point, triangles, sources, is_opaque }
    }

    /// Drops the triangles that any node covers.
    pub(super) fn without_covered(mut self, scene: &Scene) -> Self {
        let covers = scene.nodes.iter().flat_map(|node| &node.covers);
        let covers: Vec<_> = covers.filter(|cover| self.nodes.contains(&cover.node)).collect();
        let is_shown = |&triangle: &usize| {
            let (node, number) = self.sources[triangle];
            !covers.iter().any(|cover| cover.node == node && cover.triangles.binary_search(&number).is_ok())
        };
        let shown: Vec<_> = (0..self.sources.len()).filter(is_shown).collect();
        self.triangles = shown.iter().map(|&triangle| self.triangles[triangle]).collect();
        (self.sources, self.is_opaque) = shown.iter().map(|&it| (self.sources[it], self.is_opaque[it])).unzip();
        self
    }

    /// Some of its triangles, in order, as those of its nodes.
    pub(super) fn covers_of(&self, triangles: &[usize]) -> Vec<Cover> {
        let sources: Vec<(NodeId, u32)> = triangles.iter().map(|&triangle| self.sources[triangle]).collect();
        let cover = |run: &[(NodeId, u32)]| Cover { node: run[0].0, triangles: run.iter().map(|it| it.1).collect() };
        sources.chunk_by(|a, b| a.0 == b.0).map(cover).collect()
    }

    pub(super) fn per_point(&self, per_vertex: &[Vec3]) -> Vec<Vec3> {
        self.first_vertex_of_point.iter().map(|&vertex| per_vertex[vertex]).collect()
    }

    /// In world space.
    pub(super) fn points(&self, scene: &Scene, pose: &Pose) -> Vec<Vec3> {
        self.per_point(&posed_vertices(scene, &self.nodes, pose))
    }

    /// The points that some morph targets move, each given as a node and a slot. A point may be listed again.
    pub(super) fn points_moved_by(&self, scene: &Scene, slots: &[(NodeId, usize)]) -> Vec<usize> {
        let mut moved = Vec::new();
        for &(node, slot) in slots.iter().filter(|(node, _)| self.nodes.contains(node)) {
            for (primitive, points) in self.primitives_of(scene, node) {
                let deltas = &primitive.morph_deltas[slot];
                let offsets = deltas.vertices.iter().zip(&deltas.positions).filter(|it| *it.1 != Vec3::ZERO);
                moved.extend(offsets.map(|(&vertex, _)| points[vertex as usize] as usize));
            }
        }
        moved
    }

    pub(super) fn shell(&self, scene: &Scene, pose: &Pose) -> TriangleMesh {
        TriangleMesh::new(self.points(scene, pose), self.triangles.clone())
    }

    /// Per point. A rigid mesh has one influence: the bone above it.
    pub(super) fn influences(&self, scene: &Scene) -> Vec<PointInfluences> {
        let (is_bone, mut per_vertex) = (scene.bone_mask(), Vec::<PointInfluences>::new());
        for &node in &self.nodes {
            let parent_bone = scene.lineage(node).find(|&above| is_bone[above]).unwrap_or(node);
            let joints = scene.nodes[node].skin.map(|skin| &scene.skins[skin].joints);
            for primitive in primitives(scene, node) {
                per_vertex.extend((0..primitive.positions.len()).map(|vertex| match joints {
                    Some(joints) => {
                        primitive.influences.of(vertex).iter().map(|i| (joints[i.joint as usize], i.weight)).collect()
                    }
                    None => vec![(parent_bone, 1.0)],
                }));
            }
        }
        self.first_vertex_of_point.iter().map(|&vertex| std::mem::take(&mut per_vertex[vertex])).collect()
    }

    /// The points of the vertices of one node, and of those after it.
    fn points_from(&self, scene: &Scene, node: NodeId) -> &[u32] {
        let earlier = self.nodes.iter().take_while(|&&other| other != node).flat_map(|&other| primitives(scene, other));
        &self.point_of_vertex[earlier.map(|primitive| primitive.positions.len()).sum()..]
    }

    /// Each primitive of one node, with the point of each of its vertices.
    pub(super) fn primitives_of<'a>(
        &'a self,
        scene: &'a Scene,
        node: NodeId,
    ) -> impl Iterator<Item = (&'a Primitive, &'a [u32])> {
        let mut points = self.points_from(scene, node);
        primitives(scene, node).iter().filter_map(move |it| Some((it, points.split_off(..it.positions.len())?)))
    }

    /// Calls `change` on each of those.
    pub(super) fn edit(&self, scene: &mut Scene, node: NodeId, mut change: impl FnMut(&mut Primitive, &[u32])) {
        let mut points = self.points_from(scene, node);
        for primitive in scene.own_mesh(node).into_iter().flat_map(|mesh| &mut mesh.primitives) {
            change(primitive, points.split_off(..primitive.positions.len()).unwrap_or_default());
        }
    }

    /// Moves each point by a world vector, as seen in `pose`, and rotates the normals with the surface.
    pub(super) fn displace(&self, scene: &mut Scene, pose: &Pose, displacements: &[Vec3]) {
        let (node_to_world, rotations) =
            (scene.node_to_world(pose), self.rotations(&self.points(scene, pose), displacements));
        for &node in &self.nodes {
            let skinning = SkinningMatrices::new(scene, node, &node_to_world);
            self.edit(scene, node, |primitive, points| {
                let old_to_new = |(vertex, &point): (usize, &u32)| {
                    let (displacement, rotation) = skinning.to_mesh_space(
                        primitive,
                        vertex,
                        displacements[point as usize],
                        rotations[point as usize],
                    );
                    let position = primitive.positions[vertex].as_dvec3();
                    DAffine3::from_mat3_translation(rotation, position + displacement.as_dvec3() - rotation * position)
                };
                let old_to_new: Vec<_> = points.iter().enumerate().map(old_to_new).collect();
                primitive.deform(|vertex| old_to_new[vertex]);
            });
        }
    }

    /// How the surface rotates at each point when the points are moved.
    pub(super) fn rotations(&self, points: &[Vec3], displacements: &[Vec3]) -> Vec<DQuat> {
        let moved: Vec<_> = points.iter().zip(displacements).map(|(point, by)| point + by).collect();
        let [before, after] = [points, &moved].map(|points| point_and_face_normals(points, &self.triangles).0);
        let rotation = |(from, to): (&Vec3, Vec3)| match from.dot(to) > MIN_NORMAL_COSINE {
            true => DQuat::from_rotation_arc(from.as_dvec3().normalize(), to.as_dvec3().normalize()),
            false => DQuat::IDENTITY,
        };
        before.iter().zip(after).map(rotation).collect()
    }
}

/// Per vertex: whether a triangle uses it.
fn in_triangles(scene: &Scene, nodes: &[NodeId]) -> Vec<bool> {
    let mut is_used = Vec::new();
    for primitive in nodes.iter().flat_map(|&node| primitives(scene, node)) {
        let first = is_used.len();
        is_used.resize(first + primitive.positions.len(), false);
        primitive.triangles().as_flattened().iter().for_each(|&vertex| is_used[first + vertex as usize] = true);
    }
    is_used
}

/// The point of each vertex, and the first vertex of each point.
///
/// A vertex that no triangle uses has no point of its own. It follows the nearest, and has no say in the shape.
fn weld(vertices: &[Vec3], is_used: &[bool]) -> (Vec<u32>, Vec<usize>) {
    let has_surface = is_used.contains(&true);
    let (used, unused): (Vec<_>, Vec<_>) = (0..vertices.len()).partition(|&vertex| is_used[vertex] || !has_surface);
    let [min, max] = bounds(used.iter().map(|&vertex| vertices[vertex]));
    let step = ((max - min).max_element() * WELD_CELL).max(f32::MIN_POSITIVE);
    let (mut point_at, mut points, mut first_vertices) = (FxHashMap::default(), vec![0; vertices.len()], Vec::new());
    for vertex in used {
        points[vertex] = *point_at.entry(((vertices[vertex] - min) / step).round().as_ivec3()).or_insert_with(|| {
            first_vertices.push(vertex);
            first_vertices.len() as u32 - 1
        });
    }
    if !unused.is_empty() {
        let position = |vertex: usize| vertices[vertex].as_dvec3().to_array();
        let tree = PointTree::new(&Vec::from_iter(first_vertices.iter().copied().map(position)));
        unused.into_iter().for_each(|vertex| points[vertex] = tree.nearest(position(vertex)).unwrap_or(0) as u32);
    }
    (points, first_vertices)
}

/// The skinning matrices of one node's mesh in a pose.
pub(super) enum SkinningMatrices {
    Rigid(DAffine3),
    Skinned(Vec<DAffine3>),
}

impl SkinningMatrices {
    pub(super) fn new(scene: &Scene, node: NodeId, node_to_world: &[DAffine3]) -> Self {
        match scene.nodes[node].skin {
            Some(skin) => Self::Skinned(scene.skins[skin].skinning_matrices(node_to_world)),
            None => Self::Rigid(node_to_world[node]),
        }
    }

    pub(super) fn mesh_to_world(&self, primitive: &Primitive, vertex: usize) -> DAffine3 {
        match self {
            Self::Rigid(mesh_to_world) => *mesh_to_world,
            Self::Skinned(per_joint) => primitive.influences.blend(vertex, per_joint),
        }
    }

    /// Takes a displacement and a rotation from world space to the mesh's, at one vertex. A vertex that is scaled to
    /// nothing stays.
    pub(super) fn to_mesh_space(
        &self,
        primitive: &Primitive,
        vertex: usize,
        displacement: Vec3,
        rotation: DQuat,
    ) -> (Vec3, DMat3) {
        let mesh_to_world = self.mesh_to_world(primitive, vertex).matrix3;
        let world_to_mesh = mesh_to_world.inverse();
        if !world_to_mesh.is_finite() {
            return (Vec3::ZERO, DMat3::IDENTITY);
        }
        (
            (world_to_mesh * displacement.as_dvec3()).as_vec3(),
            world_to_mesh * DMat3::from_quat(rotation) * mesh_to_world,
        )
    }
}

/// The weight that two points have on the same nodes: 1 if they move alike, 0 if they share none.
pub(super) fn shared_weight(a: &PointInfluences, b: &PointInfluences) -> f32 {
    a.iter().flat_map(|a| b.iter().filter(|b| b.0 == a.0).map(|b| a.1.min(b.1))).sum()
}

pub(super) fn primitives(scene: &Scene, node: NodeId) -> &[Primitive] {
    scene.nodes[node].mesh.map_or(&[], |mesh| &scene.meshes[mesh].primitives)
}

pub(super) fn require_in_range(scene: &Scene, nodes: &[NodeId], pose: &Pose) -> Result<()> {
    let is_in_range = |at: &Vec3| at.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all();
    if posed_vertices(scene, nodes, pose).iter().all(is_in_range) {
        return Ok(());
    }
    Err(Error::new("too-far-to-fit", "a vertex is too far from the origin for fitting").help(help![
        "remove stray vertices, or use ",
        Setting::SCALE,
        " if the file's unit is wrong"
    ]))
}

fn posed_vertices(scene: &Scene, nodes: &[NodeId], pose: &Pose) -> Vec<Vec3> {
    let node_to_world = scene.node_to_world(pose);
    nodes.iter().flat_map(|&node| scene.posed_vertices(node, pose, &node_to_world)).map(|at| at.as_vec3()).collect()
}

fn blocks_view(material: &Material) -> bool {
    let has_full_alpha = material.base_color_texture.is_none() && material.base_color.w >= 1.0;
    (material.alpha_mode == AlphaMode::Opaque || has_full_alpha)
        && !material.extensions.contains_key("KHR_materials_transmission")
}
