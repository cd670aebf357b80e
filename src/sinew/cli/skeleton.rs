use std::path::PathBuf;
use std::process::ExitCode;

use sinew::Result;
use sinew::import::{self, ImportOptions};
use sinew::inspect::Skeleton;

use super::Console;

pub(super) const ABOUT: &str = "Print a file's skeleton";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    /// A model or animation file
    file: PathBuf,
    /// How to print it
    #[arg(long, default_value = "tree")]
    format: Format,
    #[command(flatten)]
    import: ImportOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// An indented tree, with translations in metres and rotations in XYZ degrees
    Tree,
    /// The same as --json
    Json,
    /// A Graphviz graph
    Dot,
}

pub(super) fn run(mut args: Args, console: &Console) -> Result<ExitCode> {
    let console = Console { json: console.json || args.format == Format::Json };
    // A capture's zero pose may be no body, and then only its motion shows the roles.
    (args.import.parts.textures, args.import.parts.clips) =
        (false, sinew_core::files::extension_of(&args.file) == "bvh");
    Ok(match import::read(&args.file, &args.import).map(|scene| scene.map(|scene| Skeleton::of(&scene))) {
        Ok(skeleton) if args.format == Format::Dot && !console.json => {
            console.text(&skeleton.value.to_dot(), &skeleton.warnings)
        }
        Ok(skeleton) => console.report(&skeleton),
        Err(error) => console.fail(&error),
    })
}
