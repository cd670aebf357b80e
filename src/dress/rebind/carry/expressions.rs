//! An outfit's expressions and first-person annotations. An expression joins the body's of the same name.

use serde_json::json;
use sinew_core::model::{Avatar, AvatarReference, Json, NodeId, Scene};

use super::{Losses, NodeMap, Version};

/// Each preset's name in VRM 0.x and in 1.0.
const PRESETS: [[&str; 2]; 18] = [
    ["joy", "happy"],
    ["angry", "angry"],
    ["sorrow", "sad"],
    ["fun", "relaxed"],
    ["unknown", "surprised"],
    ["a", "aa"],
    ["i", "ih"],
    ["u", "ou"],
    ["e", "ee"],
    ["o", "oh"],
    ["blink", "blink"],
    ["blink_l", "blinkLeft"],
    ["blink_r", "blinkRight"],
    ["lookup", "lookUp"],
    ["lookdown", "lookDown"],
    ["lookleft", "lookLeft"],
    ["lookright", "lookRight"],
    ["neutral", "neutral"],
];
const MATERIAL_BINDS: [&str; 3] = ["materialValues", "materialColorBinds", "textureTransformBinds"];
const OVERRIDES: [&str; 3] = ["overrideBlink", "overrideLookAt", "overrideMouth"];

struct Expression {
    /// A preset has its name of VRM 1.0.
    name: String,
    pointer: String,
}

impl Version {
    /// The key of an expression's morph targets, and the weight that turns one fully on.
    fn morph_binds(self) -> (&'static str, f64) {
        [("binds", 100.0), ("morphTargetBinds", 1.0)][self as usize]
    }

    /// The key by which an entry names a mesh, and the reference that goes there.
    fn mesh(self, node: NodeId) -> (&'static str, AvatarReference) {
        [("mesh", AvatarReference::MeshOf(node)), ("node", AvatarReference::Node(node))][self as usize]
    }

    fn annotations(self) -> (String, &'static str) {
        (
            format!("/extensions/{}/firstPerson/meshAnnotations", self.extension()),
            ["firstPersonFlag", "type"][self as usize],
        )
    }
}

pub(super) fn carry(dressed: &mut Scene, own: &Avatar, map: &NodeMap, losses: &mut Losses) {
    let Some(from) = Version::of(own) else { return };
    let materials = material_map(dressed, map);
    let mut body = dressed.avatar.as_mut().and_then(|avatar| Some((Version::of(avatar)?, avatar)));
    let mesh_in = |entry: &str| match own.reference_at(&format!("{entry}/{}", from.mesh(0).0))? {
        AvatarReference::Node(node) | AvatarReference::MeshOf(node) => map.mesh_of[node],
        _ => None,
    };
    let material_in = |entry: &str, fields: &Json| match own.reference_at(&format!("{entry}/material")) {
        Some(AvatarReference::Material(material)) => materials[material],
        _ => map
            .outfit
            .materials
            .iter()
            .zip(&materials)
            .find_map(|(it, new)| new.filter(|_| fields["materialName"] == *it.name)),
    };
    let [mut lost, mut uncolored, mut unguarded] = [const { Vec::new() }; 3];
    for Expression { name, pointer } in expressions(own, from) {
        let morphs = entries(own, &format!("{pointer}/{}", from.morph_binds().0));
        let morphs: Vec<_> = morphs.iter().filter_map(|(entry, fields)| Some((mesh_in(entry)?, *fields))).collect();
        let colors = MATERIAL_BINDS
            .iter()
            .flat_map(|list| entries(own, &format!("{pointer}/{list}")).into_iter().map(move |it| (list, it)));
        let colors: Vec<_> =
            colors.filter_map(|(list, (entry, fields))| Some((list, material_in(&entry, fields)?, fields))).collect();
        if morphs.is_empty() && colors.is_empty() {
            continue;
        }
        let (Some((to, avatar)), Some(source)) = (&mut body, own.data.pointer(&pointer)) else {
            lost.push(name);
            continue;
        };
        let target = find_or_add(avatar, *to, &name, source, from == *to);
        let is_same = |key: &&str| {
            let [wanted, found] = [Some(source), avatar.data.pointer(&target)].map(|it| it.map(|it| &it[key]));
            wanted == found || wanted.is_some_and(|it| it.is_null() || *it == "none" || *it == false)
        };
        unguarded.extend((!OVERRIDES.iter().chain(&["isBinary"]).all(is_same)).then(|| name.clone()));
        for (node, fields) in morphs {
            let (list, full_weight) = to.morph_binds();
            let weight = fields["weight"].as_f64().unwrap_or(0.0) * full_weight / from.morph_binds().1;
            avatar.push_entry(
                &format!("{target}/{list}"),
                json!({"index": fields["index"], "weight": weight}),
                &[to.mesh(node)],
            );
        }
        for (list, material, fields) in colors {
            let reference = (*to == Version::V1).then_some(("material", AvatarReference::Material(material)));
            let list = format!("{target}/{list}");
            if from != *to {
                uncolored.push(name.clone());
            } else if !has_bind(avatar, &list, fields, material) {
                avatar.push_entry(&list, fields.clone(), reference.as_slice());
            }
        }
    }
    losses.note("expressions", lost, "the body is no VRM, so only their morph targets are kept");
    losses.note("changes of material in the expressions", uncolored, "export it as the body's version of VRM");
    losses.note("overrides and binary weights in the expressions", unguarded, "the body's settings apply");

    let ((list, key), mut unannotated) = (from.annotations(), Vec::new());
    for (entry, fields) in entries(own, &list) {
        let (Some(node), Some(seen_by)) = (mesh_in(&entry), fields[key].as_str()) else { continue };
        let Some((to, avatar)) = &mut body else {
            unannotated.extend((!seen_by.eq_ignore_ascii_case("auto")).then(|| dressed.nodes[node].name.clone()));
            continue;
        };
        // The versions differ only in the first letter's case.
        let (first, rest) = seen_by.split_at_checked(1).unwrap_or(("a", "uto"));
        let first = if *to == Version::V0 { first.to_uppercase() } else { first.to_lowercase() };
        let (list, key) = to.annotations();
        avatar.push_entry(&list, json!({key: first + rest}), &[to.mesh(node)]);
    }
    losses.note("first-person settings of", unannotated, "the body is no VRM");
}

/// Equal materials of two outfits become one, and binds add up.
fn has_bind(avatar: &Avatar, list: &str, fields: &Json, material: usize) -> bool {
    entries(avatar, list).into_iter().any(|(entry, other)| {
        let same_material = avatar
            .reference_at(&format!("{entry}/material"))
            .is_none_or(|it| it == AvatarReference::Material(material));
        same_material
            && fields.as_object().into_iter().flatten().all(|(key, value)| key == "material" || other[key] == *value)
    })
}

/// For each of the outfit's materials, its index in the dressed scene if a mesh brought it.
fn material_map(dressed: &Scene, map: &NodeMap) -> Vec<Option<usize>> {
    let mut materials = vec![None; map.outfit.materials.len()];
    for (node, mesh, _) in map.outfit.mesh_instances() {
        let copy = map.mesh_of[node].and_then(|copy| dressed.nodes[copy].mesh).map(|mesh| &dressed.meshes[mesh]);
        for (old, new) in mesh.primitives.iter().zip(copy.into_iter().flat_map(|copy| &copy.primitives)) {
            old.material.into_iter().for_each(|old| materials[old] = new.material);
        }
    }
    materials
}

/// The items of the list at a JSON pointer, each with its own pointer.
fn entries<'a>(avatar: &'a Avatar, list: &str) -> Vec<(String, &'a Json)> {
    let items = avatar.data.pointer(list).and_then(Json::as_array).into_iter().flatten();
    items.enumerate().map(|(index, item)| (format!("{list}/{index}"), item)).collect()
}

fn expressions(avatar: &Avatar, version: Version) -> Vec<Expression> {
    if version == Version::V0 {
        let groups = entries(avatar, Avatar::BLEND_SHAPE_GROUPS).into_iter().map(|(pointer, fields)| {
            let own = fields["name"].as_str().unwrap_or_default();
            let is_preset = |[old, new]: &&[&str; 2]| {
                fields["presetName"] == *old && (*old != "unknown" || own.eq_ignore_ascii_case(new))
            };
            Expression { name: PRESETS.iter().find(is_preset).map_or(own, |[_, new]| new).to_owned(), pointer }
        });
        return groups.collect();
    }
    let groups = ["preset", "custom"].into_iter().flat_map(|group| {
        let names = avatar.data["extensions"]["VRMC_vrm"]["expressions"][group].as_object().into_iter().flatten();
        names.map(move |(name, _)| Expression { name: name.clone(), pointer: pointer_in(group, name) })
    });
    groups.collect()
}

fn pointer_in(group: &str, name: &str) -> String {
    format!("/extensions/VRMC_vrm/expressions/{group}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// The pointer of the body's expression of that name. A new one has the settings of `source`, and no binds.
fn find_or_add(avatar: &mut Avatar, version: Version, name: &str, source: &Json, is_same_version: bool) -> String {
    if let Some(found) = expressions(avatar, version).into_iter().find(|it| it.name == name) {
        return found.pointer;
    }
    let preset = PRESETS.iter().find(|[_, new]| *new == name);
    let is_kept = |key: &str, value: &Json| key == "isBinary" || (is_same_version && !value.is_array());
    let kept = source.as_object().into_iter().flatten().filter(|(key, value)| is_kept(key, value));
    let mut fields = Json::Object(kept.map(|(key, value)| (key.clone(), value.clone())).collect());
    if version == Version::V1 {
        let pointer = pointer_in(if preset.is_some() { "preset" } else { "custom" }, name);
        *avatar.make(&pointer) = fields;
        return pointer;
    }
    if !is_same_version {
        fields["name"] = name.into();
    }
    fields["presetName"] = preset.map_or("unknown", |[old, _]| old).into();
    (fields["binds"], fields["materialValues"]) = (json!([]), json!([]));
    avatar.push_entry(Avatar::BLEND_SHAPE_GROUPS, fields, &[])
}
