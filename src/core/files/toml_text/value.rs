//! Parsed TOML, with the span of every key and value.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Cause, DecodeError};

pub(super) type Value = Spanned<Kind>;

#[derive(Clone)]
pub(super) enum Kind {
    Text(String),
    Integer(i128),
    Float(f64),
    Boolean(bool),
    List(Vec<Value>),
    /// Keys are [`Kind::Text`].
    Table(Vec<(Value, Value)>),
}

impl Kind {
    pub(super) fn of_table(table: DeTable) -> Result<Self, DecodeError> {
        let mut entries = Vec::new();
        for (key, value) in table {
            entries.push((Value::new(key.span(), Self::Text(key.into_inner().into_owned())), owned(value)?));
        }
        Ok(Self::Table(entries))
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

fn owned(value: Spanned<DeValue>) -> Result<Value, DecodeError> {
    let span = value.span();
    let fail = |cause| DecodeError::new(cause).at(span.clone());
    let kind = match value.into_inner() {
        DeValue::String(text) => Kind::Text(text.into_owned()),
        DeValue::Integer(number) => {
            Kind::Integer(i128::from_str_radix(number.as_str(), number.radix()).map_err(|_| fail(Cause::Overflow))?)
        }
        DeValue::Float(number) => match number.as_str().parse::<f64>() {
            Ok(value) if !value.is_infinite() || number.as_str().ends_with("inf") => Kind::Float(value),
            _ => return Err(fail(Cause::Overflow)),
        },
        DeValue::Boolean(value) => Kind::Boolean(value),
        DeValue::Datetime(_) => return Err(fail(Cause::Date)),
        DeValue::Array(items) => Kind::List(items.into_iter().map(owned).collect::<Result<_, _>>()?),
        DeValue::Table(table) => Kind::of_table(table)?,
    };
    Ok(Value::new(span, kind))
}

/// A table that is kept as it was written, to be merged with others and [decoded](super::TomlText::decode) later.
#[derive(Clone)]
pub struct TomlTable(pub(super) Value);

impl TomlTable {
    fn of(entries: Vec<(Value, Value)>) -> Self {
        Self(Value::new(0..0, Kind::Table(entries)))
    }

    fn entries(&self) -> &[(Value, Value)] {
        if let Kind::Table(entries) = self.0.get_ref() { entries } else { &[] }
    }

    pub fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    /// This table, with the keys of `inner` added or put in place of its own.
    #[must_use]
    pub fn overridden_by(&self, inner: &Self) -> Self {
        let is_kept =
            |key: &Value| inner.entries().iter().all(|(other, _)| other.get_ref().text() != key.get_ref().text());
        let mut entries = self.entries().to_vec();
        entries.retain(|(key, _)| is_kept(key));
        entries.extend_from_slice(inner.entries());
        Self::of(entries)
    }

    /// A table of one key for each of its keys, with the span of the value.
    pub fn split(&self) -> Vec<(Range<usize>, Self)> {
        self.entries().iter().map(|entry| (entry.1.span(), Self::of(vec![entry.clone()]))).collect()
    }
}

impl Default for TomlTable {
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl<'de> Deserialize<'de> for TomlTable {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(Value::new(0..0, input.deserialize_map(KindVisitor)?)))
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(KindVisitor)
    }
}

struct KindVisitor;

impl<'de> Visitor<'de> for KindVisitor {
    type Value = Kind;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a TOML value")
    }

    fn visit_str<E>(self, text: &str) -> Result<Kind, E> {
        Ok(Kind::Text(text.to_owned()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Kind, E> {
        Ok(Kind::Integer(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Kind, E> {
        Ok(Kind::Integer(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Kind, E> {
        Ok(Kind::Float(number))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Kind, E> {
        Ok(Kind::Boolean(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Kind, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Kind::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Kind, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = table.next_entry()? {
            entries.push(entry);
        }
        Ok(Kind::Table(entries))
    }
}
