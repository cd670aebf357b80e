//! The files that a manifest's jobs read, which a build never replaces or removes, whoever made them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sinew_core::files::{ProtectedInputs, extension_of};
use sinew_io::import::{self, ImportOptions};

use crate::pipeline::build::cache::Cache;
use crate::pipeline::build::run::Outcome;
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::Plan;

/// The extensions of the models that can refer to side files: buffers and textures.
const MODELS: [&str; 5] = ["fbx", "glb", "gltf", "vrm", "vrma"];
/// The extensions of other outputs that no model can refer to.
const OTHER_STANDALONE: [&str; 6] = ["bvh", "clip", "pair", "rig", "shape", "skin"];

/// Whether a job might read this file without the manifest naming it.
pub(in crate::pipeline::build) fn may_be_side_file(path: &str) -> bool {
    let extension = extension_of(path.as_ref());
    !MODELS.contains(&&*extension) && !OTHER_STANDALONE.contains(&&*extension)
}

/// The inputs that are known before any job has run. `models` start from the manifest's folder.
pub(in crate::pipeline::build) fn named_inputs(plan: &Plan, models: &[PathBuf]) -> BTreeSet<PathBuf> {
    let files = plan.files.iter().chain(models).map(|file| plan.folder.join(file));
    files.chain([plan.text.path.clone()]).collect()
}

/// Those, and all that the jobs read. With `has_unread_models`, some of `named` belong to jobs that were not run.
pub(in crate::pipeline::build) fn all_inputs(
    plan: &Plan,
    cache: &Cache,
    outcomes: &[Outcome],
    mut named: BTreeSet<PathBuf>,
    has_unread_models: bool,
) -> ProtectedInputs {
    let mut unread = if has_unread_models { named.clone() } else { BTreeSet::new() };
    for Outcome { name, result, read, .. } in outcomes {
        named.extend(read.opened.keys().cloned());
        // A job that failed may have stopped before it came to a model's side files.
        if result.is_err() {
            unread.extend(read.opened.keys().cloned());
            let earlier = Cache::load(&cache.file_of(name)).unwrap_or_default();
            named.extend(earlier.input_paths().map(|path| plan.folder.join(path)));
        }
    }
    named.extend(unread.iter().flat_map(|model| side_files(model)));
    ProtectedInputs::new(named)
}

fn side_files(model: &Path) -> Vec<PathBuf> {
    let log = DependencyLog::recording();
    if MODELS.contains(&&*extension_of(model)) {
        drop(import::read_with(model, &log, &ImportOptions::default()));
    }
    log.dependencies().opened.into_keys().collect()
}
