//! Limbs from joint positions and parents alone. It relies on bone lengths, which a posed rest does not change.

use std::ops::RangeInclusive;

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};
use sinew_core::sort::sort_by_number;

use super::{ARM, Humanoid, LEG};
use crate::matching::MatchRule;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// Corresponding joints on the two sides, before it is known which side is which.
type JointPair = [NodeId; 2];

/// The search is quadratic, and no humanoid needs more.
const MAX_JOINTS: usize = 2000;
/// In bones below a fork. It reaches from a clavicle to a fingertip, and bounds the recursion.
const MAX_DEPTH: usize = 10;

/// As a fraction of the longer bone. Left and right may differ by this, as they do on a captured actor.
const MAX_ASYMMETRY: f64 = 0.15;
/// As a fraction of the chain below. It is added to that allowance, so that a short bone cannot break a long limb.
const MAX_ASYMMETRY_FROM_CHAIN: f64 = 0.03;
/// As a fraction of the chains' length. Their first joints are about equally far from the fork, within this.
const MAX_FORK_ASYMMETRY: f64 = 0.15;

/// As a fraction of the chain's longest bone. Both bones of a limb are longer, which rules out fingers and toes.
const MIN_LIMB_BONE_LENGTH: f64 = 0.5;
/// The length of a shin or forearm over that of the thigh or upper arm. It is wide, for stylised characters.
const LOWER_TO_UPPER_RATIO: RangeInclusive<f64> = 0.55..=1.8;
/// The distance across two bones over their summed length. Above this they are collinear.
const MIN_STRAIGHTNESS: f64 = 0.9999;
/// The shorter half over the longer, for a twist joint that lies near the middle of its bone.
const MIN_TWIST_SPLIT_RATIO: f64 = 0.5;

/// As a fraction of the drop from hip to ankle. An ankle is no higher above the lowest bone; a lowered hand is.
const MAX_ANKLE_HEIGHT: f64 = 0.7;
/// As a fraction of the leg's length. A leg descends at least this far, even when it is bent.
const MIN_LEG_DROP: f64 = 0.5;

/// As a fraction of the bone before it. A supposed forearm that is shorter than this may be a hand.
const MAX_HAND_TO_FOREARM: f64 = 0.75;
/// In arm lengths. Upper arms start at least this far apart, whereas clavicles start at the centre line.
const MIN_SHOULDER_WIDTH: f64 = 0.3;
/// In arm lengths. Two bones that start further along their chain than this are a forearm and a hand, or a weapon.
const MAX_CLAVICLE_LENGTH: f64 = 0.8;
/// The cosine of about 41°. A trunk that leans less from the vertical is upright.
const UPRIGHT_TRUNK_COSINE: f64 = 0.75;
/// In leg lengths. Arms start at least this far above the thighs, unlike the chains of a skirt.
const MIN_TRUNK_HEIGHT: f64 = 0.2;
/// A factor on the score of arms that have fingers, so that they beat longer wings or hair.
const FINGERS_SCORE_FACTOR: f64 = 3.0;
/// In trunk heights. Chains that score less are too short for arms.
const MIN_ARM_SCORE: f64 = 0.25;
/// As a fraction of the best score. A runner-up that reaches it makes the choice a guess, so none is made.
const AMBIGUOUS_SCORE: f64 = 0.9;

// The weights of the votes on which side is left. Each vote lies between about -1 and 1.
/// A side in a bone's name outweighs all the others together.
const NAME_VOTE_WEIGHT: f64 = 100.0;
/// The forward axis that the file declares outweighs the geometry.
const DECLARED_FORWARD_VOTE_WEIGHT: f64 = 10.0;
/// Toes point forwards.
const TOES_VOTE_WEIGHT: f64 = 2.0;
/// Knees bend forwards and elbows back. The bend is in limb lengths, so it is small and needs the larger weight.
const BEND_VOTE_WEIGHT: f64 = 4.0;
/// Only breaks a tie, in favour of facing +Z.
const DEFAULT_FORWARD_VOTE_WEIGHT: f64 = 0.02;

/// Two chains with matching bone lengths that branch from one joint.
struct MirroredChains {
    fork: NodeId,
    pairs: Vec<JointPair>,
}

/// Two arms or two legs.
struct LimbPair<'a> {
    chains: &'a MirroredChains,
    /// Where in the chains the upper, middle and end joints are.
    indices: [usize; 3],
}

impl LimbPair<'_> {
    fn joints(&self) -> [JointPair; 3] {
        self.indices.map(|index| self.chains.pairs[index])
    }

    fn before(&self) -> Option<JointPair> {
        self.indices[0].checked_sub(1).map(|index| self.chains.pairs[index])
    }

    fn after(&self) -> Option<JointPair> {
        self.chains.pairs.get(self.indices[2] + 1).copied()
    }

    fn lengths(&self, skeleton: &Skeleton) -> [f64; 2] {
        let [upper, middle, end] = self.joints();
        [mean_distance(skeleton, upper, middle), mean_distance(skeleton, middle, end)]
    }

    fn length(&self, skeleton: &Skeleton) -> f64 {
        self.lengths(skeleton).iter().sum()
    }
}

pub(super) fn find_limbs(skeleton: &Skeleton, humanoid: &mut Humanoid) -> Option<()> {
    let chains = (skeleton.joints.len() <= MAX_JOINTS).then(|| all_mirrored_chains(skeleton))?;
    let legs = unambiguous_best(skeleton, chains.iter().filter_map(|chains| as_legs(skeleton, chains)))?;
    let arms = unambiguous_best(skeleton, chains.iter().filter_map(|chains| as_arms(skeleton, chains, &legs)))?;

    let across = |pair: JointPair| skeleton.position(pair[0]) - skeleton.position(pair[1]);
    let first_side = (across(legs.joints()[0]) + across(legs.joints()[1])).with_y(0.0).try_normalize()?;
    let left = first_side * first_is_left(skeleton, &legs, &arms, first_side).signum();
    let leg_roles =
        LEG.into_iter().zip(legs.joints().map(Some)).chain([(Role::Toes as super::SidedRole, legs.after())]);
    let arm_roles = ARM.into_iter().zip(arms.joints().map(Some)).chain([(Role::Shoulder as _, arms.before())]);
    let sides = |limbs: &LimbPair| {
        if across(limbs.joints()[0]).dot(left) > 0.0 { Side::BOTH } else { [Side::Right, Side::Left] }
    };
    for ((role, pair), sides) in leg_roles.zip([sides(&legs); 4]).chain(arm_roles.zip([sides(&arms); 4])) {
        for (joint, side) in pair.into_iter().flatten().zip(sides) {
            if skeleton.names[joint].part != Some(BodyPart::Tip) || skeleton.deforms(joint) {
                humanoid.assign(role(side), joint, MatchRule::RoleFromShape);
            }
        }
    }
    Some(())
}

fn mean_distance(skeleton: &Skeleton, from: JointPair, to: JointPair) -> f64 {
    (skeleton.distance(from[0], to[0]) + skeleton.distance(from[1], to[1])) / 2.0
}

fn all_mirrored_chains(skeleton: &Skeleton) -> Vec<MirroredChains> {
    let mut found = Vec::new();
    for &fork in &skeleton.joints {
        let limbs: Vec<_> = skeleton.children[fork].iter().filter(|&&c| !skeleton.children[c].is_empty()).collect();
        for (a, b) in (0..limbs.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let (reach, pairs) = longest_mirrored_path(skeleton, [*limbs[a], *limbs[b]], MAX_DEPTH);
            let [first, second] = pairs[0].map(|joint| skeleton.distance(fork, joint));
            if pairs.len() >= 3 && (first - second).abs() < MAX_FORK_ASYMMETRY * reach {
                found.push(MirroredChains { fork, pairs });
            }
        }
    }
    found
}

/// The longest path down from two joints on which the bones stay alike in length, and that length.
fn longest_mirrored_path(skeleton: &Skeleton, top: JointPair, depth: usize) -> (f64, Vec<JointPair>) {
    let mut best = (0.0, Vec::new());
    let [lefts, rights] = top.map(|joint| if depth > 0 { &skeleton.children[joint][..] } else { &[] });
    for pair in lefts.iter().flat_map(|&a| rights.iter().map(move |&b| [a, b])) {
        let [a, b] = [0, 1].map(|side| skeleton.distance(top[side], pair[side]));
        let (below, pairs) = longest_mirrored_path(skeleton, pair, depth - 1);
        // Subtracting the difference pairs each finger with its own mirror image.
        let reach = below + a.min(b) - (a - b).abs();
        if (a - b).abs() <= MAX_ASYMMETRY * a.max(b) + MAX_ASYMMETRY_FROM_CHAIN * below && reach >= best.0 {
            best = (reach, pairs);
        }
    }
    best.1.insert(0, top);
    best
}

/// Each run of two long bones of similar length, up to the pair at index `last`.
fn two_bone_limbs<'a>(skeleton: &Skeleton, chains: &'a MirroredChains, last: usize) -> Vec<LimbPair<'a>> {
    let pairs = &chains.pairs[..=last];
    let longest = pairs.windows(2).map(|pair| mean_distance(skeleton, pair[0], pair[1])).fold(0.0, f64::max);
    let is_limb = |limbs: &LimbPair| {
        let [a, b] = limbs.lengths(skeleton);
        a.min(b) > MIN_LIMB_BONE_LENGTH * longest && LOWER_TO_UPPER_RATIO.contains(&(b / a))
    };
    // A twist joint in the chain splits a bone into two collinear halves.
    let is_split_by_twist = |start: usize| {
        let [a, b] = [start, start + 1].map(|at| mean_distance(skeleton, pairs[at], pairs[at + 1]));
        mean_distance(skeleton, pairs[start], pairs[start + 2]) > MIN_STRAIGHTNESS * (a + b)
            && a.min(b) > MIN_TWIST_SPLIT_RATIO * a.max(b)
    };
    let with_twist =
        (0..pairs.len().saturating_sub(4)).filter(|&start| is_split_by_twist(start) && is_split_by_twist(start + 2));
    let with_twist: Vec<_> =
        with_twist.map(|at| LimbPair { chains, indices: [at, at + 2, at + 4] }).filter(is_limb).collect();
    let whole = (0..pairs.len().saturating_sub(2)).map(|at| LimbPair { chains, indices: [at, at + 1, at + 2] });
    if with_twist.is_empty() { whole.filter(is_limb).collect() } else { with_twist }
}

/// Scored by how far down they reach.
fn as_legs<'a>(skeleton: &Skeleton, chains: &'a MirroredChains) -> Option<(f64, LimbPair<'a>)> {
    two_bone_limbs(skeleton, chains, chains.pairs.len() - 1).into_iter().find_map(|legs| if_standing(skeleton, legs))
}

fn if_standing<'a>(skeleton: &Skeleton, legs: LimbPair<'a>) -> Option<(f64, LimbPair<'a>)> {
    let chains = legs.chains;
    let [hip, knee, _] = legs.joints().map(|pair| skeleton.midpoint(pair).y);
    // In mid-stride only one foot is down.
    let ankle = legs.joints()[2].into_iter().map(|joint| skeleton.position(joint).y).fold(f64::INFINITY, f64::min);
    let lowest = skeleton.bones().filter(|&bone| skeleton.is_weighted(bone) || skeleton.is_ancestor(chains.fork, bone));
    let lowest = lowest.map(|bone| skeleton.position(bone).y).fold(ankle, f64::min);
    // IK controls are parented to a root on the ground, and lowered arms end well above it.
    let stands = skeleton.position(chains.fork).y > knee && ankle - lowest < MAX_ANKLE_HEIGHT * (hip - ankle);
    (stands && hip - ankle > MIN_LEG_DROP * legs.length(skeleton)).then_some((hip - ankle, legs))
}

/// Scored by length, and far higher with fingers, so that wings and pigtails lose.
fn as_arms<'a>(skeleton: &Skeleton, chains: &'a MirroredChains, legs: &LimbPair) -> Option<(f64, LimbPair<'a>)> {
    let digits = |joint: NodeId| skeleton.children[joint].iter().filter(|&&c| !skeleton.children[c].is_empty()).count();
    let hand = (2..chains.pairs.len()).find(|&index| chains.pairs[index].iter().all(|&joint| digits(joint) >= 2));
    let mut found = two_bone_limbs(skeleton, chains, hand.unwrap_or(chains.pairs.len() - 1));
    let starts_near = |arms: &LimbPair| {
        mean_distance(skeleton, chains.pairs[0], arms.joints()[0]) < MAX_CLAVICLE_LENGTH * arms.length(skeleton)
    };
    if found.iter().any(starts_near) {
        found.retain(starts_near);
    }
    let mut arms = found.pop()?;
    if let Some(earlier) = found.pop().filter(|_| hand != Some(arms.indices[2])) {
        // A forearm with a long hand can pass for an arm, but a clavicle starts at the centre line.
        let ([first, second], [left, right]) = (arms.lengths(skeleton), earlier.joints()[0]);
        if second < MAX_HAND_TO_FOREARM * first
            && skeleton.distance(left, right) > MIN_SHOULDER_WIDTH * earlier.length(skeleton)
        {
            arms = earlier;
        }
    }
    let trunk = skeleton.midpoint(arms.joints()[0]) - skeleton.midpoint(legs.joints()[0]);
    let is_upright =
        trunk.y > UPRIGHT_TRUNK_COSINE * trunk.length() && trunk.y > MIN_TRUNK_HEIGHT * legs.length(skeleton);
    // Some rigs start at the chest and run down to the legs, and some hang all their limbs on one bone.
    let is_on_trunk = skeleton.position(chains.fork).y > skeleton.position(legs.chains.fork).y
        || chains.fork == legs.chains.fork && arms.joints()[0].iter().all(|&arm| skeleton.deforms(arm));
    let score = arms.length(skeleton) * if hand.is_some() { FINGERS_SCORE_FACTOR } else { 1.0 };
    (is_upright && is_on_trunk && score > MIN_ARM_SCORE * trunk.y).then_some((score, arms))
}

/// The best candidate, if no other comes close. Those that deform a mesh go before those that do not.
fn unambiguous_best<'a>(
    skeleton: &Skeleton,
    candidates: impl Iterator<Item = (f64, LimbPair<'a>)>,
) -> Option<LimbPair<'a>> {
    let deforms = |limbs: &LimbPair| limbs.joints().as_flattened().iter().any(|&joint| skeleton.deforms(joint));
    let mut ranked: Vec<_> = candidates.collect();
    if ranked.iter().any(|(_, limbs)| deforms(limbs)) {
        ranked.retain(|(_, limbs)| deforms(limbs));
    }
    sort_by_number(&mut ranked, |&(score, _)| score);
    let (score, best) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| *second < AMBIGUOUS_SCORE * score).then_some(best)
}

/// A vote, positive if the legs' first chain is the left one.
fn first_is_left(skeleton: &Skeleton, legs: &LimbPair, arms: &LimbPair, first_side: DVec3) -> f64 {
    let forward = first_side.cross(DVec3::Y);
    let bend = |limbs: &LimbPair| {
        let [upper, middle, end] = limbs.joints().map(|pair| skeleton.midpoint(pair));
        (middle - upper).reject_from(end - upper).dot(forward) / limbs.length(skeleton)
    };
    let [left_foot, right_foot] = legs.joints()[2].map(|foot| skeleton.patches[foot].map(|patch| patch.centre()));
    let ahead =
        legs.after().map(|toes| skeleton.midpoint(toes)).or(left_foot.zip(right_foot).map(|(a, b)| a.midpoint(b)));
    let toes = ahead.map(|ahead| ahead - skeleton.midpoint(legs.joints()[2]));
    let named = skeleton.names[legs.joints()[0][0]].side.map(|side| if side == Side::Left { 1.0 } else { -1.0 });
    let declared = skeleton.scene.declared_forward.map(|declared| declared.as_dvec3().dot(forward));
    let votes = [
        (NAME_VOTE_WEIGHT, named),
        (DECLARED_FORWARD_VOTE_WEIGHT, declared),
        (TOES_VOTE_WEIGHT, toes.map(|toes| toes.normalize_or_zero().dot(forward))),
        (BEND_VOTE_WEIGHT, Some(bend(legs) - bend(arms))),
        (DEFAULT_FORWARD_VOTE_WEIGHT, Some(forward.z)),
    ];
    votes.into_iter().filter_map(|(weight, vote)| Some(weight * vote.filter(|vote| vote.is_finite())?)).sum()
}
