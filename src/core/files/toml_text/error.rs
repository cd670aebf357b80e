//! Why a TOML value does not suit its type, as data, and the words for that.

use std::fmt;
use std::ops::Range;

use serde::de::{self, Expected, Unexpected};

use crate::diagnostic::{Error, did_you_mean};

/// The help when there is nothing more specific to say.
pub(super) const GENERAL_HELP: &str = "correct this line";

/// Boxed, because every generated `Deserialize` passes it up at every field.
#[derive(Debug)]
pub(super) struct DecodeError(Box<(Cause, Option<Range<usize>>)>);

#[derive(Debug)]
pub(super) enum Cause {
    UnknownKey(String, &'static [&'static str]),
    UnknownValue(String, &'static [&'static str]),
    MissingKey(&'static str),
    /// `wanted` is `None` for a type that takes values of several shapes.
    WrongType {
        found: Shape,
        shown: String,
        wanted: Option<Shape>,
        expected: String,
    },
    WrongLength {
        found: usize,
        expected: String,
    },
    Overflow,
    Date,
    /// A type's own words for a value that it refuses.
    Refused(String),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Text,
    /// A number or a boolean.
    Bare,
    List,
    Table,
}

impl DecodeError {
    pub(super) fn new(cause: Cause) -> Self {
        Self(Box::new((cause, None)))
    }

    pub(super) fn wrong_type(found: Unexpected, wanted: Option<Shape>, expected: &dyn Expected) -> Self {
        let (found, shown) = match found {
            Unexpected::Str(text) => (Shape::Text, format!("the string \"{text}\"")),
            Unexpected::Seq => (Shape::List, "a list".to_owned()),
            Unexpected::Map => (Shape::Table, "a table".to_owned()),
            Unexpected::Bool(value) => (Shape::Bare, format!("`{value}`")),
            Unexpected::Signed(number) => (Shape::Bare, format!("`{number}`")),
            Unexpected::Unsigned(number) => (Shape::Bare, format!("`{number}`")),
            Unexpected::Float(number) => (Shape::Bare, format!("`{number:?}`")),
            other => (Shape::Bare, other.to_string()),
        };
        Self::new(Cause::WrongType { found, shown, wanted, expected: expected.to_string() })
    }

    /// Gives the span, unless a value closer to the cause already has.
    pub(super) fn at(mut self, span: Range<usize>) -> Self {
        self.0.1.get_or_insert(span);
        self
    }

    pub(super) fn span(&self) -> Range<usize> {
        self.0.1.clone().unwrap_or_default()
    }

    pub(super) fn worded(&self) -> Error {
        let error = |message: String| Error::new("malformed-toml", message);
        let unknown = |kind: &str, name: &str, choices: &[&str]| {
            error(format!("`{name}` is not a {kind} that can stand here"))
                .about(name)
                .help(did_you_mean(name, choices.iter().copied()))
        };
        match &self.0.0 {
            Cause::UnknownKey(key, choices) => unknown("key", key, choices),
            Cause::UnknownValue(value, choices) => unknown("value", value, choices),
            Cause::MissingKey(key) => error(format!("missing key `{key}`")).help("add that key to this table"),
            Cause::WrongType { found, shown, wanted, expected } => {
                error(format!("expected {expected}, but found {shown}")).help(match (wanted, found) {
                    (Some(Shape::List), _) => "put the value in square brackets",
                    (Some(Shape::Table), _) => "write a table, as in `{ key = value }`",
                    (Some(Shape::Bare), Shape::Text) => "write a number, `true` or `false` without quotes",
                    (Some(Shape::Text), Shape::Bare) => "put the value in quotes",
                    (_, Shape::List) => "give one value, without square brackets",
                    _ => GENERAL_HELP,
                })
            }
            Cause::WrongLength { found, expected } => {
                error(format!("expected {expected}, but found {found}")).help("add or remove items")
            }
            Cause::Overflow => error("the number is too large".to_owned()).help(GENERAL_HELP),
            Cause::Date => {
                error("no key takes a date or a time".to_owned()).help("if this is a name, put it in quotes")
            }
            Cause::Refused(message) => error(message.clone()).help(GENERAL_HELP),
        }
    }
}

impl de::Error for DecodeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Refused(message.to_string()))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::wrong_type(found, None, expected)
    }

    fn invalid_length(found: usize, expected: &dyn Expected) -> Self {
        Self::new(Cause::WrongLength { found, expected: expected.to_string() })
    }

    fn unknown_variant(value: &str, choices: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownValue(value.to_owned(), choices))
    }

    fn unknown_field(key: &str, choices: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownKey(key.to_owned(), choices))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(Cause::MissingKey(key))
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.worded().fmt(out)
    }
}

impl std::error::Error for DecodeError {}
