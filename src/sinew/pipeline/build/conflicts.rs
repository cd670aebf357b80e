//! Mistakes in a manifest that show only when its jobs are compared.

use std::collections::BTreeMap;
use std::path::Path;

use sinew_core::diagnostic::{Error, Result, listed};
use sinew_core::files::{self, folder_of};

use super::cache::HashedPath;
use super::run::Outcome;
use crate::pipeline::character::names_after;
use crate::pipeline::manifest::{Character, Plan};

pub(super) struct Conflict {
    /// Indices of the jobs at fault.
    pub(super) jobs: Vec<usize>,
    pub(super) error: Error,
    /// Their claims on a new output that several of them make.
    pub(super) contested: Vec<HashedPath>,
}

pub(super) fn find(plan: &Plan, outcomes: &[Outcome]) -> Vec<Conflict> {
    let mut conflicts = shared_outputs(plan, outcomes);
    conflicts.extend(outputs_as_inputs(plan, outcomes));
    let mut jobs_of = BTreeMap::<_, Vec<_>>::new();
    for (job, outcome) in outcomes.iter().enumerate() {
        outcome.packs_clips_of.into_iter().for_each(|character| jobs_of.entry(character).or_default().push(job));
    }
    for (character, jobs) in jobs_of {
        // A job that failed may be the one with the clip.
        let names: Option<Vec<_>> =
            jobs.iter().map(|&job| Some(&outcomes[job].result.as_ref().ok()?.clips[..])).collect();
        if let Some(Err(error)) = names.map(|names| check_clip_names(&plan.characters[character], &names.concat())) {
            conflicts.push(Conflict { jobs: vec![jobs[0]], error: plan.blame(error), contested: Vec::new() });
        }
    }
    conflicts
}

/// Letter case does not tell files apart on Windows or macOS.
pub(super) fn shared_outputs(plan: &Plan, outcomes: &[Outcome]) -> Vec<Conflict> {
    let mut makers = BTreeMap::<_, Vec<_>>::new();
    for (job, outcome) in outcomes.iter().enumerate() {
        for output in outcome.result.iter().flat_map(|record| &record.outputs) {
            makers.entry(output.0.to_lowercase()).or_default().push((job, output));
        }
    }
    let shared = makers.into_values().filter(|makers| makers.iter().any(|(job, _)| *job != makers[0].0));
    let conflicts = shared.map(|makers| {
        let jobs: Vec<_> = makers.iter().map(|(job, _)| *job).collect();
        let owns = |job: usize, output| outcomes[job].result.as_ref().is_ok_and(|record| record.owns(output));
        let is_new = |(path, _): &HashedPath| jobs.iter().any(|&job| outcomes[job].created.contains(path));
        let contested = makers.iter().filter(|&&(job, output)| owns(job, output) && is_new(output));
        let contested = contested.map(|&(_, output)| output.clone()).collect();
        let (_, (first, _)) = makers[0];
        let path = plan.output.join(first);
        let message = format!("several jobs make this file: {}", listed(jobs.iter().map(|&job| &outcomes[job].name)));
        let help = match files::extension_of(&path) == "clip" {
            true => "give their clips distinct names, as with `name = \"{folder}_{file}_{clip}\"` on the entry",
            false => "rename one of the things that it is named after",
        };
        Conflict { jobs, error: Error::new("output-clash", message).help(help).in_file(&path), contested }
    });
    conflicts.collect()
}

/// Jobs run in any order, so what one reads of another's would be a matter of chance.
fn outputs_as_inputs(plan: &Plan, outcomes: &[Outcome]) -> Vec<Conflict> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for Outcome { name, result, .. } in outcomes {
        for (path, _) in result.iter().flat_map(|record| &record.outputs) {
            by_name.entry(Path::new(path).file_name()).or_default().push((name, path));
        }
    }
    let canonical_folder = |path: &Path| folder_of(path).canonicalize().ok();
    let conflict = |(job, outcome): (usize, &Outcome)| {
        let (input, maker) = outcome.read.opened.keys().find_map(|input| {
            let mut namesakes = by_name.get(&input.file_name())?.iter();
            let is_same = |path: &String| {
                canonical_folder(input).is_some_and(|it| Some(it) == canonical_folder(&plan.output.join(path)))
            };
            Some((input, namesakes.find(|(_, path)| is_same(path))?.0))
        })?;
        let error = Error::new("output-is-input", format!("the job `{maker}` makes this input of another job"))
            .help("name the file that it is made from, or build it first with a manifest of its own");
        Some(Conflict { jobs: vec![job], error: error.in_file(input), contested: Vec::new() })
    };
    outcomes.iter().enumerate().filter_map(conflict).collect()
}

/// Each clip that the options name must be in some file.
fn check_clip_names(character: &Character, names: &[String]) -> Result<()> {
    let names = names_after(names, &character.edit)?;
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    character.packed.iter().try_for_each(|(_, options)| options.check_clip_names(&names))
}
