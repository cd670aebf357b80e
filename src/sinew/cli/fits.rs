use std::path::PathBuf;
use std::process::ExitCode;

use sinew::import::Limits;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Say whether meshes and clips fit a shared skeleton";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The file with the shared skeleton
    skeleton: PathBuf,
    /// The meshes and clips to check
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let report = pipeline::fits(&args.skeleton, &args.files, &args.limits)?;
    Ok(console.verdict(&report, report.value.fits))
}
