//! Decodes keyword arguments, which come as a JSON object with the manifest's keys.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sinew::pipeline::in_memory::CHECK_CODES;
use sinew::{Error, Length, Result};
use sinew_core::diagnostic::did_you_mean;

pub(crate) fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    let refuse = |cause: String| Error::new("invalid-option", cause).help("correct this argument");
    // By way of a value, so that no message gives a column of text that the user never wrote.
    let table: serde_json::Value = serde_json::from_str(json).map_err(|cause| refuse(cause.to_string()))?;
    serde_path_to_error::deserialize(table).map_err(|cause| {
        refuse(cause.inner().to_string()).at(format!("argument `{}`", cause.path().to_string().replace('-', "_")))
    })
}

/// Declares a decoder for options that no table of the manifest holds. Whatever is not given keeps its default.
macro_rules! decoder {
    ($name:ident -> $options:ty { $($field:ident: $type:ty,)* }) => {
        pub(crate) fn $name(json: &str) -> Result<$options> {
            #[derive(Deserialize)]
            #[serde(deny_unknown_fields, rename_all = "kebab-case")]
            struct Given {
                $($field: Option<$type>,)*
            }
            let (given, mut options) = (decode::<Given>(json)?, <$options>::default());
            $(if let Some(value) = given.$field {
                options.$field = value;
            })*
            Ok(options)
        }
    };
}

decoder!(merge -> sinew::wardrobe::MergeOptions {
    merge: bool,
    atlas: bool,
    atlas_size: Option<u32>,
});

decoder!(build -> sinew::pipeline::BuildOptions {
    output: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
    force: bool,
    take_over: bool,
});

decoder!(check_with_any_codes -> sinew::check::CheckOptions {
    allow: Vec<String>,
    max_influences: Option<usize>,
    max_joints: usize,
    max_bind_gap: Length,
    max_stretch: f32,
    min_size: Length,
    max_size: Length,
    loops: Vec<String>,
    max_seam: f64,
    max_jump: f64,
});

pub(crate) fn check(json: &str) -> Result<sinew::check::CheckOptions> {
    let options = check_with_any_codes(json)?;
    match options.allow.iter().find(|code| !CHECK_CODES.contains(&code.as_str())) {
        None => Ok(options),
        Some(code) => Err(Error::new("invalid-option", format!("no finding has the code `{code}`"))
            .at("argument `allow`")
            .help(did_you_mean(code, CHECK_CODES))),
    }
}
