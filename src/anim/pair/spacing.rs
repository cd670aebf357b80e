//! Moves bodies nearer or further apart, so that their arms can keep the contacts.

use std::rc::Rc;

use glam::{DAffine3, DVec3};
use sinew_formats::pair::Placement;

use super::contacts::Contact;
use super::feet::{self, Displacement};
use super::hands::{COMFORTABLE_EXTENSION, HandCorrection, hand_corrections};
use super::posed_clip::PosedClip;
use crate::kinematics::timeline::Timeline;

/// In leg lengths: how far the hips may move from over the feet, which stay planted.
const MAX_LEAN: f64 = 0.2;
/// In leg lengths: how far the hips may drop for a contact that is too low.
const MAX_CROUCH: f64 = 0.15;
/// No body moves by more than this fraction of the distance to its partner, so that they do not collide.
const MAX_APPROACH: f64 = 0.25;
/// In seconds either way. A body leans in no more abruptly than this allows.
const LEAN_SMOOTHING: f64 = 0.35;
/// Smoothing spreads each frame's correction over its neighbours, so it takes several iterations to add up.
const LEAN_ITERATIONS: usize = 6;
/// In metres. A smaller shift is rounding.
const MIN_SHIFT: f64 = 1e-6;

pub(super) fn adjust(contacts: &[Contact], sources: &[PosedClip], results: &mut [PosedClip], timeline: &Timeline) {
    if !contacts.is_empty() {
        offset_clips(contacts, sources, results);
        lean_in(contacts, sources, results, timeline);
    }
}

fn translation(position: DVec3) -> Placement {
    Placement { position, yaw: 0.0 }
}

/// Per role and frame, the sum of one part of its two hands' corrections.
fn summed_corrections(
    contacts: &[Contact],
    sources: &[PosedClip],
    results: &[PosedClip],
    of: fn(HandCorrection) -> DVec3,
) -> Vec<Vec<DVec3>> {
    let mut sums = vec![Vec::new(); results.len()];
    for frame in 0..results[0].frames.len() {
        let corrections = hand_corrections(contacts, sources, results, frame, COMFORTABLE_EXTENSION);
        for (sums, [left, right]) in sums.iter_mut().zip(corrections) {
            sums.push(of(left) + of(right));
        }
    }
    sums
}

fn contacts_of(contacts: &[Contact], role: usize) -> impl Iterator<Item = &Contact> + Clone {
    contacts.iter().filter(move |contact| [contact.hand.role, contact.other_role()].contains(&role))
}

/// From a role to the nearest of those that it has a contact with, over the ground.
fn offset_to_partner(contacts: &[Contact], results: &[PosedClip], role: usize, frame: usize) -> DVec3 {
    let partners = contacts_of(contacts, role).map(|contact| contact.hand.role + contact.other_role() - role);
    let offsets = partners.map(|partner| (results[partner].centre(frame) - results[role].centre(frame)).with_y(0.0));
    offsets.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
}

/// Moves whole clips, which costs no slide, so that on average the arms keep their poses and then reach.
fn offset_clips(contacts: &[Contact], sources: &[PosedClip], results: &mut [PosedClip]) {
    let frames = 0..results[0].frames.len();
    let limits = (0..results.len()).map(|role| {
        let offsets = frames.clone().map(|frame| offset_to_partner(contacts, results, role, frame));
        // An offset that brings two people nearer takes them apart once they have swapped sides, as dancers do.
        let steadiness =
            (offsets.clone().map(DVec3::normalize_or_zero).sum::<DVec3>() / frames.len() as f64).length_squared();
        (steadiness, MAX_APPROACH * offsets.map(DVec3::length).fold(f64::MAX, f64::min))
    });
    let (limits, mut shifts) = (limits.collect::<Vec<_>>(), vec![DVec3::ZERO; results.len()]);
    let passes: [fn(HandCorrection) -> DVec3; 3] =
        [|it| it.change + it.shortfall, |it| it.shortfall, |it| it.shortfall];
    for pass in passes {
        for (role, sums) in summed_corrections(contacts, sources, results, pass).into_iter().enumerate() {
            let ((steadiness, max_shift), total_weight) =
                (limits[role], contacts_of(contacts, role).flat_map(|contact| &contact.weights).sum::<f64>());
            let wanted = steadiness * sums.iter().sum::<DVec3>().with_y(0.0) / total_weight.max(1.0);
            let step = (shifts[role] + wanted).clamp_length_max(max_shift) - shifts[role];
            if step.length() > MIN_SHIFT {
                results[role].relocate(translation(step));
                shifts[role] += step;
            }
        }
    }
}

/// Has bodies lean in or bend their knees for a while, where a contact is still out of reach.
fn lean_in(contacts: &[Contact], sources: &[PosedClip], results: &mut [PosedClip], timeline: &Timeline) {
    let legs: Vec<_> = results.iter().map(|posed| posed.limbs().map_or(0.0, |limbs| limbs.biped.leg_length)).collect();
    let max_shift = |role: usize, frame: usize| {
        (MAX_APPROACH * offset_to_partner(contacts, results, role, frame).length()).min(MAX_LEAN * legs[role])
    };
    let max_shifts: Vec<Vec<_>> =
        (0..results.len()).map(|role| (0..timeline.len()).map(|frame| max_shift(role, frame)).collect()).collect();
    let mut shifts = vec![vec![DVec3::ZERO; timeline.len()]; results.len()];
    for _ in 0..LEAN_ITERATIONS {
        for (role, sums) in
            summed_corrections(contacts, sources, results, |correction| correction.shortfall).into_iter().enumerate()
        {
            let allowed = |frame: usize| {
                let wanted = shifts[role][frame] + sums[frame];
                let height = wanted.y.clamp(-MAX_CROUCH * legs[role], 0.0);
                wanted.with_y(0.0).clamp_length_max(max_shifts[role][frame]).with_y(height) - shifts[role][frame]
            };
            let steps = timeline.smoothed(&(0..timeline.len()).map(allowed).collect::<Vec<_>>(), LEAN_SMOOTHING);
            for (frame, step) in steps.into_iter().enumerate().filter(|(_, step)| step.length() > MIN_SHIFT) {
                let body_info = Rc::clone(&results[role].body_info);
                let body = body_info.limbs.as_ref().map_or(&[][..], |limbs| &limbs.body);
                // The root stays where it is, since a game would move its actor with that.
                results[role].transform(frame, body, DAffine3::from_translation(step));
                shifts[role][frame] += step;
            }
        }
    }
    for (posed, shifts) in results.iter_mut().zip(shifts) {
        let corrections: Vec<_> = shifts.into_iter().map(translation).collect();
        feet::replant(posed, &corrections, Displacement::Temporary, timeline);
    }
}
