//! Which of a part's own bones swing, and where each one's bone ends.

use glam::{DAffine3, Vec3};
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::model::springs::Tail;
use sinew_core::model::{NodeId, Scene, fits_pattern};

use super::skin::BoundSkin;

/// As a fraction of the bone above it. A last bone with less cloth beyond it only marks the hem.
const MIN_TIP_FRACTION: f32 = 0.25;

/// A bone that swings, in the bind pose's world.
#[derive(Clone, Copy)]
pub(super) struct Bone {
    pub(super) node: NodeId,
    pub(super) tail: Tail,
    pub(super) head_position: Vec3,
    pub(super) tail_position: Vec3,
}

/// The bones that swing below one that does not, depth first.
pub(super) type Chain = Vec<Bone>;

/// A part's own bones.
pub(super) struct Grafts<'a> {
    pub(super) scene: &'a Scene,
    /// Each with the name that it has in the part's file.
    pub(super) bones: Vec<(NodeId, &'a str)>,
    pub(super) skin: &'a BoundSkin,
    pub(super) node_to_world: &'a [DAffine3],
}

impl Grafts<'_> {
    /// The chains that some patterns name, or else all that have two bones or more. Bones that are `taken` are in none.
    pub(super) fn chains(&self, patterns: Option<&[String]>, taken: &[NodeId]) -> Result<Vec<Chain>> {
        let is_unknown = |pattern: &&String| !self.bones.iter().any(|(_, name)| fits_pattern(pattern, name));
        if let Some(unknown) = patterns.into_iter().flatten().find(is_unknown) {
            let error =
                Error::new("unknown-bone", format!("`{unknown}` names none of the part's own bones")).about(unknown);
            return Err(error.help(match self.bones.is_empty() {
                true => "only bones that are grafted on can swing, and the body has all of this part's".to_owned(),
                false => did_you_mean(unknown, self.bones.iter().map(|&(_, name)| name)),
            }));
        }
        let is_named = |name: &str| patterns.is_none_or(|all| all.iter().any(|pattern| fits_pattern(pattern, name)));
        let named: Vec<_> = self.bones.iter().filter(|(_, name)| is_named(name)).map(|&(node, _)| node).collect();
        let free = self.bones.iter().map(|&(node, _)| node).filter(|node| !taken.contains(node));
        let chosen: Vec<_> = free.filter(|&node| self.scene.lineage(node).any(|it| named.contains(&it))).collect();
        let children =
            |node| Vec::from_iter(chosen.iter().copied().filter(|&it| self.scene.nodes[it].parent == Some(node)));

        let is_top = |node: &NodeId| self.scene.nodes[*node].parent.is_none_or(|parent| !chosen.contains(&parent));
        let (mut tops, mut chains): (Vec<_>, _) = (chosen.iter().copied().filter(is_top).rev().collect(), Vec::new());
        while let Some(top) = tops.pop() {
            match children(top)[..] {
                // A lone bone is as likely a twist bone or a buckle's.
                [] if patterns.is_none() && is_top(&top) => {}
                // A waistband, which chains hang from.
                ref several @ [_, _, ..] => tops.extend(several.iter().rev()),
                _ => chains.push(self.chain(top, &children)),
            }
        }
        chains.retain(|chain| !chain.is_empty());
        Ok(chains)
    }

    fn chain(&self, top: NodeId, children: &dyn Fn(NodeId) -> Vec<NodeId>) -> Chain {
        let (mut waiting, mut chain) = (vec![top], Chain::new());
        while let Some(node) = waiting.pop() {
            let (below, head_position) = (children(node), self.position(node));
            let end = match below.first() {
                Some(&child) => Some((Tail::Node(child), self.position(child))),
                None => self.tip(node, node != top).map(|tip| {
                    (Tail::Offset(self.node_to_world[node].inverse().transform_point3(tip.as_dvec3()).as_vec3()), tip)
                }),
            };
            chain.extend(end.map(|(tail, tail_position)| Bone { node, tail, head_position, tail_position }));
            waiting.extend(below.iter().rev());
        }
        chain
    }

    fn position(&self, node: NodeId) -> Vec3 {
        self.node_to_world[node].translation.as_vec3()
    }

    /// Files do not say where a last bone ends, so it goes as far as its cloth does: on from the bone above it, or if it
    /// is alone, through the middle of that cloth.
    fn tip(&self, node: NodeId, continues_chain: bool) -> Option<Vec3> {
        let (head, skin) = (self.position(node), self.skin);
        let weight = |vertex: usize| skin.weights[vertex].iter().find(|it| it.0 == node).map_or(0.0, |it| it.1);
        let strongest = (0..skin.positions.len()).map(weight).fold(0.0, f32::max);
        let own = (0..skin.positions.len()).filter(|&vertex| weight(vertex) > strongest / 2.0);
        let offsets: Vec<_> = own.map(|vertex| skin.positions[vertex] - head).collect();
        let above = self.scene.nodes[node].parent.filter(|_| continues_chain).map(|it| head - self.position(it));
        let direction = above.unwrap_or_else(|| offsets.iter().sum()).try_normalize()?;
        let length = offsets.iter().map(|offset| offset.dot(direction)).fold(0.0, f32::max);
        (length > MIN_TIP_FRACTION * above.map_or(0.0, Vec3::length)).then(|| head + direction * length)
    }
}
