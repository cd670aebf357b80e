use std::path::PathBuf;
use std::process::ExitCode;

use sinew::check::CheckOptions;
use sinew::import::ImportOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Find what breaks characters in engines";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// Models, clips, packed files, or folders of packed files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: CheckOptions,
    #[command(flatten)]
    import: ImportOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let report = pipeline::check(&args.files, &args.import, &args.options)?;
    Ok(console.verdict(&report, report.value.passed))
}
