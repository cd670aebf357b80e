//! VRM data, which is carried as JSON.

use super::{Json, NodeId};

/// A VRM file's own data: licence, humanoid table, expressions, spring bones and constraints.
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

    /// The nodes whose whole subtrees swing, as VRM 0.x gives its springs.
    #[doc(hidden)]
    pub fn spring_roots(&self) -> impl Iterator<Item = NodeId> {
        self.references.iter().filter_map(|(pointer, reference)| match reference {
            AvatarReference::Node(node) if pointer.contains("/boneGroups/") && pointer.contains("/bones/") => {
                Some(*node)
            }
            _ => None,
        })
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
