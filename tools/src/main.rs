//! Developer tasks: `cargo run -p sinew-tools -- TASK`.

mod modelling;
mod samples;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Developer tasks for sinew
#[derive(Parser)]
enum Task {
    /// Generate the sample character, its outfits and its walk
    Samples(samples::Args),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Samples(args) => samples::run(&args),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
