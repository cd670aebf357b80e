//! Takes jobs through the cache and the scheduler, and writes what they make.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::{self, ProtectedInputs};
use sinew_core::parallel::{self, Parallel, Pool};

use super::cache::{Cache, Hashes, Record};
use super::work::{Context, Job};
use super::{BuildOptions, BuildProgress, schedule};
use crate::pipeline::build::dependencies::{Dependencies, Stamp};
use crate::pipeline::manifest::Plan;

/// A job's memory at its peak goes with the size of its files, of which it holds a few unpacked copies.
const MEMORY_PER_INPUT_BYTE: u64 = 24;
const MEMORY_PER_JOB: u64 = 16 << 20;

pub(super) struct Run<'a> {
    pub(super) plan: &'a Plan,
    pub(super) options: &'a BuildOptions,
    pub(super) cache: Option<&'a Cache>,
    /// Whether to find out what the jobs read and make, and write no output.
    pub(super) is_survey: bool,
    pub(super) progress: &'a (dyn Fn(BuildProgress) + Sync),
}

pub(super) struct Outcome {
    pub(super) name: String,
    pub(super) packs_clips_of: Option<usize>,
    pub(super) result: Result<Record>,
    pub(super) read: Dependencies,
    /// False if the cache showed that there was no need.
    pub(super) has_run: bool,
}

/// A job that has to run.
struct Due {
    job: Job,
    key: String,
    earlier: Option<Record>,
}

impl Run<'_> {
    /// An outcome for each job, in their order.
    pub(super) fn all(&self, jobs: Vec<Job>) -> Result<Vec<Outcome>> {
        let threads = self.options.thread_count();
        let pool = Pool::new(threads).map_err(|cause| {
            Error::new("no-threads", format!("cannot start the threads: {cause}")).help("ask for fewer with `-j`")
        })?;
        let checked: Vec<_> = pool.install(|| jobs.into_iter().par_map(|job| self.check(job)));
        let (mut outcomes, mut due) = (Vec::new(), Vec::new());
        for checked in checked {
            outcomes.push(checked.map_err(|job| due.push((self.memory_for(&job), job))).ok());
        }

        let Plan { folder, output, text, files, .. } = self.plan;
        let context = Context { folder, output, pool: &pool, is_survey: self.is_survey };
        let named = LazyLock::new(|| {
            ProtectedInputs::new(files.iter().map(|file| folder.join(file)).chain([text.path.clone()]))
        });
        let (uncached, total, done) = (Hashes::default(), due.len(), AtomicUsize::new(0));
        let hashes = self.cache.map_or(&uncached, |cache| &cache.hashes);
        let made = schedule::run_all(due, pool.install(parallel::thread_count), self.options.memory_budget(), |due| {
            (self.progress)(BuildProgress::Started { job: &due.job.name, total });
            let outcome = self.one(*due, &context, hashes, &named);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.progress)(BuildProgress::Finished { job: &outcome.name, done, total });
            outcome
        });
        let mut made = made.into_iter();
        Ok(outcomes.into_iter().filter_map(|fresh| fresh.or_else(|| made.next())).collect())
    }

    fn check(&self, job: Job) -> Result<Outcome, Box<Due>> {
        let Some(cache) = self.cache else { return Err(Box::new(Due { job, key: String::new(), earlier: None })) };
        let (key, earlier) = (cache.key(job.key()), Cache::load(&cache.file_of(&job.name)));
        let read = earlier.as_ref().filter(|_| !self.options.force).and_then(|record| {
            let read = record.same_inputs(&key, self.plan, &cache.hashes)?;
            (self.is_survey || record.has_its_outputs(self.plan, &cache.hashes)).then_some(read)
        });
        match (read, earlier) {
            (Some(read), Some(record)) => {
                let Job { name, packs_clips_of, .. } = job;
                Ok(Outcome { name, packs_clips_of, result: Ok(record), read, has_run: false })
            }
            (_, earlier) => Err(Box::new(Due { job, key, earlier })),
        }
    }

    /// Goes by the files that are known before it runs: its models, their buffers, and whatever it read last time.
    fn memory_for(&self, Due { job, earlier, .. }: &Due) -> u64 {
        let buffers = job.models.iter().filter(|model| files::extension_of(model) == "gltf");
        let mut known: BTreeSet<PathBuf> = buffers.map(|model| model.with_extension("bin")).collect();
        known
            .extend(job.models.iter().cloned().chain(earlier.iter().flat_map(Record::input_paths).map(Path::to_owned)));
        let bytes: u64 =
            known.iter().filter_map(|file| Stamp::of(&self.plan.folder.join(file))).map(|it| it.bytes).sum();
        bytes.saturating_mul(MEMORY_PER_INPUT_BYTE).saturating_add(MEMORY_PER_JOB + job.extra_bytes)
    }

    fn one(
        &self,
        Due { job, key, earlier }: Due,
        context: &Context,
        hashes: &Hashes,
        named: &ProtectedInputs,
    ) -> Outcome {
        let (name, packs_clips_of) = (job.name.clone(), job.packs_clips_of);
        let (made, read) = job.run(context);
        let result = made.and_then(|made| {
            let outputs = &made.value.outputs;
            if outputs.iter().any(|file| file.path.exists()) {
                named.refuse_to_replace(outputs)?;
                ProtectedInputs::new(read.opened.keys()).refuse_to_replace(outputs)?;
            }
            let mut record = Record::new(&key, &made, &read, self.plan, hashes);
            earlier.iter().for_each(|earlier| record.succeed(earlier, self.plan));
            // The record goes first, so that a kill leaves no output that later builds do not know to be theirs.
            self.cache.iter().try_for_each(|cache| cache.store(&name, &record))?;
            if !self.is_survey {
                files::write_staged(outputs, self.cache.and_then(Cache::staging))?;
            }
            Ok(record)
        });
        Outcome { name, packs_clips_of, result: result.map_err(|error| self.plan.blame(error)), read, has_run: true }
    }
}
