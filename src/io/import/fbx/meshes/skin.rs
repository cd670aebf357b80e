//! Skins. A skinned mesh is transformed to its world position at bind time.

use std::cell::OnceCell;

use glam::{DAffine3, DMat4};
use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::Result;
use sinew_core::geometry::weights::{is_invalid, is_unnormalised};
use sinew_core::model::{Influence, Influences, Node, NodeId, NodeKind, Scene, Skin, Transform};

use super::weld::Welded;
use crate::import::fbx::document::{Document, Object};
use crate::import::fbx::losses::Loss;
use crate::import::fbx::nodes::{Layout, ModelId};
use crate::import::fbx::records::Record;
use crate::import::limits::{Budget, LimitKind};

/// Beyond this, a matrix's shortest axis is lost among the seven digits of single precision.
const MAX_CONDITION_NUMBER: f64 = 1e6;

struct Cluster<'a> {
    bone: Object<'a>,
    /// Between the spaces of the file's models, and at the time of binding.
    mesh_to_bone: Option<DAffine3>,
    bone_to_file: Option<DAffine3>,
    weight_count: usize,
}

pub(super) struct Clusters<'a> {
    name: &'a str,
    clusters: Vec<Cluster<'a>>,
    /// Per control point. One with no weights is bound to an extra, last joint: the mesh's node.
    influences: Influences,
    has_unweighted: bool,
}

impl<'a> Clusters<'a> {
    /// `None` unless the geometry has a skin with a bone.
    pub fn read(geometry: Object<'a>, model: Object, point_count: usize) -> Result<Option<Self>> {
        let mut skins = geometry.deformers("Skin");
        let Some(skin) = skins.next() else { return Ok(None) };
        if skins.next().is_some() {
            model.report_loss(Loss::ExtraSkin);
        }
        if matches!(&*skin.record.text("SkinningType"), "DualQuaternion" | "Blend") {
            model.report_loss(Loss::DualQuaternion);
        }
        let (mut clusters, mut weights, mut has_bad_weights) = (Vec::new(), Vec::new(), false);
        // In the usual mode weights are only relative, and Blender writes any sums.
        let mut must_sum_to_one = false;
        for cluster in skin.deformers("Cluster") {
            let Some(bone) = cluster.sources_of_kind("Model").next() else { continue };
            let (record, joint, before) = (cluster.record, clusters.len() as u32, weights.len());
            must_sum_to_one |= record.text("Mode").starts_with("Total");
            if record.text("Mode") == "Additive" {
                model.report_loss(Loss::AdditiveCluster);
            }
            let pairs = record.array::<i32>("Indexes")?.into_iter().zip(record.array::<f32>("Weights")?);
            let pairs = pairs.filter(|&(point, weight)| {
                let is_bad = point as usize >= point_count || is_invalid(weight);
                has_bad_weights |= is_bad;
                !is_bad && weight > 0.0
            });
            weights.extend(pairs.map(|(point, weight)| (point as usize, Influence { joint, weight })));
            model.document.budget.spend(LimitKind::InflatedBytes, size_of_val(&weights[before..]))?;
            let (mesh_to_bone, bone_to_file) = (matrix(record, "Transform")?, matrix(record, "TransformLink")?);
            clusters.push(Cluster { bone, mesh_to_bone, bone_to_file, weight_count: weights.len() - before });
        }
        if has_bad_weights {
            model.report_loss(Loss::BadWeights);
        } else if must_sum_to_one && has_unnormalised(&weights, point_count) {
            model.report_loss(Loss::UnnormalisedWeights);
        }
        let influences = by_point(
            &weights,
            point_count,
            Influence { joint: clusters.len() as u32, weight: 1.0 },
            model.document.budget,
        )?;
        Ok((!clusters.is_empty()).then(|| Self { name: skin.name(), clusters, influences, has_unweighted: false }))
    }

    pub fn add_influences(&mut self, welded: &mut Welded, budget: &Budget) -> Result<()> {
        let Influences { per_vertex, entries, .. } = &self.influences;
        for (primitive, points) in welded.primitives.iter_mut().zip(&welded.point_of_vertex) {
            budget.spend(LimitKind::InflatedBytes, points.len() * per_vertex * size_of::<Influence>())?;
            let mut own = Vec::with_capacity(points.len() * per_vertex);
            points
                .iter()
                .for_each(|&point| own.extend_from_slice(&entries[point as usize * per_vertex..][..*per_vertex]));
            self.has_unweighted |=
                own.iter().step_by(*per_vertex).any(|first| first.joint as usize == self.clusters.len());
            primitive.influences = Influences::from_table(*per_vertex, own);
        }
        Ok(())
    }
}

fn has_unnormalised(weights: &[(usize, Influence)], point_count: usize) -> bool {
    let mut sums = vec![0.0; point_count];
    weights.iter().for_each(|&(point, influence)| sums[point] += influence.weight);
    sums.into_iter().any(is_unnormalised)
}

/// Groups the weights by control point, with a counting sort.
fn by_point(
    weights: &[(usize, Influence)],
    point_count: usize,
    fallback: Influence,
    budget: &Budget,
) -> Result<Influences> {
    let mut starts = vec![0; point_count + 1];
    weights.iter().for_each(|&(point, _)| starts[point] += 1);
    // Every point gets as many slots as the one with the most weights.
    let slots = starts.iter().max().map_or(0, |&max: &usize| max.saturating_mul(point_count));
    budget.check(LimitKind::InflatedBytes, slots.saturating_mul(size_of::<Influence>()) as u64)?;
    (1..=point_count).for_each(|point| starts[point] += starts[point - 1]);
    let mut sorted = vec![Influence::default(); weights.len()];
    for &(point, influence) in weights {
        starts[point] -= 1;
        sorted[starts[point]] = influence;
    }
    let fallback = [fallback];
    let of_point =
        |bounds: &[usize]| if bounds[0] == bounds[1] { &fallback[..] } else { &sorted[bounds[0]..bounds[1]] };
    Ok(Influences::from_vertices(starts.windows(2).map(|bounds| of_point(bounds).iter().copied())))
}

fn matrix(owner: &Record, name: &str) -> Result<Option<DAffine3>> {
    let matrix =
        owner.array::<f64>(name)?.first_chunk().map(|numbers| DAffine3::from_mat4(DMat4::from_cols_array(numbers)));
    Ok(matrix.filter(DAffine3::is_finite))
}

/// `None` if the matrix flattens space, or so nearly that single precision would lose an axis.
fn inverse(matrix: DAffine3) -> Option<DAffine3> {
    let size = |matrix: DAffine3| matrix.matrix3.to_cols_array().iter().map(|number| number.abs()).sum::<f64>();
    (matrix.matrix3.determinant() != 0.0)
        .then(|| matrix.inverse())
        .filter(|&inverse| size(inverse) * size(matrix) < MAX_CONDITION_NUMBER)
}

pub(super) struct Binding {
    pub source_to_mesh: DAffine3,
    skin: Skin,
    /// From the baked mesh back to its model's space in the file.
    mesh_to_model: DAffine3,
    /// The skin's index in the scene, unless each instance needs its own.
    shared: Option<usize>,
}

pub(super) struct Binder<'a> {
    layout: &'a Layout<'a>,
    /// Each model's world matrix in the file at bind time, for clusters that do not say.
    model_to_file: OnceCell<Vec<DAffine3>>,
}

impl<'a> Binder<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        Self { layout, model_to_file: OnceCell::new() }
    }

    /// From a bind pose, or else from the rest pose.
    fn model_to_file(&self, model: ModelId, scene: &Scene) -> DAffine3 {
        let layout = self.layout;
        self.model_to_file.get_or_init(|| {
            let (at_rest, world_to_file) =
                (scene.complete_pose(&vec![None; scene.nodes.len()]), layout.file_to_world().inverse());
            let posed = bind_poses(layout.models[model].object.document);
            let model_to_file = |id: ModelId| match posed.get(&layout.models[id].object.id().raw()) {
                Some(&matrix) => matrix,
                None => world_to_file * at_rest[layout.node_of(id)] * layout.model_to_node(id),
            };
            (0..layout.models.len()).map(model_to_file).collect()
        })[model]
    }

    pub fn bind(&self, clusters: Clusters, model: ModelId, scene: &mut Scene) -> Binding {
        let layout = self.layout;
        let heaviest = clusters.clusters.iter().rev().max_by_key(|cluster| cluster.weight_count);
        let from_cluster = heaviest.and_then(|cluster| Some(cluster.bone_to_file? * cluster.mesh_to_bone?));
        let model_to_file = from_cluster.unwrap_or_else(|| self.model_to_file(model, scene));
        let model_to_mesh =
            layout.file_to_world() * inverse(model_to_file).map_or(DAffine3::IDENTITY, |_| model_to_file);
        let mesh_to_model = model_to_mesh.inverse();

        let (mut skin, mut taken) = (Skin::default().with_name(clusters.name.to_owned()), FxHashSet::default());
        for cluster in &clusters.clusters {
            let bone = layout.model_of(cluster.bone).unwrap_or(model);
            let model_to_bone = cluster.mesh_to_bone.unwrap_or_else(|| {
                let bone_to_file = cluster.bone_to_file.unwrap_or_else(|| self.model_to_file(bone, scene));
                inverse(bone_to_file).unwrap_or_default() * model_to_file
            });
            let node = layout.node_of(bone);
            let joint = if taken.insert(node) { node } else { add_duplicate_joint(node, scene) };
            skin.push(joint, layout.model_to_node(bone) * model_to_bone * mesh_to_model);
        }
        let shared = (!clusters.has_unweighted).then(|| add_skin(std::mem::take(&mut skin), scene));
        Binding {
            source_to_mesh: model_to_mesh * layout.models[model].transform.geometry_to_node,
            skin,
            mesh_to_model,
            shared,
        }
    }

    /// Vertices with no weights follow the node of each instance, which makes that node a joint.
    pub fn skin_for(&self, binding: &Binding, instance: ModelId, scene: &mut Scene) -> usize {
        binding.shared.unwrap_or_else(|| {
            let (mut skin, node) = (binding.skin.clone(), self.layout.node_of(instance));
            let joint = if skin.joints.contains(&node) { add_duplicate_joint(node, scene) } else { node };
            skin.push(joint, self.layout.model_to_node(instance) * binding.mesh_to_model);
            add_skin(skin, scene)
        })
    }
}

fn add_skin(skin: Skin, scene: &mut Scene) -> usize {
    scene.skins.push(skin);
    scene.skins.len() - 1
}

/// A skin lists a node only once, so a second use goes to a child that moves with it.
fn add_duplicate_joint(node: NodeId, scene: &mut Scene) -> NodeId {
    let child = Node::new(format!("{}_cluster", scene.nodes[node].name), Some(node), Transform::IDENTITY);
    scene.nodes.push(child.with_kind(NodeKind::Helper));
    scene.nodes.len() - 1
}

/// World matrices by object id.
fn bind_poses<'a>(document: &'a Document<'a>) -> FxHashMap<i64, DAffine3> {
    let poses = document.objects("Pose").filter(|pose| pose.subclass() == "BindPose");
    let entries = poses.flat_map(|pose| pose.record.children_named("PoseNode"));
    entries.filter_map(|entry| Some((entry.field("Node")?.number()?, matrix(entry, "Matrix").ok()??))).collect()
}
