//! Brings a character's clips onto its skeleton.

use std::path::PathBuf;

use rayon::prelude::*;

use super::report::ClipSourceReport;
use crate::diagnostic::{Diagnostic, Result, Warned};
use crate::gather::name_takes_after_file;
use crate::model::Scene;
use crate::pipeline::manifest::ClipJob;
use crate::retarget::Retargeted;
use crate::{edit, import, retarget};

/// Retargets onto the dressed body, so that it is the soles of its shoes that meet the floor.
///
/// The new clips go before the body's own, since viewers play the first.
pub(super) fn animate(
    scene: &mut Scene,
    jobs: &[ClipJob],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<ClipSourceReport>> {
    let results = Warned::gather(jobs.par_iter().map(|job| retarget_file(job, scene)).collect())?.drain_into(warnings);
    let own_clips = std::mem::take(&mut scene.clips);
    let mut reports = Vec::new();
    for ((Retargeted { clips, report }, sources), job) in results.into_iter().zip(jobs) {
        warnings.extend(clips.into_iter().filter_map(|clip| Some(scene.add_clip(clip)?.in_file(&job.input.path))));
        scene.sources.extend(sources);
        reports.push(ClipSourceReport { file: job.input.path.to_string_lossy().into_owned(), retargeted: report });
    }
    warnings.extend(own_clips.into_iter().filter_map(|clip| scene.add_clip(clip)));
    Ok(reports)
}

fn retarget_file(job: &ClipJob, target: &Scene) -> Result<Warned<(Retargeted, Vec<PathBuf>)>> {
    let (path, mut options, mut warnings) = (&job.input.path, job.input.options.clone(), Vec::new());
    options.parts.textures = false;
    let mut source = import::read(path, &options)?.drain_into(&mut warnings);
    source.require_clips()?;
    edit::edit(&mut source, &job.edit)?.drain_into(&mut warnings);
    if job.edit.rename.is_empty() {
        name_takes_after_file(&mut source);
    }
    let retargeted = retarget::retarget(&source, target, &job.retarget).map_err(|error| error.in_file(path))?;
    Ok(Warned { value: (retargeted.in_file(path).drain_into(&mut warnings), source.sources), warnings })
}
