//! Spring bones, in the VRM version that the avatar has.

mod version_0;
mod version_1;

use std::collections::BTreeSet;

use glam::Vec3;
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::springs::{Carried, Spring};
use sinew_core::model::{Json, NodeId, Scene};
use sinew_formats::springs::Settings;

use super::push;

/// Adds the springs to the document's `extensions`, and any end nodes that they need to `nodes`.
pub(super) fn write(
    scene: &Scene,
    extensions: &mut Carried,
    nodes: &mut Vec<Json>,
    extensions_used: &mut BTreeSet<String>,
    warnings: &mut Vec<Diagnostic>,
) {
    let is_avatar = extensions.contains_key("VRM") || extensions.contains_key("VRMC_vrm");
    if !is_avatar || scene.springs == Default::default() {
        return;
    }
    let mut writer = Writer { scene, nodes, extensions_used, warnings };
    if let Some(Json::Object(avatar)) = extensions.get_mut("VRM") {
        merge(avatar, "secondaryAnimation", version_0::write(&mut writer));
    }
    if extensions.contains_key("VRMC_vrm") || extensions.contains_key("VRMC_springBone") {
        merge(extensions, "VRMC_springBone", version_1::write(&mut writer));
    }
    let cloth = scene.springs.springs.iter().filter(|spring| !spring.links.is_empty());
    writer.approximated("VRM has no links between chains, so a leg may pass between those of", cloth);
    let carried = scene.springs.springs.iter().filter(|spring| spring.air_drag != 1.0);
    writer.approximated("all of VRM's drag is against the air, so travel blows further back the springs", carried);
}

/// The importer leaves there what is not a list of springs or colliders.
fn merge(holder: &mut Carried, key: &str, mut fields: Carried) {
    let kept = holder.get(key).and_then(Json::as_object).into_iter().flatten();
    fields.extend(kept.filter(|(_, value)| !value.is_array()).map(|(key, value)| (key.clone(), value.clone())));
    holder.insert(key.to_owned(), fields.into());
}

struct Writer<'a> {
    scene: &'a Scene,
    nodes: &'a mut Vec<Json>,
    extensions_used: &'a mut BTreeSet<String>,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Writer<'_> {
    /// An object of some fields and those that were carried, without the nulls.
    fn object(&mut self, fields: Json, carried: &Carried) -> Json {
        let mut object = carried.clone();
        let own = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        object.extend(own.map(|(key, value)| (key.clone(), value.clone())));
        self.extensions_used
            .extend(carried.get("extensions").and_then(Json::as_object).into_iter().flat_map(|it| it.keys().cloned()));
        object.into()
    }

    /// VRM can give a bone's far end only as a node.
    fn add_end_node(&mut self, parent: NodeId, offset: Vec3) -> NodeId {
        let name = self.scene.unused_node_name(&format!("{}_end", self.scene.node_label(parent)));
        let end = push(self.nodes, json!({"name": name, "translation": vector(offset)}));
        self.put_first(parent, end);
        end
    }

    /// Makes a node the first of its parent's children, which is the one that VRM 0.x points a bone at.
    fn put_first(&mut self, parent: NodeId, child: NodeId) {
        let children = &mut self.nodes[parent]["children"];
        let others = children.as_array().into_iter().flatten().filter(|&other| *other != child).cloned();
        *children = [child.into()].into_iter().chain(others).collect();
    }

    fn approximated<'s>(&mut self, how: &str, springs: impl Iterator<Item = &'s Spring>) {
        let names: Vec<_> = springs.map(|spring| self.scene.spring_label(spring)).collect();
        if !names.is_empty() {
            self.warnings.push(Diagnostic::new("springs-approximated", format!("{how} {}", listed(names))));
        }
    }
}

/// The shortest decimal that reads back the same, as the source most likely had it.
fn number(value: f32) -> Json {
    value.to_string().parse::<f64>().ok().into()
}

fn vector(value: Vec3) -> Json {
    value.to_array().into_iter().map(number).collect()
}

/// The fields that both versions have, given the name of one and the form of another.
fn settings_fields(settings: Settings, stiffness_key: &str, vector: fn(Vec3) -> Json) -> Json {
    json!({
        stiffness_key: number(settings.stiffness),
        "dragForce": number(settings.drag),
        "gravityPower": number(settings.gravity),
        "gravityDir": vector(settings.gravity_direction),
        "hitRadius": number(settings.radius),
    })
}
