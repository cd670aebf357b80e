//! Time full and incremental builds of a thousand jobs.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> crate::Result<()> {
    Err("this task is not built yet".into())
}
