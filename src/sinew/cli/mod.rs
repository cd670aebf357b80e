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

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::Console;
pub use heap::Allocator;
use heap::Threads;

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

// Building every command's flags would take a fifth of a short conversion, so only the chosen one's are built.
// Its `Args` then give its summary again, since the options that they flatten would replace it with their own.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(about = build::ABOUT)]
    Build(build::Args),
    #[command(about = skeleton::ABOUT)]
    Skeleton(skeleton::Args),
    #[command(about = inspect::ABOUT)]
    Inspect(inspect::Args),
    #[command(about = convert::ABOUT)]
    Convert(convert::Args),
    #[command(about = rebind::ABOUT)]
    Rebind(rebind::Args),
    #[command(about = fits::ABOUT)]
    Fits(fits::Args),
    #[command(about = retarget::ABOUT)]
    Retarget(retarget::Args),
    #[command(about = map::ABOUT)]
    Map(map::Args),
    #[command(about = pack::ABOUT)]
    Pack(pack::Args),
    #[command(about = init::ABOUT)]
    Init(init::Args),
    #[command(about = jobs::ABOUT)]
    Jobs(jobs::Args),
    #[command(about = pair::ABOUT)]
    Pair(pair::Args),
    #[command(about = preview::ABOUT)]
    Preview(preview::Args),
    #[command(about = diff::ABOUT)]
    Diff(diff::Args),
    #[command(about = check::ABOUT)]
    Check(check::Args),
    #[command(about = generate::ABOUT)]
    Generate(generate::Args),
}

/// `launcher` is the script that starts the command, if the running program is only its interpreter.
pub fn run(arguments: Vec<OsString>, launcher: Option<PathBuf>) -> ExitCode {
    let Cli { json, command } = Cli::parse_from(arguments);
    heap::prepare(match command {
        Command::Convert(_) => Threads::WithThisOne,
        Command::Build(_) | Command::Jobs(_) => Threads::OwnPool,
        _ => Threads::Others,
    });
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
        Command::Jobs(args) => jobs::run(args, launcher, &console),
        Command::Pair(args) => pair::run(args, &console),
        Command::Preview(args) => preview::run(args, &console),
        Command::Diff(args) => diff::run(args, &console),
        Command::Check(args) => check::run(args, &console),
        Command::Generate(args) => generate::run(args, &console),
    };
    finished.unwrap_or_else(|error| console.fail(&error))
}
