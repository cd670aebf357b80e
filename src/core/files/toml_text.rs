//! The TOML files that users edit: errors that point at the line, and strings for drafts of them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Error, Result, did_you_mean, printable};

/// The text of a TOML file, kept so that later errors can name a line too.
#[derive(PartialEq)]
pub struct TomlText {
    pub path: PathBuf,
    text: String,
}

impl TomlText {
    #[cfg(feature = "fs")]
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&super::read(path)?, path)
    }

    /// `path` is what errors call the text.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let bytes = super::as_utf8(bytes).into_owned();
        let text = String::from_utf8(bytes).map_err(|cause| {
            let line =
                1 + cause.as_bytes()[..cause.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            Error::new("malformed-toml", "the text is not UTF-8")
                .at(format!("line {line}"))
                .help("save it as UTF-8")
                .in_file(path)
        })?;
        Ok(Self { path: path.to_owned(), text: text.replace("\r\n", "\n").replace('\r', "\n") })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|cause| {
            let span = cause.span().unwrap_or_default();
            let (message, help) = explain(cause.message(), self.line_at(span.start).1);
            self.point_at(span, Error::new("malformed-toml", message).help(help))
        })
    }

    /// An error for a `Deserialize` to return, which [`parse`](Self::parse) gives back with its help and its line.
    pub fn refusal<E: serde::de::Error>(error: Error) -> E {
        let Diagnostic { message, help, .. } = error.diagnostic();
        E::custom(format_args!("{message}{BEFORE_HELP}{}", help.as_deref().unwrap_or("correct this line")))
    }

    /// As a string on one line with nothing that a terminal would obey, so that it can stand in a comment too.
    pub fn quoted(text: &str) -> String {
        let escaped = text.chars().map(|letter| match letter.to_string() {
            plain if matches!(letter, '"' | '\\') => format!("\\{plain}"),
            plain if printable(&plain) != plain => format!("\\u{:04X}", u32::from(letter)),
            plain => plain,
        });
        format!("\"{}\"", escaped.collect::<String>())
    }

    /// Each place, outside whole-line comments, where some text stands as a word of its own.
    pub fn places_of<'a>(&'a self, word: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let joins = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        self.text.match_indices(word).map(|(start, _)| start..start + word.len()).filter(move |span| {
            let is_part = self.text[..span.start].ends_with(joins) || self.text[span.end..].starts_with(joins);
            !is_part && !self.line_at(span.start).1.trim_start().starts_with('#')
        })
    }

    /// Places an error at the line where some bytes of the text begin.
    pub fn point_at(&self, span: Range<usize>, error: Error) -> Error {
        let (number, line) = self.line_at(span.start);
        error.at(format!("line {number}: {}", line.trim())).in_file(&self.path)
    }

    /// A path as the user wrote it, with either kind of slash and relative to this file.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.path.with_file_name("").join(written.replace('\\', "/"))
    }

    /// A path that must lead to a file.
    #[cfg(feature = "fs")]
    pub fn existing_file(&self, written: &toml::Spanned<String>) -> Result<PathBuf> {
        let path = self.resolve(written.get_ref());
        if path.exists() {
            return Ok(path);
        }
        let beside = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = beside.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        let help = if written.get_ref().contains(char::is_control) {
            BACKSLASH_HELP.to_owned()
        } else if names.is_empty() {
            "paths start from the folder that this file is in".to_owned()
        } else {
            did_you_mean(&path.file_name().unwrap_or_default().to_string_lossy(), names.iter().map(String::as_str))
        };
        let missing = Error::new("unreadable-file", format!("`{}` does not exist", path.display())).help(help);
        Err(self.point_at(written.span(), missing))
    }

    /// The number and the text of the line that a byte is on.
    pub fn line_at(&self, offset: usize) -> (usize, &str) {
        let index = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }
}

const BEFORE_HELP: &str = "\nhelp: ";
const BACKSLASH_HELP: &str = "between double quotes a backslash starts an escape: write `/`, or use single quotes";

/// The parser's words in ours, with the way out.
fn explain(message: &str, line: &str) -> (String, String) {
    if let Some((message, help)) = message.split_once(BEFORE_HELP) {
        return (message.to_owned(), help.to_owned());
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    if let Some(kind) =
        [("unknown field", "key"), ("unknown variant", "value")].iter().find(|(start, _)| message.starts_with(start))
    {
        let wrong = quoted.next().unwrap_or_default();
        return (format!("`{wrong}` is not a {} that can stand here", kind.1), did_you_mean(wrong, quoted));
    }
    let help = match () {
        () if message.contains("escape") || message.contains("unicode") => BACKSLASH_HELP,
        () if line.contains(['“', '”', '‘', '’']) => "use straight quotes, not curly ones",
        () if line.contains('\u{a0}') => {
            "this line has a no-break space, as text from a web page does: type a plain one"
        }
        () if line.starts_with("```") => "remove the Markdown fence round the text",
        () if message.starts_with("missing field") => "add that key to this table",
        () if message.contains("expected a sequence") => "put the value in square brackets",
        () if message.starts_with("invalid type: string")
            && !message.contains("expected a map")
            && !message.contains("table")
            && !message.contains("struct") =>
        {
            "write a number, `true` or `false` without quotes"
        }
        () => "correct this line",
    };
    (message.replace("missing field", "missing key").replace("a sequence", "a list"), help.to_owned())
}
