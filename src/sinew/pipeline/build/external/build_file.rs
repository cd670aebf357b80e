//! A Ninja file or a Makefile that runs a manifest's jobs, and keeps itself up to date.
//!
//! The names of outputs come from what the inputs hold, so the file is written again when any input changes. That
//! also rewrites the record of each job whose inputs, options or absent files have changed. A job depends on its
//! record and not on the manifest, so that an edit to the manifest runs only the jobs that it concerns.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self, OutputFile, cannot_write, folder_of};

use super::{JobList, ListedJob, make, ninja, survey};
use crate::pipeline::build::cache::{Cache, Record};
use crate::pipeline::build::paths::{or_current_folder, relative_path};
use crate::pipeline::build::{BuildOptions, BuildProgress};
use crate::pipeline::manifest::{self, Plan};

pub(super) const FIRST_LINE: &str =
    "# Written by `sinew jobs`, which runs again whenever its inputs change. Do not edit.\n";

/// A build system that [`write_build_file`] writes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildSystem {
    /// Ninja 1.7 or later.
    Ninja,
    /// GNU Make 4.3 or later.
    Make,
}

/// Its paths start from the build file's folder.
pub(super) struct Graph {
    /// Writes the build file, which is its first output, and every job's record.
    pub(super) generator: Rule,
    pub(super) jobs: Vec<Rule>,
}

pub(super) struct Rule {
    pub(super) label: String,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) outputs: Vec<PathBuf>,
    pub(super) command: Vec<String>,
}

/// Writes a file with which another build system, run in that file's folder, builds a manifest.
///
/// `program` is the `sinew` command that it is to call. A file that this function did not write is never replaced.
/// A job that is bound to fail gets a warning here, and fails when it is run.
pub fn write_build_file(
    manifest: &Path,
    system: BuildSystem,
    file: &Path,
    program: &Path,
    options: &BuildOptions,
    progress: impl Fn(BuildProgress) + Sync,
) -> Result<Warned<JobList>> {
    let earlier = file.is_file().then(|| fs::read(file).unwrap_or_default());
    if earlier.as_ref().is_some_and(|bytes| !bytes.starts_with(FIRST_LINE.trim_end().as_bytes())) {
        let help = "give the new one another name, such as `sinew.mk` or `sinew.ninja`";
        return Err(Error::new("output-exists", "sinew did not write this file, so it stays").help(help).in_file(file));
    }
    let plan = &manifest::read(manifest, options.output.as_deref())?;
    for folder in [folder_of(file), &plan.output] {
        fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))?;
    }
    let cache =
        Cache::open(plan, &files::slashed(&relative_path(&plan.output, folder_of(file)).join(file_name(file))))?;
    let list = survey(plan, options, Some(&cache), &progress)?;
    let mut warnings = Vec::new();
    for (name, error) in list.jobs.iter().filter_map(|job| Some((&job.name, job.error.as_ref()?))) {
        cache.store(name, &Record::default())?;
        let mut warning = error.clone();
        warning.message = format!("the job `{name}` will fail: {}", error.message);
        warnings.push(warning);
    }
    cache.others(list.jobs.iter().map(|job| job.name.as_str())).iter().for_each(|record| drop(fs::remove_file(record)));

    let graph = GraphBuilder::new(plan, file, program, options).graph(&list, system, &cache);
    cache.close();
    let text = match system {
        BuildSystem::Ninja => ninja::file(&graph),
        BuildSystem::Make => make::file(&graph),
    };
    let bytes = text.map_err(|error| error.in_file(file))?.into_bytes();
    if earlier.as_ref() != Some(&bytes) {
        files::write_all(&[OutputFile { path: file.to_owned(), bytes }], std::slice::from_ref(&plan.text.path))?;
    }
    // It has to be newer than its own folder, which writing it has just changed, and which a pattern may look into.
    files::touch(file).map_err(|cause| cannot_write(file, &cause))?;
    Ok(Warned { value: list, warnings })
}

fn file_name(file: &Path) -> &Path {
    file.file_name().unwrap_or_default().as_ref()
}

/// Makes a [`Graph`], turning paths that start from the current folder into ones that start from the build file's.
struct GraphBuilder<'a> {
    plan: &'a Plan,
    file: &'a Path,
    program: PathBuf,
    folder: PathBuf,
    output: PathBuf,
    has_other_output: bool,
}

impl<'a> GraphBuilder<'a> {
    fn new(plan: &'a Plan, file: &'a Path, program: &Path, options: &BuildOptions) -> Self {
        let [folder, output] = [&plan.folder, &plan.output].map(|to| relative_path(folder_of(file), to));
        let program = std::path::absolute(program).unwrap_or_else(|_| program.to_owned());
        Self { plan, file: file_name(file), program, folder, output, has_other_output: options.output.is_some() }
    }

    fn input(&self, path: &Path) -> PathBuf {
        or_current_folder(&self.folder.join(path.strip_prefix(&self.plan.folder).unwrap_or(path)))
    }

    fn output(&self, path: &Path) -> PathBuf {
        self.output.join(path.strip_prefix(&self.plan.output).unwrap_or(path))
    }

    /// Options have their values after `=`, and the manifest comes after `--`, so that no name is taken for a flag.
    fn command(&self, verb: &str, options: Vec<String>) -> Vec<String> {
        let output = self.has_other_output.then(|| format!("--output={}", or_current_folder(&self.output).display()));
        let last = ["--".to_owned(), self.input(&self.plan.text.path).display().to_string()];
        [self.program.display().to_string(), verb.to_owned()]
            .into_iter()
            .chain(options)
            .chain(output)
            .chain(last)
            .collect()
    }

    fn graph(&self, list: &JobList, system: BuildSystem, cache: &Cache) -> Graph {
        let record_of = |job: &ListedJob| self.output(&cache.file_of(&job.name));
        let inputs = list.jobs.iter().flat_map(|job| &job.inputs).chain(&list.folders).map(|path| self.input(path));
        let flag = if system == BuildSystem::Ninja { "ninja" } else { "make" };
        let generator = Rule {
            label: "listing sinew's jobs".to_owned(),
            inputs: inputs.chain([self.program.clone()]).collect::<BTreeSet<_>>().into_iter().collect(),
            outputs: [self.file.to_owned()].into_iter().chain(list.jobs.iter().map(record_of)).collect(),
            command: self.command("jobs", vec![format!("--{flag}={}", self.file.display())]),
        };
        Graph { generator, jobs: list.jobs.iter().map(|job| self.rule(job, record_of(job))).collect() }
    }

    fn rule(&self, job: &ListedJob, record: PathBuf) -> Rule {
        let mut options = vec![format!("--job={}", job.name)];
        let mut outputs: Vec<_> = job.outputs.iter().map(|path| self.output(path)).collect();
        if outputs.is_empty() {
            // The build system needs some file to show that the job has run.
            let stamp = outputs.push_mut(record.with_extension("d"));
            options.push(format!("--depfile={}", stamp.display()));
        }
        let inputs = job.inputs.iter().skip(1).map(|path| self.input(path)).chain([record]).collect();
        Rule { label: job.name.clone(), inputs, outputs, command: self.command("build", options) }
    }
}

/// One line for a POSIX shell, or for Windows to hand to the program.
pub(super) fn command_line(words: &[String], is_posix: bool) -> Result<String> {
    let quote = if is_posix { files::shell_word } else { windows_argument };
    one_line(words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
}

/// Ninja on Windows uses no shell: the program splits its own command line, by the C runtime's rules.
fn windows_argument(word: &str) -> String {
    // Backslashes are special only before a quote.
    let doubled = |piece: &str| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}

pub(super) fn one_line(text: String) -> Result<String> {
    match text.contains(['\n', '\r']) {
        true => Err(Error::new("unwritable-name", format!("a build file cannot hold the line break in `{text}`"))
            .help("rename that file or folder")),
        false => Ok(text),
    }
}
