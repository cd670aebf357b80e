//! Takes jobs through the cache and the scheduler, and writes what they make.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::files::{self, ProtectedInputs, StagedFiles};
use sinew_core::parallel::{self, Parallel, Pool};

use super::cache::{Cache, Hashes, Record};
use super::conflicts::shared_outputs;
use super::ownership::{Publisher, StagedJob, all_inputs, named_inputs};
use super::work::{Context, Job};
use super::{BuildOptions, BuildProgress, schedule};
use crate::pipeline::dependencies::{Dependencies, Stamp};
use crate::pipeline::manifest::Plan;

/// A job's peak memory in bytes for each byte of its files, of which it holds a few decompressed copies.
const MEMORY_PER_INPUT_BYTE: u64 = 24;
/// The bytes that a job is taken to need however small its files are.
const MEMORY_PER_JOB: u64 = 16 << 20;

pub(super) struct Run<'a> {
    pub(super) plan: &'a Plan,
    pub(super) options: &'a BuildOptions,
    pub(super) mode: Mode<'a>,
    pub(super) progress: &'a (dyn Fn(BuildProgress) + Sync),
}

#[derive(Clone, Copy)]
pub(super) enum Mode<'a> {
    Build(&'a Cache),
    /// Finds out what the jobs read and make, and writes no output.
    Survey(Option<&'a Cache>),
}

pub(super) struct Outcome {
    pub(super) name: String,
    pub(super) packs_clips_of: Option<usize>,
    pub(super) result: Result<Record>,
    pub(super) read: Dependencies,
    /// False if the cache showed that there was no need.
    pub(super) has_run: bool,
    /// About the files that it replaced. Unlike those in its record, later builds do not repeat them.
    pub(super) warnings: Vec<Diagnostic>,
    /// The outputs that it wrote where there was no file.
    pub(super) created: Vec<String>,
}

impl Outcome {
    fn new(name: String, packs_clips_of: Option<usize>, result: Result<Record>, read: Dependencies) -> Self {
        Self { name, packs_clips_of, result, read, has_run: true, warnings: Vec::new(), created: Vec::new() }
    }
}

/// A job that has to run.
struct DueJob {
    job: Job,
    key: String,
    earlier: Option<Record>,
}

impl Run<'_> {
    /// An outcome for each of `jobs`, in their order. `skipped` are the manifest's other jobs, whose inputs must stay too.
    pub(super) fn all(&self, jobs: Vec<Job>, skipped: Vec<Job>) -> Result<Vec<Outcome>> {
        let threads = self.options.thread_count();
        let pool = Pool::new(threads).map_err(|cause| {
            Error::new("no-threads", format!("cannot start the threads: {cause}")).help("ask for fewer with `-j`")
        })?;
        // The plan lists every model but those that an interaction's own file names.
        let models = jobs.iter().chain(&skipped).filter(|job| job.packs_clips_of.is_none()).flat_map(|job| &job.models);
        let unlisted: Vec<_> = models.filter(|model| !self.plan.files.contains(*model)).cloned().collect();
        let has_skipped = !skipped.is_empty();
        drop(skipped);

        let checked: Vec<_> = pool.install(|| jobs.into_iter().par_map(|job| self.check(job)));
        let (mut up_to_date, mut due) = (Vec::new(), Vec::new());
        for checked in checked {
            up_to_date.push(checked.map_err(|job| due.push((self.memory_for(&job), job))).ok());
        }

        let Plan { folder, output, .. } = self.plan;
        let context = Context { folder, output, pool: &pool, is_survey: self.is_survey() };
        let named = LazyLock::new(|| ProtectedInputs::new(named_inputs(self.plan, &unlisted)));
        let (publisher, total, done) = (self.publisher(), due.len(), AtomicUsize::new(0));
        let ran = schedule::run_all(due, pool.install(parallel::thread_count), self.options.memory_budget(), |due| {
            (self.progress)(BuildProgress::Started { job: &due.job.name, total });
            let (mut outcome, mut staged) = self.one(*due, &context, &|| &named);
            if let (Some(publisher), Ok(record)) = (&publisher, &outcome.result)
                && let Some(staged) = staged.take_if(|it| publisher.is_routine(record, it.earlier.as_ref()))
            {
                self.publish(publisher, &mut outcome, staged, &|| &named);
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.progress)(BuildProgress::Finished { job: &outcome.name, done, total });
            (outcome, staged)
        });

        let (mut ran, mut outcomes, mut deferred) = (ran.into_iter(), Vec::new(), Vec::new());
        for (outcome, staged) in up_to_date.into_iter().filter_map(|it| it.map(|it| (it, None)).or_else(|| ran.next()))
        {
            deferred.extend(staged.map(|staged| (outcomes.len(), staged)));
            outcomes.push(outcome);
        }
        if !deferred.is_empty() {
            pool.install(|| self.publish_deferred(&mut outcomes, deferred, &unlisted, has_skipped));
        }
        Ok(outcomes)
    }

    /// Publishes the jobs that had to wait until the buffers and textures of all the others were known.
    fn publish_deferred(
        &self,
        outcomes: &mut [Outcome],
        deferred: Vec<(usize, StagedJob)>,
        unlisted: &[PathBuf],
        has_skipped: bool,
    ) {
        // A new publisher, which sees the claims that this build has made so far.
        let (Some(publisher), Some(cache)) = (self.publisher(), self.cache()) else { return };
        // Importing the models of every other job is too slow to do for a file that is known to be this manifest's.
        let mut records = outcomes.iter().flat_map(|outcome| &outcome.result);
        let has_unread_models = has_skipped && records.any(|record| publisher.meets_foreign_side_file(record));
        let inputs = all_inputs(self.plan, cache, outcomes, named_inputs(self.plan, unlisted), has_unread_models);
        // These are about to fail, and must leave the last good file in place.
        let clashing: BTreeSet<_> = shared_outputs(self.plan, outcomes).into_iter().flat_map(|it| it.jobs).collect();
        for (index, staged) in deferred.into_iter().filter(|(index, _)| !clashing.contains(index)) {
            self.publish(&publisher, &mut outcomes[index], staged, &|| &inputs);
        }
    }

    fn publish<'i>(
        &self,
        publisher: &Publisher,
        outcome: &mut Outcome,
        staged: StagedJob,
        inputs: &dyn Fn() -> &'i ProtectedInputs,
    ) {
        let Ok(record) = &mut outcome.result else { return };
        match publisher.publish(&outcome.name, record, staged, inputs) {
            Ok(published) => outcome.created = published.drain_into(&mut outcome.warnings),
            Err(error) => outcome.result = Err(self.plan.blame(error)),
        }
    }

    fn is_survey(&self) -> bool {
        matches!(self.mode, Mode::Survey(_))
    }

    fn cache(&self) -> Option<&Cache> {
        match self.mode {
            Mode::Build(cache) => Some(cache),
            Mode::Survey(cache) => cache,
        }
    }

    fn publisher(&self) -> Option<Publisher<'_>> {
        let Mode::Build(cache) = self.mode else { return None };
        Some(Publisher::new(self.plan, cache, self.options.take_over))
    }

    /// The outcome of a job that is up to date, or else the job.
    fn check(&self, job: Job) -> Result<Outcome, Box<DueJob>> {
        let Some(cache) = self.cache() else { return Err(Box::new(DueJob { job, key: String::new(), earlier: None })) };
        let (key, earlier) = (cache.key(job.key()), Cache::load(&cache.file_of(&job.name)));
        let has_to_take_over =
            |record: &Record| self.options.take_over && !record.outputs.iter().all(|it| record.owns(it));
        let must_run = |record: &Record| self.options.force || cache.is_for_one_job() || has_to_take_over(record);
        let read = earlier.as_ref().filter(|record| !must_run(record)).and_then(|record| {
            let read = record.unchanged_inputs(&key, self.plan, &cache.hashes)?;
            (self.is_survey() || record.has_its_outputs(self.plan, &cache.hashes)).then_some(read)
        });
        match (read, earlier) {
            (Some(read), Some(record)) => {
                Ok(Outcome { has_run: false, ..Outcome::new(job.name, job.packs_clips_of, Ok(record), read) })
            }
            (_, earlier) => Err(Box::new(DueJob { job, key, earlier })),
        }
    }

    /// Estimates a job's bytes from the files that are known beforehand: its models, their buffers, and what it last read.
    fn memory_for(&self, DueJob { job, earlier, .. }: &DueJob) -> u64 {
        let buffers = job.models.iter().filter(|model| files::extension_of(model) == "gltf");
        let mut known: BTreeSet<PathBuf> = buffers.map(|model| model.with_extension("bin")).collect();
        known
            .extend(job.models.iter().cloned().chain(earlier.iter().flat_map(Record::input_paths).map(Path::to_owned)));
        let bytes: u64 =
            known.iter().filter_map(|file| Stamp::of(&self.plan.folder.join(file))).map(|it| it.bytes).sum();
        bytes.saturating_mul(MEMORY_PER_INPUT_BYTE).saturating_add(MEMORY_PER_JOB + job.extra_bytes)
    }

    /// Runs a job. Unless it fails or this is a survey, its outputs are left staged.
    fn one<'i>(
        &self,
        DueJob { job, key, earlier }: DueJob,
        context: &Context,
        named: &dyn Fn() -> &'i ProtectedInputs,
    ) -> (Outcome, Option<StagedJob>) {
        let (name, packs_clips_of, mut staged) = (job.name.clone(), job.packs_clips_of, None);
        let (made, read) = job.run(context);
        let result = made.and_then(|made| {
            let (outputs, uncached) = (&made.value.outputs, Hashes::default());
            if outputs.iter().any(|file| file.path.exists()) {
                named().refuse_to_replace(outputs)?;
                ProtectedInputs::new(read.opened.keys()).refuse_to_replace(outputs)?;
            }
            let record = Record::new(&key, &made, &read, self.plan, self.cache().map_or(&uncached, |it| &it.hashes));
            match self.mode {
                Mode::Build(cache) => {
                    staged = Some(StagedJob { files: StagedFiles::new(outputs, cache.staging())?, earlier });
                }
                Mode::Survey(cache) => cache.iter().try_for_each(|cache| cache.store(&name, &record))?,
            }
            Ok(record)
        });
        let result = result.map_err(|error| self.plan.blame(error));
        (Outcome::new(name, packs_clips_of, result, read), staged)
    }
}
