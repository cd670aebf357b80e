//! The syntax of GNU Make, for Makefiles and depfiles.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::Result;
use sinew_core::files::slashed;

use super::build_file::{FIRST_LINE, Graph, Rule, command_line};

const PREAMBLE: &str = "ifeq ($(filter grouped-target,$(.FEATURES)),)
$(error this needs GNU Make 4.3 or later)
endif

.DELETE_ON_ERROR:
.PHONY: sinew-all
";

pub(super) fn file(Graph { generator, jobs }: &Graph) -> Result<String> {
    let outputs: Vec<_> = jobs.iter().flat_map(|job| job.outputs.clone()).collect();
    let mut text = format!("{FIRST_LINE}{PREAMBLE}sinew-all: {}\n\n", names(&outputs));
    // The records are prerequisites, so that the file is written again when they have been deleted.
    let (own, records) = generator.outputs.split_at(1);
    let inputs = [&generator.inputs[..], records].concat();
    // Once is enough, even if an input is dated in the future.
    text += &format!("ifndef MAKE_RESTARTS\n{}: {}\n{}endif\n\n", names(own), names(&inputs), recipe(generator)?);
    text += &format!(".PRECIOUS: {}\n\n", names(own));
    for job in jobs {
        text += &format!("{} &: {}\n{}\n", names(&job.outputs), names(&job.inputs), recipe(job)?);
    }
    Ok(text + &empty_rules(&inputs))
}

/// A rule with no recipe.
pub(super) fn rule(targets: &[PathBuf], inputs: &[PathBuf]) -> String {
    format!("{}: {}\n{}", names(targets), names(inputs), empty_rules(inputs))
}

/// With these, a file that has been deleted counts as changed instead of stopping the build.
fn empty_rules(inputs: &[PathBuf]) -> String {
    inputs.iter().map(|input| name(input) + ":\n").collect()
}

fn recipe(step: &Rule) -> Result<String> {
    Ok(format!("\t@{}\n", command_line(&step.command, true)?.replace('$', "$$")))
}

fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| name(path)).collect::<Vec<_>>().join(" \\\n  ")
}

/// A character that has no escape in both Make and Ninja's depfiles becomes the wildcard `?`, by which Make finds the
/// file.
pub(super) fn name(path: &Path) -> String {
    let (text, mut name) = (slashed(path), String::new());
    for (at, letter) in text.char_indices() {
        match letter {
            ' ' if at + 1 < text.len() => name += "\\ ",
            '#' => name += "\\#",
            '$' => name += "$$",
            ':' if cfg!(windows) && at == 1 => name.push(':'),
            '~' if at == 0 => name.push('?'),
            ')' | '&' if at + 1 == text.len() => name.push('?'),
            ' ' | ':' | ';' | '=' | '%' | '*' | '[' | '|' | '\\' => name.push('?'),
            _ if letter.is_ascii_control() => name.push('?'),
            _ => name.push(letter),
        }
    }
    name
}
