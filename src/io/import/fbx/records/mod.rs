//! The tree of records that both encodings describe. Values stay in the input until they are asked for.

mod ascii;
mod binary;
mod value;

use std::borrow::Cow;

use encoding_rs::Encoding;
use sinew_core::diagnostic::Result;

pub(super) use self::ascii::is_ascii;
pub(super) use self::binary::is_binary;
pub(super) use self::value::{Number, Value};
use super::{damaged, truncated};
use crate::import::limits::Budget;

/// Real files nest less than ten deep.
const MAX_DEPTH: usize = 64;

/// Returns the file's version, and a nameless record that holds the top-level ones.
pub(super) fn parse<'a>(bytes: &'a [u8], budget: &Budget) -> Result<(u32, Record<'a>)> {
    let (version, children) = if is_binary(bytes) { binary::parse(bytes, budget)? } else { ascii::parse(bytes)? };
    let top = Record::new("", [], children);
    // Text that is cut between two sections is still well formed.
    match top.child("Objects") {
        Some(objects) if objects.children.is_empty() || top.child("Connections").is_some() => Ok((version, top)),
        _ => Err(truncated()),
    }
}

#[derive(Clone)]
pub(super) struct Record<'a> {
    pub name: &'a [u8],
    stored: Stored<'a>,
    pub children: Vec<Record<'a>>,
}

#[derive(Clone)]
enum Stored<'a> {
    Binary(binary::Cursor<'a>),
    Ascii(&'a [u8]),
    Synthesised(Box<[Value<'a>]>),
}

impl<'a> Record<'a> {
    pub fn new(
        name: &'a (impl AsRef<[u8]> + ?Sized),
        values: impl Into<Box<[Value<'a>]>>,
        children: Vec<Self>,
    ) -> Self {
        Self { name: name.as_ref(), stored: Stored::Synthesised(values.into()), children }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name.as_bytes()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.is(name))
    }

    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    /// The children of a child, or none if there is no such child.
    pub fn section(&self, name: &str) -> &[Self] {
        self.child(name).map_or(&[], |section| &section.children)
    }

    pub fn values(&self) -> Values<'a, '_> {
        match &self.stored {
            Stored::Binary(cursor) => Values::Binary(*cursor),
            Stored::Ascii(text) => Values::Ascii(ascii::List::new(text)),
            Stored::Synthesised(values) => Values::Synthesised(values.iter()),
        }
    }

    pub fn value(&self) -> Option<Value<'a>> {
        self.values().next()
    }

    /// The first value of a child.
    pub fn field(&self, name: &str) -> Option<Value<'a>> {
        self.child(name)?.value()
    }

    /// The first value of a child as text, or nothing.
    pub fn text(&self, name: &str) -> Cow<'a, str> {
        self.field(name).map(Value::text).unwrap_or_default()
    }

    /// The numbers of a child, whichever type and layout the writer chose; none if there is no such child.
    pub fn array<T: Number>(&self, name: &str) -> Result<Vec<T>> {
        let Some(child) = self.child(name) else { return Ok(Vec::new()) };
        child.numbers().ok_or_else(|| damaged(format_args!("the numbers in `{name}` cannot be decoded")))
    }

    fn numbers<T: Number>(&self) -> Option<Vec<T>> {
        if let Stored::Ascii(text) = self.stored {
            return ascii::numbers(text);
        }
        match self.value() {
            Some(Value::Array(array)) => array.decode(),
            _ => self.values().map(Value::number).collect(),
        }
    }

    /// The text in it and below it that is not ASCII, decoded, for [`Self::replace_text`].
    pub fn decode_text(&self, encoding: &'static Encoding, decoded: &mut Vec<String>) {
        let foreign = self.values().filter(|value| self.is_foreign(*value));
        decoded.extend(foreign.map(|value| encoding.decode_without_bom_handling(value.bytes()).0.into_owned()));
        self.children.iter().for_each(|child| child.decode_text(encoding, decoded));
    }

    pub fn replace_text(&mut self, decoded: &mut std::slice::Iter<'a, String>) {
        if self.values().any(|value| self.is_foreign(value)) {
            let replace = |value| {
                self.is_foreign(value).then(|| decoded.next()).flatten().map_or(value, |text| Value::from(&**text))
            };
            self.stored = Stored::Synthesised(self.values().map(replace).collect());
        }
        self.children.iter_mut().for_each(|child| child.replace_text(decoded));
    }

    fn is_foreign(&self, value: Value) -> bool {
        !self.is("Content") && !value.bytes().is_ascii()
    }

    /// Whether the values are text with no decimal point in it.
    pub fn is_integer_text(&self) -> bool {
        matches!(self.stored, Stored::Ascii(text) if !text.contains(&b'.'))
    }

    /// Whether two records are sure to hold the same values, judged without decoding them.
    pub fn is_stored_like(&self, other: &Self) -> bool {
        match (&self.stored, &other.stored) {
            (Stored::Binary(a), Stored::Binary(b)) => a == b,
            (Stored::Ascii(a), Stored::Ascii(b)) => a == b,
            _ => false,
        }
    }
}

pub(super) enum Values<'a, 'r> {
    Binary(binary::Cursor<'a>),
    Ascii(ascii::List<'a>),
    Synthesised(std::slice::Iter<'r, Value<'a>>),
}

impl<'a> Iterator for Values<'a, '_> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        match self {
            Self::Binary(cursor) => cursor.value(),
            Self::Ascii(list) => list.next(),
            Self::Synthesised(values) => values.next().copied(),
        }
    }
}
