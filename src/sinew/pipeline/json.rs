//! Reports as JSON, for the command and for a build's details.
//!
//! All go through one serialiser type from this crate, so that each report's `Serialize` is compiled once.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter, Serializer};
use sinew_core::diagnostic::Diagnostic;

/// How to write a report.
pub enum Style {
    /// Indented.
    Pretty(PrettyFormatter<'static>),
    /// On one line, with single-precision numbers widened as a [`serde_json::Value`] holds them.
    Stored,
}

/// Something that serialises as JSON.
pub trait Report {
    /// Its JSON text.
    fn to_json(&self, style: Style) -> serde_json::Result<String>;
}

/// An indented object with the keys of `report`, which must be an object, and then `warnings`.
pub fn with_warnings(report: &dyn Report, warnings: &[Diagnostic]) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Warnings<'a> {
        warnings: &'a [Diagnostic],
    }
    let (report, warnings) = (report.to_json(pretty())?, write(&Warnings { warnings }, pretty())?);
    // An empty object has no line end before its brace.
    Ok(report.strip_suffix("\n}").map_or_else(|| warnings.clone(), |keys| format!("{keys},{}", &warnings[1..])))
}

/// An indented object with the key `error`.
pub fn failure(error: &Diagnostic) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Failure<'a> {
        error: &'a Diagnostic,
    }
    write(&Failure { error }, pretty())
}

fn pretty() -> Style {
    Style::Pretty(PrettyFormatter::new())
}

fn write(value: &impl Serialize, style: Style) -> serde_json::Result<String> {
    let mut bytes = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut bytes, style))?;
    String::from_utf8(bytes).map_err(serde::ser::Error::custom)
}

// A blanket implementation would be generic, and so compiled again in the command's crate.
macro_rules! reports {
    ($($report:ty),* $(,)?) => {$(
        impl Report for $report {
            fn to_json(&self, style: Style) -> serde_json::Result<String> {
                write(self, style)
            }
        }
    )*};
}

reports! {
    Vec<sinew_dress::fitting::DressedOutfit>,
    Vec<&super::character::ClipSourceReport>,
    sinew_anim::pair::InteractionReport,
    sinew_dress::fitting::FitReport,
    sinew_pack::PackReport,
    sinew_rig::edit::EditReport,
}

#[cfg(feature = "cli")]
reports! {
    crate::diff::Difference,
    crate::inspect::Contents,
    crate::inspect::Skeleton,
    serde_json::Value,
    super::BuildReport,
    super::CheckReport,
    super::FitsReport,
    super::JobList,
    super::Written<super::BatchReport>,
    super::Written<super::InitReport>,
    super::Written<sinew_anim::motion::BoneMapReport>,
    super::Written<sinew_anim::pair::InteractionReport>,
    super::Written<sinew_dress::fitting::DressReport>,
    super::Written<sinew_preview::PreviewReport>,
    super::Written<sinew_rig::edit::EditReport>,
    super::Written<sinew_rig::matching::MapDraft>,
}

macro_rules! punctuation {
    ($($method:ident($($first:ident)?))*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            match self {
                Self::Pretty(pretty) => pretty.$method(out $(, $first)?),
                Self::Stored => CompactFormatter.$method(out $(, $first)?),
            }
        }
    )*};
}

impl Formatter for Style {
    fn write_f32<W: ?Sized + Write>(&mut self, out: &mut W, number: f32) -> io::Result<()> {
        match self {
            Self::Pretty(pretty) => pretty.write_f32(out, number),
            Self::Stored => CompactFormatter.write_f64(out, number.into()),
        }
    }

    punctuation! {
        begin_array() end_array() begin_array_value(first) end_array_value()
        begin_object() end_object() begin_object_key(first) begin_object_value() end_object_value()
    }
}
