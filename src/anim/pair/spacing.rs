//! Moves bodies nearer or further apart, so that their arms can keep the holds.

use std::rc::Rc;

use glam::{DAffine3, DVec3};
use sinew_formats::pair::Placement;

use super::feet::{self, Moved};
use super::hands::{COMFORTABLE, Demand, demands};
use super::holds::Hold;
use super::performer::Performer;
use crate::retarget::timeline::Timeline;

/// In leg lengths: how far a body may lean from over its feet, and how far it may bend its knees.
const MOST_LEANING: f64 = 0.2;
const MOST_CROUCHING: f64 = 0.15;
/// No body moves by more than this share of the way to the one that it holds, so that they do not collide.
const MOST_CLOSING: f64 = 0.25;
/// In seconds either way. A body leans in no more abruptly than this allows.
const SMOOTHING: f64 = 0.35;

pub(super) fn adjust(holds: &[Hold], sources: &[Performer], cast: &mut [Performer], timeline: &Timeline) {
    if !holds.is_empty() {
        restage(holds, sources, cast);
        close_in(holds, sources, cast, timeline);
    }
}

fn shifted(position: DVec3) -> Placement {
    Placement { position, yaw: 0.0 }
}

/// Per role and frame, the sum of something that its two hands ask.
fn asked(holds: &[Hold], sources: &[Performer], cast: &[Performer], of: fn(Demand) -> DVec3) -> Vec<Vec<DVec3>> {
    let mut asked = vec![Vec::new(); cast.len()];
    for frame in 0..cast[0].frames.len() {
        for (asked, [left, right]) in asked.iter_mut().zip(demands(holds, sources, cast, frame, COMFORTABLE)) {
            asked.push(of(left) + of(right));
        }
    }
    asked
}

fn holds_of(holds: &[Hold], role: usize) -> impl Iterator<Item = &Hold> + Clone {
    holds.iter().filter(move |hold| [hold.hand.role, hold.other_role()].contains(&role))
}

/// From a role to the nearest of those that it has a hold with, over the ground.
fn way_to_partner(holds: &[Hold], cast: &[Performer], role: usize, frame: usize) -> DVec3 {
    let partners = holds_of(holds, role).map(|hold| hold.hand.role + hold.other_role() - role);
    let ways = partners.map(|partner| (cast[partner].centre(frame) - cast[role].centre(frame)).with_y(0.0));
    ways.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
}

/// Moves whole clips, which costs no slide, so that on average the arms keep their poses and then reach.
fn restage(holds: &[Hold], sources: &[Performer], cast: &mut [Performer]) {
    let frames = 0..cast[0].frames.len();
    let limits = (0..cast.len()).map(|role| {
        let ways = frames.clone().map(|frame| way_to_partner(holds, cast, role, frame));
        // What brings two people nearer takes them apart once they have changed places, as dancers do.
        let steadiness =
            (ways.clone().map(DVec3::normalize_or_zero).sum::<DVec3>() / frames.len() as f64).length_squared();
        (steadiness, MOST_CLOSING * ways.map(DVec3::length).fold(f64::MAX, f64::min))
    });
    let (limits, mut shifts) = (limits.collect::<Vec<_>>(), vec![DVec3::ZERO; cast.len()]);
    let aims: [fn(Demand) -> DVec3; 3] = [|it| it.change + it.shortfall, |it| it.shortfall, |it| it.shortfall];
    for aim in aims {
        for (role, asked) in asked(holds, sources, cast, aim).into_iter().enumerate() {
            let ((steadiness, room), held) =
                (limits[role], holds_of(holds, role).flat_map(|hold| &hold.weights).sum::<f64>());
            let wanted = steadiness * asked.iter().sum::<DVec3>().with_y(0.0) / held.max(1.0);
            let step = (shifts[role] + wanted).clamp_length_max(room) - shifts[role];
            if step.length() > 1e-6 {
                cast[role].relocate(shifted(step));
                shifts[role] += step;
            }
        }
    }
}

/// Has bodies lean in or bend their knees for a while, where a hold is still out of reach.
fn close_in(holds: &[Hold], sources: &[Performer], cast: &mut [Performer], timeline: &Timeline) {
    let legs: Vec<_> =
        cast.iter().map(|performer| performer.biped().map_or(0.0, |biped| biped.figure.leg_length)).collect();
    let room = |role: usize, frame: usize| {
        (MOST_CLOSING * way_to_partner(holds, cast, role, frame).length()).min(MOST_LEANING * legs[role])
    };
    let rooms: Vec<Vec<_>> =
        (0..cast.len()).map(|role| (0..timeline.len()).map(|frame| room(role, frame)).collect()).collect();
    let mut shifts = vec![vec![DVec3::ZERO; timeline.len()]; cast.len()];
    // Smoothing spreads what a moment asks for over its neighbours, so it takes some rounds to add up.
    for _ in 0..6 {
        for (role, asked) in asked(holds, sources, cast, |demand| demand.shortfall).into_iter().enumerate() {
            let allowed = |frame: usize| {
                let wanted = shifts[role][frame] + asked[frame];
                let height = wanted.y.clamp(-MOST_CROUCHING * legs[role], 0.0);
                wanted.with_y(0.0).clamp_length_max(rooms[role][frame]).with_y(height) - shifts[role][frame]
            };
            let steps = timeline.smoothed(&(0..timeline.len()).map(allowed).collect::<Vec<_>>(), SMOOTHING);
            for (frame, step) in steps.into_iter().enumerate().filter(|(_, step)| step.length() > 1e-6) {
                let physique = Rc::clone(&cast[role].physique);
                let body = physique.biped.as_ref().map_or(&[][..], |biped| &biped.body);
                // The root stays where it is, since a game would move its actor with that.
                cast[role].transform(frame, body, DAffine3::from_translation(step));
                shifts[role][frame] += step;
            }
        }
    }
    for (performer, shifts) in cast.iter_mut().zip(shifts) {
        feet::replant(performer, &shifts.into_iter().map(shifted).collect::<Vec<_>>(), Moved::ForAWhile, timeline);
    }
}
