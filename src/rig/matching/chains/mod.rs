//! Retarget chains: named paths of bones that correspond as wholes, however many bones each has.

mod creature;

use serde::Deserialize;
use sinew_core::model::{Finger, NodeId, Role, Side};

use super::by_name::only;
use super::humanoid::{ARM, LEG, TrunkChain};
use super::skeleton::Skeleton;
use super::{JointMap, Rig};

/// How a chain's rotations reach another of a different length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChainRotation {
    Interpolated,
    OneToOne,
    OneToOneReversed,
    None,
}

/// What becomes of a chain's animated translations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChainTranslation {
    None,
    Scaled,
    Absolute,
}

/// Where a setting is `None`, each bone follows its own match.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChainSettings {
    pub rotation: Option<ChainRotation>,
    pub translation: Option<ChainTranslation>,
    pub ik: Option<bool>,
}

/// A chain of the source and its counterpart.
#[derive(Clone, Debug)]
pub struct ChainPair {
    pub name: String,
    /// The source's and the target's, from the body outwards. Neither is empty.
    pub joints: [Vec<NodeId>; 2],
    pub settings: ChainSettings,
    /// Whether a bone map chose its bones.
    pub is_given: bool,
}

impl ChainPair {
    pub(super) fn new(name: impl Into<String>, joints: [Vec<NodeId>; 2]) -> Self {
        let settings = ChainSettings { rotation: Some(ChainRotation::Interpolated), ..ChainSettings::default() };
        Self { name: name.into(), joints, settings, is_given: false }
    }

    /// For a chain whose bones need nothing more than their own matches.
    fn without_settings(self) -> Self {
        Self { settings: ChainSettings::default(), ..self }
    }

    pub fn is_leg(&self) -> bool {
        self.name.split(['-', '_', ' ']).any(|word| word.eq_ignore_ascii_case("leg"))
    }

    /// Each bone of the shorter chain with the one that lies as far along the longer, by count.
    pub(super) fn joint_pairs(&self) -> impl Iterator<Item = [NodeId; 2]> + '_ {
        let count = self.joints[0].len().min(self.joints[1].len());
        (0..count).map(move |index| self.joints.each_ref().map(|all| all[index * (all.len() - 1) / (count - 1).max(1)]))
    }
}

/// The trunk, limbs and fingers that two humanoids both have.
pub(super) fn of_humanoids(rigs: [&Rig; 2]) -> Vec<ChainPair> {
    let with_roles =
        |roles: &[Role]| rigs.map(|rig| roles.iter().map_while(|&role| rig.humanoid.get(role)).collect::<Vec<_>>());
    let mut necks = rigs.map(|rig| rig.humanoid.chain(TrunkChain::Neck).to_vec());
    necks.iter_mut().zip(rigs).for_each(|(neck, rig)| neck.extend(rig.humanoid.get(Role::Head)));
    let spines = rigs.map(|rig| rig.humanoid.chain(TrunkChain::Spine).to_vec());
    let mut chains = vec![ChainPair::new("spine", spines), ChainPair::new("neck", necks)];
    for (side, word) in Side::BOTH.into_iter().zip(["left", "right"]) {
        let leg = [&LEG.map(|role| role(side))[..], &[Role::Toes(side)]].concat();
        chains.push(ChainPair::new(format!("{word}-arm"), with_roles(&ARM.map(|role| role(side)))));
        chains.push(ChainPair::new(format!("{word}-leg"), with_roles(&leg)));
        for (finger, name) in Finger::ALL.into_iter().zip(["thumb", "index", "middle", "ring", "little"]) {
            let segments = [0, 1, 2].map(|segment| Role::Finger(side, finger, segment));
            chains.push(ChainPair::new(format!("{word}-{name}"), with_roles(&segments)));
        }
    }
    chains.retain(|chain| chain.joints.iter().all(|joints| !joints.is_empty()));
    chains.into_iter().map(ChainPair::without_settings).collect()
}

/// The chains of two creatures that have the same legs and wings, or none.
pub(super) fn of_creatures(from: &Skeleton, to: &Skeleton) -> Vec<ChainPair> {
    let (Some(own), Some(mut others)) = (creature::chains(from), creature::chains(to)) else { return Vec::new() };
    // Long ears or horns pass for wings, which matter only to a creature that has few legs.
    let walks = own.keys().filter(|name| name.contains("leg")).count() > 2;
    let is_limb = |name: &&String| name.contains("leg") || !walks && name.contains("wing");
    if !own.keys().filter(is_limb).eq(others.keys().filter(is_limb)) {
        return Vec::new();
    }
    let paired =
        own.into_iter().filter_map(|(name, joints)| Some(ChainPair::new(&name, [joints, others.remove(&name)?])));
    paired.collect()
}

/// Drops the chains whose first bones do not match, and clears the settings of those whose bones all have matches.
pub(super) fn reconcile(chains: Vec<ChainPair>, map: &JointMap) -> Vec<ChainPair> {
    let agreeing = chains.into_iter().filter(|chain| map.target_of(chain.joints[0][0]) == Some(chain.joints[1][0]));
    let simplify = |chain: ChainPair| {
        let is_covered = chain.joints[1].iter().all(|&joint| map.matches.iter().any(|pair| pair.to == joint));
        let is_used = chain.joints[0].iter().all(|&joint| map.target_of(joint).is_some());
        if is_covered && is_used { chain.without_settings() } else { chain }
    };
    agreeing.map(simplify).collect()
}

/// Adds tails, ears and the like whose bones are numbered, where one rig has more of them than the other.
pub(super) fn add_numbered([from, to]: [&Rig; 2], map: &JointMap, chains: &mut Vec<ChainPair>) {
    for pair in &map.matches {
        let joints = [numbered_chain(from, pair.from), numbered_chain(to, pair.to)];
        if joints[0].len() == joints[1].len() || joints.iter().any(|chain| chain.len() < 2) {
            continue;
        }
        let name: String = from.skeleton.name(pair.from).chars().filter(|letter| !letter.is_ascii_digit()).collect();
        let name = name.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
        let clashes = |chain: &ChainPair| chain.name == name || chain.joints[1].iter().any(|j| joints[1].contains(j));
        if !chains.iter().any(clashes) {
            chains.push(ChainPair::new(name, joints));
        }
    }
}

/// The bones from `first` down whose names differ only in numbers. Empty if they start higher, or name a body part.
fn numbered_chain(Rig { skeleton, .. }: &Rig, first: NodeId) -> Vec<NodeId> {
    let stem = |joint: NodeId| skeleton.names[joint].sided.chars().filter(|c| !c.is_ascii_digit() && *c != '.');
    let is_alike = |joint: &NodeId| stem(*joint).eq(stem(first));
    let is_named = stem(first).next().is_some() && skeleton.names[first].part.is_none();
    let start = (is_named && !skeleton.parent[first].as_ref().is_some_and(is_alike)).then_some(first);
    std::iter::successors(start, |&joint| only(skeleton.children[joint].iter().copied().filter(is_alike))).collect()
}
