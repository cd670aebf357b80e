//! Runs a manifest as jobs: those that the cache does not cover, or one alone for another build system.

mod cache;
mod conflicts;

mod external;
mod options;
mod ownership;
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
use run::{Mode, Run};
use sinew_core::diagnostic::{Result, Warned};
pub use watch::watch;

use super::manifest::{self, Plan};
use crate::pipeline::dependencies::DependencyLog;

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
    /// A job has ended, whether or not it succeeded.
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
/// A job that fails does not stop the others, and is no error here: ask [`BuildReport::passed`]. A job fails rather
/// than replace a file that no build of this manifest is known to have made: see [`BuildOptions::take_over`].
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
    let run = Run { plan, options, mode: Mode::Build(&cache), progress };
    let (mut outcomes, mut all_contested) = (run.all(work::jobs_of(plan), Vec::new())?, Vec::new());
    for Conflict { jobs, error, contested } in conflicts::find(plan, &outcomes) {
        jobs.into_iter().for_each(|job| outcomes[job].result = Err(error.clone()));
        all_contested.extend(contested);
    }
    let removed = prune::prune(plan, &cache, &mut outcomes, &all_contested);
    cache.close();
    outcomes.iter().for_each(|outcome| log.extend(&outcome.read));
    Ok(BuildReport::new(plan, outcomes, removed))
}
