//! A part's `springs` key: a switch, a pattern, a table, or a list of patterns and tables.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use sinew_dress::springs::SpringOptions;

/// Empty for `false`.
pub(super) struct SpringEntries(pub(super) Vec<SpringOptions>);

impl<'de> Deserialize<'de> for SpringEntries {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(EntriesVisitor).map(Self)
    }
}

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = Vec<SpringOptions>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("`true`, a pattern for bones in quotes, a table, or a list of those")
    }

    fn visit_bool<E: de::Error>(self, swings: bool) -> Result<Self::Value, E> {
        Ok(Vec::from_iter(swings.then(SpringOptions::default)))
    }

    fn visit_str<E: de::Error>(self, pattern: &str) -> Result<Self::Value, E> {
        Ok(vec![SpringOptions { bones: Some(vec![pattern.to_owned()]), ..SpringOptions::default() }])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        SpringOptions::deserialize(MapAccessDeserializer::new(map)).map(|options| vec![options])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut all = Vec::new();
        while let Some(SpringEntries(more)) = list.next_element()? {
            all.extend(more);
        }
        Ok(all)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for SpringEntries {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Springs".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let one = schemars::json_schema!({"anyOf": [{"type": ["boolean", "string"]}, generator.subschema_for::<SpringOptions>()]});
        schemars::json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
    }
}
