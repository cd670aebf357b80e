//! VRM data, which is carried as JSON.

use super::{Json, NodeId};

/// A VRM file's own data: licence, humanoid table, expressions and constraints.
///
/// sinew does not interpret most of it, but keeps its references right while the scene changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Avatar {
    /// `extensions` holds the document's extensions, and `nodes` a list of `node` and `extensions` pairs.
    #[doc(hidden)]
    pub data: Json,
    /// The indices and lengths in `data`, by JSON pointer.
    #[doc(hidden)]
    pub references: Vec<(String, AvatarReference)>,
    /// What the lengths in `data` are to be multiplied by.
    #[doc(hidden)]
    pub length_factor: f64,
}

/// What a number in an avatar's data refers to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AvatarReference {
    Node(NodeId),
    /// This node's mesh.
    MeshOf(NodeId),
    Material(usize),
    Image(usize),
    /// A texture of this image.
    TextureOf(usize),
    Length,
}

/// One morph target that an expression drives.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub struct MorphBind {
    /// The JSON pointer of the expression's list of binds, and this one's place in it.
    pub expression: String,
    entry: usize,
    pub node: NodeId,
    pub target: usize,
    pub weight: f64,
}

impl Avatar {
    /// The name of the [`Material::extensions`](super::Material::extensions) entry for VRM 0.x shader properties.
    #[doc(hidden)]
    pub const MATERIAL_PROPERTIES: &str = "VRM";

    #[doc(hidden)]
    pub fn has_extension(&self, name: &str) -> bool {
        self.data["extensions"].get(name).is_some()
    }

    #[doc(hidden)]
    pub fn nodes_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        self.references.iter_mut().filter_map(|(_, reference)| match reference {
            AvatarReference::Node(node) | AvatarReference::MeshOf(node) => Some(node),
            _ => None,
        })
    }

    #[doc(hidden)]
    pub fn morph_binds(&self) -> Vec<MorphBind> {
        let bind = |(pointer, reference): &(String, AvatarReference)| {
            let (AvatarReference::Node(node) | AvatarReference::MeshOf(node)) = *reference else { return None };
            let (own, _) = pointer.rsplit_once('/')?;
            let (fields, (list, entry)) = (self.data.pointer(own)?, own.rsplit_once('/')?);
            let (target, weight) = (fields["index"].as_u64()? as usize, fields["weight"].as_f64().unwrap_or(0.0));
            Some(MorphBind { expression: list.to_owned(), entry: entry.parse().ok()?, node, target, weight })
        };
        self.references.iter().filter_map(bind).collect()
    }

    /// Follows every mesh into one node. Returns whether they differed in who sees them, which is then left to viewers.
    #[doc(hidden)]
    pub fn follow_merge(&mut self, merged: NodeId, new_target: impl Fn(&MorphBind) -> Option<usize>) -> bool {
        let (mut moved, mut driven) = (Vec::new(), Vec::new());
        for bind in self.morph_binds() {
            let (pointer, target) = (format!("{}/{}", bind.expression, bind.entry), new_target(&bind));
            let Some(fields) = self.data.pointer_mut(&pointer) else { continue };
            // Binds add up, so only the first of those whose targets were joined counts.
            let is_joined =
                driven.iter().any(|(list, new, node)| (list, *new) == (&bind.expression, target) && *node != bind.node);
            if is_joined || target.is_none() {
                fields["weight"] = 0.into();
            } else {
                driven.push((bind.expression, target, bind.node));
            }
            fields["index"] = target.unwrap_or(0).into();
            moved.push(pointer + "/");
        }
        let mut have_differed = false;
        for (extension, key, automatic) in [("VRM", "firstPersonFlag", "Auto"), ("VRMC_vrm", "type", "auto")] {
            let list = format!("/extensions/{extension}/firstPerson/meshAnnotations");
            let Some(Json::Array(all)) = self.data.pointer_mut(&list) else { continue };
            if all.iter().any(|it| it[key] != all[0][key]) && all[0].is_object() {
                (all[0][key], have_differed) = (automatic.into(), true);
            }
            all.truncate(1);
            moved.push(list + "/");
        }
        self.references.retain(|(pointer, _)| self.data.pointer(pointer).is_some());
        for (_, reference) in self.references.iter_mut().filter(|(it, _)| moved.iter().any(|own| it.starts_with(own))) {
            if let AvatarReference::Node(node) | AvatarReference::MeshOf(node) = reference {
                *node = merged;
            }
        }
        have_differed
    }

    pub(super) fn materials_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.references.iter_mut().filter_map(|(_, reference)| {
            if let AvatarReference::Material(material) = reference { Some(material) } else { None }
        })
    }

    pub(super) fn images_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.references.iter_mut().filter_map(|(_, reference)| match reference {
            AvatarReference::Image(image) | AvatarReference::TextureOf(image) => Some(image),
            _ => None,
        })
    }
}
