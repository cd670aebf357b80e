//! All that the command prints: results to standard output, everything else to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use sinew::pipeline::json::{self, Report};
use sinew::{Diagnostic, Error, Warned};

/// After this many warnings of one kind, a terminal gets only a count. JSON always has them all.
const WARNINGS_SHOWN_PER_CODE: usize = 8;

pub(super) struct Console {
    pub(super) json: bool,
}

impl Console {
    /// Prints a report, whose text ends in a newline and which serialises as an object.
    pub(super) fn report(&self, Warned { value, warnings }: &Warned<impl Report + Display>) -> ExitCode {
        print_warnings(warnings);
        if self.json { print_json(json::with_warnings(value, warnings)) } else { print(&value.to_string()) }
    }

    /// Prints a report, and fails if it missed a limit.
    pub(super) fn verdict(&self, report: &Warned<impl Report + Display>, passed: bool) -> ExitCode {
        let printed = self.report(report);
        if passed { printed } else { ExitCode::FAILURE }
    }

    /// Prints a result that is plain text, such as TOML, DOT or roff.
    pub(super) fn text(&self, text: &str, warnings: &[Diagnostic]) -> ExitCode {
        print_warnings(warnings);
        print(text)
    }

    /// Prints an error that did not stop the rest of the work, with what it did stop.
    pub(super) fn setback(&self, error: &Diagnostic, stopped: impl Display) {
        print_to_stderr(format_args!("error: {error}\n  {stopped}"));
    }

    pub(super) fn note(&self, note: &str) {
        print_to_stderr(note);
    }

    pub(super) fn fail(&self, error: &Error) -> ExitCode {
        print_to_stderr(format_args!("error: {error}"));
        if self.json {
            print_json(json::failure(error.diagnostic()));
        }
        ExitCode::FAILURE
    }
}

fn print_warnings(warnings: &[Diagnostic]) {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for warning in warnings {
        let count = counts.entry(warning.code).or_default();
        *count += 1;
        if *count <= WARNINGS_SHOWN_PER_CODE {
            print_to_stderr(format_args!("warning: {warning}"));
        }
    }
    for (code, count) in counts.into_iter().filter(|&(_, count)| count > WARNINGS_SHOWN_PER_CODE) {
        let more = count - WARNINGS_SHOWN_PER_CODE;
        print_to_stderr(format_args!("warning: {more} more of the kind `{code}`; `--json` lists them all"));
    }
}

fn print_json(json: serde_json::Result<String>) -> ExitCode {
    match json {
        Ok(text) => print(&(text + "\n")),
        Err(cause) => {
            print_to_stderr(format_args!("error: cannot write the report as JSON: {cause}"));
            ExitCode::FAILURE
        }
    }
}

fn print(text: &str) -> ExitCode {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // A reader that closed the pipe, as `head` does, has all that it wants.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            print_to_stderr(format_args!("error: cannot write to standard output: {cause}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn print_to_stderr(message: impl Display) {
    // If standard error is closed too, there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{message}");
}
