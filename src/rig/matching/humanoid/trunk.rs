//! The root, hips, spine, neck and head: from where the limbs meet, or from names if there are no limbs.

use std::cmp::Ordering;

use sinew_core::model::{NodeId, Role, Side};

use super::named::find_unique;
use super::{Humanoid, LEG};
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// As a fraction of the fork's distance from the thighs. An unnamed parent that is this near them is the real pelvis.
const MAX_PELVIS_DISTANCE: f64 = 0.1;
/// As a fraction of the bone that leads to the arms' fork. A fork this far above the clavicles is the neck.
const MIN_NECK_RISE: f64 = 0.1;
/// As a fraction of the way from thigh to foot. An ancestor of the hips that lies lower is on the ground.
const MIN_ROOT_DROP: f64 = 0.7;
/// The most joints that are followed up from the chest: a neck, a head and a marker, with room to spare.
const MAX_NECK_JOINTS: usize = 8;
/// As a fraction of the bone before it. A last bone this long is the skull, so its end is a marker.
const MIN_SKULL_TO_NECK: f64 = 0.95;
/// As a fraction of the next joint's distance from the wrist. A finger that starts farther out has no metacarpal.
const MIN_KNUCKLE_DISTANCE: f64 = 0.6;

/// As a fraction of the shoulders' width: how much nearer to one than to the other a bone of the trunk may be.
const MAX_OFF_CENTRE: f64 = 0.2;
/// As a fraction of the way from the thighs to the shoulders. Arms that fork lower miss the bend of the spine.
const MIN_CHEST_HEIGHT: f64 = 0.25;
/// In trunk heights. A bone that carries the legs, and starts this far below the one with the arms, is a lower one.
const MIN_REVERSED_DROP: f64 = 0.25;
/// The cosine of about 45°. Only under a trunk that leans less do heights show what is on the ground.
const UPRIGHT_COSINE: f64 = 0.7;
/// As a fraction of the skin above a neck's bone. A child that carries this much is the head, or leads to it.
const MIN_HEAD_AREA: f64 = 0.6;

/// Whether names show at least two of the hips, the spine, the neck and the head.
pub(super) fn is_named(skeleton: &Skeleton) -> bool {
    let has = |&part: &BodyPart| skeleton.bones().any(|bone| is_central(skeleton, bone, part));
    [BodyPart::Hip, BodyPart::Spine, BodyPart::Neck, BodyPart::Head].into_iter().filter(has).count() >= 2
}

pub(super) fn find(skeleton: &mut Skeleton, may_use_shape: bool, humanoid: &mut Humanoid) {
    reverse_hanging_spine(skeleton, humanoid);
    hang_limbs_on_trunk(skeleton, humanoid);
    assign_roles(skeleton, may_use_shape, humanoid);
}

/// Some rigs start at the head or the chest, and run down to the legs. Those get their lowest bone as their top one.
fn reverse_hanging_spine(skeleton: &mut Skeleton, humanoid: &Humanoid) -> Option<()> {
    let limbs = [humanoid.both(Role::UpperLeg)?, humanoid.both(Role::UpperArm)?];
    let [pelvis, chest] = limbs.map(|[left, right]| skeleton.common_ancestor(left, right));
    let ((pelvis, chest), [base, shoulders]) = (pelvis.zip(chest)?, limbs.map(|pair| skeleton.midpoint(pair)));
    let is_high =
        |joint: NodeId| skeleton.position(joint).distance(shoulders) < skeleton.position(joint).distance(base);
    let drop =
        (skeleton.position(chest) - skeleton.position(pelvis)).dot(shoulders - base) / shoulders.distance_squared(base);
    let is_reversed = skeleton.is_ancestor(chest, pelvis) && is_high(chest) && drop > MIN_REVERSED_DROP;
    (is_reversed && humanoid.get(Role::Hips).is_none()).then_some(())?;
    let is_trunk = |&joint: &NodeId| !skeleton.is_ancestor(joint, chest) || is_high(joint) && skeleton.deforms(joint);
    let spine: Vec<_> = [pelvis].into_iter().chain(skeleton.ancestors(pelvis).take_while(is_trunk)).collect();
    let mut parents = skeleton.parent.clone();
    parents[pelvis] = parents[*spine.last()?];
    spine.windows(2).for_each(|pair| parents[pair[1]] = Some(pair[0]));
    skeleton.set_parents(parents);
    Some(())
}

/// Moves legs that hang on a root on the ground to the base of the trunk, and arms that hang below the chest to it.
fn hang_limbs_on_trunk(skeleton: &mut Skeleton, humanoid: &Humanoid) -> Option<()> {
    let (thighs, arms) = (humanoid.both(Role::UpperLeg)?, humanoid.both(Role::UpperArm)?);
    let (base, shoulders) = (skeleton.midpoint(thighs), skeleton.midpoint(arms));
    let along = (shoulders - base) / shoulders.distance_squared(base);
    let height = |skeleton: &Skeleton, joint: NodeId| (skeleton.position(joint) - base).dot(along);
    let fork_of = |skeleton: &Skeleton, [left, right]: [NodeId; 2]| skeleton.common_ancestor(left, right);

    // The trunk is the path to the head, or else to the highest bone between the shoulders.
    let is_limb =
        |joint: NodeId| thighs.iter().chain(&arms).any(|&top| top == joint || skeleton.is_ancestor(top, joint));
    let is_central = |joint: NodeId| is_between(skeleton, arms, joint);
    let central = skeleton.bones().filter(|&bone| skeleton.is_body(bone) && !is_limb(bone) && is_central(bone));
    let top = find_unique(skeleton, BodyPart::Head, None, |head| skeleton.is_body(head)).or_else(|| {
        let below_shoulders = central.filter(|&bone| height(skeleton, bone) < 1.0);
        below_shoulders.max_by(|&a, &b| height(skeleton, a).total_cmp(&height(skeleton, b)))
    })?;
    let trunk: Vec<_> = [top].into_iter().chain(skeleton.ancestors(top)).filter(|&it| skeleton.is_bone(it)).collect();

    let is_grounded = |joint: NodeId| {
        let feet = humanoid.both(Role::Foot).map_or(skeleton.floor, |feet| skeleton.midpoint(feet).y);
        let is_upright = along.normalize_or_zero().y > UPRIGHT_COSINE && base.y > feet;
        skeleton.is_container(joint) && !skeleton.is_bone(joint)
            || is_upright && base.y - skeleton.position(joint).y > MIN_ROOT_DROP * (base.y - feet)
    };
    let lowest = trunk.iter().copied().take_while(|&joint| !is_grounded(joint)).last()?;
    let is_below_shoulders = |&joint: &NodeId| {
        !matches!(skeleton.names[joint].part, Some(BodyPart::Neck | BodyPart::Head)) && height(skeleton, joint) < 1.0
    };
    let chest =
        trunk.iter().copied().take_while(|&joint| !is_grounded(joint)).find(is_below_shoulders).unwrap_or(lowest);
    let hangs_low =
        |fork: NodeId| fork != chest && !skeleton.is_ancestor(chest, fork) && height(skeleton, fork) < MIN_CHEST_HEIGHT;
    let moves = [
        (thighs, lowest, fork_of(skeleton, thighs).is_none_or(|it| it != lowest && !skeleton.is_ancestor(lowest, it))),
        (arms, chest, fork_of(skeleton, arms).is_none_or(hangs_low)),
    ];
    for (limbs, host, _) in moves.into_iter().filter(|&(.., is_wrong)| is_wrong) {
        // A clavicle or a pelvis goes along with its limb.
        let is_link = |&above: &NodeId| skeleton.is_body(above) && !trunk.contains(&above);
        let tops = limbs.map(|limb| skeleton.ancestors(limb).take_while(is_link).last().unwrap_or(limb));
        tops.into_iter().for_each(|top| skeleton.reattach(top, host));
    }
    Some(())
}

fn is_between(skeleton: &Skeleton, arms: [NodeId; 2], joint: NodeId) -> bool {
    let [left, right] = arms.map(|arm| skeleton.distance(joint, arm));
    (left - right).abs() < MAX_OFF_CENTRE * skeleton.distance(arms[0], arms[1])
}

fn assign_roles(skeleton: &Skeleton, may_use_shape: bool, humanoid: &mut Humanoid) {
    let fork_of = |role| humanoid.both(role).and_then(|[left, right]| skeleton.common_ancestor(left, right));
    let (legs, arms) = (fork_of(Role::UpperLeg), fork_of(Role::UpperArm).or(fork_of(Role::Shoulder)));
    let assign = |humanoid: &mut Humanoid, role, joint: Option<NodeId>| {
        let Some(joint) = joint else { return };
        let is_named = skeleton.names[joint].part.is_some();
        humanoid.assign(role, joint, if is_named { MatchRule::RoleFromName } else { MatchRule::RoleFromShape });
    };

    let named_head =
        find_unique(skeleton, BodyPart::Head, None, |head| arms.is_none_or(|arms| skeleton.is_ancestor(arms, head)));
    assign(
        humanoid,
        Role::Head,
        named_head.or_else(|| head_by_shape(skeleton, humanoid, arms.filter(|_| may_use_shape)?)),
    );
    assign(humanoid, Role::Hips, hips(skeleton, humanoid, legs, arms));
    assign(humanoid, Role::Root, root(skeleton, humanoid));
    let is_pelvis = |&fork: &NodeId| {
        humanoid.get(Role::Hips).is_some_and(|hips| skeleton.is_ancestor(hips, fork))
            && arms.is_some_and(|arms| arms != fork && !skeleton.is_ancestor(fork, arms))
    };
    humanoid.pelvis = legs.filter(is_pelvis);

    (humanoid.spine, humanoid.neck) = chains(skeleton, humanoid, arms);
    let spine = humanoid.spine.clone();
    assign(humanoid, Role::Spine, spine.first().copied());
    assign(humanoid, Role::Chest, spine.get((spine.len().saturating_sub(1) / 2).max(1)).copied());
    assign(humanoid, Role::UpperChest, spine.last().copied());
    assign(humanoid, Role::Neck, humanoid.neck.first().copied());

    let Some(head) = humanoid.get(Role::Head) else { return };
    let eyes = Side::BOTH.map(|side| (Role::Eye(side), BodyPart::Eye));
    for (role, part) in eyes.into_iter().chain([(Role::Jaw, BodyPart::Jaw)]) {
        assign(humanoid, role, find_unique(skeleton, part, role.side(), |joint| skeleton.is_ancestor(head, joint)));
    }
}

fn is_central(skeleton: &Skeleton, joint: NodeId, part: BodyPart) -> bool {
    skeleton.names[joint].part == Some(part) && skeleton.names[joint].side.is_none()
}

/// The common ancestor of the legs and the spine, or its parent in a 3ds Max Biped, whose thighs are on the spine.
fn hips(skeleton: &Skeleton, humanoid: &Humanoid, legs: Option<NodeId>, arms: Option<NodeId>) -> Option<NodeId> {
    let Some(legs) = legs else { return find_unique(skeleton, BodyPart::Hip, None, |_| true) };
    let upper_body = arms.or_else(|| find_unique(skeleton, BodyPart::Spine, None, |_| true));
    let fork = upper_body.map_or(Some(legs), |upper_body| skeleton.common_ancestor(legs, upper_body))?;
    let thighs = skeleton.midpoint(humanoid.both(Role::UpperLeg)?);
    let is_pelvis = |&above: &NodeId| match skeleton.names[fork].part {
        Some(part) => part == BodyPart::Spine && is_central(skeleton, above, BodyPart::Hip),
        None => {
            skeleton.position(above).distance(thighs) < MAX_PELVIS_DISTANCE * skeleton.position(fork).distance(thighs)
        }
    };
    Some(skeleton.parent[fork].filter(is_pelvis).unwrap_or(fork))
}

/// Whether the arms branch at an unnamed joint well above them, as in a 3ds Max Biped, whose clavicles are on the neck.
fn clavicles_are_on_neck(skeleton: &Skeleton, humanoid: &Humanoid, fork: NodeId) -> bool {
    let both = humanoid.both(Role::Shoulder).zip(skeleton.parent[fork]).filter(|_| skeleton.names[fork].part.is_none());
    both.is_some_and(|(clavicles, below)| {
        let bone = skeleton.position(fork) - skeleton.position(below);
        (skeleton.position(fork) - skeleton.midpoint(clavicles)).dot(bone) > MIN_NECK_RISE * bone.length_squared()
    })
}

/// An ancestor of the hips that lies on the ground. Without legs to measure by, only a name can tell.
fn root(skeleton: &Skeleton, humanoid: &Humanoid) -> Option<NodeId> {
    let hips = humanoid.get(Role::Hips)?;
    let is_low = |joint: NodeId| {
        humanoid.limb(LEG, Side::Left).map(|[thigh, _, foot]| {
            let down = skeleton.position(foot) - skeleton.position(thigh);
            (skeleton.position(joint) - skeleton.position(thigh)).dot(down) > MIN_ROOT_DROP * down.length_squared()
        })
    };
    let named = |&joint: &NodeId| is_central(skeleton, joint, BodyPart::Root) && is_low(joint) != Some(false);
    let grounded = |&joint: &NodeId| skeleton.is_bone(joint) && is_low(joint) == Some(true);
    skeleton.ancestors(hips).find(named).or_else(|| skeleton.ancestors(hips).find(grounded))
}

/// The spine and the neck.
fn chains(skeleton: &Skeleton, humanoid: &Humanoid, arms: Option<NodeId>) -> (Vec<NodeId>, Vec<NodeId>) {
    let is_trunk =
        |joint: NodeId| [BodyPart::Spine, BodyPart::Neck].iter().any(|&part| is_central(skeleton, joint, part));
    let (hips, head) = (humanoid.get(Role::Hips), humanoid.get(Role::Head));
    let last_named = || {
        let first = find_unique(skeleton, BodyPart::Spine, None, |_| true)?;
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
    path.retain(|&joint| !is_central(skeleton, joint, BodyPart::Hip));

    let is_neck =
        |&joint: &NodeId| Some(joint) == humanoid.get(Role::Neck) || is_central(skeleton, joint, BodyPart::Neck);
    let fork = path.iter().position(|&joint| Some(joint) == arms);
    let past_arms =
        fork.map(|at| if at > 0 && clavicles_are_on_neck(skeleton, humanoid, path[at]) { at } else { at + 1 });
    let neck = path.split_off(path.iter().position(is_neck).or(past_arms).unwrap_or(path.len()));
    (path, neck)
}

/// Follows the centre line up from the arms' fork, to a joint with face bones or to the last that is no end marker.
fn head_by_shape(skeleton: &Skeleton, humanoid: &Humanoid, chest: NodeId) -> Option<NodeId> {
    let (arms, thighs) = (humanoid.both(Role::UpperArm)?, humanoid.both(Role::UpperLeg)?);
    let up = (skeleton.midpoint(arms) - skeleton.midpoint(thighs)).try_normalize()?;
    let height = |joint: NodeId| (skeleton.position(joint) - skeleton.midpoint(arms)).dot(up);
    let top_of = |joint: NodeId| skeleton.subtree(joint).into_iter().map(height).fold(f64::MIN, f64::max);
    let is_arm = |joint: NodeId| arms.iter().any(|&arm| arm == joint || skeleton.is_ancestor(joint, arm));
    let branches = |joint: NodeId| {
        let is_limb =
            move |&child: &NodeId| skeleton.is_bone(child) && skeleton.names[child].part != Some(BodyPart::Tip);
        skeleton.children[joint].iter().copied().filter(is_limb)
    };
    let area = |joint: NodeId| -> f64 {
        skeleton.subtree(joint).into_iter().filter_map(|it| Some(skeleton.patches[it]?.area)).sum()
    };
    let is_central = |joint: NodeId| is_between(skeleton, arms, joint);
    let rank = |joint: NodeId| (skeleton.moves_skin(joint) && is_central(joint) && top_of(joint) > 0.0, top_of(joint));
    let first =
        branches(chest).filter(|&child| !is_arm(child)).reduce(|a, b| if rank(b) >= rank(a) { b } else { a })?;
    let climb = |&joint: &NodeId| {
        let carries_head = |&child: &NodeId| is_central(child) && area(child) > MIN_HEAD_AREA * area(joint);
        only(branches(joint))
            .or_else(|| branches(joint).find(carries_head))
            .filter(|&child| height(child) >= height(joint))
    };
    let mut path: Vec<_> = std::iter::successors(Some(first), climb).take(MAX_NECK_JOINTS).collect();

    if clavicles_are_on_neck(skeleton, humanoid, chest) {
        path.insert(0, chest);
    }
    if let [.., neck, head, last] = path[..] {
        // A marker moves less of the mesh than the head. Where no weights tell, a skull is longer than a neck bone.
        let skin =
            |joint: NodeId| (skeleton.patches[joint].map_or(0.0, |patch| patch.area), skeleton.vertex_counts[joint]);
        let is_marker = match skin(head).partial_cmp(&skin(last)).unwrap_or(Ordering::Equal) {
            Ordering::Equal => skeleton.distance(head, last) > MIN_SKULL_TO_NECK * skeleton.distance(neck, head),
            order => order == Ordering::Greater,
        };
        if (is_marker || has_end_markers(skeleton, humanoid) && skeleton.is_weighted(head))
            && branches(last).next().is_none()
        {
            path.pop();
        }
    }
    path.pop().filter(|_| top_of(first) > 0.0)
}

/// Whether the toes or fingers have end markers. The head then has one too, even if some vertices are weighted to it.
fn has_end_markers(skeleton: &Skeleton, humanoid: &Humanoid) -> bool {
    let next = |&joint: &NodeId| only(skeleton.children[joint].iter().copied().filter(|&it| skeleton.is_bone(it)));
    let has_fourth_joints = |hand: NodeId| {
        let fingers = skeleton.children[hand].iter().map(|&top| Vec::from_iter(std::iter::successors(Some(top), next)));
        // A finger with a metacarpal has four joints even without a marker.
        let starts_at_knuckle = |finger: &[NodeId]| {
            skeleton.distance(hand, finger[0]) > MIN_KNUCKLE_DISTANCE * skeleton.distance(hand, finger[1])
        };
        fingers.filter(|finger| finger.len() == 4 && starts_at_knuckle(finger)).count() >= 2
    };
    humanoid.both(Role::Toes).is_some_and(|toes| toes.iter().all(|toe| next(toe).is_some()))
        || humanoid.both(Role::Hand).is_some_and(|hands| hands.into_iter().all(has_fourth_joints))
}
