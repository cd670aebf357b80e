//! The warnings for a refit that someone has to look at.

use std::cell::LazyCell;

use glam::Vec3;
use sinew_core::diagnostic::{Diagnostic, Setting, listed};
use sinew_core::geometry::numbers::quantile;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{Finger, Role, Scene};
use sinew_core::{Length, help};
use sinew_rig::matching::find_roles;

use crate::fitting::DressedOutfit;
use crate::fitting::check::unmatched_bones;

/// In percent. Refits that look sound, even onto a far stouter body, stretch up to about 16; crumpled ones from 23.
const DISTORTED_STRETCH: f64 = 20.0;
/// In percent of the outfit's weight. A bone with less has only stray weights.
const MIN_GUESSED_WEIGHT: f64 = 0.05;
/// As a fraction of the body's size, 5 cm on a person. Three quarters of an outfit lie farther off only if it hangs
/// free, or was made for a far larger body.
const MAX_LOOSENESS: f32 = 0.03;
const MAX_MEASURED_POINTS: usize = 500;

/// A refitted outfit, with its points and the body's skin in the same pose.
pub(in crate::fitting) struct Refitted<'a> {
    pub(in crate::fitting) outfit: &'a Scene,
    pub(in crate::fitting) made_for: Option<&'a Scene>,
    pub(in crate::fitting) report: &'a DressedOutfit,
    pub(in crate::fitting) points: &'a [Vec3],
}

pub(in crate::fitting) fn doubts(
    refitted: &Refitted,
    skin: &LazyCell<TriangleMesh, impl FnOnce() -> TriangleMesh>,
    body_size: f32,
) -> Vec<Diagnostic> {
    let Refitted { outfit, made_for, report, points } = *refitted;
    let distorted = (report.stretched_percent > DISTORTED_STRETCH).then(|| {
        let message = format!("the refit stretches or crushes {:.0}% of the outfit", report.stretched_percent);
        let help =
            help!["look at the result; the body that it was made for, in ", Setting::REFIT_FROM, ", gives the best"];
        Diagnostic::new("outfit-distorted", message).help(help)
    });
    let of_old_body = made_for.map_or_else(|| loose(points, skin, body_size), |old| taken_for_skin(outfit, old));
    [distorted, guessed(outfit, report), of_old_body].into_iter().flatten().collect()
}

/// Cloth is shrunk only so far with no old body, since nothing tells a large hat from one for a large head.
fn loose(points: &[Vec3], skin: &TriangleMesh, body_size: f32) -> Option<Diagnostic> {
    let gap = |&at: &Vec3| Some(f64::from(skin.tree.closest(at, f32::MAX, |_| true)?.distance));
    let gap = quantile(points.iter().step_by(points.len().div_ceil(MAX_MEASURED_POINTS).max(1)).filter_map(gap), 0.25)?;
    (gap > f64::from(MAX_LOOSENESS * body_size)).then(|| {
        let message = format!("most of the outfit is still over {} from the body", Length::rounded(gap));
        let help = help!["if it is too large, give the body that it was made for in ", Setting::REFIT_FROM];
        Diagnostic::new("refit-guessed", message).help(help)
    })
}

/// A pack often has a body and its helmet in one file.
fn taken_for_skin(outfit: &Scene, made_for: &Scene) -> Option<Diagnostic> {
    let identity = |scene: &Scene| {
        Vec::from_iter(scene.mesh_instances().map(|(node, mesh, _)| (scene.mesh_label(node), mesh.triangle_count())))
    };
    let old = identity(made_for);
    let worn: Vec<_> = identity(outfit).into_iter().filter(|mesh| old.contains(mesh)).map(|(name, _)| name).collect();
    (!worn.is_empty()).then(|| {
        let message = format!(
            "the old body wears {} too, so the refit takes it for skin and presses it onto the new body",
            listed(&worn)
        );
        Diagnostic::new("refit-guessed", message).help("unless it is a part of that body, give a file of the bare body")
    })
}

/// Only a limb's last joints give its end a length and a direction. A body that has any fingers has an index finger.
fn guessed(outfit: &Scene, report: &DressedOutfit) -> Option<Diagnostic> {
    let weighted = unmatched_bones(report).filter(|bone| bone.weight_percent > MIN_GUESSED_WEIGHT);
    let unmatched: Vec<_> = weighted.map(|bone| bone.name).collect();
    unmatched.first()?;
    let is_end = |role: &Role| matches!(role, Role::Hand(_) | Role::Foot(_) | Role::Finger(_, Finger::Index, 0));
    let ends = find_roles(outfit).into_iter().filter(|(role, _)| is_end(role));
    let lacking: Vec<_> =
        ends.map(|(_, node)| outfit.node_label(node)).filter(|name| unmatched.contains(name)).collect();
    (!lacking.is_empty()).then(|| {
        let message = format!(
            "the body has no bones for {}, so the refit can only guess at the size of the cloth there",
            listed(&lacking)
        );
        Diagnostic::new("refit-guessed", message)
            .help("look at the result: gloves and boots may come out far too large")
    })
}
