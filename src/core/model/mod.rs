//! The neutral model that importers fill, passes change and exporters write.
//!
//! Lengths are metres, Y is up and the axes are right-handed, as in glTF. Parts refer to each other
//! by their index in the [`Scene`]'s lists.

mod avatar;
mod avatar_entries;
mod clip;
mod corrections;
mod edit;
mod labels;
mod material;
mod mesh;
mod morph_normals;
mod names;
mod node;
#[cfg(feature = "textures")]
#[doc(hidden)]
pub mod pixels;
mod pose;
mod references;
mod role;
mod root_scale;
mod setters;
mod source_space;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod springs;
mod tags;
mod validate;
mod vertices;

pub use avatar::{Avatar, AvatarReference, MorphBind};
pub use clip::{Clip, ClipLimits, Curve, Event, Interpolation, KeyPart, Property, Track};
pub use corrections::Correction;
#[doc(hidden)]
pub use edit::up_to_y;
pub use labels::name_or_number;
pub use material::{AlphaMode, Image, ImageFormat, Material, Sampler, Texture, UvTransform, Wrap};
pub use mesh::{Influence, Influences, Mesh, Morph, MorphClass, MorphDeltas, Primitive, Skin, Topology};
pub use names::fits_pattern;
pub use node::{Cover, Node, NodeKind};
pub use pose::Pose;
pub use role::{Finger, Role, Side};
pub use sinew_formats::Transform;
pub use source_space::SourceSpace;

/// An index into [`Scene::nodes`].
pub type NodeId = usize;

/// Data that sinew carries from input to output without interpreting it.
pub type Json = serde_json::Value;

/// Ends a `match` over one of the model's enums in another crate, where the compiler cannot point out a new variant.
/// Whoever adds a variant should look at each call.
#[doc(hidden)]
#[track_caller]
pub fn unhandled(variant: impl std::fmt::Debug) -> ! {
    unreachable!("{variant:?} has no arm in this match")
}

/// The contents of one file: a hierarchy, the meshes attached to it and the clips that animate it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The hierarchy, with every parent before its children.
    pub nodes: Vec<Node>,
    /// Geometry, which several nodes may share.
    pub meshes: Vec<Mesh>,
    /// The joint lists that meshes are weighted to.
    pub skins: Vec<Skin>,
    /// What primitives are shaded with.
    pub materials: Vec<Material>,
    /// The encoded images that materials use.
    pub images: Vec<Image>,
    /// The animations.
    pub clips: Vec<Clip>,
    /// The direction that the character faces, if the file's format defines it.
    pub declared_forward: Option<glam::Vec3>,
    /// What a VRM file has besides its glTF.
    pub avatar: Option<Avatar>,
    /// The spring bones and their colliders.
    #[doc(hidden)]
    pub springs: springs::Springs,
    /// The copyright notice of the source file.
    pub copyright: Option<String>,
    /// The names of the material variants, in order. Primitives say which material each variant gives them.
    pub variants: Vec<String>,
    /// glTF's `KHR_xmp_json_ld`: what the `document` has of it, and what its `asset` has.
    #[doc(hidden)]
    pub metadata: Option<Json>,
    /// The file's own user data.
    pub extras: Option<Json>,
    /// The files that it was read from: models, buffers and textures.
    pub sources: Vec<std::path::PathBuf>,
    /// The units and axes of the model that it was read from. A scene keeps its own when it takes in parts of others.
    pub source_space: SourceSpace,
    /// Which character to use, if there are several: names of armatures, of their top bones or of their meshes.
    pub armatures: Vec<String>,
}

impl Scene {
    /// The first node of that name.
    pub fn node_named(&self, name: &str) -> Option<NodeId> {
        self.nodes.iter().position(|node| node.name == name)
    }

    /// The children of every node.
    pub fn children(&self) -> Vec<Vec<NodeId>> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                children[parent].push(id);
            }
        }
        children
    }

    /// A node's parent, that one's parent, and so on to the top.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.nodes[node].parent, |&ancestor| self.nodes[ancestor].parent)
    }

    /// A node, and then its [`ancestors`](Self::ancestors).
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::once(node).chain(self.ancestors(node))
    }

    /// Every node that has a mesh, with that mesh and the skin that deforms it.
    pub fn mesh_instances(&self) -> impl Iterator<Item = (NodeId, &Mesh, Option<&Skin>)> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(id, node)| Some((id, &self.meshes[node.mesh?], node.skin.map(|skin| &self.skins[skin]))))
    }

    /// Whether a viewer close by leaves a node out: it is hidden, or part of a lower level of detail.
    #[doc(hidden)]
    pub fn is_unseen(&self, node: NodeId) -> bool {
        self.lineage(node).any(|it| self.nodes[it].is_hidden || self.nodes[it].detail_level > Some(0))
    }

    /// For every node, whether it is a bone or a joint of some skin.
    pub fn bone_mask(&self) -> Vec<bool> {
        let mut is_bone: Vec<_> = self.nodes.iter().map(|node| node.kind == NodeKind::Bone).collect();
        for &joint in self.skins.iter().flat_map(|skin| &skin.joints) {
            // A mesh's own node stands in as the joint of its unweighted vertices.
            is_bone[joint] |= self.nodes[joint].kind == NodeKind::Plain && self.nodes[joint].mesh.is_none();
        }
        is_bone
    }

    /// For every node, how many skinned vertices have some weight on it.
    pub fn weighted_vertex_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.nodes.len()];
        for (_, mesh, skin) in self.mesh_instances() {
            let Some(skin) = skin else { continue };
            let influences = mesh.primitives.iter().flat_map(|primitive| &primitive.influences.entries);
            for influence in influences.filter(|influence| influence.weight > 0.0) {
                counts[skin.joints[influence.joint as usize]] += 1;
            }
        }
        counts
    }

    /// For every node, whether moving it moves some vertex.
    #[doc(hidden)]
    pub fn nodes_that_move_vertices(&self) -> Vec<bool> {
        let counts = self.nodes.iter().zip(self.weighted_vertex_counts());
        let mut moves: Vec<_> = counts.map(|(node, count)| count > 0 || node.shows_rigid_mesh()).collect();
        self.mark_ancestors(&mut moves);
        moves
    }

    /// For every node, the area of the skinned triangles that it moves, each by the weights of its first corner.
    #[doc(hidden)]
    pub fn weighted_areas(&self) -> Vec<f64> {
        let mut areas = vec![0.0; self.nodes.len()];
        for (_, mesh, skin) in self.mesh_instances() {
            let Some(skin) = skin else { continue };
            for primitive in &mesh.primitives {
                for corners in primitive.triangles() {
                    let [a, b, c] = corners.map(|corner| primitive.positions[corner as usize]);
                    let area = (b - a).cross(c - a).length() / 2.0;
                    for influence in primitive.influences.of(corners[0] as usize) {
                        areas[skin.joints[influence.joint as usize]] += f64::from(area * influence.weight);
                    }
                }
            }
        }
        areas
    }

    /// Whether some clip changes a node's own transform.
    #[doc(hidden)]
    pub fn is_moved_by_clips(&self, node: NodeId) -> bool {
        self.clips
            .iter()
            .flat_map(|clip| &clip.tracks)
            .any(|track| track.node == node && track.property != Property::MorphWeights)
    }

    /// Marks the ancestors of every marked node too.
    #[doc(hidden)]
    pub fn mark_ancestors(&self, marked: &mut [bool]) {
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if let (true, Some(parent)) = (marked[id], node.parent) {
                marked[parent] = true;
            }
        }
    }
}
