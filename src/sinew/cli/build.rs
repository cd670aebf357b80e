use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sinew::pipeline::{self, BuildOptions, BuildProgress, BuildReport};
use sinew::{Diagnostic, Result, Warned};

use super::Console;

/// The progress bar's clock shows whole seconds, so twice a second keeps it moving evenly.
const REDRAW_INTERVAL: Duration = Duration::from_millis(500);

pub(super) const ABOUT: &str = "Build the characters of a sinew.toml: import, rebind, retarget and pack";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The manifest, or the folder that holds a sinew.toml
    #[arg(default_value = "sinew.toml")]
    manifest: PathBuf,
    #[command(flatten)]
    options: BuildOptions,
    /// Replace files in the outputs' way that no build is known to have made, but never an input
    #[arg(long)]
    take_over: bool,
    /// Stay, and build again whenever something changes
    #[arg(long)]
    watch: bool,
    /// Run only this job of those that `sinew jobs` lists, whatever the cache says and with no lock
    #[arg(long, value_name = "NAME", conflicts_with = "watch")]
    job: Option<String>,
    /// Write the files that the job read as a rule for Make or Ninja
    #[arg(long, value_name = "FILE", requires = "job")]
    depfile: Option<PathBuf>,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let (Args { manifest, mut options, take_over, watch, job, depfile }, bar) = (args, Bar::new(console));
    options.take_over = take_over;
    if watch {
        pipeline::watch(
            &manifest,
            &options,
            |progress| bar.show(progress),
            |built| {
                bar.clear();
                let _ = built.map_or_else(|error| console.fail(&error), |built| print(&built, console));
                console.note("watching for changes; Ctrl+C stops");
                ControlFlow::Continue(())
            },
        );
        return Ok(ExitCode::SUCCESS);
    }
    let built = match job {
        Some(job) => pipeline::build_job(&manifest, &job, depfile.as_deref(), &options),
        None => pipeline::build(&manifest, &options, |progress| bar.show(progress)),
    };
    bar.clear();
    Ok(print(&built?, console))
}

fn print(built: &Warned<BuildReport>, console: &Console) -> ExitCode {
    print_errors(built.value.jobs.iter().map(|job| (&job.name, &job.error)), console);
    console.verdict(built, built.value.passed())
}

/// Prints each distinct error once, since one bad body can fail a thousand jobs in the same way.
pub(super) fn print_errors<'a>(jobs: impl Iterator<Item = (&'a String, &'a Option<Diagnostic>)>, console: &Console) {
    let mut errors = Vec::<(&Diagnostic, &String, usize)>::new();
    for (job, error) in jobs.filter_map(|(job, error)| Some((job, error.as_ref()?))) {
        match errors.iter_mut().find(|(known, ..)| *known == error) {
            Some((.., others)) => *others += 1,
            None => errors.push((error, job, 0)),
        }
    }
    for (error, job, others) in errors {
        let others = if others == 0 { String::new() } else { format!(" and {others} more") };
        console.setback(error, format_args!("job: {job}{others}"));
    }
}

/// A progress bar. It is drawn on standard error, and only if that is a terminal.
pub(super) struct Bar<'a> {
    console: &'a Console,
    bar: ProgressBar,
}

impl<'a> Bar<'a> {
    pub(super) fn new(console: &'a Console) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>3} [{bar:30}] {pos}/{len} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { console, bar: ProgressBar::hidden().with_style(style) }
    }

    pub(super) fn show(&self, progress: BuildProgress) {
        match progress {
            BuildProgress::Waiting => self.console.note("waiting for another build of the same folder"),
            BuildProgress::Started { job, total, .. } if std::io::stderr().is_terminal() => {
                self.bar.set_length(total as u64);
                self.bar.set_message(job.to_owned());
                if self.bar.is_hidden() {
                    self.bar.reset();
                    self.bar.set_draw_target(ProgressDrawTarget::stderr());
                    self.bar.enable_steady_tick(REDRAW_INTERVAL);
                }
            }
            BuildProgress::Finished { .. } => self.bar.inc(1),
            _ => {}
        }
    }

    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}
