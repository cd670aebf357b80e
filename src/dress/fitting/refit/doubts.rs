//! The warnings for a refit that someone has to look at.

use sinew_core::diagnostic::{Diagnostic, Setting, listed};
use sinew_core::help;
use sinew_core::model::{Finger, Role, Scene};
use sinew_rig::matching::find_roles;

use crate::fitting::DressedOutfit;

/// In percent. Refits that look sound, even onto a far stouter body, stretch up to about 16; crumpled ones from 23.
const DISTORTED_STRETCH: f64 = 20.0;
/// In percent of the outfit's weight. A bone with less has only stray weights.
const MIN_GUESSED_WEIGHT: f64 = 0.05;

pub(in crate::fitting) fn doubts(outfit: &Scene, report: &DressedOutfit) -> Vec<Diagnostic> {
    let distorted = (report.stretched_percent > DISTORTED_STRETCH).then(|| {
        let message = format!("the refit stretches or crushes {:.0}% of the outfit", report.stretched_percent);
        let help =
            help!["look at the result; the body that it was made for, in ", Setting::REFIT_FROM, ", gives the best"];
        Diagnostic::new("outfit-distorted", message).help(help)
    });
    distorted.into_iter().chain(guessed(outfit, report)).collect()
}

/// Only a limb's last joints give its end a length and a direction. A body that has any fingers has an index finger.
fn guessed(outfit: &Scene, DressedOutfit { rebound, .. }: &DressedOutfit) -> Option<Diagnostic> {
    let grafted = rebound.grafted.iter().map(|bone| (&bone.outfit, bone.weight_percent));
    let unmatched = grafted.chain(rebound.folded.iter().map(|bone| (&bone.outfit, bone.weight_percent)));
    let unmatched: Vec<_> =
        unmatched.filter(|(_, percent)| *percent > MIN_GUESSED_WEIGHT).map(|(name, _)| name).collect();
    unmatched.first()?;
    let is_end = |role: &Role| matches!(role, Role::Hand(_) | Role::Foot(_) | Role::Finger(_, Finger::Index, 0));
    let ends = find_roles(outfit).into_iter().filter(|(role, _)| is_end(role));
    let lacking: Vec<_> =
        ends.map(|(_, node)| outfit.node_label(node)).filter(|name| unmatched.contains(&name)).collect();
    (!lacking.is_empty()).then(|| {
        let message = format!(
            "the body has no bones for {}, so the refit can only guess at the size of the cloth there",
            listed(&lacking)
        );
        Diagnostic::new("refit-guessed", message)
            .help("look at the result: gloves and boots may come out far too large")
    })
}
