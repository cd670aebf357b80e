//! The jobs of a manifest, and what each one does. Nothing here writes a file.
//!
//! A job holds all that its outputs depend on besides its files, and no more: that is its key in the cache.

mod clips;
mod interaction;
mod list;
mod look;
mod output;
mod packed;
mod rig;
mod shared;
mod split;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clips::{ClipJob, ClipsSpec};
pub(super) use list::jobs_of;
use look::LookJob;
pub(super) use output::JobOutput;
use packed::PackJob;
use rig::{RigSpec, RiggedBody};
use shared::SharedStep;
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::parallel::Pool;
use split::SplitJob;

use crate::pipeline::character::{DressSpec, DressedBody, Reader, retarget_files};
use crate::pipeline::clips::RetargetedClips;
use crate::pipeline::dependencies::{Dependencies, DependencyLog};
use crate::pipeline::manifest::Interaction;

type DressStep = SharedStep<DressSpec, DressedBody>;
type ClipsStep = SharedStep<ClipsSpec, Vec<RetargetedClips>>;
type RigStep = SharedStep<RigSpec, RiggedBody>;

pub(super) struct Job {
    pub(super) name: String,
    /// The models that the manifest names for it.
    pub(super) models: Vec<PathBuf>,
    /// The memory that it needs besides that which grows with its files.
    pub(super) extra_bytes: u64,
    /// The character whose `.clip` files it makes some of.
    pub(super) packs_clips_of: Option<usize>,
    work: Work,
}

#[derive(Debug)]
enum Work {
    Look(Box<LookJob>),
    Split(Box<SplitJob>),
    Pack(Box<PackJob>),
    Clip(Box<ClipJob>),
    Pair(Box<Interaction>),
}

/// Where and how jobs run.
pub(super) struct Context<'a> {
    /// The manifest's.
    pub(super) folder: &'a Path,
    pub(super) output: &'a Path,
    pub(super) pool: &'a Pool,
    /// Whether only the names of the inputs and outputs are wanted, which skips retargeting, packing clips and checks.
    pub(super) is_survey: bool,
}

impl Job {
    pub(super) fn key(&self) -> blake3::Hash {
        shared::key_of(&self.work)
    }

    /// Also returns what it read, even if it failed.
    pub(super) fn run(self, context: &Context) -> (Result<Warned<JobOutput>>, Dependencies) {
        let log = DependencyLog::recording();
        self.models.iter().for_each(|model| log.record(&context.folder.join(model)));
        let output = catch_unwind(AssertUnwindSafe(|| match &self.work {
            Work::Look(job) => job.run(context, &log),
            Work::Split(job) => job.run(context, &log),
            Work::Pack(job) => job.run(context, &log),
            Work::Clip(job) => job.run(context, &log),
            Work::Pair(job) => interaction::run(job, context, &log),
        }));
        let fault =
            |_| Err(Error::new("internal-error", "sinew has a fault").help("report it, with this job's inputs"));
        (output.unwrap_or_else(fault), log.dependencies())
    }
}

impl Context<'_> {
    fn reader<'r>(&'r self, log: &'r DependencyLog) -> Reader<'r> {
        Reader { folder: self.folder, log }
    }

    fn dressed<'s>(&self, step: &'s DressStep, log: &DependencyLog) -> Result<&'s Warned<DressedBody>> {
        step.get(log, |spec, log| self.pool.install(|| spec.dress(&self.reader(log))))
    }

    fn clips<'s>(&self, step: &'s ClipsStep, log: &DependencyLog) -> Result<&'s Warned<Vec<RetargetedClips>>> {
        step.get(log, |spec, log| {
            let body = self.dressed(&spec.body, log)?.value.clip_target(&spec.body.spec.wearables);
            self.pool.install(|| retarget_files(&spec.files, body, &self.reader(log), self.is_survey))
        })
    }

    fn rigged<'s>(&self, step: &'s RigStep, log: &DependencyLog) -> Result<&'s RiggedBody> {
        let rigged = step.get(log, |spec, log| {
            let body = &self.dressed(&spec.body, log)?.value;
            Ok(Warned { value: self.pool.install(|| spec.rig(body))?, warnings: Vec::new() })
        });
        Ok(&rigged?.value)
    }
}
