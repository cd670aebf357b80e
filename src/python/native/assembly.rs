//! Makes scenes from arrays. Python has checked their shapes, and that their numbers are finite.

use std::sync::Arc;

use pyo3::prelude::*;
use sinew::glam::{Quat, Vec3, Vec4};
use sinew::model::{
    self, Clip, Influence, Influences, Mesh, Node, NodeKind, Primitive, Property, Skin, Track, Transform,
};
use sinew::{Error, Result};

use crate::arrays::items;
use crate::call::{Answer, call_quiet};
use crate::scene::Scene;

/// How far from 1 a quaternion's or a normal's length may be: room for numbers that were printed with three digits.
const UNIT_LENGTH_TOLERANCE: f32 = 0.01;
/// The least determinant of a joint's world matrix that can be inverted: that of a uniform scale of a millionth.
const MIN_DETERMINANT: f64 = 1e-18;

#[pyfunction]
pub(crate) fn new_skeleton(
    py: Python,
    names: Vec<String>,
    parents: &[u8],
    translations: &[u8],
    rotations: &[u8],
    scales: &[u8],
) -> Answer<Scene> {
    call_quiet(py, || {
        let rests = items(translations).into_iter().zip(quaternions(rotations)?).zip(items(scales));
        let mut model = model::Scene::default();
        for ((name, parent), ((translation, rotation), scale)) in
            names.into_iter().zip(items::<i32>(parents)).zip(rests)
        {
            let mut node = Node::new(name, usize::try_from(parent).ok(), Transform { translation, rotation, scale });
            node.kind = NodeKind::Bone;
            model.nodes.push(node);
        }
        Ok(Scene { model: validated(model)?, inputs: Vec::new(), lacks_polygons: false })
    })
}

/// `keys` has the translations, the rotations and the scales, each node by node.
#[pyfunction]
pub(crate) fn with_clip(
    py: Python,
    scene: &Scene,
    name: String,
    frame_rate: f64,
    frames: usize,
    nodes: &[u8],
    keys: [Option<Bound<pyo3::types::PyBytes>>; 3],
) -> Answer<Scene> {
    let keys = keys.each_ref().map(|bytes| bytes.as_ref().map(|bytes| bytes.as_bytes()));
    call_quiet(py, || {
        if scene.model.clips.iter().any(|clip| clip.name == name) {
            let error = Error::new("name-collision", format!("the scene has a clip `{name}` already"));
            return Err(error.help("give the new one another name"));
        }
        let times: Arc<[f32]> = (0..frames).map(|frame| (frame as f64 / frame_rate) as f32).collect();
        let mut clip = Clip::new(name, frame_rate, 0.0, (frames - 1) as f64 / frame_rate);
        for (property, bytes) in [Property::Translation, Property::Rotation, Property::Scale].into_iter().zip(keys) {
            let Some(bytes) = bytes else { continue };
            let nodes = items::<i32>(nodes);
            for (&node, bytes) in nodes.iter().zip(bytes.chunks_exact(bytes.len() / nodes.len())) {
                let values = if property == Property::Rotation { rotation_keys(bytes)? } else { items(bytes) };
                clip.tracks.push(Track::linear(node as usize, property, times.clone(), values));
            }
        }
        let mut model = scene.model.clone();
        model.clips.push(clip);
        Ok(scene.derive(validated(model)?))
    })
}

/// `shading` has the normals and the UVs. `skin` has a node and a weight for each influence.
#[pyfunction]
pub(crate) fn with_mesh(
    py: Python,
    scene: &Scene,
    name: String,
    positions: &[u8],
    triangles: &[u8],
    shading: (Option<Vec<u8>>, Option<Vec<u8>>),
    skin: Option<(Vec<u8>, Vec<u8>)>,
) -> Answer<Scene> {
    call_quiet(py, || {
        let mut primitive = Primitive::default().with_positions(items(positions)).with_indices(items(triangles));
        let normals = items::<Vec3>(&shading.0.unwrap_or_default()).into_iter();
        primitive.normals = normals.map(|it| Ok(unit(it.extend(0.0), "normals")?.truncate())).collect::<Result<_>>()?;
        primitive.uv_sets.extend(shading.1.as_deref().map(items));
        let mut model = scene.model.clone();
        let mut node = Node::new(&name, None, Transform::IDENTITY).with_mesh(Some(model.meshes.len()));
        if let Some((nodes, weights)) = skin {
            node.skin = Some(model.skins.len());
            model.skins.push(bind_at_rest(&model, &mut primitive, &items(&nodes), &items(&weights))?);
        }
        model.meshes.push(Mesh::default().with_name(name).with_primitives(vec![primitive]));
        model.nodes.push(node);
        Ok(scene.derive(validated(model)?))
    })
}

/// Gives the primitive its weights, and returns a skin of the nodes that have some.
fn bind_at_rest(scene: &model::Scene, primitive: &mut Primitive, nodes: &[i32], weights: &[f32]) -> Result<Skin> {
    let rest_to_world = scene.node_to_world(&scene.rest_pose());
    let mut is_weighted = vec![false; scene.nodes.len()];
    nodes.iter().zip(weights).for_each(|(&node, &weight)| is_weighted[node as usize] |= weight > 0.0);
    let (mut skin, mut joint_of) = (Skin::default(), vec![0; scene.nodes.len()]);
    for node in (0..scene.nodes.len()).filter(|&node| is_weighted[node]) {
        if rest_to_world[node].matrix3.determinant().abs() < MIN_DETERMINANT {
            return Err(Error::new("invalid-array", format!("`{}` has a scale of zero", scene.nodes[node].name))
                .help("give it a scale, or no weight"));
        }
        joint_of[node] = skin.push(node, rest_to_world[node].inverse());
    }
    let per_vertex = nodes.len() / primitive.positions.len();
    let influence = |(&node, &weight): (&i32, &f32)| Influence { joint: joint_of[node as usize], weight };
    let vertices = nodes.chunks_exact(per_vertex).zip(weights.chunks_exact(per_vertex));
    primitive.influences =
        Influences::from_vertices(vertices.map(|(nodes, weights)| nodes.iter().zip(weights).map(influence)));
    Ok(skin)
}

fn unit(vector: Vec4, argument: &str) -> Result<Vec4> {
    if (vector.length() - 1.0).abs() <= UNIT_LENGTH_TOLERANCE {
        return Ok(vector.normalize());
    }
    Err(Error::new("invalid-array", format!("one of the {argument} has a length of {}, not 1", vector.length()))
        .at(format!("argument `{argument}`"))
        .help("normalise them"))
}

fn quaternions(bytes: &[u8]) -> Result<Vec<Quat>> {
    items(bytes).into_iter().map(|xyzw| unit(xyzw, "rotations").map(Quat::from_vec4)).collect()
}

/// Each on the hemisphere of the one before, since some players interpolate the components as they are.
fn rotation_keys(bytes: &[u8]) -> Result<Vec<f32>> {
    let mut keys = quaternions(bytes)?;
    for key in 1..keys.len() {
        if keys[key].dot(keys[key - 1]) < 0.0 {
            keys[key] = -keys[key];
        }
    }
    Ok(keys.iter().flat_map(Quat::to_array).collect())
}

fn validated(model: model::Scene) -> Result<model::Scene> {
    model.validate().map_err(|error| error.diagnostic().clone().help("correct the arrays"))?;
    Ok(model)
}
