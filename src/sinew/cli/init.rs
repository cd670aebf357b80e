use std::path::PathBuf;
use std::process::ExitCode;

use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Write a sinew.toml for a folder of assets";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The folder of assets, which gets the sinew.toml
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    Ok(console.report(&pipeline::init(&args.folder)?))
}
