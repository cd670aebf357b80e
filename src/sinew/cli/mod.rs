//! Parses flags, calls the library and prints.

mod build;
mod check;
mod console;
mod convert;
mod diff;
mod fits;
mod generate;
mod heap;
mod init;
mod inspect;
mod jobs;
mod map;
mod pack;
mod pair;
mod preview;
mod rebind;
mod retarget;
mod skeleton;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::Console;

/// Imports, rebinds, retargets and packs game characters
#[derive(Parser)]
#[command(name = "sinew", version)]
struct Cli {
    /// Print the result, the warnings and any error as one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build the characters of a sinew.toml: import, rebind, retarget and pack
    Build(build::Args),
    /// Print a file's skeleton
    Skeleton(skeleton::Args),
    /// List a file's meshes, skins, clips and materials
    Inspect(inspect::Args),
    /// Convert between formats, and gather clips onto one skeleton
    Convert(convert::Args),
    /// Put outfits on a body's skeleton
    Rebind(rebind::Args),
    /// Say whether meshes and clips fit a shared skeleton
    Fits(fits::Args),
    /// Move clips to another rig
    Retarget(retarget::Args),
    /// Write a bone map to edit, for rigs that are matched wrongly or not at all
    Map(map::Args),
    /// Write compact .rig, .skin and .clip files for the runtime
    Pack(pack::Args),
    /// Write a sinew.toml for a folder of assets
    Init(init::Args),
    /// List a manifest's jobs, or write them as a Ninja file or a Makefile
    Jobs(jobs::Args),
    /// Line up the clips of characters that act together, and keep their contacts
    Pair(pair::Args),
    /// Draw a contact sheet, an animated GIF or a web page
    Preview(preview::Args),
    /// Compare two files of any formats
    Diff(diff::Args),
    /// Find what breaks characters in engines
    Check(check::Args),
    /// Print shell completions, the man page or the manifest's JSON Schema
    Generate(generate::Args),
}

pub(crate) fn run() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    heap::prepare();
    let console = Console { json };
    let finished = match command {
        Command::Convert(args) => convert::run(args, &console),
        Command::Build(args) => build::run(args, &console),
        Command::Skeleton(args) => skeleton::run(args, &console),
        Command::Inspect(args) => inspect::run(args, &console),
        Command::Rebind(args) => rebind::run(args, &console),
        Command::Fits(args) => fits::run(args, &console),
        Command::Retarget(args) => retarget::run(args, &console),
        Command::Map(args) => map::run(args, &console),
        Command::Pack(args) => pack::run(args, &console),
        Command::Init(args) => init::run(args, &console),
        Command::Jobs(args) => jobs::run(args, &console),
        Command::Pair(args) => pair::run(args, &console),
        Command::Preview(args) => preview::run(args, &console),
        Command::Diff(args) => diff::run(args, &console),
        Command::Check(args) => check::run(args, &console),
        Command::Generate(args) => generate::run(args, &console),
    };
    finished.unwrap_or_else(|error| console.fail(&error))
}
