use std::fmt;
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use sinew_core::diagnostic::{Diagnostic, Warned, printable};
use sinew_core::model::Json;

use super::run::Outcome;
use crate::pipeline::manifest::Plan;
use crate::pipeline::written::paths_as_text;

/// If more jobs than this ran, the text only counts them, since their summaries would fill several screens.
const MAX_JOBS_DESCRIBED: usize = 16;

/// What [`build`](super::build) did. As text it is a summary; serialised, it has every bone's match.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BuildReport {
    /// Character by character, in the order of their names.
    pub jobs: Vec<JobReport>,
    /// The outputs of earlier builds that no job makes any more, which were deleted.
    #[serde(serialize_with = "paths_as_text")]
    pub removed: Vec<PathBuf>,
}

/// What became of one job. One that was up to date says what it did when it ran.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobReport {
    /// Such as `clip:hero:moves/walk.fbx`.
    pub name: String,
    /// Whether it ran, and whether it met an error.
    pub status: JobStatus,
    /// False if it failed, or missed a limit that the manifest sets.
    pub passed: bool,
    /// Its files, whether they were written now or before.
    #[serde(serialize_with = "paths_as_text")]
    pub outputs: Vec<PathBuf>,
    /// Why it failed.
    pub error: Option<Diagnostic>,
    /// JSON: the reports of its steps, under `outfits`, `clips`, `edits`, `fit`, `packed` and `interaction`.
    #[serde(serialize_with = "as_json")]
    details: String,
    #[serde(skip)]
    summary: Vec<String>,
    #[serde(skip)]
    remarks: Vec<String>,
}

/// Whether a job ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum JobStatus {
    /// It ran and wrote its outputs, even if they miss a limit.
    Built,
    /// Its inputs, options and outputs are as they were when it last ran.
    UpToDate,
    /// It met an error.
    Failed,
}

fn as_json<S: Serializer>(json: &str, out: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<Json>(json).unwrap_or_default().serialize(out)
}

impl BuildReport {
    pub(super) fn new(plan: &Plan, outcomes: Vec<Outcome>, removed: Warned<Vec<PathBuf>>) -> Warned<Self> {
        let records = outcomes.iter().flat_map(|outcome| &outcome.result);
        let mut warnings = plan.warnings.clone();
        warnings.extend(records.flat_map(|record| record.warnings(plan)));
        // Jobs share most of their inputs, and so most of their warnings.
        let mut seen = FxHashSet::default();
        warnings.retain(|warning| seen.insert(warning.to_string()));
        warnings.extend(outcomes.iter().flat_map(|outcome| outcome.warnings.clone()));
        let jobs = outcomes.into_iter().map(|Outcome { name, result, has_run, .. }| {
            let error = result.as_ref().err().map(|error| error.diagnostic().clone());
            let record = result.unwrap_or_default();
            let status = match (&error, has_run) {
                (Some(_), _) => JobStatus::Failed,
                (None, true) => JobStatus::Built,
                (None, false) => JobStatus::UpToDate,
            };
            let (passed, outputs) = (error.is_none() && !record.misses_a_limit, record.output_paths(plan));
            let (details, summary, remarks) = (record.details, record.summary, record.remarks);
            JobReport { name, status, passed, outputs, error, details, summary, remarks }
        });
        Warned { value: Self { jobs: jobs.collect(), removed: removed.drain_into(&mut warnings) }, warnings }
    }

    /// Whether every job succeeded, and met every limit that the manifest sets.
    pub fn passed(&self) -> bool {
        self.jobs.iter().all(|job| job.passed)
    }

    fn count(&self, status: JobStatus) -> usize {
        self.jobs.iter().filter(|job| job.status == status).count()
    }
}

impl fmt::Display for BuildReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [built, up_to_date, failed] =
            [JobStatus::Built, JobStatus::UpToDate, JobStatus::Failed].map(|it| self.count(it));
        let shown = |path: &PathBuf| printable(&path.to_string_lossy());
        for job in &self.jobs {
            let is_described = job.status == JobStatus::Built && built <= MAX_JOBS_DESCRIBED;
            let mut lines = if is_described { job.summary.clone() } else { Vec::new() };
            lines.extend_from_slice(&job.remarks);
            lines.extend(job.outputs.iter().filter(|_| is_described).map(|path| format!("wrote {}", shown(path))));
            if !lines.is_empty() {
                writeln!(out, "{}\n  {}", job.name, lines.join("\n  "))?;
            }
        }
        self.removed.iter().try_for_each(|path| writeln!(out, "removed {}", shown(path)))?;
        for job in self.jobs.iter().filter(|job| !job.passed) {
            let why = job.error.as_ref().map_or("it misses a limit", |error| &error.message);
            writeln!(out, "FAILED {}: {}", job.name, printable(why))?;
        }
        write!(out, "{built} built, {up_to_date} up to date, {failed} failed")?;
        match self.jobs.iter().filter(|job| !job.passed).count() - failed {
            0 => writeln!(out),
            missing => writeln!(out, "; {missing} over a limit"),
        }
    }
}
