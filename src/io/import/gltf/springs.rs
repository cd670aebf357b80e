//! Moves the spring bones of either VRM version out of an avatar's JSON, into the model's types.

use glam::Vec3;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::springs::{Carried, Collider, ColliderGroup, Spring, SpringJoint, Springs, Tail};
use sinew_core::model::{Json, NodeId};
use sinew_formats::springs::{Settings, Shape};

use super::schema::Document;

pub(super) const EXTENDED_COLLIDER: &str = "VRMC_springBone_extended_collider";
/// What players take a VRM 0.x spring's drag to be if it gives none.
const VERSION_0_DRAG: f32 = 0.4;

/// `extensions` are the document's. In a file that has both versions, 1.0 counts.
pub(super) fn take(document: &Document, extensions: &mut Json) -> (Springs, Option<Diagnostic>) {
    let mut reader = Reader { document, broken_references: 0 };
    let old = extensions.pointer_mut("/VRM/secondaryAnimation").map(|lists| reader.version_0(lists));
    let new = extensions.get_mut("VRMC_springBone").map(|lists| reader.version_1(lists));
    let warning = (reader.broken_references > 0).then(|| {
        let count = reader.broken_references;
        let message =
            format!("{count} of the spring bones' nodes, colliders and shapes do not exist, and are left out");
        Diagnostic::new("broken-springs", message).help("set the springs up again where the avatar was made")
    });
    (new.or(old).unwrap_or_default(), warning)
}

/// An object whose fields are taken out as they are read, so that the rest can be carried.
struct Fields(Carried);

impl Fields {
    fn of(object: Json) -> Self {
        Self(if let Json::Object(fields) = object { fields } else { Carried::new() })
    }

    fn list(holder: &mut Json, key: &str) -> Vec<Self> {
        let items = holder.get_mut(key).and_then(Json::as_array_mut).map(std::mem::take);
        items.into_iter().flatten().map(Self::of).collect()
    }

    fn take(&mut self, key: &str) -> Json {
        self.0.remove(key).unwrap_or_default()
    }

    fn items(&mut self, key: &str) -> Vec<Json> {
        if let Json::Array(items) = self.take(key) { items } else { Vec::new() }
    }

    fn text(&mut self, key: &str) -> String {
        self.take(key).as_str().unwrap_or_default().to_owned()
    }

    fn number(&mut self, key: &str, default: f32) -> f32 {
        self.take(key).as_f64().map_or(default, |number| number as f32)
    }

    /// VRM 0.x writes an object, in Unity's left-handed axes.
    fn vector(&mut self, key: &str, default: Vec3) -> Vec3 {
        let (value, number) = (self.take(key), |it: &Json| it.as_f64().unwrap_or(0.0) as f32);
        match value {
            Json::Array(_) => [0, 1, 2].map(|axis| number(&value[axis])).into(),
            Json::Object(_) => Vec3::new(number(&value["x"]), number(&value["y"]), 0.0 - number(&value["z"])),
            _ => default,
        }
    }

    fn settings(&mut self, stiffness_key: &str, default: Settings) -> Settings {
        Settings {
            stiffness: self.number(stiffness_key, default.stiffness),
            drag: self.number("dragForce", default.drag),
            gravity: self.number("gravityPower", default.gravity),
            gravity_direction: self.vector("gravityDir", default.gravity_direction),
            radius: self.number("hitRadius", default.radius),
        }
    }

    fn shape(&mut self, kind: &str) -> Option<Shape> {
        let (offset, radius) = (self.vector("offset", Vec3::ZERO), self.number("radius", 0.0));
        let inside = self.take("inside") == true;
        match kind {
            "sphere" => Some(Shape::Sphere { center: offset, radius, inside }),
            "capsule" => Some(Shape::Capsule { ends: [offset, self.vector("tail", Vec3::ZERO)], radius, inside }),
            "plane" => Some(Shape::Plane { point: offset, normal: self.vector("normal", Vec3::Z) }),
            _ => None,
        }
    }
}

struct Reader<'a> {
    document: &'a Document,
    broken_references: usize,
}

impl Reader<'_> {
    fn index(&mut self, value: &Json, count: usize) -> Option<usize> {
        let index = value.as_u64().filter(|&index| index < count as u64);
        // VRM 0.x writes "none" as -1.
        self.broken_references += usize::from(index.is_none() && !value.is_null() && *value != -1);
        index.map(|index| index as usize)
    }

    fn indices(&mut self, values: &[Json], count: usize) -> Vec<usize> {
        values.iter().filter_map(|value| self.index(value, count)).collect()
    }

    fn node(&mut self, value: &Json) -> Option<NodeId> {
        self.index(value, self.document.nodes.len())
    }

    fn spring(&mut self, name: String, joints: Vec<SpringJoint>, mut fields: Fields, group_count: usize) -> Spring {
        let center = self.node(&fields.take("center"));
        let groups = self.indices(&fields.items("colliderGroups"), group_count);
        Spring { center, groups, carried: fields.0, ..Spring::new(name, joints) }
    }

    fn version_1(&mut self, lists: &mut Json) -> Springs {
        let mut all = Springs::default();
        let colliders: Vec<_> = Fields::list(lists, "colliders").into_iter().map(|it| self.collider(it)).collect();
        let mut next = 0..;
        let new_index: Vec<_> = colliders.iter().map(|it| it.as_ref().and_then(|_| next.next())).collect();
        all.colliders = colliders.into_iter().flatten().collect();
        for mut fields in Fields::list(lists, "colliderGroups") {
            let old = self.indices(&fields.items("colliders"), new_index.len());
            let colliders = old.into_iter().filter_map(|old| new_index[old]).collect();
            all.groups.push(ColliderGroup { name: fields.text("name"), colliders, carried: fields.0 });
        }
        for mut fields in Fields::list(lists, "springs") {
            let mut joints = Vec::<SpringJoint>::new();
            for mut joint in fields.items("joints").into_iter().map(Fields::of) {
                let Some(node) = self.node(&joint.take("node")) else { continue };
                joints.last_mut().into_iter().for_each(|before| before.tail = Tail::Node(node));
                let settings = joint.settings("stiffness", Settings::default());
                joints.push(SpringJoint { node, tail: Tail::None, settings, carried: joint.0 });
            }
            all.springs.push(self.spring(fields.text("name"), joints, fields, all.groups.len()));
        }
        all
    }

    fn collider(&mut self, mut fields: Fields) -> Option<Collider> {
        let shape_in =
            |shapes: Json| Fields::of(shapes).0.into_iter().find_map(|(kind, it)| Fields::of(it).shape(&kind));
        let (node, plain) = (self.node(&fields.take("node"))?, shape_in(fields.take("shape")));
        let mut extensions = Fields::of(fields.take("extensions"));
        let extended = shape_in(Fields::of(extensions.take(EXTENDED_COLLIDER)).take("shape"));
        if !extensions.0.is_empty() {
            fields.0.insert("extensions".to_owned(), extensions.0.into());
        }
        self.broken_references += usize::from(extended.or(plain).is_none());
        Some(Collider { node, shape: extended.or(plain)?, fallback: extended.and(plain), carried: fields.0 })
    }

    fn version_0(&mut self, lists: &mut Json) -> Springs {
        let (mut all, node_count) = (Springs::default(), self.document.nodes.len());
        for mut fields in Fields::list(lists, "colliderGroups") {
            let (node, first) = (self.node(&fields.take("node")), all.colliders.len());
            all.colliders.extend(fields.items("colliders").into_iter().map(Fields::of).filter_map(|mut sphere| {
                let collider = Collider::new(node?, sphere.shape("sphere")?);
                Some(Collider { carried: sphere.0, ..collider })
            }));
            let colliders = (first..all.colliders.len()).collect();
            all.groups.push(ColliderGroup { name: String::new(), colliders, carried: fields.0 });
        }
        let mut groups = Fields::list(lists, "boneGroups");
        let roots: Vec<_> = groups.iter_mut().map(|it| self.indices(&it.items("bones"), node_count)).collect();
        // All below a root swings with it, as far as the next root.
        let mut is_claimed = vec![false; node_count];
        roots.iter().flatten().for_each(|&root| is_claimed[root] = true);
        let mut is_expanded = vec![false; node_count];
        for (mut fields, mut waiting) in groups.into_iter().zip(roots) {
            let settings = fields.settings("stiffiness", Settings { drag: VERSION_0_DRAG, ..Settings::default() });
            let mut joints = Vec::new();
            waiting.reverse();
            while let Some(node) = waiting.pop() {
                let children = self.document.nodes[node].children.iter().copied().filter(|&it| it < node_count);
                joints.push(SpringJoint::new(node, children.clone().next().map_or(Tail::Leaf, Tail::Node), settings));
                if !std::mem::replace(&mut is_expanded[node], true) {
                    waiting.extend(children.rev().filter(|&child| !is_claimed[child]));
                }
            }
            all.springs.push(self.spring(fields.text("comment"), joints, fields, all.groups.len()));
        }
        all
    }
}
