//! A slot's table: its parts by name, and the layer that they share.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::keys::PartEntry;
use super::shorthand::{Either, EitherVisitor, FileOrTable};

/// A part may have this name too, so only a number under it is the slot's layer.
pub(super) const LAYER_KEY: &str = "layer";

#[derive(Default)]
pub(super) struct Slot {
    pub(super) layer: Option<i32>,
    pub(super) parts: BTreeMap<String, FileOrTable<PartEntry>>,
}

impl<'de> Deserialize<'de> for Slot {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Slot {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a table of parts")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if name != LAYER_KEY {
                self.parts.insert(name, map.next_value()?);
                continue;
            }
            let value: Spanned<LayerOrPart> = map.next_value()?;
            match (value.span(), value.into_inner()) {
                (_, LayerOrPart::Layer(layer)) => self.layer = Some(layer),
                (span, LayerOrPart::Part(part)) => _ = self.parts.insert(name, FileOrTable::new(*part, span)),
            }
        }
        Ok(self)
    }
}

enum LayerOrPart {
    Layer(i32),
    Part(Box<Either<PartEntry>>),
}

impl<'de> Deserialize<'de> for LayerOrPart {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(LayerOrPartVisitor)
    }
}

struct LayerOrPartVisitor;

impl<'de> Visitor<'de> for LayerOrPartVisitor {
    type Value = LayerOrPart;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a whole number")
    }

    fn visit_i64<E: de::Error>(self, layer: i64) -> Result<LayerOrPart, E> {
        let too_large = |_| E::invalid_value(de::Unexpected::Signed(layer), &"a smaller number");
        layer.try_into().map(LayerOrPart::Layer).map_err(too_large)
    }

    fn visit_str<E: de::Error>(self, file: &str) -> Result<LayerOrPart, E> {
        EitherVisitor::default().visit_str(file).map(|part| LayerOrPart::Part(part.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<LayerOrPart, A::Error> {
        EitherVisitor::default().visit_map(map).map(|part| LayerOrPart::Part(part.into()))
    }
}
