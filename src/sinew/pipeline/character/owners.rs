//! Which wearable each node of a dressed body came with.

use sinew_core::model::{Json, NodeId, Scene};
use sinew_dress::wardrobe;

/// Per node, the index of its wearable. It is `None` for the body's own, and for nodes past the end of the list.
#[derive(Clone, Default)]
pub(in crate::pipeline) struct NodeOwners(Vec<Option<usize>>);

impl NodeOwners {
    pub(in crate::pipeline) fn of(&self, node: NodeId) -> Option<usize> {
        self.0.get(node).copied().flatten()
    }

    pub(super) fn assign(&mut self, nodes: &[NodeId], wearable: usize) {
        for &node in nodes {
            self.0.resize(self.0.len().max(node + 1), None);
            self.0[node] = Some(wearable);
        }
    }

    /// The mesh nodes whose owners `is_wanted` picks.
    pub(in crate::pipeline) fn mesh_nodes(
        &self,
        scene: &Scene,
        is_wanted: &dyn Fn(Option<usize>) -> bool,
    ) -> Vec<NodeId> {
        scene.mesh_instances().map(|(node, ..)| node).filter(|&node| is_wanted(self.of(node))).collect()
    }

    /// Removes the wearables that are not worn, and returns each old node's new number.
    pub(in crate::pipeline) fn take_off(
        &mut self,
        scene: &mut Scene,
        is_worn: &dyn Fn(usize) -> bool,
    ) -> Vec<Option<NodeId>> {
        let new_ids = wardrobe::take_off(scene, &self.0, is_worn);
        // The nodes that are left keep their order.
        self.0 = (0..new_ids.len()).filter(|&old| new_ids[old].is_some()).map(|old| self.of(old)).collect();
        new_ids
    }

    /// `old_ids` has the former number of each node, if it had one.
    pub(super) fn reordered(&self, old_ids: &[Option<NodeId>]) -> Self {
        Self(old_ids.iter().map(|old| self.of((*old)?)).collect())
    }
}

/// Follows nodes through passes that add, remove, reorder and rename them.
///
/// Names cannot do that, since they repeat and change. Passes carry a node's user data without reading it, so the
/// tracker holds that while they run, and leaves the node's number in its place.
#[must_use]
pub(super) struct NodeTracker {
    user_data: Vec<Option<Json>>,
}

impl NodeTracker {
    pub(super) fn start(scene: &mut Scene) -> Self {
        Self {
            user_data: scene.nodes.iter_mut().enumerate().map(|(id, node)| node.extras.replace(id.into())).collect(),
        }
    }

    /// Puts the user data back, and returns each node's number at the start; `None` for one that was added since.
    pub(super) fn finish(self, scene: &mut Scene) -> Vec<Option<NodeId>> {
        let old_ids = scene.nodes.iter_mut().map(|node| {
            let old = node.extras.as_ref()?.as_u64()? as NodeId;
            node.extras = self.user_data.get(old)?.clone();
            Some(old)
        });
        old_ids.collect()
    }
}
