//! Export a corpus's skinned files to FBX, and read them back with other tools.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> crate::Result<()> {
    Err("this task is not built yet".into())
}
