//! Limbs from joint positions and parents alone. Lengths carry the evidence, since they survive a posed rest.

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};

use super::{ARM, Humanoid, LEG};
use crate::matching::MatchRule;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::Part;

/// Corresponding joints on the two sides, before it is known which side is which.
type Twins = [NodeId; 2];

/// The search is quadratic, and no humanoid needs more.
const MOST_JOINTS: usize = 2000;
const DEEPEST: usize = 10;

/// Two chains of equal build that leave one joint.
struct Chains {
    fork: NodeId,
    links: Vec<Twins>,
}

/// Two arms or two legs.
struct Limbs<'a> {
    chains: &'a Chains,
    /// Where in the chains the upper, middle and end joints are.
    places: [usize; 3],
}

impl Limbs<'_> {
    fn joints(&self) -> [Twins; 3] {
        self.places.map(|place| self.chains.links[place])
    }

    fn before(&self) -> Option<Twins> {
        self.places[0].checked_sub(1).map(|place| self.chains.links[place])
    }

    fn after(&self) -> Option<Twins> {
        self.chains.links.get(self.places[2] + 1).copied()
    }

    fn lengths(&self, skeleton: &Skeleton) -> [f64; 2] {
        let [upper, middle, end] = self.joints();
        [span(skeleton, upper, middle), span(skeleton, middle, end)]
    }

    fn length(&self, skeleton: &Skeleton) -> f64 {
        self.lengths(skeleton).iter().sum()
    }
}

pub(super) fn find_limbs(skeleton: &Skeleton, humanoid: &mut Humanoid) -> Option<()> {
    let chains = (skeleton.joints.len() <= MOST_JOINTS).then(|| all_chains(skeleton))?;
    let legs = clear_best(skeleton, chains.iter().filter_map(|chains| as_legs(skeleton, chains)))?;
    let arms = clear_best(skeleton, chains.iter().filter_map(|chains| as_arms(skeleton, chains, &legs)))?;

    let across = |twins: Twins| skeleton.position(twins[0]) - skeleton.position(twins[1]);
    let first_side = (across(legs.joints()[0]) + across(legs.joints()[1])).with_y(0.0).try_normalize()?;
    let left = first_side * first_is_left(skeleton, &legs, &arms, first_side).signum();
    let leg_roles = LEG.into_iter().zip(legs.joints().map(Some)).chain([(Role::Toes as super::Sided, legs.after())]);
    let arm_roles = ARM.into_iter().zip(arms.joints().map(Some)).chain([(Role::Shoulder as _, arms.before())]);
    let sides =
        |limbs: &Limbs| if across(limbs.joints()[0]).dot(left) > 0.0 { Side::BOTH } else { [Side::Right, Side::Left] };
    for ((role, twins), sides) in leg_roles.zip([sides(&legs); 4]).chain(arm_roles.zip([sides(&arms); 4])) {
        for (joint, side) in twins.into_iter().flatten().zip(sides) {
            if skeleton.names[joint].part != Some(Part::Tip) {
                humanoid.assign(role(side), joint, MatchRule::RoleFromShape);
            }
        }
    }
    Some(())
}

fn span(skeleton: &Skeleton, from: Twins, to: Twins) -> f64 {
    (skeleton.distance(from[0], to[0]) + skeleton.distance(from[1], to[1])) / 2.0
}

fn all_chains(skeleton: &Skeleton) -> Vec<Chains> {
    let mut found = Vec::new();
    for &fork in &skeleton.joints {
        let limbs: Vec<_> = skeleton.children[fork].iter().filter(|&&c| !skeleton.children[c].is_empty()).collect();
        for (a, b) in (0..limbs.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let (reach, links) = longest_twins(skeleton, [*limbs[a], *limbs[b]], DEEPEST);
            let [first, second] = links[0].map(|joint| skeleton.distance(fork, joint));
            if links.len() >= 3 && (first - second).abs() < 0.15 * reach {
                found.push(Chains { fork, links });
            }
        }
    }
    found
}

/// The longest way down from two joints on which the bones stay alike in length, and that length.
fn longest_twins(skeleton: &Skeleton, top: Twins, depth: usize) -> (f64, Vec<Twins>) {
    let mut best = (0.0, Vec::new());
    let [lefts, rights] = top.map(|joint| if depth > 0 { &skeleton.children[joint][..] } else { &[] });
    for twins in lefts.iter().flat_map(|&a| rights.iter().map(move |&b| [a, b])) {
        let [a, b] = [0, 1].map(|side| skeleton.distance(top[side], twins[side]));
        let (below, links) = longest_twins(skeleton, twins, depth - 1);
        // A captured actor's sides differ a little. The closer fit wins among fingers.
        let reach = below + a.min(b) - (a - b).abs();
        if (a - b).abs() <= 0.15 * a.max(b) + 0.03 * below && reach >= best.0 {
            best = (reach, links);
        }
    }
    best.1.insert(0, top);
    best
}

/// Each place, up to the link `last`, where two long bones of like length follow each other.
fn hinges<'a>(skeleton: &Skeleton, chains: &'a Chains, last: usize) -> Vec<Limbs<'a>> {
    let links = &chains.links[..=last];
    let longest = links.windows(2).map(|pair| span(skeleton, pair[0], pair[1])).fold(0.0, f64::max);
    let is_hinge = |limbs: &Limbs| {
        let [a, b] = limbs.lengths(skeleton);
        a.min(b) > 0.5 * longest && (0.55..=1.8).contains(&(b / a))
    };
    // A bone with a twist joint in line is two halves on one straight line.
    let is_halved = |start: usize| {
        let [a, b] = [start, start + 1].map(|at| span(skeleton, links[at], links[at + 1]));
        span(skeleton, links[start], links[start + 2]) > 0.9999 * (a + b) && a.min(b) > 0.5 * a.max(b)
    };
    let halved = (0..links.len().saturating_sub(4)).filter(|&start| is_halved(start) && is_halved(start + 2));
    let halved: Vec<_> = halved.map(|at| Limbs { chains, places: [at, at + 2, at + 4] }).filter(is_hinge).collect();
    let whole = (0..links.len().saturating_sub(2)).map(|at| Limbs { chains, places: [at, at + 1, at + 2] });
    if halved.is_empty() { whole.filter(is_hinge).collect() } else { halved }
}

/// Scored by how far down they reach.
fn as_legs<'a>(skeleton: &Skeleton, chains: &'a Chains) -> Option<(f64, Limbs<'a>)> {
    let legs = hinges(skeleton, chains, chains.links.len() - 1).into_iter().next()?;
    let [hip, knee, _] = legs.joints().map(|twins| skeleton.midpoint(twins).y);
    // In mid-stride only one foot is down.
    let ankle = legs.joints()[2].into_iter().map(|joint| skeleton.position(joint).y).fold(f64::INFINITY, f64::min);
    let lowest = skeleton.bones().filter(|&bone| skeleton.is_weighted(bone) || skeleton.is_above(chains.fork, bone));
    let lowest = lowest.map(|bone| skeleton.position(bone).y).fold(ankle, f64::min);
    // IK controls hang from a root on the ground, and lowered arms end well above it.
    let stands = skeleton.position(chains.fork).y > knee && ankle - lowest < 0.7 * (hip - ankle);
    (stands && hip - ankle > 0.5 * legs.length(skeleton)).then_some((hip - ankle, legs))
}

/// Scored by length, and far higher with fingers, so that wings and pigtails lose.
fn as_arms<'a>(skeleton: &Skeleton, chains: &'a Chains, legs: &Limbs) -> Option<(f64, Limbs<'a>)> {
    let digits = |joint: NodeId| skeleton.children[joint].iter().filter(|&&c| !skeleton.children[c].is_empty()).count();
    let hand = (2..chains.links.len()).find(|&link| chains.links[link].iter().all(|&joint| digits(joint) >= 2));
    let mut found = hinges(skeleton, chains, hand.unwrap_or(chains.links.len() - 1));
    let mut arms = found.pop()?;
    if let Some(earlier) = found.pop().filter(|_| hand != Some(arms.places[2])) {
        // A forearm with a long hand can pass for an arm, but a clavicle starts at the centre line.
        let ([first, second], [left, right]) = (arms.lengths(skeleton), earlier.joints()[0]);
        if second < 0.75 * first && skeleton.distance(left, right) > 0.3 * earlier.length(skeleton) {
            arms = earlier;
        }
    }
    let trunk = skeleton.midpoint(arms.joints()[0]) - skeleton.midpoint(legs.joints()[0]);
    let is_upright = trunk.y > 0.75 * trunk.length() && trunk.y > 0.2 * legs.length(skeleton);
    let hangs_on_trunk = skeleton.position(chains.fork).y > skeleton.position(legs.chains.fork).y
        && skeleton.fork(chains.fork, legs.chains.fork).is_some_and(|hips| hips != chains.fork);
    let score = arms.length(skeleton) * if hand.is_some() { 3.0 } else { 1.0 };
    (is_upright && hangs_on_trunk && score > 0.25 * trunk.y).then_some((score, arms))
}

/// The best candidate, if none comes within a tenth of it. Those that deform a mesh go before those that do not.
fn clear_best<'a>(skeleton: &Skeleton, candidates: impl Iterator<Item = (f64, Limbs<'a>)>) -> Option<Limbs<'a>> {
    let deforms = |limbs: &Limbs| limbs.joints().as_flattened().iter().any(|&joint| skeleton.is_weighted(joint));
    let mut ranked: Vec<_> = candidates.collect();
    if ranked.iter().any(|(_, limbs)| deforms(limbs)) {
        ranked.retain(|(_, limbs)| deforms(limbs));
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (score, best) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| *second < 0.9 * score).then_some(best)
}

/// A vote, positive if the legs' first chain is the left one.
fn first_is_left(skeleton: &Skeleton, legs: &Limbs, arms: &Limbs, first_side: DVec3) -> f64 {
    let forward = first_side.cross(DVec3::Y);
    let bend = |limbs: &Limbs| {
        let [upper, middle, end] = limbs.joints().map(|twins| skeleton.midpoint(twins));
        (middle - upper).reject_from(end - upper).dot(forward) / limbs.length(skeleton)
    };
    let toes = legs.after().map(|toes| skeleton.midpoint(toes) - skeleton.midpoint(legs.joints()[2]));
    let named = skeleton.names[legs.joints()[0][0]].side.map(|side| if side == Side::Left { 1.0 } else { -1.0 });
    let declared = skeleton.scene.declared_forward.map(|declared| declared.as_dvec3().dot(forward));
    let votes = [
        (100.0, named),
        (10.0, declared),
        (2.0, toes.map(|toes| toes.normalize_or_zero().dot(forward))),
        (4.0, Some(bend(legs) - bend(arms))),
        (0.02, Some(forward.z)),
    ];
    votes.into_iter().filter_map(|(weight, vote)| Some(weight * vote.filter(|vote| vote.is_finite())?)).sum()
}
