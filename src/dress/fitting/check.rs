//! The fit report of a finished look.

use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Scene};

use super::body_surface::BodySurface;
use super::metrics::FitMetrics;
use super::poses::{bent_poses, frames};
use super::report::{FitReport, MissedLimit, MotionFit, UnmatchedBone};
use super::{DressReport, DressedOutfit, FitCheckOptions};

/// The most frames of each clip that are measured, which bounds the time that a long clip takes.
const MAX_FRAMES_PER_CLIP: usize = 24;

/// One set of parts, worn together.
#[doc(hidden)]
pub struct WornLook<'a> {
    /// The body and the parts, with the covered triangles still there.
    pub dressed: &'a Scene,
    /// The body's mesh nodes in `dressed`.
    pub body: &'a [NodeId],
    /// The mesh nodes in `dressed` that are worn.
    pub parts: &'a [NodeId],
    /// What [`dress`](super::dress) said of the outfits that the parts come from.
    pub outfits: &'a [DressedOutfit],
    /// The look as it ships, after any removing and merging. Its draw calls and triangles are counted.
    pub finished: &'a Scene,
}

/// Measures a scene that [`dress`](super::dress) gave `report` for, with all the report's outfits worn, and compares
/// it with the limits in `options`. A missed limit is in the result, and is no error.
///
/// Call it before covered triangles are removed or meshes are merged.
pub fn check_fit(scene: &Scene, report: &DressReport, options: &FitCheckOptions) -> Result<FitReport> {
    let (body, parts, outfits) = (&report.body, &report.parts_in(scene)?, &report.outfits);
    check_look(&WornLook { dressed: scene, body, parts, outfits, finished: scene }, options)
}

/// [`check_fit`] for a look that has been finished since.
#[doc(hidden)]
pub fn check_look(look: &WornLook, options: &FitCheckOptions) -> Result<FitReport> {
    options.check()?;
    let body = BodySurface::new(look.dressed, look.body).map_err(|error| error.in_source_of(look.dressed))?;
    let metrics = FitMetrics::new(look.dressed, &body, look.parts);
    let meshes = || look.finished.mesh_instances().map(|(_, mesh, _)| mesh);
    let mut report = FitReport {
        unmatched_bones: look.outfits.iter().flat_map(unmatched_bones).collect(),
        motions: measure_motions(look.dressed, &body, &metrics, &options.fit_clips)?,
        body_triangles: body.mesh.triangles.len(),
        hidden_triangles: metrics.hidden_count(),
        triangles: meshes().map(|mesh| mesh.triangle_count()).sum(),
        draw_calls: meshes().map(|mesh| mesh.primitives.len()).sum(),
        missed: Vec::new(),
    };
    let worst = |of: fn(&MotionFit) -> f64| report.motions.iter().map(of).fold(0.0, f64::max);
    let unmatched = look.outfits.iter().map(|outfit| unmatched_bones(outfit).map(|bone| bone.weight_percent).sum());
    let limits = [
        ("max-poke-through", options.max_poke_through, worst(|motion| motion.poke_through_percent)),
        ("max-holes", options.max_holes, worst(|motion| motion.holes_percent)),
        ("max-unmatched-weight", options.max_unmatched_weight, unmatched.fold(0.0, f64::max)),
        ("max-draw-calls", options.max_draw_calls.map(|max| max as f64), report.draw_calls as f64),
    ];
    let missed = |(option, limit, found): (_, Option<f64>, f64)| {
        limit.filter(|&limit| found > limit).map(|limit| MissedLimit { option, limit, found })
    };
    report.missed = limits.into_iter().filter_map(missed).collect();
    Ok(report)
}

fn measure_motions(
    scene: &Scene,
    body: &BodySurface,
    metrics: &FitMetrics,
    names: &[String],
) -> Result<Vec<MotionFit>> {
    let clips = match names {
        [] => (0..scene.clips.len()).collect(),
        _ => names.iter().map(|name| scene.clip_named(name)).collect::<Result<Vec<_>>>()?,
    };
    if clips.is_empty() {
        let poses = [body.bind_pose(scene)].into_iter().chain(bent_poses(scene, body));
        return Ok(vec![metrics.measure(None, &poses.map(|pose| (None, pose)).collect::<Vec<_>>())]);
    }
    let measured = clips.into_iter().map(|clip| &scene.clips[clip]).map(|clip| {
        let poses: Vec<_> =
            frames(clip, MAX_FRAMES_PER_CLIP).map(|seconds| (Some(seconds), scene.pose_at(clip, seconds))).collect();
        metrics.measure(Some(clip.name.clone()), &poses)
    });
    Ok(measured.collect())
}

fn unmatched_bones(outfit: &DressedOutfit) -> impl Iterator<Item = UnmatchedBone> {
    let bones = &outfit.rebound;
    let grafted = bones.grafted.iter().map(|bone| (&bone.outfit, bone.weight_percent, None));
    let folded = bones.folded.iter().map(|bone| (&bone.outfit, bone.weight_percent, Some(bone.into.clone())));
    grafted.chain(folded).filter(|bone| bone.1 > 0.0).map(|(name, weight_percent, folded_into)| UnmatchedBone {
        file: bones.file.clone(),
        name: name.clone(),
        weight_percent,
        folded_into,
    })
}
