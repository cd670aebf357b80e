//! Runs a manifest as jobs: those that the cache does not cover, or one alone for another build system.

mod cache;
mod conflicts;
mod dependencies;
mod external;
mod options;
mod paths;
mod prune;
mod report;
mod run;
mod schedule;
mod watch;
mod work;

use std::path::Path;

use cache::Cache;
use conflicts::Conflict;
pub use external::{BuildSystem, JobList, ListedJob, build_job, list_jobs, write_build_file};
pub use options::BuildOptions;
pub use report::{BuildReport, JobReport, JobStatus};
use run::Run;
use sinew_core::diagnostic::{Result, Warned};
pub use watch::watch;
pub(super) use work::assemble;

use super::manifest::{self, Plan};
use crate::pipeline::build::dependencies::DependencyLog;

/// What a build is doing. Jobs that are up to date are not counted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BuildProgress<'a> {
    /// Another build is writing into the same folder, and this one waits for it.
    Waiting,
    /// A job has started.
    #[non_exhaustive]
    Started {
        /// Its name.
        job: &'a str,
        /// How many have to run.
        total: usize,
    },
    /// A job has ended, well or badly.
    #[non_exhaustive]
    Finished {
        /// Its name.
        job: &'a str,
        /// How many have ended.
        done: usize,
        /// How many have to run.
        total: usize,
    },
}

/// Brings the outputs of a `sinew.toml` up to date. `manifest` is that file, or its folder.
///
/// A job that fails does not stop the others, and is no error here: ask [`BuildReport::passed`].
///
/// ```no_run
/// use sinew::pipeline::{self, BuildOptions, JobStatus};
///
/// # fn main() -> sinew::Result<()> {
/// let mut options = BuildOptions::default();
/// options.output = Some("made".into());
/// assert!(pipeline::build("samples".as_ref(), &options, |_| {})?.value.passed());
///
/// let again = pipeline::build("samples".as_ref(), &options, |_| {})?.value;
/// assert!(again.jobs.iter().all(|job| job.status == JobStatus::UpToDate));
/// # Ok(()) }
/// ```
pub fn build(
    manifest: &Path,
    options: &BuildOptions,
    progress: impl Fn(BuildProgress) + Sync,
) -> Result<Warned<BuildReport>> {
    build_plan(&manifest::read(manifest, options.output.as_deref())?, options, &progress, &DependencyLog::default())
}

/// `log` is told what every job read, or would have read.
fn build_plan(
    plan: &Plan,
    options: &BuildOptions,
    progress: &(dyn Fn(BuildProgress) + Sync),
    log: &DependencyLog,
) -> Result<Warned<BuildReport>> {
    let cache = Cache::lock(plan, || progress(BuildProgress::Waiting))?;
    let mut outcomes =
        Run { plan, options, cache: Some(&cache), is_survey: false, progress }.all(work::jobs_of(plan))?;
    for Conflict { jobs, error, contested } in conflicts::find(plan, &outcomes) {
        jobs.into_iter().for_each(|job| outcomes[job].result = Err(error.clone()));
        // Which of the jobs wrote it last is a matter of chance.
        let ours = contested.iter().filter(|(path, hash)| cache.hashes.is(path, hash));
        ours.for_each(|(path, _)| drop(std::fs::remove_file(path)));
    }
    let removed = prune::prune(plan, &cache, &mut outcomes);
    cache.close();
    outcomes.iter().for_each(|outcome| log.extend(&outcome.read));
    Ok(BuildReport::new(plan, outcomes, removed))
}
