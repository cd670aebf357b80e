//! Changes to a skeleton's tree: joints that move to other parents, and joints that stand in for missing ones.

use glam::{DAffine3, DVec3};
use sinew_core::model::NodeId;

use super::Skeleton;
use crate::matching::name::BoneName;

impl Skeleton<'_> {
    /// Goes back to the file's hierarchy, and to the sides that its names give.
    pub(in crate::matching) fn restore_parents(&mut self) {
        self.set_parents(self.file_parent.clone());
        if self.are_sides_swapped {
            self.swap_sides();
        }
    }

    /// The links must make no cycle.
    pub(in crate::matching) fn set_parents(&mut self, parents: Vec<Option<NodeId>>) {
        let count = parents.len();
        let mut is_joint = vec![false; count];
        self.joints.drain(..).for_each(|joint| is_joint[joint] = true);
        (self.children, self.depth, self.moves_skin) = (vec![Vec::new(); count], vec![0; count], vec![false; count]);
        for node in parents_first(&parents) {
            self.depth[node] = parents[node].map_or(0, |parent| self.depth[parent] + 1);
            if is_joint[node] {
                self.joints.push(node);
                parents[node].into_iter().for_each(|parent| self.children[parent].push(node));
            }
        }
        for &joint in self.joints.iter().rev() {
            self.moves_skin[joint] = self.deforms(joint) || self.children[joint].iter().any(|&it| self.moves_skin[it]);
        }
        self.parent = parents;
    }

    /// Hangs a joint on another, unless that is below it.
    pub(in crate::matching) fn reattach(&mut self, joint: NodeId, parent: NodeId) {
        if joint != parent && self.parent[joint] != Some(parent) && !self.is_ancestor(joint, parent) {
            let mut parents = std::mem::take(&mut self.parent);
            parents[joint] = Some(parent);
            self.set_parents(parents);
        }
    }

    /// The node that each one moves with: its parent in the scene, or the joint that it belongs on.
    pub fn carriers(&self) -> Vec<Option<NodeId>> {
        let in_scene =
            |node: NodeId| self.scene.nodes.get(node).filter(|_| self.parent[node] == self.file_parent[node]);
        (0..self.parent.len()).map(|node| in_scene(node).map_or(self.parent[node], |node| node.parent)).collect()
    }

    /// Adds a joint that the scene does not have, which is rigidly attached to `parent`.
    pub(in crate::matching) fn add_stand_in(&mut self, parent: NodeId, position: DVec3) -> NodeId {
        let (joint, mut parents) = (self.parent.len(), std::mem::take(&mut self.parent));
        parents.push(Some(parent));
        self.joints.push(joint);
        self.file_parent.push(Some(parent));
        self.names.push(BoneName::default());
        self.reference_to_world.push(DAffine3 { translation: position, ..self.reference_to_world[parent] });
        self.vertex_counts.push(0);
        self.patches.push(None);
        [&mut self.is_bone, &mut self.is_body, &mut self.is_in_armature].into_iter().for_each(|it| it.push(false));
        self.set_parents(parents);
        joint
    }

    /// Call it only while no real joint hangs on one.
    pub(in crate::matching) fn remove_stand_ins(&mut self) {
        let count = self.scene.nodes.len();
        self.joints.retain(|&joint| joint < count);
        self.file_parent.truncate(count);
        self.names.truncate(count);
        self.reference_to_world.truncate(count);
        self.vertex_counts.truncate(count);
        self.patches.truncate(count);
        [&mut self.is_bone, &mut self.is_body, &mut self.is_in_armature].into_iter().for_each(|it| it.truncate(count));
        self.set_parents(self.parent[..count].to_vec());
    }

    pub fn is_stand_in(&self, joint: NodeId) -> bool {
        joint >= self.scene.nodes.len()
    }

    /// The joint itself, or for a stand-in the node that it is attached to.
    pub fn real(&self, joint: NodeId) -> NodeId {
        std::iter::successors(Some(joint), |&it| self.file_parent[it])
            .find(|&it| !self.is_stand_in(it))
            .unwrap_or(joint)
    }
}

/// Every node after its parent, and otherwise in order.
pub fn parents_first(parents: &[Option<NodeId>]) -> Vec<NodeId> {
    let (mut order, mut is_listed) = (Vec::with_capacity(parents.len()), vec![false; parents.len()]);
    for node in 0..parents.len() {
        let start = order.len();
        let lineage = std::iter::successors(Some(node), |&node| parents[node]);
        order.extend(lineage.take_while(|&node| !std::mem::replace(&mut is_listed[node], true)));
        order[start..].reverse();
    }
    order
}
