//! The nodes of a scene that can be joints, as a tree of their own.
//!
//! The tree starts as the file's. [`anatomy`](super::anatomy) then moves joints to where they belong in the body, so a
//! parent here may come later in the scene than its child.

mod character;
mod hierarchy;

use glam::{DAffine3, DVec3};
pub use hierarchy::parents_first;
use sinew_core::model::{NodeId, NodeKind, Pose, Scene};

use super::anatomy::armatures::OtherArmatures;
use super::name::{self, BoneName};
use super::patch::{self, Patch};
use super::reference::reference_pose;
use super::vocabulary::BodyPart;

/// In metres. It is added to each bone, so that coincident joints keep their order along a chain.
const BONE_LENGTH_EPSILON: f64 = 1e-9;

/// In rig sizes. Joints that are closer than this, a few millimetres on a person, are meant to be in one place.
const COINCIDENT_DISTANCE: f64 = 3e-3;

/// Every list is indexed by the scene's node numbers, which any stand-ins follow.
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
    /// The surface that each joint moves, in the reference pose. Only [`Self::of_character`] measures it.
    pub patches: Vec<Option<Patch>>,
    /// The longest side of the box around the body's joints and skin, and the height of that box's bottom.
    pub size: f64,
    pub floor: f64,
    pub others: OtherArmatures,
    /// The axis along which the file's own reference pose lies, if it had to be stood up.
    pub stood_up_from: Option<DVec3>,
    /// The joints that have a bind pose, and hang on none that has.
    pub(in crate::matching) bound_tops: Vec<NodeId>,
    /// [`Self::parent`] as the file has it.
    file_parent: Vec<Option<NodeId>>,
    depth: Vec<usize>,
    is_bone: Vec<bool>,
    is_in_armature: Vec<bool>,
    is_body: Vec<bool>,
    moves_skin: Vec<bool>,
    has_skin: bool,
    are_sides_swapped: bool,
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

    pub(in crate::matching) fn of_all_nodes(scene: &'a Scene) -> Self {
        Self::with_joints(scene, &vec![true; scene.nodes.len()], scene.bone_mask())
    }

    fn with_joints(scene: &'a Scene, is_joint: &[bool], is_bone: Vec<bool>) -> Self {
        let count = scene.nodes.len();
        let is_kept = |id: NodeId| is_joint[id] && scene.nodes[id].kind != NodeKind::Helper;
        let mut parent = vec![None; count];
        let mut is_in_armature = is_bone.clone();
        for (id, node) in scene.nodes.iter().enumerate() {
            let Some(above) = node.parent else { continue };
            parent[id] = if is_kept(above) { Some(above) } else { parent[above] };
            is_in_armature[id] |= is_in_armature[above];
        }
        let joints: Vec<_> = (0..count).filter(|&id| is_kept(id)).collect();
        let names = name::parse_all(&scene.nodes, &is_bone);
        let vertex_counts = scene.weighted_vertex_counts();
        let (reference, bound_tops) = reference_pose(scene, &vertex_counts);
        let reference_to_world = scene.node_to_world(&reference);
        let mut skeleton = Self {
            scene,
            joints,
            parent: Vec::new(),
            children: Vec::new(),
            names,
            reference,
            reference_to_world,
            vertex_counts,
            patches: vec![None; count],
            size: 1.0,
            floor: 0.0,
            others: OtherArmatures::default(),
            stood_up_from: None,
            bound_tops,
            file_parent: parent,
            depth: Vec::new(),
            is_bone,
            is_in_armature,
            is_body: vec![false; count],
            moves_skin: Vec::new(),
            has_skin: false,
            are_sides_swapped: false,
        };
        skeleton.restore_parents();
        skeleton
    }

    pub(in crate::matching) fn swap_sides(&mut self) {
        self.names.iter_mut().for_each(BoneName::swap_side);
        self.are_sides_swapped ^= true;
    }

    /// Whether the bones that are named as left ones are taken as the right ones.
    pub fn are_sides_swapped(&self) -> bool {
        self.are_sides_swapped
    }

    /// Takes another pose as the reference.
    pub(in crate::matching) fn set_reference_pose(&mut self, pose: Pose) {
        (self.reference_to_world, self.reference) = (self.scene.node_to_world(&pose), pose);
        self.patches = patch::of_nodes(self.scene, &self.is_bone, &self.reference_to_world);
        self.measure();
    }

    /// The joints that a user may mean by a name or by `node 12`. Bones go before other nodes.
    pub(in crate::matching) fn find_by_label(&self, label: &str) -> Vec<NodeId> {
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

    /// Whether a joint has skin or a rigid mesh that it moves more than any other joint does.
    pub fn deforms(&self, joint: NodeId) -> bool {
        self.patches[joint].is_some()
    }

    /// Whether a joint or one below it deforms.
    pub fn moves_skin(&self, joint: NodeId) -> bool {
        self.moves_skin[joint]
    }

    pub fn has_skin(&self) -> bool {
        self.has_skin
    }

    /// Whether a bone deforms, or is named as a part of the body and has no deforming twin.
    pub(crate) fn is_body(&self, joint: NodeId) -> bool {
        self.is_body[joint]
    }

    pub fn coincide(&self, a: NodeId, b: NodeId) -> bool {
        self.distance(a, b) < COINCIDENT_DISTANCE * self.size
    }

    /// Where a bone's end marker is.
    pub(in crate::matching) fn marker(&self, bone: NodeId) -> Option<DVec3> {
        let is_marker =
            |&&child: &&NodeId| self.names[child].part == Some(BodyPart::Tip) && !self.coincide(child, bone);
        self.children[bone].iter().find(is_marker).map(|&marker| self.position(marker))
    }

    /// Where a bone ends, by its marker or else by its skin.
    pub(crate) fn far_end(&self, bone: NodeId) -> Option<DVec3> {
        self.marker(bone).or(self.patches[bone].map(|patch| patch.far_end(self.position(bone))))
    }

    /// Whether a joint is only a group around the bones, such as Blender's `Armature`.
    pub fn is_container(&self, joint: NodeId) -> bool {
        !self.is_in_armature[joint] && self.names[joint].part.is_none()
    }

    pub fn name(&self, joint: NodeId) -> &'a str {
        &self.scene.nodes[self.real(joint)].name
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
        self.depth[joint].checked_sub(self.depth[ancestor] + 1).and_then(|steps| self.ancestors(joint).nth(steps))
            == Some(ancestor)
    }

    /// The lowest common ancestor, which may be one of the two.
    pub(crate) fn common_ancestor(&self, mut a: NodeId, mut b: NodeId) -> Option<NodeId> {
        while a != b {
            (a, b) = if self.depth[a] > self.depth[b] { (self.parent[a]?, b) } else { (a, self.parent[b]?) };
        }
        Some(a)
    }

    /// The joints strictly between an ancestor and its descendant, from the top.
    pub fn between(&self, ancestor: NodeId, joint: NodeId) -> Vec<NodeId> {
        let mut path: Vec<_> =
            self.ancestors(joint).take_while(|&above| self.depth[above] > self.depth[ancestor]).collect();
        path.reverse();
        path
    }

    /// The joints from `first` down to `last`, inclusive. `None` unless `last` is `first` or its descendant.
    pub(in crate::matching) fn path(&self, first: NodeId, last: NodeId) -> Option<Vec<NodeId>> {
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
