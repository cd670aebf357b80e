//! Pairs joints whose names are equal, or differ only in ways that exporters cause.

use rustc_hash::FxHashMap;
use sinew_core::model::NodeId;

use super::map::{MapBuilder, MatchRule};
use super::skeleton::Skeleton;

/// A name that more joints than this share says nothing about any of them, and is slow to disambiguate.
const MAX_NAMESAKES: usize = 64;

/// One of the forms of a joint's name.
type Key = for<'a> fn(&'a Skeleton, NodeId) -> &'a str;

const EXACT: Key = |skeleton, joint| skeleton.name(joint);
const PLAIN: Key = |skeleton, joint| &skeleton.names[joint].plain;
const SIDED: Key = |skeleton, joint| &skeleton.names[joint].sided;
const UNNUMBERED: Key = |skeleton, joint| &skeleton.names[joint].unnumbered;
const BARE: Key = |skeleton, joint| &skeleton.names[joint].bare;

/// From strict to loose: the form of the name on each rig, and what an equal form means.
const PASSES: [(Key, Key, &str); 7] = [
    (EXACT, EXACT, "the same name"),
    (PLAIN, PLAIN, "the same name but for namespace, case or separators"),
    (SIDED, SIDED, "the same name but for how the side is written"),
    (UNNUMBERED, SIDED, "the same name but for a copy's number"),
    (SIDED, UNNUMBERED, "the same name but for a copy's number"),
    (BARE, SIDED, "the same name but for the rig's prefix or suffix"),
    (BARE, BARE, "the same name but for the rig's prefix or suffix"),
];

/// The first passes, whose forms keep the side as it is spelled.
const LITERAL_PASSES: usize = 2;

pub(super) fn pair<'a>(from: &'a Skeleton, to: &'a Skeleton) -> MapBuilder<'a> {
    let mut builder = MapBuilder::new(from, to);
    let mut ambiguities = vec![None; from.scene.nodes.len()];
    for (pass, (from_key, to_key, reason)) in PASSES.into_iter().enumerate() {
        let rule = if pass == 0 { MatchRule::ExactName } else { MatchRule::NormalisedName };
        // Where one rig is mirrored, a name that has a side is only comparable in the forms that have been turned round.
        let is_comparable = |joint: NodeId| {
            pass >= LITERAL_PASSES
                || from.are_sides_swapped() == to.are_sides_swapped()
                || from.names[joint].side.is_none()
        };
        let rivals = grouped(from, from_key, |joint| builder.target_of(joint).is_none() && is_comparable(joint));
        let namesakes = grouped(to, to_key, |joint| !builder.is_taken(joint));
        let mut contested = Vec::new();
        for &joint in &from.joints {
            let key = from_key(from, joint);
            let (Some(rivals), Some(candidates)) = (rivals.get(key), namesakes.get(key)) else { continue };
            match (&rivals[..], &candidates[..]) {
                _ if builder.target_of(joint).is_some() => {}
                ([_], &[namesake]) => builder.add(joint, namesake, rule, reason),
                _ => contested.push((joint, rivals, candidates)),
            }
        }
        for (joint, rivals, candidates) in contested {
            match disambiguate(&builder, joint, rivals, candidates) {
                Some(namesake) => {
                    builder.add(joint, namesake, rule, format!("{reason}, and the same position in the hierarchy"))
                }
                None => {
                    ambiguities[joint].get_or_insert(candidates.iter().copied().take(MAX_NAMESAKES).collect());
                }
            }
        }
    }
    for (joint, candidates) in ambiguities.into_iter().enumerate() {
        if let Some(candidates) = candidates {
            builder.add_ambiguity(joint, candidates);
        }
    }
    builder
}

fn grouped<'a>(skeleton: &'a Skeleton, key: Key, is_free: impl Fn(NodeId) -> bool) -> FxHashMap<&'a str, Vec<NodeId>> {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    for &joint in skeleton.joints.iter().filter(|&&joint| is_free(joint) && !key(skeleton, joint).is_empty()) {
        groups.entry(key(skeleton, joint)).or_default().push(joint);
    }
    groups
}

/// The only candidate with the joint's kind, matched ancestor or parent, tried in that order, if no rival has it too.
fn disambiguate(builder: &MapBuilder, joint: NodeId, rivals: &[NodeId], candidates: &[NodeId]) -> Option<NodeId> {
    let (from, to) = (builder.from, builder.to);
    let same_kind = |a: NodeId, b: NodeId| from.is_bone(a) == to.is_bone(b);
    let same_ancestor = |a: NodeId, b: NodeId| {
        builder.matched_ancestor(a).map(|(_, ancestor)| ancestor)
            == to.ancestors(b).find(|&ancestor| builder.is_taken(ancestor))
    };
    let same_parent = |a: NodeId, b: NodeId| from.parent[a].map(|a| builder.target_of(a)) == to.parent[b].map(Some);
    let tests: [&dyn Fn(NodeId, NodeId) -> bool; 3] = [&same_kind, &same_ancestor, &same_parent];
    if rivals.len().max(candidates.len()) > MAX_NAMESAKES {
        return None;
    }
    tests.into_iter().find_map(|test| {
        let found = only(candidates.iter().filter(|&&other| !builder.is_taken(other) && test(joint, other)))?;
        only(rivals.iter().filter(|&&rival| builder.target_of(rival).is_none() && test(rival, *found))).map(|_| *found)
    })
}

/// The item of an iterator that has exactly one.
pub(super) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
