//! Builds again whenever something changes.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self};

use super::{BuildOptions, BuildProgress, BuildReport, build_plan};
use crate::pipeline::build::dependencies::{Dependencies, DependencyLog, Stamp};
use crate::pipeline::manifest::{self, Plan};

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
/// In a large project, the pauses grow until looking takes no more than this share of a core.
const PAUSE_PER_LOOK: u32 = 20;

/// Builds, and again after each change to the manifest, an input, an output or what a pattern matches, until `on_build`
/// says to stop. It polls, so it works on network drives too. A mistake in the manifest does not end it.
pub fn watch(
    manifest: &Path,
    options: &BuildOptions,
    progress: impl Fn(BuildProgress) + Sync,
    mut on_build: impl FnMut(Result<Warned<BuildReport>>) -> ControlFlow<()>,
) {
    files::stop_mapping();
    let mut options = options.clone();
    let output = options.output.clone();
    let read_plan = || manifest::read(manifest, output.as_deref());
    loop {
        let (plan, log) = (read_plan(), DependencyLog::recording());
        let planned = gist(&plan);
        let built = plan.and_then(|plan| build_plan(&plan, &options, &progress, &log));
        built.iter().flat_map(|built| &built.value.jobs).flat_map(|job| &job.outputs).for_each(|file| log.record(file));
        if on_build(built).is_break() {
            return;
        }
        options.force = false;

        let then = (planned, log.dependencies());
        let mut last = then.clone();
        let mut pause = SHORTEST_PAUSE;
        loop {
            std::thread::sleep(pause);
            let started = Instant::now();
            let now = (gist(&read_plan()), as_now(&then.1));
            // A file that is still being written differs from look to look.
            if now != then && now == last {
                break;
            }
            (last, pause) = (now, SHORTEST_PAUSE.max(started.elapsed() * PAUSE_PER_LOOK));
        }
    }
}

fn gist(plan: &Result<Plan>) -> Result<(blake3::Hash, PathBuf), Error> {
    let plan = plan.as_ref().map_err(Clone::clone)?;
    Ok((blake3::hash(format!("{:?}", (&plan.characters, &plan.interactions)).as_bytes()), plan.output.clone()))
}

fn as_now(then: &Dependencies) -> Dependencies {
    Dependencies {
        opened: then.opened.keys().map(|path| (path.clone(), Stamp::of(path))).collect(),
        missed: then.missed.keys().map(|path| (path.clone(), files::in_any_case(path))).collect(),
    }
}
