use std::path::PathBuf;
use std::process::ExitCode;

use sinew::edit::EditOptions;
use sinew::export::ExportOptions;
use sinew::import::ImportOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Convert between formats, and gather clips onto one skeleton";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The model, then any files whose clips go onto its skeleton; or a .rig with its .skin and .clip files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write; its extension picks the format
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    import: ImportOptions,
    #[command(flatten)]
    edit: EditOptions,
    #[command(flatten, next_help_heading = "Writing files")]
    export: ExportOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    Ok(console.report(&pipeline::convert_with_options(
        &args.inputs,
        &args.output,
        &args.import,
        &args.edit,
        &args.export,
    )?))
}
