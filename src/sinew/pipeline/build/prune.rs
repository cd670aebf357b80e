//! Removes what earlier builds made and the manifest no longer does.

use std::fs;
use std::path::{Component, Path, PathBuf};

use sinew_core::diagnostic::{Diagnostic, Warned};
use sinew_core::files::ProtectedInputs;

use super::cache::Cache;
use super::run::Outcome;
use crate::pipeline::manifest::Plan;

/// Only a file that is still as a build left it goes. Returns those that went.
pub(super) fn prune(plan: &Plan, cache: &Cache, outcomes: &mut [Outcome]) -> Warned<Vec<PathBuf>> {
    let gone = cache.others(outcomes.iter().map(|outcome| outcome.name.as_str()));
    let mut stale = Vec::new();
    gone.iter().filter_map(|file| Cache::load(file)).for_each(|record| stale.extend(record.all_outputs().cloned()));
    stale.extend(outcomes.iter().flat_map(|outcome| &outcome.result).flat_map(|record| record.former.clone()));
    stale.retain(|(path, _)| Path::new(path).components().all(|part| matches!(part, Component::Normal(_))));
    stale.sort();

    let (mut removed, mut warnings) = (Vec::new(), Vec::new());
    let spared = if stale.is_empty() { ProtectedInputs::default() } else { in_use(plan, cache, outcomes) };
    for (path, hash) in stale.into_iter().map(|(path, hash)| (plan.output.join(path), hash)) {
        if !path.exists() || spared.has(&path) {
            continue;
        }
        let why_kept = match cache.hashes.is(&path, &hash).then(|| fs::remove_file(&path)) {
            None => "it has been changed".to_owned(),
            Some(Err(cause)) => format!("it cannot be removed: {cause}"),
            Some(Ok(())) => {
                // This fails unless the folder is empty.
                let _ = path.parent().map(fs::remove_dir);
                removed.push(path);
                continue;
            }
        };
        let warning = Diagnostic::new("stale-output", format!("no job makes this file any more, but {why_kept}"));
        warnings.push(warning.help("delete it if you do not want it").in_file(&path));
    }

    // Only now, so that a build that is killed before this point leaves the work to the next.
    gone.iter().for_each(|file| drop(fs::remove_file(file)));
    for Outcome { name, result, .. } in outcomes {
        if let Some(record) = result.as_mut().ok().filter(|record| !record.former.is_empty()) {
            record.former.clear();
            let _ = cache.store(name, record);
        }
    }
    Warned { value: removed, warnings }
}

/// Every input and output of today's jobs. One that failed keeps what it last made.
fn in_use(plan: &Plan, cache: &Cache, outcomes: &[Outcome]) -> ProtectedInputs {
    let mut files: Vec<_> = plan.files.iter().map(|file| plan.folder.join(file)).collect();
    for Outcome { name, result, read, .. } in outcomes {
        files.extend(read.opened.keys().cloned());
        files.extend(match result {
            Ok(record) => record.output_paths(plan),
            Err(_) => Cache::load(&cache.file_of(name)).map_or_else(Vec::new, |record| record.output_paths(plan)),
        });
    }
    files.sort();
    files.dedup();
    ProtectedInputs::new(files)
}
