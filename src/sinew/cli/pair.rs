use std::path::PathBuf;
use std::process::ExitCode;

use sinew::import::Limits;
use sinew::pair::PairOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Line up the clips of characters that act together, and keep their contacts";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The TOML file with the roles and their sets of clips
    interaction: PathBuf,
    /// A model file, such as .glb or .fbx, for all the roles together, or a folder for packed files
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    options: PairOptions,
    #[command(flatten)]
    limits: Limits,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let written = pipeline::pair(&args.interaction, &args.output, &args.limits, &args.options)?;
    Ok(console.verdict(&written, written.value.report.passed()))
}
