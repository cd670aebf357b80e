use std::path::PathBuf;
use std::process::ExitCode;

use sinew::{Result, pipeline};

use super::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The manifest, or the folder that holds a sinew.toml
    #[arg(default_value = "sinew.toml")]
    manifest: PathBuf,
    /// Write into this folder instead of the manifest's own `output`
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let manifest = if args.manifest.is_dir() { args.manifest.join("sinew.toml") } else { args.manifest };
    let built = pipeline::build(&manifest, args.output.as_deref())?;
    Ok(console.verdict(&built, built.value.report.passed()))
}
