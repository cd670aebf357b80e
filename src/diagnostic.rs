//! Errors and warnings as values. Only the command prints them.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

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
    /// What the user can do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), file: None, place: None, help: None }
    }

    pub(crate) fn at(mut self, place: impl Into<String>) -> Self {
        self.place = Some(place.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Names the file, unless code closer to the cause already has.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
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
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic::new(code, message).into()
    }

    /// The cause, the place and the way out.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0
    }

    /// Names the place, unless code closer to the cause already has.
    pub(crate) fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place.get_or_insert_with(|| place.into());
        self
    }

    /// Gives the way out, unless code closer to the cause already has.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help.get_or_insert_with(|| help.into());
        self
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        self.0.in_file(file).into()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Box::new(diagnostic))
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
    pub(crate) fn gather(results: Vec<Result<Self>>) -> Result<Warned<Vec<T>>> {
        let mut warnings = Vec::new();
        let values = results.into_iter().map(|result| Ok(result?.drain_into(&mut warnings))).collect::<Result<_>>()?;
        Ok(Warned { value: values, warnings })
    }

    /// Changes the result, and keeps the warnings.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Warned<U> {
        Warned { value: change(self.value), warnings: self.warnings }
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { value: self.value, warnings: self.warnings.into_iter().map(|warning| warning.in_file(file)).collect() }
    }
}

pub(crate) fn path_as_text<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(out)
}

/// Escapes control characters, so that a name from a file cannot drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// The most names that a message spells out.
const LISTED: usize = 12;

/// Names in backticks, with a long list cut short.
pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let shown = names.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".to_owned(),
        1..=LISTED => shown,
        count => format!("{shown} and {} more", count - LISTED),
    }
}

/// Help for a name that is not among `choices`: the likely one, and the others unless there are many.
pub(crate) fn did_you_mean<'a>(wrong: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().collect();
    let likeness = |choice: &str| strsim::normalized_damerau_levenshtein(&wrong.to_lowercase(), &choice.to_lowercase());
    match choices.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) >= 0.6 && choices.len() > LISTED => format!("did you mean `{best}`?"),
        Some(best) if likeness(best) >= 0.6 => format!("did you mean `{best}`? the choices are: {}", listed(&choices)),
        _ => format!("the choices are: {}", listed(choices)),
    }
}
