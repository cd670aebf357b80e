//! Solves the contacts of each frame for wrist positions within the arms' reach, as soft constraints, by Gauss-Seidel
//! iteration.

use std::rc::Rc;

use glam::{DQuat, DVec3};

use super::contacts::{Anchor, Contact, Hand, MIN_LENGTH_SQUARED};
use super::posed_clip::PosedClip;
use crate::kinematics::timeline::Timeline;

/// The fraction of its length to which an arm may straighten. Beyond this an elbow pops.
const MAX_EXTENSION: f64 = 0.985;
/// The fraction to which it straightens before the clavicle and the body help.
pub(super) const COMFORTABLE_EXTENSION: f64 = 0.95;
/// The fraction of a hand's correction that the shoulder follows even within reach, so that it does not look stiff.
const CLAVICLE_WEIGHT: f64 = 0.1;
/// In radians: about as far as a shrug goes.
const MAX_CLAVICLE_ANGLE: f64 = 0.35;
/// Contacts that share a hand, or are clamped to an arm's reach, converge only gradually.
const ITERATIONS: usize = 48;
/// A contact with less weight is skipped, since its compliance divides by the weight.
const MIN_WEIGHT: f64 = 1e-6;
/// In radians. A smaller rotation is rounding, and would only cost the clavicle its original keys.
const MIN_CLAVICLE_ANGLE: f64 = 1e-5;
/// In seconds either way, so that a shoulder does not pop as its arm runs out of reach.
const CLAVICLE_SMOOTHING: f64 = 0.1;

/// The correction of one hand in one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct HandCorrection {
    /// From where the wrist is to where it should go.
    pub(super) change: DVec3,
    /// What its contacts would still miss by, for lack of reach.
    pub(super) shortfall: DVec3,
}

/// Per role, for the left hand and the right. Arms straighten to the fraction `max_extension` of their length.
pub(super) fn hand_corrections(
    contacts: &[Contact],
    sources: &[PosedClip],
    results: &[PosedClip],
    frame: usize,
    max_extension: f64,
) -> Vec<[HandCorrection; 2]> {
    let slot = |hand: Hand| 2 * hand.role + hand.side as usize;
    let mut hand_corrections = vec![[HandCorrection::default(); 2]; results.len()];
    let all = hand_corrections.as_flattened_mut();
    let active = contacts.iter().filter(|contact| contact.weights[frame] > MIN_WEIGHT);
    // Each contact is a spring whose stiffness is such that, on its own, it closes the fraction `weight` of the error.
    let mut springs: Vec<_> = active
        .map(|contact| {
            let other = if let Anchor::Hand(other) = contact.anchor { Some(other) } else { None };
            let (ends, weight) = (1.0 + f64::from(other.is_some()), contact.weights[frame].min(1.0));
            let error = contact.goal(sources, results, frame) - contact.hand.wrist(results, frame);
            Spring {
                hand: contact.hand,
                other,
                error,
                ends,
                compliance: ends * (1.0 - weight) / weight,
                displacement: DVec3::ZERO,
            }
        })
        .collect();
    for iteration in 1..=ITERATIONS {
        for spring in &mut springs {
            let closed =
                all[slot(spring.hand)].change - spring.other.map_or(DVec3::ZERO, |other| all[slot(other)].change);
            let step =
                (spring.error - closed - spring.compliance * spring.displacement) / (spring.ends + spring.compliance);
            spring.displacement += step;
            for (hand, step) in [(spring.hand, step)].into_iter().chain(spring.other.map(|other| (other, -step))) {
                let (posed, correction) = (&results[hand.role], &mut all[slot(hand)]);
                let Some(limbs) = posed.limbs() else { continue };
                let arm = &limbs.arms[hand.side as usize];
                let current = hand.wrist(results, frame) - posed.position(frame, arm.joints[0]);
                let wanted = current + correction.change + step;
                correction.change = wanted.clamp_length_max(posed.max_reach(frame, arm, max_extension)) - current;
                if iteration == ITERATIONS {
                    correction.shortfall += step;
                }
            }
        }
    }
    hand_corrections
}

struct Spring {
    hand: Hand,
    /// The hand at its other end, unless that is fixed.
    other: Option<Hand>,
    /// Before any hand has moved.
    error: DVec3,
    /// How many hands it moves.
    ends: f64,
    /// The inverse of its stiffness.
    compliance: f64,
    /// How far it has moved each of them so far.
    displacement: DVec3,
}

/// Rotates the clavicles and solves the arms so that the contacts are kept. Hands keep their world rotations.
pub(super) fn solve(contacts: &[Contact], sources: &[PosedClip], results: &mut [PosedClip], timeline: &Timeline) {
    let corrections_of = |results: &[PosedClip], max_extension| {
        (0..timeline.len())
            .map(|frame| hand_corrections(contacts, sources, results, frame, max_extension))
            .collect::<Vec<_>>()
    };
    let comfortable = corrections_of(results, COMFORTABLE_EXTENSION);
    for (role, posed) in results.iter_mut().enumerate() {
        for side in 0..2 {
            rotate_clavicle(posed, side, comfortable.iter().map(|frame| frame[role][side]), timeline);
        }
    }
    // The second time, a hand that rests on an arm follows where the first has moved that.
    for _ in 0..2 {
        for (frame, per_role) in corrections_of(results, MAX_EXTENSION).into_iter().enumerate() {
            for (posed, per_hand) in results.iter_mut().zip(per_role) {
                let body_info = Rc::clone(&posed.body_info);
                for (arm, correction) in body_info.limbs.iter().flat_map(|limbs| &limbs.arms).zip(per_hand) {
                    let goal = posed.position(frame, arm.joints[2]) + correction.change;
                    posed.solve_limb(frame, arm, goal, DQuat::IDENTITY);
                }
            }
        }
    }
}

/// Moves a shoulder by what its arm falls short, and by a little of its hand's correction.
fn rotate_clavicle(
    posed: &mut PosedClip,
    side: usize,
    hand_corrections: impl Iterator<Item = HandCorrection>,
    timeline: &Timeline,
) {
    let body_info = Rc::clone(&posed.body_info);
    let Some(limbs) = body_info.limbs.as_ref().filter(|limbs| !limbs.shoulders[side].is_empty()) else { return };
    let (nodes, arm) = (&limbs.shoulders[side], &limbs.arms[side]);
    let rotations = hand_corrections.enumerate().map(|(frame, HandCorrection { change, shortfall })| {
        let lever = posed.position(frame, arm.joints[0]) - posed.position(frame, nodes[0]);
        (lever.cross(shortfall + CLAVICLE_WEIGHT * change) / lever.length_squared().max(MIN_LENGTH_SQUARED))
            .clamp_length_max(MAX_CLAVICLE_ANGLE)
    });
    let rotations = timeline.smoothed(&rotations.collect::<Vec<_>>(), CLAVICLE_SMOOTHING);
    for (frame, rotation) in
        rotations.into_iter().enumerate().filter(|(_, rotation)| rotation.length() > MIN_CLAVICLE_ANGLE)
    {
        let rotation = DQuat::from_scaled_axis(rotation);
        posed.rotate(frame, nodes, nodes[0], rotation);
        posed.rotate(frame, &arm.subtrees[0], arm.joints[0], rotation.inverse());
    }
}
