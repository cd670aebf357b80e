//! A bare file name in place of a table.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::TomlText;
use toml::Spanned;

/// `"walk.fbx"`, which is short for `{ file = "walk.fbx" }`.
pub(super) struct FileOrTable<T> {
    pub(super) table: T,
    bare: Option<Spanned<String>>,
    span: Range<usize>,
}

impl<T> FileOrTable<T> {
    /// `in_table` is the table's `file` key.
    pub(super) fn file<'a>(
        &'a self,
        in_table: &'a Option<Spanned<String>>,
        text: &TomlText,
    ) -> Result<&'a Spanned<String>> {
        self.bare.as_ref().or(in_table.as_ref()).ok_or_else(|| {
            text.point_at(
                self.span.clone(),
                Error::new("malformed-toml", "missing key `file`").help("add it to this table"),
            )
        })
    }
}

impl<T: Default> FileOrTable<T> {
    pub(super) fn new(either: Either<T>, span: Range<usize>) -> Self {
        match either {
            Either::File(file) => Self { table: T::default(), bare: Some(Spanned::new(span.clone(), file)), span },
            Either::Table(table) => Self { table, bare: None, span },
        }
    }
}

pub(super) enum Either<T> {
    File(String),
    Table(T),
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for FileOrTable<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let either = Spanned::<Either<T>>::deserialize(input)?;
        let span = either.span();
        Ok(Self::new(either.into_inner(), span))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Either<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(EitherVisitor(PhantomData))
    }
}

#[derive(Default)]
pub(super) struct EitherVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for EitherVisitor<T> {
    type Value = Either<T>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a file name in quotes, or a table with a `file` key")
    }

    fn visit_str<E: de::Error>(self, file: &str) -> Result<Either<T>, E> {
        Ok(Either::File(file.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Either<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Either::Table)
    }
}
