use std::path::PathBuf;
use std::process::ExitCode;

use sinew::compress::PackOptions;
use sinew::import::ImportOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Write compact .rig, .skin and .clip files for the runtime";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The model or animation file
    input: PathBuf,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Pack for this .rig instead of making one; skins append the joints that it lacks
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    #[command(flatten)]
    options: PackOptions,
    #[command(flatten)]
    reading: ImportOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    Ok(console.report(&pipeline::pack(&args.input, args.rig.as_deref(), &args.output, &args.reading, &args.options)?))
}
