use std::path::PathBuf;
use std::process::ExitCode;

use sinew::pipeline::MapOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Write a bone map to edit, for rigs that are matched wrongly or not at all";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The file with the clips, or the outfit
    source: PathBuf,
    /// The character
    target: PathBuf,
    /// The TOML file to write [default: standard output]
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: MapOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let drafted = pipeline::map(&args.source, &args.target, args.output.as_deref(), &args.options)?;
    if args.output.is_some() || console.json {
        return Ok(console.report(&drafted));
    }
    Ok(console.text(&drafted.value.report.toml, &drafted.warnings))
}
