use std::path::PathBuf;
use std::process::ExitCode;

use sinew::import::ImportOptions;
use sinew::retarget::RetargetOptions;
use sinew::{Result, pipeline};

use super::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file with the clips
    source: PathBuf,
    /// Retarget only this clip (may be repeated)
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// The character that is to play them
    #[arg(long = "to", value_name = "TARGET")]
    target: PathBuf,
    /// The file to write: the target with the new clips
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    options: RetargetOptions,
    #[command(flatten, next_help_heading = "Reading the target")]
    import: ImportOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let Args { source, clips, target, output, options, import } = args;
    Ok(console.report(&pipeline::retarget(&source, &clips, &target, &output, &import, &options)?))
}
