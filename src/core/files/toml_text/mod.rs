//! The TOML files that users edit: errors that point at the line, and strings for drafts of them.

mod decoder;
mod error;
mod value;

use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};

use decoder::Decoder;
use error::{DecodeError, GENERAL_HELP};
use serde::de::DeserializeOwned;
use toml::de::DeTable;
pub use value::TomlTable;
use value::{Kind, Value};

use crate::diagnostic::{Error, Result, printable};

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
        self.decode(&self.root()?)
    }

    /// Decodes a table of this text, or several that were merged.
    pub fn decode<T: DeserializeOwned>(&self, table: &TomlTable) -> Result<T> {
        Decoder::Value(&table.0).decode(PhantomData).map_err(|error| self.located(&error))
    }

    /// The error for a value that decodes, but that its options refuse.
    pub fn refuse(&self, span: Range<usize>, refusal: &Error) -> Error {
        let refusal = refusal.diagnostic();
        self.point_at(span, Error::from(refusal.restated("malformed-toml", &refusal.message)).help(GENERAL_HELP))
    }

    fn root(&self) -> Result<TomlTable> {
        let table = DeTable::parse(&self.text).map_err(|cause| {
            let span = cause.span().unwrap_or_default();
            let error = Error::new("malformed-toml", cause.message()).help(self.syntax_help(span.start));
            self.point_at(span, error)
        })?;
        let span = table.span();
        Ok(TomlTable(Value::new(span, Kind::of_table(table.into_inner()).map_err(|error| self.located(&error))?)))
    }

    fn located(&self, error: &DecodeError) -> Error {
        self.point_at(error.span(), error.worded())
    }

    /// The usual cause of a syntax error at this offset, going by the text around it.
    fn syntax_help(&self, offset: usize) -> &'static str {
        let (before, line) = (self.text.get(..offset).unwrap_or_default(), self.line_at(offset).1);
        if before.trim_end_matches(char::is_alphanumeric).ends_with('\\') {
            BACKSLASH_HELP
        } else if line.contains(['“', '”', '‘', '’']) {
            "use straight quotes, not curly ones"
        } else if line.contains('\u{a0}') {
            "this line has a no-break space, as text from a web page does: type a plain one"
        } else if line.starts_with("```") {
            "remove the Markdown fence round the text"
        } else {
            GENERAL_HELP
        }
    }

    /// A TOML string on one line, with control characters escaped, so that it is safe in a comment too.
    pub fn quoted(text: &str) -> String {
        let escaped = text.chars().map(|letter| match letter.to_string() {
            plain if matches!(letter, '"' | '\\') => format!("\\{plain}"),
            plain if printable(&plain) != plain => format!("\\u{:04X}", u32::from(letter)),
            plain => plain,
        });
        format!("\"{}\"", escaped.collect::<String>())
    }

    /// The span of each occurrence of a whole word, outside whole-line comments.
    pub fn places_of<'a>(&'a self, word: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let joins = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        self.text.match_indices(word).map(|(start, _)| start..start + word.len()).filter(move |span| {
            let is_part = self.text[..span.start].ends_with(joins) || self.text[span.end..].starts_with(joins);
            !is_part && !self.line_at(span.start).1.trim_start().starts_with('#')
        })
    }

    /// Points an error at the line where some bytes of the text begin.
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
            crate::diagnostic::did_you_mean(
                &path.file_name().unwrap_or_default().to_string_lossy(),
                names.iter().map(String::as_str),
            )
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

const BACKSLASH_HELP: &str = "between double quotes a backslash starts an escape: write `/`, or use single quotes";
