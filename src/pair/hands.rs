//! Finds places for all the hands of one frame that keep their holds, within the reach of their arms.

use std::rc::Rc;

use glam::{DQuat, DVec3};

use super::holds::{Anchor, Hand, Hold};
use super::performer::Performer;

/// The share of its length to which an arm may straighten. Beyond this an elbow snaps.
const STRAIGHTEST: f64 = 0.985;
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

/// Bends the arms so that the holds are kept. Hands stay turned as they were.
pub(super) fn solve(holds: &[Hold], sources: &[Performer], cast: &mut [Performer]) {
    for frame in 0..cast[0].frames.len() {
        let demands = demands(holds, sources, cast, frame, STRAIGHTEST);
        for (performer, demands) in cast.iter_mut().zip(demands) {
            let physique = Rc::clone(&performer.physique);
            for (arm, demand) in physique.biped.iter().flat_map(|biped| &biped.arms).zip(demands) {
                performer.bend(frame, arm, performer.at(frame, arm.joints[2]) + demand.change, DQuat::IDENTITY);
            }
        }
    }
}
