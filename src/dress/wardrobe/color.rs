//! Colours as users type them.

use std::str::FromStr;

use glam::Vec3;
use serde::Deserialize;
use sinew_core::color::from_srgb;

/// A colour, written in sRGB as `#rrggbb` or `#rgb`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct Color([u8; 3]);

impl Color {
    /// In linear RGB, as materials hold them.
    pub(crate) fn linear(self) -> Vec3 {
        Vec3::from(self.0.map(|byte| from_srgb(f32::from(byte) / 255.0)))
    }
}

impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits: Option<Vec<_>> =
            text.trim().trim_start_matches('#').chars().map(|digit| digit.to_digit(16)).collect();
        match digits.as_deref() {
            Some(&[r, g, b]) => Ok(Self([r, g, b].map(|digit| (digit * 17) as u8))),
            Some(digits @ [_, _, _, _, _, _]) => Ok(Self([0, 2, 4].map(|at| (digits[at] * 16 + digits[at + 1]) as u8))),
            _ => Err(format!("`{text}` is not a colour: write it as \"#c68642\"")),
        }
    }
}

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
