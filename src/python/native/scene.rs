//! A scene that Python holds, and its parts as arrays.

use std::path::PathBuf;

use pyo3::prelude::*;
use sinew::glam::{Vec2, Vec3};
use sinew::model::{self, Influence, Mesh, NodeId, Primitive, Skin};

use crate::arrays::{Array, Matrices, components, rows};
use crate::call::{Answer, call_quiet};

/// It never changes, so threads may share it.
#[pyclass(frozen, module = "sinew._native")]
pub(crate) struct Scene {
    pub(crate) model: model::Scene,
    /// The files that it was made from, which no output may replace.
    pub(crate) inputs: Vec<PathBuf>,
    /// Whether some mesh was read without its polygons.
    pub(crate) lacks_polygons: bool,
}

impl Scene {
    /// The result of an operation on this scene.
    pub(crate) fn derive(&self, model: model::Scene) -> Self {
        Self { model, inputs: self.inputs.clone(), lacks_polygons: self.lacks_polygons }
    }
}

#[derive(IntoPyObject)]
struct SkeletonArrays {
    names: Vec<String>,
    parents: Array<i32>,
    is_bone: Array<u8>,
    rest: Array<[f32; 10]>,
    rest_to_world: Matrices,
    bind_to_world: Matrices,
}

/// A mesh node's primitives, one after another.
#[derive(IntoPyObject)]
struct MeshArrays {
    name: String,
    node: NodeId,
    positions: Array<Vec3>,
    triangles: Array<[u32; 3]>,
    normals: Option<Array<Vec3>>,
    uvs: Option<Array<Vec2>>,
    skin: Option<SkinArrays>,
    morphs: Vec<MorphArrays>,
}

#[derive(IntoPyObject)]
struct SkinArrays {
    nodes: Array<i32>,
    mesh_to_joint: Matrices,
    per_vertex: usize,
    joints: Array<u32>,
    weights: Array<f32>,
}

#[derive(IntoPyObject)]
struct MorphArrays {
    name: String,
    weight: f32,
    vertices: Array<u32>,
    deltas: Array<Vec3>,
}

#[derive(IntoPyObject)]
struct FrameArrays {
    times: Array<f64>,
    local: Array<[f32; 10]>,
    node_to_world: Matrices,
    morph_weights: Vec<(NodeId, usize, Array<f32>)>,
}

#[pymethods]
impl Scene {
    fn skeleton(&self, py: Python) -> Answer<SkeletonArrays> {
        let (scene, nodes) = (&self.model, self.model.nodes.iter());
        call_quiet(py, || {
            Ok(SkeletonArrays {
                names: nodes.clone().map(|node| node.name.clone()).collect(),
                parents: nodes.clone().map(|node| node.parent.map_or(-1, |parent| parent as i32)).collect(),
                is_bone: scene.bone_mask().into_iter().map(u8::from).collect(),
                rest: nodes.map(|node| components(node.rest)).collect(),
                rest_to_world: scene.node_to_world(&scene.rest_pose()).into_iter().map(rows).collect(),
                bind_to_world: scene.bind_pose_to_world().into_iter().map(rows).collect(),
            })
        })
    }

    fn meshes(&self, py: Python) -> Answer<Vec<MeshArrays>> {
        let scene = &self.model;
        call_quiet(py, || {
            let morph_weights = scene.rest_pose().morph_weights;
            let arrays = |(node, mesh, skin): (NodeId, &Mesh, Option<&Skin>)| MeshArrays {
                name: scene.nodes[node].name.clone(),
                node,
                positions: joined(mesh, |primitive| &primitive.positions).unwrap_or(Array(Vec::new())),
                triangles: triangles(mesh),
                normals: joined(mesh, |primitive| &primitive.normals),
                uvs: joined(mesh, |primitive| primitive.uv_sets.first().map_or(&[], Vec::as_slice)),
                skin: skin.map(|skin| skin_arrays(mesh, skin)),
                morphs: (0..mesh.morphs.len()).map(|it| morph_arrays(mesh, it, morph_weights[node][it])).collect(),
            };
            Ok(scene.mesh_instances().map(arrays).collect())
        })
    }

    /// Each clip's name, frame rate, start and duration.
    fn clips(&self) -> Vec<(String, f64, f64, f64)> {
        self.model.clips.iter().map(|clip| (clip.name.clone(), clip.frame_rate, clip.start, clip.duration)).collect()
    }

    /// With no `times`, on every frame.
    fn sample(&self, py: Python, clip: usize, times: Option<&[u8]>) -> Answer<FrameArrays> {
        let scene = &self.model;
        call_quiet(py, || {
            let (clip, node_count) = (&scene.clips[clip], scene.nodes.len());
            let times =
                times.map_or_else(|| clip.bounded_frame_times(node_count), |it| Ok(crate::arrays::items(it)))?;
            let mut pose = scene.rest_pose();
            let morphed = pose.morph_weights.iter().enumerate().filter(|(_, weights)| !weights.is_empty());
            let mut morph_weights: Vec<_> = morphed.map(|(node, it)| (node, it.len(), Array(Vec::new()))).collect();
            let samples = times.len() * node_count;
            let (mut local, mut node_to_world) = (Vec::with_capacity(samples), Vec::with_capacity(samples));
            for &seconds in &times {
                pose.apply(clip, seconds);
                local.extend(pose.node_to_parent.iter().copied().map(components));
                node_to_world.extend(scene.node_to_world(&pose).into_iter().map(rows));
                morph_weights.iter_mut().for_each(|(node, _, all)| all.0.extend(&pose.morph_weights[*node]));
            }
            Ok(FrameArrays {
                times: Array(times),
                local: Array(local),
                node_to_world: Array(node_to_world),
                morph_weights,
            })
        })
    }
}

/// An attribute of all the primitives, unless one lacks it.
fn joined<T: Copy>(mesh: &Mesh, attribute: fn(&Primitive) -> &[T]) -> Option<Array<T>> {
    let parts: Vec<_> = mesh.primitives.iter().map(attribute).collect();
    parts.iter().all(|part| !part.is_empty()).then(|| Array(parts.concat()))
}

/// Each primitive, with the number that its first vertex has in the whole mesh.
fn numbered(mesh: &Mesh) -> impl Iterator<Item = (u32, &Primitive)> {
    mesh.primitives
        .iter()
        .scan(0, |next, primitive| Some((std::mem::replace(next, *next + primitive.positions.len() as u32), primitive)))
}

fn triangles(mesh: &Mesh) -> Array<[u32; 3]> {
    let mut all = Vec::with_capacity(mesh.triangle_count());
    for (first, primitive) in numbered(mesh) {
        all.extend(primitive.triangles().iter().map(|corners| corners.map(|corner| first + corner)));
    }
    Array(all)
}

fn skin_arrays(mesh: &Mesh, skin: &Skin) -> SkinArrays {
    let per_vertex = mesh.primitives.iter().map(|primitive| primitive.influences.per_vertex).max().unwrap_or(1);
    let mut table = vec![Influence::default(); mesh.vertex_count() * per_vertex];
    let own_rows = mesh.primitives.iter().flat_map(|it| it.influences.entries.chunks_exact(it.influences.per_vertex));
    for (own, row) in own_rows.zip(table.chunks_exact_mut(per_vertex)) {
        row[..own.len()].copy_from_slice(own);
    }
    SkinArrays {
        nodes: skin.joints.iter().map(|&node| node as i32).collect(),
        mesh_to_joint: (0..skin.joints.len()).map(|joint| rows(skin.mesh_to_joint(joint))).collect(),
        per_vertex,
        joints: table.iter().map(|influence| influence.joint).collect(),
        weights: table.iter().map(|influence| influence.weight).collect(),
    }
}

fn morph_arrays(mesh: &Mesh, morph: usize, weight: f32) -> MorphArrays {
    let (mut vertices, mut deltas) = (Vec::new(), Vec::new());
    for (first, primitive) in numbered(mesh) {
        vertices.extend(primitive.morph_deltas[morph].vertices.iter().map(|vertex| first + vertex));
        deltas.extend_from_slice(&primitive.morph_deltas[morph].positions);
    }
    MorphArrays { name: mesh.morphs[morph].name.clone(), weight, vertices: Array(vertices), deltas: Array(deltas) }
}
