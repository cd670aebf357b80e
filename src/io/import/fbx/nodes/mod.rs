//! The hierarchy: FBX models, and the plain nodes that stand for them.

mod cameras_and_lights;
mod layout;
mod local_transform;
mod transform;

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Result;
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;

pub(super) use self::cameras_and_lights::attach_cameras_and_lights;
pub(super) use self::layout::Layout;
pub(super) use self::local_transform::LocalTransform;
use self::transform::ModelTransform;
pub(super) use self::transform::RotationOrder;
use super::damaged;
use super::document::{Document, Object};
use super::losses::Loss;
use super::properties::Properties;

/// One model is too little work to hand to a thread.
const MODELS_PER_BATCH: usize = 32;

/// An index into the list that [`read_models`] returns.
pub(super) type ModelId = usize;

pub(super) struct Model<'a> {
    pub object: Object<'a>,
    pub properties: Properties<'a>,
    pub parent: Option<ModelId>,
    pub transform: ModelTransform,
    pub mesh: Option<Object<'a>>,
    attribute: Option<Object<'a>>,
    /// What it is: `LimbNode`, `Camera` and so on.
    subclass: &'a str,
}

impl<'a> Model<'a> {
    fn read(object: Object<'a>, parent: Option<ModelId>) -> Self {
        let properties = object.properties();
        let attribute = object.sources_of_kind("NodeAttribute").next();
        let geometry = object.sources_of_kind("Geometry").last();
        let mesh = geometry.filter(|geometry| geometry.subclass() == "Mesh");
        if geometry.is_some() && mesh.is_none() {
            object.report_loss(Loss::Geometry);
        }
        let transform = ModelTransform::read(object, &properties);
        let subclass = attribute.map(Object::subclass).filter(|name| !name.is_empty()).unwrap_or(object.subclass());
        Self { object, properties, parent, transform, mesh, attribute, subclass }
    }

    pub fn is_root(&self) -> bool {
        self.subclass == "Root"
    }

    fn is_bone(&self) -> bool {
        matches!(self.subclass, "LimbNode" | "Limb" | "Root")
    }
}

/// Only a mesh with nothing below it is hidden: editors hide bones and groups that a game must still show the props of.
pub(super) fn mark_visibility(layout: &Layout, scene: &mut Scene) {
    let (mut is_hidden, mut levels, children) = (Vec::<bool>::new(), vec![0; layout.models.len()], scene.children());
    for (id, model) in layout.models.iter().enumerate() {
        let is_animated = || model.object.sources().any(|(_, property)| property == Some("Visibility"));
        let is_off = !model.is_bone() && model.properties.number("Visibility") == Some(0.0) && !is_animated();
        let group = model.parent.filter(|&parent| layout.models[parent].subclass == "LodGroup");
        // In Blender a parent's visibility is its own affair. A group of levels hides all but one itself.
        let inherits = !model.object.document.is_from_blender() && model.parent.is_some_and(|parent| is_hidden[parent]);
        is_hidden.push(is_off && group.is_none() || inherits);
        let node = layout.node_of(id);
        scene.nodes[node].is_hidden = is_hidden[id] && scene.nodes[node].mesh.is_some() && children[node].is_empty();
        if let Some(group) = group.filter(|&group| scene.nodes[node].parent == Some(layout.node_of(group))) {
            scene.nodes[node].detail_level = Some(levels[group]);
            levels[group] += 1;
        }
    }
}

/// Depth first, with siblings in the file's order.
pub(super) fn read_models<'a>(document: &'a Document<'a>) -> Result<Vec<Model<'a>>> {
    document
        .objects("Constraint")
        .filter(|c| c.subclass() != "Character")
        .for_each(|c| c.report_loss(Loss::Constraint));
    let mut children = FxHashMap::<Option<usize>, Vec<Object>>::default();
    for object in document.objects("Model") {
        let parent = object.destinations().filter(|(to, label)| to.record.is("Model") && label.is_none()).last();
        children.entry(parent.map(|(parent, _)| parent.index)).or_default().push(object);
    }
    let mut models = Vec::new();
    let mut pending: Vec<_> = children.remove(&None).into_iter().flatten().rev().map(|top| (top, None)).collect();
    while let Some((object, parent)) = pending.pop() {
        let own = children.remove(&Some(object.index)).unwrap_or_default();
        let is_viewport = own.is_empty() && object.subclass() == "Camera" && object.name().starts_with("Producer ");
        if !is_viewport {
            pending.extend(own.into_iter().rev().map(|child| (child, Some(models.len()))));
            models.push((object, parent));
        }
    }
    match children.into_values().flatten().min_by_key(|unreached| unreached.index) {
        Some(unreached) => Err(unreached.locate(damaged("a node is its own ancestor"))),
        None => {
            Ok(models.into_iter().par_map_batched(MODELS_PER_BATCH, |(object, parent)| Model::read(object, parent)))
        }
    }
}
