//! The root, hips, spine, neck and head: from where the limbs meet, or from names if there are no limbs.

use std::cmp::Ordering;

use sinew_core::model::{NodeId, Role, Side};

use super::named::sole;
use super::{Humanoid, LEG};
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::Part;

/// Whether names show at least two of the hips, the spine, the neck and the head.
pub(super) fn is_named(skeleton: &Skeleton) -> bool {
    let has = |&part: &Part| skeleton.bones().any(|bone| is_central(skeleton, bone, part));
    [Part::Hip, Part::Spine, Part::Neck, Part::Head].into_iter().filter(has).count() >= 2
}

pub(super) fn find(skeleton: &Skeleton, trusts_shape: bool, humanoid: &mut Humanoid) {
    let fork_of = |role| humanoid.both(role).and_then(|[left, right]| skeleton.fork(left, right));
    let (legs, arms) = (fork_of(Role::UpperLeg), fork_of(Role::UpperArm).or(fork_of(Role::Shoulder)));
    let assign = |humanoid: &mut Humanoid, role, joint: Option<NodeId>| {
        let Some(joint) = joint else { return };
        let is_named = skeleton.names[joint].part.is_some();
        humanoid.assign(role, joint, if is_named { MatchRule::RoleFromName } else { MatchRule::RoleFromShape });
    };

    let named_head = sole(skeleton, Part::Head, None, |head| arms.is_none_or(|arms| skeleton.is_above(arms, head)));
    assign(
        humanoid,
        Role::Head,
        named_head.or_else(|| head_by_shape(skeleton, humanoid, arms.filter(|_| trusts_shape)?)),
    );
    assign(humanoid, Role::Hips, hips(skeleton, humanoid, legs, arms));
    assign(humanoid, Role::Root, root(skeleton, humanoid));

    (humanoid.spine, humanoid.neck) = chains(skeleton, humanoid, arms);
    let spine = humanoid.spine.clone();
    assign(humanoid, Role::Spine, spine.first().copied());
    assign(humanoid, Role::Chest, spine.get((spine.len().saturating_sub(1) / 2).max(1)).copied());
    assign(humanoid, Role::UpperChest, spine.last().copied());
    assign(humanoid, Role::Neck, humanoid.neck.first().copied());

    let Some(head) = humanoid.get(Role::Head) else { return };
    let eyes = Side::BOTH.map(|side| (Role::Eye(side), Part::Eye));
    for (role, part) in eyes.into_iter().chain([(Role::Jaw, Part::Jaw)]) {
        assign(humanoid, role, sole(skeleton, part, role.side(), |joint| skeleton.is_above(head, joint)));
    }
}

fn is_central(skeleton: &Skeleton, joint: NodeId, part: Part) -> bool {
    skeleton.names[joint].part == Some(part) && skeleton.names[joint].side.is_none()
}

/// Where the legs and the spine part, unless that is a Biped's spine, from which it hangs its thighs.
fn hips(skeleton: &Skeleton, humanoid: &Humanoid, legs: Option<NodeId>, arms: Option<NodeId>) -> Option<NodeId> {
    let Some(legs) = legs else { return sole(skeleton, Part::Hip, None, |_| true) };
    let upper_body = arms.or_else(|| sole(skeleton, Part::Spine, None, |_| true));
    let fork = upper_body.map_or(Some(legs), |upper_body| skeleton.fork(legs, upper_body))?;
    let thighs = skeleton.midpoint(humanoid.both(Role::UpperLeg)?);
    let is_pelvis = |&above: &NodeId| match skeleton.names[fork].part {
        Some(part) => part == Part::Spine && is_central(skeleton, above, Part::Hip),
        None => skeleton.position(above).distance(thighs) < 0.1 * skeleton.position(fork).distance(thighs),
    };
    Some(skeleton.parent[fork].filter(is_pelvis).unwrap_or(fork))
}

/// Whether the arms part at an unnamed joint well above them: a Biped's neck, from which it hangs its clavicles.
fn arms_hang_on_neck(skeleton: &Skeleton, humanoid: &Humanoid, fork: NodeId) -> bool {
    let both = humanoid.both(Role::Shoulder).zip(skeleton.parent[fork]).filter(|_| skeleton.names[fork].part.is_none());
    both.is_some_and(|(clavicles, below)| {
        let bone = skeleton.position(fork) - skeleton.position(below);
        (skeleton.position(fork) - skeleton.midpoint(clavicles)).dot(bone) > 0.1 * bone.length_squared()
    })
}

/// An ancestor of the hips that lies on the ground. Without legs to measure by, only a name can tell.
fn root(skeleton: &Skeleton, humanoid: &Humanoid) -> Option<NodeId> {
    let hips = humanoid.get(Role::Hips)?;
    let is_low = |joint: NodeId| {
        humanoid.limb(LEG, Side::Left).map(|[thigh, _, foot]| {
            let down = skeleton.position(foot) - skeleton.position(thigh);
            (skeleton.position(joint) - skeleton.position(thigh)).dot(down) > 0.7 * down.length_squared()
        })
    };
    let named = |&joint: &NodeId| is_central(skeleton, joint, Part::Root) && is_low(joint) != Some(false);
    let grounded = |&joint: &NodeId| skeleton.is_bone(joint) && is_low(joint) == Some(true);
    skeleton.ancestors(hips).find(named).or_else(|| skeleton.ancestors(hips).find(grounded))
}

/// The spine and the neck.
fn chains(skeleton: &Skeleton, humanoid: &Humanoid, arms: Option<NodeId>) -> (Vec<NodeId>, Vec<NodeId>) {
    let is_trunk = |joint: NodeId| [Part::Spine, Part::Neck].iter().any(|&part| is_central(skeleton, joint, part));
    let (hips, head) = (humanoid.get(Role::Hips), humanoid.get(Role::Head));
    let last_named = || {
        let first = sole(skeleton, Part::Spine, None, |_| true)?;
        let next = |&joint: &NodeId| only(skeleton.children[joint].iter().copied().filter(|&child| is_trunk(child)));
        std::iter::successors(Some(first), next).last()
    };
    let Some(top) = head.map_or_else(|| last_named().or(arms), |head| skeleton.parent[head]) else {
        return Default::default();
    };
    let mut path: Vec<_> = [top].into_iter().chain(skeleton.ancestors(top)).collect();
    let below_hips = path.iter().position(|&joint| Some(joint) == hips);
    path.truncate(below_hips.unwrap_or_else(|| path.iter().take_while(|&&joint| is_trunk(joint)).count()));
    path.reverse();
    path.retain(|&joint| !is_central(skeleton, joint, Part::Hip));

    let is_neck = |&joint: &NodeId| Some(joint) == humanoid.get(Role::Neck) || is_central(skeleton, joint, Part::Neck);
    let fork = path.iter().position(|&joint| Some(joint) == arms);
    let past_arms = fork.map(|at| if at > 0 && arms_hang_on_neck(skeleton, humanoid, path[at]) { at } else { at + 1 });
    let neck = path.split_off(path.iter().position(is_neck).or(past_arms).unwrap_or(path.len()));
    (path, neck)
}

/// Climbs the middle from where the arms part, to the joint that carries a face or to the last that is no marker.
fn head_by_shape(skeleton: &Skeleton, humanoid: &Humanoid, chest: NodeId) -> Option<NodeId> {
    let (arms, thighs) = (humanoid.both(Role::UpperArm)?, humanoid.both(Role::UpperLeg)?);
    let up = (skeleton.midpoint(arms) - skeleton.midpoint(thighs)).try_normalize()?;
    let height = |joint: NodeId| (skeleton.position(joint) - skeleton.midpoint(arms)).dot(up);
    let top_of = |joint: NodeId| skeleton.subtree(joint).into_iter().map(height).fold(f64::MIN, f64::max);
    let is_arm = |joint: NodeId| arms.iter().any(|&arm| arm == joint || skeleton.is_above(joint, arm));
    let branches = |joint: NodeId| {
        let is_limb = move |&child: &NodeId| skeleton.is_bone(child) && skeleton.names[child].part != Some(Part::Tip);
        skeleton.children[joint].iter().copied().filter(is_limb)
    };
    let first = branches(chest).filter(|&child| !is_arm(child)).max_by(|&a, &b| top_of(a).total_cmp(&top_of(b)))?;
    let climb = |&joint: &NodeId| only(branches(joint)).filter(|&child| height(child) >= height(joint));
    let mut path: Vec<_> = std::iter::successors(Some(first), climb).take(8).collect();

    if arms_hang_on_neck(skeleton, humanoid, chest) {
        path.insert(0, chest);
    }
    if let [.., neck, head, last] = path[..] {
        // A marker moves less of the mesh than the head. Where no weights tell, a skull is longer than a neck bone.
        let is_marker = match skeleton.vertex_counts[head].cmp(&skeleton.vertex_counts[last]) {
            Ordering::Equal => skeleton.distance(head, last) > 0.95 * skeleton.distance(neck, head),
            order => order == Ordering::Greater,
        };
        if (is_marker || marks_ends(skeleton, humanoid) && skeleton.is_weighted(head))
            && branches(last).next().is_none()
        {
            path.pop();
        }
    }
    path.pop().filter(|_| top_of(first) > 0.0)
}

/// A rig that marks the ends of its toes or fingers marks the top of its head too, whatever weight that has caught.
fn marks_ends(skeleton: &Skeleton, humanoid: &Humanoid) -> bool {
    let next = |&joint: &NodeId| only(skeleton.children[joint].iter().copied().filter(|&it| skeleton.is_bone(it)));
    let has_fourth_joints = |hand: NodeId| {
        let fingers = skeleton.children[hand].iter().map(|&top| Vec::from_iter(std::iter::successors(Some(top), next)));
        // With a metacarpal, which starts near the wrist, four joints are none too many.
        let starts_at_knuckle =
            |line: &[NodeId]| skeleton.distance(hand, line[0]) > 0.6 * skeleton.distance(hand, line[1]);
        fingers.filter(|line| line.len() == 4 && starts_at_knuckle(line)).count() >= 2
    };
    humanoid.both(Role::Toes).is_some_and(|toes| toes.iter().all(|toe| next(toe).is_some()))
        || humanoid.both(Role::Hand).is_some_and(|hands| hands.into_iter().all(has_fourth_joints))
}
