//! The fit report of a finished look.

use sinew_core::Length;
use sinew_core::diagnostic::Result;
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Pose, Scene};

use super::body_surface::BodySurface;
use super::metrics::FitMetrics;
use super::poses::{bent_poses, clip_poses, frames};
use super::report::{FitReport, MissedLimit, MotionFit, OutfitFit, UnmatchedBone};
use super::stack::{Garment, Ground, show_through};
use super::{DressReport, DressedOutfit, FitCheckOptions};

/// The most frames of each clip that are measured, which bounds the time that a long clip takes.
const MAX_FRAMES_PER_CLIP: usize = 24;
/// The quantile of an outfit's distances that stands for its nearest cloth, so that a stray vertex does not decide.
const NEAREST_QUANTILE: f64 = 0.1;

// A look that is beyond any of these is wrecked, and fails unless its own limit says otherwise.

/// In percent. Parts that are modelled to interlock, such as a belt and a shirt, stay well below it.
const WRECKED_CLOTH_THROUGH: f64 = 20.0;
/// As a fraction of the body's size. It is more than a high heel.
const WRECKED_BELOW_FLOOR: f64 = 0.05;
/// As a fraction of the body's size. It is more than a backpack or a halo.
const WRECKED_GAP: f64 = 0.1;
/// In percent. A refit to a far stouter body stretches less.
const WRECKED_STRETCH: f64 = 40.0;

/// One set of parts, worn together.
#[doc(hidden)]
pub struct WornLook<'a> {
    /// The body and the parts, with the covered triangles still there.
    pub dressed: &'a Scene,
    /// The body's mesh nodes in `dressed`.
    pub body: &'a [NodeId],
    /// What is worn, each with its mesh nodes in `dressed`.
    pub outfits: &'a [DressedOutfit],
    /// How far the look has been raised onto its soles, in metres.
    pub lift: f64,
    /// The look as it ships, after any removing and merging. Its draw calls and triangles are counted.
    pub finished: &'a Scene,
}

/// Measures a scene that [`dress`](super::dress) gave `report` for, with all the report's outfits worn, and compares
/// it with the limits in `options`. A missed limit is in the result, and is no error.
///
/// Call it before covered triangles are removed or meshes are merged.
pub fn check_fit(scene: &Scene, report: &DressReport, options: &FitCheckOptions) -> Result<FitReport> {
    report.parts_in(scene)?;
    check_look(
        &WornLook { dressed: scene, body: &report.body, outfits: &report.outfits, lift: 0.0, finished: scene },
        options,
    )
}

/// [`check_fit`] for a look that has been finished since.
#[doc(hidden)]
pub fn check_look(look: &WornLook, options: &FitCheckOptions) -> Result<FitReport> {
    options.check()?;
    let body = BodySurface::or_bare(look.dressed, look.body).map_err(|error| error.in_source_of(look.dressed))?;
    let (scene, ground) = (look.dressed, Ground::new(look.dressed, &body));
    let parts: Vec<_> = look.outfits.iter().flat_map(|outfit| &outfit.rebound.nodes).copied().collect();
    let metrics = FitMetrics::new(scene, &body, &parts);
    let garments: Vec<_> = look.outfits.iter().map(|outfit| ground.garment(&outfit.rebound.nodes)).collect();
    let floor = f64::from(body.floor) - look.lift;
    let outfits: Vec<_> =
        look.outfits.iter().zip(&garments).map(|(it, own)| measure_outfit(scene, it, own, floor)).collect();
    let layers: Vec<_> = look.outfits.iter().map(|outfit| outfit.layer).collect();
    let measure = |(clip, poses): (Option<String>, Vec<TimedPose>)| {
        let mut motion = metrics.measure(clip, &poses);
        if let Some(worst) = show_through(&ground, &garments, &layers, &Vec::from_iter(poses.iter().map(|it| &it.1))) {
            motion.cloth_through_percent = worst.percent;
            motion.cloth_through = Some(worst.pair.map(|outfit| outfits[outfit].name.clone()));
        }
        motion
    };
    let meshes = || look.finished.mesh_instances().map(|(_, mesh, _)| mesh);
    let mut report = FitReport {
        unmatched_bones: look.outfits.iter().flat_map(unmatched_bones).collect(),
        motions: motions(scene, &body, &options.fit_clips)?.into_iter().map(measure).collect(),
        outfits,
        body_triangles: body.mesh.triangles.len(),
        hidden_triangles: metrics.hidden_count(),
        triangles: meshes().map(|mesh| mesh.triangle_count()).sum(),
        draw_calls: meshes().map(|mesh| mesh.primitives.len()).sum(),
        missed: Vec::new(),
    };
    let worst = |of: fn(&MotionFit) -> f64| report.motions.iter().map(of).fold(0.0, f64::max);
    let unmatched = look.outfits.iter().map(|outfit| unmatched_bones(outfit).map(|bone| bone.weight_percent).sum());
    let worst_outfit = |of: fn(&OutfitFit) -> f64| report.outfits.iter().map(of).fold(0.0, f64::max);
    let metres =
        |limit: Option<Length>, wrecked: f64| Some(limit.map_or(wrecked * f64::from(body.size), Length::metres));
    let limits = [
        ("max-poke-through", options.max_poke_through, worst(|motion| motion.poke_through_percent)),
        ("max-holes", options.max_holes, worst(|motion| motion.holes_percent)),
        (
            "max-cloth-through",
            options.max_cloth_through.or(Some(WRECKED_CLOTH_THROUGH)),
            worst(|it| it.cloth_through_percent),
        ),
        (
            "max-below-floor",
            metres(options.max_below_floor, WRECKED_BELOW_FLOOR),
            worst_outfit(|it| it.below_floor_metres),
        ),
        ("max-gap", metres(options.max_gap, WRECKED_GAP), worst_outfit(|it| it.gap_metres)),
        ("max-stretched", options.max_stretched.or(Some(WRECKED_STRETCH)), worst_outfit(|it| it.stretched_percent)),
        ("max-move", options.max_move.map(Length::metres), worst_outfit(|it| it.moved_metres)),
        ("max-unmatched-weight", options.max_unmatched_weight, unmatched.fold(0.0, f64::max)),
        ("max-draw-calls", options.max_draw_calls.map(|max| max as f64), report.draw_calls as f64),
    ];
    let missed = |(option, limit, found): (_, Option<f64>, f64)| {
        limit.filter(|&limit| found > limit).map(|limit| MissedLimit { option, limit, found })
    };
    report.missed = limits.into_iter().filter_map(missed).collect();
    Ok(report)
}

fn measure_outfit(scene: &Scene, outfit: &DressedOutfit, garment: &Garment, floor: f64) -> OutfitFit {
    let nodes = &outfit.rebound.nodes;
    let is_prop = nodes.iter().all(|&node| scene.nodes[node].skin.is_none());
    let gap = quantile(garment.heights().map(f64::from), NEAREST_QUANTILE).filter(|_| !is_prop);
    let steps = [outfit.refitted_metres, outfit.pushed_metres, outfit.stacked_metres];
    OutfitFit {
        name: nodes.first().map_or_else(String::new, |&node| scene.mesh_label(node)),
        below_floor_metres: (floor - f64::from(bounds(garment.cloth.points.iter().copied())[0].y)).max(0.0),
        gap_metres: gap.unwrap_or(0.0).max(0.0),
        stretched_percent: outfit.stretched_percent,
        moved_metres: steps.into_iter().flatten().fold(0.0, f64::max),
    }
}

/// A pose, and its time in a clip if it is from one.
type TimedPose = (Option<f64>, Pose);

/// The poses to measure, by the name of their clip.
fn motions(scene: &Scene, body: &BodySurface, names: &[String]) -> Result<Vec<(Option<String>, Vec<TimedPose>)>> {
    let clips = match names {
        [] => (0..scene.clips.len()).collect(),
        _ => names.iter().map(|name| scene.clip_named(name)).collect::<Result<Vec<_>>>()?,
    };
    if clips.is_empty() {
        let poses = [body.bind_pose(scene)].into_iter().chain(bent_poses(scene, body));
        return Ok(vec![(None, poses.map(|pose| (None, pose)).collect())]);
    }
    let labels = scene.clip_labels();
    let measured = clips.into_iter().map(|clip| (&scene.clips[clip], &labels[clip])).map(|(clip, label)| {
        let times = || frames(clip, MAX_FRAMES_PER_CLIP);
        let poses = clip_poses(scene, body, times().map(|seconds| (clip, seconds)));
        (Some(label.clone()), times().map(Some).zip(poses).collect())
    });
    Ok(measured.collect())
}

pub(super) fn unmatched_bones(outfit: &DressedOutfit) -> impl Iterator<Item = UnmatchedBone> {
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
