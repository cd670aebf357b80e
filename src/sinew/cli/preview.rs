use std::path::PathBuf;
use std::process::ExitCode;

use sinew::import::ImportOptions;
use sinew::preview::PreviewOptions;
use sinew::{Result, pipeline};

use super::Console;

pub(super) const ABOUT: &str = "Draw a contact sheet, an animated GIF or a web page";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// The models, which stand on one floor; a file with no mesh gives its clips to the model before it. Packed
    /// files count as one model, and so does a sinew.toml
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// A .png for a contact sheet, a .gif for an animation, or an .html for a page to explore
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    options: PreviewOptions,
    #[command(flatten, next_help_heading = "Reading files")]
    import: ImportOptions,
}

pub(super) fn run(Args { inputs, output, options, import }: Args, console: &Console) -> Result<ExitCode> {
    Ok(console.report(&pipeline::preview(&inputs, &output, &import, &options)?))
}
