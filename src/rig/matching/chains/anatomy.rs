//! The back, neck, tail, legs and wings of an animal, from where its joints are.

use std::collections::BTreeMap;

use glam::DVec3;
use sinew_core::model::NodeId;

use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::Part;

/// Finding the plane of symmetry takes quadratic time.
const MOST_BONES: usize = 1000;

/// An animal's bones in its own axes: X to its left, Y up from its lowest bone, Z forwards. The unit is its size.
struct Animal<'a> {
    skeleton: &'a Skeleton<'a>,
    bones: Vec<NodeId>,
    at: Vec<DVec3>,
}

/// Chains by name, or `None` for a rig with no pair of legs or wings.
pub(super) fn chains(skeleton: &Skeleton) -> Option<BTreeMap<String, Vec<NodeId>>> {
    let animal = Animal::of(skeleton)?;
    let (mut chains, mut forks) = (BTreeMap::new(), Vec::new());
    let [left, right] = [1.0, -1.0].map(|side| animal.limbs(side));
    for ((name, left), (other_name, right)) in left.into_iter().zip(right) {
        forks.push(skeleton.fork(left[0], right[0]).filter(|_| name == other_name)?);
        chains.extend([(format!("left-{name}"), left), (format!("right-{name}"), right)]);
    }
    let (chest, pelvis) = (animal.most(forks.clone(), |at| at.z)?, animal.most(forks, |at| -at.z)?);
    let hips = skeleton.fork(chest, pelvis)?;

    let central = || animal.bones.iter().copied().filter(|&bone| animal.at[bone].x.abs() < 0.02);
    let snout = animal.most(central().filter(|&bone| skeleton.is_above(chest, bone)), |at| at.z + 0.5 * at.y);
    let mut neck = snout.map_or(Vec::new(), |snout| animal.below(chest, snout));
    let named_head = neck.iter().position(|&joint| skeleton.names[joint].part == Some(Part::Head));
    let head = named_head.or_else(|| neck.iter().position(|&joint| skeleton.children[joint].len() > 1));
    neck.truncate(head.map_or(neck.len(), |head| head + 1));
    let is_behind = |&bone: &NodeId| skeleton.is_above(pelvis, bone) && animal.at[bone].z < animal.at[pelvis].z;
    let tail = animal.most(central().filter(is_behind), |at| -at.z).map_or(Vec::new(), |tip| animal.below(pelvis, tip));

    let trunk = [("hips", vec![hips]), ("spine", animal.below(hips, chest)), ("neck", neck), ("tail", tail)];
    chains.extend(trunk.into_iter().filter(|(_, chain)| !chain.is_empty()).map(|(name, chain)| (name.into(), chain)));
    Some(chains)
}

impl<'a> Animal<'a> {
    fn of(skeleton: &'a Skeleton) -> Option<Self> {
        let is_flesh = |&bone: &NodeId| !matches!(skeleton.names[bone].part, Some(Part::Control | Part::Root));
        let bones: Vec<_> = skeleton.bones().filter(is_flesh).collect();
        let points: Vec<_> = bones.iter().map(|&bone| skeleton.position(bone)).collect();
        let ground = points.iter().map(|point| point.y).reduce(f64::min).filter(|_| bones.len() <= MOST_BONES)?;
        let origin = (points.iter().sum::<DVec3>() / points.len() as f64).with_y(ground);
        let points: Vec<_> = points.iter().map(|&point| point - origin).collect();
        let size = 2.0 * points.iter().map(|point| point.length()).fold(f64::MIN_POSITIVE, f64::max);

        let along = plane_of_symmetry(&points).cross(DVec3::Y);
        let forward = along * facing_vote(skeleton, &bones, &points, along).signum();
        let own = |point: DVec3| DVec3::new(point.dot(DVec3::Y.cross(forward)), point.y, point.dot(forward)) / size;
        let at = (0..skeleton.parent.len()).map(|joint| own(skeleton.position(joint) - origin)).collect();
        Some(Self { skeleton, bones, at })
    }

    /// The legs on one side from front to back, then the wing.
    fn limbs(&self, side: f64) -> Vec<(String, Vec<NodeId>)> {
        let members = |top: NodeId| self.skeleton.subtree(top).into_iter().filter(|&bone| self.skeleton.is_bone(bone));
        let is_aside = |top: NodeId| members(top).all(|bone| side * self.at[bone].x > -0.01);
        let height = self.bones.iter().map(|&bone| self.at[bone].y).fold(0.0, f64::max);
        let is_start = |&bone: &NodeId| is_aside(bone) && !self.skeleton.parent[bone].is_some_and(is_aside);
        let (mut legs, mut wings) = (Vec::new(), Vec::new());
        for top in self.bones.iter().copied().filter(is_start) {
            let line_to = |measure: &dyn Fn(DVec3) -> f64| {
                let tip = self.most(members(top).filter(|&bone| self.skeleton.children[bone].is_empty()), measure)?;
                self.skeleton.line(top, tip).filter(|line| line.len() >= 3 && side * self.at[tip].x > 0.01)
            };
            let tip = |line: &Vec<NodeId>| self.at[line[line.len() - 1]];
            let stands =
                |line: &Vec<NodeId>| tip(line).y < 0.15 * height && self.at[top].y > tip(line).y + 0.15 * height;
            match line_to(&|at| -at.y).filter(stands) {
                Some(leg) => legs.push(leg),
                None => wings.extend(line_to(&|at| side * at.x).filter(|wing| side * tip(wing).x > 0.2)),
            }
        }
        legs.sort_by(|a, b| self.at[b[0]].z.total_cmp(&self.at[a[0]].z));
        let count = legs.len();
        let name = |leg: usize| match count {
            1 => "leg".to_owned(),
            2 => ["front-leg", "hind-leg"][leg].to_owned(),
            _ => format!("leg-{}", leg + 1),
        };
        let wing = wings.into_iter().max_by_key(Vec::len).map(|wing| ("wing".to_owned(), wing));
        legs.into_iter().enumerate().map(|(leg, line)| (name(leg), line)).chain(wing).collect()
    }

    fn most(&self, joints: impl IntoIterator<Item = NodeId>, measure: impl Fn(DVec3) -> f64) -> Option<NodeId> {
        joints.into_iter().max_by(|&a, &b| measure(self.at[a]).total_cmp(&measure(self.at[b])))
    }

    /// The line down to `last`, without `top`.
    fn below(&self, top: NodeId, last: NodeId) -> Vec<NodeId> {
        self.skeleton.line(top, last).map_or(Vec::new(), |line| line[1..].to_vec())
    }
}

/// The normal of the upright plane that best mirrors some centred points. It is one of their principal axes.
fn plane_of_symmetry(points: &[DVec3]) -> DVec3 {
    let (sine, cosine) = points.iter().fold((0.0, 0.0), |(s, c), p| (s + 2.0 * p.x * p.z, c + p.x * p.x - p.z * p.z));
    let (z, x) = (f64::atan2(sine, cosine) / 2.0).sin_cos();
    let misfit = |normal: DVec3| -> f64 {
        let gap = |point: DVec3| points.iter().map(|other| other.distance(point)).fold(f64::INFINITY, f64::min);
        points.iter().map(|point| gap(point.reflect(normal))).sum()
    };
    let [a, b] = [DVec3::new(x, 0.0, z), DVec3::new(-z, 0.0, x)];
    if misfit(a) <= misfit(b) { a } else { b }
}

/// Positive if the head lies in a direction: by the names of the head and tail, or else by which end is higher.
fn facing_vote(skeleton: &Skeleton, bones: &[NodeId], points: &[DVec3], along: DVec3) -> f64 {
    let named = bones.iter().zip(points).map(|(&bone, point)| match &skeleton.names[bone] {
        name if name.part == Some(Part::Head) => point.dot(along),
        name if name.plain.contains("tail") => -point.dot(along),
        _ => 0.0,
    });
    let height_of_end = |way: DVec3| {
        let reach = points.iter().map(|point| point.dot(way)).fold(0.0, f64::max);
        points.iter().filter(|point| point.dot(way) > 0.6 * reach).map(|point| point.y).fold(0.0, f64::max)
    };
    100.0 * named.sum::<f64>() + height_of_end(along) - height_of_end(-along)
}
