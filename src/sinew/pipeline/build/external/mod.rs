//! What other build systems need: the list of jobs, one job alone, and their own kinds of file.

mod build_file;
mod depfile;
mod make;
mod ninja;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

pub use build_file::{BuildSystem, write_build_file};
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean, printable};
use sinew_core::files::{self, OutputFile, ProtectedInputs};

use super::cache::Cache;
use super::ownership::named_inputs;
use super::paths::{as_text, or_current_folder};
use super::run::{Mode, Outcome, Run};
use super::work::jobs_of;
use super::{BuildOptions, BuildProgress, BuildReport, conflicts};
use crate::pipeline::dependencies::Dependencies;
use crate::pipeline::manifest::{self, Plan};
use crate::pipeline::written::paths_as_text;

/// The jobs of a manifest. Any order will do, since none reads what another writes.
///
/// Paths start from the current folder.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobList {
    /// The manifest.
    #[serde(serialize_with = "as_text")]
    pub manifest: PathBuf,
    /// The folder that the outputs go into.
    #[serde(serialize_with = "as_text")]
    pub output: PathBuf,
    /// The folders in which a new file may change this list: those that patterns look into, and those of absent files.
    #[serde(serialize_with = "paths_as_text")]
    pub folders: Vec<PathBuf>,
    /// In the order in which a build starts them.
    pub jobs: Vec<ListedJob>,
}

/// A job, with the files that it reads and writes as things stand.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedJob {
    /// What to give [`build_job`].
    pub name: String,
    /// The manifest, and every model, buffer, texture and bone map.
    #[serde(serialize_with = "paths_as_text")]
    pub inputs: Vec<PathBuf>,
    /// What it looks for and does not find, in any letter case, such as a missing texture.
    #[serde(serialize_with = "paths_as_text")]
    pub absent: Vec<PathBuf>,
    /// Every file that it writes.
    #[serde(serialize_with = "paths_as_text")]
    pub outputs: Vec<PathBuf>,
    /// Why it is bound to fail. Its inputs may then be incomplete, and it has no outputs.
    pub error: Option<Diagnostic>,
}

impl fmt::Display for JobList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for job in &self.jobs {
            writeln!(out, "{}", job.name)?;
            for (verb, files) in [("reads", &job.inputs), ("lacks", &job.absent), ("writes", &job.outputs)] {
                files.iter().try_for_each(|file| writeln!(out, "  {verb} {}", printable(&file.to_string_lossy())))?;
            }
        }
        Ok(())
    }
}

/// Lists a manifest's jobs, and writes nothing.
///
/// Outputs are named after what the inputs hold, so this imports them all and dresses each character. It does not
/// retarget or pack clips. `options` are those that the jobs will be run with.
pub fn list_jobs(manifest: &Path, options: &BuildOptions, progress: impl Fn(BuildProgress) + Sync) -> Result<JobList> {
    survey(&manifest::read(manifest, options.output.as_deref())?, options, None, &progress)
}

fn survey(
    plan: &Plan,
    options: &BuildOptions,
    cache: Option<&Cache>,
    progress: &(dyn Fn(BuildProgress) + Sync),
) -> Result<JobList> {
    let outcomes = Run { plan, options, mode: Mode::Survey(cache), progress }.all(jobs_of(plan), Vec::new())?;
    if let Some(conflict) = conflicts::find(plan, &outcomes).into_iter().next() {
        return Err(conflict.error);
    }
    Ok(JobList {
        manifest: plan.text.path.clone(),
        output: or_current_folder(&plan.output),
        folders: folders_of(plan, outcomes.iter().map(|outcome| &outcome.read)),
        jobs: outcomes.iter().map(|outcome| listed(plan, outcome)).collect(),
    })
}

fn listed(plan: &Plan, Outcome { name, result, read, .. }: &Outcome) -> ListedJob {
    let inputs = read.opened.keys().filter(|file| file.is_file());
    ListedJob {
        name: name.clone(),
        inputs: [&plan.text.path].into_iter().chain(inputs).cloned().collect(),
        absent: read.missed.iter().filter(|(_, found)| found.is_none()).map(|(path, _)| path.clone()).collect(),
        outputs: result.as_ref().map_or_else(|_| Vec::new(), |record| record.output_paths(plan)),
        error: result.as_ref().err().map(|error| error.diagnostic().clone()),
    }
}

fn folders_of<'a>(plan: &Plan, read: impl Iterator<Item = &'a Dependencies>) -> Vec<PathBuf> {
    let missed: BTreeSet<_> = read.flat_map(|read| read.missed.keys()).filter_map(|path| path.parent()).collect();
    let folders =
        plan.searched.iter().map(|folder| plan.folder.join(folder)).chain(missed.into_iter().map(Path::to_owned));
    let existing = folders.filter_map(|folder| folder.ancestors().map(or_current_folder).find(|up| up.is_dir()));
    existing.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs one job, whether or not it is up to date, and with no lock. It needs only the job's own inputs and no cache,
/// and writes the same bytes as [`build`](super::build) does.
///
/// Unless the job fails, `depfile` gets a rule in the syntax of Make, which Ninja reads too, that says what it read.
pub fn build_job(
    manifest: &Path,
    job: &str,
    depfile: Option<&Path>,
    options: &BuildOptions,
) -> Result<Warned<BuildReport>> {
    let plan = &manifest::read_partly(manifest, options.output.as_deref())?;
    let (wanted, others): (Vec<_>, Vec<_>) = jobs_of(plan).into_iter().partition(|known| known.name == job);
    if wanted.is_empty() {
        // The job may be missing because of a mistake that `read_partly` ignored.
        manifest::read(manifest, options.output.as_deref())?;
        let help = did_you_mean(job, others.iter().map(|known| known.name.as_str()));
        return Err(Error::new("unknown-job", format!("there is no job `{job}`")).help(help).in_file(&plan.text.path));
    }
    depfile.map_or(Ok(()), |path| ProtectedInputs::new(named_inputs(plan, &[])).refuse_path(path))?;
    let cache = Cache::for_one_job(plan);
    let outcomes = Run { plan, options, mode: Mode::Build(&cache), progress: &|_| {} }.all(wanted, others)?;
    if let (Some(path), [outcome @ Outcome { result: Ok(_), .. }]) = (depfile, &outcomes[..]) {
        let (job, folders) = (listed(plan, outcome), folders_of(plan, [&outcome.read].into_iter()));
        let targets = if job.outputs.is_empty() { &[path.to_owned()][..] } else { &job.outputs };
        let bytes = depfile::text(path, targets, &[&job.inputs[..], &folders].concat()).into_bytes();
        files::write_all(&[OutputFile { path: path.to_owned(), bytes }], &[&job.inputs[..], &job.outputs].concat())?;
    }
    Ok(BuildReport::new(plan, outcomes, Warned { value: Vec::new(), warnings: Vec::new() }))
}
