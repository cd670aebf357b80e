//! The syntax of Ninja.

use std::path::PathBuf;

use sinew_core::diagnostic::Result;
use sinew_core::files::slashed;

use super::build_file::{FIRST_LINE, Graph, Rule, command_line, one_line};

const RULES: &str = "ninja_required_version = 1.7
sinew_bar = |

rule sinew_jobs
  command = $line
  description = $label
  generator = 1
  restat = 1

rule sinew_job
  command = $line
  description = $label

";

pub(super) fn file(Graph { generator, jobs }: &Graph) -> Result<String> {
    let mut text = format!("{FIRST_LINE}{RULES}{}", statement(generator, "sinew_jobs")?);
    for job in jobs {
        text += &statement(job, "sinew_job")?;
    }
    // An input that has been deleted then makes Ninja list the jobs again, instead of stopping.
    text += &format!("build {}: phony\n", paths(&generator.inputs)?);
    let outputs: Vec<_> = jobs.iter().flat_map(|job| job.outputs.clone()).collect();
    Ok(text + &format!("\nbuild sinew-all: phony {}\ndefault sinew-all\n", paths(&outputs)?))
}

fn statement(Rule { label, inputs, outputs, command }: &Rule, rule: &str) -> Result<String> {
    let [line, label] = [&command_line(command, !cfg!(windows))?, label].map(|text| text.replace('$', "$$"));
    Ok(format!("build {}: {rule} {}\n  line = {line}\n  label = {label}\n\n", paths(outputs)?, paths(inputs)?))
}

fn paths(paths: &[PathBuf]) -> Result<String> {
    let escaped = paths.iter().map(|path| {
        let text = one_line(slashed(path))?;
        Ok(text.replace('$', "$$").replace(' ', "$ ").replace(':', "$:").replace('|', "${sinew_bar}"))
    });
    Ok(escaped.collect::<Result<Vec<_>>>()?.join(" $\n    "))
}
