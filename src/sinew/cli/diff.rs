use std::path::PathBuf;
use std::process::ExitCode;

use sinew::diff::DiffOptions;
use sinew::import::Limits;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Compare two files of any formats";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The old file: a model, a .rig, .skin or .clip, or a folder of those
    a: PathBuf,
    /// The new file
    b: PathBuf,
    #[command(flatten)]
    options: DiffOptions,
    #[command(flatten)]
    limits: Limits,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let report = pipeline::diff(&args.a, &args.b, &args.limits, &args.options)?;
    Ok(console.verdict(&report, report.value.same))
}
