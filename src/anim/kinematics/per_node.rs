//! A value for each node of a rig, stored only for the nodes that move of their own.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use sinew_core::model::NodeId;

/// Where each node's value is. A rider, which is rigidly attached to a carrier, shares that one's.
#[derive(Debug)]
pub(crate) struct Slots {
    slots: Vec<u32>,
    /// Per slot, the node that it belongs to. Parents come first.
    pub(crate) carriers: Vec<NodeId>,
}

impl Slots {
    /// `order` has parents first. `rides_on` gives a rider's parent, and `None` for any other node.
    pub(crate) fn new(order: &[NodeId], rides_on: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let (mut slots, mut carriers) = (vec![0; order.len()], Vec::new());
        for &node in order {
            slots[node] = rides_on(node).map_or(carriers.len() as u32, |parent| slots[parent]);
            carriers.extend(rides_on(node).is_none().then_some(node));
        }
        Self { slots, carriers }
    }

    /// The node itself, unless it is a rider.
    #[inline]
    pub(crate) fn carrier(&self, node: NodeId) -> NodeId {
        self.carriers[self.slots[node] as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PerNode<T> {
    values: Vec<T>,
    /// `None` if every node has its own.
    slots: Option<Arc<Slots>>,
}

impl<T: Clone> PerNode<T> {
    pub(crate) fn filled(value: T, slots: &Arc<Slots>) -> Self {
        Self { values: vec![value; slots.carriers.len()], slots: Some(Arc::clone(slots)) }
    }

    /// Whether the node's value is its own, so that a change to a set of nodes counts once.
    #[inline]
    pub(crate) fn is_own(&self, node: NodeId) -> bool {
        self.slots.as_ref().is_none_or(|slots| slots.carrier(node) == node)
    }

    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T> From<Vec<T>> for PerNode<T> {
    fn from(values: Vec<T>) -> Self {
        Self { values, slots: None }
    }
}

impl<T> Index<NodeId> for PerNode<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: NodeId) -> &T {
        &self.values[self.slots.as_ref().map_or(node, |it| it.slots[node] as usize)]
    }
}

impl<T> IndexMut<NodeId> for PerNode<T> {
    #[inline]
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.values[self.slots.as_ref().map_or(node, |it| it.slots[node] as usize)]
    }
}
