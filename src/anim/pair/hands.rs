//! Finds places for all the hands of one frame that keep their holds, within the reach of their arms.

use std::rc::Rc;

use glam::{DQuat, DVec3};

use super::holds::{Anchor, Hand, Hold};
use super::performer::Performer;
use crate::retarget::timeline::Timeline;

/// The share of its length to which an arm may straighten. Beyond this an elbow snaps.
const STRAIGHTEST: f64 = 0.985;
/// The share to which it straightens before the shoulder and the body come to its help.
pub(super) const COMFORTABLE: f64 = 0.95;
const SHOULDERS_SHARE: f64 = 0.1;
/// In radians.
const MOST_SHRUG: f64 = 0.35;
const ROUNDS: usize = 48;

/// What one frame asks of a role's hand.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// From where the wrist is to where it should go.
    pub(super) change: DVec3,
    /// What its holds would still miss by, for lack of reach.
    pub(super) shortfall: DVec3,
}

/// Per role, for the left hand and the right. Arms straighten to the share `straightest` of their length.
pub(super) fn demands(
    holds: &[Hold],
    sources: &[Performer],
    cast: &[Performer],
    frame: usize,
    straightest: f64,
) -> Vec<[Demand; 2]> {
    let slot = |hand: Hand| 2 * hand.role + hand.side as usize;
    let mut demands = vec![[Demand::default(); 2]; cast.len()];
    let all = demands.as_flattened_mut();
    let active = holds.iter().filter(|hold| hold.weights[frame] > 1e-6);
    // Each hold is a spring so stiff that, on its own, it closes its weight's share of the miss.
    let mut springs: Vec<_> = active
        .map(|hold| {
            let other = if let Anchor::Hand(other) = hold.anchor { Some(other) } else { None };
            let (ends, weight) = (1.0 + f64::from(other.is_some()), hold.weights[frame].min(1.0));
            let miss = hold.spot(sources, cast, frame) - hold.hand.wrist(cast, frame);
            Spring { hand: hold.hand, other, miss, ends, give: ends * (1.0 - weight) / weight, pull: DVec3::ZERO }
        })
        .collect();
    for round in 1..=ROUNDS {
        for spring in &mut springs {
            let apart =
                all[slot(spring.hand)].change - spring.other.map_or(DVec3::ZERO, |other| all[slot(other)].change);
            let step = (spring.miss - apart - spring.give * spring.pull) / (spring.ends + spring.give);
            spring.pull += step;
            for (hand, step) in [(spring.hand, step)].into_iter().chain(spring.other.map(|other| (other, -step))) {
                let (performer, demand) = (&cast[hand.role], &mut all[slot(hand)]);
                let Some(biped) = performer.biped() else { continue };
                let arm = &biped.arms[hand.side as usize];
                let held = hand.wrist(cast, frame) - performer.at(frame, arm.joints[0]);
                let wanted = held + demand.change + step;
                demand.change = wanted.clamp_length_max(performer.reach_of(frame, arm, straightest)) - held;
                if round == ROUNDS {
                    demand.shortfall += step;
                }
            }
        }
    }
    demands
}

struct Spring {
    hand: Hand,
    /// The hand at its other end, unless that is fixed.
    other: Option<Hand>,
    /// Before any hand has moved.
    miss: DVec3,
    /// How many hands it moves.
    ends: f64,
    /// The inverse of its stiffness.
    give: f64,
    /// How far it has moved each of them so far.
    pull: DVec3,
}

/// Turns the clavicles and bends the arms so that the holds are kept. Hands stay turned as they were.
pub(super) fn solve(holds: &[Hold], sources: &[Performer], cast: &mut [Performer], timeline: &Timeline) {
    let demands_of = |cast: &[Performer], straightest| {
        (0..timeline.len()).map(|frame| demands(holds, sources, cast, frame, straightest)).collect::<Vec<_>>()
    };
    let comfortable = demands_of(cast, COMFORTABLE);
    for (role, performer) in cast.iter_mut().enumerate() {
        for side in 0..2 {
            shrug(performer, side, comfortable.iter().map(|frame| frame[role][side]), timeline);
        }
    }
    // The second time, a hand that rests on an arm follows where the first has moved that.
    for _ in 0..2 {
        for (frame, demands) in demands_of(cast, STRAIGHTEST).into_iter().enumerate() {
            for (performer, demands) in cast.iter_mut().zip(demands) {
                let physique = Rc::clone(&performer.physique);
                for (arm, demand) in physique.biped.iter().flat_map(|biped| &biped.arms).zip(demands) {
                    performer.bend(frame, arm, performer.at(frame, arm.joints[2]) + demand.change, DQuat::IDENTITY);
                }
            }
        }
    }
}

/// Moves a shoulder by what its arm falls short, and by a little of the way that its hand goes.
fn shrug(performer: &mut Performer, side: usize, demands: impl Iterator<Item = Demand>, timeline: &Timeline) {
    let physique = Rc::clone(&performer.physique);
    let Some(biped) = physique.biped.as_ref().filter(|biped| !biped.shoulders[side].is_empty()) else { return };
    let (nodes, arm) = (&biped.shoulders[side], &biped.arms[side]);
    let turns = demands.enumerate().map(|(frame, Demand { change, shortfall })| {
        let lever = performer.at(frame, arm.joints[0]) - performer.at(frame, nodes[0]);
        (lever.cross(shortfall + SHOULDERS_SHARE * change) / lever.length_squared().max(1e-12))
            .clamp_length_max(MOST_SHRUG)
    });
    let turns = timeline.smoothed(&turns.collect::<Vec<_>>(), 0.1);
    for (frame, turn) in turns.into_iter().enumerate().filter(|(_, turn)| turn.length() > 1e-5) {
        let turn = DQuat::from_scaled_axis(turn);
        performer.rotate(frame, nodes, nodes[0], turn);
        performer.rotate(frame, &arm.subtrees[0], arm.joints[0], turn.inverse());
    }
}
