use std::path::PathBuf;
use std::process::ExitCode;

use sinew::diff::DiffOptions;
use sinew::import::Limits;
use sinew::{Result, pipeline};

use super::Console;

#[derive(clap::Args)]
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
