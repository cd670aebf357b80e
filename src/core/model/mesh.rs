//! Meshes, morph targets and skins.

use glam::{DAffine3, DMat3, Mat4, Vec2, Vec3, Vec4};

use super::{Json, NodeId};

/// Geometry in its own space, split by material.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The name in the file.
    pub name: String,
    /// At least one.
    pub primitives: Vec<Primitive>,
    /// The morph targets. Every primitive has deltas for each.
    pub morphs: Vec<Morph>,
    /// From the vertices as the source file stored them, in its units and axes, to the mesh's space.
    pub source_to_mesh: DAffine3,
    /// From those same vertices to the space of the mesh's node, as if it had no skin.
    #[doc(hidden)]
    pub source_to_node: DAffine3,
    /// The names of the UV sets in an FBX file, if the importer was asked for them.
    #[doc(hidden)]
    pub uv_set_names: Vec<String>,
    /// User data.
    pub extras: Option<Json>,
}

impl Mesh {
    #[doc(hidden)]
    pub fn vertex_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.positions.len()).sum()
    }

    /// The triangles of all its primitives.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.triangles().len()).sum()
    }

    /// Transforms the vertices into another space, and flips the winding if that mirrors them.
    pub fn transform(&mut self, mesh_to_new: DAffine3) {
        for primitive in &mut self.primitives {
            primitive.transform(mesh_to_new);
        }
        self.source_to_mesh = mesh_to_new * self.source_to_mesh;
    }
}

/// A morph target (a blend shape).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Morph {
    /// The name in the file.
    pub name: String,
    /// The weight when no clip drives it; 1 is fully on.
    pub weight: f32,
    /// Who drives it.
    pub class: MorphClass,
    /// Set if another part drives it.
    #[doc(hidden)]
    pub correction: Option<super::Correction>,
}

impl Morph {
    /// A slider that starts at `weight`.
    pub fn new(name: impl Into<String>, weight: f32) -> Self {
        Self { name: name.into(), weight, class: MorphClass::Slider, correction: None }
    }
}

/// Who drives a morph target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MorphClass {
    /// Set once, to customise the character.
    #[default]
    Slider,
    /// Driven by clips.
    Expression,
}

/// Vertices and the faces between them, with one material. An attribute is empty or has a value per vertex.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// How `indices` are grouped.
    pub topology: Topology,
    /// Vertex indices. Triangles are counter-clockwise from the front.
    pub indices: Vec<u32>,
    /// In the mesh's space.
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// A unit direction, with the bitangent's sign in `w`.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, with the origin at the image's top left.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear RGBA.
    pub color_sets: Vec<Vec<Vec4>>,
    /// Skin weights.
    pub influences: Influences,
    /// One per entry of [`Mesh::morphs`].
    pub morph_deltas: Vec<MorphDeltas>,
    /// An index into [`Scene::materials`](super::Scene::materials).
    pub material: Option<usize>,
    /// The material that it has in each of [`Scene::variants`](super::Scene::variants) that changes it.
    pub variants: Vec<(String, usize)>,
    /// The outlines of the faces that were cut into triangles, if the importer was asked for them. A face counts only
    /// while all its triangles are there.
    #[doc(hidden)]
    pub polygons: Vec<Vec<u32>>,
    /// User data.
    pub extras: Option<Json>,
}

impl Primitive {
    /// Its own material, and those of its variants.
    #[doc(hidden)]
    pub fn materials_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.material.iter_mut().chain(self.variants.iter_mut().map(|(_, material)| material))
    }

    /// The corners of each triangle; none for lines and points.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    /// Transforms the vertices into another space, and flips the winding if that mirrors them.
    pub fn transform(&mut self, mesh_to_new: DAffine3) {
        self.deform(|_| mesh_to_new);
        if mesh_to_new.matrix3.determinant() < 0.0 {
            self.flip_winding();
        }
    }

    /// Transforms each vertex by a matrix of its own, along with its normal, tangent and morph deltas.
    #[doc(hidden)]
    pub fn deform(&mut self, old_to_new_at: impl Fn(usize) -> DAffine3) {
        let apply = |matrix: DMat3, vector: &mut Vec3| *vector = (matrix * vector.as_dvec3()).as_vec3();
        for deltas in &mut self.morph_deltas {
            for (entry, &vertex) in deltas.vertices.iter().enumerate() {
                let linear = old_to_new_at(vertex as usize).matrix3;
                apply(linear, &mut deltas.positions[entry]);
                if let (Some(delta), Some(&base)) = (deltas.normals.get_mut(entry), self.normals.get(vertex as usize)) {
                    apply(scaled_to_keep_unit_length(base, normal_matrix(linear)), delta);
                }
                if let (Some(delta), Some(base)) = (deltas.tangents.get_mut(entry), self.tangents.get(vertex as usize))
                {
                    apply(scaled_to_keep_unit_length(base.truncate(), linear), delta);
                }
            }
        }
        for (vertex, position) in self.positions.iter_mut().enumerate() {
            let old_to_new = old_to_new_at(vertex);
            *position = old_to_new.transform_point3(position.as_dvec3()).as_vec3();
            let transformed =
                |matrix: DMat3, unit: Vec3| (matrix * unit.as_dvec3()).normalize_or(unit.as_dvec3()).as_vec3();
            if let Some(normal) = self.normals.get_mut(vertex) {
                *normal = transformed(normal_matrix(old_to_new.matrix3), *normal);
            }
            if let Some(tangent) = self.tangents.get_mut(vertex) {
                *tangent = transformed(old_to_new.matrix3, tangent.truncate()).extend(tangent.w);
            }
        }
    }

    /// Completes a mirroring: reverses the winding and the handedness of the tangent frames.
    #[doc(hidden)]
    pub fn flip_winding(&mut self) {
        if self.topology == Topology::Triangles {
            self.indices.chunks_exact_mut(3).for_each(|corners| corners.swap(1, 2));
            self.polygons.iter_mut().for_each(|outline| outline[1..].reverse());
        }
        self.tangents.iter_mut().for_each(|tangent| tangent.w = -tangent.w);
    }
}

/// The inverse transpose up to a positive factor, which exists for singular matrices too.
fn normal_matrix(linear: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * linear.determinant().signum()
}

/// `matrix`, scaled so that `unit` keeps its length. Deltas then stay in proportion to a renormalised normal or tangent.
fn scaled_to_keep_unit_length(unit: Vec3, matrix: DMat3) -> DMat3 {
    let length = (matrix * unit.as_dvec3()).length();
    if length > 0.0 { matrix / length } else { DMat3::IDENTITY }
}

/// How a primitive's indices are grouped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// Three to a triangle.
    #[default]
    Triangles,
    /// Two to a line.
    Lines,
    /// One to a point.
    Points,
}

/// The sparse vertex offsets of one morph target.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphDeltas {
    /// The vertices that move, in increasing order.
    pub vertices: Vec<u32>,
    /// One per entry of `vertices`.
    pub positions: Vec<Vec3>,
    /// Empty, or one per entry of `vertices`.
    pub normals: Vec<Vec3>,
    /// Empty, or one per entry of `vertices`.
    pub tangents: Vec<Vec3>,
    /// Whether the normals were worked out from the faces, and not authored.
    #[doc(hidden)]
    pub are_normals_derived: bool,
}

impl MorphDeltas {
    /// `normals` and `tangents` may be empty.
    pub fn new(vertices: Vec<u32>, positions: Vec<Vec3>, normals: Vec<Vec3>, tangents: Vec<Vec3>) -> Self {
        Self { vertices, positions, normals, tangents, are_normals_derived: false }
    }
}

/// One joint's weight on one vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// An index into [`Skin::joints`].
    pub joint: u32,
    /// Zero marks an unused entry.
    pub weight: f32,
}

/// The skin weights of a primitive: for each vertex, strongest first and summing to 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Influences {
    /// Entries per vertex; 0 when the primitive is not skinned.
    pub per_vertex: usize,
    /// `per_vertex` entries for each vertex in turn.
    pub entries: Vec<Influence>,
}

impl Influences {
    /// Takes a table that is sorted and normalised already.
    #[doc(hidden)]
    pub fn from_table(per_vertex: usize, entries: Vec<Influence>) -> Self {
        Self { per_vertex, entries }
    }

    /// Builds the table from each vertex's raw weights: repeats of a joint are summed, weights that
    /// are not positive go, and the rest are sorted and normalised. A vertex may be left with none.
    pub fn from_vertices<V: IntoIterator<Item = Influence>>(vertices: impl IntoIterator<Item = V>) -> Self {
        let (mut merged, mut ends) = (Vec::<Influence>::new(), Vec::new());
        let mut per_vertex = 1;
        for raw in vertices {
            let start = merged.len();
            for influence in raw.into_iter().filter(|influence| influence.weight > 0.0 && influence.weight.is_finite())
            {
                match merged[start..].iter_mut().find(|earlier| earlier.joint == influence.joint) {
                    Some(earlier) => earlier.weight = (earlier.weight + influence.weight).min(f32::MAX),
                    None => merged.push(influence),
                }
            }
            let row = &mut merged[start..];
            row.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(a.joint.cmp(&b.joint)));
            let sum: f64 = row.iter().map(|influence| f64::from(influence.weight)).sum();
            row.iter_mut().for_each(|influence| influence.weight = (f64::from(influence.weight) / sum) as f32);
            per_vertex = per_vertex.max(row.len());
            ends.push(merged.len());
        }
        let mut entries = vec![Influence::default(); ends.len() * per_vertex];
        let mut start = 0;
        for (row, end) in entries.chunks_exact_mut(per_vertex).zip(ends) {
            row[..end - start].copy_from_slice(&merged[start..end]);
            start = end;
        }
        Self { per_vertex, entries }
    }

    /// Whether the primitive has no weights at all.
    pub fn is_empty(&self) -> bool {
        self.per_vertex == 0
    }

    /// The used entries of one vertex.
    #[inline]
    pub fn of(&self, vertex: usize) -> &[Influence] {
        let row = &self.entries[vertex * self.per_vertex..][..self.per_vertex];
        &row[..row.iter().take_while(|influence| influence.weight > 0.0).count()]
    }

    /// The weighted sum, for one vertex, of a matrix per joint.
    #[inline]
    pub fn blend(&self, vertex: usize, per_joint: &[DAffine3]) -> DAffine3 {
        // Single-precision weights miss 1 by enough to matter far from the origin.
        let total: f64 = self.of(vertex).iter().map(|influence| f64::from(influence.weight)).sum();
        let mut sum = DAffine3::ZERO;
        for influence in self.of(vertex) {
            let (matrix, weight) = (&per_joint[influence.joint as usize], f64::from(influence.weight) / total);
            sum.matrix3 += matrix.matrix3 * weight;
            sum.translation += matrix.translation * weight;
        }
        sum
    }
}

/// The joints that deform a mesh, and where they were when it was bound to them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// The name in the file.
    pub name: String,
    /// In the file's order, unweighted ones included. No node is listed twice.
    pub joints: Vec<NodeId>,
    /// The inverse bind matrix of each joint.
    pub mesh_to_joint: Vec<Mat4>,
    /// The mesh's world matrix when it was bound. It locates the bind pose in the world, and has no part in skinning.
    pub mesh_to_world_at_bind: DAffine3,
}

impl Skin {
    /// One inverse bind matrix, in double precision.
    pub fn mesh_to_joint(&self, joint: usize) -> DAffine3 {
        DAffine3::from_mat4(self.mesh_to_joint[joint].as_dmat4())
    }

    /// Adds a joint with its inverse bind matrix, and returns its index in the skin.
    pub fn push(&mut self, joint: NodeId, mesh_to_joint: DAffine3) -> u32 {
        self.joints.push(joint);
        self.mesh_to_joint.push(glam::DMat4::from(mesh_to_joint).as_mat4());
        self.joints.len() as u32 - 1
    }
}
