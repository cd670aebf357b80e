//! The job that exports one look of a character, and checks its fit.

use std::sync::Arc;

use sinew_core::diagnostic::{Result, Warned};
use sinew_dress::fitting::FitCheckOptions;
use sinew_dress::wardrobe::MergeOptions;

use super::output::JobOutput;
use super::{ClipsStep, Context, DressStep};
use crate::export::{self, ExportOptions, Format};
use crate::pipeline::character::{Assembled, Assembler, DressedBody, FinishedLook, LookFinisher};
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::Look;

#[derive(Debug)]
pub(super) struct LookJob {
    pub(super) body: Arc<DressStep>,
    pub(super) clips: Option<Arc<ClipsStep>>,
    pub(super) assembler: Assembler,
    pub(super) look: Look,
    pub(super) merge: MergeOptions,
    pub(super) export: ExportOptions,
    pub(super) fit_check: Option<FitCheckOptions>,
}

impl LookJob {
    pub(super) fn run(&self, context: &Context, log: &DependencyLog) -> Result<Warned<JobOutput>> {
        let dressed = context.dressed(&self.body, log)?;
        let retargeted = self.clips.as_ref().map(|clips| context.clips(clips, log)).transpose()?;
        context.pool.install(|| {
            let (wearables, look, mut warnings) = (&self.body.spec.wearables, &self.look, dressed.warnings.clone());
            let clips = retargeted.map_or_else(Vec::new, |clips| clips.clone().drain_into(&mut warnings));
            let DressedBody { scene, owners, fitted, .. } = &dressed.value;
            let Assembled { mut scene, owners, sliders, edits, sources, retargeted_clips, .. } =
                self.assembler.all_clips(scene.clone(), owners, clips)?.drain_into(&mut warnings);

            let (check, merge) = (self.fit_check.as_ref().filter(|_| !context.is_survey), &self.merge);
            let finisher = LookFinisher { wearables, fitted, look, merge, retargeted_clips: &retargeted_clips, check };
            let FinishedLook { outfits, fit } = finisher.finish(&mut scene, owners, true)?.drain_into(&mut warnings);
            sliders.bake_live_bones(&mut scene);

            let mut output = JobOutput::default();
            for path in &look.exports {
                let files = export::to_bytes(
                    &scene,
                    context.output.join(path),
                    &self.export.only_for(Format::named_by(path)?),
                )?;
                output.outputs.extend(files.drain_into(&mut warnings));
            }
            output.report_outfits(outfits);
            output.report_sources(&sources);
            output.report_edits(&edits);
            output.report_fit(fit.as_ref());
            Ok(Warned { value: output, warnings })
        })
    }
}
