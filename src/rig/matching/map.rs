//! The joint map, and the builder that the matching layers fill.

use std::fmt;

use serde::Serialize;
use sinew_core::model::NodeId;

use super::skeleton::Skeleton;

/// Which joint of one rig corresponds to which of another. No joint is used twice.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointMap {
    /// In the order of the first rig's nodes.
    pub matches: Vec<JointMatch>,
    /// Joints that were left unmatched because their names match more than one joint.
    pub ambiguous: Vec<Ambiguity>,
}

impl JointMap {
    /// The counterpart of one of the first rig's nodes.
    pub fn target_of(&self, from: NodeId) -> Option<NodeId> {
        self.matches.binary_search_by_key(&from, |pair| pair.from).ok().map(|found| self.matches[found].to)
    }
}

/// Two corresponding joints.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointMatch {
    /// A node of the first rig.
    pub from: NodeId,
    /// A node of the second.
    pub to: NodeId,
    /// The kind of evidence.
    pub rule: MatchRule,
    /// The evidence, in words.
    pub reason: String,
}

/// A joint whose name does not single out a counterpart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ambiguity {
    /// A node of the first rig.
    pub from: NodeId,
    /// The nodes of the second that it could be. With only one, another joint has as good a claim to it.
    pub candidates: Vec<NodeId>,
}

/// The kind of evidence for a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MatchRule {
    /// The names are equal.
    ExactName,
    /// The names differ only in namespace, case, separators or an affix.
    NormalisedName,
    /// Both files declare the same humanoid role.
    DeclaredRole,
    /// The same humanoid role, which at least one rig shows only by its names.
    RoleFromName,
    /// The same humanoid role, which at least one rig shows only by its shape.
    RoleFromShape,
    /// The same position in the hierarchy.
    Hierarchy,
    /// A bone map says so, against what would have been found.
    BoneMap,
}

impl fmt::Display for MatchRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::ExactName => "exact-name",
            Self::NormalisedName => "normalised-name",
            Self::DeclaredRole => "declared-role",
            Self::RoleFromName => "role-from-name",
            Self::RoleFromShape => "role-from-shape",
            Self::Hierarchy => "hierarchy",
            Self::BoneMap => "bone-map",
        })
    }
}

/// A map that the layers are still filling.
pub(super) struct MapBuilder<'a> {
    pub(super) from: &'a Skeleton<'a>,
    pub(super) to: &'a Skeleton<'a>,
    by_source: Vec<Option<JointMatch>>,
    is_taken: Vec<bool>,
    /// For each node of the first rig, whether it is to stay unmatched.
    is_excluded: Vec<bool>,
    /// In the order of the first rig's nodes.
    ambiguous: Vec<Ambiguity>,
}

impl<'a> MapBuilder<'a> {
    pub(super) fn new(from: &'a Skeleton, to: &'a Skeleton) -> Self {
        let (by_source, is_taken) = (vec![None; from.scene.nodes.len()], vec![false; to.scene.nodes.len()]);
        Self { from, to, is_excluded: vec![false; by_source.len()], by_source, is_taken, ambiguous: Vec::new() }
    }

    pub(super) fn target_of(&self, from: NodeId) -> Option<NodeId> {
        self.by_source[from].as_ref().map(|pair| pair.to)
    }

    pub(super) fn is_taken(&self, to: NodeId) -> bool {
        self.is_taken[to]
    }

    /// Records a match, unless either joint already has one.
    pub(super) fn add(&mut self, from: NodeId, to: NodeId, rule: MatchRule, reason: impl Into<String>) {
        if self.by_source[from].is_none() && !self.is_taken[to] && !self.is_excluded[from] {
            self.by_source[from] = Some(JointMatch { from, to, rule, reason: reason.into() });
            self.is_taken[to] = true;
        }
    }

    pub(super) fn exclude(&mut self, from: NodeId) {
        self.is_excluded[from] = true;
    }

    /// Call it in the order of the first rig's nodes.
    pub(super) fn add_ambiguity(&mut self, from: NodeId, candidates: Vec<NodeId>) {
        self.ambiguous.push(Ambiguity { from, candidates });
    }

    /// The nearest matched ancestor of a joint, and its counterpart.
    pub(super) fn matched_ancestor(&self, from: NodeId) -> Option<(NodeId, NodeId)> {
        self.from.ancestors(from).find_map(|ancestor| Some((ancestor, self.target_of(ancestor)?)))
    }

    /// Whether two joints have matching ancestors and matching descendants.
    pub(super) fn keeps_ancestry(&self, from: NodeId, to: NodeId) -> bool {
        let mut children = self.from.children[from].iter().filter_map(|&child| self.target_of(child));
        self.matched_ancestor(from).is_none_or(|(_, ancestor)| self.to.is_ancestor(ancestor, to))
            && children.all(|child| self.to.is_ancestor(to, child))
    }

    /// Takes over those of another layer's matches that are `allowed`, and its ambiguities.
    pub(super) fn adopt(&mut self, other: &Self, allowed: impl Fn(&Self, NodeId, NodeId) -> bool) {
        for pair in other.by_source.iter().flatten() {
            if allowed(self, pair.from, pair.to) {
                self.add(pair.from, pair.to, pair.rule, &pair.reason);
            }
        }
        self.ambiguous.clone_from(&other.ambiguous);
    }

    /// Gives another layer's reason wherever it found the same match.
    pub(super) fn prefer_reasons_of(&mut self, other: &Self) {
        for pair in other.by_source.iter().flatten() {
            let own = self.by_source[pair.from].as_ref();
            if own.is_some_and(|own| own.to == pair.to && own.rule != MatchRule::BoneMap) {
                self.by_source[pair.from] = Some(pair.clone());
            }
        }
    }

    pub(super) fn finish(self) -> JointMap {
        let Self { by_source, is_taken, is_excluded, mut ambiguous, .. } = self;
        ambiguous.retain_mut(|ambiguity| {
            ambiguity.candidates.retain(|&candidate| !is_taken[candidate]);
            by_source[ambiguity.from].is_none() && !ambiguity.candidates.is_empty() && !is_excluded[ambiguity.from]
        });

        JointMap { matches: by_source.into_iter().flatten().collect(), ambiguous }
    }
}
