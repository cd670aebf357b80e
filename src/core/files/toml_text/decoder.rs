//! The one serde `Deserializer` for all TOML keys and values.
//!
//! Each type's `Deserialize` is therefore compiled once. Its methods check a value's shape in code that is not
//! generic, and call only the visitor method for that shape, so the others are not compiled at all.

use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error as _, Expected};
use serde::de::{MapAccess, SeqAccess, Unexpected, VariantAccess, Visitor};

use super::error::{Cause, DecodeError, Shape};
use super::value::{Kind, Value};

type Result<T> = std::result::Result<T, DecodeError>;

#[derive(Clone, Copy)]
pub(super) enum Decoder<'de> {
    Value(&'de Value),
    /// The name of a struct's field, which is not in the text.
    Field(&'static str),
    /// One end of a span.
    Offset(usize),
}

impl<'de> Decoder<'de> {
    fn found(self) -> Unexpected<'de> {
        match self {
            Self::Field(name) => Unexpected::Str(name),
            Self::Offset(offset) => Unexpected::Unsigned(offset as u64),
            Self::Value(value) => match value.get_ref() {
                Kind::Text(text) => Unexpected::Str(text),
                &Kind::Integer(number) => (i64::try_from(number).map(Unexpected::Signed))
                    .or(u64::try_from(number).map(Unexpected::Unsigned))
                    .unwrap_or(Unexpected::Float(number as f64)),
                &Kind::Float(number) => Unexpected::Float(number),
                &Kind::Boolean(value) => Unexpected::Bool(value),
                Kind::List(_) => Unexpected::Seq,
                Kind::Table(_) => Unexpected::Map,
            },
        }
    }

    fn kind(self) -> Option<&'de Kind> {
        if let Self::Value(value) = self { Some(value.get_ref()) } else { None }
    }

    fn span(self) -> Option<Range<usize>> {
        if let Self::Value(value) = self { Some(value.span()) } else { None }
    }

    fn locate(self, error: DecodeError) -> DecodeError {
        match self.span() {
            Some(span) => error.at(span),
            None => error,
        }
    }

    fn mismatch(self, wanted: Shape, expected: &dyn Expected) -> DecodeError {
        self.locate(DecodeError::wrong_type(self.found(), Some(wanted), expected))
    }

    fn text(self, expected: &dyn Expected) -> Result<&'de str> {
        if let Unexpected::Str(text) = self.found() { Ok(text) } else { Err(self.mismatch(Shape::Text, expected)) }
    }

    /// `length` is the only one allowed, if there is one.
    fn items(self, length: Option<usize>) -> Result<Items<'de>> {
        let Some(Kind::List(items)) = self.kind() else { return Err(self.mismatch(Shape::List, &"a list")) };
        match length.filter(|&length| length != items.len()) {
            Some(length) => Err(DecodeError::invalid_length(items.len(), &&*format!("{length} items"))),
            None => Ok(Items(items.iter())),
        }
    }

    fn entries(self) -> Result<Entries<'de>> {
        let Some(Kind::Table(entries)) = self.kind() else { return Err(self.mismatch(Shape::Table, &"a table")) };
        Ok(Entries::new(entries.iter().map(|(key, value)| (Self::Value(key), Self::Value(value))).collect()))
    }

    /// As in every serde format, a list gives a struct's fields in their order.
    fn fields(self, name: &'static str, fields: &'static [&'static str]) -> Result<Entries<'de>> {
        let values = match self.kind() {
            // `toml::Spanned` asks for a struct whose fields are the start, the end and the value.
            _ if serde_spanned::de::is_spanned(name) => {
                let Range { start, end } = self.span().unwrap_or_default();
                vec![Self::Offset(start), Self::Offset(end), self]
            }
            Some(Kind::List(items)) if items.len() <= fields.len() => items.iter().map(Self::Value).collect(),
            _ => return self.entries(),
        };
        Ok(Entries::new(fields.iter().map(|name| Self::Field(name)).zip(values).collect()))
    }

    /// An enum is written `"name"`, or `{ name = value }`.
    fn variant(self, names: &'static [&'static str]) -> Result<Variant<'de>> {
        match (self.found(), self.kind()) {
            (Unexpected::Str(_), _) => Ok(Variant { name: self, value: None }),
            (_, Some(Kind::Table(entries))) => match &entries[..] {
                [(name, value)] => Ok(Variant { name: Self::Value(name), value: Some(Self::Value(value)) }),
                _ => Err(DecodeError::new(Cause::WrongLength { found: entries.len(), expected: "one key".into() })),
            },
            _ => Err(self.mismatch(Shape::Text, &&*format!("one of {}", crate::diagnostic::listed(names)))),
        }
    }

    /// Errors that the type raises itself, as `try_from` does, get their span here.
    pub(super) fn decode<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        match seed.deserialize(self) {
            Err(error) => Err(self.locate(error)),
            decoded => decoded,
        }
    }
}

macro_rules! forward {
    ($to:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$to(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Decoder<'de> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.found() {
            Unexpected::Str(text) => visitor.visit_borrowed_str(text),
            Unexpected::Signed(number) => visitor.visit_i64(number),
            Unexpected::Unsigned(number) => visitor.visit_u64(number),
            Unexpected::Float(number) => visitor.visit_f64(number),
            Unexpected::Bool(value) => visitor.visit_bool(value),
            Unexpected::Seq => visitor.visit_seq(self.items(None)?),
            _ => visitor.visit_map(self.entries()?),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.found() {
            Unexpected::Bool(value) => visitor.visit_bool(value),
            _ => Err(self.mismatch(Shape::Bare, &"`true` or `false`")),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.found() {
            Unexpected::Signed(number) => visitor.visit_i64(number),
            Unexpected::Unsigned(number) => visitor.visit_u64(number),
            _ => Err(self.mismatch(Shape::Bare, &"a whole number")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.found() {
            Unexpected::Signed(number) => visitor.visit_i64(number),
            Unexpected::Unsigned(number) => visitor.visit_u64(number),
            Unexpected::Float(number) => visitor.visit_f64(number),
            _ => Err(self.mismatch(Shape::Bare, &"a number")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let text = self.text(&visitor)?;
        visitor.visit_borrowed_str(text)
    }

    /// TOML has no null, so a value that is there is `Some`.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items(None)?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items(Some(length))?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.entries()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_map(self.fields(name, fields)?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.variant(names)?)
    }

    forward!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32);
    forward!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_f64: deserialize_f32);
    forward!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct ignored_any);
}

struct Items<'de>(std::slice::Iter<'de, Value>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(item) = self.0.next() else { return Ok(None) };
        Ok(Some(Decoder::Value(item).decode(seed)?))
    }
}

struct Entries<'de> {
    entries: std::vec::IntoIter<(Decoder<'de>, Decoder<'de>)>,
    /// That of the last key.
    value: Decoder<'de>,
}

impl<'de> Entries<'de> {
    fn new(entries: Vec<(Decoder<'de>, Decoder<'de>)>) -> Self {
        Self { entries: entries.into_iter(), value: Decoder::Field("") }
    }
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = DecodeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        Ok(Some(key.decode(seed)?))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.value.decode(seed)
    }
}

struct Variant<'de> {
    name: Decoder<'de>,
    value: Option<Decoder<'de>>,
}

impl<'de> Variant<'de> {
    fn value(self) -> Result<Decoder<'de>> {
        self.value.ok_or_else(|| self.name.mismatch(Shape::Table, &"a table with this as its key"))
    }
}

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = DecodeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((self.name.decode(seed)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'de> {
    type Error = DecodeError;

    fn unit_variant(self) -> Result<()> {
        match self.value.and_then(Decoder::kind) {
            None => Ok(()),
            Some(Kind::Table(entries)) if entries.is_empty() => Ok(()),
            Some(_) => Err(DecodeError::wrong_type(Unexpected::Map, Some(Shape::Text), &"just the name, in quotes")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.value()?.decode(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.value()?.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        let value = self.value()?;
        value.deserialize_struct("", fields, visitor).map_err(|error| value.locate(error))
    }
}
