//! Lengths as users type them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

const METRES_PER_UNIT: [(&str, f64); 6] =
    [("um", 1e-6), ("µm", 1e-6), ("mm", 1e-3), ("cm", 1e-2), ("in", 0.0254), ("m", 1.0)];

/// A length that is written with its unit, as in `0.1mm` or `3cm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Length(f64);

impl Length {
    /// A length of so many metres.
    pub const fn from_metres(metres: f64) -> Self {
        Self(metres)
    }

    /// For a report: to the millimetre, unless it is less.
    #[doc(hidden)]
    pub fn rounded(metres: f64) -> Self {
        Self(if metres > 1e-3 { (metres * 1e3).round() / 1e3 } else { metres })
    }

    /// The length in metres.
    pub const fn metres(self) -> f64 {
        self.0
    }
}

impl FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        METRES_PER_UNIT
            .iter()
            .find_map(|(unit, metres)| Some(lower.strip_suffix(unit)?.trim().parse::<f64>().ok()? * metres))
            .filter(|metres| metres.is_finite())
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a length: give a number and um, mm, cm, m or in, as in `0.1mm`"))
    }
}

impl fmt::Display for Length {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (per_metre, unit) = match self.0.abs() {
            0.0..0.01 => (1e3, "mm"),
            0.01..1.0 => (1e2, "cm"),
            _ => (1.0, "m"),
        };
        write!(out, "{}{unit}", (self.0 * per_metre * 1e4).round() / 1e4)
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct WithUnit;
        impl de::Visitor<'_> for WithUnit {
            type Value = Length;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a length in quotes with its unit, as in \"0.1mm\"")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Length, E> {
                text.parse().map_err(E::custom)
            }
        }
        input.deserialize_str(WithUnit)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Length {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Length".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "A length with its unit, which is um, mm, cm, m or in, as in `0.1mm`.",
            "type": "string",
            "pattern": r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*([uUµmMcC]?[mM]|[iI][nN])\s*$",
        })
    }
}
