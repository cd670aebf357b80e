//! Decides, for the rest pose and all takes at once, how each model becomes plain nodes in metres.

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use sinew_core::model::{Node, NodeId, NodeKind, Transform};
use sinew_core::parallel::Parallel;

use super::transform::Inheritance;
use super::{LocalTransform, MODELS_PER_BATCH, Model, ModelId};
use crate::import::fbx::animation::{SCALING, Take};
use crate::import::fbx::document::Object;
use crate::import::fbx::settings::Settings;

/// Scales that differ by less than this fraction differ only by their writer's rounding.
const SCALE_NOISE: f64 = 1e-5;

/// A scale this close to 1 needs no compensation. It is tighter, because what is ignored compounds down a chain.
const UNIT_SCALE_NOISE: f64 = SCALE_NOISE / 10.0;

/// How a model's way of inheriting scale is expressed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum ScaleCompensation {
    #[default]
    None,
    /// The parent's scale is always uniform, so the node's own scale can cancel it.
    DivideByParent,
    /// A node above this one cancels the parent's scale before this one rotates.
    Helper,
}

#[derive(Clone, Default)]
pub(super) struct ModelLayout {
    pub node: NodeId,
    pub compensation: ScaleCompensation,
    /// The nearest ancestor whose scale multiplies this model's axis by axis, and is not always 1.
    pub scale_source: Option<ModelId>,
    /// Whether a descendant divides by this model's scale, which must then stay off zero.
    pub is_divisor: bool,
    /// The uniform scale that was folded into the lengths below it.
    pub folded_scale: f64,
    /// Metres per unit of the model's own space.
    pub unit: f64,
}

/// What holds for a model's own scale at rest and throughout every take.
#[derive(Clone, Copy)]
struct ScaleTraits {
    uniform: bool,
    constant: bool,
    one: bool,
}

impl ScaleTraits {
    fn of(model: &Model, takes: &[Take]) -> Self {
        let rest = model.transform.scale;
        let near = |a: DVec3, b: DVec3| a.abs_diff_eq(b, SCALE_NOISE * a.abs().max_element());
        let channels = takes.iter().filter_map(|take| take.channel(model.object, SCALING));
        let scales = channels.flat_map(|channel| channel.representative_values(rest)).chain([rest]);
        scales.fold(Self { uniform: true, constant: true, one: true }, |traits, scale| Self {
            uniform: traits.uniform && near(scale, DVec3::splat(scale.x)),
            constant: traits.constant && near(scale, rest),
            one: traits.one && scale.abs_diff_eq(DVec3::ONE, UNIT_SCALE_NOISE),
        })
    }
}

pub struct Layout<'a> {
    pub models: &'a [Model<'a>],
    pub(in crate::import::fbx) settings: &'a Settings,
    pub(super) slots: Vec<ModelLayout>,
    by_object: FxHashMap<usize, ModelId>,
}

impl<'a> Layout<'a> {
    pub fn new(models: &'a [Model<'a>], takes: &[Take], settings: &'a Settings, keep_root_scale: bool) -> Self {
        let by_object = models.iter().enumerate().map(|(id, model)| (model.object.index, id)).collect();
        let mut layout = Self { models, settings, slots: vec![ModelLayout::default(); models.len()], by_object };
        let known = vec![std::cell::OnceCell::new(); models.len()];
        let traits = |id: ModelId| *known[id].get_or_init(|| ScaleTraits::of(&models[id], takes));
        layout.choose_compensations(&traits);
        let foldable = if keep_root_scale { vec![false; models.len()] } else { layout.above_skeletons() };

        let mut next_node = 0;
        for (id, model) in models.iter().enumerate() {
            let unit_above = layout.unit_of(model.parent);
            let (slot, scale) = (&mut layout.slots[id], model.transform.scale.x);
            let is_free = foldable[id] && slot.compensation == ScaleCompensation::None && !slot.is_divisor;
            let folds = is_free
                && scale > 0.0
                && (scale - 1.0).abs() > SCALE_NOISE
                && traits(id).uniform
                && traits(id).constant;
            slot.folded_scale = if folds { scale } else { 1.0 };
            slot.unit = unit_above * slot.folded_scale;
            slot.node = next_node + usize::from(slot.compensation == ScaleCompensation::Helper);
            next_node = slot.node + 1;
        }
        layout
    }

    fn choose_compensations(&mut self, traits: &impl Fn(ModelId) -> ScaleTraits) {
        // Whether what each model takes from its scale sources is always uniform.
        let mut inherits_uniformly = vec![true; self.models.len()];
        for (id, model) in self.models.iter().enumerate() {
            let inheritance = model.transform.inheritance;
            let Some(parent) = model.parent.filter(|_| inheritance != Inheritance::Whole) else { continue };
            let parent_is_uniform = inherits_uniformly[parent] && traits(parent).uniform;
            let takes_parent = inheritance == Inheritance::PerAxis && !traits(parent).one;
            self.slots[id].scale_source = if takes_parent { Some(parent) } else { self.slots[parent].scale_source };
            inherits_uniformly[id] = if takes_parent { parent_is_uniform } else { inherits_uniformly[parent] };
            self.slots[id].compensation = match inheritance {
                _ if !parent_is_uniform => ScaleCompensation::Helper,
                Inheritance::Compensated if !traits(parent).one => ScaleCompensation::DivideByParent,
                _ => ScaleCompensation::None,
            };
            self.slots[parent].is_divisor |= self.slots[id].compensation != ScaleCompensation::None;
        }
        for id in (0..self.models.len()).rev() {
            if let ModelLayout { is_divisor: true, scale_source: Some(source), .. } = self.slots[id] {
                self.slots[source].is_divisor = true;
            }
        }
    }

    /// Marks the models with no bone above them that lead to a bone or a skinned mesh, or are one.
    fn above_skeletons(&self) -> Vec<bool> {
        let mut is_bone: Vec<_> = self.models.iter().map(Model::is_bone).collect();
        let mut marked = is_bone.clone();
        for (id, model) in self.models.iter().enumerate() {
            let Some(skin) = model.mesh.and_then(|mesh| mesh.deformers("Skin").next()) else { continue };
            marked[id] = true;
            for joint in
                skin.deformers("Cluster").filter_map(|cluster| self.model_of(cluster.sources_of_kind("Model").next()?))
            {
                marked[joint] = true;
            }
        }
        for (id, model) in self.models.iter().enumerate().rev() {
            if let Some(parent) = model.parent {
                marked[parent] |= marked[id];
            }
        }
        // Blender can write its armature as a bone, so a bone's own scale counts but its children's do not.
        for (id, model) in self.models.iter().enumerate() {
            if model.parent.is_some_and(|parent| is_bone[parent]) {
                (is_bone[id], marked[id]) = (true, false);
            }
        }
        marked
    }

    pub fn model_of(&self, object: Object) -> Option<ModelId> {
        self.by_object.get(&object.index).copied()
    }

    pub fn node_of(&self, model: ModelId) -> NodeId {
        self.slots[model].node
    }

    /// Metres per unit in a model's space, or in the world.
    pub(super) fn unit_of(&self, model: Option<ModelId>) -> f64 {
        model.map_or(self.settings.metres_per_unit, |model| self.slots[model].unit)
    }

    /// From a model's space in the file to its node's space.
    pub fn model_to_node(&self, model: ModelId) -> DAffine3 {
        DAffine3::from_scale(self.settings.mirror * self.slots[model].unit)
    }

    /// From the file's world to the scene's.
    pub fn file_to_world(&self) -> DAffine3 {
        let Settings { mirror, metres_per_unit, to_y_up, .. } = *self.settings;
        // The rotation only swaps axes, so rounding makes it exact.
        let rotation = DAffine3::from_cols_array(&DAffine3::from_quat(to_y_up).to_cols_array().map(f64::round));
        rotation * DAffine3::from_scale(mirror * metres_per_unit)
    }

    pub fn nodes(&self) -> Vec<Node> {
        (0..self.models.len())
            .par_map_batched(MODELS_PER_BATCH, |id| self.nodes_for(id))
            .into_iter()
            .flatten()
            .collect()
    }

    /// A model's helper, if it needs one, and its own node.
    fn nodes_for(&self, id: ModelId) -> impl Iterator<Item = Node> {
        let model = &self.models[id];
        let (name, local_transform) = (model.object.name(), LocalTransform::new(self, id, None));
        let parent = model.parent.map(|parent| self.node_of(parent));
        let mut rest = Transform {
            translation: local_transform.translation(0.0).as_vec3(),
            rotation: local_transform.rotation(0.0).as_quat(),
            scale: local_transform.scale(0.0).as_vec3(),
        };
        let helper = local_transform.helper().map(|_| {
            let (translation, scale) =
                (std::mem::take(&mut rest.translation), local_transform.helper_scale(0.0).as_vec3());
            let rest = Transform { translation, scale, ..Transform::IDENTITY };
            Node::new(format!("{name}_unscale"), parent, rest).with_kind(NodeKind::Helper)
        });
        let kind = if model.is_bone() { NodeKind::Bone } else { NodeKind::Plain };
        let own = Node::new(name, local_transform.helper().or(parent), rest);
        helper.into_iter().chain([own.with_kind(kind).with_extras(model.properties.extras())])
    }
}
