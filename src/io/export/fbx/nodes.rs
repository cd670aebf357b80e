//! The hierarchy, as models.

use glam::DVec3;
use sinew_core::model::{Json, Node, NodeKind, Primitive, Scene, name_or_number};

use super::document::{Document, ObjectId, ROOT};
use super::record::{Record, double, enumeration, integer, property, without_nul};
use crate::export::euler;

pub(super) const TRANSLATION: &str = "Lcl Translation";
pub(super) const ROTATION: &str = "Lcl Rotation";
pub(super) const SCALING: &str = "Lcl Scaling";

/// A child's matrix is multiplied by the whole of its parent's, as in the neutral model.
const INHERIT_WHOLE_MATRIX: i32 = 1;

/// How large editors draw a joint, where FBX's default is 100. It has no effect on the animation.
const BONE_DISPLAY_SIZE: f64 = 33.0;

/// The properties of a model that readers act on, which user data must not override.
const RESERVED_PREFIXES: [&str; 8] =
    ["Lcl ", "Rotation", "Scaling", "Translation", "Geometric", "PreRotation", "PostRotation", "InheritType"];
const RESERVED_NAMES: [&str; 3] = ["DefaultAttributeIndex", "Visibility", "Show"];

/// A node as it was written.
pub(super) struct Model {
    pub(super) id: ObjectId,
    pub(super) name: String,
    pub(super) rest_angles: DVec3,
}

/// Adds a model for every node, and returns them in the same order.
pub(super) fn add(document: &mut Document, scene: &Scene) -> Vec<Model> {
    let mut models: Vec<Model> = Vec::with_capacity(scene.nodes.len());
    let (dialect, mut is_lod_group) = (document.dialect, vec![false; scene.nodes.len()]);
    scene
        .nodes
        .iter()
        .filter_map(|node| node.detail_level.and(node.parent))
        .for_each(|group| is_lod_group[group] = true);
    let is_bone = scene.bone_mask();
    for (index, node) in scene.nodes.iter().enumerate() {
        // A skin may be bound to a group, such as the one that some rigs have for a root.
        let is_limb = is_bone[index] && !(dialect.is_like_source && node.kind == NodeKind::Plain);
        let is_root = || {
            dialect.is_like_source
                && scene.source_space.has_root_attribute
                && !scene.ancestors(index).any(|it| is_bone[it])
        };
        // Bones get no pre-rotation, with which assimp would play their takes wrongly.
        let rest_angles = euler::nearest_angles(node.rest.rotation.as_dquat().normalize(), DVec3::ZERO);
        let attribute = Record::new("NodeAttribute");
        let (subclass, attribute) = match (has_faces(scene, node), is_limb) {
            (true, _) => ("Mesh", None),
            (_, true) => (
                if is_root() { "Root" } else { "LimbNode" },
                Some(attribute.properties([double("Size", BONE_DISPLAY_SIZE)]).field("TypeFlags", "Skeleton")),
            ),
            _ if is_lod_group[index] => ("LodGroup", Some(attribute.properties([]))),
            _ => ("Null", Some(attribute.field("TypeFlags", "Null"))),
        };
        let name = name_or_number(&node.name, "node", index);
        let id = document.add(
            &name,
            subclass,
            model(node, rest_angles, dialect.units_per_metre, scene.lineage(index).any(|it| scene.nodes[it].is_hidden)),
        );
        document.connect(id, node.parent.map_or(ROOT, |parent| models[parent].id));
        if let Some(attribute) = attribute {
            let attribute = document.add(&name, subclass, attribute);
            document.connect(attribute, id);
        }
        models.push(Model { id, name, rest_angles });
    }
    models
}

pub(super) fn has_faces(scene: &Scene, node: &Node) -> bool {
    let has_triangles = |primitive: &Primitive| !primitive.triangles().is_empty();
    node.mesh.is_some_and(|mesh| scene.meshes[mesh].primitives.iter().any(has_triangles))
}

fn model(node: &Node, rest_angles: DVec3, units_per_metre: f64, is_hidden: bool) -> Record {
    let animatable = |name, value| property(name, name, "", "A").vector(value);
    let transform = [
        enumeration("InheritType", INHERIT_WHOLE_MATRIX),
        integer("DefaultAttributeIndex", 0),
        animatable(TRANSLATION, node.rest.translation.as_dvec3() * units_per_metre),
        animatable(ROTATION, rest_angles),
        animatable(SCALING, node.rest.scale.as_dvec3()),
    ];
    let entries = node.extras.iter().filter_map(Json::as_object).flatten();
    let user_data = entries.filter_map(|(name, value)| user_property(name, value));
    let visibility = is_hidden.then(|| property("Visibility", "Visibility", "", "A").value(0.0));
    Record::new("Model").field("Version", 232).properties(transform.into_iter().chain(visibility).chain(user_data))
}

/// `None` for what FBX has no property type for.
pub(super) fn user_property(name: &str, value: &Json) -> Option<Record> {
    if RESERVED_NAMES.contains(&name) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        return None;
    }
    let of_type = |kind, label| property(&without_nul(name), kind, label, "U");
    match value {
        Json::Bool(on) => Some(of_type("bool", "").value(i32::from(*on))),
        Json::String(text) => Some(of_type("KString", "").value(without_nul(text))),
        Json::Number(number) => Some(match number.as_i64().and_then(|whole| i32::try_from(whole).ok()) {
            Some(whole) => of_type("int", "Integer").value(whole),
            None => of_type("double", "Number").value(number.as_f64()?),
        }),
        Json::Array(parts) if parts.len() == 3 => {
            let vector = DVec3::new(parts[0].as_f64()?, parts[1].as_f64()?, parts[2].as_f64()?);
            Some(of_type("Vector3D", "Vector").vector(vector))
        }
        _ => None,
    }
}
