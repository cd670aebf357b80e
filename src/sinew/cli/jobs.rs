use std::path::PathBuf;
use std::process::ExitCode;

use sinew::pipeline::{self, BuildOptions, BuildSystem};
use sinew::{Result, Warned};

use super::Console;
use super::build::{Bar, print_errors};

pub(super) const ABOUT: &str = "List a manifest's jobs, or write them as a Ninja file or a Makefile";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The manifest, or the folder that holds a sinew.toml
    #[arg(default_value = "sinew.toml")]
    manifest: PathBuf,
    /// Write a Ninja file that runs the jobs, and keeps itself up to date
    #[arg(long, value_name = "FILE")]
    ninja: Option<PathBuf>,
    /// Write a Makefile that does the same
    #[arg(long, value_name = "FILE", conflicts_with = "ninja")]
    make: Option<PathBuf>,
    #[command(flatten)]
    options: BuildOptions,
}

pub(super) fn run(args: Args, launcher: Option<PathBuf>, console: &Console) -> Result<ExitCode> {
    let (Args { manifest, ninja, make, options }, bar) = (args, Bar::new(console));
    let Some((file, system)) = ninja.zip(Some(BuildSystem::Ninja)).or(make.zip(Some(BuildSystem::Make))) else {
        let list = pipeline::list_jobs(&manifest, &options, |progress| bar.show(progress));
        bar.clear();
        let list = Warned { value: list?, warnings: Vec::new() };
        print_errors(list.value.jobs.iter().map(|job| (&job.name, &job.error)), console);
        return Ok(console.verdict(&list, list.value.jobs.iter().all(|job| job.error.is_none())));
    };
    let program = launcher.or_else(|| std::env::current_exe().ok());
    let program = program.unwrap_or_else(|| std::env::args_os().next().unwrap_or_default().into());
    let list = pipeline::write_build_file(&manifest, system, &file, &program, &options, |progress| bar.show(progress));
    bar.clear();
    let list = list?;
    if console.json {
        return Ok(console.report(&list));
    }
    Ok(console.text(&format!("wrote {} with {} jobs\n", file.display(), list.value.jobs.len()), &list.warnings))
}
