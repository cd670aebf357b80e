use std::mem::take;
use std::path::PathBuf;
use std::process::ExitCode;

use sinew::pipeline::BatchOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Move clips to another rig";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The files with the clips, or folders of them
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The character that is to play them (may be repeated); without it, clips stay on their own rig
    #[arg(long = "to", value_name = "TARGET", required_unless_present_any = ["root_motion", "mirror", "virtual_bones"])]
    targets: Vec<PathBuf>,
    /// The file to write, which is the target with the new clips, or a folder for one file per target. From a .rig
    /// to a .rig, a name that ends in .bonemap writes a map for the runtime
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    options: BatchOptions,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let Args { sources, targets, output, mut options } = args;
    if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bonemap")) {
        let (retarget, limits) = (take(&mut options.retarget), take(&mut options.import.limits));
        if options != BatchOptions::default() {
            let message = "a `.bonemap` holds no clips, so it takes no options for motion, names or reading\n";
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
        }
        return Ok(console.report(&pipeline::pack_bone_map(&sources, &targets, &output, &limits, &retarget)?));
    }
    let written = pipeline::retarget(&sources, &targets, &output, &options)?;
    Ok(console.verdict(&written, written.value.report.passed()))
}
