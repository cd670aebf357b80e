use std::path::PathBuf;
use std::process::ExitCode;

use sinew::Result;
use sinew::import::{self, ImportOptions};
use sinew::inspect::Contents;

use super::Console;

pub(super) const ABOUT: &str = "List a file's meshes, skins, clips and materials";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// A model or animation file
    file: PathBuf,
    #[command(flatten)]
    import: ImportOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    Ok(console.report(&import::read(&args.file, &args.import)?.map(|scene| Contents::of(&scene))))
}
