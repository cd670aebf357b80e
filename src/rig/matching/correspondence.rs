//! All that is known of how two rigs stand for each other: found, and then corrected by a bone map.

use glam::DQuat;
use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Role, Scene};

use super::chains::{self, ChainPair};
use super::file::{BoneMap, End};
use super::map::{JointMap, JointMatch, MatchRule, Pairing};
use super::skeleton::Skeleton;
use super::vocabulary::Part;
use super::{Purpose, Rig, by_name, by_role, by_tree};

#[doc(hidden)]
pub struct Correspondence<'a> {
    pub source: Rig<'a>,
    pub target: Rig<'a>,
    pub map: JointMap,
    pub chains: Vec<ChainPair>,
    /// Whether the matches are enough for rigs that are not humanoids to share clips.
    pub are_kin: bool,
    /// The source's joints that a bone map takes out of their matches.
    pub left_out: Vec<NodeId>,
    /// For the source and the target, joints that are to rest turned about their own axes.
    pub rest_turns: [Vec<(NodeId, DQuat)>; 2],
}

/// A match that is settled in advance, or with no counterpart a joint that is to have none.
type Fixed = (NodeId, Option<JointMatch>);

impl<'a> Correspondence<'a> {
    pub fn find(from: &'a Scene, to: &'a Scene, purpose: Purpose) -> Self {
        Self::between([from, to].map(|scene| skeleton_for(scene, purpose)), &Default::default(), purpose)
    }

    /// Whatever the file repeats of the automatic result keeps its own rule, and changes nothing.
    pub fn corrected(from: &'a Scene, to: &'a Scene, purpose: Purpose, file: Option<&BoneMap>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self::find(from, to, purpose)) };
        let [mut source, mut target] = [from, to].map(|scene| skeleton_for(scene, purpose));
        for (skeleton, end) in [(&mut source, End::Source), (&mut target, End::Target)] {
            if purpose == Purpose::Retarget
                && let Some(pose) = file.rest_pose(skeleton.scene, end)?
            {
                skeleton.measure_in(pose);
            }
        }
        let pairs = file.pairs(&source, &target)?;
        let mut roles = [file.roles(&source, End::Source)?, file.roles(&target, End::Target)?];
        let mut found = Self::between([source, target], &roles, purpose);

        let is_edit = |&&(from, to): &&(NodeId, Option<NodeId>)| found.map.target_of(from) != to;
        let edits: Vec<_> = pairs.iter().filter(is_edit).copied().collect();
        if !edits.is_empty() {
            let fixed: Vec<_> = pairs.iter().map(|&(from, to)| (from, to.map(|to| found.given(from, to)))).collect();
            if purpose == Purpose::Retarget {
                edits
                    .iter()
                    .for_each(|&(from, to)| to.into_iter().for_each(|to| found.pass_role(from, to, &mut roles)));
            }
            found = Self::between([found.source.skeleton, found.target.skeleton], &roles, purpose);
            found.map = match_rigs(&found.source, &found.target, purpose, &[fixed, found.chain_links()].concat());
            found.left_out = edits.iter().filter(|(_, to)| to.is_none()).map(|&(from, _)| from).collect();
        }
        if purpose == Purpose::Retarget {
            let (source, target) = (&found.source.skeleton, &found.target.skeleton);
            found.rest_turns = [file.rest_turns(source, End::Source)?, file.rest_turns(target, End::Target)?];
            file.amend_chains([source, target], &mut found.chains)?;
            found.match_given_chains();
            let has_chains = found.chains.iter().any(|chain| chain.is_given);
            let are_animals = found.source.humanoid.is_animal() || found.target.humanoid.is_animal();
            found.are_kin |= are_animals && (has_chains || edits.iter().any(|(_, to)| to.is_some()));
        }
        Ok(found)
    }

    fn between([from, to]: [Skeleton<'a>; 2], roles: &[Vec<(Role, NodeId)>; 2], purpose: Purpose) -> Self {
        let (source, target) = (Rig::on(from, &roles[0], purpose == Purpose::Rebind), Rig::on(to, &roles[1], false));
        let map = match_rigs(&source, &target, purpose, &[]);
        let (chains, left_out, rest_turns) = Default::default();
        let mut found = Self { source, target, map, chains, are_kin: false, left_out, rest_turns };
        if purpose == Purpose::Retarget {
            found.find_chains();
        }
        found
    }

    fn find_chains(&mut self) {
        let rigs @ [source, target] = [&self.source, &self.target];
        if rigs.iter().all(|rig| rig.humanoid.is_animal()) {
            self.chains = chains::of_creatures(&source.skeleton, &target.skeleton);
            self.are_kin = self.covers_most_bones();
            if !self.are_kin && !self.chains.is_empty() {
                self.map = match_rigs(source, target, Purpose::Retarget, &self.chain_links());
                self.are_kin = true;
            }
            self.chains = chains::reconcile(std::mem::take(&mut self.chains), &self.map);
        } else {
            self.chains = chains::of_humanoids(rigs);
            self.are_kin = rigs.iter().all(|rig| !rig.humanoid.missing().is_empty()) && self.covers_most_bones();
        }
        chains::add_numbered(rigs, &self.map, &mut self.chains);
    }

    fn covers_most_bones(&self) -> bool {
        let covers = |skeleton: &Skeleton, end: fn(&JointMatch) -> NodeId| {
            let counts = |bone: NodeId| skeleton.is_bone(bone) && skeleton.names[bone].part != Some(Part::Tip);
            let matched = self.map.matches.iter().map(end).filter(|&bone| counts(bone)).count();
            matched > 0 && matched as f64 >= 0.75 * skeleton.bones().filter(|&bone| counts(bone)).count() as f64
        };
        covers(&self.source.skeleton, |pair| pair.from) && covers(&self.target.skeleton, |pair| pair.to)
    }

    fn chain_links(&self) -> Vec<Fixed> {
        let chains = self.chains.iter().filter(|chain| chain.settings.rotation.is_some());
        chains.flat_map(|chain| links_of(chain, MatchRule::Hierarchy)).collect()
    }

    fn match_given_chains(&mut self) {
        let given = self.chains.iter().filter(|chain| chain.is_given);
        let mut fixed: Vec<_> = given.flat_map(|chain| links_of(chain, MatchRule::BoneMap)).collect();
        if !fixed.is_empty() {
            fixed.extend(self.left_out.iter().map(|&joint| (joint, None)));
            fixed.extend(self.map.matches.iter().map(|pair| (pair.from, Some(pair.clone()))));
            self.map = match_rigs(&self.source, &self.target, Purpose::Retarget, &fixed);
        }
    }

    fn given(&self, from: NodeId, to: NodeId) -> JointMatch {
        let found = self.map.matches.iter().find(|pair| (pair.from, pair.to) == (from, to)).cloned();
        found.unwrap_or_else(|| JointMatch { from, to, rule: MatchRule::BoneMap, reason: "the map says so".into() })
    }

    /// A bone that the map pairs with a hand is a hand. The trunk's roles follow from the rest.
    fn pass_role(&self, from: NodeId, to: NodeId, roles: &mut [Vec<(Role, NodeId)>; 2]) {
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
    if purpose == Purpose::SameSkeleton { Skeleton::of_all_nodes(scene) } else { Skeleton::of(scene) }
}

fn links_of(chain: &ChainPair, rule: MatchRule) -> impl Iterator<Item = Fixed> + '_ {
    let reason = format!("the same place in the chain `{}`", chain.name);
    chain.links().map(move |[from, to]| (from, Some(JointMatch { from, to, rule, reason: reason.clone() })))
}

/// Each layer fills only what the earlier ones left.
fn match_rigs(from: &Rig, to: &Rig, purpose: Purpose, fixed: &[Fixed]) -> JointMap {
    let namesakes = by_name::pair(&from.skeleton, &to.skeleton);
    let mut pairing = Pairing::new(&from.skeleton, &to.skeleton);
    for (joint, pair) in fixed {
        match pair {
            Some(pair) => pairing.add(pair.from, pair.to, pair.rule, &pair.reason),
            None => pairing.bar(*joint),
        }
    }
    if purpose == Purpose::SameSkeleton {
        pairing.adopt(&namesakes, |_, _, _| true);
        return pairing.finish();
    }

    // Equal names mean different bones in different schemes: `Spine1`, `LeftLeg`, `LeftShoulder`.
    let one_scheme = from.humanoid.joints().all(|joint| namesakes.target_of(joint).is_some());
    if purpose == Purpose::Rebind && one_scheme {
        pairing.adopt(&namesakes, |_, _, _| true);
    }
    let named = from.skeleton.bones().filter(|&bone| namesakes.target_of(bone).is_some()).count();
    let both_have_roles = from.humanoid.is_labelled() && to.humanoid.is_labelled();
    let is_named_outfit = purpose == Purpose::Rebind && one_scheme && from.humanoid.has_named_role();
    if 2 * named < from.skeleton.bones().count() && !both_have_roles && !is_named_outfit {
        by_tree::pair_equal_trees(&mut pairing);
    }
    by_role::pair(&mut pairing, &from.humanoid, &to.humanoid);
    pairing.adopt(&namesakes, |pairing, from, to| purpose == Purpose::Rebind || pairing.keeps_ancestry(from, to));
    by_tree::pair_leftovers(&mut pairing);
    pairing.credit(&namesakes);

    let mut map = pairing.finish();
    map.matches.retain(|pair| !(from.skeleton.is_container(pair.from) && to.skeleton.is_container(pair.to)));
    map
}
