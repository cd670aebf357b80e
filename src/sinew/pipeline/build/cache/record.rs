//! What the cache keeps of one run of one job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use sinew_core::diagnostic::{Diagnostic, Warned};
use sinew_core::files::{self, slashed};

use super::hashes::{Hashes, hash_bytes};
use crate::pipeline::build::work::JobOutput;
use crate::pipeline::dependencies::{Dependencies, Stamp};
use crate::pipeline::manifest::{Plan, in_keys};

/// An output's path from the output folder, and the hash of its contents.
pub(in crate::pipeline::build) type HashedPath = (String, String);

/// Inputs start from the manifest's folder, and outputs from the output folder, with the slashes that every system takes.
///
/// All of it is checked against the files before it is used, so an outdated record does no harm.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::pipeline::build) struct Record {
    /// Empty if an input changed while the job ran.
    key: String,
    /// With their hashes; `None` for one that could not be read.
    inputs: Vec<(String, Option<String>)>,
    /// As [`Dependencies::missed`].
    missed: Vec<(String, Option<String>)>,
    /// Sorted.
    pub outputs: Vec<HashedPath>,
    /// The files that are the job's to replace or remove: the outputs that it wrote, the versions that those replace,
    /// and what earlier runs made that has yet to be removed. Release 0.1.0 had no such list.
    claims: Option<Vec<HashedPath>>,
    /// Release 0.1.0's list of what earlier runs made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    former: Vec<HashedPath>,
    pub clips: Vec<String>,
    pub misses_a_limit: bool,
    pub summary: Vec<String>,
    pub remarks: Vec<String>,
    /// JSON, which most builds need not parse.
    pub details: String,
    warnings: Vec<Warning>,
}

#[derive(Serialize, Deserialize)]
struct Warning {
    code: String,
    message: String,
    /// With whether it is an output.
    file: Option<(String, bool)>,
    place: Option<String>,
    help: Option<String>,
}

impl Record {
    pub(in crate::pipeline::build) fn new(
        key: &str,
        made: &Warned<JobOutput>,
        read: &Dependencies,
        plan: &Plan,
        hashes: &Hashes,
    ) -> Self {
        let (Warned { value: made, warnings }, mut is_stable) = (made, true);
        let input = |path: &Path| relative(path, &plan.folder);
        let inputs = read.opened.iter().map(|(path, before)| {
            let now = hashes.of(path);
            is_stable &= now.as_ref().map_or_else(|| Stamp::of(path), |(stamp, _)| Some(*stamp)) == *before;
            (input(path), now.map(|(_, hash)| hash))
        });
        let inputs = inputs.collect();
        let outputs = made.outputs.iter().map(|file| (relative(&file.path, &plan.output), hash_bytes(&file.bytes)));
        let warnings =
            warnings.iter().cloned().map(in_keys).map(|Diagnostic { code, message, file, place, help, .. }| {
                let file = file.map(|file| match made.outputs.iter().any(|output| output.path == file) {
                    true => (relative(&file, &plan.output), true),
                    false => (input(&file), false),
                });
                Warning { code: code.to_owned(), message, file, place, help }
            });
        Self {
            key: if is_stable { key.to_owned() } else { String::new() },
            inputs,
            missed: read.missed.iter().map(|(path, found)| (input(path), found.as_deref().map(input))).collect(),
            outputs: outputs.collect::<BTreeMap<_, _>>().into_iter().collect(),
            claims: Some(Vec::new()),
            former: Vec::new(),
            clips: made.clips.clone(),
            misses_a_limit: made.misses_a_limit,
            summary: made.summary.clone(),
            remarks: made.remarks.clone(),
            details: made.details.to_json(),
            warnings: warnings.collect(),
        }
    }

    /// The job's dependencies, if its key and every one of them are as they were when it ran.
    pub(in crate::pipeline::build) fn unchanged_inputs(
        &self,
        key: &str,
        plan: &Plan,
        hashes: &Hashes,
    ) -> Option<Dependencies> {
        let mut read = Some(Dependencies::default()).filter(|_| self.key == key)?;
        for (path, hash) in &self.inputs {
            let path = plan.folder.join(path);
            let (stamp, now) = hashes.of(&path).unzip();
            // A name that is not Unicode was not recorded faithfully, so its absence says nothing.
            if now != *hash || (now.is_none() && path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER)) {
                return None;
            }
            read.opened.insert(path.clone(), stamp.or_else(|| Stamp::of(&path)));
        }
        for (path, found) in &self.missed {
            let (path, found) = (plan.folder.join(path), found.as_ref().map(|found| plan.folder.join(found)));
            if files::in_any_case(&path) != found {
                return None;
            }
            read.missed.insert(path, found);
        }
        Some(read)
    }

    pub(in crate::pipeline::build) fn has_its_outputs(&self, plan: &Plan, hashes: &Hashes) -> bool {
        self.outputs.iter().all(|(path, hash)| hashes.is(&plan.output.join(path), hash))
    }

    /// Sets its claims, and inherits those on files that an earlier run made and this one does not.
    pub(in crate::pipeline::build) fn claim(
        &mut self,
        mut claims: Vec<HashedPath>,
        earlier: Option<&Self>,
        plan: &Plan,
    ) {
        let is_left = |(path, _): &&HashedPath| !self.makes(path) && plan.output.join(path).exists();
        claims.extend(earlier.into_iter().flat_map(Self::claims).filter(is_left).cloned());
        self.claims = Some(claims);
    }

    pub(in crate::pipeline::build) fn claims(&self) -> impl Iterator<Item = &HashedPath> {
        self.claims.as_ref().unwrap_or(&self.outputs).iter().chain(&self.former)
    }

    pub(in crate::pipeline::build) fn owns(&self, output: &HashedPath) -> bool {
        self.claims().any(|claim| claim == output)
    }

    /// Whether its outputs were given tags, where the file system keeps them.
    pub(in crate::pipeline::build) fn has_tags(&self) -> bool {
        self.claims.is_some()
    }

    /// Its claims on files that it no longer makes.
    pub(in crate::pipeline::build) fn stale_claims(&self) -> impl Iterator<Item = &HashedPath> {
        self.claims().filter(|(path, _)| !self.makes(path))
    }

    pub(in crate::pipeline::build) fn drop_stale_claims(&mut self) {
        self.claims = Some(self.claims().filter(|(path, _)| self.makes(path)).cloned().collect());
        self.former.clear();
    }

    pub(in crate::pipeline::build) fn makes(&self, path: &str) -> bool {
        self.outputs.binary_search_by(|(output, _)| output.as_str().cmp(path)).is_ok()
    }

    pub(in crate::pipeline::build) fn input_paths(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().map(|(path, _)| Path::new(path))
    }

    pub(in crate::pipeline::build) fn output_paths(&self, plan: &Plan) -> Vec<PathBuf> {
        self.outputs.iter().map(|(path, _)| plan.output.join(path)).collect()
    }

    pub(in crate::pipeline::build) fn warnings(&self, plan: &Plan) -> impl Iterator<Item = Diagnostic> {
        self.warnings.iter().map(|Warning { code, message, file, place, help }| {
            let file =
                file.as_ref().map(|(file, is_output)| if *is_output { &plan.output } else { &plan.folder }.join(file));
            let file = file.or_else(|| Some(plan.text.path.clone()));
            let mut warning = Diagnostic::new(interned(code), message);
            (warning.file, warning.place, warning.help) = (file, place.clone(), help.clone());
            warning
        })
    }
}

fn relative(path: &Path, folder: &Path) -> String {
    slashed(path.strip_prefix(folder).unwrap_or(path))
}

/// A diagnostic's code is `&'static str`. There are only a few dozen, so each is leaked once.
fn interned(code: &str) -> &'static str {
    static CODES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut codes = CODES.lock().unwrap_or_else(PoisonError::into_inner);
    codes.get(code).copied().unwrap_or_else(|| {
        let code = &*code.to_owned().leak();
        codes.insert(code);
        code
    })
}
