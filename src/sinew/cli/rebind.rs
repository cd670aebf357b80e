use std::path::PathBuf;
use std::process::ExitCode;

use sinew::pipeline::RebindOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Put outfits on a body's skeleton";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The rigged body, whose skeleton and clips are kept
    body: PathBuf,
    /// The files whose meshes go onto it
    #[arg(required = true, value_name = "OUTFIT")]
    outfits: Vec<PathBuf>,
    /// The file to write; its extension picks the format
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    options: RebindOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let written = pipeline::rebind(&args.body, &args.outfits, &args.output, &args.options)?;
    Ok(console.verdict(&written, written.value.report.fit.as_ref().is_none_or(|fit| fit.missed.is_empty())))
}
