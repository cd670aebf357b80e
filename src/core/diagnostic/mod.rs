//! Errors and warnings as values. Only the command prints them.

mod help;
mod names;
mod setting;

use std::fmt;
use std::path::{Path, PathBuf};

pub use help::Help;
pub use names::{did_you_mean, listed, printable};
use serde::{Serialize, Serializer};
pub use setting::{Mention, Setting};

use crate::help;

/// The result of anything that bad input can stop.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that went wrong, or that was dropped or approximated.
///
/// Messages are lower case with no final full stop, and put names in backticks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// A stable name for the kind of problem, such as `missing-texture`.
    pub code: &'static str,
    /// The cause, in words.
    pub message: String,
    /// The file that it concerns.
    #[serde(serialize_with = "path_as_text")]
    pub file: Option<PathBuf>,
    /// Where in the file: a byte offset, a line, or a joint or mesh.
    pub place: Option<String>,
    /// What the user can do about it. Options are spelled as flags, unless it was [`worded`](Self::worded) otherwise.
    pub help: Option<String>,
    #[serde(skip)]
    subject: Option<String>,
    /// What `help` is worded from.
    #[serde(skip)]
    advice: Help,
}

impl Diagnostic {
    /// The name or key, as the user wrote it, that is at fault. A front end can look for it in what the user typed.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// The options that the help points to, in its order.
    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.advice.mentions()
    }

    /// The same, with each option in its help as `spell` writes it, for a front end that has no flags.
    #[must_use]
    pub fn worded(mut self, spell: &dyn Fn(&Mention) -> String) -> Self {
        if self.mentions().next().is_some() {
            self.help = Some(self.advice.worded(spell));
        }
        self
    }
}

#[doc(hidden)]
impl Diagnostic {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        let (subject, advice) = (None, Help::default());
        Self { code, message: message.into(), file: None, place: None, help: None, subject, advice }
    }

    pub fn about(mut self, name: impl Into<String>) -> Self {
        self.subject = Some(name.into());
        self
    }

    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.place = Some(place.into());
        self
    }

    pub fn help(self, help: impl Into<Help>) -> Self {
        self.advised(help.into())
    }

    fn advised(self, advice: Help) -> Self {
        Self { help: Some(advice.worded(&Mention::as_flag)), advice, ..self }
    }

    pub fn without_help(self) -> Self {
        Self { help: None, advice: Help::default(), ..self }
    }

    /// Another account of the problem, with the same way out.
    pub fn restated(&self, code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), file: None, place: None, ..self.clone() }
    }

    /// Names the file, unless code closer to the cause already has.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", printable(&self.message))?;
        let file = self.file.as_ref().map(|file| file.display().to_string());
        let location: Vec<_> = file.iter().chain(&self.place).map(|part| printable(part)).collect();
        if !location.is_empty() {
            write!(out, "\n  --> {}", location.join(", "))?;
        }
        if let Some(help) = &self.help {
            write!(out, "\n  help: {}", printable(help))?;
        }
        Ok(())
    }
}

/// A [`Diagnostic`] that stopped the work.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Diagnostic>);

impl Error {
    /// The cause, the place and the way out.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0
    }
}

#[doc(hidden)]
impl Error {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic::new(code, message).into()
    }

    /// For something that this build of sinew leaves out. `what` is the subject of "needs".
    pub fn missing_feature(what: &str, feature: &str) -> Self {
        Self::new("missing-feature", format!("{what} needs the `{feature}` feature, which this build of sinew lacks"))
            .help(format!("build sinew with its `{feature}` feature"))
    }

    /// Gives the [`subject`](Diagnostic::subject).
    pub fn about(mut self, name: impl Into<String>) -> Self {
        self.0.subject = Some(name.into());
        self
    }

    /// Names the place, unless code closer to the cause already has.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place.get_or_insert_with(|| place.into());
        self
    }

    /// Gives the way out, unless code closer to the cause already has.
    pub fn help(self, help: impl Into<Help>) -> Self {
        if self.0.help.is_some() { self } else { self.0.help(help).into() }
    }

    pub fn in_file(self, file: &Path) -> Self {
        self.0.in_file(file).into()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Box::new(diagnostic))
    }
}

impl From<sinew_formats::Error> for Error {
    fn from(cause: sinew_formats::Error) -> Self {
        use sinew_formats::Error::{NewerVersion, UnknownSection, WrongRestPose, WrongRig};
        let (code, help) = match cause {
            NewerVersion(_) | UnknownSection(_) => {
                ("newer-version", help!["update sinew, or pack it again with this version"])
            }
            WrongRig | WrongRestPose => {
                ("wrong-rig", help!["use the rig that it was packed with, or pack it again with ", Setting::RIG])
            }
            _ => ("damaged-file", help!["copy or pack it again"]),
        };
        Self::new(code, cause.to_string()).help(help)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Error {}

/// A result with the warnings that came up on the way to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Warned<T> {
    /// The result.
    pub value: T,
    /// What was dropped, repaired or approximated.
    pub warnings: Vec<Diagnostic>,
}

impl<T> Warned<T> {
    /// Moves the warnings to the end of `warnings`, and returns the result.
    pub fn drain_into(self, warnings: &mut Vec<Diagnostic>) -> T {
        warnings.extend(self.warnings);
        self.value
    }

    /// Joins results that were made in parallel. If several failed, the error is that of the first.
    #[doc(hidden)]
    pub fn gather(results: Vec<Result<Self>>) -> Result<Warned<Vec<T>>> {
        let mut warnings = Vec::new();
        let values = results.into_iter().map(|result| Ok(result?.drain_into(&mut warnings))).collect::<Result<_>>()?;
        Ok(Warned { value: values, warnings })
    }

    /// Changes the result, and keeps the warnings.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Warned<U> {
        Warned { value: change(self.value), warnings: self.warnings }
    }

    #[doc(hidden)]
    pub fn in_file(self, file: &Path) -> Self {
        Self { value: self.value, warnings: self.warnings.into_iter().map(|warning| warning.in_file(file)).collect() }
    }
}

pub fn path_as_text<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(out)
}
