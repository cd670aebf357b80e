//! Moves a job's outputs into the output folder, once it has decided about every file that is in their way.

use std::fs;
use std::path::Path;

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files::{self, ProtectedInputs, StagedFiles, cannot_write, folder_of};

use super::{Evidence, Occupant, may_be_side_file};
use crate::pipeline::build::cache::{Cache, Record};
use crate::pipeline::manifest::Plan;
use crate::pipeline::output_tag;

/// A job that has run, and whose outputs have yet to take their names.
pub(in crate::pipeline::build) struct StagedJob {
    pub files: StagedFiles,
    /// The record of its previous run.
    pub earlier: Option<Record>,
}

/// What to do about one output.
enum Action {
    /// Nothing is lost by writing it.
    Write,
    /// Keep a copy of the file that is there, and warn. The text says what that file is.
    BackUpAndWrite(&'static str),
    /// The right bytes are there already, in a file that is not this manifest's to change or remove.
    Leave,
}

pub(in crate::pipeline::build) struct Publisher<'a> {
    evidence: Evidence<'a>,
    take_over: bool,
}

impl<'a> Publisher<'a> {
    pub(in crate::pipeline::build) fn new(plan: &'a Plan, cache: &'a Cache, take_over: bool) -> Self {
        Self { evidence: Evidence::new(plan, cache), take_over }
    }

    /// Whether a job may be published while others still run, when only the inputs that the manifest names are known.
    ///
    /// A file that another job made has to wait too, since that job may still make it.
    pub(in crate::pipeline::build) fn is_routine(&self, record: &Record, earlier: Option<&Record>) -> bool {
        record.outputs.iter().all(|(output, _)| match self.evidence.occupant(output).0 {
            Occupant::Nothing => true,
            Occupant::Own => !may_be_side_file(output) && earlier.is_some_and(|it| it.makes(output)),
            _ => false,
        })
    }

    /// Whether something that is not known to be this manifest's, and could be a buffer or a texture, is in the way.
    pub(in crate::pipeline::build) fn meets_foreign_side_file(&self, record: &Record) -> bool {
        let mut side_files = record.outputs.iter().filter(|(output, _)| may_be_side_file(output));
        side_files.any(|(output, _)| !matches!(self.evidence.occupant(output).0, Occupant::Nothing | Occupant::Own))
    }

    /// Writes all of a job's outputs or none, and adds its claims to its record. `inputs` is called only if needed.
    ///
    /// Returns the outputs that did not exist before.
    pub(in crate::pipeline::build) fn publish<'i>(
        &self,
        job: &str,
        record: &mut Record,
        StagedJob { mut files, earlier }: StagedJob,
        inputs: &dyn Fn() -> &'i ProtectedInputs,
    ) -> Result<Warned<Vec<String>>> {
        let Evidence { plan, cache, .. } = self.evidence;
        let (mut claims, mut tags, mut to_back_up) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut created = Vec::new();
        for (output, hash) in &record.outputs {
            let (path, (occupant, found)) = (plan.output.join(output), self.evidence.occupant(output));
            let action = match occupant {
                Occupant::Nothing => {
                    created.push(output.clone());
                    Action::Write
                }
                _ => self.decide(&path, &occupant, found.as_ref() == Some(hash), inputs())?,
            };
            match action {
                Action::Leave => continue,
                Action::BackUpAndWrite(what) => to_back_up.push((output, found.unwrap_or_default(), what)),
                // The old version stays claimed, in case the build is killed before the new one replaces it.
                Action::Write if matches!(occupant, Occupant::Own) => {
                    claims.extend(found.filter(|found| found != hash).map(|found| (output.clone(), found)));
                }
                Action::Write => {}
            }
            claims.push((output.clone(), hash.clone()));
            tags.insert(path, output_tag::text(output, hash, &cache.manifest));
        }
        let warnings = to_back_up.into_iter().map(|(output, hash, what)| self.back_up(output, &hash, what));
        let warnings = warnings.collect::<Result<_>>()?;

        record.claim(claims, earlier.as_ref(), plan);
        files.tag_or_drop(&|path| tags.get(path).cloned());
        cache.store(job, record)?;
        // A job that fails keeps its earlier outputs, so it keeps the record of them too.
        files.commit().inspect_err(|_| drop(cache.store(job, &earlier.unwrap_or_default())))?;
        Ok(Warned { value: created, warnings })
    }

    fn decide(
        &self,
        path: &Path,
        occupant: &Occupant,
        has_same_bytes: bool,
        inputs: &ProtectedInputs,
    ) -> Result<Action> {
        inputs.refuse_path(path)?;
        // Among a user's sources, a file with an output's name is as likely to be one more source.
        let is_among_sources = || inputs.has_any_in(&self.evidence.plan.output) || inputs.has_any_in(folder_of(path));
        // The build system that runs one job alone has declared its outputs, and may have made them with
        // release 0.1.0, which left no claims.
        let is_declared = self.evidence.cache.is_for_one_job();
        let cause = match (occupant, has_same_bytes) {
            (Occupant::Nothing | Occupant::Own, _) => return Ok(Action::Write),
            (Occupant::SymbolicLink, _) | (_, true) if self.take_over => return Ok(Action::Write),
            (_, false) if self.take_over => return Ok(Action::BackUpAndWrite("this file has been taken over")),

            (Occupant::SymbolicLink | Occupant::OtherManifest { is_recorded: false, .. }, true) => {
                return Ok(Action::Leave);
            }
            (Occupant::Unknown { lacks_tag: true }, true) if !is_declared && is_among_sources() => {
                return Ok(Action::Leave);
            }
            (_, true) => return Ok(Action::Write),

            (Occupant::Edited, false) if !is_among_sources() => {
                return Ok(Action::BackUpAndWrite("this output had been changed, and has been made again"));
            }
            (Occupant::Unknown { .. }, false) if is_declared && !is_among_sources() && !is_foreign_model(path) => {
                return Ok(Action::BackUpAndWrite("no build is known to have made the file that this output replaced"));
            }

            (Occupant::OtherManifest { manifest, .. }, false) => {
                let message = format!("the output would replace one that `{}` makes", manifest.display());
                let help = "rename one of them, or build that manifest first if it no longer makes the file; \
                    `sinew build --take-over` replaces it";
                return Err(Error::new("output-exists", message).help(help).in_file(path));
            }
            (Occupant::Edited, false) => "a file that has been changed since a build made it",
            (Occupant::SymbolicLink, false) => "a symbolic link",
            (Occupant::Unknown { .. }, false) => "a file that no build is known to have made",
        };
        Err(Error::new("output-exists", format!("the output would replace {cause}"))
            .help("move it, or give the output another name or folder; `sinew build --take-over` replaces it")
            .in_file(path))
    }

    fn back_up(&self, output: &str, hash: &str, what: &str) -> Result<Diagnostic> {
        let (path, copy) = (self.evidence.plan.output.join(output), self.evidence.cache.backup_path(output, hash));
        let copied = fs::create_dir_all(folder_of(&copy)).and_then(|()| fs::write(&copy, fs::read(&path)?));
        copied.map_err(|cause| cannot_write(&copy, &cause))?;
        let help = format!("what it held is in `{}` until the cache is deleted", copy.display());
        Ok(Diagnostic::new("replaced-file", what).help(help).in_file(&path))
    }
}

/// Whether the file is of a format that names the program that wrote it, and does not name sinew.
fn is_foreign_model(path: &Path) -> bool {
    let names_sinew = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"sinew").is_some();
    ["fbx", "glb", "gltf", "vrm"].contains(&&*files::extension_of(path)) && !fs::read(path).is_ok_and(names_sinew)
}
