//! Pairs joints by the topology of the hierarchy.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use glam::{DQuat, DVec3};
use rustc_hash::FxBuildHasher;
use sinew_core::geometry::fit::fit_rotation;
use sinew_core::model::NodeId;

use super::by_name::only;
use super::map::{MapBuilder, MatchRule};
use super::skeleton::Skeleton;
use super::vocabulary::BodyPart;

/// Smaller trees are equal by chance too often.
const MIN_BONES: usize = 10;
/// Telling siblings apart takes cubic time.
const MAX_SIBLINGS: usize = 64;
/// In squared tree lengths. A swap must gain more than rounding error, or symmetric siblings would swap at random.
const MIN_SWAP_GAIN: f64 = 1e-12;

/// A rig's bones as a bare tree, with positions in units of its summed bone length.
struct BoneTree {
    root: NodeId,
    children: Vec<Vec<NodeId>>,
    /// A hash that is equal for isomorphic subtrees.
    topology: Vec<u64>,
    position: Vec<DVec3>,
    /// The mean position of each subtree.
    centroid: Vec<DVec3>,
    /// The summed length of each subtree, with the bone that leads to it.
    length: Vec<f64>,
}

impl BoneTree {
    fn of(skeleton: &Skeleton) -> Option<Self> {
        let root = skeleton.bones().map(Some).reduce(|a, b| skeleton.common_ancestor(a?, b?))??;
        let count = skeleton.children.len();
        let (mut children, mut topology) = (vec![Vec::<NodeId>::new(); count], vec![0; count]);
        let (mut sum, mut size, mut length) = (vec![DVec3::ZERO; count], vec![0; count], vec![0.0; count]);
        for joint in skeleton.subtree(root).into_iter().rev() {
            children[joint] = skeleton.children[joint].iter().copied().filter(|&child| size[child] > 0).collect();
            if !skeleton.is_bone(joint) && children[joint].is_empty() {
                continue;
            }
            let mut topologies: Vec<u64> = children[joint].iter().map(|&child| topology[child]).collect();
            topologies.sort_unstable();
            (topology[joint], sum[joint], size[joint]) =
                (FxBuildHasher.hash_one((1, topologies)), skeleton.position(joint), 1);
            for &child in &children[joint] {
                length[child] += skeleton.distance(joint, child);
                (sum[joint], size[joint]) = (sum[joint] + sum[child], size[joint] + size[child]);
                length[joint] += length[child];
            }
        }
        let (unit, origin) = (length[root], sum[root] / size[root] as f64);
        let branches = children.iter().any(|children| children.len() > 1);
        let is_narrow = children.iter().all(|children| children.len() <= MAX_SIBLINGS);
        (size[root] >= MIN_BONES && branches && is_narrow && unit > 0.0).then(|| Self {
            root,
            children,
            topology,
            position: (0..count).map(|joint| (skeleton.position(joint) - origin) / unit).collect(),
            centroid: (0..count).map(|joint| (sum[joint] / size[joint].max(1) as f64 - origin) / unit).collect(),
            length: length.iter().map(|length| length / unit).collect(),
        })
    }

    /// The children of some joints, grouped by topology.
    fn sibling_groups(&self, parents: &[NodeId]) -> impl Iterator<Item = Vec<NodeId>> + use<> {
        let mut by_topology = BTreeMap::<_, Vec<_>>::new();
        for &child in parents.iter().flat_map(|&parent| &self.children[parent]) {
            by_topology.entry(self.topology[child]).or_default().push(child);
        }
        by_topology.into_values()
    }

    /// The mean position of each set of joints that the tree alone cannot tell apart.
    fn landmarks(&self) -> Vec<DVec3> {
        let (mut landmarks, mut pending) = (Vec::new(), vec![vec![self.root]]);
        while let Some(alike) = pending.pop() {
            landmarks.push(alike.iter().map(|&joint| self.position[joint]).sum::<DVec3>() / alike.len() as f64);
            pending.extend(self.sibling_groups(&alike));
        }
        landmarks
    }
}

/// Pairs all bones of two rigs that branch in exactly the same way. Positions settle which sibling is which.
pub(super) fn pair_equal_trees(builder: &mut MapBuilder) {
    let (Some(a), Some(b)) = (BoneTree::of(builder.from), BoneTree::of(builder.to)) else { return };
    if a.topology[a.root] != b.topology[b.root] {
        return;
    }
    // The landmarks lie in the plane of symmetry, which is enough to fix a rotation that mirrors nothing.
    let a_to_b = fit_rotation(a.landmarks().into_iter().zip(b.landmarks()));
    let mut pending = vec![(a.root, b.root)];
    while let Some((joint, other)) = pending.pop() {
        builder.add(joint, other, MatchRule::Hierarchy, "the same position in an equal tree");
        for (siblings, others) in a.sibling_groups(&[joint]).zip(b.sibling_groups(&[other])) {
            let cost = |x: NodeId, y: NodeId| pairing_cost(&a, [joint, x], &b, [other, y], a_to_b);
            pending.extend(cheapest_pairs(siblings, others, cost));
        }
    }
}

fn pairing_cost(
    a: &BoneTree,
    [a_parent, x]: [NodeId; 2],
    b: &BoneTree,
    [b_parent, y]: [NodeId; 2],
    a_to_b: DQuat,
) -> f64 {
    let offset = a_to_b * (a.centroid[x] - a.position[a_parent]) - (b.centroid[y] - b.position[b_parent]);
    offset.length_squared() + (a.length[x] - b.length[y]).powi(2)
}

/// Swaps partners for as long as that lowers the total cost.
fn cheapest_pairs(a: Vec<NodeId>, b: Vec<NodeId>, cost: impl Fn(NodeId, NodeId) -> f64) -> Vec<(NodeId, NodeId)> {
    let mut pairs: Vec<_> = a.into_iter().zip(b).collect();
    let count = pairs.len();
    for (i, j) in (0..count).flat_map(|_| 0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let ((w, x), (y, z)) = (pairs[i], pairs[j]);
        if cost(w, z) + cost(y, x) < cost(w, x) + cost(y, z) - MIN_SWAP_GAIN {
            (pairs[i].1, pairs[j].1) = (z, x);
        }
    }
    pairs
}

/// Pairs the remaining bones between two matched ones, and a matched bone's only end marker or twist bone.
pub(super) fn pair_leftovers(builder: &mut MapBuilder) {
    let (from, to) = (builder.from, builder.to);
    for &joint in &from.joints {
        let Some(other) = builder.target_of(joint) else { continue };
        if let Some((ancestor, other_ancestor)) =
            builder.matched_ancestor(joint).filter(|&(_, a)| to.is_ancestor(a, other))
        {
            let (own, others) = (from.between(ancestor, joint), to.between(other_ancestor, other));
            if own.len() == others.len() && !others.iter().any(|&joint| builder.is_taken(joint)) {
                let reason = format!("the same position between `{}` and `{}`", from.name(ancestor), from.name(joint));
                own.into_iter().zip(others).for_each(|(a, b)| builder.add(a, b, MatchRule::Hierarchy, &reason));
            }
        }
        for (is_kind, kind) in [(is_tip as fn(&Skeleton, NodeId) -> bool, "end"), (is_twist, "twist bone")] {
            let own = from.children[joint].iter().filter(|&&c| builder.target_of(c).is_none() && is_kind(from, c));
            let others = to.children[other].iter().filter(|&&child| !builder.is_taken(child) && is_kind(to, child));
            if let (Some(&a), Some(&b)) = (only(own), only(others)) {
                builder.add(a, b, MatchRule::Hierarchy, format!("the {kind} of `{}`", from.name(joint)));
            }
        }
    }
}

/// An end marker by name, or a finger's fourth joint.
fn is_tip(skeleton: &Skeleton, joint: NodeId) -> bool {
    let part = skeleton.names[joint].part;
    let segments_above =
        skeleton.ancestors(joint).take_while(|&ancestor| skeleton.names[ancestor].part == part).count();
    part == Some(BodyPart::Tip) || matches!(part, Some(BodyPart::Finger(_))) && segments_above == 3
}

fn is_twist(skeleton: &Skeleton, joint: NodeId) -> bool {
    skeleton.names[joint].part == Some(BodyPart::Twist) && skeleton.children[joint].is_empty()
}
