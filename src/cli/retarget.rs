use std::process::ExitCode;

use super::Console;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _console: &Console) -> sinew::Result<ExitCode> {
    Ok(ExitCode::FAILURE)
}
