//! Brings a character's clips onto its skeleton.

use rayon::prelude::*;

use super::report::ClipSourceReport;
use crate::diagnostic::{Diagnostic, Result, Warned};
use crate::gather::name_takes_after_file;
use crate::model::Scene;
use crate::pipeline::manifest::ClipJob;
use crate::pipeline::retarget::{Animated, ClipSource, retarget_onto};
use crate::{edit, import};

/// Retargets onto the dressed body, so that it is the soles of its shoes that meet the floor.
///
/// The new clips go before the body's own, since viewers play the first.
pub(super) fn animate(
    scene: &mut Scene,
    jobs: &[ClipJob],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<ClipSourceReport>> {
    let files = Warned::gather(jobs.par_iter().map(read).collect())?.drain_into(warnings);
    let sources =
        files.iter().zip(jobs).map(|(scene, job)| ClipSource { scene, retarget: &job.retarget, motion: &job.motion });
    let results = retarget_onto(scene, &sources.collect::<Vec<_>>())?.drain_into(warnings);
    scene.sources.extend(files.into_iter().flat_map(|file| file.sources));

    let own_clips = std::mem::take(&mut scene.clips);
    let mut reports = Vec::new();
    for (Animated { clips, report }, ClipJob { input, .. }) in results.into_iter().zip(jobs) {
        let first = scene.clips.len();
        warnings.extend(clips.into_iter().filter_map(|clip| Some(scene.add_clip(clip)?.in_file(&input.path))));
        let names = scene.clips[first..].iter().map(|clip| clip.name.clone()).collect();
        reports.push(ClipSourceReport { file: input.path.to_string_lossy().into_owned(), names, motion: report });
    }
    warnings.extend(own_clips.into_iter().filter_map(|clip| scene.add_clip(clip)));
    Ok(reports)
}

fn read(job: &ClipJob) -> Result<Warned<Scene>> {
    let mut options = job.input.options.clone();
    options.parts.textures = false;
    let Warned { value: mut source, mut warnings } = import::read(&job.input.path, &options)?;
    source.require_clips()?;
    edit::edit(&mut source, &job.edit)?.drain_into(&mut warnings);
    if job.edit.rename.is_empty() {
        name_takes_after_file(&mut source);
    }
    Ok(Warned { value: source, warnings })
}
