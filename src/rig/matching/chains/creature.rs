//! Finds the spine, neck, tail, legs and wings of a non-humanoid, from its joint positions.

use std::collections::BTreeMap;

use glam::DVec3;
use sinew_core::model::NodeId;
use sinew_core::sort::sort_by_number;

use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// Finding the plane of symmetry takes quadratic time.
const MAX_BONES: usize = 1000;
/// In creature sizes. A joint this near the plane of symmetry can be part of the neck or the tail.
const CENTRE_LINE_TOLERANCE: f64 = 0.02;
/// In creature sizes. A limb may cross the plane of symmetry by this much, and its tip must clear it by as much.
const SIDE_TOLERANCE: f64 = 0.01;
/// How much height counts beside forward distance in finding the snout, so that a raised head beats a chest bone.
const SNOUT_HEIGHT_WEIGHT: f64 = 0.5;
/// A limb needs a joint in the middle to bend at.
const MIN_LIMB_JOINTS: usize = 3;
/// As a fraction of the creature's height. A limb whose tip is lower than this reaches the ground.
const MAX_FOOT_HEIGHT: f64 = 0.15;
/// As a fraction of the creature's height. A leg descends at least this far, unlike a chain that lies on the ground.
const MIN_LEG_DROP: f64 = 0.15;
/// In creature sizes. A wing's tip is at least this far to the side, unlike an ear's.
const MIN_WING_REACH: f64 = 0.2;
/// As a fraction of the distance from the centre to one end. The joints beyond this give that end's height.
const END_REGION_START: f64 = 0.6;
/// How much a named head or tail outweighs the ends' heights in the facing vote: enough to decide it.
const NAME_VOTE_WEIGHT: f64 = 100.0;

/// A creature's bones in its own axes: X to its left, Y up from its lowest bone, Z forwards.
///
/// The unit is its size: twice the distance from the ground under its centroid to its farthest bone.
struct Creature<'a> {
    skeleton: &'a Skeleton<'a>,
    bones: Vec<NodeId>,
    position: Vec<DVec3>,
}

/// Chains by name, or `None` for a rig with no pair of legs or wings.
pub(super) fn chains(skeleton: &Skeleton) -> Option<BTreeMap<String, Vec<NodeId>>> {
    let creature = Creature::of(skeleton)?;
    let (mut chains, mut forks) = (BTreeMap::new(), Vec::new());
    let [left, right] = [1.0, -1.0].map(|side| creature.limbs(side));
    for ((name, left), (other_name, right)) in left.into_iter().zip(right) {
        forks.push(skeleton.common_ancestor(left[0], right[0]).filter(|_| name == other_name)?);
        chains.extend([(format!("left-{name}"), left), (format!("right-{name}"), right)]);
    }
    let (chest, pelvis) =
        (creature.max_by(forks.clone(), |position| position.z)?, creature.max_by(forks, |position| -position.z)?);
    let hips = skeleton.common_ancestor(chest, pelvis)?;

    let central =
        || creature.bones.iter().copied().filter(|&bone| creature.position[bone].x.abs() < CENTRE_LINE_TOLERANCE);
    let snout = creature.max_by(central().filter(|&bone| skeleton.is_ancestor(chest, bone)), |position| {
        position.z + SNOUT_HEIGHT_WEIGHT * position.y
    });
    let mut neck = snout.map_or(Vec::new(), |snout| creature.path_below(chest, snout));
    let named_head = neck.iter().position(|&joint| skeleton.names[joint].part == Some(BodyPart::Head));
    let head = named_head.or_else(|| neck.iter().position(|&joint| skeleton.children[joint].len() > 1));
    neck.truncate(head.map_or(neck.len(), |head| head + 1));
    let is_behind =
        |&bone: &NodeId| skeleton.is_ancestor(pelvis, bone) && creature.position[bone].z < creature.position[pelvis].z;
    let tail = creature
        .max_by(central().filter(is_behind), |position| -position.z)
        .map_or(Vec::new(), |tip| creature.path_below(pelvis, tip));

    let trunk = [("hips", vec![hips]), ("spine", creature.path_below(hips, chest)), ("neck", neck), ("tail", tail)];
    chains.extend(trunk.into_iter().filter(|(_, chain)| !chain.is_empty()).map(|(name, chain)| (name.into(), chain)));
    Some(chains)
}

impl<'a> Creature<'a> {
    fn of(skeleton: &'a Skeleton) -> Option<Self> {
        let is_body = |&bone: &NodeId| is_in_body(skeleton, bone) && skeleton.names[bone].part != Some(BodyPart::Root);
        let bones: Vec<_> = skeleton.bones().filter(is_body).collect();
        let points: Vec<_> = bones.iter().map(|&bone| skeleton.position(bone)).collect();
        let ground = points.iter().map(|point| point.y).reduce(f64::min).filter(|_| bones.len() <= MAX_BONES)?;
        let origin = (points.iter().sum::<DVec3>() / points.len() as f64).with_y(ground);
        let points: Vec<_> = points.iter().map(|&point| point - origin).collect();
        let size = 2.0 * points.iter().map(|point| point.length()).fold(f64::MIN_POSITIVE, f64::max);

        let along = plane_of_symmetry(&points).cross(DVec3::Y);
        let forward = along * facing_vote(skeleton, &bones, &points, along).signum();
        let own = |point: DVec3| DVec3::new(point.dot(DVec3::Y.cross(forward)), point.y, point.dot(forward)) / size;
        let position = (0..skeleton.parent.len()).map(|joint| own(skeleton.position(joint) - origin)).collect();
        Some(Self { skeleton, bones, position })
    }

    /// The legs on one side from front to back, then the wing.
    fn limbs(&self, side: f64) -> Vec<(String, Vec<NodeId>)> {
        let bones_under =
            |top: NodeId| self.skeleton.subtree(top).into_iter().filter(|&bone| is_in_body(self.skeleton, bone));
        let is_on_side = |top: NodeId| bones_under(top).all(|bone| side * self.position[bone].x > -SIDE_TOLERANCE);
        let height = self.bones.iter().map(|&bone| self.position[bone].y).fold(0.0, f64::max);
        let is_start = |&bone: &NodeId| is_on_side(bone) && !self.skeleton.parent[bone].is_some_and(is_on_side);
        let (mut legs, mut wings) = (Vec::new(), Vec::new());
        for top in self.bones.iter().copied().filter(is_start) {
            let path_to = |score: &dyn Fn(DVec3) -> f64| {
                let tip = self.max_by(bones_under(top).filter(|&bone| bones_under(bone).count() == 1), score)?;
                self.skeleton
                    .path(top, tip)
                    .filter(|path| path.len() >= MIN_LIMB_JOINTS && side * self.position[tip].x > SIDE_TOLERANCE)
            };
            let tip = |path: &Vec<NodeId>| self.position[path[path.len() - 1]];
            let stands = |path: &Vec<NodeId>| {
                tip(path).y < MAX_FOOT_HEIGHT * height && self.position[top].y > tip(path).y + MIN_LEG_DROP * height
            };
            match path_to(&|position| -position.y).filter(stands) {
                Some(mut leg) => {
                    // Only some rigs have end markers, which would shift every bone's counterpart along the leg.
                    let is_marker = |&end: &NodeId| self.skeleton.names[end].part == Some(BodyPart::Tip);
                    leg.truncate(
                        leg.len() - usize::from(leg.len() > MIN_LIMB_JOINTS && leg.last().is_some_and(is_marker)),
                    );
                    legs.push(leg);
                }
                None => wings
                    .extend(path_to(&|position| side * position.x).filter(|wing| side * tip(wing).x > MIN_WING_REACH)),
            }
        }
        sort_by_number(&mut legs, |leg| -self.position[leg[0]].z);
        let count = legs.len();
        let name = |leg: usize| match count {
            1 => "leg".to_owned(),
            2 => ["front-leg", "hind-leg"][leg].to_owned(),
            _ => format!("leg-{}", leg + 1),
        };
        let wing = wings.into_iter().max_by_key(Vec::len).map(|wing| ("wing".to_owned(), wing));
        legs.into_iter().enumerate().map(|(leg, path)| (name(leg), path)).chain(wing).collect()
    }

    fn max_by(&self, joints: impl IntoIterator<Item = NodeId>, score: impl Fn(DVec3) -> f64) -> Option<NodeId> {
        joints.into_iter().max_by(|&a, &b| score(self.position[a]).total_cmp(&score(self.position[b])))
    }

    /// The path down to `last`, without `top`.
    fn path_below(&self, top: NodeId, last: NodeId) -> Vec<NodeId> {
        self.skeleton.path(top, last).map_or(Vec::new(), |path| path[1..].to_vec())
    }
}

/// Controls are not, and nor is any bone that moves no skin, unless it marks the end of one that does.
fn is_in_body(skeleton: &Skeleton, bone: NodeId) -> bool {
    let is_end =
        || skeleton.parent[bone].is_some_and(|above| skeleton.children[above].len() == 1 && skeleton.deforms(above));
    let is_control = skeleton.names[bone].part == Some(BodyPart::Control);
    skeleton.is_bone(bone) && if skeleton.has_skin() { skeleton.moves_skin(bone) || is_end() } else { !is_control }
}

/// The normal of the upright plane that best mirrors some centred points. It is one of their principal axes.
fn plane_of_symmetry(points: &[DVec3]) -> DVec3 {
    let (sine, cosine) = points.iter().fold((0.0, 0.0), |(s, c), p| (s + 2.0 * p.x * p.z, c + p.x * p.x - p.z * p.z));
    let (z, x) = (f64::atan2(sine, cosine) / 2.0).sin_cos();
    let asymmetry = |normal: DVec3| -> f64 {
        let gap = |point: DVec3| points.iter().map(|other| other.distance(point)).fold(f64::INFINITY, f64::min);
        points.iter().map(|point| gap(point.reflect(normal))).sum()
    };
    let [a, b] = [DVec3::new(x, 0.0, z), DVec3::new(-z, 0.0, x)];
    if asymmetry(a) <= asymmetry(b) { a } else { b }
}

/// Positive if the head lies towards `along`: by the names of the head and tail, or else by which end is higher.
fn facing_vote(skeleton: &Skeleton, bones: &[NodeId], points: &[DVec3], along: DVec3) -> f64 {
    let named = bones.iter().zip(points).map(|(&bone, point)| match &skeleton.names[bone] {
        name if name.part == Some(BodyPart::Head) => point.dot(along),
        name if name.plain.contains("tail") => -point.dot(along),
        _ => 0.0,
    });
    let height_of_end = |direction: DVec3| {
        let reach = points.iter().map(|point| point.dot(direction)).fold(0.0, f64::max);
        points
            .iter()
            .filter(|point| point.dot(direction) > END_REGION_START * reach)
            .map(|point| point.y)
            .fold(0.0, f64::max)
    };
    NAME_VOTE_WEIGHT * named.sum::<f64>() + height_of_end(along) - height_of_end(-along)
}
