//! Builds one character, in memory.

use std::path::PathBuf;

use rayon::prelude::*;

use super::report::{CharacterReport, ClipSourceReport};
use crate::diagnostic::{Diagnostic, Result, Warned};
use crate::files::OutputFile;
use crate::gather::name_takes_after_file;
use crate::model::Scene;
use crate::pipeline::manifest::{CharacterJob, ClipJob};
use crate::rebind::RebindReport;
use crate::retarget::Retargeted;
use crate::{compress, edit, export, import, rebind, retarget};

pub(super) struct Built {
    pub(super) report: CharacterReport,
    pub(super) outputs: Vec<OutputFile>,
    pub(super) sources: Vec<PathBuf>,
}

pub(super) fn build(job: &CharacterJob) -> Result<Warned<Built>> {
    let mut warnings = Vec::new();
    let (mut scene, outfits) = dress(job, &mut warnings)?;
    let clips = animate(&mut scene, &job.clips, &mut warnings)?;
    let edits = edit::edit(&mut scene, &job.edit)?.drain_into(&mut warnings);

    let mut outputs = Vec::new();
    for path in &job.exports {
        outputs.extend(export::encode(&scene, path)?.drain_into(&mut warnings));
    }
    let mut packed = None;
    if let Some((folder, options)) = &job.packed {
        let files = compress::pack(&scene, &job.name, options)?.drain_into(&mut warnings);
        outputs
            .extend(files.files.into_iter().map(|file| OutputFile { path: folder.join(file.name), bytes: file.bytes }));
        packed = Some(files.report);
    }
    let report = CharacterReport { name: job.name.clone(), outfits: outfits.outfits, clips, edits, packed };
    Ok(Warned { value: Built { report, outputs, sources: scene.sources }, warnings })
}

fn dress(job: &CharacterJob, warnings: &mut Vec<Diagnostic>) -> Result<(Scene, RebindReport)> {
    let inputs = rayon::iter::once(&job.body).chain(&job.outfits);
    let mut outfits =
        Warned::gather(inputs.map(|input| import::read(&input.path, &input.options)).collect())?.drain_into(warnings);
    let mut body = outfits.remove(0);
    name_takes_after_file(&mut body);
    let report = if outfits.is_empty() {
        RebindReport::default()
    } else {
        rebind::rebind(&mut body, &outfits)?.drain_into(warnings)
    };
    Ok((body, report))
}

/// Retargets onto the dressed body, so that it is the soles of its shoes that meet the floor.
///
/// The new clips go before the body's own, since viewers play the first.
fn animate(scene: &mut Scene, jobs: &[ClipJob], warnings: &mut Vec<Diagnostic>) -> Result<Vec<ClipSourceReport>> {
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
