//! Where data that a scene carries without interpreting it refers to the scene's meshes and materials.
//!
//! A pass asks here before it replaces materials or renumbers morph targets.

use super::{AvatarReference, Json, Scene};

/// VRM 0.x's expressions, whose `materialValues` give materials by name.
const BLEND_SHAPE_GROUPS: &str = "/extensions/VRM/blendShapeMaster/blendShapeGroups";

impl Scene {
    /// Whether carried data refers to morph targets by index, so that a target may be emptied but not removed.
    #[doc(hidden)]
    pub fn has_fixed_morph_slots(&self) -> bool {
        self.avatar.is_some()
    }

    /// Whether an expression changes a material, so that it cannot be joined with another.
    #[doc(hidden)]
    pub fn is_driven_material(&self, material: usize) -> bool {
        !self.material_binds(material).is_empty()
    }

    /// The values that expressions blend a material's properties to, each with the property's name.
    #[doc(hidden)]
    pub fn edit_expression_colors(&mut self, material: usize, edit: &dyn Fn(&str, &mut Json)) {
        for pointer in self.material_binds(material) {
            let Some(bind) = self.avatar.as_mut().and_then(|avatar| avatar.data.pointer_mut(&pointer)) else {
                continue;
            };
            let property = bind["type"].as_str().or(bind["propertyName"].as_str()).unwrap_or_default().to_owned();
            bind.get_mut("targetValue").into_iter().for_each(|target| edit(&property, target));
        }
    }

    /// Makes the expressions that change one material change a copy of it, too if a mesh still has the original.
    #[doc(hidden)]
    pub fn drive_copy_of_material(&mut self, original: usize, copy: usize) {
        let mut primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let is_used = primitives.any(|primitive| primitive.material == Some(original));
        let Some(avatar) = &mut self.avatar else { return };
        let mut added = Vec::new();
        for (pointer, reference) in
            avatar.references.iter_mut().filter(|it| it.1 == AvatarReference::Material(original))
        {
            let Some((bind, _)) = pointer.rsplit_once('/') else { continue };
            let (list, fields) = (bind.rsplit_once('/').unwrap_or_default().0, avatar.data.pointer(bind).cloned());
            if !is_used {
                *reference = AvatarReference::Material(copy);
            } else if let Some(Json::Array(binds)) = avatar.data.pointer_mut(list) {
                added.push((format!("{list}/{}/material", binds.len()), AvatarReference::Material(copy)));
                binds.extend(fields);
            }
        }
        avatar.references.extend(added);
    }

    /// The JSON pointers of the expressions' entries that change a material.
    fn material_binds(&self, material: usize) -> Vec<String> {
        let Some(avatar) = &self.avatar else { return Vec::new() };
        let by_index = avatar.references.iter().filter(|(_, to)| *to == AvatarReference::Material(material));
        let mut binds: Vec<_> =
            by_index.filter_map(|(pointer, _)| Some(pointer.rsplit_once('/')?.0.to_owned())).collect();
        let groups = avatar.data.pointer(BLEND_SHAPE_GROUPS).and_then(Json::as_array);
        for (group, fields) in groups.into_iter().flatten().enumerate() {
            let values = fields["materialValues"].as_array().into_iter().flatten().enumerate();
            let own = values.filter(|(_, value)| value["materialName"] == self.materials[material].name.as_str());
            binds.extend(own.map(|(entry, _)| format!("{BLEND_SHAPE_GROUPS}/{group}/materialValues/{entry}")));
        }
        binds
    }
}
