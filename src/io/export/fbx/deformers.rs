//! Skins with their bind poses, and blend shapes.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, Vec3};
use sinew_core::model::{Mesh, NodeId, Scene, Skin, name_or_number};
use sinew_core::parallel::Parallel;

use super::control_points::ControlPoints;
use super::dialect::Dialect;
use super::document::{Document, ObjectId};
use super::geometry::in_units;
use super::nodes::Model;
use super::record::{Record, number};

/// The property of a blend channel that holds its weight.
pub(super) const DEFORM_PERCENT: &str = "DeformPercent";

/// A geometry object, with what it was made from.
pub(super) struct GeometryObject<'a> {
    pub(super) id: ObjectId,
    pub(super) mesh: &'a Mesh,
    pub(super) points: &'a ControlPoints,
}

/// Adds the skin of the mesh on `node`, and the pose in which it was bound.
pub(super) fn add_skin(
    document: &mut Document,
    scene: &Scene,
    (models, is_bone): (&[Model], &[bool]),
    (node, geometry_object): (NodeId, &GeometryObject),
    skin: &Skin,
) {
    let name = if skin.name.is_empty() { &models[node].name } else { &skin.name };
    let body = Record::new("Deformer").field("Version", 101).field("Link_DeformAcuracy", 50.0);
    let deformer = document.add(name, "Skin", body);
    document.connect(deformer, geometry_object.id);

    let mut known_to_world = BTreeMap::from([(node, skin.mesh_to_world_at_bind)]);
    known_to_world.extend(skin.bind_pose());
    let node_to_world = with_ancestors(scene, &known_to_world, &mut skin.joints.iter().copied().chain([node]));
    let dialect = document.dialect;
    let matrix = |in_metres| matrix(in_metres, &dialect);

    for (slot, (points, weights)) in weights_by_joint(geometry_object, skin).into_iter().enumerate() {
        let joint = skin.joints[slot];
        let mut body = Record::new("Deformer").field("Version", 100);
        if !points.is_empty() {
            body = body.field("Indexes", points).field("Weights", weights);
        }
        let body = body
            .field("Transform", matrix(skin.mesh_to_joint(slot)))
            .field("TransformLink", matrix(node_to_world[&joint]));
        // Without this, Blender takes the armature's local matrix for its world matrix.
        let armature = scene.lineage(joint).filter(|&it| is_bone[it]).last().and_then(|top| scene.nodes[top].parent);
        let body =
            body.field("TransformAssociateModel", matrix(armature.map_or(DAffine3::IDENTITY, |it| node_to_world[&it])));
        let cluster = document.add(&models[joint].name, "Cluster", body);
        document.connect(cluster, deformer);
        document.connect(models[joint].id, cluster);
    }

    add_bind_pose(document, scene, models, (&models[node].name, &known_to_world));
}

/// The world matrices of some nodes and of all above them. One that is not known keeps its local rest transform.
///
/// It visits no other node, since a scene may have thousands of skinned meshes.
fn with_ancestors(
    scene: &Scene,
    known_to_world: &BTreeMap<NodeId, DAffine3>,
    nodes: &mut dyn Iterator<Item = NodeId>,
) -> BTreeMap<NodeId, DAffine3> {
    let mut node_to_world = BTreeMap::new();
    for node in nodes {
        let missing: Vec<_> = scene.lineage(node).take_while(|it| !node_to_world.contains_key(it)).collect();
        for id in missing.into_iter().rev() {
            let parent_to_world = scene.nodes[id].parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[&parent]);
            let at_rest = || parent_to_world * scene.nodes[id].rest.to_daffine();
            node_to_world.insert(id, known_to_world.get(&id).copied().unwrap_or_else(at_rest));
        }
    }
    node_to_world
}

/// `known_to_world` has the matrices of the nodes that were bound.
pub(super) fn add_bind_pose(
    document: &mut Document,
    scene: &Scene,
    models: &[Model],
    (name, known_to_world): (&str, &BTreeMap<NodeId, DAffine3>),
) {
    // The Autodesk SDK rejects a bind pose that leaves out an ancestor.
    let node_to_world = with_ancestors(scene, known_to_world, &mut known_to_world.keys().copied());
    let member = |(node, to_world): (NodeId, DAffine3)| {
        Record::new("PoseNode").field("Node", models[node].id).field("Matrix", matrix(to_world, &document.dialect))
    };
    let members: Vec<_> = node_to_world.into_iter().map(member).collect();
    let pose = Record::new("Pose").field("Type", "BindPose").field("Version", 100);
    document.add(name, "BindPose", pose.field("NbPoseNodes", members.len() as i32).children(members));
}

/// For each joint, the points that it moves and by how much.
fn weights_by_joint(geometry_object: &GeometryObject, skin: &Skin) -> Vec<(Vec<i32>, Vec<f64>)> {
    let mut clusters = vec![(Vec::new(), Vec::new()); skin.joints.len()];
    for (point, &(primitive, vertex)) in geometry_object.points.sources.iter().enumerate() {
        for influence in geometry_object.mesh.primitives[primitive].influences.of(vertex) {
            let (points, weights) = &mut clusters[influence.joint as usize];
            points.push(point as i32);
            weights.push(f64::from(influence.weight));
        }
    }
    clusters
}

fn matrix(mut in_metres: DAffine3, dialect: &Dialect) -> Vec<f64> {
    in_metres.translation *= dialect.units_per_metre;
    DMat4::from(in_metres).to_cols_array().to_vec()
}

/// Adds a blend channel for each morph target, set to its weight, and returns the channels.
pub(super) fn add_blend_shapes(
    document: &mut Document,
    geometry_object: &GeometryObject,
    name: &str,
    weights: &[f32],
) -> Vec<ObjectId> {
    if weights.is_empty() {
        return Vec::new();
    }
    let deformer = document.add(name, "BlendShape", Record::new("Deformer").field("Version", 100));
    document.connect(deformer, geometry_object.id);
    let shapes = (0..weights.len()).par_map(|morph| shape(geometry_object, morph, &document.dialect));
    let add_channel = |((morph, &weight), shape): ((usize, &f32), Record)| {
        let name = name_or_number(&geometry_object.mesh.morphs[morph].name, "morph", morph);
        let percent = f64::from(weight) * 100.0;
        let body = Record::new("Deformer")
            .field("Version", 100)
            .properties([number(DEFORM_PERCENT, percent)])
            .field(DEFORM_PERCENT, percent)
            .field("FullWeights", vec![100.0_f64]);
        let channel = document.add(&name, "BlendShapeChannel", body);
        let shape = document.add(&name, "Shape", shape);
        document.connect(channel, deformer);
        document.connect(shape, channel);
        channel
    };
    weights.iter().enumerate().zip(shapes).map(add_channel).collect()
}

fn shape(geometry_object: &GeometryObject, morph: usize, dialect: &Dialect) -> Record {
    let moved = geometry_object.points.sources.iter().enumerate().filter_map(|(point, &(primitive, vertex))| {
        let deltas = &geometry_object.mesh.primitives[primitive].morph_deltas[morph];
        let entry = deltas.vertices.binary_search(&(vertex as u32)).ok()?;
        // Readers work out the normals that were not authored, and do it per corner.
        let normal = deltas.normals.get(entry).filter(|_| !deltas.are_normals_derived).copied();
        (normal.is_some() || deltas.positions[entry] != Vec3::ZERO)
            .then(|| (point as i32, deltas.positions[entry], normal.unwrap_or_default()))
    });
    let mut moved: Vec<_> = moved.collect();
    if moved.is_empty() {
        // Some readers drop a shape with no points, which would renumber the rest.
        moved.push((0, Vec3::ZERO, Vec3::ZERO));
    }
    Record::new("Geometry")
        .field("Version", 100)
        .field("Indexes", moved.iter().map(|&(point, ..)| point).collect::<Vec<_>>())
        .field("Vertices", moved.iter().flat_map(|&(_, offset, _)| in_units(offset, dialect)).collect::<Vec<_>>())
        .field("Normals", moved.iter().flat_map(|(.., normal)| normal.as_dvec3().to_array()).collect::<Vec<_>>())
}
