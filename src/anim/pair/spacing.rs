//! Moves whole clips nearer or further apart, which costs no slide, so that on average the arms keep their poses.

use glam::DVec3;
use sinew_formats::pair::Placement;

use super::contacts::Contact;
use super::posed_clip::PosedClip;
use super::reaching::{Purpose, Reaching};

/// No body moves by more than this fraction of the distance to its partner, so that they do not collide.
pub(super) const MAX_APPROACH: f64 = 0.25;
/// In metres. A smaller shift is rounding.
const MIN_SHIFT: f64 = 1e-6;

pub(super) fn adjust(reaching: &Reaching, results: &mut [PosedClip]) {
    let (mut free, frames) = (results.to_vec(), 0..reaching.timeline.len());
    reaching.solve(&mut free, Purpose::Spacing);
    let shift = |role: usize| {
        let offsets = frames.clone().map(|frame| offset_to_partner(reaching.contacts, results, role, frame));
        let offsets: Vec<_> = offsets.collect::<Option<_>>()?;
        // An offset that brings two people nearer takes them apart once they have swapped sides, as dancers do.
        let steadiness =
            (offsets.iter().map(|it| it.normalize_or_zero()).sum::<DVec3>() / frames.len() as f64).length_squared();
        let shifts: Vec<_> =
            frames.clone().map(|frame| (free[role].centre(frame) - results[role].centre(frame)).with_y(0.0)).collect();
        // A frame counts by its own need, so that those in which the bodies are apart do not dilute it.
        let total = Some(shifts.iter().map(|it| it.length()).sum::<f64>()).filter(|&total| total > MIN_SHIFT)?;
        let wanted = steadiness * shifts.iter().map(|it| it * it.length()).sum::<DVec3>() / total;
        let nearest = offsets.iter().map(|it| it.length()).fold(f64::MAX, f64::min);
        Some(wanted.clamp_length_max(MAX_APPROACH * nearest)).filter(|shift| shift.length() > MIN_SHIFT)
    };
    let shifts: Vec<_> = (0..results.len()).map(shift).collect();
    for (posed, position) in results.iter_mut().zip(shifts).filter_map(|(posed, shift)| Some((posed, shift?))) {
        posed.relocate(Placement { position, yaw: 0.0 });
    }
}

/// Over the ground, from a role to the nearest of those that it has a contact with, or else of all the others.
pub(super) fn offset_to_partner(
    contacts: &[Contact],
    results: &[PosedClip],
    role: usize,
    frame: usize,
) -> Option<DVec3> {
    let own = || contacts.iter().filter(|contact| contact.involves(role));
    let partners = (0..results.len())
        .filter(|&it| it != role && (own().next().is_none() || own().any(|contact| contact.involves(it))));
    let offsets = partners.map(|partner| (results[partner].centre(frame) - results[role].centre(frame)).with_y(0.0));
    offsets.min_by(|a, b| a.length().total_cmp(&b.length()))
}
