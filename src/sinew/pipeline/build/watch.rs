//! Builds again whenever something changes.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files;

use super::{BuildOptions, BuildProgress, BuildReport, build_plan};
use crate::pipeline::dependencies::{Dependencies, DependencyLog, Stamp};
use crate::pipeline::manifest::{self, Plan};

/// The shortest time between two polls, which is still too short to feel like a wait.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The interval is at least this many times as long as a poll, so that a large project takes 5% of a core at most.
const INTERVAL_PER_POLL_TIME: u32 = 20;

/// Builds, and again after each change to the manifest, an input, an output or what a pattern matches, until `on_build`
/// says to stop. It polls, so it works on network drives too. A mistake in the manifest does not end it.
pub fn watch(
    manifest: &Path,
    options: &BuildOptions,
    progress: impl Fn(BuildProgress) + Sync,
    mut on_build: impl FnMut(Result<Warned<BuildReport>>) -> ControlFlow<()>,
) {
    let mut options = options.clone();
    let output = options.output.clone();
    let read_plan = || manifest::read(manifest, output.as_deref());
    loop {
        let (plan, log) = (read_plan(), DependencyLog::recording());
        let planned = fingerprint(&plan);
        let built = plan.and_then(|plan| build_plan(&plan, &options, &progress, &log));
        for job in built.iter().flat_map(|built| &built.value.jobs) {
            // Moving a file out of an output's way is a change too.
            let obstacle = job.error.as_ref().filter(|error| error.code == "output-exists");
            job.outputs.iter().chain(obstacle.and_then(|error| error.file.as_ref())).for_each(|file| log.record(file));
        }
        if on_build(built).is_break() {
            return;
        }
        // Both were meant for the files that were there at the start.
        (options.force, options.take_over) = (false, false);

        let then = (planned, log.dependencies());
        let mut last = then.clone();
        let mut interval = MIN_POLL_INTERVAL;
        loop {
            std::thread::sleep(interval);
            let started = Instant::now();
            let now = (fingerprint(&read_plan()), current_state(&then.1));
            // A file that is still being written differs from poll to poll.
            if now != then && now == last {
                break;
            }
            (last, interval) = (now, MIN_POLL_INTERVAL.max(started.elapsed() * INTERVAL_PER_POLL_TIME));
        }
    }
}

fn fingerprint(plan: &Result<Plan>) -> Result<(blake3::Hash, PathBuf), Error> {
    let plan = plan.as_ref().map_err(Clone::clone)?;
    Ok((blake3::hash(format!("{:?}", (&plan.characters, &plan.interactions)).as_bytes()), plan.output.clone()))
}

fn current_state(then: &Dependencies) -> Dependencies {
    Dependencies {
        opened: then.opened.keys().map(|path| (path.clone(), Stamp::of(path))).collect(),
        missed: then.missed.keys().map(|path| (path.clone(), files::in_any_case(path))).collect(),
    }
}
