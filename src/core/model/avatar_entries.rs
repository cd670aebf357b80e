//! Adds and removes the entries of an avatar's lists: expressions' binds, first-person annotations and constraints.

use serde_json::json;

use super::{Avatar, AvatarReference, Json, NodeId, Scene};

/// The lists of an expression, in either version.
const BINDS: [&str; 5] = ["morphTargetBinds", "binds", "materialColorBinds", "textureTransformBinds", "materialValues"];

#[doc(hidden)]
impl Avatar {
    /// The JSON pointer of VRM 0.x's list of expressions.
    pub const BLEND_SHAPE_GROUPS: &str = "/extensions/VRM/blendShapeMaster/blendShapeGroups";

    /// What the number at a JSON pointer refers to.
    pub fn reference_at(&self, pointer: &str) -> Option<AvatarReference> {
        self.references.iter().find(|(own, _)| own == pointer).map(|&(_, reference)| reference)
    }

    /// The value at a JSON pointer, with objects made on the way to it. What is in the way is replaced.
    pub fn make(&mut self, pointer: &str) -> &mut Json {
        pointer.split('/').skip(1).fold(&mut self.data, |value, key| match key.parse::<usize>() {
            Ok(index) if value.as_array().is_some_and(|items| index < items.len()) => &mut value[index],
            _ => {
                if !value.is_object() {
                    *value = json!({});
                }
                &mut value[key.replace("~1", "/").replace("~0", "~")]
            }
        })
    }

    /// Appends to the list at a JSON pointer, and returns the new entry's pointer. `references` are relative to that.
    pub fn push_entry(&mut self, list: &str, entry: Json, references: &[(&str, AvatarReference)]) -> String {
        let items = self.make(list);
        let mut all = if let Json::Array(all) = items.take() { all } else { Vec::new() };
        let pointer = format!("{list}/{}", all.len());
        all.push(entry);
        *items = all.into();
        for &(below, reference) in references {
            *self.make(&format!("{pointer}/{below}")) = 0.into();
            self.references.push((format!("{pointer}/{below}"), reference));
        }
        pointer
    }

    /// Gives a copy of a mesh node the expressions and the first-person annotation of the original.
    pub fn bind_copy_of_mesh(&mut self, original: NodeId, copy: NodeId) {
        for (pointer, reference) in self.references.clone() {
            let new = match reference {
                AvatarReference::Node(node) if node == original => AvatarReference::Node(copy),
                AvatarReference::MeshOf(node) if node == original => AvatarReference::MeshOf(copy),
                _ => continue,
            };
            if let Some((entry, key)) = mesh_entry(&pointer).zip(pointer.rsplit('/').next()) {
                let fields = self.data.pointer(entry).cloned().unwrap_or_default();
                self.push_entry(parent_of(entry), fields, &[(key, new)]);
            }
        }
    }

    /// Removes the binds and the annotation of a node's mesh.
    pub(super) fn forget_mesh(&mut self, id: NodeId) {
        let own = [AvatarReference::Node(id), AvatarReference::MeshOf(id)];
        self.remove_where(|pointer, reference| mesh_entry(pointer).filter(|_| own.contains(&reference)));
    }

    /// Removes the constraints that lose their node or their source.
    pub(super) fn forget_constraints(&mut self, is_gone: &dyn Fn(NodeId) -> bool) {
        self.remove_where(|pointer, reference| {
            let (index, _) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            let entry = &pointer[.."/nodes/".len() + index.len()];
            matches!(reference, AvatarReference::Node(node) if is_gone(node)).then_some(entry)
        });
    }

    /// `entry_of` gives the pointer of the entry that a reference is in, if that is to go.
    fn remove_where(&mut self, entry_of: impl Fn(&str, AvatarReference) -> Option<&str>) {
        while let Some(entry) =
            self.references.iter().find_map(|(pointer, to)| entry_of(pointer, *to).map(str::to_owned))
        {
            self.remove_bind(&entry);
        }
    }

    /// A custom expression goes with its last bind.
    fn remove_bind(&mut self, entry: &str) {
        self.remove_entry(entry);
        let (list, expression) = (parent_of(entry), parent_of(parent_of(entry)));
        let Some(fields) = self.data.pointer(expression) else { return };
        let is_custom = parent_of(expression).ends_with("/custom") || fields["presetName"] == "unknown";
        if is_custom && BINDS.iter().all(|key| fields[key].as_array().is_none_or(Vec::is_empty)) {
            self.remove_entry(expression);
        } else if list.starts_with("/extensions/VRMC_vrm/") && self.data.pointer(list) == Some(&json!([])) {
            // VRM 1.0 has no empty lists.
            self.remove_entry(list);
        }
    }

    fn remove_entry(&mut self, entry: &str) {
        let ((holder, key), inside) = (entry.rsplit_once('/').unwrap_or_default(), format!("{entry}/"));
        self.references.retain(|(pointer, _)| !pointer.starts_with(&inside));
        match (self.data.pointer_mut(holder), key.parse::<usize>()) {
            (Some(Json::Object(fields)), _) => _ = fields.remove(&key.replace("~1", "/").replace("~0", "~")),
            (Some(Json::Array(items)), Ok(removed)) if removed < items.len() => {
                items.remove(removed);
                for (pointer, _) in &mut self.references {
                    let below = pointer.strip_prefix(holder).and_then(|it| it.strip_prefix('/')?.split_once('/'));
                    let later = below.and_then(|(index, rest)| Some((index.parse::<usize>().ok()?, rest)));
                    if let Some((index, rest)) = later.filter(|&(index, _)| index > removed) {
                        *pointer = format!("{holder}/{}/{rest}", index - 1);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Scene {
    /// Removes the expressions' binds of the materials that no mesh has, which would otherwise keep those in the file.
    #[doc(hidden)]
    pub fn unbind_unused_materials(&mut self) {
        let Some(avatar) = &mut self.avatar else { return };
        let mut is_used = vec![false; self.materials.len()];
        for primitive in self.nodes.iter().filter_map(|node| node.mesh).flat_map(|it| &self.meshes[it].primitives) {
            let materials = primitive.material.iter().chain(primitive.variants.iter().map(|(_, it)| it));
            materials.for_each(|&material| is_used[material] = true);
        }
        avatar.remove_where(|pointer, reference| {
            matches!(reference, AvatarReference::Material(it) if !is_used[it]).then(|| parent_of(pointer))
        });
        // VRM 0.x gives materials by name.
        let is_shown = |name: &Json| self.materials.iter().zip(&is_used).any(|(it, &used)| used && *name == *it.name);
        let groups = avatar.data.pointer(Avatar::BLEND_SHAPE_GROUPS).and_then(Json::as_array).cloned();
        for (group, fields) in groups.unwrap_or_default().iter().enumerate().rev() {
            let values = fields["materialValues"].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate();
            for (entry, _) in values.rev().filter(|(_, value)| !is_shown(&value["materialName"])) {
                avatar.remove_bind(&format!("{}/{group}/materialValues/{entry}", Avatar::BLEND_SHAPE_GROUPS));
            }
        }
    }
}

fn parent_of(pointer: &str) -> &str {
    pointer.rsplit_once('/').unwrap_or_default().0
}

/// The morph target's bind or the annotation that a reference is in.
fn mesh_entry(pointer: &str) -> Option<&str> {
    let entry = parent_of(pointer);
    ["/morphTargetBinds", "/binds", "/meshAnnotations"]
        .iter()
        .any(|list| parent_of(entry).ends_with(list))
        .then_some(entry)
}
