use std::process::ExitCode;

use clap::CommandFactory;
use serde_json::json;
use sinew::model::Json;
use sinew::{Result, Warned, pipeline};

use super::{Cli, Console};

pub(super) const ABOUT: &str = "Print shell completions, the man page or the manifest's JSON Schema";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None)]
pub(super) struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// The JSON Schema of sinew.toml, for editors
    Schema,
    /// A script that completes commands and flags
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
    /// The man page, with every command, in roff
    Man,
}

pub(super) fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let mut bytes = Vec::new();
    let report = |value: Json| console.report(&Warned { value, warnings: Vec::new() });
    match args.what {
        What::Schema if console.json => return Ok(report(json!({"schema": pipeline::manifest_schema()}))),
        What::Schema => bytes = format!("{:#}\n", pipeline::manifest_schema()).into_bytes(),
        What::Completions { shell } => clap_complete::generate(shell, &mut Cli::command(), "sinew", &mut bytes),
        // Writing into memory cannot fail.
        What::Man => drop(man_page(&mut bytes)),
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(if console.json { report(json!({"text": text})) } else { console.text(&text, &[]) })
}

/// One page, with a section for each command.
fn man_page(page: &mut Vec<u8>) -> std::io::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let whole = clap_mangen::Man::new(command.clone());
    whole.render_title(page)?;
    whole.render_name_section(page)?;
    whole.render_synopsis_section(page)?;
    whole.render_options_section(page)?;
    command.get_subcommands().try_for_each(|command| section(command, page))?;
    page.extend(
        b".SH \"EXIT STATUS\"\n0 if the work is done, 1 if it failed or missed a limit, and 2 for wrong usage.\n",
    );
    Ok(())
}

fn section(command: &clap::Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    let (own, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    own.render_description_section(&mut text)?;
    own.render_synopsis_section(&mut text)?;
    own.render_options_section(&mut text)?;
    let name = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
    let text = String::from_utf8_lossy(&text).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
    page.extend(format!(".SH \"{name}\"\n{text}").into_bytes());
    command.get_subcommands().try_for_each(|command| section(command, page))
}
