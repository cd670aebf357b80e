//! Finds each part's counterpart, whatever the order and whichever helper nodes a format needed.

use std::collections::BTreeSet;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::model::{NodeId, NodeKind, Scene};

use super::PosedScene;

/// Positions this close are equal but for rounding: in metres, or beyond 1 m as a fraction of the distance from the origin.
const SAME_POSITION: f64 = 1e-5;
/// In metres. Wide enough that rounding takes a node no farther than the next cell.
const CELL_SIZE: f64 = 1e-4;
/// A node that has moved is compared with this many namesakes, so that the time stays linear.
const MAX_COMPARED: usize = 500;

/// Two lists' items, paired one to one.
pub(super) struct Pairing {
    /// For each side, the counterpart of each item.
    pub(super) counterpart: [Vec<Option<usize>>; 2],
}

impl Pairing {
    pub(super) fn new(counts: [usize; 2]) -> Self {
        Self { counterpart: counts.map(|count| vec![None; count]) }
    }

    /// Pairs equal names, and repeated ones in order.
    pub(super) fn by_name(names: &[Vec<String>; 2]) -> Self {
        let mut pairing = Self::new([names[0].len(), names[1].len()]);
        pairing.join_equal(|side, item| Some(&names[side][item]));
        pairing
    }

    pub(super) fn join(&mut self, [a, b]: [usize; 2]) {
        (self.counterpart[0][a], self.counterpart[1][b]) = (Some(b), Some(a));
    }

    /// Pairs, in order, the items that are still alone and have equal keys.
    pub(super) fn join_equal<K: Eq + std::hash::Hash>(&mut self, key_of: impl Fn(usize, usize) -> Option<K>) {
        let mut waiting = FxHashMap::<K, Vec<usize>>::default();
        for b in self.unpaired(1).into_iter().rev() {
            key_of(1, b).into_iter().for_each(|key| waiting.entry(key).or_default().push(b));
        }
        for a in self.unpaired(0) {
            if let Some(b) = key_of(0, a).and_then(|key| waiting.get_mut(&key)?.pop()) {
                self.join([a, b]);
            }
        }
    }

    /// In the first side's order.
    pub(super) fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + '_ {
        self.counterpart[0].iter().enumerate().filter_map(|(a, b)| Some([a, (*b)?]))
    }

    pub(super) fn unpaired(&self, side: usize) -> Vec<usize> {
        (0..self.counterpart[side].len()).filter(|&item| self.counterpart[side][item].is_none()).collect()
    }
}

/// Empty for a node that an exporter numbered because it had no name.
fn given_name(scene: &Scene, node: NodeId) -> &str {
    let name = &scene.nodes[node].name;
    if name.strip_prefix("node_").is_some_and(|number| number.parse::<usize>().is_ok()) { "" } else { name }
}

/// Pairs nodes by name. Among those that share a name or have none, the parent decides, and then the rest position.
pub(super) fn nodes(rest: &[PosedScene; 2]) -> Pairing {
    let [a, b] = [rest[0].scene, rest[1].scene];
    let mut by_name = FxHashMap::<&str, [Vec<NodeId>; 2]>::default();
    for (side, scene) in [a, b].into_iter().enumerate() {
        for node in 0..scene.nodes.len() {
            by_name.entry(given_name(scene, node)).or_default()[side].push(node);
        }
    }
    let mut pairing = Pairing::new([a.nodes.len(), b.nodes.len()]);
    for (name, [ours, theirs]) in &by_name {
        if let (false, &[ours], &[theirs]) = (name.is_empty(), &ours[..], &theirs[..]) {
            pairing.join([ours, theirs]);
        }
    }
    // Names that exporters numbered still say which node was meant, if the positions agree too.
    let is_at_same_position = |ours: NodeId, theirs: NodeId| {
        let [ours, theirs] = [rest[0].node_to_world[ours].translation, rest[1].node_to_world[theirs].translation];
        ours.distance(theirs) <= SAME_POSITION * ours.length().max(1.0)
    };
    let parent = |scene: &Scene, node| scene.ancestors(node).find(|&up| scene.nodes[up].kind != NodeKind::Helper);
    let in_cells = |side: usize, node: NodeId| rest[side].node_to_world[node].translation / CELL_SIZE;
    let their_cell = |theirs: NodeId| in_cells(1, theirs).round().as_i64vec3();
    let cells_near = |ours: NodeId| {
        let offsets = [0, 1, 2, 3, 4, 5, 6, 7].map(|corner: u8| [1, 2, 4].map(|bit| f64::from(corner & bit != 0)));
        offsets.map(|offset| (in_cells(0, ours).floor() + DVec3::from(offset)).as_i64vec3())
    };
    let near_ours = pairing.unpaired(0).into_iter().flat_map(|it| cells_near(it).map(|cell| (given_name(a, it), cell)));
    let near_ours: FxHashSet<_> = near_ours.collect();
    // Those that have moved come first, since the others have counterparts waiting.
    let rank = |theirs: NodeId| (near_ours.contains(&(given_name(b, theirs), their_cell(theirs))), theirs);
    for needs_same_parent in [true, false] {
        // Namesakes that have not moved are looked up, since comparing each with each is quadratic.
        let (mut unmoved, mut free) = (FxHashMap::<_, Vec<NodeId>>::default(), FxHashMap::<_, BTreeSet<_>>::default());
        for theirs in pairing.unpaired(1).into_iter().rev() {
            let namesakes = (given_name(b, theirs), needs_same_parent.then(|| parent(b, theirs).map(Some)));
            unmoved.entry((namesakes, b.nodes[theirs].mesh.is_some(), their_cell(theirs))).or_default().push(theirs);
            free.entry(namesakes).or_default().insert(rank(theirs));
        }
        let numbered: FxHashMap<_, _> =
            pairing.unpaired(1).into_iter().map(|node| (&*b.nodes[node].name, node)).collect();
        for ours in pairing.unpaired(0) {
            let own_parent = parent(a, ours).map(|up| pairing.counterpart[0][up]);
            let name = given_name(a, ours);

            let label = a.node_label(ours);
            let dissimilarity = |theirs: NodeId| {
                let gap = rest[0].node_to_world[ours].translation.distance(rest[1].node_to_world[theirs].translation);
                let other_label = b.nodes[theirs].name != label && !(b.nodes[theirs].name.is_empty() && ours == theirs);
                let other_use = a.nodes[ours].mesh.is_some() != b.nodes[theirs].mesh.is_some();
                (other_use, if is_at_same_position(ours, theirs) { 0 } else { gap.to_bits() }, other_label)
            };
            let namesakes = (name, needs_same_parent.then_some(own_parent));
            let Some(free) = free.get_mut(&namesakes) else { continue };
            let is_free = |&theirs: &NodeId| theirs < b.nodes.len() && free.contains(&rank(theirs));
            let first_in_cells = cells_near(ours).map(|cell| {
                let waiting = unmoved.get_mut(&(namesakes, a.nodes[ours].mesh.is_some(), cell))?;
                while waiting.pop_if(|theirs| !is_free(theirs)).is_some() {}
                waiting.last().copied()
            });
            let by_number = [numbered.get(&*label).copied(), Some(ours)].into_iter().filter(|_| name.is_empty());
            let likely = first_in_cells.into_iter().chain(by_number).flatten().filter(is_free);
            let best = likely.min_by_key(|&theirs| dissimilarity(theirs));
            let among_all =
                || free.iter().take(MAX_COMPARED).map(|it| it.1).min_by_key(|&theirs| dissimilarity(theirs));
            if let Some(theirs) =
                best.filter(|&theirs| matches!(dissimilarity(theirs), (false, 0, _))).or_else(among_all)
            {
                free.remove(&rank(theirs));
                pairing.join([ours, theirs]);
            }
        }
    }
    pairing
}
