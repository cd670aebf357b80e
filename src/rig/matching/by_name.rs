//! Pairs joints whose names are equal, or differ only in ways that exporters cause.

use std::collections::BTreeMap;

use sinew_core::model::NodeId;

use super::map::{MatchRule, Pairing};
use super::skeleton::Skeleton;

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

pub(super) fn pair<'a>(from: &'a Skeleton, to: &'a Skeleton) -> Pairing<'a> {
    let mut pairing = Pairing::new(from, to);
    let mut doubts = BTreeMap::new();
    for (pass, (from_key, to_key, reason)) in PASSES.into_iter().enumerate() {
        let rule = if pass == 0 { MatchRule::ExactName } else { MatchRule::NormalisedName };
        let rivals = grouped(from, from_key, |joint| pairing.target_of(joint).is_none());
        let namesakes = grouped(to, to_key, |joint| !pairing.is_taken(joint));
        let mut contested = Vec::new();
        for (key, rivals) in &rivals {
            match (&rivals[..], namesakes.get(key).map(Vec::as_slice)) {
                (&[joint], Some(&[namesake])) => pairing.add(joint, namesake, rule, reason),
                (_, Some(candidates)) => contested.extend(rivals.iter().map(|&joint| (joint, rivals, candidates))),
                (_, None) => {}
            }
        }
        contested.sort_by_key(|&(joint, ..)| joint);
        for (joint, rivals, candidates) in contested {
            match single_out(&pairing, joint, rivals, candidates) {
                Some(namesake) => pairing.add(joint, namesake, rule, format!("{reason}, and the same place")),
                None => _ = doubts.entry(joint).or_insert_with(|| candidates.iter().copied().take(MOST_TIES).collect()),
            }
        }
    }
    doubts.into_iter().for_each(|(joint, candidates)| pairing.doubt(joint, candidates));
    pairing
}

/// A name that more joints than this share says nothing about any of them.
const MOST_TIES: usize = 64;

fn grouped<'a>(skeleton: &'a Skeleton, key: Key, is_free: impl Fn(NodeId) -> bool) -> BTreeMap<&'a str, Vec<NodeId>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &joint in skeleton.joints.iter().filter(|&&joint| is_free(joint) && !key(skeleton, joint).is_empty()) {
        groups.entry(key(skeleton, joint)).or_default().push(joint);
    }
    groups
}

/// The one candidate that is of the joint's kind, or hangs where it does, if no rival can say the same.
fn single_out(pairing: &Pairing, joint: NodeId, rivals: &[NodeId], candidates: &[NodeId]) -> Option<NodeId> {
    let (from, to) = (pairing.from, pairing.to);
    let same_kind = |a: NodeId, b: NodeId| from.is_bone(a) == to.is_bone(b);
    let same_place = |a: NodeId, b: NodeId| {
        pairing.matched_ancestor(a).map(|(_, above)| above) == to.ancestors(b).find(|&above| pairing.is_taken(above))
    };
    let next_below = |a: NodeId, b: NodeId| from.parent[a].map(|a| pairing.target_of(a)) == to.parent[b].map(Some);
    let tests: [&dyn Fn(NodeId, NodeId) -> bool; 3] = [&same_kind, &same_place, &next_below];
    if rivals.len().max(candidates.len()) > MOST_TIES {
        return None;
    }
    tests.into_iter().find_map(|fits| {
        let found = only(candidates.iter().filter(|&&other| !pairing.is_taken(other) && fits(joint, other)))?;
        only(rivals.iter().filter(|&&rival| pairing.target_of(rival).is_none() && fits(rival, *found))).map(|_| *found)
    })
}

/// The item of an iterator that has exactly one.
pub(super) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
