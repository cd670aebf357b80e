//! IK for named chains: a creature's legs, and any other chain that a bone map asks it for.

use glam::DVec3;
use sinew_core::geometry::numbers::ease;
use sinew_core::model::NodeId;
use sinew_rig::matching::chains::ChainPair;

use super::body::Body;
use super::contacts::Gait;
use super::frame::{Frame, path_of};
use super::limb::Limb;
use super::slide;
use super::staging::Staging;
use super::timeline::Timeline;

/// In leg lengths. A paw that is lifted higher than this has no more to do with the floor.
const AIRBORNE: f64 = 0.3;

pub(super) struct Reacher {
    limb: Limb,
    /// The first and last joints of the source's chain, and its length between them.
    leader: [NodeId; 2],
    leader_length: f64,
    /// For a leg, where the source's paw and the target's rest.
    paws: Option<[DVec3; 2]>,
}

impl Reacher {
    /// `None` for a chain with no joint to bend.
    pub(super) fn new(source: &Body, target: &Body, chain: &ChainPair) -> Option<Self> {
        let [leading, led] = [(source, &chain.joints[0]), (target, &chain.joints[1])]
            .map(|(body, joints)| if chain.is_leg() { down_to_paw(body, joints) } else { joints });
        let [top, inner @ .., end] = led else { return None };
        let balance =
            |joint: &&NodeId| target.offset(*top, **joint).length().min(target.offset(**joint, *end).length());
        let middle = *inner.iter().max_by(|a, b| balance(a).total_cmp(&balance(b)))?;
        let hinge = target.offset(*top, middle).cross(target.offset(middle, *end));
        let leader = [leading[0], leading[leading.len() - 1]];
        let leader_length = length_of(source, leading);
        let limb = Limb { length: length_of(target, led), ..Limb::new(target, [*top, middle, *end], hinge) };
        let paws = chain.is_leg().then(|| [source.places[leader[1]], target.places[*end]]);
        (leader_length > 0.0).then_some(Self { limb, leader, leader_length, paws })
    }

    fn goals_beside_body(&self, motion: &[Frame], frames: &[Frame]) -> Vec<DVec3> {
        let span = |from: &Frame| (from.places[self.leader[1]] - from.places[self.leader[0]]) / self.leader_length;
        motion
            .iter()
            .zip(frames)
            .map(|(from, to)| to.places[self.limb.joints[0]] + span(from) * self.limb.length)
            .collect()
    }

    /// The source's path, moved to where the target's own build puts the paw. That offset changes only in the air.
    fn goals_on_ground(&self, stage: &Stage, path: &[DVec3], gait: &Gait, frames: &[Frame]) -> Vec<DVec3> {
        let (Stage { staging, timeline, motion, .. }, [rest, own_rest]) = (stage, self.paws.unwrap_or_default());
        let on_ground = own_rest.y - staging.place(rest).y;
        let offsets = path.iter().zip(*motion).zip(frames).map(|((&paw, from), to)| {
            let stretch = staging.stretch(paw - from.places[stage.hips]);
            let unsolved = to.places[self.limb.joints[2]] + stretch - staging.place(paw);
            unsolved.with_y(on_ground).lerp(unsolved, ease((paw.y - rest.y) / (AIRBORNE * self.leader_length)))
        });
        let offsets = gait.steady(&offsets.collect::<Vec<_>>(), timeline);
        let mut goals: Vec<_> = path.iter().zip(offsets).map(|(&paw, offset)| staging.place(paw) + offset).collect();
        if stage.locks_feet {
            gait.lock(&mut goals, staging, timeline, |frame| path[frame].y - rest.y < 0.1 * self.leader_length);
        }
        goals
    }
}

/// One clip of the source, and where it lands.
pub(super) struct Stage<'a> {
    pub(super) motion: &'a [Frame],
    pub(super) hips: NodeId,
    pub(super) staging: &'a Staging,
    pub(super) timeline: &'a Timeline,
    pub(super) locks_feet: bool,
}

pub(super) fn solve(reachers: &[Reacher], stage: &Stage, frames: &mut [Frame]) {
    let (legs, others): (Vec<_>, Vec<_>) = reachers.iter().partition(|reacher| reacher.paws.is_some());
    let paths: Vec<_> = legs.iter().map(|leg| path_of(stage.motion, leg.leader[1])).collect();
    let length = legs.iter().map(|leg| leg.leader_length).sum::<f64>() / legs.len() as f64;
    let gaits = Gait::of_all(&paths, length, stage.locks_feet, stage.timeline);
    let on_ground = legs.iter().zip(&paths).zip(&gaits);
    let mut goals: Vec<_> =
        on_ground.map(|((leg, path), gait)| leg.goals_on_ground(stage, path, gait, frames)).collect();
    goals.extend(others.iter().map(|other| other.goals_beside_body(stage.motion, frames)));
    for (reacher, goals) in legs.iter().chain(&others).zip(goals) {
        for (frame, goal) in frames.iter_mut().zip(goals) {
            // A limb that is there already must not be nudged towards its natural bend.
            if goal.distance(frame.places[reacher.limb.joints[2]]) > 1e-5 * reacher.limb.length {
                reacher.limb.reach(frame, goal);
            }
        }
    }
}

/// Without the toes, which stay turned as the source's are.
fn down_to_paw<'a>(body: &Body, leg: &'a [NodeId]) -> &'a [NodeId] {
    let height = |joint: NodeId| body.offset(leg[leg.len() - 1], joint).y;
    let paw = leg.iter().position(|&joint| height(joint) < 0.15 * height(leg[0])).filter(|&paw| paw >= 2);
    &leg[..paw.map_or(leg.len(), |paw| paw + 1)]
}

fn length_of(body: &Body, chain: &[NodeId]) -> f64 {
    chain.windows(2).map(|bone| body.offset(bone[0], bone[1]).length()).sum()
}

/// How much faster than the source's the planted paws move. `frames` are the source's, then the target's.
pub(super) fn added_slide(reachers: &[Reacher], frames: [&[Frame]; 2], scale: f64, timeline: &Timeline) -> Option<f64> {
    slide::added(reachers.iter().filter(|reacher| reacher.paws.is_some()).flat_map(|leg| {
        let from = slide::speeds(&path_of(frames[0], leg.leader[1]), leg.leader_length, timeline);
        let to = slide::speeds(&path_of(frames[1], leg.limb.joints[2]), scale * leg.leader_length, timeline);
        from.into_iter().zip(to)
    }))
}
