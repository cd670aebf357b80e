use std::path::PathBuf;
use std::process::ExitCode;

use sinew::fitting::{FitCheckOptions, FitOptions};
use sinew::import::ImportOptions;
use sinew::wardrobe::MergeOptions;
use sinew::{Result, pipeline};

use super::Console;

#[derive(clap::Args)]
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
    import: ImportOptions,
    #[command(flatten, next_help_heading = "Fitting")]
    fit: FitOptions,
    #[command(flatten, next_help_heading = "Merging")]
    merge: MergeOptions,
    #[command(flatten, next_help_heading = "Fit report")]
    check: FitCheckOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let Args { body, outfits, output, import, fit, merge, check } = args;
    let written = pipeline::rebind(&body, &outfits, &output, &import, &fit, &merge, &check)?;
    Ok(console.verdict(&written, written.value.report.fit.as_ref().is_none_or(|fit| fit.missed.is_empty())))
}
