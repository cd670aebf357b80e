//! The nodes of a scene that can be joints, as a tree of their own.

use glam::{DAffine3, DVec3};
use sinew_core::model::{NodeId, NodeKind, Pose, Scene};

use super::name::{self, BoneName};
use super::reference::reference_pose;

/// In metres. It is added to each bone, so that coincident joints keep their order along a chain.
const BONE_LENGTH_EPSILON: f64 = 1e-9;

/// Every list is indexed by the scene's node numbers.
pub struct Skeleton<'a> {
    pub scene: &'a Scene,
    /// Parents first: the bones, the groups above them and the sockets and markers below them.
    pub joints: Vec<NodeId>,
    /// The nearest ancestor that is a joint.
    pub parent: Vec<Option<NodeId>>,
    pub children: Vec<Vec<NodeId>>,
    pub names: Vec<BoneName>,
    /// The most neutral pose that the file has.
    pub reference: Pose,
    pub reference_to_world: Vec<DAffine3>,
    /// How many vertices each joint has some weight on.
    pub(crate) vertex_counts: Vec<usize>,
    is_bone: Vec<bool>,
    is_in_armature: Vec<bool>,
}

impl<'a> Skeleton<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        let mut is_bone = scene.bone_mask();
        if !is_bone.contains(&true) {
            // A file of clips alone, or a character made of rigid pieces.
            is_bone = scene.nodes.iter().map(|node| node.camera.is_none() && node.light.is_none()).collect();
        }
        let mut is_joint = is_bone.clone();
        for (id, node) in scene.nodes.iter().enumerate() {
            is_bone[id] |= node.role.is_some();
            is_joint[id] |= is_bone[id] || node.mesh.is_none() && node.parent.is_some_and(|parent| is_joint[parent]);
        }
        scene.mark_ancestors(&mut is_joint);
        Self::with_joints(scene, &is_joint, is_bone)
    }

    pub(super) fn of_all_nodes(scene: &'a Scene) -> Self {
        Self::with_joints(scene, &vec![true; scene.nodes.len()], scene.bone_mask())
    }

    fn with_joints(scene: &'a Scene, is_joint: &[bool], is_bone: Vec<bool>) -> Self {
        let count = scene.nodes.len();
        let is_kept = |id: NodeId| is_joint[id] && scene.nodes[id].kind != NodeKind::Helper;
        let (mut parent, mut children) = (vec![None; count], vec![Vec::new(); count]);
        let mut is_in_armature = is_bone.clone();
        for (id, node) in scene.nodes.iter().enumerate() {
            let Some(above) = node.parent else { continue };
            parent[id] = if is_kept(above) { Some(above) } else { parent[above] };
            is_in_armature[id] |= is_in_armature[above];
            if let Some(parent) = parent[id].filter(|_| is_kept(id)) {
                children[parent].push(id);
            }
        }
        let joints: Vec<_> = (0..count).filter(|&id| is_kept(id)).collect();
        let names = name::parse_all(&scene.nodes, &is_bone);
        let reference = reference_pose(scene);
        let reference_to_world = scene.node_to_world(&reference);
        let vertex_counts = scene.weighted_vertex_counts();
        Self {
            scene,
            joints,
            parent,
            children,
            names,
            reference,
            reference_to_world,
            vertex_counts,
            is_bone,
            is_in_armature,
        }
    }

    /// Takes another pose as the reference.
    pub(super) fn set_reference_pose(&mut self, pose: Pose) {
        (self.reference_to_world, self.reference) = (self.scene.node_to_world(&pose), pose);
    }

    /// The joints that a user may mean by a name or by `node 12`. Bones go before other nodes.
    pub(super) fn find_by_label(&self, label: &str) -> Vec<NodeId> {
        let number = label.strip_prefix("node ").and_then(|number| number.parse().ok());
        let tests: [&dyn Fn(NodeId) -> bool; 4] = [
            &|joint| self.name(joint) == label && self.is_bone(joint),
            &|joint| self.name(joint) == label,
            &|joint| Some(joint) == number,
            &|joint| name::without_namespace(self.name(joint)) == name::without_namespace(label),
        ];
        let mut found = tests.into_iter().map(|test| Vec::from_iter(self.joints.iter().copied().filter(|&j| test(j))));
        found.find(|joints| !joints.is_empty()).unwrap_or_default()
    }

    /// The joints that the file marks as bones, or all of them if it marks none.
    pub fn bones(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self.joints.iter().copied().filter(|&joint| self.is_bone[joint])
    }

    pub fn is_bone(&self, joint: NodeId) -> bool {
        self.is_bone[joint]
    }

    pub fn is_weighted(&self, joint: NodeId) -> bool {
        self.vertex_counts[joint] > 0
    }

    /// Whether a joint is only a group around the bones, such as Blender's `Armature`.
    pub fn is_container(&self, joint: NodeId) -> bool {
        !self.is_in_armature[joint] && self.names[joint].part.is_none()
    }

    pub fn name(&self, joint: NodeId) -> &'a str {
        &self.scene.nodes[joint].name
    }

    /// For people: the name, or the number of a node that has none.
    pub fn label(&self, joint: NodeId) -> String {
        if self.name(joint).is_empty() { format!("node {joint}") } else { self.name(joint).to_owned() }
    }

    /// In the reference pose.
    pub fn position(&self, joint: NodeId) -> DVec3 {
        self.reference_to_world[joint].translation
    }

    pub fn distance(&self, a: NodeId, b: NodeId) -> f64 {
        self.position(a).distance(self.position(b))
    }

    pub fn midpoint(&self, [a, b]: [NodeId; 2]) -> DVec3 {
        self.position(a).midpoint(self.position(b))
    }

    pub fn ancestors(&self, joint: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.parent[joint], |&ancestor| self.parent[ancestor])
    }

    /// Whether `ancestor` is a proper ancestor of `joint`.
    pub fn is_ancestor(&self, ancestor: NodeId, joint: NodeId) -> bool {
        self.ancestors(joint).find(|&above| above <= ancestor) == Some(ancestor)
    }

    /// The lowest common ancestor, which may be one of the two.
    pub(crate) fn common_ancestor(&self, mut a: NodeId, mut b: NodeId) -> Option<NodeId> {
        while a != b {
            (a, b) = (self.parent[a.max(b)]?, a.min(b));
        }
        Some(a)
    }

    /// The joints strictly between an ancestor and its descendant, from the top.
    pub fn between(&self, ancestor: NodeId, joint: NodeId) -> Vec<NodeId> {
        let mut path: Vec<_> = self.ancestors(joint).take_while(|&above| above > ancestor).collect();
        path.reverse();
        path
    }

    /// The joints from `first` down to `last`, inclusive. `None` unless `last` is `first` or its descendant.
    pub(super) fn path(&self, first: NodeId, last: NodeId) -> Option<Vec<NodeId>> {
        if first == last {
            return Some(vec![first]);
        }
        self.is_ancestor(first, last).then(|| [vec![first], self.between(first, last), vec![last]].concat())
    }

    /// A joint and everything below it, parents first.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let mut joints = vec![top];
        let mut next = 0;
        while let Some(&joint) = joints.get(next) {
            joints.extend(&self.children[joint]);
            next += 1;
        }
        joints
    }

    /// The normalised arc length at each joint of a chain, from 0 to 1.
    pub fn fractions(&self, chain: &[NodeId]) -> Vec<f64> {
        let mut along = vec![0.0; chain.len()];
        for index in 1..chain.len() {
            along[index] = along[index - 1] + self.distance(chain[index - 1], chain[index]) + BONE_LENGTH_EPSILON;
        }
        let length = along.last().map_or(1.0, |length| length.max(BONE_LENGTH_EPSILON));
        along.iter().map(|distance| distance / length).collect()
    }
}
