use std::path::PathBuf;
use std::process::ExitCode;

use sinew::matching::Purpose;
use sinew::{Result, pipeline};

use super::{Console, Limits};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file with the clips, or the outfit
    source: PathBuf,
    /// The character
    target: PathBuf,
    /// The TOML file to write [default: standard output]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Match as `rebind` does, for a source that is an outfit
    #[arg(long)]
    outfit: bool,
    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: Limits,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let purpose = if args.outfit { Purpose::Rebind } else { Purpose::Retarget };
    let drafted =
        pipeline::map(&args.source, &args.target, args.output.as_deref(), purpose, args.force, &args.reading.limits)?;
    if args.output.is_some() || console.json {
        return Ok(console.report(&drafted));
    }
    Ok(console.text(&drafted.value.report.toml, &drafted.warnings))
}
