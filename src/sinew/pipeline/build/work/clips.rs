//! Packs a character's retargeted clips, one file of them to a job.

use std::path::PathBuf;
use std::sync::Arc;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::OutputFile;
use sinew_formats::FileKind;
use sinew_pack::{PackOptions, jobs};

use super::output::JobOutput;
use super::rig::RigSpec;
use super::{ClipsStep, Context, DressStep, RigStep};
use crate::pipeline::character::{Assembled, retarget_file};
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::ClipFile;

/// All of a character's files of clips, and the body that they go onto.
#[derive(Debug)]
pub(super) struct ClipsSpec {
    pub(super) body: Arc<DressStep>,
    pub(super) files: Vec<ClipFile>,
}

/// Packs clips for a rig that another job writes.
#[derive(Debug)]
pub(super) struct ClipJob {
    pub(super) rig: Arc<RigStep>,
    pub(super) task: ClipTask,
    pub(super) folder: PathBuf,
    pub(super) options: PackOptions,
}

#[derive(Debug)]
pub(super) enum ClipTask {
    /// Writes the clips of one file.
    File(Box<ClipFile>),
    /// Writes only the plot of size against error, over all the clips.
    Plot(Arc<ClipsStep>),
}

impl ClipJob {
    /// The warnings from dressing are left to the job that packs the skins.
    pub(super) fn run(&self, context: &Context, log: &DependencyLog) -> Result<Warned<JobOutput>> {
        let (RigSpec { body, assembler }, mut warnings) = (&self.rig.spec, Vec::new());
        let (body, rigged) = (&context.dressed(body, log)?.value, context.rigged(&self.rig, log)?);
        let all_clips = match &self.task {
            ClipTask::Plot(clips) => context.clips(clips, log)?.value.clone(),
            ClipTask::File(_) => Vec::new(),
        };
        context.pool.install(move || {
            let assembled = match &self.task {
                ClipTask::File(file) => {
                    let target = body.clip_target(&self.rig.spec.body.spec.wearables);
                    let clips = retarget_file(file, target, &context.reader(log), context.is_survey)?;
                    assembler.one_file(rigged.lend_dressed(), &body.owners, clips.drain_into(&mut warnings))?
                }
                ClipTask::Plot(_) => assembler.all_clips(rigged.lend_dressed(), &body.owners, all_clips)?,
            };
            let Assembled { scene, owners, sources, edits, names_before_edits, .. } =
                assembled.drain_into(&mut warnings);
            let scene = rigged.without_parts(&self.rig.spec, scene, owners);
            let mut output = JobOutput::new(Vec::new(), names_before_edits);
            let files: Vec<_> = if context.is_survey {
                jobs::clip_files(&scene, &self.options).into_iter().map(|name| (name, Vec::new())).collect()
            } else {
                let packed = jobs::clips(&scene, &rigged.rig, &self.options)?.drain_into(&mut warnings);
                if !self.options.plot {
                    output.report_sources(&sources);
                    output.report_edits(&edits);
                }
                output.report_packed(&packed.report);
                packed.files.into_iter().map(|file| (file.name, file.bytes)).collect()
            };
            let is_wanted = |name: &String| name.ends_with(FileKind::Clip.extension()) != self.options.plot;
            let folder = context.output.join(&self.folder);
            let wanted = files.into_iter().filter(|(name, _)| is_wanted(name));
            output.outputs = wanted.map(|(name, bytes)| OutputFile { path: folder.join(name), bytes }).collect();
            Ok(Warned { value: output, warnings })
        })
    }
}
