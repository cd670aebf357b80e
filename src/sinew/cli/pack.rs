use std::path::PathBuf;
use std::process::ExitCode;

use sinew::compress::PackOptions;
use sinew::import::ImportOptions;
use sinew::{Result, pipeline};

use super::Console;

#[derive(clap::Args)]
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
