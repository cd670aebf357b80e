//! The two conveniences of a manifest: options that inherit, and a bare file name in place of a table.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use sinew_anim::motion::MotionOptions;
use sinew_anim::retarget::RetargetOptions;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::TomlText;
use sinew_dress::fitting::{FitCheckOptions, FitOptions};
use sinew_io::import::ImportOptions;
use sinew_pack::PackOptions;
use toml::{Spanned, Table, Value};

use crate::pipeline::amended;

/// An options type that a manifest has layers of.
pub(super) trait Options: DeserializeOwned + Default {
    /// Refuses the values that are wrong whatever the files hold.
    fn refuse_bad_values(self) -> Result<()> {
        Ok(())
    }
}

impl Options for ImportOptions {}

impl Options for MotionOptions {}

impl Options for FitOptions {
    fn refuse_bad_values(self) -> Result<()> {
        amended(self, |it| it.refit_from = None).check()
    }
}

impl Options for FitCheckOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.check()
    }
}

impl Options for RetargetOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.validate()
    }
}

impl Options for PackOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.check()
    }
}

/// Some keys of the options type `T`, each checked on its own line. Inner layers override outer ones key by key.
#[derive(Default)]
pub(super) struct Layer<T>(Table, PhantomData<T>);

impl<T: Options> Layer<T> {
    /// Outermost first.
    pub(super) fn merge<const N: usize>(layers: [&Self; N]) -> T {
        let keys: Table = layers.into_iter().flat_map(|layer| layer.0.clone()).collect();
        // Every key has been read into a `T` by itself, and no option depends on another.
        keys.try_into().unwrap_or_default()
    }

    pub(super) fn overridden_by(&self, inner: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(inner.0.clone()).collect(), PhantomData)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'de, T: Options> Deserialize<'de> for Layer<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de, T: Options> Visitor<'de> for Layer<T> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a table of options")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let value = map.next_value_seed(OptionValue::<T>(&key, PhantomData))?;
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

/// Checks a value while the parser still knows where it is.
struct OptionValue<'a, T>(&'a str, PhantomData<T>);

impl<'de, T: Options> DeserializeSeed<'de> for OptionValue<'_, T> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        let value = Value::deserialize(input)?;
        let alone = Table::from_iter([(self.0.to_owned(), value.clone())]);
        let options: T = alone.try_into().map_err(|cause| de::Error::custom(cause.message()))?;
        options.refuse_bad_values().map(|()| value).map_err(TomlText::refusal)
    }
}

impl<T: JsonSchema> JsonSchema for Layer<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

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

impl<T: JsonSchema> JsonSchema for FileOrTable<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let table = json_schema!({"allOf": [generator.subschema_for::<T>()], "required": ["file"]});
        json_schema!({"anyOf": [{"type": "string"}, table]})
    }
}

enum Either<T> {
    File(String),
    Table(T),
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for FileOrTable<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let either = Spanned::<Either<T>>::deserialize(input)?;
        let span = either.span();
        Ok(match either.into_inner() {
            Either::File(file) => Self { table: T::default(), bare: Some(Spanned::new(span.clone(), file)), span },
            Either::Table(table) => Self { table, bare: None, span },
        })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Either<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(EitherVisitor(PhantomData))
    }
}

struct EitherVisitor<T>(PhantomData<T>);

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
