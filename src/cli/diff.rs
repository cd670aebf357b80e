use std::process::ExitCode;

use sinew::Result;

use super::Console;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: Args, _: &Console) -> Result<ExitCode> {
    clap::Error::raw(clap::error::ErrorKind::InvalidSubcommand, "this command is not built yet\n").exit()
}
