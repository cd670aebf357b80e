use super::{Json, NodeId, Role, Transform};

/// One element of the hierarchy: a bone, a mesh instance, a group or a marker.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The name in the file, which may be empty or repeat.
    pub name: String,
    /// Always earlier in the list than this node.
    pub parent: Option<NodeId>,
    /// The file's default pose, which need not be the bind pose.
    pub rest: Transform,
    /// What the node is for.
    pub kind: NodeKind,
    /// The humanoid role that the file declares for it.
    pub role: Option<Role>,
    /// An index into [`Scene::meshes`](super::Scene::meshes).
    pub mesh: Option<usize>,
    /// An index into [`Scene::skins`](super::Scene::skins). A skinned mesh ignores its node's transform.
    pub skin: Option<usize>,
    /// Overrides the mesh's own morph weights, unless it is empty.
    pub morph_weights: Vec<f32>,
    /// The triangles of other nodes that need not be drawn while this one is.
    pub covers: Vec<Cover>,
    /// The swappable part that its mesh belongs to, if [corrections](super::Correction) name that.
    #[doc(hidden)]
    pub part: Option<String>,
    /// Whether viewers are to hide it and all below it.
    pub is_hidden: bool,
    /// If it is one of several siblings that are the same thing in different detail, its rank: 0 is the finest.
    pub detail_level: Option<u32>,
    /// A camera, as a glTF camera object: it looks down the node's −Z.
    pub camera: Option<Json>,
    /// A light, as a `KHR_lights_punctual` light object: it shines down the node's −Z.
    pub light: Option<Json>,
    /// User data: glTF `extras` or FBX user properties.
    pub extras: Option<Json>,
}

impl Node {
    /// A plain node with nothing on it.
    pub fn new(name: impl Into<String>, parent: Option<NodeId>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest, ..Self::default() }
    }

    /// Whether it has a mesh that moves with it, rather than with a skin.
    #[doc(hidden)]
    pub fn shows_rigid_mesh(&self) -> bool {
        self.mesh.is_some() && self.skin.is_none()
    }
}

/// Some triangles that a garment hides.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// The node whose mesh has them.
    pub node: NodeId,
    /// In increasing order, counted through that mesh's primitives one after another.
    pub triangles: Vec<u32>,
}

/// What a node is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// A group, a marker, or the holder of a mesh, camera or light.
    #[default]
    Plain,
    /// A glTF skin's joint, an FBX limb node or a BVH joint.
    Bone,
    /// Added by sinew to express something that a plain hierarchy cannot. Bone matching skips it.
    Helper,
}
