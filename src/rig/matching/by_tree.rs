//! Pairs joints by their place in the hierarchy.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use glam::{DQuat, DVec3};
use rustc_hash::FxBuildHasher;
use sinew_core::geometry::fit::fit_rotation;
use sinew_core::model::NodeId;

use super::by_name::only;
use super::map::{MatchRule, Pairing};
use super::skeleton::Skeleton;
use super::vocabulary::Part;

/// Smaller trees are equal by chance too often.
const FEWEST_BONES: usize = 10;
/// Telling siblings apart takes cubic time.
const MOST_SIBLINGS: usize = 64;

/// A rig's bones as a bare tree, with positions in units of its summed bone length.
struct Tree {
    top: NodeId,
    children: Vec<Vec<NodeId>>,
    /// Equal for subtrees that branch alike.
    form: Vec<u64>,
    position: Vec<DVec3>,
    /// The mean position of each subtree.
    centre: Vec<DVec3>,
    /// The summed length of each subtree, with the bone that leads to it.
    length: Vec<f64>,
}

impl Tree {
    fn of(skeleton: &Skeleton) -> Option<Self> {
        let top = skeleton.bones().map(Some).reduce(|a, b| skeleton.fork(a?, b?))??;
        let count = skeleton.children.len();
        let (mut children, mut form) = (vec![Vec::<NodeId>::new(); count], vec![0; count]);
        let (mut sum, mut size, mut length) = (vec![DVec3::ZERO; count], vec![0; count], vec![0.0; count]);
        for joint in skeleton.subtree(top).into_iter().rev() {
            children[joint] = skeleton.children[joint].iter().copied().filter(|&child| size[child] > 0).collect();
            if !skeleton.is_bone(joint) && children[joint].is_empty() {
                continue;
            }
            let mut forms: Vec<u64> = children[joint].iter().map(|&child| form[child]).collect();
            forms.sort_unstable();
            (form[joint], sum[joint], size[joint]) = (FxBuildHasher.hash_one((1, forms)), skeleton.position(joint), 1);
            for &child in &children[joint] {
                length[child] += skeleton.distance(joint, child);
                (sum[joint], size[joint]) = (sum[joint] + sum[child], size[joint] + size[child]);
                length[joint] += length[child];
            }
        }
        let (unit, origin) = (length[top], sum[top] / size[top] as f64);
        let branches = children.iter().any(|children| children.len() > 1);
        let is_narrow = children.iter().all(|children| children.len() <= MOST_SIBLINGS);
        (size[top] >= FEWEST_BONES && branches && is_narrow && unit > 0.0).then(|| Self {
            top,
            children,
            form,
            position: (0..count).map(|joint| (skeleton.position(joint) - origin) / unit).collect(),
            centre: (0..count).map(|joint| (sum[joint] / size[joint].max(1) as f64 - origin) / unit).collect(),
            length: length.iter().map(|length| length / unit).collect(),
        })
    }

    /// The children of some joints, grouped by form.
    fn families(&self, parents: &[NodeId]) -> impl Iterator<Item = Vec<NodeId>> + use<> {
        let mut by_form = BTreeMap::<_, Vec<_>>::new();
        for &child in parents.iter().flat_map(|&parent| &self.children[parent]) {
            by_form.entry(self.form[child]).or_default().push(child);
        }
        by_form.into_values()
    }

    /// The mean position of each set of joints that the tree alone cannot tell apart.
    fn landmarks(&self) -> Vec<DVec3> {
        let (mut landmarks, mut open) = (Vec::new(), vec![vec![self.top]]);
        while let Some(alike) = open.pop() {
            landmarks.push(alike.iter().map(|&joint| self.position[joint]).sum::<DVec3>() / alike.len() as f64);
            open.extend(self.families(&alike));
        }
        landmarks
    }
}

/// Pairs all bones of two rigs that branch in exactly the same way. Positions settle which sibling is which.
pub(super) fn pair_equal_trees(pairing: &mut Pairing) {
    let (Some(a), Some(b)) = (Tree::of(pairing.from), Tree::of(pairing.to)) else { return };
    if a.form[a.top] != b.form[b.top] {
        return;
    }
    // The landmarks lie in the plane of symmetry, which is enough to fix a rotation that mirrors nothing.
    let a_to_b = fit_rotation(a.landmarks().into_iter().zip(b.landmarks()));
    let mut open = vec![(a.top, b.top)];
    while let Some((joint, other)) = open.pop() {
        pairing.add(joint, other, MatchRule::Hierarchy, "the same place in an equal tree");
        for (siblings, others) in a.families(&[joint]).zip(b.families(&[other])) {
            let cost = |x: NodeId, y: NodeId| misfit(&a, [joint, x], &b, [other, y], a_to_b);
            open.extend(cheapest_pairs(siblings, others, cost));
        }
    }
}

fn misfit(a: &Tree, [a_parent, x]: [NodeId; 2], b: &Tree, [b_parent, y]: [NodeId; 2], a_to_b: DQuat) -> f64 {
    let offset = a_to_b * (a.centre[x] - a.position[a_parent]) - (b.centre[y] - b.position[b_parent]);
    offset.length_squared() + (a.length[x] - b.length[y]).powi(2)
}

/// Swaps partners for as long as that lowers the total cost.
fn cheapest_pairs(a: Vec<NodeId>, b: Vec<NodeId>, cost: impl Fn(NodeId, NodeId) -> f64) -> Vec<(NodeId, NodeId)> {
    let mut pairs: Vec<_> = a.into_iter().zip(b).collect();
    let count = pairs.len();
    for (i, j) in (0..count).flat_map(|_| 0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let ((w, x), (y, z)) = (pairs[i], pairs[j]);
        if cost(w, z) + cost(y, x) < cost(w, x) + cost(y, z) - 1e-12 {
            (pairs[i].1, pairs[j].1) = (z, x);
        }
    }
    pairs
}

/// Pairs the bones that have no role of their own, but a clear place among matched ones.
pub(super) fn pair_leftovers(pairing: &mut Pairing) {
    let (from, to) = (pairing.from, pairing.to);
    for &joint in &from.joints {
        let Some(other) = pairing.target_of(joint) else { continue };
        if let Some((above, other_above)) = pairing.matched_ancestor(joint).filter(|&(_, a)| to.is_above(a, other)) {
            let (links, others) = (from.between(above, joint), to.between(other_above, other));
            if links.len() == others.len() && !others.iter().any(|&link| pairing.is_taken(link)) {
                let reason = format!("the same place between `{}` and `{}`", from.name(above), from.name(joint));
                links.into_iter().zip(others).for_each(|(a, b)| pairing.add(a, b, MatchRule::Hierarchy, &reason));
            }
        }
        for (is_kind, kind) in [(is_tip as fn(&Skeleton, NodeId) -> bool, "end"), (is_twist, "twist bone")] {
            let own = from.children[joint].iter().filter(|&&c| pairing.target_of(c).is_none() && is_kind(from, c));
            let others = to.children[other].iter().filter(|&&child| !pairing.is_taken(child) && is_kind(to, child));
            if let (Some(&a), Some(&b)) = (only(own), only(others)) {
                pairing.add(a, b, MatchRule::Hierarchy, format!("the {kind} of `{}`", from.name(joint)));
            }
        }
    }
}

/// A marker by name, or a finger's fourth joint.
fn is_tip(skeleton: &Skeleton, joint: NodeId) -> bool {
    let part = skeleton.names[joint].part;
    let segments_above = skeleton.ancestors(joint).take_while(|&above| skeleton.names[above].part == part).count();
    part == Some(Part::Tip) || matches!(part, Some(Part::Finger(_))) && segments_above == 3
}

fn is_twist(skeleton: &Skeleton, joint: NodeId) -> bool {
    skeleton.names[joint].part == Some(Part::Twist) && skeleton.children[joint].is_empty()
}
