//! Builds one character, in memory.
//!
//! One scene holds the body and every piece of its wardrobe at once. Each look is that scene with the rest taken off.

use std::path::PathBuf;

use rayon::prelude::*;

use super::look::Look;
use super::report::CharacterReport;
use super::{clips, dress, packed};
use crate::diagnostic::{Result, Warned};
use crate::edit;
use crate::files::OutputFile;
use crate::pipeline::manifest::CharacterJob;
use crate::shape::Sliders;

pub(super) struct Built {
    pub(super) report: CharacterReport,
    pub(super) outputs: Vec<OutputFile>,
    pub(super) sources: Vec<PathBuf>,
}

pub(super) fn build(job: &CharacterJob) -> Result<Warned<Built>> {
    let mut warnings = Vec::new();
    let (mut scene, fitted) = dress::dress(job, &mut warnings)?;
    let clips = clips::animate(&mut scene, &job.clips, &mut warnings)?;
    let edits = edit::edit(&mut scene, &job.edit)?.drain_into(&mut warnings);
    let sliders = Sliders::new(&scene, &job.shape)?;
    sliders.bake(&mut scene);

    let looks = job.looks.par_iter().map(|look| Look::make(&scene, job, look, &fitted, &sliders));
    let looks = Warned::gather(looks.collect())?.drain_into(&mut warnings);
    let native =
        job.packed.as_ref().map(|(folder, options)| packed::pack(&scene, job, &looks, &sliders, folder, options));
    let (packed, native) = native.transpose()?.map(|native| native.drain_into(&mut warnings)).unzip();

    let (reports, exports): (_, Vec<_>) = looks.into_iter().map(|look| (look.report, look.outputs)).unzip();
    let outputs = exports.into_iter().chain(native).flatten().collect();
    let outfits = fitted.into_values().collect();
    let report = CharacterReport { name: job.name.clone(), outfits, clips, edits, looks: reports, packed };
    // Looks share most of their meshes, and so most of their warnings.
    let mut seen = rustc_hash::FxHashSet::default();
    warnings.retain(|warning| seen.insert(warning.to_string()));
    Ok(Warned { value: Built { report, outputs, sources: scene.sources }, warnings })
}
