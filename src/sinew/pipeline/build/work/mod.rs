//! The jobs of a manifest, and what each one does. Nothing here writes a file.
//!
//! A job holds all that its outputs depend on besides its files, and no more: that is its key in the cache.

mod assemble;
mod clips;
mod dress;
mod interaction;
mod list;
mod look;
mod packed;
mod reader;
mod shared;
mod summary;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub(super) use assemble::names_after;
use assemble::{Assembled, Finishing};
use clips::{AllClips, Brought, ClipJob, Rigging};
use dress::{Dressed, Dressing};
pub(super) use list::jobs_of;
use look::LookJob;
use packed::PackJob;
use reader::Reader;
use shared::Shared;
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::model::Scene;
use sinew_core::parallel::Pool;
use sinew_dress::shape::Sliders;
use sinew_formats::Rig;
pub(super) use summary::Made;

use crate::pipeline::build::dependencies::{Dependencies, DependencyLog};
use crate::pipeline::manifest::{Character, Interaction};

type DressStep = Shared<Dressing, Dressed>;
type ClipsStep = Shared<AllClips, Vec<Brought>>;
type RigStep = Shared<Rigging, Rig>;

pub(super) struct Job {
    pub(super) name: String,
    /// The models that the manifest names for it.
    pub(super) models: Vec<PathBuf>,
    /// The memory that it needs besides what goes with the size of its files.
    pub(super) extra_bytes: u64,
    /// The character whose `.clip` files it makes some of.
    pub(super) packs_clips_of: Option<usize>,
    work: Work,
}

#[derive(Debug)]
enum Work {
    Look(Box<LookJob>),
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
    /// Whether only the names of the inputs and outputs are wanted, which spares retargeting, packing clips and checks.
    pub(super) is_survey: bool,
}

impl Job {
    pub(super) fn key(&self) -> blake3::Hash {
        shared::key_of(&self.work)
    }

    /// Also returns what it read, even if it failed.
    pub(super) fn run(self, context: &Context) -> (Result<Warned<Made>>, Dependencies) {
        let reader = Reader { folder: context.folder, log: DependencyLog::recording() };
        self.models.iter().for_each(|model| drop(reader.file(model)));
        let made = catch_unwind(AssertUnwindSafe(|| match &self.work {
            Work::Look(job) => job.run(context, &reader),
            Work::Pack(job) => job.run(context, &reader),
            Work::Clip(job) => job.run(context, &reader),
            Work::Pair(job) => interaction::run(job, context, &reader),
        }));
        let fault =
            |_| Err(Error::new("internal-error", "sinew has a fault").help("report it, with this job's inputs"));
        (made.unwrap_or_else(fault), reader.log.dependencies())
    }
}

impl Context<'_> {
    fn dressed<'s>(&self, step: &'s DressStep, reader: &Reader) -> Result<&'s Warned<Dressed>> {
        step.get(reader, |dressing, reader| self.pool.install(|| dressing.dress(reader)))
    }

    fn clips<'s>(&self, step: &'s ClipsStep, reader: &Reader) -> Result<&'s Warned<Vec<Brought>>> {
        step.get(reader, |clips, reader| {
            let body = &self.dressed(&clips.bare, reader)?.value.scene;
            self.pool.install(|| clips::bring_all(&clips.files, body, reader, self.is_survey))
        })
    }

    fn rig<'s>(&self, step: &'s RigStep, reader: &Reader) -> Result<&'s Rig> {
        let rig = step.get(reader, |rigging, reader| {
            let body = &self.dressed(&rigging.bare, reader)?.value.scene;
            Ok(Warned { value: self.pool.install(|| rigging.rig(body))?, warnings: Vec::new() })
        });
        Ok(&rig?.value)
    }
}

/// A character with all its clips and with everything on at once, each node marked with its piece. Its sources are
/// all the files that were read. `folder` is the manifest's.
pub(in crate::pipeline) fn assemble(folder: &Path, character: &Character) -> Result<Warned<(Scene, Sliders)>> {
    let reader = Reader { folder, log: DependencyLog::recording() };
    let Warned { value: dressed, mut warnings } = Dressing::showing(character, |_| true).dress(&reader)?;
    let brought = clips::bring_all(&character.clips, &dressed.scene, &reader, false)?.drain_into(&mut warnings);
    let assembled = Finishing::of(character).all_clips(&dressed.scene, brought)?;
    let Assembled { mut scene, sliders, .. } = assembled.drain_into(&mut warnings);
    scene.sources.extend(reader.log.dependencies().opened.into_keys());
    Ok(Warned { value: (scene, sliders), warnings })
}
