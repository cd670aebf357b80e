//! Retarget pairs onto characters of different sizes, and measure their contacts.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> crate::Result<()> {
    Err("this task is not built yet".into())
}
