//! Whether a mesh or a clip was made for a skeleton.
//!
//! It may leave out branches and add its own, but each bone that both have must have the same parent in both.
//! Proportions, the order of siblings and the groups around the skeleton make no difference.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::printable;
use sinew_core::model::{NodeId, Scene};

use crate::matching::skeleton::Skeleton;
use crate::matching::{self, Purpose};

/// How a file's bones compare with a skeleton's.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// Whether there are no misfits.
    pub fits: bool,
    /// How many bones both have.
    pub shared: usize,
    /// How many of those are spelt differently: in namespace, case, separators or an affix.
    pub respelt: usize,
    /// The file's bones that the skeleton lacks.
    pub added: Vec<String>,
    /// The skeleton's bones that the file lacks.
    pub unused: Vec<String>,
    /// Parents first.
    pub misfits: Vec<Misfit>,
}

/// A bone that breaks the rule.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Misfit {
    /// Its name; empty if the file has no bones.
    pub bone: String,
    /// How it breaks the rule.
    pub kind: MisfitKind,
    /// The same, in words.
    pub reason: String,
}

/// The ways of not fitting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MisfitKind {
    /// The file has it above a shared bone, and the skeleton lacks it.
    Inserted,
    /// The skeleton has it above a shared bone, and the file lacks it.
    Missing,
    /// Its nearest shared ancestor is a different bone.
    Reparented,
    /// No bone is in both.
    Unrelated,
}

impl fmt::Display for Misfit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&printable(&self.reason))
    }
}

/// One of the two hierarchies.
struct Hierarchy<'a> {
    skeleton: Skeleton<'a>,
    /// Per node: whether it is a bone or a descendant of one, or its counterpart does.
    is_compared: Vec<bool>,
    counterpart: Vec<Option<NodeId>>,
}

impl<'a> Hierarchy<'a> {
    fn of(scene: &'a Scene) -> Self {
        let (skeleton, mut is_compared) = (Skeleton::of(scene), scene.bone_mask());
        for &joint in &skeleton.joints {
            is_compared[joint] |= skeleton.parent[joint].is_some_and(|parent| is_compared[parent]);
        }
        Self { counterpart: vec![None; is_compared.len()], skeleton, is_compared }
    }

    fn has_joint(&self, node: NodeId) -> bool {
        self.skeleton.joints.binary_search(&node).is_ok()
    }

    fn compared_ancestors(&self, joint: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.skeleton.ancestors(joint).filter(|&ancestor| self.is_compared[ancestor])
    }

    fn shared_ancestor(&self, joint: NodeId) -> Option<NodeId> {
        self.compared_ancestors(joint).find(|&ancestor| self.counterpart[ancestor].is_some())
    }

    fn describe_parent(&self, joint: NodeId) -> String {
        self.compared_ancestors(joint)
            .next()
            .map_or("a root".to_owned(), |ancestor| format!("a child of `{}`", self.skeleton.label(ancestor)))
    }

    fn unshared(&self) -> Vec<String> {
        let bones = self.skeleton.bones().filter(|&bone| self.is_compared[bone] && self.counterpart[bone].is_none());
        bones.map(|bone| self.skeleton.label(bone)).collect()
    }
}

/// Compares the bones of `file` with those of `skeleton`, by name.
pub fn fit(skeleton: &Scene, file: &Scene) -> Fit {
    fit_with_pairs(skeleton, file).0
}

/// Also returns the bones that both have: the file's node, then the skeleton's.
#[doc(hidden)]
pub fn fit_with_pairs(skeleton: &Scene, file: &Scene) -> (Fit, Vec<(NodeId, NodeId)>) {
    let (mut own, mut shared) = (Hierarchy::of(file), Hierarchy::of(skeleton));
    let has_bones = own.is_compared.contains(&true) || shared.is_compared.contains(&true);
    let matches = matching::match_joints(file, skeleton, Purpose::SameSkeleton).matches;
    let mut pairs: Vec<_> = matches.iter().map(|pair| (pair.from, pair.to)).collect();
    pairs.retain(|&(a, b)| {
        own.has_joint(a) && shared.has_joint(b) && (own.is_compared[a] || shared.is_compared[b] || !has_bones)
    });
    for &(a, b) in &pairs {
        (own.is_compared[a], own.counterpart[a], shared.is_compared[b], shared.counterpart[b]) =
            (true, Some(b), true, Some(a));
    }
    let mut misfits = Vec::<Misfit>::new();
    for misfit in pairs.iter().filter_map(|&pair| misfit(&own, &shared, pair)) {
        if misfits.iter().all(|earlier| earlier.bone != misfit.bone) {
            misfits.push(misfit);
        }
    }
    if pairs.is_empty() {
        let top = own.unshared().into_iter().next();
        let reason = top.as_ref().map_or("the file has no bones".to_owned(), |top| {
            format!("the skeleton has none of the file's bones, which start at `{top}`")
        });
        misfits.push(Misfit { bone: top.unwrap_or_default(), kind: MisfitKind::Unrelated, reason });
    }
    let fit = Fit {
        fits: misfits.is_empty(),
        shared: pairs.len(),
        respelt: pairs.iter().filter(|&&(a, b)| file.nodes[a].name != skeleton.nodes[b].name).count(),
        added: own.unshared(),
        unused: shared.unshared(),
        misfits,
    };
    (fit, pairs)
}

fn misfit(own: &Hierarchy, shared: &Hierarchy, (joint, counterpart): (NodeId, NodeId)) -> Option<Misfit> {
    let name = own.skeleton.label(joint);
    if own.shared_ancestor(joint).and_then(|ancestor| own.counterpart[ancestor]) != shared.shared_ancestor(counterpart)
    {
        let reason = format!(
            "`{name}` is {}, but {} in the skeleton",
            own.describe_parent(joint),
            shared.describe_parent(counterpart)
        );
        return Some(Misfit { bone: name, kind: MisfitKind::Reparented, reason });
    }
    let unshared_parent = |hierarchy: &Hierarchy, joint| {
        hierarchy
            .compared_ancestors(joint)
            .next()
            .filter(|&ancestor| hierarchy.counterpart[ancestor].is_none())
            .map(|ancestor| hierarchy.skeleton.label(ancestor))
    };
    if let Some(bone) = unshared_parent(own, joint) {
        let reason = format!(
            "`{bone}` is inserted above `{name}`, which is {} in the skeleton",
            shared.describe_parent(counterpart)
        );
        return Some(Misfit { bone, kind: MisfitKind::Inserted, reason });
    }
    let bone = unshared_parent(shared, counterpart)?;
    let reason = format!("`{bone}` is missing above `{name}`, which is {} here", own.describe_parent(joint));
    Some(Misfit { bone, kind: MisfitKind::Missing, reason })
}
