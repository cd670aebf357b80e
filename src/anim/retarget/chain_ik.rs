//! IK for named chains: a creature's legs, and any other chain that a bone map asks it for.

use glam::DVec3;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::NodeId;
use sinew_rig::matching::chains::ChainPair;

use super::source_to_target::SourceToTarget;
use crate::kinematics::body::Body;
use crate::kinematics::foot_contacts::FootContacts;
use crate::kinematics::frame::{Frame, path_of};
use crate::kinematics::limb::Limb;
use crate::kinematics::slide;
use crate::kinematics::timeline::Timeline;

/// In leg lengths. A paw that is lifted higher than this has no more to do with the floor.
const AIRBORNE_HEIGHT: f64 = 0.3;
/// In leg lengths. A paw that is still but higher than this is held in the air, and foot locking leaves it.
const MAX_LOCKED_HEIGHT: f64 = 0.1;
/// As a fraction of a leg's height. Its first joint below this is the paw, and the rest are toes.
const PAW_HEIGHT: f64 = 0.15;
/// In chain lengths. An end that is this close to its goal is off only by rounding.
const GOAL_TOLERANCE: f64 = 1e-5;

/// A chain of the target, solved as two bones that bend at the joint nearest to its middle.
pub(super) struct ChainIk {
    limb: Limb,
    /// The first and last joints of the source's chain, and its length between them.
    source_ends: [NodeId; 2],
    source_length: f64,
    /// For a leg, where the source's paw and the target's rest.
    paws: Option<[DVec3; 2]>,
}

impl ChainIk {
    /// `None` for a chain with no joint to bend.
    pub(super) fn new(source: &Body, target: &Body, chain: &ChainPair) -> Option<Self> {
        let [source_chain, target_chain] = [(source, &chain.joints[0]), (target, &chain.joints[1])]
            .map(|(body, joints)| if chain.is_leg() { down_to_paw(body, joints) } else { joints });
        let [top, inner @ .., end] = target_chain else { return None };
        let balance =
            |joint: &&NodeId| target.offset(*top, **joint).length().min(target.offset(**joint, *end).length());
        let middle = *inner.iter().max_by(|a, b| balance(a).total_cmp(&balance(b)))?;
        let hinge = target.offset(*top, middle).cross(target.offset(middle, *end));
        let source_ends = [source_chain[0], source_chain[source_chain.len() - 1]];
        let source_length = length_of(source, source_chain);
        let limb = Limb { length: length_of(target, target_chain), ..Limb::new(target, [*top, middle, *end], hinge) };
        let paws = chain.is_leg().then(|| [source.positions[source_ends[1]], target.positions[*end]]);
        (source_length > 0.0).then_some(Self { limb, source_ends, source_length, paws })
    }

    fn goals_from_chain_root(&self, source_frames: &[Frame], frames: &[Frame]) -> Vec<DVec3> {
        let span = |from: &Frame| {
            (from.positions[self.source_ends[1]] - from.positions[self.source_ends[0]]) / self.source_length
        };
        source_frames
            .iter()
            .zip(frames)
            .map(|(from, to)| to.positions[self.limb.joints[0]] + span(from) * self.limb.length)
            .collect()
    }

    /// The source's path, offset to where the target's own proportions put the paw. That offset changes only in the
    /// air.
    fn goals_on_ground(
        &self,
        input: &ChainIkInput,
        path: &[DVec3],
        foot_contacts: &FootContacts,
        frames: &[Frame],
    ) -> Vec<DVec3> {
        let (ChainIkInput { to_target, timeline, source_frames, .. }, [rest, target_rest]) =
            (input, self.paws.unwrap_or_default());
        let on_ground = target_rest.y - to_target.transform_point(rest).y;
        let offsets = path.iter().zip(*source_frames).zip(frames).map(|((&paw, from), to)| {
            let stride_offset = to_target.stride_offset(paw - from.positions[input.hips]);
            let fk_offset = to.positions[self.limb.joints[2]] + stride_offset - to_target.transform_point(paw);
            fk_offset
                .with_y(on_ground)
                .lerp(fk_offset, smoothstep((paw.y - rest.y) / (AIRBORNE_HEIGHT * self.source_length)))
        });
        let offsets = foot_contacts.hold_while_planted(&offsets.collect::<Vec<_>>(), timeline);
        let mut goals: Vec<_> =
            path.iter().zip(offsets).map(|(&paw, offset)| to_target.transform_point(paw) + offset).collect();
        if input.locks_feet {
            foot_contacts.lock(
                &mut goals,
                |it| to_target.transform_vector(it),
                timeline,
                |frame| path[frame].y - rest.y < MAX_LOCKED_HEIGHT * self.source_length,
            );
        }
        goals
    }
}

/// One clip of the source, and how it maps to the target's space.
pub(super) struct ChainIkInput<'a> {
    pub(super) source_frames: &'a [Frame],
    pub(super) hips: NodeId,
    pub(super) to_target: &'a SourceToTarget,
    pub(super) timeline: &'a Timeline,
    pub(super) locks_feet: bool,
}

pub(super) fn solve(ik_chains: &[ChainIk], input: &ChainIkInput, frames: &mut [Frame]) {
    let (legs, others): (Vec<_>, Vec<_>) = ik_chains.iter().partition(|chain| chain.paws.is_some());
    let paths: Vec<_> = legs.iter().map(|leg| path_of(input.source_frames, leg.source_ends[1])).collect();
    let length = legs.iter().map(|leg| leg.source_length).sum::<f64>() / legs.len() as f64;
    let contacts = FootContacts::detect(&paths, length, input.locks_feet, input.timeline);
    let on_ground = legs.iter().zip(&paths).zip(&contacts);
    let mut goals: Vec<_> =
        on_ground.map(|((leg, path), foot_contacts)| leg.goals_on_ground(input, path, foot_contacts, frames)).collect();
    goals.extend(others.iter().map(|other| other.goals_from_chain_root(input.source_frames, frames)));
    for (chain, goals) in legs.iter().chain(&others).zip(goals) {
        for (frame, goal) in frames.iter_mut().zip(goals) {
            // A limb that is at its goal already must not be nudged towards its pole vector.
            if goal.distance(frame.positions[chain.limb.joints[2]]) > GOAL_TOLERANCE * chain.limb.length {
                chain.limb.solve(frame, goal);
            }
        }
    }
}

/// Without the toes, which keep the source's rotations.
fn down_to_paw<'a>(body: &Body, leg: &'a [NodeId]) -> &'a [NodeId] {
    let height = |joint: NodeId| body.offset(leg[leg.len() - 1], joint).y;
    let paw = leg.iter().position(|&joint| height(joint) < PAW_HEIGHT * height(leg[0])).filter(|&paw| paw >= 2);
    &leg[..paw.map_or(leg.len(), |paw| paw + 1)]
}

fn length_of(body: &Body, chain: &[NodeId]) -> f64 {
    chain.windows(2).map(|bone| body.offset(bone[0], bone[1]).length()).sum()
}

/// How much faster than the source's the planted paws move. `frames` are the source's, then the target's.
pub(super) fn added_slide(ik_chains: &[ChainIk], frames: [&[Frame]; 2], scale: f64, timeline: &Timeline) -> Vec<f64> {
    slide::added(ik_chains.iter().filter(|chain| chain.paws.is_some()).flat_map(|leg| {
        let from = slide::speeds(&path_of(frames[0], leg.source_ends[1]), leg.source_length, timeline);
        let to = slide::speeds(&path_of(frames[1], leg.limb.joints[2]), scale * leg.source_length, timeline);
        from.into_iter().zip(to)
    }))
    .collect()
}
