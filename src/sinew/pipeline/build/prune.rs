//! Removes what earlier builds made and the manifest no longer does.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use sinew_core::diagnostic::{Diagnostic, Warned};
use sinew_core::files::{ProtectedInputs, Tag};

use super::cache::{Cache, HashedPath};
use super::ownership::{Ledger, all_inputs, named_inputs};
use super::run::Outcome;
use crate::pipeline::manifest::Plan;

/// Removes a file only if it is still as a build of this manifest left it, and no job reads it, and no other manifest
/// makes it. `contested` are the claims on new outputs that several jobs make. Returns the stale files that were removed.
pub(super) fn prune(
    plan: &Plan,
    cache: &Cache,
    outcomes: &mut [Outcome],
    contested: &[HashedPath],
) -> Warned<Vec<PathBuf>> {
    let mut obsolete = cache.others(outcomes.iter().map(|outcome| outcome.name.as_str()));
    // What `build --job` made counts among the earlier outputs that a failed job keeps.
    for failed in outcomes.iter().filter(|outcome| outcome.result.is_err()) {
        let kept = cache.file_of_lone_run(&failed.name);
        obsolete.retain(|file| *file != kept);
    }
    let obsolete_records: Vec<_> = obsolete.iter().filter_map(|file| Cache::load(file)).collect();
    let records = outcomes.iter().flat_map(|outcome| &outcome.result);
    let claims = obsolete_records.iter().flat_map(|record| record.claims());
    let mut stale = BTreeMap::<_, Vec<_>>::new();
    for (output, hash) in claims.chain(records.flat_map(|record| record.stale_claims())) {
        stale.entry(output.as_str()).or_default().push(hash.as_str());
    }

    // A build with nothing to remove needs none of these.
    let inputs = LazyCell::new(|| all_inputs(plan, cache, outcomes, named_inputs(plan, &[]), false));
    let (outputs, ledger) =
        (LazyCell::new(|| outputs(plan, cache, outcomes)), LazyCell::new(|| Ledger::load(plan, cache)));
    let is_unwanted = |output: &str, path: &Path| {
        is_inside(output) && path.exists() && !inputs.has(path) && !ledger.is_made_by_another(plan, output)
    };
    let is_unchanged =
        |path: &Path, hashes: &[&str]| !path.is_symlink() && hashes.iter().any(|hash| cache.hashes.is(path, hash));

    // Which of the jobs wrote such a file last is a matter of chance.
    for (output, hash) in contested {
        let path = plan.output.join(output);
        if is_unwanted(output, &path) && is_unchanged(&path, &[hash]) {
            drop(fs::remove_file(path));
        }
    }
    let (mut removed, mut warnings) = (Vec::new(), Vec::new());
    for (output, hashes) in stale {
        let path = plan.output.join(output);
        if outputs.has(&path) || !is_unwanted(output, &path) {
            continue;
        }
        let why_kept = match is_unchanged(&path, &hashes).then(|| fs::remove_file(&path)) {
            None => {
                // It is the user's from now on, and a pattern must not pass over it.
                Tag::clear(&path);
                "it has been changed".to_owned()
            }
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
    drop((inputs, outputs));

    // Only now, so that a build that is killed before this point leaves the work to the next.
    obsolete.iter().for_each(|file| drop(fs::remove_file(file)));
    for Outcome { name, result, .. } in outcomes {
        if let Some(record) = result.as_mut().ok().filter(|record| record.stale_claims().next().is_some()) {
            record.drop_stale_claims();
            let _ = cache.store(name, record);
        }
    }
    Warned { value: removed, warnings }
}

/// A damaged record must not lead out of the output folder.
fn is_inside(output: &str) -> bool {
    Path::new(output).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The outputs of today's jobs. One that failed keeps what it last made.
fn outputs(plan: &Plan, cache: &Cache, outcomes: &[Outcome]) -> ProtectedInputs {
    ProtectedInputs::new(outcomes.iter().flat_map(|Outcome { name, result, .. }| match result {
        Ok(record) => record.output_paths(plan),
        Err(_) => Cache::load(&cache.file_of(name)).map_or_else(Vec::new, |record| record.output_paths(plan)),
    }))
}
