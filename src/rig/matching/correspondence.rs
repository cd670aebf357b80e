//! Runs the matching layers in order, and applies a bone map's corrections to the result.

use glam::DQuat;
use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Role, Scene};

use super::anatomy::{self, Use};
use super::bone_map::{BoneMap, WhichRig};
use super::chains::{self, ChainPair};
use super::map::{JointMap, JointMatch, MapBuilder, MatchRule};
use super::skeleton::Skeleton;
use super::vocabulary::BodyPart;
use super::{Purpose, Rig, by_hierarchy, by_name, by_role};

/// As a fraction of each rig's bones. Two non-humanoids that match this well share clips with no need of chains.
const MIN_MATCHED_FRACTION: f64 = 0.75;

/// Two analysed rigs, with their matching joints and chains.
#[doc(hidden)]
pub struct Correspondence<'a> {
    pub source: Rig<'a>,
    pub target: Rig<'a>,
    pub map: JointMap,
    pub chains: Vec<ChainPair>,
    /// Whether the matches are enough for rigs that are not humanoids to share clips.
    pub are_compatible: bool,
    /// The source's joints that a bone map takes out of their matches.
    pub left_out: Vec<NodeId>,
    /// For the source and the target, local rotations that a bone map adds to the rest pose.
    pub rest_rotations: [Vec<(NodeId, DQuat)>; 2],
}

/// A source joint whose match is decided before the layers run. With `None` it stays unmatched.
type Pinned = (NodeId, Option<JointMatch>);

impl<'a> Correspondence<'a> {
    pub fn find(from: &'a Scene, to: &'a Scene, purpose: Purpose) -> Self {
        Self::between([from, to].map(|scene| skeleton_for(scene, purpose)), &Default::default(), purpose)
    }

    /// Applies a bone map. An entry that repeats the automatic result changes nothing, not even its rule.
    pub fn corrected(from: &'a Scene, to: &'a Scene, purpose: Purpose, file: Option<&BoneMap>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self::find(from, to, purpose)) };
        let [mut source, mut target] = [from, to].map(|scene| skeleton_for(scene, purpose));
        for (skeleton, which) in [(&mut source, WhichRig::Source), (&mut target, WhichRig::Target)] {
            if purpose == Purpose::Retarget
                && let Some(pose) = file.rest_pose(skeleton.scene, which)?
            {
                skeleton.set_reference_pose(pose);
            }
        }
        let pairs = file.pairs(&source, &target)?;
        let mut roles = [file.roles(&source, WhichRig::Source)?, file.roles(&target, WhichRig::Target)?];
        let mut found = Self::between([source, target], &roles, purpose);

        let is_edit = |&&(from, to): &&(NodeId, Option<NodeId>)| found.map.target_of(from) != to;
        let edits: Vec<_> = pairs.iter().filter(is_edit).copied().collect();
        if !edits.is_empty() {
            let pinned: Vec<_> = pairs.iter().map(|&(from, to)| (from, to.map(|to| found.given(from, to)))).collect();
            if purpose == Purpose::Retarget {
                edits
                    .iter()
                    .for_each(|&(from, to)| to.into_iter().for_each(|to| found.infer_role(from, to, &mut roles)));
            }
            found = Self::between([found.source.skeleton, found.target.skeleton], &roles, purpose);
            found.map = match_rigs(&found.source, &found.target, purpose, &[pinned, found.chain_matches()].concat());
            found.left_out = edits.iter().filter(|(_, to)| to.is_none()).map(|&(from, _)| from).collect();
        }
        if purpose == Purpose::Retarget {
            let (source, target) = (&found.source.skeleton, &found.target.skeleton);
            found.rest_rotations =
                [file.rest_rotations(source, WhichRig::Source)?, file.rest_rotations(target, WhichRig::Target)?];
            file.apply_chains([source, target], &mut found.chains)?;
            found.match_given_chains();
            let has_chains = found.chains.iter().any(|chain| chain.is_given);
            let are_animals = found.source.humanoid.is_animal() || found.target.humanoid.is_animal();
            found.are_compatible |= are_animals && (has_chains || edits.iter().any(|(_, to)| to.is_some()));
        }
        Ok(found)
    }

    fn between([from, to]: [Skeleton<'a>; 2], roles: &[Vec<(Role, NodeId)>; 2], purpose: Purpose) -> Self {
        let read = |skeleton: Skeleton<'a>, roles: &[(Role, NodeId)], to_dress: Use| match purpose {
            Purpose::Retarget => anatomy::read(skeleton, roles, Use::Character),
            Purpose::Rebind => anatomy::read(skeleton, roles, to_dress),
            Purpose::SameSkeleton => Rig { skeleton, humanoid: Default::default() },
        };
        let (source, target) = (read(from, &roles[0], Use::Outfit), read(to, &roles[1], Use::Body));
        let map = match_rigs(&source, &target, purpose, &[]);
        let (chains, left_out, rest_rotations) = Default::default();
        let mut found = Self { source, target, map, chains, are_compatible: false, left_out, rest_rotations };
        if purpose == Purpose::Retarget {
            found.find_chains();
        }
        found
    }

    fn find_chains(&mut self) {
        let rigs @ [source, target] = [&self.source, &self.target];
        if rigs.iter().all(|rig| rig.humanoid.is_animal()) {
            self.chains = chains::of_creatures(&source.skeleton, &target.skeleton);
            self.are_compatible = self.covers_most_bones();
            if !self.are_compatible && !self.chains.is_empty() {
                self.map = match_rigs(source, target, Purpose::Retarget, &self.chain_matches());
                self.are_compatible = true;
            }
            self.chains = chains::reconcile(std::mem::take(&mut self.chains), &self.map);
        } else {
            self.chains = chains::of_humanoids(rigs);
            self.are_compatible = rigs.iter().all(|rig| !rig.humanoid.missing().is_empty()) && self.covers_most_bones();
        }
        chains::add_numbered(rigs, &self.map, &mut self.chains);
    }

    fn covers_most_bones(&self) -> bool {
        let covers = |skeleton: &Skeleton, which: fn(&JointMatch) -> NodeId| {
            let counts = |bone: NodeId| skeleton.is_bone(bone) && skeleton.names[bone].part != Some(BodyPart::Tip);
            let matched = self.map.matches.iter().map(which).filter(|&bone| counts(bone)).count();
            matched > 0
                && matched as f64 >= MIN_MATCHED_FRACTION * skeleton.bones().filter(|&bone| counts(bone)).count() as f64
        };
        covers(&self.source.skeleton, |pair| pair.from) && covers(&self.target.skeleton, |pair| pair.to)
    }

    fn chain_matches(&self) -> Vec<Pinned> {
        let chains = self.chains.iter().filter(|chain| chain.settings.rotation.is_some());
        chains.flat_map(|chain| matches_of(chain, MatchRule::Hierarchy)).collect()
    }

    fn match_given_chains(&mut self) {
        let given = self.chains.iter().filter(|chain| chain.is_given);
        let mut pinned: Vec<_> = given.flat_map(|chain| matches_of(chain, MatchRule::BoneMap)).collect();
        if !pinned.is_empty() {
            pinned.extend(self.left_out.iter().map(|&joint| (joint, None)));
            pinned.extend(self.map.matches.iter().map(|pair| (pair.from, Some(pair.clone()))));
            self.map = match_rigs(&self.source, &self.target, Purpose::Retarget, &pinned);
        }
    }

    fn given(&self, from: NodeId, to: NodeId) -> JointMatch {
        let found = self.map.matches.iter().find(|pair| (pair.from, pair.to) == (from, to)).cloned();
        found.unwrap_or_else(|| JointMatch { from, to, rule: MatchRule::BoneMap, reason: "the map says so".into() })
    }

    /// A bone that the map pairs with a hand is a hand. The trunk's roles follow from the rest.
    fn infer_role(&self, from: NodeId, to: NodeId, roles: &mut [Vec<(Role, NodeId)>; 2]) {
        let role_of = |rig: &Rig, joint: NodeId| {
            let (role, _) = rig.humanoid.roles().find(|&(_, holder)| holder == joint)?;
            (!by_role::is_in_trunk(role)).then_some(role)
        };
        match (role_of(&self.source, from), role_of(&self.target, to)) {
            (Some(role), _) => roles[1].push((role, to)),
            (None, Some(role)) => roles[0].push((role, from)),
            (None, None) => {}
        }
    }
}

fn skeleton_for(scene: &Scene, purpose: Purpose) -> Skeleton<'_> {
    if purpose == Purpose::SameSkeleton { Skeleton::of_all_nodes(scene) } else { Skeleton::of_character(scene) }
}

fn matches_of(chain: &ChainPair, rule: MatchRule) -> impl Iterator<Item = Pinned> + '_ {
    let reason = format!("the same position in the chain `{}`", chain.name);
    chain.joint_pairs().map(move |[from, to]| (from, Some(JointMatch { from, to, rule, reason: reason.clone() })))
}

/// Each layer fills only what the earlier ones left.
fn match_rigs(from: &Rig, to: &Rig, purpose: Purpose, pinned: &[Pinned]) -> JointMap {
    let namesakes = by_name::pair(&from.skeleton, &to.skeleton);
    let mut builder = MapBuilder::new(&from.skeleton, &to.skeleton);
    for (joint, pair) in pinned {
        match pair {
            Some(pair) => builder.add(pair.from, pair.to, pair.rule, &pair.reason),
            None => builder.exclude(*joint),
        }
    }
    if purpose == Purpose::SameSkeleton {
        builder.adopt(&namesakes, |_, _, _| true);
        return builder.finish();
    }

    // Equal names mean different bones in different schemes: `Spine1`, `LeftLeg`, `LeftShoulder`.
    let same_naming_scheme = from.humanoid.joints().all(|joint| namesakes.target_of(joint).is_some());
    if purpose == Purpose::Rebind && same_naming_scheme {
        builder.adopt(&namesakes, |_, _, _| true);
    }
    let named = from.skeleton.bones().filter(|&bone| namesakes.target_of(bone).is_some()).count();
    let both_have_roles = from.humanoid.has_named_limbs() && to.humanoid.has_named_limbs();
    let is_named_outfit = purpose == Purpose::Rebind && same_naming_scheme && from.humanoid.has_named_role();
    if 2 * named < from.skeleton.bones().count() && !both_have_roles && !is_named_outfit {
        by_hierarchy::pair_equal_trees(&mut builder);
    }
    by_role::pair(&mut builder, &from.humanoid, &to.humanoid);
    builder.adopt(&namesakes, |builder, from, to| purpose == Purpose::Rebind || builder.keeps_ancestry(from, to));
    by_hierarchy::pair_leftovers(&mut builder);
    builder.prefer_reasons_of(&namesakes);

    let mut map = builder.finish();
    map.matches.retain(|pair| !(from.skeleton.is_container(pair.from) && to.skeleton.is_container(pair.to)));
    map
}
