//! `VRMC_springBone`, in which a spring is one chain that ends in a node.

use serde_json::json;
use sinew_core::model::Json;
use sinew_core::model::springs::{Carried, Collider, Spring, SpringJoint, Tail};
use sinew_formats::springs::Shape;

use super::{Writer, number, settings_fields, vector};
use crate::export::gltf::object::Object;

const EXTENDED_COLLIDER: &str = "VRMC_springBone_extended_collider";
/// In metres below its node: where the stand-in for a shape that a player may not know is out of the way.
const UNREACHABLE_DEPTH: f32 = 10_000.0;

pub(super) fn write(writer: &mut Writer) -> Carried {
    let all = &writer.scene.springs;
    let colliders: Vec<_> = all.colliders.iter().map(|it| collider(writer, it)).collect();
    let groups = all.groups.iter().map(|group| {
        writer.object(
            Object::default().with("name", &*group.name).with("colliders", &*group.colliders).into(),
            &group.carried,
        )
    });
    let groups: Vec<_> = groups.collect();
    let mut springs = Vec::new();
    for spring in &all.springs {
        for joints in spring.joints.chunk_by(|above, below| above.tail == Tail::Node(below.node)) {
            springs.push(chain(writer, spring, joints));
        }
    }
    let lists =
        Object::default().with("specVersion", "1.0").with("colliders", colliders).with("colliderGroups", groups);
    lists.with("springs", springs).into()
}

fn chain(writer: &mut Writer, spring: &Spring, joints: &[SpringJoint]) -> Json {
    let written = joints.iter().map(|joint| {
        let mut fields = settings_fields(joint.settings, "stiffness", vector);
        fields["node"] = joint.node.into();
        writer.object(fields, &joint.carried)
    });
    let mut written: Vec<_> = written.collect();
    let end = joints.last().and_then(|last| match last.tail {
        Tail::Node(node) => Some(node),
        _ => writer.scene.tail_offset(last).map(|offset| writer.add_end_node(last.node, offset)),
    });
    written.extend(end.map(|node| json!({"node": node})));
    let fields = Object::default().with("name", &*spring.name).with("joints", written).with("center", spring.center);
    writer.object(fields.with("colliderGroups", &*spring.groups).into(), &spring.carried)
}

fn collider(writer: &mut Writer, collider: &Collider) -> Json {
    let is_plain = collider.fallback.is_none() && collider.shape.as_capsule().is_some_and(|(.., inside)| !inside);
    let harmless = Shape::Sphere { center: glam::Vec3::NEG_Y * UNREACHABLE_DEPTH, radius: 0.0, inside: false };
    let plain = if is_plain { collider.shape } else { collider.fallback.unwrap_or(harmless) };
    let mut fields = writer.object(json!({"node": collider.node, "shape": shape(plain)}), &collider.carried);
    if !is_plain {
        fields["extensions"][EXTENDED_COLLIDER] = json!({"specVersion": "1.0", "shape": shape(collider.shape)});
        writer.extensions_used.insert(EXTENDED_COLLIDER.to_owned());
    }
    fields
}

fn shape(shape: Shape) -> Json {
    let round = |offset, radius, inside: bool| {
        Object::default().with("offset", vector(offset)).with("radius", number(radius)).unless("inside", inside, false)
    };
    let (kind, fields) = match shape {
        Shape::Sphere { center, radius, inside } => ("sphere", round(center, radius, inside)),
        Shape::Capsule { ends, radius, inside } => {
            ("capsule", round(ends[0], radius, inside).with("tail", vector(ends[1])))
        }
        Shape::Plane { point, normal } => {
            ("plane", Object::default().with("offset", vector(point)).with("normal", vector(normal)))
        }
    };
    Object::default().with(kind, fields).into()
}
