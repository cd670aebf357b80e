//! Fits rebound outfits to the body: weight transfer, refitting, push-out, sliders, layers and hiding the skin under
//! them. Also measures the fit.
//!
//! Every tuned distance in here is a fraction of the body's size, so a doll and a giant are fitted alike.

mod authored;
mod binding;
mod body_surface;
mod check;
mod hide;
mod metrics;
mod morph_target;
mod options;
mod patch;
mod poses;
mod push;
mod pushed_garment;
mod ray_fan;
mod refit;
mod report;
mod sliders;
mod stack;
mod weights;
mod welded_mesh;

use std::cell::LazyCell;
use std::sync::Arc;

use authored::AuthoredShape;
use body_surface::BodySurface;
pub use check::check_fit;
pub use check::{WornLook, check_look};
pub use options::{FitCheckOptions, FitOptions};
use push::PushOutSolver;
use pushed_garment::PushRequest;
use refit::{Refit, RefitPlanner, Refitted};
pub use report::{DressReport, DressedOutfit, FitReport, MissedLimit, MotionFit, OutfitFit, UnmatchedBone, WorstPoke};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::model::{Cover, NodeId, Scene};
pub use stack::{LayeredPart, add_corrections, stack};
use welded_mesh::{WeldedMesh, require_in_range};

use crate::rebind::rebind_in_place;

/// [Rebinds](crate::rebind::rebind) the outfits, and then does what the options of each ask. On an error, `body` is
/// unchanged.
///
/// The outfits need not be worn together: each is fitted to the body alone, unless it is of a
/// [set](FitOptions::set) or is [stacked](FitOptions::stack). Hiding removes nothing, and only fills [`Node::covers`](sinew_core::model::Node::covers) on
/// each outfit's first part, for all its parts together.
pub fn dress(body: &mut Scene, outfits: &[Scene], options: &[FitOptions]) -> Result<Warned<DressReport>> {
    let mut dressed = body.clone();
    let report = dress_in_place(&mut dressed, outfits, options)?;
    *body = dressed;
    Ok(report)
}

/// [`dress`] without a copy of the body to fall back on. After an error, the caller must discard `scene`.
#[doc(hidden)]
pub fn dress_in_place(scene: &mut Scene, outfits: &[Scene], options: &[FitOptions]) -> Result<Warned<DressReport>> {
    if options.len() != outfits.len() {
        let message = format!("there are {} sets of options for {} outfits", options.len(), outfits.len());
        return Err(Error::new("invalid-option", message).help("give one for each outfit"));
    }
    outfits
        .iter()
        .zip(options)
        .try_for_each(|(outfit, own)| own.check().map_err(|error| error.in_source_of(outfit)))?;
    let mut rebind_options: Vec<_> = options.iter().map(FitOptions::rebind_options).collect::<Result<_>>()?;

    // What later steps need to know of the body without its outfits.
    let body_nodes: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).collect();
    let body_file = scene.sources.first().cloned();
    let nameless_sliders = sliders::warn_of_nameless(scene).filter(|_| options.iter().any(|own| own.follow_sliders));
    let surface = |scene: &Scene| {
        let of = if options.iter().any(FitOptions::needs_skin) { BodySurface::new } else { BodySurface::or_bare };
        of(scene, &body_nodes).map_err(|error| body_file.iter().fold(error, |error, file| error.in_file(file)))
    };
    let refits = match options.iter().any(FitOptions::is_refitted) {
        true => RefitPlanner::new(scene, &surface(scene)?).plan(outfits, options, &rebind_options)?,
        false => vec![None; outfits.len()],
    };
    rebind_options
        .iter_mut()
        .zip(&refits)
        .for_each(|(own, refit)| own.proportions = refit.as_ref().map(|it| &it.proportions));

    let mut warnings = Vec::new();
    let rebound = rebind_in_place(scene, outfits, &rebind_options)?.drain_into(&mut warnings).outfits;
    rebound
        .iter()
        .zip(options)
        .for_each(|(outfit, own)| crate::springs::add_without_colliders(scene, outfit, &own.springs));
    let dressed = rebound.into_iter().zip(options).zip(0..).map(|((rebound, own), place)| DressedOutfit {
        rebound,
        layer: own.layer.or(own.stack.then_some(place)),
        ..DressedOutfit::default()
    });
    let mut report = DressReport { body: body_nodes.clone(), outfits: dressed.collect(), ..DressReport::default() };
    scene.sources.extend(options.iter().flat_map(|own| &own.made_for).flat_map(|old| old.sources.clone()));
    let jobs =
        outfits.iter().zip(options).zip(refits).zip(&mut report.outfits).map(|(((source, options), refit), report)| {
            OutfitJob { shape: AuthoredShape::of(source, &report.rebound), source, options, refit, report }
        });
    let mut jobs: Vec<_> = jobs.collect();
    let body = options.iter().any(FitOptions::is_fitted).then(|| surface(scene)).transpose()?;
    if let Some(body) = &body {
        transfer_from_skin(scene, body, &mut jobs)?;
        warnings.extend(nameless_sliders);
        push_out(scene, body, &mut jobs);
    }
    warnings.extend(measure_stretch(scene, body.as_ref(), &mut jobs));
    if let Some(body) = &body {
        warnings.extend(hide_body(scene, body, &mut jobs));
        if options.iter().any(|own| own.stack) {
            stack(scene, &report.body, &mut report.outfits)?;
        }
        scene.validate()?;
    }
    Ok(Warned { value: report, warnings })
}

/// Replaces the covers of the outfits that [`dress`] gave `report` for by what they cover when worn together, which
/// includes the skin where two overlap. The first part holds them all. Returns the number of triangles covered.
pub fn cover_together(scene: &mut Scene, report: &DressReport) -> Result<Warned<usize>> {
    let parts = report.parts_in(scene)?;
    cover_with(scene, &report.body, &parts)
}

/// [`cover_together`] for any mesh nodes.
#[doc(hidden)]
pub fn cover_with(scene: &mut Scene, body_nodes: &[NodeId], parts: &[NodeId]) -> Result<Warned<usize>> {
    let body = BodySurface::new(scene, body_nodes).map_err(|error| error.in_source_of(scene))?;
    let garment = [WeldedMesh::new(scene, parts, &body.bind_pose(scene)).without_covered(scene)];
    let covers = hide::covers(scene, &body, &garment).remove(0);
    Ok(record_covers(scene, &garment[0], covers))
}

struct OutfitJob<'a> {
    source: &'a Scene,
    options: &'a FitOptions,
    refit: Option<Arc<Refit>>,
    shape: AuthoredShape,
    report: &'a mut DressedOutfit,
}

/// The steps that transfer values from the skin: shape, weights and sliders.
fn transfer_from_skin(scene: &mut Scene, body: &BodySurface, jobs: &mut [OutfitJob]) -> Result<()> {
    for OutfitJob { source, options, refit, shape, report } in jobs {
        let parts = &report.rebound.nodes;
        if options.is_fitted() {
            require_in_range(scene, parts, &body.bind_pose(scene)).map_err(|error| error.in_source_of(source))?;
        }
        report.refitted_metres = refit.as_ref().map(|refit| refit.apply(scene, body, parts, shape).into());
        if options.transfer_weights {
            let matched = weights::transfer(scene, body, parts).map_err(|error| error.in_source_of(source))?;
            report.weights_matched_percent = matched.map(|fraction| 100.0 * fraction);
        }
        if options.follow_sliders {
            report.sliders_added = Some(sliders::transfer(scene, body, parts));
        }
    }
    Ok(())
}

fn push_out(scene: &mut Scene, body: &BodySurface, jobs: &mut [OutfitJob]) {
    let mut waiting: Vec<_> = jobs.iter_mut().filter(|job| job.options.is_pushed_out()).collect();
    if waiting.is_empty() || body.mesh.triangles.is_empty() {
        return;
    }
    let solver = PushOutSolver::new(scene, body);
    while let Some(last) = waiting.pop() {
        let set = &last.options.set;
        let mut together: Vec<_> = waiting.extract_if(.., |job| set.is_some() && job.options.set == *set).collect();
        together.push(last);
        let requests = together.iter().map(|OutfitJob { options, report, refit, .. }| PushRequest {
            parts: &report.rebound.nodes,
            margin: options.push_out.map_or(push::DEFAULT_MARGIN * body.size, |margin| margin.metres() as f32),
            layer: report.layer,
            take_in: refit.as_ref().and_then(|refit| refit.take_in()),
        });
        let distances = solver.push_out(scene, &requests.collect::<Vec<_>>());
        for (job, metres) in together.into_iter().zip(distances) {
            job.report.pushed_metres = Some(metres.into());
            if job.refit.is_some() {
                let lift = || job.options.made_for.as_ref().and_then(|old| refit::lift_on(old, job.source));
                refit::keep_above_floor(scene, body, &job.report.rebound.nodes, &|| lift().unwrap_or(0.0));
            }
        }
    }
}

/// Also warns of a refit that is in doubt. Plain rebinding warns of other proportions itself.
fn measure_stretch(scene: &Scene, body: Option<&BodySurface>, jobs: &mut [OutfitJob]) -> Vec<Diagnostic> {
    let Ok(skeleton) = BodySurface::or_bare(scene, &[]) else { return Vec::new() };
    let (pose, mut warnings) = (skeleton.bind_pose(scene), Vec::new());
    let skin = body.map(|it| (LazyCell::new(|| it.mesh.shell(scene, &pose)), it.size));
    for OutfitJob { source, options, refit, shape, report } in jobs {
        let garment = WeldedMesh::new(scene, &report.rebound.nodes, &pose);
        let points = garment.points(scene, &pose);
        report.stretched_percent = shape.stretched_percent(&garment, &points, skeleton.size);
        if let (Some(_), Some((skin, size))) = (refit, &skin) {
            let refitted = Refitted { outfit: source, made_for: options.made_for.as_deref(), report, points: &points };
            Warned { value: (), warnings: refit::doubts(&refitted, skin, *size) }
                .in_source_of(source)
                .drain_into(&mut warnings);
        }
    }
    warnings
}

fn hide_body(scene: &mut Scene, body: &BodySurface, jobs: &mut [OutfitJob]) -> Vec<Diagnostic> {
    let jobs: Vec<_> = jobs.iter_mut().filter(|job| job.options.hide_body).collect();
    let (pose, mut warnings) = (body.bind_pose(scene), Vec::new());
    let garments: Vec<_> = jobs.iter().map(|job| WeldedMesh::new(scene, &job.report.rebound.nodes, &pose)).collect();
    let covers = if jobs.is_empty() { Vec::new() } else { hide::covers(scene, body, &garments) };
    for ((job, garment), covers) in jobs.into_iter().zip(&garments).zip(covers) {
        let recorded = record_covers(scene, garment, covers).in_source_of(job.source);
        job.report.covered_triangles = Some(recorded.drain_into(&mut warnings));
    }
    warnings
}

fn record_covers(scene: &mut Scene, garment: &WeldedMesh, mut covers: Vec<Cover>) -> Warned<usize> {
    let value = covers.iter().map(|cover| cover.triangles.len()).sum();
    for &part in &garment.nodes {
        // A part's cover of itself is what the layers over it hide.
        scene.nodes[part].covers.retain(|cover| cover.node == part);
        scene.nodes[part].covers.append(&mut covers);
    }
    let see_through = (!garment.is_opaque.is_empty() && !garment.is_opaque.contains(&true)).then(|| {
        Diagnostic::new("see-through-outfit", "all of the outfit lets light through or swings, so it hides no skin")
            .help("make the materials that should hide the body opaque")
    });
    Warned { value, warnings: see_through.into_iter().collect() }
}
